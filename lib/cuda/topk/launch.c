/* Runs a top-k: lays out its workspace, launches its kernels, and gives the sort its jobs. */
#include "carve.h"
#include "common/operations.h"
#include "cuda/handle.h"
#include "cuda/topk/plan.h"
#include "cuda/topk/topk.h"

/* What the sort does, in order, and the scratch that is left for it. */
struct sorts {
    unsigned count;
    struct cp_job jobs[2];
    struct cp_carver scratch;
};

static bool sorts_into_output(const struct cp_topk_plan *plan)
{
    return plan->route == CP_TOPK_SORT && cp_topk_has_rows(&plan->params) &&
           plan->params.k == plan->params.segments.row_length;
}

/* The sort of all keys. It makes the arrays that are wanted, and no others. */
static struct cp_job sort_of_keys(const struct cp_job *job, struct cp_topk_rows to, bool has_keys, bool has_indices)
{
    struct cp_job sort = {.task = CP_SORT,
                          .segments = job->segments,
                          .width = 1,
                          .in = job->in,
                          .in_type = job->in_type,
                          .out = to.keys,
                          .out_type = job->in_type,
                          .order = job->order};
    if (!has_indices)
        return sort;
    sort.flags = job->flags & (CUDAPRIMS_GLOBAL_INDICES | CUDAPRIMS_ONE_BASED);
    if (has_keys) {
        sort.task = CP_SORT_PAIRS;
        sort.flags |= CUDAPRIMS_POSITIONS;
        sort.values_out = to.indices;
        sort.value_size = cp_type_of(job->out_type).size;
    } else {
        sort.task = CP_ARGSORT;
        sort.out = to.indices;
        sort.out_type = job->out_type;
    }
    return sort;
}

/* A sort of the filter's candidates in place, by unsigned keys. */
static struct cp_job sort_of_candidates(const struct cp_topk_params *params, void *keys, cudaprims_type type,
                                        void *values, size_t value_size)
{
    const uint64_t room = cp_topk_room(params), most_room = cp_topk_room_begin(params, 1, params->segments.max_length);
    return (struct cp_job){.task = value_size ? CP_SORT_PAIRS : CP_SORT,
                           .segments = {.positions = params->begins,
                                        .ends = params->ends,
                                        .items = room,
                                        .count = params->segments.count,
                                        .max_length = cp_min(most_room + 1, room),
                                        .layout = CP_OFFSETS,
                                        .type = CUDAPRIMS_U64,
                                        .offset_words = 2},
                           .width = 1,
                           .in = keys,
                           .in_type = type,
                           .out = keys,
                           .out_type = type,
                           .values_in = values,
                           .values_out = values,
                           .value_size = value_size,
                           .order = cp_key_order_of(type, 0, 0, 0)};
}

/* Candidates come in any order. An entry of 64 bits is one key, and a wider one takes a sort for each half. */
static void lay_out_candidates(struct cp_topk_params *params, struct sorts *sorts)
{
    struct cp_carver *carver = &sorts->scratch;
    const uint64_t count = params->segments.count, room = cp_topk_room(params);
    params->begins = cp_carve(carver, count, sizeof(uint64_t));
    params->ends = cp_carve(carver, count, sizeof(uint64_t));
    params->limits = cp_carve(carver, count, sizeof(struct cp_topk_limit));
    void *keys = params->sorted.keys = cp_carve(carver, room, sizeof(uint64_t));
    if (params->key_bytes < 8) {
        sorts->jobs[sorts->count++] = sort_of_candidates(params, keys, CUDAPRIMS_U64, nullptr, 0);
        return;
    }
    void *positions = params->sorted.indices = cp_carve(carver, room, sizeof(uint32_t));
    sorts->jobs[sorts->count++] = sort_of_candidates(params, positions, CUDAPRIMS_U32, keys, sizeof(uint64_t));
    sorts->jobs[sorts->count++] = sort_of_candidates(params, keys, CUDAPRIMS_U64, positions, sizeof(uint32_t));
}

static void lay_out_lists(struct cp_topk_plan *plan, struct cp_carver *carver)
{
    struct cp_topk_params *params = &plan->params;
    if (plan->route == CP_TOPK_TOURNAMENT && plan->lists)
        params->passed_on = cp_carve(carver, params->segments.count, sizeof(uint64_t));
    if (plan->splits && plan->lists)
        params->parts = cp_carve(carver, params->part_room, sizeof(struct cp_topk_part));
    for (unsigned level = 0; level < 2 && plan->splits && plan->route != CP_TOPK_FILTER; level++) {
        const uint64_t results = (level ? 2 * params->part_room / params->fan_in : params->part_room) * params->k;
        params->of_parts[level].keys = cp_carve(carver, results, params->key_bytes);
        params->of_parts[level].indices = cp_carve(carver, results, sizeof(uint64_t));
    }
}

/* Gives the plan its lists and arrays. `scratch` may be nullptr. */
static struct sorts lay_out(struct cp_topk_plan *plan, const struct cp_job *job, void *scratch, bool has_keys,
                            bool has_indices)
{
    struct cp_topk_params *params = &plan->params;
    struct sorts sorts = {.scratch = {scratch, CP_SCRATCH_ALIGNMENT, 0}};
    lay_out_lists(plan, &sorts.scratch);
    if (plan->route == CP_TOPK_FILTER)
        lay_out_candidates(params, &sorts);
    if (plan->route != CP_TOPK_SORT)
        return sorts;
    params->sorted = params->out;
    if (!sorts_into_output(plan)) {
        const uint64_t items = job->segments.items;
        params->sorted.keys = has_keys ? cp_carve(&sorts.scratch, items, params->key_bytes) : nullptr;
        params->sorted.indices = has_indices ? cp_carve(&sorts.scratch, items, params->index_bytes) : nullptr;
    }
    sorts.jobs[sorts.count++] = sort_of_keys(job, params->sorted, has_keys, has_indices);
    return sorts;
}

static size_t counter_bytes(const struct cp_topk_plan *plan)
{
    if (!plan->lists && !plan->splits)
        return 0;
    return sizeof(struct cp_topk_counters) + 2 * sizeof(uint32_t) * plan->params.part_room;
}

/* A job that is only sized has no arrays, so this serves every choice of outputs. */
struct cp_needs cp_topk_needs(const struct cp_gpu *gpu, const struct cp_job *job)
{
    struct cp_topk_plan plan = cp_topk_plan_make(gpu, job);
    struct cp_needs needs = {0, {[CP_STATE_COUNTERS] = counter_bytes(&plan)}};
    const bool is_only_sized = !job->in;
    for (unsigned outputs = 1; outputs < 4; outputs++) {
        const bool has_keys = outputs & 1, has_indices = outputs & 2;
        if (!is_only_sized && (has_keys != (job->keys_out != nullptr) || has_indices != (job->out != nullptr)))
            continue;
        const struct sorts sorts = lay_out(&plan, job, nullptr, has_keys, has_indices);
        needs.scratch_bytes = cp_max(needs.scratch_bytes, sorts.scratch.bytes);
        for (unsigned i = 0; i < sorts.count; i++) {
            struct cp_job sized = sorts.jobs[i];
            sized.in = sized.out = nullptr; /* the sort then asks for enough to serve any arrays */
            const struct cp_needs of_sort = cp_sort_needs(gpu, &sized);
            needs.scratch_bytes = cp_max(needs.scratch_bytes, sorts.scratch.bytes + of_sort.scratch_bytes);
            for (int kind = 0; kind < CP_STATE_COUNT; kind++)
                needs.state_bytes[kind] = cp_max(needs.state_bytes[kind], of_sort.state_bytes[kind]);
        }
    }
    return needs;
}

static void describe_call(struct cp_topk_plan *plan, const struct cp_call *call, const struct cp_job *job)
{
    struct cp_topk_params *params = &plan->params;
    params->out = (struct cp_topk_rows){job->keys_out, job->out};
    params->identity = cp_wide_to_bits(job->in_type, cp_wide_identity(job->op, job->in_type));
    params->index_limits = cp_index_limits_of(job);
    params->global_indices = (job->flags & CUDAPRIMS_GLOBAL_INDICES) != 0;
    params->has_all_bits = (unsigned)__builtin_popcountll(job->order.mask) == 8 * params->key_bytes;
    const struct cudaprims_key_order *order = &job->order;
    params->telling_ordinals = params->has_all_bits ? order->mask - 1 : 0;
    params->float_zero = order->infinity ? order->sign : 0;
    params->negative_flip = order->infinity ? order->mask : order->sign;
    params->guesses_wrong = call->gpu->topk.guesses_wrong;
    params->counters = counter_bytes(plan) ? call->state[CP_STATE_COUNTERS] : nullptr;
    params->fault = call->fault;
}

static cudaprims_status launch_kernel(const struct cp_call *call, struct cp_topk_params params,
                                      const struct cp_topk_launch *launch, bool is_last)
{
    params.work = launch->work;
    params.is_last = is_last;
    params.longest = launch->longest;
    params.share = launch->share;
    params.lane_bits = launch->lane_bits;
    params.margin = (float)launch->margin / 10;
    params.prefetched_bytes = launch->prefetched_bytes;
    return cp_call_launch_shape(call, launch->kernel, launch->shape, &params);
}

cudaprims_status cp_topk_launch(const struct cp_call *call, const struct cp_job *job)
{
    struct cp_job wanted = *job;
    wanted.k = job->keys_out || job->out ? job->k : 0;
    struct cp_topk_plan plan = cp_topk_plan_make(call->gpu, &wanted);
    describe_call(&plan, call, job);
    struct sorts sorts = lay_out(&plan, job, call->scratch, job->keys_out != nullptr, job->out != nullptr);
    cp_cuda_of(call->handle)->gpu.topk.latest = plan.route;

    for (unsigned i = 0; i < CP_TOPK_LAUNCHES && i < plan.launch_count; i++)
        CP_TRY(launch_kernel(call, plan.params, &plan.launches[i], plan.lists && i + 1 == plan.launch_count));
    struct cp_call of_sort = *call;
    of_sort.scratch = cp_carve(&sorts.scratch, 0, 0);
    if (plan.route == CP_TOPK_SORT && !sorts_into_output(&plan) && job->k < job->segments.row_length &&
        cp_sort_can_keep(call->gpu, &sorts.jobs[0]))
        return cp_sort_launch_keeping(&of_sort, &sorts.jobs[0], (struct cp_sort_kept){job->k, job->keys_out, job->out});
    for (unsigned i = 0; i < sorts.count; i++)
        CP_TRY(cp_sort_launch(&of_sort, &sorts.jobs[i]));
    const bool only_checks = plan.route == CP_TOPK_NONE && job->segments.positions;
    if (!only_checks && (!sorts.count || sorts_into_output(&plan)))
        return CUDAPRIMS_OK;
    const struct cp_topk_launch copy = cp_topk_plan_copy(call->gpu, &plan.params);
    return launch_kernel(call, plan.params, &copy, false);
}

struct cp_topk_control *cudaprims_private_topk_control(cudaprims_handle *handle)
{
    return handle->info.device != CUDAPRIMS_HOST ? &cp_cuda_of(handle)->gpu.topk : nullptr;
}
