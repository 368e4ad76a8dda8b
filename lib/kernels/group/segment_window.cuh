// Tells the items of a warp's chunk which segments they are in. Each lane reads the bounds of one of 32 consecutive
// segments, and the items search those with shuffles. So the offsets are read once, and an item costs a few
// instructions. With `ends`, items are numbered as if there were no gaps.
#pragma once

#include "kernels/group/params.h"
#include "kernels/merge_path.cuh"

namespace cp::group
{

// The chunks of a warp only ascend, so each starts from the last one's segment.
class segment_window
{
public:
    __device__ segment_window(const cp_move_params &params, uint64_t live) : params(params), live(live) {}

    // Moves on to the segment of `item`. The search gallops, since that is most often near.
    __device__ __forceinline__ void advance(uint64_t item)
    {
        for (uint64_t reach = 32;; reach *= 32) {
            const uint64_t passed = partition_point<32>(least(reach, live - 1 - first), [&](uint64_t later) {
                return cp_segment_end(&params.packed, first + later) <= item;
            });
            first += passed;
            if (passed < reach)
                return;
        }
    }

    // The chunk has the items from `origin` to `origin + last`. For each window that it reaches, `describe(segment)`
    // is called for this lane's segment, and `take(row, description, lane, applies)` for each of this lane's `items`,
    // which count from `origin`. The last call that applies names the lane that has the item's segment.
    template <unsigned Rows, class Describe, class Take>
    __device__ __forceinline__ void find(uint64_t origin, unsigned last, const unsigned (&items)[Rows],
                                         Describe describe, Take take)
    {
#pragma unroll 1
        for (unsigned covered = 0;;) {
            const uint64_t segment = least(first + lane_rank(), live - 1);
            const uint64_t reach = greatest(cp_segment_end(&params.packed, segment), origin) - origin;
            const auto description = describe(segment);
            const unsigned end = segment == live - 1 ? last + 1 : least<uint64_t>(reach, last + 1);
            const unsigned ended = __popc(__ballot_sync(all_lanes, end <= last));
            unsigned lanes[Rows] = {};
#pragma unroll 1
            for (unsigned step = ended ? 1U << (31 - __clz(static_cast<int>(least(ended, 31U)))) : 0; step; step /= 2) {
#pragma unroll
                for (unsigned row = 0; row < Rows; row++)
                    lanes[row] += shuffle(end, lanes[row] + step - 1) <= items[row] ? step : 0;
            }
#pragma unroll
            for (unsigned row = 0; row < Rows; row++)
                take(row, description, lanes[row], items[row] >= covered);
            first += ended;
            if (ended < 32)
                return;
            // A stretch of empty segments may be of any length, so a search passes it.
            if (const unsigned reached = shuffle(end, 31); reached > covered)
                covered = reached;
            else
                advance(origin + covered);
        }
    }

private:
    const cp_move_params &params;
    uint64_t live, first = 0;
};

} // namespace cp::group
