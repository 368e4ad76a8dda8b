/* Drivers and GPUs other than the one at hand, as the emulator plays them. */
#include "samples.h"
#include <string.h>

static struct cp_emulator *emulator;
static struct cp_emulator saved;

static bool begin(void)
{
    emulator = emulator_or_skip();
    if (emulator)
        saved = *emulator;
    return emulator;
}

static void restore(void)
{
    EXPECT(emulator->live_objects == saved.live_objects);
    *emulator = saved;
}

/* A GPU that another driver or build could use is an error, even for CUDAPRIMS_AUTO. */
static void expect_no_gpu(const char *cause, bool absent)
{
    cudaprims_handle *handle = nullptr;
    EXPECT_ERROR(cudaprims_create(&handle, 0), CUDAPRIMS_ERROR_NO_DEVICE, cause);
    cudaprims_device_info info;
    if (!absent)
        EXPECT_ERROR(cudaprims_create(&handle, CUDAPRIMS_AUTO), CUDAPRIMS_ERROR_NO_DEVICE, cause);
    else if (EXPECT_OK(cudaprims_create(&handle, CUDAPRIMS_AUTO)) &&
             EXPECT_OK(cudaprims_get_device_info(handle, &info)))
        EXPECT(info.device == CUDAPRIMS_HOST && strstr(info.why_host, cause));
    cudaprims_destroy(handle);
    restore();
}

static void each_cause_of_no_gpu_is_named(cudaprims_handle *)
{
    if (!begin())
        return;
    emulator->init_result = CUDA_ERROR_STUB_LIBRARY;
    expect_no_gpu("no NVIDIA driver", true);
    emulator->init_result = CUDA_ERROR_NO_DEVICE;
    expect_no_gpu("no GPU", true);
    emulator->devices = 0;
    expect_no_gpu("no GPU", true);
    emulator->init_result = CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
    expect_no_gpu("driver does not start", false);
    emulator->driver_version = 11040;
    expect_no_gpu("too old: it supports CUDA 11.4", false);
    emulator->compute_capability = 70;
    expect_no_gpu("too old: it has compute capability 7.0", true);
    emulator->compute_capability = 35;
    emulator->driver_version = 11040;
    expect_no_gpu("too old: it has compute capability 3.5", true);
    emulator->load_result = CUDA_ERROR_NO_BINARY_FOR_GPU;
    expect_no_gpu("no kernels", false);
    emulator->load_result = CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    expect_no_gpu("too old", false);
    EXPECT_ERROR(cudaprims_create(&(cudaprims_handle *){nullptr}, 1), CUDAPRIMS_ERROR_NO_DEVICE, "device 1");
}

static void two_gpus_stay_apart(cudaprims_handle *first)
{
    if (!begin())
        return;
    emulator->devices = 2;
    CUcontext callers = context_enter(1);
    CUstream stream = stream_create();
    cudaprims_handle *second = nullptr;
    cudaprims_device_info info;
    EXPECT_OK(cudaprims_create(&second, CUDAPRIMS_AUTO));
    EXPECT(!cudaprims_get_device_info(second, &info) && info.device == 1);
    EXPECT_OK(cudaprims_set_stream(second, stream));
    EXPECT_REFUSED(cudaprims_set_stream(first, stream), "stream");
    EXPECT(!cudaprims_get_stream(first));
    {
        cudaprims_handle *third = test_handle();
        SCOPED_CALL call = {};
        call_prepare(&call, first, second, SORT_ROWS);
        EXPECT_REFUSED(call_make(&call), "keys_in");
        EXPECT(strstr(cudaprims_last_error(), "memory of GPU 0"));
        call.handle = third;
        EXPECT_OK(call_make(&call));
        trial_verify(&call.trial);
        cudaprims_destroy(third);
    }
    cudaprims_destroy(second);
    CUcontext current = nullptr;
    MUST(cuCtxGetCurrent, &current);
    EXPECT(current == callers);
    MUST(cuStreamDestroy, stream);
    context_leave(1);
    restore();
}

/* Returns how many kernels were launched early. */
static long run_samples(void)
{
    for (enum sample sample = 0; sample < SAMPLE_COUNT; sample++) {
        SCOPED_SUBJECT subject = subject_open();
        SCOPED_CALL call = {};
        call_prepare(&call, subject.handle, subject.handle, sample);
        call_run(&call);
    }
    const long early = emulator->early_launches - saved.early_launches;
    restore();
    return early;
}

static void every_call_runs_on_other_gpus(cudaprims_handle *)
{
    if (!begin())
        return;
    emulator->compute_capability = 75;
    emulator->multiprocessors = 1;
    emulator->has_pools = 0;
    EXPECT(run_samples() == 0);
    emulator->compute_capability = 86;
    emulator->multiprocessors = 7;
    EXPECT(run_samples() == 0);
}

static void only_code_for_9_0_is_launched_early(cudaprims_handle *)
{
    if (!begin())
        return;
    emulator->compute_capability = 90;
    EXPECT(run_samples() > 0);
    emulator->compute_capability = 90;
    emulator->compiled_for = 75;
    EXPECT(run_samples() == 0);
}

static void pageable_memory_serves_a_gpu_that_reaches_it(cudaprims_handle *)
{
    if (!begin())
        return;
    emulator->reaches_pageable = 1;
    cudaprims_handle *handle = test_handle();
    int32_t items[] = {1, 2, 3};
    int32_t total = 10;
    EXPECT_OK(cudaprims_scan(handle, CUDAPRIMS_SUM, items, CUDAPRIMS_I32, items, CUDAPRIMS_I32, 3,
                             &(cudaprims_options){.init = &total, .total = &total}));
    EXPECT(total == 16 && items[0] == 11 && items[1] == 13 && items[2] == 16);

    /* The second call starts from what the first has yet to write. */
    int32_t chain[] = {1, 2, 3, 4};
    const cudaprims_type type = CUDAPRIMS_I32;
    EXPECT_OK(cudaprims_scan(handle, CUDAPRIMS_SUM, chain, type, chain, type, 2, nullptr));
    EXPECT_OK(cudaprims_scan(handle, CUDAPRIMS_SUM, chain + 2, type, chain + 2, type, 2, OPTIONS(.init = chain + 1)));
    EXPECT_OK(cudaprims_synchronize(handle));
    EXPECT(chain[2] == 6 && chain[3] == 10);
    cudaprims_destroy(handle);
    restore();
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        TEST(each_cause_of_no_gpu_is_named),
        TEST(two_gpus_stay_apart),
        TEST(every_call_runs_on_other_gpus),
        TEST(only_code_for_9_0_is_launched_early),
        TEST(pageable_memory_serves_a_gpu_that_reaches_it),
    };
    return run_tests(argc, argv, tests, LENGTH(tests));
}
