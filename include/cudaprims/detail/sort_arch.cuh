// More architecture-specific instructions, each with a portable form: those that block_sort and the library's kernels
// need, and scans and reductions in a user's kernel do not.
#pragma once

#include "arch.cuh"

namespace cudaprims::detail
{

// Minimum and maximum run on the integer pipe, at half the issue rate, and a sorting network is little else.
// Multiplying by a 1 that the assembler cannot see moves work to the multiplier, which would stand idle.
__device__ __forceinline__ uint32_t opaque_one()
{
    uint32_t one = 1;
#if CUDAPRIMS_ARCH
    asm("{ .reg .u32 depth; mov.u32 depth, %%nctaid.z; add.u32 depth, depth, 0x7fffffff; shr.u32 %0, depth, 31; }"
        : "=r"(one));
#endif
    return one;
}

// The value, computed here and once. Left to itself, the compiler repeats an address's arithmetic in each unrolled
// row, or keeps every row's address and predicate alive across the whole network.
__device__ __forceinline__ uint32_t opaque(uint32_t value)
{
#if CUDAPRIMS_ARCH
    asm volatile("" : "+r"(value));
#endif
    return value;
}

__device__ __forceinline__ uint64_t opaque(uint64_t value)
{
#if CUDAPRIMS_ARCH
    asm volatile("" : "+l"(value));
#endif
    return value;
}

// threadIdx.x and blockDim.x, read anew at each use. In a persistent kernel the compiler would otherwise work out all
// that follows from them at the start, and spill it.
__device__ __forceinline__ unsigned thread_index()
{
#if CUDAPRIMS_ARCH
    unsigned rank;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(rank));
    return rank;
#else
    return threadIdx.x;
#endif
}

__device__ __forceinline__ unsigned block_threads()
{
    return opaque(blockDim.x);
}

template <class T> __device__ __forceinline__ T *opaque_global(T *pointer)
{
#if CUDAPRIMS_ARCH
    pointer = static_cast<T *>(__cvta_global_to_generic(opaque(uint64_t{__cvta_generic_to_global(pointer)})));
#endif
    return pointer;
}

template <class T> struct opaque_shared {
#if CUDAPRIMS_ARCH
    uint32_t address;
    __device__ explicit opaque_shared(T *pointer)
        : address(opaque(static_cast<uint32_t>(__cvta_generic_to_shared(pointer))))
    {
    }
    __device__ T &operator[](unsigned index) const
    {
        return *static_cast<T *>(__cvta_shared_to_generic(address + index * unsigned{sizeof(T)}));
    }
#else
    T *address;
    __device__ explicit opaque_shared(T *pointer) : address(pointer) {}
    __device__ T &operator[](unsigned index) const { return address[index]; }
#endif

    __device__ __forceinline__ opaque_shared operator+(unsigned count) const
    {
        opaque_shared moved = *this;
        moved.address += count * (CUDAPRIMS_ARCH ? unsigned{sizeof(T)} : 1);
        return moved;
    }
};

// Of `a` and `b`, the one that is not `known`.
__device__ __forceinline__ uint32_t other_of(uint32_t a, uint32_t b, uint32_t known)
{
#if CUDAPRIMS_ARCH
    uint32_t other;
    asm("{ .reg .u32 both; mad.lo.u32 both, %1, %4, %2; mad.lo.u32 %0, %3, %5, both; }"
        : "=r"(other)
        : "r"(a), "r"(b), "r"(known), "r"(opaque_one()), "r"(-opaque_one()));
    return other;
#else
    return a + b - known;
#endif
}

__device__ __forceinline__ void keep_extreme(uint32_t &own, uint32_t other, bool greater)
{
#if CUDAPRIMS_ARCH
    asm("{ .reg .pred greater, take; setp.ne.u32 greater, %2, 0; setp.lt.xor.u32 take, %1, %0, greater;"
        "@take mad.lo.u32 %0, %1, %3, 0; }"
        : "+r"(own)
        : "r"(other), "r"(static_cast<uint32_t>(greater)), "r"(opaque_one()));
#else
    own = (other < own) != greater ? other : own;
#endif
}

// The same, where a lane may also sit out.
__device__ __forceinline__ void keep_extreme(uint32_t &own, uint32_t other, bool lesser, bool greater)
{
#if CUDAPRIMS_ARCH
    asm("{ .reg .pred lesser, greater; setp.ne.u32 lesser, %2, 0; setp.ne.u32 greater, %3, 0;"
        "@lesser min.u32 %0, %0, %1; @greater max.u32 %0, %0, %1; }"
        : "+r"(own)
        : "r"(other), "r"(static_cast<uint32_t>(lesser)), "r"(static_cast<uint32_t>(greater)));
#else
    own = (other < own ? lesser : greater) ? other : own;
#endif
}

// Twice `node`, plus `step` if `splitter` is less than `key`. The assembler would select between two sums.
template <class Word>
__device__ __forceinline__ uint32_t doubled_and_raised(uint32_t node, uint32_t step, Word splitter, Word key)
{
    node *= 2;
#if CUDAPRIMS_ARCH
    if constexpr (sizeof(Word) == 4)
        asm("{ .reg .pred less; setp.lt.u32 less, %2, %3; @less add.u32 %0, %0, %1; }"
            : "+r"(node)
            : "r"(step), "r"(splitter), "r"(key));
    else
        asm("{ .reg .pred less; setp.lt.u64 less, %2, %3; @less add.u32 %0, %0, %1; }"
            : "+r"(node)
            : "r"(step), "l"(splitter), "l"(key));
    return node;
#else
    return splitter < key ? node + step : node;
#endif
}

// A barrier among some whole warps of a block, which tells whether any of their threads voted.
__device__ __forceinline__ bool barrier_any(unsigned barrier, unsigned threads, bool vote)
{
#ifdef CUDAPRIMS_EMULATED
    return emulated_barrier_any(barrier, threads, vote);
#else
    uint32_t any;
    asm volatile("{ .reg .pred vote; setp.ne.u32 vote, %3, 0; bar.red.or.pred vote, %1, %2, vote;"
                 "selp.u32 %0, 1, 0, vote; }"
                 : "=r"(any)
                 : "r"(barrier), "r"(threads), "r"(static_cast<uint32_t>(vote))
                 : "memory");
    return uniform(any);
#endif
}

// start_copy() to shared[index]. Vectors go past L1, of which the sorts leave too little.
template <class T> __device__ __forceinline__ void start_copy(opaque_shared<T> shared, unsigned index, const T *global)
{
#if CUDAPRIMS_ARCH >= 800
    const uint32_t address = shared.address + index * unsigned{sizeof(T)};
    if constexpr (sizeof(T) == 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(__cvta_generic_to_global(global))
                     : "memory");
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(__cvta_generic_to_global(global)),
                     "n"(sizeof(T))
                     : "memory");
#else
    start_copy(&shared[index], global);
#endif
}

// Orders this thread's accesses to global memory, and those that it has seen, around a flag that other blocks read or
// write. It is cheaper than __threadfence(), which also puts all fences in one order.
__device__ __forceinline__ void fence_between_blocks()
{
#if CUDAPRIMS_ARCH >= 700
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
#else
    __threadfence();
#endif
}

// Reads a flag, after which this thread sees what the flag's writers saw before their fences.
__device__ __forceinline__ uint32_t load_acquiring(const uint32_t *flag)
{
#if CUDAPRIMS_ARCH >= 700
    uint32_t value;
    asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(__cvta_generic_to_global(flag)) : "memory");
    return value;
#else
    return *static_cast<const volatile uint32_t *>(flag);
#endif
}

// A number that a caller cannot foresee, and that may differ from thread to thread.
__device__ __forceinline__ uint32_t clock_seed()
{
    uint32_t cycles = 0;
#if CUDAPRIMS_ARCH
    asm volatile("mov.u32 %0, %%clock;" : "=r"(cycles));
#elif defined(CUDAPRIMS_EMULATED)
    cycles = emulator::random_below(~0U);
#endif
    return cycles * 0x9e3779b1U;
}

// Asks for the line of global memory at `address` to be brought to L2.
__device__ __forceinline__ void prefetch_line([[maybe_unused]] const void *address)
{
#if CUDAPRIMS_ARCH
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

} // namespace cudaprims::detail
