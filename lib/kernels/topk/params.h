/* What top-k's planner tells its kernels, and what they leave for one another. docs/topk.md has the whole picture. */
#ifndef CP_KERNELS_TOPK_PARAMS_H
#define CP_KERNELS_TOPK_PARAMS_H

#include "common/segments.h"

/* The shapes of the kernels. What the planner is free to choose is in cuda/topk/tuning.h. */
enum {
    CP_TOURNAMENT_BLOCK = 64,
    CP_LANE_CHUNKS = 8,       /* at most */
    CP_LANE_CHUNK_BYTES = 32, /* of ordinals */

    CP_TOPK_BLOCK = 1024,       /* at most */
    CP_TOPK_ENTRY_BYTES = 64,   /* of the buffer for each thread: what its registers hold while entries are ranked */
    CP_TOPK_SPARE_ENTRIES = 16, /* after the buffer, since entries are compared in whole batches */
    CP_TOPK_STREAM_BYTES = 64,  /* that a thread reads at once */
    CP_TOPK_RESERVED = 768,     /* bytes of shared memory before the buffer */

    CP_TOPK_COPY_BLOCK = 256,
    CP_TOPK_COPY_ITEMS = 8 /* of a thread */
};

/* A block numbers its keys in 32 bits, with room to spare for a sample's positions past the end. */
#define CP_TOPK_LONGEST_PART UINT32_C(0xf0000000)

/* A row of `k` results for each segment or part. Either array may be NULL. */
struct cp_topk_rows {
    void *keys, *indices;
};

/* One of the `count` parts of a long segment, which are listed side by side from `first` on. */
struct cp_topk_part {
    uint64_t segment;
    uint32_t first, count;
};

/* Room for a kernel's `entry`, of either width. */
struct cp_topk_limit {
    uint64_t words[2];
};

/* Zero before a call, and after it. Two arrays of `part_room` 32-bit counts of finished parts follow. */
struct cp_topk_counters {
    uint64_t passed_on, parts; /* the lengths of the lists */
    uint32_t retired;          /* blocks of the last kernel that have finished */
};

/* Where a block finds its work. */
enum cp_topk_work : uint32_t {
    CP_EVERY_SEGMENT,
    CP_PASSED_ON,    /* the segments that were too long for a tournament */
    CP_LISTED_PARTS, /* of those that were too long for a block */
    CP_ROW_PARTS     /* `row_parts` of each row */
};

struct cp_topk_params {
    struct cp_segments segments;
    struct cudaprims_key_order order;
    const void *keys;
    struct cp_topk_rows out;
    uint64_t k;
    uint64_t identity; /* the bits that fill up a short row */
    struct cp_index_limits index_limits;
    uint32_t key_bytes, index_bytes;
    uint32_t global_indices;
    uint32_t has_all_bits; /* none is skipped */

    /* From ascending ordinals back to keys. Those from 1 to `telling_ordinals` tell their key, except `float_zero`. */
    uint64_t telling_ordinals, float_zero;
    uint64_t negative_flip; /* the bits in which a negative key differs from its ordinal */

    /* This launch. */
    enum cp_topk_work work;
    uint32_t is_last; /* it puts the counters back to zero */
    uint64_t longest; /* a longer segment is listed for the next launch */
    uint64_t share;   /* a warp's segments in a tournament */

    /* A tournament, or a copy. */
    uint32_t lane_bits;  /* log2 of the threads for a segment */
    uint32_t chunks;     /* of a lane */
    uint32_t strip_bits; /* log2 of the columns that a tournament writes at once */

    /* Thresholds. */
    uint32_t prefetched_bytes; /* how far a block asks the cache to read ahead */
    float margin;              /* standard deviations by which a guess errs on the safe side */
    uint32_t guesses_wrong;    /* for tests: a first guess is the best key of its sample */

    /* Parts. */
    uint32_t part_length, row_parts, part_room;
    uint32_t fan_in;                   /* the most parts that one block merges, if there are two levels */
    struct cp_topk_rows of_parts[2];   /* the input of each level of merges; indices have 64 bits */
    struct cp_topk_counters *counters; /* NULL if nothing is listed or split */
    uint64_t *passed_on;
    struct cp_topk_part *parts;
    uint32_t *fault;

    /* What is left to the sort: each segment's candidates, or else all its keys, from `begins` or its own begin on. */
    struct cp_topk_rows sorted; /* candidates of up to 32 bits are in `keys` alone, as entries */
    uint32_t keys_for_spare;    /* a segment has room for `least_room` candidates, and one more for so many keys */
    uint64_t least_room;
    uint64_t *begins, *ends;
    struct cp_topk_limit *limits;
};

/* An entry is twice as wide as its ordinal. */
CUDAPRIMS_INLINE unsigned cp_topk_entry_bytes(unsigned key_bytes)
{
    return key_bytes == 8 ? 16 : 8;
}

/* The candidates that a thread ranks. */
CUDAPRIMS_INLINE unsigned cp_topk_thread_entries(unsigned key_bytes)
{
    return CP_TOPK_ENTRY_BYTES / cp_topk_entry_bytes(key_bytes);
}

/* A lane's vectors of shared memory: the chunks' minima, and then the chunks. */
CUDAPRIMS_INLINE unsigned cp_lane_vectors(unsigned key_bytes, unsigned chunks)
{
    return (CP_LANE_CHUNKS * (key_bytes == 8 ? 8 : 4) + chunks * CP_LANE_CHUNK_BYTES) / 16;
}

/* Where the room for the candidates of a segment begins, whose keys do so at `begin`. */
CUDAPRIMS_INLINE uint64_t cp_topk_room_begin(const struct cp_topk_params *params, uint64_t segment, uint64_t begin)
{
    return segment * params->least_room + begin / params->keys_for_spare;
}

#endif
