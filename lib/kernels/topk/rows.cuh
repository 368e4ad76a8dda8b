// What all of top-k's kernels share: the order of entries, a segment's checked bounds, and its row of results.
#pragma once

#include "common/operations.h"
#include "kernels/bits.cuh"
#include "kernels/dispatch.cuh"
#include "kernels/segments.cuh"
#include "kernels/span.cuh"
#include "kernels/topk/layout.h"
#include "kernels/topk/predicated.cuh"
#include <cudaprims/detail/sort_ordinals.cuh>

namespace cp::topk
{

// A key's ordinal and position. No two entries tie, so they may be gathered in any order, and the first k are still
// those of the stable sort.
template <class Word> struct alignas(2 * sizeof(Word)) entry {
    uint32_t position;
    Word ordinal;

    __device__ __forceinline__ bool precedes(entry other) const
    {
        if constexpr (sizeof(Word) == 4)
            return join(position, ordinal) < join(other.position, other.ordinal);
        else
            return (ordinal < other.ordinal) | ((ordinal == other.ordinal) & (position < other.position));
    }

    // Counts `other` if this entry does not come after it.
    __device__ __forceinline__ void count_unless_after(entry other, uint32_t &count) const
    {
        if constexpr (sizeof(Word) == 4)
            add_if_at_most(count, join(position, ordinal), join(other.position, other.ordinal), 1);
        else
            count += !other.precedes(*this);
    }
};

__device__ __forceinline__ const void *keys_from(const cp_topk_params &params, const void *keys, uint64_t first)
{
    return static_cast<const char *>(keys) + first * params.key_bytes;
}

// Zeroes an array that is then set in part. Plain zeros would be set again before every branch.
template <class Word, unsigned Count> __device__ __forceinline__ void zero_once(Word (&words)[Count])
{
#pragma unroll
    for (Word &word : words)
        word = opaque(Word{0});
}

__device__ __forceinline__ uint64_t uniform_wide(uint64_t bits)
{
    return join(uniform(bits), uniform(bits >> 32));
}

// Tells the assembler that a pointer is global, and that all lanes have it alike.
__device__ __forceinline__ const void *uniform_global(const void *pointer)
{
    return opaque_global(reinterpret_cast<char *>(uniform_wide(reinterpret_cast<uintptr_t>(pointer))));
}

// Asks the cache for the whole vectors among these bytes.
__device__ __forceinline__ void prefetch_bytes(const void *first, unsigned bytes)
{
    const span whole(reinterpret_cast<uintptr_t>(first), 0, bytes);
    if (whole.first_whole() < whole.end_whole())
        prefetch(whole.vectors + whole.first_whole(), whole.end_whole() - whole.first_whole());
}

__device__ __forceinline__ uint64_t live_segments(const cp_topk_params &params)
{
    return checked_live_segments(params.segments, params.fault, blockIdx.x == 0 && threadIdx.x == 0);
}

struct bounds {
    uint64_t begin, length;
    bool has_row; // the segment is live and sound; if not, it has no keys and no results
};

__device__ __forceinline__ bounds bounds_of(const cp_topk_params &params, uint64_t live, uint64_t segment)
{
    const cp_segments &segments = params.segments;
    if (segment >= live)
        return {segments.items, 0, false};
    if (!segments.positions)
        return {segment * segments.row_length, segments.row_length, true};
    const uint64_t begin = cp_segment_begin(&segments, segment), end = cp_segment_end(&segments, segment);
    const cp_fault fault = indexed_segment_fault(segments, params.index_limits, live, segment, begin, end);
    if (fault == CP_FAULT_NONE)
        return {begin, end - begin, true};
    note_fault(params.fault, fault);
    return {least(begin, segments.items), 0, false};
}

// The index of a segment's first key.
__device__ __forceinline__ uint64_t first_index(const cp_topk_params &params, uint64_t begin)
{
    return (params.global_indices ? begin : 0) + params.segments.base;
}

template <class Word>
__device__ __forceinline__ Word load_key(const cp_topk_params &params, const void *keys, uint64_t at)
{
    return static_cast<Word>(cp_bits_load(keys, params.key_bytes, at));
}

// An entry's key follows from its ordinal, unless bits were skipped or it is a zero or a NaN. Those are read again.
template <class Word> __device__ __forceinline__ bool tells_key(const cp_topk_params &params, Word ordinal)
{
    const Word ascending = ordinal ^ static_cast<Word>(params.order.invert);
    return (ascending != static_cast<Word>(params.float_zero)) &
           (static_cast<Word>(ascending - 1) < static_cast<Word>(params.telling_ordinals));
}

template <class Word> __device__ __forceinline__ Word key_of_ordinal(const cp_topk_params &params, Word ordinal)
{
    const auto sign = static_cast<Word>(params.order.sign);
    const Word ascending = ordinal ^ static_cast<Word>(params.order.invert);
    return ascending ^ (ascending & sign ? sign : static_cast<Word>(params.negative_flip));
}

template <class Word>
__device__ __forceinline__ Word key_of(const cp_topk_params &params, const void *keys, entry<Word> found)
{
    return tells_key(params, found.ordinal) ? key_of_ordinal(params, found.ordinal)
                                            : load_key<Word>(params, keys, found.position);
}

constexpr uint64_t no_index = ~uint64_t{0};

template <class Word>
__device__ __forceinline__ void write_result(const cp_topk_params &params, const cp_topk_rows &rows,
                                             unsigned index_bytes, uint64_t at, Word key, uint64_t index)
{
    if (rows.keys)
        with_key<Word>(params, [&](auto unit) {
            static_cast<decltype(unit) *>(rows.keys)[at] = static_cast<decltype(unit)>(key);
        });
    if (rows.indices)
        with_unit<2, 8>(index_bytes, [&](auto unit) {
            static_cast<decltype(unit) *>(rows.indices)[at] = static_cast<decltype(unit)>(index);
        });
}

// Adds to a count in global memory, and returns it as it was.
__device__ __forceinline__ uint64_t add_to_count(uint64_t *count, uint64_t more)
{
    return atomicAdd(reinterpret_cast<unsigned long long *>(count), static_cast<unsigned long long>(more));
}

} // namespace cp::topk
