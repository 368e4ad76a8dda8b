// The scan of many segments, a tile for each share of the work.
#pragma once

#include "kernels/fold/scan.cuh"
#include "kernels/fold/share.cuh"

namespace cp::fold
{

template <class A> struct segment_scan_storage : scan_storage<A> {
    cp_cut cuts[2];
};

// The vector after a thread's run has a bit for each place where a segment has just ended.
__device__ __forceinline__ vector *heads_of_run(vector *memory, const cp_tile_params &params, unsigned thread)
{
    return tile::slot_of(memory, params, thread) + (1U << params.slot_shift);
}

// Copies the share's offsets to the end of the tile's memory, which the span of their ends has kept free of items.
__device__ __forceinline__ const uint32_t *start_loading_offsets(vector *memory, const cp_source &source,
                                                                 const share &own)
{
    const unsigned count = (own.segments + 1) * source.offset_words;
    uint32_t *words = reinterpret_cast<uint32_t *>(memory + CP_TILE_VECTORS) - count;
#pragma unroll 2
    for (unsigned i = threadIdx.x; i < count; i += CP_TILE_THREADS)
        start_copy(words + i, own.offsets() + i);
    return words;
}

// Lanes take segments that lie far apart, so that they seldom set bits of one word at once.
template <unsigned Words>
__device__ __forceinline__ void mark_heads(vector *memory, const cp_tile_params &params, share &own,
                                           const uint32_t *words, constant<Words> size)
{
    const unsigned run_shift = 31 - __clz(static_cast<int>(params.run_items));
    const unsigned each = (own.segments + CP_TILE_THREADS - 1) / CP_TILE_THREADS | 1; // odd, for the banks
    const unsigned end = least((threadIdx.x + 1) * each, own.segments);
#pragma unroll 2
    for (unsigned index = threadIdx.x * each; index < end; index++) {
        const unsigned place =
            own.checked_segment(size, index, [&](unsigned k) { return words[index * Words + k]; }).end;
        const unsigned bit = place & (params.run_items - 1);
        if (place <= own.items.end)
            atomicOr(&heads_of_run(memory, params, place >> run_shift)->words[bit / 32], 1U << bit % 32);
        else
            own.reject();
    }
}

// Prefetches for a later tile. Without planned cuts, each share is taken to have the mean number of items.
__device__ __forceinline__ void prefetch_share(const cp_tile_params &params, const share &own)
{
    const cp_source &source = params.source;
    const unsigned tile = blockIdx.x + params.tiles_ahead;
    if (tile >= gridDim.x)
        return;
    const uint64_t first = own.items.origin + own.items.begin;
    cp_cut from = {0, first + static_cast<uint64_t>(params.tiles_ahead * params.share_items)};
    cp_cut to = {0, from.item + static_cast<uint64_t>(params.share_items)};
    if (params.cuts) {
        from = params.cuts[tile];
        to = params.cuts[tile + 1];
        prefetch_elements(source.segments.positions, 4 * source.offset_words, from.segment, to.segment);
    }
    prefetch_elements(source.in, source.size, from.item, least(to.item, source.segments.items));
}

// This thread's run, from its last head on.
template <class A>
__device__ __forceinline__ tail<typename A::carry> tail_of_run(const tile &staged, const cp_tile_params &params,
                                                               const uint16_t *heads_of)
{
    using carry = typename A::carry;
    tail<carry> found = {A::identity(), 0};
    const unsigned first = staged.first_place();
    const unsigned end = least(staged.items.end + 1, first + params.run_items); // a head may follow the last item
#pragma unroll 1
    for (int index = static_cast<int>(end - first - 1) >> 4; index >= 0 && !found.has_head; index--) {
        const unsigned place = first + index * CP_CHUNK_ITEMS;
        const unsigned heads = heads_of[index];
        const unsigned wanted = staged.items_at(place) & ~0U << (31 - __clz(static_cast<int>(heads | 1)));
        chunk<A> numbers(vectors_at(staged.input() + index * params.source.size), params, wanted);
        found = {typename A::op{}(numbers.total(place), found.total), heads != 0};
    }
    return found;
}

// The totals of a float sum must have the bits of its scan, so they are picked from that. An exclusive scan has left
// each at the next head, where the result of no items now replaces it. The share's first segment may have all its items
// in earlier tiles: `first_total` is then its total.
template <class A, unsigned Words>
__device__ __forceinline__ void pick_totals(scan_storage<A> &shared, const cp_tile_params &params, const share &own,
                                            const uint32_t *words, constant<Words> size, typename A::number first_total)
{
    const bool is_exclusive = params.sink.flags & CUDAPRIMS_EXCLUSIVE;
    chunk<A>::with_stored(params, chunk<A>::of_no_items(shared.start, params), [&](auto empty) {
        using stored = decltype(empty);
        const auto output = [&](unsigned place) -> stored & {
            return tile::output_at<stored>(shared.memory, params, place);
        };
#pragma unroll 1
        for (unsigned index = threadIdx.x; index < own.segments; index += CP_TILE_THREADS) {
            const share::bounds segment =
                own.segment(size, index, [&](unsigned k) { return words[index * Words + k]; });
            const bool has_items = segment.begin < segment.end && segment.end <= own.items.end;
            if (index == 0 && !has_items)
                chunk<A>::write_result(params, own.first_segment, first_total);
            else
                __stcs(static_cast<stored *>(params.sink.results) + own.first_segment + index,
                       has_items ? output(segment.end - !is_exclusive) : empty);
            if (is_exclusive && (has_items || index == 0))
                output(has_items ? segment.end : own.items.begin) = empty;
        }
    });
}

template <class A> __device__ __forceinline__ void scan_segments(const cp_tile_params &params)
{
    using carry = typename A::carry;
    auto &shared = static_shared<segment_scan_storage<A>>();
    const unsigned warp = threadIdx.x / 32;

    // Find the tile's share of the work, then read its items and its offsets side by side.
    vector *const heads = heads_of_run(shared.memory, params, threadIdx.x);
    *heads = {};
    take_turn();
    if (warp < 2) {
        const cp_cut cut = params.cuts ? params.cuts[blockIdx.x + warp] : find_cut<32>(params, blockIdx.x + warp);
        if (threadIdx.x % 32 == 0)
            shared.cuts[warp] = cut;
    } else if (threadIdx.x == 64) {
        shared.tiles.arrive(params.state);
    } else if (threadIdx.x == 96) {
        shared.start = chunk<A>::start(params);
    }
    __syncthreads();
    share own(params, shared.cuts[0], shared.cuts[1], blockIdx.x + 1 == gridDim.x);
    const tile staged(shared.memory, params, own.items);
    const uint32_t *offsets = start_loading_offsets(shared.memory, params.source, own);
    staged.start_loading();
    if (threadIdx.x == 96)
        prefetch_share(params, own);
    if (threadIdx.x == 64)
        own.check_first();
    const bool begins_segment = A::adds_floats && threadIdx.x == 0 && own.begins_first_segment();
    await_copies();
    __syncthreads();
    own.with_words([&](auto words) { mark_heads(shared.memory, params, own, offsets, words); });
    own.report();
    __syncthreads();
    staged.finish_loading();

    const auto *head_bits = reinterpret_cast<const uint16_t *>(heads);
    const auto heads_of = [=](unsigned index) -> unsigned { return head_bits[index]; };
    if constexpr (A::adds_floats) {
        const bool has_totals = params.sink.results != nullptr;
        const unsigned end = own.items.end + 1; // a head may follow the last item
        const auto before = scan_float_sum<A>(shared, staged, params, end, heads_of, has_totals).before;
        write_first_exclusive<A>(shared, staged, params, begins_segment);
        if (has_totals) {
            const auto first_total = begins_segment ? chunk<A>::of_no_items(shared.start, params) : before;
            __syncthreads();
            own.with_words([&](auto words) { pick_totals<A>(shared, params, own, offsets, words, first_total); });
            __syncthreads();
        }
    } else {
        const lane_tails<carry, typename A::op> lanes(tail_of_run<A>(staged, params, head_bits));
        const carry before =
            lanes.before_lane(shared.tiles.before_warp(params.state, lanes.through_lane(), A::identity()));
        scan_run<A>(staged, params, typename A::op{}(static_cast<carry>(shared.start), before), shared.start, heads_of);
    }
    staged.store();
}

} // namespace cp::fold
