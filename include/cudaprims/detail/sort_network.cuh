// A bitonic network that sorts 32-bit words held in registers, `Items` consecutive ones to a thread.
//
// Every comparator puts the lesser word first, so words past the end would never move, and the threads that would
// hold them can be left out: a group has any number of threads, not just a power of two.
#pragma once

#include "sort_arch.cuh"

namespace cudaprims::detail
{

__device__ __forceinline__ unsigned bit_width(uint32_t word)
{
    return 32 - __clz(static_cast<int>(word));
}

__device__ __forceinline__ unsigned bit_width(uint64_t word)
{
    return 64 - __clzll(static_cast<long long>(word));
}

// A team is the threads that sort together. A warp's team holds many groups, each sorting a segment of its own.
struct warp_team {
    static constexpr bool is_warp = true;
    __device__ static void sync() { __syncwarp(); }
    __device__ __forceinline__ static bool any(bool vote)
    {
        __syncwarp();
        return __any_sync(all_lanes, vote);
    }
};

// The other teams hold one group, of whole warps. Threads past its end only attend the barriers.
struct block_team {
    static constexpr bool is_warp = false;
    static constexpr bool has_many_whole_warps = false; // a user's block can end in part of a warp
    __device__ static void sync() { __syncthreads(); }
    __device__ static bool any(bool vote) { return __syncthreads_or(vote); }
};

struct sort_group {
    unsigned rank;     // of this thread in its group
    unsigned size;     // threads in the group
    unsigned widest;   // the size of the team's largest group
    unsigned first;    // the position, among the team's items, of this thread's first
    unsigned items;    // how many of this thread's positions are inside the segment
    bool works = true; // its warp belongs to the group
};

// The one group of a team that sorts `length` items.
template <unsigned Items> __device__ __forceinline__ sort_group group_of_team(unsigned warp, unsigned length)
{
    const unsigned size = (length + 32 * Items - 1) / (32 * Items) * 32;
    const unsigned rank = 32 * warp + lane_rank(), first = rank * Items;
    return {rank, size, size, first, first < length ? min(length - first, Items) : 0, 32 * warp < size};
}

// Two comparators in four find their greater word on the multiplier, which evens out the pipes.
__device__ __forceinline__ void compare(uint32_t &low, uint32_t &high, unsigned turn)
{
    const uint32_t lesser = min(low, high);
    high = turn % 4 < 2 ? other_of(low, high, lesser) : max(low, high);
    low = lesser;
}

// Batcher's odd-even merge sort of each `Length` words, from runs of `Run` and comparators `Step` apart onwards.
template <unsigned Length, unsigned Run = 1, unsigned Step = 1, unsigned Items>
__device__ __forceinline__ void sort_runs(uint32_t (&words)[Items])
{
    unsigned turn = 0;
#pragma unroll
    for (unsigned i = 0; i + Step < Items; i++)
        if (i / (2 * Run) == (i + Step) / (2 * Run) && (i / Step % 2 == 0) == (Step == Run))
            compare(words[i], words[i + Step], turn++);
    if constexpr (Step > 1)
        sort_runs<Length, Run, Step / 2>(words);
    else if constexpr (2 * Run < Length)
        sort_runs<Length, 2 * Run, 2 * Run>(words);
}

template <unsigned Step, unsigned Items> __device__ __forceinline__ void merge_bitonic(uint32_t (&words)[Items])
{
#pragma unroll
    for (unsigned pair = 0; pair < Items / 2; pair++) {
        const unsigned i = pair / Step * 2 * Step + pair % Step;
        compare(words[i], words[i + Step], pair);
    }
    if constexpr (Step > 1)
        merge_bitonic<Step / 2>(words);
}

// Compares each word with one of the thread of rank `partner`: its twin, or if `Mirror`, its opposite.
template <bool Mirror, class Team, unsigned Items>
__device__ __forceinline__ void exchange_in_warp(const sort_group &group, uint32_t (&words)[Items], unsigned partner)
{
    const bool greater = partner < group.rank;
    const bool present = !Team::is_warp || partner < group.size;
    const int lane = static_cast<int>(!Team::is_warp ? partner : lane_rank() + (present ? partner - group.rank : 0));
#pragma unroll
    for (unsigned low = 0; low < Items / 2; low++) {
        const unsigned high = Items - 1 - low;
        const uint32_t for_low = __shfl_sync(all_lanes, words[Mirror ? high : low], lane);
        const uint32_t for_high = __shfl_sync(all_lanes, words[Mirror ? low : high], lane);
        if constexpr (Mirror && Team::is_warp) {
            keep_extreme(words[low], for_low, present && !greater, greater);
            keep_extreme(words[high], for_high, present && !greater, greater);
        } else {
            keep_extreme(words[low], for_low, greater);
            keep_extreme(words[high], for_high, greater);
        }
    }
}

template <bool Mirror, class Team, unsigned Items>
__device__ __forceinline__ void exchange_across_warps(const Team &team, const sort_group &group,
                                                      uint32_t (&words)[Items], unsigned partner, uint32_t *scratch)
{
    constexpr unsigned quads = Items / 4;
    const auto quads_of = [=](unsigned rank) {
        return reinterpret_cast<uint4 *>(scratch) + rank / 32 * 32 * quads + rank % 32;
    };

    const bool present = max(group.rank, partner) < group.size;
    if (present) {
#pragma unroll
        for (unsigned q = 0; q < quads; q++)
            quads_of(group.rank)[32 * q] = {words[4 * q], words[4 * q + 1], words[4 * q + 2], words[4 * q + 3]};
    }
    team.sync();
    if (present) {
#pragma unroll
        for (unsigned q = 0; q < quads; q++) {
            const uint4 quad = quads_of(partner)[32 * q];
            const uint32_t others[] = {quad.x, quad.y, quad.z, quad.w};
#pragma unroll
            for (unsigned i = 0; i < 4; i++)
                keep_extreme(words[Mirror ? Items - 1 - 4 * q - i : 4 * q + i], others[i], partner < group.rank);
        }
    }
    team.sync();
}

// If words need only move among `rounds` neighbouring threads, that many merges between neighbours sort them.
struct merge_plan {
    unsigned rounds = 0;          // the same in the whole team; 0 for the full network
    unsigned left = 0, right = 0; // the rounds in which words can cross each end of this thread
};

// With more rounds, the full network is quicker.
__device__ __forceinline__ unsigned most_rounds(const sort_group &group)
{
    const unsigned levels = bit_width(group.widest - 1);
    return levels * (levels + 5) / 7;
}

// `scratch` is 16-byte aligned, and has a word for each of the group's. A warp's team needs none.
template <class Team, unsigned Items>
__device__ __forceinline__ void sort_words(const Team &team, const sort_group &group, uint32_t (&words)[Items],
                                           uint32_t *scratch, const merge_plan &plan)
{
    static_assert(Items == 4 || Items == 8 || Items == 16 || Items == 32, "Items is 4, 8, 16 or 32");
    // With 32 items, the loop's own merge finishes a thread's sort, which keeps a kernel within the instruction cache.
    constexpr bool by_halves = Items == 32;
    if (group.works) {
        sort_runs<by_halves ? Items / 2 : Items>(words);
#pragma unroll
        for (unsigned i = 0; by_halves && i < Items / 4; i++) {
            const uint32_t word = words[i];
            words[i] = words[Items / 2 - 1 - i];
            words[Items / 2 - 1 - i] = word;
        }
    }
    unsigned merging = by_halves ? opaque(uint32_t{group.works}) : 0;
#pragma unroll 1
    for (unsigned run = 1, round = 0;; run *= plan.rounds ? 1 : 2, round += plan.rounds != 0) {
        if (merging)
            merge_bitonic<Items / 2>(words);
        if (plan.rounds ? round == plan.rounds : run >= group.widest)
            break;
        const unsigned odd = round % 2, partner = ((group.rank + odd) ^ (2 * run - 1)) - odd;
        // Two runs merge if there is a second, and in a plan of rounds, if words may have to cross between them.
        const bool wanted = plan.rounds ? round < ((group.rank + odd) % 2 ? plan.left : plan.right)
                                        : (group.rank & ~(2 * run - 1)) + run < group.size;
        merging = group.works && __any_sync(all_lanes, wanted);
        unsigned step = run / 2;
        if (Team::is_warp || (run < 32 && !odd)) {
            if (merging)
                exchange_in_warp<true, Team>(group, words, partner);
        } else {
            exchange_across_warps<true>(team, group, words, wanted ? partner : group.size, scratch);
#pragma unroll 1
            for (; step >= 32; step /= 2)
                exchange_across_warps<false>(team, group, words, group.rank ^ step, scratch);
        }
#pragma unroll 1
        for (; merging && step; step /= 2)
            exchange_in_warp<false, Team>(group, words, group.rank ^ step);
    }
}

} // namespace cudaprims::detail
