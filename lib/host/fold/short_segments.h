/* Scans and reductions of many short segments at a time, on one thread. */
#ifndef CP_HOST_FOLD_SHORT_SEGMENTS_H
#define CP_HOST_FOLD_SHORT_SEGMENTS_H

#include "host/bounds.h"
#include "host/fold/context.h"

/* Does the job's task on the short segments that follow each other from segment `first` of the bounds and fit one
 * stage, and puts their results from results[first] on. Returns the segment after them: `first` if that is long. */
size_t cp_fold_short_segments(const struct cp_fold *fold, const struct cp_bounds *bounds, size_t first,
                              cp_wide *results);

#endif
