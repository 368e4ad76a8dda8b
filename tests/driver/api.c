#include "api.h"
#include "../support/cases.h"
#include <unistd.h>

void driver_require(CUresult result, const char *name, const char *file, int line)
{
    if (result != CUDA_SUCCESS)
        test_abort("%s:%d: in %s, %s gave CUDA error %d", file, line, test_name(), name, (int)result);
}

struct cp_emulator *emulator_or_skip(void)
{
    if (settings.backend == ON_EMULATOR)
        return driver_symbol("cp_emulator");
    test_skip("only the emulator can be made to do this");
    return nullptr;
}

void run_rounds_as_h100(cudaprims_handle *handle, size_t count, void (*run)(struct test_case *))
{
    enum { MULTIPROCESSORS = 132 };
    count *= (settings.cases + 199) / 200;
    if (settings.backend == ON_GPU)
        run_cases(handle, count, run);
    else
        run_cases_on(0, MULTIPROCESSORS, count, run);
}

bool has_feature(CUdevice_attribute feature)
{
    int value = 0;
    MUST(cuDeviceGetAttribute, &value, feature, settings.device);
    return value;
}

CUcontext context_enter(int device)
{
    CUcontext context = nullptr;
    MUST(cuDevicePrimaryCtxRetain, &context, device);
    MUST(cuCtxPushCurrent, context);
    return context;
}

void context_leave(int device)
{
    MUST(cuCtxPopCurrent, &(CUcontext){nullptr});
    MUST(cuDevicePrimaryCtxRelease, device);
}

long resources_held(void)
{
    if (settings.backend == ON_EMULATOR)
        return emulator_or_skip()->live_objects;
    CUmemoryPool pool = nullptr;
    cuuint64_t bytes = 0;
    MUST(cuCtxSynchronize, );
    MUST(cuDeviceGetMemPool, &pool, settings.device);
    MUST(cuMemPoolGetAttribute, pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &bytes);
    return (long)bytes;
}

static void hold(void *argument)
{
    struct gate *gate = argument;
    for (int patience = settings.backend == ON_GPU ? 1500 : 0; patience > 0 && !gate->open; patience--)
        usleep(1000);
    gate->gave_way = !gate->open;
}

void gate_close(struct gate *gate, CUstream stream)
{
    gate->open = gate->gave_way = false;
    MUST(cuLaunchHostFunc, stream, hold, gate);
}

bool gate_open(struct gate *gate)
{
    const bool held = !gate->gave_way;
    gate->open = true;
    return held;
}

void capture_begin(CUstream stream)
{
    MUST(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

CUgraphExec capture_end(CUstream stream)
{
    CUgraph graph = nullptr;
    CUgraphExec instance = nullptr;
    MUST(cuStreamEndCapture, stream, &graph);
    MUST(cuGraphInstantiateWithFlags, &instance, graph, 0);
    MUST(cuGraphDestroy, graph);
    return instance;
}

void run_cases_on(int compute_capability, int multiprocessors, size_t count, void (*run)(struct test_case *))
{
    struct cp_emulator *emulator = emulator_or_skip();
    if (!emulator)
        return;
    const int usual_capability = emulator->compute_capability, usual_multiprocessors = emulator->multiprocessors;
    emulator->compute_capability = compute_capability ? compute_capability : usual_capability;
    emulator->multiprocessors = multiprocessors ? multiprocessors : usual_multiprocessors;
    cudaprims_handle *handle = test_handle();
    run_cases(handle, count, run);
    cudaprims_destroy(handle);
    emulator->compute_capability = usual_capability;
    emulator->multiprocessors = usual_multiprocessors;
}
