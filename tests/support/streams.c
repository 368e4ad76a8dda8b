#include "streams.h"
#include <dlfcn.h>

enum { STREAM_NON_BLOCKING = 1, MEMPOOL_ATTR_RELEASE_THRESHOLD = 4 };

void *driver_symbol(const char *name)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    void *symbol = library ? dlsym(library, name) : nullptr;
    if (!symbol)
        test_abort("the driver has no %s", name);
    return symbol;
}

struct lane lane_open(void)
{
    struct lane lane = {test_handle(), nullptr};
    if (settings.backend == ON_HOST)
        return lane;
    void *context = nullptr;
    if (!CALL_DRIVER("cuDevicePrimaryCtxRetain", (void **, int), &context, settings.device) ||
        !CALL_DRIVER("cuCtxPushCurrent_v2", (void *), context) ||
        !CALL_DRIVER("cuStreamCreate", (struct CUstream_st **, unsigned), &lane.stream, STREAM_NON_BLOCKING))
        test_abort("cannot create a stream");
    EXPECT_OK(cudaprims_set_stream(lane.handle, lane.stream));
    return lane;
}

void lane_begin_capture(const struct lane *lane)
{
    EXPECT(CALL_DRIVER("cuStreamBeginCapture_v2", (struct CUstream_st *, int), lane->stream, 0));
}

void lane_replay_capture(const struct lane *lane)
{
    void *graph = nullptr;
    void *instance = nullptr;
    EXPECT(CALL_DRIVER("cuStreamEndCapture", (struct CUstream_st *, void **), lane->stream, &graph));
    EXPECT(CALL_DRIVER("cuGraphInstantiateWithFlags", (void **, void *, unsigned long long), &instance, graph, 0));
    EXPECT(CALL_DRIVER("cuGraphLaunch", (void *, struct CUstream_st *), instance, lane->stream));
    EXPECT_OK(cudaprims_synchronize(lane->handle));
    EXPECT(CALL_DRIVER("cuGraphExecDestroy", (void *), instance));
    EXPECT(CALL_DRIVER("cuGraphDestroy", (void *), graph));
}

void lane_close(struct lane *lane)
{
    EXPECT_OK(cudaprims_synchronize(lane->handle));
    cudaprims_destroy(lane->handle);
    if (!lane->stream)
        return;
    EXPECT(CALL_DRIVER("cuStreamDestroy_v2", (struct CUstream_st *), lane->stream));
    EXPECT(CALL_DRIVER("cuCtxPopCurrent_v2", (void **), &(void *){nullptr}));
    EXPECT(CALL_DRIVER("cuDevicePrimaryCtxRelease_v2", (int), settings.device));
}

void lane_keep_freed_memory(void)
{
    void *pool = nullptr;
    if (settings.backend == ON_GPU && CALL_DRIVER("cuDeviceGetMemPool", (void **, int), &pool, settings.device))
        EXPECT(CALL_DRIVER("cuMemPoolSetAttribute", (void *, int, void *), pool, MEMPOOL_ATTR_RELEASE_THRESHOLD,
                           &(uint64_t){UINT64_MAX}));
}
