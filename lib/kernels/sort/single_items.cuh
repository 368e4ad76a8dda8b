// Reads and moves items one at a time, where that is simpler and fast enough.
#pragma once

#include "kernels/sort/move.cuh"

namespace cp
{

template <class Word> __device__ __forceinline__ Word key_at(const cp_sort_params &params, uint64_t index)
{
    Word bits = 0;
    with_key<Word>(params, [&](auto key) { bits = static_cast<const decltype(key) *>(params.keys[CP_INPUT])[index]; });
    return bits;
}

// Moves an item from the input to buffer `to`; an argsort writes `index`. Several threads can share a wide value.
template <class Word>
__device__ __forceinline__ void move_item(const cp_sort_params &params, uint64_t origin, unsigned to, uint64_t target,
                                          uint64_t index, unsigned sharer, unsigned sharers)
{
    const bool moves_key = params.keys[to] && sharer == 0;
    const Word bits = moves_key ? key_at<Word>(params, origin) : 0;
    if (params.is_argsort) {
        with_unit<2, 8>(params.unit_bytes, [&](auto unit) {
            static_cast<decltype(unit) *>(params.values[to])[target] = static_cast<decltype(unit)>(index);
        });
    } else {
        with_unit<1, 16>(params.unit_bytes, [&](auto unit) {
#pragma unroll 1
            for (uint64_t i = sharer; i < params.value_units; i += sharers)
                static_cast<decltype(unit) *>(params.values[to])[target * params.value_units + i] =
                    static_cast<decltype(unit) *>(params.values[CP_INPUT])[origin * params.value_units + i];
        });
    }
    if (moves_key)
        with_key<Word>(params, [&](auto key) {
            static_cast<decltype(key) *>(params.keys[to])[target] = static_cast<decltype(key)>(bits);
        });
}

} // namespace cp
