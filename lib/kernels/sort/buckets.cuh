// A part's tables, and the rule that gives each of its keys a bucket.
#pragma once

#include "kernels/sort/lists.cuh"

namespace cp
{

// A tile's items of one bucket go to starts + band_counts + tile_counts, once the counts have become sums of the
// counts before them: a band's within the part, and a tile's within its band.
struct part_tables {
    unsigned buckets, bands;
    uint64_t *splitters; // the greatest ordinal of each bucket; or the curve

    __device__ __forceinline__ part_tables(const cp_sort_params &params, const cp_part &part)
        : buckets(part.buckets), bands((part.tiles + CP_BAND_TILES - 1) / CP_BAND_TILES),
          splitters(params.pool + part.tables)
    {
    }
    __device__ uint64_t *starts() const { return splitters + buckets; }
    __device__ uint64_t *band_counts(unsigned band) const { return starts() + uint64_t{buckets} * (1 + band); }

    __device__ uint32_t *tile_counts(unsigned tile) const
    {
        return reinterpret_cast<uint32_t *>(band_counts(bands)) + uint64_t{buckets} * tile;
    }
};

// Takes each key some levels down a search tree in shared memory. Node n's children are 2n and 2n + 1, and keys above
// it go to the second.
template <class Word, unsigned Count>
__device__ __forceinline__ void descend(const Word *tree, unsigned levels, const Word (&keys)[Count],
                                        unsigned (&nodes)[Count])
{
    // Offsets in bytes save an instruction at each level.
    constexpr unsigned node_bytes = sizeof(Word);
    const pinned_shared<const unsigned char> bytes(reinterpret_cast<const unsigned char *>(tree));
#pragma unroll
    for (unsigned i = 0; i < Count; i++)
        nodes[i] *= node_bytes;
#pragma unroll 1
    for (unsigned level = 0; level < levels; level++) {
#pragma unroll
        for (unsigned i = 0; i < Count; i++) {
            const Word splitter = reinterpret_cast<const Word &>(bytes[nodes[i]]);
            nodes[i] *= 2;
            if (splitter < keys[i])
                nodes[i] += node_bytes;
        }
    }
#pragma unroll
    for (unsigned i = 0; i < Count; i++)
        nodes[i] /= node_bytes;
}

// How many buckets come before each ordinal, as a line through each cell of a range. It takes the place of the
// splitters, and of their tree.
struct curve {
    static constexpr unsigned fraction_bits = 7, header_words = 4;
    static_assert(CP_SPLIT_BLOCK << fraction_bits <= 1 << 16);
    uint64_t gap_begin, gap_end; // no cell is spent on these

    // A word for each cell follows the header.
    __device__ static unsigned words_for(const cp_sort_params &params, unsigned buckets)
    {
        return min(2 * buckets, params.most_buckets);
    }
    // For each cell: the buckets before it << 16 | those within it, each with `fraction_bits`.
    __device__ uint32_t *lines() { return reinterpret_cast<uint32_t *>(this + 1); }
    __device__ const uint32_t *lines() const { return reinterpret_cast<const uint32_t *>(this + 1); }

    template <class Word> __device__ ordinal_gap<Word> gap() const
    {
        return {static_cast<Word>(gap_begin), static_cast<Word>(gap_end)};
    }
    // `position` is a cell, above 16 bits of fraction.
    __device__ unsigned bucket_at(uint32_t position) const
    {
        const uint32_t line = lines()[position >> CP_SCALE_FRACTION_BITS];
        return ((line & 0xffff) * (position & 0xffff) + line) >> (16 + fraction_bits);
    }
};

template <class Word> struct bucket_rule {
    Word least, span;
    unsigned shift, scale;
    unsigned depth;   // bits in a bucket's number
    unsigned kind;    // enum cp_bucket_rule
    const Word *tree; // the splitters, in breadth-first order from 1; or the curve

    __device__ __forceinline__ bucket_rule(const cp_sort_params &params, const cp_part &part, const Word *tree)
        : depth(bit_width(part.buckets - 1)), kind(part.rule), tree(tree)
    {
        cp_scale chosen = part.scale;
        if (params.digit_buckets)
            chosen = params.digit;
        least = static_cast<Word>(chosen.least);
        span = static_cast<Word>(chosen.span);
        shift = chosen.shift;
        scale = chosen.factor;
    }

    // Each thread of the block brings in one node.
    __device__ __forceinline__ void load_tree(const cp_sort_params &params, const part_tables &tables,
                                              Word *nodes) const
    {
        const unsigned node = threadIdx.x;
        if (kind == CP_BY_CURVE && node < curve::words_for(params, tables.buckets))
            reinterpret_cast<uint32_t *>(nodes)[node] = reinterpret_cast<const uint32_t *>(tables.splitters)[node];
        if (kind != CP_BY_SPLITTERS || !node || node >> depth)
            return;
        const unsigned level = bit_width(node);
        const unsigned bucket = ((2 * node + 1 - (1U << level)) << (depth - level)) - 1;
        nodes[node] = bucket < tables.buckets ? static_cast<Word>(tables.splitters[bucket]) : ~Word{0};
    }

    __device__ __forceinline__ uint32_t position(Word ordinal) const
    {
        const Word offset = (ordinal > least ? ordinal : least) - least;
        return __umulhi(leading_bits(offset < span ? offset : span, shift), scale);
    }

    template <unsigned Count>
    __device__ __forceinline__ void by_position(Word (&ordinals)[Count], unsigned (&buckets)[Count]) const
    {
        if (kind == CP_BY_CURVE) {
            const curve &shares = *reinterpret_cast<const curve *>(tree);
            shares.gap<Word>().close(ordinals);
#pragma unroll
            for (unsigned i = 0; i < Count; i++)
                buckets[i] = shares.bucket_at(position(ordinals[i]));
        } else {
#pragma unroll
            for (unsigned i = 0; i < Count; i++)
                buckets[i] = position(ordinals[i]) >> CP_SCALE_FRACTION_BITS;
        }
    }

    template <unsigned Count>
    __device__ __forceinline__ void classify(const cudaprims_key_order &order, Word (&keys)[Count],
                                             unsigned (&buckets)[Count]) const
    {
        to_ordinals(order, keys);
        if (kind != CP_BY_SPLITTERS)
            return by_position(keys, buckets);
#pragma unroll
        for (unsigned i = 0; i < Count; i++)
            buckets[i] = tree[1] < keys[i] ? 3 : 2;
        descend(tree, depth - 1, keys, buckets);
#pragma unroll
        for (unsigned i = 0; i < Count; i++)
            buckets[i] -= 1U << depth;
    }
};

} // namespace cp
