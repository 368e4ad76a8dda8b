// An addition under a comparison. Left to itself, the assembler works out both outcomes and selects one, on the integer
// pipe, which is what limits these kernels. A product with a hidden 1 goes to the multiplier instead.
#pragma once

#include "kernels/bits.cuh"
#include <cudaprims/detail/sort_arch.cuh>

namespace cp::topk
{

template <class Word>
__device__ __forceinline__ void add_if_at_most(uint32_t &sum, Word word, Word bound, uint32_t more)
{
#if CUDAPRIMS_ARCH
    if constexpr (sizeof(Word) == 4)
        asm("{ .reg .pred within; setp.le.u32 within, %1, %2; @within mad.lo.u32 %0, %3, %4, %0; }"
            : "+r"(sum)
            : "r"(word), "r"(bound), "r"(opaque_one()), "r"(more));
    else
        asm("{ .reg .pred within; setp.le.u64 within, %1, %2; @within mad.lo.u32 %0, %3, %4, %0; }"
            : "+r"(sum)
            : "l"(word), "l"(bound), "r"(opaque_one()), "r"(more));
#else
    sum += word <= bound ? more : 0;
#endif
}

} // namespace cp::topk
