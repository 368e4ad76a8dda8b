/* The sizes, the workspace and the launches of one sort. */
#ifndef CP_CUDA_SORT_PLAN_H
#define CP_CUDA_SORT_PLAN_H

#include "common/arithmetic.h"
#include "cuda/call.h"

enum { CP_VECTOR_BYTES = 16 };

/* Made from the job's sizes, and from whether its values are in place. A job with no arrays gets the most workspace. */
struct cp_sort_plan {
    struct cp_sort_params params;
    uint64_t value_bytes;
    unsigned short_items;    /* in a thread of the short kernel; 0 if that is not launched */
    unsigned digit_passes;   /* 0 if buckets come from samples */
    uint64_t gathered_bytes; /* of a value that follows its position in the end; then the rest describes an argsort */
    void *gathered_copy;
    bool permutes; /* those values, within segments that fit on chip, and so without a copy */
    bool is_tiny, is_small;
    bool copies_back; /* in place, its one kernel ends in the spare arrays */
    bool checks_segments;
    bool fills_gpu;          /* every multiprocessor has a whole team's items */
    bool values_in_place;    /* known once it has its arrays */
    bool writes_from_counts; /* so long segments do not move */
};

struct cp_sort_launch {
    enum cp_kernel kernel;
    struct cp_shape shape;
    bool splits;
    bool gathers;    /* it comes after the positions are sorted */
    bool reads_copy; /* of those arrays that are sorted in place */
    unsigned level, pass, value_slot_bytes, slab_bytes;
    uint64_t share;
};

struct cp_sort_schedule {
    const struct cp_gpu *gpu;
    unsigned count;
    struct cp_sort_launch launches[6 + 4 * CP_MOST_LEVELS];
};

struct cp_sort_plan cp_sort_plan_make(const struct cp_gpu *gpu, const struct cp_job *job);
/* Gives the plan its lists and spare arrays, and returns their bytes. `scratch` may be NULL. */
size_t cp_sort_lay_out(struct cp_sort_plan *plan, void *scratch);
/* The most pieces that parts are cut into. */
uint64_t cp_sort_most_cuts(const struct cp_sort_params *params);
/* Once the plan has its arrays. */
void cp_sort_schedule_make(struct cp_sort_schedule *schedule, const struct cp_gpu *gpu,
                           const struct cp_sort_plan *plan);

static inline unsigned cp_word_bytes(const struct cp_sort_params *params)
{
    return params->key_bytes == 8 ? 8 : 4;
}

static inline uint64_t cp_array_bytes(const struct cp_sort_plan *plan)
{
    return plan->params.segments.items * (plan->params.key_bytes + cp_max(plan->value_bytes, plan->gathered_bytes));
}

/* Items that move once, straight to their places, would overwrite others. In place, they need a copy. */
static inline bool cp_moves_once(const struct cp_sort_plan *plan)
{
    return plan->is_tiny || plan->is_small || (plan->digit_passes == 1 && !plan->writes_from_counts);
}

/* The shared memory of a block, as team_memory and scatter_memory lay it out. */
static inline size_t cp_padded_bytes(unsigned items, unsigned slot_bytes)
{
    return (size_t)items / 32 * 33 * slot_bytes;
}

static inline size_t cp_short_shared_bytes(unsigned items, unsigned slot_bytes)
{
    return CP_TEAM_RESERVED + cp_padded_bytes(items, 4 + slot_bytes);
}

static inline size_t cp_team_shared_bytes(unsigned items, unsigned slot_bytes)
{
    return cp_short_shared_bytes(items, slot_bytes) + items;
}

static inline size_t cp_scatter_shared_bytes(unsigned threads, unsigned word_bytes, unsigned slot_bytes)
{
    return CP_SPLIT_RESERVED + (size_t)threads * (8 + word_bytes + 4 * CP_SPLIT_ITEMS) +
           cp_padded_bytes(threads * CP_SPLIT_ITEMS, slot_bytes);
}

#endif
