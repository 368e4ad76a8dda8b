// Keeps the parts of a float sum or product in range. Ordinary items are combined in plain arithmetic, a bounded number
// at a time, which can neither overflow nor vanish. Their totals go on in a type of wider range, the carry. The rare
// other items are combined in the carry's type from the start.
#pragma once

#include "kernels/fold/packed.cuh"

namespace cp::fold
{

// A carry for doubles: value * 2^exponent, as a cp_scaled, with the arithmetic of `Op`. A sum stays a plain double for
// as long as one holds it. A product is always split, with a value from 1 up to 2, as it seldom stays in range for
// long.
template <class Op> struct scaled {
    double value;
    int64_t exponent;

    scaled() = default;
    __device__ scaled(double value, int64_t exponent) : value(value), exponent(exponent) {}
    __device__ explicit scaled(cp_scaled x) : scaled(x.value.f64, x.exponent) {}
    __device__ scaled(double plain)
        : scaled(is_sum<Op> ? cp_scaled_f64(plain, 0) : cp_scaled_split(cp_scaled_f64(plain, 0)))
    {
    }

    __device__ cp_scaled common() const { return cp_scaled_f64(value, exponent); }
    __device__ explicit operator double() const { return cp_scaled_round(common()).f64; }
};

using scaled_sum = scaled<sum>;
using scaled_product = scaled<product>;

// The rare cases are calls, so that a kernel has one copy of each.
static __device__ __attribute__((noinline, unused)) scaled_sum add_out_of_range(scaled_sum a, scaled_sum b)
{
    if (!cp_f64_is_finite(a.value) || !cp_f64_is_finite(b.value))
        return a.value + b.value;
    return scaled_sum(cp_scaled_add(a.common(), b.common()));
}

static __device__ __attribute__((noinline, unused)) scaled_sum square_out_of_range(double item)
{
    return scaled_sum(cp_scaled_multiply(cp_scaled_f64(item, 0), cp_scaled_f64(fabs(item), 0)));
}

__device__ __forceinline__ scaled_sum operator+(scaled_sum a, scaled_sum b)
{
    const double plain = a.value + b.value;
    const bool is_finite = (__double2hiint(plain) & 0x7ff00000) != 0x7ff00000;
    return !(a.exponent | b.exponent) && is_finite ? scaled_sum(plain) : add_out_of_range(a, b);
}

__device__ __forceinline__ scaled_product operator*(scaled_product a, scaled_product b)
{
    // Of the exponents of 1 to 4, only that of 2 and over lacks the lowest bit and has the highest.
    const double value = a.value * b.value;
    const int high = __double2hiint(value);
    const int excess = (high & 0x40100000) == 0x40000000;
    return {__hiloint2double(high - (excess << 20), __double2loint(value)), a.exponent + b.exponent + excess};
}

// -1, 0 or 1, as `a` is less than, equal to or greater than `b`.
__device__ __forceinline__ int compare(double a, double b)
{
    return (a > b) - (a < b);
}

__device__ __forceinline__ int compare(scaled_sum a, scaled_sum b)
{
    return compare((a + scaled_sum(-b.value, b.exponent)).value, 0.0);
}

// Squares that keep their item's sign, so that the -0 that pads a sum stays -0. Real items are magnitudes by then. The
// product must not fuse with an addition: a scan adds each item twice, and needs the same bits.
template <class Number> __device__ __forceinline__ Number signed_square(Number item)
{
    if constexpr (sizeof(Number) == 4)
        return __fmul_rn(item, fabsf(item));
    else
        return __dmul_rn(item, fabs(item));
}

__device__ __forceinline__ double carried_square(float item)
{
    return signed_square<double>(item);
}

__device__ __forceinline__ scaled_sum carried_square(double item)
{
    return square_out_of_range(item);
}

// Whether none of item(0) to item(Count - 1) is greater than `high` in magnitude.
template <unsigned Count, class Item, class Number> __device__ __forceinline__ bool none_above(Item item, Number high)
{
    if constexpr (sizeof(Number) == 4) {
        const auto greater = [](float a, float b) { return fmaxf(fabsf(a), fabsf(b)); };
        return !(tree<Count>(greater, item) > high);
    } else {
        const auto either = [](bool a, bool b) -> bool { return a | b; };
        return !tree<Count>(either, [&](unsigned i) { return fabs(item(i)) > high; });
    }
}

// Whether all but the zeros are greater in magnitude than `low`, a power of two. Taking 1 from a magnitude's bits
// wraps zero round to the top, so one unsigned minimum tells.
template <unsigned Count, class Item, class Number> __device__ __forceinline__ bool none_tiny(Item item, Number low)
{
    const auto key = [](Number x) -> uint32_t { return (2 * bit_cast<bits_of<Number>>(x) - 1) >> (8 * sizeof x - 32); };
    return tree<Count>(minimum{}, [&](unsigned i) { return key(item(i)); }) > key(low);
}

// Ordinary terms lie so far below the largest number that 512 of them are lost in its rounding. So a carry that is out
// of range can stand as an infinity beside them. Ordinary squares are also not subnormal.
template <unsigned Count, class Item> __device__ __forceinline__ bool are_ordinary_terms(Item item, bool squares)
{
    using number = decltype(item(0));
    constexpr bool is_double = sizeof(number) == 8;
    constexpr number least_root = is_double ? 0x1p-511 : 0x1p-63, largest_root = is_double ? 0x1p480 : 0x1p45;
    return none_above<Count>(item, squares ? largest_root : largest_root * largest_root) &&
           (!squares || none_tiny<Count>(item, least_root));
}

// Any product of up to 16 ordinary factors is a normal double, from 2^-960 to 2^960, unless one is zero or NaN.
template <unsigned Count, class Item> __device__ __forceinline__ bool are_ordinary_factors(Item item)
{
    using number = decltype(item(0));
    return none_above<Count>(item, number{0x1p60}) && none_tiny<Count>(item, number{0x1p-60});
}

// Whether a sum's carry loses no range as a plain number, even with ordinary terms added.
__device__ __forceinline__ bool is_plain(double carry)
{
    return carry == 0 || !(fabs(carry) < 0x1p-126 || fabs(carry) > 0x1p127);
}

__device__ __forceinline__ bool is_plain(scaled_sum carry)
{
    return !carry.exponent && !(fabs(carry.value) > 0x1p1023);
}

// Rounds a sum's carry to a float. A subnormal one has too few bits to spare for a second rounding, to BF16, so for
// that it is rounded to odd, which makes the second rounding correct.
__device__ __forceinline__ float rounded_to_float(double carry, const cp_sink &sink)
{
    const auto nearest = static_cast<float>(carry);
    const auto bits = bit_cast<uint32_t>(nearest);
    if (sink.type != CUDAPRIMS_BF16 || bits & 0x7f800001 || nearest == carry)
        return nearest;
    return bit_cast<float>(fabs(carry) > fabsf(nearest) ? bits + 1 : bits - 1);
}

// Calls `visit` with each item and its index, and puts the result in the item's place. The items rotate through the
// first register, so a rare path need not be unrolled to stay out of local memory.
template <class Number, unsigned Count, class Visit>
__device__ __forceinline__ void replace_one_by_one(Number (&items)[Count], Visit visit)
{
#pragma unroll 1
    for (unsigned index = 0; index < Count; index++) {
        const Number result = visit(items[0], index);
#pragma unroll
        for (unsigned i = 0; i + 1 < Count; i++)
            items[i] = items[i + 1];
        items[Count - 1] = result;
    }
}

} // namespace cp::fold
