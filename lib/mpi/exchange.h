/* Sends every rank its part of an array, whatever the size. */
#ifndef CP_MPI_EXCHANGE_H
#define CP_MPI_EXCHANGE_H

#include "mpi/group.h"

/* One direction of an exchange. Rank r's part is the items from offsets[r] to offsets[r + 1]. */
struct cp_parts {
    uint64_t *offsets;
    int *counts, *displacements;
    MPI_Datatype *types;
};

/* Starts zeroed. */
struct cp_exchange {
    struct cp_parts sent, received;
};

cudaprims_status cp_exchange_allocate(struct cp_exchange *exchange, const struct cp_group *group);
void cp_exchange_free(struct cp_exchange *exchange);
/* Given the offsets of what is sent, finds those of what is received. */
cudaprims_status cp_exchange_plan(struct cp_exchange *exchange, const struct cp_group *group);
cudaprims_status cp_exchange_run(struct cp_exchange *exchange, const struct cp_group *group, const void *from, void *to,
                                 size_t item_size);

#endif
