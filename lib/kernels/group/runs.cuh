// Run-length encoding: a stream compaction (compact.cuh) of the heads, which are the keys that differ from the one
// before them or that begin a segment.
#pragma once

#include "kernels/group/compact.cuh"
#include "kernels/merge_path.cuh"
#include <cudaprims/detail/sort_ordinals.cuh>

namespace cp::group
{

// Sets the flags of the share's items that begin a segment, and clears the others.
__device__ __forceinline__ void flag_segment_heads(const warp_share &share, const live_segments &live)
{
    const cp_segments &segments = share.params.segments;
    uint32_t *words = share.flags();
    for (unsigned word = lane_rank(); 32 * word < share.items.end; word += 32)
        words[word] = 0;
    __syncwarp();

    const auto first_from = [&](uint64_t item) {
        return segments.layout == CP_ROWS
                   ? (item + segments.row_length - 1) / segments.row_length
                   : partition_point<32>(live.count, [&](uint64_t s) { return cp_segment_begin(&segments, s) < item; });
    };
    constexpr unsigned rows = 8; // of offsets that are in flight together
    const uint64_t origin = share.items.origin;
    for (uint64_t first = first_from(origin + share.items.begin); first < live.count;) {
        uint64_t positions[rows];
#pragma unroll
        for (unsigned row = 0; row < rows; row++)
            positions[row] =
                cp_segment_begin(&segments, least(first + 32 * row + lane_rank(), live.count - 1)) - origin;
#pragma unroll
        for (const uint64_t position : positions)
            if (position < share.items.end)
                atomicOr(&words[position / 32], 1U << position % 32);
        const uint64_t last = shuffle(positions[rows - 1], 31);
        if (last >= share.items.end)
            break;
        // A stretch of empty segments may be of any length, so a search passes it.
        first = greatest(first + 32 * rows, shuffle(positions[0], 0) == last ? first_from(origin + last + 1) : 0);
    }
}

// Hands each lane the last word of the piece before its own: the lane's below, or for lane 0 the last step's.
template <class Word> struct word_before {
    Word carried;

    __device__ __forceinline__ Word exchange(Word own_last)
    {
        const Word rotated = shuffle(own_last, (lane_rank() + 31) % 32), before = lane_rank() ? rotated : carried;
        carried = rotated;
        return before;
    }
};

// Which of a piece's keys differ from the key before. `canonical` gives keys that tie the same bits.
template <class Key, class Word, class Canonical>
__device__ __forceinline__ uint32_t differing_keys(const piece &own, word_before<Word> &before, Canonical canonical)
{
    constexpr unsigned count = sizeof(piece) / sizeof(Key);
    Key keys[count];
    memcpy(keys, &own, sizeof keys);
    Word earlier = before.exchange(canonical(Word{keys[count - 1]}));
    uint32_t bits = 0;
#pragma unroll
    for (unsigned i = 0; i < count; i++) {
        const Word key = canonical(Word{keys[i]});
        if (key != earlier)
            bits |= 1U << i;
        earlier = key;
    }
    return bits;
}

// The same for keys of one byte, four at a time, whose bits outside the `mask` do not count.
__device__ __forceinline__ uint32_t differing_bytes(const piece &own, word_before<uint32_t> &before, uint32_t mask)
{
    const uint32_t earlier = before.exchange(own.words[sizeof(piece) / 4 - 1] >> 24) << 24;
    return nonzero_bytes(mask * 0x01010101, [&](unsigned i) {
        return own.words[i] ^ __funnelshift_l(i ? own.words[i - 1] : earlier, own.words[i], 8);
    });
}

template <class Key, bool IsFloat>
__device__ __forceinline__ void flag_heads(const warp_share &share, bool has_segments)
{
    using word = bits_of<Key>;
    const cp_compact_params &params = share.params;
    const auto mask = static_cast<word>(params.order.mask);
    const auto canonical = [&](word key) { return IsFloat ? ordinal(params.order, key) : key & mask; };
    const bool follows_keys = !share.is_first && share.items.end;
    word_before<word> before = {follows_keys ? canonical(static_cast<const Key *>(params.keys)[share.items.origin - 1])
                                             : 0};
    share.flag_items<Key>(has_segments, [&](const piece &own) {
        if constexpr (sizeof(Key) == 1)
            return differing_bytes(own, before, mask);
        else
            return differing_keys<Key>(own, before, canonical);
    });
}

__device__ __forceinline__ void find_runs(const cp_compact_params &params)
{
    const auto flag = [&](const warp_share &share, const live_segments &live) {
        const bool has_segments = live.count > 1 && share.items.begin < share.items.end;
        if (has_segments)
            flag_segment_heads(share, live);
        if (params.order.infinity)
            with_unit<2, 8>(params.key_bytes, [&]<class Key>(Key) { flag_heads<Key, true>(share, has_segments); });
        else
            with_unit(params.key_bytes, [&]<class Key>(Key) { flag_heads<Key, false>(share, has_segments); });
        if (share.is_first && lane_rank() == 0)
            share.flags()[0] |= 1U << share.items.begin;
    };
    compact(params, flag, [&](uint64_t runs, const live_segments &live) {
        if (params.positions)
            store_index(params.positions, params.position_bytes, runs, live.end + params.segments.base);
    });
}

} // namespace cp::group
