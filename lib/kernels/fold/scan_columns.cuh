// The scan of each column of an array, in the frame of column_tile.cuh. A thread reduces its run, learns the total
// before it, and scans it in place, with the same code as in a scan of one column.
#pragma once

#include "kernels/fold/column_tile.cuh"
#include "kernels/fold/scan_segments.cuh"

namespace cp::fold
{

template <class M> __device__ __forceinline__ void scan_column(const tile_column<M> &view)
{
    using carry = typename M::carry;
    const cp_tile_params &params = view.params.tile;
    const merge_path_range &own = view.own;
    const column_run rows = view.rows_of(view.run);
    const typename M::number start = view.shared.start;
    const auto heads_of = [&](unsigned index) { return view.heads_of(index); };
    if constexpr (M::adds_floats) {
        const bool has_totals = params.sink.results != nullptr;
        const auto exchange = [&](tail<carry> of_run) { return view.exchange(of_run); };
        auto first_total =
            scan_monotone_run<M>(rows, params, own.items.end + 1, heads_of, start, has_totals, exchange).before;
        // A segment that begins with the tile has no head there.
        if (view.run == 0 && view.shared.begins_segment) {
            first_total = chunk<M>::of_no_items(start, params);
            if (params.sink.flags & CUDAPRIMS_EXCLUSIVE)
                chunk<M>::with_stored(params, first_total,
                                      [&](auto bits) { rows.output_item<decltype(bits)>(own.items.begin) = bits; });
        }
        if (has_totals) {
            __syncthreads();
            if (view.has_run())
                pick_totals<M>(params, own, view, view.run, view.params.runs, start, first_total);
        }
    } else {
        const carry before = view.exchange(view.tail_of_run()).before;
        scan_run<M>(rows, params, typename M::op{}(static_cast<carry>(start), before), start, heads_of);
    }
}

template <class M> __device__ __forceinline__ void scan_columns(const cp_column_params &params)
{
    for_each_column<M>(params, [](const tile_column<M> &view) { scan_column(view); });
}

} // namespace cp::fold
