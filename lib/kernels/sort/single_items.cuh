// Reads and moves items one at a time, where that is simpler and fast enough.
#pragma once

#include "kernels/sort/move.cuh"

namespace cp
{

template <class Word>
__device__ __forceinline__ Word key_at(const cp_sort_params &params, unsigned from, uint64_t index)
{
    Word bits = 0;
    with_key<Word>(params, [&](auto key) { bits = static_cast<const decltype(key) *>(params.keys[from])[index]; });
    return bits;
}

// An argsort's indices gain `index_shift`; in its input they are all 0. Several threads can share a wide value.
template <class Word>
__device__ __forceinline__ void move_item(const cp_sort_params &params, unsigned from, uint64_t origin, unsigned to,
                                          uint64_t target, uint64_t index_shift = 0, unsigned sharer = 0,
                                          unsigned sharers = 1)
{
    const bool moves_key = params.keys[to] && sharer == 0;
    const Word bits = moves_key ? key_at<Word>(params, from, origin) : 0;
    if (params.is_argsort) {
        with_unit<2, 8>(params.unit_bytes, [&](auto unit) {
            using index = decltype(unit);
            const index before = params.values[from] ? static_cast<index *>(params.values[from])[origin] : 0;
            static_cast<index *>(params.values[to])[target] = static_cast<index>(before + index_shift);
        });
    } else {
        with_unit<1, 16>(params.unit_bytes, [&](auto unit) {
#pragma unroll 1
            for (uint64_t i = sharer; i < params.value_units; i += sharers)
                static_cast<decltype(unit) *>(params.values[to])[target * params.value_units + i] =
                    static_cast<decltype(unit) *>(params.values[from])[origin * params.value_units + i];
        });
    }
    if (moves_key)
        with_key<Word>(params, [&](auto key) {
            static_cast<decltype(key) *>(params.keys[to])[target] = static_cast<decltype(key)>(bits);
        });
}

} // namespace cp
