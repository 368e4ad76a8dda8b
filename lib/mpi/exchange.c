#include "mpi/exchange.h"
#include <stdlib.h>

/* MPI counts in ints. The tests build with a small block too. */
#ifndef CP_MPI_BLOCK_BYTES
#define CP_MPI_BLOCK_BYTES (1 << 30)
#endif

static bool allocate_parts(struct cp_parts *parts, size_t ranks)
{
    parts->offsets = calloc(ranks + 1, sizeof(uint64_t));
    parts->counts = calloc(ranks, sizeof(int));
    parts->displacements = calloc(ranks, sizeof(int));
    parts->types = calloc(ranks, sizeof(MPI_Datatype));
    return parts->offsets && parts->counts && parts->displacements && parts->types;
}

static void free_parts(struct cp_parts *parts)
{
    free(parts->offsets);
    free(parts->counts);
    free(parts->displacements);
    free((void *)parts->types);
}

cudaprims_status cp_exchange_allocate(struct cp_exchange *exchange, const struct cp_group *group)
{
    if (allocate_parts(&exchange->sent, (size_t)group->size) &&
        allocate_parts(&exchange->received, (size_t)group->size))
        return CUDAPRIMS_OK;
    return cp_mpi_fail(CUDAPRIMS_ERROR_MEMORY, "no host memory for an exchange among %d ranks", group->size);
}

void cp_exchange_free(struct cp_exchange *exchange)
{
    free_parts(&exchange->sent);
    free_parts(&exchange->received);
}

cudaprims_status cp_exchange_plan(struct cp_exchange *exchange, const struct cp_group *group)
{
    uint64_t *offsets = exchange->received.offsets;
    for (int r = 0; r < group->size; r++)
        offsets[r + 1] = exchange->sent.offsets[r + 1] - exchange->sent.offsets[r];
    CP_TRY(cp_mpi_check(MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, offsets + 1, 1, MPI_UINT64_T, group->comm)));
    for (int r = 0; r < group->size; r++)
        offsets[r + 1] += offsets[r];
    return CUDAPRIMS_OK;
}

/* A type for bytes that an int cannot place or count: whole blocks, then the rest. */
static int make_far_type(size_t begin, size_t bytes, MPI_Datatype *type)
{
    MPI_Datatype block = MPI_DATATYPE_NULL;
    int code = MPI_Type_contiguous(CP_MPI_BLOCK_BYTES, MPI_BYTE, &block);
    if (code != MPI_SUCCESS)
        return code;
    const size_t rest = bytes % CP_MPI_BLOCK_BYTES;
    const int counts[] = {(int)(bytes / CP_MPI_BLOCK_BYTES), (int)rest};
    const MPI_Aint displacements[] = {(MPI_Aint)begin, (MPI_Aint)(begin + bytes - rest)};
    MPI_Datatype types[] = {block, MPI_BYTE};
    code = MPI_Type_create_struct(2, counts, displacements, types, type);
    MPI_Type_free(&block);
    return code == MPI_SUCCESS ? MPI_Type_commit(type) : code;
}

static cudaprims_status describe(struct cp_parts *parts, const struct cp_group *group, size_t item_size)
{
    for (int r = 0; r < group->size; r++) {
        const size_t begin = parts->offsets[r] * item_size;
        const size_t bytes = parts->offsets[r + 1] * item_size - begin;
        const bool far = bytes && begin + bytes > CP_MPI_BLOCK_BYTES;
        parts->counts[r] = far ? 1 : (int)bytes;
        parts->displacements[r] = far || !bytes ? 0 : (int)begin;
        if (far)
            CP_TRY(cp_mpi_check(make_far_type(begin, bytes, &parts->types[r])));
    }
    return CUDAPRIMS_OK;
}

cudaprims_status cp_exchange_run(struct cp_exchange *exchange, const struct cp_group *group, const void *from, void *to,
                                 size_t item_size)
{
    struct cp_parts *sent = &exchange->sent;
    struct cp_parts *received = &exchange->received;
    for (int r = 0; r < group->size; r++)
        sent->types[r] = received->types[r] = MPI_BYTE;
    cudaprims_status status = describe(sent, group, item_size);
    if (status == CUDAPRIMS_OK)
        status = describe(received, group, item_size);
    /* An empty piece may have no arrays, but MPI wants two different buffers. */
    char nothing[2] = {};
    if (status == CUDAPRIMS_OK)
        status = cp_mpi_check(MPI_Alltoallw(from ? from : &nothing[0], sent->counts, sent->displacements, sent->types,
                                            to ? to : &nothing[1], received->counts, received->displacements,
                                            received->types, group->comm));
    for (int r = 0; r < group->size; r++) {
        if (sent->types[r] != MPI_BYTE)
            MPI_Type_free(&sent->types[r]);
        if (received->types[r] != MPI_BYTE)
            MPI_Type_free(&received->types[r]);
    }
    return status;
}
