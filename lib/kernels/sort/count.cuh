// Counts each tile's keys by bucket.
#pragma once

#include "kernels/sort/buckets.cuh"

namespace cp
{

template <class Word> struct count_storage {
    uint32_t counts[CP_SPLIT_BLOCK + 1]; // the last is of what lies past the tile's end
    alignas(curve) Word tree[CP_SPLIT_BLOCK];
};

template <class Word>
__device__ __forceinline__ void count_tile(const cp_sort_params &params, const cp_tile &tile, unsigned index)
{
    constexpr unsigned together = 8;
    auto &storage = static_shared<count_storage<Word>>();
    const warp_rows<CP_SPLIT_ITEMS> rows(threadIdx.x / 32, tile.length);
    Word keys[CP_SPLIT_ITEMS / together][together];
    with_key<Word>(params, [&](auto key) {
        const auto *own =
            pinned_global(static_cast<const decltype(key) *>(params.keys[params.from]) + tile.begin + rows.place(0));
#pragma unroll
        for (unsigned row = 0; row < CP_SPLIT_ITEMS; row++)
            keys[row / together][row % together] = rows.has(row) ? own[32 * row] : 0;
    });

    const cp_part &part = params.parts[params.level % 2][tile.part];
    const part_tables tables(params, part);
    const bucket_rule<Word> rule(params, part, storage.tree);
    uint32_t *counts = tables.tile_counts(index - part.first_tile);
    rule.load_tree(params, tables, storage.tree);
    storage.counts[threadIdx.x] = 0;
    __syncthreads();

    const auto own = static_cast<int>(pinned(rows.count - lane_rank()));
#pragma unroll
    for (int top = 0; top < CP_SPLIT_ITEMS && 32 * top < rows.count; top += together) {
        unsigned buckets[together];
        rule.classify(params.order, keys[top / together], buckets);
#pragma unroll
        for (int i = 0; i < static_cast<int>(together); i++)
            atomicAdd(&storage.counts[32 * (top + i) < own ? buckets[i] : unsigned{CP_SPLIT_BLOCK}], 1);
    }
    __syncthreads();
    if (threadIdx.x < tables.buckets)
        counts[threadIdx.x] = storage.counts[threadIdx.x];
}

// From the last tile to the first: the scatter starts with those that L2 still holds.
template <class Word> __device__ __forceinline__ void count_tiles(const cp_sort_params &params)
{
    take_turn();
    const auto tile_at = [&](int index) { return index >= 0 ? params.tiles[index] : cp_tile{}; };
    const auto stride = static_cast<int>(gridDim.x);
    auto index = static_cast<int>(params.counters->tiles[params.level] - 1 - blockIdx.x);
    for (cp_tile next = tile_at(index); index >= 0; index -= stride) {
        const cp_tile tile = next;
        next = tile_at(index - stride);
        count_tile<Word>(params, tile, index);
    }
}

} // namespace cp
