/* MPIX_Query_cuda_support() is no part of the standard, and only some releases answer it truly. Open MPI before 5 tells
 * how it was built, even if the support is switched off. MPICH before 4 asserts if it has no GPU support. The release
 * is read at run time, because a program may run with another one than it was compiled for: both keep their ABI. */
#include "mpi/cuda_aware.h"
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

/* A weak reference: NULL in an MPI that lacks it. */
[[gnu::weak]] int MPIX_Query_cuda_support(void); // NOLINT(readability-redundant-declaration): MPICH has one

static bool query_is_trusted(void)
{
    static const struct {
        const char *name; /* what stands before the number in MPI_Get_library_version() */
        long since;
    } trusted[] = {{"Open MPI v", 5}, {"MPICH Version:", 4}};
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    if (MPI_Get_library_version(version, &length) != MPI_SUCCESS)
        return false;
    for (size_t i = 0; i < sizeof trusted / sizeof *trusted; i++)
        if (strncmp(version, trusted[i].name, strlen(trusted[i].name)) == 0)
            return strtol(version + strlen(trusted[i].name), nullptr, 10) >= trusted[i].since;
    return false;
}

bool cp_mpi_is_cuda_aware(void)
{
    return MPIX_Query_cuda_support && query_is_trusted() && MPIX_Query_cuda_support() == 1;
}
