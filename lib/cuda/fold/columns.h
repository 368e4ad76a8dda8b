/* What the planners of the column kernels share. Those are in scan_columns.c and reduce_columns.c. */
#ifndef CP_CUDA_FOLD_COLUMNS_H
#define CP_CUDA_FOLD_COLUMNS_H

#include "cuda/fold/describe.h"

enum { CP_COLUMN_SECTOR_BYTES = 32 }; /* the least that the cache moves */

/* How the work is divided. It depends on no address, and so neither do the bits of a result. */
struct cp_column_shape {
    unsigned columns, runs, run_rows; /* of a tile */
    unsigned alignment;               /* as in cp_column_params */
    struct cp_merge_path path;
    uint64_t strips, ranges;
};

/* How a tile's items, or its results, lie in shared memory. See cp_column_layout. */
struct cp_column_format {
    unsigned size; /* of a number */
    bool is_skewed;
    unsigned padding;
};

unsigned cp_column_pitch(const struct cp_job *job, unsigned columns, struct cp_column_format format);
/* `array` is moved to or from a place in shared memory that suits `skewed_like`, which may be the same array. */
struct cp_column_layout cp_column_layout_of(const struct cp_job *job, struct cp_column_shape shape,
                                            struct cp_column_format format, unsigned threads, const void *array,
                                            const void *skewed_like);
/* All but the layouts, with the statuses in the handle's state. */
struct cp_column_params cp_column_params_of(const struct cp_call *call, const struct cp_job *job,
                                            const struct cp_segments *packed, struct cp_column_shape shape,
                                            uint64_t state_statuses);

/* The statuses of one range of one column. */
unsigned cp_column_status_bytes(const struct cp_job *job);
/* Statuses in the handle's state need no clearing, but the caller can neither see nor free that memory. */
static inline size_t cp_column_most_state_bytes(const struct cp_gpu *gpu)
{
    return gpu->cache_bytes / 4;
}

/* Whether a grid can have a block for each range of each strip. */
static inline bool cp_column_shape_is_possible(struct cp_column_shape shape)
{
    return shape.strips <= INT32_MAX / shape.ranges;
}

cudaprims_status cp_column_check_shape(struct cp_column_shape shape);

/* The reduction, which also gives a scan its totals, of a job whose offsets have been `packed`. */
size_t cp_reduce_columns_state_bytes(const struct cp_gpu *gpu, const struct cp_job *job);
cudaprims_status cp_reduce_packed_columns(const struct cp_call *call, const struct cp_job *job,
                                          const struct cp_segments *packed);

#endif
