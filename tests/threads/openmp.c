/* In a program that uses OpenMP, the library obeys that runtime's settings. */
#include "process.h"
#include <stdio.h>

#ifdef _OPENMP
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 5 };

static cudaprims_handle *handle_with(int threads)
{
    omp_set_num_threads(threads);
    return test_handle();
}

static bool uses_the_lesser_of_two_settings(void)
{
    cudaprims_handle *handle = handle_with(THREADS);
    cudaprims_device_info info;
    bool holds = EXPECT_OK(cudaprims_get_device_info(handle, &info)) && EXPECT(info.processors == THREADS);
    const int at_call[] = {1, 3, 2 * THREADS}, workers[] = {0, 2, THREADS - 1};
    for (size_t i = 0; i < LENGTH(at_call); i++) {
        omp_set_num_threads(at_call[i]);
        holds &= shared_calls_are_right(handle) && EXPECT(count_other_threads() == (size_t)workers[i]);
    }
    return holds;
}

static void omp_set_num_threads_counts_at_creation_and_at_the_call(cudaprims_handle *)
{
    if (can_watch_workers())
        expect_in_child(uses_the_lesser_of_two_settings);
}

static void calls_in_a_parallel_region_start_no_workers(cudaprims_handle *)
{
    omp_set_max_active_levels(1);
    int members = 0;
#pragma omp parallel num_threads(2) reduction(+ : members)
    {
        cudaprims_handle *handle = handle_with(THREADS);
        members += shared_calls_are_right(handle);
        cudaprims_destroy(handle);
    }
    EXPECT(members == 2);
    EXPECT(count_other_threads() <= 1);
}

static bool has_workers(void)
{
    return shared_calls_are_right(handle_with(THREADS)) && EXPECT(count_other_threads() > 0);
}

static void a_child_of_an_openmp_program_has_workers(cudaprims_handle *)
{
    int threads = 0;
#pragma omp parallel num_threads(THREADS) reduction(+ : threads)
    threads++;
    EXPECT(threads > 1);
    if (can_watch_workers())
        expect_in_child(has_workers);
}

static cudaprims_handle *bound_handle;

static bool a_worker_has_several_cpus(void)
{
    pid_t workers[MOST_WORKERS];
    const size_t count = shared_calls_are_right(bound_handle) ? list_other_threads(workers) : 0;
    for (size_t i = 0; i < count; i++) {
        const cpu_set_t cpus = affinity_of(workers[i]);
        if (CPU_COUNT(&cpus) > 1)
            return true;
    }
    return false;
}

static int run_bound(void)
{
    bound_handle = handle_with(THREADS);
    const bool passed = eventually(a_worker_has_several_cpus);
    cudaprims_destroy(bound_handle);
    return !passed;
}

/* The runtime reads these variables only when the program starts. */
static bool restart_bound(void)
{
    setenv("OMP_PROC_BIND", "true", 1);
    setenv("OMP_PLACES", "threads", 1);
    execl("/proc/self/exe", settings.program, "bound", nullptr);
    return false;
}

static void workers_do_not_share_the_place_of_a_bound_caller(cudaprims_handle *)
{
    if (can_watch_workers())
        expect_in_child(restart_bound);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        TEST(omp_set_num_threads_counts_at_creation_and_at_the_call),
        TEST(workers_do_not_share_the_place_of_a_bound_caller),
        TEST(calls_in_a_parallel_region_start_no_workers),
        TEST(a_child_of_an_openmp_program_has_workers),
    };
    if (argc == 2 && strcmp(argv[1], "bound") == 0) {
        settings.device = CUDAPRIMS_HOST;
        return run_bound();
    }
    return run_tests(argc, argv, tests, LENGTH(tests));
}
#else
int main(void)
{
    puts("1..0 # SKIP the compiler has no OpenMP");
    return 0;
}
#endif
