/* The ranks of one collective call, and how they come to fail together. A rank that has failed goes on to the next
 * agreement, so that none is left waiting. */
#ifndef CP_MPI_GROUP_H
#define CP_MPI_GROUP_H

#include "error.h"
#include <cudaprims/mpi.h>

struct cp_group {
    MPI_Comm comm;
    int rank, size;
};

/* What must be the same on every rank. */
struct cp_terms {
    uint64_t call, op, in_type, out_type, flags, init, init_bits, value_size, skip_low_bits, skip_high_bits;
};

/* cp_fail(), which the core does not export. */
[[gnu::format(printf, 2, 3), gnu::cold]] cudaprims_status cp_mpi_fail(cudaprims_status status, const char *format, ...);
#define cp_mpi_refuse(...) cp_mpi_fail(CUDAPRIMS_ERROR_ARGUMENT, __VA_ARGS__)
/* Takes what an MPI function returned. */
cudaprims_status cp_mpi_check(int code);

cudaprims_status cp_group_open(struct cp_group *group, MPI_Comm comm);

/* A ballot is 0 for success. The largest is that of the lowest rank that failed. */
uint64_t cp_group_ballot(const struct cp_group *group, cudaprims_status status);
/* Given the largest ballot, returns its status and spreads its message. */
cudaprims_status cp_group_verdict(const struct cp_group *group, uint64_t ballot);
/* Fails on every rank if `status` is a failure on any, or if `terms`, which may be NULL on all, differ. */
cudaprims_status cp_group_agree(const struct cp_group *group, cudaprims_status status, const struct cp_terms *terms);

/* The caller's options, or the defaults. */
cudaprims_options cp_mpi_options(const cudaprims_options *options);
cudaprims_status cp_mpi_check_whole(const cudaprims_options *options);
/* Leaves `bits` alone if there is no init. */
cudaprims_status cp_mpi_read_init(cudaprims_handle *handle, const cudaprims_options *options, cudaprims_type type,
                                  uint64_t *bits);
/* For the address of one value of `size` bytes. */
cudaprims_status cp_mpi_check_result(const char *name, const void *address, size_t size);

/* The same options with no segments: a core call then checks its arguments, and does nothing. */
cudaprims_options cp_mpi_rehearsal(cudaprims_options options);
/* Makes sure of the workspace for a call on a whole array. */
cudaprims_status cp_mpi_reserve(cudaprims_handle *handle, cudaprims_call call, cudaprims_type in_type, size_t out_size,
                                size_t count, const cudaprims_options *options);

#endif
