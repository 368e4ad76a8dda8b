// Sorts one batch on chip: a run of whole segments that a warp holds, or one piece that a team holds.
#pragma once

#include "kernels/sort/lists.cuh"
#include "kernels/sort/seat.cuh"
#include "kernels/sort/values.cuh"

namespace cp
{

// The keys of a warp's batch, on a padded stage, of which each thread takes its own run.
template <class Word> struct packed_keys {
    using word = Word;
    const Word *stage;
    unsigned unlabelled; // labels are places, less this
    const sort_group &group;

    __device__ unsigned label(unsigned j) const { return group.first + j - unlabelled; }
    __device__ unsigned present() const { return group.items; }
    __device__ Word bits(unsigned label) const { return stage[padded(label + unlabelled)]; }

    template <unsigned Items> __device__ __forceinline__ void load(Word (&keys)[Items], Word absent) const
    {
#pragma unroll
        for (unsigned j = 0; j < Items; j++)
            keys[j] = absent;
        for_own_slots<warp_team, Items>(group, stage, [&](unsigned j, Word slot) { keys[j] = slot; });
    }
};

// Items stay within their batch.
struct batch_route {
    static constexpr bool is_local = true;
    static constexpr unsigned row_words = padded(32);
    uint64_t begin;
    const uint32_t *sorted;
    uint32_t label_mask;

    __device__ const uint32_t *word_at(unsigned place) const { return sorted + padded(place); }
    __device__ unsigned origin(uint32_t word) const { return word & label_mask; }
    __device__ static unsigned shift(uint32_t /* word */) { return 0; }
};

// Keys that are alone and fit a word need no proxies, unless some tie without having the same bits: -0 and NaN.
template <unsigned Items, class Team, class Keys>
__device__ __forceinline__ bool sort_bare_keys(const cp_sort_params &params, const Team &team, const sort_group &group,
                                               const Keys &keys, const team_memory<uint32_t> &memory,
                                               sort_history &history)
{
    const cudaprims_key_order &order = params.order;
    const auto sign = static_cast<uint32_t>(order.sign), invert = static_cast<uint32_t>(order.invert);
    const auto infinity = static_cast<uint32_t>(order.infinity);
    uint32_t words[Items];
    keys.load(words, last_key<uint32_t>(order));
    if (order.infinity) {
        bool ambiguous = false;
        const unsigned present = pinned(keys.present());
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
    const uint32_t flipped = pinned(sign ^ invert);
#pragma unroll
    for (unsigned j = 0; j < Items; j++)
        words[j] ^= flipped;
    for_own_slots<Team, Items>(group, memory.sorted, [&](unsigned j, uint32_t &slot) { slot = words[j]; });
    __syncwarp();
    return true;
}

// What a kernel is made for. Leaving out the other kind's code makes it smaller, and leaves bare keys more blocks.
enum payload { any_items, bare_keys, other_items };

// `prefetch` is called once the order is known.
// Ends with the team still reading its shared memory.
template <unsigned Items, payload Payload, class Word, class Team, class Prefetch>
__device__ __forceinline__ void sort_batch(const cp_sort_params &params, const Team &team, const sort_group &group,
                                           piece batch, const team_memory<Word> &memory, sort_history &history,
                                           Prefetch prefetch)
{
    const uint64_t packed = pinned(batch.pack()); // two registers, rather than all that follows from them
    const auto own_rows = [&] { return warp_rows<Items>(Team::is_warp ? 0 : pinned(group.rank) / 32, batch.length); };
    const Word *staged = stage_keys<Word, Team::is_warp>(params, own_rows(), batch.place, batch.begin, memory.stage);
    await_copies();
    if constexpr (Payload != bare_keys) {
        // Named, since nvcc 11.8 and 12.0 cannot parse a braced temporary in a discarded branch.
        const value_mover<Items> early = {params, batch.place, batch.begin, memory.value_stage};
        early.start(own_rows());
    }
    team.sync();

    using keys_type = std::conditional_t<Team::is_warp, packed_keys<Word>, array_keys<Word>>;
    const bool labels_are_indices = params.is_argsort && !params.global_indices;
    const keys_type keys = {staged,
                            !Team::is_warp       ? batch.length
                            : labels_are_indices ? group.first - group.rank * Items
                                                 : 0,
                            group};
    const order_finder<Team, keys_type, Items> finder = {team, group, keys, params.order, memory};
    bool is_bare = false;
    if constexpr (sizeof(Word) == 4 && Payload != other_items)
        is_bare = params.are_bare && batch.kind != settled_piece &&
                  sort_bare_keys<Items>(params, team, group, keys, memory, history);
    if (batch.kind == settled_piece) {
        for_own_slots<Team, Items>(group, memory.sorted, [&](unsigned j, uint32_t &slot) { slot = group.first + j; });
        __syncwarp();
    } else if (!is_bare) {
        finder.run(history);
    }

    batch = piece::unpack(pinned(packed));
    const value_mover<Items> values = {params, batch.place, batch.begin, memory.value_stage};
    if constexpr (Payload != bare_keys)
        values.prefetch(batch.length, Team::is_warp ? lane_rank() : group.rank, Team::is_warp ? 32 : group.size);
    prefetch();
    const warp_rows<Items> rows = own_rows();
    // A chunk keeps its keys, and its indices count from the array's start until the merge.
    const bool is_chunk = !Team::is_warp && batch.kind == chunk_piece;
    const unsigned to = is_chunk ? CP_SPARE : CP_OUTPUT;
    if (is_bare) {
        with_key<Word>(params, [&](auto key) {
            rows.send(static_cast<decltype(key) *>(params.keys[to]), batch_route{batch.begin, memory.sorted, ~0U},
                      [](uint32_t bits) { return bits; });
        });
        return;
    }
    const batch_route route = {batch.begin, memory.sorted, finder.label_mask()};
    if (!params.drops_keys || is_chunk)
        write_keys<Team::is_warp>(params, rows, to, staged, route);
    if (Payload != bare_keys && params.value_units)
        values.finish(team, rows, to, params.segments.base + (params.global_indices || is_chunk ? batch.begin : 0),
                      route);
}

} // namespace cp
