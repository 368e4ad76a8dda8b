/* Streams, threads and the caller's context. */
#include "samples.h"
#include <pthread.h>

static const enum sample sharing[] = {SCAN, REDUCE, LONG_SORT_PAIRS}; /* each kind of state, and the workspace */

static void first_calls_and_growth_do_not_wait(cudaprims_handle *keeper)
{
    for (enum sample sample = 0; sample < SAMPLE_COUNT; sample++) {
        SCOPED_SUBJECT subject = subject_open();
        SCOPED_CALL call = {};
        call_prepare(&call, keeper, subject.handle, sample);
        struct gate gate;
        gate_close(&gate, subject.stream);
        EXPECT_OK(call_make(&call));
        EXPECT_OK(cudaprims_workspace_release(subject.handle));
        EXPECT_OK(call_make(&call));
        EXPECT_OK(cudaprims_workspace_reserve(subject.handle, cudaprims_workspace_size(subject.handle) + (40 << 20)));
        EXPECT_OK(call_make(&call));
        EXPECT_OK(cudaprims_check(subject.handle));
        if (!gate_open(&gate))
            trial_fail(&call.trial, "something waited for the stream");
        call_verify(&call, subject.stream);
    }
}

static void a_short_lived_accumulator_waits_for_no_other_stream(cudaprims_handle *keeper)
{
    SCOPED_SUBJECT subject = subject_open();
    SCOPED_SUBJECT other = subject_open();
    SCOPED_ARRAY items = ARRAY_OF(keeper, uint32_t, 1, 2, 3);
    struct gate gate;
    gate_close(&gate, other.stream);
    for (size_t count = 3; count > 0; count--) {
        cudaprims_accumulator *sum = nullptr;
        uint32_t result = 0;
        EXPECT_OK(cudaprims_accumulator_create(&sum, subject.handle, CUDAPRIMS_SUM, CUDAPRIMS_U32, CUDAPRIMS_U32, 0));
        EXPECT_OK(cudaprims_accumulator_add(sum, items.data, count));
        EXPECT_OK(cudaprims_accumulator_fetch(sum, &result));
        EXPECT(result == count * (count + 1) / 2);
        cudaprims_accumulator_destroy(sum);
    }
    EXPECT(gate_open(&gate));
    MUST(cuStreamSynchronize, other.stream);
}

static void an_accumulator_is_not_reused_while_a_graph_adds_to_it(cudaprims_handle *keeper)
{
    SCOPED_SUBJECT subject = subject_open();
    SCOPED_SUBJECT other = subject_open();
    SCOPED_ARRAY items = ARRAY_OF(keeper, uint32_t, 1, 2, 3);
    cudaprims_accumulator *sum = nullptr;
    EXPECT_OK(cudaprims_accumulator_create(&sum, subject.handle, CUDAPRIMS_SUM, CUDAPRIMS_U32, CUDAPRIMS_U32, 0));
    EXPECT_OK(cudaprims_synchronize(subject.handle));
    capture_begin(subject.stream);
    EXPECT_OK(cudaprims_accumulator_add(sum, items.data, 3));
    CUgraphExec graph = capture_end(subject.stream);
    MUST(cuGraphLaunch, graph, other.stream);
    cudaprims_accumulator_destroy(sum);

    uint32_t result = 1;
    EXPECT_OK(cudaprims_accumulator_create(&sum, subject.handle, CUDAPRIMS_SUM, CUDAPRIMS_U32, CUDAPRIMS_U32, 0));
    MUST(cuStreamSynchronize, other.stream);
    EXPECT_OK(cudaprims_accumulator_fetch(sum, &result));
    EXPECT(result == 0);
    cudaprims_accumulator_destroy(sum);
    MUST(cuGraphExecDestroy, graph);
}

static void nothing_is_allocated_once_grown(cudaprims_handle *handle)
{
    const struct cp_emulator *emulator = emulator_or_skip();
    for (enum sample sample = 0; emulator && sample < SAMPLE_COUNT; sample++) {
        SCOPED_CALL call = {};
        call_prepare(&call, handle, handle, sample);
        EXPECT_OK(call_make(&call));
        const long before = emulator->allocations;
        EXPECT_OK(call_make(&call));
        EXPECT(emulator->allocations == before);
        trial_verify(&call.trial);
    }
}

/* A call is held up on `first`; one that follows on `second` must not overtake it. */
static void change_stream(cudaprims_handle *keeper, CUstream first, CUstream second, bool destroy_first,
                          enum sample sample)
{
    SCOPED_SUBJECT subject = subject_open();
    SCOPED_CALL earlier = {};
    SCOPED_CALL later = {};
    call_prepare(&earlier, keeper, subject.handle, sample);
    call_prepare(&later, keeper, subject.handle, sample);
    struct gate gate;
    gate_close(&gate, first);
    EXPECT_OK(cudaprims_set_stream(subject.handle, first));
    EXPECT_OK(call_make(&earlier));
    if (destroy_first)
        MUST(cuStreamDestroy, first);
    EXPECT_OK(cudaprims_set_stream(subject.handle, second));
    EXPECT(cudaprims_get_stream(subject.handle) == second);
    EXPECT_OK(call_make(&later));
    EXPECT(gate_open(&gate));
    call_verify(&earlier, second);
    call_verify(&later, second);
}

static void a_new_stream_follows_the_old_one(cudaprims_handle *keeper)
{
    SCOPED_SUBJECT one = subject_open();
    SCOPED_SUBJECT other = subject_open();
    for (size_t i = 0; i < LENGTH(sharing); i++)
        change_stream(keeper, one.stream, other.stream, false, sharing[i]);
    const CUstream defaults[] = {nullptr, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD};
    for (size_t i = 0; i < LENGTH(defaults); i++) {
        change_stream(keeper, defaults[i], other.stream, false, SCAN);
        change_stream(keeper, one.stream, defaults[i], false, SCAN);
    }
}

static void the_old_stream_may_be_destroyed(cudaprims_handle *keeper)
{
    SCOPED_SUBJECT other = subject_open();
    for (size_t i = 0; i < LENGTH(sharing); i++)
        change_stream(keeper, stream_create(), other.stream, true, sharing[i]);
}

static void waiting_covers_the_old_stream(cudaprims_handle *keeper)
{
    SCOPED_SUBJECT subject = subject_open();
    SCOPED_SUBJECT other = subject_open();
    SCOPED_CALL call = {};
    call_prepare(&call, keeper, subject.handle, LONG_SORT_PAIRS);
    EXPECT_OK(call_make(&call));
    EXPECT_OK(cudaprims_set_stream(subject.handle, other.stream));
    EXPECT_OK(cudaprims_synchronize(subject.handle));
    trial_verify(&call.trial);
}

static void *make_call(void *call)
{
    EXPECT_OK(call_make(call));
    return nullptr;
}

static void the_per_thread_stream_follows_across_threads(cudaprims_handle *keeper)
{
    SCOPED_SUBJECT subject = subject_open();
    SCOPED_CALL earlier = {};
    SCOPED_CALL later = {};
    EXPECT_OK(cudaprims_set_stream(subject.handle, CU_STREAM_PER_THREAD));
    call_prepare(&earlier, keeper, subject.handle, SCAN);
    call_prepare(&later, keeper, subject.handle, SCAN);
    struct gate gate;
    gate_close(&gate, CU_STREAM_PER_THREAD);
    EXPECT_OK(call_make(&earlier));
    gate_open(&gate);
    pthread_t thread;
    EXPECT(pthread_create(&thread, nullptr, make_call, &later) == 0 && pthread_join(thread, nullptr) == 0);
    EXPECT_OK(cudaprims_synchronize(subject.handle));
    trial_verify(&earlier.trial);
    trial_verify(&later.trial);
}

static void *work_alone(void *number)
{
    SCOPED_SUBJECT subject = subject_open();
    for (size_t round = 0; round < (settings.backend == ON_GPU ? 4 : 1); round++) {
        SCOPED_CALL call = {};
        call_prepare(&call, subject.handle, subject.handle, (*(size_t *)number + round) % SAMPLE_COUNT);
        call_run(&call);
    }
    return nullptr;
}

static void sixteen_threads_have_a_handle_each(cudaprims_handle *)
{
    pthread_t threads[16];
    size_t numbers[16];
    for (size_t i = 0; i < LENGTH(threads); i++) {
        numbers[i] = i;
        if (pthread_create(&threads[i], nullptr, work_alone, &numbers[i]) != 0)
            test_abort("cannot start a thread");
    }
    for (size_t i = 0; i < LENGTH(threads); i++)
        EXPECT(pthread_join(threads[i], nullptr) == 0);
}

static bool is_current(CUcontext expected)
{
    CUcontext current = nullptr;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    MUST(cuCtxGetCurrent, &current);
    MUST(cuThreadExchangeStreamCaptureMode, &mode);
    return current == expected && mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

static void work_under(CUcontext callers)
{
    cudaprims_handle *handle = test_handle();
    EXPECT(is_current(callers));
    {
        SCOPED_CALL call = {};
        call_prepare(&call, handle, handle, SEGMENTED_ARGSORT);
        EXPECT_OK(cudaprims_set_stream(handle, nullptr));
        EXPECT_OK(call_make(&call));
        EXPECT(is_current(callers));
        trial_verify(&call.trial);
        EXPECT_ERROR(cudaprims_malloc(handle, &(void *){nullptr}, (size_t)1 << 50), CUDAPRIMS_ERROR_MEMORY, nullptr);
    }
    cudaprims_destroy(handle);
    EXPECT(is_current(callers));
}

static void the_callers_context_is_left_as_found(cudaprims_handle *)
{
    work_under(nullptr);
    work_under(context_enter(settings.device));
    context_leave(settings.device);
}

static void a_fault_reaches_a_caller_who_waits_on_the_stream(cudaprims_handle *keeper)
{
    SCOPED_SUBJECT subject = subject_open();
    SCOPED_ARRAY items = array_of(keeper, nullptr, 4 << 16);
    SCOPED_ARRAY live = ARRAY_OF(keeper, int32_t, -1);
    const cudaprims_options options = {.offset_type = CUDAPRIMS_I32, .live_count = live.data};
    for (int round = 0; round < 3; round++) {
        EXPECT_OK(cudaprims_sort(subject.handle, items.data, items.data, CUDAPRIMS_U32, 1 << 16, &options));
        /* On a GPU, this sees the fault while the call still runs. */
        cudaprims_status status = CUDAPRIMS_OK;
        while (settings.backend == ON_GPU && round && !status)
            status = cudaprims_check(subject.handle);
        MUST(cuStreamSynchronize, subject.stream);
        EXPECT_ERROR(status ? status : cudaprims_check(subject.handle), CUDAPRIMS_ERROR_SEGMENTS, "live_count");
        EXPECT_OK(cudaprims_check(subject.handle));
    }
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        TEST(first_calls_and_growth_do_not_wait),
        TEST(a_short_lived_accumulator_waits_for_no_other_stream),
        TEST(an_accumulator_is_not_reused_while_a_graph_adds_to_it),
        TEST(nothing_is_allocated_once_grown),
        TEST(a_new_stream_follows_the_old_one),
        TEST(the_old_stream_may_be_destroyed),
        TEST(waiting_covers_the_old_stream),
        TEST(the_per_thread_stream_follows_across_threads),
        TEST(sixteen_threads_have_a_handle_each),
        TEST(the_callers_context_is_left_as_found),
        TEST(a_fault_reaches_a_caller_who_waits_on_the_stream),
    };
    return run_tests(argc, argv, tests, LENGTH(tests));
}
