/* The library does not use OpenMP's threads, but it obeys OpenMP's settings, because those are how programs and job
 * scripts limit the threads of numerical libraries. It asks the program's OpenMP runtime if there is one, so that
 * omp_set_num_threads() counts too, and otherwise reads the environment itself. */
#include "host/cpus.h"
#include "common/arithmetic.h"
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* Weak references: these are NULL in a program without OpenMP. */
[[gnu::weak]] int omp_get_max_threads(void), omp_get_thread_limit(void);
[[gnu::weak]] int omp_get_active_level(void), omp_get_max_active_levels(void);
[[gnu::weak]] int omp_get_proc_bind(void), omp_get_num_places(void), omp_get_place_num_procs(int place);
[[gnu::weak]] void omp_get_place_proc_ids(int place, int *ids);

/* Stubs for serial builds define only the oldest of OpenMP's functions. */
static bool has_openmp(void)
{
    return omp_get_max_threads && omp_get_thread_limit && omp_get_active_level && omp_get_max_active_levels;
}

static unsigned openmp_threads(void)
{
    return (unsigned)cp_max(1, cp_min(omp_get_max_threads(), omp_get_thread_limit()));
}

/* The first number in a variable's list, or `otherwise` if that is not a positive number. */
static unsigned count_in_environment(const char *name, unsigned otherwise)
{
    const char *text = getenv(name);
    char *end = nullptr;
    const long count = text ? strtol(text, &end, 10) : 0;
    return count > 0 && count <= INT_MAX && (!*end || *end == ',' || *end == ' ') ? (unsigned)count : otherwise;
}

unsigned cp_cpus_handle_threads(void)
{
    if (has_openmp())
        return openmp_threads();
    cpu_set_t cpus;
    cp_cpus_allowed(&cpus);
    const long count = CPU_COUNT(&cpus) ? CPU_COUNT(&cpus) : sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)cp_min(count_in_environment("OMP_NUM_THREADS", count > 0 ? (unsigned)count : 1),
                            count_in_environment("OMP_THREAD_LIMIT", INT_MAX));
}

unsigned cp_cpus_call_threads(unsigned threads)
{
    if (!has_openmp())
        return threads;
    /* Within a parallel region the program's own threads have the CPUs, unless it has asked for nesting. */
    return omp_get_active_level() >= omp_get_max_active_levels() ? 1 : (unsigned)cp_min(threads, openmp_threads());
}

static cpu_set_t openmp_places;

static void gather_openmp_places(void)
{
    for (int place = 0; place < omp_get_num_places(); place++) {
        const int count = omp_get_place_num_procs(place);
        int *ids = calloc((size_t)count, sizeof *ids);
        if (!ids)
            continue;
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < count; i++)
            CPU_SET(ids[i], &openmp_places);
        free(ids);
    }
}

void cp_cpus_allowed(cpu_set_t *cpus)
{
    if (sched_getaffinity(0, sizeof *cpus, cpus)) {
        CPU_ZERO(cpus);
    } else if (omp_get_proc_bind && omp_get_place_proc_ids && omp_get_proc_bind()) {
        /* Under OMP_PROC_BIND the runtime has pinned the calling thread to one place, and a team has them all. */
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, gather_openmp_places);
        CPU_OR(cpus, cpus, &openmp_places);
    }
}
