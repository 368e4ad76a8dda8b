/* What the sort's planner tells its kernels, and what they leave for one another. docs/sort.md has the whole picture.
 *
 * A piece is a run of items that one team of threads sorts on chip. A part is a run that none takes. It is split
 * into buckets, tile by tile, and each bucket is a piece or a part of the next level. */
#ifndef CP_KERNELS_SORT_PARAMS_H
#define CP_KERNELS_SORT_PARAMS_H

#include "common/segments.h"

enum {
    CP_PIECE_UNIT = 1024, /* the items of the smallest team */
    CP_TEAM_CLASSES = 4,  /* each twice the one before */
    CP_LONGEST_PIECE = CP_PIECE_UNIT << (CP_TEAM_CLASSES - 1),

    CP_TINY_BLOCK = 1024,
    CP_SMALL_BLOCK = 512,
    CP_PLAN_BLOCK = 256,
    CP_SHORT_BLOCK = 64,
    CP_MERGE_BLOCK = 128,
    CP_COPY_BLOCK = 256,
    CP_NARROW_BLOCK = 128,
    CP_PERMUTE_BLOCK = 1024,
    CP_SPLIT_BLOCK = 512, /* also the most buckets: a thread looks after one */

    /* What a thread takes. */
    CP_PLAN_ITEMS = 8,
    CP_SAMPLE_ITEMS = 16,
    CP_SPLIT_ITEMS = 16,

    /* What a block takes at most. */
    CP_SMALL_SHARE = 383, /* beyond this, several launches are quicker */
    CP_GATHER_SHARE = 512,
    CP_COPY_BYTES = 8192,

    /* Bytes of shared memory before a kernel's arrays. */
    CP_TINY_RESERVED = 256,
    CP_TEAM_RESERVED = 256,
    CP_SPLIT_RESERVED = 320,

    CP_SECTOR_BYTES = 32, /* the least that L2 reads or writes */
    CP_TILE_COPIERS = 3,  /* blocks that share the copying of a tile */
    CP_BAND_TILES = 64,   /* tiles whose counts one block sums */
    CP_SCALE_FRACTION_BITS = 16,
    CP_LEAST_BUCKETS = 4, /* enough for a key that fills a part to get a bucket to itself */
    CP_MOST_DIGITS = 256,
    CP_MOST_LEVELS = 8
};

/* Where items lie. Splitting moves them from the input to the spare arrays, and then to and fro. */
enum cp_place { CP_INPUT, CP_SPARE, CP_OUTPUT, CP_PLACES, CP_NOWHERE = CP_PLACES };

CUDAPRIMS_INLINE unsigned cp_place_after(unsigned splits)
{
    return splits == 0 ? CP_INPUT : splits % 2 ? CP_SPARE : CP_OUTPUT;
}

enum cp_bucket_rule {
    CP_BY_SCALE,    /* equal shares of a range */
    CP_BY_VALUE,    /* a bucket for each ordinal of a range, and one on either side */
    CP_BY_CURVE,    /* about equal shares of a sample, whose density is taken to be even within each cell of a range */
    CP_BY_SPLITTERS /* quantiles of a sample */
};

/* Buckets that are equal shares of the ordinals from `least` to `least + span`; those outside join the nearest. */
struct cp_scale {
    uint64_t least, span;
    uint32_t shift;  /* brings the top bit of `span` to the top of a word */
    uint32_t factor; /* the leading 32 bits times this, over 2^48, are the bucket, or a curve's cell */
};

struct cp_part {
    uint64_t begin, length;
    struct cp_scale scale;
    uint64_t tables; /* where in the pool its tables start */
    uint32_t rule, buckets;
    uint32_t first_tile, tiles;
    uint32_t first_band, bands_done;
    uint32_t to; /* enum cp_place */
};

struct cp_tile {
    uint64_t begin;
    uint32_t length, part;
};

struct cp_band {
    uint32_t part, number;
};

/* The lengths of the lists. Zero before a call; its last kernel makes it so again. */
struct cp_sort_counters {
    unsigned long long pool[CP_MOST_LEVELS];
    uint32_t tiles[CP_MOST_LEVELS], bands[CP_MOST_LEVELS];
    uint32_t scattered[CP_MOST_LEVELS]; /* tiles drawn, beyond each block's first */
    uint32_t parts[CP_MOST_LEVELS + 1];
    uint32_t pieces[CP_TEAM_CLASSES];
    uint32_t refused; /* the segments are faulty, so nothing is sorted */
    uint32_t retired; /* blocks of the last kernel that have read the counters, or that have finished */
};

struct cp_sort_params {
    struct cp_segments segments;
    struct cudaprims_key_order order;

    /* The arrays. An argsort's values are its indices, which have no input. */
    void *keys[CP_PLACES], *values[CP_PLACES];
    void *positions;      /* the indices that wide values follow: of 32 bits, or to be permuted, the low 16 */
    uint64_t value_units; /* in a value; 0 without values */
    uint64_t index_limit; /* the most items that the index type can number */
    uint32_t key_bytes, unit_bytes;
    uint32_t slot_bytes; /* of the stage in shared memory, for a key or a unit */
    uint8_t is_argsort, global_indices, wide_offsets;
    uint8_t drops_keys; /* the sorted keys are not wanted */
    uint8_t are_bare;   /* the keys have no values, and every bit takes part */
    uint8_t in_place;   /* an output is an input */

    /* Who sorts what. */
    uint8_t rows_unlisted; /* the rows themselves are the pieces, or the first level's parts */
    uint8_t has_teams;     /* if not, whatever is listed is a part */
    uint32_t plan_rows;    /* segments that a thread checks: 1 or CP_PLAN_ITEMS */
    uint32_t short_length; /* the longest segment that is left to the short kernel */
    uint32_t team_length;  /* the longest piece */
    uint32_t chunk_length; /* a power of two if parts are sorted in chunks and merged; 0 if they are split */

    /* How parts are split. */
    uint32_t levels, tile_length, most_buckets;
    uint32_t least_piece; /* a part has no more buckets than leave this mean length */
    uint32_t aimed_piece, aimed_part;
    uint32_t aimed_buckets; /* more than these are worth avoiding */
    /* If not 0, there are no samples: each pass splits the first level's parts by one digit, the least significant
     * first, and its `order` has that digit's bits alone. */
    uint32_t digit_buckets;

    /* This launch. */
    uint64_t share; /* a warp's of the short kernel's work, or else a block's of the items */
    uint32_t shared_bytes;
    uint32_t slab_bytes; /* what a block permutes of each value */
    uint32_t level, pass;
    uint32_t from;    /* the place of its parts */
    uint32_t pass_to; /* where a digit's pass ends; CP_NOWHERE without digits */
    struct cp_scale digit;
    uint32_t value_slot_bytes; /* of the values' own stage; 0 if they follow the keys on theirs */
    uint32_t is_last;          /* it puts the counters back to zero */

    /* The lists. */
    struct cp_sort_counters *counters;
    uint32_t *fault;
    uint64_t *pieces[CP_TEAM_CLASSES];
    uint32_t piece_room[CP_TEAM_CLASSES], part_room;
    struct cp_part *parts[2]; /* of even and odd levels */
    struct cp_tile *tiles;
    struct cp_band *bands;
    uint64_t *pool;
};

/* Whether a value is more than a slot of the stage can hold as one unit. */
CUDAPRIMS_INLINE int cp_has_wide_values(const struct cp_sort_params *params)
{
    return params->value_units > 1 || params->unit_bytes > 8;
}

/* A bucket for each ordinal. `span` has `span_bits`, and the number of steps between ordinals in it `steps_bits`. */
CUDAPRIMS_INLINE struct cp_scale cp_scale_by_value(uint64_t least, uint64_t span, unsigned span_bits,
                                                   unsigned steps_bits, unsigned word_bits)
{
    const struct cp_scale scale = {least, span, (word_bits - span_bits) % word_bits,
                                   1U << (steps_bits + CP_SCALE_FRACTION_BITS)};
    return scale;
}

/* The short kernel's measure of the work before a segment: a segment costs its items, and half a thread's padding. */
CUDAPRIMS_INLINE uint64_t cp_short_work(uint64_t items, uint64_t segments, unsigned thread_items)
{
    return items + segments * (thread_items / 2);
}

/* The 64-bit words of a part's tables. */
CUDAPRIMS_INLINE uint64_t cp_table_words(uint64_t buckets, uint64_t tiles)
{
    const uint64_t bands = (tiles + CP_BAND_TILES - 1) / CP_BAND_TILES;
    return buckets * (2 + bands) + (buckets * tiles + 1) / 2;
}

/* Which item of a part is its sample number `index`: one from each stride, at a place that no period can follow. */
CUDAPRIMS_INLINE uint64_t cp_sample_place(uint64_t stride_256ths, uint32_t index)
{
    uint32_t hash = (index + (uint32_t)stride_256ths) * 0x9e3779b1U;
    hash = (hash ^ hash >> 15) * 0x85ebca6bU;
    return (index * stride_256ths + (stride_256ths * (hash >> 16) >> 16)) >> 8;
}

#endif
