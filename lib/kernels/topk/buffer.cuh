// A block's shared memory: its task, and a buffer of candidates.
#pragma once

#include "kernels/topk/rows.cuh"

namespace cp::topk
{

// A segment, or one of its parts. It is kept in shared memory, which leaves the registers to the work.
struct task {
    uint64_t segment;
    bounds whole;
    uint64_t begin, length; // of the part, within the segment
    uint32_t parts;         // of the segment
    uint32_t first, number; // the list's index of its first part, and this part's number after that
    uint32_t failures;      // guesses that let too few keys pass
    uint32_t merges;        // that the block has begun
};

template <class Word> struct buffer {
    static constexpr unsigned thread_entries = CP_TOPK_ENTRY_BYTES / sizeof(entry<Word>);

    extremes<Word> extremes_of_warps[32];
    uint32_t sums_of_warps[32];
    topk::task task;
    uint64_t index, tasks; // the next task of the block, and how many the grid has
    uint64_t reserved;     // where the block may write in a list
    uint32_t claimed;      // entries, including those that found no room
    uint32_t wanted;       // entries that are left in the bins which reach into the first k
    entry<Word> limit;     // candidates are the entries up to it

    __device__ static buffer &get()
    {
        static_assert(sizeof(buffer) <= CP_TOPK_RESERVED);
        return dynamic_shared<buffer>();
    }

    __device__ static unsigned capacity() { return thread_entries * block_threads(); }
    __device__ static entry<Word> *entries()
    {
        return reinterpret_cast<entry<Word> *>(&dynamic_shared<unsigned char>() + CP_TOPK_RESERVED);
    }
    __device__ static uint32_t *counters()
    {
        return reinterpret_cast<uint32_t *>(&dynamic_shared<unsigned char>() +
                                            cp_topk_counters_offset(sizeof(Word), block_threads()));
    }
};

// A barrier that tells whether any thread voted. The assembler has to be told that all lanes get the same answer.
__device__ __forceinline__ bool any_thread(bool vote)
{
    return uniform(__syncthreads_or(vote));
}

// A limit that lets every key pass.
template <class Word> __device__ __forceinline__ entry<Word> no_limit(const cp_topk_params &params, unsigned length)
{
    return {length, static_cast<Word>(params.order.mask)};
}

} // namespace cp::topk
