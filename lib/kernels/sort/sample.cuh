// The first phase of a level of the sample sort. A block takes an oversized range, draws a sample of its keys, chooses
// its buckets from that, and lists its tiles.
#pragma once

#include "kernels/sort/buckets.cuh"
#include "kernels/sort/lists.cuh"
#include "kernels/sort/onchip.cuh"
#include "kernels/sort/tile_loader.cuh"

namespace cp
{

// A stratified sample: one item from each of equal strides, at a random position. The seed is new each time, so no
// keys can be arranged to mislead it. It changes how long the sort takes, and never its result.
struct sample_positions {
    uint64_t stride_256ths;
    unsigned count;
    uint32_t seed;

    __device__ __forceinline__ uint64_t at(unsigned index) const
    {
        uint32_t hash = (index + seed) * 0x9e3779b1U;
        hash = (hash ^ hash >> 15) * 0x85ebca6bU;
        hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
        return (index * stride_256ths + __umul64hi(stride_256ths, uint64_t{hash} << 32)) >> 8;
    }
};

template <class Block> struct range_sampler {
    using Word = Block::word;
    using sample_order = radix_order<Word, whole_block, Block::items>;
    const cp_sort_params &params;
    cp_range &source; // in shared memory
    unsigned level;

    // On-chip ranges are read from the spare buffer, and a level moves items to the other buffer than they are in. So a
    // segment that takes two levels starts by going to the output, and a range that is out of step is only copied.
    //
    // The last level makes all the buckets that are `wanted`. The first of two makes about their square root, and
    // enough that its buckets need one level each. The first of three makes about the fourth root.
    __device__ __forceinline__ void choose_split(unsigned &to, unsigned &buckets) const
    {
        const cp_split_policy &policy = params.split;
        const float wanted =
            ceilf(__fdividef(static_cast<float>(source.length), static_cast<float>(policy.aimed_bucket)));
        const auto most = static_cast<float>(policy.most_buckets);
        const bool needs_two = wanted > static_cast<float>(policy.most_wanted), needs_three = wanted > most * most / 3;
        to = source.from == CP_INPUT ? (needs_two && !needs_three ? CP_OUTPUT : CP_SPARE)
                                     : CP_SPARE + CP_OUTPUT - source.from;
        const float chosen = to == CP_OUTPUT ? max(sqrtf(wanted) * policy.first_level_share, 2 * wanted / most)
                             : needs_three   ? sqrtf(sqrtf(wanted)) * 2
                                             : wanted;
        const bool is_copied =
            source.is_constant || source.length <= Block::length() || (to == CP_OUTPUT && !needs_two);
        buckets = is_copied ? 1 : max(static_cast<unsigned>(min(chosen, most)), unsigned{CP_LEAST_BUCKETS});
    }

    __device__ __forceinline__ void stage_sample(unsigned index, uint64_t position) const
    {
        with_key<Word>(params, [&](auto key) {
            stage_unit(&opaque_shared<Word>(Block::keys())[index],
                       static_cast<const decltype(key) *>(params.keys[source.from]) + position);
        });
    }

    // Walks the runs of a scattered range, a few neighbours in each thread. That tells where each of the range's own
    // tiles begins, and where its samples lie.
    __device__ __forceinline__ void walk_runs(const sample_positions &samples, cp_range *tiles) const
    {
        constexpr unsigned together = 8;
        const unsigned each = min((source.end_run - 1) / block_threads() + 1, together);
        uint32_t *own_runs = Block::area() + thread_index(); // they wait there, so that the second loop can stay rolled
        uint64_t walked = 0;
#pragma unroll 1
        for (unsigned top = 0, turn = 0; top < source.end_run; top += each * block_threads(), turn ^= 1) {
            const unsigned first = top + each * thread_index();
            run loaded[together];
#pragma unroll
            for (unsigned i = 0; i < together; i++)
                loaded[i] = run(source, i < each ? first + i : source.end_run);
            unsigned length = 0;
#pragma unroll
            for (unsigned i = 0; i < together; i++) {
                own_runs[i * block_threads()] = loaded[i].pack();
                length += loaded[i].end - loaded[i].start;
            }
            const team_sums sums =
                sum_over_team(whole_block{}, thread_index(), length, Block::header().of_warps + 32 * turn);
            uint64_t begin = walked + sums.before;
            walked += sums.total;

            uint64_t number = (begin + Block::length() - 1) / Block::length();
            const float strides =
                __fdividef(static_cast<float>(begin) * 256, static_cast<float>(samples.stride_256ths));
            unsigned index = max(static_cast<unsigned>(strides), 1U) - 1;
            uint64_t item = samples.at(index);
#pragma unroll 1
            for (unsigned i = 0, tile = first; i < each && length; i++, tile++) {
                const run own(own_runs[i * block_threads()]);
                const uint64_t end = begin + (own.end - own.start);
                if (number * Block::length() < end) {
                    tiles[number].first_run = tile;
                    tiles[number].skip = static_cast<uint16_t>(number * Block::length() - begin);
                    if (number)
                        tiles[number - 1].end_run = tile + 1;
                    number++;
                }
                const uint64_t to_position = source.parent_begin + uint64_t{tile} * Block::length() + own.start - begin;
                for (; item < end && index < samples.count; item = samples.at(++index))
                    if (item >= begin)
                        stage_sample(index, to_position + item);
                begin = end;
            }
        }
    }

    // Whether equal shares of the sample's interval hold about as many of its keys each. They are quicker to find than
    // the leaves of a tree, and the sample need not be sorted.
    __device__ __forceinline__ bool try_even_buckets(const sample_order &sample,
                                                     const bucket_tables<Word> &tables) const
    {
        const typename Block::sorter &sorter = sample.sorter;
        for (unsigned bucket = thread_index(); bucket < tables.buckets; bucket += block_threads())
            sorter.area[bucket] = 0;
        Word ordinals[Block::items];
        sample.load_ordinals(ordinals, last_key<Word>(params.order));
        const ordinal_range<Word> interval =
            range_of(sorter.team, sorter.group, params.order, ordinals, sample.of_warps());
        if (interval.span / tables.buckets <= ordinal_step<Word>(params.order)) {
            __syncthreads();
            return false; // keys repeat, and only a tree can tell which buckets are constant
        }
        const even_buckets<Word> rule(interval.least, interval.span, tables.buckets);
        const float mean = __fdividef(static_cast<float>(sorter.count), static_cast<float>(tables.buckets));
        const auto most = static_cast<unsigned>(mean + 5 * sqrtf(mean)); // five standard deviations of an even sample
        const int present = sorter.rest();
        if (sorter.group.works) {
#pragma unroll
            for (int row = 0; row < static_cast<int>(Block::items); row++)
                atomicAdd(
                    &sorter.area[32 * row < present ? rule.above_label(ordinals[row]) >> label_bits : tables.buckets],
                    1);
        }
        __syncthreads();
        bool is_uneven = false;
        for (unsigned bucket = thread_index(); bucket < tables.buckets; bucket += block_threads())
            is_uneven |= sorter.area[bucket] > most;
        if (__syncthreads_or(is_uneven))
            return false;
        if (thread_index() == 0)
            *reinterpret_cast<even_rule<Word> *>(tables.bytes) = {true, rule};
        return true;
    }

    __device__ __forceinline__ Word ordinal_at(const sample_order &sample, unsigned position) const
    {
        return ordinal(params.order, sample.keys[sample.sorter.at(position) & label_mask]);
    }

    // The greatest ordinal of a bucket is a quantile of the sorted sample. One that falls among equal keys moves to
    // their nearer end, and a key that holds two quantiles gets a bucket to itself.
    __device__ __forceinline__ Word splitter(const sample_order &sample, unsigned bucket, unsigned per_bucket) const
    {
        const unsigned quantile = (bucket + 1) * per_bucket - 1;
        const Word key = ordinal_at(sample, quantile);
        const auto reaches = [&](unsigned position) { return ordinal_at(sample, position) == key; };
        const bool has_previous = bucket && reaches(quantile - per_bucket), has_next = reaches(quantile + per_bucket);
        const bool lies_right = reaches(quantile + per_bucket / 2) && !reaches(quantile - per_bucket / 2);
        return key && !has_previous && (has_next || lies_right) ? key - 1 : key;
    }

    // A sample is sorted well enough if the keys that still tie are equal, or fill less than half a bucket. Ties are in
    // the order of their strata, which a caller can foresee, so every pair of neighbours is compared.
    __device__ __forceinline__ bool is_sorted_enough(const sample_order &sample, unsigned per_bucket) const
    {
        const unsigned half = per_bucket / 2;
        bool differ = false;
#pragma unroll 4
        for (unsigned position = thread_index(); position + half < sample.sorter.count; position += block_threads())
            differ |= (sample.sorter.at(position) ^ sample.sorter.at(position + half)) <= label_mask &&
                      ordinal_at(sample, position) != ordinal_at(sample, position + 1);
        return !__syncthreads_or(differ);
    }

    __device__ __forceinline__ void plant_tree(const sample_order &sample, const bucket_tables<Word> &tables) const
    {
        const unsigned levels = tables.tree_levels(), buckets = tables.buckets,
                       per_bucket = sample.sorter.count / buckets;
        radix_history history;
        sample.template sort_until<false>(history, [&](bool has_all_bits, bool /* are_whole */) {
            return has_all_bits || is_sorted_enough(sample, per_bucket);
        });
        const Word last = ordinal(params.order, last_key<Word>(params.order));
        auto *tree = reinterpret_cast<Word *>(tables.bytes);
#pragma unroll 1
        for (unsigned bucket = thread_index(); bucket < 1U << levels; bucket += block_threads()) {
            const Word greatest = bucket + 1 < buckets ? splitter(sample, bucket, per_bucket) : ~Word{0};
            const bool is_node = bucket + 1 < 1U << levels;
            tree[is_node ? node_of(bucket + 1, levels) : 0] = is_node ? greatest : 0;
            if (bucket < buckets) {
                const Word least = bucket ? splitter(sample, bucket - 1, per_bucket) + 1 : 0;
                tables.before()[bucket] = least == min(greatest, last) ? tables.constant_bucket : 0;
            }
        }
    }

    __device__ __forceinline__ void run_on(cp_range &listed) const
    {
        unsigned to = 0, buckets = 0;
        choose_split(to, buckets);
        const cp_split_policy &policy = params.split;
        const unsigned per_bucket =
            min(max(policy.oversampling, policy.least_samples / buckets), Block::length() / buckets);
        const unsigned count = buckets > 1 ? per_bucket * buckets : 0;
        const sample_positions samples = {source.length * 256 / max(count, 1U), count, Block::header().seed + level};

        // One thread completes the description, while the others draw the sample.
        cp_range &range = Block::header().tasks[1];
        uint32_t &first_tile = Block::header().first_tile;
        if (thread_index() == block_threads() - 1) {
            cp_level &lengths = params.counters->levels[level];
            cp_range split = source;
            split.to = to;
            split.buckets = buckets;
            split.tiles = static_cast<unsigned>((source.length - 1) / Block::length() + 1);
            const unsigned tiles_before = atomicAdd(&lengths.tiles, split.tiles);
            split.tables =
                static_cast<vector *>(params.pools[level % 2]) +
                atomicAdd(&lengths.pool_vectors, bucket_tables<Word>(split).all_bytes() / sizeof(vector) + 1);
            first_tile = tiles_before;
            listed = range = split;
        }
        if (!source.starts) {
#pragma unroll 4
            for (unsigned index = thread_index(); index < count; index += block_threads())
                stage_sample(index, source.begin + samples.at(index));
        }
        __syncthreads();
        cp_range *tiles = params.tiles + first_tile;
        const bucket_tables<Word> tables(range);
        list_slices(range, Block::length(), tiles);
        for (unsigned bucket = thread_index(); bucket <= buckets; bucket += block_threads())
            tables.before()[bucket] = 0;
        // Tiles copy the rule's room whole, though an even rule fills only its start.
        for (unsigned i = thread_index(); buckets > 1 && i < tables.rule_bytes() / sizeof(vector); i += block_threads())
            reinterpret_cast<vector *>(tables.bytes)[i] = {};
        if (source.starts)
            walk_runs(samples, tiles);
        await_copies();
        __syncthreads();
        if (count)
            Block::with_sorter(count, [&](const typename Block::sorter &sorter) {
                const sample_order sample = {sorter, Block::keys(), params.order};
                if (!try_even_buckets(sample, tables))
                    plant_tree(sample, tables);
            });
    }
};

} // namespace cp
