// Turns a size or a type that is known at run time into a compile-time constant. The branch is the same for the whole
// grid and is taken once for many items, so one kernel serves every type at little cost, and the library stays small.
#pragma once

#include "common/types.h"
#include <type_traits>

namespace cp
{

template <unsigned N> using constant = std::integral_constant<unsigned, N>;

// The unsigned type in which `Size` bytes are moved at once.
template <unsigned Size>
using unsigned_of =
    std::conditional_t<Size <= 2, std::conditional_t<Size == 1, uint8_t, uint16_t>,
                       std::conditional_t<Size == 4, uint32_t, std::conditional_t<Size == 8, uint64_t, uint4>>>;

// Calls `visit` with `size` as a constant. It is a power of two from `Least` to `Most`.
template <unsigned Least = 1, unsigned Most = 8, class Visit>
__device__ __forceinline__ auto with_size(unsigned size, Visit visit)
{
    if constexpr (Least == Most)
        return visit(constant<Most>{});
    else
        return size == Most ? visit(constant<Most>{}) : with_size<Least, Most / 2>(size, visit);
}

// The same, but `visit` gets a value of the unsigned type of that size.
template <unsigned Least = 1, unsigned Most = 8, class Visit>
__device__ __forceinline__ auto with_unit(unsigned size, Visit visit)
{
    return with_size<Least, Most>(size, [&](auto fixed) { return visit(unsigned_of<decltype(fixed)::value>{}); });
}

// with_unit() for the `key_bytes` of a kernel that holds its keys in a `Word`: 32 bits for all but the widest.
template <class Word, class Params, class Visit>
__device__ __forceinline__ void with_key(const Params &params, Visit visit)
{
    with_unit<sizeof(Word) == 8 ? 8 : 1, sizeof(Word)>(params.key_bytes, visit);
}

// Calls `visit` with a flag as a constant.
template <class Visit> __device__ __forceinline__ auto with_flag(bool flag, Visit visit)
{
    return flag ? visit(std::true_type{}) : visit(std::false_type{});
}

// The same for a floating-point type of up to `Most` bytes.
template <unsigned Most = 8, class Visit> __device__ __forceinline__ auto with_float_type(unsigned type, Visit visit)
{
    if constexpr (Most == 8)
        if (type == CUDAPRIMS_F64)
            return visit(constant<CUDAPRIMS_F64>{});
    if (type == CUDAPRIMS_F32)
        return visit(constant<CUDAPRIMS_F32>{});
    return type == CUDAPRIMS_F16 ? visit(constant<CUDAPRIMS_F16>{}) : visit(constant<CUDAPRIMS_BF16>{});
}

template <unsigned Type> constexpr unsigned float_size = Type == CUDAPRIMS_F64 ? 8 : Type == CUDAPRIMS_F32 ? 4 : 2;

} // namespace cp
