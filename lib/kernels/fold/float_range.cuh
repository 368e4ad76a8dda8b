// Keeps the parts of a float sum or product in range. Ordinary items are combined in plain arithmetic, a bounded number
// at a time, which can neither overflow nor vanish. Their totals go on in a type of wider range, the carry. The rare
// other items are combined in the carry's type from the start.
#pragma once

#include "kernels/fold/scaled.cuh"

namespace cp::fold
{

// -1, 0 or 1, as `a` is less than, equal to or greater than `b`.
__device__ __forceinline__ int compare(double a, double b)
{
    return (a > b) - (a < b);
}

__device__ __forceinline__ int compare(scaled_sum a, scaled_sum b)
{
    b = b.merged();
    const scaled_sum difference = (a.merged() + scaled_sum(-b.large, -b.small)).merged();
    return compare(difference.large != 0 ? difference.large : difference.small, 0.0);
}

__device__ __forceinline__ double carried_square(float item)
{
    return signed_square<double>(item);
}

__device__ __forceinline__ scaled_sum carried_square(double item)
{
    return scaled_sum::square_of(item);
}

template <class Number> __device__ __forceinline__ bool is_finite(Number x)
{
    return magnitude(x) < extreme<Number>(true);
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
// of range can stand as an infinity beside them.
template <unsigned Count, class Item> __device__ __forceinline__ bool are_ordinary_terms(Item item)
{
    using number = decltype(item(0));
    constexpr number largest = sizeof(number) == 8 ? 0x1p960 : 0x1p90;
    if constexpr (sizeof(number) == 8) {
        // A bound in floats settles the usual case.
        const float bound = tree<Count>(sum{}, [&](unsigned i) { return fabsf(leading_float(item(i))); });
        if (__builtin_expect(bound < leading_float(largest), 1))
            return true;
    }
    return none_above<Count>(item, largest);
}

// Whether the items' squares are ordinary terms, and not subnormal.
template <unsigned Count, class Item> __device__ __forceinline__ bool have_ordinary_squares(Item item)
{
    using number = decltype(item(0));
    constexpr bool is_double = sizeof(number) == 8;
    constexpr number least_root = is_double ? 0x1p-511 : 0x1p-63, largest_root = is_double ? 0x1p480 : 0x1p45;
    return none_above<Count>(item, largest_root) && none_tiny<Count>(item, least_root);
}

// Any product of up to 16 ordinary factors is a normal double, from 2^-960 to 2^960, unless one is zero or NaN.
template <unsigned Count, class Item> __device__ __forceinline__ bool are_ordinary_factors(Item item)
{
    using number = decltype(item(0));
    return none_above<Count>(item, number{0x1p60}) && none_tiny<Count>(item, number{0x1p-60});
}

// The product of any neighbours among 16 moderate factors has an exponent of at most 320 in magnitude. So it stays
// normal when it is multiplied by a number with an exponent of up to this.
constexpr unsigned moderate_room = 700;

template <unsigned Count, class Item> __device__ __forceinline__ bool are_moderate_factors(Item item)
{
    static_assert(Count <= 16);
    if constexpr (sizeof(item(0)) == 4) {
        // Zero and infinity are sticky, so a running product in floats that ends as neither has stayed within their
        // range. A product of neighbours is the ratio of two of its values.
        float running = item(0);
#pragma unroll
        for (unsigned i = 1; i < Count; i++)
            running *= item(i);
        return (running != 0) & is_finite(running);
    } else {
        // Doubling drops the sign, and the subtraction wraps a magnitude that is too small round to the top.
        const auto key = [](double x) { return 2 * static_cast<uint32_t>(__double2hiint(x)); };
        return tree<Count>(maximum{}, [&](unsigned i) { return key(item(i)) - key(0x1p-20); }) <
               key(0x1p20) - key(0x1p-20);
    }
}

// Whether a sum's carry loses no range as a plain number, even with ordinary terms added.
__device__ __forceinline__ bool is_plain(double carry)
{
    return carry == 0 || !(fabs(carry) < 0x1p-126 || fabs(carry) > 0x1p127);
}

__device__ __forceinline__ bool is_plain(scaled_sum carry)
{
    const double size = fabs(static_cast<double>(carry));
    return !(size > 0x1p1023) && (carry.small == 0 || !(size < 0x1p-1022));
}

// Rounds a sum's carry to a float. A subnormal one has too few bits to spare for a second rounding, to BF16, so for
// that it is rounded to odd, which makes the second rounding correct.
__device__ __forceinline__ float rounded_to_float(double carry, const cp_sink &sink)
{
    const auto nearest = static_cast<float>(carry);
    const auto bits = bit_cast<uint32_t>(nearest);
    if (__builtin_expect(sink.type != CUDAPRIMS_BF16 || bits & 0x7f800001, 1))
        return nearest;
    return bit_cast<float>(bits + compare(fabs(carry), fabsf(nearest)));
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
