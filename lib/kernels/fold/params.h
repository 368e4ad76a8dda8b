/* What the planner tells the scan and reduce kernels, and the sizes that both sides go by. */
#ifndef CP_KERNELS_FOLD_PARAMS_H
#define CP_KERNELS_FOLD_PARAMS_H

#include "common/partial.h"
#include "common/segments.h"

enum {
    /* Streams: a warp reads a batch at a time, into registers. */
    CP_STREAM_THREADS = 512,
    CP_STREAM_BLOCKS = 2,
    CP_BATCH_VECTORS = 4, /* for each lane */
    CP_BATCH_BYTES = 32 * 16 * CP_BATCH_VECTORS,
    CP_STREAM_MAILBOX_BYTES = 128, /* for each block: a summary's extremes and sums */
    CP_EXACT_BLOCK_ITEMS = 1 << 19,

    /* Tiles: a thread has a run of neighbouring items in shared memory, and takes them a chunk at a time. */
    CP_TILE_THREADS = 128,
    CP_TILE_BLOCKS = 6,
    CP_RUN_BYTES = 256, /* at most */
    CP_CHUNK_ITEMS = 16,
    CP_SEGMENTED_RUN_ITEMS = 128, /* at most: a bit for each must fit the vector that follows the run */
    /* The slots, a vector for each warp, and two slots that offsets may need where the last run ends early. */
    CP_TILE_VECTORS = CP_TILE_THREADS * (CP_RUN_BYTES / 16 + 1) + CP_TILE_THREADS / 32 + 2 * (CP_RUN_BYTES / 16 + 1),
    CP_TILE_MAILBOX_BYTES = 32,

    /* Segments are divided into shares: a tile's for a scan, and a warp's, walked by windows, for a reduction. */
    CP_SHARE_ALIGNMENT = 32, /* a share counts its places from a multiple of this many items */
    CP_WINDOW_ITEMS = 32 * CP_CHUNK_ITEMS,
    CP_RING_WORDS = 256,
    CP_FEW_THREADS = 512, /* at most, where a block reduces a whole segment */
    CP_PLAN_THREADS = 256,
    CP_PLAN_LANES = 8 /* share the search for one cut */
};

/* A walking block's shared memory (input, rows and offsets), and how many such blocks do best on an H100, by the sizes
 * in its algebra. The rest of the multiprocessor's memory holds the reads that are under way. */
#define CP_WALK_BYTES(number, value) \
    (CP_TILE_THREADS / 32 * (576 * (number) + 16 + CP_WINDOW_ITEMS * (value) + 32 * 16 + 4 * CP_RING_WORDS))
#define CP_WALK_BLOCKS(number, value) ((number) == 4 ? ((value) == 4 ? 6 : 5) : (value) == 8 ? 4 : 3)

/* An item's bits, repeated to fill 64. */
CUDAPRIMS_INLINE uint64_t cp_bits_repeated(uint64_t bits, unsigned size)
{
    bits |= size < 2 ? bits << 8 : 0;
    bits |= size < 4 ? bits << 16 : 0;
    return size < 8 ? bits | bits << 32 : bits;
}

/* Applied to every 64 bits of input before the items are taken apart. */
struct cp_word_map {
    uint64_t keep;      /* clears the signs of floats */
    uint64_t flip;      /* turns least into greatest, and signed into unsigned order or back */
    uint32_t magnitude; /* signed integers become their magnitudes, which are unsigned */
};

/* Widens integers to 32 bits and then 64, as selectors of pick_bytes(). */
struct cp_extension {
    uint32_t low[4]; /* for each item of a word */
    uint32_t high;
};

/* The items, and what is done to each. */
struct cp_source {
    struct cp_segments segments;
    const void *in;
    uint32_t *fault;
    struct cp_word_map map;
    struct cp_extension extension;
    uint32_t type, size;
    uint32_t squares;
    uint32_t offset_words; /* of 32 bits, in each offset */
};

/* What each result starts from, and where it goes. */
struct cp_sink {
    void *results;
    const void *init;       /* if NULL, `start` stands for it */
    cp_wide start;          /* the call's init if it `has_init`, else the value that changes no item */
    uint64_t largest_index; /* of argreduce; otherwise 0 */
    uint32_t has_init;
    uint32_t op, flags;
    uint32_t type, size;
    uint32_t kind; /* the cp_kind of the values that are combined */
};

struct cp_stream_params {
    struct cp_source source;
    struct cp_sink sink;
    union cp_partial *partial; /* if given, takes the place of the sink's init and results */
    void *meeting;             /* CP_STATE_COUNTERS */
    uint64_t filler;           /* 64 bits of items that change no result */
};

struct cp_exact_meeting {
    struct cp_exact_sum sum;
    uint32_t arrivals;
};

/* The start of CP_STATE_TILES. Mailboxes follow, tagged with the epoch of the call that wrote them. */
struct cp_tile_state {
    uint64_t arrivals;   /* epoch << 32 | blocks of this call that have started */
    uint32_t departures; /* counted only in the last epoch, whose last block clears the mailboxes */
    uint32_t most_mailboxes;
    uint64_t padding[2];
};

#define CP_LAST_EPOCH 0x7ffffffeU

/* One for each tile, for each 32 tiles, and for each 1,024. */
CUDAPRIMS_INLINE uint32_t cp_tile_mailboxes(uint32_t tiles)
{
    return tiles + tiles / 32 + tiles / 1024;
}

/* Where one share ends and the next begins. */
struct cp_cut {
    uint64_t segment; /* the first that has not ended */
    uint64_t item;
};

struct cp_tile_params {
    struct cp_source source;
    struct cp_sink sink;
    void *scanned;
    struct cp_tile_state *state;
    struct cp_cut *cuts;               /* if NULL, each tile finds its own */
    uint64_t value_flip, scanned_flip; /* the word map's `flip`, for a widened value and for 64 bits of output */
    double share_items;                /* on average */
    uint32_t tiles;
    uint32_t tiles_ahead; /* a tile prefetches for the one that is so much later */
    uint32_t run_items;   /* a power of two, at least a chunk */
    uint32_t in_shift,
        slot_shift; /* log2 of the vectors of a run's input, and of its output; a walk's run is a chunk */
    uint32_t share_span, end_span; /* a share covers share_span, where an item takes 1 and a segment's end end_span */
};

#endif
