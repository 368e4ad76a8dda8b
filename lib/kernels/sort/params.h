/* What the sort's planner tells its kernels, and what they leave for one another. docs/sort.md has the whole picture.
 *
 * An on-chip range is a run of items that one team of threads sorts in shared memory. An oversized range is too long
 * for that, and is sorted tile by tile: by sample sort, or by digits. */
#ifndef CP_KERNELS_SORT_PARAMS_H
#define CP_KERNELS_SORT_PARAMS_H

#include "common/segments.h"
#include "kernels/sort/layout.h"

/* The shapes of the kernels. What the planner is free to choose is in cuda/sort/tuning.h. */
enum {
    CP_LEAST_TEAM_LENGTH = 1024, /* the items of the smallest team */
    CP_TEAM_CLASSES = 4,         /* each twice the one before */
    CP_LONGEST_ONCHIP = CP_LEAST_TEAM_LENGTH << (CP_TEAM_CLASSES - 1),

    CP_TINY_BLOCK = 1024,
    CP_SMALL_BLOCK = 512,
    CP_PLAN_BLOCK = 256,
    CP_SHORT_BLOCK = 64,
    CP_COPY_BLOCK = 256,
    CP_PERMUTE_BLOCK = 1024,
    CP_TILE_BLOCK = 512, /* at most */

    /* What a thread takes. */
    CP_PLAN_ITEMS = 8,
    CP_GAPPED_ITEMS = 16, /* in the short kernel for segments with gaps, whose mean length the planner cannot know */
    CP_TILE_ITEMS = 16,
    CP_FEW_TILE_ITEMS = 8, /* where latency counts for more than throughput */

    /* What a block takes at most. */
    CP_SMALL_SHARE = 383, /* beyond this, several launches are quicker */
    CP_COPY_BYTES = 8192,

    CP_SECTOR_BYTES = 32, /* the least that L2 reads or writes */
    CP_VECTOR_BYTES = 16,
    CP_LEAST_BUCKETS = 4, /* three splitters always divide a range, or give its only key a bucket */
    /* A level that divides a range fails to halve it less than once in a thousand times, whatever the keys, and at
     * least every other level divides. So even 2^40 items need more with a chance below 10^-30. */
    CP_MOST_LEVELS = 64
};

/* Where items lie. Partitioning moves them from the input to one of the others, and then to and fro. Where
 * only the first of each row are kept, those end in CP_KEPT, and the output is just a second spare. */
enum cp_buffer { CP_INPUT, CP_SPARE, CP_OUTPUT, CP_KEPT, CP_BUFFERS };

/* An on-chip range, an oversized range, or a tile or a band of the latter. */
struct cp_range {
    uint64_t begin, length; /* its positions once it is in one piece */

    /* Until then it is some neighbouring buckets, of which each tile of the parent range holds one run. */
    uint64_t parent_begin;
    const uint16_t *starts; /* where the first of the buckets starts in each tile; NULL if it is in one piece */
    uint32_t first_run, end_run;
    uint32_t to_ends; /* from those starts to the ones of the bucket after its last */
    uint16_t skip;    /* items of the first run that belong to the tile before */

    uint16_t from : 2, to : 2; /* enum cp_buffer */
    uint16_t is_constant : 1;  /* its keys are known to be all equal */

    /* Of the oversized range. */
    uint16_t buckets : 11;
    void *tables;
    uint32_t tiles;
    uint32_t number; /* of a tile or a band within it */
};

struct cp_level {
    uint32_t oversized, onchip, tiles; /* the lengths of the lists; the digit sort has bands for on-chip ranges */
    uint32_t pool_vectors;
    uint32_t onchip_drawn, tiles_drawn; /* by blocks that have had their first three */
};

/* Zero before a call; its last kernel makes it so again. */
struct cp_sort_counters {
    uint32_t for_teams[CP_TEAM_CLASSES];
    uint32_t refused; /* the segments are faulty, so nothing is sorted */
    uint32_t retired; /* blocks of the last kernel that have read the counters, or that have finished */
    uint32_t tickets_drawn, tickets_done;
    struct cp_level levels[CP_MOST_LEVELS];
};

/* How the sample sort divides an oversized range. */
struct cp_split_policy {
    uint32_t aimed_bucket; /* the mean length of a bucket at the last level */
    uint32_t most_buckets;
    uint32_t most_wanted; /* a range that wants up to so many buckets makes do with one level */
    uint32_t oversampling, least_samples;
    float first_level_share; /* of the buckets that the first of two levels would have if both had as many */
};

struct cp_sort_params {
    struct cp_segments segments;
    struct cudaprims_key_order order;
    struct cp_index_limits limits;

    /* The arrays. An argsort's values are its indices, which have no input. */
    void *keys[CP_BUFFERS], *values[CP_BUFFERS];
    void *positions;      /* the indices that wide values follow; to be permuted, their low 16 bits */
    uint64_t value_units; /* in a value; 0 without values */
    uint64_t kept;        /* items of each row, for top-k; 0 for all */
    uint32_t key_bytes, unit_bytes, position_bytes;
    uint32_t slot_bytes; /* of the stage in shared memory, for a key or a unit */
    uint8_t is_argsort, global_indices;
    uint8_t drops_keys; /* the sorted keys are not wanted */
    uint8_t are_bare;   /* the keys have no values, and every bit takes part */
    uint8_t in_place;   /* an output is an input */

    /* Who sorts what. */
    uint8_t rows_unlisted; /* the rows themselves are the ranges */
    uint8_t has_teams;     /* if not, the sample sort or the digit sort has all that is listed */
    uint32_t plan_rows;    /* segments that a thread checks: 1 or CP_PLAN_ITEMS */
    uint32_t short_length; /* the longest segment that is left to the short kernel */
    uint32_t team_length;  /* the longest that is left to a team */

    /* The sample sort, or the digit sort. */
    uint32_t tile_length;
    struct cp_split_policy split;
    uint32_t digit_bits, digit_passes;
    uint32_t band_tiles;  /* that one block counts */
    uint32_t scan_splits; /* threads that share the scan of one digit's counts: a power of two */

    /* This launch. */
    uint64_t share; /* a warp's of the short kernel's work, or else a block's of the items */
    uint32_t shared_bytes;
    uint32_t slab_bytes;       /* what a block permutes of each value */
    uint32_t value_slot_bytes; /* of the values' own stage; 0 if they follow the keys on theirs */
    uint32_t is_last;          /* it puts the counters back to zero */

    /* The lists. Those that one level writes while it reads the level before's are kept twice. */
    struct cp_sort_counters *counters;
    uint32_t *fault;
    uint32_t *refused_copy; /* outlasts the counters, for a gather that follows; or NULL */
    uint64_t *for_teams[CP_TEAM_CLASSES];
    uint32_t team_room[CP_TEAM_CLASSES], listed_room;
    struct cp_range *oversized[2], *onchip, *tiles;
    void *pools[2];
};

/* Whether a value is more than a slot of the stage can hold as one unit. */
CUDAPRIMS_INLINE int cp_has_wide_values(const struct cp_sort_params *params)
{
    return params->value_units > 1 || params->unit_bytes > 8;
}

/* Bare keys of one byte need not move: their counts tell the whole result. */
CUDAPRIMS_INLINE int cp_writes_from_counts(const struct cp_sort_params *params)
{
    return params->digit_passes && params->are_bare && params->key_bytes == 1;
}

/* The short kernel's measure of the work before a segment: a segment costs its items, and half a thread's padding. */
CUDAPRIMS_INLINE uint64_t cp_short_work(uint64_t items, uint64_t segments, unsigned thread_items)
{
    return items + segments * (thread_items / 2);
}

#endif
