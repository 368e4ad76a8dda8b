// Chooses each part's buckets from a sample of its keys, and cuts the part into tiles.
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
    const cp_sort_params &params;
    team_type team;
    team_memory<Word> memory;
    cp_part part;
    unsigned rank, samples;

    __device__ Word step() const { return ordinal_step<Word>(params.order); }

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
        return share_extremes(team, {rank, team.threads, team.threads, 0, 0}, found, memory.of_warps);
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

    __device__ __forceinline__ void set_scale(unsigned buckets)
    {
        part.buckets = buckets;
        part.scale.factor = static_cast<uint32_t>(
            (uint64_t{buckets} << (32 + CP_SCALE_FRACTION_BITS)) /
            (uint64_t{leading_bits(static_cast<Word>(part.scale.span | 1), part.scale.shift)} + 1));
    }

    // Sets it to equal shares of the range, if the samples fill those evenly.
    __device__ __forceinline__ bool try_scale(extremes<Word> seen)
    {
        part.rule = CP_BY_SCALE;
        part.scale.least = seen.least;
        part.scale.span = seen.greatest - seen.least;
        part.scale.shift = 8 * sizeof(Word) - bit_width(part.scale.span | 1);
        set_scale(part.buckets);
        uint32_t &pairs = memory.sorted[part.buckets]; // of samples that share a bucket
        for (unsigned bucket = rank; bucket <= part.buckets; bucket += team.threads)
            memory.sorted[bucket] = 0;
        team.sync();

        const bucket_rule<Word> rule(params, part, nullptr);
        unsigned own_pairs = 0, most = 0;
        for (unsigned sample = rank; sample < samples; sample += team.threads) {
            const unsigned earlier = atomicAdd(&memory.sorted[rule.by_scale(memory.stage[sample])], 1);
            own_pairs += earlier;
            most = max(most, earlier);
        }
        atomicAdd(&pairs, own_pairs);
        if (team.any(most >= 2 * samples / part.buckets + 8))
            return false;

        // In percent: the mean square of the buckets' sizes, over that of equal ones.
        const uint64_t crowding = uint64_t{200} * pairs * part.buckets / (samples * (samples - 1));

        if (crowding <= 102 && are_pieces() && part.buckets > params.aimed_buckets && params.level + 1 < params.levels)
            set_scale(static_cast<unsigned>(part.length / (params.team_length * 27 / 32)) + 1);
        return crowding <= 125;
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
        if (!try_values(seen) && !try_scale(seen)) {
            // Uneven keys also cost more on chip, and the more so the longer the piece. Bare keys scatter so cheaply
            // that more buckets pay a level earlier too.
            part.rule = CP_BY_SPLITTERS;
            const unsigned finer = min(min(4 * part.buckets, samples / 6), most_buckets_for(params, part.length));
            part.buckets =
                max(part.buckets,
                    are_pieces() || (sizeof(Word) == 4 && params.are_bare) ? min(finer, 4 * params.aimed_buckets) : 0);
        }
    }

    __device__ __forceinline__ void run(unsigned index)
    {
        choose_rule();
        cp_part &stored = params.parts[params.level % 2][index];
        part.tiles = static_cast<uint32_t>((part.length + params.tile_length - 1) / params.tile_length);
        part.to = cp_place_after(params.level + 1);
        const unsigned bands = (part.tiles + CP_BAND_TILES - 1) / CP_BAND_TILES;
        if (rank == 0) {
            part.first_band = atomicAdd(&params.counters->bands[params.level], bands);
            part.first_tile = atomicAdd(&params.counters->tiles[params.level], part.tiles);
            part.tables = atomicAdd(&params.counters->pool[params.level], cp_table_words(part.buckets, part.tiles));
            stored = part;
        }
        team.sync();
        part.first_tile = stored.first_tile;
        part.first_band = stored.first_band;
        part.tables = stored.tables;

        const part_tables tables(params, part);
        for (unsigned band = rank; band < bands; band += team.threads)
            params.bands[part.first_band + band] = {index, band};
        for (unsigned tile = rank; tile < part.tiles; tile += team.threads) {
            const uint64_t before = uint64_t{tile} * params.tile_length;
            params.tiles[part.first_tile + tile] = {
                part.begin + before, static_cast<uint32_t>(min(part.length - before, uint64_t{params.tile_length})),
                index};
        }
        if (part.rule == CP_BY_SPLITTERS)
            choose_splitters(tables);
        team.sync();
    }
};

// The whole block takes the parts whose sample is too large for the smallest team; then each of those takes its own.
template <class Word> __device__ __forceinline__ void sample_parts(const cp_sort_params &params)
{
    // The count is not admitted early: beside this kernel, it would inherit a multiprocessor with next to no L1.
    await_previous_kernel();
    const bool rows_are_parts = params.rows_unlisted && !params.level;
    const auto count =
        rows_are_parts ? static_cast<unsigned>(params.segments.count) : params.counters->parts[params.level];
    if (params.counters->refused)
        return;

#pragma unroll 1
    for (unsigned in_teams = 0; in_teams < 2; in_teams++) {
        using seat_type = team_seat<CP_SAMPLE_ITEMS>;
        const seat_type seat(in_teams ? 0 : seat_type::largest_class());
        const barrier_team<true> &team = seat.team;
        for (unsigned index = seat.first_index(blockIdx.x); index < count; index += seat.teams) {
            const cp_part &listed = params.parts[params.level % 2][index];
            cp_part part = {};
            part.begin = rows_are_parts ? index * params.segments.row_length : listed.begin;
            part.length = rows_are_parts ? params.segments.row_length : listed.length;
            part.buckets = buckets_for(params, part.length);
            const unsigned samples = max(part.buckets * (part.length > 1024 * part.buckets ? 16 : 8), 256U);
            if ((samples <= CP_PIECE_UNIT) == in_teams)
                sampler<Word>{params,
                              team,
                              {seat.first_warp, 32 * CP_SAMPLE_ITEMS, sizeof(Word), 0},
                              part,
                              threadIdx.x & (team.threads - 1),
                              min(samples, team.threads * CP_SAMPLE_ITEMS)}
                    .run(index);
        }
        __syncthreads();
    }
}

} // namespace cp
