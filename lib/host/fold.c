/* Scan, reduce and argreduce, cut into tiles that depend on the job alone, so that any number of threads gives the
 * same bits. Segments are cut only at multiples of a tile's length from their start. So a tile is either one piece of
 * a segment that goes on (an open tile), or it runs to the end of a segment and through whole ones after it. An open
 * tile posts its own reduction, and whoever needs a carry combines those posts from left to right. */
#include "common/partial.h"
#include "error.h"
#include "host/bounds.h"
#include "host/runs.h"
#include <sched.h>
#include <stdatomic.h>

enum {
    STREAM_BYTES = 32 << 20, /* a larger output would not stay in the caches anyway */
    SPINS_BEFORE_YIELD = 1 << 14
};

struct post {
    cp_wide value;
    atomic_bool ready;
};

struct tiling {
    struct cp_fold fold;
    uint64_t tile_steps, tiles;
    struct post *posts;
    atomic_bool index_overflows;
    _Alignas(64) atomic_uint_fast64_t next_tile;
};

/* Where a tile starts: after so many pieces of a segment. */
struct cut {
    uint64_t segment, pieces;
};

/* The combination of a segment's pieces before tile `until`. */
struct carry {
    uint64_t until;
    cp_wide value;
    uint64_t best_tile; /* for argreduce: the first that holds `value` */
};

static uint64_t tile_steps_of(const struct cp_job *job)
{
    return CP_TILE_BYTES / cp_max(1, cp_type_of(job->in_type).size);
}

size_t cp_host_fold_bytes(const struct cp_job *job)
{
    return job->segments.max_length < tile_steps_of(job)
               ? 0
               : (job->segments.items + job->segments.count) / tile_steps_of(job) * sizeof(struct post);
}

static struct cut cut_before(const struct tiling *tiling, uint64_t tile)
{
    const struct cp_segments *segments = &tiling->fold.job->segments;
    if (tile == 0 || tile == tiling->tiles)
        return (struct cut){tile ? segments->count : 0, 0};
    const uint64_t step = tile * tiling->tile_steps;
    const uint64_t segment = cp_bounds_find(segments, step);
    const uint64_t item = cp_segments_boundary(segments, 0) + step - segment;
    return (struct cut){segment, (item - cp_segments_boundary(segments, segment)) / tiling->tile_steps};
}

/* Advances the thread's last carry, or starts anew if that belongs to an earlier segment. The tiles waited for were
 * taken earlier, by threads that post before they wait. */
static void collect_carry(const struct tiling *tiling, struct carry *carry, uint64_t tile, uint64_t pieces)
{
    const struct cp_fold *fold = &tiling->fold;
    if (carry->until <= tile - pieces)
        *carry = (struct carry){tile - pieces, fold->start, tile - pieces};
    for (; carry->until < tile; carry->until++) {
        const struct post *post = &tiling->posts[carry->until];
        for (unsigned spins = 0; !atomic_load_explicit(&post->ready, memory_order_acquire); spins++)
            if (spins > SPINS_BEFORE_YIELD)
                sched_yield();
        if (fold->job->task == CP_ARGREDUCE && cp_wide_displaces(fold->op, fold->out_kind, carry->value, post->value))
            carry->best_tile = carry->until;
        carry->value = cp_wide_combine(fold->op, fold->out_kind, carry->value, post->value);
    }
}

/* The result of a segment's last items, which start at `begin` in tile carry->until. */
static cp_wide finish_segment(const struct tiling *tiling, uint64_t begin, uint64_t end, const struct carry *carry,
                              uint64_t ahead)
{
    const struct cp_fold *fold = &tiling->fold;
    if (fold->job->task == CP_SCAN)
        return cp_run_scan(fold, begin, end - begin, carry->value, ahead);
    const cp_wide value = cp_run_reduce(fold, begin, end - begin, carry->value);
    if (fold->job->task != CP_ARGREDUCE)
        return value;
    if (carry->best_tile < carry->until && !cp_wide_displaces(fold->op, fold->out_kind, carry->value, value)) {
        begin -= (carry->until - carry->best_tile) * tiling->tile_steps;
        end = begin + tiling->tile_steps;
    }
    return (cp_wide){.u64 = cp_run_find(fold, begin, end - begin, value)};
}

static void store_indices(struct tiling *tiling, uint64_t first, const uint64_t *bounds, const cp_wide *positions,
                          size_t count)
{
    const struct cp_job *job = tiling->fold.job;
    const struct cp_type type = cp_type_of(job->out_type);
    const uint64_t largest = cp_largest_index(job);
    const uint64_t base = (job->flags & CUDAPRIMS_ONE_BASED) != 0;
    const bool is_global = job->flags & CUDAPRIMS_GLOBAL_INDICES;
    bool overflows = false;
    for (size_t i = 0; i < count; i++) {
        const uint64_t index = positions[i].u64 - (is_global ? 0 : bounds[i]) + base;
        const bool is_empty = bounds[i] == bounds[i + 1];
        overflows |= !is_empty & (index > largest);
        cp_bits_store(job->out, type.size, first + i, index | -(uint64_t)(is_empty | (index > largest)));
    }
    if (overflows)
        atomic_store(&tiling->index_overflows, true);
}

static void store_results(struct tiling *tiling, uint64_t first, const uint64_t *bounds, const cp_wide *results,
                          size_t count)
{
    const struct cp_job *job = tiling->fold.job;
    if (job->task == CP_ARGREDUCE)
        store_indices(tiling, first, bounds, results, count);
    else if (job->task == CP_ACCUMULATE)
        cp_partial_set(job->partial, cp_scaled_of(results[0]));
    else if (job->task == CP_REDUCE || job->total)
        cp_run_store(&tiling->fold, job->task == CP_REDUCE ? job->out : job->total, first, results, count);
}

static void close_tile(struct tiling *tiling, struct cut from, uint64_t last, const struct carry *carry, uint64_t ahead)
{
    const struct cp_fold *fold = &tiling->fold;
    const struct carry fresh = {.value = fold->start};
    for (uint64_t first = from.segment; first < last; first += CP_BOUNDS_BATCH) {
        uint64_t bounds[CP_BOUNDS_BATCH + 1];
        cp_wide results[CP_BOUNDS_BATCH];
        const size_t count = cp_min(CP_BOUNDS_BATCH, last - first);
        cp_bounds_load(&fold->job->segments, first, count, bounds);
        for (size_t i = 0, next; i < count; i = next) {
            for (next = i; next < count && bounds[next + 1] - bounds[next] <= CP_SHORT_ITEMS &&
                           bounds[next + 1] - bounds[i] <= CP_STAGE_ITEMS;)
                next++;
            if (next > i) {
                cp_run_short(fold, bounds + i, next - i, results + i);
                continue;
            }
            const uint64_t pieces = first + i == from.segment ? from.pieces : 0;
            results[i] = finish_segment(tiling, bounds[i] + pieces * tiling->tile_steps, bounds[i + 1],
                                        pieces ? carry : &fresh, ahead);
            next++;
        }
        store_results(tiling, first, bounds, results, count);
    }
}

static void fold_tiles(void *context, size_t index, unsigned thread)
{
    (void)index, (void)thread;
    struct tiling *tiling = context;
    const struct cp_fold *fold = &tiling->fold;
    struct carry carry = {0};
    for (uint64_t tile = tiling->next_tile++, next; tile < tiling->tiles; tile = next) {
        const struct cut from = cut_before(tiling, tile), to = cut_before(tiling, tile + 1);
        const bool is_open = from.segment == to.segment;
        const uint64_t begin =
            cp_segments_boundary(&fold->job->segments, from.segment) + from.pieces * tiling->tile_steps;
        if (is_open) {
            tiling->posts[tile].value = cp_run_reduce(fold, begin, tiling->tile_steps, fold->identity);
            atomic_store_explicit(&tiling->posts[tile].ready, true, memory_order_release);
        }
        if (!is_open || fold->job->task == CP_SCAN)
            collect_carry(tiling, &carry, tile, from.pieces);

        /* Taken this early, the next tile can be read from memory while this one is written. */
        next = tiling->next_tile++;
        const uint64_t ahead = next < tiling->tiles ? (next - tile) * tiling->tile_steps : 0;
        if (!is_open)
            close_tile(tiling, from, to.segment, &carry, ahead);
        else if (fold->job->task == CP_SCAN)
            cp_run_scan(fold, begin, tiling->tile_steps, carry.value, ahead);
    }
}

/* Argreduce compares in a type that holds every item and every magnitude. */
static cudaprims_type value_type(const struct cp_job *job)
{
    if (job->task != CP_ARGREDUCE)
        return job->out_type;
    return job->op == CUDAPRIMS_MAX_ABS && cp_type_of(job->in_type).kind == CP_SIGNED ? CUDAPRIMS_U64 : job->in_type;
}

cudaprims_status cp_host_fold(const struct cp_host *host, const struct cp_job *job, void *scratch)
{
    const uint64_t steps = cp_bounds_steps(&job->segments);
    struct tiling tiling = {
        .fold = cp_fold_of(host, job, job->op, value_type(job)), .tile_steps = tile_steps_of(job), .posts = scratch};
    tiling.tiles = cp_divide_up(steps, tiling.tile_steps);
    tiling.fold.stream = job->out != job->in && steps >= STREAM_BYTES / tiling.fold.out_size;
    if (job->task == CP_ACCUMULATE)
        tiling.fold.start = job->partial->wide;
    else if (job->has_init)
        tiling.fold.start = cp_host_init(job);
    for (uint64_t tile = 0; scratch && tile + 1 < tiling.tiles; tile++)
        atomic_init(&tiling.posts[tile].ready, false);

    const unsigned threads = cp_host_threads(host, tiling.tiles / 2);
    cp_team_for(threads, threads, fold_tiles, &tiling);
    return tiling.index_overflows ? cp_fail_fault(CP_FAULT_INDEX) : CUDAPRIMS_OK;
}
