// Divides segmented work evenly. Items and segment ends are laid on one line, in order, where an item takes 1 and an
// end takes end_span; each share has the next share_span of it. So no length of segment, zero included, is slow.
#pragma once

#include "kernels/fold/words.cuh"

namespace cp::fold
{

// Each group of a whole warp's lanes finds where share `index` begins. With bad offsets the answer is any, with
// `segment` in range.
template <unsigned Lanes> __device__ __forceinline__ cp_cut find_cut(const cp_tile_params &params, unsigned index)
{
    const cp_segments *segments = &params.source.segments;
    const uint64_t point = uint64_t{index} * params.share_span;
    uint64_t ended = 0;
    if (segments->layout == CP_ROWS) {
        ended = least((point + params.end_span - 1) / (segments->row_length + params.end_span), segments->count);
    } else {
        // Each round looks at evenly spaced ends among the `open` ones that may lie before the point.
        const unsigned mask = group_mask<Lanes>();
        for (uint64_t open = segments->count; __any_sync(all_lanes, open != 0);) {
            const uint64_t step = (open + Lanes - 1) / Lanes;
            const uint64_t probe = (threadIdx.x % Lanes + 1) * step - 1;
            const bool is_before =
                probe < open &&
                cp_segments_boundary(segments, ended + probe + 1) + (ended + probe) * params.end_span < point;
            const uint64_t passed = __popc(__ballot_sync(all_lanes, is_before) & mask) * step;
            ended += passed;
            open = least(open - passed, step - 1);
        }
    }
    const uint64_t begin = cp_segments_boundary(segments, ended);
    const uint64_t item = point - least(point, ended * params.end_span);
    return {ended, ended == segments->count ? begin : greatest(item, begin)};
}

// On large arrays the searches are made ahead, all at once, so that no tile holds its memory idle through one.
__device__ __forceinline__ void plan_cuts(const cp_tile_params &params)
{
    take_turn();
    const unsigned index = blockIdx.x * (CP_PLAN_THREADS / CP_PLAN_LANES) + threadIdx.x / CP_PLAN_LANES;
    const cp_cut cut = find_cut<CP_PLAN_LANES>(params, least(index, params.tiles));
    if (index <= params.tiles && threadIdx.x % CP_PLAN_LANES == 0)
        params.cuts[index] = cut;
}

} // namespace cp::fold
