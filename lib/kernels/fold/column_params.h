/* What the planner tells the column kernels (column_tile.cuh), and the sizes that both sides go by. */
#ifndef CP_KERNELS_FOLD_COLUMN_PARAMS_H
#define CP_KERNELS_FOLD_COLUMN_PARAMS_H

#include "kernels/fold/params.h"

enum {
    CP_COLUMN_TILE_BYTES = CP_TILE_THREADS * (CP_RUN_BYTES + 16), /* a run for each thread, and its padding */
    CP_SMALL_COLUMN_TILE_BYTES = 21 * 1024,                       /* two blocks then fit in 64 KB, and three in 100 */
    CP_COLUMN_TILE_ROWS = CP_TILE_THREADS * 128, /* at most: each thread clears a vector of head flags */
    CP_STRIP_COLUMNS = 64, /* at most, where tiles look back: each column has its own totals in shared memory */
    CP_COLUMN_STATIC_BYTES = 10 * 1024, /* of shared memory beside the tile, at most */
    CP_COLUMN_BLOCKS = 5                /* as many as an H100's multiprocessor then holds */
};

/* Room for one column's carry and its tags, given whether that is scaled (scaled.cuh) or has an index. */
#define CP_COLUMN_STATUS_BYTES(is_scaled, locates) ((is_scaled) || (locates) ? 32U : 16U)

/* How a tile's items, or its results, lie in shared memory: row by row, with padding after each run. Sizes are in
 * bytes. A member named `per_` is 2^32 divided by that size, and rounded up, so that a multiplication can divide. */
struct cp_column_layout {
    uint64_t row_bytes; /* in global memory */
    uint32_t start;
    uint32_t pitch; /* of a row of the strip */
    uint32_t run_stride, padding;
    uint32_t per_pitch, per_run_bytes;
    uint32_t unit;         /* the widest access that the array's address and the strips allow: 1, 2, 4 or 16 */
    uint32_t rows_at_once; /* of a strip, that the threads move at a unit each; 0 if the strip has whole rows */
};

struct cp_column_params {
    /* Its items are rows, its tiles are ranges of the merge path, and its segments have no gaps. */
    struct cp_tile_params tile;
    struct cp_segments given; /* the caller's, which differ if they have `ends` */
    struct cp_column_layout in, out;
    uint64_t width;
    void *statuses; /* for each column of each tile: after the tile state's header, or in scratch that was cleared */
    uint32_t strips, columns; /* each strip has so many columns, but for the last */
    uint32_t runs;            /* in each column of a tile. It is 1 only if one tile holds all the rows. */
    uint32_t per_run_rows;    /* 2^32 over the rows of a run, rounded up */
    uint32_t alignment;       /* a tile's positions count from a multiple of so many rows */
    uint32_t state_statuses;  /* the room that they take in the state, in units of CP_TILE_STATUS_BYTES */
};

#endif
