// Sample sort of the oversized ranges, in one persistent kernel. Each level has three phases:
//   1. sample: a block chooses a range's buckets (sample.cuh). Other blocks sort the last level's on-chip ranges.
//   2. partition: a block orders one tile by bucket, writes it back whole, and notes where its buckets start.
//   3. join: a warp turns buckets into the next level's ranges.
// A bucket is left as one run in each tile, and is gathered by whoever reads it next. So a level makes one trip through
// memory, with no pass to count, and every write is coalesced.
#pragma once

#include "kernels/sort/lists.cuh"
#include "kernels/sort/sample.cuh"
#include "kernels/sort/tile_loop.cuh"

namespace cp
{

template <class Block> struct sample_sort {
    using Word = Block::word;
    using writer = tile_writer<Block, true, std::nullptr_t>;
    const cp_sort_params &params;
    unsigned level;

    __device__ static unsigned own_buffer(const cp_range &range) { return range.from; }

    __device__ __forceinline__ void write(const cp_range &range, typename Block::sorter sorter, bool is_sorted) const
    {
        batch_range target = {range.begin, sorter.count};
        if (is_sorted)
            target = kept_part(params, target);
        sorter.count = target.length;
        const unsigned to = !is_sorted ? static_cast<cp_buffer>(range.to) : params.kept ? CP_KEPT : CP_OUTPUT;
        writer{params, !is_sorted || !params.drops_keys, first_index_of(params, range), range.from, to, target.begin,
               nullptr}
            .write(sorter);
    }

    __device__ __forceinline__ void sample_ranges(unsigned count, task_share share) const
    {
        tile_header &header = Block::header();
#pragma unroll 1
        for (unsigned index = share.first; index < count; index += share.stride) {
            cp_range &listed = params.oversized[level % 2][index];
            if (thread_index() == 0) {
                header.tasks[0] = level || !params.rows_unlisted ? listed : row_range(params, index);
                header.seed = clock_seed();
            }
            __syncthreads();
            range_sampler<Block>{params, header.tasks[0], level}.run_on(listed);
            __syncthreads();
        }
    }

    __device__ __forceinline__ void sort_onchip_ranges(unsigned count, task_share share) const
    {
        radix_history history;
        for_each_tile<Block, true>(
            params, {params.onchip, count, &params.counters->levels[level].onchip_drawn}, share, own_buffer,
            [](const cp_range &) {},
            [&](const cp_range &, const typename Block::sorter &sorter) {
                radix_order<Word, whole_block, Block::items>{sorter, Block::keys(), params.order}.sort(history);
            },
            [&](const cp_range &range, const typename Block::sorter &sorter) { write(range, sorter, true); });
    }

    // The rule waits in the counting area, after the loader's list of runs.
    __device__ static vector *staged_rule() { return reinterpret_cast<vector *>(Block::area() + block_threads()); }

    __device__ __forceinline__ static void stage_rule(const cp_range &tile)
    {
        const unsigned bytes = tile.buckets == 1 ? 0 : bucket_tables<Word>(tile).rule_bytes();
#pragma unroll 1
        for (unsigned i = thread_index(); i < bytes / sizeof(vector); i += block_threads())
            start_copy(opaque_shared<vector>(staged_rule()), i, static_cast<const vector *>(tile.tables) + i);
    }

    // Absent keys get any bucket.
    __device__ __forceinline__ void classify(const cp_range &tile, const typename Block::sorter &sorter,
                                             uint32_t (&words)[Block::items]) const
    {
        constexpr unsigned together = sizeof(Word) == 4 ? Block::items : 8;
        const unsigned first_label = sorter.first_label(), levels = bucket_tables<Word>(tile).tree_levels();
        const opaque_shared<const Word> rows(Block::keys() + first_label);
        const even_rule<Word> rule = *reinterpret_cast<const even_rule<Word> *>(staged_rule());
        const auto for_rows = [&](auto find_buckets) {
#pragma unroll
            for (unsigned top = 0; top < Block::items; top += together) {
                Word ordinals[together];
                unsigned buckets[together];
#pragma unroll
                for (unsigned i = 0; i < together; i++)
                    ordinals[i] = rows[32 * (top + i)];
                to_ordinals(params.order, ordinals);
                find_buckets(ordinals, buckets);
#pragma unroll
                for (unsigned i = 0; i < together; i++)
                    words[top + i] = buckets[i] | (first_label + 32 * (top + i));
            }
        };
        if (rule.is_even)
            for_rows([&](const Word(&ordinals)[together], unsigned (&buckets)[together]) {
#pragma unroll
                for (unsigned i = 0; i < together; i++)
                    buckets[i] = rule.buckets.above_label(ordinals[i]);
            });
        else
            for_rows([&](const Word(&ordinals)[together], unsigned (&buckets)[together]) {
                find_leaves(reinterpret_cast<const Word *>(staged_rule()), levels, ordinals, buckets);
            });
    }

    __device__ __forceinline__ void partition(const cp_range &tile, const typename Block::sorter &sorter) const
    {
        if (tile.buckets == 1) {
#pragma unroll 4
            for (unsigned row = 0, label = sorter.first_label(); row < Block::items; row++, label += 32)
                sorter.at(label) = label;
            __syncthreads();
            return;
        }
        uint32_t words[Block::items] = {};
        if (sorter.group.works)
            classify(tile, sorter, words);
        __syncthreads();
        const auto note_starts = [&] {
            const bucket_tables<Word> tables(tile);
#pragma unroll 1
            for (unsigned bucket = thread_index(); bucket <= tables.buckets; bucket += block_threads()) {
                const unsigned start = bucket < tables.buckets ? sorter.start_of(bucket) : sorter.count;
                tables.starts(bucket)[tile.number] = static_cast<uint16_t>(start);
                atomicAdd(&tables.before()[bucket], start);
            }
        };
        sorter.sort_by_digit(words, tile.buckets, [](uint32_t word) { return word >> label_bits; }, note_starts);
        if (!params.are_bare || params.order.infinity) // else equal keys have the same bits
            ensure_stable(sorter);
    }

    __device__ __forceinline__ void partition_tiles(unsigned count, task_share share) const
    {
        for_each_tile<Block, true>(
            params, {params.tiles, count, &params.counters->levels[level].tiles_drawn}, share, own_buffer, stage_rule,
            [&](const cp_range &tile, const typename Block::sorter &sorter) { partition(tile, sorter); },
            [&](const cp_range &tile, const typename Block::sorter &sorter) {
                write(tile, sorter, tile.buckets == 1 && tile.is_constant && tile.to == CP_OUTPUT);
            });
    }

    // A lane has one of 32 buckets from `first` on. Neighbours are joined greedily while they fit on chip, which
    // forgives a rough sample, and fills the blocks.
    __device__ __forceinline__ void join_buckets(const cp_range &parent, unsigned first) const
    {
        const bucket_tables<Word> tables(parent);
        const unsigned lane = lane_rank(), bucket = first + lane, lanes = min(tables.buckets - first, 32U);
        const bool was_copied = tables.buckets == 1;
        const uint64_t marked = was_copied ? 0 : tables.before()[min(bucket, tables.buckets)];
        const uint64_t begin = marked & ~tables.constant_bucket;
        const uint64_t end =
            was_copied ? parent.length : tables.before()[min(bucket + 1, tables.buckets)] & ~tables.constant_bucket;
        unsigned joined = 0;
        for (unsigned head = 0, count = 0; head < lanes; head += count) {
            const uint64_t limit = shuffle(begin, head) + Block::length();
            count = max(__popc(__ballot_sync(all_lanes, lane >= head && lane < lanes && end <= limit)), 1);
            joined = lane == head ? count : joined;
        }

        cp_range child = {};
        child.begin = parent.begin + begin;
        child.length = shuffle(end, lane + joined - 1) - begin;
        child.from = parent.to;
        child.is_constant = was_copied ? parent.is_constant : joined == 1 && marked != begin;
        if (!was_copied) {
            child.parent_begin = parent.begin;
            child.starts = tables.starts(bucket);
            child.end_run = parent.tiles;
            child.to_ends = joined * parent.tiles;
        }
        const bool is_sorted = was_copied && child.is_constant && parent.to == CP_OUTPUT;
        const bool is_listed = joined && child.length && !is_sorted && kept_part(params, {child.begin, 1}).length;
        const bool is_onchip = child.length <= Block::length() && parent.to == CP_SPARE;
        cp_level &lengths = params.counters->levels[level + 1];
        const unsigned index = append_to_list(is_listed ? (is_onchip ? &lengths.onchip : &lengths.oversized) : nullptr);
        if (is_listed)
            (is_onchip ? params.onchip : params.oversized[(level + 1) % 2])[index] = child;
    }

    // With few ranges, as many warps share each as it may have groups of 32 buckets. With many, each has a warp.
    __device__ __forceinline__ static unsigned joiners(unsigned ranges)
    {
        if (ranges <= gridDim.x / 4)
            return 32;
        return ranges <= 4 * gridDim.x ? 8 : 1;
    }

    __device__ __forceinline__ void join_ranges(unsigned count, task_share share) const
    {
        const unsigned warps = block_threads() / 32, sharers = joiners(count);
#pragma unroll 1
        for (unsigned task = share.first * warps + thread_index() / 32; task < count * sharers;
             task += share.stride * warps) {
            const cp_range parent = params.oversized[level % 2][task / sharers];
#pragma unroll 1
            for (unsigned first = task % sharers * 32; first < parent.buckets; first += sharers * 32)
                join_buckets(parent, first);
        }
    }
};

template <class Block> __device__ __forceinline__ void sort_by_samples(const cp_sort_params &params)
{
    wait_for_previous_kernel();
    phases phase(*params.counters, Block::header().phase);
#pragma unroll 1
    for (unsigned level = 0;; level++) {
        const sample_sort<Block> sort = {params, level};
        const cp_level &lengths = params.counters->levels[level];
        const unsigned ranges = level ? lengths.oversized : count_oversized_segments(params),
                       onchip = level || !params.counters->refused ? lengths.onchip : 0;
        phase.run(ranges + onchip, [&](task_share share) {
            sort.sample_ranges(ranges, share);
            // The on-chip ranges go first to the blocks that had least to sample.
            share.first = (share.first + share.stride - ranges % share.stride) % share.stride;
            sort.sort_onchip_ranges(onchip, share);
        });
        if (!ranges)
            break;
        if (level + 1 == CP_MOST_LEVELS)
            __trap();
        phase.wait();
        const unsigned tiles = lengths.tiles;
        phase.run(tiles, [&](task_share share) { sort.partition_tiles(tiles, share); });
        phase.wait();
        phase.run((ranges * sort.joiners(ranges) - 1) / (block_threads() / 32) + 1,
                  [&](task_share share) { sort.join_ranges(ranges, share); });
        phase.wait();
    }
    phases::finish(params);
}

} // namespace cp
