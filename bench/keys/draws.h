/* Distributions, as functions of random bits. */
#ifndef BENCH_KEYS_DRAWS_H
#define BENCH_KEYS_DRAWS_H

#include <cudaprims/detail/inline.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>

/* SplitMix64's mixing function: one to one, so it also serves as a hash. */
CUDAPRIMS_INLINE uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* Random bits that depend only on the arguments, so that threads can draw them in any order. */
CUDAPRIMS_INLINE uint64_t hashed_bits(uint64_t stream, uint64_t index)
{
    return mix(stream * UINT64_C(0xd1342543de82ef95) + (index + 1) * UINT64_C(0x9e3779b97f4a7c15));
}

/* In (0, 1]. */
CUDAPRIMS_INLINE float unit_float(uint32_t bits)
{
    return (float)((bits >> 8) + 1) * 0x1p-24F;
}

/* The Box-Muller transform. */
CUDAPRIMS_INLINE float normal_float(uint64_t bits)
{
    return sqrtf(-2 * logf(unit_float((uint32_t)bits))) * cosf(6.2831853F * unit_float((uint32_t)(bits >> 32)));
}

/* From 0 to `most`, which is under 2^32. */
CUDAPRIMS_INLINE uint64_t up_to(uint64_t most, uint64_t bits)
{
    return (bits >> 32) * (most + 1) >> 32;
}

/* Zipf's law: from 1 to 2^`octaves`, with probability inverse to the rank. */
CUDAPRIMS_INLINE uint32_t zipf_rank(unsigned octaves, uint32_t bits)
{
    return (uint32_t)(exp2f((float)octaves * unit_float(bits)));
}

/* `width` is from 1 to 64. */
CUDAPRIMS_INLINE uint64_t top_bits(uint64_t bits, unsigned width)
{
    return bits >> (64 - width);
}

CUDAPRIMS_INLINE uint64_t low_bytes(uint64_t bits, size_t size)
{
    return bits & UINT64_MAX >> (64 - 8 * size) % 64;
}

#endif
