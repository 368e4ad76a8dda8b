// Which items a block or a warp works on, and their bytes in each array.
#pragma once

#include "kernels/bits.cuh"
#include "kernels/span.cuh"
#include "kernels/tile.h"

namespace cp
{

// Asks the cache for the elements from `first` to `last`, if they are no more than a tile's worth.
__device__ __forceinline__ void prefetch_elements(const void *array, unsigned size, uint64_t first, uint64_t last)
{
    if (first >= last || last - first > CP_TILE_THREADS * CP_RUN_BYTES)
        return;
    const span bytes(reinterpret_cast<uintptr_t>(array) + first * size, 0, (last - first) * size);
    if (bytes.end >= 32)
        prefetch(bytes.vectors + (bytes.skew != 0), bytes.end / 16 - (bytes.skew != 0));
}

// Positions count items from `origin`; those from `begin` to `end` are to be worked on.
struct item_range {
    uint64_t origin;
    unsigned begin, end;

    // A bit for each such item in the chunk at `position`.
    __device__ unsigned in_chunk(unsigned position) const
    {
        constexpr unsigned all = (1U << CP_CHUNK_ITEMS) - 1;
        const auto from = [&](unsigned bound) {
            return all << least<unsigned>(greatest(bound, position) - position, CP_CHUNK_ITEMS);
        };
        return from(begin) & ~from(end) & all;
    }

    __device__ bool cover(unsigned position, unsigned count) const
    {
        return position >= begin && position + count <= end;
    }

    // Their bytes in `array`, among the `count` positions from `position` on.
    __device__ span in_array(const void *array, unsigned size, unsigned position, unsigned count) const
    {
        const auto byte_of = [&](unsigned bound) { return least(greatest(bound, position) - position, count) * size; };
        return {reinterpret_cast<uintptr_t>(array) + (origin + position) * size, byte_of(begin), byte_of(end)};
    }
};

} // namespace cp
