// Scans of one chunk in a thread's registers. Each replaces the items by their scan, which goes on from `carry`, and
// from `start` at each of the `heads`, and leaves in `carry` what the next chunk goes on from.
#pragma once

#include "kernels/fold/chunk.cuh"

namespace cp::fold
{

// For integers and extremes, whose carry is a number, and for floats that are sure to stay in range.
template <bool Exclusive, class M>
__device__ __forceinline__ void scan_plainly(chunk<M> &numbers, typename M::number &carry, unsigned heads,
                                             typename M::number start)
{
#pragma unroll
    for (unsigned i = 0; i < CP_CHUNK_ITEMS; i++) {
        if (heads >> i & 1)
            carry = start;
        const auto before = carry;
        carry = typename M::op{}(before, numbers.items[i]);
        numbers.items[i] = Exclusive ? before : carry;
    }
}

// For floats of any size: every step is in the carry's type.
template <bool Exclusive, class M>
__device__ __forceinline__ void scan_as_carries(chunk<M> &numbers, typename M::carry &carry, unsigned heads,
                                                typename M::number start, const cp_sink &sink)
{
    replace_one_by_one(numbers.items, [&](typename M::number item, unsigned i) {
        const auto before = heads >> i & 1 ? typename M::carry(start) : carry;
        carry = typename M::op{}(before, numbers.widened(item));
        return M::narrowed(Exclusive ? before : carry, sink);
    });
}

// The products of ordinary factors are formed apart from the carry, which then scales each of them.
template <bool Exclusive>
__device__ __forceinline__ void scan_ordinary_factors(chunk<product_f64> &numbers, scaled_product &carry,
                                                      unsigned heads, double start)
{
    // One double cannot hold every carry. With the excess applied first, only the second factor can round a result.
    const auto fitting = static_cast<int>(cp_clamp_exponent(carry.exponent, 1022));
    const auto excess = static_cast<int>(cp_clamp_exponent(carry.exponent - fitting, 1022));
    double factor = carry.value * cp_f64_power_of_two(excess ? excess : fitting);
    double second_factor = cp_f64_power_of_two(excess ? fitting : 0);
    double upto = 1;
#pragma unroll
    for (unsigned i = 0; i < CP_CHUNK_ITEMS; i++) {
        if (heads >> i & 1) {
            factor = start;
            second_factor = upto = 1;
        }
        const double before = upto;
        upto *= numbers.items[i];
        numbers.items[i] = factor * (Exclusive ? before : upto) * second_factor;
    }
    carry = (heads ? scaled_product(start) : carry) * scaled_product(upto);
}

// Any of the three. A float sum is right in range and accuracy, but only monotone_sum.cuh gives the scan of one.
template <bool Exclusive, class M>
__device__ __forceinline__ void scan_chunk(chunk<M> &numbers, typename M::carry &carry, unsigned heads,
                                           typename M::number start, const cp_sink &sink)
{
    if constexpr (M::multiplies_floats) {
        if (numbers.is_ordinary)
            return scan_ordinary_factors<Exclusive>(numbers, carry, heads, start);
    }
    if constexpr (M::keeps_range)
        scan_as_carries<Exclusive>(numbers, carry, heads, start, sink);
    else
        scan_plainly<Exclusive>(numbers, carry, heads, start);
}

} // namespace cp::fold
