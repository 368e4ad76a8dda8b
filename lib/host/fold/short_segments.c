#include "host/fold/short_segments.h"
#include "host/fold/float_range.h"
#include "host/fold/serial.h"

/* The stripes pay where they save enough mispredicted branches: among so many segments, of up to this mean length. */
enum { STRIPED_LEAST_SEGMENTS = 8, STRIPED_MEAN_LENGTH = 24 };

/* Segments that follow each other without gaps. */
struct batch {
    uint64_t begin;
    const uint64_t *ends;
    size_t count, items;
};

static struct batch batch_from(const struct cp_bounds *bounds, size_t first)
{
    const uint64_t *begins = bounds->begins + first, *ends = bounds->ends + first;
    const uint64_t begin = begins[0];
    const size_t most = bounds->count - first;
    uint64_t end = begin;
    size_t count = 0;
    while (count < most && begins[count] == end && ends[count] - end <= CP_SHORT_ITEMS &&
           ends[count] - begin <= CP_STAGE_ITEMS)
        end = ends[count++];
    return (struct batch){begin, ends, count, end - begin};
}

/* The stripes keep no positions, and do not watch the range of a product. Where lengths are equal, the plain loop's
 * branches are predicted, and it is the faster. */
static bool suits_stripes(const struct cp_fold *fold, const struct batch *batch)
{
    return batch->count >= STRIPED_LEAST_SEGMENTS && batch->items >= CP_SHORT_ITEMS + CP_STRIPED_LEAST_ITEMS &&
           batch->items <= STRIPED_MEAN_LENGTH * batch->count &&
           batch->items != batch->count * (batch->ends[0] - batch->begin) && fold->job->task != CP_ARGREDUCE &&
           fold->op != CUDAPRIMS_PRODUCT;
}

/* Returns the longest segment's length. */
static size_t flag_heads(const struct batch batch, uint8_t heads[CP_STAGE_ITEMS + 1])
{
    size_t longest = 0;
    memset(heads, 0, CP_STAGE_ITEMS);
#pragma GCC unroll 2
    for (size_t segment = 0, begin = 0; segment < batch.count; segment++) {
        const size_t end = batch.ends[segment] - batch.begin;
        heads[begin] = UINT8_MAX;
        longest = cp_max(longest, end - begin);
        begin = end;
    }
    return longest;
}

/* Takes each segment's result from its last prefix, and puts `empty` there if that is wanted. The prefixes start at
 * [1], and [0] is `empty`. Returns the greatest magnitude among the results' bits, taken as doubles. */
CP_SPECIALISED uint64_t take_results(const struct batch *batch, cp_wide *prefixes, bool leaves_empty, cp_wide *results)
{
    const uint64_t *ends = batch->ends;
    const uint64_t origin = batch->begin;
    const cp_wide empty = prefixes[0];
    uint64_t peak = 0;
    for (size_t segment = 0, begin = 0, count = batch->count; segment < count; segment++) {
        const size_t end = ends[segment] - origin;
        results[segment] = prefixes[end & -(size_t)(end != begin)];
        peak = cp_max(peak, results[segment].u64 & ~CP_F64_SIGN);
        if (leaves_empty)
            prefixes[end] = empty;
        begin = end;
    }
    return peak;
}

/* Returns false, and has written no item, if the floats need the slow path. Not inlined, so that the stages leave the
 * stack. */
[[gnu::noinline]] static bool fold_in_stripes(const struct cp_fold *fold, const struct batch *batch, cp_wide *results)
{
    const struct cp_job *job = fold->job;
    const size_t scanned_size = job->task == CP_SCAN ? fold->out_size : 0;
    alignas(CP_LINE_BYTES) cp_wide stage[CP_STAGE_ITEMS], prefixes[1 + CP_STAGE_ITEMS];
    uint8_t heads[CP_STAGE_ITEMS + 1];
    const size_t longest = flag_heads(*batch, heads);
    fold->kernels->scan_segments(
        &(struct cp_segments_pass){.prefixes = prefixes + 1,
                                   .items = cp_fold_load(fold, stage, fold->wide_type, batch->begin, batch->items),
                                   .heads = heads,
                                   .count = batch->items,
                                   .longest = longest,
                                   .combine = cp_op_combine(fold->op),
                                   .kind = fold->out_kind,
                                   .start = fold->start.value,
                                   .input = {cp_fold_input(fold, batch->begin), fold->in_size},
                                   .output = {(char *)job->out + batch->begin * scanned_size, scanned_size}});
    /* An exclusive scan is the inclusive one moved on by an item. */
    const bool is_exclusive = job->flags & CUDAPRIMS_EXCLUSIVE;
    prefixes[0] = fold->empty;
    const uint64_t peak =
        is_exclusive ? take_results(batch, prefixes, true, results) : take_results(batch, prefixes, false, results);
    const bool has_doubts = cp_op_adds_floats(fold->op, fold->out_kind) && peak >= cp_type_of(CUDAPRIMS_F64).infinity;
    if (!cp_short_runs_hold(fold, has_doubts, batch->begin, batch->items, fold->start.value))
        return false;
    if (job->task == CP_SCAN)
        cp_fold_store(fold, job->out, batch->begin, prefixes + !is_exclusive, batch->items);
    return true;
}

size_t cp_fold_short_segments(const struct cp_fold *fold, const struct cp_bounds *bounds, size_t first,
                              cp_wide *results)
{
    const struct batch batch = batch_from(bounds, first);
    if (!batch.count)
        return first;
    if (!suits_stripes(fold, &batch) || !fold_in_stripes(fold, &batch, results + first))
        cp_serial_short(fold, batch.begin, batch.ends, batch.count, results + first);
    return first + batch.count;
}
