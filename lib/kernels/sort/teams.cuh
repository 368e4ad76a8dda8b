// Sorts segments that fit on chip but not in a warp, each by a team of warps (see onchip.cuh and bare_keys.cuh). A
// block starts as one team, for the longest, and halves its teams for each shorter class.
#pragma once

#include "kernels/sort/bare_keys.cuh"
#include "kernels/sort/lists.cuh"
#include "kernels/sort/onchip.cuh"
#include "kernels/sort/seat.cuh"
#include "kernels/sort/values.cuh"

namespace cp
{

// A sorter's sort() takes one segment, and ends with the team still reading its shared memory. It calls `prefetch()`
// once the order is known.
template <class Word, unsigned Items> struct radix_team {
    static constexpr unsigned items = Items;
    radix_history history;

    template <class Prefetch>
    __device__ __forceinline__ void sort(const cp_sort_params &params, const team_seat<Items> &seat,
                                         const sort_group &group, batch_range segment, Prefetch prefetch)
    {
        const team_memory<Word> memory(params, seat.first_warp, Items, cp_counting_words(Items));
        const auto own_rows = [&] { return warp_rows<Items>(opaque(group.rank) / 32, segment.length); };
        const value_mover<Items> values = {params, segment.begin, memory.value_stage};
        const Word *staged = stage_keys<Word, false>(params, own_rows(), segment.begin, memory.stage);
        await_copies();
        values.start(own_rows());
        seat.team.sync();

        const word_sorter<barrier_team, Items> sorter = {seat.team, group, segment.length, memory.sorted,
                                                         reinterpret_cast<uint32_t *>(memory.of_warps)};
        radix_order<Word, barrier_team, Items>{sorter, staged, params.order}.sort(history);
        values.prefetch(segment.length, group.rank, seat.team.threads);
        prefetch();
        // The writers fetch whole bands of rows, so absent items need labels that are on the stage.
        const batch_range kept = kept_part(params, segment);
        const warp_rows<Items> rows(opaque(group.rank) / 32, kept.length);
        for (unsigned position = segment.length + lane_rank(); rows.count > 0 && position < rows.first + 32 * Items;
             position += 32)
            sorter.at(position) = 0;
        __syncwarp();
        const batch_route route = {kept.begin, memory.sorted, label_mask};
        write_keys<false>(params, rows, staged, route);
        values.finish(seat.team, rows, route);
    }
};

// For bare keys the network is the quicker, and its few registers leave room for a third block.
template <unsigned Items> struct network_team {
    static constexpr unsigned items = Items;
    sort_history history;

    template <class Prefetch>
    __device__ __forceinline__ void sort(const cp_sort_params &params, const team_seat<Items> &seat,
                                         const sort_group &group, batch_range segment, Prefetch prefetch)
    {
        const team_memory<uint32_t> memory(params, seat.first_warp, Items, cp_padded_slots(Items));
        const auto own_rows = [&] { return warp_rows<Items>(opaque(group.rank) / 32, segment.length); };
        const uint64_t packed = opaque(segment.pack()); // two registers, rather than all that follows from them
        const uint32_t *staged = stage_keys<uint32_t, false>(params, own_rows(), segment.begin, memory.stage);
        await_copies();
        seat.team.sync();

        const array_keys<uint32_t> keys = {staged, segment.length, group};
        const bool is_bare = sort_bare_keys<Items>(params.order, seat.team, group, keys, memory, history);
        segment = batch_range::unpack(opaque(packed));
        uint32_t labels = 0;
        if (!is_bare) { // with a group of its own, so that the keys' addresses are not kept for it
            const sort_group again = group_of_team<Items>(opaque(group.rank) / 32, segment.length);
            const array_keys<uint32_t> labelled = {staged, segment.length, again};
            const order_finder<barrier_team, array_keys<uint32_t>, Items> finder = {seat.team, again, labelled,
                                                                                    params.order, memory};
            finder.run(history);
            labels = finder.label_mask();
        }
        prefetch();
        segment = kept_part(params, segment);
        if (is_bare)
            write_bare_keys(params, own_rows(), segment.begin, memory.sorted);
        else
            write_keys<false>(params, own_rows(), staged, batch_route{segment.begin, memory.sorted, labels});
    }
};

template <class Sorter> __device__ __forceinline__ void sort_in_teams(const cp_sort_params &params)
{
    constexpr unsigned Items = Sorter::items;
    await_previous_kernel();

    // Lane c keeps the length of list c. Equal rows need no list.
    const auto row_length = static_cast<unsigned>(params.segments.row_length);
    unsigned listed = 0;
    if (params.rows_unlisted)
        listed = lane_rank() == team_class(row_length) ? static_cast<unsigned>(params.segments.count) : 0;
    else if (lane_rank() < CP_TEAM_CLASSES)
        listed = params.counters->refused ? 0 : params.counters->for_teams[lane_rank()];
    const bool has_work = __syncthreads_or(listed);
    admit_next_kernel(); // which may clear the counters
    retire_counters(params);
    if (!has_work)
        return;

    // Each thread's seat is worked out anew for each segment, which leaves the registers to the sort.
    Sorter sorter;
    unsigned block = blockIdx.x;
    for (unsigned size_class = team_seat<Items>::largest_class() + 1; size_class--;) {
        const auto segment_at = [&](unsigned index) {
            return index >= shuffle(listed, size_class) ? 0
                   : params.rows_unlisted               ? batch_range{uint64_t{index} * row_length, row_length}.pack()
                                                        : params.for_teams[size_class][index];
        };
        unsigned index = team_seat<Items>(size_class).first_index(block);
        for (uint64_t next = segment_at(index); next;) {
            const batch_range segment = batch_range::unpack(next);
            const team_seat<Items> seat(opaque(size_class));
            index += seat.teams;
            next = segment_at(index);
            // A warp keeps its scheduler, so the warps take turns to be those that a short segment leaves idle.
            const unsigned rank = (thread_index() + 32 * (index * 0x9e3779b1U >> 27)) & (seat.team.threads - 1);
            sorter.sort(params, seat, group_of_team<Items>(uniform(rank / 32), segment.length), segment, [&] {
                const batch_range coming = batch_range::unpack(next);
                prefetch_items(params.keys[CP_INPUT], coming.begin, coming.length, params.key_bytes, rank,
                               seat.team.threads);
            });
            seat.team.sync();
        }
        // The next class starts with the blocks that got least of this one.
        block = (block + gridDim.x - shuffle(listed, size_class) % gridDim.x) % gridDim.x;
    }
}

} // namespace cp
