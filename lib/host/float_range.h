/* Keeps parts of float sums and products from overflowing or vanishing. The fast loops use plain doubles, so they get
 * only items that are safe: far enough from the limits for that. The others take a scalar loop on scaled doubles. */
#ifndef CP_HOST_FLOAT_RANGE_H
#define CP_HOST_FLOAT_RANGE_H

#include "host/runs.h"

/* The items that are safe in the vector kernels, for a run of up to two tiles. All zero if every item is. */
struct cp_exponents cp_safe_exponents(cudaprims_op op, cudaprims_type in_type, cudaprims_type out_type);

/* Whether the vector kernels can take these items. */
bool cp_run_is_safe(const struct cp_fold *fold, uint64_t begin, uint64_t count);

/* Whether a plain loop can take these items, at most CP_SHORT_ITEMS in a row from `start`. */
bool cp_short_runs_are_safe(const struct cp_fold *fold, uint64_t begin, uint64_t count, struct cp_scaled start);

/* Whether a sum from the vector kernels shows that it lost nothing, which spares a look at its items. */
bool cp_sum_is_sound(const struct cp_fold *fold, double sum);

/* The slow path. Combines the items with `carry` one by one, and returns `base` combined with that. With `scans`, it
 * also stores that value for each item; an exclusive scan's first is `first`. */
struct cp_scaled cp_run_scaled(const struct cp_fold *fold, uint64_t begin, uint64_t count, struct cp_scaled base,
                               struct cp_scaled carry, bool scans, cp_wide first);

#endif
