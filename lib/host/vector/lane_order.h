/* The shuffle that compress and partition share: it moves a vector's flagged lanes to the front. */
#ifndef CP_HOST_LANE_ORDER_H
#define CP_HOST_LANE_ORDER_H

#include <stdint.h>

/* For each 8 flags, a byte for each lane: first the numbers of the lanes whose flag is set, then those of the others.
 */
[[gnu::visibility("hidden")]] extern const uint64_t cp_flagged_first[256];

#endif
