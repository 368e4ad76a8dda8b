/* What MPI is handed of a GPU, and what a call waits for. MPI's profiling interface lets these tests stand in for some
 * of its functions. */
#include "../emulator/control.h"
#include "../support/streams.h"
#include "ranks.h"
#include <stdio.h>
#if defined(OPEN_MPI) && OPEN_MPI
#include <mpi-ext.h>
#endif

static const struct release {
    const char *version;
    bool is_trusted;
} releases[] = {
    {"Open MPI v5.0.3, package: Open MPI", true},
    {"Open MPI v10.1.0, package: Open MPI", true},
    {"Open MPI v4.1.6, package: Debian OpenMPI", false},
    {"MPICH Version:\t4.0.2\nMPICH Release date:", true},
    {"MPICH Version:      4.2.0\n", true},
    {"MPICH Version:\t3.4.3\n", false},
    {"MPI VERSION    : CRAY MPICH version 8.1.12", false},
};

bool claims_cuda;
static const struct release *claimed_release = releases;
static unsigned queries, exchanges_of_gpu_memory, exchanges_without_context;

/* MPI can read the emulator's GPU memory, so there it may claim anything. On a real GPU it speaks for itself. */
int MPI_Get_library_version(char *version, int *resultlen)
{
    if (settings.backend != ON_EMULATOR)
        return PMPI_Get_library_version(version, resultlen);
    *resultlen = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "%s", claimed_release->version);
    return MPI_SUCCESS;
}

#if defined(MPIX_CUDA_AWARE_SUPPORT) && !MPIX_CUDA_AWARE_SUPPORT
#define CAN_CLAIM_CUDA true
int MPIX_Query_cuda_support(void)
{
    queries++;
    return claims_cuda && settings.backend == ON_EMULATOR;
}
#else
#define CAN_CLAIM_CUDA false
#endif

static bool watches_exchanges;

static void *current_context(void)
{
    void *context = nullptr;
    EXPECT(CALL_DRIVER("cuCtxGetCurrent", (void **), &context));
    return context;
}

static bool is_gpu_memory(const void *pointer)
{
    enum { ATTRIBUTE_MEMORY_TYPE = 2, MEMORY_TYPE_DEVICE = 2 };
    unsigned type = 0;
    EXPECT(CALL_DRIVER("cuPointerGetAttributes", (unsigned, int *, void **, unsigned long long), 1,
                       &(int){ATTRIBUTE_MEMORY_TYPE}, (void *[]){&type}, (uintptr_t)pointer));
    return type == MEMORY_TYPE_DEVICE;
}

int MPI_Alltoallw(const void *sendbuf, const int sendcounts[], const int sdispls[], const MPI_Datatype sendtypes[],
                  void *recvbuf, const int recvcounts[], const int rdispls[], const MPI_Datatype recvtypes[],
                  MPI_Comm comm)
{
    if (watches_exchanges) {
        exchanges_without_context += !current_context();
        exchanges_of_gpu_memory += is_gpu_memory(sendbuf) || is_gpu_memory(recvbuf);
    }
    return PMPI_Alltoallw(sendbuf, sendcounts, sdispls, sendtypes, recvbuf, recvcounts, rdispls, recvtypes, comm);
}

static void watch_a_sort(cudaprims_handle *handle)
{
    SCOPED_TRIAL trial = {};
    trial_prepare(
        &trial, handle,
        &(struct spec){.call = CUDAPRIMS_CALL_SORT_PAIRS, .in_type = CUDAPRIMS_U32, .count = 400, .value_size = 4});
    const struct pieces pieces = even_pieces(trial.spec.count);
    const void *callers = current_context();
    queries = exchanges_of_gpu_memory = exchanges_without_context = 0;
    watches_exchanges = true;
    EXPECT_OK(launch_pieces(&trial, &pieces));
    watches_exchanges = false;
    EXPECT(exchanges_without_context == 0);
    EXPECT(current_context() == callers);
    verify_pieces(&trial, &pieces);
}

void mpi_works_in_the_handles_context(cudaprims_handle *handle)
{
    if (settings.backend == ON_HOST || ranks == 1)
        test_skip("it takes a GPU and two ranks");
    else
        watch_a_sort(handle);
}

void only_a_trusted_mpi_gets_gpu_memory(cudaprims_handle *handle)
{
    if (settings.backend != ON_EMULATOR || ranks == 1 || !CAN_CLAIM_CUDA) {
        test_skip("it takes the emulator, two ranks, and an Open MPI without CUDA to stand in for");
        return;
    }
    for (size_t i = 0; i < 2 * LENGTH(releases); i++) {
        claimed_release = &releases[i / 2];
        claims_cuda = i % 2;
        watch_a_sort(handle);
        EXPECT((queries > 0) == claimed_release->is_trusted);
        EXPECT(exchanges_of_gpu_memory == (claimed_release->is_trusted && claims_cuda ? 2 : 0));
    }
    claimed_release = releases;
}

/* Not in a handle's first call, nor beside the caller's accumulator, nor when the pieces grow. */
void folds_never_wait_for_the_whole_gpu(cudaprims_handle *handle)
{
    if (settings.backend != ON_EMULATOR) {
        test_skip("only the emulator counts such waits");
        return;
    }
    const struct cp_emulator *emulator = driver_symbol("cp_emulator");
    cudaprims_accumulator *callers = nullptr;
    SCOPED_TRIAL trial = {};
    for (size_t i = 0; i < 8; i++) {
        if (i == 4)
            EXPECT_OK(cudaprims_accumulator_create(&callers, handle, CUDAPRIMS_SUM, CUDAPRIMS_U8, CUDAPRIMS_U8, 0));
        trial_prepare(&trial, handle,
                      &(struct spec){.call = i % 2 ? CUDAPRIMS_CALL_SCAN : CUDAPRIMS_CALL_REDUCE,
                                     .op = CUDAPRIMS_SUM,
                                     .in_type = i % 4 < 2 ? CUDAPRIMS_F32 : CUDAPRIMS_BF16,
                                     .pattern = PATTERN_NORMAL,
                                     .count = (size_t)400 << i});
        const struct pieces pieces = even_pieces(trial.spec.count);
        const long waits = emulator->device_waits;
        EXPECT_OK(launch_pieces(&trial, &pieces));
        EXPECT(emulator->device_waits == waits);
    }
    cudaprims_accumulator_destroy(callers);
}
