/* Whether the GPU can reach an array. A kernel that touches what it cannot reach loses the whole context. */
#include "cuda/handle.h"
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* What the driver knows of an address. */
struct pointer_info {
    unsigned type; /* a CUmemorytype, or 0 for memory that CUDA does not know */
    unsigned managed;
    int device;
    CUcontext context;
    CUmemoryPool pool;
    CUdeviceptr on_device;
    CUdeviceptr start;
    size_t bytes;
};

enum reach { REACHED, ORDINARY_HOST, OUT_OF_REACH };

static CUresult examine(CUdeviceptr address, struct pointer_info *info)
{
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_CONTEXT,
                                   CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,   CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                   CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *answers[] = {&info->type,         &info->managed,   &info->device, (void *)&info->context,
                       (void *)&info->pool, &info->on_device, &info->start,  &info->bytes};
    *info = (struct pointer_info){};
    return cp_driver.pointer_attributes(sizeof asked / sizeof *asked, asked, answers, address);
}

/* Until a graph runs, the driver denies all knowledge of the memory that it allocates. Unlike ordinary memory, that
 * cannot be read by the host, which a pipe finds out without a signal. */
static bool is_graph_memory(const struct cp_cuda *cuda, const void *start)
{
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    cp_driver.capture_info(cuda->handle.stream, &state, nullptr, nullptr, nullptr, nullptr);
    int ends[2];
    if (state != CU_STREAM_CAPTURE_STATUS_ACTIVE || pipe2(ends, O_CLOEXEC) != 0)
        return false;
    const bool unreadable = write(ends[1], start, 1) < 0 && errno == EFAULT;
    close(ends[0]);
    close(ends[1]);
    return unreadable;
}

static enum reach judge(const struct cp_cuda *cuda, CUdeviceptr address, const struct pointer_info *info, bool written)
{
    if (info->managed)
        return REACHED;
    if (info->type == CU_MEMORYTYPE_DEVICE && info->device == cuda->handle.info.device) {
        /* Pools and mapped ranges have no context. Another context's memory is the driver's to grant. */
        const bool is_own = !info->context || info->context == cuda->context.owner;
        return is_own || info->on_device == address ? REACHED : OUT_OF_REACH;
    }
    /* Some systems show registered memory to the GPU at another address. */
    if (!info->type || (info->type == CU_MEMORYTYPE_HOST && info->on_device != address))
        return ORDINARY_HOST;

    const unsigned needed =
        written ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE : CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ;
    unsigned granted = 0;
    if (cp_driver.pointer_attribute(&granted, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, address) != CUDA_SUCCESS)
        return info->on_device == address ? REACHED : OUT_OF_REACH;
    return (granted & needed) == needed ? REACHED : OUT_OF_REACH;
}

static cudaprims_status check_end(const struct cp_cuda *cuda, const struct cp_array *array,
                                  const struct pointer_info *first)
{
    const CUdeviceptr last = cp_address(array->start) + array->bytes - 1;
    const bool inside = last - first->start < first->bytes;
    const bool allocated = first->managed || first->context || first->pool;
    if (inside && allocated)
        return CUDAPRIMS_OK;

    /* An array may span several registrations or mappings, and a reserved range may be mapped only in part. */
    if (first->type == CU_MEMORYTYPE_HOST || !allocated) {
        struct pointer_info info;
        const CUresult result = examine(last, &info);
        if (result != CUDA_SUCCESS)
            return cp_driver_fail(result, "examine a pointer");
        const enum reach reach = judge(cuda, last, &info, array->written);
        if (reach == REACHED || (reach == ORDINARY_HOST && first->type == CU_MEMORYTYPE_HOST && cuda->reaches_pageable))
            return CUDAPRIMS_OK;
    }
    return cp_fail(CUDAPRIMS_ERROR_ARGUMENT, "%s needs %zu bytes, which run past the end of its allocation",
                   array->name, array->bytes);
}

cudaprims_status cp_reach_check(const struct cp_cuda *cuda, const struct cp_array *array, bool *on_host)
{
    struct pointer_info info;
    const CUresult result = examine(cp_address(array->start), &info);
    if (result != CUDA_SUCCESS)
        return cp_driver_fail(result, "examine a pointer");

    *on_host = false;
    if (!info.type && is_graph_memory(cuda, array->start))
        return CUDAPRIMS_OK;
    const enum reach reach = judge(cuda, cp_address(array->start), &info, array->written);
    *on_host = reach == ORDINARY_HOST;
    if (reach == REACHED)
        return check_end(cuda, array, &info);
    if (reach == ORDINARY_HOST && (array->may_be_host || cuda->reaches_pageable))
        return CUDAPRIMS_OK;
    if (reach == ORDINARY_HOST)
        return cp_fail(CUDAPRIMS_ERROR_ARGUMENT,
                       "%s is in pageable host memory (or was freed), which GPU %d cannot reach; use cudaprims_malloc",
                       array->name, cuda->handle.info.device);
    if (info.type == CU_MEMORYTYPE_HOST)
        return cp_fail(CUDAPRIMS_ERROR_ARGUMENT, "%s is in host memory that GPU %d may not %s", array->name,
                       cuda->handle.info.device, array->written ? "write" : "read");
    if (info.device == cuda->handle.info.device)
        return cp_fail(CUDAPRIMS_ERROR_ARGUMENT, "%s is in the memory of another context than the handle's",
                       array->name);
    return cp_fail(CUDAPRIMS_ERROR_ARGUMENT, "%s is in the memory of GPU %d, which GPU %d cannot reach", array->name,
                   info.device, cuda->handle.info.device);
}

cudaprims_status cp_cuda_check_reach(cudaprims_handle *handle, const struct cp_array *array)
{
    const struct cp_cuda *cuda = cp_cuda_of(handle);
    bool on_host = false;
    struct cp_entry entry;
    CP_TRY(cp_context_enter(cp_stream_context(cuda), &entry));
    return cp_context_leave(&entry, cp_reach_check(cuda, array, &on_host));
}
