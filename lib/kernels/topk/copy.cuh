// After the sort, copies the first k of each segment to its row, and fills up a short row.
#pragma once

#include "kernels/topk/rows.cuh"

namespace cp::topk
{

struct result {
    uint64_t key, index;
};

// The sort had the keys themselves, and perhaps their indices.
__device__ __forceinline__ result sorted_result(const cp_topk_params &params, uint64_t at)
{
    return {params.out.keys ? load_key<uint64_t>(params, params.sorted.keys, at) : 0,
            params.out.indices ? cp_bits_load(params.sorted.indices, params.index_bytes, at) : 0};
}

// It had candidates. After faulty offsets these may be anything, so a position is kept within the segment.
__device__ __forceinline__ result candidate_result(const cp_topk_params &params, bounds own, uint64_t at)
{
    const uint64_t bits = static_cast<const uint64_t *>(params.sorted.keys)[at];
    entry<uint64_t> found = {static_cast<uint32_t>(bits), bits >> 32};
    if (params.key_bytes == 8)
        found = {static_cast<const uint32_t *>(params.sorted.indices)[at], bits};
    found.position = least<uint64_t>(found.position, own.length - 1);
    return {key_of(params, keys_from(params, params.keys, own.begin), found),
            first_index(params, own.begin) + found.position};
}

// A block takes a few short rows, or one slice of a long one.
__device__ __forceinline__ void copy_first(const cp_topk_params &params)
{
    wait_for_previous_kernel();
    const unsigned lanes = 1U << params.lane_bits, rows = CP_TOPK_COPY_BLOCK >> params.lane_bits;
    const uint64_t slices = cp_topk_row_slices(params.k, params.lane_bits);
    const uint64_t live = live_segments(params), tasks = (live + rows - 1) / rows * slices;
#pragma unroll 1
    for (uint64_t index = blockIdx.x; index < tasks; index += gridDim.x) {
        const uint64_t segment = index / slices * rows + (threadIdx.x >> params.lane_bits);
        const uint64_t top = index % slices * lanes * CP_TOPK_COPY_ITEMS + (threadIdx.x & (lanes - 1));
        const bounds own = bounds_of(params, live, segment);
        if (!own.has_row)
            continue;
        const uint64_t first = params.begins ? params.begins[segment] : own.begin;
        result results[CP_TOPK_COPY_ITEMS];
#pragma unroll
        for (unsigned i = 0; i < CP_TOPK_COPY_ITEMS; i++) {
            const uint64_t column = top + i * lanes;
            results[i] = column >= least(own.length, params.k) ? result{params.identity, no_index}
                         : params.begins                       ? candidate_result(params, own, first + column)
                                                               : sorted_result(params, first + column);
        }
#pragma unroll
        for (unsigned i = 0; i < CP_TOPK_COPY_ITEMS; i++)
            if (top + i * lanes < params.k)
                write_result(params, params.out, params.index_bytes, segment * params.k + top + i * lanes,
                             results[i].key, results[i].index);
    }
}

} // namespace cp::topk
