// The merge path as the data has it. A planner knows only the room for items and segments, of which a live count or
// gaps may leave most unused.
#pragma once

#include "kernels/fold/params.h"
#include "kernels/merge_path.cuh"
#include "kernels/segments.cuh"

namespace cp::fold
{

// The length of the path of one or more `live` segments, over `divisor` and rounded up. With bad offsets it is some
// length that the array allows.
__device__ __forceinline__ uint64_t divide_path(const cp_segments &live, const cp_merge_path &path, unsigned divisor)
{
    return (least(cp_segment_begin(&live, live.count), live.items) + live.count * path.end_weight - 1) / divisor + 1;
}

// For a kernel whose ranges have the planner's length, and which takes as many as there are.
struct live_path {
    cp_segments segments; // offsets or rows, all of them live
    unsigned ranges;      // at most the planner's
};

__device__ __forceinline__ live_path find_live_path(const cp_tile_params &params)
{
    const cp_source &source = params.source;
    cp_segments live = source.segments;
    live.count = checked_live_segments(live, source.fault, blockIdx.x == 0 && threadIdx.x == 0);
    if (live.layout != CP_OFFSETS) {
        live.row_length = segment_extent(source.segments, source.fault, 0, blockIdx.x == 0).count;
        live.layout = CP_ROWS;
        live.positions = nullptr;
        live.offset_words = 0;
    }
    if (live.count == 0)
        return {live, 0};
    return {live, static_cast<unsigned>(divide_path(live, params.path, params.path.range_length))};
}

} // namespace cp::fold
