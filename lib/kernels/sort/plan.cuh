// Checks every segment before anything is moved, and lists those that the short kernel does not take.
#pragma once

#include "kernels/segments.cuh"
#include "kernels/sort/lists.cuh"

namespace cp
{

// Whether the thread's segments are all sound and short, as nearly all are when there are many.
template <class Offset> __device__ __forceinline__ bool are_plain(const cp_sort_params &params, uint64_t first)
{
    const cp_segments &segments = params.segments;
    const auto *offsets = static_cast<const Offset *>(segments.positions) + first;
    const auto base = static_cast<Offset>(segments.base);
    const uint64_t reach = min(segments.items, params.limits.end);
    Offset furthest = 0, longest = 0;
#pragma unroll
    for (unsigned row = 0; row < CP_PLAN_ITEMS; row++) {
        const Offset begin = offsets[32 * row] - base, end = offsets[32 * row + 1] - base;
        furthest = max(furthest, max(begin, end));
        longest = max(longest, end - begin);
    }
    return furthest <= min(reach, uint64_t{~Offset{0} / 2 - 1}) &&
           longest <= min(segments.max_length, uint64_t{params.short_length});
}

__device__ __forceinline__ void refuse(const cp_sort_params &params, cp_fault fault)
{
    if (!atomicExch(&params.counters->refused, 1))
        note_fault(params.fault, fault);
}

__device__ __forceinline__ void plan_sort(const cp_sort_params &params)
{
    wait_for_previous_kernel();
    const cp_segments &segments = params.segments;
    const unsigned rows = params.plan_rows;
    const uint64_t warp_first = (uint64_t{blockIdx.x} * blockDim.x + threadIdx.x) / 32 * 32 * rows;
    const uint64_t first = warp_first + lane_rank();
    const uint64_t live = cp_segments_live(&segments);
    if (live > segments.count) {
        if (first == 0)
            refuse(params, CP_FAULT_LIVE_SEGMENTS);
        return;
    }
    if (warp_first >= live)
        return;
    if (rows == CP_PLAN_ITEMS && warp_first + 32 * rows <= live && !segments.ends) {
        if (__all_sync(all_lanes, segments.offset_words == 2 ? are_plain<uint64_t>(params, first)
                                                             : are_plain<uint32_t>(params, first)))
            return;
    }

#pragma unroll 1
    for (unsigned row = 0; row < rows; row++) {
        const uint64_t segment = first + 32 * row;
        const uint64_t begin = segment < live ? cp_segment_begin(&segments, segment) : 0;
        const uint64_t end = segment < live ? cp_segment_end(&segments, segment) : 0;
        const cp_fault fault = indexed_segment_fault(segments, params.limits, live, segment, begin, end);
        if (fault != CP_FAULT_NONE)
            refuse(params, fault);
        const bool is_listed = fault == CP_FAULT_NONE && end - begin > params.short_length;
        if (!__any_sync(all_lanes, is_listed))
            continue;
        list_segment(params, begin, is_listed ? end - begin : 0);
    }
}

} // namespace cp
