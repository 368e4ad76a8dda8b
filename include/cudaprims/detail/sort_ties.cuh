// Runs of neighbouring positions whose keys tie in the bits that were sorted so far.
#pragma once

#include "sort_spread.cuh"

namespace cudaprims::detail
{

// The greatest of a value from each working thread of a team.
template <class Team, class Word>
__device__ __forceinline__ uint32_t team_max(const Team &team, const sort_group &group, uint32_t value,
                                             extremes<Word> *of_warps)
{
    if constexpr (Team::is_warp) {
        return warp_max(value);
    } else {
        team.sync();
        return share_extremes(team, group, {0, value}, reinterpret_cast<extremes<uint32_t> *>(of_warps)).greatest;
    }
}

// Proxies that sort each run within its own positions. A run of n positions owns n << (32 - seat bits) values, which is
// room for a digit of the key above the item's index in the run. A seat numbers a thread's register in the whole team.
template <class Team, unsigned Items> struct tied_runs {
    static constexpr unsigned short_index_bits = 5;

    uint32_t heads; // bit j: a run starts at the thread's j-th position
    // Of the runs at its two ends: the start, and the bits of an index. They share a register through the network.
    unsigned entering_seat : 16, entering_bits : 8, leaving_bits : 8;

    __device__ static unsigned first_seat(const sort_group &group)
    {
        return (Team::is_warp ? lane_rank() : group.rank) * Items;
    }
    __device__ static unsigned digit_bits(unsigned seat_bits) { return 32 - seat_bits - short_index_bits; }
    __device__ static unsigned index_bits(unsigned length)
    {
        return length <= 1U << 5 ? 5 : length <= 1U << 10 ? 10 : 15;
    }

    // Finds the runs, and returns the merges that sort them.
    template <class Word>
    __device__ __forceinline__ merge_plan find(const Team &team, const sort_group &group, uint32_t ties,
                                               extremes<Word> *of_warps)
    {
        heads = ~ties & all_lanes >> (32 - Items);
        const unsigned own_seat = first_seat(group);
        // The nearest heads before and after this thread.
        const unsigned seats = (Team::is_warp ? 32 : group.size) * Items;
        const unsigned first_head = heads ? own_seat + __ffs(static_cast<int>(heads)) - 1 : seats;
        const unsigned last_head = heads ? own_seat + bit_width(heads) - 1 : 0;
        unsigned before = 0, after = seats;
        if (group.works) {
            const uint32_t lanes = __ballot_sync(all_lanes, heads);
            const uint32_t lower = lanes & ((1U << lane_rank()) - 1), higher = lanes & ~1U << lane_rank();
            const unsigned from_lower = shuffle(last_head, bit_width(lower) - 1);
            const unsigned from_higher = shuffle(first_head, __ffs(static_cast<int>(higher)) - 1);
            before = lower ? from_lower : before;
            after = higher ? from_higher : after;
        }
        if constexpr (!Team::is_warp) {
            team.sync();
            if (group.works) {
                const extremes<Word> own = {warp_min(first_head), warp_max(last_head)};
                if (lane_rank() == 0)
                    of_warps[group.rank / 32] = own;
            }
            team.sync();
#pragma unroll 1
            for (unsigned warp = 0; warp < group.size / 32; warp++) {
                before = max(before, warp < group.rank / 32 ? static_cast<unsigned>(of_warps[warp].greatest) : 0);
                after = min(after, warp > group.rank / 32 ? static_cast<unsigned>(of_warps[warp].least) : seats);
            }
        }

        const unsigned entering_end = heads ? first_head : after, leaving_seat = heads ? last_head : before;
        entering_seat = before;
        entering_bits = index_bits(entering_end - before);
        leaving_bits = index_bits(after - leaving_seat);
        merge_plan merges;
        merges.left = ties & 1 ? (entering_end - 1) / Items - before / Items + 1 : 0;
        merges.right = after > own_seat + Items ? (after - 1) / Items - leaving_seat / Items + 1 : 0;
        merges.rounds = team_max(team, group, max(max(merges.left, merges.right), 1U), of_warps);
        // A team's warps that have no long run sit rounds out, so it can afford more of them.
        return merges.rounds > (Team::is_warp ? 1 : 2) * most_rounds(group) ? merge_plan{} : merges;
    }

    // Calls `use(j, seat, bits)` with the start of the run that holds the thread's j-th position, and its index's bits.
    template <class Use> __device__ __forceinline__ void for_positions(const sort_group &group, Use use) const
    {
        const unsigned own_seat = opaque(first_seat(group));
        const uint32_t starts = opaque(heads);
        const unsigned last_start = bit_width(starts) - 1;
        unsigned seat = entering_seat, bits = entering_bits;
#pragma unroll
        for (unsigned j = 0; j < Items; j++) {
            seat = starts & 1U << j ? own_seat + j : seat;
            bits = starts & 1U << j ? (j == last_start ? leaving_bits : short_index_bits) : bits;
            use(j, seat, bits);
        }
    }

    template <class DigitAt>
    __device__ __forceinline__ void make_proxies(const sort_group &group, uint32_t (&proxies)[Items],
                                                 unsigned seat_bits, DigitAt digit_at) const
    {
        const uint32_t digit_mask = (1U << digit_bits(seat_bits)) - 1,
                       seat_weight = opaque((1U << (32 - seat_bits)) - 1);
        const unsigned own_seat = opaque(first_seat(group));
        for_positions(group, [&](unsigned j, unsigned seat, unsigned bits) {
            proxies[j] = seat * seat_weight + own_seat + j + ((digit_at(j) & digit_mask) << bits);
        });
    }
};

} // namespace cudaprims::detail
