/* A job's arrays: what they are, and how they may lie in memory. */
#include "check.h"
#include "float_mode.h"

static const struct {
    const char *in, *out;
} names[] = {
    [CP_SCAN] = {"in", "out"},          [CP_REDUCE] = {"in", "out"},         [CP_ARGREDUCE] = {"in", "indices"},
    [CP_SUMMARIZE] = {"in", "summary"}, [CP_SORT] = {"keys_in", "keys_out"}, [CP_SORT_PAIRS] = {"keys_in", "keys_out"},
    [CP_ARGSORT] = {"keys", "indices"}, [CP_ACCUMULATE] = {"in", NULL},      [CP_FETCH] = {NULL, "result"},
    [CP_RESET] = {NULL, NULL},
};

static bool writes_every_item(enum cp_task task)
{
    return task == CP_SCAN || cp_task_sorts(task);
}

static inline struct cp_array *list(struct cp_array *next, struct cp_array array)
{
    if (!array.bytes)
        return next;
    *next = array;
    return next + 1;
}

unsigned cp_job_arrays(const struct cp_job *job, struct cp_array arrays[CP_JOB_ARRAYS])
{
    const struct cp_segments *segments = &job->segments;
    const size_t in_size = cp_type_of(job->in_type).size;
    const size_t out_size = cp_type_of(job->out_type).size;
    const size_t items = segments->items;
    const size_t results = segments->count;
    const char *out = names[job->task].out;
    struct cp_array *next = arrays;

    next = list(next, (struct cp_array){names[job->task].in, job->in, items * in_size, in_size, false, false, CP_IN});
    if (job->task == CP_SUMMARIZE)
        next = list(next, (struct cp_array){out, job->out, sizeof(cudaprims_summary), _Alignof(cudaprims_summary), true,
                                            true, CP_OUT});
    else if (writes_every_item(job->task))
        next = list(next, (struct cp_array){out, job->out, items * out_size, out_size, true, false, CP_OUT});
    else if (out)
        next = list(next, (struct cp_array){out, job->out, results * out_size, out_size, true, results == 1, CP_OUT});

    if (segments->positions && results) {
        const size_t size = cp_type_of((int)segments->type).size;
        const bool live = segments->layout == CP_LIVE;
        next = list(next, (struct cp_array){live ? "live_count" : "offsets", segments->positions,
                                            live ? size : (results + 1) * size, size, false, false, CP_POSITIONS});
    }
    if (job->init)
        next = list(next, (struct cp_array){"init", job->init, out_size, out_size, false, true, CP_INIT});
    if (job->total)
        next = list(next,
                    (struct cp_array){"total", job->total, results * out_size, out_size, true, results == 1, CP_TOTAL});
    if (job->value_size) {
        const size_t bytes = items * job->value_size;
        next = list(next, (struct cp_array){"values_in", job->values_in, bytes, 1, false, false, CP_VALUES_IN});
        next = list(next, (struct cp_array){"values_out", job->values_out, bytes, 1, true, false, CP_VALUES_OUT});
    }
    return (unsigned)(next - arrays);
}

cudaprims_status cp_check_array(const struct cp_array *array)
{
    if (!array->start)
        return cp_refuse("%s is NULL", array->name);
    if ((uintptr_t)array->start & (array->alignment - 1))
        return cp_refuse("%s (%p) is not aligned to %zu bytes", array->name, array->start, array->alignment);
    if (array->bytes > CP_MAX_BYTES || array->bytes > UINTPTR_MAX - (uintptr_t)array->start)
        return cp_refuse("%s (%p, %zu bytes) overflows the address space", array->name, array->start, array->bytes);
    return CUDAPRIMS_OK;
}

size_t cp_job_staged_bytes(const struct cp_job *job)
{
    const size_t size = cp_type_of(job->out_type).size;
    const bool reduces = job->task == CP_REDUCE || job->task == CP_ARGREDUCE;
    const bool in_place = job->out == job->in && size == cp_type_of(job->in_type).size;
    return reduces && in_place && job->segments.count > 1 ? job->segments.count * size : 0;
}

/* Whether `later` may take the place of `earlier`. With several segments, one's total would land on init before
 * another has read it. */
static bool may_replace(const struct cp_job *job, const struct cp_array *earlier, const struct cp_array *later)
{
    if (earlier->start != later->start)
        return false;
    if (earlier->role == CP_IN && later->role == CP_OUT)
        return job->task != CP_SUMMARIZE && earlier->alignment == later->alignment;
    if (earlier->role == CP_INIT && later->role == CP_TOTAL)
        return job->segments.count == 1;
    return earlier->role == CP_VALUES_IN && later->role == CP_VALUES_OUT;
}

cudaprims_status cp_job_run(cudaprims_handle *handle, const struct cp_job *job)
{
    struct cp_array arrays[CP_JOB_ARRAYS];
    const unsigned count = cp_job_arrays(job, arrays);
    for (const struct cp_array *array = arrays; array < arrays + count; array++) {
        CP_TRY(cp_check_array(array));
        for (const struct cp_array *earlier = arrays; earlier < array; earlier++)
            if ((array->written || earlier->written) &&
                cp_overlap(array->start, array->bytes, earlier->start, earlier->bytes) &&
                !may_replace(job, earlier, array))
                return cp_refuse("%s overlaps %s", array->name, earlier->name);
        if (handle->workspace_is_callers &&
            cp_overlap(array->start, array->bytes, handle->workspace, handle->workspace_bytes))
            return cp_refuse("%s overlaps the workspace", array->name);
        if (!job->segments.count)
            CP_TRY(handle->backend->check_reach(handle, array));
    }
    if (!job->segments.count || (!count && job->task != CP_RESET))
        return CUDAPRIMS_OK;
    const cp_float_mode callers = cp_float_mode_enter();
    const cudaprims_status status = handle->backend->run(handle, job);
    cp_float_mode_leave(callers);
    return status;
}
