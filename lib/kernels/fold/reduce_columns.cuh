// Reduce and argreduce of each column of an array, in the frame of column_tile.cuh.
//
// Each thread reduces its run from the last head on, and learns the total before the run. Then the threads of a column
// share the segments that end in the tile: a result is what the segment has in the run of its last item, after the
// total before that run. So an item is reduced about once, no thread takes more than a run at a time, and neighbouring
// threads write neighbouring results.
#pragma once

#include "kernels/fold/column_tile.cuh"

namespace cp::fold
{

template <class M>
__device__ __forceinline__ void write_column_result(const tile_column<M> &view, unsigned index, unsigned begin,
                                                    bool is_empty, typename M::total whole)
{
    const cp_tile_params &params = view.params.tile;
    if constexpr (M::locates) {
        const cp_segments &given = view.params.given;
        const uint64_t packed = index ? view.own.items.origin + begin : view.own.first_begin();
        const uint64_t first = given.ends ? cp_segment_begin(&given, view.own.first_segment + index) : packed;
        const uint64_t item = first + (beats(whole.key, M::neutral()) ? whole.position - packed : 0);
        store_index(params.sink, params.source, view.result_index(index), first, is_empty ? no_item : item);
    } else {
        chunk<M>::write_result(params, view.result_index(index),
                               chunk<M>::finished(view.shared.start, whole, is_empty, params));
    }
}

template <class M> __device__ __forceinline__ void reduce_column(const tile_column<M> &view)
{
    const cp_column_params &params = view.params;
    const merge_path_range &own = view.own;
    auto *const before_runs = view.shared.totals.runs;
    if (params.runs > 1) {
        const auto before = view.exchange(view.tail_of_run(), true).before;
        if (own.segments == 0)
            return;
        __syncthreads();
        before_runs[threadIdx.x].total = before;
        __syncthreads();
    }
    if (!view.has_run())
        return;
#pragma unroll 1
    for (unsigned index = view.run; index < own.segments; index += params.runs) {
        const merge_path_range::bounds segment = view.bounds(index);
        if (segment.begin > segment.end || segment.end > own.items.end)
            continue; // a fault, which has been noted
        const unsigned last_run = view.run_at(greatest(segment.end, 1U) - 1);
        const column_run rows = view.rows_of(last_run);
        auto whole = view.exported(rows.total<M>(greatest(segment.begin, rows.first_position()), segment.end));
        if (params.runs > 1 && (index == 0 || segment.begin < rows.first_position()))
            whole = typename M::op{}(before_runs[last_run * params.columns + view.column].total, whole);
        const bool is_empty = segment.begin == segment.end && (index > 0 || view.shared.begins_segment);
        write_column_result(view, index, segment.begin, is_empty, whole);
    }
}

template <class M> __device__ __forceinline__ void reduce_columns(const cp_column_params &params)
{
    for_each_column<M, false>(params, [](const tile_column<M> &view) { reduce_column(view); });
}

} // namespace cp::fold
