#include "host/runs.h"
#include "host/float_range.h"

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

enum { STREAM_LEAST_BYTES = 8192 }; /* a cache line that is streamed only in part is slow */

/* Items of any type. */
union stage {
    _Alignas(64) cp_wide wide[CP_STAGE_ITEMS];
    float f32[CP_STAGE_ITEMS];
};

static bool is_half(cudaprims_type type)
{
    return type == CUDAPRIMS_F16 || type == CUDAPRIMS_BF16;
}

struct cp_fold cp_fold_of(const struct cp_host *host, const struct cp_job *job, cudaprims_op op,
                          cudaprims_type out_type)
{
    const struct cp_type in = cp_type_of(job->in_type), out = cp_type_of(out_type);
    const struct cp_scaled neutral = cp_scaled_of(cp_wide_neutral(op, out_type));
    return (struct cp_fold){
        .kernels = host->kernels,
        .job = job,
        .op = op,
        .out_type = out_type,
        .lane_type = is_half(out_type) ? CUDAPRIMS_F32 : out_type,
        .wide_type = out.kind == CP_FLOAT ? CUDAPRIMS_F64 : CUDAPRIMS_U64,
        .in_kind = in.kind,
        .out_kind = out.kind,
        .in_size = in.size,
        .out_size = out.size,
        .safe = cp_safe_exponents(op, job->in_type, out_type),
        .neutral = neutral,
        .start = neutral,
        .empty = cp_wide_identity(op, out_type),
    };
}

static bool needs_map(const struct cp_fold *fold)
{
    return cp_op_map(fold->op) == CP_MAP_SQUARE || (cp_op_map(fold->op) == CP_MAP_ABS && fold->in_kind != CP_UNSIGNED);
}

/* The mapped items as `type`: in `stage`, or where they lie if they are that already. */
static const void *load_items(const struct cp_fold *fold, union stage *stage, cudaprims_type type, uint64_t begin,
                              size_t count)
{
    const void *items = cp_fold_input(fold, begin);
    const cudaprims_type have = fold->job->in_type;
    if (is_half(have) && type == CUDAPRIMS_F64) {
        float singles[CP_STAGE_ITEMS];
        fold->kernels->convert(singles, CUDAPRIMS_F32, items, have, count);
        fold->kernels->convert(stage, type, singles, CUDAPRIMS_F32, count);
        items = stage;
    } else if (have == CUDAPRIMS_F32 ? type != have : cp_type_of(type).size != fold->in_size) {
        fold->kernels->convert(stage, type, items, have, count);
        items = stage;
    }
    if (!needs_map(fold))
        return items;
    fold->kernels->map(stage, items, type, cp_op_map(fold->op), count);
    return stage;
}

void cp_run_store(const struct cp_fold *fold, void *array, uint64_t first, const cp_wide *values, size_t count)
{
    char *to = (char *)array + first * fold->out_size;
    if (fold->out_size == 8) {
        memcpy(to, values, count * sizeof *values);
    } else if (is_half(fold->out_type)) {
        float singles[CP_STAGE_ITEMS];
        fold->kernels->convert(singles, CUDAPRIMS_F32, values, CUDAPRIMS_F64, count);
        fold->kernels->convert(to, fold->out_type, singles, CUDAPRIMS_F32, count);
    } else {
        fold->kernels->convert(to, fold->out_type, values, fold->wide_type, count);
    }
}

/* Segments of wide items. `items` and `prefixes` start at bounds[0]. */
struct wide_pass {
    enum cp_task task;
    const void *items;
    cp_wide *prefixes;
    bool exclusive;
    const uint64_t *bounds;
    size_t count;
    cp_wide start, empty;
    cp_wide *results;
};

CP_SPECIALISED cp_wide wide_item(const void *items, size_t index)
{
    cp_wide item;
    memcpy(&item, (const char *)items + index * sizeof item, sizeof item);
    return item;
}

CP_SPECIALISED void fold_wide(const struct wide_pass pass, cudaprims_op combine, enum cp_kind kind)
{
    const uint64_t origin = pass.bounds[0];
    size_t i = 0;
    for (size_t segment = 0; segment < pass.count; segment++) {
        const size_t end = pass.bounds[segment + 1] - origin;
        /* Only in a float sum do `start` and `empty` differ. */
        const cp_wide empty = cp_op_adds_floats(combine, kind) ? pass.empty : pass.start;
        cp_wide value = i < end ? pass.start : empty;
        if (pass.task == CP_SCAN) {
            for (cp_wide before = empty; i < end; i++, before = value) {
                value = cp_wide_combine(combine, kind, value, wide_item(pass.items, i));
                pass.prefixes[i] = pass.exclusive ? before : value;
            }
        } else if (pass.task == CP_ARGREDUCE && (combine == CUDAPRIMS_MIN || combine == CUDAPRIMS_MAX)) {
            size_t best = i;
            for (; i < end; i++) {
                const bool displaces = cp_wide_displaces(combine, kind, value, wide_item(pass.items, i));
                best = displaces ? i : best;
                value = displaces ? wide_item(pass.items, i) : value;
            }
            value.u64 = origin + best;
        } else {
            for (; i < end; i++)
                value = cp_wide_combine(combine, kind, value, wide_item(pass.items, i));
        }
        pass.results[segment] = value;
    }
}

CP_SPECIALISED void fold_wide_kind(const struct wide_pass *pass, cudaprims_op combine, enum cp_kind kind)
{
    if (kind == CP_FLOAT)
        fold_wide(*pass, combine, CP_FLOAT);
    else if (kind == CP_SIGNED && (combine == CUDAPRIMS_MIN || combine == CUDAPRIMS_MAX))
        fold_wide(*pass, combine, CP_SIGNED);
    else
        fold_wide(*pass, combine, CP_UNSIGNED);
}

static void run_wide(const struct cp_fold *fold, enum cp_task task, const uint64_t *bounds, size_t count, cp_wide start,
                     cp_wide empty, cp_wide *results)
{
    union stage stage;
    const size_t items = bounds[count] - bounds[0];
    const struct wide_pass pass = {.task = task,
                                   .items =
                                       items ? load_items(fold, &stage, fold->wide_type, bounds[0], items) : &stage,
                                   .prefixes = stage.wide,
                                   .exclusive = fold->job->flags & CUDAPRIMS_EXCLUSIVE,
                                   .bounds = bounds,
                                   .count = count,
                                   .start = start,
                                   .empty = empty,
                                   .results = results};
    const cudaprims_op combine = cp_op_combine(fold->op);
    if (combine == CUDAPRIMS_SUM)
        fold_wide_kind(&pass, CUDAPRIMS_SUM, fold->out_kind);
    else if (combine == CUDAPRIMS_PRODUCT)
        fold_wide_kind(&pass, CUDAPRIMS_PRODUCT, fold->out_kind);
    else if (combine == CUDAPRIMS_MIN)
        fold_wide_kind(&pass, CUDAPRIMS_MIN, fold->out_kind);
    else
        fold_wide_kind(&pass, CUDAPRIMS_MAX, fold->out_kind);
    if (task == CP_SCAN && items)
        cp_run_store(fold, fold->job->out, bounds[0], stage.wide, items);
}

void cp_run_short(const struct cp_fold *fold, const uint64_t *bounds, size_t count, cp_wide *results)
{
    const enum cp_task task = fold->job->task;
    if (bounds[0] == bounds[count] || cp_short_runs_are_safe(fold, bounds[0], bounds[count] - bounds[0], fold->start)) {
        run_wide(fold, task, bounds, count, fold->start.value, fold->empty, results);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const uint64_t length = bounds[i + 1] - bounds[i];
        const struct cp_scaled total =
            cp_run_scaled(fold, bounds[i], length, fold->neutral, fold->start, task == CP_SCAN, fold->empty);
        results[i] = length ? cp_scaled_round(total) : fold->empty;
    }
}

/* The last items of a run, which are too few for the vector kernels. */
static struct cp_scaled run_few(const struct cp_fold *fold, enum cp_task task, uint64_t begin, size_t count,
                                struct cp_scaled carry)
{
    if (!count)
        return carry;
    if (!cp_short_runs_are_safe(fold, begin, count, carry))
        return cp_run_scaled(fold, begin, count, fold->neutral, carry, task == CP_SCAN, cp_scaled_round(carry));
    const uint64_t bounds[2] = {begin, begin + count};
    run_wide(fold, task, bounds, 1, carry.value, carry.value, &carry.value);
    return carry; // NOLINT(clang-analyzer-core.StackAddressEscape): a value copied from the stage, not its address
}

cp_wide cp_range_extreme(struct cp_range range, cudaprims_op op, enum cp_kind kind)
{
    if (op != CUDAPRIMS_MAX_ABS)
        return op == CUDAPRIMS_MIN ? range.least : range.greatest;
    /* Magnitudes, even those of floats, are ordered as unsigned integers. */
    return (cp_wide){.u64 = cp_max(cp_wide_map(op, kind, range.least).u64, cp_wide_map(op, kind, range.greatest).u64)};
}

static struct cp_scaled reduce_scaled(const struct cp_fold *fold, uint64_t begin, uint64_t count)
{
    return cp_run_scaled(fold, begin, count, fold->neutral, fold->neutral, false, fold->empty);
}

/* Integers are widened first, as their product wraps in out_type. Not inlined, so that the stage leaves the stack. */
__attribute__((noinline)) static cp_wide multiply_widened(const struct cp_fold *fold, uint64_t begin, uint64_t count)
{
    cp_wide product = {.u64 = 1};
    for (uint64_t done = 0; done < count; done += CP_STAGE_ITEMS) {
        union stage stage;
        const size_t items = cp_min(CP_STAGE_ITEMS, count - done);
        const void *factors = load_items(fold, &stage, fold->lane_type, begin + done, items);
        product.u64 *= fold->kernels->product(factors, fold->lane_type, items).value.u64;
    }
    return product;
}

static struct cp_scaled reduce_vectors(const struct cp_fold *fold, uint64_t begin, uint64_t count)
{
    const struct cp_host_kernels *kernels = fold->kernels;
    const cudaprims_type type = fold->job->in_type;
    const void *in = cp_fold_input(fold, begin);
    if (cp_op_combine(fold->op) == CUDAPRIMS_SUM) {
        const cp_wide sum = kernels->sum(in, type, cp_op_map(fold->op), fold->out_size, count);
        const bool is_right =
            !fold->safe.beyond || cp_sum_is_sound(fold, sum.f64) || cp_run_is_safe(fold, begin, count);
        return is_right ? cp_scaled_of(sum) : reduce_scaled(fold, begin, count);
    }
    if (fold->op != CUDAPRIMS_PRODUCT)
        return cp_scaled_of(cp_range_extreme(kernels->range(in, type, count), fold->op, fold->in_kind));
    if (fold->in_kind != CP_FLOAT && fold->in_size != fold->out_size)
        return cp_scaled_of(multiply_widened(fold, begin, count));
    return cp_run_is_safe(fold, begin, count) ? kernels->product(in, type, count) : reduce_scaled(fold, begin, count);
}

struct cp_scaled cp_run_reduce(const struct cp_fold *fold, uint64_t begin, uint64_t count, struct cp_scaled carry)
{
    const uint64_t body = count & -cp_granule(fold->in_size);
    if (body)
        carry = cp_scaled_combine(fold->op, fold->out_kind, carry, reduce_vectors(fold, begin, body));
    return run_few(fold, CP_REDUCE, begin + body, count - body, carry);
}

struct cp_run cp_run_of(const struct cp_fold *fold, uint64_t begin, uint64_t count)
{
    return (struct cp_run){begin, count, !count || cp_run_is_safe(fold, begin, count & -cp_granule(fold->in_size))};
}

struct cp_scaled cp_run_aggregate(const struct cp_fold *fold, struct cp_run run)
{
    const void *in = cp_fold_input(fold, run.begin);
    const cudaprims_type type = fold->job->in_type;
    if (!run.is_safe)
        return reduce_scaled(fold, run.begin, run.count);
    if (cp_op_adds_floats(fold->op, fold->out_kind))
        return cp_scaled_f64(fold->kernels->float_scan_total(in, type, cp_op_map(fold->op), fold->out_size, run.count),
                             0);
    if (fold->out_kind == CP_FLOAT && fold->op == CUDAPRIMS_PRODUCT)
        return fold->kernels->product(in, type, run.count); /* known to be safe */
    return reduce_vectors(fold, run.begin, run.count);
}

/* Not inlined, so that the stage leaves the stack before the last few items need one. */
__attribute__((noinline)) static struct cp_scaled scan_vectors(const struct cp_fold *fold, uint64_t begin,
                                                               uint64_t count, struct cp_scaled carry, uint64_t ahead)
{
    const struct cp_host_kernels *kernels = fold->kernels;
    const cudaprims_op combine = cp_op_combine(fold->op);
    const bool adds_floats = cp_op_adds_floats(combine, fold->in_kind);
    const bool multiplies_floats = combine == CUDAPRIMS_PRODUCT && fold->in_kind == CP_FLOAT;
    const bool narrows = fold->lane_type != fold->out_type;
    /* These kernels widen their items as they go, so that the stores never pause. */
    const bool is_direct = adds_floats || multiplies_floats || (combine == CUDAPRIMS_SUM && !needs_map(fold));
    const bool is_staged = narrows || (!is_direct && (fold->in_size != fold->out_size || needs_map(fold)));
    struct cp_scan_pass pass = {.type = fold->lane_type,
                                .in_type = is_direct ? fold->job->in_type : fold->lane_type,
                                .map = is_direct ? cp_op_map(fold->op) : CP_MAP_NONE,
                                .combine = combine,
                                .exclusive = fold->job->flags & CUDAPRIMS_EXCLUSIVE,
                                .upcoming_size = fold->in_size};
    double sum = -0.0; /* of the run's own floats, which `carry` joins last */
    for (uint64_t at = begin; at < begin + count; at += pass.count) {
        union stage stage;
        char *out = (char *)fold->job->out + at * fold->out_size;
        pass.count = is_staged ? cp_min(CP_STAGE_ITEMS, begin + count - at) : count;
        pass.in = is_direct ? cp_fold_input(fold, at) : load_items(fold, &stage, fold->lane_type, at, pass.count);
        pass.out = narrows ? (void *)&stage : out;
        pass.stream =
            fold->stream && !narrows && (uintptr_t)out % 16 == 0 && count * fold->out_size >= STREAM_LEAST_BYTES;
        pass.upcoming = (uintptr_t)cp_fold_input(fold, at) + ahead * fold->in_size;
        if (adds_floats)
            sum = kernels->scan_float_sum(&pass, cp_scaled_round(carry).f64, sum);
        else if (multiplies_floats)
            carry = kernels->scan_float_product(&pass, carry);
        else
            carry.value = kernels->scan(&pass, carry.value);
        if (narrows)
            kernels->convert(out, fold->out_type, &stage, fold->lane_type, pass.count);
    }
#ifdef __SSE2__
    if (pass.stream)
        _mm_sfence();
#endif
    return adds_floats ? cp_scaled_add(carry, cp_scaled_f64(sum, 0)) : carry;
}

struct cp_scaled cp_run_scan(const struct cp_fold *fold, struct cp_run run, struct cp_scaled carry, uint64_t ahead)
{
    const uint64_t body = run.count & -cp_granule(fold->in_size);
    carry = run.is_safe ? scan_vectors(fold, run.begin, body, carry, ahead)
                        : cp_run_scaled(fold, run.begin, body, carry, fold->neutral, true, cp_scaled_round(carry));
    return run_few(fold, CP_SCAN, run.begin + body, run.count - body, carry);
}

uint64_t cp_run_find(const struct cp_fold *fold, uint64_t begin, uint64_t count, cp_wide best)
{
    while (count > CP_SHORT_ITEMS) {
        const uint64_t half = cp_max(CP_SHORT_ITEMS, count / 2 & -CP_SHORT_ITEMS);
        if (cp_wide_displaces(fold->op, fold->out_kind, reduce_vectors(fold, begin, half).value, best)) {
            begin += half;
            count -= half;
        } else {
            count = half;
        }
    }
    return run_few(fold, CP_ARGREDUCE, begin, count, fold->neutral).value.u64;
}
