// After the sort, copies the first k of each segment to its row, and fills up a short row.
#pragma once

#include "kernels/topk/rows.cuh"

namespace cp::topk
{

// A thread's columns of a row, which lie `lanes` apart from `top` on.
struct columns {
    using values = uint64_t[CP_TOPK_COPY_ITEMS];
    uint64_t top;
    unsigned lanes;

    // Calls `body(i, item)` for each column before `end` of the row that starts at item `first`, if there is an array.
    // Its items' size is settled once, so that all accesses are in flight together.
    template <class Body>
    __device__ __forceinline__ void visit(void *array, unsigned bytes, uint64_t first, uint64_t end, Body body) const
    {
        const unsigned reach = within_reach(end);
        if (array)
            with_unit<1, 8>(bytes, [&](auto unit) {
                auto *own = opaque_global(static_cast<decltype(unit) *>(array) + first + top);
#pragma unroll
                for (unsigned i = 0; i < CP_TOPK_COPY_ITEMS; i++)
                    if (i * lanes < reach)
                        body(i, own[i * lanes]);
            });
    }

    __device__ unsigned within_reach(uint64_t end) const
    {
        return least<uint64_t>(end - least(top, end), CP_TOPK_COPY_ITEMS * CP_TOPK_COPY_BLOCK);
    }

    __device__ __forceinline__ void load(values &to, void *array, unsigned bytes, uint64_t first, uint64_t end) const
    {
        visit(array, bytes, first, end, [&](unsigned i, auto item) { to[i] = item; });
    }

    __device__ __forceinline__ void store(const values &from, void *array, unsigned bytes, uint64_t first,
                                          uint64_t end) const
    {
        visit(array, bytes, first, end,
              [&](unsigned i, auto &item) { item = static_cast<std::remove_reference_t<decltype(item)>>(from[i]); });
    }
};

// Turns a candidate into a key and an index. After faulty offsets it may be anything, so its position is kept within
// the segment.
__device__ __forceinline__ void resolve_candidate(const cp_topk_params &params, bounds own, uint64_t &key,
                                                  uint64_t &index)
{
    const bool is_wide = params.key_bytes == 8;
    const auto position = static_cast<uint32_t>(is_wide ? index : key);
    const entry<uint64_t> found = {min(position, static_cast<uint32_t>(own.length - 1)), is_wide ? key : key >> 32};
    key = key_of(params, keys_from(params, params.keys, own.begin), found);
    index = first_index(params, own.begin) + found.position;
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
        const columns own = {index % slices * lanes * CP_TOPK_COPY_ITEMS + (threadIdx.x & (lanes - 1)), lanes};
        const bounds whole = bounds_of(params, live, segment);
        if (!whole.has_row)
            continue;
        columns::values keys, indices;
#pragma unroll
        for (unsigned i = 0; i < CP_TOPK_COPY_ITEMS; i++) {
            keys[i] = params.identity;
            indices[i] = no_index;
        }
        const bool has_candidates = params.begins != nullptr;
        const uint64_t first = has_candidates ? params.begins[segment] : whole.begin;
        const uint64_t kept = least(whole.length, params.k);
        own.load(keys, params.sorted.keys, has_candidates ? 8 : params.key_bytes, first, kept);
        own.load(indices, params.sorted.indices, has_candidates ? 4 : params.index_bytes, first, kept);
        if (has_candidates) {
#pragma unroll
            for (unsigned i = 0; i < CP_TOPK_COPY_ITEMS; i++)
                if (i * lanes < own.within_reach(kept))
                    resolve_candidate(params, whole, keys[i], indices[i]);
        }
        own.store(keys, params.out.keys, params.key_bytes, segment * params.k, params.k);
        own.store(indices, params.out.indices, params.index_bytes, segment * params.k, params.k);
    }
}

} // namespace cp::topk
