// The carries of F64 sums and of products: numbers with a double's precision and a far wider range. A look-back
// combines dozens of them in a row while the tile waits, so their arithmetic has no branches.
#pragma once

#include "kernels/fold/packed.cuh"

namespace cp::fold
{

// Squares that keep their item's sign, so that the -0 that pads a sum stays -0. Real items are magnitudes by then. The
// product must not fuse with an addition: a scan adds each item twice, and needs the same bits.
template <class Number> __device__ __forceinline__ Number signed_square(Number item)
{
    if constexpr (sizeof(Number) == 4)
        return __fmul_rn(item, fabsf(item));
    else
        return __dmul_rn(item, fabs(item));
}

// A double's high word, read as a float, which has the double's sign and is in order with it. Most GPUs compare floats
// far faster than doubles. The float is infinite or NaN from 2^1017 up.
__device__ __forceinline__ float leading_float(double x)
{
    return bit_cast<float>(__double2hiint(x));
}

// Scaled accumulators, as in Blue's algorithm for a norm: large terms are added scaled down, and small ones apart,
// scaled up. Scaling by a power of two is exact, so terms of one kind give the bits of plain arithmetic.
struct scaled_sum {
    double large, small;

    scaled_sum() = default;
    __device__ scaled_sum(double large, double small) : large(large), small(small) {}
    __device__ scaled_sum(double term)
        : scaled_sum(fabsf(leading_float(term)) < leading_float(least_large)
                         ? scaled_sum(-0.0, __dmul_rn(term, small_root * small_root))
                         : scaled_sum(__dmul_rn(term, large_root * large_root), -0.0))
    {
    }

    // The signed square. No finite term can bring one of 2^1080 back into range, so greater ones are capped there.
    __device__ static scaled_sum square_of(double item)
    {
        if (fabs(item) < least_large_root)
            return {-0.0, signed_square(item * small_root)};
        return {signed_square((fabs(item) > 0x1p540 && cp_f64_is_finite(item) ? 0x1p540 : item) * large_root), -0.0};
    }

    // Rounds to a double, which is a monotone function of either accumulator.
    __device__ explicit operator double() const
    {
        return fma(large, 1 / (large_root * large_root), __dmul_rn(small, 1 / (small_root * small_root)));
    }

    __device__ cp_scaled common() const
    {
        return cp_scaled_add(cp_scaled_f64(large, 2 * large_shift), cp_scaled_f64(small, -2 * small_shift));
    }

    // The same sum in one accumulator, so that adding it to another cannot move that against its sign.
    __device__ scaled_sum merged() const
    {
        constexpr double ratio = large_root / small_root;
        return large == 0 ? *this : scaled_sum(fma(small, ratio * ratio, large), -0.0);
    }

private:
    // Items are scaled by these roots, and terms by their squares. That leaves room for 2^64 terms of any size, keeps
    // every bit of a large term normal, and loses only squares of which 2^64 would not add up to the least double.
    static constexpr int large_shift = 64, small_shift = 128;
    static constexpr double large_root = 0x1p-64, small_root = 0x1p128;
    static constexpr double least_large_root = 0x1p-384, least_large = least_large_root * least_large_root;
};

__device__ __forceinline__ scaled_sum operator+(scaled_sum a, scaled_sum b)
{
    return {a.large + b.large, a.small + b.small};
}

// Of a normal double.
__device__ __forceinline__ int exponent_of(double x)
{
    return (__double2hiint(x) >> 20 & 0x7ff) - 1023;
}

// value * 2^exponent, with a value from 1 up to 2 in magnitude unless it is zero, infinite or NaN.
struct scaled_product {
    double value;
    int64_t exponent;

    scaled_product() = default;
    __device__ scaled_product(double value, int64_t exponent) : value(value), exponent(exponent) {}
    __device__ scaled_product(double factor) : scaled_product(of_normal(factor))
    {
        if (__builtin_expect(exponent == -1023 || exponent == 1024, 0)) {
            const cp_scaled split = cp_scaled_split(cp_scaled_f64(factor, 0));
            *this = {split.value.f64, split.exponent};
        }
    }

    __device__ static scaled_product of_normal(double factor)
    {
        const auto high = static_cast<int>((__double2hiint(factor) & 0x800fffff) | 0x3ff00000);
        return {__hiloint2double(high, __double2loint(factor)), exponent_of(factor)};
    }

    __device__ bool has_exponent_within(unsigned limit) const
    {
        return static_cast<uint64_t>(exponent + limit) <= 2 * limit;
    }

    // For an exponent that a normal double can have.
    __device__ double plain() const { return value * cp_f64_power_of_two(static_cast<int>(exponent)); }

    __device__ explicit operator double() const
    {
        return __builtin_expect(has_exponent_within(1022), 1) ? plain() : cp_scaled_round(common()).f64;
    }

    __device__ cp_scaled common() const { return cp_scaled_f64(value, exponent); }
};

__device__ __forceinline__ scaled_product operator*(scaled_product a, scaled_product b)
{
    // Of the exponents of 1 to 4, only that of 2 and over lacks the lowest bit and has the highest.
    const double value = a.value * b.value;
    const int high = __double2hiint(value);
    const int excess = (high & 0x40100000) == 0x40000000;
    return {__hiloint2double(high - (excess << 20), __double2loint(value)), a.exponent + b.exponent + excess};
}

} // namespace cp::fold
