// Bare keys of one byte need not move: the counts tell the whole result.
#pragma once

#include "kernels/sort/narrow.cuh"

namespace cp
{

__device__ __forceinline__ void fill_tile(const cp_sort_params &params, const cp_tile &tile, const uint32_t *ends)
{
    const span keys(reinterpret_cast<uintptr_t>(params.keys[CP_OUTPUT]) + tile.begin, 0, tile.length);
    const auto flipped = static_cast<uint32_t>(params.order.sign ^ params.order.invert);
    const auto digit_at = [&](unsigned place) {
        unsigned digit = 0;
#pragma unroll
        for (unsigned step = CP_MOST_DIGITS / 2; step; step /= 2)
            digit += ends[digit + step - 1] <= place ? step : 0;
        return digit;
    };
    for (unsigned index = keys.first_whole() + threadIdx.x; index < keys.end_whole(); index += CP_NARROW_BLOCK) {
        const unsigned place = index * sizeof(vector) - keys.skew;
        unsigned digit = digit_at(place);
        const uint32_t repeated = (digit ^ flipped) * 0x01010101U;
        vector filled = {{repeated, repeated, repeated, repeated}};
        // Each later digit that starts within the vector overwrites the rest of it.
        for (unsigned end = ends[digit]; end < place + sizeof(vector); end = ends[digit]) {
            digit = ends[digit + 1] > end ? digit + 1 : digit_at(end);
#pragma unroll
            for (unsigned word = 0; word < 4; word++) {
                const uint32_t later = __funnelshift_lc(0, ~0U, 8 * (max(end - place, 4 * word) - 4 * word));
                filled.words[word] = (filled.words[word] & ~later) | ((digit ^ flipped) * 0x01010101U & later);
            }
        }
        keys.vectors[index] = filled;
    }
    const unsigned loose = keys.loose_byte(threadIdx.x);
    if (loose < keys.end)
        keys.bytes()[loose] = static_cast<uint8_t>(digit_at(loose - keys.skew) ^ flipped);
}

__device__ __forceinline__ void fill_tiles(const cp_sort_params &params)
{
    take_turn();
    auto &ends = static_shared<narrow_counts>(); // of each digit's keys, within the tile
    const unsigned tiles = params.counters->tiles[0];
    for (unsigned index = blockIdx.x; index < tiles; index += gridDim.x) {
        const cp_tile tile = params.tiles[index];
        const uint64_t *starts = part_tables(params, params.parts[0][tile.part]).starts();
        const uint64_t tile_end = tile.begin + tile.length;
        for (unsigned digit = threadIdx.x; digit < CP_MOST_DIGITS; digit += CP_NARROW_BLOCK) {
            const uint64_t end = digit + 1 < CP_MOST_DIGITS ? starts[digit + 1] : tile_end;
            ends.of[digit] = static_cast<uint32_t>(min(max(end, tile.begin), tile_end) - tile.begin);
        }
        __syncthreads();
        fill_tile(params, tile, ends.of);
        __syncthreads();
    }
    retire_counters(params);
}

} // namespace cp
