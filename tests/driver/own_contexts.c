#include "own_contexts.h"
#include "samples.h"

const char *const context_names[CONTEXT_KINDS] = {"primary", "own", "green"};

bool has_contexts(enum context_kind kind)
{
    int version = 0;
    MUST(cuDriverGetVersion, &version);
    if (kind != GREEN || (CUDA_VERSION >= 12050 && version >= 12050))
        return true;
    test_skip("green contexts need CUDA 12.5");
    return false;
}

#if CUDA_VERSION >= 12050
static void create_green(struct context *context)
{
    CUdevResource all;
    CUdevResource part;
    CUdevResourceDesc description = nullptr;
    CUgreenCtx green = nullptr;
    MUST(cuDeviceGetDevResource, settings.device, &all, CU_DEV_RESOURCE_TYPE_SM);
    MUST(cuDevSmResourceSplitByCount, &part, &(unsigned){1}, &all, nullptr, 0, all.sm.smCount / 2);
    MUST(cuDevResourceGenerateDesc, &description, &part, 1);
    MUST(cuGreenCtxCreate, &green, description, settings.device, CU_GREEN_CTX_DEFAULT_STREAM);
    MUST(cuCtxFromGreenCtx, &context->as_current, green);
    context->green = green;
    context->multiprocessors = part.sm.smCount;
}
#endif

struct context context_create(enum context_kind kind)
{
    struct context context = {.kind = kind};
    if (kind == PRIMARY)
        MUST(cuDevicePrimaryCtxRetain, &context.as_current, settings.device);
    if (kind == OWN) {
        /* The arguments of plain cuCtxCreate depend on the toolkit. */
        CUresult (*create)(CUcontext *, unsigned, CUdevice) = driver_symbol("cuCtxCreate_v2");
        driver_require(create(&context.as_current, 0, settings.device), "cuCtxCreate", __FILE__, __LINE__);
        context_pop();
    }
#if CUDA_VERSION >= 12050
    if (kind == GREEN)
        create_green(&context);
#endif
    return context;
}

void context_destroy(struct context *context)
{
    if (context->kind == PRIMARY)
        MUST(cuDevicePrimaryCtxRelease, settings.device);
    if (context->kind == OWN)
        MUST(cuCtxDestroy, context->as_current);
#if CUDA_VERSION >= 12050
    if (context->kind == GREEN)
        MUST(cuGreenCtxDestroy, context->green);
#endif
}

void context_push(const struct context *context)
{
    MUST(cuCtxPushCurrent, context->as_current);
}

void context_pop(void)
{
    MUST(cuCtxPopCurrent, &(CUcontext){nullptr});
}

CUstream context_stream(const struct context *context)
{
    CUstream stream = nullptr;
#if CUDA_VERSION >= 12050
    if (context->kind == GREEN)
        MUST(cuGreenCtxStreamCreate, &stream, context->green, CU_STREAM_NON_BLOCKING, 0);
#endif
    if (!stream) {
        context_push(context);
        stream = stream_create();
        context_pop();
    }
    return stream;
}
