/* Plans runs and select (kernels/group/compact.cuh). */
#include "backend.h"
#include "carve.h"
#include "cuda/group/group.h"
#include "error.h"

enum {
    /* In bytes. Wider items are gathered by their positions, which reads only those that are kept. From a sector on,
     * that saves more than the positions cost. */
    WIDEST_STAGED = 32,
    /* In place, a gather needs a copy. So items are staged for as long as a warp's stage holds a chunk of them. */
    WIDEST_STAGED_IN_PLACE = 256,
    TILE_WARPS = CP_COMPACT_THREADS / 32
};

/* Divides a warp's stage between the keys, items of `item_bytes` with a vector for their misalignment, and a flag bit
 * for each. Shares of 32 items or more keep to the cache's sectors. */
static void lay_out_stage(struct cp_compact_params *params, uint64_t item_bytes)
{
    /* A warp reads its keys in whole steps, which must stay on the stage. A last step that adds little is not worth it.
     */
    const uint64_t bytes = UINT64_C(16) * params->stage_vectors;
    const uint64_t step_items = 32 * CP_PIECE_BYTES / cp_max(params->key_bytes, 1);
    const uint64_t fitting = 8 * (bytes - 2 * 16) / (8 * (params->key_bytes + item_bytes) + 1);
    const uint64_t rest = fitting % step_items;
    const bool drops_rest = 16 * rest < fitting || (fitting - rest + step_items) * params->key_bytes > bytes;
    params->warp_items = (uint32_t)cp_max(drops_rest ? fitting - rest : fitting / 32 * 32, 16);
    params->items_at = params->warp_items / 16 * params->key_bytes;
    params->flags_at = params->items_at + (uint32_t)(item_bytes ? params->warp_items / 16 * item_bytes + 1 : 0);
}

static bool gathers(const struct cp_job *job)
{
    return job->value_size > (job->values_in == job->values_out ? WIDEST_STAGED_IN_PLACE : WIDEST_STAGED);
}

static struct cp_compact_params sizes_of(const struct cp_gpu *gpu, const struct cp_job *job, bool stages_items)
{
    struct cp_compact_params params = {.segments = job->segments,
                                       .key_bytes = cp_type_of(job->in_type).size,
                                       .stage_vectors =
                                           cp_holds_large_tiles(gpu) ? CP_STAGE_VECTORS : CP_SMALL_STAGE_VECTORS};
    lay_out_stage(&params, stages_items && !cp_values_are_positions(job) ? job->value_size : 0);
    return params;
}

/* The first tile may begin up to a vector before the items. */
static uint64_t blocks_of(const struct cp_gpu *gpu, const struct cp_compact_params *params)
{
    const uint64_t tiles = cp_divide_up(params->segments.items + 15, (uint64_t)TILE_WARPS * params->warp_items);
    return cp_max(tiles, cp_strided_blocks(gpu, &params->segments, 1));
}

/* The gather that follows a select of wide items' positions. Its live count is the number that were kept. */
static struct cp_gather lay_out_gather(const struct cp_job *job, struct cp_carver *carver)
{
    const uint64_t items = job->segments.items;
    struct cp_gather gather = {.segments = {.items = items,
                                            .count = 1,
                                            .max_length = items,
                                            .layout = CP_LIVE,
                                            .type = CUDAPRIMS_U64,
                                            .base = job->segments.base,
                                            .offset_words = 2},
                               .index_bytes = cp_index_bytes(items)};
    gather.segments.positions = cp_carve(carver, 1, sizeof(uint64_t));
    gather.indices = cp_carve(carver, items, gather.index_bytes);
    if (job->values_in == job->values_out && gathers(job))
        gather.copy = cp_carve(carver, items, job->value_size);
    return gather;
}

/* A job that is only sized seems to be in place, but must have room for either way. */
struct cp_needs cp_compact_needs(const struct cp_gpu *gpu, const struct cp_job *job)
{
    struct cp_carver carver = {nullptr, CP_SCRATCH_ALIGNMENT, 0};
    if (gathers(job) || (!job->in && job->value_size > WIDEST_STAGED))
        lay_out_gather(job, &carver);
    const struct cp_compact_params params = sizes_of(gpu, job, !gathers(job));
    const uint32_t blocks = (uint32_t)cp_min(blocks_of(gpu, &params), INT32_MAX);
    return (struct cp_needs){carver.bytes, {[CP_STATE_TILES] = cp_look_back_bytes(blocks)}};
}

static void describe_runs(struct cp_compact_params *params, const struct cp_job *job)
{
    params->order = job->order;
    params->items_out = job->keys_out;
    params->unit_bytes = params->key_bytes;
    params->item_units = 1;
    params->positions = job->out;
    params->position_bytes = params->found_bytes;
}

static void describe_select(struct cp_compact_params *params, const struct cp_job *job)
{
    if (cp_values_are_positions(job)) {
        params->positions = job->values_out;
        params->position_bytes = (uint32_t)job->value_size;
    } else if (!gathers(job)) {
        params->items_in = job->values_in;
        params->items_out = job->values_out;
        params->unit_bytes = cp_unit_bytes(job->values_in, job->values_out, job->value_size);
        params->item_units = (uint32_t)(job->value_size / params->unit_bytes);
    }
}

cudaprims_status cp_compact_launch(const struct cp_call *call, const struct cp_job *job)
{
    struct cp_compact_params params = sizes_of(call->gpu, job, !gathers(job));
    const uint64_t blocks = blocks_of(call->gpu, &params);
    if (blocks > INT32_MAX)
        return cp_fail(CUDAPRIMS_ERROR_ARGUMENT, "count is more than one launch can take");
    params.limits = cp_index_limits_of(job);
    params.keys = job->in;
    params.found = job->found;
    params.found_bytes = cp_type_of(job->out_type).size;
    params.state = call->state[CP_STATE_TILES];
    params.fault = call->fault;
    params.tiles_ahead =
        (uint32_t)cp_divide_up(cp_prefetch_distance(call->gpu), UINT64_C(16) * TILE_WARPS * params.stage_vectors);
    const struct cp_shape shape = {(unsigned)blocks, CP_COMPACT_THREADS,
                                   (size_t)CP_COMPACT_BYTES(params.stage_vectors)};
    if (job->task == CP_RUNS) {
        describe_runs(&params, job);
        return cp_call_launch_shape(call, CP_KERNEL_runs, shape, &params);
    }
    describe_select(&params, job);
    if (!gathers(job))
        return cp_call_launch_shape(call, CP_KERNEL_select, shape, &params);

    const struct cp_gather gather = lay_out_gather(job, &(struct cp_carver){call->scratch, CP_SCRATCH_ALIGNMENT, 0});
    params.total = (uint64_t *)gather.segments.positions;
    params.positions = (void *)gather.indices;
    params.position_bytes = gather.index_bytes;
    CP_TRY(cp_call_launch_shape(call, CP_KERNEL_select, shape, &params));
    return cp_gather_values(call, job, &gather);
}
