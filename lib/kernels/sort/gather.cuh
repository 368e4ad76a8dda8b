// Gathers values of any size: out[i] = in[positions[i]]. The sort moves wide values this way, once, after it has sorted
// their keys with positions in their stead.
//
// A block writes CP_GATHER_UNITS consecutive units of the output, whether those are many values or a part of one.
#pragma once

#include "kernels/sort/lists.cuh"

namespace cp
{

// Of `count` values of `units` each. `position_at(i)` tells where value i comes from.
template <class Unit, class PositionAt>
__device__ __forceinline__ void gather_units(const Unit *in, Unit *out, uint64_t count, uint64_t units,
                                             PositionAt position_at)
{
    constexpr unsigned together = CP_GATHER_UNITS / CP_COPY_BLOCK;
    const uint64_t first = uint64_t{blockIdx.x} * CP_GATHER_UNITS, total = count * units;
    if (first >= total)
        return;
    // Within the block, a multiplication divides by `units`. A value that is longer than the block's share counts as
    // just that long, with the units before `skipped` left out.
    const uint64_t first_value = first / units, first_unit = first % units;
    const auto few_units = static_cast<unsigned>(min(units, uint64_t{CP_GATHER_UNITS}));
    const uint64_t skipped = min(first_unit, units - few_units);
    const unsigned reciprocal = (1U << 31) / few_units + 1;
    const auto last = static_cast<unsigned>(min(total - first, uint64_t{CP_GATHER_UNITS})) - 1;
    Unit loaded[together];
#pragma unroll
    for (unsigned i = 0; i < together; i++) {
        const unsigned unit = min(threadIdx.x + i * CP_COPY_BLOCK, last) + static_cast<unsigned>(first_unit - skipped);
        const unsigned later = __umulhi(2 * unit, reciprocal);
        loaded[i] = in[position_at(first_value + later) * units + (unit - later * few_units) + (later ? 0 : skipped)];
    }
#pragma unroll
    for (unsigned i = 0; i < together; i++)
        if (threadIdx.x + i * CP_COPY_BLOCK <= last)
            out[first + threadIdx.x + i * CP_COPY_BLOCK] = loaded[i];
}

// Blocks start in order, so the values of short segments are read from L2 by neighbours in time.
__device__ __forceinline__ void gather_values(const cp_sort_params &params)
{
    if (!await_sorted_keys(params))
        return;
    const cp_segments &segments = params.segments;
    const uint64_t begin = cp_segments_boundary(&segments, 0), end = cp_segments_boundary(&segments, segments.count);
    with_unit<1, 16>(params.unit_bytes, [&](auto unit) {
        with_unit<4, 8>(params.position_bytes, [&](auto position) {
            const auto *positions = static_cast<const decltype(position) *>(params.positions) + begin;
            gather_units(static_cast<const decltype(unit) *>(params.values[CP_INPUT]),
                         static_cast<decltype(unit) *>(params.values[CP_OUTPUT]) + begin * params.value_units,
                         end - begin, params.value_units, [&](uint64_t i) { return positions[i] - segments.base; });
        });
    });
}

} // namespace cp
