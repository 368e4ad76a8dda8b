/* Each driver call and allocation is made to fail in turn: the error is clear, nothing leaks, and the handle goes on
 * working. */
#include "own_contexts.h"
#include "samples.h"
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static struct cp_emulator *emulator;

static const struct {
    CUresult injected;
    cudaprims_status expected;
} kinds[] = {{CUDA_ERROR_UNKNOWN, CUDAPRIMS_ERROR_CUDA}, {CUDA_ERROR_OUT_OF_MEMORY, CUDAPRIMS_ERROR_MEMORY}};

/* The failure of this round. */
static long countdown;
static size_t kind;
static bool struck;

/* AddressSanitizer has its own malloc(). */
#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__)
void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t nmemb, size_t size) __asm__("__libc_calloc");

/* The library's own allocations share the driver's countdown. */
static bool is_refused(const void *caller)
{
    Dl_info object;
    if (!emulator || emulator->fail_in <= 0 || emulator->failure != CUDA_ERROR_OUT_OF_MEMORY ||
        !dladdr(caller, &object) || !strstr(object.dli_fname, "libcudaprims.so"))
        return false;
    return --emulator->fail_in == 0;
}

[[gnu::visibility("default")]] void *malloc(size_t size)
{
    return is_refused(__builtin_return_address(0)) ? nullptr : libc_malloc(size);
}

[[gnu::visibility("default")]] void *calloc(size_t nmemb, size_t size)
{
    return is_refused(__builtin_return_address(0)) ? nullptr : libc_calloc(nmemb, size);
}
#endif

static void arm(void)
{
    cudaprims_set_last_error(CUDAPRIMS_OK, "");
    emulator->fail_in = countdown;
    emulator->failure = kinds[kind].injected;
}

/* The library may work round a failure, but then its results must be right. */
static cudaprims_status judge(cudaprims_status status)
{
    struck = emulator->fail_in == 0;
    emulator->fail_in = 0;
    const bool at_start = status == CUDAPRIMS_ERROR_NO_DEVICE && strstr(cudaprims_last_error(), "does not start");
    const char *error = cudaprims_last_error();
    const bool clear = status == kinds[kind].expected && (strstr(error, "cannot ") || strstr(error, "no host memory"));
    if (status && !(struck && (at_start || clear)))
        test_fail("with driver call %ld failing: %s: %s", countdown, cudaprims_status_string(status),
                  cudaprims_last_error());
    return status;
}

#define ATTEMPT(call) (arm(), judge(call))

static void for_each_failure(cudaprims_handle *keeper, void (*round)(cudaprims_handle *keeper))
{
    emulator = emulator_or_skip();
    if (!emulator)
        return;
    for (size_t variant = 0; variant < 2 * LENGTH(kinds); variant++) {
        kind = variant / 2;
        emulator->has_pools = variant % 2 == 0;
        struck = true;
        for (countdown = 1; struck; countdown++) {
            const long before = emulator->live_objects;
            round(keeper);
            CUcontext current = nullptr;
            MUST(cuCtxGetCurrent, &current);
            if (emulator->live_objects != before || current)
                test_fail("with driver call %ld failing, something is left behind", countdown);
        }
        EXPECT(countdown > 4);
    }
    emulator->has_pools = 1;
}

static void create_round(cudaprims_handle *)
{
    cudaprims_handle *handle = nullptr;
    const cudaprims_status status = ATTEMPT(cudaprims_create(&handle, CUDAPRIMS_AUTO));
    cudaprims_device_info info = {};
    EXPECT(status ? !handle : !cudaprims_get_device_info(handle, &info) && info.device == 0);
    cudaprims_destroy(handle);
}

static void creating(cudaprims_handle *keeper)
{
    for_each_failure(keeper, create_round);
}

static enum context_kind context_kind;

static void create_in_context_round(cudaprims_handle *keeper)
{
    struct context context = context_create(context_kind);
    context_push(&context);
    create_round(keeper);
    context_pop();
    context_destroy(&context);
}

static void creating_in_each_kind_of_context(cudaprims_handle *keeper)
{
    for (context_kind = 0; context_kind < CONTEXT_KINDS && has_contexts(context_kind); context_kind++)
        for_each_failure(keeper, create_in_context_round);
}

static void other_context_round(cudaprims_handle *)
{
    cudaprims_handle *handle = test_handle();
    struct array keys = ARRAY_OF(handle, uint32_t, 3, 1, 2);
    struct context own = context_create(OWN);
    context_push(&own);
    if (ATTEMPT(cudaprims_sort(handle, keys.data, keys.data, CUDAPRIMS_U32, 3, nullptr)))
        EXPECT_OK(cudaprims_sort(handle, keys.data, keys.data, CUDAPRIMS_U32, 3, nullptr));
    uint32_t sorted[3] = {};
    MUST(cuMemcpyAsync, (uintptr_t)sorted, (uintptr_t)keys.data, sizeof sorted, nullptr);
    EXPECT(sorted[0] == 1 && sorted[1] == 2 && sorted[2] == 3);
    context_pop();
    context_destroy(&own);
    array_free(&keys);
    cudaprims_destroy(handle);
}

static void sorting_from_another_context(cudaprims_handle *keeper)
{
    for_each_failure(keeper, other_context_round);
}

static struct spec spec;

static void call_round(cudaprims_handle *)
{
    SCOPED_SUBJECT subject = subject_open();
    SCOPED_CALL call = {};
    call_prepare_spec(&call, subject.handle, subject.handle, spec);
    EXPECT_OK(cudaprims_workspace_reserve(subject.handle, 1));
    if (ATTEMPT(call_make(&call))) {
        call_prepare_spec(&call, subject.handle, subject.handle, spec);
        EXPECT_OK(call_make(&call));
    }
    call_verify(&call, subject.stream);
}

static void scanning_with_a_host_total(cudaprims_handle *keeper)
{
    spec = sample_spec(SCAN);
    spec.count /= 2;
    spec.total = IN_HOST_MEMORY;
    for_each_failure(keeper, call_round);
}

static void sorting(cudaprims_handle *keeper)
{
    spec = sample_spec(LONG_SORT_PAIRS);
    spec.shape = SHAPE_LIVE; /* every launch, and little work */
    spec.length = 50;
    for_each_failure(keeper, call_round);
}

static void capture_round(cudaprims_handle *)
{
    SCOPED_SUBJECT subject = subject_open();
    SCOPED_CALL call = {};
    call_prepare_spec(&call, subject.handle, subject.handle, spec);
    capture_begin(subject.stream);
    EXPECT_OK(call_make(&call));
    MUST(cuGraphExecDestroy, capture_end(subject.stream));
    capture_begin(subject.stream);
    if (ATTEMPT(call_make(&call)))
        EXPECT_OK(call_make(&call));
    CUgraphExec graph = capture_end(subject.stream);
    MUST(cuGraphLaunch, graph, subject.stream);
    call_verify(&call, subject.stream);
    MUST(cuGraphExecDestroy, graph);
}

static void capturing(cudaprims_handle *keeper)
{
    spec = sample_spec(SEGMENTED_SCAN);
    for_each_failure(keeper, capture_round);
}

/* Each step is tried again from where it failed. */
static cudaprims_status small_calls(struct subject *subject, int *step, void *memory[2], uint32_t *word)
{
    cudaprims_handle *handle = subject->handle;
    switch ((*step)++) {
    case 0:
    case 1:
        return (*step == 1 ? cudaprims_malloc : cudaprims_malloc_host)(handle, &memory[*step - 1], 4);
    case 2:
        return cudaprims_copy(handle, memory[0], &(uint32_t){42}, 4);
    case 3:
        return cudaprims_set_stream(handle, nullptr);
    case 4:
        return cudaprims_workspace_reserve(handle, 1000);
    case 5:
        return cudaprims_workspace_set(handle, memory[1], 4);
    case 6:
        return cudaprims_copy(handle, word, memory[0], 4);
    case 7:
    case 8:
        return cudaprims_free(handle, memory[*step - 8]);
    default:
        return cudaprims_synchronize(handle);
    }
}

static void small_round(cudaprims_handle *)
{
    SCOPED_SUBJECT subject = subject_open();
    void *memory[2] = {nullptr, nullptr};
    uint32_t word = 0;
    int step = 0;
    cudaprims_status status = CUDAPRIMS_OK;
    for (arm(); step < 10 && !status;)
        status = small_calls(&subject, &step, memory, &word);
    for (step -= judge(status) != CUDAPRIMS_OK; step < 10;)
        EXPECT_OK(small_calls(&subject, &step, memory, &word));
    EXPECT(word == 42);
}

static void memory_streams_and_the_workspace(cudaprims_handle *keeper)
{
    for_each_failure(keeper, small_round);
}

static void accumulator_round(cudaprims_handle *)
{
    SCOPED_SUBJECT subject = subject_open();
    cudaprims_accumulator *made = nullptr;
    if (ATTEMPT(cudaprims_accumulator_create(&made, subject.handle, CUDAPRIMS_PRODUCT, CUDAPRIMS_U8, CUDAPRIMS_U8, 0)))
        EXPECT_OK(
            cudaprims_accumulator_create(&made, subject.handle, CUDAPRIMS_PRODUCT, CUDAPRIMS_U8, CUDAPRIMS_U8, 0));
    uint8_t product = 0;
    EXPECT_OK(cudaprims_accumulator_fetch(made, &product));
    EXPECT(product == 1);
    cudaprims_accumulator_destroy(made);
}

static void creating_an_accumulator(cudaprims_handle *keeper)
{
    for_each_failure(keeper, accumulator_round);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        TEST(creating),
        TEST(scanning_with_a_host_total),
        TEST(sorting),
        TEST(capturing),
        TEST(memory_streams_and_the_workspace),
        TEST(creating_an_accumulator),
        TEST(creating_in_each_kind_of_context),
        TEST(sorting_from_another_context),
    };
    return run_tests(argc, argv, tests, LENGTH(tests));
}
