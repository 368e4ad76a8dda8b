/* The NVIDIA driver, opened at run time. */
#ifndef CP_CUDA_DRIVER_H
#define CP_CUDA_DRIVER_H

#include "error.h"
#include <cuda.h>

/* A plain name means different functions in different versions of cuda.h, so each symbol and its type are spelled
 * out. X(member, symbol, parameters...) */
#define CP_DRIVER_CALLS(X)                                                                                 \
    X(version, cuDriverGetVersion, int *)                                                                  \
    X(init, cuInit, unsigned)                                                                              \
    X(error_string, cuGetErrorString, CUresult, const char **)                                             \
    X(device_count, cuDeviceGetCount, int *)                                                               \
    X(device_get, cuDeviceGet, CUdevice *, int)                                                            \
    X(device_name, cuDeviceGetName, char *, int, CUdevice)                                                 \
    X(device_memory, cuDeviceTotalMem_v2, size_t *, CUdevice)                                              \
    X(device_attribute, cuDeviceGetAttribute, int *, CUdevice_attribute, CUdevice)                         \
    X(primary_retain, cuDevicePrimaryCtxRetain, CUcontext *, CUdevice)                                     \
    X(primary_release, cuDevicePrimaryCtxRelease_v2, CUdevice)                                             \
    X(primary_state, cuDevicePrimaryCtxGetState, CUdevice, unsigned *, int *)                              \
    X(context_current, cuCtxGetCurrent, CUcontext *)                                                       \
    X(context_device, cuCtxGetDevice, CUdevice *)                                                          \
    X(context_push, cuCtxPushCurrent_v2, CUcontext)                                                        \
    X(context_pop, cuCtxPopCurrent_v2, CUcontext *)                                                        \
    X(module_load, cuModuleLoadData, CUmodule *, const void *)                                             \
    X(module_unload, cuModuleUnload, CUmodule)                                                             \
    X(module_function, cuModuleGetFunction, CUfunction *, CUmodule, const char *)                          \
    X(function_get, cuFuncGetAttribute, int *, CUfunction_attribute, CUfunction)                           \
    X(function_set, cuFuncSetAttribute, CUfunction, CUfunction_attribute, int)                             \
    X(launch, cuLaunchKernelEx, const CUlaunchConfig *, CUfunction, void **, void **)                      \
    X(allocate, cuMemAlloc_v2, CUdeviceptr *, size_t)                                                      \
    X(release, cuMemFree_v2, CUdeviceptr)                                                                  \
    X(allocate_host, cuMemHostAlloc, void **, size_t, unsigned)                                            \
    X(release_host, cuMemFreeHost, void *)                                                                 \
    X(allocate_async, cuMemAllocAsync, CUdeviceptr *, size_t, CUstream)                                    \
    X(release_async, cuMemFreeAsync, CUdeviceptr, CUstream)                                                \
    X(fill_async, cuMemsetD8Async, CUdeviceptr, unsigned char, size_t, CUstream)                           \
    X(copy_async, cuMemcpyAsync, CUdeviceptr, CUdeviceptr, size_t, CUstream)                               \
    X(pointer_attributes, cuPointerGetAttributes, unsigned, CUpointer_attribute *, void **, CUdeviceptr)   \
    X(pointer_attribute, cuPointerGetAttribute, void *, CUpointer_attribute, CUdeviceptr)                  \
    X(stream_create, cuStreamCreate, CUstream *, unsigned)                                                 \
    X(stream_destroy, cuStreamDestroy_v2, CUstream)                                                        \
    X(stream_context, cuStreamGetCtx, CUstream, CUcontext *)                                               \
    X(stream_wait, cuStreamSynchronize, CUstream)                                                          \
    X(stream_follow, cuStreamWaitEvent, CUstream, CUevent, unsigned)                                       \
    X(event_create, cuEventCreate, CUevent *, unsigned)                                                    \
    X(event_destroy, cuEventDestroy_v2, CUevent)                                                           \
    X(event_record, cuEventRecord, CUevent, CUstream)                                                      \
    X(event_wait, cuEventSynchronize, CUevent)                                                             \
    X(capture_mode, cuThreadExchangeStreamCaptureMode, CUstreamCaptureMode *)                              \
    X(capture_info, cuStreamGetCaptureInfo_v2, CUstream, CUstreamCaptureStatus *, cuuint64_t *, CUgraph *, \
      const CUgraphNode **, size_t *)                                                                      \
    X(object_create, cuUserObjectCreate, CUuserObject *, void *, CUhostFn, unsigned, unsigned)             \
    X(object_release, cuUserObjectRelease, CUuserObject, unsigned)                                         \
    X(graph_retain, cuGraphRetainUserObject, CUgraph, CUuserObject, unsigned, unsigned)

/* CUdevResource with its `sm` member, which cuda.h lacks before 12.4. */
struct cp_sm_resource {
    int type;
    unsigned char internal[92];
    unsigned multiprocessors;
    unsigned char rest[44];
};
enum { CP_RESOURCE_TYPE_SM = 1 };

/* These came with CUDA 12.0, 12.4, 12.4 and 12.5, and are NULL in an older driver. A `void *` is a CUgreenCtx. */
#define CP_DRIVER_OPTIONAL_CALLS(X)                                                   \
    X(context_id, cuCtxGetId, CUcontext, unsigned long long *)                        \
    X(context_resource, cuCtxGetDevResource, CUcontext, struct cp_sm_resource *, int) \
    X(stream_green_context, cuStreamGetGreenCtx, CUstream, void **)                   \
    X(stream_contexts, cuStreamGetCtx_v2, CUstream, CUcontext *, void **)
#define CP_DRIVER_OPTIONAL(member, ...) (cp_driver.member ? cp_driver.member(__VA_ARGS__) : CUDA_ERROR_NOT_SUPPORTED)

#define CP_DRIVER_MEMBER(member, symbol, ...) CUresult (*member)(__VA_ARGS__);

struct cp_driver {
    CP_DRIVER_CALLS(CP_DRIVER_MEMBER)
    CP_DRIVER_OPTIONAL_CALLS(CP_DRIVER_MEMBER)
};

/* After cp_driver_open() it can describe the GPUs, and after cp_driver_check_version() it is complete. */
extern struct cp_driver cp_driver;

/* On failure, `absent` tells that there is no driver or no GPU at all. */
cudaprims_status cp_driver_open(int *version, bool *absent);
cudaprims_status cp_driver_check_version(int version);

/* The ID of the allocation that holds `pointer`, which no other in the process ever has; 0 if there is none. */
CUresult cp_driver_buffer_id(const void *pointer, unsigned long long *id);
/* The context of a stream; for that of a green context, the primary one if the driver tells it. */
CUresult cp_driver_stream_owner(CUstream stream, CUcontext *owner);

/* `action` completes "cannot ...". */
[[gnu::cold]] cudaprims_status cp_driver_fail(CUresult result, const char *action);

static inline cudaprims_status cp_driver_check(CUresult result, const char *action)
{
    return result == CUDA_SUCCESS ? CUDAPRIMS_OK : cp_driver_fail(result, action);
}

/* Host and device share one address space. */
static inline CUdeviceptr cp_address(const void *pointer)
{
    return (CUdeviceptr)(uintptr_t)pointer;
}

static inline void *cp_pointer(CUdeviceptr address)
{
    return (void *)(uintptr_t)address;
}

#endif
