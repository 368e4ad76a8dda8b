/* What changes on a GPU with 64 KB of shared memory, a small L2 cache and slow F64: smaller tiles, their workspace, and
 * a summary in fixed point. */
#include "../support/cases.h"
#include "api.h"
#include <math.h>
#include <string.h>

enum { TURING = 75 };

/* With one multiprocessor, tiles have their full size from a few of them on. */
static void tiled_case(struct test_case *one)
{
    static const struct {
        cudaprims_call call;
        unsigned extras;
    } kinds[] = {{CUDAPRIMS_CALL_SCAN, 0},
                 {CUDAPRIMS_CALL_SCAN, WITH_WIDTH},
                 {CUDAPRIMS_CALL_SCAN, WITH_WIDTH | WITH_INTEGER_SUM},
                 {CUDAPRIMS_CALL_REDUCE, WITH_WIDTH},
                 {CUDAPRIMS_CALL_SCAN, WITH_ENDS},
                 {CUDAPRIMS_CALL_ARGREDUCE, WITH_ENDS},
                 {CUDAPRIMS_CALL_RUNS, 0},
                 {CUDAPRIMS_CALL_SELECT, 0},
                 {CUDAPRIMS_CALL_SUMMARIZE, 0}};
    const size_t kind = one->number % LENGTH(kinds);
    struct spec spec = spec_draw(&one->random, kinds[kind].call, 10000, 40000);
    spec_add(&spec, &one->random, kinds[kind].extras);
    trial_run(&one->trial, one->handle, &spec);
}

static void random_calls(cudaprims_handle *)
{
    run_cases_on(TURING, 1, settings.cases / 2, tiled_case);
}

/* Each comes near the end of its kernel's shared memory. */
static const struct spec full_tiles[] = {
    {CUDAPRIMS_CALL_SCAN, CUDAPRIMS_SUM, CUDAPRIMS_F64, .count = 20000, .shape = SHAPE_TINY},
    {CUDAPRIMS_CALL_SCAN, CUDAPRIMS_SUM, CUDAPRIMS_U8, .count = 70000, .shape = SHAPE_EMPTY_RUNS, .length = 40},
    {CUDAPRIMS_CALL_SCAN, CUDAPRIMS_SUM, CUDAPRIMS_F32, CUDAPRIMS_F64, .count = 500, .width = 64},
    {CUDAPRIMS_CALL_SCAN, CUDAPRIMS_SUM, CUDAPRIMS_I32, CUDAPRIMS_I64, .count = 9000, .width = 3},
    {CUDAPRIMS_CALL_SCAN, CUDAPRIMS_SUM, CUDAPRIMS_I16, CUDAPRIMS_I64, .count = 500, .width = 63},
    {CUDAPRIMS_CALL_SCAN, CUDAPRIMS_SUM, CUDAPRIMS_U8, CUDAPRIMS_F32, .count = 300, .width = 131},
    {CUDAPRIMS_CALL_SCAN, CUDAPRIMS_SUM, CUDAPRIMS_I16, CUDAPRIMS_I32, .count = 5, .width = 3001},
    {CUDAPRIMS_CALL_REDUCE, CUDAPRIMS_SUM, CUDAPRIMS_F32, CUDAPRIMS_F32, .count = 3, .width = 5001},
    {CUDAPRIMS_CALL_REDUCE, CUDAPRIMS_MAX, CUDAPRIMS_U8, CUDAPRIMS_U8, .count = 300, .width = 511},
    {CUDAPRIMS_CALL_ARGREDUCE, CUDAPRIMS_MIN, CUDAPRIMS_F32, .count = 20000, .width = 2, .shape = SHAPE_TINY},
    {CUDAPRIMS_CALL_SELECT, .in_type = CUDAPRIMS_U8, .count = 3000, .value_size = 256, .values_in_place = true},
};

static void full_case(struct test_case *one)
{
    struct spec spec = full_tiles[one->number];
    spec.out_type = spec.out_type ? spec.out_type : spec.call == CUDAPRIMS_CALL_SCAN ? spec.in_type : CUDAPRIMS_U32;
    spec.offset_type = CUDAPRIMS_I64;
    spec.shape_seed = random_bits(&one->random);
    spec.data_seed = random_bits(&one->random);
    spec.shift_seed = random_bits(&one->random);
    trial_run(&one->trial, one->handle, &spec);
}

static void fullest_tiles(cudaprims_handle *)
{
    run_cases_on(TURING, 1, LENGTH(full_tiles), full_case);
}

static void sort_workspace_case(struct test_case *one)
{
    const size_t count = 1000000000, value_size = one->number;
    const cudaprims_options options = {.offsets = &count, .offset_type = CUDAPRIMS_U64, .segments = count / 4};
    size_t bytes = 0;
    EXPECT_OK(cudaprims_workspace_query(one->handle, value_size ? CUDAPRIMS_CALL_SORT_PAIRS : CUDAPRIMS_CALL_SORT,
                                        value_size ? CUDAPRIMS_U8 : CUDAPRIMS_U16, value_size, count, &options,
                                        &bytes));
    EXPECT(bytes <= 3 * count);
}

/* Items of two bytes, whose tables are the largest beside them. */
static void sorts_need_one_and_a_half_copies(cudaprims_handle *)
{
    run_cases_on(TURING, 0, 2, sort_workspace_case);
}

/* The trial's workspace has garbage, and just the size that the query gives. */
static void wide_case(struct test_case *one)
{
    static const struct spec folds[] = {
        {CUDAPRIMS_CALL_SCAN, CUDAPRIMS_PRODUCT, .in_type = CUDAPRIMS_F32},
        {CUDAPRIMS_CALL_SCAN, CUDAPRIMS_SUM, .in_type = CUDAPRIMS_I32, .shape = SHAPE_ONE_LONG, .gaps = true}};
    struct spec like = folds[one->number % LENGTH(folds)];
    like.count = 500;
    like.width = 64;
    struct spec spec = spec_draw_like(&one->random, &like);
    spec.own_workspace = true;
    trial_run(&one->trial, one->handle, &spec);
    EXPECT(trial_workspace_bytes(&one->trial) >= 4096);
}

static void wide_scans_look_back_in_the_workspace(cudaprims_handle *)
{
    struct cp_emulator *emulator = emulator_or_skip();
    if (!emulator)
        return;
    const int usual = emulator->cache_bytes;
    emulator->cache_bytes = 4096;
    run_cases_on(TURING, 1, 2, wide_case);
    emulator->cache_bytes = usual;
}

static cudaprims_summary summary_of(cudaprims_handle *handle, const float *items, size_t count)
{
    SCOPED_ARRAY array = array_of(handle, items, count * sizeof *items);
    cudaprims_summary summary = {};
    EXPECT_OK(cudaprims_summarize(handle, array.data, CUDAPRIMS_F32, &summary, count, nullptr));
    return summary;
}

/* A case for each exponent of the greatest item. The others are zero, or lie up to `spread` exponents below it. */
static void summary_case(struct test_case *one)
{
    static const unsigned spreads[] = {0, 8, 29, 30, 31, 40};
    const unsigned top = (unsigned)one->number, spread = spreads[random_below(&one->random, LENGTH(spreads))];
    const uint32_t signs = one_in(&one->random, 3) ? 1U << 31 : 0;
    float items[700];
    long double sum = 0, sum_abs = 0, sum_square = 0;
    for (size_t i = 0; i < LENGTH(items); i++) {
        const uint32_t below = (uint32_t)random_below(&one->random, (spread < top ? spread : top) + 1);
        const uint32_t drawn = ((uint32_t)random_bits(&one->random) & 0x807fffff) | (top - below) << 23;
        const uint32_t bits = (one_in(&one->random, 8) ? 0 : drawn) | signs;
        memcpy(&items[i], &bits, sizeof bits);
        sum += items[i];
        sum_abs += fabsl(items[i]);
        sum_square += (long double)items[i] * items[i];
    }
    const cudaprims_summary got = summary_of(one->handle, items, LENGTH(items));
    const long double tolerance = 0x1p-49L; /* 16 roundings of a double */
    if (!(fabsl(got.sum.f64 - sum) <= tolerance * sum_abs && fabsl(got.sum_abs.f64 - sum_abs) <= tolerance * sum_abs &&
          fabsl(got.sum_square.f64 - sum_square) <= tolerance * sum_square))
        test_fail("exponents from %u down by %u: the sums are %a, %a and %a, not %La, %La and %La", top, spread,
                  got.sum.f64, got.sum_abs.f64, got.sum_square.f64, sum, sum_abs, sum_square);
}

static void special_summary_case(struct test_case *one)
{
    const cudaprims_summary negative = summary_of(one->handle, (float[]){-0.0F, -0.0F}, 2);
    EXPECT(negative.sum.f64 == 0 && signbit(negative.sum.f64) && !signbit(negative.sum_abs.f64));
    const cudaprims_summary cancelled = summary_of(one->handle, (float[]){-3, 3}, 2);
    EXPECT(cancelled.sum.f64 == 0 && !signbit(cancelled.sum.f64) && cancelled.sum_square.f64 == 18);
    EXPECT(summary_of(one->handle, (float[]){0x1p30F, 1.5F, -0x1p30F}, 3).sum.f64 == 1.5);
    EXPECT(summary_of(one->handle, (float[]){0x1p127F, -INFINITY}, 2).sum.f64 == -INFINITY);
    EXPECT(isnan(summary_of(one->handle, (float[]){0x1p127F, NAN}, 2).sum_square.f64));
}

static void summaries_have_double_precision(cudaprims_handle *)
{
    run_cases_on(TURING, 0, 255, summary_case);
    run_cases_on(TURING, 0, 1, special_summary_case);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {TEST(random_calls), TEST(fullest_tiles), TEST(sorts_need_one_and_a_half_copies),
                                        TEST(wide_scans_look_back_in_the_workspace),
                                        TEST(summaries_have_double_precision)};
    return run_tests(argc, argv, tests, LENGTH(tests));
}
