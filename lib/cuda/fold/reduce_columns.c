/* Plans reductions by strips of columns: the shape of a tile, and the ranges that the blocks walk. */
#include "backend.h"
#include "cuda/fold/columns.h"
#include "cuda/fold/fold.h"
#include "cuda/packed_offsets.h"
#include "error.h"

static const enum cp_kernel kernels[] = {CP_MONOIDS(CP_KERNEL_OF, reduce_columns)};

/* With gaps, each segment would need a skew of its own. */
static struct cp_column_format format_of(const struct cp_job *job)
{
    return (struct cp_column_format){.size = cp_type_of(job->in_type).size, .is_skewed = !job->segments.ends};
}

static unsigned tile_bytes(const struct cp_gpu *gpu)
{
    const size_t share = gpu->shared_per_multiprocessor / (cp_holds_large_tiles(gpu) ? CP_STRIP_BLOCKS : 2);
    return (unsigned)cp_min(share - cp_reserved_shared_bytes(gpu) - CP_STRIP_STATIC_BYTES, CP_STRIP_TILE_BYTES);
}

static uint64_t wave_of(const struct cp_gpu *gpu)
{
    return cp_resident_blocks(gpu, CP_STRIP_BLOCKS, tile_bytes(gpu) + CP_STRIP_STATIC_BYTES);
}

/* A skew takes up to a vector. */
static unsigned fitting_rows(const struct cp_gpu *gpu, const struct cp_job *job, unsigned columns)
{
    return (tile_bytes(gpu) - 16) / cp_column_pitch(job, columns, format_of(job));
}

/* Strips are as wide as the block, so that few lines of the cache are shared by two. If the rows are so few that most
 * of such a tile would be empty, it takes them all, and several columns for each thread. */
static unsigned columns_of(const struct cp_gpu *gpu, const struct cp_job *job)
{
    const unsigned size = format_of(job).size;
    const uint64_t room = (tile_bytes(gpu) - 16) / (job->segments.items + job->segments.count + 1);
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): types, and so their sizes, are checked */
    const uint64_t fitting = (room - cp_min(room, CP_COLUMN_SECTOR_BYTES)) / size / CP_STRIP_THREADS;
    const uint64_t wanted = job->width / wave_of(gpu) / CP_STRIP_THREADS;
    const uint64_t strips = cp_divide_up(job->width, cp_max(cp_min(fitting, wanted), 1) * CP_STRIP_THREADS);
    const uint64_t step = CP_COLUMN_SECTOR_BYTES / size;
    return (unsigned)cp_min(cp_divide_up(cp_divide_up(job->width, strips), step) * step, job->width);
}

/* The fewest ranges whose blocks fill 7/8 of their waves, up to the `most`. */
static uint64_t ranges_to_fill(uint64_t wave, uint64_t strips, uint64_t most)
{
    uint64_t ranges = cp_max(wave / strips, 1);
    while (ranges < most && (wave - ranges * strips % wave) % wave > ranges * strips / 7)
        ranges++;
    return cp_max(cp_min(ranges, most), 1);
}

static struct cp_column_shape shape_of(const struct cp_gpu *gpu, const struct cp_job *job)
{
    /* A thread reduces so many rows sooner than a look-back would end. */
    enum { SHORTEST_RUN = 15 };
    const unsigned columns = columns_of(gpu, job), runs = (unsigned)cp_max(CP_STRIP_THREADS / columns, 1);
    const uint64_t strips = cp_divide_up(job->width, columns);
    const uint64_t length = cp_max(job->segments.items + job->segments.count * CP_WALK_END_WEIGHT, 1);
    uint64_t ranges = 1;
    if (columns <= CP_STRIP_THREADS) {
        const uint64_t by_state = cp_column_most_state_bytes(gpu) / cp_column_status_bytes(job) / strips / columns;
        const uint64_t most = cp_min(cp_divide_up(length, (uint64_t)runs * SHORTEST_RUN), by_state);
        ranges = cp_max(ranges_to_fill(wave_of(gpu), strips, most), cp_divide_up(length, INT32_MAX));
    }
    const uint64_t range_length = cp_divide_up(length, ranges);
    /* Runs of an odd length start in different banks of shared memory. */
    const unsigned longest = fitting_rows(gpu, job, columns) / runs;
    const unsigned run_rows = (unsigned)cp_min(runs > 1 ? (longest - 1) | 1 : longest, (range_length / runs + 2) | 1);
    return (struct cp_column_shape){
        .columns = columns,
        .runs = runs,
        .run_rows = run_rows,
        .alignment = 1,
        .path = {(uint32_t)range_length, CP_WALK_END_WEIGHT},
        .strips = strips,
        .ranges = ranges,
    };
}

static uint64_t statuses_of(const struct cp_job *job, struct cp_column_shape shape)
{
    if (shape.ranges == 1 || !cp_column_shape_is_possible(shape))
        return 0;
    return cp_divide_up(shape.ranges * shape.strips * shape.columns * cp_column_status_bytes(job),
                        CP_TILE_STATUS_BYTES);
}

size_t cp_reduce_columns_state_bytes(const struct cp_gpu *gpu, const struct cp_job *job)
{
    return sizeof(struct cp_look_back_state) + statuses_of(job, shape_of(gpu, job)) * CP_TILE_STATUS_BYTES;
}

cudaprims_status cp_reduce_packed_columns(const struct cp_call *call, const struct cp_job *job,
                                          const struct cp_segments *packed)
{
    const struct cp_column_shape shape = shape_of(call->gpu, job);
    CP_TRY(cp_column_check_shape(shape));
    struct cp_column_params params = cp_column_params_of(call, job, packed, shape, statuses_of(job, shape));
    params.in = cp_column_layout_of(job, shape, format_of(job), CP_STRIP_THREADS, job->in, job->in);
    const struct cp_shape grid = {(unsigned)(shape.strips * shape.ranges), CP_STRIP_THREADS, tile_bytes(call->gpu)};
    return cp_call_launch_shape(call, kernels[cp_fold_monoid(job)], grid, &params);
}

struct cp_needs cp_reduce_columns_needs(const struct cp_gpu *gpu, const struct cp_job *job)
{
    struct cp_carver carver = {nullptr, CP_SCRATCH_ALIGNMENT, 0};
    cp_packed_segments(&job->segments, &carver);
    struct cp_needs needs = {.scratch_bytes = carver.bytes};
    needs.state_bytes[CP_STATE_TILES] =
        cp_max(cp_reduce_columns_state_bytes(gpu, job), cp_pack_offsets_state_bytes(gpu, &job->segments));
    return needs;
}

cudaprims_status cp_reduce_columns_launch(const struct cp_call *call, const struct cp_job *job)
{
    struct cp_carver carver = {call->scratch, CP_SCRATCH_ALIGNMENT, 0};
    const struct cp_segments packed = cp_packed_segments(&job->segments, &carver);
    CP_TRY(cp_pack_offsets(call, &job->segments, &packed));
    return cp_reduce_packed_columns(call, job, &packed);
}
