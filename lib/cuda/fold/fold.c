/* Chooses the planner of a scan, reduce or argreduce. */
#include "cuda/fold/fold.h"
#include "cuda/fold/describe.h"

/* The column kernels can do any fold. The others are leaner, and take what they can. */
static struct cp_planner planner_of(const struct cp_job *job)
{
    const struct cp_segments *segments = &job->segments;
    const bool scans = job->task == CP_SCAN, is_segmented = segments->count > 1;
    if (job->width == 1 && !scans && !is_segmented)
        return (struct cp_planner){cp_fold_whole_needs, cp_fold_whole_launch};
    if (job->width > 1 || cp_fold_converts(job) || (is_segmented && (segments->ends || (scans && segments->live))))
        return scans ? (struct cp_planner){cp_scan_columns_needs, cp_scan_columns_launch}
                     : (struct cp_planner){cp_reduce_columns_needs, cp_reduce_columns_launch};
    return (struct cp_planner){cp_fold_tiled_needs, cp_fold_tiled_launch};
}

struct cp_needs cp_fold_needs(const struct cp_gpu *gpu, const struct cp_job *job)
{
    return planner_of(job).needs(gpu, job);
}

cudaprims_status cp_fold_launch(const struct cp_call *call, const struct cp_job *job)
{
    return planner_of(job).launch(call, job);
}
