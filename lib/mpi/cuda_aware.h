#ifndef CP_MPI_CUDA_AWARE_H
#define CP_MPI_CUDA_AWARE_H

/* Whether the running MPI is known to take pointers to GPU memory. In doubt, no: a wrong yes would be a crash. */
bool cp_mpi_is_cuda_aware(void);

#endif
