// Stream compaction in one pass, with decoupled look-back: what select and runs have in common.
//
// Each warp copies its share of a tile to shared memory, and turns it into a flag bit for each item. The look-back
// tells it how many items are flagged before its own. It then lists the positions of its flagged items, and
// neighbouring lanes write neighbouring entries of that list, so the stores are coalesced at any density. Where many
// items of one or two bytes are flagged, it packs those in shared memory instead, and writes them as vectors.
//
// A tile keeps its shared memory from its first load to its last store, so each instruction in between costs speed.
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

// The keys that a lane flags at a time.
struct piece {
    uint32_t words[CP_PIECE_BYTES / 4];
};

// A bit for each byte of a piece, set if any of the `mask` is set in it. `word_at(i)` gives the piece's words.
template <class WordAt> __device__ __forceinline__ uint32_t nonzero_bytes(uint32_t mask, WordAt word_at)
{
    const auto top_bits = [&](unsigned i) {
        const uint32_t word = word_at(i) & mask;
        return (((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) & 0x80808080;
    };
    const auto of_two = [&](unsigned i) { // eight bits, from bit 7 on
        return dot_bytes(top_bits(i + 1), 0x80402010, dot_bytes(top_bits(i), 0x08040201, 0));
    };
    return (of_two(0) >> 7) + (of_two(2) << 1) + (of_two(4) << 9) + (of_two(6) << 17);
}

// Stores `value_at(i)` for each of a chunk's flagged items, side by side in shared memory. Each address is a dot
// product of the flags before it. A running address would make each store wait for the one before.
template <class T, class ValueAt>
__device__ __forceinline__ void append_flagged(T *to, unsigned flags, ValueAt value_at)
{
    char *const memory = &dynamic_shared<char>();
    constexpr uint32_t sizes = sizeof(T) * 0x01010101;
    auto offset = static_cast<uint32_t>(reinterpret_cast<char *>(to) - memory);
#pragma unroll
    for (unsigned first = 0; first < CP_CHUNK_ITEMS; first += 4) {
        const uint32_t as_bytes = (flags >> first & 15) * 0x00204081 & 0x01010101;
#pragma unroll
        for (unsigned i = 0; i < 4; i++) {
            const uint32_t own = i ? dot_bytes(as_bytes, sizes >> 8 * (4 - i), offset) : offset;
            if (flags >> (first + i) & 1)
                *reinterpret_cast<T *>(memory + own) = static_cast<T>(value_at(first + i));
        }
        offset = dot_bytes(as_bytes, sizes, offset);
    }
}

// A warp stores `unit_at(i)` to `out[i]` for each i below `count`. Its rows begin at a sector of the cache.
template <class Unit, class UnitAt>
__device__ __forceinline__ void write_coalesced(Unit *out, unsigned count, UnitAt unit_at)
{
    constexpr int rows = 4; // whose reads of shared memory overlap
    const int lead = reinterpret_cast<uintptr_t>(out) % 32 / sizeof(Unit);
#pragma unroll 1
    for (int top = static_cast<int>(lane_rank()) - lead; top < static_cast<int>(count); top += 32 * rows) {
        const auto has = [&](int row) { return static_cast<unsigned>(top + 32 * row) < count; };
        Unit units[rows] = {};
#pragma unroll
        for (int row = 0; row < rows; row++)
            if (has(row))
                units[row] = unit_at(top + 32 * row);
#pragma unroll
        for (int row = 0; row < rows; row++)
            if (has(row))
                out[int64_t{top} + 32 * row] = units[row];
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

    // The positions that all the shares have between them. There is always one, so that a tile writes the count.
    __device__ static uint64_t positions_of(const cp_compact_params &params, const live_segments &live)
    {
        return greatest<uint64_t>(lead_of(params, live) + (live.end - live.begin), 1);
    }

    template <class Word = uint32_t> __device__ Word *flags() const
    {
        return reinterpret_cast<Word *>(stage + params.flags_at);
    }

    __device__ void start_loading(const live_segments &live)
    {
        const span keys = items.in_array(params.keys, params.key_bytes, 0, params.warp_items);
        keys.start_loading([&](unsigned index) { return stage + index; });
        const unsigned item_bytes = params.item_units * params.unit_bytes;
        if (params.items_in) {
            const span bytes(reinterpret_cast<uintptr_t>(params.items_in) + (items.origin + items.begin) * item_bytes,
                             0, (items.end - items.begin) * item_bytes);
            bytes.start_loading([&](unsigned index) { return stage + params.items_at + index; });
            first_item_byte = static_cast<int>(16 * params.items_at + bytes.skew - items.begin * item_bytes);
        }
        if (lane_rank() == 0 && items.end) {
            const uint64_t ahead = items.origin + uint64_t{params.tiles_ahead} * compact_warps * params.warp_items;
            const uint64_t end = least(ahead + params.warp_items, live.end);
            prefetch_elements(params.keys, params.key_bytes, ahead, end);
            if (params.items_in)
                prefetch_elements(params.items_in, item_bytes, ahead, end);
        }
    }

    // Waits for the keys, and stores `flags_of(piece)` for each piece of them, or with `adds` sets those flags beside
    // the present ones. The whole warp calls that together, so lanes past the end are given anything.
    template <class Key, class FlagsOf> __device__ __forceinline__ void flag_items(bool adds, FlagsOf flags_of) const
    {
        constexpr unsigned keys = sizeof(piece) / sizeof(Key), lanes = keys < 8 ? 2 : 1; // that fill a byte or more
        await_copies();
        __syncwarp();
        auto *stored = flags<unsigned_of<lanes * keys / 8>>() + lane_rank() / lanes;
        const vector *own_vectors = stage + 2 * lane_rank();
#pragma unroll 1
        for (unsigned first = 0; first < items.end; first += 32 * keys, own_vectors += 2 * 32, stored += 32 / lanes) {
            const bool has_keys = first + keys * lane_rank() < items.end;
            const vector *from = has_keys ? own_vectors : stage; // past the keys lie the flags that other lanes write
            const vector halves[] = {from[0], from[1]};
            piece own;
            memcpy(&own, halves, sizeof own);
            uint32_t bits = flags_of(own);
            if constexpr (lanes == 2)
                bits |= shuffle_xor(bits, 1) << keys;
            if (has_keys && lane_rank() % lanes == 0)
                *stored = bits | (adds ? *stored : 0);
        }
        __syncwarp();
    }

    // Clears the flags outside the items, and counts the others.
    __device__ __forceinline__ unsigned count_flagged()
    {
        if (is_first || items.end % 32) {
            if (lane_rank() == 0 && items.end) {
                flags()[0] &= ~0U << items.begin;
                flags()[(items.end - 1) / 32] &= ~0U >> (0 - items.end) % 32;
            }
            __syncwarp();
        }
        for_own_words([&](unsigned word) { own_flagged += __popc(flags()[word]); });
        return flagged = warp_add(own_flagged);
    }

    // Writes the flagged items and their positions, from `before` on in the output.
    __device__ __forceinline__ void write_flagged(uint64_t before) const
    {
        if (!flagged)
            return;
        // A loop over the flags that are set costs about four times as much for each as a test of every flag.
        const bool are_few = flagged <= least(items.end / 4, round_items);
        const bool packs = !are_few && params.items_out && params.item_units == 1 && params.unit_bytes <= 2;
        if (!packs || params.positions) {
            uint64_t written = before;
#pragma unroll 1
            for (unsigned first = 0; first < items.end;) {
                const unsigned listed = are_few ? list_all(first) : list_rounds(first);
                __syncwarp();
                if (params.items_out && !packs)
                    write_items(written, listed);
                if (params.positions)
                    write_positions(written, listed);
                __syncwarp();
                written += listed;
            }
        }
        if (packs)
            with_unit<1, 2>(params.unit_bytes, [&]<class Item>(Item) { write_packed<Item>(before); });
    }

private:
    vector *stage;
    int first_item_byte = 0; // where position 0 would be on the stage
    unsigned own_flagged = 0, flagged = 0;

    __device__ static unsigned lead_of(const cp_compact_params &params, const live_segments &live)
    {
        return (reinterpret_cast<uintptr_t>(params.keys) + live.begin * params.key_bytes) % 16 >>
               (__ffs(static_cast<int>(params.key_bytes)) - 1);
    }

    __device__ uint16_t *list() const { return reinterpret_cast<uint16_t *>(stage - CP_LIST_VECTORS); }

    // Each lane has some consecutive words of the flags, which it visits from the last to the first.
    template <class Visit> __device__ __forceinline__ void for_own_words(Visit visit) const
    {
        const unsigned words = (items.end + 31) / 32, each = (words + 31) / 32, first = each * lane_rank();
#pragma unroll 1
        for (unsigned word = least(first + each, words); word > first;)
            visit(--word);
    }

    // The flags of this lane's chunk, in the round that begins at position `first`.
    __device__ unsigned chunk_flags(unsigned first) const
    {
        const unsigned chunk = first / CP_CHUNK_ITEMS + lane_rank();
        return chunk * CP_CHUNK_ITEMS < items.end ? flags<uint16_t>()[chunk] : 0;
    }

    // Lists the whole share, with one scan, and moves `first` past it.
    __device__ __forceinline__ unsigned list_all(unsigned &first) const
    {
        uint16_t *entry = list() + scan_lanes(own_flagged, cudaprims::sum{});
        for_own_words([&](unsigned word) {
            for (uint32_t bits = flags()[word]; bits;) {
                const unsigned last = 31 - __clz(static_cast<int>(bits));
                bits ^= 1U << last;
                *--entry = static_cast<uint16_t>(32 * word + last);
            }
        });
        first = items.end;
        return flagged;
    }

    // Lists as many rounds from position `first` on as the list holds, and moves `first` past them.
    __device__ __forceinline__ unsigned list_rounds(unsigned &first) const
    {
        unsigned listed = 0;
#pragma unroll 1
        for (; first < items.end; first += round_items) {
            const unsigned bits = chunk_flags(first), own = __popc(bits), of_round = warp_add(own);
            if (listed + of_round > round_items)
                break;
            const unsigned position = opaque(first + CP_CHUNK_ITEMS * lane_rank());
            append_flagged(list() + (listed + scan_lanes(own, cudaprims::sum{}) - own), bits,
                           [&](unsigned i) { return position + i; });
            listed += of_round;
        }
        return listed;
    }

    __device__ __forceinline__ void write_items(uint64_t before, unsigned listed) const
    {
        with_unit<1, 16>(params.unit_bytes, [&]<class Unit>(Unit) {
            const auto *staged =
                reinterpret_cast<const Unit *>(reinterpret_cast<const char *>(stage) + first_item_byte);
            const unsigned units = params.item_units;
            Unit *out = static_cast<Unit *>(params.items_out) + before * units;
            if (units == 1)
                return write_coalesced(out, listed, [&](int i) { return staged[list()[i]]; });
            const unsigned reciprocal = ~0U / units + 1;
            write_coalesced(out, listed * units, [&](unsigned i) {
                const unsigned item = __umulhi(i, reciprocal);
                return staged[(list()[item] - item) * units + i];
            });
        });
    }

    __device__ __forceinline__ void write_positions(uint64_t before, unsigned listed) const
    {
        with_unit<2, 8>(params.position_bytes, [&]<class Position>(Position) {
            const auto origin = static_cast<Position>(items.origin + params.segments.base);
            write_coalesced(static_cast<Position *>(params.positions) + before, listed,
                            [&](int i) { return static_cast<Position>(origin + list()[i]); });
        });
    }

    // Packs the flagged items from just before the stage on, as they will lie in the output's vectors, and copies
    // those. A round overwrites only items that it or an earlier round has read.
    template <class Item> __device__ __forceinline__ void write_packed(uint64_t before) const
    {
        const span to(reinterpret_cast<uintptr_t>(static_cast<Item *>(params.items_out) + before), 0,
                      flagged * sizeof(Item));
        vector *packed = stage - 1;
        const auto first_byte = static_cast<unsigned>(first_item_byte), skew = first_byte % 16;
        unsigned done = to.skew / sizeof(Item);
#pragma unroll 1
        for (unsigned first = 0; first < items.end; first += round_items) {
            const unsigned bits = chunk_flags(first), own = __popc(bits);
            constexpr size_t chunk_vectors = sizeof(Item);
            const vector *from = stage + first_byte / 16 + (bits ? first / 16 + lane_rank() : 0) * chunk_vectors;
            vector chunk[chunk_vectors];
#pragma unroll
            for (unsigned i = 0; i < sizeof(Item); i++)
                chunk[i] = from[i];
            if (skew) {
#pragma unroll
                for (unsigned i = 0; i < sizeof(Item); i++)
                    chunk[i] = shifted(chunk[i], from[i + 1], skew);
            }
            const unsigned upto = done + scan_lanes(own, cudaprims::sum{});
            __syncwarp();
            append_flagged(reinterpret_cast<Item *>(packed) + (upto - own), bits, [&](unsigned i) {
                const unsigned byte = i * sizeof(Item);
                return chunk[byte / 16].words[byte / 4 % 4] >> 8 * (byte % 4);
            });
            done = shuffle(upto, 31);
            __syncwarp();
        }
#pragma unroll 2
        for (unsigned index = to.own_first(); index < to.end_whole(); index += 32)
            to.vectors[index] = packed[index];
        if (const unsigned byte = to.loose_byte(lane_rank()); byte < to.end)
            to.bytes()[byte] = reinterpret_cast<const uint8_t *>(packed)[byte];
    }
};

// `flag(share, live)` is called once the share's loads have started, and calls flag_items().
// `finish(total, live)` is called by one thread of the last tile.
template <class Flag, class Finish>
__device__ __forceinline__ void compact_tile(const cp_compact_params &params, Flag flag, Finish finish)
{
    auto &earlier = static_shared<look_back<uint64_t, cudaprims::sum, compact_warps>>();
    const live_segments live = find_live_segments(params.segments);
    const uint64_t positions = warp_share::positions_of(params, live);
    const unsigned tile_items = compact_warps * params.warp_items;
    if (uint64_t{blockIdx.x} * tile_items >= positions)
        return;
    warp_share share(params, live);
    share.start_loading(live);
    if (threadIdx.x == 0)
        earlier.arrive(params.state, static_cast<unsigned>((positions - 1) / tile_items) + 1);

    flag(share, live);
    const unsigned flagged = share.count_flagged();
    const uint64_t before = earlier.before_warp(params.state, {flagged, 0}, 0);
    share.write_flagged(before);
    if (threadIdx.x == CP_COMPACT_THREADS - 1 && uint64_t{blockIdx.x + 1} * tile_items >= positions) {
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
