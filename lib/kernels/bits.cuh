// Small tools for values in registers.
#pragma once

#include "kernels/kernel.cuh"
#include <cudaprims/warp.cuh>

namespace cp
{

using namespace cudaprims::detail;

template <class T> using bits_of = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class To, class From> __device__ __forceinline__ To bit_cast(From from)
{
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

__device__ __forceinline__ uint64_t join(uint32_t low, uint32_t high)
{
    return uint64_t{high} << 32 | low;
}

template <class T> __device__ __forceinline__ T least(T a, T b)
{
    return a < b ? a : b;
}

template <class T> __device__ __forceinline__ T greatest(T a, T b)
{
    return a < b ? b : a;
}

// Combines item(First) to item(First + Count - 1) pairwise, which is accurate and leaves work to overlap.
template <unsigned Count, unsigned First = 0, class Op, class Item>
__device__ __forceinline__ auto tree(Op op, Item item)
{
    if constexpr (Count == 1)
        return item(First);
    else
        return op(tree<Count / 2, First>(op, item), tree<Count / 2, First + Count / 2>(op, item));
}

} // namespace cp
