#include "cuda/driver.h"
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* Machine code runs on any driver of its toolkit's major version. */
enum { OLDEST_DRIVER = CUDA_VERSION / 1000 * 1000 };

#if CUDA_VERSION >= 12040
static_assert(sizeof(struct cp_sm_resource) == sizeof(CUdevResource) &&
                  offsetof(struct cp_sm_resource, multiprocessors) == offsetof(CUdevResource, sm.smCount) &&
                  (int)CP_RESOURCE_TYPE_SM == (int)CU_DEV_RESOURCE_TYPE_SM,
              "struct cp_sm_resource must match cuda.h");
#endif

struct cp_driver cp_driver;

static char why_not_open[200];
static const char *missing_symbol;

static void resolve(void *library, const char *name, void *member, bool required)
{
    void *symbol = dlsym(library, name);
    memcpy(member, (const void *)&symbol, sizeof symbol);
    if (!symbol && required && !missing_symbol)
        missing_symbol = name;
}

static void load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        (void)snprintf(why_not_open, sizeof why_not_open, "%s", dlerror());
        return;
    }
#define REQUIRED(member, symbol, ...) resolve(library, #symbol, (void *)&cp_driver.member, true);
#define OPTIONAL(member, symbol, ...) resolve(library, #symbol, (void *)&cp_driver.member, false);
    CP_DRIVER_CALLS(REQUIRED)
    CP_DRIVER_OPTIONAL_CALLS(OPTIONAL)
#undef REQUIRED
#undef OPTIONAL
}

static const char *explain(CUresult result)
{
    const char *text = nullptr;
    if (!cp_driver.error_string || cp_driver.error_string(result, &text) != CUDA_SUCCESS || !text)
        return "unknown error";
    return text;
}

cudaprims_status cp_driver_open(int *version, bool *absent)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);

    *absent = true;
    if (why_not_open[0])
        return cp_fail(CUDAPRIMS_ERROR_NO_DEVICE, "no NVIDIA driver: %s", why_not_open);
    const CUresult started = cp_driver.init && cp_driver.version ? cp_driver.init(0) : CUDA_ERROR_STUB_LIBRARY;
    if (started == CUDA_ERROR_STUB_LIBRARY)
        return cp_fail(CUDAPRIMS_ERROR_NO_DEVICE, "no NVIDIA driver: libcuda.so.1 is only a stub");
    if (started == CUDA_ERROR_NO_DEVICE)
        return cp_fail(CUDAPRIMS_ERROR_NO_DEVICE, "no GPU: the NVIDIA driver finds none");

    *absent = false;
    const CUresult result = started == CUDA_SUCCESS ? cp_driver.version(version) : started;
    if (result != CUDA_SUCCESS)
        return cp_fail(CUDAPRIMS_ERROR_NO_DEVICE, "the NVIDIA driver does not start: %s (CUDA error %d)",
                       explain(result), (int)result);
    /* An old driver lacks only the newer calls, and cp_driver_check_version() gives the better reason. */
    if (missing_symbol && *version >= OLDEST_DRIVER)
        return cp_fail(CUDAPRIMS_ERROR_NO_DEVICE, "the NVIDIA driver lacks %s", missing_symbol);
    return CUDAPRIMS_OK;
}

cudaprims_status cp_driver_check_version(int version)
{
    if (version >= OLDEST_DRIVER)
        return CUDAPRIMS_OK;
    return cp_fail(CUDAPRIMS_ERROR_NO_DEVICE,
                   "the NVIDIA driver is too old: it supports CUDA %d.%d, and this build needs %d.%d", version / 1000,
                   version % 1000 / 10, OLDEST_DRIVER / 1000, OLDEST_DRIVER % 1000 / 10);
}

CUresult cp_driver_buffer_id(const void *pointer, unsigned long long *id)
{
    /* Unlike the call for a single attribute, this one takes an address that it does not know for no error. */
    *id = 0;
    return cp_driver.pointer_attributes(1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_BUFFER_ID}, (void *[]){id},
                                        cp_address(pointer));
}

CUresult cp_driver_stream_owner(CUstream stream, CUcontext *owner)
{
    const CUresult result = CP_DRIVER_OPTIONAL(stream_contexts, stream, owner, &(void *){nullptr});
    return result == CUDA_ERROR_NOT_SUPPORTED ? cp_driver.stream_context(stream, owner) : result;
}

static cudaprims_status status_of(CUresult result)
{
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return CUDAPRIMS_ERROR_MEMORY;
    case CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED:
    case CUDA_ERROR_STREAM_CAPTURE_INVALIDATED:
    case CUDA_ERROR_STREAM_CAPTURE_ISOLATION:
    case CUDA_ERROR_STREAM_CAPTURE_IMPLICIT:
        return CUDAPRIMS_ERROR_CAPTURE;
    default:
        return CUDAPRIMS_ERROR_CUDA;
    }
}

cudaprims_status cp_driver_fail(CUresult result, const char *action)
{
    return cp_fail(status_of(result), "cannot %s: %s (CUDA error %d)", action, explain(result), (int)result);
}
