/* Plans scans, and reductions of many segments: which kernel runs, and how its work is divided. */
#include "cuda/fold/describe.h"
#include "cuda/fold/fold.h"
#include "error.h"

static const enum cp_kernel scan_kernels[2][CP_MONOID_argmax_i32] = {
    {CP_INTEGER_MONOIDS(CP_KERNEL_OF, scan) CP_FLOAT_MONOIDS(CP_KERNEL_OF, scan)},
    {CP_INTEGER_MONOIDS(CP_KERNEL_OF, scan_segments) CP_FLOAT_MONOIDS(CP_KERNEL_OF, scan_segments)}};
static const enum cp_kernel walk_kernels[] = {CP_MONOIDS(CP_KERNEL_OF, reduce_segments)};
static const enum cp_kernel few_kernels[] = {CP_MONOIDS(CP_KERNEL_OF, reduce_few)};

static bool is_segmented(const struct cp_job *job)
{
    return job->segments.count > 1;
}

struct shape {
    uint64_t blocks; /* 0 if the job has no such launch */
    unsigned run_items, range_length, end_weight;
    unsigned few_threads; /* of a reduction that has a block for each segment */
    unsigned tile_bytes;  /* of a scan */
};

static uint64_t blocks_for(const struct cp_job *job, unsigned end_weight, uint64_t block_length)
{
    const struct cp_segments *segments = &job->segments;
    const uint64_t length = is_segmented(job) ? segments->items + segments->count * end_weight : segments->max_length;
    return length ? cp_divide_up(length, block_length) : 1;
}

static struct shape tiles_with(const struct cp_job *job, unsigned run_items, unsigned end_weight)
{
    /* A range of the merge path leaves room in its tile: it starts at an unaligned item, and a head may follow its
     * last. */
    const unsigned length = CP_TILE_THREADS * run_items - (is_segmented(job) ? CP_RANGE_ALIGNMENT + end_weight : 0);
    return (struct shape){blocks_for(job, end_weight, length), run_items, length, .end_weight = end_weight};
}

static unsigned longest_run_bytes(const struct cp_gpu *gpu)
{
    return cp_holds_large_tiles(gpu) ? CP_RUN_BYTES : CP_HALF_RUN_BYTES;
}

static struct shape scan_shape(const struct cp_gpu *gpu, const struct cp_job *job)
{
    if (job->task != CP_SCAN)
        return (struct shape){0};
    /* The merge path weights a segment's end by the size of an offset over that of an item. So a range's items and
     * offsets always fit the tile's memory together. */
    const unsigned offset_size = job->segments.layout == CP_OFFSETS ? cp_type_of((int)job->segments.type).size : 1;
    const unsigned end_weight = (unsigned)cp_divide_up(offset_size, cp_fold_value_size(job));
    const unsigned most = (unsigned)cp_divide_up(longest_run_bytes(gpu), cp_fold_value_size(job));
    struct shape shape =
        tiles_with(job, is_segmented(job) ? (unsigned)cp_min(most, CP_SEGMENTED_RUN_ITEMS) : most, end_weight);
    /* A small array is done sooner in short runs, until there are more than two tiles for each multiprocessor. */
    while (shape.run_items > CP_CHUNK_ITEMS && shape.blocks <= 2 * (uint64_t)gpu->multiprocessors)
        shape = tiles_with(job, shape.run_items / 2, end_weight);
    shape.tile_bytes = CP_TILE_BYTES(longest_run_bytes(gpu));
    return shape;
}

/* The grid of reduce_segments is one wave at full occupancy, with an equal range of the merge path for each warp. */
static struct shape walk_shape(const struct cp_gpu *gpu, const struct cp_job *job)
{
    enum {
        WARPS = CP_TILE_THREADS / 32,
        LONGEST = 1 << 26 /* so that 32 lengths cannot wrap round */
    };
#define FOOTPRINT_OF(unused, name, number, value) {CP_WALK_BLOCKS(number, value), CP_WALK_BYTES(name)},
    static const struct {
        unsigned blocks, bytes;
    } footprints[] = {CP_MONOIDS(FOOTPRINT_OF, )};
    const enum cp_monoid monoid = cp_fold_monoid(job);
    const unsigned block_bytes = footprints[monoid].bytes + CP_WALK_STATIC_BYTES;
    const uint64_t resident = cp_resident_blocks(gpu, footprints[monoid].blocks, block_bytes);
    const uint64_t even = blocks_for(job, CP_WALK_END_WEIGHT, resident * WARPS);
    const unsigned length = (unsigned)cp_max(CP_WALK_SHORTEST, cp_min(even, LONGEST));
    return (struct shape){blocks_for(job, CP_WALK_END_WEIGHT, (uint64_t)WARPS * length), CP_CHUNK_ITEMS, length,
                          .end_weight = CP_WALK_END_WEIGHT};
}

/* A block for each segment, and helpers for long ones, if that is sure to be quick. Else no blocks. */
static struct shape few_shape(const struct cp_gpu *gpu, const struct cp_job *job)
{
    enum {
        MOST_ROUNDS = 8, /* of a chunk for each thread: each waits for memory, and more would outlast a walk's search */
        /* The "even" case is very many segments of middling length. Each has a chunk for every thread, on average, and
           none is so long that it needs helpers. */
        EVEN_THREADS = 128,
        EVEN_SHORTEST = EVEN_THREADS * CP_CHUNK_ITEMS,
        EVEN_LONGEST = 8192,
        EVEN_NARROW_ITEMS = 1 << 25 /* beyond this, reading narrow items one by one loses to the walk's vectors */
    };
    const struct cp_segments *segments = &job->segments;
    const uint64_t at_once = (uint64_t)gpu->multiprocessors * 2 * CP_FEW_THREADS;
    struct shape shape = {segments->count, CP_CHUNK_ITEMS, .few_threads = 32};
    if (segments->count > at_once / EVEN_THREADS && segments->max_length <= EVEN_LONGEST &&
        segments->items / segments->count >= EVEN_SHORTEST) {
        /* Any number of middling segments keep the memory busy, unless their items are narrow. */
        shape.few_threads = EVEN_THREADS;
        const bool fills_words = cp_type_of(job->in_type).size >= 4;
        return (fills_words || segments->items <= EVEN_NARROW_ITEMS) && segments->count <= INT32_MAX
                   ? shape
                   : (struct shape){0};
    }
    /* Otherwise all blocks must be resident at once, with a warp each at the least. */
    if (segments->count > at_once / 32)
        return (struct shape){0};

    while (shape.few_threads < CP_FEW_THREADS && shape.few_threads * CP_CHUNK_ITEMS < segments->max_length &&
           segments->count * shape.few_threads * 2 <= at_once)
        shape.few_threads *= 2;
    /* Of the slots for resident blocks, the helpers take those that the segments leave free, or else a quarter of them,
     * or at worst half. */
    const unsigned round = shape.few_threads * CP_CHUNK_ITEMS;
    const uint64_t slots = at_once / shape.few_threads;
    const uint64_t most_helpers = slots - cp_min(segments->count, slots - slots / 4);
    shape.range_length = 2 * round;
    while (shape.range_length < MOST_ROUNDS * round && shape.range_length * most_helpers < segments->items)
        shape.range_length *= 2;
    if (segments->max_length <= cp_min(2 * shape.range_length, MOST_ROUNDS * round))
        return shape;
    const uint64_t helpers = cp_divide_up(segments->items, shape.range_length) - 2;
    shape.blocks += helpers;
    /* With helpers, every block draws a ticket with an atomic addition, and thousands take longer than a walk. */
    return helpers <= cp_max(most_helpers, slots / 2) && shape.few_threads > 32 ? shape : (struct shape){0};
}

/* A segmented scan's totals are a reduction too, except a float sum's, which the scan picks from its results. */
static struct shape reduction_shape(const struct cp_gpu *gpu, const struct cp_job *job)
{
    const bool adds_floats = cp_op_adds_floats(job->op, cp_type_of(job->in_type).kind);
    if (!is_segmented(job) || (job->task == CP_SCAN && (!job->total || adds_floats)))
        return (struct shape){0};
    /* Only a walk adapts to a live count. */
    const struct shape few = job->segments.live ? (struct shape){0} : few_shape(gpu, job);
    return few.blocks ? few : walk_shape(gpu, job);
}

/* A partition kernel costs a launch. The tiles' own searches take longer than that from the second wave of tiles on if
 * the offsets overflow a quarter of the L2 cache, and otherwise from the fifth. */
static bool partitions_ahead(const struct cp_gpu *gpu, const struct cp_job *job, struct shape scan)
{
    const uint64_t waves = job->segments.count > gpu->cache_bytes / 32 ? 1 : 4;
    return is_segmented(job) && job->segments.layout == CP_OFFSETS &&
           scan.blocks > waves * gpu->multiprocessors * CP_TILE_BLOCKS;
}

struct cp_needs cp_fold_tiled_needs(const struct cp_gpu *gpu, const struct cp_job *job)
{
    const struct shape scan = scan_shape(gpu, job);
    const struct shape reduction = reduction_shape(gpu, job);
    const bool stands_alone = reduction.few_threads && reduction.blocks == job->segments.count;
    const uint64_t blocks = stands_alone ? scan.blocks : cp_max(scan.blocks, reduction.blocks);
    struct cp_needs needs = {0};
    if (partitions_ahead(gpu, job, scan))
        needs.scratch_bytes = (scan.blocks + 1) * sizeof(struct cp_merge_path_coord);
    if (blocks <= INT32_MAX)
        needs.state_bytes[CP_STATE_TILES] = cp_look_back_bytes((uint32_t)blocks);
    return needs;
}

/* With segments, a tile prefetches half as far again: an eighth of the L2 cache. */
static uint32_t tiles_ahead(const struct cp_gpu *gpu, const struct cp_job *job, struct shape shape)
{
    const uint64_t tile_bytes = (uint64_t)CP_TILE_THREADS * shape.run_items * cp_fold_value_size(job);
    return (uint32_t)cp_divide_up(cp_prefetch_distance(gpu) * (is_segmented(job) ? 3 : 2) / 2, tile_bytes);
}

static cudaprims_status launch(const struct cp_call *call, const struct cp_job *job, enum cp_kernel kernel,
                               struct shape shape, struct cp_merge_path_coord *coords)
{
    const double items = (double)job->segments.items;
    struct cp_tile_params params = cp_fold_tile_params(call, job);
    params.coords = coords;
    params.tiles = (uint32_t)shape.blocks;
    params.tiles_ahead = tiles_ahead(call->gpu, job, shape);
    params.range_items = shape.range_length * items / (items + (double)job->segments.count * shape.end_weight + 1);
    params.layout = cp_tile_layout_of(shape.run_items, cp_type_of(job->in_type).size, cp_fold_value_size(job));
    params.path = (struct cp_merge_path){shape.range_length, shape.end_weight};
    params.tile_bytes = shape.tile_bytes;
    if (coords) {
        const unsigned blocks = params.tiles / (CP_PARTITION_THREADS / CP_PARTITION_LANES) + 1;
        CP_TRY(cp_call_launch(call, CP_KERNEL_partition, blocks, &params));
    }
    if (shape.few_threads)
        return cp_call_launch_shape(call, kernel, (struct cp_shape){params.tiles, shape.few_threads, 0}, &params);
    if (shape.tile_bytes)
        return cp_call_launch_shape(call, kernel, (struct cp_shape){params.tiles, CP_TILE_THREADS, shape.tile_bytes},
                                    &params);
    return cp_call_launch(call, kernel, params.tiles, &params);
}

cudaprims_status cp_fold_tiled_launch(const struct cp_call *call, const struct cp_job *job)
{
    const enum cp_monoid monoid = cp_fold_monoid(job);
    const struct shape scan = scan_shape(call->gpu, job);
    const struct shape reduction = reduction_shape(call->gpu, job);
    const enum cp_kernel reducer = (reduction.few_threads ? few_kernels : walk_kernels)[monoid];
    if (!scan.blocks)
        return launch(call, job, reducer, reduction, nullptr);
    if (scan.blocks > INT32_MAX)
        return cp_fail(CUDAPRIMS_ERROR_ARGUMENT, "count and segments are more than a GPU can scan in one call");

    const enum cp_kernel kernel = scan_kernels[is_segmented(job)][monoid];
    const bool partitions = partitions_ahead(call->gpu, job, scan);
    /* The totals come first, as the scan may be in place. */
    if (reduction.blocks)
        CP_TRY(launch(call, job, reducer, reduction, nullptr));
    return launch(call, job, kernel, scan, partitions ? call->scratch : nullptr);
}
