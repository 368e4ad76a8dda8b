/* The CUDA context that a handle works in: choosing it, entering it, and noticing that it has been destroyed. */
#include "cuda/handle.h"

static bool says_no_context(CUresult result)
{
    return result == CUDA_ERROR_INVALID_CONTEXT || result == CUDA_ERROR_CONTEXT_IS_DESTROYED ||
           result == CUDA_ERROR_DEINITIALIZED;
}

CUresult cp_context_current(CUcontext *context, CUdevice *device)
{
    CUresult result = cp_driver.context_current(context);
    if (result == CUDA_SUCCESS && *context)
        result = cp_driver.context_device(device);
    /* A primary context stays current after a reset, and may still name its device. */
    if (result == CUDA_SUCCESS && *context &&
        says_no_context(CP_DRIVER_OPTIONAL(context_id, *context, &(unsigned long long){0})))
        *context = nullptr;
    if (!says_no_context(result))
        return result;
    *context = nullptr;
    return CUDA_SUCCESS;
}

cudaprims_status cp_context_enter(CUcontext context, struct cp_entry *entry)
{
    /* In the default mode, an allocation or a wait here would end a capture in any thread. */
    *entry = (struct cp_entry){.callers_mode = CU_STREAM_CAPTURE_MODE_RELAXED};
    CUcontext callers = nullptr;
    CUresult result = cp_driver.context_current(&callers);
    entry->pushed = callers != context;
    if (result == CUDA_SUCCESS && entry->pushed)
        result = cp_driver.context_push(context);
    if (result == CUDA_SUCCESS) {
        result = cp_driver.capture_mode(&entry->callers_mode);
        if (result != CUDA_SUCCESS && entry->pushed)
            cp_driver.context_pop(&(CUcontext){nullptr});
    }
    return cp_driver_check(result, "enter the GPU's context");
}

cudaprims_status cp_context_leave(struct cp_entry *entry, cudaprims_status status)
{
    cp_driver.capture_mode(&entry->callers_mode);
    if (entry->pushed)
        cp_driver.context_pop(&(CUcontext){nullptr});
    return status;
}

/* With the green context current. */
static CUresult adopt_green(struct cp_cuda *cuda)
{
    struct cp_sm_resource resource = {};
    CUresult result = CP_DRIVER_OPTIONAL(context_resource, cuda->context.chosen, &resource, CP_RESOURCE_TYPE_SM);
    if (result == CUDA_SUCCESS && resource.multiprocessors) {
        cuda->gpu.multiprocessors = resource.multiprocessors;
        cuda->handle.info.processors = (int32_t)resource.multiprocessors;
    }
    if (result == CUDA_SUCCESS)
        result = cp_driver.stream_create(&cuda->context.green_witness, CU_STREAM_NON_BLOCKING);
    return result;
}

static CUresult choose(struct cp_cuda *cuda)
{
    struct cp_context *context = &cuda->context;
    CUcontext current = nullptr;
    CUdevice device = 0;
    CUresult result = cp_context_current(&current, &device);
    if (device != cuda->device)
        current = nullptr;

    /* To retain the primary context is to create it, which costs a caller with its own much time and memory. */
    int uses_primary = 1;
    if (result == CUDA_SUCCESS && current)
        result = cp_driver.primary_state(cuda->device, &(unsigned){0}, &uses_primary);
    CUcontext primary = nullptr;
    if (result == CUDA_SUCCESS && uses_primary)
        result = cp_driver.primary_retain(&primary, cuda->device);
    if (result != CUDA_SUCCESS)
        return result;
    context->retains_primary = primary != nullptr;
    context->chosen = current ? current : primary;
    context->owner = primary ? primary : current;
    if (context->chosen == context->owner)
        return CUDA_SUCCESS;

    void *green = nullptr;
    result = CP_DRIVER_OPTIONAL(stream_green_context, nullptr, &green);
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_SUPPORTED)
        return result;
    if (green)
        return adopt_green(cuda);
    cp_context_close(cuda);
    context->owner = current;
    return CUDA_SUCCESS;
}

cudaprims_status cp_context_open(struct cp_cuda *cuda)
{
    CP_TRY(cp_driver_check(choose(cuda), "open the GPU"));
    struct cp_context *context = &cuda->context;
    context->has_id = CP_DRIVER_OPTIONAL(context_id, context->chosen, &context->id) == CUDA_SUCCESS;
    return CUDAPRIMS_OK;
}

void cp_context_close(struct cp_cuda *cuda)
{
    /* A reset leaves the count of references as it is. */
    if (cuda->context.retains_primary)
        cp_driver.primary_release(cuda->device);
    cuda->context.retains_primary = false;
}

/* The driver tells nobody that a context is destroyed, may crash if asked about one that is, and gives its address to
 * the next. But any address may be asked about. The mailbox goes with its context, and buffer IDs are never reused. */
static bool has_lost_mailbox(const struct cp_cuda *cuda)
{
    unsigned long long id = 0;
    CUresult result = cp_driver_buffer_id(cuda->mailbox, &id);
    if (result != CUDA_SUCCESS) {
        /* The fault may lie with the thread's context, which need not be the handle's. */
        result = cp_driver.context_push(cuda->context.owner);
        if (result == CUDA_SUCCESS) {
            result = cp_driver_buffer_id(cuda->mailbox, &id);
            cp_driver.context_pop(&(CUcontext){nullptr});
        }
    }
    return result == CUDA_SUCCESS ? id != cuda->context.mailbox_id : says_no_context(result);
}

/* A green context owns no memory, but its streams outlive it, and from then on fail every call. */
static bool has_lost_witness(const struct cp_context *context)
{
    return context->green_witness &&
           cp_driver_stream_owner(context->green_witness, &(CUcontext){nullptr}) != CUDA_SUCCESS;
}

static bool has_changed_id(const struct cp_context *context)
{
    unsigned long long id = context->id;
    return context->has_id && (says_no_context(cp_driver.context_id(context->chosen, &id)) || id != context->id);
}

enum cp_context_fate cp_context_fate(const struct cp_cuda *cuda)
{
    const struct cp_context *context = &cuda->context;
    if (has_lost_mailbox(cuda))
        return CP_CONTEXT_DESTROYED;
    if (!has_lost_witness(context) && !has_changed_id(context))
        return CP_CONTEXT_ALIVE;
    return context->green_witness ? CP_GREEN_CONTEXT_DESTROYED : CP_CONTEXT_DESTROYED;
}

cudaprims_status cp_context_fail(void)
{
    return cp_fail(CUDAPRIMS_ERROR_CUDA, "the handle's CUDA context was destroyed, or its GPU was reset: destroy the "
                                         "handle, and create another");
}

cudaprims_status cp_context_check(const struct cp_cuda *cuda)
{
    return cp_context_fate(cuda) == CP_CONTEXT_ALIVE ? CUDAPRIMS_OK : cp_context_fail();
}
