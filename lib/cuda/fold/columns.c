/* Plans folds by strips of columns: the shape of a tile, and how it lies in shared memory. */
#include "backend.h"
#include "cuda/fold/describe.h"
#include "cuda/fold/fold.h"
#include "cuda/packed_offsets.h"
#include "error.h"

enum {
    LINE_BYTES = 128,  /* of the cache, and of the banks of shared memory */
    SECTOR_BYTES = 32, /* the least that the cache moves */
    END_WEIGHT = 1     /* a segment's end is a row of results */
};

static const enum cp_kernel scan_kernels[] = {CP_INTEGER_MONOIDS(CP_KERNEL_OF, scan_columns)
                                                  CP_FLOAT_MONOIDS(CP_KERNEL_OF, scan_columns)};
static const enum cp_kernel reduce_kernels[] = {CP_MONOIDS(CP_KERNEL_OF, reduce_columns)};

/* It depends on no address, and so neither do the bits of a result. */
struct shape {
    unsigned columns, runs, run_rows;
    unsigned alignment, range_length;
    uint64_t strips, ranges;
};

static unsigned in_size(const struct cp_job *job)
{
    return cp_type_of(job->in_type).size;
}

/* A scan's results take their items' places in the tile if they have the same size. Otherwise they have this many
 * bytes of their own. */
static unsigned own_out_size(const struct cp_job *job)
{
    return job->task == CP_SCAN && cp_fold_value_size(job) != in_size(job) ? cp_fold_value_size(job) : 0;
}

static uint64_t round_up(uint64_t number, uint64_t step)
{
    return cp_divide_up(number, step) * step;
}

static uint64_t path_length(const struct cp_job *job)
{
    return job->segments.items + job->segments.count * END_WEIGHT;
}

static uint64_t tiles_of(struct shape shape)
{
    return shape.strips * shape.ranges;
}

/* The runs of neighbouring threads start a row apart in the banks, as nearly as whole vectors allow. */
static unsigned run_stride(struct shape shape, unsigned size)
{
    const unsigned pitch = shape.columns * size;
    return (unsigned)(round_up((uint64_t)shape.run_rows * pitch, 16) +
                      (shape.runs > 1 ? round_up(pitch % LINE_BYTES, 16) : 0));
}

static unsigned tile_bytes(const struct cp_gpu *gpu)
{
    return cp_holds_large_tiles(gpu) ? CP_COLUMN_TILE_BYTES : CP_SMALL_COLUMN_TILE_BYTES;
}

static bool fits(const struct cp_gpu *gpu, const struct cp_job *job, struct shape shape)
{
    return shape.runs * (run_stride(shape, in_size(job)) + run_stride(shape, own_out_size(job))) <= tile_bytes(gpu) &&
           shape.runs * shape.run_rows <= CP_COLUMN_TILE_ROWS;
}

/* A scan adds a run in plain numbers, so for the sake of accuracy that is no longer than in the other scans. */
static unsigned longest_run(const struct cp_job *job)
{
    return job->task == CP_SCAN ? (unsigned)cp_min(CP_RUN_BYTES / cp_fold_value_size(job), CP_SEGMENTED_RUN_ITEMS)
                                : CP_RUN_BYTES;
}

static struct shape shape_with(const struct cp_job *job, unsigned columns, unsigned runs, unsigned run_rows)
{
    struct shape shape = {columns, runs, run_rows, .alignment = 1, .strips = cp_divide_up(job->width, columns)};
    /* A tile of whole rows with no gaps is one stretch of memory. It is moved in vectors, if it starts with one. */
    const uint64_t row_bytes = job->width * cp_min(in_size(job), cp_fold_value_size(job));
    if (shape.strips == 1 && runs > 1 && !job->segments.ends)
        while (shape.alignment * row_bytes % 16)
            shape.alignment *= 2;
    /* A range starts at an unaligned row, and a head may follow its last. */
    shape.range_length = runs * run_rows - shape.alignment - END_WEIGHT;
    shape.ranges = cp_divide_up(path_length(job), shape.range_length);
    return shape;
}

/* A run for each thread, as long as fits. */
static struct shape tall_tiles(const struct cp_gpu *gpu, const struct cp_job *job, unsigned columns,
                               uint64_t enough_tiles)
{
    struct shape shape = shape_with(job, columns, CP_TILE_THREADS / columns, longest_run(job));
    while (shape.run_rows > CP_CHUNK_ITEMS && (!fits(gpu, job, shape) || tiles_of(shape) < enough_tiles))
        shape = shape_with(job, columns, shape.runs, shape.run_rows - CP_CHUNK_ITEMS);
    /* A small tile has no room for a chunk of items and of wider results in every thread. Two runs of a strip that is
     * a cache line wide always fit. */
    while (shape.runs > 2 && !fits(gpu, job, shape))
        shape = shape_with(job, columns, shape.runs - 1, shape.run_rows);
    return shape;
}

/* A few long rows would leave such tiles nearly empty. So a tile takes all the rows, as one run, of as many columns as
 * fit. Returns no columns if most threads would have none. */
static struct shape flat_tiles(const struct cp_gpu *gpu, const struct cp_job *job, uint64_t enough_tiles)
{
    const uint64_t rows = path_length(job) + 1 + END_WEIGHT;
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): types, and so their sizes, are checked */
    const uint64_t fitting = tile_bytes(gpu) / rows / (in_size(job) + own_out_size(job)) / 32 * 32;
    if (cp_min(fitting, job->width) <= CP_STRIP_COLUMNS || job->segments.items > longest_run(job))
        return (struct shape){0};
    const uint64_t most = fitting < CP_TILE_THREADS ? fitting : fitting / CP_TILE_THREADS * CP_TILE_THREADS;
    const uint64_t wanted = round_up(cp_divide_up(job->width, enough_tiles), CP_TILE_THREADS);
    return shape_with(job, (unsigned)cp_min(cp_min(most, wanted), job->width), 1, (unsigned)rows);
}

/* The fewer tiles, the fuller they are. Each column adds to the look-back's traffic, which for this many would be about
 * that of the items. */
static double cost_of(struct shape shape)
{
    enum { COLUMNS_PER_TILE_OF_TRAFFIC = 256 };
    return (double)shape.strips * (double)shape.ranges * (COLUMNS_PER_TILE_OF_TRAFFIC + shape.columns);
}

static struct shape shape_of(const struct cp_gpu *gpu, const struct cp_job *job)
{
    /* A small array is done sooner in small tiles, until there are two for each multiprocessor. */
    const uint64_t enough_tiles = 2 * (uint64_t)gpu->multiprocessors;
    struct shape best = flat_tiles(gpu, job, enough_tiles);
    if (best.columns)
        return best;
    /* In the wider of items and results, a strip is whole sectors, and about a cache line or more where its columns
     * allow. In the narrower it is whole vectors. */
    const uint64_t wider = cp_max(in_size(job), own_out_size(job));
    const uint64_t step = cp_max(cp_divide_up(SECTOR_BYTES, wider), cp_divide_up(16, in_size(job)));
    for (uint64_t most = cp_min(cp_divide_up(LINE_BYTES, wider), CP_STRIP_COLUMNS); most <= CP_STRIP_COLUMNS;
         most += step) {
        const uint64_t even = round_up(cp_divide_up(job->width, cp_divide_up(job->width, most)), step);
        const struct shape shape = tall_tiles(gpu, job, (unsigned)cp_min(even, job->width), 0);
        if (!best.columns || (fits(gpu, job, shape) && cost_of(shape) < cost_of(best)))
            best = shape;
    }
    return tall_tiles(gpu, job, best.columns, enough_tiles);
}

static uint64_t wave_of(const struct cp_gpu *gpu)
{
    return cp_resident_blocks(gpu, CP_COLUMN_BLOCKS, tile_bytes(gpu) + CP_COLUMN_STATIC_BYTES);
}

struct plan {
    struct cp_job job; /* without the empty segments, if it `drops_empty` ones */
    bool drops_empty;
    struct shape shape;
    struct cp_segments packed;
    struct cp_merge_path_coord *coords; /* NULL if each tile searches for its own */
    uint64_t state_statuses;            /* in units of CP_TILE_STATUS_BYTES; 0 if they are in the scratch */
    void *scratch_statuses;
    size_t scratch_status_bytes;
    size_t scratch_bytes;
};

/* A segment's end costs as much time and state as a row, however wide. That is fair if it has a row of results. In a
 * scan without totals it has none, so there ends must not outnumber the rows. */
static bool has_idle_ends(const struct cp_job *job)
{
    return job->task == CP_SCAN && job->width > 1 && job->segments.count > cp_max(job->segments.items, 1);
}

/* A job that is only sized may stand for a product of floats, whose carry is scaled. */
static unsigned carry_status_bytes(const struct cp_job *job)
{
    const enum cp_monoid monoid = cp_fold_monoid(job);
    const bool is_scaled = monoid == CP_MONOID_sum_f64 || monoid == CP_MONOID_product_f64 ||
                           (!job->in && cp_type_of(job->in_type).kind == CP_FLOAT);
    return CP_COLUMN_STATUS_BYTES(is_scaled, monoid >= CP_MONOID_argmax_i32);
}

static bool is_possible(struct shape shape)
{
    return shape.strips <= INT32_MAX / shape.ranges;
}

/* Statuses in the handle's state need no clearing, but the caller can neither see nor free that memory. So beyond a
 * quarter of the L2 cache they go to the workspace. The call then moves so much that one more launch is not noticed. */
static void lay_out_statuses(struct plan *plan, const struct cp_gpu *gpu, struct cp_carver *carver)
{
    if (plan->shape.ranges <= 1 || !is_possible(plan->shape))
        return;
    const uint64_t bytes = tiles_of(plan->shape) * plan->shape.columns * carry_status_bytes(&plan->job);
    if (bytes <= gpu->cache_bytes / 4) {
        plan->state_statuses = cp_divide_up(bytes, CP_TILE_STATUS_BYTES);
    } else {
        plan->scratch_statuses = cp_carve(carver, bytes, 1);
        plan->scratch_status_bytes = bytes;
    }
}

static struct plan plan_of(const struct cp_gpu *gpu, const struct cp_job *given, bool has_totals, void *scratch)
{
    struct cp_carver carver = {scratch, CP_SCRATCH_ALIGNMENT, 0};
    struct plan plan = {.job = *given};
    const struct cp_job *job = &plan.job;
    if (has_idle_ends(given) && !has_totals) {
        plan.drops_empty = given->segments.layout == CP_OFFSETS;
        if (plan.drops_empty)
            plan.job.segments = cp_nonempty_segments(&given->segments, &carver);
        else
            plan.job.segments.count = 1; /* of rows that are all empty */
    }
    plan.shape = shape_of(gpu, job);
    plan.packed = cp_packed_segments(&job->segments, &carver);
    /* A partition kernel costs a launch, which is less than two searches by each block. */
    if (job->segments.layout == CP_OFFSETS && plan.shape.ranges > 1 && tiles_of(plan.shape) > 2 * wave_of(gpu))
        plan.coords = cp_carve(&carver, plan.shape.ranges + 1, sizeof *plan.coords);
    lay_out_statuses(&plan, gpu, &carver);
    plan.scratch_bytes = carver.bytes;
    return plan;
}

struct cp_needs cp_fold_columns_needs(const struct cp_gpu *gpu, const struct cp_job *job)
{
    const struct plan plan = plan_of(gpu, job, job->total, nullptr);
    struct cp_needs needs = {.scratch_bytes = plan.scratch_bytes};
    /* A workspace that is sized without totals must serve with them too. */
    if (has_idle_ends(job))
        needs.scratch_bytes = cp_max(needs.scratch_bytes, plan_of(gpu, job, true, nullptr).scratch_bytes);
    const size_t first_kernels = plan.drops_empty ? cp_drop_empty_state_bytes(gpu, &job->segments)
                                                  : cp_pack_offsets_state_bytes(gpu, &job->segments);
    if (is_possible(plan.shape))
        needs.state_bytes[CP_STATE_TILES] =
            cp_max(sizeof(struct cp_look_back_state) + plan.state_statuses * CP_TILE_STATUS_BYTES, first_kernels);
    return needs;
}

/* As cp_column_layout has it. Where the divisor is 1, the quotient is not used. */
static uint32_t reciprocal(unsigned divisor)
{
    return (uint32_t)cp_divide_up(UINT64_C(1) << 32, divisor);
}

static struct cp_column_layout layout_of(const struct cp_job *job, struct shape shape, const void *array, unsigned size,
                                         unsigned start)
{
    const unsigned pitch = shape.columns * size, run_bytes = shape.run_rows * pitch;
    const uint64_t row_bytes = job->width * size;
    const uint64_t boundaries = (uintptr_t)array | row_bytes * shape.alignment | (shape.strips > 1 ? pitch : 0);
    const unsigned widest = 1U << __builtin_ctzll(boundaries | 16), unit = widest == 8 ? 4 : widest;
    const unsigned row_units = pitch / unit;
    return (struct cp_column_layout){
        .row_bytes = row_bytes,
        .start = start,
        .pitch = pitch,
        .run_stride = run_stride(shape, size),
        .padding = run_stride(shape, size) - run_bytes,
        .per_pitch = reciprocal(pitch),
        .per_run_bytes = reciprocal(run_bytes),
        .unit = unit,
        .rows_at_once = shape.strips > 1 ? (uint32_t)cp_max(CP_TILE_THREADS / row_units, 1) : 0,
    };
}

static struct cp_column_params params_of(const struct cp_call *call, const struct plan *plan)
{
    const struct cp_job *job = &plan->job;
    const struct shape shape = plan->shape;
    const unsigned out_start = own_out_size(job) ? shape.runs * run_stride(shape, in_size(job)) : 0;
    struct cp_column_params params = {
        .tile = cp_fold_tile_params(call, job),
        .given = job->segments,
        .in = layout_of(job, shape, job->in, in_size(job), 0),
        .out = layout_of(job, shape, job->out, cp_fold_value_size(job), out_start),
        .width = job->width,
        .statuses = plan->scratch_statuses,
        .strips = (uint32_t)shape.strips,
        .columns = shape.columns,
        .runs = shape.runs,
        .per_run_rows = reciprocal(shape.run_rows),
        .alignment = shape.alignment,
        .state_statuses = (uint32_t)plan->state_statuses,
    };
    if (!params.statuses)
        params.statuses = params.tile.state + 1;
    params.tile.source.segments = plan->packed;
    params.tile.coords = plan->coords;
    params.tile.tiles = (uint32_t)shape.ranges;
    params.tile.layout.run_items = shape.run_rows;
    params.tile.path = (struct cp_merge_path){shape.range_length, END_WEIGHT};
    /* A tile prefetches only if it takes no search to say where later rows are. */
    if (plan->coords || job->segments.layout != CP_OFFSETS)
        params.tile.tiles_ahead = (uint32_t)(cp_prefetch_distance(call->gpu) / tile_bytes(call->gpu) / shape.strips);
    return params;
}

cudaprims_status cp_fold_columns_launch(const struct cp_call *call, const struct cp_job *job)
{
    const struct plan plan = plan_of(call->gpu, job, job->total, call->scratch);
    if (!is_possible(plan.shape))
        return cp_fail(CUDAPRIMS_ERROR_ARGUMENT, "count, segments and width are more than a GPU can take in one call");
    const struct cp_column_params params = params_of(call, &plan);
    if (plan.scratch_statuses)
        CP_TRY(cp_call_clear(call, plan.scratch_statuses, plan.scratch_status_bytes));
    if (plan.drops_empty)
        CP_TRY(cp_drop_empty_segments(call, &job->segments, &plan.job.segments));
    CP_TRY(cp_pack_offsets(call, &plan.job.segments, &plan.packed));
    if (plan.coords) {
        const uint64_t blocks = cp_min(plan.shape.ranges / (CP_PARTITION_THREADS / CP_PARTITION_LANES) + 1,
                                       (uint64_t)call->gpu->multiprocessors * CP_PARTITION_BLOCKS);
        CP_TRY(cp_call_launch(call, CP_KERNEL_partition_live, (unsigned)blocks, &params.tile));
    }

    const enum cp_monoid monoid = cp_fold_monoid(job);
    const struct cp_shape grid = {(unsigned)cp_min(tiles_of(plan.shape), wave_of(call->gpu)), CP_TILE_THREADS,
                                  tile_bytes(call->gpu)};
    if (job->task != CP_SCAN)
        return cp_call_launch_shape(call, reduce_kernels[monoid], grid, &params);
    /* The totals come first, as the scan may be in place. Those of a float sum are picked from its results. */
    if (job->total && !cp_op_adds_floats(job->op, cp_type_of(job->out_type).kind))
        CP_TRY(cp_call_launch_shape(call, reduce_kernels[monoid], grid, &params));
    return cp_call_launch_shape(call, scan_kernels[monoid], grid, &params);
}
