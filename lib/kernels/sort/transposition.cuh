// Odd-even transposition sort, which finishes words that are all close to their positions already. Here a thread has
// `Items` consecutive positions, and "pair j" is its j-th word and the one before that.
#pragma once

#include "kernels/sort/counting.cuh"

namespace cp
{

// Sorts every run of up to `Rounds` words, in registers. A thread also reads as many of each neighbour's words, which
// saves it a barrier in each round. Ends with a barrier.
template <unsigned Rounds, class Team, unsigned Items>
__device__ __forceinline__ void sort_short_runs(const word_sorter<Team, Items> &sorter)
{
    const sort_group &group = sorter.group;
    uint32_t words[Items + 2 * Rounds] = {};
    uint32_t *own = &sorter.at(group.first);
    if (group.items) {
        const uint32_t *before = &sorter.at(max(group.first, Rounds) - Rounds),
                       *after = &sorter.at(group.first + Items);
#pragma unroll
        for (unsigned j = 0; j < Rounds; j++) {
            words[j] = group.first ? before[j] : 0;
            words[Rounds + Items + j] = after[j];
        }
#pragma unroll
        for (unsigned j = 0; j < Items; j++)
            words[Rounds + j] = own[j];
#pragma unroll
        for (unsigned round = 0; round < Rounds; round++) {
#pragma unroll
            for (unsigned j = round; j + 1 < Items + 2 * Rounds - round; j += 2)
                compare(words[j], words[j + 1], j / 2);
        }
    }
    sorter.team.sync();
    if (group.items) {
#pragma unroll
        for (unsigned j = 0; j < Items; j++)
            own[j] = words[Rounds + j];
    }
    sorter.team.sync();
}

// Bit j: the thread has a pair j.
__device__ __forceinline__ uint32_t own_pairs(const sort_group &group)
{
    return group.items ? all_lanes >> (32 - group.items) & (group.rank ? all_lanes : ~1U) : 0;
}

// The pairs that descend, or that tie but for the bits of `ignored`.
template <class Team, unsigned Items>
__device__ __forceinline__ uint32_t find_doubtful_pairs(const word_sorter<Team, Items> &sorter, uint32_t ignored)
{
    const sort_group &group = sorter.group;
    uint32_t pairs = 0;
    if (group.items) {
        const uint32_t *own = &sorter.at(group.first);
        uint32_t before = sorter.at(max(group.first, 1U) - 1);
#pragma unroll
        for (unsigned j = 0; j < Items; j++) {
            const uint32_t word = own[j];
            if ((before | ignored) >= word)
                pairs |= 1U << j;
            before = word;
        }
    }
    return pairs & own_pairs(group);
}

// Swaps the doubtful pairs that are out of order, and the pairs that this upsets, in shared memory. If `may_give_up`,
// returns false where the words are too far from their positions for that to be quick, or a thread knows it
// `is_hopeless`. Ends with a barrier.
template <class Team, unsigned Items, class Precedes>
__device__ __forceinline__ bool settle(const word_sorter<Team, Items> &sorter, uint32_t doubtful, bool may_give_up,
                                       bool is_hopeless, Precedes precedes)
{
    constexpr unsigned most_phases = 14;               // about as long as two counting passes
    constexpr uint32_t edges = 1U | 1U << (Items - 1); // the pairs that another thread's swaps can upset
    if (!sorter.team.any(doubtful))
        return true;
    const uint32_t pairs = own_pairs(sorter.group);
    uint32_t pending = doubtful;
#pragma unroll 1
    for (unsigned phase = 0; phase < most_phases || !may_give_up; phase++) {
        const uint32_t turn = phase % 2 ? 0x55555555U : 0xaaaaaaaaU;
        uint32_t swapped = 0;
        for (uint32_t rest = pending & turn; rest;) {
            const unsigned j = bit_width(rest) - 1, position = sorter.group.first + j;
            rest ^= 1U << j;
            const uint32_t left = sorter.at(position - 1), right = sorter.at(position);
            if (precedes(right, left)) {
                sorter.at(position - 1) = right;
                sorter.at(position) = left;
                swapped |= 1U << j;
            }
        }
        pending = (pending | swapped << 1 | swapped >> 1 | edges) & pairs & ~turn;
        if (phase) {
            if (!sorter.team.any(swapped))
                return true;
        } else if (sorter.team.any(may_give_up && is_hopeless)) {
            break;
        }
    }
    return false;
}

// Makes sure that a counting pass was stable: words of a digit above a label then ascend.
template <class Team, unsigned Items>
__device__ __forceinline__ void ensure_stable(const word_sorter<Team, Items> &sorter)
{
    settle(sorter, find_doubtful_pairs(sorter, 0), false, false, [](uint32_t a, uint32_t b) { return a < b; });
}

} // namespace cp
