// Stream compaction in one pass, with decoupled look-back: what select and runs have in common.
//
// Each warp copies its share of a tile to shared memory, and turns it into a flag bit for each item. The look-back
// tells it how many items are flagged before its own. It then lists the positions of its flagged items, and
// neighbouring lanes write neighbouring entries of that list. So the work for each item is a few instructions, only the
// items that are kept cost more, and the stores are coalesced at any density.
//
// A tile publishes its count only once it has read its items, and writes only at or before its own position. So the
// output may be the input.
#pragma once

#include "kernels/group/checks.cuh"
#include "kernels/item_range.cuh"
#include "kernels/look_back.cuh"

namespace cp::group
{

constexpr unsigned compact_warps = CP_COMPACT_THREADS / 32;
constexpr unsigned round_items = 32 * CP_CHUNK_ITEMS; // a chunk for each lane
static_assert(round_items * sizeof(uint16_t) == CP_LIST_VECTORS * sizeof(vector));

// A bit for each of the 16 bytes that is not 0.
__device__ __forceinline__ unsigned nonzero_bytes(const vector &bytes)
{
    const auto top_bits = [&](unsigned i) {
        return (((bytes.words[i] & 0x7f7f7f7f) + 0x7f7f7f7f) | bytes.words[i]) & 0x80808080;
    };
    const auto of_two = [&](unsigned i) {
        return dot_bytes(top_bits(i + 1), 0x80402010, dot_bytes(top_bits(i), 0x08040201, 0));
    };
    return (of_two(0) >> 7) + 2 * of_two(2);
}

// A warp stores `unit_at(i)` to `out[i]` for each i below `count`. Its rows begin at a sector of the cache, and narrow
// units go several to a word.
template <class Unit, class UnitAt>
__device__ __forceinline__ void write_coalesced(Unit *out, unsigned count, UnitAt unit_at)
{
    constexpr unsigned packed = sizeof(Unit) < 4 ? 4 / sizeof(Unit) : 1;
    const unsigned lead = reinterpret_cast<uintptr_t>(out) % 32 / sizeof(Unit);
#pragma unroll 2
    for (unsigned slot = packed * lane_rank(); slot < count + lead; slot += 32 * packed) {
        const unsigned first = slot - lead; // wraps round for the slots before `out`
        if constexpr (packed == 1) {
            if (first < count)
                out[first] = unit_at(first);
        } else if (slot >= lead && first + packed <= count) {
            uint32_t word = 0;
#pragma unroll
            for (unsigned i = 0; i < packed; i++)
                word |= uint32_t{unit_at(first + i)} << 8 * sizeof(Unit) * i;
            *reinterpret_cast<uint32_t *>(out + first) = word;
        } else {
#pragma unroll 1
            for (unsigned i = first; i != first + packed; i++)
                if (i < count)
                    out[i] = unit_at(i);
        }
    }
}

// One warp's share of a tile. Shares begin at an aligned vector of the keys, so the first may begin before its items.
class warp_share
{
public:
    const cp_compact_params &params;
    item_range items;
    bool is_first; // it has the first of all the items

    __device__ warp_share(const cp_compact_params &params, const live_segments &live)
        : params(params), stage(&dynamic_shared<vector>() +
                                threadIdx.x / 32 * (CP_LIST_VECTORS + params.stage_vectors) + CP_LIST_VECTORS)
    {
        const uint64_t skipped = (uint64_t{blockIdx.x} * compact_warps + threadIdx.x / 32) * params.warp_items;
        const unsigned lead = lead_of(params, live);
        const uint64_t length = lead + (live.end - live.begin);
        is_first = skipped == 0;
        items = {live.begin - lead + skipped, is_first ? lead : 0,
                 static_cast<unsigned>(least<uint64_t>(length - least(skipped, length), params.warp_items))};
    }

    // The tiles that have items. The first is needed even if it has none, to write the count.
    __device__ static unsigned tiles_for(const cp_compact_params &params, const live_segments &live)
    {
        const uint64_t length = lead_of(params, live) + (live.end - live.begin);
        return length ? static_cast<unsigned>((length - 1) / (compact_warps * params.warp_items)) + 1 : 1;
    }

    __device__ vector *vector_at(unsigned index) const { return &staged_at<vector>(16 * index); }

    __device__ uint16_t *flags() const { return reinterpret_cast<uint16_t *>(stage + params.flags_at); }

    __device__ void start_loading(const live_segments &live)
    {
        const span keys = items.in_array(params.keys, params.key_bytes, 0, params.warp_items);
        keys.start_loading([&](unsigned index) { return vector_at(index); });
        const unsigned item_bytes = params.item_units * params.unit_bytes;
        if (params.items_in) {
            const span bytes(reinterpret_cast<uintptr_t>(params.items_in) + (items.origin + items.begin) * item_bytes,
                             0, (items.end - items.begin) * item_bytes);
            bytes.start_loading([&](unsigned index) { return vector_at(params.items_at + index); });
            first_item_byte = 16 * params.items_at + bytes.skew - items.begin * item_bytes;
        }
        if (lane_rank() == 0 && items.end) {
            const uint64_t ahead = items.origin + uint64_t{params.tiles_ahead} * compact_warps * params.warp_items;
            const uint64_t end = least(ahead + params.warp_items, live.end);
            prefetch_elements(params.keys, params.key_bytes, ahead, end);
            if (params.items_in)
                prefetch_elements(params.items_in, item_bytes, ahead, end);
        }
    }

    // Stores `flags_of(chunk)` for each chunk of 16 items, and returns how many items are flagged. The whole warp calls
    // that together, so lanes past the end are given the last chunk again.
    template <class FlagsOf> __device__ __forceinline__ unsigned flag_items(FlagsOf flags_of) const
    {
        unsigned flagged = 0;
#pragma unroll 1
        for (unsigned first = 0; first < items.end; first += round_items) {
            const unsigned position = first + CP_CHUNK_ITEMS * lane_rank();
            const unsigned chunk = least(position, items.end - 1) / CP_CHUNK_ITEMS;
            const unsigned bits = flags_of(chunk, position < items.end) & items.in_chunk(position);
            if (position < items.end)
                flags()[chunk] = static_cast<uint16_t>(bits);
            flagged += __popc(bits);
        }
        return warp_add(flagged);
    }

    // Writes the flagged items and their positions, from `before` on in the output.
    __device__ __forceinline__ void write_flagged(uint64_t before) const
    {
#pragma unroll 1
        for (unsigned first = 0; first < items.end;) {
            const unsigned listed = list_flagged(first);
            __syncwarp();
            if (params.items_out)
                write_items(before, listed);
            if (params.positions)
                write_positions(before, listed);
            __syncwarp();
            before += listed;
        }
    }

private:
    vector *stage;
    unsigned first_item_byte = 0; // where position 0 would be on the stage

    // The lanes read runs of up to 8 vectors side by side. To spread those over all the banks, each row of 8 vectors
    // is swizzled by its own number.
    template <class Unit> __device__ Unit &staged_at(unsigned byte) const
    {
        const unsigned row = byte / (16 * CP_SWIZZLE_VECTORS);
        return *reinterpret_cast<Unit *>(reinterpret_cast<char *>(stage) + (byte ^ 16 * (row % CP_SWIZZLE_VECTORS)));
    }

    __device__ static unsigned lead_of(const cp_compact_params &params, const live_segments &live)
    {
        return (reinterpret_cast<uintptr_t>(params.keys) + live.begin * params.key_bytes) % 16 >>
               (__ffs(static_cast<int>(params.key_bytes)) - 1);
    }

    // Where all items are flagged, lanes write 16 entries apart. This swizzle gives each a bank of its own.
    __device__ uint16_t &entry(unsigned index) const
    {
        return reinterpret_cast<uint16_t *>(stage - CP_LIST_VECTORS)[index ^ (index >> 5 & 14)];
    }

    // Lists as many rounds from position `first` on as the list holds, and moves `first` past them.
    __device__ __forceinline__ unsigned list_flagged(unsigned &first) const
    {
        unsigned listed = 0;
#pragma unroll 1
        for (; first < items.end; first += round_items) {
            const unsigned position = first + CP_CHUNK_ITEMS * lane_rank();
            unsigned bits = position < items.end ? flags()[position / CP_CHUNK_ITEMS] : 0;
            const unsigned own = __popc(bits), of_round = warp_add(own);
            if (listed + of_round > round_items)
                break;
            if (!of_round)
                continue;
            unsigned index = listed + scan_lanes(own, cudaprims::sum{});
            while (bits) {
                const unsigned last = 31 - __clz(static_cast<int>(bits));
                bits ^= 1U << last;
                entry(--index) = static_cast<uint16_t>(position + last);
            }
            listed += of_round;
        }
        return listed;
    }

    __device__ __forceinline__ void write_items(uint64_t before, unsigned listed) const
    {
        with_unit<1, 16>(params.unit_bytes, [&]<class Unit>(Unit) {
            const auto staged = [&](unsigned index) {
                return staged_at<Unit>(first_item_byte + index * unsigned{sizeof(Unit)});
            };
            const unsigned units = params.item_units;
            Unit *out = static_cast<Unit *>(params.items_out) + before * units;
            if (units == 1)
                return write_coalesced(out, listed, [&](unsigned i) { return staged(entry(i)); });
            const unsigned reciprocal = ~0U / units + 1;
            write_coalesced(out, listed * units, [&](unsigned i) {
                const unsigned item = __umulhi(i, reciprocal);
                return staged((entry(item) - item) * units + i);
            });
        });
    }

    __device__ __forceinline__ void write_positions(uint64_t before, unsigned listed) const
    {
        with_unit<2, 8>(params.position_bytes, [&]<class Position>(Position) {
            const auto origin = static_cast<Position>(items.origin + params.segments.base);
            write_coalesced(static_cast<Position *>(params.positions) + before, listed,
                            [&](unsigned i) { return static_cast<Position>(origin + entry(i)); });
        });
    }
};

// `flag(share, live)` is called once the share's loads have started. It waits for them, and returns flag_items().
// `finish(total, live)` is called by one thread of the last tile.
template <class Flag, class Finish>
__device__ __forceinline__ void compact_tile(const cp_compact_params &params, Flag flag, Finish finish)
{
    auto &earlier = static_shared<look_back<uint64_t, cudaprims::sum, compact_warps>>();
    const live_segments live = find_live_segments(params.segments);
    const unsigned tiles = warp_share::tiles_for(params, live);
    if (blockIdx.x >= tiles)
        return;
    warp_share share(params, live);
    share.start_loading(live);
    if (threadIdx.x == 0)
        earlier.arrive(params.state, tiles);

    const unsigned flagged = flag(share, live);
    const uint64_t before = earlier.before_warp(params.state, {flagged, 0}, 0);
    share.write_flagged(before);
    if (blockIdx.x == tiles - 1 && threadIdx.x == CP_COMPACT_THREADS - 1) {
        if (params.found)
            store_index(params.found, params.found_bytes, 0, before + flagged);
        finish(before + flagged, live);
    }
}

// The segments are checked last, since later tiles wait for this one's count.
template <class Flag, class Finish>
__device__ __forceinline__ void compact(const cp_compact_params &params, Flag flag, Finish finish)
{
    wait_for_previous_kernel();
    compact_tile(params, flag, finish);
    check_segments(params.segments, params.limits, params.fault);
}

} // namespace cp::group
