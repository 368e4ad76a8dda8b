// The grouping kernels check the segments while they work, with no launch of their own for it. So they must be safe on
// any offsets: each keeps within the bounds that are found here.
#pragma once

#include "kernels/bits.cuh"
#include "kernels/dispatch.cuh"
#include "kernels/group/params.h"
#include "kernels/segments.cuh"

namespace cp::group
{

// The segments that there are, and the items from the first one's beginning to the last one's end. If the live count or
// those bounds are wrong, there are none.
struct live_segments {
    uint64_t count, begin, end;
};

__device__ __forceinline__ live_segments find_live_segments(const cp_segments &segments)
{
    if (!segments.positions)
        return {segments.count, 0, segments.items};
    const uint64_t live = checked_live_segments(segments, nullptr, false);
    if (live == 0)
        return {};
    const uint64_t begin = cp_segment_begin(&segments, 0), end = cp_segment_end(&segments, live - 1);
    return begin <= end && end <= segments.items ? live_segments{live, begin, end} : live_segments{};
}

// The grid's threads share the segments, and note what is wrong with them. Returns whether this thread found anything.
__device__ __forceinline__ bool check_segments(const cp_segments &segments, const cp_index_limits &limits,
                                               uint32_t *fault_slot)
{
    if (!segments.positions)
        return false;
    const uint64_t thread = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    const uint64_t live = checked_live_segments(segments, fault_slot, thread == 0);
    cp_fault found = CP_FAULT_NONE;
#pragma unroll 2
    for (uint64_t segment = thread; segment < live; segment += uint64_t{gridDim.x} * blockDim.x) {
        const uint64_t begin = cp_segment_begin(&segments, segment), end = cp_segment_end(&segments, segment);
        const cp_fault fault = indexed_segment_fault(segments, limits, live, segment, begin, end);
        // Bad offsets can make indices overflow, and are then the fault to report.
        if (fault != CP_FAULT_NONE && (fault != CP_FAULT_INDEX || found == CP_FAULT_NONE))
            found = fault;
    }
    if (found != CP_FAULT_NONE)
        note_fault(fault_slot, found);
    return found != CP_FAULT_NONE;
}

// Stores the low bytes of an index or a count.
__device__ __forceinline__ void store_index(void *array, unsigned bytes, uint64_t position, uint64_t index)
{
    with_unit<2, 8>(bytes,
                    [&]<class Stored>(Stored) { static_cast<Stored *>(array)[position] = static_cast<Stored>(index); });
}

} // namespace cp::group
