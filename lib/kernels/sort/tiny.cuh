// Sorts a few thousand items in one short launch. It is a rank sort: each item counts those of its segment that come
// before it. That is far more work than a network, but the whole GPU shares it, and there is no plan to wait for.
#pragma once

#include "kernels/segments.cuh"
#include "kernels/sort/copy.cuh"
#include "kernels/sort/single_items.cuh"

namespace cp
{

// Every block checks every segment, so that none moves anything if one is faulty. One of its threads calls
// `note(begin, end)` for each that is sound.
template <unsigned Together, class Note>
__device__ __forceinline__ bool find_segments(const cp_sort_params &params, Note note)
{
    const bool is_first = blockIdx.x == 0 && threadIdx.x == 0;
    const auto count = static_cast<unsigned>(checked_live_segments(params.segments, params.fault, is_first));
    bool is_faulty = count == 0;
#pragma unroll 1
    for (unsigned top = threadIdx.x; top < count; top += Together * blockDim.x) {
        uint64_t begins[Together], ends[Together];
#pragma unroll
        for (unsigned i = 0; i < Together; i++) {
            const unsigned segment = top + i * blockDim.x;
            begins[i] = cp_segment_begin(&params.segments, min(segment, count - 1));
            ends[i] = cp_segment_end(&params.segments, min(segment, count - 1));
        }
#pragma unroll
        for (unsigned i = 0; i < Together; i++) {
            const cp_fault fault =
                indexed_segment_fault(params.segments, params.limits, count, top + i * blockDim.x, begins[i], ends[i]);
            if (fault != CP_FAULT_NONE) {
                is_faulty = true;
                if (blockIdx.x == 0)
                    note_fault(params.fault, fault);
            } else if (top + i * blockDim.x < count) {
                note(static_cast<unsigned>(begins[i]), static_cast<unsigned>(ends[i]));
            }
        }
    }
    is_faulty = __syncthreads_or(is_faulty);
    if (params.refused_copy && is_first)
        *params.refused_copy = is_faulty;
    return !is_faulty;
}

// Of the ordinals from `begin` to `end`, those that come before `item` in one of `parts` equal parts.
template <class Word>
__device__ __forceinline__ unsigned count_before(const Word *ordinals, unsigned item, unsigned begin, unsigned end,
                                                 unsigned part, unsigned parts)
{
    const Word own = ordinals[item];
    const unsigned share = (end - begin + parts - 1) / parts, stop = min(begin + (part + 1) * share, end);
    unsigned before = 0, other = begin + part * share;
#pragma unroll 8
    for (; other < min(stop, item); other++)
        before += ordinals[other] <= own;
#pragma unroll 8
    for (; other < stop; other++)
        before += ordinals[other] < own;
    return before;
}

// Of a block's 32 items.
template <class Word> struct tiny_storage {
    uint32_t bounds[32]; // of each one's segment: begin << 16 | end
    uint32_t ranks[32];
    __device__ Word *ordinals() { return reinterpret_cast<Word *>(this + 1); }
};

// In place, a block moves the short segments that begin in its share all by itself, and needs no spare arrays. Each
// thread holds one item.
template <class Word>
__device__ __forceinline__ void sort_own_segments(const cp_sort_params &params, Word *ordinals, unsigned item,
                                                  unsigned begin, unsigned end)
{
    const bool is_own = item < end;
    const Word key = is_own ? key_at<Word>(params, item) : 0;
    uint64_t value = params.segments.base + item - (params.global_indices ? 0 : begin);
    if (is_own && params.values[CP_INPUT])
        value = cp_bits_load(params.values[CP_INPUT], params.unit_bytes, item);
    if (is_own)
        ordinals[item] = ordinal(params.order, key);
    __syncthreads();
    if (!is_own)
        return;
    const unsigned position = begin + count_before(ordinals, item, begin, end, 0, 1);
    if (params.keys[CP_OUTPUT])
        cp_bits_store(params.keys[CP_OUTPUT], params.key_bytes, position, key);
    if (params.value_units)
        cp_bits_store(params.values[CP_OUTPUT], params.unit_bytes, position, value);
}

template <class Word> __device__ __forceinline__ void sort_tiny(const cp_sort_params &params)
{
    static_assert(sizeof(tiny_storage<Word>) == CP_TINY_RESERVED);
    auto &storage = dynamic_shared<tiny_storage<Word>>();
    const unsigned lane = lane_rank(), first = 32 * blockIdx.x, item = first + lane;
    const unsigned warp = threadIdx.x / 32, warps = blockDim.x / 32;
    if (warp == 0)
        storage.bounds[lane] = storage.ranks[lane] = 0;
    __syncthreads();
    wait_for_previous_kernel();
    unsigned longest = 0;
    const bool are_sound = find_segments<1>(params, [&](unsigned begin, unsigned end) {
        longest = max(longest, end - begin);
        for (unsigned own = max(begin, first); own < min(end, first + 32); own++)
            atomicMax(&storage.bounds[own - first], begin << 16 | end);
    });
    if (!are_sound)
        return;
    constexpr unsigned longest_owned = CP_COPY_BLOCK - 32; // the smallest block's threads reach so far past its share
    if (params.in_place && !cp_has_wide_values(&params) && !__syncthreads_or(longest > longest_owned)) {
        const uint32_t bounds = storage.bounds[min(threadIdx.x, 31U)];
        sort_own_segments(params, storage.ordinals(), first + threadIdx.x, bounds >> 16,
                          bounds >> 16 < first ? 0 : bounds & 0xffff);
        return;
    }

    const unsigned begin = storage.bounds[lane] >> 16, end = storage.bounds[lane] & 0xffff;
    Word *ordinals = storage.ordinals();
    const unsigned last_end = warp_max(end);
    with_key<Word>(params, [&](auto key) {
#pragma unroll 4
        for (unsigned other = warp_min(end ? begin : last_end) + threadIdx.x; other < last_end; other += blockDim.x)
            ordinals[other] =
                ordinal(params.order, Word{static_cast<const decltype(key) *>(params.keys[CP_INPUT])[other]});
    });
    __syncthreads();
    if (end)
        atomicAdd(&storage.ranks[lane], count_before(ordinals, item, begin, end, warp, warps));
    __syncthreads();
    if (end && (warp == 0 || warp < params.value_units))
        move_item<Word>(params, item, result_buffer(params), begin + storage.ranks[lane],
                        params.segments.base + item - (params.global_indices ? 0 : begin), warp, warps);
    copy_back(params);
}

} // namespace cp
