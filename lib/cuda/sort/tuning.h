/* The thresholds by which the sort's planner chooses, with their reasons. Break-even points are those of an H100. */
#ifndef CP_CUDA_SORT_TUNING_H
#define CP_CUDA_SORT_TUNING_H

#include "kernels/sort/params.h"

enum cp_sort_tuning {
    /* Bytes of workspace that any call may ask for. */
    CP_FREE_WORKSPACE = 1000000,

    /* The tiny kernel. Its work grows with the square of a segment's length, and has to stay within a launch's time. */
    CP_TINY_SHARE = 32,          /* a block's items: one for each lane */
    CP_TINY_WAVES = 2,           /* of blocks, at most */
    CP_TINY_WORK_DIVISOR = 4,    /* the comparisons are at most a wave's items squared, over this */
    CP_TINY_FEW_THREADS = 256,   /* the longest segment for which a small block is enough */
    CP_TINY_FEW_COPIED = 1024,   /* and the most items that such a block copies back in place */
    CP_MOST_COPIED_BACK = 65536, /* bytes that one block copies sooner than another launch would */

    /* The small kernel. Each block reads all offsets, and the whole of the segments that it has a share of. */
    CP_SMALL_LEAST_SHARE = 31,  /* the most that a tree of five levels holds */
    CP_SMALL_WORK_DIVISOR = 2,  /* its reads are at most its greatest count squared, over this */
    CP_SMALL_LEAST_ROW = 256,   /* shorter rows are quicker in warps, which need no other launch either */
    CP_SMALL_ROWS_OF_PAIRS = 2, /* so are rows that teams hold, beyond this fraction of its greatest count */
    CP_SMALL_ROWS_OF_KEYS = 6,

    /* The short kernel. Fewer items in a thread waste less on short segments; more need fewer shuffles on longer ones.
     * These are mean lengths. */
    CP_SHORT_MEAN_FOR_8 = 6,
    CP_SHORT_ROW_FOR_8 = 8,
    CP_SHORT_PAIRS_FOR_16 = 160,
    CP_SHORT_KEYS_FOR_16 = 48,
    CP_SHORT_LONGEST_MEAN = 512,
    CP_SHORT_LEAST_THREADS = 256, /* of a multiprocessor with 32 items each: two warps for each scheduler */
    CP_FEW_SEGMENTS = 1024,       /* so many can have a team each, which saves the short kernel's launch */
    CP_SHORT_WAVES = 3,           /* of blocks, to even out the shares that long segments leave empty */
    CP_SHORT_WAVES_OF_VALUES = 6, /* more pay where memory is the limit */
    CP_SHORT_LEAST_LANES = 20,    /* a warp's share fills so many, so a small input gets a warp for each batch */
    CP_MANY_SEGMENTS = 1 << 18,   /* from here on the plan kernel fills the GPU with several segments to a thread */

    /* Teams. */
    CP_TEAMS_LEAST_THREADS = 512, /* of a multiprocessor with 32 items each: as many as it has registers for */

    /* The sample sort. Lengths are relative to a tile's, which is also the longest on-chip range. */
    CP_LEAST_TILE_LENGTH = 2048, /* shorter tiles need tables that are large beside their items */
    CP_LEAST_TILE_BLOCK = CP_LEAST_TILE_LENGTH / CP_TILE_ITEMS,
    CP_NARROW_ITEM_BYTES = 2,           /* of a key with its value */
    CP_LEAST_NARROW_TILE_LENGTH = 4096, /* for such items, shorter tiles need tables of over half a copy */
    CP_TILE_BLOCK_STEP = 64,            /* two warps share their counters' words */
    CP_BUCKETS_IN_100_TILES = 315, /* a bucket seldom has three times its mean, and three even ones just fill a tile */
    CP_OVERSAMPLING = 16,          /* samples for each bucket: one in 10^8 then overflows */
    CP_LEAST_OVERSAMPLING = 8,     /* where a tile holds no more: one in 20,000, which is still rare for one level */
    CP_LEAST_SAMPLES = 256,        /* with few buckets, more samples cost nothing */
    CP_FIRST_LEVEL_PERCENT = 60,   /* fewer buckets at the first level make longer runs, where L2 helps least */
    CP_TILES_FOR_100_MULTIPROCESSORS = 150, /* in a small call: more and smaller tiles end sooner */
    /* A large call lets buckets grow by half to save a level. One in 100 then overflows, and the wait for those is
     * short beside such a call, whose size is in units of the longest range for one level. */
    CP_STRETCH_PERCENT = 150,
    CP_STRETCHED_FROM = 8,

    /* The digit sort. */
    CP_BANDS_OF_BLOCK = 4,             /* with several segments, whose last bands are short, to even out the blocks */
    CP_WIDEST_DIGIT = 9,               /* a block has a thread for each digit */
    CP_LEAST_FOR_TWO_DIGITS = 1 << 15, /* a mean length: shorter segments leave too many tiles half empty */
    CP_BANDS_OF_SCANNER = 16,          /* that one thread scans, in two rounds of loads */

    /* Wide values, in bytes. Positions are sorted in their stead, and then they move once. */
    CP_WIDEST_CARRIED = 8,                 /* through a tile's stage */
    CP_WIDEST_CARRIED_ONCHIP = 24,         /* by the warps that sorted their keys */
    CP_WIDEST_CARRIED_IN_ONE_LAUNCH = 256, /* beyond it, the gather's speed repays its launch */
    CP_LEAST_GATHERED = 64,                /* out of place, a gather beats a permutation from two sectors on */
    CP_LEAST_PERMUTE_STAGE = 48 * 1024,    /* four blocks to a multiprocessor of an H100; at most half of any */
    CP_WIDEST_SLAB = 256,                  /* two whole lines */
};

#endif
