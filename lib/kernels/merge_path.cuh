// Merge path (as in Merrill and Garland's sparse matrix-vector product) divides segmented work evenly. The items and
// the segments' ends are two sorted lists, and the path is their merge. Each block or warp takes an equal range of it,
// and finds where that begins by a search of the offsets. So no length of segment, zero included, unbalances the work.
#pragma once

#include "kernels/bits.cuh"
#include "kernels/merge_path.h"

namespace cp
{

// How many of the indices below `count` come before the first for which `is_before` fails. A whole warp calls this, and
// each group of `Lanes` lanes makes a search of its own. It is a k-ary search: a round probes one index for each lane,
// so there are few rounds, each of which waits for memory. If the indices are not in that order, the answer is any, up
// to `count`.
template <unsigned Lanes, class Before>
__device__ __forceinline__ uint64_t partition_point(uint64_t count, Before is_before)
{
    const unsigned mask = group_mask<Lanes>();
    uint64_t first = 0;
    for (uint64_t open = count; __any_sync(all_lanes, open != 0);) {
        const uint64_t step = (open + Lanes - 1) / Lanes;
        const uint64_t probe = (threadIdx.x % Lanes + 1) * step - 1;
        const uint64_t passed =
            __popc(__ballot_sync(all_lanes, probe < open && is_before(first + probe)) & mask) * step;
        first += passed;
        open = least(open - passed, step - 1);
    }
    return first;
}

// Where range `index` begins, for each group of lanes as above. With bad offsets the answer is any, with `segment` at
// most the count.
template <unsigned Lanes>
__device__ __forceinline__ cp_merge_path_coord merge_path_search(const cp_segments &segments, const cp_merge_path &path,
                                                                 unsigned index)
{
    const uint64_t diagonal = uint64_t{index} * path.range_length;
    uint64_t ended = 0;
    if (segments.layout == CP_ROWS)
        ended = least((diagonal + path.end_weight - 1) / (segments.row_length + path.end_weight), segments.count);
    else
        ended = partition_point<Lanes>(segments.count, [&](uint64_t segment) {
            return cp_segment_end(&segments, segment) + segment * path.end_weight < diagonal;
        });
    const uint64_t begin = cp_segment_begin(&segments, ended);
    const uint64_t item = diagonal - least(diagonal, ended * path.end_weight);
    return {ended, ended == segments.count ? begin : greatest(item, begin)};
}

} // namespace cp
