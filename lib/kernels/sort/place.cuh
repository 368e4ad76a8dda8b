// Turns the tiles' counts into places, a band of tiles to a block. The block that finishes a part lists its buckets.
#pragma once

#include "kernels/sort/buckets.cuh"
#include <cudaprims/block.cuh>

namespace cp
{

// Replaces a column's counts by the sums of those above them, and returns the sum of all.
template <class Count> __device__ __forceinline__ Count sum_column(Count *column, unsigned rows, unsigned stride)
{
    constexpr unsigned together = 128 / sizeof(Count);
    Count sum = 0;
#pragma unroll 1
    for (unsigned top = 0; top < rows; top += together, column += together * stride) {
        Count counts[together];
#pragma unroll
        for (unsigned i = 0; i < together; i++)
            counts[i] = top + i < rows ? __ldcg(column + i * stride) : 0;
#pragma unroll
        for (unsigned i = 0; i < together; i++) {
            if (top + i < rows)
                column[i * stride] = sum;
            sum += counts[i];
        }
    }
    return sum;
}

// Whether the bucket can hold one ordinal only.
__device__ __forceinline__ bool is_settled(const cp_sort_params &params, const cp_part &part, const part_tables &tables,
                                           unsigned bucket)
{
    if (part.rule == CP_BY_VALUE)
        return (bucket > 0 || part.scale.least == 0) &&
               (bucket + 1 < part.buckets || part.scale.least + part.scale.span == params.order.mask);
    return part.rule == CP_BY_SPLITTERS &&
           tables.splitters[bucket] <=
               (bucket ? tables.splitters[bucket - 1] + ordinal_step<uint64_t>(params.order) : 0);
}

// Each thread lists one bucket.
__device__ __forceinline__ void list_bucket(const cp_sort_params &params, uint64_t begin, uint64_t length, bool settled)
{
    const unsigned next_level = params.level + 1;
    if (settled && cp_place_after(next_level) == CP_OUTPUT)
        length = 0;

    const bool is_cut = settled && length > params.team_length;
    enlist(params, begin, is_cut ? 0 : length, next_level, settled ? settled_piece : whole_piece);
    enlist_cut(params, begin, is_cut ? length : 0, params.team_length, next_level, settled_piece);
}

// Once every band is summed. A part that this one move sorts goes straight to the output, if that is not its input.
__device__ __forceinline__ void place_part(const cp_sort_params &params, cp_part &part, const part_tables &tables)
{
    auto &scratch = static_shared<cudaprims::block_scratch<uint64_t>>();
    uint64_t end = part.begin;
    for (unsigned first = 0; first < tables.buckets; first += blockDim.x) {
        const unsigned bucket = first + threadIdx.x;
        const bool exists = bucket < tables.buckets;
        const uint64_t length = exists ? sum_column(tables.band_counts(0) + bucket, tables.bands, tables.buckets) : 0;
        const uint64_t begin = cudaprims::block_exclusive_scan(scratch, length, cudaprims::sum{}, end, end);
        if (exists)
            tables.starts()[bucket] = begin;
        const bool settled = length <= 1 || is_settled(params, part, tables, bucket);
        if (params.pass_to != CP_NOWHERE ||
            (tables.buckets <= blockDim.x && params.level == 0 && !params.in_place && !__syncthreads_or(!settled))) {
            if (threadIdx.x == 0)
                part.to = params.pass_to == CP_SPARE ? CP_SPARE : CP_OUTPUT;
        } else {
            list_bucket(params, begin, length, settled);
        }
    }
}

__device__ __forceinline__ void place_band(const cp_sort_params &params, cp_part &part, unsigned band)
{
    const part_tables tables(params, part);
    const unsigned tiles = min(part.tiles - band * CP_BAND_TILES, unsigned{CP_BAND_TILES});
    for (unsigned bucket = threadIdx.x; bucket < tables.buckets; bucket += blockDim.x)
        tables.band_counts(band)[bucket] =
            sum_column(tables.tile_counts(band * CP_BAND_TILES) + bucket, tiles, tables.buckets);
    if (tables.bands == 1 || arrives_last(&part.bands_done, tables.bands))
        place_part(params, part, tables);
}

__device__ __forceinline__ void place_buckets(const cp_sort_params &params)
{
    take_turn();
    const unsigned count = params.counters->bands[params.level];
    for (unsigned index = blockIdx.x; index < count; index += gridDim.x) {
        const cp_band band = params.bands[index];
        place_band(params, params.parts[params.level % 2][band.part], band.number);
    }
}

} // namespace cp
