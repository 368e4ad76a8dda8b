// A head start for a team's network. One counting pass into many small buckets leaves each word close to its position,
// and then a few merges between neighbouring threads finish the sort, however long the segment is.
#pragma once

#include "sort_ordinals.cuh"

namespace cudaprims::detail
{

// A spare word after every 32 lets a warp read rows, and each thread its own run, without bank conflicts.
__host__ __device__ constexpr unsigned padded(unsigned position)
{
    return position + position / 32;
}

// Calls `use(j, slot)` for each of the thread's positions in a padded array. Only in a warp's team, whose arrays are in
// shared memory, can a thread's run have a spare word inside it.
template <class Team, unsigned Items, class T, class Use>
__device__ __forceinline__ void for_own_slots(const sort_group &group, T *slots, Use use)
{
    const unsigned items = opaque(group.items);
    if constexpr (Team::is_warp) {
        const unsigned before_spare = opaque(32 - group.first % 32);
        const opaque_shared<T> early(slots + padded(group.first)), late(slots + padded(group.first) + 1);
#pragma unroll
        for (unsigned j = 0; j < Items; j++) {
            const opaque_shared<T> run = j < before_spare ? early : late;
            if (j < items)
                use(j, run[j]);
        }
    } else {
        T *run = slots + padded(group.first);
#pragma unroll
        for (unsigned j = 0; j < Items; j++)
            if (j < items)
                use(j, run[j]);
    }
}

// A team's scratch, 16-byte aligned. A warp's team needs only `sorted`.
template <class Word> struct sort_scratch {
    uint32_t *sorted;         // a word for each padded position
    uint32_t *counters;       // a word for every four positions, in the same allocation
    extremes<Word> *of_warps; // one for each warp
};

// One batch's keys are usually like those before, so a team that spread them in vain leaves out the next few.
struct sort_history {
    unsigned rests = 0;
};

template <class Team, class Word, unsigned Items> struct spreader {
    static constexpr unsigned own_buckets = Items / 4;
    struct alignas(own_buckets < 4 ? 4 * own_buckets : 16) own_counters {
        uint32_t of[own_buckets];
    };

    const Team &team;
    const sort_group &group;
    const sort_scratch<Word> &scratch;

    __device__ unsigned buckets() const { return own_buckets * group.size; }
    __device__ own_counters &counters() const { return reinterpret_cast<own_counters *>(scratch.counters)[group.rank]; }

    // An absent word counts in a spare word of `sorted`, which is cheaper than a branch.
    __device__ __forceinline__ uint32_t &counter(bool is_present, uint32_t measure, uint32_t scale) const
    {
        const auto spare = static_cast<int>(scratch.sorted - scratch.counters + padded(32) * (group.rank % Items) + 32);
        return scratch.counters[is_present ? static_cast<int>(__umulhi(measure, scale)) : spare];
    }

    // A barrier must come between this and spread().
    __device__ __forceinline__ void prepare() const
    {
        if (!Team::is_warp && group.works)
            counters() = {};
    }

    // Turns the counts into positions, and returns the greatest count.
    __device__ __forceinline__ unsigned scan_counts() const
    {
        own_counters own = {};
        uint32_t sum = 0, most = 0, position = 0;
        if (group.works) {
            own = counters();
#pragma unroll
            for (unsigned j = 0; j < own_buckets; j++) {
                sum += own.of[j];
                most = max(most, own.of[j]);
            }
            const uint32_t upto = scan_lanes(sum, cudaprims::sum{});
            most = warp_max(most);
            if (lane_rank() == 31)
                scratch.of_warps[group.rank / 32].least = most << 16 | upto;
            position = upto - sum;
        }
        team.sync();
#pragma unroll 1
        for (unsigned warp = 0; warp < group.size / 32; warp++) {
            const auto both = static_cast<uint32_t>(scratch.of_warps[warp].least);
            position += warp < group.rank / 32 ? both & 0xffff : 0;
            most = max(most, both >> 16);
        }
        if (group.works) {
#pragma unroll
            for (unsigned j = 0; j < own_buckets; j++) {
                position += own.of[j];
                own.of[j] = position - own.of[j];
            }
            counters() = own;
        }
        return most;
    }

    // Orders the thread's first `present` words by bucket, and returns the merges that finish the sort, unless
    // the network would be quicker. `measure(word)` ascends with the words, up to `top`, which is not small. If
    // `is_exact`, the words of a bucket are all equal.
    template <class Measure>
    __device__ __forceinline__ merge_plan spread(uint32_t (&words)[Items], unsigned present, Measure measure,
                                                 uint32_t top, sort_history &history, bool is_exact = false) const
    {
        if (Team::is_warp)
            return {};
        if (history.rests && !is_exact) {
            history.rests--;
            return {};
        }

        const auto scale = static_cast<uint32_t>(
            __fdividef(static_cast<float>(buckets()) * 0x0.ffffp32F, static_cast<float>(top) + 1));
        if (const unsigned count = opaque(present)) {
#pragma unroll
            for (unsigned j = 0; j < Items; j++)
                atomicAdd(&counter(j < count, measure(words[j]), scale), 1);
        }
        team.sync();
        const unsigned rounds = (scan_counts() + 2 * Items - 2) / Items; // the threads that a bucket can touch
        team.sync();
        if (rounds > most_rounds(group) && !is_exact) {
            history.rests = 4;
            return {};
        }

        if (const unsigned count = opaque(present)) {
            constexpr unsigned together = Items < 8 ? Items : 8;
            const unsigned again = opaque(scale);
#pragma unroll
            for (unsigned first = 0; first < Items; first += together) {
                unsigned positions[together];
#pragma unroll
                for (unsigned i = 0, j = first; i < together; i++, j++)
                    positions[i] = atomicAdd(&counter(j < count, measure(words[j]), again), 1);
#pragma unroll
                for (unsigned i = 0, j = first; i < together; i++, j++)
                    if (j < count)
                        scratch.sorted[padded(positions[i])] = words[j];
            }
        }
        team.sync();
#pragma unroll
        for (unsigned j = 0; j < Items; j++)
            words[j] = ~0U;
        for_own_slots<Team, Items>(group, scratch.sorted, [&](unsigned j, uint32_t slot) { words[j] = slot; });
        team.sync();
        return {rounds, rounds, rounds};
    }
};

} // namespace cudaprims::detail
