/* An accumulator's unrounded state, the same on a GPU and the host. `flags` are the accumulator's.
 * Users store these bytes, so a member never moves, and a new one must be zero in the states of earlier releases. */
#ifndef CP_COMMON_PARTIAL_H
#define CP_COMMON_PARTIAL_H

#include "common/exact_sum.h"
#include "common/scaled.h"

union cp_partial {
    struct {
        struct cp_scaled total; /* mapped and combined; of an integer sum or product, only out_type's bits count */
        uint64_t is_empty;      /* of a float sum: see cp_partial_is_empty() */
    } running;
    cp_wide wide;              /* running.total.value */
    struct cp_exact_sum exact; /* with CUDAPRIMS_EXACT; normalised between calls */
};

/* Sets every byte. */
CUDAPRIMS_INLINE void cp_partial_reset(union cp_partial *partial, int op, int out_type, uint32_t flags)
{
    cp_exact_clear(&partial->exact);
    if (flags & CUDAPRIMS_EXACT)
        return;
    partial->running.total = cp_scaled_of(cp_wide_identity(op, out_type));
    partial->running.is_empty = (uint64_t)cp_op_adds_floats(op, cp_type_of(out_type).kind);
}

/* An empty float sum is +0, but differs from a sum that came to +0: adding -0 to it gives -0. Release 0.1.0 does not
 * know the mark, and leaves it standing when it merges into a state, so it counts only beside +0. */
CUDAPRIMS_INLINE int cp_partial_is_empty(const union cp_partial *partial)
{
    return partial->running.is_empty && !partial->running.total.value.u64;
}

/* Replaces the total of a state that is not exact. */
CUDAPRIMS_INLINE void cp_partial_set(union cp_partial *partial, struct cp_scaled total)
{
    partial->running.total = total;
    partial->running.is_empty = 0;
}

/* Takes the combination of one or more later items into a state that is not exact. */
CUDAPRIMS_INLINE void cp_partial_add(union cp_partial *partial, struct cp_scaled later, int op, int out_type)
{
    const struct cp_scaled earlier = cp_partial_is_empty(partial) ? cp_scaled_f64(-0.0, 0) : partial->running.total;
    cp_partial_set(partial, cp_scaled_combine(op, cp_type_of(out_type).kind, earlier, later));
}

CUDAPRIMS_INLINE void cp_partial_merge(union cp_partial *partial, const union cp_partial *later, int op, int out_type,
                                       uint32_t flags)
{
    if (flags & CUDAPRIMS_EXACT)
        cp_exact_merge(&partial->exact, &later->exact);
    else if (!cp_partial_is_empty(later))
        cp_partial_add(partial, later->running.total, op, out_type);
}

/* The result's bits in `out_type`, zero-extended. */
CUDAPRIMS_INLINE uint64_t cp_partial_round(const union cp_partial *partial, int out_type, uint32_t flags)
{
    return flags & CUDAPRIMS_EXACT ? cp_exact_round(&partial->exact, out_type)
                                   : cp_wide_to_bits(out_type, cp_scaled_round(partial->running.total));
}

#endif
