// Binary search for many needles at once. Lanes that seek random needles ask for different sectors of the L2 cache, and
// the number of those decides the time. So the top of the search runs on a tree in shared memory, and its last steps
// are one read of a sector of keys, a leaf. Between the two lie levels of samples, which make a static B-tree: each has
// the last key of every leaf of the level below.
#pragma once

#include "common/needles.h"
#include "kernels/group/checks.cuh"
#include "kernels/merge_path.cuh"
#include "kernels/search_tree.cuh"
#include <cudaprims/detail/sort_ordinals.cuh>

namespace cp::group
{

// Some sorted keys of one segment, 2^stride_shift apart.
template <class Key> struct sorted_keys {
    using word = bits_of<Key>;
    static constexpr unsigned leaf_shift = CP_LEAF_SHIFT(sizeof(Key)), leaf_keys = 1U << leaf_shift;

    const cudaprims_key_order &order;
    const Key *keys;
    uint64_t length;
    unsigned stride_shift = 0;

    __device__ Key at(uint64_t position) const { return keys[position << stride_shift]; }

    // Leaves are aligned, so the first lacks so many keys.
    __device__ unsigned lead() const { return reinterpret_cast<uintptr_t>(keys) / sizeof(Key) % leaf_keys; }

    // Cuts the keys into blocks of 2^shift, which are whole leaves, and returns the last key of each but the last
    // block. So a needle's rank among those is the number of its block.
    __device__ sorted_keys fences(unsigned shift) const
    {
        return {order, keys + ((uint64_t{1} << shift) - 1 - lead()), length ? (lead() + length - 1) >> shift : 0,
                shift};
    }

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
                probed[i] = at(least(ranks[i] + candidates / 2, length) - 1);
            to_ordinals(order, probed);
#pragma unroll
            for (unsigned i = 0; i < Count; i++)
                ranks[i] += probed[i] < thresholds[i] ? candidates / 2 : 0;
        }
#pragma unroll
        for (unsigned i = 0; i < Count; i++)
            ranks[i] = least(ranks[i], length);
    }

    // Each of `ranks` is the number of a threshold's leaf, and becomes its rank.
    template <unsigned Count>
    __device__ __forceinline__ void search_leaves(const word (&thresholds)[Count], uint64_t (&ranks)[Count]) const
    {
        bool are_whole = true;
#pragma unroll
        for (unsigned i = 0; i < Count; i++) {
            are_whole &= ranks[i] * leaf_keys >= lead();
            ranks[i] = greatest<uint64_t>(ranks[i] * leaf_keys, lead()) - lead();
            are_whole &= ranks[i] + leaf_keys <= length;
        }
        if (!are_whole)
            return narrow(leaf_keys + 1, thresholds, ranks);

        using unit = unsigned_of<sizeof(Key) == 1 ? 8 : 16>;
        constexpr unsigned units = leaf_keys * sizeof(Key) / sizeof(unit);
        unit loaded[Count * units];
#pragma unroll
        for (unsigned i = 0; i < Count * units; i++)
            loaded[i] = reinterpret_cast<const unit *>(keys + ranks[i / units])[i % units];
        Key leaves[Count * leaf_keys];
        memcpy(leaves, loaded, sizeof leaves);
        word ordinals[Count * leaf_keys];
#pragma unroll
        for (unsigned i = 0; i < Count * leaf_keys; i++)
            ordinals[i] = leaves[i];
        to_ordinals(order, ordinals);
#pragma unroll
        for (unsigned i = 0; i < Count; i++) {
            unsigned below = 0;
#pragma unroll
            for (unsigned j = 0; j < leaf_keys; j++)
                below += ordinals[i * leaf_keys + j] < thresholds[i];
            ranks[i] += below;
        }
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

// Some needles of one row, a warp apart, that a thread seeks side by side. Those past the row's share are its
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
          last(static_cast<unsigned>(least<uint64_t>(left, Count * 32)) - 1)
    {
        if (params.needles) {
            const Key *needles = static_cast<const Key *>(params.needles) + first_result;
#pragma unroll
            for (unsigned i = 0; i < Count; i++)
                thresholds[i] = needles[least(i * 32, last)];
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
                if (i * 32 <= last)
                    results[i * 32] = static_cast<Result>(origin + (following_all >> i & 1 ? length : ranks[i]));
        });
    }

private:
    const cp_search_params &params;
    uint64_t first_result;
    unsigned last;
    unsigned following_all = 0; // a bit for each needle that no threshold can stand for

    __device__ uint64_t number_of(uint64_t first, unsigned i) const { return first + params.segments.base + i * 32; }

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

// For rows with too few needles to pay for a tree. `Lanes` lanes seek each needle together.
template <class Key, unsigned Lanes>
__device__ __forceinline__ void search_by_lanes(const cp_search_params &params, uint64_t results)
{
    constexpr unsigned of_block = CP_SEARCH_THREADS / Lanes;
#pragma unroll 1
    for (uint64_t top = uint64_t{blockIdx.x} * of_block; top < results; top += uint64_t{gridDim.x} * of_block) {
        const uint64_t result = least(top + threadIdx.x / Lanes, results - 1), segment = result / params.needle_count;
        const needle_batch<Key, 1> needle(params, segment, result - segment * params.needle_count, 1);
        uint64_t begin = 0, rank[1] = {};
        const sorted_keys<Key> keys = keys_of<Key>(params, segment, begin);
        if constexpr (Lanes == 1)
            keys.narrow(keys.length + 1, needle.thresholds, rank);
        else
            rank[0] = partition_point<Lanes>(keys.length, [&](uint64_t position) {
                return ordinal(params.order, bits_of<Key>{keys.at(position)}) < needle.thresholds[0];
            });
        if (threadIdx.x == (result - top) * Lanes)
            needle.write(begin, keys.length, rank);
    }
}

__device__ __forceinline__ void search_each(const cp_search_params &params)
{
    with_checked_keys(params, [&]<class Key>(Key, uint64_t live) {
        if (params.shares_needles)
            search_by_lanes<Key, CP_NEEDLE_LANES>(params, live * params.needle_count);
        else
            search_by_lanes<Key, 1>(params, live * params.needle_count);
    });
}

// Level 0 is the keys themselves, and each one above it a copy of their fences.
template <class Key>
__device__ __forceinline__ sorted_keys<Key> level_of(const cp_search_params &params, const sorted_keys<Key> &keys,
                                                     unsigned level)
{
    if (level == 0)
        return keys;
    return {keys.order, static_cast<const Key *>(params.samples[level - 1]),
            keys.fences(params.sample_shift + keys.leaf_shift * (level - 1)).length};
}

// Writes the levels of samples of the call's only segment.
__device__ __forceinline__ void sample_keys(const cp_search_params &params)
{
    wait_for_previous_kernel();
    with_unit(params.key_bytes, [&]<class Key>(Key) {
        uint64_t begin = 0;
        const sorted_keys<Key> fences = keys_of<Key>(params, 0, begin).fences(params.sample_shift);
#pragma unroll 1
        for (uint64_t sample = uint64_t{blockIdx.x} * CP_SEARCH_THREADS + threadIdx.x; sample < fences.length;
             sample += uint64_t{gridDim.x} * CP_SEARCH_THREADS) {
            const Key key = fences.at(sample);
            uint64_t upto = sample + 1;
#pragma unroll 1
            for (unsigned level = 0; level < params.sample_levels; level++, upto /= fences.leaf_keys) {
                static_cast<Key *>(params.samples[level])[upto - 1] = key;
                if (upto % fences.leaf_keys)
                    break;
            }
        }
    });
}

// A search tree of evenly spaced ordinals.
template <class Key> class search_tree
{
public:
    using word = bits_of<Key>;

    // The whole block builds it.
    __device__ __forceinline__ search_tree(const sorted_keys<Key> &keys, unsigned most_levels)
        : nodes(&dynamic_shared<word>()),
          levels(least<unsigned>(most_levels, 64 - __clzll(static_cast<long long>(keys.length)))),
          spacing((keys.length >> levels) + 1)
    {
        __syncthreads();
#pragma unroll 4
        for (unsigned node = threadIdx.x + 1; node < 1U << levels; node += blockDim.x) {
            const unsigned depth = 31 - __clz(static_cast<int>(node));
            const uint64_t upto = ((2 * node + 1 - (2U << depth)) << (levels - 1 - depth)) * spacing;
            nodes[node] = upto <= keys.length ? ordinal(keys.order, word{keys.at(upto - 1)}) : ~word{0};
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

// Turns the numbers of leaves of the highest level into ranks among the keys.
template <class Key, unsigned Count>
__device__ __forceinline__ void descend_levels(const cp_search_params &params, const sorted_keys<Key> &keys,
                                               const bits_of<Key> (&thresholds)[Count], uint64_t (&ranks)[Count])
{
#pragma unroll 1
    for (unsigned level = params.sample_levels; level > 0; level--)
        level_of(params, keys, level).search_leaves(thresholds, ranks);
    if (params.sample_shift > keys.leaf_shift) { // there are several leaves to a sample
        const unsigned shift = params.sample_shift - keys.leaf_shift;
#pragma unroll
        for (unsigned i = 0; i < Count; i++)
            ranks[i] <<= shift;
        keys.fences(keys.leaf_shift).narrow(uint64_t{1} << shift, thresholds, ranks);
    }
    keys.search_leaves(thresholds, ranks);
}

// The block seeks the needles of one row from `first` to `end`.
template <class Key>
__device__ __forceinline__ void search_share(const cp_search_params &params, uint64_t segment, uint64_t first,
                                             uint64_t end)
{
    uint64_t begin = 0;
    const sorted_keys<Key> keys = keys_of<Key>(params, segment, begin);
    const bool fits_tree = keys.length >> params.tree_levels == 0;
    const sorted_keys<Key> top =
        fits_tree ? keys : level_of(params, keys, params.sample_levels).fences(keys.leaf_shift);
    const search_tree<Key> tree(top, params.tree_levels);
    with_flag(fits_tree, [&](auto fits) {
        // Without the keys, a thread waits only for its needles, and must have many in flight. With them, more would
        // push each other's sectors out of the caches.
        constexpr unsigned together =
            fits.value ? CP_TREE_NEEDLE_BYTES / sizeof(bits_of<Key>) : size_t{CP_LEAF_NEEDLES};
#pragma unroll 1
        for (uint64_t own = first + threadIdx.x / 32 * 32 * together + lane_rank(); own < end;
             own += together * blockDim.x) {
            const needle_batch<Key, together> needles(params, segment, own, end - own);
            uint64_t ranks[together];
            [[maybe_unused]] const uint64_t candidates = tree.find(needles.thresholds, ranks);
            if constexpr (!fits.value) {
                top.narrow(candidates, needles.thresholds, ranks);
                descend_levels(params, keys, needles.thresholds, ranks);
            }
            needles.write(begin, keys.length, ranks);
        }
    });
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
