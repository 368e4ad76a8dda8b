/* From sort keys to the 32-bit words that the sort counts or orders. */
#include "host/vector/lanes.h"

/* The test for floats is made once, outside the loops. */
#define ORDINALS(storage, bits)      \
    if (copy.infinity) {             \
        ORDINALS_LOOP(storage, bits) \
    } else {                         \
        ORDINALS_LOOP(storage, bits) \
    }
#define ORDINALS_LOOP(storage, bits)                                                                  \
    _Pragma("omp simd") for (size_t i = 0; i < count; i++)                                            \
    {                                                                                                 \
        ((uint##bits##_t *)ordinals)[i] = cudaprims_ordinal##bits(&copy, ((const storage *)keys)[i]); \
    }

void CP_VECTOR(ordinals)(void *ordinals, const void *keys, size_t key_size, const struct cudaprims_key_order *order,
                         size_t count)
{
    const struct cudaprims_key_order copy = *order;
    if (key_size == 1) {
        ORDINALS(uint8_t, 32)
    } else if (key_size == 2) {
        ORDINALS(uint16_t, 32)
    } else if (key_size == 4) {
        ORDINALS(uint32_t, 32)
    } else {
        ORDINALS(uint64_t, 64)
    }
}

CP_SPECIALISED bool ascends(const char *ordinals, unsigned size, size_t count)
{
    for (size_t at = size; at < count * size; at += VECTOR_BYTES)
        if (any_bit(LANEWISE(size, u, load(ordinals + at - size), >, load(ordinals + at))))
            return false;
    return true;
}

bool CP_VECTOR(ascends)(const void *ordinals, size_t key_size, size_t count)
{
    return key_size == 8 ? ascends(ordinals, 8, count) : ascends(ordinals, 4, count);
}

void CP_VECTOR(digits)(uint32_t *digits, const void *ordinals, size_t key_size, uint64_t least, unsigned shift,
                       size_t count)
{
    if (key_size == 8) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            digits[i] = (uint32_t)((((const uint64_t *)ordinals)[i] - least) >> shift);
    } else {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            digits[i] = (((const uint32_t *)ordinals)[i] - (uint32_t)least) >> shift;
    }
}

void CP_VECTOR(tag)(uint32_t *words, unsigned index_bits, const uint8_t *heads, size_t count)
{
    if (heads) {
#pragma omp simd
        for (uint32_t i = 0; i < CP_NETWORK_LEAST; i++)
            words[i] = (uint32_t)heads[i] << CP_HEAD_SHIFT | words[i] << index_bits | i;
        return;
    }
    for (uint32_t i = 0; i < count; i += VECTOR_BYTES / 4)
        UNALIGNED(vu32, words + i) = UNALIGNED(vu32, words + i) << index_bits | ((vu32)LANE_NUMBERS(32) + i);
}

bool CP_VECTOR(has_ties)(const uint32_t *sorted, unsigned index_bits, size_t count)
{
    vi32 ties = {};
    for (int32_t i = 1; i < (int32_t)count; i += VECTOR_BYTES / 4) {
        const vu32 differences = UNALIGNED(vu32, sorted + i) ^ UNALIGNED(vu32, sorted + i - 1);
        ties |= (differences >> index_bits == 0) & (LANE_NUMBERS(32) + i < (int32_t)count);
    }
    return any_bit((vector)ties);
}
