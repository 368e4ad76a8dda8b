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

/* Any scan, and any reduction, by strips of columns. */
struct cp_needs cp_scan_columns_needs(const struct cp_gpu *gpu, const struct cp_job *job);
cudaprims_status cp_scan_columns_launch(const struct cp_call *call, const struct cp_job *job);
struct cp_needs cp_reduce_columns_needs(const struct cp_gpu *gpu, const struct cp_job *job);
cudaprims_status cp_reduce_columns_launch(const struct cp_call *call, const struct cp_job *job);

/* Scan, reduce and argreduce take one of those. */
struct cp_needs cp_fold_needs(const struct cp_gpu *gpu, const struct cp_job *job);
cudaprims_status cp_fold_launch(const struct cp_call *call, const struct cp_job *job);

#endif
