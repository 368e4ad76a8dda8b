// Every architecture-specific instruction, each with a portable form for older GPUs and the emulator.
#pragma once

#include <stdint.h>

#ifdef __CUDA_ARCH__
#define CUDAPRIMS_ARCH __CUDA_ARCH__
#else
#define CUDAPRIMS_ARCH 0
#endif

namespace cudaprims::detail
{

constexpr unsigned all_lanes = 0xffffffffU;

// This thread's rank in a block of any shape, and in its warp.
__device__ __forceinline__ unsigned thread_rank()
{
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

__device__ __forceinline__ unsigned lane_rank()
{
#if CUDAPRIMS_ARCH
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
#else
    return thread_rank() % 32;
#endif
}

// A word that all lanes of a whole warp have alike. Once the assembler knows that, it shares a register among them, and
// needs no second copy of each shuffle and vote for lanes that have gone apart.
__device__ __forceinline__ unsigned uniform(unsigned word)
{
#if CUDAPRIMS_ARCH
    word = __shfl_sync(all_lanes, word, 0);
#elif defined(CUDAPRIMS_EMULATED)
    emulator::check_uniform(word);
#endif
    return word;
}

// Belongs in every loop that waits for another block: the emulator runs other threads here.
__device__ __forceinline__ void spin_pause()
{
#ifdef CUDAPRIMS_EMULATED
    __nanosleep(0);
#endif
}

// A kernel that was launched early calls this before it touches what the one before it wrote or read.
__device__ __forceinline__ void await_previous_kernel()
{
#if CUDAPRIMS_ARCH >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#elif defined(CUDAPRIMS_EMULATED)
    emulator::has_awaited = true;
#endif
}

// Once every block has called this or ended, a next kernel that was launched early may take the slots that fall free.
__device__ __forceinline__ void admit_next_kernel()
{
#if CUDAPRIMS_ARCH >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// The sum, least, greatest or bitwise OR of a word from each lane of a whole warp.
#if CUDAPRIMS_ARCH >= 800
#define CUDAPRIMS_WARP_WORDS(name, instruction, combined)   \
    __device__ __forceinline__ uint32_t name(uint32_t word) \
    {                                                       \
        return instruction(all_lanes, word);                \
    }
#else
#define CUDAPRIMS_WARP_WORDS(name, instruction, combined)                      \
    __device__ __forceinline__ uint32_t name(uint32_t word)                    \
    {                                                                          \
        for (int distance = 16; distance; distance /= 2) {                     \
            const uint32_t other = __shfl_xor_sync(all_lanes, word, distance); \
            word = (combined);                                                 \
        }                                                                      \
        return word;                                                           \
    }
#endif
CUDAPRIMS_WARP_WORDS(warp_add, __reduce_add_sync, word + other)
CUDAPRIMS_WARP_WORDS(warp_min, __reduce_min_sync, word < other ? word : other)
CUDAPRIMS_WARP_WORDS(warp_max, __reduce_max_sync, word > other ? word : other)
CUDAPRIMS_WARP_WORDS(warp_or, __reduce_or_sync, word | other)
#undef CUDAPRIMS_WARP_WORDS

// Adds the value of the lane `distance` below, if the group of `width` lanes has one. The shuffle itself tells.
__device__ __forceinline__ uint32_t add_lower_lane(uint32_t value, unsigned distance, unsigned width, unsigned mask)
{
#if CUDAPRIMS_ARCH
    asm volatile("{ .reg .u32 lower; .reg .pred found;"
                 "shfl.sync.up.b32 lower|found, %0, %1, %2, %3;"
                 "@found add.u32 %0, lower, %0; }"
                 : "+r"(value)
                 : "r"(distance), "r"((32 - width) << 8), "r"(mask));
    return value;
#else
    const uint32_t lower = __shfl_up_sync(mask, value, distance, static_cast<int>(width));
    return lane_rank() % width >= distance ? lower + value : value;
#endif
}

// The lesser or greater of two floats, or NaN if either is.
#if CUDAPRIMS_ARCH >= 800
#define CUDAPRIMS_FLOAT_EXTREME(name, instruction, beats)                      \
    __device__ __forceinline__ float name(float a, float b)                    \
    {                                                                          \
        float best;                                                            \
        asm(instruction ".NaN.f32 %0, %1, %2;" : "=f"(best) : "f"(a), "f"(b)); \
        return best;                                                           \
    }
#else
#define CUDAPRIMS_FLOAT_EXTREME(name, instruction, beats)   \
    __device__ __forceinline__ float name(float a, float b) \
    {                                                       \
        return a beats b || a != a ? a : b;                 \
    }
#endif
CUDAPRIMS_FLOAT_EXTREME(min_or_nan, "min", <)
CUDAPRIMS_FLOAT_EXTREME(max_or_nan, "max", >)
#undef CUDAPRIMS_FLOAT_EXTREME

// Each of the selector's four low nibbles names a byte of high:low, or with 8 added, eight copies of its top bit.
__device__ __forceinline__ uint32_t pick_bytes(uint32_t low, uint32_t high, uint32_t selector)
{
    uint32_t picked = 0;
#if CUDAPRIMS_ARCH
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(picked) : "r"(low), "r"(high), "r"(selector));
#else
    for (unsigned i = 0; i < 4; i++, selector >>= 4) {
        const uint32_t byte = (selector & 4 ? high : low) >> 8 * (selector & 3) & 0xff;
        picked |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
#endif
    return picked;
}

// `sum` plus the products of the words' unsigned bytes.
__device__ __forceinline__ uint32_t dot_bytes(uint32_t a, uint32_t b, uint32_t sum)
{
#if CUDAPRIMS_ARCH >= 610
    return __dp4a(a, b, sum);
#else
    for (unsigned shift = 0; shift < 32; shift += 8)
        sum += (a >> shift & 0xff) * (b >> shift & 0xff);
    return sum;
#endif
}

// Conversions of 16-bit floats, two to a word. Where the macro is not defined, the caller has portable ones.
#if CUDAPRIMS_ARCH
#define CUDAPRIMS_CONVERTS_F16
__device__ __forceinline__ float widen_f16(uint16_t bits)
{
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

__device__ __forceinline__ uint32_t narrow_to_f16(float low, float high)
{
    uint32_t pair;
    asm("{ .reg .b16 l, h; cvt.rn.f16.f32 l, %1; cvt.rn.f16.f32 h, %2; mov.b32 %0, {l, h}; }"
        : "=r"(pair)
        : "f"(low), "f"(high));
    return pair;
}
#endif

__device__ __forceinline__ uint32_t narrow_to_bf16(float low, float high)
{
    uint32_t pair = 0;
#if CUDAPRIMS_ARCH >= 800
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
#else
    for (unsigned i = 0; i < 2; i++) {
        const uint32_t bits = __float_as_uint(i ? high : low);
        pair |= (bits << 1 > 0xff000000U ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16) << 16 * i;
    }
#endif
    return pair;
}

// The widest access to memory.
struct alignas(16) vector {
    uint32_t words[4];
};

// From global memory. This is no non-coherent load (__ldg), which is only for memory that nothing writes while the
// kernel lives: under programmatic dependent launch, a kernel starts while the previous one is still writing. Being
// volatile, it also stays behind await_previous_kernel().
__device__ __forceinline__ vector load_global(const vector *from)
{
#if CUDAPRIMS_ARCH
    vector loaded;
    asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(loaded.words[0]), "=r"(loaded.words[1]), "=r"(loaded.words[2]), "=r"(loaded.words[3])
                 : "l"(__cvta_generic_to_global(from)));
    return loaded;
#else
    return *from;
#endif
}

// To global memory that will not be read soon, so that the cache lets it go first.
__device__ __forceinline__ void store_streaming(vector *to, vector value)
{
#if CUDAPRIMS_ARCH
    __stcs(reinterpret_cast<uint4 *>(to), make_uint4(value.words[0], value.words[1], value.words[2], value.words[3]));
#else
    *to = value;
#endif
}

// One thread brings vectors into the L2 cache ahead of their use, where the GPU and the compiler can.
__device__ __forceinline__ void prefetch([[maybe_unused]] const vector *first, [[maybe_unused]] unsigned count)
{
#if CUDAPRIMS_ARCH >= 900 && __CUDACC_VER_MAJOR__ >= 12
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(__cvta_generic_to_global(first)), "r"(16 * count));
#endif
}

// Starts to copy a word or a vector from global to shared memory. A thread's copies are complete after await_copies().
// Going by way of the L1 cache limits the reads under way, which keeps other accesses from queueing behind them.
template <class T> __device__ __forceinline__ void start_copy(T *to, const T *from)
{
#if CUDAPRIMS_ARCH >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(static_cast<uint32_t>(__cvta_generic_to_shared(to))),
                 "l"(__cvta_generic_to_global(from)), "n"(sizeof(T))
                 : "memory");
#elif defined(CUDAPRIMS_EMULATED)
    emulator::start_copy(to, from);
#else
    *to = *from;
#endif
}

// The same for a vector that will not be read again, so that the cache keeps results in its place.
__device__ __forceinline__ void start_last_copy(vector *to, const vector *from)
{
#if CUDAPRIMS_ARCH >= 800
    uint64_t policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
    asm volatile("cp.async.ca.shared.global.L2::cache_hint [%0], [%1], 16, %2;" ::"r"(
                     static_cast<uint32_t>(__cvta_generic_to_shared(to))),
                 "l"(__cvta_generic_to_global(from)), "l"(policy)
                 : "memory");
#else
    start_copy(to, from);
#endif
}

__device__ __forceinline__ void await_copies()
{
#if CUDAPRIMS_ARCH >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#elif defined(CUDAPRIMS_EMULATED)
    if (emulator::is_strict)
        emulator::finish_copies();
#endif
}

// Two aligned 64-bit words of global memory that blocks share while they run. Each word is moved whole.
__device__ __forceinline__ void store_between_blocks(uint64_t *pair, uint64_t first, uint64_t second)
{
#if CUDAPRIMS_ARCH >= 700
    asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(__cvta_generic_to_global(pair)), "l"(first),
                 "l"(second)
                 : "memory");
#else
    static_cast<volatile uint64_t *>(pair)[0] = first;
    static_cast<volatile uint64_t *>(pair)[1] = second;
#endif
}

__device__ __forceinline__ void load_between_blocks(const uint64_t *pair, uint64_t &first, uint64_t &second)
{
#if CUDAPRIMS_ARCH >= 700
    asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(first), "=l"(second)
                 : "l"(__cvta_generic_to_global(pair))
                 : "memory");
#else
    first = static_cast<const volatile uint64_t *>(pair)[0];
    second = static_cast<const volatile uint64_t *>(pair)[1];
#endif
}

} // namespace cudaprims::detail
