// Items that move once, straight to their positions, would overwrite others in place. So they start from a copy of the
// input, or, if they are few, end in the spare arrays and are copied back.
#pragma once

#include "kernels/sort/lists.cuh"
#include "kernels/span.cuh"

namespace cp
{

// By CP_COPY_BLOCK threads. The two arrays are aligned alike.
__device__ __forceinline__ void copy_chunk(const void *from, void *to, uint64_t first, uint64_t last)
{
    constexpr unsigned together = CP_COPY_BYTES / sizeof(vector) / CP_COPY_BLOCK;
    const auto count = static_cast<unsigned>(min(last - first, uint64_t{CP_COPY_BYTES}));
    const span source(reinterpret_cast<uintptr_t>(from) + first, 0, count);
    const span target(reinterpret_cast<uintptr_t>(to) + first, 0, count);
    const unsigned rank = threadIdx.x % CP_COPY_BLOCK, own = source.first_whole() + rank;
    const unsigned loose = source.loose_byte(rank);
    vector vectors[together] = {};
#pragma unroll
    for (unsigned i = 0; i < together; i++)
        if (own + i * CP_COPY_BLOCK < source.end_whole())
            vectors[i] = source.vectors[own + i * CP_COPY_BLOCK];
    if (loose < source.end)
        target.bytes()[loose] = source.bytes()[loose];
#pragma unroll
    for (unsigned i = 0; i < together; i++)
        if (own + i * CP_COPY_BLOCK < source.end_whole())
            target.vectors[own + i * CP_COPY_BLOCK] = vectors[i];
}

// Of the items from `begin` to `end`, copies the chunks from `chunk` on, `stride` apart, counted through the keys and
// then the values.
__device__ __forceinline__ void copy_items(const cp_sort_params &params, unsigned from, unsigned to, uint64_t begin,
                                           uint64_t end, uint64_t chunk, unsigned stride)
{
#pragma unroll 1
    for (unsigned of_values = 0; of_values < 2; of_values++) {
        void *const *arrays = of_values ? params.values : params.keys;
        const uint64_t size = of_values ? params.value_units * params.unit_bytes : params.key_bytes;
        const uint64_t chunks =
            arrays[from] && arrays[to] ? ((end - begin) * size + CP_COPY_BYTES - 1) / CP_COPY_BYTES : 0;
        for (; chunk < chunks; chunk += stride)
            copy_chunk(arrays[from], arrays[to], begin * size + chunk * CP_COPY_BYTES, end * size);
        chunk -= chunks;
    }
}

// The segments may yet prove faulty, and then any part of the arrays will do.
__device__ __forceinline__ void copy_segments(const cp_sort_params &params, unsigned from, unsigned to, unsigned chunk,
                                              unsigned stride)
{
    const cp_segments &segments = params.segments;
    const uint64_t end =
        min(cp_segment_begin(&segments, min(cp_segments_live(&segments), segments.count)), segments.items);
    copy_items(params, from, to, min(cp_segment_begin(&segments, 0), end), end, chunk, stride);
}

__device__ __forceinline__ void copy_input(const cp_sort_params &params)
{
    wait_for_previous_kernel();
    copy_segments(params, CP_INPUT, CP_SPARE, blockIdx.x, gridDim.x);
}

// Where a kernel that ends with copy_back() puts its items.
__device__ __forceinline__ unsigned result_buffer(const cp_sort_params &params)
{
    return params.in_place ? CP_SPARE : CP_OUTPUT;
}

// In place, the block that finishes last copies the results from the spare arrays to the output.
__device__ __forceinline__ void copy_back(const cp_sort_params &params)
{
    if (params.in_place && arrives_last(&params.counters->retired, gridDim.x))
        copy_segments(params, CP_SPARE, CP_OUTPUT, threadIdx.x / CP_COPY_BLOCK, blockDim.x / CP_COPY_BLOCK);
}

} // namespace cp
