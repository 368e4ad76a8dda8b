/* A handle's device, stream, context and pending faults. */
#include "check.h"

int cudaprims_version(void)
{
    return CUDAPRIMS_VERSION;
}

cudaprims_status cudaprims_get_device_info(const cudaprims_handle *handle, cudaprims_device_info *info)
{
    if (!handle || !info)
        return cp_refuse("%s is NULL", handle ? "info" : "handle");
    *info = handle->info;
    return CUDAPRIMS_OK;
}

cudaprims_status cudaprims_set_stream(cudaprims_handle *handle, struct CUstream_st *stream)
{
    CP_TRY(cp_begin(handle));
    return handle->backend->set_stream(handle, stream);
}

struct CUstream_st *cudaprims_get_stream(const cudaprims_handle *handle)
{
    return handle ? handle->stream : nullptr;
}

cudaprims_status cudaprims_synchronize(cudaprims_handle *handle)
{
    /* Waits even if a fault is pending, so that the caller may reuse its arrays whatever is returned. */
    if (handle)
        CP_TRY(handle->backend->wait(handle));
    return cp_begin(handle);
}

cudaprims_status cudaprims_check(cudaprims_handle *handle)
{
    return cp_begin(handle);
}

cudaprims_status cudaprims_push_context(cudaprims_handle *handle)
{
    CP_TRY(cp_begin(handle));
    return handle->backend->push_context ? handle->backend->push_context(handle) : CUDAPRIMS_OK;
}

cudaprims_status cudaprims_pop_context(cudaprims_handle *handle)
{
    /* A fault of earlier work is left for the next call: nobody pops again after an error. */
    if (!handle)
        return cp_refuse("handle is NULL");
    return handle->backend->pop_context ? handle->backend->pop_context(handle) : CUDAPRIMS_OK;
}
