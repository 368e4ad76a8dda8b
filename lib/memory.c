/* The handle's kind of memory. */
#include "check.h"

static cudaprims_status allocate(cudaprims_handle *handle, void **memory, size_t bytes, bool on_host)
{
    if (memory)
        *memory = nullptr;
    CP_TRY(cp_begin(handle));
    if (!memory)
        return cp_refuse("memory is NULL");
    if (bytes > CP_MAX_BYTES)
        return cp_fail(CUDAPRIMS_ERROR_MEMORY, "no memory holds %zu bytes", bytes);
    return bytes ? handle->backend->allocate(handle, memory, bytes, on_host) : CUDAPRIMS_OK;
}

cudaprims_status cudaprims_malloc(cudaprims_handle *handle, void **memory, size_t bytes)
{
    return allocate(handle, memory, bytes, false);
}

cudaprims_status cudaprims_malloc_host(cudaprims_handle *handle, void **memory, size_t bytes)
{
    return allocate(handle, memory, bytes, true);
}

cudaprims_status cudaprims_free(cudaprims_handle *handle, void *memory)
{
    /* A fault of earlier work comes last: nobody frees again after an error. */
    if (handle && memory)
        CP_TRY(handle->backend->release(handle, memory));
    return cp_begin(handle);
}

void cp_release_quietly(cudaprims_handle *handle, void *memory)
{
    char error[CP_MESSAGE_BYTES];
    cp_save_error(error);
    if (memory && handle->backend->release(handle, memory) != CUDAPRIMS_OK)
        cudaprims_set_last_error(CUDAPRIMS_OK, error);
}

cudaprims_status cudaprims_copy(cudaprims_handle *handle, void *to, const void *from, size_t bytes)
{
    CP_TRY(cp_begin(handle));
    if (!bytes)
        return CUDAPRIMS_OK;
    CP_TRY(cp_check_array(&(struct cp_array){.name = "to", .start = to, .bytes = bytes, .alignment = 1}));
    CP_TRY(cp_check_array(&(struct cp_array){.name = "from", .start = from, .bytes = bytes, .alignment = 1}));
    if (to == from)
        return cudaprims_synchronize(handle);
    if (cp_overlap(to, bytes, from, bytes))
        return cp_refuse("to overlaps from");
    CP_TRY(handle->backend->copy(handle, to, from, bytes));
    return handle->backend->take_fault(handle);
}
