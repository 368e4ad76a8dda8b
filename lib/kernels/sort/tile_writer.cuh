// Writes a tile's items in a new order. Each lane fetches from the stage, so that the stores are coalesced.
#pragma once

#include "kernels/sort/tile_block.cuh"

namespace cp
{

// Writes the stage's items in the order of the sorter's words. Position p goes to `begin + target_of(p, word)`. An
// argsort that has no indices yet numbers the stage from `first_index`.
template <class Block, bool Widened, class TargetOf> struct tile_writer {
    static constexpr bool is_local = std::is_same_v<TargetOf, std::nullptr_t>; // every item goes to its position
    const cp_sort_params &params;
    bool with_keys;
    uint64_t first_index;
    unsigned from, to; // the buffers
    uint64_t begin;
    TargetOf target_of;

    // This lane has the first of the rows at `position`, and `rest` are left from there.
    template <int Rows, bool AreFull>
    __device__ __forceinline__ void write_rows(const uint32_t *first_word, unsigned position, int rest) const
    {
        const opaque_shared<const uint32_t> sorted(first_word);
        uint32_t labels[Rows];
        [[maybe_unused]] uint32_t targets[Rows];
#pragma unroll
        for (int row = 0; row < Rows; row++) {
            const uint32_t word = AreFull || 32 * row < rest ? sorted[padded(32) * row] : 0;
            labels[row] = word & label_mask;
            if constexpr (!is_local)
                targets[row] = target_of(position + 32 * row, word);
        }
        const auto write_array = [&](auto *array, auto fetch) {
            using unit = std::remove_pointer_t<decltype(array)>;
            unit *first = opaque_global(array + begin + (is_local ? position : 0)), fetched[Rows];
#pragma unroll
            for (int row = 0; row < Rows; row++)
                fetched[row] = static_cast<unit>(fetch(labels[row]));
#pragma unroll
            for (int row = 0; row < Rows; row++)
                if (AreFull || 32 * row < rest)
                    first[is_local ? 32 * row : targets[row]] = fetched[row];
        };
        if (with_keys)
            with_key<typename Block::word>(params, [&](auto key) {
                const auto *stage = reinterpret_cast<const key_slot<decltype(key), Widened> *>(Block::keys());
                write_array(static_cast<decltype(key) *>(params.keys[to]),
                            [&](unsigned label) { return stage[label]; });
            });
        if (params.value_units)
            with_unit<1, 8>(params.unit_bytes, [&](auto unit) {
                const auto *stage = reinterpret_cast<const slot_of<decltype(unit)> *>(Block::values());
                auto *values = static_cast<decltype(unit) *>(params.values[to]);
                if (!params.values[from]) {
                    if constexpr (sizeof unit > 1)
                        write_array(values, [&](unsigned label) { return first_index + label; });
                } else if (params.value_units == 1) {
                    write_array(values, [&](unsigned label) { return stage[label]; });
                }
            });
    }

    __device__ __forceinline__ void write_odd_values(const typename Block::sorter &sorter) const
    {
#pragma unroll 1
        for (unsigned position = thread_index(); position < sorter.count; position += block_threads()) {
            const uint32_t word = sorter.at(position);
            uint64_t target = begin + position;
            if constexpr (!is_local)
                target = begin + target_of(position, word);
            copy_units(params, static_cast<char *>(params.values[to]) + target * params.value_units * params.unit_bytes,
                       Block::values() + (word & label_mask) * params.value_slot_bytes);
        }
    }

    __device__ __forceinline__ void write(const typename Block::sorter &sorter) const
    {
        constexpr int together = is_local && sizeof(typename Block::word) == 4 ? Block::items : 8, few = 4;
        const unsigned first = sorter.group.rank / 32 * 32 * Block::items,
                       end = min(first + 32 * Block::items, sorter.count);
        unsigned top = first;
#pragma unroll 1
        for (; top + 32 * together <= end; top += 32 * together)
            write_rows<together, true>(&sorter.at(top) + lane_rank(), top + lane_rank(), 0);
#pragma unroll 1
        for (; top < end; top += 32 * few)
            write_rows<few, false>(&sorter.at(top) + lane_rank(), top + lane_rank(),
                                   static_cast<int>(end - top - lane_rank()));
        if (params.value_units > 1)
            write_odd_values(sorter);
        __syncwarp();
    }
};

// The index that an argsort gives the first item of a segment's tile.
__device__ __forceinline__ uint64_t first_index_of(const cp_sort_params &params, const cp_range &tile)
{
    return params.segments.base + (params.global_indices ? tile.begin : uint64_t{tile.number} * params.tile_length);
}

} // namespace cp
