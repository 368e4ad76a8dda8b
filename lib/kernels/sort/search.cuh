// Divides the segments among those who work on them, with no plan.
#pragma once

#include "kernels/sort/move.cuh"

namespace cp
{

// The first segment with at least `work` before it, as cp_short_work() counts: with no `Items`, work is items alone.
// Each half of the warp searches by itself, 16 places at a time.
template <unsigned Items = 0>
__device__ __forceinline__ uint64_t first_segment_after(const cp_segments &segments, uint64_t work)
{
    uint64_t low = 0, high = work ? segments.count : 0;
    while (__any_sync(all_lanes, low < high)) {
        const uint64_t step = (high - low + 15) / 16, probe = low + lane_rank() % 16 * step;
        const bool is_before =
            probe < high && cp_short_work(cp_segments_boundary(&segments, probe), probe, Items) < work;
        const unsigned before = __popc(__ballot_sync(all_lanes, is_before) & 0xffffU << (lane_rank() & 16));
        high = min(high, low + before * step);
        low = before ? low + (before - 1) * step + 1 : low;
    }
    return low;
}

} // namespace cp
