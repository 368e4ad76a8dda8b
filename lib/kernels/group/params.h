/* What the planners of the grouping calls tell their kernels. docs/group.md has the whole picture. */
#ifndef CP_KERNELS_GROUP_PARAMS_H
#define CP_KERNELS_GROUP_PARAMS_H

#include "common/segments.h"
#include "kernels/look_back.h"

enum {
    /* Compaction has the scan's shape: six blocks of 37 KB fill an H100's multiprocessor, and while one waits in the
     * look-back, the others keep the memory busy. */
    CP_COMPACT_THREADS = 128,
    CP_COMPACT_BLOCKS = 6,
    CP_STAGE_VECTORS = 520, /* of each warp */
    /* Three blocks then fit in 64 KB, and a stage still holds a chunk of 256-byte items. */
    CP_SMALL_STAGE_VECTORS = 272,
    CP_LIST_VECTORS = 64, /* 16 bits for each item of a round */
    CP_PIECE_BYTES = 32,  /* of keys that a lane flags in one step: a word of flags, if they are bytes */

    CP_MOVE_THREADS = 128,
    /* Units that a thread has in flight: 32 KB of indices on a multiprocessor, which covers the memory's latency.
     * Finding each item's segment takes the registers of half of them. */
    CP_MOVE_ROWS = 8,
    CP_SEGMENTED_MOVE_ROWS = 4,

    CP_SEARCH_THREADS = 256,
    CP_NEEDLE_LANES = 8,       /* that share a needle, where there are few: a third of the waits for memory */
    CP_TREE_THREADS = 1024,    /* at most: one block to a multiprocessor has room for the largest tree */
    CP_TREE_NEEDLE_BYTES = 32, /* of the ordinals that a thread seeks side by side, if all keys are in the tree */
    CP_LEAF_NEEDLES = 2,       /* and the needles if not */
    CP_MOST_SAMPLE_LEVELS = 8,
    CP_MERGE_BLOCKS = 4,
    CP_MERGE_KEY_ROWS = 16 /* of 32 keys, which a warp has in flight */
};

/* A block's dynamic shared memory: each warp has a list and then a stage. */
#define CP_COMPACT_BYTES(stage_vectors) (CP_COMPACT_THREADS / 32 * 16 * (CP_LIST_VECTORS + (stage_vectors)))

/* A search reads 2^n keys at once: a sector of the cache, but no more than it can compare quickly. */
#define CP_LEAF_SHIFT(key_bytes) ((key_bytes) == 8 ? 2U : 3U)

/* What a kernel for gather and scatter can do. Each can do all that those before it can, at more cost for an item. */
enum cp_move_kind {
    CP_MOVE_UNITS,      /* items of one unit */
    CP_MOVE_ITEMS,      /* of any size */
    CP_MOVE_IN_SEGMENTS /* indices that count from their segment's start, and segments with gaps */
};

struct cp_compact_params {
    struct cp_segments segments;
    struct cudaprims_key_order order;
    struct cp_index_limits limits;
    const void *keys;     /* or the mask */
    const void *items_in; /* of select */
    void *items_out;      /* select's items, or the first key of each run */
    void *positions;      /* of the same items */
    void *found;          /* the caller's count */
    uint64_t *total;      /* the same, for a gather that follows */
    struct cp_look_back_state *state;
    uint32_t *fault;
    uint32_t key_bytes, position_bytes, found_bytes;
    uint32_t unit_bytes, item_units; /* of `items_out` */
    uint32_t warp_items;             /* a multiple of 16 */
    uint32_t items_at, flags_at;     /* vectors into a warp's stage, which begins with the keys */
    uint32_t tiles_ahead;            /* how far a tile prefetches */
    uint32_t stage_vectors;
};

/* Bad offsets make good indices look bad, so the last block reports bad indices only if no block found bad segments.
 * Zero between calls. */
struct cp_move_findings {
    uint32_t bad_segments, bad_indices;
    uint32_t finished_blocks;
};

struct cp_move_params {
    struct cp_segments segments;
    struct cp_segments packed; /* the same with no gaps between them */
    struct cp_index_limits limits;
    const void *indices; /* NULL to copy each item to its own position */
    const void *in;
    void *out;
    struct cp_move_findings *findings; /* NULL if the segments cannot be bad, or the indices cannot */
    const uint32_t *refused;           /* if given and not 0, nothing moves */
    uint32_t *fault;
    uint64_t other_count; /* items of the array that the indices point into */
    uint64_t item_units;
    uint64_t valid_indices; /* how many that array and the indices' type allow, which leaves out negative ones */
    uint64_t no_index;      /* all its bits set */
    uint32_t unit_bytes;    /* 0 if items have no bytes */
    uint32_t index_bytes;
    uint32_t span_chunks; /* consecutive chunks that a warp takes before it strides on */
    uint8_t scatters, scatters_positions, has_global_indices;
};

struct cp_search_params {
    struct cp_segments segments;
    struct cudaprims_key_order order;
    struct cp_index_limits limits;
    const void *keys;
    const void *needles; /* NULL if they are positions */
    void *results;
    void *samples[CP_MOST_SAMPLE_LEVELS]; /* from the lowest level up */
    uint32_t *fault;
    uint64_t needle_count; /* of each segment */
    uint64_t share;        /* needles of a row for each block of the tree search */
    uint64_t made_needles; /* that fit: see common/needles.h */
    uint32_t key_bytes, result_bytes;
    uint32_t sample_levels;
    uint32_t sample_shift;  /* the lowest level has one key of 2^n; 0 without samples */
    uint32_t tree_levels;   /* at most */
    uint8_t shares_needles; /* each among CP_NEEDLE_LANES lanes */
    uint8_t is_right, is_descending, has_global_indices;
};

#endif
