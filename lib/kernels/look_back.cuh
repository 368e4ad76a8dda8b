// Decoupled look-back (Merrill and Garland): how a tile learns the total of the tiles before it, in the same launch.
// Each tile publishes its own total as soon as it has it, and then reads those of earlier tiles.
//
// The usual form walks back until it meets a finished prefix, so timing decides the order of a float sum. Here the
// totals form a fixed tree: one for every tile, one for every 32 tiles, and a running total for every 1,024. Three
// warps each gather one level. So results have the same bits on every run, and a tile waits for at most three messages
// in a row.
//
// A tile waits only for blocks of a lower index, which the GPU has started before it.
#pragma once

#include "kernels/look_back_epoch.cuh"
#include "kernels/segmented_scan.cuh"
#include "kernels/status.cuh"

namespace cp
{

// What the earlier members of a group of 32 hand to a later one: their total.
template <class T, class Op> struct group_total {
    tail<T> earlier;

    // The lanes of a warp have the totals of the `count` earlier members, and then the identity.
    __device__ void set(T value, bool has_head, unsigned)
    {
        value = reduce_lanes(value, Op{});
        if (threadIdx.x % 32 == 0)
            earlier = {value, has_head};
    }

    template <unsigned Heights, class... Tails> __device__ void prepend(unsigned /* count */, Tails &...later) const
    {
        ((later = combine_tails<Op>(earlier, later)), ...);
    }
};

// The same for a monotone float sum. A member's running sum must grow into the very total that the next member
// receives, which is that of a balanced tree. So it gets the siblings on its path to the root, to add one by one.
template <class T, class Op> struct group_siblings {
    T siblings[5];
    uint32_t has_head;

    __device__ void set(T value, bool found_head, unsigned count)
    {
#pragma unroll
        for (unsigned height = 0; height < 5; height++) {
            const T sibling = shuffle_xor(value, 1U << height);
            if (threadIdx.x % 32 == count)
                siblings[height] = sibling;
            if (height < 4)
                value = Op{}(value, sibling);
        }
        if (threadIdx.x % 32 == 0)
            has_head = found_head;
    }

    // The bits of `count` tell which siblings come earlier. The later ones are the identity, and where F64 is quick, to
    // add them too beats a loop. Code for 8.0 cannot count on that, since 8.6 and 8.9 also run it.
    template <unsigned Heights, class... Tails> __device__ void prepend(unsigned count, Tails &...later) const
    {
        const auto extended = [&](T total) {
            if constexpr (CUDAPRIMS_ARCH == 900 || CUDAPRIMS_ARCH == 1000) {
#pragma unroll
                for (unsigned height = 0; height < Heights; height++)
                    total = Op{}(siblings[height], total);
            } else {
#pragma unroll 1
                for (unsigned heights = count; heights; heights &= heights - 1)
                    total = Op{}(siblings[__ffs(static_cast<int>(heights)) - 1], total);
            }
            return total;
        };
        ((later = {later.has_head ? later.total : extended(later.total), later.has_head | has_head}), ...);
    }
};

// Lives in the shared memory of a block of `Warps` warps. If `Monotone`, a running sum has the same bits whichever tile
// works it out. One thread calls arrive() before exchange().
template <class T, class Op, unsigned Warps, bool Monotone = false> class look_back : public launch_epoch
{
public:
    // What a tile has had to gather: nothing, the tiles back to a head nearby, or all three levels.
    enum class reach { none, nearby, levels };

    // Takes each warp's tail from its last lane, publishes the tile's, and gathers those of earlier tiles. With
    // `for_heads_only`, they are wanted only in a tile that has a head.
    __device__ reach exchange(cp_look_back_state *state, tail<T> of_warp, T identity, bool for_heads_only = false)
    {
        if (threadIdx.x % 32 == 31)
            warps[threadIdx.x / 32] = of_warp;
        __syncthreads();
        if (gridDim.x == 1)
            return reach::none;
        const reach gathered = gather_tiles(state, identity, for_heads_only);
        depart(state);
        return gathered;
    }

    // After exchange(), extends each of the `later` tails, which begin with this warp, back over all the items before
    // it.
    template <class... Tails> __device__ void prepend(reach gathered, Tails &...later) const
    {
        if (threadIdx.x >= 32) {
            const tail<T> earlier = first_warps(threadIdx.x / 32);
            ((later = combine_tails<Op>(earlier, later)), ...);
        }
        if (gathered == reach::nearby)
            ((later = combine_tails<Op>(nearby, later)), ...);
        else if (gathered == reach::levels)
            prepend_levels(3, later...);
    }

    // The two together, for the total that the items before the warp hand to it.
    __device__ T before_warp(cp_look_back_state *state, tail<T> of_warp, T identity, bool for_heads_only = false)
    {
        tail<T> before = {identity, 0};
        prepend(exchange(state, of_warp, identity, for_heads_only), before);
        return before.total;
    }

    // In place of exchange(), a warp may publish a total for one thread of a later block to await.
    __device__ void publish_total(cp_look_back_state *state, T total) const
    {
        publish_tail(status(state, 0, blockIdx.x), {total, 0});
    }

    __device__ T total_of(cp_look_back_state *state, unsigned block) const
    {
        T total;
        while (poll(status(state, 0, block), total) != tag())
            spin_pause();
        return total;
    }

private:
    static_assert(2 * sizeof(T) <= CP_TILE_STATUS_BYTES);
    static_assert(Warps >= 3, "each level has a warp");

    tail<T> warps[Warps];
    tail<T> nearby;
    std::conditional_t<Monotone, group_siblings<T, Op>, group_total<T, Op>> levels[3];

    __device__ tail<T> first_warps(unsigned count) const
    {
        tail<T> total = warps[0];
#pragma unroll
        for (unsigned i = 1; i < Warps; i++)
            if (i < count)
                total = combine_tails<Op>(total, warps[i]);
        return total;
    }

    // How many statuses of a level this tile reads.
    __device__ static unsigned earlier_at(unsigned level)
    {
        const unsigned index = blockIdx.x >> 5 * level;
        return level < 2 ? index % 32 : index != 0;
    }

    // Prepends what the lowest level has gathered, or with a `count` of 3 all of them.
    template <class... Tails> __device__ void prepend_levels(unsigned count, Tails &...later) const
    {
        levels[0].template prepend<5>(earlier_at(0), later...);
        if (count > 1) {
            levels[1].template prepend<5>(earlier_at(1), later...);
            levels[2].template prepend<1>(earlier_at(2), later...);
        }
    }

    // The last tile of a group, or of 32 groups, publishes their total.
    __device__ void publish_level(cp_look_back_state *state, unsigned level, tail<T> own) const
    {
        if (!own.has_head)
            prepend_levels(level == 1 ? 1 : 3, own);
        publish_tail(status(state, level, blockIdx.x >> 5 * level), own);
    }

    __device__ reach gather_tiles(cp_look_back_state *state, T identity, bool for_heads_only)
    {
        const unsigned tile = blockIdx.x;
        const unsigned level = threadIdx.x / 32;
        const tail<T> own = first_warps(Warps);
        if (level == 0)
            publish_tail(status(state, 0, tile), own);
        if (own.has_head) {
            // Nothing earlier bears on what this tile publishes, and the head before its own is most likely near.
            if (level == 1 && tile % 32 == 31)
                publish_level(state, 1, own);
            if (level == 2 && tile % 1024 == 1023)
                publish_level(state, 2, own);
            if (level == 0)
                gather_nearby(state, identity);
            __syncthreads();
            if (nearby.has_head || tile <= 32)
                return reach::nearby;
        } else if (for_heads_only && tile % 32 != 31) {
            return reach::none;
        }
        if (level < 3) {
            const unsigned count = earlier_at(level);
            const tail<T> found = await_tails(status(state, level, (tile >> 5 * level) - count), count, identity);
            levels[level].set(found.total, found.has_head, count);
            if (level == 0 && tile % 32 == 31 && !own.has_head) {
                __syncwarp();
                publish_level(state, 1, own);
            }
        }
        __syncthreads();
        if (level == 0 && tile % 1024 == 1023 && !own.has_head)
            publish_level(state, 2, own);
        return reach::levels;
    }

    // One warp totals the last 32 tiles, back to their last head.
    __device__ void gather_nearby(cp_look_back_state *state, T identity)
    {
        const unsigned lane = threadIdx.x % 32;
        const unsigned count = least(blockIdx.x, 32U), first = blockIdx.x - count;
        tail<T> found = await_tails(status(state, 0, first), count, identity);
        if constexpr (Monotone) {
            // They belong to two groups. Each tile must have its own leaf, in the tree of its own group.
            const T leaf = shuffle(found.total, (lane - first) % 32);
            const bool in_own_group = lane < earlier_at(0);
            found.total = Op{}(reduce_lanes(in_own_group ? identity : leaf, Op{}),
                               reduce_lanes(in_own_group ? leaf : identity, Op{}));
        } else {
            found.total = reduce_lanes(found.total, Op{});
        }
        if (lane == 0)
            nearby = found;
    }

    __device__ static char *status(cp_look_back_state *state, unsigned level, unsigned index)
    {
        const unsigned below = (level > 0 ? gridDim.x : 0) + (level > 1 ? gridDim.x / 32 : 0);
        return reinterpret_cast<char *>(state + 1) + size_t{below + index} * CP_TILE_STATUS_BYTES;
    }

    __device__ void publish_tail(char *to, tail<T> value) const { publish(to, tag() + value.has_head, value.total); }

    // A lane watches each status, and returns its total, and whether any of them has a head. Those before the last
    // head do not matter: they are not waited for, and give the identity.
    __device__ tail<T> await_tails(const char *first, unsigned count, T identity) const
    {
        const unsigned lane = threadIdx.x % 32;
        const uint32_t current = epoch + 1;
        T value = identity;
        uint32_t tag = lane < count ? 0 : 2 * current;
        for (;;) {
            if (tag / 2 != current)
                tag = poll(first + lane * CP_TILE_STATUS_BYTES, value);
            const uint32_t heads = __ballot_sync(all_lanes, tag == 2 * current + 1);
            const uint32_t missing = __ballot_sync(all_lanes, tag / 2 != current);
            // The masks share no bit, so the greater has the highest.
            if (missing <= heads)
                return {heads >> lane > 1 ? identity : value, heads != 0};
            spin_pause();
        }
    }
};

} // namespace cp
