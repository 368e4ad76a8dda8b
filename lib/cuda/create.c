/* Making and destroying a GPU handle. */
#include "cuda/handle.h"
#include <stdlib.h>

enum { OLDEST_GPU = 75 }; /* the compute capability that the kernels need */

static void release_resources(struct cp_cuda *cuda)
{
    if (cuda->done)
        cp_driver.event_wait(cuda->done);
    for (int module = 0; module < CP_MODULE_COUNT; module++)
        if (cuda->modules[module])
            cp_driver.module_unload(cuda->modules[module]);
    if (cuda->mailbox)
        cp_driver.release_host(cuda->mailbox);
    if (cuda->kept_partial_is_idle)
        cp_driver.release(cp_address(cuda->kept_partial));

    /* Nothing is left to be in order with. But a pool goes on counting memory as used if cuMemFree() takes it. */
    cuda->has_pools = cuda->uses_pool;
    cp_capture_collect(cuda, true);
    cp_region_release(cuda, cp_region_of_workspace(cuda).start, cuda->upkeep);
    for (int kind = 0; kind < CP_STATE_COUNT; kind++)
        cp_region_release(cuda, cuda->state[kind].start, cuda->upkeep);

    const CUstream streams[] = {cuda->loan_upkeep, cuda->upkeep};
    const CUevent events[] = {cuda->capture.last_call, cuda->done};
    for (int i = 0; i < 2; i++) {
        if (streams[i]) {
            cp_driver.stream_wait(streams[i]); /* which is when a pool gives memory back */
            cp_driver.stream_destroy(streams[i]);
        }
        if (events[i])
            cp_driver.event_destroy(events[i]);
    }
    if (cuda->context.green_witness)
        cp_driver.stream_destroy(cuda->context.green_witness);
}

static void salvage_resources(struct cp_cuda *cuda)
{
    const struct cp_region workspace = cp_region_of_workspace(cuda);
    cp_region_salvage(cuda, &workspace);
    for (int kind = 0; kind < CP_STATE_COUNT; kind++)
        cp_region_salvage(cuda, &cuda->state[kind]);
    cp_capture_salvage(cuda);
}

static void dismantle(struct cp_cuda *cuda, bool context_is_destroyed)
{
    struct cp_entry entry;
    if (context_is_destroyed) {
        salvage_resources(cuda);
    } else if (cuda->context.owner && !cp_context_enter(cuda->context.owner, &entry)) {
        release_resources(cuda);
        cp_context_leave(&entry, CUDAPRIMS_OK);
    }
    cp_context_close(cuda);
    free(cuda);
}

static void destroy(cudaprims_handle *handle)
{
    struct cp_cuda *cuda = cp_cuda_of(handle);
    dismantle(cuda, cp_context_fate(cuda) == CP_CONTEXT_DESTROYED);
}

static const struct cp_backend backend = {
    .destroy = destroy,
    .set_stream = cp_cuda_set_stream,
    .wait = cp_cuda_wait,
    .take_fault = cp_cuda_take_fault,
    .push_context = cp_cuda_push_context,
    .pop_context = cp_cuda_pop_context,
    .allocate = cp_cuda_allocate,
    .allocate_partial = cp_cuda_allocate_partial,
    .release = cp_cuda_release,
    .copy = cp_cuda_copy,
    .check_reach = cp_cuda_check_reach,
    .resize_workspace = cp_cuda_resize_workspace,
    .scratch_bytes = cp_cuda_scratch_bytes,
    .run = cp_cuda_run,
};

static cudaprims_status choose_device(struct cp_cuda *cuda, int ordinal, bool *absent)
{
    int count = 0;
    CUresult result = cp_driver.device_count(&count);
    if (result != CUDA_SUCCESS)
        return cp_driver_fail(result, "count the GPUs");
    *absent = count == 0;
    if (ordinal >= count || *absent)
        return cp_fail(CUDAPRIMS_ERROR_NO_DEVICE, "no GPU for device %d: the NVIDIA driver finds %d", ordinal, count);

    if (ordinal == CUDAPRIMS_AUTO) {
        CUcontext current = nullptr;
        result = cp_context_current(&current, &ordinal); /* a CUdevice is its ordinal */
        if (result != CUDA_SUCCESS)
            return cp_driver_fail(result, "find this thread's GPU");
        if (!current)
            ordinal = 0;
    }
    cuda->handle.info.device = ordinal;
    return cp_driver_check(cp_driver.device_get(&cuda->device, ordinal), "find the GPU");
}

/* Keeps the first failure in `result`. */
static unsigned attribute(const struct cp_cuda *cuda, CUdevice_attribute which, CUresult *result)
{
    int value = 0;
    if (*result == CUDA_SUCCESS)
        *result = cp_driver.device_attribute(&value, which, cuda->device);
    return (unsigned)value;
}

/* Asks only what every driver can tell, since an old GPU often has an old driver. */
static cudaprims_status identify_device(struct cp_cuda *cuda, bool *absent)
{
    cudaprims_device_info *info = &cuda->handle.info;
    CUresult result = cp_driver.device_name(info->name, sizeof info->name - 1, cuda->device);
    const unsigned major = attribute(cuda, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &result);
    const unsigned minor = attribute(cuda, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &result);
    CP_TRY(cp_driver_check(result, "examine the GPU"));
    cuda->gpu.compute_capability = 10 * major + minor;
    info->compute_capability = (int32_t)cuda->gpu.compute_capability;
    if (cuda->gpu.compute_capability >= OLDEST_GPU)
        return CUDAPRIMS_OK;
    *absent = true;
    return cp_fail(CUDAPRIMS_ERROR_NO_DEVICE,
                   "GPU %d (%s) is too old: it has compute capability %u.%u, and libcudaprims needs %d.%d",
                   info->device, info->name, major, minor, OLDEST_GPU / 10, OLDEST_GPU % 10);
}

static cudaprims_status describe_device(struct cp_cuda *cuda)
{
    cudaprims_device_info *info = &cuda->handle.info;
    struct cp_gpu *gpu = &cuda->gpu;
    size_t memory = 0;
    CUresult result = cp_driver.device_memory(&memory, cuda->device);
    gpu->multiprocessors = attribute(cuda, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &result);
    gpu->threads_per_multiprocessor = attribute(cuda, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, &result);
    gpu->shared_per_block = attribute(cuda, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &result);
    gpu->shared_per_multiprocessor = attribute(cuda, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, &result);
    gpu->cache_bytes = attribute(cuda, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &result);
    cuda->reaches_pageable = attribute(cuda, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, &result);
    cuda->has_pools = attribute(cuda, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, &result);
    info->processors = (int32_t)gpu->multiprocessors;
    info->memory_bytes = memory;
    return cp_driver_check(result, "examine the GPU");
}

static cudaprims_status acquire_resources(struct cp_cuda *cuda)
{
    void *mailbox = nullptr;
    CUresult result = cp_driver.allocate_host(&mailbox, sizeof *cuda->mailbox, CU_MEMHOSTALLOC_DEVICEMAP);
    if (result == CUDA_SUCCESS) {
        cuda->mailbox = mailbox;
        atomic_init(&cuda->mailbox->fault, CP_FAULT_NONE);
        result = cp_driver_buffer_id(mailbox, &cuda->context.mailbox_id);
    }
    if (result == CUDA_SUCCESS)
        result = cp_driver.event_create(&cuda->done, CU_EVENT_DISABLE_TIMING);
    if (result == CUDA_SUCCESS)
        result = cp_driver.event_create(&cuda->capture.last_call, CU_EVENT_DISABLE_TIMING);
    if (result == CUDA_SUCCESS)
        result = cp_driver.stream_create(&cuda->upkeep, CU_STREAM_NON_BLOCKING);
    if (result == CUDA_SUCCESS)
        result = cp_driver.stream_create(&cuda->loan_upkeep, CU_STREAM_NON_BLOCKING);
    return result == CUDA_SUCCESS ? cp_kernels_load(cuda) : cp_driver_fail(result, "set up the handle");
}

static cudaprims_status set_up(struct cp_cuda *cuda, int device, bool *absent)
{
    CP_TRY(choose_device(cuda, device, absent));
    CP_TRY(identify_device(cuda, absent));
    CP_TRY(cp_driver_check_version(cuda->handle.info.driver_version));
    CP_TRY(describe_device(cuda));
    CP_TRY(cp_context_open(cuda));
    struct cp_entry entry;
    CP_TRY(cp_context_enter(cuda->context.owner, &entry));
    return cp_context_leave(&entry, acquire_resources(cuda));
}

cudaprims_status cp_cuda_create(cudaprims_handle **handle, int device, bool *absent)
{
    int version = 0;
    cudaprims_status status = cp_driver_open(&version, absent);
    if (status)
        return status;
    struct cp_cuda *cuda = calloc(1, sizeof *cuda);
    if (!cuda)
        return cp_fail(CUDAPRIMS_ERROR_MEMORY, "cannot allocate host memory for the handle");
    cuda->handle.backend = &backend;
    cuda->handle.info.driver_version = version;
    status = set_up(cuda, device, absent);
    if (status)
        dismantle(cuda, false);
    else
        *handle = &cuda->handle;
    return status;
}
