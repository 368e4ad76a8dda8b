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

    // Moves on, so that the first lane has the segment of `item`. A search but the first gallops, since that is most
    // often near.
    __device__ __forceinline__ void advance(uint64_t item)
    {
        if (params.packed.layout == CP_ROWS) {
            if (item - first * params.packed.row_length >= params.packed.row_length)
                first = item / params.packed.row_length;
            return;
        }
        for (uint64_t reach = has_searched ? 32 : live;; reach *= 32) {
            has_searched = true;
            const uint64_t passed = partition_point<32>(least(reach, live - 1 - first), [&](uint64_t later) {
                return cp_segment_end(&params.packed, first + later) <= item;
            });
            first += passed;
            if (passed < reach)
                return;
        }
    }

    __device__ uint64_t own_segment() const { return least(first + lane_rank(), live - 1); }

    // Of `count` items from `origin` on, how many come before the end of this lane's segment. Bad offsets too leave one.
    __device__ unsigned own_end(uint64_t origin, unsigned count) const
    {
        const uint64_t reach = greatest(cp_segment_end(&params.packed, own_segment()), origin + 1) - origin;
        return own_segment() == live - 1 ? count : least<uint64_t>(reach, count);
    }

    // Finds the lane that has the segment of each of this lane's items, which are among `count`, and moves on to the last
    // item's segment. The last lane's `own_end` is not less than `count`.
    template <unsigned Rows, class ItemOf>
    __device__ __forceinline__ void find(unsigned own_end, unsigned count, ItemOf item_of, unsigned (&lanes)[Rows])
    {
        const unsigned ended = __popc(__ballot_sync(all_lanes, own_end < count));
#pragma unroll 1
        for (unsigned step = ended ? 1U << (31 - __clz(static_cast<int>(ended))) : 0; step; step /= 2) {
#pragma unroll
            for (unsigned row = 0; row < Rows; row++)
                lanes[row] += shuffle(own_end, lanes[row] + step - 1) <= item_of(row) ? step : 0;
        }
        first += ended;
    }

private:
    const cp_move_params &params;
    uint64_t live, first = 0;
    bool has_searched = false;
};

} // namespace cp::group
