/* Weak scaling of libcudaprims-mpi: mpirun -n RANKS mpi-bench [host|gpu] [ITEMS PER RANK]
 * Prints the median time of the slowest rank for each call, beside that of the same call on each piece alone. */
#include <cudaprims/mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum kind { SUM, EXACT_SUM, SCAN, SORT, SORT_PAIRS };
enum { MAX_REPEATS = 501 };

static int rank, ranks;
static cudaprims_handle *handle;
static uint64_t *host;
static void *in, *out, *values_out;
static double sum;

static void require(bool holds, const char *problem)
{
    if (holds)
        return;
    fprintf(stderr, "rank %d: %s\n", rank, problem);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(EXIT_FAILURE);
}

static void must(cudaprims_status status)
{
    require(status == CUDAPRIMS_OK, cudaprims_last_error());
}

static uint64_t hash(uint64_t bits)
{
    for (int round = 0; round < 2; round++)
        bits = (bits ^ bits >> 31) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return bits ^ bits >> 29;
}

static void fill(enum kind kind, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = hash(count * (size_t)rank + i);
        const double small = (double)(key % 1000);
        if (kind >= SORT)
            host[i] = key;
        else
            memcpy(&host[i], &small, sizeof small);
    }
    must(cudaprims_copy(handle, in, host, count * sizeof *host));
}

/* The call across the ranks, or on this rank alone. */
#define CALL(name, ...) \
    (across ? cudaprims_mpi_##name(handle, __VA_ARGS__, MPI_COMM_WORLD) : cudaprims_##name(handle, __VA_ARGS__))

static cudaprims_status call(enum kind kind, size_t count, bool across)
{
    const cudaprims_options options = {.flags = kind == EXACT_SUM ? CUDAPRIMS_EXACT : 0};
    if (kind == SORT)
        return CALL(sort, in, out, CUDAPRIMS_U64, count, nullptr);
    if (kind == SORT_PAIRS)
        return CALL(sort_pairs, in, out, CUDAPRIMS_U64, in, values_out, sizeof(uint64_t), count, nullptr);
    if (kind == SCAN)
        return CALL(scan, CUDAPRIMS_SUM, in, CUDAPRIMS_F64, out, CUDAPRIMS_F64, count, nullptr);
    return CALL(reduce, CUDAPRIMS_SUM, in, CUDAPRIMS_F64, &sum, CUDAPRIMS_F64, count, &options);
}

static uint64_t add_over_ranks(uint64_t value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

static void check_sorted(const void *array, size_t count)
{
    must(cudaprims_copy(handle, host, array, count * sizeof *host));
    uint64_t before = 0;
    uint64_t balance = 0;
    MPI_Exscan(&host[count - 1], &before, 1, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);
    for (size_t i = 0; i < count; before = host[i++]) {
        require(host[i] >= before || (!rank && !i), "the sort is out of order");
        balance += hash(host[i]) - hash(hash(count * (size_t)rank + i));
    }
    require(add_over_ranks(balance) == 0, "the sort lost an item");
}

/* The items are small integers, so their sums are exact. */
static void check_sums(enum kind kind, size_t count)
{
    uint64_t own = 0;
    for (size_t i = 0; i < count; i++)
        own += hash(count * (size_t)rank + i) % 1000;
    if (kind != SCAN) {
        require(sum == (double)add_over_ranks(own), "the sum is wrong");
        return;
    }
    uint64_t running = 0;
    MPI_Scan(&own, &running, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    running -= own;
    must(cudaprims_copy(handle, host, out, count * sizeof *host));
    for (size_t i = 0; i < count; i++) {
        double got = 0;
        memcpy(&got, &host[i], sizeof got);
        running += hash(count * (size_t)rank + i) % 1000;
        require(got == (double)running, "the scan is wrong");
    }
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_us(enum kind kind, size_t count, bool across)
{
    const int repeats = count <= 1000 ? MAX_REPEATS : 5;
    double times[MAX_REPEATS];
    must(call(kind, count, across));
    for (int i = 0; i < repeats; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
        const double start = MPI_Wtime();
        must(call(kind, count, across));
        must(cudaprims_synchronize(handle));
        times[i] = 1e6 * (MPI_Wtime() - start);
    }
    MPI_Allreduce(MPI_IN_PLACE, times, repeats, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    qsort(times, (size_t)repeats, sizeof times[0], compare_times);
    return times[repeats / 2];
}

static void measure(enum kind kind, size_t count)
{
    static const char *const names[] = {"sum f64", "exact sum f64", "scan f64", "sort u64", "sort_pairs u64+8"};
    fill(kind, count);
    const double alone = median_us(kind, count, false);
    const double across = median_us(kind, count, true);
    if (kind >= SORT)
        check_sorted(out, count);
    else
        check_sums(kind, count);
    if (kind == SORT_PAIRS)
        check_sorted(values_out, count);
    if (rank == 0)
        printf("%d\t%s\t%zu\t%.1f\t%.1f\n", ranks, names[kind], count, alone, across);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const bool on_gpu = argc > 1 && strcmp(argv[1], "gpu") == 0;
    char *end = "";
    const size_t count = argc > 2 ? strtoull(argv[2], &end, 0) : 1 << 21;
    require(argc <= 3 && (argc == 1 || on_gpu || strcmp(argv[1], "host") == 0) && !*end && count >= 100 &&
                count <= SIZE_MAX / sizeof *host,
            "usage: mpi-bench [host|gpu] [items per rank, 100 or more]");

    must(cudaprims_create(&handle, on_gpu ? 0 : CUDAPRIMS_HOST));
    host = calloc(count, sizeof *host);
    require(host != nullptr, "out of memory");
    void **arrays[] = {&in, &out, &values_out};
    for (int i = 0; i < 3; i++)
        must(cudaprims_malloc(handle, arrays[i], count * sizeof *host));
    if (rank == 0)
        puts("ranks\tcall\titems per rank\talone us\tacross us");
    for (enum kind kind = SUM; kind <= SORT_PAIRS; kind++) {
        if (!on_gpu && kind != EXACT_SUM && kind != SORT_PAIRS)
            measure(kind, 100);
        measure(kind, count);
    }
    for (int i = 0; i < 3; i++)
        must(cudaprims_free(handle, *arrays[i]));
    free(host);
    cudaprims_destroy(handle);
    MPI_Finalize();
    return 0;
}
