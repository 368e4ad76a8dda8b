// Scans and reductions across a warp. Part of <cudaprims/device.cuh>.
//
// A warp is divided into groups of `Width` lanes, a power of two up to 32, which work apart and need not run
// together. Every lane of a group makes the call, though its last ones may have returned or lie past the block's end.
// A total or a reduction then needs `valid`: only the group's first `valid` lanes count, at least one.
#pragma once

#include "operations.cuh"

namespace cudaprims
{

namespace detail
{

template <unsigned Width> __device__ __forceinline__ unsigned group_mask()
{
    static_assert(Width >= 1 && Width <= 32 && (Width & (Width - 1)) == 0, "Width is 1, 2, 4, 8, 16 or 32");
    return Width == 32 ? all_lanes : all_lanes >> (32 - Width) << (lane_rank() & ~(Width - 1));
}

template <class T, class Move> __device__ __forceinline__ T move_words(T value, Move move)
{
    uint32_t words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof(T));
#pragma unroll
    for (unsigned i = 0; i < sizeof words / 4; i++) // by pointer, four words would go through local memory
        words[i] = move(words[i]);
    memcpy(static_cast<void *>(&value), words, sizeof(T));
    return value;
}

template <unsigned Width = 32, class T>
__device__ __forceinline__ T shuffle(T value, unsigned lane, unsigned mask = all_lanes)
{
    return move_words(value, [=](uint32_t word) { return __shfl_sync(mask, word, static_cast<int>(lane), Width); });
}

template <unsigned Width = 32, class T>
__device__ __forceinline__ T shuffle_up(T value, unsigned distance, unsigned mask = all_lanes)
{
    return move_words(value, [=](uint32_t word) { return __shfl_up_sync(mask, word, distance, Width); });
}

template <unsigned Width = 32, class T>
__device__ __forceinline__ T shuffle_xor(T value, unsigned bits, unsigned mask = all_lanes)
{
    return move_words(value, [=](uint32_t word) { return __shfl_xor_sync(mask, word, static_cast<int>(bits), Width); });
}

// A step of Sklansky's scan joins two halves of `half` lanes. Returns the value of the lower half's last lane.
template <class T> __device__ __forceinline__ T last_of_lower_half(T value, unsigned half, unsigned mask = all_lanes)
{
    return move_words(value, [=](uint32_t word) {
        return __shfl_sync(mask, word, static_cast<int>(half - 1), static_cast<int>(2 * half));
    });
}

// Sklansky's scan: at each step, the upper half of a group adds the finished total of the lower half, as rounded, to
// its own finished scan. Rounding is monotone, so a float sum in this order never moves against an item's sign. The
// usual order (Kogge-Stone) gives neighbouring lanes unrelated roundings. `on_term` sees what this lane adds.
template <unsigned Width = 32, class T, class Op, class OnTerm>
__device__ __forceinline__ T scan_lanes_nested(T value, Op op, unsigned mask, OnTerm on_term)
{
#pragma unroll
    for (unsigned half = 1; half < Width; half *= 2) {
        const T lower = last_of_lower_half(value, half, mask);
        if (lane_rank() & half) {
            value = op(lower, value);
            on_term(lower);
        }
    }
    return value;
}

// The functions of this namespace combine values that are already mapped.
template <unsigned Width = 32, class T, class Op>
__device__ __forceinline__ T scan_lanes(T value, Op op, unsigned mask = all_lanes)
{
    if constexpr (is_float_sum<Op, T>) {
        return scan_lanes_nested<Width>(value, op, mask, [](T) {});
    } else {
#pragma unroll
        for (unsigned distance = 1; distance < Width; distance *= 2) {
            if constexpr (is_sum<Op> && std::is_same_v<wrapping<T>, uint32_t>) {
                value = static_cast<T>(add_lower_lane(static_cast<uint32_t>(value), distance, Width, mask));
            } else {
                const T lower = shuffle_up<Width>(value, distance, mask);
                // The lowest lanes get their own value back, which does not change an extreme.
                if (std::is_same_v<Op, minimum> || std::is_same_v<Op, maximum> || lane_rank() % Width >= distance)
                    value = op(lower, value);
            }
        }
        return value;
    }
}

// `before` combined with the lower lanes' values, given the inclusive scan `upto` of `value`.
template <unsigned Width = 32, class T, class Op>
__device__ __forceinline__ T exclude_own(T before, T upto, T value, Op op, unsigned mask = all_lanes)
{
    if constexpr (is_sum<Op> && std::is_integral_v<T>) {
        return op(before, static_cast<T>(static_cast<wrapping<T>>(upto) - static_cast<wrapping<T>>(value)));
    } else {
        const T lower = shuffle_up<Width>(upto, 1, mask);
        return lane_rank() % Width ? op(before, lower) : before;
    }
}

// Returns the sum of a whole warp's lower lanes, and leaves the warp's total in `value`. Ever larger groups swap their
// totals. That takes twice the additions of Sklansky's scan and gives its bits, but saves the shuffle that would make
// it exclusive.
template <class T> __device__ __forceinline__ T sum_lower_lanes(T &value)
{
    T lower = neutral_of<sum, T>();
#pragma unroll
    for (unsigned bit = 1; bit < 32; bit *= 2) {
        const T other = shuffle_xor(value, bit);
        if (lane_rank() & bit)
            lower = bit == 1 ? other : other + lower;
        value += other;
    }
    return lower;
}

// Other GPUs add doubles far more slowly than they shuffle them.
constexpr bool adds_doubles_quickly = CUDAPRIMS_ARCH % 100 == 0 && CUDAPRIMS_ARCH <= 1000;

template <unsigned Width = 32, class T, class Op>
__device__ __forceinline__ T reduce_lanes(T value, Op op, unsigned mask = all_lanes)
{
    constexpr bool one_instruction = Width == 32 && std::is_same_v<wrapping<T>, uint32_t>;
    constexpr uint32_t bias = std::is_signed_v<T> ? 0x80000000U : 0;
    if constexpr (one_instruction && is_sum<Op>) {
        return static_cast<T>(warp_add(value));
    } else if constexpr (one_instruction && std::is_same_v<Op, minimum>) {
        return static_cast<T>(warp_min(value ^ bias) ^ bias);
    } else if constexpr (one_instruction && std::is_same_v<Op, maximum>) {
        return static_cast<T>(warp_max(value ^ bias) ^ bias);
    } else {
#pragma unroll
        for (unsigned bit = 1; bit < Width; bit *= 2) {
            const T other = shuffle_xor<Width>(value, bit, mask);
            const bool is_later = !is_builtin<Op> && (lane_rank() & bit);
            value = op(is_later ? other : value, is_later ? value : other);
        }
        return value;
    }
}

} // namespace detail

// The values of the group's lanes up to and including this one, combined.
template <unsigned Width = 32, class T, class Op = sum>
__device__ __forceinline__ T warp_inclusive_scan(T value, Op op = {})
{
    return detail::scan_lanes<Width>(detail::mapped<Op>(value), op, detail::group_mask<Width>());
}

// The same, and every lane receives the group's `total`.
template <unsigned Width = 32, class T, class Op>
__device__ __forceinline__ T warp_inclusive_scan(T value, Op op, T &total, unsigned valid = Width)
{
    const T upto = warp_inclusive_scan<Width>(value, op);
    total = detail::shuffle<Width>(upto, valid - 1, detail::group_mask<Width>());
    return upto;
}

// `init` combined with the values of the group's lanes below this one.
template <unsigned Width = 32, class T, class Op>
__device__ __forceinline__ T warp_exclusive_scan(T value, Op op, detail::undeduced<T> init)
{
    return detail::exclude_own<Width>(init, warp_inclusive_scan<Width>(value, op), detail::mapped<Op>(value), op,
                                      detail::group_mask<Width>());
}

// The same with no `init`. The first lane receives the identity.
template <unsigned Width = 32, class T, class Op = sum>
__device__ __forceinline__ T warp_exclusive_scan(T value, Op op = {})
{
    const T below = warp_exclusive_scan<Width>(value, op, detail::neutral_of<Op, T>());
    return detail::is_float_sum<Op, T> && detail::lane_rank() % Width == 0 ? detail::identity_of<Op, T>() : below;
}

// With `init`, and every lane receives the group's `total`, which includes `init`.
template <unsigned Width = 32, class T, class Op>
__device__ __forceinline__ T warp_exclusive_scan(T value, Op op, detail::undeduced<T> init, T &total,
                                                 unsigned valid = Width)
{
    const T upto = warp_inclusive_scan<Width>(value, op, total, valid);
    total = op(init, total);
    return detail::exclude_own<Width>(init, upto, detail::mapped<Op>(value), op, detail::group_mask<Width>());
}

// The values of all the group's lanes, combined, in every lane.
template <unsigned Width = 32, class T, class Op = sum> __device__ __forceinline__ T warp_reduce(T value, Op op = {})
{
    return detail::reduce_lanes<Width>(detail::mapped<Op>(value), op, detail::group_mask<Width>());
}

// The same, of its first `valid` lanes.
template <unsigned Width = 32, class T, class Op>
__device__ __forceinline__ T warp_reduce(T value, Op op, unsigned valid)
{
    warp_inclusive_scan<Width>(value, op, value, valid);
    return value;
}

} // namespace cudaprims
