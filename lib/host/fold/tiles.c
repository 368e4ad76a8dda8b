/* The tiles of a scan, reduce or argreduce whose items are single numbers. */
#include "common/partial.h"
#include "error.h"
#include "host/fold/fold.h"
#include "host/fold/seam.h"
#include "host/fold/serial.h"
#include "host/fold/short_segments.h"
#include "host/fold/tiling.h"

enum { NONTEMPORAL_BYTES = 32 << 20 }; /* a larger output would not stay in the caches anyway */

struct folding {
    struct cp_tiling tiling;
    struct cp_fold fold;
    struct cp_scaled *aggregates; /* of the open tiles */
};

/* The combination of a segment's open tiles so far. */
struct carry {
    struct cp_scaled total;
    uint64_t tiles, best_tile; /* for argreduce: the first of them that holds `total` */
};

struct worker {
    struct folding *folding;
    struct carry carry;
};

/* Returns the bytes of the scratch, which may be NULL. */
static size_t plan(struct folding *folding, const struct cp_job *job, void *scratch)
{
    struct cp_carver carver = {scratch, alignof(struct cp_scaled), 0};
    cp_tiling_plan(&folding->tiling, job, CP_TILE_BYTES / cp_max(1, cp_type_of(job->in_type).size), 1, &carver);
    folding->aggregates = cp_carve(&carver, folding->tiling.open_most, sizeof *folding->aggregates);
    return carver.bytes;
}

size_t cp_host_fold_bytes(const struct cp_host *, const struct cp_job *job)
{
    struct folding folding;
    return plan(&folding, job, nullptr);
}

static void reduce_open(void *context, const struct cp_tile *tile)
{
    const struct folding *folding = ((const struct worker *)context)->folding;
    const struct cp_fold *fold = &folding->fold;
    folding->aggregates[tile->slot] = cp_serial_reduce(fold, tile->begin, folding->tiling.tile_steps, fold->neutral);
}

static void restart_carry(void *context, const struct cp_tile *)
{
    struct worker *worker = context;
    worker->carry = (struct carry){.total = worker->folding->fold.start};
}

static void extend_carry(void *context, const struct cp_tile *, uint64_t slot)
{
    struct worker *worker = context;
    struct carry *carry = &worker->carry;
    const struct cp_fold *fold = &worker->folding->fold;
    const struct cp_scaled aggregate = worker->folding->aggregates[slot];
    if (fold->job->task == CP_ARGREDUCE &&
        cp_wide_displaces(fold->op, fold->out_kind, carry->total.value, aggregate.value))
        carry->best_tile = carry->tiles;
    carry->total = cp_scaled_combine(fold->op, fold->out_kind, carry->total, aggregate);
    carry->tiles++;
}

/* A float sum starts from -0, but the sum of no items, with which an exclusive scan begins, is +0. */
static void store_empty_prefix(const struct cp_fold *fold, uint64_t segment_begin)
{
    if (fold->job->flags & CUDAPRIMS_EXCLUSIVE && fold->start.value.u64 != fold->empty.u64)
        cp_fold_store(fold, fold->job->out, segment_begin, &fold->empty, 1);
}

/* The result of the segment from `begin` to `end`, whose open tiles are in `carry`. */
static cp_wide finish_segment(const struct folding *folding, uint64_t begin, uint64_t end, const struct carry *carry,
                              uint64_t ahead)
{
    const struct cp_fold *fold = &folding->fold;
    const uint64_t tile_steps = folding->tiling.tile_steps;
    begin += carry->tiles * tile_steps;
    uint64_t count = end - begin;
    if (fold->job->task == CP_SCAN) {
        const struct cp_scaled total = cp_serial_scan(fold, begin, count, carry->total, ahead);
        if (!carry->tiles)
            store_empty_prefix(fold, begin);
        return cp_scaled_round(total);
    }
    const cp_wide value = cp_scaled_round(cp_serial_reduce(fold, begin, count, carry->total));
    if (fold->job->task != CP_ARGREDUCE)
        return value;
    if (carry->tiles && !cp_wide_displaces(fold->op, fold->out_kind, carry->total.value, value)) {
        begin -= (carry->tiles - carry->best_tile) * tile_steps;
        count = tile_steps;
    }
    return (cp_wide){.u64 = cp_serial_find(fold, begin, count, value)};
}

/* The last tile of an accumulator's one segment, from item `begin`. */
static void finish_accumulating(const struct cp_fold *fold, uint64_t begin, const struct carry *carry)
{
    const struct cp_job *job = fold->job;
    const uint64_t end = job->segments.items;
    if (end)
        cp_partial_add(job->partial, cp_serial_reduce(fold, begin, end - begin, carry->total), job->op, job->out_type);
}

static void store_indices(struct folding *folding, const struct cp_bounds *bounds, const cp_wide *positions)
{
    const struct cp_job job = *folding->fold.job; /* a copy, which the stores cannot change */
    const unsigned size = cp_type_of(job.out_type).size;
    const uint64_t largest = cp_largest_index(&job);
    bool overflows = false;
    for (size_t i = 0; i < bounds->count; i++)
        cp_bits_store(job.out, size, bounds->first + i,
                      cp_best_index(&job, largest, bounds->begins[i], bounds->ends[i], positions[i].u64, &overflows));
    if (overflows)
        atomic_store(&folding->tiling.index_overflows, true);
}

static void store_results(struct folding *folding, const struct cp_bounds *bounds, const cp_wide *results)
{
    const struct cp_job *job = folding->fold.job;
    if (job->task == CP_ARGREDUCE)
        store_indices(folding, bounds, results);
    else if (job->task == CP_REDUCE || job->total)
        cp_fold_store(&folding->fold, job->task == CP_REDUCE ? job->out : job->total, bounds->first, results,
                      bounds->count);
}

/* The hardware does not prefetch across gaps, and the kernels read ahead only within a long segment. So among short
 * ones, this asks for one that lies a few cache misses ahead. */
static void prefetch_across_gaps(const struct cp_fold *fold, const struct cp_bounds *bounds, size_t segment)
{
    enum { SEGMENTS_AHEAD = 6, SHORT_BYTES = 1024 };
    const size_t later = segment + SEGMENTS_AHEAD;
    if (later >= bounds->count)
        return;
    const uint64_t begin = bounds->begins[later], length = bounds->ends[later] - begin;
    cp_prefetch((uintptr_t)cp_fold_input(fold, begin), cp_min(SHORT_BYTES, length * fold->in_size));
    if (fold->job->task == CP_SCAN)
        cp_prefetch((uintptr_t)fold->job->out + begin * fold->out_size, cp_min(SHORT_BYTES, length * fold->out_size));
}

static void close_tile(void *context, const struct cp_tile *tile)
{
    const struct worker *worker = context;
    const struct cp_fold *fold = &worker->folding->fold;
    if (fold->job->task == CP_ACCUMULATE) {
        finish_accumulating(fold, tile->begin, &worker->carry);
        return;
    }
    const struct carry fresh = {.total = fold->start};
    struct cp_bounds bounds;
    CP_FOR_BOUNDS (&bounds, &fold->job->segments, tile->segment, tile->last_segment) {
        cp_wide results[CP_BOUNDS_BATCH];
        for (size_t i = 0, next; i < bounds.count; i = next) {
            if (fold->job->segments.ends)
                prefetch_across_gaps(fold, &bounds, i);
            next = cp_fold_short_segments(fold, &bounds, i, results);
            if (next > i)
                continue;
            const struct carry *carry = bounds.first + i == tile->segment ? &worker->carry : &fresh;
            results[i] = finish_segment(worker->folding, bounds.begins[i], bounds.ends[i], carry, tile->ahead);
            next++;
        }
        store_results(worker->folding, &bounds, results);
    }
}

static void scan_open(void *context, const struct cp_tile *tile)
{
    const struct worker *worker = context;
    const struct folding *folding = worker->folding;
    const struct cp_fold *fold = &folding->fold;
    const struct cp_scaled carry = worker->carry.total;
    if (cp_op_adds_floats(fold->op, fold->out_kind))
        cp_scan_to_seam(fold, tile->begin, folding->tiling.tile_steps, carry,
                        cp_scaled_add(carry, folding->aggregates[tile->slot]), tile->ahead);
    else
        cp_serial_scan(fold, tile->begin, folding->tiling.tile_steps, carry, tile->ahead);
    if (!tile->tiles_before)
        store_empty_prefix(fold, tile->begin);
}

static void fold_tiles(void *context, [[maybe_unused]] size_t index, [[maybe_unused]] unsigned thread)
{
    static const struct cp_tile_work work = {reduce_open, restart_carry, extend_carry, scan_open, close_tile};
    struct worker worker = {.folding = context};
    cp_tiling_work(&worker.folding->tiling, &work, &worker);
}

cudaprims_status cp_host_fold(const struct cp_host *host, const struct cp_job *job, void *scratch)
{
    struct folding folding;
    folding.fold = cp_fold_of_job(host, job);
    plan(&folding, job, scratch);
    cp_tiling_start(&folding.tiling);
    folding.fold.nontemporal =
        job->out != job->in && folding.tiling.path.length >= NONTEMPORAL_BYTES / folding.fold.out_size;
    const unsigned threads = cp_host_threads(host, folding.tiling.tiles / 2);
    cp_team_for(threads, threads, fold_tiles, &folding);
    return folding.tiling.index_overflows ? cp_fail_fault(CP_FAULT_INDEX) : CUDAPRIMS_OK;
}
