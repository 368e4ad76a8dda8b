// The total of all that comes before a run in its column: a scan of the tile's runs, and a decoupled look-back over the
// earlier ranges of its strip.
//
// As in look_back.cuh, the ranges' totals form a fixed tree, so results have the same bits on every run. But here a
// range has a total for each column, and reading 32 of each would rival the items' own traffic. So the tree has groups
// of 8, on three levels, and then a running total for every 512 ranges. The last member of a group is never read alone,
// so, as in a Fenwick tree, each range publishes only the highest node that it completes.
//
// Columns share their heads, and a range knows which one holds the head of its first segment. It reads no further back.
#pragma once

#include "kernels/fold/chunk.cuh"
#include "kernels/fold/column_params.h"
#include "kernels/fold/scan_tile.cuh"
#include "kernels/look_back_epoch.cuh"
#include "kernels/segmented_scan.cuh"

namespace cp::fold
{

// Where a block's range of one strip lies. All its threads have the same.
struct tile_location {
    unsigned range, strip;
    unsigned columns;    // that the strip has
    unsigned head_range; // that holds the first item of the range's first segment; at most `range`
    bool has_head;

    // They are numbered range by range.
    __device__ void move_to(const cp_column_params &params, unsigned number)
    {
        range = number / params.strips;
        strip = number % params.strips;
        columns = least<uint64_t>(params.width - first_column(params), params.columns);
    }

    __device__ uint64_t first_column(const cp_column_params &params) const { return uint64_t{strip} * params.columns; }

    // The range's `first_segment` begins at that item, and so many segments end in the range.
    __device__ void find_heads(const cp_merge_path &path, uint64_t first_segment, uint64_t begin, uint64_t ends)
    {
        head_range = least<uint64_t>((begin + first_segment * path.end_weight) / path.range_length, range);
        has_head = ends != 0;
    }
};

// The whole block scans its runs' tails, each at `run * columns + column`; a thread that has no run gives 0. Sklansky's
// order keeps a float sum monotone. A step reads only tails that it does not change, and short segments need none.
template <class Op, class T>
__device__ __forceinline__ void scan_runs(tail<T> *tails, tail<T> &own, unsigned run, unsigned column, unsigned columns)
{
    tails[threadIdx.x] = own;
#pragma unroll 1
    for (unsigned half = 1; __syncthreads_or(!own.has_head && run >= half); half *= 2) {
        if (run & half) {
            own = combine_tails<Op>(tails[((run & -half) - 1) * columns + column], own);
            tails[threadIdx.x] = own;
        }
    }
}

// The tree, as one range sees it.
template <class M> class column_tree
{
    using total = typename M::total;
    static constexpr unsigned group_bits = 3, group_members = 1 << group_bits;
    static_assert(16 * status_pairs<total> <=
                  CP_COLUMN_STATUS_BYTES(M::keeps_range && sizeof(typename M::number) == 8, M::locates));

public:
    static constexpr unsigned levels = CP_COLUMN_LEVELS;

    __device__ column_tree(const cp_column_params &params, const tile_location &location, const launch_epoch &epoch)
        : params(params), location(location), epoch(epoch)
    {
    }

    // The range's node is its own tail, after the earlier members on so many levels.
    __device__ unsigned levels_in_node() const
    {
        const unsigned completed = (__ffs(static_cast<int>(~location.range)) - 1) / group_bits;
        return location.has_head ? 0 : completed < levels - 1 ? completed : levels;
    }

    __device__ void publish(unsigned column, total node) const
    {
        publish_alone(status(location.range, column), epoch.tag(), node);
    }

    // Waits for the earlier members of this range's group on one level, and returns their total.
    __device__ total earlier(unsigned level, unsigned column) const
    {
        constexpr unsigned at_once = sizeof(total) > 8 ? 4 : group_members - 1; // as many as the registers allow
        const unsigned shift = group_bits * level, own = location.range >> shift;
        const unsigned in_reach = level < levels - 1 ? own % group_members : 1;
        total found = M::exported(M::identity(), 0);
#pragma unroll 1
        for (unsigned member = own - least(in_reach, own - (location.head_range >> shift)); member < own;) {
            status_reading<total> readings[at_once] = {};
#pragma unroll
            for (unsigned i = 0; i < at_once; i++)
                if (member + i < own)
                    readings[i].load(status(((member + i + 1) << shift) - 1, column));
            // Members count in order, up to the first that has yet to arrive.
            bool has_arrived = true;
#pragma unroll
            for (const status_reading<total> &reading : readings) {
                total value;
                has_arrived &= reading.unpack(value) == epoch.tag();
                if (has_arrived)
                    found = typename M::op{}(found, value);
                member += has_arrived;
            }
            spin_pause();
        }
        return found;
    }

private:
    const cp_column_params &params;
    const tile_location &location;
    const launch_epoch &epoch;

    __device__ char *status(unsigned range, unsigned column) const
    {
        const uint64_t index = uint64_t{range * params.strips + location.strip} * params.columns + column;
        return static_cast<char *>(params.statuses) + index * (16 * status_pairs<total>);
    }
};

// A scan's tile is a whole range, and waits for this. So each level of the tree has a warp.
template <class M> class column_look_back
{
    using total = typename M::total;
    static constexpr unsigned levels = column_tree<M>::levels;
    static_assert(levels == tile_warps);

public:
    using storage = tail<total>[CP_TILE_THREADS];

    __device__ column_look_back(storage &runs, const cp_column_params &params, const tile_location &location,
                                const launch_epoch &epoch)
        : runs(runs), params(params), location(location), nodes(params, location, epoch)
    {
    }

    // The whole block calls this with its runs' tails; a thread that has no run gives `params.runs` as its number.
    // Returns the totals of the open segment before the run and after it.
    __device__ run_ends<total> exchange(tail<total> through, unsigned run, unsigned column) const
    {
        tail<total> below = {M::identity(), 0};
        if (params.runs == 1)
            return {below.total, through.total};
        const bool has_run = run < params.runs;
        scan_runs<typename M::op>(runs, through, has_run ? run : 0, column, params.columns);
        if (has_run && run > 0)
            below = runs[threadIdx.x - params.columns];
        const bool looks_back = location.head_range < location.range;
        if (params.tile.tiles > 1)
            exchange_tiles(looks_back);
        if (!looks_back || !has_run)
            return {below.total, through.total};
        return {extended(below, column, levels), extended(through, column, levels)};
    }

private:
    storage &runs;
    const cp_column_params &params;
    const tile_location &location;
    const column_tree<M> nodes;

    // The total of the group's earlier members.
    __device__ total &earlier(unsigned level, unsigned column) const
    {
        return reinterpret_cast<total *>(tile_memory() + params.earlier / 16)[level * params.columns + column];
    }

    // Each level is added to the finished total of those below it, so that a running sum grows into the very total that
    // the next tile receives.
    __device__ total extended(tail<total> later, unsigned column, unsigned count) const
    {
#pragma unroll 1
        for (unsigned level = 0; level < count && !later.has_head; level++)
            later.total = typename M::op{}(earlier(level, column), later.total);
        return later.total;
    }

    // The levels that this tile's node needs are gathered first, so that it waits for nothing else.
    __device__ void exchange_tiles(bool looks_back) const
    {
        const unsigned level = uniform(threadIdx.x / 32), in_node = nodes.levels_in_node();
#pragma unroll 1
        for (unsigned round = 0; round < 1U + looks_back; round++) {
            if ((level < in_node) == (round == 0)) {
#pragma unroll 1
                for (unsigned column = threadIdx.x % 32; column < location.columns; column += 32)
                    earlier(level, column) = nodes.earlier(level, column);
            }
            __syncthreads();
            if (round == 0 && threadIdx.x < location.columns) {
                const tail<total> own = runs[(params.runs - 1) * params.columns + threadIdx.x];
                nodes.publish(threadIdx.x, extended(own, threadIdx.x, in_node));
            }
        }
    }
};

} // namespace cp::fold
