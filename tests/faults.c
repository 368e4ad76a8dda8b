/* Bad segments, which only the data can show: each fault is returned once, and does no harm. */
#include "support/cases.h"
#include "support/fault_checks.h"

/* A hash, in no order, of what a sort permutes in place. */
static uint64_t hash_of_items(const struct trial *trial, const unsigned char *keys, const unsigned char *values)
{
    const struct spec *spec = &trial->spec;
    uint64_t sum = 0;
    for (size_t i = 0; i < spec->count; i++) {
        uint64_t hash = spec->in_place ? mix(load_item(keys, spec->in_type, i)) : 0;
        for (size_t byte = 0; spec->values_in_place && byte < spec->value_size; byte++)
            hash = mix(hash + values[i * spec->value_size + byte]);
        sum += hash;
    }
    return sum;
}

static void expect_harmless_fault(struct test_case *one, const char *word)
{
    struct trial *trial = &one->trial;
    run_into_fault(trial, CUDAPRIMS_ERROR_SEGMENTS, word);
    trial_check_arrays(trial, is_unharmed);
    const bool permutes = trial->spec.call == CUDAPRIMS_CALL_SORT || trial->spec.call == CUDAPRIMS_CALL_SORT_PAIRS;
    if (permutes && hash_of_items(trial, trial->in.want, trial->values_in.want) !=
                        hash_of_items(trial, trial->in.got, trial->values_in.got))
        trial_fail(trial, "bad %s: the sort in place lost an item", word);
    expect_no_trace(trial);
}

/* A call with no results need not look at its segments, and a fault of theirs must not pass for one of max_length or of
 * an index. */
static void rule_out_other_outcomes(struct spec *spec)
{
    const struct call_facts *call = call_facts(spec->call);
    spec->max_length = false;
    spec->left_out = 0;
    spec->other_count = 0;
    spec->k += call->results == K_PER_SEGMENT && !spec->k;
    spec->value_size += call->has_values && !spec->value_size;
    if (call->gives_indices && size_of(spec->out_type) == 2 && spec->count > 32000)
        spec->out_type = CUDAPRIMS_I32;
    if (spec->flags & CUDAPRIMS_POSITIONS && spec->value_size == 2 && spec->count > 32000)
        spec->value_size = 4;
}

/* A call of any kind that takes `shape`, or offsets for SHAPE_UNIFORM. It has the `required` extras, and at times
 * others. */
static void prepare_any(struct test_case *one, enum shape shape, unsigned required)
{
    const size_t high = one->number % 8 ? short_items() : settings.max_items / (settings.backend == ON_GPU ? 32 : 3);
    struct spec spec;
    do {
        const cudaprims_call call = (cudaprims_call)(CUDAPRIMS_CALL_SCAN + random_below(&one->random, call_count()));
        spec = spec_draw(&one->random, call, high / (one->number % 8 ? 2000 : 4) + 8, high + 8);
        spec_add(&spec, &one->random, required | extras_draw(&one->random, 5));
    } while ((shape == SHAPE_LIVE ? spec.shape != SHAPE_LIVE : spec.shape < SHAPE_UNIFORM) ||
             (required & WITH_ENDS && !spec.gaps));
    spec.in_place |= one_in(&one->random, 2);
    spec.values_in_place |= spec.in_place && spec.value_size && !one_in(&one->random, 4);
    rule_out_other_outcomes(&spec);
    trial_prepare(&one->trial, one->handle, &spec);
    /* The one index that is valid in any segment. */
    for (size_t i = 0; call_facts(spec.call)->other && i < spec.count; i++)
        store_item(one->trial.in.want, spec.in_type, i, spec_base(&spec));
}

/* A number of offset_type that is not from `base` to `base + count`. */
static uint64_t outside(struct test_case *one, uint64_t base, size_t count)
{
    const uint64_t top = top_bit(one->trial.spec.offset_type);
    const uint64_t end = count + base;
    const uint64_t places[] = {end + 1, end + 1000, 2 * end + 1, base - 1, base - 1000, top, top - 1, top / 2 + 5};
    return RANDOM_PICK(&one->random, places);
}

enum damage { ONE_OUTSIDE, LAST_OUTSIDE, ONE_DESCENDS, ALL_INSIDE, ZIGZAG, ALL_GARBAGE, DAMAGES };

/* Replaces all of these offsets or ends, for the kinds of damage that do. */
static void scramble(struct test_case *one, void *list, size_t length, enum damage damage)
{
    const struct spec *spec = &one->trial.spec;
    for (size_t s = 0; damage >= ALL_INSIDE && s < length; s++) {
        const uint64_t inside = damage == ZIGZAG ? s % 2 * spec->count : random_below(&one->random, spec->count + 1);
        store_item(list, spec->offset_type, s,
                   damage == ALL_GARBAGE ? random_bits(&one->random) : inside + spec_base(spec));
    }
}

static void bad_offsets_case(struct test_case *one)
{
    prepare_any(one, SHAPE_UNIFORM, 0);
    struct trial *trial = &one->trial;
    struct random *random = &one->random;
    const size_t segments = trial->segments.count;
    const size_t count = trial->spec.count;
    const cudaprims_type type = trial->spec.offset_type;
    const uint64_t base = spec_base(&trial->spec);
    void *offsets = trial->positions.want;
    if (!segments)
        return;

    const size_t last = segments - trial->spec.gaps;
    const enum damage damage = (enum damage)random_below(random, DAMAGES);
    scramble(one, offsets, last + 1, damage);
    const size_t s = damage == LAST_OUTSIDE ? last : random_below(random, last + 1);
    const uint64_t before = s ? load_item(offsets, type, s - 1) : 0;
    if (damage >= ONE_DESCENDS && before > base && before <= count)
        store_item(offsets, type, s, before - random_magnitude(random, 1, before - base));
    else
        store_item(offsets, type, s, outside(one, base, count));
    expect_harmless_fault(one, "offsets");
}

/* An end that lies before its segment's start, inside a later segment or outside the array. Scrambled ends make
 * segments that hold far more items than any workspace has room for. */
static void bad_ends_case(struct test_case *one)
{
    prepare_any(one, SHAPE_UNIFORM, WITH_ENDS);
    struct trial *trial = &one->trial;
    struct random *random = &one->random;
    const struct segments *segments = &trial->segments;
    const size_t count = trial->spec.count, base = spec_base(&trial->spec);
    if (!segments->count)
        return;

    const enum damage damage = (enum damage)random_below(random, DAMAGES);
    scramble(one, trial->ends.want, segments->count, damage);
    const size_t s = damage == LAST_OUTSIDE ? segments->count - 1 : random_below(random, segments->count);
    const size_t begin = segments->bounds[s], next = s + 1 < segments->count ? segments->bounds[s + 1] : count;
    uint64_t end = outside(one, base, count);
    if (damage >= ONE_DESCENDS && next < count && !one_in(random, 3))
        end = base + next + (one_in(random, 2) ? 1 : random_magnitude(random, 1, count - next));
    else if (damage >= ONE_DESCENDS && begin)
        end = base + begin - random_magnitude(random, 1, begin);
    store_item(trial->ends.want, trial->spec.offset_type, s, end);
    expect_harmless_fault(one, "ends");
}

/* No segment is worked on. Only runs has something to write even so. */
static void bad_live_segments_case(struct test_case *one)
{
    prepare_any(one, SHAPE_UNIFORM, WITH_LIVE_SEGMENTS);
    struct trial *trial = &one->trial;
    if (!trial->segments.room)
        return;
    store_item(trial->live_segments.want, trial->spec.offset_type, 0, outside(one, 0, trial->segments.room));
    run_into_fault(trial, CUDAPRIMS_ERROR_SEGMENTS, "live_count");
    trial_check_arrays(trial, trial->spec.call == CUDAPRIMS_CALL_RUNS ? is_unharmed : trial_array_matches);
    expect_no_trace(trial);
}

static void bad_live_count_case(struct test_case *one)
{
    prepare_any(one, SHAPE_LIVE, 0);
    store_item(one->trial.positions.want, one->trial.spec.offset_type, 0, outside(one, 0, one->trial.spec.count));
    expect_harmless_fault(one, "live_count");
}

static void broken_max_length_case(struct test_case *one)
{
    prepare_any(one, one_in(&one->random, 8) ? SHAPE_LIVE : SHAPE_UNIFORM, 0);
    const size_t longest = one->trial.segments.longest;
    if (longest < 2)
        return;
    one->trial.options.max_length = one_in(&one->random, 2) ? longest - 1 : random_length(&one->random, 1, longest - 1);
    /* Another max_length may take another route, which needs more. */
    if (one->trial.spec.own_workspace)
        trial_make_workspace(&one->trial);
    expect_harmless_fault(one, "max_length");
}

/* Sorts in place that start from a copy, fill their output or move their values last. */
static void bad_offsets_in_place_case(struct test_case *one)
{
    static const struct spec specs[] = {
        {CUDAPRIMS_CALL_SORT, .in_type = CUDAPRIMS_I8},
        {CUDAPRIMS_CALL_SORT_PAIRS, .in_type = CUDAPRIMS_U8, .value_size = 3},
        {CUDAPRIMS_CALL_SORT_PAIRS, .in_type = CUDAPRIMS_F32, .value_size = 32},
        {CUDAPRIMS_CALL_SORT_PAIRS, .in_type = CUDAPRIMS_U16, .value_size = 28, .max_length = true}};
    struct spec spec = specs[one->number % LENGTH(specs)];
    spec.count = settings.backend == ON_GPU ? 400000 : one->number % 8 < 4 ? 20000 : 26000; /* with teams, or none */
    spec.shape = SHAPE_EQUAL;
    spec.length = spec.max_length ? 700 : spec.count * 9 / 20;
    spec.in_place = true;
    spec.values_in_place = spec.value_size != 0;
    spec.data_seed = spec.shift_seed = random_bits(&one->random);
    struct trial *trial = &one->trial;
    trial_prepare(trial, one->handle, &spec);
    store_item(trial->positions.want, trial->spec.offset_type, one->number / LENGTH(specs),
               outside(one, 0, spec.count));
    expect_harmless_fault(one, "offsets");
}

PROPERTY(bad_offsets, bad_offsets_case, 1)
PROPERTY(bad_ends, bad_ends_case, 2)
PROPERTY(bad_live_segments, bad_live_segments_case, 4)

static void bad_offsets_in_place(cudaprims_handle *handle)
{
    run_cases(handle, 16, bad_offsets_in_place_case);
}

static void bad_live_count(cudaprims_handle *handle)
{
    run_cases(handle, (settings.cases + 3) / 4, bad_live_count_case);
}

static void broken_max_length(cudaprims_handle *handle)
{
    run_cases(handle, (settings.cases + 1) / 2, broken_max_length_case);
}

static void known_bad_offsets(cudaprims_handle *handle)
{
    static const int32_t bad[][4] = {{0, 8, 4, 12}, {0, 4, 8, 13}, {-1, 4, 8, 12}};
    for (size_t i = 0; i < LENGTH(bad); i++) {
        SCOPED_ARRAY keys = ARRAY_OF(handle, int32_t, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
        SCOPED_ARRAY offsets = array_of(handle, bad[i], sizeof bad[i]);
        const cudaprims_options options = {.offsets = offsets.data, .offset_type = CUDAPRIMS_I32, .segments = 3};
        returned_once(handle, cudaprims_sort(handle, keys.data, keys.data, CUDAPRIMS_I32, 12, &options),
                      CUDAPRIMS_ERROR_SEGMENTS, "offsets");
        EXPECT_OK(cudaprims_sort(handle, keys.data, keys.data, CUDAPRIMS_I32, 12, nullptr));
        EXPECT(ARRAY_HOLDS(&keys, int32_t, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
    }
}

/* The caller waits on the stream by other means, here a second handle. */
#define EXPECT_DELIVERED(call)                                                                \
    do {                                                                                      \
        EXPECT_OK(cudaprims_sort(handle, keys.data, keys.data, CUDAPRIMS_I32, 2, &too_many)); \
        EXPECT_OK(cudaprims_synchronize(waiter));                                             \
        EXPECT_ERROR(call, CUDAPRIMS_ERROR_SEGMENTS, "live_count");                           \
        EXPECT_OK(cudaprims_check(handle));                                                   \
    } while (0)

static void any_next_call_returns_the_fault(cudaprims_handle *handle)
{
    if (settings.backend == ON_HOST) {
        test_skip("a host handle returns faults at once");
        return;
    }
    cudaprims_handle *waiter = test_handle();
    SCOPED_ARRAY keys = ARRAY_OF(handle, int32_t, 1, 1);
    SCOPED_ARRAY live = ARRAY_OF(handle, int32_t, 3);
    SCOPED_ARRAY items = ARRAY_OF(handle, int32_t, 5, 4);
    const cudaprims_options too_many = {.live_count = live.data, .offset_type = CUDAPRIMS_I32};
    const cudaprims_type type = CUDAPRIMS_I32;
    cudaprims_accumulator *accumulator = nullptr;
    void *memory = nullptr;
    size_t bytes = 0;
    int32_t result = 0;
    EXPECT_DELIVERED(cudaprims_check(handle));
    EXPECT_DELIVERED(cudaprims_synchronize(handle));
    EXPECT_DELIVERED(cudaprims_set_stream(handle, nullptr));
    EXPECT_DELIVERED(cudaprims_scan(handle, CUDAPRIMS_SUM, items.data, type, items.data, type, 2, nullptr));
    EXPECT_DELIVERED(cudaprims_sort(handle, items.data, items.data, type, 2, nullptr));
    EXPECT_DELIVERED(cudaprims_copy(handle, items.data, &result, sizeof result));
    EXPECT(ARRAY_HOLDS(&items, int32_t, 5, 4));
    EXPECT_DELIVERED(cudaprims_workspace_query(handle, CUDAPRIMS_CALL_SORT, type, 0, 2, nullptr, &bytes));
    EXPECT_DELIVERED(cudaprims_workspace_reserve(handle, 1));
    EXPECT_DELIVERED(cudaprims_workspace_release(handle));
    EXPECT_DELIVERED(cudaprims_workspace_set(handle, nullptr, 0));
    EXPECT_DELIVERED(cudaprims_malloc(handle, &memory, 8));
    EXPECT_OK(cudaprims_malloc(handle, &memory, 8));
    EXPECT_DELIVERED(cudaprims_free(handle, memory));
    EXPECT_DELIVERED(cudaprims_accumulator_create(&accumulator, handle, CUDAPRIMS_SUM, type, type, 0));
    EXPECT_OK(cudaprims_accumulator_create(&accumulator, handle, CUDAPRIMS_SUM, type, type, 0));
    EXPECT_OK(cudaprims_accumulator_add(accumulator, items.data, 2));
    EXPECT_DELIVERED(cudaprims_accumulator_add(accumulator, items.data, 2));
    EXPECT_DELIVERED(cudaprims_accumulator_reset(accumulator));
    EXPECT_DELIVERED(cudaprims_accumulator_fetch(accumulator, &result));
    EXPECT_OK(cudaprims_accumulator_fetch(accumulator, &result));
    EXPECT(result == 9);

    /* A call that waits reports the work that it waited for. */
    EXPECT_OK(cudaprims_sort(handle, keys.data, keys.data, type, 2, &too_many));
    EXPECT_ERROR(cudaprims_copy(handle, &result, items.data, sizeof result), CUDAPRIMS_ERROR_SEGMENTS, "live_count");
    EXPECT_ERROR(cudaprims_reduce(handle, CUDAPRIMS_SUM, keys.data, type, &result, type, 2, &too_many),
                 CUDAPRIMS_ERROR_SEGMENTS, "live_count");
    cudaprims_accumulator_destroy(accumulator);
    cudaprims_destroy(waiter);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        TEST(known_bad_offsets),    TEST(bad_offsets),
        TEST(bad_offsets_in_place), TEST(bad_ends),
        TEST(bad_live_count),       TEST(bad_live_segments),
        TEST(broken_max_length),    TEST(any_next_call_returns_the_fault),
    };
    return run_tests(argc, argv, tests, LENGTH(tests));
}
