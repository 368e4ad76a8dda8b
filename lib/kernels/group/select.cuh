// Select: a stream compaction (compact.cuh) of the items whose mask byte is not 0.
#pragma once

#include "kernels/group/compact.cuh"

namespace cp::group
{

__device__ __forceinline__ void select_items(const cp_compact_params &params)
{
    const auto flag = [](const warp_share &share, const live_segments &) {
        share.flag_items<uint8_t>(
            false, [](const piece &mask) { return nonzero_bytes(~0U, [&](unsigned i) { return mask.words[i]; }); });
    };
    compact(params, flag, [&](uint64_t total, const live_segments &) {
        if (params.total)
            *params.total = total;
    });
}

} // namespace cp::group
