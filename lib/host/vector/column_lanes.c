/* Scans and reductions of columns. Each lane has one column, and takes its rows in order, so a column's result does not
 * depend on the width of a vector. */
#include "host/vector/scan.h"
#include <float.h>
#include <math.h>

/* The types of a pass, as constants. */
struct form {
    enum cp_column_task task;
    cudaprims_op combine;
    unsigned in_size, size;
    enum cp_kind kind;
};

CP_SPECIALISED bool rounds(struct form form)
{
    return form.kind == CP_FLOAT && (form.combine == CUDAPRIMS_SUM || form.combine == CUDAPRIMS_PRODUCT);
}

CP_SPECIALISED vector load_row(struct form form, const char *in)
{
    if (form.in_size == form.size)
        return load(in);
#ifdef CP_HOST_AVX2
    return (vector)widen_singles(UNALIGNED(quad_f32, in));
#else
    return (vector) __builtin_convertvector(UNALIGNED(VECTOR_OF(float, 8), in), vf64);
#endif
}

CP_SPECIALISED vector displaced_lanes(struct form form, vector earlier, vector later)
{
    if (form.kind == CP_FLOAT)
        return DISPLACED(vf64, form.combine, earlier, later); // NOLINT(misc-redundant-expression): as in join()
    const vector low = form.combine == CUDAPRIMS_MIN ? later : earlier,
                 high = form.combine == CUDAPRIMS_MIN ? earlier : later;
    return form.kind == CP_SIGNED ? LANEWISE(8, i, low, <, high) : LANEWISE(8, u, low, <, high);
}

CP_SPECIALISED vector is_below_normal(vector doubles)
{
    return (vector)((vf64)float_magnitudes(CUDAPRIMS_F64, doubles) < DBL_MIN);
}

/* One vector of columns. Returns the lanes that are in doubt. */
CP_SPECIALISED vector fold_column_vector(const struct cp_column_pass *pass, struct form form, size_t column)
{
    const bool scans = form.task == CP_COLUMN_SCAN, finds = form.task == CP_COLUMN_FIND;
    const bool multiplies_floats = rounds(form) && form.combine == CUDAPRIMS_PRODUCT;
    const size_t offset = column * form.size;
    const char *in = (const char *)pass->in + column * form.in_size;
    const vector before = load((const char *)pass->before + offset);
    const vector base = scans ? load((const char *)pass->bases + offset) : before;
    vector running = before, vanished = {};
    vector best = finds ? load(pass->best_rows + column) : (vector){};
#pragma GCC unroll 2
    for (size_t row = 0; row < pass->rows; row++, in += pass->in_stride) {
        __builtin_prefetch((const void *)((uintptr_t)in + pass->ahead), 0, 2);
        const vector previous = running, items = load_row(form, in);
        if (finds) {
            const vector displaced = displaced_lanes(form, running, items);
            best = choose(displaced, splat(8, pass->first_row + row), best);
            running = choose(displaced, items, running);
        } else {
            running = join(form.combine, form.size, form.kind, running, items);
        }
        if (multiplies_floats)
            vanished |= is_below_normal(running);
        if (scans) {
            const vector result = join(form.combine, form.size, form.kind, base, pass->exclusive ? previous : running);
            UNALIGNED(vector, (char *)pass->out + row * pass->columns * form.size + offset) = result;
            if (multiplies_floats)
                vanished |= is_below_normal(result) & (vector)((vf64)base != 0);
        }
    }
    if (finds)
        UNALIGNED(vector, pass->best_rows + column) = best;
    vector doubts = {};
    if (rounds(form)) {
        /* Lanes beyond the last column have seen other numbers, and must not drift out of range. */
        const vector is_column = (vector)(LANE_NUMBERS(64) < (int64_t)(pass->columns - column));
        running = choose(is_column, running | (vanished & (vector)((vf64)before != 0)), before);
        doubts = (vector)((running & CP_F64_INFINITY) == CP_F64_INFINITY) & (running ^ before);
    }
    UNALIGNED(vector, (char *)pass->after + offset) = running;
    return doubts;
}

CP_SPECIALISED bool fold_form(const struct cp_column_pass pass, struct form form)
{
    const size_t lanes = VECTOR_BYTES / form.size, last = (pass.columns - 1) / lanes * lanes;
    vector doubts = {};
    /* The last vector of a scan spills into the next row of `out`. So it goes first, and the others overwrite that. */
    for (size_t done = 0; done <= last; done += lanes)
        doubts |= fold_column_vector(&pass, form, form.task != CP_COLUMN_SCAN ? done : done ? done - lanes : last);
    return any_bit(doubts);
}

CP_SPECIALISED bool fold_task(const struct cp_column_pass *pass, cudaprims_op combine, unsigned in_size, unsigned size,
                              enum cp_kind kind)
{
#define FOLD_FORM(task) fold_form(*pass, (struct form){task, combine, in_size, size, kind})
    const bool is_extreme = combine == CUDAPRIMS_MIN || combine == CUDAPRIMS_MAX;
    if (size == 8 && is_extreme && pass->task == CP_COLUMN_FIND)
        return FOLD_FORM(CP_COLUMN_FIND);
    return pass->task == CP_COLUMN_SCAN ? FOLD_FORM(CP_COLUMN_SCAN) : FOLD_FORM(CP_COLUMN_REDUCE);
}

CP_SPECIALISED bool fold_extremes(const struct cp_column_pass *pass, unsigned in_size, unsigned size, enum cp_kind kind)
{
    return pass->combine == CUDAPRIMS_MIN ? fold_task(pass, CUDAPRIMS_MIN, in_size, size, kind)
                                          : fold_task(pass, CUDAPRIMS_MAX, in_size, size, kind);
}

CP_SPECIALISED bool fold_lanes(const struct cp_column_pass *pass, unsigned in_size, unsigned size, bool is_float)
{
    const enum cp_kind kind = is_float ? CP_FLOAT : CP_UNSIGNED;
    if (pass->combine == CUDAPRIMS_SUM)
        return fold_task(pass, CUDAPRIMS_SUM, in_size, size, kind);
    if (pass->combine == CUDAPRIMS_PRODUCT)
        return fold_task(pass, CUDAPRIMS_PRODUCT, in_size, size, kind);
    if (!is_float && cp_type_of(pass->type).kind == CP_SIGNED)
        return fold_extremes(pass, in_size, size, CP_SIGNED);
    return fold_extremes(pass, in_size, size, kind);
}

bool CP_VECTOR(fold_columns)(const struct cp_column_pass *pass)
{
    if (pass->type == CUDAPRIMS_F64)
        return pass->reads_singles ? fold_lanes(pass, 4, 8, true) : fold_lanes(pass, 8, 8, true);
    if (pass->type == CUDAPRIMS_F32)
        return fold_extremes(pass, 4, 4, CP_FLOAT);
    const unsigned size = cp_type_of(pass->type).size;
    if (size <= 2)
        return size == 1 ? fold_lanes(pass, 1, 1, false) : fold_lanes(pass, 2, 2, false);
    return size == 4 ? fold_lanes(pass, 4, 4, false) : fold_lanes(pass, 8, 8, false);
}
