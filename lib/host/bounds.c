#include "host/bounds.h"
#include <stdatomic.h>

enum { CHECK_GRAIN = 64 * CP_BOUNDS_BATCH };

void cp_bounds_load(const struct cp_segments *segments, uint64_t first, size_t count, uint64_t *bounds)
{
    const uint64_t base = segments->base;
#define LOAD(storage)                                                         \
    _Pragma("omp simd") for (size_t i = 0; i <= count; i++)                   \
    {                                                                         \
        bounds[i] = (uint64_t)((const storage *)positions)[first + i] - base; \
    }
    const void *positions = segments->positions;
    if (segments->layout != CP_OFFSETS) {
        const struct cp_segments copy = *segments;
        for (size_t i = 0; i <= count; i++)
            bounds[i] = cp_segment_begin(&copy, first + i);
    } else if (segments->type == CUDAPRIMS_I32) {
        LOAD(int32_t)
    } else if (segments->type == CUDAPRIMS_U32) {
        LOAD(uint32_t)
    } else {
        LOAD(uint64_t)
    }
}

struct check {
    const struct cp_job *job;
    uint64_t count;     /* of segments to look at */
    uint64_t longest;   /* that the indices allow */
    uint64_t last_end;  /* likewise, of a segment that is not empty */
    atomic_uint faults; /* a bit for each */
};

static unsigned faults_of(const struct check *check, const uint64_t *bounds, size_t count)
{
    /* Every limit is below 2^63, so a bound that passes one, or descends, sets the top bit of a difference. */
    const struct cp_segments *segments = &check->job->segments;
    const uint64_t longest = cp_min(segments->max_length, check->longest);
    const uint64_t last_end = cp_min(segments->items, check->last_end);
    uint64_t doubts = bounds[0] | (last_end - bounds[count]);
#pragma omp simd reduction(| : doubts)
    for (size_t i = 0; i < count; i++)
        doubts |= bounds[i + 1] | (bounds[i + 1] - bounds[i]) | (longest - (bounds[i + 1] - bounds[i]));

    unsigned faults = 0;
    for (size_t i = 0; i < count && doubts >> 63; i++) {
        const uint64_t begin = bounds[i], end = bounds[i + 1];
        faults |= 1U << cp_segments_fault(segments, begin, end);
        if (begin < end && (end - begin > check->longest || end > check->last_end))
            faults |= 1U << CP_FAULT_INDEX;
    }
    return faults & ~(1U << CP_FAULT_NONE);
}

static void check_grain(void *context, size_t grain, [[maybe_unused]] unsigned thread)
{
    struct check *check = context;
    const uint64_t end = cp_min(check->count, (grain + 1) * CHECK_GRAIN);
    for (uint64_t first = grain * CHECK_GRAIN; first < end; first += CP_BOUNDS_BATCH) {
        uint64_t bounds[CP_BOUNDS_BATCH + 1];
        const size_t count = cp_min(CP_BOUNDS_BATCH, end - first);
        cp_bounds_load(&check->job->segments, first, count, bounds);
        const unsigned faults = faults_of(check, bounds, count);
        if (faults)
            atomic_fetch_or(&check->faults, faults);
    }
}

enum cp_fault cp_bounds_check(const struct cp_host *host, const struct cp_job *job)
{
    const struct cp_segments *segments = &job->segments;
    if (segments->layout == CP_WHOLE || segments->layout == CP_ROWS)
        return CP_FAULT_NONE;

    struct check check = {job, segments->count, INT64_MAX, INT64_MAX, 0};
    if (cp_task_row(job->task)->indices == CP_EVERY_INDEX) {
        const uint64_t indices =
            cp_min(cp_type_largest(job->out_type), INT64_MAX - 1) + !(job->flags & CUDAPRIMS_ONE_BASED);
        *(job->flags & CUDAPRIMS_GLOBAL_INDICES ? &check.last_end : &check.longest) = indices;
    }
    const size_t grains = cp_divide_up(check.count, CHECK_GRAIN);
    cp_team_for(cp_host_threads(host, grains / 2), grains, check_grain, &check);
    return check.faults ? (enum cp_fault)__builtin_ctz(check.faults) : CP_FAULT_NONE;
}

static uint64_t steps_before(const struct cp_segments *segments, uint64_t segment)
{
    return cp_segment_begin(segments, segment) - cp_segment_begin(segments, 0) + segment;
}

uint64_t cp_merge_path_length(const struct cp_segments *segments)
{
    return segments->count ? steps_before(segments, segments->count) : 0;
}

uint64_t cp_merge_path_find(const struct cp_segments *segments, uint64_t step)
{
    uint64_t low = 0, high = segments->count;
    while (low < high) {
        const uint64_t middle = high - (high - low) / 2;
        if (steps_before(segments, middle) <= step)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}
