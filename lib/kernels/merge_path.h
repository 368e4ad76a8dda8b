/* How a planner divides segmented work along the merge path (merge_path.cuh). */
#ifndef CP_KERNELS_MERGE_PATH_H
#define CP_KERNELS_MERGE_PATH_H

#include <stdint.h>

/* A range counts its positions from a multiple of this many items, so that ranges of an aligned array load aligned. */
enum { CP_RANGE_ALIGNMENT = 32 };

struct cp_merge_path {
    uint32_t range_length; /* of the path, for each block or warp */
    uint32_t end_weight;   /* the length of a segment's end on the path, where an item has 1 */
};

/* A point on the path, where one range ends and the next begins. */
struct cp_merge_path_coord {
    uint64_t segment; /* the first that has not ended */
    uint64_t item;
};

#endif
