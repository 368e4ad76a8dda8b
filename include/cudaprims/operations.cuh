// The seven operations. Part of <cudaprims/device.cuh>.
//
// An operation maps each item once (|x|, x squared, or not at all) and combines the results. An initial value is
// combined as it is. Integer sums and products wrap; minimum, maximum and max_abs propagate NaN.
//
// In place of one, any `T op(T earlier, T later)` will do that is associative; it need not commute. It may also be
// called on the values of threads that do not count, and that result dropped. T is any trivially copyable type.
#pragma once

#include "detail/arch.cuh"
#include <type_traits>

namespace cudaprims
{

namespace detail
{

// The seven derive from this: they commute, and have an identity.
struct builtin_operation {
};
template <class Op> constexpr bool is_builtin = std::is_base_of_v<builtin_operation, Op>;

// Keeps a parameter out of type deduction, so that a plain 0 can start a scan of floats.
template <class T> using undeduced = typename std::enable_if<true, T>::type;

// Arithmetic in this type wraps, where that of T could overflow.
template <class T>
using wrapping = std::conditional_t<std::is_integral_v<T> && sizeof(T) <= 8,
                                    std::conditional_t<sizeof(T) <= 4, uint32_t, uint64_t>, T>;

template <class T> __device__ __forceinline__ T extreme(bool highest)
{
    static_assert(std::is_class_v<T> || (std::is_arithmetic_v<T> && sizeof(T) <= 8),
                  "the extremes of this type are unknown: use an operator of your own");
    if constexpr (std::is_same_v<T, bool>) {
        return highest;
    } else if constexpr (std::is_integral_v<T>) {
        const auto top = static_cast<T>(~uint64_t{0} >> (64 - 8 * sizeof(T) + std::is_signed_v<T>));
        return highest ? top : static_cast<T>(~top);
    } else {
        return static_cast<T>(highest ? __builtin_huge_valf() : -__builtin_huge_valf());
    }
}

template <class T> __device__ __forceinline__ T magnitude(T x)
{
    if constexpr (std::is_unsigned_v<T>)
        return x;
    else if constexpr (std::is_same_v<T, float>)
        return fabsf(x);
    else if constexpr (std::is_same_v<T, double>)
        return fabs(x);
    else
        return x <= T(0) ? static_cast<T>(wrapping<T>(0) - static_cast<wrapping<T>>(x)) : x;
}

template <bool Greatest, class T> __device__ __forceinline__ T better(T a, T b)
{
    if constexpr (std::is_same_v<T, float>)
        return Greatest ? max_or_nan(a, b) : min_or_nan(a, b);
    else if constexpr (std::is_integral_v<T>)
        return (Greatest ? b < a : a < b) ? a : b;
    else
        return (Greatest ? b < a : a < b) || !(a == a) ? a : b; // NOLINT(misc-redundant-expression): NaN
}

} // namespace detail

struct sum : detail::builtin_operation {
    template <class T> __device__ static T identity() { return T(0); }
    template <class T> __device__ static T map(T x) { return x; }
    template <class T> __device__ T operator()(T a, T b) const
    {
        return static_cast<T>(static_cast<detail::wrapping<T>>(a) + static_cast<detail::wrapping<T>>(b));
    }
};

struct product : detail::builtin_operation {
    template <class T> __device__ static T identity() { return T(1); }
    template <class T> __device__ static T map(T x) { return x; }
    template <class T> __device__ T operator()(T a, T b) const
    {
        return static_cast<T>(static_cast<detail::wrapping<T>>(a) * static_cast<detail::wrapping<T>>(b));
    }
};

struct minimum : detail::builtin_operation {
    template <class T> __device__ static T identity() { return detail::extreme<T>(true); }
    template <class T> __device__ static T map(T x) { return x; }
    template <class T> __device__ T operator()(T a, T b) const { return detail::better<false>(a, b); }
};

struct maximum : detail::builtin_operation {
    template <class T> __device__ static T identity() { return detail::extreme<T>(false); }
    template <class T> __device__ static T map(T x) { return x; }
    template <class T> __device__ T operator()(T a, T b) const { return detail::better<true>(a, b); }
};

// Integers compare as unsigned, so the magnitude of the most negative one wins, and is right when read as unsigned.
struct max_abs : detail::builtin_operation {
    template <class T> __device__ static T identity() { return T(0); }
    template <class T> __device__ static T map(T x) { return detail::magnitude(x); }
    template <class T> __device__ T operator()(T a, T b) const
    {
        if constexpr (std::is_integral_v<T>)
            return static_cast<T>(detail::better<true, std::make_unsigned_t<T>>(a, b));
        else
            return detail::better<true>(a, b);
    }
};

struct sum_abs : sum {
    template <class T> __device__ static T map(T x) { return detail::magnitude(x); }
};

struct sum_square : sum {
    // A plain product could be fused with one of the additions that it feeds and not with another.
    template <class T> __device__ static T map(T x)
    {
        if constexpr (std::is_same_v<T, float>)
            return __fmul_rn(x, x);
        else if constexpr (std::is_same_v<T, double>)
            return __dmul_rn(x, x);
        else
            return product{}(x, x);
    }
};

namespace detail
{

template <class Op> constexpr bool is_sum = std::is_base_of_v<sum, Op>;

// A sum that rounds, so that the order of its additions shows in the result.
template <class Op, class T> constexpr bool is_float_sum = is_sum<Op> && !std::is_integral_v<T>;

template <class Op, class T> __device__ __forceinline__ T mapped(T item)
{
    static_assert(!is_sum<Op> || !std::is_same_v<T, bool>, "a bool cannot hold a sum: convert it to an integer first");
    if constexpr (is_builtin<Op>)
        return Op::map(item);
    else
        return item;
}

template <class Op, class T> __device__ __forceinline__ T identity_of()
{
    static_assert(is_builtin<Op>, "an operator of your own needs an initial value");
    return Op::template identity<T>();
}

// The value that leaves every other as it is. That is the identity, except in a float sum: +0 would turn -0 into +0.
template <class Op, class T> __device__ __forceinline__ T neutral_of()
{
    if constexpr (is_float_sum<Op, T> && std::is_constructible_v<T, float>)
        return static_cast<T>(-0.0F);
    else
        return identity_of<Op, T>();
}

} // namespace detail

} // namespace cudaprims
