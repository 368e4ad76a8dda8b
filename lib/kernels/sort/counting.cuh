// One pass of a counting sort in shared memory, which both the partitions and the on-chip sort are made of.
//
// A team sorts 32-bit words, each a digit above a label: the item's index on the stage. A warp holds `Items` rows of 32
// consecutive words. Each word takes its rank from an atomic addition to a 16-bit counter, a scan turns the counters
// into starts, and the words go to their positions, in the memory that held the counters.
//
// With a counter for each digit and warp the pass is stable, if the GPU serves the lanes of one instruction in order.
// Every GPU that we know does, but none promises to, so the callers check: see transposition.cuh.
#pragma once

#include "kernels/sort/move.cuh"
#include "kernels/team_sums.cuh"

namespace cp
{

constexpr unsigned label_bits = 13;
constexpr uint32_t label_mask = (1U << label_bits) - 1;
static_assert(CP_LONGEST_ONCHIP <= 1U << label_bits);

// Two counters share a word, since shared memory has no 16-bit atomics.
struct counter {
    unsigned word, half;
};

enum class counts_found { few, many, too_many };

// What a team has for sorting `count` words.
template <class Team, unsigned Items> struct word_sorter {
    // A thread scans an odd number of vectors, which is free of bank conflicts.
    static constexpr unsigned most_counter_words = CP_COUNTER_WORDS(Items);

    const Team &team;
    const sort_group &group;
    unsigned count;
    uint32_t *area; // cp_counting_words() for each warp
    uint32_t *of_warps;

    // The label of this thread's word in row 0. Row r has a word for it if 32 * r < rest().
    __device__ unsigned first_label() const { return opaque(group.rank / 32 * 32 * Items + lane_rank()); }
    __device__ int rest() const { return static_cast<int>(opaque(count - first_label())); }
    __device__ uint32_t &at(unsigned position) const { return area[padded(position)]; }

    // A digit's counters are neighbours. An odd number of words spreads a warp's digits over all banks.
    __device__ unsigned digit_words() const { return (group.size + 32) / 64 | 1; }
    __device__ unsigned most_digits() const { return most_counter_words * team.threads / digit_words(); }
    __device__ unsigned start_of(unsigned digit) const { return area[digit * digit_words()] & 0xffff; }

    // The fewest vectors for each thread that hold so many words.
    __device__ __forceinline__ unsigned vectors_for(unsigned words) const
    {
        unsigned vectors = 1;
#pragma unroll
        for (unsigned fewer = 1; 4 * fewer < most_counter_words; fewer += 2)
            vectors += words > 4 * fewer * team.threads ? 2 : 0;
        return vectors;
    }

    // The team has finished with the area. Ends with a barrier.
    __device__ __forceinline__ void clear(unsigned vectors) const
    {
#pragma unroll 1
        for (unsigned i = 0; i < vectors; i++)
            reinterpret_cast<uint4 *>(area)[i * team.threads + group.rank] = {};
        team.sync();
    }

    // A claim is a counter's offset in bytes, above the word's rank among those that share that counter.
    __device__ __forceinline__ static uint32_t claim(counter chosen, uint32_t found)
    {
        return __byte_perm(found, 4 * chosen.word + 2 * chosen.half, chosen.half ? 0x5432 : 0x5410);
    }

    // Absent words count in spare words past the counters, which is cheaper than a branch.
    template <class CounterOf>
    __device__ __forceinline__ void count_words(const uint32_t (&words)[Items], uint32_t (&claims)[Items],
                                                CounterOf counter_of) const
    {
        const unsigned spare = most_counter_words * team.threads + group.rank;
        const int present = rest();
#pragma unroll
        for (int row = 0; row < static_cast<int>(Items); row++) {
            counter chosen = counter_of(words[row]);
            chosen.word = 32 * row < present ? chosen.word : spare;
            claims[row] = claim(chosen, atomicAdd(&area[chosen.word], 1U << 16 * chosen.half));
        }
    }

    // Lanes take turns at one counter. Where neighbours have the same digit, the last of them counts for all, since its
    // rank in the run gives the run's length. The others count in their spare words: a branch would split the warp.
    template <class CounterOf>
    __device__ __forceinline__ void count_runs(const uint32_t (&words)[Items], uint32_t (&claims)[Items],
                                               CounterOf counter_of) const
    {
        constexpr int together = 4;
        const unsigned spare = most_counter_words * team.threads + group.rank, lane = lane_rank();
        const uint32_t lower_lanes = (1U << lane) - 1;
        const int present = rest();
#pragma unroll
        for (int top = 0; top < static_cast<int>(Items); top += together) {
            counter chosen[together];
            uint32_t lasts[together], found[together], in_run[together];
#pragma unroll
            for (int i = 0; i < together; i++) {
                chosen[i] = counter_of(words[top + i]);
                chosen[i].word = 32 * (top + i) < present ? chosen[i].word : spare;
                const unsigned next = __shfl_down_sync(all_lanes, chosen[i].word, 1);
                lasts[i] = __ballot_sync(all_lanes, next != chosen[i].word) | 1U << 31;
            }
#pragma unroll
            for (int i = 0; i < together; i++) {
                in_run[i] = lane - bit_width(lasts[i] & lower_lanes);
                found[i] = atomicAdd(&area[lasts[i] & (lower_lanes + 1) ? chosen[i].word : spare],
                                     (in_run[i] + 1) << 16 * chosen[i].half);
            }
#pragma unroll
            for (int i = 0; i < together; i++) {
                const unsigned last = __ffs(static_cast<int>(lasts[i] & ~lower_lanes)) - 1;
                claims[top + i] = claim(chosen[i], shuffle(found[i], last) + (in_run[i] << 16 * chosen[i].half));
            }
        }
    }

    // Calls `body(own[i], i)` for an odd number of vectors.
    template <class Body>
    __device__ __forceinline__ static void for_vectors(const uint4 *own, unsigned vectors, Body body)
    {
        body(own[0], 0);
#pragma unroll 1
        for (unsigned i = 1; i < vectors; i += 2) {
            const uint4 first = own[i], second = own[i + 1];
            body(first, i);
            body(second, i + 1);
        }
    }

    // Turns counts into starts. Starts and ends with a barrier. With `Many`, which is 2^k - 1, it also tells whether
    // any count exceeds that, and leaves the counts as they are if one exceeds `Most`, which is such a number too.
    template <unsigned Many = 0, unsigned Most = 0> __device__ __forceinline__ counts_found scan(unsigned vectors) const
    {
        uint4 *own = reinterpret_cast<uint4 *>(area) + vectors * group.rank;
        uint32_t both = 0, seen = 0;
        team.sync();
        for_vectors(own, vectors, [&](uint4 counts, unsigned /* i */) {
            both += counts.x + counts.y + counts.z + counts.w;
            seen |= counts.x | counts.y | counts.z | counts.w;
        });
        const team_sums sums =
            sum_over_team<Many != 0>(team, group.rank, both * 0x10001 >> 16, of_warps, seen & ~(Most * 0x10001));
        if (sums.any)
            return counts_found::too_many;
        uint32_t next = sums.before * 0x10001; // the next start, in both halves
        const auto to_starts = [&](uint32_t counts) {
            const uint32_t starts = next + (counts << 16);
            next = __byte_perm(starts + counts, 0, 0x3232);
            return starts;
        };
        for_vectors(own, vectors, [&](uint4 counts, unsigned i) {
            own[i] = {to_starts(counts.x), to_starts(counts.y), to_starts(counts.z), to_starts(counts.w)};
        });
        if constexpr (Many != 0)
            return team.any(seen & ~(Many * 0x10001)) ? counts_found::many : counts_found::few;
        team.sync();
        return counts_found::few;
    }

    // Puts each word at its position. The counters last until the first of its two barriers.
    __device__ __forceinline__ void scatter(const uint32_t (&words)[Items], uint32_t (&claims)[Items]) const
    {
        if (group.works) {
#pragma unroll
            for (unsigned row = 0; row < Items; row++)
                claims[row] = (claims[row] & 0xffff) +
                              *reinterpret_cast<const uint16_t *>(reinterpret_cast<char *>(area) + (claims[row] >> 16));
        }
        team.sync();
        if (group.works) {
            const int present = rest();
#pragma unroll
            for (int row = 0; row < static_cast<int>(Items); row++)
                if (32 * row < present)
                    at(claims[row]) = words[row];
        }
        // What a thread reads past the end, for its neighbours' words, comes after them all.
#pragma unroll
        for (unsigned top = 0; top < Items + 8; top += 32)
            if (group.rank < 32 && top + group.rank < Items + 8)
                at(count + top + group.rank) = ~0U;
        team.sync();
    }

    // A stable pass by `digit_of(word)`, which is below `digits`. `use_starts()` can ask start_of() about each digit.
    template <class DigitOf, class UseStarts>
    __device__ __forceinline__ void sort_by_digit(const uint32_t (&words)[Items], unsigned digits, DigitOf digit_of,
                                                  UseStarts use_starts) const
    {
        constexpr int fewest_runs = 20; // in a row of 32: with fewer, lanes wait longer than counting runs takes
        const unsigned stride = digit_words(), vectors = vectors_for(digits * stride), warp = group.rank / 32;
        const auto counter_of = [&](uint32_t word) { return counter{digit_of(word) * stride + warp / 2, warp % 2}; };
        uint32_t claims[Items] = {};
        clear(vectors);
        if (group.works) {
            const unsigned first = digit_of(words[0]);
            if (__popc(__ballot_sync(all_lanes, shuffle_up(first, 1) != first)) < fewest_runs)
                count_runs(words, claims, counter_of);
            else
                count_words(words, claims, counter_of);
        }
        scan(vectors);
        use_starts();
        scatter(words, claims);
    }

    // Reads the sorted words back by rows. Absent ones have any value.
    __device__ __forceinline__ void load_rows(uint32_t (&words)[Items]) const
    {
        const opaque_shared<const uint32_t> rows(&at(first_label()));
#pragma unroll
        for (unsigned row = 0; row < Items; row++)
            words[row] = rows[padded(32) * row];
    }
};

} // namespace cp
