/* Calls that are captured in a graph. The graph may run at any time, so it gets scratch and state of its own. */
#include "cuda/handle.h"
#include <stdlib.h>

/* Memory lent to a graph. The driver says when the graph and its instances are gone, but on a thread that may not call
 * it, so the handle frees the memory. Whichever of the two lets go last frees this record. */
struct cp_loan {
    struct cp_loan *next;
    struct cp_region region;
    atomic_int owners;
};

/* In the whole process. While it stands still, no handle need look through its loans. */
static atomic_uint loans_ended;

static void let_go(struct cp_loan *loan)
{
    if (atomic_fetch_sub(&loan->owners, 1) == 1)
        free(loan);
}

static void end_loan(void *loan)
{
    let_go(loan);
    atomic_fetch_add(&loans_ended, 1);
}

void cp_capture_collect(struct cp_cuda *cuda, bool all)
{
    const unsigned ended = atomic_load(&loans_ended);
    if (ended == cuda->loans_ended && !all)
        return;
    cuda->loans_ended = ended;
    for (struct cp_loan **link = &cuda->loans; *link;) {
        struct cp_loan *loan = *link;
        const bool due = all || atomic_load(&loan->owners) == 1;
        if (due && (cp_region_release(cuda, loan->region.start, cuda->loan_upkeep) == CUDA_SUCCESS || all)) {
            *link = loan->next;
            let_go(loan);
        } else {
            link = &loan->next;
        }
    }
}

void cp_capture_salvage(struct cp_cuda *cuda)
{
    while (cuda->loans) {
        struct cp_loan *loan = cuda->loans;
        cuda->loans = loan->next;
        cp_region_salvage(cuda, &loan->region);
        let_go(loan);
    }
}

static CUresult tie_to_graph(struct cp_loan *loan, CUgraph graph)
{
    CUuserObject object = nullptr;
    CUresult result = cp_driver.object_create(&object, loan, end_loan, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    if (result != CUDA_SUCCESS) {
        end_loan(loan);
        return result;
    }
    result = cp_driver.graph_retain(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
    if (result != CUDA_SUCCESS)
        cp_driver.object_release(object, 1);
    return result;
}

/* The memory is ready on return, so a replay needs no node to allocate or clear it. */
static cudaprims_status lend(struct cp_cuda *cuda, CUgraph graph, struct cp_region *region, size_t bytes, bool zeroed)
{
    struct cp_loan *loan = malloc(sizeof *loan);
    if (!loan)
        return cp_fail(CUDAPRIMS_ERROR_MEMORY, "cannot allocate host memory for a graph");
    struct cp_region lent = {};
    const cudaprims_status status = cp_region_allocate(cuda, &lent, bytes, zeroed, cuda->loan_upkeep);
    if (status) {
        free(loan);
        return status;
    }
    loan->next = cuda->loans;
    loan->region = lent;
    atomic_init(&loan->owners, 2);
    cuda->loans = loan;

    CUresult result = tie_to_graph(loan, graph);
    if (result == CUDA_SUCCESS)
        result = cp_driver.stream_wait(cuda->loan_upkeep);
    if (result == CUDA_SUCCESS)
        *region = lent;
    return cp_driver_check(result, "give the graph its scratch");
}

static cudaprims_status provide_scratch(struct cp_cuda *cuda, CUgraph graph, size_t bytes, void **scratch)
{
    if (cuda->handle.workspace_is_callers)
        return cp_workspace_take(&cuda->handle, bytes, scratch);
    struct cp_region *region = &cuda->capture.scratch;
    cudaprims_status status = CUDAPRIMS_OK;
    if (bytes > region->bytes) {
        /* The graph keeps what it outgrows, which steps of a half hold to twice the last size. */
        const size_t step = region->bytes + region->bytes / 2;
        status = lend(cuda, graph, region, bytes > step ? bytes : step, false);
    }
    *scratch = region->start;
    return status;
}

cudaprims_status cp_capture_begin_call(struct cp_cuda *cuda, CUgraph graph, cuuint64_t id, const struct cp_needs *needs,
                                       struct cp_call *call)
{
    struct cp_capture *capture = &cuda->capture;
    if (!capture->has_calls || capture->id != id)
        *capture = (struct cp_capture){.id = id, .last_call = capture->last_call};

    cudaprims_status status = CUDAPRIMS_OK;
    if (needs->scratch_bytes)
        status = provide_scratch(cuda, graph, needs->scratch_bytes, &call->scratch);
    for (int kind = 0; kind < CP_STATE_COUNT && !status; kind++) {
        if (needs->state_bytes[kind] > capture->state[kind].bytes)
            status = lend(cuda, graph, &capture->state[kind], cp_region_state_size(needs->state_bytes[kind]), true);
        call->state[kind] = capture->state[kind].start;
    }
    if (status || !capture->has_calls)
        return status;
    /* As outside a graph, a handle's calls run in order whichever streams they were made on. */
    return cp_driver_check(cp_driver.stream_follow(cuda->handle.stream, capture->last_call, 0),
                           "order the graph's calls");
}

cudaprims_status cp_capture_end_call(struct cp_cuda *cuda, cudaprims_status status)
{
    const CUresult result = cp_driver.event_record(cuda->capture.last_call, cuda->handle.stream);
    cuda->capture.has_calls = !status && result == CUDA_SUCCESS;
    return status ? status : cp_driver_check(result, "order the graph's calls");
}
