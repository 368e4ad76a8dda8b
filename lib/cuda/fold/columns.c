/* Describes a tile of columns to the kernels. */
#include "cuda/fold/columns.h"
#include "error.h"

/* As cp_column_layout has it. Where the divisor is 1, the quotient is not used. */
static uint32_t reciprocal(unsigned divisor)
{
    return (uint32_t)cp_divide_up(UINT64_C(1) << 32, divisor);
}

unsigned cp_column_pitch(const struct cp_job *job, unsigned columns, struct cp_column_format format)
{
    const unsigned used = columns * format.size;
    if (!format.is_skewed || columns == job->width)
        return used;
    /* No two rows of a strip may share a vector. */
    return used + 15 + (unsigned)((job->width * format.size - used - 15) % 16);
}

struct cp_column_layout cp_column_layout_of(const struct cp_job *job, struct cp_column_shape shape,
                                            struct cp_column_format format, unsigned threads, const void *array,
                                            const void *skewed_like)
{
    const unsigned pitch = cp_column_pitch(job, shape.columns, format), run_bytes = shape.run_rows * pitch;
    const uint64_t row_bytes = job->width * format.size;
    const uint64_t boundaries =
        (uintptr_t)array | row_bytes * shape.alignment | (shape.strips > 1 ? shape.columns * format.size : 0);
    const uintptr_t mismatch = format.is_skewed ? (uintptr_t)array - (uintptr_t)skewed_like : boundaries;
    const unsigned unit = mismatch % 16 ? 1U << __builtin_ctzll(boundaries | mismatch | 4) : 16;
    const unsigned row_vectors = (unsigned)cp_max(cp_divide_up(pitch, 16), 2);
    return (struct cp_column_layout){
        .row_bytes = row_bytes,
        .skew_mask = format.is_skewed ? 15 : 0,
        .skew_base = (uint32_t)(uintptr_t)skewed_like,
        .pitch = pitch,
        .run_stride = run_bytes + format.padding,
        .padding = format.padding,
        .per_pitch = reciprocal(pitch),
        .per_run_bytes = reciprocal(run_bytes),
        .unit = unit,
        .row_vectors = row_vectors,
        .per_row_vectors = reciprocal(row_vectors),
        .rows_at_once = (uint32_t)cp_max(threads * unit / pitch, 1),
    };
}

struct cp_column_params cp_column_params_of(const struct cp_call *call, const struct cp_job *job,
                                            const struct cp_segments *packed, struct cp_column_shape shape,
                                            uint64_t state_statuses)
{
    struct cp_column_params params = {
        .tile = cp_fold_tile_params(call, job),
        .given = job->segments,
        .width = job->width,
        .strips = (uint32_t)shape.strips,
        .columns = shape.columns,
        .runs = shape.runs,
        .per_run_rows = reciprocal(shape.run_rows),
        .alignment = shape.alignment,
        .state_statuses = (uint32_t)state_statuses,
    };
    params.statuses = params.tile.state + 1;
    params.tile.source.segments = *packed;
    params.tile.tiles = (uint32_t)shape.ranges;
    params.tile.layout.run_items = shape.run_rows;
    params.tile.path = shape.path;
    return params;
}

/* A job that is only sized may stand for a product of floats, whose carry is scaled. */
unsigned cp_column_status_bytes(const struct cp_job *job)
{
    const enum cp_monoid monoid = cp_fold_monoid(job);
    const bool is_scaled = monoid == CP_MONOID_sum_f64 || monoid == CP_MONOID_product_f64 ||
                           (!job->in && cp_type_of(job->in_type).kind == CP_FLOAT);
    return CP_COLUMN_STATUS_BYTES(is_scaled, monoid >= CP_MONOID_argmax_i32);
}

cudaprims_status cp_column_check_shape(struct cp_column_shape shape)
{
    if (!cp_column_shape_is_possible(shape))
        return cp_fail(CUDAPRIMS_ERROR_ARGUMENT, "count, segments and width are more than a GPU can take in one call");
    return CUDAPRIMS_OK;
}
