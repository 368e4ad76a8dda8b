/* Paths of the kernels that random calls of a size fit for the emulator do not reach. */
#include "../support/float_checks.h"
#include "kernels/list.h"
#include "samples.h"
#include <string.h>

/* Each level leaves its pieces in another array, and each size of value has its own way from there. */
static void levels_case(struct test_case *one)
{
    static const size_t value_sizes[] = {40, 4, 0, 16, 8, 0, 12, 3, 24, 1};
    static const cudaprims_type types[] = {CUDAPRIMS_U32, CUDAPRIMS_F64, CUDAPRIMS_F32};
    const size_t size = value_sizes[one->number % LENGTH(value_sizes)];
    const cudaprims_call call = size              ? CUDAPRIMS_CALL_SORT_PAIRS
                                : one->number % 2 ? CUDAPRIMS_CALL_SORT
                                                  : CUDAPRIMS_CALL_ARGSORT;
    const size_t low = settings.backend == ON_GPU ? 2700000 : 540000;
    const size_t high = settings.max_items / (size > 8 ? 3 : 1);
    struct spec spec = spec_draw(&one->random, call, low, high > low ? high : low);
    spec.in_type = types[one->number % LENGTH(types)];
    spec.value_size = size;
    spec.skip_low_bits = spec.skip_high_bits = 0;
    spec.shape = one_in(&one->random, 2) ? SHAPE_WHOLE : SHAPE_ONE_LONG;
    spec.margins = false;
    if (one->number < LENGTH(value_sizes)) {
        spec.shape = size == 16 || size == 24 ? SHAPE_ONE_LONG : SHAPE_WHOLE; /* else those would be gathered */
        spec.pattern = PATTERN_NORMAL;
    }
    trial_run(&one->trial, one->handle, &spec);
}

/* With little shared memory, one level of splitting reaches less far. */
static void sorts_of_several_levels(cudaprims_handle *handle)
{
    if (settings.backend == ON_GPU)
        run_cases(handle, (3 * long_cases() + 4) / 5, levels_case);
    else
        run_cases_on(75, 0, (long_cases() + 3) / 4, levels_case);
}

static void a_scan_of_more_than_1024_tiles(cudaprims_handle *handle)
{
    SCOPED_TRIAL trial = {0};
    const size_t tile_items = (size_t)CP_TILE_THREADS * CP_RUN_BYTES / sizeof(uint64_t);
    trial_run(&trial, handle,
              &(struct spec){CUDAPRIMS_CALL_SCAN, CUDAPRIMS_SUM, CUDAPRIMS_U8, CUDAPRIMS_U64,
                             .count = 1060 * tile_items, .total = IN_DEVICE_MEMORY});
}

/* So many that a kernel of its own finds where the tiles begin. */
static void a_fold_of_very_many_segments(cudaprims_handle *handle)
{
    SCOPED_TRIAL trial = {0};
    const size_t numbers = settings.backend == ON_GPU ? 8000000 : 300000;
    for (cudaprims_call call = CUDAPRIMS_CALL_SCAN; call <= CUDAPRIMS_CALL_REDUCE; call++) {
        struct spec spec = {call, CUDAPRIMS_SUM, CUDAPRIMS_U64, .shape = SHAPE_TINY, .margins = true, .count = numbers};
        trial_run(&trial, handle, &spec);
        spec.width = 4;
        spec.count = numbers / spec.width;
        spec.gaps = call == CUDAPRIMS_CALL_SCAN;
        trial_run(&trial, handle, &spec);
    }
}

/* So many that a thread checks several at once. One bad offset among them still shows. */
static void a_sort_of_very_many_segments(cudaprims_handle *handle)
{
    const cudaprims_type offset_types[] = {CUDAPRIMS_I32, CUDAPRIMS_U64};
    for (size_t i = 0; i < LENGTH(offset_types); i++) {
        SCOPED_TRIAL trial = {0};
        trial_run(&trial, handle,
                  &(struct spec){CUDAPRIMS_CALL_SORT, .in_type = CUDAPRIMS_U32, .offset_type = offset_types[i],
                                 .shape = SHAPE_TINY, .count = settings.backend == ON_GPU ? 8000000 : 500000});
        store_item(trial.positions.want, offset_types[i], 1000, 0);
        array_upload(&trial.positions);
        EXPECT_OK(trial_launch(&trial));
        EXPECT_ERROR(cudaprims_synchronize(handle), CUDAPRIMS_ERROR_SEGMENTS, "offsets");
    }
}

static void wide_values_in_very_many_empty_segments(cudaprims_handle *handle)
{
    enum { SEGMENTS = 100000 };
    SCOPED_ARRAY offsets = array_of(handle, NULL, (SEGMENTS + 1) * sizeof(int32_t));
    memset(offsets.want, 0, offsets.bytes);
    array_upload(&offsets);
    EXPECT_OK(
        cudaprims_sort_pairs(handle, NULL, NULL, CUDAPRIMS_U32, NULL, NULL, 32, 0,
                             OPTIONS(.offsets = offsets.data, .offset_type = CUDAPRIMS_I32, .segments = SEGMENTS)));
    EXPECT_OK(cudaprims_synchronize(handle));
}

/* Enough segments that their cuts are planned ahead; then one that spans most of the tiles. */
static void a_segmented_scan_of_more_than_1024_tiles(cudaprims_handle *handle)
{
    SCOPED_TRIAL trial = {0};
    const size_t tile_items = (size_t)CP_TILE_THREADS * CP_RUN_BYTES / sizeof(uint64_t);
    const enum shape shapes[] = {SHAPE_UNIFORM, SHAPE_ONE_LONG};
    for (size_t i = 0; i < LENGTH(shapes); i++)
        trial_run(&trial, handle,
                  &(struct spec){CUDAPRIMS_CALL_SCAN, CUDAPRIMS_SUM, CUDAPRIMS_U8, CUDAPRIMS_U64,
                                 .count = 1060 * tile_items, .shape = shapes[i], .length = 50});
}

/* The rules for floats at each level of the look-back. A segment of a few tiles finds its head among the last 32, which
 * lie in two groups; a longer one needs the groups' totals; from tile 2,048 on, one running total feeds another. */
static const struct tiled_scan {
    cudaprims_op op;
    cudaprims_type type;
    fill_function *fill;
    size_t tiles;
    enum shape shape;
    size_t segment_tiles;
} tiled_scans[] = {
    {CUDAPRIMS_SUM, CUDAPRIMS_F64, fill_rounding, 2060, SHAPE_WHOLE, 0},
    {CUDAPRIMS_SUM, CUDAPRIMS_F64, fill_rounding, 1060, SHAPE_UNIFORM, 60},
    {CUDAPRIMS_SUM, CUDAPRIMS_F64, fill_rounding, 600, SHAPE_UNIFORM, 10},
    {CUDAPRIMS_SUM, CUDAPRIMS_F32, fill_rounding, 140, SHAPE_ROWS, 40},
    {CUDAPRIMS_SUM, CUDAPRIMS_F64, fill_huge, 100, SHAPE_ONE_LONG, 0},
    {CUDAPRIMS_PRODUCT, CUDAPRIMS_F64, fill_factors, 100, SHAPE_WHOLE, 0},
};

static void tiled_scan_case(struct test_case *one)
{
    const struct tiled_scan *scan = &tiled_scans[one->number % LENGTH(tiled_scans)];
    const size_t tile_items = (size_t)CP_TILE_THREADS * CP_RUN_BYTES / size_of(scan->type);
    const size_t count = scan->tiles * tile_items;
    struct spec spec = spec_draw(&one->random, CUDAPRIMS_CALL_SCAN, count, count);
    spec.op = scan->op;
    spec.in_type = spec.out_type = scan->type;
    spec.shape = scan->shape;
    spec.length = scan->segment_tiles * tile_items;
    spec.margins = false;
    spec.pattern = PATTERN_EQUAL; /* the quickest: its items are replaced */
    check_float_call(&one->trial, one->handle, spec, scan->fill, NULL);
}

static void float_scans_of_many_tiles(cudaprims_handle *handle)
{
    run_cases(handle, LENGTH(tiled_scans) * ((settings.cases + 199) / 200), tiled_scan_case);
}

/* A strip of columns looks back at 8, 64 and 512 tiles, and a tile has 64 rows of F64. */
static void deep_columns_case(struct test_case *one)
{
    struct spec spec = spec_draw(&one->random, CUDAPRIMS_CALL_SCAN, 34000, 35000);
    spec.op = CUDAPRIMS_SUM;
    spec.in_type = spec.out_type = CUDAPRIMS_F64;
    spec.width = 32 + one->number % 2;
    spec.shape = one->number % 2 ? SHAPE_UNIFORM : SHAPE_WHOLE;
    spec.length = spec.count / 3;
    spec.margins = false;
    spec.pattern = PATTERN_EQUAL; /* the quickest: its items are replaced */
    check_float_call(&one->trial, one->handle, spec, fill_rounding, nullptr);
}

static void column_scans_of_many_tiles(cudaprims_handle *handle)
{
    run_cases(handle, 2 * ((settings.cases + 199) / 200), deep_columns_case);
}

/* An H100 has 528 ranges, which reach every level of the look-back. */
static void deep_reduction_case(struct test_case *one)
{
    const struct spec like = {CUDAPRIMS_CALL_REDUCE, CUDAPRIMS_SUM, CUDAPRIMS_I32, .count = 8000, .width = 129};
    struct spec spec = spec_draw_like(&one->random, &like);
    trial_run(&one->trial, one->handle, &spec);
}

static void a_column_reduction_of_many_ranges(cudaprims_handle *handle)
{
    run_rounds_as_h100(handle, 1, deep_reduction_case);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {TEST(a_scan_of_more_than_1024_tiles),
                                        TEST(a_fold_of_very_many_segments),
                                        TEST(a_sort_of_very_many_segments),
                                        TEST(wide_values_in_very_many_empty_segments),
                                        TEST(a_segmented_scan_of_more_than_1024_tiles),
                                        TEST(float_scans_of_many_tiles),
                                        TEST(column_scans_of_many_tiles),
                                        TEST(a_column_reduction_of_many_ranges),
                                        TEST(sorts_of_several_levels)};
    return run_tests(argc, argv, tests, LENGTH(tests));
}
