/* A handle's beginning and end. Only this file knows which back ends there are. */
#include "accumulator.h"
#include "check.h"
#include <stdio.h>

static cudaprims_status create_on_gpu(cudaprims_handle **handle, int device, bool *absent)
{
#ifdef HAVE_CUDA
    return cp_cuda_create(handle, device, absent);
#else
    (void)handle;
    (void)device;
    *absent = true;
    return cp_fail(CUDAPRIMS_ERROR_NO_DEVICE, "this libcudaprims was built without CUDA");
#endif
}

static cudaprims_status create(cudaprims_handle **handle, int device)
{
    if (device == CUDAPRIMS_HOST)
        return cp_host_create(handle);
    char earlier_error[CP_MESSAGE_BYTES];
    cp_save_error(earlier_error);
    bool absent = false;
    const cudaprims_status status = create_on_gpu(handle, device, &absent);
    if (status == CUDAPRIMS_OK || device != CUDAPRIMS_AUTO || !absent)
        return status;
    CP_TRY(cp_host_create(handle));
    (void)snprintf((*handle)->info.why_host, sizeof(*handle)->info.why_host, "%.*s",
                   (int)sizeof(*handle)->info.why_host - 1, cudaprims_last_error());
    /* Taking the host is no failure. */
    return cudaprims_set_last_error(CUDAPRIMS_OK, earlier_error);
}

cudaprims_status cudaprims_create(cudaprims_handle **handle, int device)
{
    if (!handle)
        return cp_refuse("handle is NULL");
    *handle = nullptr;
    if (device < CUDAPRIMS_HOST)
        return cp_refuse("device %d is not CUDAPRIMS_AUTO, CUDAPRIMS_HOST or a CUDA device ordinal", device);
    cudaprims_handle *created = nullptr;
    CP_TRY(create(&created, device));
    *handle = created;
    return CUDAPRIMS_OK;
}

void cudaprims_destroy(cudaprims_handle *handle)
{
    if (!handle)
        return;
    cp_accumulators_orphan(handle);
    cp_release_quietly(handle, handle->borrowed[0].start);
    cp_release_quietly(handle, handle->borrowed[1].start);
    handle->backend->destroy(handle);
}
