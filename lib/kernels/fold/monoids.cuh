// The operators of every fold kernel. A monoid is an associative operator with its type and identity, and a kernel is
// compiled once for each. There are few, because the planner reduces the rest to these with masks on the packed input:
// a minimum is the maximum of flipped bits, and an unsigned maximum is a signed one with the top bit flipped.
#pragma once

#include "kernels/fold/float_range.cuh"

namespace cp::fold
{

// Whether `later` is greater, where NaN is the greatest of all.
template <class Key> __device__ __forceinline__ bool beats(Key later, Key earlier)
{
    if constexpr (std::is_integral_v<Key>)
        return later > earlier;
    else
        return !(later <= earlier) && earlier == earlier; // NOLINT(misc-redundant-expression): NaN
}

// Positions fit 32 bits, but padding would keep the pair out of registers.
template <class Key, class Position = bits_of<Key>> struct located {
    Key key;
    Position position;
};

// Of two located keys in any order, the greater; or the earlier, if they tie.
struct first_best {
    template <class T> __device__ T operator()(T a, T b) const
    {
        const bool takes_b = beats(b.key, a.key) || (b.position < a.position && !beats(a.key, b.key));
        return {takes_b ? b.key : a.key, takes_b ? b.position : a.position};
    }
};

// Items become `number`s, a chunk combines them as `value`s, and a `carry` passes from chunk to chunk.
template <class Number, class Op, class Carry = Number> struct monoid {
    using number = Number;
    using value = Number;
    using carry = Carry;
    using op = Op;
    static constexpr bool locates = false;
    static constexpr bool takes_integers = false; // as floats
    static constexpr bool adds_floats = is_float_sum<Op, Number>;
    static constexpr bool multiplies_floats = std::is_same_v<Carry, scaled_product>;
    static constexpr bool keeps_range = adds_floats || multiplies_floats; // see float_range.cuh
    // Such a chunk is scanned in two halves: a chain of 16 floats and a few more roundings can be off by over 1e-6.
    static constexpr bool splits_chunks = adds_floats && sizeof(Number) == 4;

    // Adding -0 changes nothing, where +0 would change -0.
    __device__ static number neutral() { return is_sum<Op> ? -number{0} : Op::template identity<number>(); }
    __device__ static value identity() { return neutral(); }
    __device__ static value at(number item, unsigned) { return item; }

    // A carry as it passes to other ranges, from one whose positions count from item `origin`.
    using total = Carry;
    __device__ static total exported(carry own, uint64_t /* origin */) { return own; }

    __device__ static number narrowed(carry wide, const cp_sink &sink)
    {
        if constexpr (std::is_same_v<number, float> && adds_floats)
            return rounded_to_float(wide, sink);
        else
            return static_cast<number>(wide);
    }
};

struct first_greatest {
    template <class T> __device__ T operator()(T earlier, T later) const
    {
        const bool is_later = beats(later.key, earlier.key);
        return {is_later ? later.key : earlier.key, is_later ? later.position : earlier.position};
    }
};

// The position is an item's in its range. It stays `nowhere` until an item beats the lowest number.
template <class Number> struct locating : monoid<Number, maximum> {
    using value = located<Number>;
    using carry = value;
    using op = first_greatest;
    static constexpr bool locates = true;
    static constexpr uint32_t nowhere = UINT32_MAX;

    __device__ static value identity() { return {locating::neutral(), nowhere}; }
    __device__ static value at(Number item, unsigned position) { return {item, position}; }

    // Between ranges, a position counts from the start of the array.
    using total = located<Number, uint64_t>;
    __device__ static total exported(carry own, uint64_t origin) { return {own.key, origin + own.position}; }
};

// A float sum that also converts integer items. Only some kernels have that branch.
template <class Sum> struct converting : Sum {
    static constexpr bool takes_integers = true;
};

using sum_i32 = monoid<uint32_t, sum>;
using sum_i64 = monoid<uint64_t, sum>;
using product_i32 = monoid<uint32_t, product>;
using product_i64 = monoid<uint64_t, product>;
using max_i32 = monoid<int32_t, maximum>;
using max_i64 = monoid<int64_t, maximum>;
using sum_f32 = monoid<float, sum, double>; // a chain of floats would drift
using sum_f64 = monoid<double, sum, scaled_sum>;
using product_f64 = monoid<double, product, scaled_product>; // for every float: each factor adds a rounding error
using max_f32 = monoid<float, maximum>;
using max_f64 = monoid<double, maximum>;
using argmax_i32 = locating<int32_t>;
using argmax_i64 = locating<int64_t>;
using argmax_f32 = locating<float>;
using argmax_f64 = locating<double>;

} // namespace cp::fold
