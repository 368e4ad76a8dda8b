/* What the planners tell the column kernels (scan_columns.cuh, reduce_columns.cuh), and the sizes that both go by. */
#ifndef CP_KERNELS_FOLD_COLUMN_PARAMS_H
#define CP_KERNELS_FOLD_COLUMN_PARAMS_H

#include "kernels/fold/params.h"

enum {
    /* Scans. With the rest, a tile has a sixth of an H100's shared memory, or half of 64 KB and a third of 100. */
    CP_COLUMN_TILE_BYTES = 34 * 1024 + 512, /* its rows, their head flags, and the look-back's totals of 8 bytes */
    CP_SMALL_COLUMN_TILE_BYTES = 25 * 1024,
    CP_COLUMN_STATIC_BYTES = 2 * 1024 + 512, /* beside the tile, at most */
    CP_COLUMN_WIDE_BYTES = 3 * 1024,         /* more, where totals have 16 bytes: a third is static */
    CP_STRIP_COLUMNS = 64,                   /* at most, where tiles look back */
    CP_COLUMN_LEVELS = 4,                    /* of the look-back's tree */

    /* Reductions. A thread has no more time than the memory takes to fill all the tiles, so there are many threads. */
    CP_STRIP_THREADS = 256,
    CP_STRIP_BLOCKS = 4,
    CP_STRIP_TILE_BYTES = 45 * 1024,     /* at most: with the rest, a quarter of an H100's shared memory */
    CP_STRIP_STATIC_BYTES = 11 * 1024,   /* at most */
    CP_STRIP_ENDS = 4 * CP_STRIP_THREADS /* in a tile, at most: enough for segments of 4 rows of 2 floats */
};

/* The blocks of a scan for which a multiprocessor has registers, by the size of the monoid's numbers. */
#define CP_COLUMN_BLOCKS(number) ((number) == 4 ? 6 : 5)

/* Room for one column's carry and its tags, given whether that is scaled (scaled.cuh) or has an index. */
#define CP_COLUMN_STATUS_BYTES(is_scaled, locates) ((is_scaled) || (locates) ? 32U : 16U)

/* How a tile's items, or its results, lie in shared memory: row by row, in a scan with padding after each run. Sizes
 * are in bytes. A member named `per_` is 2^32 divided by that size, and rounded up, so that a multiplication can
 * divide.
 *
 * In a skewed tile, each byte has the same place in a vector as it has in the array, so any array moves in vectors. For
 * that the tile starts up to 15 bytes late, and a strip's pitch equals `row_bytes` modulo 16. */
struct cp_column_layout {
    uint64_t row_bytes; /* in global memory */
    uint32_t start;
    uint32_t skew_mask, skew_base; /* 15 in a skewed tile, else 0; the low bits of the array's address */
    uint32_t pitch;                /* of a row of the strip */
    uint32_t run_stride, padding;
    uint32_t per_pitch, per_run_bytes;
    uint32_t unit;                         /* the widest access that the layout and the array allow: 1, 2, 4 or 16 */
    uint32_t row_vectors, per_row_vectors; /* that a row of a strip may touch */
    uint32_t rows_at_once;                 /* of a strip, that the threads move at a unit each */
};

struct cp_column_params {
    /* Its items are rows, its tiles are ranges of the merge path, and its segments have no gaps. */
    struct cp_tile_params tile;
    struct cp_segments given; /* the caller's, which differ if they have `ends` */
    struct cp_column_layout in, out;
    uint64_t width;
    void *statuses; /* for each column of each range: after the tile state's header, or in scratch that was cleared */
    uint32_t strips, columns; /* each strip has so many columns, but for the last */
    uint32_t runs;            /* in each column of a tile. In a scan it is 1 only if one tile holds all the rows. */
    uint32_t per_run_rows;    /* 2^32 over the rows of a run, rounded up */
    uint32_t alignment;       /* a scan's positions count from a multiple of so many rows */
    uint32_t heads, earlier;  /* where a scan's head flags, and then its look-back's totals, follow the rows */
    uint32_t state_statuses;  /* the room that they take in the state, in units of CP_TILE_STATUS_BYTES */
};

#endif
