// Scans and reductions of one value from each thread of a block. Part of <cudaprims/device.cuh>.
//
// The block has any shape and up to 1,024 threads, ordered by x, then y, then z. Every thread makes the call, which
// has barriers inside. Calls can follow one another on the same scratch; before its memory is used for anything else,
// call __syncthreads(). Where `valid` is given, only the first `valid` threads count, at least one.
#pragma once

#include "warp.cuh"

namespace cudaprims
{

// Declare one __shared__. `Threads`, if given, is the number of threads in the block, and makes the calls faster.
template <class T, unsigned Threads = 0> struct block_scratch {
    static_assert(Threads <= 1024, "a block has at most 1,024 threads");
    static constexpr unsigned most_warps = Threads ? (Threads + 31) / 32 : 32;
    // The threads, after the first warp, whose values a reduction passes through the scratch.
    static constexpr unsigned raked = std::is_arithmetic_v<T> && Threads && Threads % 32 == 0 ? Threads - 32 : 0;

    __device__ static unsigned threads() { return Threads ? Threads : blockDim.x * blockDim.y * blockDim.z; }
    __device__ T &of_warp(unsigned warp) { return reinterpret_cast<T *>(bytes)[warp]; }
    __device__ T &upto_warp(unsigned warp) { return of_warp(most_warps + warp); }
    __device__ T &of_thread(unsigned rank) { return of_warp(2 * most_warps + rank - 32); }

    alignas(16) alignas(
        T) unsigned char bytes[sizeof(T) * (2 * most_warps + raked)]; // shared memory runs no constructor
};

namespace detail
{

constexpr unsigned power_of_two_above(unsigned least)
{
    return least <= 1 ? 1 : 2 * power_of_two_above((least + 1) / 2);
}
template <unsigned Least> constexpr unsigned width_for = power_of_two_above(Least);

// Takes each warp's total from its last valid lane, fills upto_warp(), and returns the block's total. Each half of
// the scratch is written a barrier after its last reader, so no third barrier is needed between calls.
//
// `Serial` has one thread add the totals in order. The base of a warp is then the last result of the warp before it,
// bit for bit, which keeps a float sum monotone.
template <bool Serial, class T, unsigned Threads, class Op>
__device__ __forceinline__ T scan_warps(block_scratch<T, Threads> &scratch, T upto, Op op, unsigned valid)
{
    const unsigned rank = thread_rank();
    const unsigned last_warp = (valid - 1) / 32;
    if (rank == valid - 1 || (rank % 32 == 31 && rank < valid))
        scratch.of_warp(rank / 32) = upto;
    __syncthreads();
    if constexpr (Serial) {
        if (rank == 0) {
            // A count that is known lets the loads go ahead of the additions. The surplus sums are never used.
            const unsigned warps = Threads && std::is_arithmetic_v<T> ? scratch.most_warps : last_warp + 1;
            scratch.upto_warp(0) = upto = scratch.of_warp(0);
#pragma unroll Threads ? 32 : 4
            for (unsigned warp = 1; warp < warps; warp++)
                scratch.upto_warp(warp) = upto = op(upto, scratch.of_warp(warp));
        }
    } else if (rank < 32) {
        constexpr unsigned width = width_for<block_scratch<T, Threads>::most_warps>;
        upto = scan_lanes<width>(scratch.of_warp(rank < last_warp ? rank : last_warp), op);
        if (rank < (scratch.threads() + 31) / 32)
            scratch.upto_warp(rank) = upto;
    }
    __syncthreads();
    return scratch.upto_warp(last_warp);
}

// Returns the totals of the warps before this one, combined, if there are any. With few warps, each thread adds them.
template <class T, unsigned Threads, class Op>
__device__ __forceinline__ T earlier_warps(block_scratch<T, Threads> &scratch, T upto, Op op, T &total, unsigned valid)
{
    const unsigned rank = thread_rank(), warp = rank / 32;
    if constexpr (block_scratch<T, Threads>::most_warps > 4) {
        total = scan_warps<is_float_sum<Op, T>>(scratch, upto, op, valid);
        return warp ? scratch.upto_warp(warp - 1) : upto;
    } else {
        if (rank == valid - 1 || (rank % 32 == 31 && rank < valid))
            scratch.of_warp(warp) = upto;
        __syncthreads();
        T before = scratch.of_warp(0), all = before;
#pragma unroll
        for (unsigned other = 1; other < block_scratch<T, Threads>::most_warps; other++) {
            before = other == warp ? all : before;
            all = 32 * other < valid ? op(all, scratch.of_warp(other)) : all;
        }
        __syncthreads();
        total = all;
        return before;
    }
}

template <class T, unsigned Threads, class Op>
__device__ __forceinline__ T scan_threads_exclusive(block_scratch<T, Threads> &scratch, T value, Op op, T init,
                                                    T &total, unsigned valid)
{
    const T upto = scan_lanes(value, op);
    const T earlier = earlier_warps(scratch, upto, op, total, valid);
    total = op(init, total);
    if constexpr (is_float_sum<Op, T>) {
        // The previous thread's inclusive result, bit for bit, and only then `init`.
        const T lower = shuffle_up(upto, 1);
        if (thread_rank() < 32)
            return thread_rank() ? op(init, lower) : init;
        return op(init, lane_rank() ? op(earlier, lower) : earlier);
    } else {
        return exclude_own(thread_rank() >= 32 ? op(init, earlier) : init, upto, value, op);
    }
}

// The first warp combines every thread's value, out of order, which saves the other warps their shuffles.
template <bool ToAll, class T, unsigned Threads, class Op>
__device__ __forceinline__ T rake_threads(block_scratch<T, Threads> &scratch, T value, Op op)
{
    const unsigned rank = thread_rank();
    if (rank >= 32)
        scratch.of_thread(rank) = value;
    __syncthreads();
    if (rank < 32) {
#pragma unroll
        for (unsigned first = 32; first < Threads; first += 32)
            value = op(value, scratch.of_thread(first + rank));
        value = reduce_lanes(value, op);
        if (ToAll && rank == 0)
            scratch.upto_warp(0) = value;
    }
    __syncthreads();
    return ToAll && rank >= 32 ? scratch.upto_warp(0) : value;
}

template <class T, unsigned Threads, class Op>
__device__ __forceinline__ T reduce_threads(block_scratch<T, Threads> &scratch, T value, Op op, unsigned valid)
{
    const bool whole_warps = valid % 32 == 0;
    return scan_warps<false>(scratch, whole_warps ? reduce_lanes(value, op) : scan_lanes(value, op), op, valid);
}

template <bool ToAll, class T, unsigned Threads, class Op>
__device__ __forceinline__ T reduce_block(block_scratch<T, Threads> &scratch, T value, Op op, unsigned valid)
{
    if constexpr (is_builtin<Op> && block_scratch<T, Threads>::raked)
        return rake_threads<ToAll>(scratch, valid == Threads || thread_rank() < valid ? value : neutral_of<Op, T>(),
                                   op);
    else
        return reduce_threads(scratch, value, op, valid);
}

} // namespace detail

// The values of the threads up to and including this one, combined. Every thread receives the block's `total`.
template <class T, unsigned Threads, class Op>
__device__ __forceinline__ T block_inclusive_scan(block_scratch<T, Threads> &scratch, detail::undeduced<T> value, Op op,
                                                  T &total, unsigned valid = block_scratch<T, Threads>::threads())
{
    const T upto = detail::scan_lanes(detail::mapped<Op>(value), op);
    const T before = detail::earlier_warps(scratch, upto, op, total, valid);
    return detail::thread_rank() >= 32 ? op(before, upto) : upto;
}

template <class T, unsigned Threads, class Op = sum>
__device__ __forceinline__ T block_inclusive_scan(block_scratch<T, Threads> &scratch, detail::undeduced<T> value,
                                                  Op op = {})
{
    return block_inclusive_scan(scratch, value, op, value);
}

// `init` combined with the values of the threads before this one. Every thread receives the block's `total`, which
// includes `init`.
template <class T, unsigned Threads, class Op>
__device__ __forceinline__ T block_exclusive_scan(block_scratch<T, Threads> &scratch, detail::undeduced<T> value, Op op,
                                                  detail::undeduced<T> init, T &total,
                                                  unsigned valid = block_scratch<T, Threads>::threads())
{
    using namespace detail;
    value = mapped<Op>(value);
    if constexpr (is_sum<Op> && std::is_same_v<T, double> && adds_doubles_quickly && Threads && Threads % 32 == 0) {
        value = valid == Threads || thread_rank() < valid ? value : neutral_of<Op, T>();
        const T lower = sum_lower_lanes(value);
        const T earlier = earlier_warps(scratch, value, op, total, valid);
        total = init + total;
        return init + (thread_rank() >= 32 ? earlier + lower : lower);
    } else {
        return scan_threads_exclusive(scratch, value, op, init, total, valid);
    }
}

template <class T, unsigned Threads, class Op>
__device__ __forceinline__ T block_exclusive_scan(block_scratch<T, Threads> &scratch, detail::undeduced<T> value, Op op,
                                                  detail::undeduced<T> init)
{
    return block_exclusive_scan(scratch, value, op, init, value);
}

// The same with no `init`. The first thread receives the identity.
template <class T, unsigned Threads, class Op = sum>
__device__ __forceinline__ T block_exclusive_scan(block_scratch<T, Threads> &scratch, detail::undeduced<T> value,
                                                  Op op = {})
{
    const T before = block_exclusive_scan(scratch, value, op, detail::neutral_of<Op, T>());
    return detail::is_float_sum<Op, T> && detail::thread_rank() == 0 ? detail::identity_of<Op, T>() : before;
}

// The values of all threads, combined, in every thread.
template <class T, unsigned Threads, class Op = sum>
__device__ __forceinline__ T block_reduce(block_scratch<T, Threads> &scratch, detail::undeduced<T> value, Op op = {},
                                          unsigned valid = block_scratch<T, Threads>::threads())
{
    return detail::reduce_block<true>(scratch, detail::mapped<Op>(value), op, valid);
}

// The same, but faster, and what any thread but the first receives means nothing.
template <class T, unsigned Threads, class Op = sum>
__device__ __forceinline__ T block_reduce_to_first(block_scratch<T, Threads> &scratch, detail::undeduced<T> value,
                                                   Op op = {}, unsigned valid = block_scratch<T, Threads>::threads())
{
    return detail::reduce_block<false>(scratch, detail::mapped<Op>(value), op, valid);
}

} // namespace cudaprims
