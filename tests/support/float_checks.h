/* Holds float sums and products to what cudaprims(7) promises: accuracy over the whole range, the sign of a zero, and
 * running sums that never step back and agree bit for bit in all their forms. */
#ifndef TESTS_FLOAT_CHECKS_H
#define TESTS_FLOAT_CHECKS_H

#include "float_patterns.h"

/* Makes a call, or a scan in both its forms, and checks every promise. `context` goes to `fill`. */
void check_float_call(struct trial *trial, cudaprims_handle *handle, struct spec spec, fill_function *fill,
                      const void *context);

/* Checks a reduction of the trial's one segment that was made in some other way. */
bool expect_float_reduction(struct trial *trial, const void *result);

#endif
