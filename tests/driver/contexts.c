/* Handles beside the caller's own contexts and green ones. */
#include "own_contexts.h"
#include "samples.h"
#include <stdio.h>

static cudaprims_handle *handle_in(const struct context *context)
{
    context_push(context);
    cudaprims_handle *handle = test_handle();
    context_pop();
    return handle;
}

static CUcontext current_context(void)
{
    CUcontext current = nullptr;
    MUST(cuCtxGetCurrent, &current);
    return current;
}

/* A kernel that takes 50 ms. */
static const char slow_kernel[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                                  ".visible .entry slow() {\n"
                                  "  .reg .u64 end, now;\n  .reg .pred early;\n"
                                  "  mov.u64 end, %globaltimer;\n  add.u64 end, end, 50000000;\n"
                                  "again:\n  mov.u64 now, %globaltimer;\n  setp.lt.u64 early, now, end;\n"
                                  "  @early bra again;\n  ret;\n}\n";

/* Returns the module to unload. The emulator needs none, since it runs no work until something waits for it. */
static CUmodule delay(CUstream stream)
{
    CUmodule module = nullptr;
    CUfunction slow = nullptr;
    if (settings.backend == ON_GPU) {
        MUST(cuModuleLoadData, &module, slow_kernel);
        MUST(cuModuleGetFunction, &slow, module, "slow");
        MUST(cuLaunchKernel, slow, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr);
    }
    return module;
}

/* The caller queues a slow kernel and a copy of the keys, sorts, queues a copy of the result, and waits for its own
 * stream alone. The keys are in page-locked memory, which every context reaches. */
static void race(cudaprims_handle *handle, CUstream stream, const char *situation)
{
    enum { COUNT = 4096, BYTES = COUNT * sizeof(uint32_t) };
    void *memory[3] = {nullptr, nullptr, nullptr};
    for (size_t i = 0; i < LENGTH(memory); i++)
        if (cudaprims_malloc_host(handle, &memory[i], BYTES))
            test_abort("%s: %s", situation, cudaprims_last_error());
    uint32_t *source = memory[0], *keys = memory[1], *result = memory[2];
    for (uint32_t i = 0; i < COUNT; i++) {
        source[i] = COUNT - i;
        keys[i] = result[i] = 0;
    }
    void *on_device = nullptr;
    EXPECT_OK(cudaprims_malloc(handle, &on_device, BYTES));
    EXPECT_OK(cudaprims_sort(handle, keys, on_device, CUDAPRIMS_U32, COUNT, nullptr));
    EXPECT_OK(cudaprims_synchronize(handle));

    /* A copy within host memory would not go through the stream. */
    CUdeviceptr staging = 0;
    MUST(cuMemAlloc, &staging, BYTES);
    MUST(cuMemcpyAsync, staging, (uintptr_t)source, BYTES, stream);
    CUmodule module = delay(stream);
    MUST(cuMemcpyAsync, (uintptr_t)keys, staging, BYTES, stream);
    EXPECT_OK(cudaprims_sort(handle, keys, on_device, CUDAPRIMS_U32, COUNT, nullptr));
    EXPECT_OK(cudaprims_scan(handle, CUDAPRIMS_MAX, on_device, CUDAPRIMS_U32, keys, CUDAPRIMS_U32, COUNT, nullptr));
    MUST(cuMemcpyAsync, staging, (uintptr_t)keys, BYTES, stream);
    MUST(cuMemcpyAsync, (uintptr_t)result, staging, BYTES, stream);
    MUST(cuStreamSynchronize, stream);

    for (uint32_t i = 0; i < COUNT; i++) {
        if (result[i] != i + 1) {
            test_fail("%s: key %u is %u, so the sort ran %s", situation, i, result[i],
                      result[i] ? "after the copy that follows it" : "before the copy that precedes it");
            break;
        }
    }
    if (module)
        MUST(cuModuleUnload, module);
    MUST(cuMemFree, staging);
    EXPECT_OK(cudaprims_free(handle, on_device));
    for (size_t i = 0; i < LENGTH(memory); i++)
        EXPECT_OK(cudaprims_free(handle, memory[i]));
}

/* The handle is made in one context, and used with another current, or for NULL with the same. */
static void race_between(enum context_kind made_in, const enum context_kind *used_in, CUstream stream)
{
    struct context first = context_create(made_in);
    struct context second = used_in ? context_create(*used_in) : first;
    char situation[96];
    (void)snprintf(situation, sizeof situation, "made in the %s context, used in the %s, on stream %p",
                   context_names[made_in], used_in ? context_names[*used_in] : "same", (void *)stream);
    test_set_context(situation);
    cudaprims_handle *handle = handle_in(&first);
    context_push(&second);
    EXPECT_OK(cudaprims_set_stream(handle, stream));
    race(handle, stream, situation);
    cudaprims_destroy(handle);
    EXPECT(current_context() == second.as_current);
    context_pop();
    if (used_in)
        context_destroy(&second);
    context_destroy(&first);
    test_set_context(nullptr);
}

static void a_sort_follows_a_slow_kernel_in_each_kind_of_context(cudaprims_handle *)
{
    for (enum context_kind kind = 0; kind < CONTEXT_KINDS && has_contexts(kind); kind++)
        race_between(kind, nullptr, nullptr);
}

static void a_call_from_another_context_is_ordered(cudaprims_handle *)
{
    for (enum context_kind made_in = 0; made_in < CONTEXT_KINDS && has_contexts(made_in); made_in++)
        for (enum context_kind used_in = 0; used_in < CONTEXT_KINDS && has_contexts(used_in); used_in++)
            race_between(made_in, &used_in, nullptr);
    race_between(PRIMARY, &(enum context_kind){OWN}, CU_STREAM_LEGACY);
    race_between(OWN, &(enum context_kind){PRIMARY}, CU_STREAM_PER_THREAD);
}

static void a_capture_from_another_context_is_refused(cudaprims_handle *handle)
{
    SCOPED_ARRAY keys = ARRAY_OF(handle, uint32_t, 2, 1);
    struct context own = context_create(OWN);
    context_push(&own);
    EXPECT_OK(cudaprims_set_stream(handle, CU_STREAM_PER_THREAD));
    capture_begin(CU_STREAM_PER_THREAD);
    EXPECT_ERROR(cudaprims_sort(handle, keys.data, keys.data, CUDAPRIMS_U32, 2, nullptr), CUDAPRIMS_ERROR_CAPTURE,
                 "context");
    MUST(cuGraphExecDestroy, capture_end(CU_STREAM_PER_THREAD));
    context_pop();
    context_destroy(&own);
    EXPECT(array_holds(&keys, nullptr));
}

static void run_samples(cudaprims_handle *handle, CUstream stream)
{
    EXPECT_OK(cudaprims_set_stream(handle, stream));
    for (enum sample sample = 0; sample < SAMPLE_COUNT; sample++) {
        SCOPED_CALL call = {};
        call_prepare(&call, handle, handle, sample);
        call_run(&call);
    }
}

static void every_call_runs_in(enum context_kind kind)
{
    struct context context = context_create(kind);
    cudaprims_handle *handle = handle_in(&context);
    CUstream stream = context_stream(&context);
    context_push(&context);
    run_samples(handle, nullptr);
    run_samples(handle, stream);
    {
        SCOPED_CALL call = {};
        call_prepare(&call, handle, handle, SEGMENTED_ARGSORT);
        capture_begin(stream);
        EXPECT_OK(call_make(&call));
        CUgraphExec graph = capture_end(stream);
        MUST(cuGraphLaunch, graph, stream);
        call_verify(&call, stream);
        MUST(cuGraphExecDestroy, graph);
    }
    MUST(cuStreamDestroy, stream);
    context_pop();
    cudaprims_destroy(handle);
    context_destroy(&context);
}

static void every_call_runs_in_the_callers_own_context(cudaprims_handle *)
{
    every_call_runs_in(OWN);
}

static void every_call_runs_in_a_green_context(cudaprims_handle *)
{
    if (has_contexts(GREEN))
        every_call_runs_in(GREEN);
}

static void a_green_handle_has_its_contexts_multiprocessors(cudaprims_handle *whole)
{
    if (!has_contexts(GREEN))
        return;
    struct context green = context_create(GREEN);
    cudaprims_handle *handle = handle_in(&green);
    cudaprims_device_info part = {};
    cudaprims_device_info all = {};
    EXPECT_OK(cudaprims_get_device_info(handle, &part));
    EXPECT_OK(cudaprims_get_device_info(whole, &all));
    if (part.processors != (int32_t)green.multiprocessors || part.processors >= all.processors)
        test_fail("the handle has %d multiprocessors, its context %u, and the GPU %d", part.processors,
                  green.multiprocessors, all.processors);
    cudaprims_destroy(handle);
    context_destroy(&green);
}

static void try_stream(enum context_kind of_handle, enum context_kind of_stream)
{
    char situation[96];
    (void)snprintf(situation, sizeof situation, "a handle of the %s context, and a stream of the %s",
                   context_names[of_handle], context_names[of_stream]);
    test_set_context(situation);
    struct context first = context_create(of_handle);
    struct context second = context_create(of_stream);
    cudaprims_handle *handle = handle_in(&first);
    CUstream stream = context_stream(&second);
    context_push(&second);
    if (of_handle == OWN || of_stream == OWN) {
        EXPECT_REFUSED(cudaprims_set_stream(handle, stream), "context");
        EXPECT(!cudaprims_get_stream(handle));
    } else if (EXPECT_OK(cudaprims_set_stream(handle, stream))) {
        race(handle, stream, situation);
    }
    MUST(cuStreamDestroy, stream);
    context_pop();
    /* The stream's context may go with the stream. */
    context_destroy(&second);
    EXPECT_OK(cudaprims_set_stream(handle, nullptr));
    context_push(&first);
    race(handle, nullptr, situation);
    context_pop();
    cudaprims_destroy(handle);
    context_destroy(&first);
    test_set_context(nullptr);
}

static void only_primary_and_green_contexts_share_streams(cudaprims_handle *)
{
    for (enum context_kind of_handle = 0; of_handle < CONTEXT_KINDS && has_contexts(of_handle); of_handle++)
        for (enum context_kind of_stream = 0; of_stream < CONTEXT_KINDS && has_contexts(of_stream); of_stream++)
            try_stream(of_handle, of_stream);
}

/* Whether a context reaches another's memory is the driver's choice. */
static void sort_in_another_contexts_memory(cudaprims_handle *handle)
{
    struct context own = context_create(OWN);
    cudaprims_handle *keeper = handle_in(&own);
    struct array keys = ARRAY_OF(keeper, uint32_t, 3, 1, 2);
    const cudaprims_status status = cudaprims_sort(handle, keys.data, keys.data, CUDAPRIMS_U32, 3, nullptr);
    if (settings.backend == ON_EMULATOR)
        EXPECT(!status == !emulator_or_skip()->contexts_are_apart);
    if (status)
        EXPECT(EXPECT_REFUSED(status, "context") && array_holds(&keys, nullptr));
    else
        EXPECT(EXPECT_OK(cudaprims_synchronize(handle)) && ARRAY_HOLDS(&keys, uint32_t, 1, 2, 3));
    array_free(&keys);
    cudaprims_destroy(keeper);
    context_destroy(&own);
}

static void another_contexts_memory_is_sorted_or_refused(cudaprims_handle *handle)
{
    sort_in_another_contexts_memory(handle);
    if (settings.backend == ON_EMULATOR) {
        emulator_or_skip()->contexts_are_apart = true;
        sort_in_another_contexts_memory(handle);
        emulator_or_skip()->contexts_are_apart = false;
    }
}

static void a_layer_can_make_the_context_current(cudaprims_handle *)
{
    for (enum context_kind kind = 0; kind < CONTEXT_KINDS && has_contexts(kind); kind++) {
        struct context context = context_create(kind);
        cudaprims_handle *handle = handle_in(&context);
        EXPECT_OK(cudaprims_push_context(handle));
        EXPECT(current_context() == context.as_current);
        EXPECT_OK(cudaprims_pop_context(handle));
        EXPECT(!current_context());
        EXPECT_REFUSED(cudaprims_pop_context(handle), "current");
        cudaprims_destroy(handle);
        context_destroy(&context);
    }
    EXPECT_REFUSED(cudaprims_push_context(nullptr), "handle");
    EXPECT_REFUSED(cudaprims_pop_context(nullptr), "handle");
}

static void an_older_driver_does_as_well(cudaprims_handle *)
{
    struct cp_emulator *emulator = emulator_or_skip();
    if (!emulator)
        return;
    emulator->lacks_newer_calls = true;
    race_between(OWN, nullptr, nullptr);
    race_between(PRIMARY, &(enum context_kind){OWN}, nullptr);
    try_stream(PRIMARY, PRIMARY);
    try_stream(OWN, PRIMARY);
    emulator->lacks_newer_calls = false;
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        TEST(a_sort_follows_a_slow_kernel_in_each_kind_of_context),
        TEST(a_call_from_another_context_is_ordered),
        TEST(a_capture_from_another_context_is_refused),
        TEST(every_call_runs_in_the_callers_own_context),
        TEST(every_call_runs_in_a_green_context),
        TEST(a_green_handle_has_its_contexts_multiprocessors),
        TEST(only_primary_and_green_contexts_share_streams),
        TEST(another_contexts_memory_is_sorted_or_refused),
        TEST(a_layer_can_make_the_context_current),
        TEST(an_older_driver_does_as_well),
    };
    return run_tests(argc, argv, tests, LENGTH(tests));
}
