// Brings a tile's items on chip. They are either consecutive, or in one run from each of many tiles of a parent range.
// Then a scan gives each run its position on the stage, and a bitmap of those positions tells each row of 32 items
// where its own lie. That keeps every lane busy, however uneven the runs are.
#pragma once

#include "kernels/sort/tile_block.cuh"

namespace cp
{

// Where one of the parent's tiles has a range's items.
struct run {
    unsigned start = 0, end = 0;

    run() = default;
    __device__ __forceinline__ run(const cp_range &range, unsigned tile)
    {
        if (tile < range.end_run) {
            const uint16_t *starts = opaque_global(range.starts + tile);
            start = starts[0];
            end = starts[range.to_ends];
        }
    }
    __device__ explicit run(uint32_t packed) : start(packed >> 16), end(packed & 0xffff) {}
    __device__ uint32_t pack() const { return start << 16 | end; }
};

template <class Block, bool Widened> struct tile_loader {
    const cp_sort_params &params;
    const cp_range &range;
    unsigned from; // the buffer
    unsigned warp = uniform(thread_index() / 32);

    __device__ unsigned first_position() const { return warp * 32 * Block::items + lane_rank(); }

    template <class Slot, class Unit>
    __device__ __forceinline__ static void copy_array(Slot *first_slot, const Unit *array,
                                                      const uint32_t (&offsets)[Block::items], int rest)
    {
        const opaque_shared<Slot> slots(first_slot);
        array = opaque_global(array);
        if constexpr (sizeof(Unit) < 4) { // all loads are in flight before the first store
            uint32_t loaded[Block::items];
#pragma unroll
            for (int row = 0; row < static_cast<int>(Block::items); row++)
                loaded[row] = 32 * row < rest ? array[opaque(offsets[row])] : 0;
#pragma unroll
            for (int row = 0; row < static_cast<int>(Block::items); row++)
                if (32 * row < rest)
                    slots[32 * row] = static_cast<Slot>(loaded[row]);
        } else {
#pragma unroll
            for (int row = 0; row < static_cast<int>(Block::items); row++)
                if (32 * row < rest)
                    start_copy(slots, 32 * row, array + opaque(offsets[row]));
        }
    }

    // Each slot first holds its item's offset, so that the loop over the rows can stay rolled.
    __device__ __forceinline__ void copy_odd_values(uint64_t first, const uint32_t (&offsets)[Block::items],
                                                    unsigned slot, int rest) const
    {
        const unsigned bytes = static_cast<unsigned>(params.value_units) * params.unit_bytes;
        const unsigned row_bytes = uniform(32 * params.value_slot_bytes);
        unsigned char *slots = Block::values() + slot * params.value_slot_bytes;
#pragma unroll
        for (int row = 0; row < static_cast<int>(Block::items); row++)
            if (32 * row < rest)
                *reinterpret_cast<uint32_t *>(slots + row * row_bytes) = offsets[row];
#pragma unroll 1
        for (int row = 0; row < static_cast<int>(Block::items) && 32 * row < rest; row++, slots += row_bytes)
            copy_units(params, slots,
                       static_cast<const char *>(params.values[from]) +
                           (first + *reinterpret_cast<uint32_t *>(slots)) * bytes);
    }

    // Brings the warp's rows of `count` items, which lie at `first` plus their offsets, to the stage from `filled` on.
    __device__ __forceinline__ void copy_rows(uint64_t first, const uint32_t (&offsets)[Block::items], unsigned filled,
                                              unsigned count, bool with_keys, bool with_values) const
    {
        const unsigned slot = filled + first_position();
        const auto rest = [&] { return static_cast<int>(opaque(count - first_position())); };
        if (with_keys)
            with_key<typename Block::word>(params, [&](auto key) {
                copy_array(reinterpret_cast<key_slot<decltype(key), Widened> *>(Block::keys()) + slot,
                           static_cast<const decltype(key) *>(params.keys[from]) + first, offsets, rest());
            });
        if (with_values && params.value_units > 1)
            copy_odd_values(first, offsets, slot, rest());
        else if (with_values)
            with_unit<1, 8>(params.unit_bytes, [&](auto unit) {
                copy_array(reinterpret_cast<slot_of<decltype(unit)> *>(Block::values()) + slot,
                           static_cast<const decltype(unit) *>(params.values[from]) + first, offsets, rest());
            });
    }

    // Items that fill their slots are copied in vectors, if they are aligned.
    __device__ __forceinline__ bool copy_vectors(void *stage, const void *array, unsigned item_bytes) const
    {
        const auto *vectors =
            reinterpret_cast<const vector *>(static_cast<const char *>(array) + range.begin * item_bytes);
        const unsigned bytes = static_cast<unsigned>(range.length) * item_bytes;
        if ((reinterpret_cast<uintptr_t>(vectors) | bytes) % sizeof(vector))
            return false;
        const opaque_shared<vector> slots(static_cast<vector *>(stage));
#pragma unroll 4
        for (unsigned i = thread_index(); i < bytes / sizeof(vector); i += block_threads())
            start_copy(slots, i, vectors + i);
        return true;
    }

    // Lists the run of each thread that has one, which is in the `number`-th tile from here: a bit for its position,
    // and how far from that it lies. Returns the number of their items, up to `wanted`.
    __device__ __forceinline__ static unsigned list_runs(run own, unsigned number, unsigned wanted)
    {
        constexpr unsigned length_bits = 23; // one scan sums the lengths, and above them counts the runs
        uint32_t *heads = Block::header().run_heads;
        if (thread_index() < Block::length() / 32)
            heads[thread_index()] = 0;
        const unsigned length = min(own.end - own.start, wanted);
        const team_sums sums = sum_over_team(whole_block{}, thread_index(), length | min(length, 1U) << length_bits,
                                             Block::header().of_warps);
        const unsigned position = sums.before % (1U << length_bits);
        if (length && position < wanted) {
            atomicOr(&heads[position / 32], 1U << position % 32);
            Block::area()[sums.before >> length_bits] = number * Block::length() + own.start - position;
        }
        __syncthreads();
        return min(sums.total % (1U << length_bits), wanted);
    }

    __device__ __forceinline__ void find_offsets(uint32_t (&offsets)[Block::items]) const
    {
        const uint32_t *heads = Block::header().run_heads;
        const unsigned first_row = warp * Block::items;
        unsigned runs_before = 0;
#pragma unroll 1
        for (unsigned row = lane_rank(); row < first_row; row += 32)
            runs_before += __popc(heads[row]);
        opaque_shared<const uint32_t> distances(Block::area() + warp_add(runs_before) - 1);
        const uint32_t upto_own = all_lanes >> (31 - lane_rank());
        const unsigned first = uniform(32 * first_row) + lane_rank();
#pragma unroll
        for (unsigned top = 0; top < Block::items; top += 4) {
            const vector four = *reinterpret_cast<const vector *>(heads + first_row + top);
#pragma unroll
            for (unsigned i = 0; i < 4; i++) {
                offsets[top + i] = distances[__popc(four.words[i] & upto_own)] + first + 32 * (top + i);
                distances = distances + __popc(four.words[i]);
            }
        }
    }

    // `own` is the thread's run among the first, and `number` tells which. Starts with a barrier; the items are there
    // after await_copies() and another.
    __device__ __forceinline__ void start(run own, unsigned number) const
    {
        const auto length = static_cast<unsigned>(range.length);
        const bool is_scattered = range.starts;
        bool with_keys = true, with_values = params.values[from] && params.value_units;
        if (!is_scattered) {
            __syncthreads();
            with_keys =
                (Widened && params.key_bytes < 4) || !copy_vectors(Block::keys(), params.keys[from], params.key_bytes);
            with_values = with_values && (params.value_units * params.unit_bytes != params.value_slot_bytes ||
                                          !copy_vectors(Block::values(), params.values[from], params.value_slot_bytes));
            if (!with_keys && !with_values)
                return;
        }
        own.start += thread_index() ? 0 : range.skip;
#pragma unroll 1
        for (unsigned tile = range.first_run, filled = 0;;) {
            const unsigned count = is_scattered ? list_runs(own, number, length - filled) : length;
            if (warp * 32 * Block::items < count) {
                uint32_t offsets[Block::items];
                if (is_scattered) {
                    find_offsets(offsets);
                } else {
                    const unsigned first = uniform(warp * 32 * Block::items) + lane_rank();
#pragma unroll
                    for (unsigned row = 0; row < Block::items; row++)
                        offsets[row] = first + 32 * row;
                }
                copy_rows(is_scattered ? range.parent_begin + uint64_t{tile} * Block::length() : range.begin, offsets,
                          filled, count, with_keys, with_values);
                __syncwarp();
            }
            filled += count;
            if (filled == length)
                return;
            tile += block_threads();
            number = thread_index();
            own = run(range, tile + thread_index());
            __syncthreads();
        }
    }
};

// A range often has fewer runs than the block has threads. Then 2^`shift` neighbouring threads take each run: all of
// them prefetch its lines, and the first lists it.
struct run_sharing {
    unsigned shift;

    __device__ __forceinline__ explicit run_sharing(const cp_range &range)
        : shift(max(static_cast<int>(bit_width(block_threads()) - 1 -
                                     bit_width(max(range.end_run - range.first_run, 1U) - 1)),
                    0))
    {
    }
    __device__ unsigned number() const { return thread_index() >> shift; }
    __device__ unsigned sharer() const { return thread_index() & ((1U << shift) - 1); }
};

// Asks L2 for this thread's share of its run. The loader's copies pass through L1, which has room for few, so they
// should return soon.
__device__ __forceinline__ void prefetch_run(const cp_sort_params &params, const cp_range &range, run own,
                                             unsigned from)
{
    constexpr unsigned line = 128, most_lines = 8;
    const run_sharing sharing(range);
    const unsigned length = range.starts       ? own.end - own.start
                            : sharing.number() ? 0
                                               : static_cast<unsigned>(range.length);
    if (!length)
        return;
    const uint64_t first =
        range.starts
            ? range.parent_begin + uint64_t{range.first_run + sharing.number()} * params.tile_length + own.start
            : range.begin;
    const unsigned step = line << sharing.shift;
#pragma unroll
    for (unsigned of_values = 0; of_values < 2; of_values++) {
        const char *array = static_cast<const char *>(of_values ? params.values[from] : params.keys[from]);
        const unsigned item_bytes =
            of_values ? static_cast<unsigned>(params.value_units) * params.unit_bytes : params.key_bytes;
        const char *begin = array + first * item_bytes;
        const unsigned skew = reinterpret_cast<uintptr_t>(begin) % line;
        const unsigned end = array ? min(skew + length * item_bytes, most_lines * step) : 0;
#pragma unroll 1
        for (unsigned byte = sharing.sharer() * line; byte < end; byte += step)
            prefetch_line(begin + (max(byte, skew) - skew));
    }
}

} // namespace cp
