// The frame of the column kernels, which fold arrays of any width, with or without gaps and live counts.
//
// The columns are divided into strips, and the rows into ranges of the merge path. A tile is one range of one strip. It
// waits in shared memory, where each thread has a run of rows in one column.
//
// Only the data shows how many tiles there are. So the grid is one wave of persistent blocks, which draw tickets for
// tiles, range by range. A tile waits only for lower tickets, which running blocks have drawn.
#pragma once

#include "kernels/fold/column_copy.cuh"
#include "kernels/fold/column_look_back.cuh"
#include "kernels/fold/column_run.cuh"
#include "kernels/fold/live_path.cuh"
#include "kernels/fold/scan_tile.cuh"

namespace cp::fold
{

template <class M> using column_monoid = std::conditional_t<M::adds_floats, converting<M>, M>;

template <class M> struct column_storage {
    using total = typename M::total;
    using look_back = column_look_back<total, typename M::op>;
    static_assert(16 * status_pairs<total> <=
                  CP_COLUMN_STATUS_BYTES(M::keeps_range && sizeof(typename M::number) == 8, M::locates));

    vector heads[CP_TILE_THREADS]; // a bit for each position where a segment has just ended
    union {
        tile_stretch stretches[CP_TILE_THREADS];
        typename look_back::storage totals;
    };
    live_path path;
    cp_merge_path_coord coords[tile_warps]; // of this tile's range, and of the one that it prefetches
    tile_location location;
    bool begins_segment;
    launch_epoch epoch;
    typename M::number start;
};

// What one thread sees of its tile: one column, in which it has a run.
template <class M> class tile_column
{
public:
    using total = typename M::total;

    column_storage<M> &shared;
    const cp_column_params &params;
    const merge_path_range &own;
    const unsigned column;
    const unsigned run; // params.runs if this thread has none

    // `slot` counts the tile's runs, row by row.
    __device__ tile_column(column_storage<M> &shared, const cp_column_params &params, const merge_path_range &own,
                           unsigned slot)
        : shared(shared), params(params), own(own), column(slot % params.columns),
          run(column < shared.location.columns ? least(slot / params.columns, params.runs) : params.runs)
    {
    }

    __device__ bool has_run() const { return run < params.runs; }
    __device__ unsigned run_at(unsigned position) const { return __umulhi(position, params.per_run_rows); }
    __device__ column_run rows_of(unsigned index) const { return {tile_memory(), params, own.items, index, column}; }

    // A bit for each head in chunk `index` of this thread's run.
    __device__ unsigned heads_of(unsigned index) const
    {
        return reinterpret_cast<const uint16_t *>(
            shared.heads)[run * params.tile.layout.run_items / CP_CHUNK_ITEMS + index];
    }

    // This thread's run, from its last head on.
    __device__ tail<total> tail_of_run() const
    {
        const column_run rows = rows_of(run);
        unsigned begin = own.items.begin, all_heads = 0;
        for_each_chunk(rows, own.items.end + 1, [&](unsigned index, auto...) { // a head may follow the last item
            const unsigned heads = heads_of(index);
            if (heads)
                begin = rows.first_position() + index * CP_CHUNK_ITEMS + 31 - __clz(static_cast<int>(heads));
            all_heads |= heads;
        });
        return {exported(rows.total<M>(greatest(begin, rows.first_position()), rows.end_position())), all_heads != 0};
    }

    __device__ total exported(typename M::carry narrow) const { return M::exported(narrow, own.items.origin); }

    // See column_look_back.
    __device__ run_ends<total> exchange(tail<total> of_run, bool for_heads_only) const
    {
        return typename column_storage<M>::look_back(shared.totals, params, shared.location, shared.epoch,
                                                     exported(M::identity()))
            .exchange(of_run, run, column, for_heads_only);
    }

    // Of the range's segment `index`.
    __device__ merge_path_range::bounds bounds(unsigned index) const
    {
        merge_path_range::bounds found = {};
        own.with_words([&](auto words) {
            found = own.segment(words, index, [&](unsigned k) { return own.offsets()[index * words.value + k]; });
        });
        return found;
    }

    __device__ uint64_t result_index(unsigned index) const
    {
        return (own.first_segment + index) * params.width + uint64_t{shared.location.strip} * params.columns + column;
    }

    template <class Item> __device__ Item &output_at(unsigned position) const
    {
        const column_run rows = rows_of(run_at(position));
        return rows.output_item<Item>(position - rows.first_position());
    }
};

template <bool Loads, class M>
__device__ __forceinline__ void move_tile(column_storage<M> &shared, const cp_column_params &params,
                                          const merge_path_range &own)
{
    column_copy<Loads>(tile_memory(), params, uint64_t{shared.location.strip} * params.columns, shared.location.columns)
        .move(shared.stretches, shared.path.segments, own);
}

// Checks the range's offsets, and turns them into head flags.
__device__ __forceinline__ void mark_column_heads(vector *heads, merge_path_range own)
{
    own.with_words([&](auto words) {
#pragma unroll 1
        for (unsigned index = threadIdx.x; index < own.segments; index += CP_TILE_THREADS) {
            const unsigned position =
                own.checked_segment(words, index, [&](unsigned k) { return own.offsets()[index * words.value + k]; })
                    .end;
            if (position >= own.items.begin && position <= own.items.end)
                atomicOr(reinterpret_cast<uint32_t *>(heads) + position / 32, 1U << position % 32);
            else
                own.reject();
        }
    });
    own.report();
}

// Without gaps, a range's rows are one stretch of memory, of which each strip prefetches an equal part.
__device__ __forceinline__ void prefetch_rows(const cp_column_params &params, unsigned strip, cp_merge_path_coord from,
                                              cp_merge_path_coord to)
{
    const cp_source &source = params.tile.source;
    const unsigned offset_size = 4 * source.segments.offset_words;
    if (strip == 0 && source.segments.layout == CP_OFFSETS)
        prefetch_elements(source.segments.positions, offset_size, from.segment, to.segment);
    if (strip == 0 && params.given.ends)
        prefetch_elements(params.given.positions, offset_size, from.segment, to.segment);
    if (params.given.ends || from.item >= to.item || to.item > source.segments.items)
        return;
    const uint64_t part = (to.item - from.item) * params.columns, first = from.item * params.width + strip * part;
    prefetch_elements(source.in, source.size, first, least(first + part, to.item * params.width));
}

// One thread draws the block's next tile. Past the last, its range is the number of ranges, or more.
template <class M> __device__ __forceinline__ void draw_tile(column_storage<M> &shared, const cp_column_params &params)
{
    const uint64_t ticket = launch_epoch::draw_ticket(params.tile.state);
    shared.epoch.note_ticket(params.tile.state, ticket, gridDim.x, shared.path.ranges * params.strips + gridDim.x,
                             params.state_statuses);
    tile_location &location = shared.location;
    location.range = static_cast<uint32_t>(ticket) / params.strips;
    location.strip = static_cast<uint32_t>(ticket) % params.strips;
    location.columns = least<uint64_t>(params.width - uint64_t{location.strip} * params.columns, params.columns);
}

// Finds the tile's range of the merge path, and loads its items and head flags.
template <class M>
__device__ __forceinline__ merge_path_range load_tile(column_storage<M> &shared, const cp_column_params &params)
{
    const cp_tile_params &tile = params.tile;
    const cp_segments &segments = shared.path.segments;
    const unsigned warp = uniform(threadIdx.x / 32), range = shared.location.range;
    const bool prefetches = tile.tiles_ahead && range + tile.tiles_ahead < shared.path.ranges;
    shared.heads[threadIdx.x] = {};
    if (warp < 2 || prefetches) {
        const unsigned index = range + warp / 2 * tile.tiles_ahead + warp % 2;
        const cp_merge_path_coord coord =
            tile.coords ? tile.coords[index] : merge_path_search<32>(segments, tile.path, index);
        if (threadIdx.x % 32 == 0)
            shared.coords[warp] = coord;
    }
    __syncthreads();
    const merge_path_range own(segments, tile.source.fault, tile.path, shared.coords[0], shared.coords[1],
                               range + 1 == shared.path.ranges, params.alignment);
    move_tile<true>(shared, params, own);
    // While the items are on their way, two threads have chores. They are in different warps, and so work at once.
    if (threadIdx.x == 64 && prefetches)
        prefetch_rows(params, shared.location.strip, shared.coords[2], shared.coords[3]);
    if (threadIdx.x == 96) {
        const uint64_t head = own.first_begin() + own.first_segment * tile.path.end_weight;
        shared.location.head_range = least<uint64_t>(head / tile.path.range_length, range);
        shared.location.has_head = own.segments != 0;
        shared.begins_segment = own.begins_first_segment();
        own.check_first();
    }
    mark_column_heads(shared.heads, own);
    await_copies();
    __syncthreads();
    return own;
}

// Calls `fold` with each of this thread's columns in each of the block's tiles. All threads make the same number of
// calls: one for a tile, unless that has a single run and more columns than threads. With `Stores`, results follow.
template <class M, bool Stores, class Fold>
__device__ __forceinline__ void for_each_column(const cp_column_params &params, Fold fold)
{
    auto &shared = static_shared<column_storage<M>>();
    static_assert(sizeof shared <= CP_COLUMN_STATIC_BYTES);
    wait_for_previous_kernel();
    // A block reads `init` before it publishes, and so before a single segment's total overwrites it.
    if (threadIdx.x == 0) {
        shared.path = find_live_path(params.tile);
        shared.start = chunk<M>::start(params.tile);
    }
#pragma unroll 1
    for (;;) {
        if (threadIdx.x == 0)
            draw_tile(shared, params);
        __syncthreads();
        if (shared.location.range >= shared.path.ranges)
            break;
        const merge_path_range own = load_tile(shared, params);
#pragma unroll 1
        for (unsigned first = 0; first < shared.location.columns; first += CP_TILE_THREADS)
            fold(tile_column<M>(shared, params, own, first + threadIdx.x));
        if constexpr (Stores)
            move_tile<false>(shared, params, own);
        __syncthreads();
    }
    shared.epoch.depart(params.tile.state);
}

} // namespace cp::fold
