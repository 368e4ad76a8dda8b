// Distributions, as functions of random bits.
#pragma once

#include "case.h"
#include <math.h>

// In (0, 1].
__device__ inline float unit_float(uint32_t bits)
{
    return float((bits >> 8) + 1) * 0x1p-24F;
}

// The Box-Muller transform.
__device__ inline float normal_float(uint64_t bits)
{
    return sqrtf(-2 * logf(unit_float(uint32_t(bits)))) * cosf(6.2831853F * unit_float(uint32_t(bits >> 32)));
}

// From 0 to `most`, which is under 2^32.
__device__ inline uint64_t up_to(uint64_t most, uint64_t bits)
{
    return (bits >> 32) * (most + 1) >> 32;
}

// Zipf's law: from 1 to 2^`octaves`, with probability inverse to the rank.
__device__ inline uint32_t zipf_rank(unsigned octaves, uint32_t bits)
{
    return uint32_t(exp2f(float(octaves) * unit_float(bits)));
}

// `width` is from 1 to 64.
__device__ inline uint64_t top_bits(uint64_t bits, unsigned width)
{
    return bits >> (64 - width);
}
