// The scan of one segment: a single pass with decoupled look-back, so each item is read once and written once.
//
// A block loads a tile into shared memory. Each thread reduces its run, the block scans the runs' totals, and the
// look-back adds the total of all earlier tiles. Then each thread scans its run from that prefix, and the block stores
// the tile. The items wait in shared memory, not in registers, so more of them can be under way during the look-back.
#pragma once

#include "kernels/fold/chunk_scan.cuh"
#include "kernels/fold/monotone_sum.cuh"
#include "kernels/segments.cuh"

namespace cp::fold
{

// Scans the first chunks of a product's run in plain doubles, for as long as they are sure to stay normal. Returns how
// many it has done. This is a loop of its own, so that the careful one takes none of its registers.
template <class Tile, class Heads>
__device__ __forceinline__ unsigned scan_moderate_factors(const Tile &staged, const cp_tile_params &params,
                                                          scaled_product &carry, double start, Heads heads_of)
{
    const auto has_room = [](double x) { return magnitude(exponent_of(x)) <= int{moderate_room}; };
    if (!carry.has_exponent_within(moderate_room) || !(std::is_same_v<Heads, no_heads> || has_room(start)))
        return 0;
    double running = carry.plain();
    const unsigned done = with_flag(params.sink.flags & CUDAPRIMS_EXCLUSIVE, [&](auto exclusive) {
        return staged.for_chunks_while(staged.items.end, [&](unsigned index, auto from, unsigned wanted, auto to) {
            const unsigned heads = heads_of(index);
            chunk<product_f64> numbers(chunk_at(from), params, wanted, range_tests::quick);
            if (!(numbers.has_moderate_factors & has_room(running)))
                return false;
            scan_plainly<decltype(exclusive)::value>(numbers, running, heads, start);
            numbers.write(to, params);
            return true;
        });
    });
    carry = running;
    return done;
}

// Scans this thread's run into its slot. `heads_of` is given the number of a chunk in the run.
template <class M, class Tile, class Heads>
__device__ __forceinline__ void scan_run(const Tile &staged, const cp_tile_params &params, typename M::carry carry,
                                         typename M::number start, Heads heads_of)
{
    unsigned done = 0;
    if constexpr (M::multiplies_floats)
        done = scan_moderate_factors(staged, params, carry, start, heads_of);
    const auto scan_one = [&](unsigned index, auto from, unsigned wanted, auto to) {
        const unsigned heads = heads_of(index);
        chunk<M> numbers(chunk_at(from), params, wanted);
        if (params.sink.flags & CUDAPRIMS_EXCLUSIVE)
            scan_chunk<true>(numbers, carry, heads, start, params.sink);
        else
            scan_chunk<false>(numbers, carry, heads, start, params.sink);
        numbers.write(to, params);
    };
    for_each_chunk(staged, staged.items.end, scan_one, done);
}

template <class M> struct scan_storage {
    look_back<typename M::carry, typename M::op, tile_warps, M::adds_floats> tiles;
    typename M::number start;
};

// Scans a float sum, in this thread's positions before `end`. `heads_of` and `keeps_totals` are as in monotone_run.
// `exchange` takes the run's tail, and returns the running totals on either side of the run.
template <class M, class Tile, class Heads, class Exchange>
__device__ __forceinline__ run_ends<typename M::number>
scan_monotone_run(const Tile &staged, const cp_tile_params &params, unsigned end, Heads heads_of,
                  const typename M::number &start, bool keeps_totals, Exchange exchange)
{
    using carry = typename M::carry;
    const monotone_run<M, Tile, Heads> run(staged, params, end, heads_of);
    const run_ends<carry> totals = exchange(run.total());
    const carry before = carry(start) + totals.before;
    const auto last = M::narrowed(carry(start) + totals.after, params.sink);
    const run_ends<typename M::number> ends = {M::narrowed(before, params.sink), last};
    run.scan(before, ends.before, last, start, keeps_totals);
    return ends;
}

// The same, where the runs of a block follow one another.
template <class M, class Heads>
__device__ __forceinline__ run_ends<typename M::number> scan_float_sum(scan_storage<M> &shared, const scan_tile &staged,
                                                                       const cp_tile_params &params, unsigned end,
                                                                       Heads heads_of, bool keeps_totals)
{
    using carry = typename M::carry;
    return scan_monotone_run<M>(staged, params, end, heads_of, shared.start, keeps_totals, [&](tail<carry> own) {
        const segmented_warp_scan<carry, sum> lanes(own);
        tail<carry> below = lanes.below_lane(M::identity()), through = lanes.through_lane();
        shared.tiles.prepend(shared.tiles.exchange(params.state, through, M::identity()), below, through);
        return run_ends<carry>{below.total, through.total};
    });
}

// An exclusive float sum whose segment begins with the tile has no head there, to tell it that its first result is that
// of no items. This puts that right, once the first warp has scanned its runs.
template <class M>
__device__ __forceinline__ void write_first_exclusive(scan_storage<M> &shared, const scan_tile &staged,
                                                      const cp_tile_params &params, bool begins_segment)
{
    __syncwarp();
    if (threadIdx.x == 0 && begins_segment && params.sink.flags & CUDAPRIMS_EXCLUSIVE)
        chunk<M>::with_stored(params, chunk<M>::of_no_items(shared.start, params), [&](auto bits) {
            scan_tile::output_at<decltype(bits)>(tile_memory(), {params}, staged.items.begin) = bits;
        });
}

// Scans a tile that has no heads. Returns the running result after this thread's run.
template <class M>
__device__ __forceinline__ typename M::number scan_unsegmented(scan_storage<M> &shared, const scan_tile &staged,
                                                               const cp_tile_params &params)
{
    using carry = typename M::carry;
    if constexpr (M::adds_floats) {
        const auto after = scan_float_sum(shared, staged, params, staged.items.end, no_heads{}, false).after;
        write_first_exclusive(shared, staged, params, blockIdx.x == 0);
        return after;
    } else {
        // Combine each run, then the runs before it, then the tiles before this one.
        const typename M::op op;
        carry own = M::identity();
        for_each_chunk(staged, staged.items.end, [&](unsigned, const vector *from, unsigned wanted, vector *) {
            own = op(own, chunk<M>(chunk_at(from), params, wanted).total(0));
        });
        const carry upto = scan_lanes(own, op);
        const carry earlier = shared.tiles.before_warp(params.state, {upto, 0}, M::identity());
        const carry before_warp = op(static_cast<carry>(shared.start), earlier);
        const auto after = M::narrowed(op(before_warp, upto), params.sink);
        scan_run<M>(staged, params, exclude_own(before_warp, upto, own, op), 0, no_heads{});
        return after;
    }
}

template <class M> __device__ __forceinline__ void scan(const cp_tile_params &params)
{
    auto &shared = static_shared<scan_storage<M>>();
    wait_for_previous_kernel();
    if (has_no_segments(params.source))
        return;
    const extent items = segment_extent(params.source.segments, params.source.fault, 0, blockIdx.x == 0);
    const unsigned capacity = CP_TILE_THREADS * params.layout.run_items;
    const uint64_t first = uint64_t{blockIdx.x} * capacity;
    const uint64_t remaining = items.count - least(first, items.count);
    const unsigned count = least<uint64_t>(remaining, capacity);
    const scan_tile staged(tile_memory(), {params}, {items.begin + first, 0, count});
    staged.start_loading();
    if (threadIdx.x == 32) {
        const uint64_t ahead = first + uint64_t{params.tiles_ahead} * capacity;
        prefetch_elements(params.source.in, params.source.size, items.begin + ahead,
                          items.begin + least(ahead + capacity, items.count));
    }

    // Every tile reads `init` before it publishes, and so before the last one overwrites it with the total.
    if (threadIdx.x == 0) {
        shared.tiles.arrive(params.state);
        shared.start = chunk<M>::start(params);
    }
    if (count == 0 && blockIdx.x != 0) {
        __syncthreads();
        shared.tiles.depart(params.state);
        return;
    }
    staged.finish_loading();

    const auto after = scan_unsegmented(shared, staged, params);
    staged.store();
    if (params.sink.results && threadIdx.x == CP_TILE_THREADS - 1 && remaining <= capacity)
        chunk<M>::write_result(params, 0, count ? after : chunk<M>::of_no_items(shared.start, params));
}

} // namespace cp::fold
