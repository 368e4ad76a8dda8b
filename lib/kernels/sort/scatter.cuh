// Moves each tile's items to their buckets, in order.
//
// Items get their places from atomic counters. An H100 serves the lanes of one instruction in order, which makes
// that stable, but no GPU promises to. So the order is checked, and mended if need be.
#pragma once

#include "kernels/sort/buckets.cuh"
#include "kernels/sort/values.cuh"
#include <cudaprims/block.cuh>

namespace cp
{

template <class Word> struct scatter_memory {
    struct reserved {
        cudaprims::block_scratch<uint32_t> scan;
        uint32_t next_tile;
    };
    static_assert(sizeof(reserved) <= CP_SPLIT_RESERVED);

    reserved *small;
    int64_t *shifts; // by bucket: an item's target, less its place in the ordered tile
    Word *tree;
    uint32_t *ordered; // by place: tag << 16 | origin. Until then, the counters.
    Word *stage;
    void *value_stage;

    __device__ __forceinline__ explicit scatter_memory(const cp_sort_params &params)
    {
        unsigned char *bytes = &dynamic_shared<unsigned char>();
        small = reinterpret_cast<reserved *>(bytes);
        shifts = reinterpret_cast<int64_t *>(bytes + CP_SPLIT_RESERVED);
        tree = reinterpret_cast<Word *>(shifts + blockDim.x);
        ordered = reinterpret_cast<uint32_t *>(tree + blockDim.x);
        stage = reinterpret_cast<Word *>(ordered + blockDim.x * CP_SPLIT_ITEMS);
        value_stage = reinterpret_cast<unsigned char *>(stage) +
                      (params.value_slot_bytes ? params.slot_bytes * padded(blockDim.x * CP_SPLIT_ITEMS) : 0);
    }
    // Two warps share a row of counters, a half of each word apiece.
    __device__ uint32_t *counters(unsigned pair) const { return ordered + pair * CP_SPLIT_BLOCK; }
};

// A tile's keys, which wait on the stage. Any `Keys` has these members: it gives each item a 16-bit tag, which tells
// its bucket. Here the tag is the bucket.
template <class Word> struct staged_keys {
    using word = Word;
    static constexpr bool are_narrow = false;
    const cp_sort_params &params;
    const scatter_memory<Word> &memory;
    const warp_rows<CP_SPLIT_ITEMS> &rows;
    const Word *staged;
    bucket_rule<Word> rule;
    unsigned last_bucket;

    __device__ __forceinline__ staged_keys(const cp_sort_params &params, const scatter_memory<Word> &memory,
                                           const warp_rows<CP_SPLIT_ITEMS> &rows, const cp_tile &tile,
                                           const cp_part &part)
        : params(params), memory(memory), rows(rows),
          staged(stage_keys<Word, false>(params, rows, params.from, tile.begin, memory.stage)),
          rule(params, part, memory.tree), last_bucket(part.buckets - 1)
    {
    }

    __device__ __forceinline__ void load_rule(const part_tables &tables) const
    {
        rule.load_tree(params, tables, memory.tree);
    }
    // The barrier after the last classify().
    __device__ static void sync() { __syncthreads(); }
    // Of a word with a tag in its high half.
    __device__ static unsigned bucket(uint32_t tagged) { return tagged >> 16; }
    // A number that ascends by bucket, and then by the low half.
    __device__ static uint32_t in_order(uint32_t tagged) { return tagged; }

    // The rows from `top` on.
    template <unsigned Count>
    __device__ __forceinline__ void classify(unsigned top, unsigned (&tags)[Count], unsigned (&buckets)[Count]) const
    {
        const pinned_shared<const Word> own(staged + rows.place(0));
        Word keys[Count];
#pragma unroll
        for (unsigned i = 0; i < Count; i++)
            keys[i] = own[32 * (top + i)];
        rule.classify(params.order, keys, buckets);
        if (rows.count < 32 * CP_SPLIT_ITEMS) { // what lies past the tile's end stays there
#pragma unroll
            for (unsigned i = 0; i < Count; i++)
                buckets[i] = rows.has(top + i) ? buckets[i] : last_bucket;
        }
#pragma unroll
        for (unsigned i = 0; i < Count; i++)
            tags[i] = buckets[i];
    }

    template <class Route> __device__ __forceinline__ void write(unsigned to, const Route &route) const
    {
        write_keys<false>(params, rows, to, staged, route);
    }
};

template <class Keys> struct bucket_route {
    static constexpr bool is_local = false;
    static constexpr unsigned row_words = 32;
    static constexpr uint64_t begin = 0;
    const Keys &keys;
    const uint32_t *ordered;
    pinned_shared<const int64_t> shifts;
    uint32_t origin_mask = 0xffff;

    __device__ const uint32_t *word_at(unsigned place) const { return ordered + place; }
    __device__ unsigned origin(uint32_t word) const { return word & origin_mask; }
    __device__ int64_t shift(uint32_t word) const { return shifts[keys.bucket(word)]; }
};

template <unsigned Count> __device__ __forceinline__ bool are_all(const unsigned (&buckets)[Count], unsigned bucket)
{
    unsigned differing = 0;
#pragma unroll
    for (unsigned i = 0; i < Count; i++)
        differing |= buckets[i] ^ bucket;
    return !__any_sync(all_lanes, differing);
}

// Gives each item tag << 16 | the number of the warp's earlier items in its bucket.
// `popular` is a bucket that many of the warp's items were in lately.
template <class Keys>
__device__ __forceinline__ void rank_items(Keys &keys, uint32_t *pair_counters, unsigned (&ranks)[CP_SPLIT_ITEMS],
                                           unsigned &popular)
{
    constexpr unsigned together = 8;
    const pinned_shared<uint32_t> counters(pair_counters);
    const unsigned half = threadIdx.x / 32 % 2, one = 1U << 16 * half, join = half ? 0x5432 : 0x5410;
    const unsigned lower_lanes = (1U << lane_rank()) - 1;
#pragma unroll
    for (unsigned top = 0; top < CP_SPLIT_ITEMS; top += together) {
        unsigned tags[together], buckets[together];
        keys.classify(top, tags, buckets);
        const unsigned first = shuffle(buckets[0], 0), fresh = __popc(__ballot_sync(all_lanes, buckets[0] == first));
        const unsigned again = __popc(__ballot_sync(all_lanes, buckets[0] == popular)), crowd = max(fresh, again);
        popular = again >= fresh ? popular : first;

        // Lanes that share a counter take turns. A popular bucket's count themselves; and if most share, one adds for
        // all.
        if (crowd < 6) {
#pragma unroll
            for (unsigned i = 0; i < together; i++) {
                ranks[top + i] = __byte_perm(atomicAdd(&counters[buckets[i]], one), tags[i], join);
                __syncwarp();
            }
        } else if (crowd < 24) {
            unsigned counted = 0;
#pragma unroll
            for (unsigned i = 0; i < together; i++) {
                const unsigned alike = __ballot_sync(all_lanes, buckets[i] == popular);
                unsigned counter = (counted + __popc(alike & lower_lanes)) * one;
                if (buckets[i] != popular)
                    counter = atomicAdd(&counters[buckets[i]], one);
                ranks[top + i] = __byte_perm(counter, tags[i], join);
                counted += __popc(alike);
                __syncwarp();
            }
            const unsigned counter = lane_rank() ? 0 : atomicAdd(&counters[popular], counted * one);
            const unsigned before = __byte_perm(shuffle(counter, 0), 0, join);
#pragma unroll
            for (unsigned i = 0; i < together; i++)
                ranks[top + i] += buckets[i] == popular ? before : 0;
        } else if (are_all(buckets, first)) {
            const unsigned counter = lane_rank() ? 0 : atomicAdd(&counters[first], together * 32 * one);
#pragma unroll
            for (unsigned i = 0, own = shuffle(counter, 0) + lane_rank() * one; i < together; i++)
                ranks[top + i] = __byte_perm(own + 32 * i * one, tags[i], join);
        } else {
#pragma unroll
            for (unsigned i = 0; i < together; i++) {
                const unsigned alike = __match_any_sync(all_lanes, buckets[i]), leader = bit_width(alike) - 1;
                const unsigned before = __popc(alike & lower_lanes);
                const unsigned counter =
                    lane_rank() == leader ? atomicAdd(&counters[buckets[i]], (before + 1) * one) : 0;
                ranks[top + i] = __byte_perm(shuffle(counter, leader), tags[i], join) + before;
            }
        }
    }
}

// Turns the counters into the place where each warp's items of each bucket start, and returns this thread's bucket's.
template <class Word>
__device__ __forceinline__ unsigned start_buckets(const scatter_memory<Word> &memory, bool has_bucket)
{
    constexpr unsigned most_pairs = CP_SPLIT_BLOCK / 64;
    const unsigned pairs = has_bucket ? blockDim.x / 64 : 0;
    uint32_t counts[most_pairs], both_halves = 0;
#pragma unroll
    for (unsigned pair = 0; pair < most_pairs; pair++) {
        counts[pair] = pair < pairs ? memory.counters(pair)[threadIdx.x] : 0;
        both_halves += counts[pair];
    }
    const unsigned start = cudaprims::block_exclusive_scan(memory.small->scan, both_halves * 0x10001 >> 16);
    unsigned place = start;
#pragma unroll
    for (unsigned pair = 0; pair < most_pairs; pair++) {
        if (pair < pairs)
            memory.counters(pair)[threadIdx.x] = place * 0x10001 + (counts[pair] << 16);
        place += counts[pair] * 0x10001 >> 16;
    }
    return start;
}

// Odd-even transposition. Items can only be out of order with others of their own row, so it takes few rounds.
template <class Keys> __device__ __forceinline__ void mend_order(const Keys &keys, uint32_t *ordered, unsigned count)
{
    for (bool swapped = true; __syncthreads_or(swapped);) {
        swapped = false;
        for (unsigned parity = 0; parity < 2; parity++) {
            for (unsigned place = 2 * threadIdx.x + parity; place + 1 < count; place += 2 * blockDim.x) {
                const uint32_t left = ordered[place], right = ordered[place + 1];
                if (keys.in_order(right) < keys.in_order(left)) {
                    ordered[place] = right;
                    ordered[place + 1] = left;
                    swapped = true;
                }
            }
            __syncthreads();
        }
    }
}

template <class Keys> __device__ __forceinline__ void assure_order(const Keys &keys, uint32_t *ordered, unsigned count)
{
    constexpr unsigned turns = CP_SPLIT_ITEMS / 4;
    const unsigned first = threadIdx.x / 32 * 32 * CP_SPLIT_ITEMS, lane = lane_rank();
    bool descends = false;
    if (first < count) {
        const uint4 *fours = reinterpret_cast<const uint4 *>(ordered + first) + lane;
        uint32_t last = first ? keys.in_order(ordered[first - 1]) : 0;
#pragma unroll
        for (unsigned turn = 0; turn < turns; turn++) {
            uint4 four = fours[32 * turn];
            four =
                make_uint4(keys.in_order(four.x), keys.in_order(four.y), keys.in_order(four.z), keys.in_order(four.w));
            const uint32_t before = shuffle(lane == 31 ? last : four.w, lane - 1);
            descends |= (before > four.x) | (four.x > four.y) | (four.y > four.z) | (four.z > four.w);
            last = four.w;
        }
    }
    if (__syncthreads_or(descends))
        mend_order(keys, ordered, count);
}

template <class Keys> __device__ __forceinline__ void scatter_tiles(const cp_sort_params &params)
{
    take_turn();
    const scatter_memory<typename Keys::word> memory(params);
    unsigned popular = 0;
    const unsigned from = params.from, bucket = threadIdx.x, warp = uniform(threadIdx.x / 32);

    // Neighbouring tiles share sectors at the ends of their buckets, which L2 merges only if they are written at about
    // the same time. So a block draws the next tile in order, and only when it is ready for it.
    const unsigned tiles = params.counters->tiles[params.level];
    for (unsigned index = blockIdx.x; index < tiles; index = memory.small->next_tile) {
        // Load.
        const cp_tile tile = params.tiles[index];
        const warp_rows<CP_SPLIT_ITEMS> rows(warp, tile.length);
        const cp_part part = params.parts[params.level % 2][tile.part];
        const value_mover<CP_SPLIT_ITEMS> values = {params, from, tile.begin, memory.value_stage};
        if (Keys::are_narrow)
            values.start(rows);
        Keys keys(params, memory, rows, tile, part);

#pragma unroll
        for (unsigned turn = 0; turn < CP_SPLIT_BLOCK / 64 / 4; turn++)
            reinterpret_cast<uint4 *>(memory.counters(0))[threadIdx.x + turn * blockDim.x] = {};
        const part_tables tables(params, part);
        keys.load_rule(tables);
        const bool has_bucket = bucket < part.buckets;
        const unsigned in_part = index - part.first_tile;
        uint64_t start = 0, before_band = 0;
        uint32_t before_tile = 0;
        if (has_bucket) {
            start = tables.starts()[bucket];
            before_band = tables.band_counts(in_part / CP_BAND_TILES)[bucket];
            before_tile = tables.tile_counts(in_part)[bucket];
        }
        if (!Keys::are_narrow) { // staged keys are awaited before the values start
            await_copies();
            values.start(rows);
        }
        __syncthreads();

        // Order the tile by bucket.
        unsigned ranks[CP_SPLIT_ITEMS] = {};
        if (rows.count > 0)
            rank_items(keys, memory.counters(warp / 2), ranks, popular);
        values.prefetch(tile.length, threadIdx.x, blockDim.x);

        keys.sync();
        memory.shifts[bucket] = start + before_band + before_tile - start_buckets(memory, has_bucket);
        __syncthreads();
        if (rows.count > 0) {
            const pinned_shared<const uint16_t> places(reinterpret_cast<uint16_t *>(memory.counters(warp / 2)) +
                                                       warp % 2);
#pragma unroll
            for (unsigned row = 0; row < CP_SPLIT_ITEMS; row++)
                ranks[row] += places[2 * keys.bucket(ranks[row])];
        }
        __syncthreads();
        if (rows.count > 0) {
            const pinned_shared<uint32_t> ordered(memory.ordered);
            const unsigned origin = pinned(rows.place(0));
#pragma unroll
            for (unsigned row = 0; row < CP_SPLIT_ITEMS; row++)
                ordered[ranks[row] & 0xffff] = __byte_perm(origin + 32 * row, ranks[row], 0x7610);
        }
        __syncthreads();
        constexpr unsigned warp_items = 32 * CP_SPLIT_ITEMS;
        if (!params.are_bare || params.order.infinity || tile.length % 32)
            assure_order(keys, memory.ordered, (tile.length + warp_items - 1) / warp_items * warp_items);

        // Store.
        const bucket_route<Keys> route = {keys, memory.ordered, pinned_shared<const int64_t>(memory.shifts)};
        const bool is_final = params.level == 0 && part.to == CP_OUTPUT;

        if (!(params.drops_keys && is_final))
            keys.write(part.to, route);
        if (params.value_units) {
            values.finish(block_team{}, rows, part.to,
                          params.segments.base + tile.begin - (params.global_indices ? 0 : part.begin), route);
        }
        if (threadIdx.x == 0)
            memory.small->next_tile =
                gridDim.x +
                (gridDim.x < tiles ? atomicAdd(&params.counters->scattered[params.level + params.pass], 1) : 0);
        __syncthreads();
    }
    retire_counters(params);
}

} // namespace cp
