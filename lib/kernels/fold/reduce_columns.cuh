// Reduce and argreduce of each column of an array of any width, with or without gaps and live counts.
//
// The columns are divided into strips, and the rows into a few long ranges of the merge path. A block walks one range
// of one strip, a tile at a time, and keeps each column's running total in a register. Nothing waits for another block
// until the very end, when one look-back completes the segments that cross ranges.
//
// In a tile, each thread reduces a run of rows in one column, from its last head on, and a scan gives the total before
// each run. Then the threads of a column share the segments that end in the tile: a result is what the segment has in
// the run of its last item, after the total before that run. So an item is reduced about once, no thread takes more
// than a run at a time, and neighbouring threads write neighbouring results.
#pragma once

#include "kernels/fold/column_copy.cuh"
#include "kernels/fold/column_look_back.cuh"
#include "kernels/fold/column_total.cuh"
#include "kernels/fold/live_path.cuh"

namespace cp::fold
{

// Where a tile starts, and the segments that end in it. Positions count from its first row.
struct tile_ends {
    cp_merge_path_coord from;
    uint64_t open_rows;                    // that its first segment has before it
    uint16_t bounds[CP_STRIP_ENDS + 1];    // 0, and then each segment's end
    uint16_t ended[CP_STRIP_THREADS / 32]; // how many end, as far as each warp can tell

    __device__ unsigned count() const { return warp_min(ended[threadIdx.x % (CP_STRIP_THREADS / 32)]); }

    // The last of so many ends that lies at or before `position`, or else 0.
    __device__ unsigned last_up_to(unsigned position, unsigned count) const
    {
        unsigned passed = 0;
#pragma unroll 1
        for (unsigned step = 0x80000000U >> __clz(static_cast<int>(count | 1)); step; step /= 2) {
            const unsigned probe = least(passed + step, count);
            passed = bounds[probe] <= position ? probe : passed;
        }
        return bounds[passed];
    }
};

template <class M> class strip_walk
{
    using total = typename M::total;
    using op = typename M::op;

public:
    struct storage {
        union {
            tile_stretch stretches[CP_STRIP_THREADS];
            tail<total> tails[CP_STRIP_THREADS];
        };
        tile_ends ends[2]; // the next tile's are found while this one's items are on their way
        cp_merge_path_coord from, to;
        uint64_t first_begin; // of the range's first segment
        uint64_t row_length;  // without offsets
        tile_location location;
        launch_epoch epoch;
        typename M::number start;
    };

    __device__ strip_walk(storage &shared, const cp_column_params &params) : shared(shared), params(params) {}

    // Writes the results of the segments that lie within the range.
    __device__ void run()
    {
        uint64_t gaps = find_ends(shared.ends[0], shared.from, shared.from.item - shared.first_begin);
#pragma unroll 1
        for (unsigned side = 0;; side ^= 1) {
            __syncthreads();
            const tile_ends &ends = shared.ends[side];
            const unsigned ended = ends.count();
            const unsigned rows = ended == most_ends() ? ends.bounds[ended] : room_after(ends.from);
            if (ended == 0 && rows == 0) {
                // An offset that descends or jumps ahead is never reached.
                if (ends.from.segment != shared.to.segment)
                    note_fault(params.tile.source.fault, CP_FAULT_OFFSETS);
                return;
            }
            start_loading(ends, ended, rows, gaps);
            gaps = find_ends(shared.ends[side ^ 1], {ends.from.segment + ended, ends.from.item + rows},
                             ended ? rows - ends.bounds[ended] : ends.open_rows + rows);
            await_copies();
            __syncthreads();
            reduce_tile(ends, ended, rows);
        }
    }

    // A thread for each column publishes the range's tail, and completes a first segment that began before the range.
    __device__ void finish() const
    {
        if (threadIdx.x >= shared.location.columns)
            return;
        const column_tree<M> nodes(params, shared.location, shared.epoch);
        const bool completes = shared.location.has_head && began_earlier();
#pragma unroll 1
        for (unsigned round = 0; round < 1U + completes; round++) {
            total found = round ? first_part : open;
#pragma unroll 1
            for (unsigned level = 0; level < (round ? nodes.levels : nodes.levels_in_node()); level++)
                found = op{}(nodes.earlier(level, threadIdx.x), found);
            if (round == 0)
                nodes.publish(threadIdx.x, found);
            else
                write_result(shared.from.segment, result_index(shared.from.segment, threadIdx.x), shared.first_begin,
                             false, found);
        }
    }

private:
    storage &shared;
    const cp_column_params &params;
    // In the threads of run 0: the total of the open rows within the range, and that of the range's first segment.
    total open = M::exported(M::identity(), 0), first_part = open;

    __device__ const cp_segments &segments() const { return params.tile.source.segments; }
    __device__ unsigned run_rows() const { return params.tile.layout.run_items; }
    __device__ bool began_earlier() const { return shared.first_begin != shared.from.item; }

    // With gaps, each segment needs a stretch.
    __device__ unsigned most_ends() const { return params.given.ends ? CP_STRIP_THREADS : CP_STRIP_ENDS; }

    __device__ unsigned room_after(cp_merge_path_coord from) const
    {
        return least<uint64_t>(shared.to.item - from.item, params.runs * run_rows());
    }

    // For the tile that starts `from` there. Returns the rows of all gaps before this thread's segment in it.
    __device__ uint64_t find_ends(tile_ends &ends, cp_merge_path_coord from, uint64_t open_rows) const
    {
        const unsigned room = room_after(from), left = least<uint64_t>(shared.to.segment - from.segment, most_ends());
        const uint64_t own = from.segment + threadIdx.x;
        uint64_t gaps = 0;
        unsigned ended = left;
        const auto note = [&](auto end_of) {
            constexpr unsigned rounds = CP_STRIP_ENDS / CP_STRIP_THREADS;
            decltype(end_of(0)) found[rounds] = {};
#pragma unroll
            for (unsigned i = 0; i < rounds; i++)
                if (threadIdx.x + i * CP_STRIP_THREADS < left)
                    found[i] = end_of(own + 1 + i * CP_STRIP_THREADS);
#pragma unroll
            for (unsigned i = 0; i < rounds && i * CP_STRIP_THREADS < left; i++) {
                const unsigned index = threadIdx.x + i * CP_STRIP_THREADS;
                const uint64_t position = widened(found[i]) - segments().base - from.item;
                ends.bounds[index + 1] = position;
                ended = position <= room ? ended : least(ended, index);
            }
        };
        const auto in_words = [&]<class Word>(Word) {
            const auto *packed = static_cast<const Word *>(segments().positions);
            Word given = 0, closed = 0;
            if (params.given.ends && threadIdx.x <= left && own < segments().count) {
                given = static_cast<const Word *>(params.given.positions)[own];
                closed = packed[own];
            }
            note([&](uint64_t next) { return packed[next]; });
            gaps = uint64_t{given} - params.given.base - closed;
        };
        if (segments().layout == CP_OFFSETS)
            with_unit<4, 8>(4 * segments().offset_words, in_words);
        else
            note([&](uint64_t next) { return next * shared.row_length + segments().base; });
        if (threadIdx.x == 0) {
            ends.from = from;
            ends.open_rows = open_rows;
            ends.bounds[0] = 0;
        }
        ends.ended[threadIdx.x / 32] = warp_min(ended);
        return gaps;
    }

    // A negative offset comes out above any count.
    __device__ static uint64_t widened(uint64_t offset) { return offset; }
    __device__ uint64_t widened(uint32_t offset) const
    {
        return join(offset, segments().type == CUDAPRIMS_I32 ? static_cast<int32_t>(offset) >> 31 : 0);
    }

    __device__ void start_loading(const tile_ends &ends, unsigned ended, unsigned rows, uint64_t gaps) const
    {
        const column_copy<true, CP_STRIP_THREADS, false> copy(
            params, ends.from.item, shared.location.first_column(params), shared.location.columns);
        if (params.given.ends)
            copy.move_stretches(shared.stretches,
                                copy.stretch(gaps, threadIdx.x < ended ? ends.bounds[threadIdx.x + 1] : rows), 0);
        else
            copy.move_rows(0, rows);
    }

    __device__ void reduce_tile(const tile_ends &ends, unsigned ended, unsigned rows)
    {
        const unsigned run = threadIdx.x / params.columns, column = threadIdx.x - run * params.columns;
        const bool has_run = run < params.runs && column < shared.location.columns;
        const unsigned first = run * run_rows(), head = ends.last_up_to(first + run_rows(), ended);
        const unsigned last = has_run ? least(first + run_rows(), rows) : 0;
        tail<total> own = {M::exported(items_of(ends, column)(greatest(head, first), last), ends.from.item),
                           head > first};
        scan_runs<op>(shared.tails, own, has_run ? run : 0, column, params.columns);
        if (!has_run)
            return;
        // A strip has more columns than threads only if no segment goes on beyond a tile.
#pragma unroll 1
        for (unsigned each = column; each < shared.location.columns && run < ended; each += CP_STRIP_THREADS) {
            const unsigned rest = end_native_segments(ends, each, run + 1, ended);
#pragma unroll 1
            for (unsigned index = run ? rest : 0; index < ended; index = index ? index + params.runs : rest)
                end_segment(ends, each, index);
        }
        const total after = shared.tails[(params.runs - 1) * params.columns + column].total;
        open = ended ? after : op{}(open, after);
    }

    __device__ column_total<M> items_of(const tile_ends &ends, unsigned column) const
    {
        const unsigned size = params.tile.source.size;
        return {params,
                tile_start(params.in, size, ends.from.item, shared.location.first_column(params)) + column * size};
    }

    // A segment of the tile.
    struct cut_segment {
        unsigned begin, end;
        unsigned last_run; // that has any of its items
        unsigned cut;      // where its items in that run begin
    };

    __device__ cut_segment segment_of(const tile_ends &ends, unsigned index) const
    {
        const unsigned begin = ends.bounds[index], end = ends.bounds[index + 1];
        const unsigned last_run = __umulhi(greatest(end, 1U) - 1, params.per_run_rows);
        return {begin, end, last_run, greatest(begin, last_run * run_rows())};
    }

    // The total of its items in the tile, given that of those `after_cut`.
    __device__ total joined(cut_segment segment, unsigned column, total after_cut) const
    {
        if (segment.cut == segment.begin)
            return after_cut;
        return op{}(shared.tails[(segment.last_run - 1) * params.columns + column].total, after_cut);
    }

    // Writes the result of the tile's segment `index`.
    __device__ void end_segment(const tile_ends &ends, unsigned column, unsigned index)
    {
        const cut_segment segment = segment_of(ends, index);
        const uint64_t length = uint64_t{segment.end} - segment.begin + (index ? 0 : ends.open_rows);
        if (length > segments().max_length)
            return note_fault(params.tile.source.fault,
                              segment.begin > segment.end ? CP_FAULT_OFFSETS : CP_FAULT_MAX_LENGTH);
        const auto after_cut = items_of(ends, column)(segment.cut, segment.end);
        total whole = joined(segment, column, M::exported(after_cut, ends.from.item));
        if (index == 0)
            whole = op{}(open, whole);
        const uint64_t number = ends.from.segment + index;
        if (number == shared.from.segment && began_earlier())
            first_part = whole;
        else
            write_result(number, result_index(number, column), ends.from.item + segment.end - length, length == 0,
                         whole);
    }

    // The same for this thread's segments from `index` on, which is not the first. Short segments need so lean a loop,
    // with no branch on types. It stops at anything unusual, and returns the index that it has reached.
    __device__ unsigned end_native_segments(const tile_ends &ends, unsigned column, unsigned index,
                                            unsigned ended) const
    {
        if constexpr (!M::multiplies_floats) {
            const column_total<M> items = items_of(ends, column);
            if (!items.are_native())
                return index;
            const cp_merge_path_coord from = ends.from;
            const typename M::number start = shared.start;
            const unsigned longest = least<uint64_t>(segments().max_length, UINT16_MAX);
            uint64_t result = result_index(from.segment + index, column);
#pragma unroll 1
            for (; index < ended; index += params.runs, result += params.runs * params.width) {
                const cut_segment segment = segment_of(ends, index);
                typename M::carry after_cut;
                if (segment.end - segment.begin > longest || !items.find_native(segment.cut, segment.end, after_cut))
                    break;
                const total whole = joined(segment, column, M::exported(after_cut, from.item));
                const bool is_empty = segment.begin == segment.end;
                if constexpr (M::locates) {
                    write_result(from.segment + index, result, from.item + segment.begin, is_empty, whole);
                } else {
                    const auto finished = static_cast<typename M::number>(op{}(total(start), whole));
                    chunk<M, true>::write_result(params.tile, result,
                                                 M::adds_floats && is_empty ? chunk<M>::of_no_items(start, params.tile)
                                                                            : finished);
                }
            }
        }
        return index;
    }

    __device__ uint64_t result_index(uint64_t segment, unsigned column) const
    {
        return segment * params.width + shared.location.first_column(params) + column;
    }

    // The segment would `begin` there, were there no gaps.
    __device__ void write_result(uint64_t segment, uint64_t index, uint64_t begin, bool is_empty, total whole) const
    {
        const cp_tile_params &tile = params.tile;
        if constexpr (M::locates) {
            const bool counts_gaps = params.given.ends && tile.sink.flags & CUDAPRIMS_GLOBAL_INDICES;
            const uint64_t first = counts_gaps ? cp_segment_begin(&params.given, segment) : begin;
            const uint64_t item = first + (beats(whole.key, M::neutral()) ? whole.position - begin : 0);
            store_index(tile.sink, tile.source, index, first, is_empty ? no_item : item);
        } else {
            chunk<M>::write_result(tile, index, chunk<M>::finished(shared.start, whole, is_empty, tile));
        }
    }
};

// Finds the block's range. The planner knew only the room for items and segments, and the blocks share what is used.
template <class Storage>
__device__ __forceinline__ void find_range(Storage &shared, const cp_column_params &params, const cp_segments &live)
{
    const cp_tile_params &tile = params.tile;
    const unsigned range = blockIdx.x / params.strips;
    const cp_merge_path path = {static_cast<uint32_t>(divide_path(live, tile.path, tile.tiles)), tile.path.end_weight};
    const cp_merge_path_coord coord = merge_path_search<16>(live, path, range + threadIdx.x / 16);
    cp_merge_path_coord from = shuffle(coord, 0), to = shuffle(coord, 16);
    if (threadIdx.x != 0)
        return;
    uint64_t first_begin = cp_segment_begin(&live, from.segment);
    if (from.item > to.item || to.item > live.items || from.segment > to.segment ||
        (range + 1 == tile.tiles && to.segment != live.count)) {
        note_fault(tile.source.fault, CP_FAULT_OFFSETS);
        from = to = {};
        first_begin = 0;
    }
    shared.from = from;
    shared.to = to;
    shared.first_begin = first_begin;
    shared.row_length = live.row_length;
    shared.location.move_to(params, blockIdx.x);
    shared.location.find_heads(path, from.segment, first_begin, to.segment - from.segment);
}

template <class M> __device__ __forceinline__ void reduce_columns(const cp_column_params &params)
{
    auto &shared = static_shared<typename strip_walk<M>::storage>();
    static_assert(sizeof shared <= CP_STRIP_STATIC_BYTES);
    const cp_tile_params &tile = params.tile;
    const bool looks_back = tile.tiles > 1;

    wait_for_previous_kernel();
    const cp_segments live = find_live_path(tile).segments;
    if (live.count == 0)
        return;
    // A block reads `init` before it publishes, and so before a single segment's total overwrites it.
    if (uniform(threadIdx.x / 32) == 0)
        find_range(shared, params, live);
    else if (threadIdx.x == 32)
        shared.start = chunk<M>::start(tile);
    else if (threadIdx.x == 64 && looks_back)
        shared.epoch.note_ticket(tile.state, launch_epoch::draw_ticket(tile.state), gridDim.x, gridDim.x,
                                 params.state_statuses);
    __syncthreads();
    strip_walk<M> walk(shared, params);
    walk.run();
    if (!looks_back)
        return;
    walk.finish();
    __syncthreads();
    shared.epoch.depart(tile.state);
}

} // namespace cp::fold
