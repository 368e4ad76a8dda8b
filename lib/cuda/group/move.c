/* Plans gather and scatter (kernels/group/move.cuh). */
#include "backend.h"
#include "cuda/group/group.h"
#include "cuda/packed_offsets.h"
#include "error.h"

/* Chunks over which a warp spreads the cost of its first search for a segment. */
enum { LONGEST_SPAN = 16 };

struct cp_needs cp_move_needs(const struct cp_gpu *gpu, const struct cp_job *job)
{
    struct cp_carver carver = {nullptr, CP_SCRATCH_ALIGNMENT, 0};
    cp_packed_segments(&job->segments, &carver);
    return (struct cp_needs){carver.bytes,
                             {[CP_STATE_TILES] = cp_pack_offsets_state_bytes(gpu, &job->segments),
                              [CP_STATE_COUNTERS] = job->segments.positions ? sizeof(struct cp_move_findings) : 0}};
}

/* Launches what the segments need first, and returns the parameters that follow from them. */
static cudaprims_status prepare(const struct cp_call *call, const struct cp_segments *segments,
                                struct cp_move_params *params)
{
    struct cp_carver carver = {call->scratch, CP_SCRATCH_ALIGNMENT, 0};
    *params = (struct cp_move_params){.segments = *segments,
                                      .packed = cp_packed_segments(segments, &carver),
                                      .limits = {.length = INT64_MAX, .end = INT64_MAX},
                                      .fault = call->fault,
                                      .index_bytes = sizeof(uint64_t),
                                      .has_global_indices = true};
    return cp_pack_offsets(call, segments, &params->packed);
}

static cudaprims_status launch(const struct cp_call *call, struct cp_move_params params, const void *in, void *out,
                               size_t item_size)
{
    enum { WARPS = CP_MOVE_THREADS / 32 };
    params.no_index = params.index_bytes == 8 ? UINT64_MAX : (UINT64_C(1) << 8 * params.index_bytes) - 1;
    params.in = in;
    params.out = out;
    params.unit_bytes = item_size ? cp_unit_bytes(in, out, item_size) : 0;
    params.item_units = item_size ? item_size / params.unit_bytes : 1;

    const bool is_segmented = !params.has_global_indices || params.segments.ends;
    const enum cp_kernel kernel = is_segmented             ? CP_KERNEL_move_in_segments
                                  : params.item_units == 1 ? CP_KERNEL_move_units
                                                           : CP_KERNEL_move_items;
    const uint64_t chunks = cp_divide_up(params.segments.items * params.item_units,
                                         32 * (uint64_t)(is_segmented ? CP_SEGMENTED_MOVE_ROWS : CP_MOVE_ROWS));
    const unsigned blocks = cp_strided_blocks(call->gpu, &params.segments, cp_divide_up(chunks, WARPS));
    params.span_chunks = (uint32_t)cp_max(1, cp_min(cp_divide_up(chunks, (uint64_t)WARPS * blocks), LONGEST_SPAN));
    return cp_call_launch(call, kernel, blocks, &params);
}

cudaprims_status cp_move_launch(const struct cp_call *call, const struct cp_job *job)
{
    struct cp_move_params params;
    CP_TRY(prepare(call, &job->segments, &params));
    params.indices = job->in;
    params.index_bytes = cp_type_of(job->in_type).size;
    params.valid_indices = cp_min(job->other_count, cp_items_numbered(job, cp_type_largest(job->in_type)));
    params.other_count = job->other_count;
    params.scatters = job->task == CP_SCATTER;
    params.scatters_positions = cp_values_are_positions(job);
    params.has_global_indices = (job->flags & CUDAPRIMS_GLOBAL_INDICES) != 0;
    params.limits = cp_index_limits_of(job);
    params.findings = job->segments.positions ? call->state[CP_STATE_COUNTERS] : nullptr;
    return launch(call, params, job->values_in, job->values_out, job->value_size);
}

cudaprims_status cp_gather_values(const struct cp_call *call, const struct cp_job *job, const struct cp_gather *gather)
{
    struct cp_move_params copying;
    CP_TRY(prepare(call, &gather->segments, &copying));
    copying.refused = gather->refused;
    copying.valid_indices = job->segments.items;
    struct cp_move_params gathering = copying;
    gathering.indices = gather->indices;
    gathering.index_bytes = gather->index_bytes;
    if (job->values_in != job->values_out)
        return launch(call, gathering, job->values_in, job->values_out, job->value_size);
    CP_TRY(launch(call, gathering, job->values_in, gather->copy, job->value_size));
    return launch(call, copying, gather->copy, job->values_out, job->value_size);
}
