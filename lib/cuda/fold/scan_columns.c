/* Plans scans by strips of columns: the shape of a tile, and how it lies in shared memory. */
#include "backend.h"
#include "cuda/fold/columns.h"
#include "cuda/fold/fold.h"
#include "cuda/packed_offsets.h"
#include "error.h"

enum {
    LINE_BYTES = 128, /* of the cache, and of the banks of shared memory */
    END_WEIGHT = 1    /* a segment's end is a row of results */
};

static const enum cp_kernel kernels[] = {CP_INTEGER_MONOIDS(CP_KERNEL_OF, scan_columns)
                                             CP_FLOAT_MONOIDS(CP_KERNEL_OF, scan_columns)};

static unsigned in_size(const struct cp_job *job)
{
    return cp_type_of(job->in_type).size;
}

/* Results take their items' places in the tile if they have the same size. Otherwise they have this many
 * bytes of their own. */
static unsigned own_out_size(const struct cp_job *job)
{
    return cp_fold_value_size(job) != in_size(job) ? cp_fold_value_size(job) : 0;
}

static uint64_t round_up(uint64_t number, uint64_t step)
{
    return cp_divide_up(number, step) * step;
}

static uint64_t path_length(const struct cp_job *job)
{
    return job->segments.items + job->segments.count * END_WEIGHT;
}

static uint64_t tiles_of(struct cp_column_shape shape)
{
    return shape.strips * shape.ranges;
}

/* Rows of a strip that do not start with a vector are skewed, unless gaps would give each segment a skew of its own. */
static bool is_skewed(const struct cp_job *job, uint64_t strips, unsigned size)
{
    return strips > 1 && !job->segments.ends && job->width * size % 16;
}

/* The runs of neighbouring threads start a row apart in the banks, as nearly as whole vectors allow. */
static struct cp_column_format format_of(const struct cp_job *job, struct cp_column_shape shape, unsigned size)
{
    struct cp_column_format format = {.size = size, .is_skewed = is_skewed(job, shape.strips, size)};
    if (shape.runs > 1 && !format.is_skewed)
        format.padding = (unsigned)round_up(shape.columns * size % LINE_BYTES, 16);
    return format;
}

/* Of a tile's numbers of that size. A skew takes up to a vector. */
static unsigned bytes_of(const struct cp_job *job, struct cp_column_shape shape, unsigned size)
{
    const struct cp_column_format format = format_of(job, shape, size);
    const uint64_t run_bytes = (uint64_t)shape.run_rows * cp_column_pitch(job, shape.columns, format) + format.padding;
    return (unsigned)round_up(shape.runs * run_bytes, 16) + (format.is_skewed ? 16 : 0);
}

static unsigned tile_bytes(const struct cp_gpu *gpu)
{
    return cp_holds_large_tiles(gpu) ? CP_COLUMN_TILE_BYTES : CP_SMALL_COLUMN_TILE_BYTES;
}

static unsigned rows_bytes(const struct cp_job *job, struct cp_column_shape shape)
{
    return bytes_of(job, shape, in_size(job)) + bytes_of(job, shape, own_out_size(job));
}

/* A bit for each row, in at most a vector for each thread. */
static unsigned head_bytes(struct cp_column_shape shape)
{
    return (unsigned)cp_divide_up(shape.runs * shape.run_rows, 128) * 16;
}

/* With the look-back's totals, of that size. A tile of a single run does not look back. */
static unsigned shared_bytes(const struct cp_job *job, struct cp_column_shape shape, unsigned total_size)
{
    return rows_bytes(job, shape) + head_bytes(shape) +
           (shape.runs > 1 ? CP_COLUMN_LEVELS * shape.columns * total_size : 0);
}

static bool fits(const struct cp_gpu *gpu, const struct cp_job *job, struct cp_column_shape shape)
{
    return shared_bytes(job, shape, sizeof(double)) <= tile_bytes(gpu);
}

/* A scan adds a run in plain numbers, so for the sake of accuracy that is no longer than in the other scans. */
static unsigned longest_run(const struct cp_job *job)
{
    return (unsigned)cp_min(CP_RUN_BYTES / cp_fold_value_size(job), CP_SEGMENTED_RUN_ITEMS);
}

static struct cp_column_shape shape_with(const struct cp_job *job, unsigned columns, unsigned runs, unsigned run_rows)
{
    struct cp_column_shape shape = {columns, runs, run_rows, .alignment = 1,
                                    .strips = cp_divide_up(job->width, columns)};
    /* A tile of whole rows with no gaps is one stretch of memory. It is moved in vectors, if it starts with one. */
    const uint64_t row_bytes = job->width * cp_min(in_size(job), cp_fold_value_size(job));
    if (shape.strips == 1 && runs > 1 && !job->segments.ends)
        while (shape.alignment * row_bytes % 16)
            shape.alignment *= 2;
    /* A range starts at an unaligned row, and a head may follow its last. */
    shape.path = (struct cp_merge_path){runs * run_rows - shape.alignment - END_WEIGHT, END_WEIGHT};
    shape.ranges = cp_divide_up(path_length(job), shape.path.range_length);
    return shape;
}

/* A run for each thread, as long as fits. */
static struct cp_column_shape tall_tiles(const struct cp_gpu *gpu, const struct cp_job *job, unsigned columns,
                                         uint64_t enough_tiles)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): the width is at least 1 */
    struct cp_column_shape shape = shape_with(job, columns, CP_TILE_THREADS / columns, longest_run(job));
    /* Of many runs, a few are less of a loss than a chunk of each. */
    const struct cp_column_shape fewer = shape_with(job, columns, shape.runs - shape.runs / 32, shape.run_rows);
    if (!fits(gpu, job, shape) && fits(gpu, job, fewer))
        shape = fewer;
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
static struct cp_column_shape flat_tiles(const struct cp_gpu *gpu, const struct cp_job *job, uint64_t enough_tiles)
{
    const uint64_t rows = path_length(job) + 1 + END_WEIGHT;
    /* A skew widens a row of items, and one of results, by less than a sector each. A line is left for the rest. */
    const uint64_t room = (tile_bytes(gpu) - LINE_BYTES) / rows;
    const uint64_t spare = own_out_size(job) ? 2 * CP_COLUMN_SECTOR_BYTES : CP_COLUMN_SECTOR_BYTES;
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): types, and so their sizes, are checked */
    const uint64_t fitting = (room - cp_min(room, spare)) / (in_size(job) + own_out_size(job)) / 32 * 32;
    if (cp_min(fitting, job->width) <= CP_STRIP_COLUMNS || job->segments.items > longest_run(job))
        return (struct cp_column_shape){0};
    const uint64_t most = fitting < CP_TILE_THREADS ? fitting : fitting / CP_TILE_THREADS * CP_TILE_THREADS;
    const uint64_t wanted = round_up(cp_divide_up(job->width, enough_tiles), CP_TILE_THREADS);
    return shape_with(job, (unsigned)cp_min(cp_min(most, wanted), job->width), 1, (unsigned)rows);
}

/* The fewer tiles, the fuller they are. Each column adds to the look-back's traffic, which for this many would be about
 * that of the items. */
static double cost_of(struct cp_column_shape shape)
{
    enum { COLUMNS_PER_TILE_OF_TRAFFIC = 256 };
    return (double)shape.strips * (double)shape.ranges * (COLUMNS_PER_TILE_OF_TRAFFIC + shape.columns);
}

static struct cp_column_shape shape_of(const struct cp_gpu *gpu, const struct cp_job *job)
{
    /* A small array is done sooner in small tiles, until there are two for each multiprocessor. */
    const uint64_t enough_tiles = 2 * (uint64_t)gpu->multiprocessors;
    struct cp_column_shape best = flat_tiles(gpu, job, enough_tiles);
    if (best.columns)
        return best;
    /* In the wider of items and results, a strip is whole sectors, and about a cache line or more where its columns
     * allow. In the narrower it is whole vectors. Skewed rows start anywhere, and finer steps fill their tiles better.
     */
    const uint64_t wider = cp_max(in_size(job), own_out_size(job));
    const uint64_t aligned = cp_max(cp_divide_up(CP_COLUMN_SECTOR_BYTES, wider), cp_divide_up(16, in_size(job)));
    const uint64_t step = is_skewed(job, 2, (unsigned)wider) ? 4 : aligned;
    for (uint64_t most = cp_min(cp_divide_up(LINE_BYTES, wider), CP_STRIP_COLUMNS); most <= CP_STRIP_COLUMNS;
         most += step) {
        const uint64_t even = round_up(cp_divide_up(job->width, cp_divide_up(job->width, most)), step);
        const struct cp_column_shape shape = tall_tiles(gpu, job, (unsigned)cp_min(even, job->width), 0);
        if (!best.columns || (fits(gpu, job, shape) && cost_of(shape) < cost_of(best)))
            best = shape;
    }
    return tall_tiles(gpu, job, best.columns, enough_tiles);
}

static uint64_t wave_of(const struct cp_gpu *gpu, unsigned number_size)
{
    return cp_resident_blocks(gpu, CP_COLUMN_BLOCKS(number_size), tile_bytes(gpu) + CP_COLUMN_STATIC_BYTES);
}

struct plan {
    struct cp_job job; /* without the empty segments, if it `drops_empty` ones */
    bool drops_empty;
    struct cp_column_shape shape;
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
    return job->width > 1 && job->segments.count > cp_max(job->segments.items, 1);
}

/* Where the statuses are too many for the handle's state, they go to the workspace. The call then moves so much that
 * one more launch is not noticed. */
static void lay_out_statuses(struct plan *plan, const struct cp_gpu *gpu, struct cp_carver *carver)
{
    if (plan->shape.ranges <= 1 || !cp_column_shape_is_possible(plan->shape))
        return;
    const uint64_t bytes = tiles_of(plan->shape) * plan->shape.columns * cp_column_status_bytes(&plan->job);
    if (bytes <= cp_column_most_state_bytes(gpu)) {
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
    if (job->segments.layout == CP_OFFSETS && plan.shape.ranges > 1 &&
        tiles_of(plan.shape) > 2 * wave_of(gpu, sizeof(float)))
        plan.coords = cp_carve(&carver, plan.shape.ranges + 1, sizeof *plan.coords);
    lay_out_statuses(&plan, gpu, &carver);
    plan.scratch_bytes = carver.bytes;
    return plan;
}

/* The totals come first, as the scan may be in place. Those of a float sum are picked from its results. */
static bool reduces_first(const struct cp_job *job)
{
    return job->total && !cp_op_adds_floats(job->op, cp_type_of(job->out_type).kind);
}

struct cp_needs cp_scan_columns_needs(const struct cp_gpu *gpu, const struct cp_job *job)
{
    const struct plan plan = plan_of(gpu, job, job->total, nullptr);
    struct cp_needs needs = {.scratch_bytes = plan.scratch_bytes};
    /* A workspace that is sized without totals must serve with them too. */
    if (has_idle_ends(job))
        needs.scratch_bytes = cp_max(needs.scratch_bytes, plan_of(gpu, job, true, nullptr).scratch_bytes);
    size_t first_kernels = plan.drops_empty ? cp_drop_empty_state_bytes(gpu, &job->segments)
                                            : cp_pack_offsets_state_bytes(gpu, &job->segments);
    if (reduces_first(job))
        first_kernels = cp_max(first_kernels, cp_reduce_columns_state_bytes(gpu, job));
    if (cp_column_shape_is_possible(plan.shape))
        needs.state_bytes[CP_STATE_TILES] =
            cp_max(sizeof(struct cp_look_back_state) + plan.state_statuses * CP_TILE_STATUS_BYTES, first_kernels);
    return needs;
}

static struct cp_column_params params_of(const struct cp_call *call, const struct plan *plan)
{
    const struct cp_job *job = &plan->job;
    const struct cp_column_shape shape = plan->shape;
    struct cp_column_params params = cp_column_params_of(call, job, &plan->packed, shape, plan->state_statuses);
    params.in = cp_column_layout_of(job, shape, format_of(job, shape, in_size(job)), CP_TILE_THREADS, job->in, job->in);
    params.out = cp_column_layout_of(job, shape, format_of(job, shape, cp_fold_value_size(job)), CP_TILE_THREADS,
                                     job->out, own_out_size(job) ? job->out : job->in);
    params.out.start = own_out_size(job) ? bytes_of(job, shape, in_size(job)) : 0;
    params.heads = rows_bytes(job, shape);
    params.earlier = params.heads + head_bytes(shape);
    if (plan->scratch_statuses)
        params.statuses = plan->scratch_statuses;
    params.tile.coords = plan->coords;
    /* A tile prefetches only if it takes no search to say where later rows are. */
    if (plan->coords || job->segments.layout != CP_OFFSETS)
        params.tile.tiles_ahead = (uint32_t)(cp_prefetch_distance(call->gpu) / tile_bytes(call->gpu) / shape.strips);
    return params;
}

cudaprims_status cp_scan_columns_launch(const struct cp_call *call, const struct cp_job *job)
{
    const struct plan plan = plan_of(call->gpu, job, job->total, call->scratch);
    CP_TRY(cp_column_check_shape(plan.shape));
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

    if (reduces_first(job))
        CP_TRY(cp_reduce_packed_columns(call, job, &plan.packed));
    const struct cp_shape grid = {(unsigned)cp_min(tiles_of(plan.shape), wave_of(call->gpu, cp_fold_number_size(job))),
                                  CP_TILE_THREADS, shared_bytes(job, plan.shape, cp_column_status_bytes(job) / 2)};
    return cp_call_launch_shape(call, kernels[cp_fold_monoid(job)], grid, &params);
}
