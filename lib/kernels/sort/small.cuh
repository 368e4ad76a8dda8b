// Sorts some ten thousand items in one launch. It is a rank sort, in which each block works by itself: it ranks its
// share of them among one another, as the tiny kernel does, and then counts the rest of their segments' items with a
// search tree.
#pragma once

#include "kernels/sort/buckets.cuh"
#include "kernels/sort/tiny.cuh"
#include <cudaprims/block.cuh>

namespace cp
{

// A run is what a share has of one segment. Only its first and last can have more items outside.
template <class Word> struct small_storage {
    static constexpr unsigned room = CP_SMALL_SHARE + 1;
    cudaprims::block_scratch<uint32_t, CP_SMALL_BLOCK> scan;
    uint32_t items_before, first_run_end;
    uint32_t items_after, last_run_begin;

    // By item.
    Word ordinals[room];
    uint32_t runs[room]; // begin << 16 | end; at first only of a run's first item
    uint32_t ranks[room];

    // By position in the sorted share.
    uint32_t origins[room];
    uint32_t earlier[room]; // outsiders that come right before it, and later all that come before it

    Word tree[2 * CP_SMALL_BLOCK]; // the sorted first run under node 2, and the last under node 3
};

// The items outside the share that belong to its segments, numbered from those before it to those after it.
template <class Word> struct outsiders {
    static constexpr unsigned together = 8; // rows that a warp has in flight
    const cp_sort_params &params;
    small_storage<Word> &storage;
    unsigned before, count, earliest, skipped;
    unsigned depth; // of each run's tree
    unsigned top;   // this lane's first in the warp's next rows
    Word next[together] = {};

    __device__ __forceinline__ outsiders(const cp_sort_params &params, small_storage<Word> &storage, unsigned first,
                                         unsigned length)
        : params(params), storage(storage), before(storage.items_before), count(before + storage.items_after),
          earliest(first - before), skipped(length),
          depth(bit_width(max(storage.first_run_end, count > before ? length - storage.last_run_begin : 0))),
          top(threadIdx.x / 32 * 32 * together + lane_rank())
    {
        load();
    }

    __device__ bool warp_has_more() const { return top - lane_rank() < count; }

    // A lane with none reads the last again.
    __device__ __forceinline__ void load()
    {
        if (!warp_has_more())
            return;
        with_key<Word>(params, [&](auto key) {
            const auto *keys = opaque_global(static_cast<const decltype(key) *>(params.keys[CP_INPUT]) + earliest);
#pragma unroll
            for (unsigned i = 0; i < together; i++) {
                const unsigned number = min(top + 32 * i, count - 1);
                next[i] = keys[number < before ? number : number + skipped];
            }
        });
    }

    // Puts a ranked item of the share in the trees of the runs that it is in.
    __device__ __forceinline__ void plant(unsigned item) const
    {
        const unsigned number = storage.ranks[item] + 1, height = __ffs(static_cast<int>(number));
        if (item < storage.first_run_end)
            storage.tree[((2 << depth) + number) >> height] = storage.ordinals[item];
        if (count > before && item >= storage.last_run_begin)
            storage.tree[((3 << depth) + number) >> height] = storage.ordinals[item];
    }

    __device__ __forceinline__ void count_all()
    {
        const unsigned first_shift = 0 - (2U << depth), last_shift = storage.last_run_begin - (3U << depth);
        while (warp_has_more()) {
            Word keys[together];
            unsigned nodes[together];
#pragma unroll
            for (unsigned i = 0; i < together; i++)
                keys[i] = next[i];
            const unsigned own = top;
            top += together * CP_SMALL_BLOCK;
            load();

            to_ordinals(params.order, keys);
#pragma unroll
            for (unsigned i = 0; i < together; i++) {
                const bool is_later = own + 32 * i >= before; // so it follows its equals too
                keys[i] += is_later;
                nodes[i] = (2 + is_later) * sizeof(Word);
            }
            descend(storage.tree, depth, keys, nodes);
#pragma unroll
            for (unsigned i = 0; i < together; i++) {
                const bool is_later = own + 32 * i >= before, follows_all = is_later && keys[i] == 0;
                if (own + 32 * i < count && !follows_all)
                    atomicAdd(
                        &storage.earlier[nodes[i] / unsigned{sizeof(Word)} + (is_later ? last_shift : first_shift)], 1);
            }
        }
    }
};

template <class Word> struct small_sort {
    const cp_sort_params &params;
    small_storage<Word> &storage;
    unsigned first, length; // of the share

    __device__ __forceinline__ void clear() const
    {
        if (threadIdx.x == 0)
            storage.items_before = storage.first_run_end = storage.items_after = storage.last_run_begin = 0;
        if (threadIdx.x <= length)
            storage.runs[threadIdx.x] = storage.ranks[threadIdx.x] = storage.earlier[threadIdx.x] = 0;
        for (unsigned node = threadIdx.x; node < 2U << bit_width(length); node += CP_SMALL_BLOCK)
            storage.tree[node] = ~Word{0};
    }

    __device__ __forceinline__ void note_run(unsigned begin, unsigned end) const
    {
        const unsigned last = first + length, run_begin = max(begin, first) - first, run_end = min(end, last) - first;
        if (max(begin, first) >= min(end, last))
            return;
        storage.runs[run_begin] = run_begin << 16 | run_end;
        if (begin < first) {
            storage.items_before = first - begin;
            storage.first_run_end = run_end;
        }
        if (end > last) {
            storage.items_after = end - last;
            storage.last_run_begin = run_begin;
        }
    }

    // Each item counts those of its run that come before it. The warps take turns by rows, and divide the runs.
    __device__ __forceinline__ void rank_in_runs() const
    {
        const unsigned rows = (length + 31) / 32, parts = CP_SMALL_BLOCK / 32 / rows;
        const unsigned item = threadIdx.x / 32 % rows * 32 + lane_rank(), part = threadIdx.x / 32 / rows;
        const unsigned run = item < length ? storage.runs[item] : 0, begin = run >> 16, end = run & 0xffff;
        if (item < end && part < parts)
            atomicAdd(&storage.ranks[item], count_before(storage.ordinals, item, begin, end, part, parts));
    }

    // The threads that are to spare share the units of wide values.
    __device__ __forceinline__ void move() const
    {
        const auto sharers =
            static_cast<unsigned>(min(max(params.value_units, uint64_t{1}), uint64_t{CP_SMALL_BLOCK / length}));
        const unsigned position = threadIdx.x / sharers, run = position < length ? storage.runs[position] : 0;
        if (position >= (run & 0xffff))
            return;
        const unsigned item = first + storage.origins[position], earliest = first - storage.items_before;
        const unsigned segment_begin = run >> 16 ? first + (run >> 16) : earliest;
        move_item<Word>(params, item, result_buffer(params), earliest + position + storage.earlier[position],
                        params.segments.base + item - (params.global_indices ? 0 : segment_begin),
                        threadIdx.x % sharers, sharers);
    }

    __device__ __forceinline__ void run() const
    {
        const unsigned own = threadIdx.x;
        clear();
        __syncthreads();
        wait_for_previous_kernel();
        const bool are_sound = find_segments<2>(params, [&](unsigned begin, unsigned end) { note_run(begin, end); });
        if (!are_sound)
            return;
        const unsigned run =
            cudaprims::block_inclusive_scan(storage.scan, own < length ? storage.runs[own] : 0, cudaprims::maximum{});
        const bool is_sorted = own < (run & 0xffff);
        const Word key = is_sorted ? key_at<Word>(params, first + own) : 0;
        outsiders<Word> others(params, storage, first, length);
        if (is_sorted) {
            storage.ordinals[own] = ordinal(params.order, key);
            storage.runs[own] = run;
        }
        __syncthreads();
        rank_in_runs();
        __syncthreads();

        if (is_sorted) {
            storage.origins[(run >> 16) + storage.ranks[own]] = own;
            others.plant(own);
        }
        __syncthreads();
        if (others.count) {
            others.count_all();
            __syncthreads();
            const unsigned upto =
                cudaprims::block_inclusive_scan(storage.scan, own < length ? storage.earlier[own] : 0);
            if (own < length)
                storage.earlier[own] = upto;
            __syncthreads();
        }
        move();
        copy_back(params);
    }
};

template <class Word> __device__ __forceinline__ void sort_small(const cp_sort_params &params)
{
    const auto share = static_cast<unsigned>(params.share), first = blockIdx.x * share;
    const unsigned length = max(min(share, static_cast<unsigned>(params.segments.items) - first), 1U);
    small_sort<Word>{params, static_shared<small_storage<Word>>(), first, length}.run();
}

} // namespace cp
