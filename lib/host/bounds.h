/* Checking segments, and dividing them among threads. */
#ifndef CP_HOST_BOUNDS_H
#define CP_HOST_BOUNDS_H

#include "host/host.h"

/* Segments whose bounds are loaded at a time. */
enum { CP_BOUNDS_BATCH = 512 };

/* Loads the `count` + 1 bounds of the segments from `first` on. */
void cp_bounds_load(const struct cp_segments *segments, uint64_t first, size_t count, uint64_t *bounds);

/* Finds bad segments, and argsort indices that cannot fit. */
enum cp_fault cp_bounds_check(const struct cp_host *host, const struct cp_job *job);

/* Threads divide checked segments along the merge path, which has a step for each item and one for each segment's end.
 * So neither long nor empty segments unbalance them. */
uint64_t cp_merge_path_length(const struct cp_segments *segments);

/* The segment that `step` belongs to, or the count of segments after the last step. */
uint64_t cp_merge_path_find(const struct cp_segments *segments, uint64_t step);

#endif
