/* Each bulk kernel keeps every kind of GPU busy. The emulator plays the GPU, so that the planners make their real
 * launches; ptxas has said what each kernel needs; and the toolkit's cuda_occupancy.h works out how many blocks are
 * resident. --verbose prints each kernel's worst launch. */
#include "../support/harness.h"
#include "api.h"
#include "bulk_calls.h"
#include "resources.h"
#include <cuda_occupancy.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A multiprocessor hides the memory's latency with two blocks and enough threads, or else with enough loads. By
 * Little's law, 16 KB cover a microsecond at 16 GB/s for each multiprocessor. */
enum { LEAST_BLOCKS = 2, LEAST_THREADS = 512, LEAST_THREADS_OF_TURING = 384, LEAST_BYTES_IN_FLIGHT = 16384 };

/* The kernels that make up for few threads with many loads, as their source has it. All others are held to blocks and
 * threads. */
static const struct {
    const char *kernels;
    unsigned bytes, items; /* for each thread; the items are the call's keys and values */
    bool takes_turns;      /* a block loads nothing while it works, so one does not count */
} loaders[] = {
    /* Each warp goes its own way. */
    {"exact_*", .bytes = 64},
    {"reduce_segments_*32", .bytes = 64},
    {"reduce_segments_*64", .bytes = 128},
    {"search_by_tree", .bytes = 32},
    {"sort*_gapped", .items = 16},
    {"sort*_short16", .items = 16},
    {"sort*_short32", .items = 32},
    {"topk*_filter", .bytes = 64},
    {"topk*_threshold", .bytes = 64},
    {"topk*_tournament", .bytes = 128},
    /* A block prefetches its next segment or tile. */
    {"sort*_teams16", .items = 16},
    {"sort*_samples8", .items = 8},
    {"sort*_samples16", .items = 16},
    {"sort*_digits16", .items = 16},
    /* A block does little but copy. */
    {"sort_permute", .bytes = 32},
    {"scan_columns_*", .bytes = 128, .takes_turns = true},
};

/* These serve small calls, or do little beside another kernel, and have only to fit. */
static const char *const minor_kernels[] = {"*_partial",   "partition*", "pack_offsets", "drop_empty_segments",
                                            "sample_keys", "sort_copy",  "sort*_tiny",   "sort*_small",
                                            "sort_plan",   "topk_copy",  nullptr};

/* The bulk calls reach all other kernels on an H100, which shows that they leave none out. */
static const char *const for_other_gpus[] = {"sort*_samples8", "sort*_teams16", "summarize_in_fixed_point", nullptr};

/* A kernel's worst launch. */
struct worst {
    double share_of_floor;
    char text[256];
};

static struct {
    cudaOccDeviceProp gpu;
    size_t kernel_count;
    struct resources *kernels;
    struct worst *worst;
} survey;

static bool is_among(const char *kernel, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, kernel, 0) != 0)
        patterns++;
    return *patterns;
}

static size_t bytes_in_flight(const char *kernel, const struct cp_emulated_launch *launch, unsigned blocks)
{
    /* Wider values move in a kernel of their own. */
    const size_t item_bytes =
        cudaprims_type_size(bulk_call->type) + (bulk_call->value_size <= 8 ? bulk_call->value_size : 0);
    for (size_t i = 0; i < LENGTH(loaders); i++) {
        if (fnmatch(loaders[i].kernels, kernel, 0) != 0)
            continue;
        const size_t of_block = launch->threads * (loaders[i].bytes + loaders[i].items * item_bytes);
        return (blocks - loaders[i].takes_turns) * of_block;
    }
    return 0;
}

static unsigned resident_blocks(const struct resources *kernel, const struct cp_emulated_launch *launch)
{
    const cudaOccFuncAttributes function = {.maxThreadsPerBlock = (int)launch->threads,
                                            .numRegs = kernel->registers,
                                            .sharedSizeBytes = (size_t)kernel->shared_bytes,
                                            .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                            .maxDynamicSharedSizeBytes = launch->shared_bytes,
                                            .numBlockBarriers = kernel->barriers};
    const cudaOccDeviceState state = {.carveoutConfig = SHAREDMEM_CARVEOUT_DEFAULT};
    cudaOccResult result = {};
    EXPECT(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &survey.gpu, &function, &state, (int)launch->threads,
                                                   launch->shared_bytes) == CUDA_OCC_SUCCESS);
    const unsigned in_grid = (launch->blocks - 1) / (unsigned)survey.gpu.numSms + 1;
    const unsigned fitting = (unsigned)result.activeBlocksPerMultiprocessor;
    return in_grid < fitting ? in_grid : fitting;
}

static void judge(const struct cp_emulated_launch *launch)
{
    const char *name = launch->kernel + strlen("cp_");
    size_t index = 0;
    while (index < survey.kernel_count && strcmp(survey.kernels[index].kernel, name) != 0)
        index++;
    if (index == survey.kernel_count)
        test_abort("ptxas has not described %s", name);
    const struct resources *kernel = &survey.kernels[index];
    const unsigned blocks = resident_blocks(kernel, launch), threads = blocks * launch->threads;
    if (!blocks)
        test_fail("a block of %s does not fit", name);
    if (!blocks || is_among(name, minor_kernels))
        return;

    const double least_threads = survey.gpu.computeMajor == 7 ? LEAST_THREADS_OF_TURING : LEAST_THREADS;
    const size_t in_flight = bytes_in_flight(name, launch, blocks);
    const double by_threads = threads / least_threads, by_blocks = (double)blocks / LEAST_BLOCKS;
    const double by_occupancy = by_threads < by_blocks ? by_threads : by_blocks;
    const double by_loads = (double)in_flight / LEAST_BYTES_IN_FLIGHT;
    const double share = by_occupancy > by_loads ? by_occupancy : by_loads;
    struct worst *worst = &survey.worst[index];
    if (worst->text[0] && worst->share_of_floor <= share)
        return;
    char call[128];
    bulk_call_describe(call, sizeof call);
    worst->share_of_floor = share;
    (void)snprintf(worst->text, sizeof worst->text,
                   "%u x %u threads, %zu KB in flight; sm_%d, %d registers, %d spilled, %zu shared; %s", blocks,
                   launch->threads, in_flight / 1024, kernel->architecture, kernel->registers, kernel->spilled_bytes,
                   (size_t)kernel->shared_bytes + launch->shared_bytes, call);
}

static int attribute(CUdevice_attribute which)
{
    int value = 0;
    MUST(cuDeviceGetAttribute, &value, which, 0);
    return value;
}

static cudaOccDeviceProp emulated_gpu(void)
{
    const int per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    const int per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
    return (cudaOccDeviceProp){.computeMajor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                               .computeMinor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
                               .maxThreadsPerBlock = 1024,
                               .maxThreadsPerMultiprocessor =
                                   attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
                               .regsPerBlock = 65536,
                               .regsPerMultiprocessor = 65536,
                               .warpSize = 32,
                               .sharedMemPerBlock = 49152,
                               .sharedMemPerMultiprocessor = (size_t)per_multiprocessor,
                               .numSms = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                               .sharedMemPerBlockOptin = (size_t)per_block,
                               .reservedSharedMemPerBlock = (size_t)(per_multiprocessor - per_block)};
}

static void report(void)
{
    for (size_t i = 0; i < survey.kernel_count; i++) {
        const char *name = survey.kernels[i].kernel;
        const struct worst *worst = &survey.worst[i];
        if (worst->text[0] && worst->share_of_floor < 1)
            test_fail("%s keeps only %s", name, worst->text);
        else if (worst->text[0] && settings.verbose)
            printf("# %s: %s\n", name, worst->text);
        if (!worst->text[0] && survey.gpu.computeMajor == 9 && !is_among(name, minor_kernels) &&
            !is_among(name, for_other_gpus))
            test_fail("no bulk call launches %s", name);
    }
}

static void survey_gpu(int compute_capability, int multiprocessors, int cache_megabytes)
{
    struct cp_emulator *emulator = emulator_or_skip();
    if (!emulator)
        return;
    survey.kernels = resources_for(compute_capability, &survey.kernel_count);
    if (!survey.kernel_count) {
        free(survey.kernels);
        return test_skip(getenv("fatbins") ? "this build has no machine code for that GPU"
                                           : "only make check says where the kernels are");
    }
    survey.worst = memset(test_resize(nullptr, survey.kernel_count * sizeof *survey.worst), 0,
                          survey.kernel_count * sizeof *survey.worst);
    emulator->compute_capability = compute_capability;
    emulator->multiprocessors = multiprocessors;
    emulator->cache_bytes = cache_megabytes << 20;
    emulator->reaches_pageable = true;
    emulator->instead_of_launch = judge;
    survey.gpu = emulated_gpu();
    cudaprims_handle *handle = test_handle();
    bulk_calls_make(handle);
    cudaprims_destroy(handle);
    report();
    free(survey.worst);
    free(survey.kernels);
}

/* X(name, compute capability, multiprocessors, megabytes of L2) */
#define GPUS(X)                   \
    X(sm_75_t4, 75, 40, 4)        \
    X(sm_80_a100, 80, 108, 40)    \
    X(sm_86_rtx_3090, 86, 82, 6)  \
    X(sm_87_orin, 87, 16, 4)      \
    X(sm_89_l4, 89, 58, 48)       \
    X(sm_90_h100, 90, 132, 50)    \
    X(sm_100_b200, 100, 148, 126) \
    X(sm_120_rtx_5090, 120, 170, 96)

#define DEFINE_TEST(name, ...)           \
    static void name(cudaprims_handle *) \
    {                                    \
        survey_gpu(__VA_ARGS__);         \
    }
GPUS(DEFINE_TEST)

int main(int argc, char **argv)
{
#define LIST_TEST(name, ...) TEST(name),
    static const struct test tests[] = {GPUS(LIST_TEST)};
    return run_tests(argc, argv, tests, LENGTH(tests));
}
