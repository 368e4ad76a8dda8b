// Bare keys of one byte need not move: the counts tell the whole result.
#pragma once

#include "kernels/sort/move.cuh"
#include "kernels/span.cuh"

namespace cp
{

// Writes `length` keys from `begin` on. `ends` has the position at which each of the 256 digits ends among them.
__device__ __forceinline__ void fill_bytes(const cp_sort_params &params, uint64_t begin, unsigned length,
                                           const uint32_t *ends)
{
    const span keys(reinterpret_cast<uintptr_t>(params.keys[CP_OUTPUT]) + begin, 0, length);
    const auto flipped = static_cast<uint32_t>(params.order.sign ^ params.order.invert);
    const auto digit_at = [&](unsigned position) {
        unsigned digit = 0;
#pragma unroll
        for (unsigned step = 128; step; step /= 2)
            digit += ends[digit + step - 1] <= position ? step : 0;
        return digit;
    };
    for (unsigned index = keys.first_whole() + thread_index(); index < keys.end_whole(); index += block_threads()) {
        const unsigned position = index * sizeof(vector) - keys.skew;
        unsigned digit = digit_at(position);
        const uint32_t repeated = (digit ^ flipped) * 0x01010101U;
        vector filled = {{repeated, repeated, repeated, repeated}};
        // Each later digit that starts within the vector overwrites the rest of it.
        for (unsigned end = ends[digit]; end < position + sizeof(vector); end = ends[digit]) {
            digit = ends[digit + 1] > end ? digit + 1 : digit_at(end);
#pragma unroll
            for (unsigned word = 0; word < 4; word++) {
                const uint32_t later = __funnelshift_lc(0, ~0U, 8 * (max(end - position, 4 * word) - 4 * word));
                filled.words[word] = (filled.words[word] & ~later) | ((digit ^ flipped) * 0x01010101U & later);
            }
        }
        keys.vectors[index] = filled;
    }
    const unsigned loose = keys.loose_byte(thread_index());
    if (loose < keys.end)
        keys.bytes()[loose] = static_cast<uint8_t>(digit_at(loose - keys.skew) ^ flipped);
}

} // namespace cp
