/* The seam between two tiles of a float sum's scan. The second tile starts from the first one's aggregate, which was
 * added in another order than its scan, and so may round to another value than that ends in. The sum would then step
 * back, or move at a zero. So the first tile's last results are clamped to the value at which the second starts. */
#ifndef CP_HOST_FOLD_SEAM_H
#define CP_HOST_FOLD_SEAM_H

#include "host/fold/serial.h"

/* As cp_serial_scan() for a float sum, but the results lead from `carry` to exactly `next_carry`, which is `carry` plus
 * the items in any order. */
void cp_scan_to_seam(const struct cp_fold *fold, uint64_t begin, uint64_t count, struct cp_scaled carry,
                     struct cp_scaled next_carry, uint64_t ahead);

#endif
