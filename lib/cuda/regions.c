/* The workspace and the state regions, which grow in stream order. */
#include "cuda/handle.h"

/* A process's first use of a pool takes about 10 ms, and a pool's one merit here is that it hands on freed memory in
 * stream order. So it serves only once the handle has freed something. Neither way waits. */
static CUresult allocate(const struct cp_cuda *cuda, CUdeviceptr *address, size_t bytes, CUstream stream)
{
    if (!cuda->uses_pool)
        return cp_driver.allocate(address, bytes);
    const CUresult result = cp_driver.allocate_async(address, bytes, stream);
    /* Memory from outside the pool comes back only in a wait, which is better than a failure. */
    if (result == CUDA_ERROR_OUT_OF_MEMORY && cp_driver.stream_wait(stream) == CUDA_SUCCESS)
        return cp_driver.allocate_async(address, bytes, stream);
    return result;
}

cudaprims_status cp_region_allocate(struct cp_cuda *cuda, struct cp_region *region, size_t bytes, bool zeroed,
                                    CUstream stream)
{
    CUdeviceptr address = 0;
    CUresult result = allocate(cuda, &address, bytes, stream);
    if (result == CUDA_SUCCESS && zeroed) {
        result = cp_driver.fill_async(address, 0, bytes, stream);
        if (result != CUDA_SUCCESS)
            cp_region_release(cuda, cp_pointer(address), stream);
    }
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return cp_fail(CUDAPRIMS_ERROR_MEMORY, "cannot allocate %zu bytes of GPU memory for the workspace", bytes);
    if (result != CUDA_SUCCESS)
        return cp_driver_fail(result, "allocate the workspace");
    *region = (struct cp_region){cp_pointer(address), bytes, 0};
    if (cuda->uses_pool)
        cp_driver_buffer_id(region->start, &region->pool_id);
    return CUDAPRIMS_OK;
}

CUresult cp_region_release(struct cp_cuda *cuda, void *start, CUstream stream)
{
    if (!start)
        return CUDA_SUCCESS;
    cuda->uses_pool = cuda->has_pools;
    if (cuda->has_pools)
        return cp_driver.release_async(cp_address(start), stream);
    const CUresult result = cp_driver.stream_wait(stream);
    return result == CUDA_SUCCESS ? cp_driver.release(cp_address(start)) : result;
}

void cp_region_salvage(const struct cp_cuda *cuda, const struct cp_region *region)
{
    /* Freeing needs some context, and the primary one can always be had. */
    CUcontext primary = nullptr;
    if (!region->pool_id || cp_driver.primary_retain(&primary, cuda->device) != CUDA_SUCCESS)
        return;
    struct cp_entry entry;
    if (cp_context_enter(primary, &entry) == CUDAPRIMS_OK) {
        unsigned long long id = 0;
        CUstream stream = nullptr;
        if (cp_driver_buffer_id(region->start, &id) == CUDA_SUCCESS && id == region->pool_id &&
            cp_driver.stream_create(&stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS) {
            cp_driver.release_async(cp_address(region->start), stream);
            cp_driver.stream_wait(stream);
            cp_driver.stream_destroy(stream);
        }
        cp_context_leave(&entry, CUDAPRIMS_OK);
    }
    cp_driver.primary_release(cuda->device);
}

/* State is mostly small, and then grows in few, large steps. Only huge calls need much, and they get little extra. */
size_t cp_region_state_size(size_t needed)
{
    const size_t largest_step = (size_t)16 << 20;
    size_t bytes = (size_t)64 << 10;
    while (bytes < needed && bytes < largest_step)
        bytes *= 2;
    return bytes < needed ? (needed + largest_step - 1) / largest_step * largest_step : bytes;
}

/* The old memory goes first, so that the two need not fit together. */
cudaprims_status cp_region_replace(struct cp_cuda *cuda, struct cp_region *region, size_t bytes, bool zeroed)
{
    if (bytes > cuda->handle.info.memory_bytes)
        return cp_fail(CUDAPRIMS_ERROR_MEMORY, "a workspace of %zu bytes is more than the GPU's memory", bytes);
    CUresult result = cp_driver.stream_follow(cuda->upkeep, cuda->done, 0);
    if (result == CUDA_SUCCESS)
        result = cp_region_release(cuda, region->start, cuda->upkeep);
    if (result != CUDA_SUCCESS)
        return cp_driver_fail(result, "free the workspace");
    *region = (struct cp_region){};
    const cudaprims_status status =
        bytes ? cp_region_allocate(cuda, region, bytes, zeroed, cuda->upkeep) : CUDAPRIMS_OK;
    return cp_stream_mark(cuda, cuda->upkeep, status);
}

cudaprims_status cp_regions_provide(struct cp_cuda *cuda, const struct cp_needs *needs, struct cp_call *call)
{
    cudaprims_status status = CUDAPRIMS_OK;
    if (needs->scratch_bytes)
        status = cp_workspace_take(&cuda->handle, needs->scratch_bytes, &call->scratch);
    for (int kind = 0; kind < CP_STATE_COUNT && !status; kind++) {
        if (needs->state_bytes[kind] > cuda->state[kind].bytes)
            status = cp_region_replace(cuda, &cuda->state[kind], cp_region_state_size(needs->state_bytes[kind]), true);
        call->state[kind] = cuda->state[kind].start;
    }
    return status;
}

struct cp_region cp_region_of_workspace(const struct cp_cuda *cuda)
{
    if (cuda->handle.workspace_is_callers)
        return (struct cp_region){};
    return (struct cp_region){cuda->handle.workspace, cuda->handle.workspace_bytes, cuda->workspace_pool_id};
}
