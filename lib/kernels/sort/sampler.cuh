// Chooses a part's buckets from a sample of its keys.
#pragma once

#include "kernels/sort/buckets.cuh"
#include "kernels/sort/seat.cuh"

namespace cp
{

__device__ __forceinline__ unsigned most_buckets_for(const cp_sort_params &params, uint64_t length)
{
    return max(static_cast<unsigned>(min(length / params.least_piece, uint64_t{params.most_buckets})),
               unsigned{CP_LEAST_BUCKETS});
}

// Few buckets make long runs, which scatter best. But on the last level, a piece must stay far from too long.
__device__ __forceinline__ unsigned buckets_for(const cp_sort_params &params, uint64_t length)
{
    const bool is_last = params.level + 1 == params.levels;
    const uint64_t one_level = uint64_t{params.most_buckets} * (params.team_length / 2);
    uint64_t aim = is_last ? min(params.aimed_piece, params.team_length * 15 / 64) : params.aimed_piece;
    if (!is_last && length > one_level) // another level follows, and neither should need all the buckets
        aim = max(min(2 * length / params.most_buckets, one_level * 7 / 8), uint64_t{params.aimed_part});
    const uint64_t buckets = min((length + aim - 1) / aim, uint64_t{most_buckets_for(params, length)});
    return max(static_cast<unsigned>(buckets), unsigned{CP_LEAST_BUCKETS});
}

template <class Word> struct sampler {
    using team_type = barrier_team<true>;
    static constexpr unsigned most_crowding = 125;
    const cp_sort_params &params;
    team_type team;
    team_memory<Word> memory;
    cp_part part;
    unsigned rank, samples;

    __device__ Word step() const { return ordinal_step<Word>(params.order); }

    __device__ sort_group whole_team() const { return {rank, team.threads, team.threads, 0, 0}; }

    __device__ bool are_pieces() const { return part.length / part.buckets <= params.team_length / 2; }

    // Puts the samples' ordinals on the stage.
    __device__ __forceinline__ extremes<Word> draw() const
    {
        constexpr unsigned together = 16;
        const uint64_t stride = part.length * 256 / samples;
        extremes<Word> found = {~Word{0}, 0};
        for (unsigned first = rank; first < samples; first += together * team.threads) {
            Word keys[together];
            with_key<Word>(params, [&](auto key) {
                const auto *all = static_cast<const decltype(key) *>(params.keys[params.from]) + part.begin;
#pragma unroll
                for (unsigned i = 0; i < together; i++)
                    keys[i] = all[cp_sample_place(stride, min(first + i * team.threads, samples - 1))];
            });
#pragma unroll
            for (unsigned i = 0; i < together; i++) {
                const Word sample = ordinal(params.order, keys[i]);
                found.include({sample, sample});
                if (first + i * team.threads < samples)
                    memory.stage[first + i * team.threads] = sample;
            }
        }
        return share_extremes(team, whole_team(), found, memory.of_warps);
    }

    // Sets the rule to a bucket for each ordinal, if there are few enough.
    __device__ __forceinline__ bool try_values(extremes<Word> seen)
    {
        const Word least = seen.least - (seen.least ? step() : 0);
        const Word span = seen.greatest + (seen.greatest < params.order.mask ? step() : 0) - least;
        const Word steps = span >> (bit_width(step() | !step()) - 1);
        if (steps >= most_buckets_for(params, part.length))
            return false;
        part.rule = CP_BY_VALUE;
        part.buckets = static_cast<unsigned>(steps) + 1;
        part.scale = cp_scale_by_value(least, span, bit_width(span), bit_width(steps), 8 * sizeof(Word));
        return true;
    }

    // Divides the range into `shares`.
    __device__ __forceinline__ void set_scale(Word least, Word span, unsigned shares)
    {
        const unsigned shift = 8 * sizeof(Word) - bit_width(span | 1);
        part.scale = {least, span, shift,
                      static_cast<uint32_t>((uint64_t{shares} << (32 + CP_SCALE_FRACTION_BITS)) /
                                            (uint64_t{leading_bits(span | 1, shift)} + 1))};
    }

    // It is drawn up at the first aligned place behind crowding()'s counts.
    __device__ curve &drawn_curve() const
    {
        constexpr unsigned first_word = CP_SPLIT_BLOCK + 2;
        static_assert(first_word + CP_SPLIT_BLOCK <= padded(CP_PIECE_UNIT));
        return *reinterpret_cast<curve *>(memory.sorted + first_word);
    }

    // In percent: the mean square of the buckets' sizes, over that of equal ones. Far more if one stands out.
    __device__ __forceinline__ unsigned crowding() const
    {
        uint32_t &pairs = memory.sorted[part.buckets]; // of samples that share a bucket
        for (unsigned bucket = rank; bucket <= part.buckets; bucket += team.threads)
            memory.sorted[bucket] = 0;
        team.sync();

        const bucket_rule<Word> rule(params, part, reinterpret_cast<const Word *>(&drawn_curve()));
        unsigned own_pairs = 0, most = 0;
        for (unsigned sample = rank; sample < samples; sample += team.threads) {
            Word ordinals[1] = {memory.stage[sample]};
            unsigned buckets[1];
            rule.by_position(ordinals, buckets);
            const unsigned earlier = atomicAdd(&memory.sorted[buckets[0]], 1);
            own_pairs += earlier;
            most = max(most, earlier);
        }
        atomicAdd(&pairs, own_pairs);
        if (team.any(most >= 2 * samples / part.buckets + 8))
            return ~0U;
        return static_cast<unsigned>(uint64_t{200} * pairs * part.buckets / (samples * (samples - 1)));
    }

    // Sets the rule to equal shares of the range, if the samples fill those evenly.
    __device__ __forceinline__ bool try_scale(extremes<Word> seen)
    {
        part.rule = CP_BY_SCALE;
        set_scale(seen.least, seen.greatest - seen.least, part.buckets);
        const unsigned percent = crowding();
        if (percent <= 102 && are_pieces() && part.buckets > params.aimed_buckets && params.level + 1 < params.levels) {
            part.buckets = static_cast<unsigned>(part.length / (params.team_length * 27 / 32)) + 1;
            set_scale(seen.least, seen.greatest - seen.least, part.buckets);
        }
        return percent <= most_crowding;
    }

    // Floats of both signs, or with a zero, leave nearly all of their range empty.
    __device__ __forceinline__ ordinal_gap<Word> find_sample_gap(extremes<Word> seen) const
    {
        const Word zero = ordinal(params.order, Word{0});
        if (!params.order.infinity || zero < seen.least || zero > seen.greatest)
            return {};
        extremes<Word> found = {~Word{0}, 0};
        for (unsigned sample = rank; sample < samples; sample += team.threads)
            found.include(distances(zero, memory.stage[sample]));
        found = share_extremes(team, whole_team(), found, memory.of_warps);
        return {zero > seen.least ? zero + found.greatest : zero, zero < seen.greatest ? zero + found.least + 1 : zero};
    }

    // Sets the rule to the samples' own distribution, if that is smooth. A search of few splitters is as quick.
    __device__ __forceinline__ bool try_curve(extremes<Word> seen)
    {
        if (part.buckets < 32)
            return false;
        const unsigned cells = curve::words_for(params, part.buckets) - curve::header_words;
        uint32_t *lines = drawn_curve().lines();
        for (unsigned cell = rank; cell < cells; cell += team.threads)
            lines[cell] = 0;
        const ordinal_gap<Word> gap = find_sample_gap(seen);
        part.rule = CP_BY_CURVE;
        set_scale(seen.least, seen.greatest - seen.least - (gap.end - gap.begin), cells);
        team.sync();

        const bucket_rule<Word> rule(params, part, nullptr);
        bool has_spike = false;
        for (unsigned sample = rank; sample < samples && !has_spike; sample += team.threads) {
            Word ordinals[1] = {memory.stage[sample]};
            gap.close(ordinals);
            has_spike =
                atomicAdd(&lines[rule.position(ordinals[0]) >> CP_SCALE_FRACTION_BITS], 1) > 32 * samples / cells;
        }
        if (team.any(has_spike))
            return false;
        if (uniform(rank / 32) == 0) {
            const auto buckets_of = [&](unsigned count) {
                return count * ((part.buckets << curve::fraction_bits) - 1) / samples;
            };
#pragma unroll 1
            for (unsigned first = 0, before = 0; first < cells; first += 32) {
                const unsigned cell = first + rank, own = cell < cells ? lines[cell] : 0;
                const unsigned upto = before + scan_lanes(own, cudaprims::sum{}), begin = buckets_of(upto - own);
                if (cell < cells)
                    lines[cell] = begin << 16 | (buckets_of(upto) - begin);
                before = shuffle(upto, 31);
            }
            if (rank == 0)
                drawn_curve() = {gap.begin, gap.end};
        }
        return crowding() <= most_crowding;
    }

    // Returns a function that gives the sample at each place of the order.
    __device__ __forceinline__ auto sort_samples() const
    {
        const sort_group group = group_of_team<CP_SAMPLE_ITEMS>(uniform(rank / 32), samples);
        const array_keys<Word> keys = {memory.stage, samples, group};
        if constexpr (sizeof(Word) == 4) {
            uint32_t words[CP_SAMPLE_ITEMS];
            keys.load(words, ~0U);
            sort_words(team, group, words, memory.sorted, {});
            for_own_slots<team_type, CP_SAMPLE_ITEMS>(group, memory.sorted,
                                                      [&](unsigned j, uint32_t &slot) { slot = words[j]; });
            team.sync();
            return [this](unsigned place) { return memory.sorted[padded(place)]; };
        } else {
            const cudaprims_key_order as_they_are = {0, 0, params.order.mask, 0};
            const order_finder<team_type, array_keys<Word>, CP_SAMPLE_ITEMS> finder = {team, group, keys, as_they_are,
                                                                                       memory};
            sort_history history;
            finder.run(history);
            return [this, mask = finder.label_mask()](unsigned place) {
                return memory.stage[memory.sorted[padded(place)] & mask];
            };
        }
    }

    // A key that two quantiles share gets a bucket to itself, which needs no more sorting.
    __device__ __forceinline__ void choose_splitters(const part_tables &tables) const
    {
        const auto sample_at = sort_samples();
        const auto quantile = [&](unsigned bucket) {
            return bucket + 1 < part.buckets ? sample_at((bucket + 1) * samples / part.buckets)
                                             : static_cast<Word>(params.order.mask);
        };
        for (unsigned bucket = rank; bucket < part.buckets; bucket += team.threads) {
            const Word own = quantile(bucket);
            const bool opens_run =
                bucket + 1 < part.buckets && quantile(bucket + 1) == own && (bucket ? quantile(bucket - 1) : 0) != own;
            tables.splitters[bucket] = opens_run ? own - step() : own;
        }
    }

    __device__ __forceinline__ void choose_rule()
    {
        if (params.digit_buckets) {
            part.rule = CP_BY_VALUE;
            part.buckets = params.digit_buckets;
            return;
        }
        const extremes<Word> seen = draw();
        if (try_values(seen) || try_scale(seen) || try_curve(seen))
            return;
        // Uneven keys also cost more on chip, and the more so the longer the piece. Bare keys scatter so cheaply
        // that more buckets pay a level earlier too.
        part.rule = CP_BY_SPLITTERS;
        const unsigned finer = min(min(4 * part.buckets, samples / 6), most_buckets_for(params, part.length));
        if (are_pieces() || (sizeof(Word) == 4 && params.are_bare))
            part.buckets = max(part.buckets, min(finer, 4 * params.aimed_buckets));
    }

    // Once the part has its tables.
    __device__ __forceinline__ void store_rule(const part_tables &tables) const
    {
        if (part.rule == CP_BY_SPLITTERS)
            choose_splitters(tables);
        else if (part.rule == CP_BY_CURVE)
            for (unsigned word = rank; word < curve::words_for(params, part.buckets); word += team.threads)
                reinterpret_cast<uint32_t *>(tables.splitters)[word] =
                    reinterpret_cast<uint32_t *>(&drawn_curve())[word];
    }
};

} // namespace cp
