/* Keeps parts of float sums and products from overflowing or vanishing. The fast loops use plain doubles, so they get
 * only items that are safe: far enough from the limits for that. The others take a scalar loop on scaled doubles. */
#ifndef CP_HOST_FOLD_FLOAT_RANGE_H
#define CP_HOST_FOLD_FLOAT_RANGE_H

#include "host/fold/context.h"

/* The items that are safe in the vector kernels, for a run of up to two tiles. All zero if every item is. */
struct cp_exponents cp_safe_exponents(cudaprims_op op, cudaprims_type in_type, cudaprims_type out_type);

/* Whether the vector kernels can take these items. */
bool cp_run_is_safe(const struct cp_fold *fold, uint64_t begin, uint64_t count);

/* Whether squares that are too small for the fast loops would count beside this sum. */
static inline bool cp_squares_may_vanish(const struct cp_fold *fold, double sum)
{
    return fold->op == CUDAPRIMS_SUM_SQUARE && fold->safe.least && sum < cp_f64_power_of_two(2 * fold->safe.least);
}

/* Whether the kernels lose no square that counts in a scan of these items. They find large items themselves. */
bool cp_squares_are_safe(const struct cp_fold *fold, uint64_t begin, uint64_t count);

/* Whether a plain loop of doubles can take these items from `start`, in segments of at most CP_SHORT_ITEMS. */
bool cp_short_runs_are_safe(const struct cp_fold *fold, uint64_t begin, uint64_t count, cp_wide start);

/* Whether that loop's results stand. It has doubts if one of them has left the range. */
static inline bool cp_short_runs_hold(const struct cp_fold *fold, bool has_doubts, uint64_t begin, uint64_t count,
                                      cp_wide start)
{
    const bool may_lose_squares = fold->in_size == 8 && cp_squares_may_vanish(fold, start.f64);
    return !(has_doubts || may_lose_squares) || cp_short_runs_are_safe(fold, begin, count, start);
}

/* The slow path. Returns `carry` combined with the items one by one. With `scans`, it also stores each item's result;
 * an exclusive scan's first is `first`. */
struct cp_scaled cp_run_scaled(const struct cp_fold *fold, uint64_t begin, uint64_t count, struct cp_scaled carry,
                               bool scans, cp_wide first);

#endif
