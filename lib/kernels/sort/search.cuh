// Lets a warp or a block find its share of the segments by a search of their offsets, with no list.
#pragma once

#include "kernels/merge_path.cuh"
#include "kernels/sort/move.cuh"

namespace cp
{

// The first segment with at least `work` before it, as cp_short_work() counts: with no `Items`, work is items alone.
// Each half of the warp searches by itself. The segments have been checked.
template <unsigned Items = 0>
__device__ __forceinline__ uint64_t first_segment_after(const cp_segments &segments, uint64_t work)
{
    return partition_point<16>(work ? cp_segments_live(&segments) : 0, [&](uint64_t segment) {
        return cp_short_work(cp_segment_begin(&segments, segment), segment, Items) < work;
    });
}

} // namespace cp
