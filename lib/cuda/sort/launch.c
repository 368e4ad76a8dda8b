/* Runs a sort: gives its plan the job's arrays, and each launch its parameters. */
#include "cuda/group/group.h"
#include "cuda/handle.h"
#include "cuda/sort/plan.h"

static void describe_values(struct cp_sort_params *params, const void *in, void *out, uint64_t bytes)
{
    params->values[CP_INPUT] = (void *)in;
    params->values[CP_OUTPUT] = out;
    params->unit_bytes = cp_unit_bytes(in, out, bytes);
    params->value_units = bytes / params->unit_bytes;
}

static void describe_arrays(struct cp_sort_plan *plan, const struct cp_job *job)
{
    struct cp_sort_params *params = &plan->params;
    params->keys[CP_INPUT] = (void *)job->in;
    params->keys[CP_OUTPUT] = params->drops_keys ? params->keys[CP_OUTPUT] : job->out;
    params->limits = cp_index_limits_of(job);
    if (plan->wide_bytes) {
        describe_values(params, nullptr, params->positions, plan->value_bytes);
    } else if (params->is_argsort) {
        describe_values(params, nullptr, params->drops_keys ? job->out : job->values_out, plan->value_bytes);
        params->global_indices = (job->flags & CUDAPRIMS_GLOBAL_INDICES) != 0;
    } else {
        describe_values(params, job->values_in, job->values_out, plan->value_bytes);
    }
    params->in_place = cp_carries_in_place(plan, job);

    /* Indices are written straight away, and values of over 8 bytes cross a team's stage only to move in place. */
    const bool staged = plan->value_bytes == 8 ? !params->is_argsort : plan->values_in_place;
    params->slot_bytes = params->key_bytes == 8 || (staged && params->unit_bytes >= 8) ? 8 : 4;
}

/* A spare array is aligned like the one that it is copied from or to, for vectors. */
static void *aligned_like(void *spare, const void *array)
{
    return spare ? (char *)spare + (uintptr_t)array % CP_VECTOR_BYTES : nullptr;
}

static void describe_copies(struct cp_sort_plan *plan, const struct cp_job *job)
{
    void **keys = plan->params.keys, **values = plan->params.values;
    if (cp_copies_back(plan)) {
        keys[CP_SPARE] = aligned_like(keys[CP_SPARE], keys[CP_OUTPUT]);
        values[CP_SPARE] = aligned_like(values[CP_SPARE], values[CP_OUTPUT]);
    } else {
        keys[CP_SPARE] = job->in == job->out ? aligned_like(keys[CP_SPARE], keys[CP_INPUT]) : nullptr;
        values[CP_SPARE] = plan->values_in_place ? aligned_like(values[CP_SPARE], values[CP_INPUT]) : nullptr;
    }
}

static cudaprims_status gather_values(const struct cp_call *call, const struct cp_sort_plan *plan,
                                      const struct cp_job *job)
{
    struct cp_call gathering = *call;
    gathering.scratch = plan->gather_scratch;
    return cp_gather_values(&gathering, job,
                            &(struct cp_gather){.segments = job->segments,
                                                .indices = plan->params.positions,
                                                .index_bytes = plan->params.position_bytes,
                                                .copy = aligned_like(plan->wide_copy, job->values_in),
                                                .refused = plan->params.refused_copy});
}

static void read_from_copy(void **arrays)
{
    arrays[CP_INPUT] = arrays[CP_SPARE] ? arrays[CP_SPARE] : arrays[CP_INPUT];
}

static struct cp_sort_params params_of(const struct cp_sort_plan *plan, const struct cp_sort_launch *launch,
                                       const struct cp_job *job)
{
    struct cp_sort_params params = plan->params;
    params.share = launch->share;
    params.shared_bytes = (uint32_t)launch->shape.shared_bytes;
    params.slab_bytes = launch->slab_bytes;
    params.value_slot_bytes = launch->value_slot_bytes;
    if (launch->moves_wide_values)
        describe_values(&params, job->values_in, job->values_out, plan->wide_bytes);
    if (launch->reads_copy) {
        read_from_copy(params.keys);
        read_from_copy(params.values);
        params.in_place = false;
    }
    return params;
}

static bool uses_counters(const struct cp_sort_plan *plan)
{
    return cp_is_one_launch(plan) || cp_checks_segments(plan) || plan->tile_threads;
}

struct cp_needs cp_sort_needs(const struct cp_gpu *gpu, const struct cp_job *job)
{
    struct cp_sort_plan plan = cp_sort_plan_make(gpu, job);
    const bool gathers = plan.value_route == CP_VALUES_GATHERED;
    return (struct cp_needs){cp_sort_lay_out(&plan, nullptr),
                             {[CP_STATE_TILES] = gathers ? cp_move_needs(gpu, job).state_bytes[CP_STATE_TILES] : 0,
                              [CP_STATE_COUNTERS] = uses_counters(&plan) ? sizeof(struct cp_sort_counters) : 0}};
}

/* Other kernels take several rows at once, or have no last step. */
bool cp_sort_can_keep(const struct cp_gpu *gpu, const struct cp_job *job)
{
    const struct cp_sort_plan plan = cp_sort_plan_make(gpu, job);
    return plan.params.rows_unlisted &&
           (plan.route == CP_ROUTE_SAMPLES || (plan.route == CP_ROUTE_ONCHIP && !plan.short_items));
}

static void describe_kept(struct cp_sort_plan *plan, struct cp_sort_kept kept)
{
    const enum cp_buffer buffer = plan->route == CP_ROUTE_ONCHIP ? CP_OUTPUT : CP_KEPT;
    plan->params.kept = kept.count;
    plan->params.keys[buffer] = kept.keys;
    plan->params.values[buffer] = kept.indices;
}

cudaprims_status cp_sort_launch(const struct cp_call *call, const struct cp_job *job)
{
    return cp_sort_launch_keeping(call, job, (struct cp_sort_kept){});
}

cudaprims_status cp_sort_launch_keeping(const struct cp_call *call, const struct cp_job *job, struct cp_sort_kept kept)
{
    struct cp_sort_plan plan = cp_sort_plan_make(call->gpu, job);
    cp_sort_lay_out(&plan, call->scratch);
    struct cp_sort_params *params = &plan.params;
    describe_arrays(&plan, job);
    if (kept.count)
        describe_kept(&plan, kept);
    if (params->in_place && cp_is_one_launch(&plan))
        describe_copies(&plan, job);
    params->counters = uses_counters(&plan) ? call->state[CP_STATE_COUNTERS] : nullptr;
    params->fault = call->fault;
    cp_cuda_of(call->handle)->gpu.sort.latest = plan.route;

    struct cp_sort_schedule schedule;
    cp_sort_schedule_make(&schedule, call->gpu, &plan);
    cudaprims_status status = CUDAPRIMS_OK;
    for (unsigned i = 0; i < schedule.count && !status; i++) {
        const struct cp_sort_launch *launch = &schedule.launches[i];
        struct cp_sort_params own = params_of(&plan, launch, job);
        own.is_last = own.counters && i + 1 == schedule.count;
        status = cp_call_launch_shape(call, launch->kernel, launch->shape, &own);
    }
    return !status && plan.value_route == CP_VALUES_GATHERED ? gather_values(call, &plan, job) : status;
}

struct cp_sort_control *cudaprims_private_sort_control(cudaprims_handle *handle)
{
    return handle->info.device != CUDAPRIMS_HOST ? &cp_cuda_of(handle)->gpu.sort : nullptr;
}
