// CUDA C++ for a host compiler: its keywords, built-in variables, vector types and intrinsics.
// NOLINTBEGIN(bugprone-reserved-identifier)
#pragma once

#include "threads.hpp"
#include <cmath>
#include <cstring>
#include <math.h>
#include <type_traits>

#define CUDAPRIMS_EMULATED 1

#define __host__
#define __device__
#define __global__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(condition) ((condition) ? void() : emulator::die("assumed wrongly: %s", #condition))

using dim3 = emulator::Extent;
#define threadIdx (emulator::here->thread)
#define blockIdx (emulator::here->block)
#define blockDim (emulator::here->threads)
#define gridDim (emulator::here->blocks)
constexpr int warpSize = 32;

#define EMULATOR_VECTORS(name, T)                              \
    struct alignas(2 * sizeof(T)) name##2                      \
    {                                                          \
        T x, y;                                                \
    };                                                         \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 \
    {                                                          \
        T x, y, z, w;                                          \
    };                                                         \
    inline name##2 make_##name##2(T x, T y)                    \
    {                                                          \
        return {x, y};                                         \
    }                                                          \
    inline name##4 make_##name##4(T x, T y, T z, T w)          \
    {                                                          \
        return {x, y, z, w};                                   \
    }
EMULATOR_VECTORS(uchar, unsigned char)
EMULATOR_VECTORS(ushort, unsigned short)
EMULATOR_VECTORS(int, int)
EMULATOR_VECTORS(uint, unsigned)
EMULATOR_VECTORS(longlong, long long)
EMULATOR_VECTORS(ulonglong, unsigned long long)
EMULATOR_VECTORS(float, float)
EMULATOR_VECTORS(double, double)

namespace emulator
{

template <class To, class From> To same_bits(From from)
{
    To to{};
    memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}

template <class T> using Undeduced = std::common_type_t<T>;

// A lane whose source lies outside its group of `width` keeps its own value.
template <class T> T shuffle(unsigned mask, T value, unsigned source, int width)
{
    static_assert(sizeof(T) <= 8);
    const bool inside = (source ^ here->lane) < static_cast<unsigned>(width);
    return same_bits<T>(
        meet_lanes(Collective::shuffle, mask, same_bits<uint64_t>(value), inside ? source : here->lane));
}

template <class T> T replace(T *address, T value)
{
    static_assert(sizeof(T) == 4 || sizeof(T) == 8);
    const T old = *address;
    *address = value;
    after_atomic(old != value);
    return old;
}

template <class T> T wrapping_sum(T a, T b)
{
    if constexpr (std::is_integral_v<T>)
        return static_cast<T>(static_cast<std::make_unsigned_t<T>>(a) + static_cast<std::make_unsigned_t<T>>(b));
    else
        return a + b;
}

// A GPU faults on a misaligned vector.
template <class T> T *aligned(T *address)
{
    if (reinterpret_cast<uintptr_t>(address) % alignof(T))
        die("a misaligned access of %zu bytes", sizeof(T));
    return address;
}

template <class T> void start_copy(T *to, const T *from)
{
    if (is_strict)
        defer_copy(aligned(to), aligned(from), sizeof(T));
    else
        *to = *from;
}

// On a GPU, uniform() is a shuffle from lane 0. So the whole warp must come, with the same word in every lane.
inline void check_uniform(unsigned word)
{
    if (is_strict && shuffle(~0U, word, 0, 32) != word)
        die("lane %u differs from lane 0 in a word that should be uniform", here->lane);
}

// As a GPU converts: saturating, and NaN to 0.
template <class To> To saturate(double value, double least, double most)
{
    return value != value ? 0 : static_cast<To>(value < least ? least : value > most ? most : value);
}

} // namespace emulator

// clang-format off
inline void __syncthreads() { emulator::meet_block(false); }
inline int __syncthreads_count(int vote) { return static_cast<int>(emulator::meet_block(vote).yes); }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline int __syncthreads_and(int vote) { return !__syncthreads_or(!vote); }
inline bool emulated_barrier_any(unsigned id, unsigned threads, bool vote)
{ return emulator::meet_block(vote, id, threads).yes; }
inline void __barrier_sync_count(unsigned id, unsigned threads) { emulator::meet_block(false, id, threads); }
inline void __threadfence() { emulator::after_fence(); }
inline void __threadfence_block() { emulator::after_fence(); }
inline void __threadfence_system() { emulator::after_fence(); }
inline void __nanosleep(unsigned) { emulator::spin(); }
[[noreturn]] inline void __trap() { emulator::die("a trap"); }

inline void __syncwarp(unsigned mask = ~0U) { emulator::meet_lanes(emulator::Collective::sync, mask); }
inline unsigned __ballot_sync(unsigned mask, int vote)
{ return emulator::meet_lanes(emulator::Collective::ballot, mask, vote != 0); }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return !__any_sync(mask, !vote); }
template <class T> unsigned __match_any_sync(unsigned mask, T value)
{ return emulator::meet_lanes(emulator::Collective::match, mask, emulator::same_bits<uint64_t>(value)); }
template <class T> auto __shfl_sync(unsigned mask, T value, int lane, int width = 32)
{ return emulator::shuffle(mask, +value, (emulator::here->lane & -width) | (lane & (width - 1)), width); }
template <class T> auto __shfl_up_sync(unsigned mask, T value, unsigned distance, int width = 32)
{ return emulator::shuffle(mask, +value, emulator::here->lane - distance % 32, width); }
template <class T> auto __shfl_down_sync(unsigned mask, T value, unsigned distance, int width = 32)
{ return emulator::shuffle(mask, +value, emulator::here->lane + distance % 32, width); }
// This one may also read from an earlier group.
template <class T> auto __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32)
{
    const unsigned source = emulator::here->lane ^ (bits & 31);
    return emulator::shuffle(mask, +value, source, source < emulator::here->lane ? 32 : width);
}

#define EMULATOR_ATOMIC(name, result) \
    template <class T> T name(T *address, emulator::Undeduced<T> value) \
    { const T old = *emulator::aligned(address); (void)old; return emulator::replace<T>(address, result); }
EMULATOR_ATOMIC(atomicAdd, emulator::wrapping_sum(old, value))
EMULATOR_ATOMIC(atomicSub, emulator::wrapping_sum<T>(old, 0U - value))
EMULATOR_ATOMIC(atomicMin, value < old ? value : old)
EMULATOR_ATOMIC(atomicMax, value > old ? value : old)
EMULATOR_ATOMIC(atomicAnd, old & value)
EMULATOR_ATOMIC(atomicOr, old | value)
EMULATOR_ATOMIC(atomicXor, old ^ value)
EMULATOR_ATOMIC(atomicExch, value)
EMULATOR_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
EMULATOR_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
template <class T> T atomicCAS(T *address, emulator::Undeduced<T> expected, emulator::Undeduced<T> value)
{ return emulator::replace<T>(address, *emulator::aligned(address) == expected ? value : *address); }

template <class T> T __ldg(const T *address) { return *emulator::aligned(address); }
template <class T> T __ldca(const T *address) { return __ldg(address); }
template <class T> T __ldcg(const T *address) { return __ldg(address); }
template <class T> T __ldcs(const T *address) { return __ldg(address); }
template <class T> T __ldcv(const T *address) { return __ldg(address); }
template <class T> T __ldlu(const T *address) { return __ldg(address); }
template <class T> void __stcg(T *address, emulator::Undeduced<T> value) { *emulator::aligned(address) = value; }
template <class T> void __stcs(T *address, emulator::Undeduced<T> value) { __stcg(address, value); }

inline int __popc(unsigned word) { return __builtin_popcount(word); }
inline int __popcll(unsigned long long word) { return __builtin_popcountll(word); }
inline int __clz(unsigned word) { return word ? __builtin_clz(word) : 32; }
inline int __clzll(unsigned long long word) { return word ? __builtin_clzll(word) : 64; }
inline int __ffs(unsigned word) { return word ? __builtin_ctz(word) + 1 : 0; }
inline int __ffsll(unsigned long long word) { return word ? __builtin_ctzll(word) + 1 : 0; }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t{a} * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return __uint128_t{a} * b >> 64; }
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned bits)
{ return (uint64_t{high} << 32 | low) << (bits < 32 ? bits : 32) >> 32; }
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned bits)
{ return (uint64_t{high} << 32 | low) >> (bits < 32 ? bits : 32); }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned bits) { return __funnelshift_lc(low, high, bits % 32); }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned bits) { return __funnelshift_rc(low, high, bits % 32); }

template <class A, class B, class T = decltype(A() + B())> T min(A a, B b)
{ if constexpr (std::is_floating_point_v<T>) return std::fmin(T(a), T(b)); else return T(b) < T(a) ? b : a; }
template <class A, class B, class T = decltype(A() + B())> T max(A a, B b)
{ if constexpr (std::is_floating_point_v<T>) return std::fmax(T(a), T(b)); else return T(b) > T(a) ? b : a; }

inline float __uint_as_float(unsigned bits) { return emulator::same_bits<float>(bits); }
inline float __int_as_float(int bits) { return emulator::same_bits<float>(bits); }
inline unsigned __float_as_uint(float value) { return emulator::same_bits<unsigned>(value); }
inline int __float_as_int(float value) { return emulator::same_bits<int>(value); }
inline double __longlong_as_double(long long bits) { return emulator::same_bits<double>(bits); }
inline long long __double_as_longlong(double value) { return emulator::same_bits<long long>(value); }
inline int __double2loint(double value) { return emulator::same_bits<int>(value); }
inline int __double2hiint(double value) { return static_cast<int>(__double_as_longlong(value) >> 32); }
inline double __hiloint2double(int high, int low) { return emulator::same_bits<double>(int2{low, high}); }
inline unsigned __float2uint_rz(float value) { return emulator::saturate<unsigned>(value, 0, UINT32_MAX); }
inline int __float2int_rz(float value) { return emulator::saturate<int>(value, INT32_MIN, INT32_MAX); }
inline int __float2int_rn(float value) { return __float2int_rz(std::nearbyint(value)); }
inline int __float2int_rd(float value) { return __float2int_rz(std::floor(value)); }
inline float __uint2float_rn(unsigned value) { return static_cast<float>(value); }
inline float __int2float_rn(int value) { return static_cast<float>(value); }
inline float __ull2float_rn(unsigned long long value) { return static_cast<float>(value); }
inline float __saturatef(float value) { return emulator::saturate<float>(value, 0, 1); }
inline float __fdividef(float a, float b) { return a / b; }
inline float __frcp_rn(float value) { return 1 / value; }
inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fmaf_rn(float a, float b, float c) { return std::fma(a, b, c); }
inline double __dadd_rn(double a, double b) { return a + b; }
inline double __dmul_rn(double a, double b) { return a * b; }
// clang-format on

inline unsigned __brev(unsigned word)
{
    unsigned reversed = 0;
    for (unsigned bit = 0; bit < 32; bit++)
        reversed |= (word >> bit & 1) << (31 - bit);
    return reversed;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    unsigned picked = 0;
    for (unsigned byte = 0; byte < 4; byte++)
        picked |= ((uint64_t{high} << 32 | low) >> 8 * (selector >> 4 * byte & 7) & 0xff) << 8 * byte;
    return picked;
}

template <class T> T __dp4a(T a, T b, T sum)
{
    using Byte = std::conditional_t<std::is_signed_v<T>, int8_t, uint8_t>;
    for (unsigned shift = 0; shift < 32; shift += 8)
        sum = emulator::wrapping_sum<T>(sum, static_cast<Byte>(a >> shift) * static_cast<Byte>(b >> shift));
    return sum;
}

// NOLINTEND(bugprone-reserved-identifier)
