/* The checks of a public call's arguments. Each refusal names the argument. */
#ifndef CP_CHECK_H
#define CP_CHECK_H

#include "backend.h"
#include "common/overlap.h"
#include "error.h"

#define cp_refuse(...) cp_fail(CUDAPRIMS_ERROR_ARGUMENT, __VA_ARGS__)

/* No array is larger. No machine has this much memory, and sums of a few such sizes cannot overflow. */
constexpr uint64_t CP_MAX_BYTES = (uint64_t)PTRDIFF_MAX < UINT64_C(1) << 56 ? (uint64_t)PTRDIFF_MAX : UINT64_C(1) << 56;

/* Starts a public call: there is a handle, and no fault of earlier work to report. */
static inline cudaprims_status cp_begin(cudaprims_handle *handle)
{
    return handle ? handle->backend->take_fault(handle) : cp_refuse("handle is NULL");
}

/* The job's operation and types are known, and go together. */
cudaprims_status cp_check_types(const struct cp_job *job);
/* `type` is an integer that is wide enough for `allowed`: CP_INDEX_TYPE or CP_COUNT_TYPE. */
bool cp_is_integer_for(enum cp_type_class allowed, int type);
/* Completes a job whose types are checked, from the caller's count and options. Reads no pointer. */
cudaprims_status cp_check_options(struct cp_job *job, size_t count, const cudaprims_options *options);
/* No index that the job could give overflows, where its count or row length can show that. */
cudaprims_status cp_check_indices(const struct cp_job *job);
/* The array is there, aligned, and inside the address space. */
cudaprims_status cp_check_array(const struct cp_array *array);
/* Checks the arrays of a complete job, and runs it. */
cudaprims_status cp_job_run(cudaprims_handle *handle, const struct cp_job *job);

/* For a destructor: frees the handle's memory, and keeps the thread's last error, which may be why the object goes. */
void cp_release_quietly(cudaprims_handle *handle, void *memory);

#endif
