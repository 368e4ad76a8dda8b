/* cp_team_for() itself: what its work may rely on, and whom its caller waits for. */
#include "host/host.h"
#include "process.h"
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { THREADS = 6, INDICES = 100, CALLERS = 80 };

struct tally {
    unsigned threads;
    atomic_bool in_use[THREADS];
    unsigned visits[INDICES];
};

static void visit(void *context, size_t index, unsigned thread)
{
    struct tally *tally = context;
    if (!EXPECT(thread < tally->threads && !atomic_exchange(&tally->in_use[thread], true)))
        return;
    tally->visits[index]++;
    if (index % 32 == 0)
        sched_yield();
    tally->in_use[thread] = false;
}

static bool loop_is_right(unsigned threads, size_t count)
{
    struct tally tally = {.threads = threads};
    cp_team_for(threads, count, visit, &tally);
    size_t wrong = 0;
    for (size_t i = 0; i < INDICES; i++)
        wrong += tally.visits[i] != (i < count);
    return EXPECT(wrong == 0);
}

static void *run_loops(void *)
{
    for (unsigned loop = 0; loop <= INDICES; loop++)
        loop_is_right(1 + loop % THREADS, loop);
    return nullptr;
}

/* There are more callers than can have workers at once. */
static void each_index_runs_once_and_no_thread_number_is_shared(cudaprims_handle *)
{
    pthread_t callers[CALLERS];
    size_t started = 0;
    while (started < CALLERS && pthread_create(&callers[started], nullptr, run_loops, nullptr) == 0)
        started++;
    run_loops(nullptr);
    while (started)
        pthread_join(callers[--started], nullptr);
}

static atomic_uint arrivals;
static atomic_bool found_wrong_mode;

static bool all_have_arrived(void)
{
    return arrivals >= THREADS;
}

/* Each thread holds its index until all have one, so every worker takes part. */
static void meet(void *context, [[maybe_unused]] size_t index, unsigned thread)
{
    void (*const *in_worker)(void) = context;
    if (thread)
        (*in_worker)();
    arrivals++;
    EXPECT(eventually(all_have_arrived));
}

static bool run_in_each_worker(void (*in_worker)(void))
{
    arrivals = 0;
    cp_team_for(THREADS, THREADS, meet, (void *)&in_worker);
    return EXPECT(count_other_threads() == THREADS - 1);
}

static void look_at_mode(void)
{
    if (fegetround() != FE_TONEAREST || fegetexcept() > 0)
        found_wrong_mode = true;
}

static bool workers_have_the_default_mode(void)
{
    fesetround(FE_UPWARD);
    feenableexcept(FE_OVERFLOW);
    return run_in_each_worker(look_at_mode) && EXPECT(!found_wrong_mode);
}

static void workers_do_not_inherit_the_floating_point_mode(cudaprims_handle *)
{
    if (can_watch_workers())
        expect_in_child(workers_have_the_default_mode);
}

static cpu_set_t callers_cpus;
static atomic_bool found_wrong_cpus;

static void look_at_affinity(void)
{
    const cpu_set_t cpus = affinity_of(0);
    if (!CPU_EQUAL(&cpus, &callers_cpus))
        found_wrong_cpus = true;
}

static bool workers_follow_the_callers_mask(void)
{
    callers_cpus = affinity_of(0);
    if (!run_in_each_worker(look_at_affinity))
        return false;
    CPU_CLR(sched_getcpu(), &callers_cpus);
    return sched_setaffinity(0, sizeof callers_cpus, &callers_cpus) == 0 && run_in_each_worker(look_at_affinity) &&
           EXPECT(!found_wrong_cpus);
}

static void workers_run_on_the_callers_cpus(cudaprims_handle *)
{
    const cpu_set_t cpus = affinity_of(0);
    if (CPU_COUNT(&cpus) < 3)
        test_skip("needs three CPUs, since a caller on one works alone");
    else if (can_watch_workers())
        expect_in_child(workers_follow_the_callers_mask);
}

static atomic_uint frozen;

static void freeze([[maybe_unused]] int number)
{
    frozen++;
    for (;;)
        pause();
}

static void accept_freezing(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

static bool all_are_frozen(void)
{
    return frozen == THREADS - 1;
}

/* A worker that is stuck in a signal handler stands for one that gets no CPU. */
static bool finishes_beside_frozen_workers(void)
{
    pid_t workers[MOST_WORKERS];
    if (signal(SIGUSR1, freeze) == SIG_ERR || !run_in_each_worker(accept_freezing))
        return false;
    for (size_t i = list_other_threads(workers); i--;)
        syscall(SYS_tgkill, getpid(), workers[i], SIGUSR1);
    bool holds = EXPECT(eventually(all_are_frozen));
    for (int loop = 0; loop < 100; loop++)
        holds &= loop_is_right(THREADS, INDICES);
    return holds && EXPECT(count_other_threads() == THREADS - 1);
}

static void a_caller_does_not_wait_for_workers_that_have_not_begun(cudaprims_handle *)
{
    if (can_watch_workers())
        expect_in_child(finishes_beside_frozen_workers);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        TEST(workers_do_not_inherit_the_floating_point_mode),
        TEST(workers_run_on_the_callers_cpus),
        TEST(a_caller_does_not_wait_for_workers_that_have_not_begun),
        TEST(each_index_runs_once_and_no_thread_number_is_shared),
    };
    return run_tests(argc, argv, tests, LENGTH(tests));
}
