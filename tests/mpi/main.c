/* Tests of libcudaprims-mpi, on any number of ranks. Rank 0 prints the results of all. */
#include "../support/reference.h"
#include "ranks.h"
#include <string.h>

int rank, ranks;

struct pieces even_pieces(size_t count)
{
    struct pieces pieces = {};
    for (int r = 0; r <= ranks; r++)
        pieces.bounds[r] = count * (size_t)r / (size_t)ranks;
    return pieces;
}

struct pieces draw_pieces(struct random *random, size_t count)
{
    struct pieces pieces = even_pieces(count);
    const uint64_t kind = random_below(random, 4);
    for (int r = 1; r < ranks && kind; r++) {
        const size_t left = count - pieces.bounds[r - 1];
        pieces.bounds[r] =
            pieces.bounds[r - 1] + (kind == 1 ? left * one_in(random, 3) : random_below(random, left + 1));
    }
    return pieces;
}

static void *piece_of(const struct array *array, const struct pieces *pieces, size_t size)
{
    const size_t begin = pieces->bounds[rank];
    return array && array->data && begin < pieces->bounds[rank + 1] ? (char *)array->data + begin * size : nullptr;
}

cudaprims_status launch_pieces(struct trial *trial, const struct pieces *pieces)
{
    const struct spec *spec = &trial->spec;
    const cudaprims_options *options = &trial->options;
    const size_t count = pieces->bounds[rank + 1] - pieces->bounds[rank];
    const void *in = piece_of(&trial->in, pieces, size_of(spec->in_type));
    if (spec->call == CUDAPRIMS_CALL_REDUCE)
        return cudaprims_mpi_reduce(trial->handle, spec->op, in, spec->in_type, trial->out->data, spec->out_type, count,
                                    options, MPI_COMM_WORLD);
    void *out = piece_of(trial->out, pieces, size_of(spec->out_type));
    if (spec->call == CUDAPRIMS_CALL_SCAN)
        return cudaprims_mpi_scan(trial->handle, spec->op, in, spec->in_type, out, spec->out_type, count, options,
                                  MPI_COMM_WORLD);
    if (spec->call == CUDAPRIMS_CALL_SORT)
        return cudaprims_mpi_sort(trial->handle, in, out, spec->in_type, count, options, MPI_COMM_WORLD);
    return cudaprims_mpi_sort_pairs(
        trial->handle, in, out, spec->in_type, piece_of(&trial->values_in, pieces, spec->value_size),
        piece_of(trial->values_out, pieces, spec->value_size), spec->value_size, count, options, MPI_COMM_WORLD);
}

void gather_pieces(struct trial *trial, struct array *array, const struct pieces *pieces, size_t size)
{
    for (int r = 0; r < ranks; r++) {
        const size_t begin = pieces->bounds[r] * size;
        const size_t bytes = pieces->bounds[r + 1] * size - begin;
        if (r != rank && memcmp(array->got + begin, array->want + begin, bytes) != 0)
            trial_fail(trial, "rank %d wrote outside its piece", rank);
        MPI_Bcast(array->got + begin, (int)bytes, MPI_BYTE, r, MPI_COMM_WORLD);
    }
}

bool same_on_all_ranks(uint64_t value)
{
    uint64_t largest[] = {value, ~value};
    MPI_Allreduce(MPI_IN_PLACE, largest, 2, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);
    return largest[0] == ~largest[1];
}

void verify_pieces(struct trial *trial, const struct pieces *pieces)
{
    const struct spec *spec = &trial->spec;
    trial_download(trial);
    if (spec->call != CUDAPRIMS_CALL_REDUCE)
        gather_pieces(trial, trial->out, pieces, size_of(spec->out_type));
    if (trial->values_out)
        gather_pieces(trial, trial->values_out, pieces, spec->value_size);
    call_facts(spec->call)->reference(trial);
    trial_check_arrays(trial, trial_array_matches);
    if (!same_on_all_ranks(trial->digest))
        trial_fail(trial, "the ranks have different results");
}

static unsigned add_failures(unsigned own)
{
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_UNSIGNED, MPI_SUM, MPI_COMM_WORLD);
    return own;
}

static cudaprims_status without_mpi;

static void needs_mpi_running(cudaprims_handle *)
{
    EXPECT(without_mpi == CUDAPRIMS_ERROR_MPI);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        TEST(reductions),
        TEST(accumulators),
        TEST(scans),
        TEST(sorts),
        TEST(init_counts_once),
        TEST(half_scans_start_unrounded),
        TEST(sums_never_step_back),
        TEST(range_and_minus_zero_survive),
        TEST(small_terms_add_up_across_ranks),
        TEST(mpi_works_in_the_handles_context),
        TEST(only_a_trusted_mpi_gets_gpu_memory),
        TEST(folds_never_wait_for_the_whole_gpu),
        TEST(long_messages),
        TEST(part_of_the_ranks),
        TEST(one_ranks_mistake_fails_all),
        TEST(a_refused_fetch_writes_on_no_rank),
        TEST(a_capture_is_refused_and_gains_nothing),
        TEST(ranks_must_agree),
        TEST(one_ranks_failure_fails_all),
        TEST(bad_communicators),
        TEST(needs_mpi_running),
    };
    without_mpi = cudaprims_mpi_accumulator_fetch(nullptr, nullptr, MPI_COMM_WORLD);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks > MAX_RANKS)
        test_abort("at most %d ranks", MAX_RANKS);
    settings.silent = rank != 0;
    settings.add_failures = add_failures;
    settings.jobs = 1;
    settings.cases = 60;
    settings.max_items = 20000;
    const int status = run_tests(argc, argv, tests, LENGTH(tests));
    MPI_Finalize();
    return status;
}
