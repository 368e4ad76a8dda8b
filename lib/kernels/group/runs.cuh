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
    auto *words = reinterpret_cast<uint32_t *>(share.flags());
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

// Hands each lane the last word of the chunk before its own: the lane's below, or for lane 0 the last round's.
template <class Word> struct word_before {
    Word carried;

    __device__ __forceinline__ Word exchange(Word own_last)
    {
        const Word rotated = shuffle(own_last, (lane_rank() + 31) % 32), before = lane_rank() ? rotated : carried;
        carried = rotated;
        return before;
    }
};

// Which of a chunk's 16 keys differ from the key before. `canonical` gives keys that tie the same bits.
template <class Key, class Word, class Canonical>
__device__ __forceinline__ unsigned differing_keys(const warp_share &share, unsigned chunk, word_before<Word> &before,
                                                   Canonical canonical)
{
    constexpr unsigned per_vector = sizeof(vector) / sizeof(Key);
    unsigned bits = 0;
    Word first = 0, last = 0;
#pragma unroll
    for (unsigned i = 0; i < sizeof(Key); i++) {
        const vector loaded = *share.vector_at(chunk * sizeof(Key) + i);
        Key keys[per_vector];
        memcpy(keys, &loaded, sizeof keys);
#pragma unroll
        for (unsigned j = 0; j < per_vector; j++) {
            const Word key = canonical(Word{keys[j]});
            if (i + j == 0)
                first = key;
            else if (key != last)
                bits |= 1U << (i * per_vector + j);
            last = key;
        }
    }
    return bits | (first != before.exchange(last));
}

// The same for keys of one byte, four at a time.
__device__ __forceinline__ unsigned differing_bytes(const warp_share &share, unsigned chunk,
                                                    word_before<uint32_t> &before)
{
    const uint32_t mask = static_cast<uint32_t>(share.params.order.mask) * 0x01010101;
    const vector keys = *share.vector_at(chunk);
    const uint32_t earlier = before.exchange(keys.words[3] >> 24) << 24;
    vector differences;
#pragma unroll
    for (unsigned i = 0; i < 4; i++)
        differences.words[i] =
            (keys.words[i] ^ __funnelshift_l(i ? keys.words[i - 1] : earlier, keys.words[i], 8)) & mask;
    return nonzero_bytes(differences);
}

template <class Key, bool IsFloat>
__device__ __forceinline__ unsigned flag_heads(const warp_share &share, bool has_segments)
{
    using word = bits_of<Key>;
    const cp_compact_params &params = share.params;
    const auto canonical = [&](word key) {
        return IsFloat ? ordinal(params.order, key) : key & static_cast<word>(params.order.mask);
    };
    const bool follows_keys = !share.is_first && share.items.end;
    word_before<word> before = {follows_keys ? canonical(static_cast<const Key *>(params.keys)[share.items.origin - 1])
                                             : 0};
    await_copies();
    __syncwarp();
    return share.flag_items([&](unsigned chunk, bool is_own) {
        unsigned bits = has_segments && is_own ? share.flags()[chunk] : 0;
        if (share.is_first && chunk == 0)
            bits |= 1U << share.items.begin;
        if constexpr (sizeof(Key) == 1)
            return bits | differing_bytes(share, chunk, before);
        else
            return bits | differing_keys<Key>(share, chunk, before, canonical);
    });
}

__device__ __forceinline__ void find_runs(const cp_compact_params &params)
{
    const auto flag = [&](const warp_share &share, const live_segments &live) {
        const bool has_segments = live.count > 1 && share.items.begin < share.items.end;
        if (has_segments)
            flag_segment_heads(share, live);
        if (params.order.infinity)
            return with_unit<2, 8>(params.key_bytes,
                                   [&]<class Key>(Key) { return flag_heads<Key, true>(share, has_segments); });
        return with_unit(params.key_bytes, [&]<class Key>(Key) { return flag_heads<Key, false>(share, has_segments); });
    };
    compact(params, flag, [&](uint64_t runs, const live_segments &live) {
        if (params.positions)
            store_index(params.positions, params.position_bytes, runs, live.end + params.segments.base);
    });
}

} // namespace cp::group
