#include "host/float_range.h"
#include <math.h>

struct cp_exponents cp_safe_exponents(cudaprims_op op, cudaprims_type in_type, cudaprims_type out_type)
{
    const struct cp_exponents all = {0, 0};
    const bool squares = op == CUDAPRIMS_SUM_SQUARE;
    if (cp_type_of(in_type).kind != CP_FLOAT || in_type == CUDAPRIMS_F16)
        return all;
    if (op == CUDAPRIMS_PRODUCT)
        return (struct cp_exponents){-CP_FACTOR_EXPONENT, CP_FACTOR_EXPONENT};
    if (cp_op_combine(op) != CUDAPRIMS_SUM)
        return all;
    /* A run's terms sum to less than half the last place of the largest double, so they cannot bring a carry that has
     * overflowed back into range. Likewise, what a subnormal carry loses is below a square's last place. */
    if (in_type == CUDAPRIMS_F64)
        return squares ? (struct cp_exponents){-450, 470} : (struct cp_exponents){0, 940};
    /* BF16 has the range of the F32 in which 32 items at a time are added. */
    if (cp_adds_as_singles(cp_type_of(in_type).size, cp_type_of(out_type).size))
        return squares ? (struct cp_exponents){-50, 60} : (struct cp_exponents){0, 120};
    return all;
}

static bool items_within(const struct cp_fold *fold, uint64_t begin, uint64_t count, struct cp_exponents limits)
{
    return fold->kernels->within(cp_fold_input(fold, begin), fold->job->in_type, count, limits);
}

bool cp_run_is_safe(const struct cp_fold *fold, uint64_t begin, uint64_t count)
{
    return !fold->safe.beyond || items_within(fold, begin, count, fold->safe);
}

bool cp_short_runs_are_safe(const struct cp_fold *fold, uint64_t begin, uint64_t count, struct cp_scaled start)
{
    if (fold->op != CUDAPRIMS_PRODUCT || fold->out_kind != CP_FLOAT)
        return !start.exponent && cp_run_is_safe(fold, begin, count);
    enum { EXPONENT = 14 }; /* the most that F16 has either way */
    _Static_assert(EXPONENT * CP_SHORT_ITEMS <= CP_FACTOR_EXPONENT * CP_SAFE_FACTORS, "the product must be in range");
    const int64_t exponent = cp_scaled_split(start).exponent;
    return !start.exponent && exponent >= -CP_FACTOR_EXPONENT && exponent < CP_FACTOR_EXPONENT &&
           items_within(fold, begin, count, (struct cp_exponents){-EXPONENT, EXPONENT});
}

bool cp_sum_is_sound(const struct cp_fold *fold, double sum)
{
    /* An overflow leaves an infinity or a NaN. Squares that vanish do not matter beside a safe one. */
    return isfinite(sum) && (!fold->safe.least || sum >= cp_f64_power_of_two(2 * fold->safe.least));
}

struct cp_scaled cp_run_scaled(const struct cp_fold *fold, uint64_t begin, uint64_t count, struct cp_scaled base,
                               struct cp_scaled carry, bool scans, cp_wide first)
{
    const struct cp_job *job = fold->job;
    const bool exclusive = job->flags & CUDAPRIMS_EXCLUSIVE;
    cp_wide results[CP_SHORT_ITEMS + 1]; /* the last one of the batch before, then those of this batch */
    results[0] = first;
    for (uint64_t at = begin, batch; at < begin + count; at += batch) {
        batch = cp_min(CP_SHORT_ITEMS, begin + count - at);
        for (size_t i = 0; i < batch; i++) {
            const cp_wide item = cp_wide_from_bits(job->in_type, cp_bits_load(job->in, fold->in_size, at + i));
            carry = cp_scaled_combine(fold->op, CP_FLOAT, carry, cp_scaled_map(fold->op, CP_FLOAT, item));
            if (scans)
                results[i + 1] = cp_scaled_round(cp_scaled_combine(fold->op, CP_FLOAT, base, carry));
        }
        if (scans) {
            cp_run_store(fold, job->out, at, results + !exclusive, batch);
            results[0] = results[batch];
        }
    }
    return cp_scaled_combine(fold->op, CP_FLOAT, base, carry);
}
