// Gives each part its buckets, its tiles and its tables.
#pragma once

#include "kernels/sort/sampler.cuh"

namespace cp
{

__device__ __forceinline__ void cut_into_tiles(const cp_sort_params &params, const barrier_team<true> &team,
                                               unsigned rank, cp_part &part, unsigned index)
{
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

    for (unsigned band = rank; band < bands; band += team.threads)
        params.bands[part.first_band + band] = {index, band};
    for (unsigned tile = rank; tile < part.tiles; tile += team.threads) {
        const uint64_t before = uint64_t{tile} * params.tile_length;
        params.tiles[part.first_tile + tile] = {
            part.begin + before, static_cast<uint32_t>(min(part.length - before, uint64_t{params.tile_length})), index};
    }
}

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
            const bool are_long = part.length > params.team_length / 8 * part.buckets; // so an error costs more
            const unsigned samples = max(part.buckets * (are_long ? 16 : 8), 256U);
            if ((samples <= CP_PIECE_UNIT) != in_teams)
                continue;
            sampler<Word> sample = {params,
                                    team,
                                    {seat.first_warp, 32 * CP_SAMPLE_ITEMS, sizeof(Word), 0},
                                    part,
                                    threadIdx.x & (team.threads - 1),
                                    min(samples, team.threads * CP_SAMPLE_ITEMS)};
            sample.choose_rule();
            cut_into_tiles(params, team, sample.rank, sample.part, index);
            sample.store_rule(part_tables(params, sample.part));
            team.sync();
        }
        __syncthreads();
    }
}

} // namespace cp
