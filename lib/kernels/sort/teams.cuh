// Sorts the listed pieces. A block starts as one team, for the longest, and halves its teams for each shorter class.
#pragma once

#include "kernels/sort/batch.cuh"
#include "kernels/sort/single_items.cuh"

namespace cp
{

// Equal rows need no list.
struct row_pieces {
    unsigned row_length, length, per_row;

    __device__ __forceinline__ explicit row_pieces(const cp_sort_params &params)
        : row_length(static_cast<unsigned>(params.segments.row_length)),
          length(params.chunk_length ? params.chunk_length : row_length), per_row((row_length + length - 1) / length)
    {
    }
    __device__ __forceinline__ piece at(unsigned index) const
    {
        const unsigned before = index % per_row * length;
        return {uint64_t{index / per_row} * row_length + before, min(row_length - before, length), CP_INPUT,
                per_row > 1 ? chunk_piece : whole_piece};
    }
};

// A part that is still too long after the last level needs samples that all underrated it. One block merges it: slowly,
// but within a bound.
template <class Word>
__device__ __forceinline__ void merge_part(const cp_sort_params &params, uint64_t begin, uint64_t length)
{
    unsigned from = cp_place_after(params.levels);
    for (uint64_t run = 1; run < length || from != CP_OUTPUT; run *= 2) {
        const unsigned to = CP_SPARE + CP_OUTPUT - from;
        const auto ordinal_at = [&](uint64_t place) {
            return ordinal(params.order, key_at<Word>(params, from, begin + place));
        };
        for (uint64_t place = threadIdx.x; place < length; place += blockDim.x)
            move_item<Word>(params, from, begin + place, to, begin + merged_place(place, run, length, ordinal_at));
        __syncthreads();
        from = to;
    }
}

template <class Word, unsigned Items, payload Payload>
__device__ __forceinline__ void sort_in_teams(const cp_sort_params &params)
{
    await_previous_kernel();
    const bool rows_are_pieces = params.rows_unlisted && !params.levels;

    // Lane c keeps the length of list c, and the next lane that of the parts left over.
    unsigned listed = 0;
    if (rows_are_pieces) {
        const row_pieces rows(params);
        listed =
            lane_rank() == team_class(rows.length) ? static_cast<unsigned>(params.segments.count) * rows.per_row : 0;
    } else if (lane_rank() <= CP_TEAM_CLASSES) {
        listed = *(lane_rank() < CP_TEAM_CLASSES ? &params.counters->pieces[lane_rank()]
                                                 : &params.counters->parts[params.levels]);
        listed = params.counters->refused ? 0 : listed;
    }
    const bool has_work = __syncthreads_or(listed);
    admit_next_kernel(); // which may clear the counters
    retire_counters(params);
    if (!has_work)
        return;

    const unsigned leftovers = params.chunk_length ? 0 : shuffle(listed, CP_TEAM_CLASSES);
    for (unsigned index = blockIdx.x; index < leftovers; index += gridDim.x) {
        const cp_part &part = params.parts[params.levels % 2][index];
        merge_part<Word>(params, part.begin, part.length);
    }

    // Each thread's seat is worked out anew for each piece, which leaves the registers to the network.
    sort_history history;
    unsigned block = blockIdx.x;
    for (unsigned size_class = team_seat<Items>::largest_class() + 1; size_class--;) {
        const auto piece_at = [&](unsigned index) {
            return index >= shuffle(listed, size_class) ? 0
                   : rows_are_pieces                    ? row_pieces(params).at(index).pack()
                                                        : params.pieces[size_class][index];
        };
        unsigned index = team_seat<Items>(size_class).first_index(block);
        for (uint64_t next = piece_at(index); next;) {
            const piece batch = piece::unpack(next);
            const team_seat<Items, Payload != bare_keys> seat(pinned(size_class));
            index += seat.teams;
            next = piece_at(index);
            // A warp keeps its scheduler, so the warps take turns to be those that a short piece leaves idle.
            const unsigned threads = seat.team.threads,
                           rank = (threadIdx.x + 32 * (index * 0x9e3779b1U >> 27)) & (threads - 1);
            const team_memory<Word> memory(seat.first_warp, 32 * Items, params.slot_bytes, params.value_slot_bytes);
            sort_batch<Items, Payload>(params, seat.team, group_of_team<Items>(uniform(rank / 32), batch.length), batch,
                                       memory, history, [&] {
                                           const piece coming = piece::unpack(next);
                                           prefetch_items(params.keys[coming.place], coming.begin, coming.length,
                                                          params.key_bytes, rank, threads);
                                       });
            seat.team.sync();
        }
        // The next class starts with the blocks that got least of this one.
        block = (block + gridDim.x - shuffle(listed, size_class) % gridDim.x) % gridDim.x;
    }
}

} // namespace cp
