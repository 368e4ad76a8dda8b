/* Reductions across ranks: the unrounded states are merged, and rounded once. */
#include "common/item.h"
#include "mpi/tally.h"

/* `status` is that of this rank's work so far. */
static cudaprims_status fetch(const struct cp_group *group, cudaprims_status status, cudaprims_accumulator *accumulator,
                              struct cp_tally *own, void *result)
{
    struct cp_tally all = {};
    own->ballot = cp_group_ballot(group, status);
    CP_TRY(cp_tally_all(group, own, &all));
    return cp_group_agree(group, cudaprims_accumulator_round(accumulator, &all.state, result), nullptr);
}

static cudaprims_status prepare_fetch(cudaprims_accumulator *accumulator, const void *result, struct cp_tally *own)
{
    CP_TRY(cudaprims_accumulator_export(accumulator, &own->state));
    CP_TRY(cp_mpi_check_result("result", result, 1));
    /* Only the core knows the result's size, so it judges a stand-in of the same alignment. */
    union cp_item room[2];
    const size_t misalignment = (uintptr_t)result % sizeof *room;
    if (!misalignment)
        return CUDAPRIMS_OK;
    const cudaprims_status status = cudaprims_accumulator_round(accumulator, &own->state, (char *)room + misalignment);
    return status == CUDAPRIMS_ERROR_ARGUMENT ? cp_mpi_refuse("result (%p) is not aligned for out_type", result)
                                              : status;
}

cudaprims_status cudaprims_mpi_accumulator_fetch(cudaprims_accumulator *accumulator, void *result, MPI_Comm comm)
{
    struct cp_group group;
    CP_TRY(cp_group_open(&group, comm));
    struct cp_tally own = {.items = 1};
    return fetch(&group, prepare_fetch(accumulator, result, &own), accumulator, &own, result);
}

static cudaprims_status check_options(cudaprims_handle *handle, cudaprims_op op, cudaprims_type in_type,
                                      cudaprims_type out_type, cudaprims_options options)
{
    CP_TRY(cp_mpi_check_whole(&options));
    options = cp_mpi_rehearsal(options);
    options.flags = 0; /* the accumulator checks them */
    return cudaprims_reduce(handle, op, nullptr, in_type, nullptr, out_type, 0, &options);
}

cudaprims_status cudaprims_mpi_reduce(cudaprims_handle *handle, cudaprims_op op, const void *in, cudaprims_type in_type,
                                      void *out, cudaprims_type out_type, size_t count,
                                      const cudaprims_options *options, MPI_Comm comm)
{
    struct cp_group group;
    CP_TRY(cp_group_open(&group, comm));
    const cudaprims_options given = cp_mpi_options(options);
    struct cp_tally own = {.has_init = given.init != nullptr, .items = count};
    cudaprims_accumulator *accumulator = nullptr;
    cudaprims_status status = check_options(handle, op, in_type, out_type, given);
    if (status == CUDAPRIMS_OK)
        status = cp_mpi_check_result("out", out, cudaprims_type_size(out_type));
    if (status == CUDAPRIMS_OK)
        status = cp_mpi_read_init(handle, &given, out_type, &own.init_bits);
    if (status == CUDAPRIMS_OK)
        status = cudaprims_accumulator_create(&accumulator, handle, op, in_type, out_type, given.flags);
    if (status == CUDAPRIMS_OK && given.init && group.rank == 0)
        status = cudaprims_accumulator_set(accumulator, given.init);
    if (status == CUDAPRIMS_OK)
        status = cudaprims_accumulator_add(accumulator, in, count);
    if (status == CUDAPRIMS_OK)
        status = cudaprims_accumulator_export(accumulator, &own.state);
    status = fetch(&group, status, accumulator, &own, out);
    cudaprims_accumulator_destroy(accumulator);
    return status;
}
