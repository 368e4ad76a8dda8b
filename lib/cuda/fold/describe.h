/* What the planners of scans and reductions share. */
#ifndef CP_CUDA_FOLD_DESCRIBE_H
#define CP_CUDA_FOLD_DESCRIBE_H

#include "common/arithmetic.h"
#include "cuda/call.h"

/* The top bit of each item of `size` bytes in 64 bits. */
uint64_t cp_fold_signs(unsigned size);
/* The kernels find only the greatest of signed integers. These bits, flipped in items of `size` bytes, make that the
 * best for `op`: the top ones turn unsigned order into signed, and all of them reverse it. */
uint64_t cp_fold_flip(cudaprims_op op, bool is_unsigned, unsigned size);
/* With the word map of floats complete, and that of integers lacking its flip and bias. */
struct cp_source cp_fold_source(const struct cp_call *call, const struct cp_job *job);
struct cp_sink cp_fold_sink(const struct cp_job *job);

#endif
