/* The bits of the four floating-point types, and correctly rounded conversions between them. */
#ifndef CP_COMMON_FLOATS_H
#define CP_COMMON_FLOATS_H

#include "common/types.h"
#include <string.h>

#define CP_DEFINE_BIT_CAST(name, to, from)      \
    CUDAPRIMS_INLINE to name(from value)        \
    {                                           \
        to result;                              \
        memcpy(&result, &value, sizeof result); \
        return result;                          \
    }
CP_DEFINE_BIT_CAST(cp_f32_bits, uint32_t, float)
CP_DEFINE_BIT_CAST(cp_f64_bits, uint64_t, double)
CP_DEFINE_BIT_CAST(cp_f32_from_bits, float, uint32_t)
CP_DEFINE_BIT_CAST(cp_f64_from_bits, double, uint64_t)
#undef CP_DEFINE_BIT_CAST

#define CP_F64_SIGN (UINT64_C(1) << 63)
#define CP_F64_INFINITY UINT64_C(0x7ff0000000000000)

CUDAPRIMS_INLINE int cp_f64_is_finite(double value)
{
    return (cp_f64_bits(value) & CP_F64_INFINITY) != CP_F64_INFINITY;
}

/* Finite, and neither zero nor subnormal. */
CUDAPRIMS_INLINE int cp_f64_is_normal(double value)
{
    return (cp_f64_bits(value) << 1 >> 53) - 1 < 2046;
}

/* `exponent` is from -1022 to 1023. */
CUDAPRIMS_INLINE double cp_f64_power_of_two(int exponent)
{
    return cp_f64_from_bits((uint64_t)(exponent + 1023) << 52);
}

CUDAPRIMS_INLINE float cp_bf16_to_f32(uint16_t bits)
{
    return cp_f32_from_bits((uint32_t)bits << 16);
}

CUDAPRIMS_INLINE float cp_f16_to_f32(uint16_t bits)
{
    const uint32_t magnitude = bits & 0x7fffU;
    const uint32_t rebias = magnitude >= 0x7c00 ? 255 - 31 : 127 - 15;
    const uint32_t normal = (magnitude << 13) + (rebias << 23);
    const uint32_t subnormal = cp_f32_bits((float)magnitude * 0x1p-24F);
    return cp_f32_from_bits((magnitude < 0x400 ? subnormal : normal) | (uint32_t)(bits & 0x8000U) << 16);
}

/* The magnitude of a finite double is its significand times 2^(position - 1074). */
CUDAPRIMS_INLINE uint64_t cp_f64_significand(uint64_t bits)
{
    return (bits & ((UINT64_C(1) << 52) - 1)) | (uint64_t)((bits & CP_F64_INFINITY) != 0) << 52;
}

CUDAPRIMS_INLINE unsigned cp_f64_position(uint64_t bits)
{
    const unsigned exponent = (unsigned)(bits >> 52) & 0x7ffU;
    return exponent ? exponent - 1 : 0;
}

CUDAPRIMS_INLINE unsigned cp_float_fraction_bits(int type)
{
    if (type == CUDAPRIMS_F16 || type == CUDAPRIMS_BF16)
        return type == CUDAPRIMS_F16 ? 10 : 7;
    return type == CUDAPRIMS_F32 ? 23 : 52;
}

CUDAPRIMS_INLINE uint64_t cp_float_sign(int type)
{
    return UINT64_C(1) << ((8 * cp_type_of(type).size - 1) % 64);
}

CUDAPRIMS_INLINE uint64_t cp_float_nan(int type)
{
    return cp_type_of(type).infinity | UINT64_C(1) << (cp_float_fraction_bits(type) - 1);
}

/* The bits of the `type` nearest to leading * 2^(exponent - 63), ties to even. The top bit of `leading` is set, and
 * its lowest is set if any bit beyond it would be. */
CUDAPRIMS_INLINE uint64_t cp_float_round(int type, uint64_t leading, int exponent)
{
    const unsigned fraction_bits = cp_float_fraction_bits(type);
    const uint64_t infinity = cp_type_of(type).infinity;
    const int largest = (int)(infinity >> fraction_bits);
    const int biased = exponent + largest / 2;
    const int dropped = 63 - (int)fraction_bits + (biased < 1 ? 1 - biased : 0);
    if (biased >= largest)
        return infinity;
    if (dropped > 64)
        return 0;
    const uint64_t kept = leading >> (dropped - 1) >> 1;
    const uint64_t rest = leading << (64 - dropped);
    /* The leading bit, and any carry out of the fraction, count into the exponent. */
    return ((uint64_t)(biased < 1 ? 0 : biased - 1) << fraction_bits) + kept + (rest > CP_F64_SIGN - (kept & 1));
}

/* `type` is F16 or BF16. Rounds once, where a detour through F32 would round twice. */
CUDAPRIMS_INLINE uint16_t cp_half_from_f64(int type, double value)
{
    const uint64_t bits = cp_f64_bits(value);
    const uint64_t rounded = (bits & ~CP_F64_SIGN) > CP_F64_INFINITY
                                 ? cp_float_nan(type)
                                 : cp_float_round(type, bits << 11 | CP_F64_SIGN, (int)cp_f64_position(bits) - 1022);
    return (uint16_t)(rounded | (bits >> 63) << 15);
}

#endif
