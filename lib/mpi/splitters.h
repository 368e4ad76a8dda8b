/* Exact splitters: where to divide each rank's sorted keys, so that every rank receives exactly as many as it has. */
#ifndef CP_MPI_SPLITTERS_H
#define CP_MPI_SPLITTERS_H

#include "mpi/group.h"

/* A rank's keys: sorted, and in host memory. */
struct cp_sorted_keys {
    const void *keys;
    size_t count;
    unsigned size, skip_low_bits;
    struct cudaprims_key_order order;
};

size_t cp_splitters_scratch_bytes(const struct cp_group *group);
/* Rank r gets the keys from offsets[r] to offsets[r + 1]. Of equal keys, those of lower ranks go first. */
cudaprims_status cp_splitters_find(const struct cp_group *group, const struct cp_sorted_keys *keys, void *scratch,
                                   uint64_t *offsets);

#endif
