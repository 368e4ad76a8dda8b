// What differs between a kernel on a GPU and in the emulator, whose shim defines these itself.
#pragma once

#include "common/fault_slot.h"
#include "common/segments.h"
#include <cudaprims/detail/arch.cuh>

#ifndef CUDAPRIMS_EMULATED

// A module is CP_KERNELS_<module>(CP_DEFINE_KERNEL).
#define CP_DEFINE_KERNEL(name, threads, blocks, shared, params, ...)                            \
    extern "C" __global__ void __launch_bounds__(threads, cp::resident_blocks(threads, blocks)) \
        cp_##name(const __grid_constant__ params arguments)                                     \
    {                                                                                           \
        __VA_ARGS__(arguments);                                                                 \
    }

namespace cp
{

// ptxas rejects a bound that the architecture cannot hold.
constexpr int resident_blocks(int threads, int wanted)
{
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
    const int most = 2048 / threads;
#elif __CUDA_ARCH__ == 750
    const int most = 1024 / threads;
#else
    const int most = 1536 / threads;
#endif
    return wanted < most ? wanted : most;
}

// The block's one object of this type, in static shared memory. Kernels declare no __shared__ of their own.
template <class Storage> __device__ __forceinline__ Storage &static_shared()
{
    __shared__ Storage storage;
    return storage;
}

// The block's dynamic shared memory, of the size that the kernel's row gives.
template <class Storage> __device__ __forceinline__ Storage &dynamic_shared()
{
    extern __shared__ __align__(128) unsigned char dynamic_bytes[];
    return *reinterpret_cast<Storage *>(dynamic_bytes);
}

} // namespace cp

#endif

namespace cp
{

// Every kernel is launched early, which hides the gap between launches, and so most start with this.
__device__ __forceinline__ void take_turn()
{
    cudaprims::detail::await_previous_kernel();
    cudaprims::detail::admit_next_kernel();
}

// `slot` is the call's `fault`. The handle's next call returns what is noted there.
__device__ __forceinline__ void note_fault(uint32_t *slot, cp_fault fault)
{
    const uintptr_t tagged = reinterpret_cast<uintptr_t>(slot);
    const uintptr_t tag = tagged >> CP_TAG_ADDRESS_SHIFT;
    *reinterpret_cast<volatile uint32_t *>(tagged ^ tag << CP_TAG_ADDRESS_SHIFT) = tag << CP_TAG_WORD_SHIFT | fault;
}

} // namespace cp
