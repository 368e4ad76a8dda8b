/* What only the data can show: each fault is returned once, and does no harm. */
#include "support/cases.h"
#include <string.h>

/* A host handle returns a fault at once; a GPU handle may leave that to its next call. */
static bool returned_once(cudaprims_handle *handle, cudaprims_status launched, cudaprims_status fault, const char *word)
{
    const bool deferred = launched == CUDAPRIMS_OK && settings.backend != ON_HOST;
    return EXPECT_ERROR(deferred ? cudaprims_synchronize(handle) : launched, fault, word) &&
           EXPECT_OK(cudaprims_synchronize(handle));
}

/* After a fault, an output may hold anything. */
static bool is_unharmed(struct trial *trial, const struct array *array, const char *name)
{
    if (array != trial->out && array != trial->values_out && array != trial->total)
        return trial_array_matches(trial, array, name);
    return array_guards_intact(array) || trial_fail(trial, "a guard of %s changed", name);
}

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
    trial_upload(trial);
    if (!returned_once(one->handle, trial_launch(trial), CUDAPRIMS_ERROR_SEGMENTS, word))
        trial_fail(trial, "bad %s: not reported exactly once", word);
    trial_download(trial);
    trial_check_arrays(trial, is_unharmed);
    const bool permutes = trial->spec.call == CUDAPRIMS_CALL_SORT || trial->spec.call == CUDAPRIMS_CALL_SORT_PAIRS;
    if (permutes && hash_of_items(trial, trial->in.want, trial->values_in.want) !=
                        hash_of_items(trial, trial->in.got, trial->values_in.got))
        trial_fail(trial, "bad %s: the sort in place lost an item", word);

    /* The fault must leave no trace in the handle. */
    const struct spec spec = trial->spec;
    trial_run(trial, one->handle, &spec);
}

/* A call of any kind that takes `shape`, or offsets for SHAPE_UNIFORM. */
static void prepare_any(struct test_case *one, enum shape shape)
{
    const size_t high = one->number % 8 ? short_items() : settings.max_items / (settings.backend == ON_GPU ? 32 : 3);
    struct spec spec;
    do {
        const cudaprims_call call = (cudaprims_call)(CUDAPRIMS_CALL_SCAN + random_below(&one->random, call_count()));
        spec = spec_draw(&one->random, call, high / (one->number % 8 ? 2000 : 4) + 8, high + 8);
    } while (shape == SHAPE_LIVE ? spec.shape != SHAPE_LIVE : spec.shape < SHAPE_UNIFORM);
    spec.in_place |= one_in(&one->random, 2);
    spec.values_in_place |= spec.in_place && spec.value_size && !one_in(&one->random, 4);
    /* A fault of offsets must not pass for one of max_length or of an index. */
    spec.max_length = false;
    if (call_facts(spec.call)->gives_indices)
        spec.out_type = size_of(spec.out_type) == 2 && spec.count > 32000 ? CUDAPRIMS_I32 : spec.out_type;
    trial_prepare(&one->trial, one->handle, &spec);
}

static uint64_t outside(struct test_case *one, uint64_t base)
{
    const struct spec *spec = &one->trial.spec;
    const uint64_t top = top_bit(spec->offset_type);
    const uint64_t end = spec->count + base;
    const uint64_t places[] = {end + 1, end + 1000, 2 * end, base - 1, base - 1000, top, top - 1, top / 2 + 5};
    return RANDOM_PICK(&one->random, places);
}

enum damage { ONE_OUTSIDE, LAST_OUTSIDE, ONE_DESCENDS, ALL_INSIDE, ZIGZAG, ALL_GARBAGE, DAMAGES };

static void bad_offsets_case(struct test_case *one)
{
    prepare_any(one, SHAPE_UNIFORM);
    struct trial *trial = &one->trial;
    struct random *random = &one->random;
    const size_t segments = trial->segments.count;
    const size_t count = trial->spec.count;
    const cudaprims_type type = trial->spec.offset_type;
    const uint64_t base = (trial->spec.flags & CUDAPRIMS_ONE_BASED) != 0;
    void *offsets = trial->positions.want;
    if (!segments)
        return;

    const enum damage damage = (enum damage)random_below(random, DAMAGES);
    for (size_t s = 0; damage >= ALL_INSIDE && s <= segments; s++) {
        const uint64_t inside = damage == ZIGZAG ? s % 2 * count : random_below(random, count + 1);
        store_item(offsets, type, s, damage == ALL_GARBAGE ? random_bits(random) : inside + base);
    }
    const size_t s = damage == LAST_OUTSIDE ? segments : random_below(random, segments + 1);
    const uint64_t before = s ? load_item(offsets, type, s - 1) : 0;
    if (damage >= ONE_DESCENDS && before > base && before <= count)
        store_item(offsets, type, s, before - random_magnitude(random, 1, before - base));
    else
        store_item(offsets, type, s, outside(one, base));
    expect_harmless_fault(one, "offsets");
}

static void bad_live_count_case(struct test_case *one)
{
    prepare_any(one, SHAPE_LIVE);
    store_item(one->trial.positions.want, one->trial.spec.offset_type, 0, outside(one, 0));
    expect_harmless_fault(one, "live_count");
}

static void broken_max_length_case(struct test_case *one)
{
    prepare_any(one, one_in(&one->random, 8) ? SHAPE_LIVE : SHAPE_UNIFORM);
    const size_t longest = one->trial.segments.longest;
    if (longest < 2)
        return;
    one->trial.options.max_length = one_in(&one->random, 2) ? longest - 1 : random_length(&one->random, 1, longest - 1);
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
    store_item(trial->positions.want, trial->spec.offset_type, one->number / LENGTH(specs), outside(one, 0));
    expect_harmless_fault(one, "offsets");
}

static void bad_offsets(cudaprims_handle *handle)
{
    run_cases(handle, settings.cases, bad_offsets_case);
}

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

/* Ascending keys, so that the largest index is also that of the maximum. */
static void try_indices(struct trial *trial, cudaprims_handle *handle, struct spec spec, bool fits)
{
    spec.op = spec.call == CUDAPRIMS_CALL_ARGREDUCE ? CUDAPRIMS_MAX : 0;
    spec.in_type = CUDAPRIMS_U32;
    spec.pattern = PATTERN_SORTED;
    const cudaprims_type type = spec.out_type;
    trial_prepare(trial, handle, &spec);
    if (fits) {
        EXPECT_OK(trial_launch(trial));
        EXPECT(trial_verify(trial) && trial->spec.out_type == type);
        return;
    }
    trial->spec.out_type = type;
    const cudaprims_status launched = trial_launch(trial);
    if (!returned_once(handle, launched, CUDAPRIMS_ERROR_INDEX_OVERFLOW, "index_type"))
        trial_fail(trial, "indices of %s: not reported exactly once", type_facts[type].name);
    trial_download(trial);
    const bool shown_by_call = spec.shape == SHAPE_WHOLE || spec.shape == SHAPE_ROWS;
    trial_check_arrays(trial, shown_by_call ? trial_array_matches : is_unharmed);
}

static void index_case(struct test_case *one)
{
    static const enum shape shapes[] = {SHAPE_WHOLE, SHAPE_LIVE, SHAPE_ROWS, SHAPE_EQUAL, SHAPE_ROWS, SHAPE_EQUAL};
    const size_t choice = one->number / 8 % LENGTH(shapes);
    const bool global = choice >= 4;
    const bool fits = one->number & 1;
    const bool one_based = one_in(&one->random, 2);
    struct spec spec = {.call = one->number & 2 ? CUDAPRIMS_CALL_ARGSORT : CUDAPRIMS_CALL_ARGREDUCE,
                        .out_type = one->number & 4 ? CUDAPRIMS_I16 : CUDAPRIMS_U16,
                        .shape = shapes[choice],
                        .flags = (one_based ? CUDAPRIMS_ONE_BASED : 0) | (global ? CUDAPRIMS_GLOBAL_INDICES : 0)};
    const bool reserves_one = spec.call == CUDAPRIMS_CALL_ARGREDUCE && spec.out_type == CUDAPRIMS_U16;
    const size_t span = largest_integer(spec.out_type) + 1 - one_based - reserves_one + !fits;
    spec.length = global ? (spec.shape == SHAPE_ROWS ? 1 : 100) : span;
    spec.count = global || spec.shape == SHAPE_WHOLE ? span : 2 * span;
    try_indices(&one->trial, one->handle, spec, fits);
}

static void index_overflow(cudaprims_handle *handle)
{
    run_cases(handle, 48, index_case);
}

static void only_the_best_index_must_fit(cudaprims_handle *handle)
{
    enum { COUNT = 70000 };
    SCOPED_ARRAY items = array_of(handle, nullptr, COUNT);
    memset(items.want, 0, COUNT);
    items.want[300] = items.want[COUNT - 1] = 1;
    array_upload(&items);
    SCOPED_ARRAY offsets = ARRAY_OF(handle, int32_t, 0, COUNT);
    uint16_t index = 0;
    EXPECT_OK(cudaprims_argreduce(handle, CUDAPRIMS_MAX, items.data, CUDAPRIMS_U8, &index, CUDAPRIMS_U16, COUNT,
                                  OPTIONS(.offsets = offsets.data, .offset_type = CUDAPRIMS_I32, .segments = 1)));
    EXPECT(index == 300);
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
        TEST(known_bad_offsets),
        TEST(bad_offsets),
        TEST(bad_offsets_in_place),
        TEST(bad_live_count),
        TEST(broken_max_length),
        TEST(index_overflow),
        TEST(only_the_best_index_must_fit),
        TEST(any_next_call_returns_the_fault),
    };
    return run_tests(argc, argv, tests, LENGTH(tests));
}
