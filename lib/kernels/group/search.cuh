// Binary search for many needles at once. Each step of one waits for memory, and lanes that seek random needles ask for
// different lines. So the top of the search runs on a tree in shared memory, the middle on a sample of the keys that
// stays in the L2 cache, and only the last steps read the keys themselves.
#pragma once

#include "common/needles.h"
#include "kernels/group/checks.cuh"
#include "kernels/search_tree.cuh"
#include <cudaprims/detail/sort_ordinals.cuh>

namespace cp::group
{

// Some sorted keys of one segment.
template <class Key> struct sorted_keys {
    using word = bits_of<Key>;
    const cudaprims_key_order &order;
    const Key *keys;
    uint64_t length;

    __device__ word ordinal_at(uint64_t position) const { return ordinal(order, word{keys[position]}); }

    // Each of `ranks` is the least of `candidates` answers to how many ordinals lie below its threshold, and becomes
    // the right one. All take the same steps, so their loads are in flight together.
    template <unsigned Count>
    __device__ __forceinline__ void narrow(uint64_t candidates, const word (&thresholds)[Count],
                                           uint64_t (&ranks)[Count]) const
    {
#pragma unroll 1
        for (; candidates > 1 && length; candidates -= candidates / 2) {
            word probed[Count];
#pragma unroll
            for (unsigned i = 0; i < Count; i++)
                probed[i] = keys[least(ranks[i] + candidates / 2, length) - 1];
            to_ordinals(order, probed);
#pragma unroll
            for (unsigned i = 0; i < Count; i++)
                ranks[i] += probed[i] < thresholds[i] ? candidates / 2 : 0;
        }
#pragma unroll
        for (unsigned i = 0; i < Count; i++)
            ranks[i] = least(ranks[i], length);
    }
};

// A segment's keys; none if its bounds are wrong.
template <class Key>
__device__ __forceinline__ sorted_keys<Key> keys_of(const cp_search_params &params, uint64_t segment, uint64_t &begin)
{
    const uint64_t end = least(cp_segment_end(&params.segments, segment), params.segments.items);
    begin = least(cp_segment_begin(&params.segments, segment), end);
    return {params.order, static_cast<const Key *>(params.keys) + begin, end - begin};
}

// Some needles of one row, CP_TREE_THREADS apart, that a thread seeks side by side. Those past the row's share are its
// last again.
template <class Key, unsigned Count> class needle_batch
{
public:
    using word = bits_of<Key>;
    word thresholds[Count]; // a needle comes after the keys whose ordinals lie below its threshold

    // `left` needles of the share come from `first` on.
    __device__ __forceinline__ needle_batch(const cp_search_params &params, uint64_t segment, uint64_t first,
                                            uint64_t left)
        : params(params), first_result(segment * params.needle_count + first),
          last(static_cast<unsigned>(least<uint64_t>(left, Count * CP_TREE_THREADS)) - 1)
    {
        if (params.needles) {
            const Key *needles = static_cast<const Key *>(params.needles) + first_result;
#pragma unroll
            for (unsigned i = 0; i < Count; i++)
                thresholds[i] = needles[least(i * CP_TREE_THREADS, last)];
            to_ordinals(params.order, thresholds);
        } else {
#pragma unroll
            for (unsigned i = 0; i < Count; i++)
                thresholds[i] = static_cast<word>(cp_made_needle_ordinal(&params.order, number_of(first, i)));
        }
        if (params.is_right) {
#pragma unroll
            for (unsigned i = 0; i < Count; i++)
                following_all |= unsigned{++thresholds[i] == 0} << i;
        }
        if (!params.needles)
            place_overflowing(first);
    }

    // Stores the needles' `ranks` in a segment that starts at `begin`.
    __device__ __forceinline__ void write(uint64_t begin, uint64_t length, const uint64_t (&ranks)[Count]) const
    {
        with_unit<2, 8>(params.result_bytes, [&]<class Result>(Result) {
            Result *results = static_cast<Result *>(params.results) + first_result;
            const uint64_t origin = params.segments.base + (params.has_global_indices ? begin : 0);
#pragma unroll
            for (unsigned i = 0; i < Count; i++)
                if (i * CP_TREE_THREADS <= last)
                    results[i * CP_TREE_THREADS] =
                        static_cast<Result>(origin + (following_all >> i & 1 ? length : ranks[i]));
        });
    }

private:
    const cp_search_params &params;
    uint64_t first_result;
    unsigned last;
    unsigned following_all = 0; // a bit for each needle that no threshold can stand for

    __device__ uint64_t number_of(uint64_t first, unsigned i) const
    {
        return first + params.segments.base + i * CP_TREE_THREADS;
    }

    // A made needle that does not fit the key's type is greater than every key.
    __device__ __forceinline__ void place_overflowing(uint64_t first)
    {
#pragma unroll
        for (unsigned i = 0; i < Count; i++) {
            if (number_of(first, i) >= params.made_needles) {
                thresholds[i] = 0;
                following_all = (following_all & ~(1U << i)) | unsigned{!params.is_descending} << i;
            }
        }
    }
};

// A search whose segments have wrong outer bounds has no results.
template <class Search> __device__ __forceinline__ void with_checked_keys(const cp_search_params &params, Search search)
{
    wait_for_previous_kernel();
    check_segments(params.segments, params.limits, params.fault);
    const uint64_t live = find_live_segments(params.segments).count;
    with_unit(params.key_bytes, [&](auto key) { search(key, live); });
}

// A thread for each needle, where a row has too few to pay for a tree.
__device__ __forceinline__ void search_each(const cp_search_params &params)
{
    with_checked_keys(params, [&]<class Key>(Key, uint64_t live) {
#pragma unroll 1
        for (uint64_t result = uint64_t{blockIdx.x} * CP_SEARCH_THREADS + threadIdx.x;
             result < live * params.needle_count; result += uint64_t{gridDim.x} * CP_SEARCH_THREADS) {
            const uint64_t segment = result / params.needle_count;
            const needle_batch<Key, 1> needle(params, segment, result - segment * params.needle_count, 1);
            uint64_t begin = 0, rank[1] = {};
            const sorted_keys<Key> keys = keys_of<Key>(params, segment, begin);
            keys.narrow(keys.length + 1, needle.thresholds, rank);
            needle.write(begin, keys.length, rank);
        }
    });
}

// Copies out every 2^sample_shift-th key of the call's only segment.
__device__ __forceinline__ void sample_keys(const cp_search_params &params)
{
    wait_for_previous_kernel();
    with_unit(params.key_bytes, [&]<class Key>(Key) {
        uint64_t begin = 0;
        const sorted_keys<Key> keys = keys_of<Key>(params, 0, begin);
#pragma unroll 4
        for (uint64_t sample = uint64_t{blockIdx.x} * CP_SEARCH_THREADS + threadIdx.x;
             sample < keys.length >> params.sample_shift; sample += uint64_t{gridDim.x} * CP_SEARCH_THREADS)
            static_cast<Key *>(params.samples)[sample] = keys.keys[((sample + 1) << params.sample_shift) - 1];
    });
}

struct tree_storage {
    alignas(8) unsigned char bytes[CP_TREE_BYTES];
};

// A search tree of evenly spaced ordinals.
template <class Key> class search_tree
{
public:
    using word = bits_of<Key>;

    // The whole block builds it.
    __device__ __forceinline__ search_tree(const sorted_keys<Key> &keys, unsigned most_levels)
        : nodes(reinterpret_cast<word *>(static_shared<tree_storage>().bytes)),
          levels(least<unsigned>(most_levels, 64 - __clzll(static_cast<long long>(keys.length)))),
          spacing((keys.length >> levels) + 1)
    {
        __syncthreads();
#pragma unroll 4
        for (unsigned node = threadIdx.x + 1; node < 1U << levels; node += CP_TREE_THREADS) {
            const unsigned depth = 31 - __clz(static_cast<int>(node));
            const uint64_t upto = ((2 * node + 1 - (2U << depth)) << (levels - 1 - depth)) * spacing;
            nodes[node] = upto <= keys.length ? keys.ordinal_at(upto - 1) : ~word{0};
        }
        __syncthreads();
    }

    // Gives each threshold the least of its candidate ranks, and returns how many candidates each has.
    template <unsigned Count>
    __device__ __forceinline__ uint64_t find(const word (&thresholds)[Count], uint64_t (&ranks)[Count]) const
    {
        unsigned reached[Count];
#pragma unroll
        for (unsigned i = 0; i < Count; i++)
            reached[i] = sizeof(word);
        descend(nodes, levels, thresholds, reached);
#pragma unroll
        for (unsigned i = 0; i < Count; i++)
            ranks[i] = (reached[i] / unsigned{sizeof(word)} - (1U << levels)) * spacing;
        return spacing;
    }

private:
    word *nodes;
    unsigned levels;
    uint64_t spacing;
};

// The block seeks the needles of one row from `first` to `end`.
template <class Key>
__device__ __forceinline__ void search_share(const cp_search_params &params, uint64_t segment, uint64_t first,
                                             uint64_t end)
{
    uint64_t begin = 0;
    const sorted_keys<Key> keys = keys_of<Key>(params, segment, begin);
    const sorted_keys<Key> coarse = {params.order,
                                     params.samples ? static_cast<const Key *>(params.samples) : keys.keys,
                                     keys.length >> params.sample_shift};
    const search_tree<Key> tree(coarse, params.tree_levels);
    constexpr unsigned together = CP_TREE_NEEDLE_BYTES / sizeof(bits_of<Key>);
#pragma unroll 1
    for (uint64_t top = first + threadIdx.x; top < end; top += together * CP_TREE_THREADS) {
        const needle_batch<Key, together> needles(params, segment, top, end - top);
        uint64_t ranks[together];
        const uint64_t candidates = tree.find(needles.thresholds, ranks);
        if (candidates > 1)
            coarse.narrow(candidates, needles.thresholds, ranks);
        if (params.samples) {
#pragma unroll
            for (unsigned i = 0; i < together; i++)
                ranks[i] <<= params.sample_shift;
            keys.narrow(uint64_t{1} << params.sample_shift, needles.thresholds, ranks);
        }
        needles.write(begin, keys.length, ranks);
    }
}

__device__ __forceinline__ void search_by_tree(const cp_search_params &params)
{
    with_checked_keys(params, [&]<class Key>(Key, uint64_t live) {
        const uint64_t row_shares = (params.needle_count - 1) / params.share + 1;
#pragma unroll 1
        for (uint64_t share = blockIdx.x; share < live * row_shares; share += gridDim.x) {
            const uint64_t first = share % row_shares * params.share;
            search_share<Key>(params, share / row_shares, first, least(first + params.share, params.needle_count));
        }
    });
}

} // namespace cp::group
