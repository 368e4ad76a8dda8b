// How a block divides into teams, and what each has of its shared memory.
#pragma once

#include "kernels/sort/move.cuh"

namespace cp
{

// Some whole warps of a block, with a barrier of their own.
struct barrier_team {
    static constexpr bool is_warp = false, has_many_whole_warps = false;
    unsigned barrier, threads;

    __device__ void sync() const { __barrier_sync_count(barrier, threads); }
    __device__ bool any(bool vote) const { return barrier_any(barrier, threads, vote); }
};

// A team's shared memory.
template <class Word> struct team_memory : sort_scratch<Word> {
    Word *stage;
    void *value_stage;

    // Of the team that starts at `warp`, in a block whose threads hold `items` each, and whose warps sort in `words`.
    __device__ __forceinline__ team_memory(const cp_sort_params &params, unsigned warp, unsigned items, unsigned words)
    {
        unsigned char *bytes = &dynamic_shared<unsigned char>();
        const cp_team_layout layout = cp_team_layout_of(block_threads() / 32, items, words, params.slot_bytes, 0);
        const unsigned first = warp * cp_padded_slots(items);
        this->of_warps = reinterpret_cast<extremes<Word> *>(bytes) + warp;
        this->sorted = reinterpret_cast<uint32_t *>(bytes + layout.words) + warp * words;
        stage = reinterpret_cast<Word *>(bytes + layout.keys + params.slot_bytes * first);
        bytes += layout.extras;
        value_stage = params.value_slot_bytes ? bytes + params.value_slot_bytes * first : static_cast<void *>(stage);
        this->counters = reinterpret_cast<uint32_t *>(bytes + warp * 32 * items);
    }
};

// Which team this thread is in, if the block is divided into teams of one size class, with `Items` in each thread.
template <unsigned Items> struct team_seat {
    barrier_team team;
    unsigned in_block, teams; // its number in the block, and how many the grid has
    unsigned first_warp;

    __device__ __forceinline__ explicit team_seat(unsigned size_class)
    {
        constexpr unsigned least_threads = CP_LEAST_TEAM_LENGTH / Items;
        in_block = uniform(thread_index() / least_threads) >> size_class;
        // Teams form a binary tree, whose nodes number the barriers; 0 is that of __syncthreads().
        team = {((1U << (CP_TEAM_CLASSES - 1)) >> size_class) + in_block, least_threads << size_class};
        teams = gridDim.x * (block_threads() / least_threads >> size_class);
        first_warp = in_block * team.threads / 32;
    }
    // Work goes round the blocks first, which spreads a little of it over all multiprocessors.
    __device__ unsigned first_index(unsigned block) const { return in_block * gridDim.x + block; }
    __device__ static unsigned largest_class() { return bit_width(block_threads() * Items / CP_LEAST_TEAM_LENGTH) - 1; }
};

} // namespace cp
