// A digit's pass over keys of 8 or 16 bits. So many fit a vector that they are counted from vectors, and a whole key
// fits beside an item's place, so that they need no stage.
#pragma once

#include "kernels/sort/scatter.cuh"
#include "kernels/span.cuh"

namespace cp
{

__device__ __forceinline__ unsigned digit_shift(const cp_sort_params &params)
{
    return bit_width(ordinal_step<uint32_t>(params.order) >> 1);
}

struct narrow_counts {
    uint32_t of[CP_MOST_DIGITS];
};

template <class Key>
__device__ __forceinline__ void count_digits(const cp_sort_params &params, const cp_tile &tile, uint32_t *counts)
{
    constexpr unsigned together = 4, per_vector = sizeof(vector) / sizeof(Key), per_word = 4 / sizeof(Key);
    const unsigned shift = digit_shift(params);
    const span keys(reinterpret_cast<uintptr_t>(static_cast<const Key *>(params.keys[params.from]) + tile.begin), 0,
                    tile.length * sizeof(Key));
#pragma unroll 1
    for (unsigned top = keys.first_whole() + threadIdx.x; top < keys.end_whole(); top += together * CP_NARROW_BLOCK) {
        vector vectors[together] = {};
#pragma unroll
        for (unsigned i = 0; i < together; i++)
            if (top + i * CP_NARROW_BLOCK < keys.end_whole())
                vectors[i] = keys.vectors[top + i * CP_NARROW_BLOCK];
#pragma unroll
        for (unsigned i = 0; i < together && top + i * CP_NARROW_BLOCK < keys.end_whole(); i++) {
            uint32_t ordinals[per_vector];
#pragma unroll
            for (unsigned j = 0; j < per_vector; j++)
                ordinals[j] = static_cast<Key>(vectors[i].words[j / per_word] >> 8 * sizeof(Key) * (j % per_word));
            cudaprims_key_order order = params.order;
            order.infinity = sizeof(Key) == 1 ? 0 : order.infinity;
            to_ordinals(order, ordinals);
#pragma unroll
            for (unsigned j = 0; j < per_vector; j++)
                atomicAdd(&counts[ordinals[j] >> shift], 1);
        }
    }
    const unsigned loose = keys.loose_byte(threadIdx.x);
    if (loose < keys.end && loose % sizeof(Key) == 0)
        atomicAdd(
            &counts[ordinal(params.order, uint32_t{*reinterpret_cast<const Key *>(keys.bytes() + loose)}) >> shift], 1);
}

// From the last tile to the first: the scatter starts with those that L2 still holds.
__device__ __forceinline__ void count_narrow_tiles(const cp_sort_params &params)
{
    take_turn();
    auto &counts = static_shared<narrow_counts>();
    for (auto index = static_cast<int>(params.counters->tiles[0] - 1 - blockIdx.x); index >= 0;
         index -= static_cast<int>(gridDim.x)) {
        const cp_tile tile = params.tiles[index];
        for (unsigned digit = threadIdx.x; digit < params.digit_buckets; digit += CP_NARROW_BLOCK)
            counts.of[digit] = 0;
        __syncthreads();
        const cp_part &part = params.parts[0][tile.part];
        uint32_t *stored = part_tables(params, part).tile_counts(index - part.first_tile);
        with_unit<1, 2>(params.key_bytes, [&](auto key) { count_digits<decltype(key)>(params, tile, counts.of); });
        __syncthreads();
        for (unsigned digit = threadIdx.x; digit < params.digit_buckets; digit += CP_NARROW_BLOCK)
            stored[digit] = counts.of[digit];
    }
}

// For scatter_tiles(). An item's tag is the ordinal that its key has when all bits ascend.
struct narrow_keys {
    using word = uint32_t;
    static constexpr bool are_narrow = true;
    const cp_sort_params &params;
    const warp_rows<CP_SPLIT_ITEMS> &rows;
    uint64_t begin;
    unsigned length;
    uint32_t mask, invert; // the digit's, in the high half of a word
    unsigned shift;
    uint32_t keys[CP_SPLIT_ITEMS];
    bool is_ambiguous = false; // a key is -0 or a NaN, whose tag does not tell its bits

    __device__ __forceinline__ narrow_keys(const cp_sort_params &params, const scatter_memory<word> & /* memory */,
                                           const warp_rows<CP_SPLIT_ITEMS> &rows, const cp_tile &tile,
                                           const cp_part & /* part */)
        : params(params), rows(rows), begin(tile.begin), length(tile.length),
          mask(static_cast<uint32_t>(params.order.mask) << 16),
          invert(static_cast<uint32_t>(params.order.invert) << 16), shift(16 + digit_shift(params))
    {
        with_unit<1, 2>(params.key_bytes, [&](auto key) {
            const auto *own =
                pinned_global(static_cast<const decltype(key) *>(params.keys[params.from]) + begin + rows.place(0));
            const auto present = static_cast<int>(pinned(rows.count - lane_rank()));
#pragma unroll
            for (int row = 0; row < CP_SPLIT_ITEMS; row++)
                keys[row] = 32 * row < present ? own[32 * row] : 0;
        });
    }

    __device__ void sync() { is_ambiguous = __syncthreads_or(is_ambiguous); }
    __device__ void load_rule(const part_tables & /* tables */) const {}
    __device__ uint32_t in_order(uint32_t tagged) const { return (tagged & (mask | 0xffff)) ^ invert; }
    __device__ unsigned bucket(uint32_t tagged) const { return ((tagged & mask) ^ invert) >> shift; }

    template <unsigned Count>
    __device__ __forceinline__ void classify(unsigned top, unsigned (&tags)[Count], unsigned (&buckets)[Count])
    {
#pragma unroll
        for (unsigned i = 0; i < Count; i++)
            tags[i] = keys[top + i];
        to_ordinals({params.order.sign, params.order.infinity, 0xffff, 0}, tags);
        if (params.order.infinity) {
#pragma unroll
            for (unsigned i = 0; i < Count; i++)
                is_ambiguous |= (keys[top + i] == 0x8000) | (tags[i] == 0xffff);
        }
        if (rows.count < 32 * CP_SPLIT_ITEMS) { // what lies past the tile's end stays there
#pragma unroll
            for (unsigned i = 0; i < Count; i++)
                tags[i] = rows.has(top + i) ? tags[i] : ~invert >> 16;
        }
#pragma unroll
        for (unsigned i = 0; i < Count; i++)
            buckets[i] = ((tags[i] & mask >> 16) ^ invert >> 16) >> (shift - 16);
    }

    template <class Route> __device__ __forceinline__ void write(unsigned to, Route route) const
    {
        if (is_ambiguous) {
            const uint16_t *input = static_cast<const uint16_t *>(params.keys[params.from]) + begin;
            rows.send(static_cast<uint16_t *>(params.keys[to]), route,
                      [&](unsigned origin) { return input[min(origin, length - 1)]; });
            return;
        }
        route.origin_mask = ~0U; // each fetch gets the tag too
        if (params.order.infinity) {
            rows.send(static_cast<uint16_t *>(params.keys[to]), route,
                      [&](uint32_t tagged) { return (tagged >> 31 ? tagged ^ 1U << 31 : ~tagged) >> 16; });
            return;
        }
        const auto sign = static_cast<uint32_t>(params.order.sign);
        with_unit<1, 2>(params.key_bytes, [&](auto key) {
            rows.send(static_cast<decltype(key) *>(params.keys[to]), route,
                      [&](uint32_t tagged) { return tagged >> 16 ^ sign; });
        });
    }
};

} // namespace cp
