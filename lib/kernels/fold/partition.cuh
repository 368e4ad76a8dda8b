// The partition kernel of a segmented scan: all its merge-path searches, made ahead and at once. Where the offsets do
// not fit the cache a search is slow, and a tile that made its own would hold its shared memory idle meanwhile.
#pragma once

#include "kernels/fold/params.h"
#include "kernels/merge_path.cuh"

namespace cp::fold
{

__device__ __forceinline__ void partition(const cp_tile_params &params)
{
    wait_for_previous_kernel();
    const unsigned index = blockIdx.x * (CP_PARTITION_THREADS / CP_PARTITION_LANES) + threadIdx.x / CP_PARTITION_LANES;
    const cp_merge_path_coord coord =
        merge_path_search<CP_PARTITION_LANES>(params.source.segments, params.path, least(index, params.tiles));
    if (index <= params.tiles && threadIdx.x % CP_PARTITION_LANES == 0)
        params.coords[index] = coord;
}

} // namespace cp::fold
