// An exclusive sum over a team of whole warps whose size is known only at run time, as counting sorts need it.
#pragma once

#include "kernels/bits.cuh"
#include <cudaprims/detail/sort_network.cuh>

namespace cp
{

// The team of all the block's threads.
struct whole_block : block_team {
    static constexpr bool has_many_whole_warps = true;
    unsigned threads = block_threads();
};

// Sums over a team: of the threads before this one, and of all. `any` tells whether any thread voted.
struct team_sums {
    uint32_t before, total;
    bool any;
};

// Has one barrier. Another must come before `of_warps` is used again.
template <bool Votes = false, class Team>
__device__ __forceinline__ team_sums sum_over_team(const Team &team, unsigned rank, uint32_t own, uint32_t *of_warps,
                                                   bool vote = false)
{
    const uint32_t upto = scan_lanes(own, cudaprims::sum{});
    if (lane_rank() == 31)
        of_warps[rank / 32] = upto;
    bool any = false;
    if constexpr (Votes)
        any = team.any(vote);
    else
        team.sync();
    const uint32_t of_warp = lane_rank() < team.threads / 32 ? of_warps[lane_rank()] : 0;
    return {warp_add(lane_rank() < rank / 32 ? of_warp : 0) + upto - own, warp_add(of_warp), any};
}

} // namespace cp
