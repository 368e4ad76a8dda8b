/* Doubles with a separate exponent, so that a part of a sum or product neither overflows nor vanishes. Each operation
 * rounds to 53 bits, to nearest, and so gives the bits of plain arithmetic wherever that stays in range. */
#ifndef CP_COMMON_SCALED_H
#define CP_COMMON_SCALED_H

#include "common/operations.h"

/* A running result: value * 2^exponent. The functions here take any such pair, and return one whose exponent is 0 if a
 * plain double holds it exactly. It is always 0 for integers, minima and maxima. */
struct cp_scaled {
    cp_wide value;
    int64_t exponent;
};

CUDAPRIMS_INLINE struct cp_scaled cp_scaled_of(cp_wide value)
{
    const struct cp_scaled scaled = {value, 0};
    return scaled;
}

CUDAPRIMS_INLINE struct cp_scaled cp_scaled_f64(double value, int64_t exponent)
{
    struct cp_scaled scaled;
    scaled.value.f64 = value;
    scaled.exponent = exponent;
    return scaled;
}

CUDAPRIMS_INLINE int64_t cp_clamp_exponent(int64_t exponent, int64_t limit)
{
    if (exponent < -limit)
        return -limit;
    return exponent > limit ? limit : exponent;
}

/* Whether it is zero, infinite or NaN, which no exponent changes. */
CUDAPRIMS_INLINE int cp_scaled_is_special(struct cp_scaled x)
{
    return x.value.f64 == 0 || !cp_f64_is_finite(x.value.f64);
}

/* As frexp(), but the value's magnitude is from 1 up to 2. */
CUDAPRIMS_INLINE struct cp_scaled cp_scaled_split(struct cp_scaled x)
{
    if (cp_scaled_is_special(x))
        return cp_scaled_of(x.value);
    if (!(x.value.u64 & CP_F64_INFINITY)) /* subnormal */
        x = cp_scaled_f64(x.value.f64 * 0x1p64, x.exponent - 64);
    x.exponent += (int64_t)((x.value.u64 & CP_F64_INFINITY) >> 52) - 1023;
    x.value.u64 = (x.value.u64 & ~CP_F64_INFINITY) | cp_f64_bits(1.0);
    return x;
}

/* The nearest plain value. */
CUDAPRIMS_INLINE cp_wide cp_scaled_round(struct cp_scaled x)
{
    if (x.exponent) {
        x = cp_scaled_split(x);
        /* One double cannot hold the whole factor. Its first half is exact, so only the second rounds. */
        const int exponent = (int)cp_clamp_exponent(x.exponent, 1100);
        x.value.f64 = x.value.f64 * cp_f64_power_of_two(exponent / 2) * cp_f64_power_of_two(exponent - exponent / 2);
    }
    return x.value;
}

/* The same number as a plain double if one holds it exactly, else split. */
CUDAPRIMS_INLINE struct cp_scaled cp_scaled_normalise(struct cp_scaled x)
{
    x = cp_scaled_split(x);
    const struct cp_scaled plain = cp_scaled_of(cp_scaled_round(x));
    const struct cp_scaled again = cp_scaled_split(plain);
    if (again.value.u64 == x.value.u64 && again.exponent == x.exponent)
        return plain;
    /* Only a product that is merged with itself again and again gets this far. Two exponents must add safely. */
    x.exponent = cp_clamp_exponent(x.exponent, INT64_C(1) << 61);
    return x;
}

CUDAPRIMS_INLINE struct cp_scaled cp_scaled_add(struct cp_scaled a, struct cp_scaled b)
{
    const double plain = a.value.f64 + b.value.f64;
    if (!(a.exponent | b.exponent) && cp_f64_is_finite(plain))
        return cp_scaled_f64(plain, 0);
    a = cp_scaled_split(a);
    b = cp_scaled_split(b);
    const int a_leads = b.value.f64 == 0 || (a.value.f64 != 0 && a.exponent >= b.exponent);
    const struct cp_scaled high = a_leads ? a : b, low = a_leads ? b : a;
    /* A term that lies 64 bits below the other changes nothing, however much lower it is. */
    const double aligned =
        low.value.f64 * cp_f64_power_of_two((int)cp_clamp_exponent(low.exponent - high.exponent, 64));
    return cp_scaled_normalise(cp_scaled_f64(high.value.f64 + aligned, high.exponent));
}

CUDAPRIMS_INLINE struct cp_scaled cp_scaled_multiply(struct cp_scaled a, struct cp_scaled b)
{
    const double plain = a.value.f64 * b.value.f64;
    if ((!(a.exponent | b.exponent) && cp_f64_is_normal(plain)) || cp_scaled_is_special(a) || cp_scaled_is_special(b))
        return cp_scaled_f64(plain, 0);
    a = cp_scaled_split(a);
    b = cp_scaled_split(b);
    return cp_scaled_normalise(cp_scaled_f64(a.value.f64 * b.value.f64, a.exponent + b.exponent));
}

/* As cp_wide_map(). */
CUDAPRIMS_INLINE struct cp_scaled cp_scaled_map(int op, enum cp_kind kind, cp_wide item)
{
    if (kind == CP_FLOAT && cp_op_map(op) == CP_MAP_SQUARE)
        return cp_scaled_multiply(cp_scaled_of(item), cp_scaled_of(item));
    return cp_scaled_of(cp_wide_map(op, kind, item));
}

/* As cp_wide_combine(). */
CUDAPRIMS_INLINE struct cp_scaled cp_scaled_combine(int op, enum cp_kind kind, struct cp_scaled earlier,
                                                    struct cp_scaled later)
{
    if (cp_op_adds_floats(op, kind))
        return cp_scaled_add(earlier, later);
    if (kind == CP_FLOAT && op == CUDAPRIMS_PRODUCT)
        return cp_scaled_multiply(earlier, later);
    return cp_scaled_of(cp_wide_combine(op, kind, earlier.value, later.value));
}

#endif
