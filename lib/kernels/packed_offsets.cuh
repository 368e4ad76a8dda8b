// Checks segments that have `ends`, and scans their lengths into the offsets that they would have with no gaps. A merge
// path over those divides the work evenly, however large the gaps are.
//
// The grid is at most one wave, so the time follows the live count. Each warp adds up an equal share of the lengths,
// a look-back gives it the total before them, and it reads them again, from the cache, to scan them.
#pragma once

#include "common/operations.h"
#include "kernels/dispatch.cuh"
#include "kernels/look_back.cuh"
#include "kernels/packed_offsets.h"
#include "kernels/segments.cuh"

namespace cp
{

// Calls `visit(segment, length)` for 32 segments at a time, a lane each. The length is 0 from `end` on, and for a
// segment whose bounds are wrong. All of a batch's bounds are loaded before any is used. So the next segment's
// beginning is compared here: cp_segment_fault() would load it, and wait, for one segment after another.
template <class Visit>
__device__ __forceinline__ void for_each_length(const cp_packing_params &params, uint64_t live, uint64_t first,
                                                uint64_t end, Visit visit)
{
    const cp_segments &segments = params.segments;
    cp_fault found = CP_FAULT_NONE;
#pragma unroll 1
    for (; first < end; first += 32 * CP_PACKING_BATCH) {
        uint64_t bounds[CP_PACKING_BATCH][3];
        with_flag(segments.offset_words == 2, [&](auto is_wide) {
            using word = std::conditional_t<decltype(is_wide)::value, uint64_t, uint32_t>;
#pragma unroll
            for (unsigned i = 0; i < CP_PACKING_BATCH; i++) {
                const uint64_t segment = least(first + 32 * i + threadIdx.x % 32, end - 1);
                bounds[i][0] = static_cast<const word *>(segments.positions)[segment];
                bounds[i][1] = static_cast<const word *>(segments.ends)[segment];
                bounds[i][2] =
                    segment + 1 < live ? static_cast<const word *>(segments.positions)[segment + 1] : ~word{};
            }
        });
#pragma unroll
        for (unsigned i = 0; i < CP_PACKING_BATCH; i++) {
            const uint64_t segment = first + 32 * i + threadIdx.x % 32;
            const auto [own_begin, own_end, next_begin] = bounds[i];
            const cp_fault fault =
                own_end > next_begin || own_end > params.largest_offset
                    ? CP_FAULT_OFFSETS
                    : cp_segments_fault(&segments, own_begin - segments.base, own_end - segments.base);
            found = found == CP_FAULT_NONE ? fault : found;
            visit(segment, segment < end && fault == CP_FAULT_NONE ? own_end - own_begin : 0);
        }
    }
    if (found != CP_FAULT_NONE)
        note_fault(params.fault, found);
}

// Scans `measure(length)` over the live segments, and calls `visit(segment, length, sum)` with each inclusive sum.
// Returns the sum up to the end of this warp's share.
template <class Measure, class Visit>
__device__ __forceinline__ uint64_t scan_lengths(const cp_packing_params &params, Measure measure, Visit visit)
{
    using cudaprims::sum;
    constexpr unsigned warps = CP_PACKING_THREADS / 32;
    auto &blocks = static_shared<look_back<uint64_t, sum, warps>>();
    const uint64_t live = checked_live_segments(params.segments, params.fault, blockIdx.x == 0 && threadIdx.x == 0);
    if (threadIdx.x == 0)
        blocks.arrive(params.state);
    const uint64_t share = (live / (uint64_t{32} * warps * gridDim.x) + 1) * 32;
    const uint64_t first = (blockIdx.x * warps + threadIdx.x / 32) * share, end = least(first + share, live);

    uint64_t total = 0;
    for_each_length(params, live, first, end, [&](uint64_t, uint64_t length) { total += measure(length); });
    uint64_t before = blocks.before_warp(params.state, {reduce_lanes(total, sum{}), 0}, 0);
    for_each_length(params, live, first, end, [&](uint64_t segment, uint64_t length) {
        const uint64_t through = before + scan_lanes(measure(length), sum{});
        if (segment < end)
            visit(segment, length, through);
        before = shuffle(through, 31);
    });
    return before;
}

// Segments that overlap, which is a fault, may add up to anything. So sums of lengths, or of segments that have items,
// are capped at this.
__device__ __forceinline__ uint64_t most_items(const cp_packing_params &params)
{
    return least(params.segments.items, params.largest_offset);
}

__device__ __forceinline__ void pack_offsets(const cp_packing_params &params)
{
    const unsigned size = 4 * params.segments.offset_words;
    wait_for_previous_kernel();
    if (blockIdx.x == 0 && threadIdx.x == 0)
        cp_bits_store(params.offsets, size, 0, 0);
    scan_lengths(
        params, [](uint64_t length) { return length; },
        [&](uint64_t segment, uint64_t, uint64_t through) {
            cp_bits_store(params.offsets, size, segment + 1, least(through, most_items(params)));
        });
}

// Stream compaction of the segments: writes the bounds of those that have items, and how many they are.
__device__ __forceinline__ void drop_empty_segments(const cp_packing_params &params)
{
    const unsigned size = 4 * params.segments.offset_words;
    wait_for_previous_kernel();
    const auto keep = [&](uint64_t segment, uint64_t length, uint64_t through) {
        if (length == 0 || through > most_items(params))
            return;
        const uint64_t offset = cp_segments_position(&params.segments, segment);
        cp_bits_store(params.offsets, size, through - 1, offset);
        cp_bits_store(params.ends, size, through - 1, offset + length);
    };
    const uint64_t kept = scan_lengths(params, [](uint64_t length) -> uint64_t { return length != 0; }, keep);
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == CP_PACKING_THREADS - 1)
        cp_bits_store(params.live, size, 0, least(kept, most_items(params)));
}

} // namespace cp
