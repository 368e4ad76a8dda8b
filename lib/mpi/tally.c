#include "mpi/tally.h"
#include "common/arithmetic.h"
#include <stdio.h>
#include <string.h>

/* An MPI_User_function. MPI does not promise that its buffers are aligned. */
static void merge(void *earlier_tallies, void *later_tallies, int *count, MPI_Datatype *)
{
    for (size_t at = 0; at < (size_t)*count * sizeof(struct cp_tally); at += sizeof(struct cp_tally)) {
        struct cp_tally tally;
        struct cp_tally later;
        memcpy(&tally, (char *)earlier_tallies + at, sizeof tally);
        memcpy(&later, (char *)later_tallies + at, sizeof later);
        tally.ballot = cp_max(tally.ballot, later.ballot);
        tally.items += later.items;
        tally.unlike |= later.unlike || later.has_init != tally.has_init || later.init_bits != tally.init_bits;
        cudaprims_accumulator_state merged = tally.state;
        if (!tally.ballot && !tally.unlike)
            tally.unlike = cudaprims_accumulator_state_merge(&merged, &later.state) != CUDAPRIMS_OK;
        /* An empty state would still change an init of -0 in a sum, or a negative one in MAX_ABS. */
        if (later.items)
            tally.state = merged;
        memcpy((char *)later_tallies + at, &tally, sizeof tally);
    }
}

static cudaprims_status combine(const struct cp_group *group, const struct cp_tally *own, struct cp_tally *merged)
{
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Op op = MPI_OP_NULL;
    int code = MPI_Type_contiguous(sizeof *own / sizeof(uint64_t), MPI_UINT64_T, &type);
    if (code == MPI_SUCCESS)
        code = MPI_Type_commit(&type);
    /* Not commutative, so that timing cannot change the order of a floating-point sum. */
    if (code == MPI_SUCCESS)
        code = MPI_Op_create(merge, 0, &op);
    if (code == MPI_SUCCESS)
        code = MPI_Allreduce(own, merged, 1, type, op, group->comm);
    if (op != MPI_OP_NULL)
        MPI_Op_free(&op);
    if (type != MPI_DATATYPE_NULL)
        MPI_Type_free(&type);
    return cp_mpi_check(code);
}

cudaprims_status cp_tally_all(const struct cp_group *group, const struct cp_tally *own, struct cp_tally *merged)
{
    /* Merging other ranks' tallies here may overwrite this rank's reason for failing. */
    char reason[CP_MESSAGE_BYTES] = "";
    if (own->ballot)
        snprintf(reason, sizeof reason, "%s", cudaprims_last_error());
    CP_TRY(combine(group, own, merged));
    if (own->ballot)
        cudaprims_set_last_error(CUDAPRIMS_OK, reason);
    CP_TRY(cp_group_verdict(group, merged->ballot));
    return merged->unlike ? cp_mpi_refuse("op, in_type, out_type, flags or init differs between ranks") : CUDAPRIMS_OK;
}
