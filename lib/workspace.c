/* The handle's workspace: its own, which grows, or the caller's, which does not. */
#include "check.h"
#include "common/arithmetic.h"

/* Room for `bytes` of scratch in a workspace at any address. */
static size_t with_slack(size_t bytes)
{
    return bytes ? bytes + CP_SCRATCH_ALIGNMENT - 1 : 0;
}

static size_t padding(const cudaprims_handle *handle)
{
    return -(uintptr_t)handle->workspace % CP_SCRATCH_ALIGNMENT;
}

static cudaprims_status grow(cudaprims_handle *handle, size_t bytes)
{
    if (handle->workspace_is_callers)
        return cp_fail(CUDAPRIMS_ERROR_WORKSPACE, "the caller's workspace has %zu bytes, and %zu are needed",
                       handle->workspace_bytes, bytes);
    if (bytes > CP_MAX_BYTES)
        return cp_fail(CUDAPRIMS_ERROR_MEMORY, "no memory holds a workspace of %zu bytes", bytes);
    return handle->backend->resize_workspace(handle, bytes);
}

static cudaprims_status drop(cudaprims_handle *handle)
{
    if (!handle->workspace_is_callers && handle->workspace)
        return handle->backend->resize_workspace(handle, 0);
    handle->workspace = nullptr;
    handle->workspace_bytes = 0;
    handle->workspace_is_callers = false;
    return CUDAPRIMS_OK;
}

cudaprims_status cp_workspace_take(cudaprims_handle *handle, size_t bytes, void **scratch)
{
    *scratch = nullptr;
    if (!bytes)
        return CUDAPRIMS_OK;
    if (padding(handle) + bytes > handle->workspace_bytes)
        CP_TRY(grow(handle, with_slack(bytes)));
    *scratch = (char *)handle->workspace + padding(handle);
    return CUDAPRIMS_OK;
}

/* Any type of `size` bytes that the rule allows for this input, or 0. */
static cudaprims_type type_of_size(enum cp_type_class allowed, cudaprims_type in_type, size_t size)
{
    const struct cp_type in = cp_type_of(in_type);
    const cudaprims_type integer = size == 2   ? CUDAPRIMS_U16
                                   : size == 4 ? CUDAPRIMS_U32
                                   : size == 8 ? CUDAPRIMS_U64
                                               : 0;
    if (allowed != CP_RESULT_TYPE)
        return cp_is_integer_for(allowed, integer) ? integer : 0;
    if (size == in.size)
        return in_type;
    if (size == 4 && in.size == 8 && in.kind != CP_FLOAT)
        return CUDAPRIMS_F32;
    if (size < in.size || (size != 4 && size != 8))
        return 0;
    return in.kind != CP_FLOAT ? integer : size == 4 ? CUDAPRIMS_F32 : CUDAPRIMS_F64;
}

/* A query's `out_size` is that of the task's values if it has any, and otherwise that of an out_type of the caller's
 * choice, if there is such a choice. */
static cudaprims_status take_out_size(const struct cp_task_row *row, struct cp_job *job, size_t size)
{
    const enum cp_type_class allowed = row->out_type.allowed;
    if (allowed == CP_SAME_TYPE)
        job->out_type = job->in_type;
    if (row->value_size_name) {
        if (allowed == CP_COUNT_TYPE)
            job->out_type = CUDAPRIMS_U64;
        job->value_size = size;
        return CUDAPRIMS_OK;
    }
    if (allowed == CP_NO_TYPE || allowed == CP_SAME_TYPE)
        return size ? cp_refuse("out_size must be 0 for this call, not %zu", size) : CUDAPRIMS_OK;
    job->out_type = type_of_size(allowed, job->in_type, size);
    if (!job->out_type)
        return cp_refuse("out_size (%zu) is not that of any output of this call for in_type %s", size,
                         cp_type_of(job->in_type).name);
    return CUDAPRIMS_OK;
}

/* `k` is NULL if the caller could not give one. */
static cudaprims_status query(cudaprims_handle *handle, cudaprims_call call, cudaprims_type in_type, size_t out_size,
                              const size_t *k, size_t count, const cudaprims_options *options, size_t *bytes)
{
    CP_TRY(cp_begin(handle));
    if (!bytes)
        return cp_refuse("bytes is NULL");
    const struct cp_task_row *row = (int)call > 0 ? cp_task_row((enum cp_task)call) : nullptr;
    if (!row)
        return cp_refuse("call %d is not a cudaprims_call", (int)call);
    if (!cp_type_of(in_type).size)
        return cp_refuse("in_type %d is not a cudaprims_type", (int)in_type);
    if (row->k_name && !k)
        return cp_refuse("call: the workspace of %s depends on %s; use cudaprims_workspace_query_k", row->name,
                         row->k_name);
    if (!row->k_name && k && *k)
        return cp_refuse("k must be 0 for this call, not %zu", *k);
    struct cp_job job = {.task = (enum cp_task)call, .op = row->ops.first, .k = k ? *k : 0, .in_type = in_type};
    CP_TRY(take_out_size(row, &job, out_size));
    CP_TRY(cp_check_options(&job, count, options));
    *bytes = 0;
    if (!job.segments.count)
        return CUDAPRIMS_OK;
    job.init = job.total = nullptr;
    size_t needed = handle->backend->scratch_bytes(handle, &job);
    /* A result of this size may also be a sum of integers as a float. */
    if (row->out_type.allowed == CP_RESULT_TYPE && out_size >= 4 && cp_type_of(in_type).kind != CP_FLOAT) {
        job.out_type = out_size == 4 ? CUDAPRIMS_F32 : CUDAPRIMS_F64;
        needed = cp_max(needed, handle->backend->scratch_bytes(handle, &job));
    }
    *bytes = with_slack(needed);
    return CUDAPRIMS_OK;
}

cudaprims_status cudaprims_workspace_query(cudaprims_handle *handle, cudaprims_call call, cudaprims_type in_type,
                                           size_t out_size, size_t count, const cudaprims_options *options,
                                           size_t *bytes)
{
    return query(handle, call, in_type, out_size, nullptr, count, options, bytes);
}

cudaprims_status cudaprims_workspace_query_k(cudaprims_handle *handle, cudaprims_call call, cudaprims_type in_type,
                                             size_t out_size, size_t k, size_t count, const cudaprims_options *options,
                                             size_t *bytes)
{
    return query(handle, call, in_type, out_size, &k, count, options, bytes);
}

cudaprims_status cudaprims_workspace_reserve(cudaprims_handle *handle, size_t bytes)
{
    CP_TRY(cp_begin(handle));
    return bytes > handle->workspace_bytes ? grow(handle, bytes) : CUDAPRIMS_OK;
}

static cudaprims_status free_block(cudaprims_handle *handle, struct cp_block *block)
{
    if (block->start)
        CP_TRY(handle->backend->release(handle, block->start));
    *block = (struct cp_block){nullptr, 0};
    return CUDAPRIMS_OK;
}

cudaprims_status cudaprims_workspace_borrow(cudaprims_handle *handle, void **memory, size_t bytes, int on_host)
{
    if (!memory)
        return cp_refuse("memory is NULL");
    *memory = nullptr;
    CP_TRY(cp_begin(handle));
    struct cp_block *block = &handle->borrowed[on_host != 0];
    if (bytes > block->bytes) {
        CP_TRY(free_block(handle, block));
        CP_TRY((on_host ? cudaprims_malloc_host : cudaprims_malloc)(handle, &block->start, bytes));
        block->bytes = bytes;
    }
    *memory = block->start;
    return CUDAPRIMS_OK;
}

cudaprims_status cudaprims_workspace_release(cudaprims_handle *handle)
{
    CP_TRY(cp_begin(handle));
    CP_TRY(free_block(handle, &handle->borrowed[0]));
    CP_TRY(free_block(handle, &handle->borrowed[1]));
    return drop(handle);
}

cudaprims_status cudaprims_workspace_set(cudaprims_handle *handle, void *memory, size_t bytes)
{
    CP_TRY(cp_begin(handle));
    if (!memory)
        return handle->workspace_is_callers ? drop(handle) : CUDAPRIMS_OK;
    if (bytes) {
        const struct cp_array array = {
            .name = "workspace memory", .start = memory, .bytes = bytes, .alignment = 1, .written = true};
        CP_TRY(cp_check_array(&array));
        CP_TRY(handle->backend->check_reach(handle, &array));
    }
    CP_TRY(drop(handle));
    handle->workspace = memory;
    handle->workspace_bytes = bytes;
    handle->workspace_is_callers = true;
    return CUDAPRIMS_OK;
}

size_t cudaprims_workspace_size(const cudaprims_handle *handle)
{
    return handle ? handle->workspace_bytes : 0;
}
