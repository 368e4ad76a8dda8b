// Segmented scan by head flags. A value travels with a flag that tells whether a segment began within it, and a flagged
// value discards what came before. That operator on pairs is associative, so any scan can use it.
#pragma once

#include "kernels/bits.cuh"

namespace cp
{

// The total of a stretch of items, from its last segment's head on.
template <class T> struct tail {
    T total;
    uint32_t has_head;
};

template <class Op, class T> __device__ __forceinline__ tail<T> combine_tails(tail<T> earlier, tail<T> later)
{
    return {later.has_head ? later.total : Op{}(earlier.total, later.total), earlier.has_head | later.has_head};
}

// The scan of a tail from each lane of a warp, in Sklansky's order, which keeps a float sum monotone.
template <class T, class Op> class segmented_warp_scan
{
public:
    __device__ explicit segmented_warp_scan(tail<T> own)
        : total(own.total), heads(__ballot_sync(all_lanes, own.has_head))
    {
        // A lane takes no more steps once its group has the nearest head.
        const unsigned lane = threadIdx.x % 32;
        const unsigned head = lane - __clz(static_cast<int>((heads | 1) << (31 - lane)));
        const unsigned steps = lane & 0x7fffffffU >> __clz(static_cast<int>(2 * (lane ^ head) + 1));
#pragma unroll
        for (unsigned half = 1; half < 32; half *= 2) {
            const T lower = last_of_lower_half(total, half);
            if (steps & half)
                total = Op{}(lower, total);
        }
    }

    // The tails of the warp's items up to this lane's last, and of those before its first.
    __device__ tail<T> through_lane() const { return {total, heads << (31 - threadIdx.x % 32) != 0}; }

    __device__ tail<T> below_lane(T identity) const
    {
        const unsigned lane = threadIdx.x % 32;
        const T lower = shuffle_up(total, 1);
        return {lane ? lower : identity, (heads & ((1U << lane) - 1)) != 0};
    }

    __device__ tail<T> of_warp() const { return {shuffle(total, 31), heads != 0}; }

    __device__ T before_lane(T before_warp) const
    {
        const unsigned lane = threadIdx.x % 32;
        const T lower = shuffle_up(total, 1);
        return heads & ((1U << lane) - 1) ? lower : lane ? Op{}(before_warp, lower) : before_warp;
    }

private:
    T total;
    const uint32_t heads;
};

} // namespace cp
