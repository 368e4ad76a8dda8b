/* Paths of the kernels that random calls of a size fit for the emulator do not reach. */
#include "../support/cases.h"
#include "kernels/list.h"
#include "samples.h"

/* Each level leaves its pieces in another array, and each size of value has its own way from there. */
static void levels_case(struct test_case *one)
{
    static const size_t value_sizes[] = {40, 4, 0, 16, 8, 0, 12, 3, 24, 1};
    static const cudaprims_type types[] = {CUDAPRIMS_U32, CUDAPRIMS_F64, CUDAPRIMS_F32};
    const size_t size = value_sizes[one->number % LENGTH(value_sizes)];
    const cudaprims_call call = size              ? CUDAPRIMS_CALL_SORT_PAIRS
                                : one->number % 2 ? CUDAPRIMS_CALL_SORT
                                                  : CUDAPRIMS_CALL_ARGSORT;
    const size_t low = settings.backend == ON_GPU ? 2200000 : 540000;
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
    if (settings.backend == ON_GPU) {
        run_cases(handle, (3 * long_cases() + 4) / 5, levels_case);
        return;
    }
    struct cp_emulator *emulator = emulator_or_skip();
    const int capability = emulator->compute_capability;
    emulator->compute_capability = 75;
    cudaprims_handle *small = test_handle();
    run_cases(small, (long_cases() + 3) / 4, levels_case);
    cudaprims_destroy(small);
    emulator->compute_capability = capability;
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
    for (cudaprims_call call = CUDAPRIMS_CALL_SCAN; call <= CUDAPRIMS_CALL_REDUCE; call++)
        trial_run(&trial, handle,
                  &(struct spec){call, CUDAPRIMS_SUM, CUDAPRIMS_U64, .shape = SHAPE_TINY, .margins = true,
                                 .count = settings.backend == ON_GPU ? 8000000 : 300000});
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

int main(int argc, char **argv)
{
    static const struct test tests[] = {TEST(a_scan_of_more_than_1024_tiles), TEST(a_fold_of_very_many_segments),
                                        TEST(a_sort_of_very_many_segments),
                                        TEST(a_segmented_scan_of_more_than_1024_tiles), TEST(sorts_of_several_levels)};
    return run_tests(argc, argv, tests, LENGTH(tests));
}
