/* Counters that would take hours to wrap round are set close to their end. */
#include "cuda/handle.h"
#include "samples.h"

static uint32_t epoch_of(cudaprims_handle *handle)
{
    uint64_t arrivals = 0;
    const struct cp_look_back_state *state = cp_cuda_of(handle)->state[CP_STATE_TILES].start;
    EXPECT_OK(cudaprims_copy(handle, &arrivals, &state->arrivals, sizeof arrivals));
    return arrivals >> 32;
}

static void set_epoch(cudaprims_handle *handle, uint32_t epoch)
{
    struct cp_look_back_state *state = cp_cuda_of(handle)->state[CP_STATE_TILES].start;
    EXPECT_OK(cudaprims_copy(handle, &state->arrivals, &(uint64_t){(uint64_t)epoch << 32}, sizeof state->arrivals));
}

/* The long call comes back in the epoch that it had before, where what it left then would pass for new. */
static void the_epoch_of_tiles(cudaprims_handle *keeper)
{
    const enum sample samples[] = {SCAN, SEGMENTED_SCAN, SEGMENTED_REDUCE};
    for (size_t i = 0; i < LENGTH(samples); i++) {
        SCOPED_SUBJECT subject = subject_open();
        SCOPED_CALL longer = {};
        SCOPED_CALL shorter = {};
        struct spec spec = sample_spec(samples[i]);
        const size_t count = spec.count;
        for (int round = 0; round < 3; round++) {
            spec.count = 5 * count;
            call_prepare_spec(&longer, keeper, subject.handle, spec);
            call_run(&longer);
            EXPECT(epoch_of(subject.handle) == 1);
            set_epoch(subject.handle, CP_LAST_EPOCH - 1);
            for (int call = 0; call < 2; call++) {
                spec.count = count;
                call_prepare_spec(&shorter, keeper, subject.handle, spec);
                call_run(&shorter);
            }
            EXPECT(epoch_of(subject.handle) == 0);
        }
    }
}

static void the_tag_of_faults(cudaprims_handle *handle)
{
    SCOPED_ARRAY items = ARRAY_OF(handle, uint32_t, 1, 2);
    SCOPED_ARRAY live = ARRAY_OF(handle, uint32_t, 3);
    const cudaprims_options options = {.offset_type = CUDAPRIMS_U32, .live_count = live.data};
    /* Past the end, then on to the tag of the fault before. */
    const uint16_t last_tags[] = {UINT16_MAX - 1, UINT16_MAX, 0, 0};
    for (size_t i = 0; i < LENGTH(last_tags); i++) {
        cp_cuda_of(handle)->last_tag = last_tags[i];
        EXPECT_OK(
            cudaprims_scan(handle, CUDAPRIMS_SUM, items.data, CUDAPRIMS_U32, items.data, CUDAPRIMS_U32, 2, &options));
        EXPECT_ERROR(cudaprims_synchronize(handle), CUDAPRIMS_ERROR_SEGMENTS, "live_count");
    }
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {TEST(the_epoch_of_tiles), TEST(the_tag_of_faults)};
    return run_tests(argc, argv, tests, LENGTH(tests));
}
