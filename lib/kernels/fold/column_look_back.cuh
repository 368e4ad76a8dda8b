// The total of all that comes before a run in its column: a scan of the tile's runs, and a decoupled look-back over the
// earlier tiles of its strip.
//
// As in look_back.cuh, the tiles' totals form a fixed tree, so results have the same bits on every run. But here a tile
// has a total for each column, and reading 32 of each would rival the items' own traffic. So the tree has groups of 8,
// on three levels, and then a running total for every 512 tiles. The last member of a group is never read alone, so, as
// in a Fenwick tree, each tile publishes only the highest node that it completes.
//
// Columns share their heads, and a tile knows which tile holds the head of its first segment. It reads no further back.
#pragma once

#include "kernels/fold/chunk.cuh"
#include "kernels/fold/column_params.h"
#include "kernels/fold/scan_tile.cuh"
#include "kernels/look_back_epoch.cuh"
#include "kernels/segmented_scan.cuh"

namespace cp::fold
{

// Where a tile lies. All its threads have the same.
struct tile_location {
    unsigned range, strip;
    unsigned columns;    // that the strip has
    unsigned head_range; // that holds the first item of the tile's first segment; at most `range`
    bool has_head;
};

template <class T, class Op> class column_look_back
{
    static constexpr unsigned group_bits = 3, group_members = 1 << group_bits;
    static constexpr unsigned levels = 4;
    static_assert(levels == tile_warps, "each level has a warp");

public:
    struct storage {
        tail<T> runs[CP_TILE_THREADS];       // a thread's, at run * params.columns + column
        T earlier[levels][CP_STRIP_COLUMNS]; // the total of the group's earlier members
    };

    __device__ column_look_back(storage &memory, const cp_column_params &params, const tile_location &location,
                                const launch_epoch &epoch, T identity)
        : memory(memory), params(params), location(location), epoch(epoch), identity(identity)
    {
    }

    // The whole block calls this with its runs' tails; a thread that has no run gives `params.runs` as its number.
    // Returns the totals of the open segment before the run and after it. With `for_heads_only`, they are wanted only
    // in a tile that has a head.
    __device__ run_ends<T> exchange(tail<T> through, unsigned run, unsigned column, bool for_heads_only) const
    {
        tail<T> below = {identity, 0};
        if (params.runs == 1)
            return {below.total, through.total};
        const bool has_run = run < params.runs;
        scan_runs(through, has_run ? run : 0, column);
        if (has_run && run > 0)
            below = memory.runs[threadIdx.x - params.columns];
        const bool looks_back = location.head_range < location.range && (location.has_head || !for_heads_only);
        if (params.tile.tiles > 1)
            exchange_tiles(looks_back);
        if (!looks_back || !has_run)
            return {below.total, through.total};
        return {extended(below, column, levels), extended(through, column, levels)};
    }

private:
    storage &memory;
    const cp_column_params &params;
    const tile_location &location;
    const launch_epoch &epoch;
    const T identity;

    // Sklansky's order, which keeps a float sum monotone. A step reads only tails that it does not change.
    __device__ void scan_runs(tail<T> &own, unsigned run, unsigned column) const
    {
        memory.runs[threadIdx.x] = own;
        __syncthreads();
#pragma unroll 1
        for (unsigned half = 1; half < params.runs; half *= 2) {
            if (run & half) {
                own = combine_tails<Op>(memory.runs[((run & -half) - 1) * params.columns + column], own);
                memory.runs[threadIdx.x] = own;
            }
            __syncthreads();
        }
    }

    // Each level is added to the finished total of those below it, so that a running sum grows into the very total that
    // the next tile receives.
    __device__ T extended(tail<T> later, unsigned column, unsigned count) const
    {
#pragma unroll 1
        for (unsigned level = 0; level < count && !later.has_head; level++)
            later.total = Op{}(memory.earlier[level][column], later.total);
        return later.total;
    }

    // The levels that this tile's node needs are gathered first, so that it waits for nothing else.
    __device__ void exchange_tiles(bool looks_back) const
    {
        const unsigned level = uniform(threadIdx.x / 32);
        const unsigned completed = (__ffs(static_cast<int>(~location.range)) - 1) / group_bits;
        const unsigned in_node = location.has_head ? 0 : completed < levels - 1 ? completed : levels;
#pragma unroll 1
        for (unsigned round = 0; round < 1U + looks_back; round++) {
            if ((level < in_node) == (round == 0))
                gather(level);
            __syncthreads();
            if (round == 0 && threadIdx.x < location.columns) {
                const tail<T> own = memory.runs[(params.runs - 1) * params.columns + threadIdx.x];
                publish_alone(status(location.range, threadIdx.x), epoch.tag(), extended(own, threadIdx.x, in_node));
            }
        }
    }

    __device__ char *status(unsigned range, unsigned column) const
    {
        const uint64_t index = uint64_t{range * params.strips + location.strip} * params.columns + column;
        return static_cast<char *>(params.statuses) + index * (16 * status_pairs<T>);
    }

    // A warp totals the earlier members of this tile's group on one level.
    __device__ void gather(unsigned level) const
    {
        constexpr unsigned at_once = sizeof(T) > 8 ? 4 : group_members - 1; // as many as the registers allow
        const unsigned shift = group_bits * level, own = location.range >> shift;
        const unsigned in_reach = level < levels - 1 ? own % group_members : 1;
        const unsigned first = own - least(in_reach, own - (location.head_range >> shift));
#pragma unroll 1
        for (unsigned column = threadIdx.x % 32; column < location.columns; column += 32) {
            T total = identity;
#pragma unroll 1
            for (unsigned member = first; member < own;) {
                status_reading<T> readings[at_once] = {};
#pragma unroll
                for (unsigned i = 0; i < at_once; i++)
                    if (member + i < own)
                        readings[i].load(status(((member + i + 1) << shift) - 1, column));
                // Members count in order, up to the first that has yet to arrive.
                bool has_arrived = true;
#pragma unroll
                for (const status_reading<T> &reading : readings) {
                    T value;
                    has_arrived &= reading.unpack(value) == epoch.tag();
                    if (has_arrived)
                        total = Op{}(total, value);
                    member += has_arrived;
                }
                spin_pause();
            }
            memory.earlier[level][column] = total;
        }
    }
};

} // namespace cp::fold
