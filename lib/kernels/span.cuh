// Vectorised access to an array at any address. Its bytes are whole aligned 16-byte vectors, and up to 15 loose bytes
// at each end, which are moved singly so that nothing outside the array is touched.
#pragma once

#include "kernels/kernel.cuh"
#include <cudaprims/detail/sort_arch.cuh>

namespace cp
{

using cudaprims::detail::opaque_global;
using cudaprims::detail::opaque_shared;
using cudaprims::detail::start_copy;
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

    // A warp starts to copy the bytes to shared memory, where vector i belongs at `at(i)`. See await_copies().
    template <class At> __device__ void start_loading(At at) const
    {
#pragma unroll 1
        for (unsigned index = own_first(); index < end_whole(); index += 32)
            start_copy(at(index), vectors + index);
        const unsigned byte = loose_byte(threadIdx.x % 32);
        if (byte < end)
            reinterpret_cast<uint8_t *>(at(byte / 16))[byte % 16] = bytes()[byte];
    }

    // The same for whole `Unit`s of 4 bytes or more, in at most `Rows` vectors a lane. It is unrolled, and the loose
    // units are copied asynchronously too, so the warp does not wait.
    template <class Unit, unsigned Rows> __device__ __forceinline__ void start_loading_units(vector *slots) const
    {
        const unsigned lane = threadIdx.x % 32, first = first_whole() + lane, byte = loose_byte(lane * sizeof(Unit));
        if (byte < end)
            start_copy(reinterpret_cast<Unit *>(reinterpret_cast<uint8_t *>(slots) + byte),
                       reinterpret_cast<const Unit *>(bytes() + byte));
        const opaque_shared<vector> own_slots(slots + first);
        const vector *own = opaque_global(vectors + first);
        const auto rest = static_cast<int>(end_whole() - first);
#pragma unroll
        for (int row = 0; row < static_cast<int>(Rows); row++)
            if (32 * row < rest)
                start_copy(own_slots, 32 * row, own + 32 * row);
    }
};

// The 16 bytes that start `bytes` into `low` and run on into `high`.
__device__ __forceinline__ vector shifted(const vector &low, const vector &high, unsigned bytes)
{
    uint32_t words[8];
#pragma unroll
    for (unsigned i = 0; i < 4; i++) {
        words[i] = low.words[i];
        words[i + 4] = high.words[i];
    }
#pragma unroll
    for (unsigned i = 0; i < 6; i++)
        words[i] = bytes & 8 ? words[i + 2] : words[i];
#pragma unroll
    for (unsigned i = 0; i < 5; i++)
        words[i] = bytes & 4 ? words[i + 1] : words[i];
    vector result;
#pragma unroll
    for (unsigned i = 0; i < 4; i++)
        result.words[i] = __funnelshift_r(words[i], words[i + 1], 8 * bytes);
    return result;
}

} // namespace cp
