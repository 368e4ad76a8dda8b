/* The handle's stream, and the order of its work when the stream or the caller's context changes. */
#include "cuda/handle.h"

/* Such a name means a stream of whichever context is current. */
static bool is_default(CUstream stream)
{
    return !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

CUcontext cp_stream_context(const struct cp_cuda *cuda)
{
    return is_default(cuda->handle.stream) ? cuda->context.chosen : cuda->context.owner;
}

cudaprims_status cp_stream_capture(struct cp_cuda *cuda, CUgraph *graph, cuuint64_t *id)
{
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult result = cp_driver.capture_info(cuda->handle.stream, &state, id, graph, nullptr, nullptr);
    if (result == CUDA_SUCCESS && state == CU_STREAM_CAPTURE_STATUS_INVALIDATED)
        result = CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    if (state != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        *graph = nullptr;
    return cp_driver_check(result, "use the handle's stream");
}

cudaprims_status cp_stream_allow_wait(struct cp_cuda *cuda, const char *what)
{
    CUgraph graph = nullptr;
    cuuint64_t id = 0;
    const cudaprims_status status = cp_stream_capture(cuda, &graph, &id);
    if (status || !graph)
        return status;
    return cp_fail(CUDAPRIMS_ERROR_CAPTURE, "%s would wait for the stream, which is being captured in a graph", what);
}

/* A graph cannot be ordered with a stream outside its capture. */
static cudaprims_status refuse_capture_across_contexts(struct cp_cuda *cuda)
{
    return cp_stream_allow_wait(cuda, "a call from another context than the handle's");
}

/* If the caller's context is another one on the handle's GPU, makes an event for the work in its default stream. */
static cudaprims_status mark_callers_stream(struct cp_cuda *cuda, CUevent *mark)
{
    CUcontext callers = nullptr;
    CUdevice device = 0;
    CP_TRY(cp_driver_check(cp_driver.context_current(&callers), "find this thread's context"));
    if (!callers || callers == cuda->context.chosen)
        return CUDAPRIMS_OK;
    CP_TRY(cp_driver_check(cp_context_current(&callers, &device), "find this thread's context"));
    if (!callers || device != cuda->device)
        return CUDAPRIMS_OK;
    CP_TRY(refuse_capture_across_contexts(cuda));
    CUresult result = cp_driver.event_create(mark, CU_EVENT_DISABLE_TIMING);
    if (result == CUDA_SUCCESS)
        result = cp_driver.event_record(*mark, cuda->handle.stream);
    return cp_driver_check(result, "order the call after the default stream of this thread's context");
}

static cudaprims_status follow_callers_stream(struct cp_cuda *cuda, CUevent mark)
{
    CP_TRY(refuse_capture_across_contexts(cuda));
    return cp_driver_check(cp_driver.stream_follow(cuda->handle.stream, mark, 0),
                           "order the call after the default stream of this thread's context");
}

/* Each context has its own default streams, and nothing orders them with another's. A caller in another context means
 * its own, so the handle's stream waits for that one here, and that one waits for the handle's in cp_stream_leave(). */
cudaprims_status cp_stream_enter(struct cp_cuda *cuda, struct cp_entry *entry)
{
    CUevent mark = nullptr;
    cudaprims_status status = is_default(cuda->handle.stream) ? mark_callers_stream(cuda, &mark) : CUDAPRIMS_OK;
    if (!status)
        status = cp_context_enter(cp_stream_context(cuda), entry);
    if (!status && mark) {
        entry->joined = true;
        status = follow_callers_stream(cuda, mark);
        if (status)
            cp_context_leave(entry, status);
    }
    if (mark)
        cp_driver.event_destroy(mark);
    return status;
}

cudaprims_status cp_stream_leave(struct cp_cuda *cuda, struct cp_entry *entry, cudaprims_status status)
{
    cp_context_leave(entry, status);
    if (!entry->joined || cp_driver.stream_follow(cuda->handle.stream, cuda->done, 0) == CUDA_SUCCESS)
        return status;
    /* Finished work needs no order. */
    const CUresult waited = cp_driver.event_wait(cuda->done);
    return status ? status
                  : cp_driver_check(waited, "order the default stream of this thread's context after the call");
}

cudaprims_status cp_stream_follow(struct cp_cuda *cuda)
{
    if (cuda->stream_follows_done)
        return CUDAPRIMS_OK;
    const CUresult result = cp_driver.stream_follow(cuda->handle.stream, cuda->done, 0);
    /* The per-thread stream is another one whenever another thread takes the handle. */
    cuda->stream_follows_done = result == CUDA_SUCCESS && cuda->handle.stream != CU_STREAM_PER_THREAD;
    return cp_driver_check(result, "order the stream after the handle's earlier work");
}

cudaprims_status cp_stream_mark(struct cp_cuda *cuda, CUstream stream, cudaprims_status status)
{
    if (stream != cuda->handle.stream)
        cuda->stream_follows_done = false;
    const CUresult result = cp_driver.event_record(cuda->done, stream);
    if (result == CUDA_SUCCESS)
        return status;
    /* Finished work needs no mark. */
    const CUresult waited = cp_driver.stream_wait(stream);
    return status ? status : cp_driver_check(waited, "record the handle's work");
}

cudaprims_status cp_stream_wait(struct cp_cuda *cuda)
{
    CP_TRY(cp_stream_follow(cuda));
    CP_TRY(cp_driver_check(cp_driver.stream_wait(cuda->handle.stream), "finish the stream's work"));
    cuda->pageable_writes = (struct cp_span){0, 0};
    return CUDAPRIMS_OK;
}

/* The primary context and its green ones share kernels and memory, so a handle of any takes the streams of all. */
static cudaprims_status check_owner(const struct cp_cuda *cuda, CUstream stream)
{
    CUcontext owner = nullptr;
    const CUresult result = cp_driver_stream_owner(stream, &owner);
    if (result == CUDA_ERROR_INVALID_HANDLE ||
        (result == CUDA_SUCCESS && owner != cuda->context.owner && owner != cuda->context.chosen))
        return cp_fail(CUDAPRIMS_ERROR_ARGUMENT,
                       "stream does not belong to the handle's context on GPU %d: create a handle while the stream's "
                       "context is current",
                       cuda->handle.info.device);
    return cp_driver_check(result, "examine the stream");
}

cudaprims_status cp_cuda_set_stream(cudaprims_handle *handle, struct CUstream_st *stream)
{
    struct cp_cuda *cuda = cp_cuda_of(handle);
    if (!is_default(stream)) {
        struct cp_entry entry;
        CP_TRY(cp_context_enter(cuda->context.owner, &entry));
        CP_TRY(cp_context_leave(&entry, check_owner(cuda, stream)));
    }
    handle->stream = stream;
    /* Even at the same address, it may be a new stream. */
    cuda->stream_follows_done = false;
    return CUDAPRIMS_OK;
}

cudaprims_status cp_cuda_push_context(cudaprims_handle *handle)
{
    return cp_driver_check(cp_driver.context_push(cp_stream_context(cp_cuda_of(handle))), "enter the GPU's context");
}

cudaprims_status cp_cuda_pop_context(cudaprims_handle *handle)
{
    const struct cp_context *context = &cp_cuda_of(handle)->context;
    CUcontext current = nullptr;
    CP_TRY(cp_driver_check(cp_driver.context_current(&current), "leave the GPU's context"));
    if (current != context->chosen && current != context->owner)
        return cp_fail(CUDAPRIMS_ERROR_ARGUMENT, "the context of handle is not current on this thread");
    return cp_driver_check(cp_driver.context_pop(&current), "leave the GPU's context");
}
