// A block's scans and reductions of an array of any length, in shared or global memory. Part of
// <cudaprims/device.cuh>; the rules of block.cuh hold.
//
// Every thread passes the same arguments. A call starts with a barrier, so it sees what any thread of the block wrote
// to `in`; when a scan returns, every thread may read all of `out`. Items are converted to T, then mapped. `out` may
// be `in` where the types agree. Each call returns `init` combined with all the items.
#pragma once

#include "block.cuh"
#include <stddef.h>

namespace cudaprims
{

namespace detail
{

// A thread's run of one round: neighbouring items, moved as one vector where the array's alignment allows.
constexpr unsigned run_length = 4;
template <class T> struct alignas(alignof(T) < 4 ? run_length * alignof(T) : alignof(T) < 16 ? 16 : alignof(T)) run {
    T items[run_length];

    __device__ static bool fits(const T *start) { return reinterpret_cast<uintptr_t>(start) % alignof(run) == 0; }
};

// Positions past `count` keep `filler`.
template <class Op, class T, class In>
__device__ __forceinline__ run<T> load_run(const In *in, unsigned count, T filler)
{
    run<T> loaded = {{filler, filler, filler, filler}};
    if (count == run_length && run<In>::fits(in)) {
        const run<In> whole = *reinterpret_cast<const run<In> *>(in);
#pragma unroll
        for (unsigned i = 0; i < run_length; i++)
            loaded.items[i] = mapped<Op>(static_cast<T>(whole.items[i]));
    } else {
#pragma unroll
        for (unsigned i = 0; i < run_length; i++)
            if (i < count)
                loaded.items[i] = mapped<Op>(static_cast<T>(in[i]));
    }
    return loaded;
}

template <class T> __device__ __forceinline__ void store_run(T *out, unsigned count, const run<T> &values)
{
    if (count == run_length && run<T>::fits(out)) {
        *reinterpret_cast<run<T> *>(out) = values;
        return;
    }
#pragma unroll
    for (unsigned i = 0; i < run_length; i++)
        if (i < count)
            out[i] = values.items[i];
}

// Calls `visit(first, own, values, valid)` for each round: this thread has `own` items from `first` on, `values` is
// their inclusive scan, padded with its last, and `valid` threads have any.
template <class T, class In, class Op, class Visit>
__device__ __forceinline__ void for_each_round(unsigned threads, const In *in, size_t count, Op op, T filler,
                                               Visit visit)
{
    const unsigned span = threads * run_length;
    const unsigned position = thread_rank() * run_length;
    __syncthreads();
    for (size_t start = 0; start < count; start += span) {
        const unsigned present = count - start < span ? static_cast<unsigned>(count - start) : span;
        const unsigned begin = position < present ? position : present;
        const unsigned own = present - begin < run_length ? present - begin : run_length;
        run<T> values = load_run<Op>(in + start + begin, own, filler);
#pragma unroll
        for (unsigned i = 1; i < run_length; i++)
            values.items[i] = i < own ? op(values.items[i - 1], values.items[i]) : values.items[i - 1];
        visit(start + begin, own, values, (present + run_length - 1) / run_length);
    }
}

// Turns the scan of each thread's run into that of the round, which goes on from `total` and advances it. Returns the
// result before the run's first item.
template <class T, unsigned Threads, class Op>
__device__ __forceinline__ T scan_round(block_scratch<T, Threads> &scratch, run<T> &upto, Op op, T &total,
                                        unsigned valid)
{
    const T init = total;
    const auto prepend = [&](T term) {
#pragma unroll
        for (T &item : upto.items)
            item = op(term, item);
    };
    if constexpr (is_float_sum<Op, T>) {
        // Every item takes the terms of each level in turn, as the run's last does, so that the sum is monotone.
        const T last = scan_lanes_nested(upto.items[run_length - 1], op, all_lanes, prepend);
        const T earlier = earlier_warps(scratch, last, op, total, valid);
        total = op(init, total);
        if (thread_rank() >= 32)
            prepend(earlier);
        prepend(init);
        const T lower = shuffle_up(upto.items[run_length - 1], 1);
        return lane_rank() ? lower : thread_rank() ? op(init, earlier) : init;
    } else {
        const T before = scan_threads_exclusive(scratch, upto.items[run_length - 1], op, init, total, valid);
        prepend(before);
        return before;
    }
}

// The scan goes on from `start`. `empty` is the result of no items, which differs in a float sum with no `init`.
template <bool Exclusive, class T, unsigned Threads, class In, class Op>
__device__ __forceinline__ T scan_array(block_scratch<T, Threads> &scratch, const In *in, T *out, size_t count, Op op,
                                        T start, T empty)
{
    T total = start;
    for_each_round(scratch.threads(), in, count, op, start,
                   [&](size_t first, unsigned own, run<T> upto, unsigned valid) {
                       const T before = scan_round(scratch, upto, op, total, valid);
                       if (Exclusive) {
#pragma unroll
                           for (unsigned i = run_length - 1; i > 0; i--)
                               upto.items[i] = upto.items[i - 1];
                           upto.items[0] = is_float_sum<Op, T> && first == 0 ? empty : before;
                       }
                       store_run(out + first, own, upto);
                   });
    __syncthreads();
    return count ? total : empty;
}

} // namespace detail

// out[i] is `init` combined with in[0] to in[i].
template <class T, unsigned Threads, class In, class Op>
__device__ __forceinline__ T block_inclusive_scan_array(block_scratch<T, Threads> &scratch, const In *in, T *out,
                                                        size_t count, Op op, detail::undeduced<T> init)
{
    return detail::scan_array<false>(scratch, in, out, count, op, init, init);
}

template <class T, unsigned Threads, class In, class Op = sum>
__device__ __forceinline__ T block_inclusive_scan_array(block_scratch<T, Threads> &scratch, const In *in, T *out,
                                                        size_t count, Op op = {})
{
    using namespace detail;
    return scan_array<false>(scratch, in, out, count, op, neutral_of<Op, T>(), identity_of<Op, T>());
}

// out[i] is `init` combined with in[0] to in[i - 1].
template <class T, unsigned Threads, class In, class Op>
__device__ __forceinline__ T block_exclusive_scan_array(block_scratch<T, Threads> &scratch, const In *in, T *out,
                                                        size_t count, Op op, detail::undeduced<T> init)
{
    return detail::scan_array<true>(scratch, in, out, count, op, init, init);
}

template <class T, unsigned Threads, class In, class Op = sum>
__device__ __forceinline__ T block_exclusive_scan_array(block_scratch<T, Threads> &scratch, const In *in, T *out,
                                                        size_t count, Op op = {})
{
    using namespace detail;
    return scan_array<true>(scratch, in, out, count, op, neutral_of<Op, T>(), identity_of<Op, T>());
}

template <class T, unsigned Threads, class In, class Op>
__device__ __forceinline__ T block_reduce_array(block_scratch<T, Threads> &scratch, const In *in, size_t count, Op op,
                                                detail::undeduced<T> init)
{
    using namespace detail;
    const unsigned threads = scratch.threads();
    if constexpr (is_builtin<Op>) {
        // These commute, so the threads meet only once.
        T own_total = neutral_of<Op, T>();
        for_each_round(threads, in, count, op, own_total, [&](size_t, unsigned, const run<T> &upto, unsigned) {
            own_total = op(own_total, upto.items[run_length - 1]);
        });
        return op(init, reduce_threads(scratch, own_total, op, threads));
    } else {
        for_each_round(threads, in, count, op, init, [&](size_t, unsigned, const run<T> &upto, unsigned valid) {
            init = op(init, reduce_threads(scratch, upto.items[run_length - 1], op, valid));
        });
        return init;
    }
}

template <class T, unsigned Threads, class In, class Op = sum>
__device__ __forceinline__ T block_reduce_array(block_scratch<T, Threads> &scratch, const In *in, size_t count,
                                                Op op = {})
{
    using namespace detail;
    return block_reduce_array(scratch, in, count, op, count ? neutral_of<Op, T>() : identity_of<Op, T>());
}

} // namespace cudaprims
