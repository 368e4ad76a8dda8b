// Moves wide values once, after their keys were sorted with positions in their stead.
#pragma once

#include "kernels/sort/lists.cuh"
#include "kernels/sort/values.cuh"

namespace cp
{

struct position_route {
    uint64_t begin;
    const uint32_t *positions;
    uint32_t base;

    __device__ const uint32_t *word_at(unsigned place) const { return positions + begin + place; }
    __device__ unsigned origin(uint32_t word) const { return word - base; }
    __device__ static unsigned shift(uint32_t /* word */) { return 0; }
};

// Blocks start in order, so the values of short segments are read from L2 by neighbours in time.
__device__ __forceinline__ void gather_values(const cp_sort_params &params)
{
    if (!await_sorted_keys(params))
        return;
    const uint64_t begin = cp_segments_boundary(&params.segments, 0) + uint64_t{blockIdx.x} * CP_GATHER_SHARE;
    const uint64_t end = max(cp_segments_boundary(&params.segments, params.segments.count), begin);
    const warp_rows<CP_GATHER_SHARE / CP_COPY_BLOCK> rows(
        threadIdx.x / 32, static_cast<unsigned>(min(end - begin, uint64_t{CP_GATHER_SHARE})));
    move_wide_values(params, CP_INPUT, 0, CP_OUTPUT, rows,
                     position_route{begin, static_cast<const uint32_t *>(params.positions), params.segments.base});
}

} // namespace cp
