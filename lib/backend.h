/* What the public calls need of a back end. Arguments are checked by then, except for what only the back end can
 * tell: whether its device reaches a pointer. Every failure goes through cp_fail(). */
#ifndef CP_BACKEND_H
#define CP_BACKEND_H

#include "job.h"

/* Scratch starts at a multiple of this. */
enum { CP_SCRATCH_ALIGNMENT = 256 };

/* A back end's own struct starts with this one. */
struct cudaprims_handle {
    const struct cp_backend *backend;
    cudaprims_device_info info;
    struct CUstream_st *stream;
    /* The workspace: the back end's own, or the caller's as it was given, which may be unaligned. */
    void *workspace;
    size_t workspace_bytes;
    bool workspace_is_callers;
    cudaprims_accumulator *accumulators; /* the front end's list */
    struct cp_block {
        void *start;
        size_t bytes;
    } borrowed[2]; /* by cudaprims_workspace_borrow(): the handle's kind of memory, and host memory */
};

struct cp_backend {
    void (*destroy)(cudaprims_handle *handle);
    /* Stores the stream in the handle, if it can be used. */
    cudaprims_status (*set_stream)(cudaprims_handle *handle, struct CUstream_st *stream);
    cudaprims_status (*wait)(cudaprims_handle *handle);
    /* Returns, once, a fault that finished work has noted; and fails for good once the device's context is destroyed.
     * Every public call starts with this, or with `wait`, `release` or `destroy`, which look at the context too. */
    cudaprims_status (*take_fault)(cudaprims_handle *handle);
    /* NULL for a device that has no contexts. */
    cudaprims_status (*push_context)(cudaprims_handle *handle);
    cudaprims_status (*pop_context)(cudaprims_handle *handle);

    cudaprims_status (*allocate)(cudaprims_handle *handle, void **memory, size_t bytes, bool on_host);
    /* For an accumulator's state, which `release` frees too. NULL if `allocate` does as well. */
    cudaprims_status (*allocate_partial)(cudaprims_handle *handle, void **partial);
    cudaprims_status (*release)(cudaprims_handle *handle, void *memory);
    cudaprims_status (*copy)(cudaprims_handle *handle, void *to, const void *from, size_t bytes);
    /* Fails, naming the array, unless the device can reach it. */
    cudaprims_status (*check_reach)(cudaprims_handle *handle, const struct cp_array *array);

    /* Replaces the back end's own workspace by one of `bytes`, or by none for 0, and stores it in the handle. */
    cudaprims_status (*resize_workspace)(cudaprims_handle *handle, size_t bytes);
    /* Aligned scratch that the job needs. */
    size_t (*scratch_bytes)(const cudaprims_handle *handle, const struct cp_job *job);
    /* Checks that the device reaches the job's arrays. If it waits, it returns the faults of what it waited for. */
    cudaprims_status (*run)(cudaprims_handle *handle, const struct cp_job *job);
};

cudaprims_status cp_host_create(cudaprims_handle **handle);
/* `device` is an ordinal or CUDAPRIMS_AUTO. On failure, `absent` tells that there is no driver, or no GPU that any
 * build could use. */
cudaprims_status cp_cuda_create(cudaprims_handle **handle, int device, bool *absent);

/* Staged results take the start of a job's scratch, and leave the rest aligned. */
static inline size_t cp_staging_room(const struct cp_job *job)
{
    return (cp_job_staged_bytes(job) + CP_SCRATCH_ALIGNMENT - 1) & -(size_t)CP_SCRATCH_ALIGNMENT;
}

/* For back ends: aligned scratch from the workspace, which grows first unless it is the caller's. */
cudaprims_status cp_workspace_take(cudaprims_handle *handle, size_t bytes, void **scratch);

#endif
