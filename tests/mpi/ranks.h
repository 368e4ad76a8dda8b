/* Every rank makes the same whole arrays, and gives the library its own piece of them. */
#ifndef TESTS_MPI_RANKS_H
#define TESTS_MPI_RANKS_H

#include "../support/cases.h"
#include <cudaprims/mpi.h>

enum { MAX_RANKS = 64 };

extern int rank, ranks;
/* What MPI is to say when asked whether it takes GPU memory, which on the emulator it can. */
extern bool claims_cuda;

/* Rank r has the items from bounds[r] to bounds[r + 1]. */
struct pieces {
    size_t bounds[MAX_RANKS + 1];
};

struct pieces even_pieces(size_t count);
/* Even, uneven, or mostly empty. */
struct pieces draw_pieces(struct random *random, size_t count);
/* The trial's call, across the ranks. */
cudaprims_status launch_pieces(struct trial *trial, const struct pieces *pieces);
/* Completes `got` of a downloaded array with the other ranks' pieces. */
void gather_pieces(struct trial *trial, struct array *array, const struct pieces *pieces, size_t size);
/* Gathers the pieces, and holds them to the reference for the whole array. */
void verify_pieces(struct trial *trial, const struct pieces *pieces);
bool same_on_all_ranks(uint64_t value);

void reductions(cudaprims_handle *handle);
void accumulators(cudaprims_handle *handle);
void scans(cudaprims_handle *handle);
void sorts(cudaprims_handle *handle);
void init_counts_once(cudaprims_handle *handle);
void half_scans_start_unrounded(cudaprims_handle *handle);
void long_messages(cudaprims_handle *handle);
void part_of_the_ranks(cudaprims_handle *handle);

void sums_never_step_back(cudaprims_handle *handle);
void range_and_minus_zero_survive(cudaprims_handle *handle);
void small_terms_add_up_across_ranks(cudaprims_handle *handle);

void mpi_works_in_the_handles_context(cudaprims_handle *handle);
void only_a_trusted_mpi_gets_gpu_memory(cudaprims_handle *handle);
void folds_never_wait_for_the_whole_gpu(cudaprims_handle *handle);

void one_ranks_mistake_fails_all(cudaprims_handle *handle);
void a_refused_fetch_writes_on_no_rank(cudaprims_handle *handle);
void a_capture_is_refused_and_gains_nothing(cudaprims_handle *unused);
void ranks_must_agree(cudaprims_handle *handle);
void one_ranks_failure_fails_all(cudaprims_handle *handle);
void bad_communicators(cudaprims_handle *handle);

#endif
