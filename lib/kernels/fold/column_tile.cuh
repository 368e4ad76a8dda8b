// The frame of the column scans, which take arrays of any width, with or without gaps and live counts.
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
#include "kernels/merge_path_range.cuh"

namespace cp::fold
{

// A bit for each position where a segment has just ended.
__device__ __forceinline__ vector *column_heads(const cp_column_params &params)
{
    return tile_memory() + params.heads / 16;
}

template <class M> struct column_storage {
    union {
        tile_stretch stretches[CP_TILE_THREADS];
        typename column_look_back<M>::storage totals;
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

    __device__ column_run rows_of(unsigned index) const
    {
        const uint64_t first_column = shared.location.first_column(params);
        return {tile_start(params.in, params.tile.source.size, own.items.origin, first_column),
                tile_start(params.out, params.tile.sink.size, own.items.origin, first_column),
                params,
                own.items,
                index,
                column};
    }

    // A bit for each head in chunk `index` of this thread's run.
    __device__ unsigned heads_of(unsigned index) const
    {
        return reinterpret_cast<const uint16_t *>(
            column_heads(params))[run * params.tile.layout.run_items / CP_CHUNK_ITEMS + index];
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
        return {rows.total<M>(greatest(begin, rows.first_position()), rows.end_position()), all_heads != 0};
    }

    // See column_look_back.
    __device__ run_ends<total> exchange(tail<total> of_run) const
    {
        return column_look_back<M>(shared.totals, params, shared.location, shared.epoch).exchange(of_run, run, column);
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
        return (own.first_segment + index) * params.width + shared.location.first_column(params) + column;
    }

    template <class Item> __device__ Item &output_at(unsigned position) const
    {
        const column_run rows = rows_of(run_at(position));
        return rows.output_item<Item>(position - rows.first_position());
    }
};

// A segment's packed offsets, and the rows of all the gaps before it.
struct packed_segment {
    uint64_t begin, end, gaps;
};

__device__ __forceinline__ packed_segment read_packed_segment(const cp_segments &given, const cp_segments &packed,
                                                              uint64_t segment)
{
    return with_unit<4, 8>(4 * given.offset_words, [&]<class Word>(Word) {
        const uint64_t begin = static_cast<const Word *>(given.positions)[segment];
        const Word *const bounds = static_cast<const Word *>(packed.positions) + segment;
        return packed_segment{bounds[0], bounds[1], begin - given.base - bounds[0]};
    });
}

// The rows of the range's segment `index`. The segment after the last end goes on beyond the tile, and later ones are
// empty.
template <class Copy>
__device__ __forceinline__ tile_stretch stretch_of(const Copy &copy, const cp_segments &given,
                                                   const cp_segments &packed, const merge_path_range &own,
                                                   unsigned index)
{
    const uint64_t segment = own.first_segment + index;
    if (!given.ends || index > own.segments || segment >= packed.count)
        return copy.stretch(0, own.items.end);
    const packed_segment found = read_packed_segment(given, packed, segment);
    return copy.stretch(found.gaps, index < own.segments ? found.end - own.items.origin : own.items.end);
}

// The whole block calls this. Stores start with a barrier.
template <bool Loads, class M>
__device__ __forceinline__ void move_tile(column_storage<M> &shared, const cp_column_params &params,
                                          const merge_path_range &own)
{
    const column_copy<Loads, CP_TILE_THREADS, true> copy(params, own.items.origin, shared.location.first_column(params),
                                                         shared.location.columns);
    if (!copy.needs_stretches()) {
        if constexpr (!Loads)
            __syncthreads();
        return copy.move_rows(own.items.begin, own.items.end);
    }
    const unsigned pitch = (Loads ? params.in : params.out).pitch;
    unsigned reached = own.items.begin * pitch;
#pragma unroll 1
    for (unsigned first = 0; reached < own.items.end * pitch; first += CP_TILE_THREADS) {
        const tile_stretch found = stretch_of(copy, params.given, shared.path.segments, own, first + threadIdx.x);
        __syncthreads();
        reached = copy.move_stretches(shared.stretches, found, reached);
    }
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

// Consecutive rows are one stretch of memory, of which each strip prefetches an equal part.
__device__ __forceinline__ void prefetch_rows(const cp_column_params &params, unsigned strip, uint64_t begin,
                                              uint64_t end)
{
    const cp_source &source = params.tile.source;
    if (begin >= end || end > source.segments.items)
        return;
    const uint64_t part = (end - begin) * params.columns, first = begin * params.width + strip * part;
    prefetch_elements(source.in, source.size, first, least(first + part, end * params.width));
}

// The whole block prefetches for a later range. With gaps, each thread takes one of its segments, if they are few.
__device__ __forceinline__ void prefetch_tile(const cp_column_params &params, const cp_segments &packed, unsigned strip,
                                              cp_merge_path_coord from, cp_merge_path_coord to)
{
    if (threadIdx.x == 64 && strip == 0 && packed.layout == CP_OFFSETS) {
        prefetch_elements(packed.positions, 4 * packed.offset_words, from.segment, to.segment);
        if (params.given.ends)
            prefetch_elements(params.given.positions, 4 * packed.offset_words, from.segment, to.segment);
    }
    if (params.given.ends) {
        const uint64_t segment = from.segment + threadIdx.x;
        if (segment > to.segment || segment >= packed.count || to.segment - from.segment >= 32)
            return;
        const packed_segment found = read_packed_segment(params.given, packed, segment);
        from.item = greatest(from.item, found.begin) + found.gaps;
        to.item = least(to.item, found.end) + found.gaps;
    } else if (threadIdx.x != 64) {
        return;
    }
    prefetch_rows(params, strip, from.item, to.item);
}

// One thread notes the block's next tile. Past the last, its range is the number of ranges, or more.
template <class M>
__device__ __forceinline__ void note_tile(column_storage<M> &shared, const cp_column_params &params, uint64_t ticket)
{
    shared.epoch.note_ticket(params.tile.state, ticket, gridDim.x, shared.path.ranges * params.strips + gridDim.x,
                             params.state_statuses);
    shared.location.move_to(params, static_cast<uint32_t>(ticket));
}

// Finds the tile's range of the merge path, and loads its items and head flags.
template <class M>
__device__ __forceinline__ merge_path_range load_tile(column_storage<M> &shared, const cp_column_params &params)
{
    const cp_tile_params &tile = params.tile;
    const cp_segments &segments = shared.path.segments;
    const unsigned warp = uniform(threadIdx.x / 32), range = shared.location.range;
    const bool prefetches = tile.tiles_ahead && range + tile.tiles_ahead < shared.path.ranges;
    if (params.heads + threadIdx.x * sizeof(vector) < params.earlier)
        column_heads(params)[threadIdx.x] = {};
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
    // The rest is done while the items are on their way.
    if (threadIdx.x == 96) {
        shared.location.find_heads(tile.path, own.first_segment, own.first_begin(), own.segments);
        shared.begins_segment = own.begins_first_segment();
        own.check_first();
    }
    mark_column_heads(column_heads(params), own);
    if (prefetches)
        prefetch_tile(params, segments, shared.location.strip, shared.coords[2], shared.coords[3]);
    await_copies();
    __syncthreads();
    return own;
}

// Calls `fold` with each of this thread's columns in each of the block's tiles. All threads make the same number of
// calls: one for a tile, unless that has a single run and more columns than threads. The results follow.
template <class M, class Fold>
__device__ __forceinline__ void for_each_column(const cp_column_params &params, Fold fold)
{
    auto &shared = static_shared<column_storage<M>>();
    static_assert(sizeof shared <=
                  CP_COLUMN_STATIC_BYTES + (sizeof(typename M::total) > 8 ? CP_COLUMN_WIDE_BYTES / 3 : 0));
    wait_for_previous_kernel();
    // A block reads `init` before it publishes, and so before a single segment's total overwrites it.
    uint64_t ticket = 0;
    if (threadIdx.x == 0) {
        ticket = launch_epoch::draw_ticket(params.tile.state);
        shared.path = find_live_path(params.tile);
        shared.start = chunk<M>::start(params.tile);
    }
#pragma unroll 1
    for (;;) {
        if (threadIdx.x == 0)
            note_tile(shared, params, ticket);
        __syncthreads();
        if (shared.location.range >= shared.path.ranges)
            break;
        const merge_path_range own = load_tile(shared, params);
#pragma unroll 1
        for (unsigned first = 0; first < shared.location.columns; first += CP_TILE_THREADS)
            fold(tile_column<M>(shared, params, own, first + threadIdx.x));
        // The next ticket arrives during the stores. Any sooner, and later tiles could wait long for that one.
        if (threadIdx.x == 0)
            ticket = launch_epoch::draw_ticket(params.tile.state);
        move_tile<false>(shared, params, own);
        __syncthreads();
    }
    shared.epoch.depart(params.tile.state);
}

} // namespace cp::fold
