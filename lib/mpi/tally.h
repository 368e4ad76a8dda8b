/* Accumulators' states, merged in rank order by MPI's own reduction. */
#ifndef CP_MPI_TALLY_H
#define CP_MPI_TALLY_H

#include "mpi/group.h"

struct cp_tally {
    uint64_t ballot; /* the largest; if not 0, the rest means nothing */
    uint64_t unlike; /* the accumulators differ in kind, or the inits do */
    uint64_t has_init, init_bits;
    uint64_t items; /* 0 only if the state is known to be empty */
    cudaprims_accumulator_state state;
};

/* Merges every rank's tally. */
cudaprims_status cp_tally_all(const struct cp_group *group, const struct cp_tally *own, struct cp_tally *merged);

#endif
