/* The planners of scans and reductions. docs/fold.md has the design. */
#ifndef CP_CUDA_FOLD_FOLD_H
#define CP_CUDA_FOLD_FOLD_H

#include "cuda/call.h"

/* Reductions of one segment, and the accumulator. */
struct cp_needs cp_fold_whole_needs(const struct cp_gpu *gpu, const struct cp_job *job);
cudaprims_status cp_fold_whole_launch(const struct cp_call *call, const struct cp_job *job);

/* Scans, and reductions of many segments. */
struct cp_needs cp_fold_tiled_needs(const struct cp_gpu *gpu, const struct cp_job *job);
cudaprims_status cp_fold_tiled_launch(const struct cp_call *call, const struct cp_job *job);

/* A reduction takes one or the other. */
static inline struct cp_needs cp_reduce_needs(const struct cp_gpu *gpu, const struct cp_job *job)
{
    return job->segments.count > 1 ? cp_fold_tiled_needs(gpu, job) : cp_fold_whole_needs(gpu, job);
}

static inline cudaprims_status cp_reduce_launch(const struct cp_call *call, const struct cp_job *job)
{
    return job->segments.count > 1 ? cp_fold_tiled_launch(call, job) : cp_fold_whole_launch(call, job);
}

#endif
