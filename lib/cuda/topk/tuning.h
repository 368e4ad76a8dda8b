/* The thresholds by which top-k's planner chooses, with their reasons. They follow from counts of instructions and from
 * the sizes of an H100. */
#ifndef CP_CUDA_TOPK_TUNING_H
#define CP_CUDA_TOPK_TUNING_H

enum cp_topk_tuning {
    /* A small call is one launch, in which a block may have to read it all. That takes about as long as a launch. */
    CP_TOPK_SMALL_ITEMS = 32768,
    CP_TOPK_SMALL_SEGMENTS = 1024, /* each gets a block that suits the longest, so about two waves */
    CP_TOPK_SMALL_K = 4096,        /* a longer row is mostly padding, which all blocks should write */

    /* The tournament. A round costs each of a segment's lanes about 90 instructions, so its work is k times lanes. */
    CP_TOURNAMENT_MOST_WORK = 512,         /* beyond it, one warp's sample and ranking are cheaper */
    CP_TOURNAMENT_WORK_FOR_KEY = 2,        /* beyond it, the sort is */
    CP_TOURNAMENT_LONE_BYTES = 128,        /* two lanes share a longer segment, so that a load takes whole sectors */
    CP_TOURNAMENT_RAGGED_LONE_BYTES = 256, /* with a small k, since most are far shorter than the longest */
    CP_TOURNAMENT_HELD_PERCENT = 180,      /* of the mean length, at least: nine in ten segments of even spread */
    CP_TOURNAMENT_STRIP = 8,               /* columns that are written at once, so that 32-bit results fill a sector */
    CP_TOURNAMENT_PROMISED_MEANS = 4,      /* or a max_length of up to so many, which saves two launches */
    CP_TOURNAMENT_WAVES = 8,               /* of blocks, to even out their ends */

    /* Blocks. */
    CP_TOPK_RESIDENT_THREADS = 1024,  /* of a multiprocessor, at 64 registers each */
    CP_TOPK_THREAD_BYTES = 384,       /* of keys, at least: a warp's sample and ranking cost as much as reading them */
    CP_TOPK_BUSY_THREADS = 256,       /* on a full GPU, four blocks hide one another's barriers */
    CP_TOPK_IDLE_THREADS = 512,       /* on one that is not, larger blocks end sooner, and leave fewer parts to merge */
    CP_TOPK_PASSED_ON_THREADS = 32,   /* most of what a tournament passes on is only a little too long for it */
    CP_TOPK_WAVES = 4,                /* of blocks that take several segments each, to even out their ends */
    CP_TOPK_SORT_PERCENT = 40,        /* with a k of more than this of the mean length, the sort is as quick */
    CP_TOPK_RAGGED_SORT_PERCENT = 60, /* the sort is slower on ragged segments, */
    CP_TOPK_LONG_RAGGED_MEAN = 768,   /* once they are too long for its warps */

    /* Bytes for each thread. Prefetching hides a short task's sample; on a long one it costs 5 to 10%. */
    CP_TOPK_SHORT_TASK_BYTES = 512,
    CP_TOPK_PREFETCHED_BYTES = 128,

    /* Parts. */
    CP_TOPK_PARTS_OF_SHARE = 2,  /* a block's fair share of ragged keys is so many parts, to even out the blocks */
    CP_TOPK_PART_FOR_K = 8,      /* a part yields at most one key in so many, or its merge would gain too little */
    CP_TOPK_MERGED_KEYS = 65536, /* one block reads so many in the time that a second level of merges takes */
    CP_TOPK_LEAST_FAN_IN = 16,

    /* Tenths of a standard deviation by which a guess errs on the safe side. */
    CP_TOPK_BUSY_MARGIN = 22,   /* 1 in 100 at most fails, and other blocks hide its second attempt */
    CP_TOPK_IDLE_MARGIN = 37,   /* with few waves the whole call waits for that, so 1 in 10,000 */
    CP_TOPK_FILTER_MARGIN = 48, /* one block then reads the whole segment, so 1 in a million */

    /* The filter. With a sample of one key in u, over 1.5 k + 64 u candidates are as rare as too few. */
    CP_FILTER_ROOM_PERCENT = 150,
    CP_FILTER_ROOM_STRATA = 64,
    CP_FILTER_LEAST_ITEMS = 1500000,  /* fewer are all sorted in the time that its launches take */
    CP_FILTER_MOST_ROOM_OF_ROWS = 25, /* percent; the sort drops the ends of rows early */
    CP_FILTER_MOST_ROOM_PERCENT = 60, /* of the keys; beyond it, sorting them all is as quick */

    CP_TOPK_COPY_WAVES = 16 /* bounds the grid; each block has too little to do for more to help */
};

#endif
