/* Memory that the caller asks for: allocations and copies, the states of accumulators, and the workspace's size. */
#include "common/partial.h"
#include "cuda/handle.h"

static cudaprims_status allocate(struct cp_cuda *cuda, void **memory, size_t bytes, bool on_host)
{
    CP_TRY(cp_stream_allow_wait(cuda, "an allocation"));
    CUdeviceptr address = 0;
    void *start = nullptr;
    const CUresult result =
        on_host ? cp_driver.allocate_host(&start, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP)
                : cp_driver.allocate(&address, bytes);
    /* The driver calls a size beyond its address space invalid. */
    if (result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_INVALID_VALUE)
        return cp_fail(CUDAPRIMS_ERROR_MEMORY, "cannot allocate %zu bytes of %s memory", bytes,
                       on_host ? "page-locked" : "GPU");
    if (result == CUDA_SUCCESS)
        *memory = on_host ? start : cp_pointer(address);
    return cp_driver_check(result, "allocate memory");
}

cudaprims_status cp_cuda_allocate(cudaprims_handle *handle, void **memory, size_t bytes, bool on_host)
{
    struct cp_cuda *cuda = cp_cuda_of(handle);
    struct cp_entry entry;
    CP_TRY(cp_context_enter(cp_stream_context(cuda), &entry));
    return cp_context_leave(&entry, allocate(cuda, memory, bytes, on_host));
}

static cudaprims_status allocate_partial(struct cp_cuda *cuda, void **partial)
{
    CP_TRY(cuda->kept_partial_is_idle ? cp_stream_allow_wait(cuda, "an allocation")
                                      : allocate(cuda, &cuda->kept_partial, sizeof(union cp_partial), false));
    cuda->kept_partial_is_idle = false;
    *partial = cuda->kept_partial;
    return CUDAPRIMS_OK;
}

cudaprims_status cp_cuda_allocate_partial(cudaprims_handle *handle, void **partial)
{
    struct cp_cuda *cuda = cp_cuda_of(handle);
    struct cp_entry entry;
    CP_TRY(cp_context_enter(cp_stream_context(cuda), &entry));
    return cp_context_leave(&entry, allocate_partial(cuda, partial));
}

static cudaprims_status release(struct cp_cuda *cuda, void *memory)
{
    unsigned type = 0;
    CUdeviceptr start = 0;
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR};
    CUresult result = cp_driver.pointer_attributes(2, asked, (void *[]){&type, &start}, cp_address(memory));
    if (result != CUDA_SUCCESS)
        return cp_driver_fail(result, "free memory");
    if (!type || start != cp_address(memory))
        return cp_fail(CUDAPRIMS_ERROR_ARGUMENT, "memory is not from cudaprims_malloc or cudaprims_malloc_host");

    /* Programs often destroy their stream before they free, so this does not touch it. */
    result = cp_driver.event_wait(cuda->done);
    if (result == CUDA_ERROR_CONTEXT_IS_DESTROYED) /* a green one, whose work is over */
        result = CUDA_SUCCESS;
    if (memory == cuda->kept_partial)
        cuda->kept_partial_is_idle = true;
    else if (result == CUDA_SUCCESS)
        result = type == CU_MEMORYTYPE_HOST ? cp_driver.release_host(memory) : cp_driver.release(start);
    return cp_driver_check(result, "free memory");
}

cudaprims_status cp_cuda_release(cudaprims_handle *handle, void *memory)
{
    struct cp_cuda *cuda = cp_cuda_of(handle);
    /* The memory went with the context, and its address may by now be another allocation's. */
    if (cp_context_fate(cuda) == CP_CONTEXT_DESTROYED)
        return cp_context_fail();
    struct cp_entry entry;
    CP_TRY(cp_context_enter(cuda->context.owner, &entry));
    return cp_context_leave(&entry, release(cuda, memory));
}

static cudaprims_status copy(struct cp_cuda *cuda, void *to, const void *from, size_t bytes)
{
    cudaprims_status status = cp_stream_allow_wait(cuda, "a copy");
    /* A copy between two places in host memory need not follow the stream. */
    if (!status)
        status = cp_stream_wait(cuda);
    if (status)
        return status;
    const CUresult result = cp_driver.copy_async(cp_address(to), cp_address(from), bytes, cuda->handle.stream);
    if (result == CUDA_ERROR_INVALID_VALUE)
        return cp_fail(CUDAPRIMS_ERROR_ARGUMENT, "bytes (%zu) runs past the allocation of to or from", bytes);
    return result == CUDA_SUCCESS ? cp_stream_wait(cuda) : cp_driver_fail(result, "copy");
}

cudaprims_status cp_cuda_copy(cudaprims_handle *handle, void *to, const void *from, size_t bytes)
{
    struct cp_cuda *cuda = cp_cuda_of(handle);
    struct cp_entry entry;
    CP_TRY(cp_stream_enter(cuda, &entry));
    return cp_stream_leave(cuda, &entry, copy(cuda, to, from, bytes));
}

static cudaprims_status resize_workspace(struct cp_cuda *cuda, size_t bytes)
{
    cp_capture_collect(cuda, false);
    struct cp_region region = cp_region_of_workspace(cuda);
    const cudaprims_status status = cp_region_replace(cuda, &region, bytes, false);
    cuda->handle.workspace = region.start;
    cuda->handle.workspace_bytes = region.bytes;
    cuda->workspace_pool_id = region.pool_id;
    return status;
}

cudaprims_status cp_cuda_resize_workspace(cudaprims_handle *handle, size_t bytes)
{
    struct cp_cuda *cuda = cp_cuda_of(handle);
    struct cp_entry entry;
    CP_TRY(cp_context_enter(cuda->context.owner, &entry));
    return cp_context_leave(&entry, resize_workspace(cuda, bytes));
}
