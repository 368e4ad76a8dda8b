/* Scans and reductions of consecutive items, on one thread. Long runs go through the vector kernels; their last few
 * items, and short segments many at a time, are widened to 64 bits and go through one scalar loop. */
#ifndef CP_HOST_RUNS_H
#define CP_HOST_RUNS_H

#include "host/host.h"

enum {
    CP_TILE_BYTES = 128 << 10, /* of input: two tiles fit a core's second-level cache */
    CP_STAGE_ITEMS = 512,      /* converted at a time, in a buffer that a small stack can hold */
    CP_SHORT_ITEMS = 64        /* a segment of no more is not worth the vector kernels; a whole granule */
};

struct cp_fold {
    const struct cp_host_kernels *kernels;
    const struct cp_job *job;
    cudaprims_op op;
    cudaprims_type out_type;
    cudaprims_type lane_type; /* of the vector kernels: out_type, but F32 for 16-bit floats */
    cudaprims_type wide_type;
    enum cp_kind in_kind, out_kind;
    size_t in_size, out_size;
    struct cp_exponents safe; /* see float_range.h */
    struct cp_scaled neutral;
    struct cp_scaled start; /* of every segment: init, or the neutral value */
    cp_wide empty;          /* the result of no items: init, or the identity */
    bool stream;
};

/* Has no init, and does not stream. */
struct cp_fold cp_fold_of(const struct cp_host *host, const struct cp_job *job, cudaprims_op op,
                          cudaprims_type out_type);

static inline const char *cp_fold_input(const struct cp_fold *fold, uint64_t position)
{
    return (const char *)fold->job->in + position * fold->in_size;
}

/* The result of MIN, MAX or MAX_ABS on items of that range. */
cp_wide cp_range_extreme(struct cp_range range, cudaprims_op op, enum cp_kind kind);

/* Returns `carry` combined with the items. */
struct cp_scaled cp_run_reduce(const struct cp_fold *fold, uint64_t begin, uint64_t count, struct cp_scaled carry);

/* Returns `carry` combined with the items. `ahead` is how many items further on the thread reads next. */
struct cp_scaled cp_run_scan(const struct cp_fold *fold, uint64_t begin, uint64_t count, struct cp_scaled carry,
                             uint64_t ahead);

/* The position of the first item that is as good as `best`, which is the best. */
uint64_t cp_run_find(const struct cp_fold *fold, uint64_t begin, uint64_t count, cp_wide best);

/* Does the job's task on segments of CP_STAGE_ITEMS in all. Gives each one's result, or its best item's position. */
void cp_run_short(const struct cp_fold *fold, const uint64_t *bounds, size_t count, cp_wide *results);

/* Stores at most CP_STAGE_ITEMS values in an array of out_type. */
void cp_run_store(const struct cp_fold *fold, void *array, uint64_t first, const cp_wide *values, size_t count);

#endif
