/* Random sorts of awkward keys, as GPUs of other sizes plan them. Plans follow `count`, so a long array of which few
 * items are used costs little. */
#include "../support/cases.h"
#include "api.h"

enum { LEAST_USED = 9000, MOST_USED = 40000 };

/* A few crowds of any width and weight, most of them round a place where the order has an edge. */
static void crowd_keys(struct trial *trial, struct random *random)
{
    enum { CROWDS = 4 };
    const cudaprims_type type = trial->spec.in_type;
    const unsigned bits = 8 * size_of(type);
    const uint64_t sign = top_bit(type), infinity = infinity_bits(type);
    const uint64_t edges[] = {0, sign, infinity, sign | infinity, random_bits(random), random_bits(random)};
    uint64_t centres[CROWDS], widths[CROWDS];
    for (unsigned crowd = 0; crowd < CROWDS; crowd++) {
        centres[crowd] = RANDOM_PICK(random, edges);
        widths[crowd] = UINT64_C(1) << random_below(random, one_in(random, 2) ? bits : bits / 4 + 3);
        centres[crowd] -= one_in(random, 2) ? widths[crowd] / 2 : 0;
    }
    const size_t rarity = random_length(random, 1, 3000), crowds = 1 + random_below(random, CROWDS);
    const size_t *bounds = trial->segments.bounds;
    for (size_t i = bounds[0]; i < bounds[trial->segments.count]; i++) {
        const size_t crowd = one_in(random, rarity) ? random_below(random, crowds) : 0;
        store_item(trial->in.want, type, i, centres[crowd] + random_bits(random) % widths[crowd]);
    }
    array_upload(&trial->in);
}

static void sort_case(struct test_case *one)
{
    static const size_t counts[] = {MOST_USED, 140000, 300000, 1100000};
    static const size_t value_sizes[] = {1, 3, 4, 8, 8, 12, 16, 24};
    static const enum shape shapes[] = {SHAPE_LIVE, SHAPE_UNIFORM, SHAPE_MIXED, SHAPE_ONE_LONG};
    struct random *random = &one->random;
    const size_t count = RANDOM_PICK(random, counts);
    struct spec spec = spec_draw(random, (cudaprims_call)(CUDAPRIMS_CALL_SORT + one->number % 3), count, count);
    spec.used = random_length(random, LEAST_USED, MOST_USED);
    spec.shape = RANDOM_PICK(random, shapes);
    spec.length = spec.shape == SHAPE_UNIFORM ? random_length(random, 20, spec.used) : spec.used;
    spec.max_length &= count == MOST_USED;
    if (spec.call == CUDAPRIMS_CALL_SORT_PAIRS)
        spec.value_size = RANDOM_PICK(random, value_sizes);
    if (spec.call == CUDAPRIMS_CALL_ARGSORT && size_of(spec.in_type) > 1 && one_in(random, 2)) {
        const unsigned size = size_of(spec.in_type); /* indices over keys */
        spec.out_type = size == 2 ? CUDAPRIMS_U16 : size == 4 ? CUDAPRIMS_I32 : CUDAPRIMS_U64;
        spec.in_place = true;
    }
    trial_prepare(&one->trial, one->handle, &spec);
    if (!one_in(random, 3))
        crowd_keys(&one->trial, random);
    if (EXPECT_OK(trial_launch(&one->trial)))
        trial_verify(&one->trial);
}

/* Keys of a smooth density, with a few of every other kind. */
static void smooth_case(struct test_case *one)
{
    static const cudaprims_type types[] = {CUDAPRIMS_F32, CUDAPRIMS_F64, CUDAPRIMS_I32, CUDAPRIMS_I64};
    struct random *random = &one->random;
    struct trial *trial = &one->trial;
    struct spec spec = spec_draw(random, (cudaprims_call)(CUDAPRIMS_CALL_SORT + one->number % 3), 1, 1);
    spec.in_type = types[one->number % LENGTH(types)];
    spec.pattern = PATTERN_NORMAL;
    spec.skip_low_bits = one_in(random, 4) ? 2 : 0;
    spec.skip_high_bits = 0;
    spec.value_size = spec.value_size ? 4 : 0;
    spec.out_type = spec.call == CUDAPRIMS_CALL_ARGSORT ? CUDAPRIMS_U32 : spec.out_type;
    spec.shape = SHAPE_EQUAL;
    spec.count = spec.length = random_length(random, 32000, 50000);
    trial_prepare(trial, one->handle, &spec);
    const uint64_t sign = top_bit(spec.in_type), infinity = infinity_bits(spec.in_type);
    const uint64_t strays[] = {0, 1, sign, sign - 1, infinity, sign | infinity, random_bits(random)};
    for (unsigned stray = 0; stray < 8; stray++)
        store_item(trial->in.want, spec.in_type, random_below(random, spec.count), RANDOM_PICK(random, strays));
    array_upload(&trial->in);
    if (EXPECT_OK(trial_launch(trial)))
        trial_verify(trial);
}

/* Up to the most that one launch takes on 16 multiprocessors. */
static void small_case(struct test_case *one)
{
    const struct spec spec =
        spec_draw(&one->random, (cudaprims_call)(CUDAPRIMS_CALL_SORT + one->number % 3), 400, 6200);
    trial_run(&one->trial, one->handle, &spec);
}

/* Segments on both sides of the longest that one block of the tiny kernel takes whole. */
static void tiny_in_place_case(struct test_case *one)
{
    struct spec spec = spec_draw(&one->random, (cudaprims_call)(CUDAPRIMS_CALL_SORT + one->number % 3), 600, 1000);
    spec.in_type = one_in(&one->random, 2) ? CUDAPRIMS_F32 : CUDAPRIMS_U64;
    spec.skip_low_bits = spec.skip_high_bits = 0;
    if (spec.call == CUDAPRIMS_CALL_ARGSORT)
        spec.out_type = spec.in_type == CUDAPRIMS_F32 ? CUDAPRIMS_I32 : CUDAPRIMS_I64;
    spec.shape = SHAPE_EQUAL;
    spec.length = 200 + random_below(&one->random, 57);
    spec.in_place = spec.max_length = true;
    trial_run(&one->trial, one->handle, &spec);
}

/* One or two digits of keys of any width, with values that are staged, sent unit by unit, or gathered. */
static void digits_case(struct test_case *one)
{
    static const size_t value_sizes[] = {2, 8, 12, 25, 32};
    static const enum shape shapes[] = {SHAPE_LIVE, SHAPE_EQUAL, SHAPE_MIXED};
    struct random *random = &one->random;
    struct spec spec = spec_draw(random, (cudaprims_call)(CUDAPRIMS_CALL_SORT + one->number % 3), 1, 1);
    const unsigned bits = 8 * size_of(spec.in_type);
    const bool has_two = bits > 8 && one->number % 2;
    const unsigned kept = (unsigned)(has_two ? 9 + random_below(random, 8) : random_below(random, 9));
    spec.skip_low_bits = (unsigned)random_below(random, bits - kept + 1);
    spec.skip_high_bits = bits - kept - spec.skip_low_bits;
    spec.shape = shapes[random_below(random, !has_two ? 3 : bits == 16 ? 2 : 1)];
    spec.count = !has_two ? MOST_USED : bits == 16 ? 1 << 18 : 1 << 21;
    spec.length = random_length(random, LEAST_USED, MOST_USED / 2);
    spec.used = spec.length + random_length(random, 0, spec.length);
    spec.max_length = false;
    if (spec.call == CUDAPRIMS_CALL_SORT_PAIRS)
        spec.value_size = RANDOM_PICK(random, value_sizes);
    trial_prepare(&one->trial, one->handle, &spec);
    if (one_in(random, 2))
        crowd_keys(&one->trial, random);
    if (EXPECT_OK(trial_launch(&one->trial)))
        trial_verify(&one->trial);
}

/* Segments that are known to fit on chip, with values of one slab, of several, and of more than the stage holds. */
static void permuted_case(struct test_case *one)
{
    static const size_t value_sizes[] = {25, 26, 28, 40, 48, 64, 100, 290};
    static const enum shape shapes[] = {SHAPE_LIVE, SHAPE_ROWS, SHAPE_EQUAL, SHAPE_MIXED, SHAPE_EMPTY_RUNS};
    struct random *random = &one->random;
    const size_t count = one->number % 8 ? LEAST_USED : 70000; /* more than a position's 16 bits can number */
    struct spec spec = spec_draw(random, CUDAPRIMS_CALL_SORT_PAIRS, count, count + 999);
    spec.shape = count == LEAST_USED ? RANDOM_PICK(random, shapes) : SHAPE_MIXED;
    spec.length = one_in(random, 3) ? 4096U << random_below(random, 2) : random_length(random, 2, 4096);
    spec.value_size = count == LEAST_USED ? RANDOM_PICK(random, value_sizes) : 32;
    spec.values_in_place = !one_in(random, 4);
    spec.max_length = true;
    trial_run(&one->trial, one->handle, &spec);
}

/* Floats on either side of zero, at any distance from it and from infinity, with no -0 and no NaN. */
static void gap_case(struct test_case *one)
{
    static const cudaprims_type types[] = {CUDAPRIMS_F16, CUDAPRIMS_BF16, CUDAPRIMS_F32};
    struct random *random = &one->random;
    struct trial *trial = &one->trial;
    struct spec spec = spec_draw(random, CUDAPRIMS_CALL_SORT, 1100, 2 * LEAST_USED);
    spec.in_type = RANDOM_PICK(random, types);
    spec.skip_low_bits = spec.skip_high_bits = 0;
    spec.shape = SHAPE_MIXED;
    spec.length = 8192;
    trial_prepare(trial, one->handle, &spec);

    const uint64_t infinity = infinity_bits(spec.in_type);
    uint64_t least[2], width[2];
    for (unsigned side = 0; side < 2; side++) {
        width[side] = random_magnitude(random, 1, infinity);
        const uint64_t starts[] = {1, infinity + 1 - width[side], 1 + random_below(random, infinity + 1 - width[side])};
        least[side] = RANDOM_PICK(random, starts);
    }
    const uint64_t kinds = 1 + random_below(random, 7); /* a bit each for positive keys, negative ones and zero */
    for (size_t i = 0; i < trial->spec.count;) {
        const uint64_t kind = random_below(random, 3), sign = kind ? top_bit(spec.in_type) : 0;
        if (kinds >> kind & 1)
            store_item(trial->in.want, spec.in_type, i++,
                       kind == 2 ? 0 : sign | (least[kind] + random_below(random, width[kind])));
    }
    array_upload(&trial->in);
    if (EXPECT_OK(trial_launch(trial)))
        trial_verify(trial);
}

static void run_on(int compute_capability, int multiprocessors, void (*run)(struct test_case *))
{
    run_cases_on(compute_capability, multiprocessors, 3 * long_cases(), run);
}

static void with_64_kb_of_shared_memory(cudaprims_handle *unused)
{
    (void)unused;
    run_on(75, 2, sort_case);
}

static void with_99_kb_of_shared_memory(cudaprims_handle *unused)
{
    (void)unused;
    run_on(86, 28, sort_case);
}

static void on_one_multiprocessor(cudaprims_handle *unused)
{
    (void)unused;
    run_on(90, 1, sort_case);
}

static void with_segments_across_many_blocks(cudaprims_handle *unused)
{
    (void)unused;
    run_on(90, 16, small_case);
}

static void smooth_keys_with_strays(cudaprims_handle *unused)
{
    (void)unused;
    run_on(90, 8, smooth_case);
}

static void tiny_calls_in_place(cudaprims_handle *unused)
{
    (void)unused;
    run_on(90, 132, tiny_in_place_case);
}

static void digit_by_digit(cudaprims_handle *unused)
{
    (void)unused;
    run_on(75, 2, digits_case);
}

static void wide_values_on_chip(cudaprims_handle *unused)
{
    (void)unused;
    run_on(75, 2, permuted_case);
    run_on(90, 2, permuted_case);
}

static void floats_round_zero(cudaprims_handle *unused)
{
    (void)unused;
    run_on(90, 1, gap_case);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {TEST(with_64_kb_of_shared_memory),
                                        TEST(with_99_kb_of_shared_memory),
                                        TEST(on_one_multiprocessor),
                                        TEST(with_segments_across_many_blocks),
                                        TEST(smooth_keys_with_strays),
                                        TEST(tiny_calls_in_place),
                                        TEST(digit_by_digit),
                                        TEST(wide_values_on_chip),
                                        TEST(floats_round_zero)};
    return run_tests(argc, argv, tests, LENGTH(tests));
}
