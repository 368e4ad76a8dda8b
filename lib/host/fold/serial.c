#include "host/fold/serial.h"
#include "host/fold/float_range.h"
#include "host/fold/fold.h"
#include <float.h>
#include <math.h>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

enum { NONTEMPORAL_LEAST_BYTES = 8192 }; /* a cache line that bypasses the caches only in part is slow */

/* Items of any type. */
union stage {
    alignas(64) cp_wide wide[CP_STAGE_ITEMS];
    float f32[CP_STAGE_ITEMS];
};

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
        .lane_type = cp_is_half_float(out_type) ? CUDAPRIMS_F32 : out_type,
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

/* Argreduce compares in a type that holds every item and every magnitude. */
static cudaprims_type value_type(const struct cp_job *job)
{
    if (job->task != CP_ARGREDUCE)
        return job->out_type;
    return job->op == CUDAPRIMS_MAX_ABS && cp_type_of(job->in_type).kind == CP_SIGNED ? CUDAPRIMS_U64 : job->in_type;
}

struct cp_fold cp_fold_of_job(const struct cp_host *host, const struct cp_job *job)
{
    struct cp_fold fold = cp_fold_of(host, job, job->op, value_type(job));
    if (job->has_init) {
        fold.empty = cp_host_init(job);
        fold.start = cp_scaled_of(fold.empty);
    }
    return fold;
}

/* As cp_fold_load(), but does not map. */
static const void *convert_items(const struct cp_fold *fold, void *stage, cudaprims_type type, uint64_t begin,
                                 size_t count)
{
    const void *items = cp_fold_input(fold, begin);
    const cudaprims_type have = fold->job->in_type;
    /* An integer of up to 16 bits is exact in F32. */
    const bool rounds_to_single = cp_fold_converts(fold) && fold->out_size == 4 && fold->in_size >= 4;
    if (type == CUDAPRIMS_F64 && (cp_is_half_float(have) || rounds_to_single)) {
        float singles[CP_STAGE_ITEMS];
        fold->kernels->convert(singles, CUDAPRIMS_F32, items, have, count);
        fold->kernels->convert(stage, type, singles, CUDAPRIMS_F32, count);
        return stage;
    }
    if (fold->out_kind == CP_FLOAT ? type == have : cp_type_of(type).size == fold->in_size)
        return items;
    fold->kernels->convert(stage, type, items, have, count);
    return stage;
}

const void *cp_fold_load(const struct cp_fold *fold, void *stage, cudaprims_type type, uint64_t begin, size_t count)
{
    const void *items = convert_items(fold, stage, type, begin, count);
    if (!cp_fold_maps(fold))
        return items;
    fold->kernels->map(stage, items, type, cp_op_map(fold->op), count);
    return stage;
}

/* Segments of wide items. `items` and `prefixes` start at `begin`. */
struct wide_pass {
    enum cp_task task;
    const void *items;
    cp_wide *prefixes;
    bool exclusive;
    uint64_t begin;
    const uint64_t *ends;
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

/* The result of the items from `first` up to `end`. The loop is not vectorised: the branches on its length that this
 * would add are mispredicted, and cost a short segment more than vectors save. */
CP_SPECIALISED cp_wide fold_segment(const struct wide_pass *pass, size_t first, size_t end, cudaprims_op combine,
                                    enum cp_kind kind)
{
    cp_wide value = pass->start;
    size_t best = first;
    for (size_t i = first; i < end; i = cp_opaque(i + 1)) {
        const cp_wide before = value, item = wide_item(pass->items, i);
        if (combine == CUDAPRIMS_SUM || combine == CUDAPRIMS_PRODUCT) {
            value = cp_wide_combine(combine, kind, value, item);
        } else {
            /* Even odds keep the compiler from a branch, which short segments would often mispredict. */
            const bool displaces =
                __builtin_expect_with_probability(cp_wide_displaces(combine, kind, value, item), 1, 0.5);
            best = displaces ? i : best;
            value.u64 = displaces ? item.u64 : value.u64;
        }
        if (pass->task == CP_SCAN)
            pass->prefixes[i] = pass->exclusive ? before : value;
    }
    return pass->task == CP_ARGREDUCE ? (cp_wide){.u64 = pass->begin + best} : value;
}

/* As cp_wide_combine(). Short segments would often mispredict its branches, so an extreme takes the form that compiles
 * to one instruction, and branches only on a NaN. */
CP_SPECIALISED double combine_doubles(cudaprims_op combine, double value, double item)
{
    if (combine == CUDAPRIMS_SUM || combine == CUDAPRIMS_PRODUCT)
        return combine == CUDAPRIMS_SUM ? value + item : value * item;
    if (__builtin_expect(isunordered(value, item), 0))
        return isnan(value) ? value : item;
    if (combine == CUDAPRIMS_MIN)
        return item < value ? item : value;
    return item > value ? item : value;
}

/* What shows that a part of a float sum or product left the range of a double. An overflow stays in the result, but a
 * product can come back from the subnormals. */
struct range_watch {
    double sum_of_results, least_product;
};

/* As fold_segment(), in plain doubles: the compiler would keep a cp_wide in an integer register, and move it at every
 * step. */
CP_SPECIALISED double fold_doubles(const struct wide_pass *pass, size_t first, size_t end, cudaprims_op combine,
                                   struct range_watch *watch)
{
    const double *items = pass->items;
    double value = pass->start.f64, before = pass->empty.f64, least = 1;
    for (size_t i = first; i < end; i = cp_opaque(i + 1)) {
        value = combine_doubles(combine, value, items[i]);
        if (pass->task == CP_SCAN)
            pass->prefixes[i].f64 = pass->exclusive ? before : value;
        before = value;
        least = least < fabs(value) ? least : fabs(value);
    }
    if (combine == CUDAPRIMS_SUM || combine == CUDAPRIMS_PRODUCT)
        watch->sum_of_results += value;
    if (combine == CUDAPRIMS_PRODUCT)
        watch->least_product = watch->least_product < least ? watch->least_product : least;
    return before;
}

/* `task` and `exclusive` are the pass's, as constants. This and its callers return whether the range is in doubt. */
CP_SPECIALISED bool fold_segments(struct wide_pass pass, enum cp_task task, bool exclusive, cudaprims_op combine,
                                  enum cp_kind kind)
{
    const uint64_t origin = pass.begin;
    struct range_watch watch = {0, 1};
    pass.task = task;
    pass.exclusive = exclusive;
    for (size_t segment = 0, first = 0; segment < pass.count; segment++) {
        const size_t end = pass.ends[segment] - origin;
        if (kind == CP_FLOAT && task != CP_ARGREDUCE)
            pass.results[segment].f64 = fold_doubles(&pass, first, end, combine, &watch);
        else
            pass.results[segment] = fold_segment(&pass, first, end, combine, kind);
        first = end;
    }
    return !isfinite(watch.sum_of_results) || watch.least_product < DBL_MIN;
}

CP_SPECIALISED bool fold_wide(const struct wide_pass pass, cudaprims_op combine, enum cp_kind kind)
{
    if (pass.task == CP_SCAN && pass.exclusive)
        return fold_segments(pass, CP_SCAN, true, combine, kind);
    if (pass.task == CP_SCAN)
        return fold_segments(pass, CP_SCAN, false, combine, kind);
    if (pass.task == CP_ARGREDUCE && (combine == CUDAPRIMS_MIN || combine == CUDAPRIMS_MAX))
        return fold_segments(pass, CP_ARGREDUCE, false, combine, kind);
    return fold_segments(pass, CP_REDUCE, false, combine, kind);
}

CP_SPECIALISED bool fold_wide_kind(const struct wide_pass *pass, cudaprims_op combine, enum cp_kind kind)
{
    if (kind == CP_FLOAT)
        return fold_wide(*pass, combine, CP_FLOAT);
    if (kind == CP_SIGNED && (combine == CUDAPRIMS_MIN || combine == CUDAPRIMS_MAX))
        return fold_wide(*pass, combine, CP_SIGNED);
    return fold_wide(*pass, combine, CP_UNSIGNED);
}

CP_SPECIALISED bool fold_wide_op(const struct wide_pass *pass, cudaprims_op combine, enum cp_kind kind)
{
    if (combine == CUDAPRIMS_SUM)
        return fold_wide_kind(pass, CUDAPRIMS_SUM, kind);
    if (combine == CUDAPRIMS_PRODUCT)
        return fold_wide_kind(pass, CUDAPRIMS_PRODUCT, kind);
    if (combine == CUDAPRIMS_MIN)
        return fold_wide_kind(pass, CUDAPRIMS_MIN, kind);
    return fold_wide_kind(pass, CUDAPRIMS_MAX, kind);
}

/* Returns false, and leaves the items as they were, if the floats need the slow path. */
CP_SPECIALISED bool run_wide(const struct cp_fold *fold, enum cp_task task, uint64_t begin, const uint64_t *ends,
                             size_t count, cp_wide start, cp_wide empty, cp_wide *results)
{
    union stage stage;
    const size_t items = ends[count - 1] - begin;
    /* Wide prefixes go straight to the output, unless they would overwrite items that the slow path may need. */
    const bool stores_directly = task == CP_SCAN && items && fold->out_size == 8 && fold->job->out != fold->job->in;
    const struct wide_pass pass = {.task = task,
                                   .items = items ? cp_fold_load(fold, &stage, fold->wide_type, begin, items) : &stage,
                                   .prefixes = stores_directly ? (cp_wide *)fold->job->out + begin : stage.wide,
                                   .exclusive = fold->job->flags & CUDAPRIMS_EXCLUSIVE,
                                   .begin = begin,
                                   .ends = ends,
                                   .count = count,
                                   .start = start,
                                   .empty = empty,
                                   .results = results};
    const bool has_doubts = fold_wide_op(&pass, cp_op_combine(fold->op), fold->out_kind);
    if (items && !cp_short_runs_hold(fold, has_doubts, begin, items, start))
        return false;
    if (task == CP_SCAN && items && !stores_directly)
        cp_fold_store(fold, fold->job->out, begin, stage.wide, items);
    return true;
}

void cp_serial_short(const struct cp_fold *fold, uint64_t begin, const uint64_t *ends, size_t count, cp_wide *results)
{
    const enum cp_task task = fold->job->task;
    if (run_wide(fold, task, begin, ends, count, fold->start.value, fold->empty, results))
        return;
    for (size_t i = 0; i < count; begin = ends[i++]) {
        const uint64_t length = ends[i] - begin;
        const struct cp_scaled total = cp_run_scaled(fold, begin, length, fold->start, task == CP_SCAN, fold->empty);
        results[i] = length ? cp_scaled_round(total) : fold->empty;
    }
}

/* The last items of a run, which are too few for the vector kernels. */
CP_SPECIALISED struct cp_scaled run_few(const struct cp_fold *fold, enum cp_task task, uint64_t begin, size_t count,
                                        struct cp_scaled carry)
{
    if (!count)
        return carry;
    const uint64_t end = begin + count;
    cp_wide result;
    if (!carry.exponent && run_wide(fold, task, begin, &end, 1, carry.value, carry.value, &result))
        return cp_scaled_of(result);
    return cp_run_scaled(fold, begin, count, carry, task == CP_SCAN, cp_scaled_round(carry));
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
    return cp_run_scaled(fold, begin, count, fold->neutral, false, fold->empty);
}

/* Integers are widened first, as their product wraps in out_type. Not inlined, so that the stage leaves the stack. */
[[gnu::noinline]] static cp_wide multiply_widened(const struct cp_fold *fold, uint64_t begin, uint64_t count)
{
    cp_wide product = {.u64 = 1};
    for (uint64_t done = 0; done < count; done += CP_STAGE_ITEMS) {
        union stage stage;
        const size_t items = cp_min(CP_STAGE_ITEMS, count - done);
        const void *factors = cp_fold_load(fold, &stage, fold->lane_type, begin + done, items);
        product.u64 *= fold->kernels->product(factors, fold->lane_type, items).value.u64;
    }
    return product;
}

/* Integers that are summed as floats. No such sum can leave the range of a double. Not inlined, for the same reason. */
[[gnu::noinline]] static cp_wide sum_converted(const struct cp_fold *fold, uint64_t begin, uint64_t count)
{
    cp_wide sum = {.f64 = 0};
    for (uint64_t done = 0; done < count; done += CP_STAGE_ITEMS) {
        union stage stage;
        const size_t items = cp_min(CP_STAGE_ITEMS, count - done);
        const void *terms = convert_items(fold, &stage, fold->out_type, begin + done, items);
        sum.f64 += fold->kernels->sum(terms, fold->out_type, cp_op_map(fold->op), fold->out_size, items).f64;
    }
    return sum;
}

CP_SPECIALISED struct cp_scaled reduce_vectors(const struct cp_fold *fold, uint64_t begin, uint64_t count)
{
    const struct cp_host_kernels *kernels = fold->kernels;
    const cudaprims_type type = fold->job->in_type;
    const void *in = cp_fold_input(fold, begin);
    if (cp_fold_converts(fold))
        return cp_scaled_of(sum_converted(fold, begin, count));
    if (cp_op_combine(fold->op) == CUDAPRIMS_SUM) {
        const cp_wide sum = kernels->sum(in, type, cp_op_map(fold->op), fold->out_size, count);
        /* An overflow leaves an infinity or a NaN, so the sum itself mostly spares a look at its items. */
        const bool is_right = !fold->safe.beyond || (isfinite(sum.f64) && !cp_squares_may_vanish(fold, sum.f64)) ||
                              cp_run_is_safe(fold, begin, count);
        return is_right ? cp_scaled_of(sum) : reduce_scaled(fold, begin, count);
    }
    if (fold->op != CUDAPRIMS_PRODUCT)
        return cp_scaled_of(cp_range_extreme(kernels->range(in, type, count), fold->op, fold->in_kind));
    if (fold->in_kind != CP_FLOAT && fold->in_size != fold->out_size)
        return cp_scaled_of(multiply_widened(fold, begin, count));
    const struct cp_scaled product = kernels->product(in, type, count);
    /* A NaN is the true product, or the kernel's answer to items that are not safe. */
    const bool is_right = type != CUDAPRIMS_F64 || !isnan(product.value.f64) || cp_run_is_safe(fold, begin, count);
    return is_right ? product : reduce_scaled(fold, begin, count);
}

struct cp_scaled cp_serial_reduce(const struct cp_fold *fold, uint64_t begin, uint64_t count, struct cp_scaled carry)
{
    const uint64_t body = count & -cp_granule(fold->in_size);
    if (body)
        carry = cp_scaled_combine(fold->op, fold->out_kind, carry, reduce_vectors(fold, begin, body));
    return run_few(fold, CP_REDUCE, begin + body, count - body, carry);
}

/* Advances `*carry`, and returns how many items it took: a float sum or product may stop early. */
CP_SPECIALISED uint64_t scan_vectors(const struct cp_fold *fold, uint64_t begin, uint64_t count,
                                     struct cp_scaled *carry, uint64_t ahead)
{
    const struct cp_host_kernels *kernels = fold->kernels;
    const cudaprims_op combine = cp_op_combine(fold->op);
    const bool adds_floats = cp_op_adds_floats(combine, fold->out_kind);
    const bool multiplies_floats = combine == CUDAPRIMS_PRODUCT && fold->in_kind == CP_FLOAT;
    const bool narrows = fold->lane_type != fold->out_type, converts = cp_fold_converts(fold);
    /* These kernels widen their items as they go, so that the stores never pause. */
    const bool is_direct = adds_floats || multiplies_floats || (combine == CUDAPRIMS_SUM && !cp_fold_maps(fold));
    const bool is_staged =
        narrows || converts || (!is_direct && (fold->in_size != fold->out_size || cp_fold_maps(fold)));
    struct cp_scan_pass pass = {.type = fold->lane_type,
                                .in_type = is_direct && !converts ? fold->job->in_type : fold->lane_type,
                                .map = is_direct ? cp_op_map(fold->op) : CP_MAP_NONE,
                                .combine = combine,
                                .exclusive = fold->job->flags & CUDAPRIMS_EXCLUSIVE,
                                .upcoming_size = fold->in_size};
    uint64_t at = begin;
    for (size_t taken = 0; taken == pass.count && at < begin + count; at += taken) {
        union stage stage;
        char *out = (char *)fold->job->out + at * fold->out_size;
        taken = pass.count = is_staged ? cp_min(CP_STAGE_ITEMS, begin + count - at) : count;
        pass.in = converts    ? convert_items(fold, &stage, fold->lane_type, at, pass.count)
                  : is_direct ? cp_fold_input(fold, at)
                              : cp_fold_load(fold, &stage, fold->lane_type, at, pass.count);
        pass.out = narrows ? (void *)&stage : out;
        pass.nontemporal = fold->nontemporal && !narrows && (uintptr_t)out % 16 == 0 &&
                           count * fold->out_size >= NONTEMPORAL_LEAST_BYTES;
        pass.upcoming = (uintptr_t)cp_fold_input(fold, at) + ahead * fold->in_size;
        if (adds_floats)
            taken = kernels->scan_float_sum(&pass, &carry->value.f64);
        else if (multiplies_floats)
            taken = kernels->scan_float_product(&pass, carry);
        else
            carry->value = kernels->scan(&pass, carry->value);
        if (narrows)
            kernels->convert(out, fold->out_type, &stage, fold->lane_type, taken);
    }
#ifdef __SSE2__
    if (pass.nontemporal)
        _mm_sfence();
#endif
    return at - begin;
}

/* Whether the kernels can take a float sum on from `carry`, at the item at `position`. They leave the sign of a zero
 * aside, which is right from the first term that is not -0. */
static bool kernels_can_add(const struct cp_fold *fold, uint64_t position, struct cp_scaled carry)
{
    return !carry.exponent && !(carry.value.u64 == CP_F64_SIGN && cp_fold_item(fold, position).u64 == CP_F64_SIGN);
}

/* Wherever the kernels stop, the slow path takes a granule, and they try again after it. */
struct cp_scaled cp_serial_scan(const struct cp_fold *fold, uint64_t begin, uint64_t count, struct cp_scaled carry,
                                uint64_t ahead)
{
    const uint64_t granule = cp_granule(fold->in_size), end = begin + (count & -granule);
    const bool adds_floats = cp_op_adds_floats(fold->op, fold->out_kind);
    const bool is_safe = !cp_squares_may_vanish(fold, cp_scaled_round(carry).f64) || begin == end ||
                         cp_squares_are_safe(fold, begin, end - begin);
    for (uint64_t at = begin; at < end; at += granule) {
        if (is_safe && (!adds_floats || kernels_can_add(fold, at, carry)))
            at += scan_vectors(fold, at, end - at, &carry, ahead);
        if (at < end)
            carry = cp_run_scaled(fold, at, cp_min(granule, end - at), carry, true, cp_scaled_round(carry));
    }
    return run_few(fold, CP_SCAN, end, begin + count - end, carry);
}

uint64_t cp_serial_find(const struct cp_fold *fold, uint64_t begin, uint64_t count, cp_wide best)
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
