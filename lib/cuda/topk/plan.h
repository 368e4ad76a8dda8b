/* The route, the launches and the workspace of one top-k. */
#ifndef CP_CUDA_TOPK_PLAN_H
#define CP_CUDA_TOPK_PLAN_H

#include "common/arithmetic.h"
#include "cuda/call.h"
#include "cuda/topk/tuning.h"

enum { CP_TOPK_LAUNCHES = 3 }; /* a tournament, blocks for segments, and blocks for parts */

struct cp_topk_launch {
    enum cp_kernel kernel;
    struct cp_shape shape;
    enum cp_topk_work work;
    uint64_t longest; /* it lists longer segments for the next launch */
    uint64_t share;
    unsigned lane_bits, margin, prefetched_bytes;
};

/* Made from the job's sizes. Where the keys are decides only whether a tournament, which then needs no workspace, holds
 * them. */
struct cp_topk_plan {
    struct cp_topk_params params;
    enum cp_topk_route route;
    unsigned launch_count;
    struct cp_topk_launch launches[CP_TOPK_LAUNCHES]; /* before the sort, if there is one */
    bool lists;                                       /* some launch leaves work to the next */
    bool splits;                                      /* a segment may have several parts */
};

struct cp_topk_plan cp_topk_plan_make(const struct cp_gpu *gpu, const struct cp_job *job);
/* The launch that writes the rows after the sort. With a k of 0 it only checks the segments. */
struct cp_topk_launch cp_topk_plan_copy(const struct cp_gpu *gpu, const struct cp_topk_params *params);

static inline bool cp_topk_has_rows(const struct cp_topk_params *params)
{
    return params->segments.layout == CP_WHOLE || params->segments.layout == CP_ROWS;
}

/* For the filter's candidates of all segments. */
static inline uint64_t cp_topk_room(const struct cp_topk_params *params)
{
    return cp_topk_room_begin(params, params->segments.count, params->segments.items);
}

#endif
