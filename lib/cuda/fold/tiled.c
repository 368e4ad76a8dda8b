/* Plans scans, and reductions of many segments. */
#include "cuda/fold/describe.h"
#include "cuda/fold/fold.h"
#include "error.h"

#define NAME_OF(task, name, ...) name,
#define KERNEL_OF(task, name, ...) CP_KERNEL_##task##_##name,

enum algebra { CP_ALGEBRAS(NAME_OF, ) };

static const enum cp_kernel scan_kernels[2][argmax_i32] = {
    {CP_INTEGER_ALGEBRAS(KERNEL_OF, scan) CP_FLOAT_ALGEBRAS(KERNEL_OF, scan)},
    {CP_INTEGER_ALGEBRAS(KERNEL_OF, scan_segments) CP_FLOAT_ALGEBRAS(KERNEL_OF, scan_segments)}};
static const enum cp_kernel walk_kernels[] = {CP_ALGEBRAS(KERNEL_OF, reduce_segments)};
static const enum cp_kernel few_kernels[] = {CP_ALGEBRAS(KERNEL_OF, reduce_few)};

static bool is_segmented(const struct cp_job *job)
{
    return job->segments.count > 1;
}

/* The size of the type in which items are combined or compared. */
static unsigned value_size(const struct cp_job *job)
{
    return cp_type_of(job->task == CP_ARGREDUCE ? job->in_type : job->out_type).size;
}

static bool is_float(const struct cp_job *job)
{
    return cp_type_of(job->in_type).kind == CP_FLOAT;
}

/* The size of the algebra's numbers. */
static unsigned number_size(const struct cp_job *job)
{
    return value_size(job) == 8 || (is_float(job) && job->op == CUDAPRIMS_PRODUCT) ? 8 : 4;
}

static enum algebra algebra_of(const struct cp_job *job)
{
    static const enum algebra sums[2][2] = {{sum_i32, sum_i64}, {sum_f32, sum_f64}};
    static const enum algebra products[2][2] = {{product_i32, product_i64}, {product_f64, product_f64}};
    static const enum algebra extremes[2][2] = {{max_i32, max_i64}, {max_f32, max_f64}};
    static const enum algebra indices[2][2] = {{argmax_i32, argmax_i64}, {argmax_f32, argmax_f64}};
    const cudaprims_op combine = cp_op_combine(job->op);
    const enum algebra(*family)[2] = combine == CUDAPRIMS_SUM       ? sums
                                     : combine == CUDAPRIMS_PRODUCT ? products
                                     : job->task == CP_ARGREDUCE    ? indices
                                                                    : extremes;
    return family[is_float(job)][number_size(job) == 8];
}

struct shape {
    uint64_t blocks; /* 0 if the job has no such launch */
    unsigned run_items, share_span, end_span;
    unsigned few_threads; /* of a reduction that has a block for each segment */
};

static uint64_t blocks_for(const struct cp_job *job, unsigned end_span, uint64_t block_span)
{
    const struct cp_segments *segments = &job->segments;
    const uint64_t span = is_segmented(job) ? segments->items + segments->count * end_span : segments->max_length;
    return span ? cp_divide_up(span, block_span) : 1;
}

static struct shape tiles_with(const struct cp_job *job, unsigned run_items, unsigned end_span)
{
    /* A share starts anywhere among its first places, and a head may follow its last item. */
    const unsigned span = CP_TILE_THREADS * run_items - (is_segmented(job) ? CP_SHARE_ALIGNMENT + end_span : 0);
    return (struct shape){blocks_for(job, end_span, span), run_items, span, end_span, 0};
}

static struct shape scan_shape(const struct cp_gpu *gpu, const struct cp_job *job)
{
    if (job->task != CP_SCAN)
        return (struct shape){0};
    /* An end takes the room of its offset. */
    const unsigned offset_size = job->segments.layout == CP_OFFSETS ? cp_type_of((int)job->segments.type).size : 1;
    const unsigned end_span = (unsigned)cp_divide_up(offset_size, value_size(job));
    const unsigned most = (unsigned)cp_divide_up(CP_RUN_BYTES, value_size(job));
    struct shape shape =
        tiles_with(job, is_segmented(job) ? (unsigned)cp_min(most, CP_SEGMENTED_RUN_ITEMS) : most, end_span);
    /* A small array is done sooner in short runs, on more multiprocessors. */
    while (shape.run_items > CP_CHUNK_ITEMS && shape.blocks <= 2 * (uint64_t)gpu->multiprocessors)
        shape = tiles_with(job, shape.run_items / 2, end_span);
    return shape;
}

/* All blocks of a walk run at once, with equal shares. */
static struct shape walk_shape(const struct cp_gpu *gpu, const struct cp_job *job)
{
    enum {
        WARPS = CP_TILE_THREADS / 32,
        END_SPAN = 3, /* an end costs as many instructions as that many items */
        SHORTEST = CP_WINDOW_ITEMS - CP_SHARE_ALIGNMENT - END_SPAN,
        LONGEST = 1 << 26,                                /* so that 32 lengths cannot wrap round */
        OTHER_SHARED_BYTES = CP_DRIVER_SHARED_BYTES + 256 /* and the look-back's */
    };
    const unsigned number = number_size(job);
    const unsigned value = job->task == CP_ARGREDUCE ? 2 * number : number;
    const uint64_t resident =
        cp_min(CP_WALK_BLOCKS(number, value),
               gpu->shared_per_multiprocessor / (CP_WALK_BYTES(number, value) + OTHER_SHARED_BYTES));
    const uint64_t even = blocks_for(job, END_SPAN, gpu->multiprocessors * resident * WARPS);
    const unsigned span = (unsigned)cp_max(SHORTEST, cp_min(even, LONGEST));
    return (struct shape){blocks_for(job, END_SPAN, (uint64_t)WARPS * span), CP_CHUNK_ITEMS, span, END_SPAN, 0};
}

/* A block for each segment, and helpers for long ones, if that is sure to be quick. Else no blocks. */
static struct shape few_shape(const struct cp_gpu *gpu, const struct cp_job *job)
{
    enum {
        MOST_ROUNDS = 8,
        EVEN_THREADS = 128,
        EVEN_SHORTEST = EVEN_THREADS * CP_CHUNK_ITEMS,
        EVEN_LONGEST = 8192,
        EVEN_NARROW_ITEMS = 1 << 25
    };
    const struct cp_segments *segments = &job->segments;
    const uint64_t at_once = (uint64_t)gpu->multiprocessors * 2 * CP_FEW_THREADS;
    struct shape shape = {segments->count, CP_CHUNK_ITEMS, .few_threads = 32};
    if (segments->count > at_once / EVEN_THREADS && segments->max_length <= EVEN_LONGEST &&
        segments->items / segments->count >= EVEN_SHORTEST) {
        /* Any number of middling segments keep the memory busy, unless their items are narrow. */
        shape.few_threads = EVEN_THREADS;
        const bool is_wide = cp_type_of(job->in_type).size >= 4;
        return (is_wide || segments->items <= EVEN_NARROW_ITEMS) && segments->count <= INT32_MAX ? shape
                                                                                                 : (struct shape){0};
    }
    if (segments->count > at_once / 32)
        return (struct shape){0};

    while (shape.few_threads < CP_FEW_THREADS && shape.few_threads * CP_CHUNK_ITEMS < segments->max_length &&
           segments->count * shape.few_threads * 2 <= at_once)
        shape.few_threads *= 2;
    /* The helpers take the places that the segments leave free, or else a quarter of them, or at worst half. */
    const unsigned round = shape.few_threads * CP_CHUNK_ITEMS;
    const uint64_t places = at_once / shape.few_threads;
    const uint64_t most_helpers = places - cp_min(segments->count, places - places / 4);
    shape.share_span = 2 * round;
    while (shape.share_span < MOST_ROUNDS * round && shape.share_span * most_helpers < segments->items)
        shape.share_span *= 2;
    if (segments->max_length <= cp_min(2 * shape.share_span, MOST_ROUNDS * round))
        return shape;
    const uint64_t helpers = cp_divide_up(segments->items, shape.share_span) - 2;
    shape.blocks += helpers;
    /* With helpers, every block draws a ticket, and those of thousands take longer than a walk. */
    return helpers <= cp_max(most_helpers, places / 2) && shape.few_threads > 32 ? shape : (struct shape){0};
}

/* A segmented scan's totals are a reduction too, but for those of a float sum, which the scan picks from its results.
 */
static struct shape reduction_shape(const struct cp_gpu *gpu, const struct cp_job *job)
{
    const bool adds_floats = cp_op_adds_floats(job->op, cp_type_of(job->in_type).kind);
    if (!is_segmented(job) || (job->task == CP_SCAN && (!job->total || adds_floats)))
        return (struct shape){0};
    const struct shape few = few_shape(gpu, job);
    return few.blocks ? few : walk_shape(gpu, job);
}

/* A second launch costs more than the tiles' own searches, while those hit the cache or all run at once. */
static bool plans_ahead(const struct cp_gpu *gpu, const struct cp_job *job, struct shape scan)
{
    return job->segments.layout == CP_OFFSETS && job->segments.count > gpu->cache_bytes / 32 &&
           scan.blocks > (uint64_t)gpu->multiprocessors * CP_TILE_BLOCKS;
}

struct cp_needs cp_fold_tiled_needs(const struct cp_gpu *gpu, const struct cp_job *job)
{
    const struct shape scan = scan_shape(gpu, job);
    const struct shape reduction = reduction_shape(gpu, job);
    const bool stands_alone = reduction.few_threads && reduction.blocks == job->segments.count;
    const uint64_t blocks = stands_alone ? scan.blocks : cp_max(scan.blocks, reduction.blocks);
    struct cp_needs needs = {0};
    if (plans_ahead(gpu, job, scan))
        needs.scratch_bytes = (scan.blocks + 1) * sizeof(struct cp_cut);
    if (blocks > 1 && blocks <= INT32_MAX)
        needs.state_bytes[CP_STATE_TILES] =
            sizeof(struct cp_tile_state) + (size_t)cp_tile_mailboxes((uint32_t)blocks) * CP_TILE_MAILBOX_BYTES;
    return needs;
}

/* The kernels find only the greatest of signed integers or of floats. Flipped bits give the other orders. */
static void set_flips(struct cp_tile_params *params, const struct cp_job *job)
{
    const uint64_t top = UINT64_C(1) << (8 * number_size(job) - 1);
    const uint64_t reverse = job->op == CUDAPRIMS_MIN ? ~UINT64_C(0) : 0;
    if (is_float(job)) {
        params->value_flip = reverse & top;
        params->scanned_flip = reverse & cp_fold_signs(value_size(job));
        return;
    }
    /* Narrower unsigned values are in order as they are. */
    params->value_flip = reverse ^ (params->sink.kind == CP_UNSIGNED && value_size(job) >= 4 ? top : 0);
    params->scanned_flip = params->value_flip;
    params->source.map.flip = params->source.size < 4 ? reverse : params->value_flip;
}

static unsigned vector_shift(unsigned bytes)
{
    return (unsigned)__builtin_ctz(bytes / 16);
}

/* Far enough to hide the slowest reads; much further ahead, lines are evicted before their use. */
static uint32_t tiles_ahead(const struct cp_gpu *gpu, const struct cp_job *job, struct shape shape)
{
    const uint64_t tile_bytes = (uint64_t)CP_TILE_THREADS * shape.run_items * value_size(job);
    return (uint32_t)cp_divide_up(gpu->cache_bytes / (is_segmented(job) ? 8 : 12), tile_bytes);
}

static cudaprims_status launch(const struct cp_call *call, const struct cp_job *job, enum cp_kernel kernel,
                               struct shape shape, struct cp_cut *cuts)
{
    const double items = (double)job->segments.items;
    struct cp_tile_params params = {
        .source = cp_fold_source(call, job),
        .sink = cp_fold_sink(job),
        .scanned = job->out,
        .state = call->state[CP_STATE_TILES],
        .cuts = cuts,
        .tiles = (uint32_t)shape.blocks,
        .tiles_ahead = tiles_ahead(call->gpu, job, shape),
        .share_items = shape.share_span * items / (items + (double)job->segments.count * shape.end_span + 1),
        .run_items = shape.run_items,
        .in_shift = vector_shift(shape.run_items * cp_type_of(job->in_type).size),
        .slot_shift = vector_shift(shape.run_items * value_size(job)),
        .share_span = shape.share_span,
        .end_span = shape.end_span,
    };
    set_flips(&params, job);
    if (cuts) {
        const unsigned blocks = params.tiles / (CP_PLAN_THREADS / CP_PLAN_LANES) + 1;
        CP_TRY(cp_call_launch(call, CP_KERNEL_plan_cuts, blocks, &params));
    }
    if (shape.few_threads)
        return cp_call_launch_shape(call, kernel, (struct cp_shape){params.tiles, shape.few_threads, 0}, &params);
    return cp_call_launch(call, kernel, params.tiles, &params);
}

cudaprims_status cp_fold_tiled_launch(const struct cp_call *call, const struct cp_job *job)
{
    const enum algebra algebra = algebra_of(job);
    const struct shape scan = scan_shape(call->gpu, job);
    const struct shape reduction = reduction_shape(call->gpu, job);
    const enum cp_kernel reducer = (reduction.few_threads ? few_kernels : walk_kernels)[algebra];
    if (!scan.blocks)
        return launch(call, job, reducer, reduction, NULL);
    if (scan.blocks > INT32_MAX)
        return cp_fail(CUDAPRIMS_ERROR_ARGUMENT, "count and segments are more than a GPU can scan in one call");

    const enum cp_kernel kernel = scan_kernels[is_segmented(job)][algebra];
    const bool plans = plans_ahead(call->gpu, job, scan);
    /* The totals come first, as the scan may be in place. */
    if (reduction.blocks)
        CP_TRY(launch(call, job, reducer, reduction, NULL));
    return launch(call, job, kernel, scan, plans ? call->scratch : NULL);
}
