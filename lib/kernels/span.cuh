// Bytes of an array, as whole aligned vectors and up to 15 loose bytes at each end.
#pragma once

#include "kernels/kernel.cuh"

namespace cp
{

using cudaprims::detail::vector;

struct span {
    vector *vectors;
    unsigned skew;
    unsigned begin, end; // bytes from `vectors`

    // The bytes from `first` to `last` after `address`.
    __device__ span(uintptr_t address, unsigned first, unsigned last)
        : vectors(reinterpret_cast<vector *>(address & ~uintptr_t{15})), skew(address % 16), begin(first + skew),
          end(last + skew)
    {
    }

    __device__ uint8_t *bytes() const { return reinterpret_cast<uint8_t *>(vectors); }

    __device__ unsigned first_whole() const { return (begin + 15) / 16; }
    __device__ unsigned end_whole() const { return end / 16; }

    // The first whole vector that falls to this lane; `begin` lies within the first 32.
    __device__ unsigned own_first() const
    {
        const unsigned lane = threadIdx.x % 32;
        return 16 * lane < begin ? lane + 32 : lane;
    }

    // Threads 0 to 15 take the bytes before the first whole vector, and the next those after the last. One that has
    // none gets `end` or more.
    __device__ unsigned loose_byte(unsigned thread) const
    {
        const unsigned whole = 16 * first_whole();
        if (thread < 16)
            return begin + thread < whole ? begin + thread : end;
        return max(whole, 16 * end_whole()) + thread - 16;
    }
};

} // namespace cp
