// Sorts bare keys of up to 32 bits with the bitonic network. They need no labels, so their ordinals go through it
// whole, and no ties are left to break, whatever the keys are.
#pragma once

#include "kernels/sort/move.cuh"

namespace cp
{

// Leaves the sorted keys in `memory.sorted`. Fails where keys tie without having the same bits: -0 and NaN.
template <unsigned Items, class Team, class Keys>
__device__ __forceinline__ bool sort_bare_keys(const cudaprims_key_order &order, const Team &team,
                                               const sort_group &group, const Keys &keys,
                                               const sort_scratch<uint32_t> &memory, sort_history &history)
{
    const auto sign = static_cast<uint32_t>(order.sign), invert = static_cast<uint32_t>(order.invert);
    const auto infinity = static_cast<uint32_t>(order.infinity);
    uint32_t words[Items];
    keys.load(words, last_key<uint32_t>(order));
    if (order.infinity) {
        bool ambiguous = false;
        const unsigned present = opaque(keys.present());
#pragma unroll
        for (unsigned j = 0; j < Items; j++)
            ambiguous |= (words[j] == sign) | ((words[j] & ~sign) > infinity && j < present);
        if (team.any(ambiguous))
            return false;
    }
    to_ordinals(order, words);

    merge_plan merges;
    ordinal_gap<uint32_t> gap;
    bool are_counted = false; // so few keys are possible that each has a bucket to itself
    if constexpr (!Team::is_warp) {
        const spreader<Team, uint32_t, Items> spreading = {team, group, memory};
        spreading.prepare();
        ordinal_range<uint32_t> range = range_of(team, group, order, words, memory.of_warps);
        if (order.infinity)
            find_gap(team, group, order, words, memory.of_warps, range);
        if (range.gap.end) {
            gap = {range.least + range.gap.begin, range.least + range.gap.end};
            gap.close(words);
        }
        const unsigned top = range.greatest(), shift = 32 - bit_width(top);
        are_counted = top <= spreading.buckets() * 63 / 64;
        merges = spreading.spread(
            words, keys.present(), [=](uint32_t word) { return min(word - range.least, top) << shift; }, top << shift,
            history, are_counted);
    }
    if (!are_counted)
        sort_words(team, group, words, memory.sorted, merges);

    if (gap.end) {
        const uint32_t zero = ordinal(order, 0U);
#pragma unroll
        for (unsigned j = 0; j < Items; j++)
            words[j] = words[j] == gap.begin ? zero : words[j] + (words[j] > gap.begin ? gap.end - gap.begin : 0);
    }
    if (order.infinity) {
#pragma unroll
        for (unsigned j = 0; j < Items; j++)
            words[j] ^= (words[j] ^ invert) & sign ? 0 : ~sign;
    }
    const uint32_t flipped = opaque(sign ^ invert);
#pragma unroll
    for (unsigned j = 0; j < Items; j++)
        words[j] ^= flipped;
    for_own_slots<Team, Items>(group, memory.sorted, [&](unsigned j, uint32_t &slot) { slot = words[j]; });
    __syncwarp();
    return true;
}

template <unsigned Rows>
__device__ __forceinline__ void write_bare_keys(const cp_sort_params &params, const warp_rows<Rows> &rows,
                                                uint64_t begin, const uint32_t *sorted)
{
    with_key<uint32_t>(params, [&](auto key) {
        rows.send(static_cast<decltype(key) *>(params.keys[CP_OUTPUT]), batch_route{begin, sorted, ~0U},
                  [](uint32_t bits) { return bits; });
    });
}

} // namespace cp
