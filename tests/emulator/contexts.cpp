// The stand-in driver: primary contexts, a program's own, and green ones. A new context takes the address of a
// destroyed one whenever it can.
#include "streams.hpp"
#include <algorithm>

using namespace emulator;

namespace
{

CUctx_st primaries[] = {{0, 0, 0, nullptr, 0}, {1, 0, 0, nullptr, 0}, {2, 0, 0, nullptr, 0}, {3, 0, 0, nullptr, 0}};
CUctx_st others[8];
unsigned long long last_id;
thread_local CUcontext context_stack[16];
thread_local unsigned context_depth;

std::set<const Owned *> &owned()
{
    static auto &all = *new std::set<const Owned *>;
    return all;
}

// The driver may have freed a destroyed context, unless it is a primary one or still current.
void require_valid(CUcontext context)
{
    if (!context->id && context != &primaries[context->device] && context != current_context())
        die("a context is used that was destroyed");
}

CUcontext create(int device, CUcontext primary, int multiprocessors)
{
    CUcontext context = std::find_if(std::begin(others), std::end(others), [](const auto &slot) { return !slot.id; });
    if (context == std::end(others))
        die("contexts are created and not destroyed");
    *context = {device, 0, ++last_id, primary, multiprocessors};
    cp_emulator.live_objects++;
    return context;
}

void destroy(CUcontext context)
{
    finish_all_work();
    free_memory_of(context);
    destroy_streams_of(context);
    for (const Owned *object : std::set(owned()))
        if (object->owner == context)
            delete object;
    context->id = 0;
}

CUcontext retain(int device)
{
    CUctx_st &primary = primaries[device];
    primary.id = primary.id ? primary.id : ++last_id;
    primary.references++;
    cp_emulator.live_objects++;
    return &primary;
}

// The last release keeps what the context holds, so that a leak still shows in the count of live objects.
void release(int device)
{
    CUctx_st &primary = primaries[device];
    if (primary.references-- == 0)
        die("a context is released more often than it was retained");
    primary.id = primary.references ? primary.id : 0;
    cp_emulator.live_objects--;
}

void push(CUcontext context)
{
    if (context_depth == std::size(context_stack))
        die("contexts are pushed and not popped");
    context_stack[context_depth++] = context;
}

} // namespace

namespace emulator
{

Owned::Owned() : owner(current_context()->owner())
{
    owned().insert(this);
}

Owned::~Owned()
{
    owned().erase(this);
}

void require_alive(const Owned *object)
{
    if (!owned().count(object))
        die("an event or a module is used that was destroyed, or whose context was");
}

CUcontext current_context()
{
    return context_depth ? context_stack[context_depth - 1] : nullptr;
}

CUresult admit_call()
{
    if (!current_context())
        return CUDA_ERROR_INVALID_CONTEXT;
    return current_context()->id ? injected_failure() : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

} // namespace emulator

DRIVER_API cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    const Lock lock;
    DRIVER_TRY(injected_failure());
    *pctx = retain(dev);
    return CUDA_SUCCESS;
}

DRIVER_API cuDevicePrimaryCtxRelease_v2(CUdevice dev)
{
    const Lock lock;
    release(dev);
    return CUDA_SUCCESS;
}

DRIVER_API cuDevicePrimaryCtxReset_v2(CUdevice dev)
{
    const Lock lock;
    destroy(&primaries[dev]);
    return CUDA_SUCCESS;
}

DRIVER_API cuDevicePrimaryCtxGetState(CUdevice dev, unsigned *flags, int *active)
{
    const Lock lock;
    DRIVER_TRY(injected_failure());
    *flags = 0;
    *active = primaries[dev].id != 0;
    return CUDA_SUCCESS;
}

// Every toolkit has this version of cuCtxCreate, though the newest declare only a later one.
DRIVER_API cuCtxCreate_v2(CUcontext *pctx, unsigned flags, CUdevice dev); // NOLINT(readability-redundant-declaration)

DRIVER_API cuCtxCreate_v2(CUcontext *pctx, unsigned, CUdevice dev)
{
    const Lock lock;
    *pctx = create(dev, nullptr, 0);
    push(*pctx);
    return CUDA_SUCCESS;
}

DRIVER_API cuCtxDestroy_v2(CUcontext ctx)
{
    const Lock lock;
    require_valid(ctx);
    destroy(ctx);
    context_depth -= ctx == current_context();
    cp_emulator.live_objects--;
    return CUDA_SUCCESS;
}

DRIVER_API cuCtxGetCurrent(CUcontext *pctx)
{
    *pctx = current_context();
    return CUDA_SUCCESS;
}

DRIVER_API cuCtxSetCurrent(CUcontext ctx)
{
    context_depth -= context_depth > 0;
    return ctx ? cuCtxPushCurrent_v2(ctx) : CUDA_SUCCESS;
}

DRIVER_API cuCtxGetDevice(CUdevice *device)
{
    DRIVER_ENTER();
    *device = current_context()->device;
    return CUDA_SUCCESS;
}

DRIVER_API cuCtxPushCurrent_v2(CUcontext ctx)
{
    const Lock lock;
    require_valid(ctx);
    DRIVER_TRY(injected_failure());
    push(ctx);
    return CUDA_SUCCESS;
}

DRIVER_API cuCtxPopCurrent_v2(CUcontext *pctx)
{
    if (!context_depth)
        die("a context is popped that was not pushed");
    *pctx = context_stack[--context_depth];
    return CUDA_SUCCESS;
}

DRIVER_API cuCtxGetId(CUcontext ctx, unsigned long long *ctxId)
{
    const Lock lock;
    if (cp_emulator.lacks_newer_calls)
        return CUDA_ERROR_NOT_SUPPORTED;
    require_valid(ctx);
    if (!ctx->id)
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    *ctxId = ctx->id;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12050
namespace
{

void describe(CUdevResource *resource, unsigned multiprocessors)
{
    *resource = {};
    resource->type = CU_DEV_RESOURCE_TYPE_SM;
    resource->sm.smCount = multiprocessors;
}

} // namespace

DRIVER_API cuDeviceGetDevResource(CUdevice, CUdevResource *resource, CUdevResourceType)
{
    describe(resource, cp_emulator.multiprocessors);
    return CUDA_SUCCESS;
}

DRIVER_API cuCtxGetDevResource(CUcontext hCtx, CUdevResource *resource, CUdevResourceType)
{
    const Lock lock;
    require_valid(hCtx);
    DRIVER_TRY(injected_failure());
    describe(resource, hCtx->primary ? hCtx->multiprocessors : cp_emulator.multiprocessors);
    return CUDA_SUCCESS;
}

DRIVER_API cuDevSmResourceSplitByCount(CUdevResource *result, unsigned *nbGroups, const CUdevResource *input,
                                       CUdevResource *remaining, unsigned, unsigned minCount)
{
    if (!result || *nbGroups != 1 || remaining || minCount - 1 >= input->sm.smCount)
        die("only a split into one group is emulated");
    describe(result, minCount);
    return CUDA_SUCCESS;
}

// A descriptor is the count of multiprocessors itself, since nothing ever frees one.
DRIVER_API cuDevResourceGenerateDesc(CUdevResourceDesc *phDesc, CUdevResource *resources, unsigned)
{
    *phDesc = reinterpret_cast<CUdevResourceDesc>(uintptr_t{resources->sm.smCount});
    return CUDA_SUCCESS;
}

DRIVER_API cuGreenCtxCreate(CUgreenCtx *phCtx, CUdevResourceDesc desc, CUdevice dev, unsigned)
{
    const Lock lock;
    const int multiprocessors = static_cast<int>(reinterpret_cast<uintptr_t>(desc));
    *phCtx = reinterpret_cast<CUgreenCtx>(create(dev, retain(dev), multiprocessors));
    return CUDA_SUCCESS;
}

DRIVER_API cuCtxFromGreenCtx(CUcontext *pContext, CUgreenCtx hCtx)
{
    *pContext = reinterpret_cast<CUcontext>(hCtx);
    return CUDA_SUCCESS;
}

DRIVER_API cuGreenCtxDestroy(CUgreenCtx hCtx)
{
    const Lock lock;
    auto *context = reinterpret_cast<CUcontext>(hCtx);
    destroy(context);
    release(context->device);
    cp_emulator.live_objects--;
    return CUDA_SUCCESS;
}

DRIVER_API cuGreenCtxStreamCreate(CUstream *phStream, CUgreenCtx greenCtx, unsigned, int)
{
    const Lock lock;
    *phStream = make_stream(reinterpret_cast<CUcontext>(greenCtx), false);
    cp_emulator.live_objects++;
    return CUDA_SUCCESS;
}
#endif
