/* Handles that outlive their context: after a reset of the GPU, or the end of the caller's own or a green context. */
#include "own_contexts.h"
#include "samples.h"

/* Everything that a handle can hold. */
struct holdings {
    cudaprims_handle *handle;
    cudaprims_accumulator *accumulators[2];
    void *memory;
};

enum { COUNT = 1 << 14 };

static struct holdings holdings_create(void)
{
    struct holdings held = {.handle = test_handle()};
    cudaprims_handle *handle = held.handle;
    for (size_t i = 0; i < LENGTH(held.accumulators); i++)
        EXPECT_OK(cudaprims_accumulator_create(&held.accumulators[i], handle, CUDAPRIMS_SUM, CUDAPRIMS_U32,
                                               CUDAPRIMS_U32, 0));
    EXPECT_OK(cudaprims_malloc(handle, &held.memory, COUNT * sizeof(uint32_t)));
    EXPECT_OK(cudaprims_workspace_borrow(handle, &(void *){nullptr}, 100, false));
    EXPECT_OK(cudaprims_workspace_borrow(handle, &(void *){nullptr}, 100, true));
    /* A workspace that has grown is from a pool. */
    EXPECT_OK(cudaprims_workspace_reserve(handle, 1000));
    EXPECT_OK(cudaprims_workspace_reserve(handle, 1 << 20));

    CUstream stream = stream_create();
    EXPECT_OK(cudaprims_set_stream(handle, stream));
    capture_begin(stream);
    EXPECT_OK(cudaprims_sort(handle, held.memory, held.memory, CUDAPRIMS_U32, COUNT, nullptr));
    MUST(cuGraphExecDestroy, capture_end(stream));
    EXPECT_OK(cudaprims_set_stream(handle, nullptr));
    MUST(cuStreamDestroy, stream);
    return held;
}

#define EXPECT_GONE(call) EXPECT_ERROR(call, CUDAPRIMS_ERROR_CUDA, "destroyed")

static void expect_only_errors(const struct holdings *held)
{
    cudaprims_handle *handle = held->handle;
    cudaprims_accumulator *sum = held->accumulators[0];
    const cudaprims_type type = CUDAPRIMS_U32;
    uint32_t word = 0;
    EXPECT_GONE(cudaprims_check(handle));
    EXPECT_GONE(cudaprims_synchronize(handle));
    EXPECT_GONE(cudaprims_set_stream(handle, nullptr));
    EXPECT_GONE(cudaprims_push_context(handle));
    EXPECT_GONE(cudaprims_sort(handle, held->memory, held->memory, type, COUNT, nullptr));
    EXPECT_GONE(cudaprims_reduce(handle, CUDAPRIMS_SUM, held->memory, type, &word, type, COUNT, nullptr));
    EXPECT_GONE(cudaprims_malloc(handle, &(void *){nullptr}, 4));
    EXPECT_GONE(cudaprims_copy(handle, &word, held->memory, 4));
    EXPECT_GONE(cudaprims_workspace_reserve(handle, 2 << 20));
    EXPECT_GONE(cudaprims_workspace_set(handle, held->memory, 4));
    EXPECT_GONE(cudaprims_workspace_release(handle));
    EXPECT_GONE(
        cudaprims_accumulator_create(&(cudaprims_accumulator *){nullptr}, handle, CUDAPRIMS_SUM, type, type, 0));
    EXPECT_GONE(cudaprims_accumulator_add(sum, held->memory, COUNT));
    EXPECT_GONE(cudaprims_accumulator_fetch(sum, &word));
    EXPECT_GONE(cudaprims_accumulator_export(sum, &(cudaprims_accumulator_state){}));
    EXPECT_GONE(cudaprims_free(handle, held->memory));
}

static void holdings_destroy(const struct holdings *held)
{
    cudaprims_accumulator_destroy(held->accumulators[0]);
    cudaprims_destroy(held->handle);
    cudaprims_accumulator_destroy(held->accumulators[1]);
}

static void expect_working(const struct holdings *held)
{
    uint32_t items[] = {3, 1, 2};
    uint32_t sum = 0;
    EXPECT_OK(cudaprims_copy(held->handle, held->memory, items, sizeof items));
    EXPECT_OK(cudaprims_accumulator_add(held->accumulators[0], held->memory, LENGTH(items)));
    EXPECT_OK(cudaprims_accumulator_fetch(held->accumulators[0], &sum));
    EXPECT(sum == 6);
    SCOPED_CALL call = {};
    call_prepare(&call, held->handle, held->handle, SEGMENTED_ARGSORT);
    call_run(&call);
}

/* What cudaDeviceReset() does for the primary context. */
static void end(struct context *context)
{
    if (context->kind == PRIMARY)
        MUST(cuDevicePrimaryCtxReset, settings.device);
    context_destroy(context);
}

/* The old handle is destroyed at once, or after a successor has come, most likely at the same addresses. */
static void outlive(enum context_kind kind, bool has_successor)
{
    const long before = resources_held();
    struct context context = context_create(kind);
    context_push(&context);
    const struct holdings old = holdings_create();
    context_pop();
    end(&context);
    if (has_successor) {
        context = context_create(kind);
        context_push(&context);
        const struct holdings fresh = holdings_create();
        expect_only_errors(&old);
        holdings_destroy(&old);
        expect_working(&fresh);
        EXPECT_OK(cudaprims_free(fresh.handle, fresh.memory));
        holdings_destroy(&fresh);
        context_pop();
        context_destroy(&context);
    } else {
        /* With no context current at all. */
        CUcontext shelter = nullptr;
        MUST(cuCtxPopCurrent, &shelter);
        expect_only_errors(&old);
        holdings_destroy(&old);
        MUST(cuCtxPushCurrent, shelter);
    }
    const long after = resources_held();
    if (after != before)
        test_fail("the %s context, %s a successor: %ld resources were held before, and %ld after", context_names[kind],
                  has_successor ? "with" : "without", before, after);
}

static void a_handle_outlives_a_reset(cudaprims_handle *)
{
    outlive(PRIMARY, false);
    outlive(PRIMARY, true);
}

static void a_handle_outlives_the_callers_own_context(cudaprims_handle *)
{
    outlive(OWN, false);
    outlive(OWN, true);
}

static void a_handle_outlives_a_green_context(cudaprims_handle *)
{
    if (!has_contexts(GREEN))
        return;
    outlive(GREEN, false);
    outlive(GREEN, true);
}

/* As in a program on the CUDA runtime. `bystander` is of another context, and must not suffer. */
static void the_reset_context_stays_current(cudaprims_handle *bystander)
{
    context_enter(settings.device);
    const struct holdings old = holdings_create();
    MUST(cuDevicePrimaryCtxReset, settings.device);
    EXPECT_GONE(cudaprims_check(old.handle));
    EXPECT_OK(cudaprims_synchronize(bystander));
    cudaprims_handle *fresh = nullptr;
    EXPECT_OK(cudaprims_create(&fresh, CUDAPRIMS_AUTO));
    expect_only_errors(&old);
    holdings_destroy(&old);
    struct array keys = ARRAY_OF(fresh, uint32_t, 3, 1, 2);
    EXPECT_OK(cudaprims_sort(fresh, keys.data, keys.data, CUDAPRIMS_U32, 3, nullptr));
    EXPECT(ARRAY_HOLDS(&keys, uint32_t, 1, 2, 3));
    array_free(&keys);
    cudaprims_destroy(fresh);
    context_leave(settings.device);
}

static void other_drivers_do_as_well(cudaprims_handle *bystander)
{
    struct cp_emulator *emulator = emulator_or_skip();
    if (!emulator)
        return;
    emulator->minds_dead_contexts = true;
    the_reset_context_stays_current(bystander);
    emulator->minds_dead_contexts = false;
    emulator->lacks_newer_calls = true;
    outlive(PRIMARY, true);
    outlive(OWN, true);
    emulator->lacks_newer_calls = false;
}

static void an_own_context_needs_no_primary_one(cudaprims_handle *)
{
    MUST(cuDevicePrimaryCtxReset, settings.device);
    cudaprims_handle *handle = test_handle();
    int active = 1;
    MUST(cuDevicePrimaryCtxGetState, settings.device, &(unsigned){0}, &active);
    EXPECT(!active);
    cudaprims_destroy(handle);
}

static bool has_gpu(void)
{
    cudaprims_handle *handle = nullptr;
    const bool found = cudaprims_create(&handle, 0) == CUDAPRIMS_OK;
    cudaprims_destroy(handle);
    return found;
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        TEST(a_handle_outlives_a_reset),         TEST(a_handle_outlives_the_callers_own_context),
        TEST(a_handle_outlives_a_green_context), TEST(the_reset_context_stays_current),
        TEST(other_drivers_do_as_well),          TEST(an_own_context_needs_no_primary_one),
    };
    /* The harness's handles must survive the resets, so they are made in a context that no test ends. */
    if (has_gpu()) {
        const struct context shelter = context_create(OWN);
        context_push(&shelter);
    }
    return run_tests(argc, argv, tests, LENGTH(tests));
}
