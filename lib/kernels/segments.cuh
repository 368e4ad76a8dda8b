// The bounds of one segment, for a kernel that takes segments one at a time.
#pragma once

#include "kernels/kernel.cuh"

namespace cp
{

struct extent {
    uint64_t begin, count;
};

// The items of a segment; none, if its bounds are wrong. Only a block that `reports` notes that fault.
__device__ __forceinline__ extent segment_extent(const cp_segments &segments, uint32_t *fault_slot, unsigned index,
                                                 bool reports)
{
    if (!segments.positions)
        return {index * segments.row_length, segments.row_length};
    const uint64_t begin = cp_segment_begin(&segments, index);
    const uint64_t end = cp_segment_end(&segments, index);
    const cp_fault fault = cp_segments_fault(&segments, begin, end);
    if (fault == CP_FAULT_NONE)
        return {begin, end - begin};
    if (reports && threadIdx.x == 0)
        note_fault(fault_slot, fault);
    return {0, 0};
}

// What is wrong with one of the `live` segments, in a call that writes indices into it.
__device__ __forceinline__ cp_fault indexed_segment_fault(const cp_segments &segments, const cp_index_limits &limits,
                                                          uint64_t live, uint64_t segment, uint64_t begin, uint64_t end)
{
    const cp_fault fault = cp_segment_fault(&segments, live, segment, begin, end);
    return fault == CP_FAULT_NONE && cp_indices_overflow(&limits, begin, end) ? CP_FAULT_INDEX : fault;
}

// How many segments there are; none, if their live count is wrong. Only a thread that `reports` notes that fault.
__device__ __forceinline__ uint64_t checked_live_segments(const cp_segments &segments, uint32_t *fault_slot,
                                                          bool reports)
{
    const uint64_t live = cp_segments_live(&segments);
    if (live <= segments.count)
        return live;
    if (reports)
        note_fault(fault_slot, CP_FAULT_LIVE_SEGMENTS);
    return 0;
}

} // namespace cp
