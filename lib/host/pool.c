/* A worker with nothing to do polls for a moment, then sleeps on a semaphore, and ends if nobody wakes it. There is no
 * lock, so a worker that loses its CPU holds up nobody, and fork() can come at any time. */
#include "host/pool.h"
#include "common/arithmetic.h"
#include <errno.h>
#include <fenv.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>

enum {
    /* Bridges the gaps between the passes of a sort, and between calls in a loop. A wake-up takes tens of microseconds.
     */
    POLL_NS = 1000000,
    /* A polling worker offers its CPU this often. In between it makes no system call, and sees work at once. */
    YIELD_NS = 10000,
    /* Workers must end by themselves, or a process whose last thread calls pthread_exit() would live for ever. */
    IDLE_SECONDS = 2,
    /* Waking fans out as a tree: the caller soon starts on its own work, and on a busy machine the tree stops growing.
     */
    WAKE_FAN_OUT = 3,
    /* Ample, since any call fits in 32 KB. The usual 8 MB each would use up a limited address space. */
    STACK_BYTES = 256 << 10
};

struct cp_worker {
    cpu_set_t affinity;
};

static struct {
    atomic_uint workers;
    atomic_uint sleepers; /* those of the workers for which `wakeups` has not been posted */
    atomic_uint ceiling;  /* on the workers, once the system has refused a thread */
    sem_t wakeups;
    alignas(64) atomic_uint requested;
} pool;

static size_t thread_local_bytes;

static void reset_pool(void)
{
    pool.workers = pool.sleepers = pool.requested = 0;
    pool.ceiling = UINT_MAX;
    sem_init(&pool.wakeups, 0, 0);
}

static int add_thread_local_bytes(struct dl_phdr_info *module, [[maybe_unused]] size_t size, void *)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_TLS)
            thread_local_bytes += module->dlpi_phdr[i].p_memsz + module->dlpi_phdr[i].p_align;
    return 0;
}

[[gnu::constructor]] static void set_up_pool(void)
{
    reset_pool();
    /* Threads do not survive fork(), so a child starts with an empty pool. */
    pthread_atfork(nullptr, nullptr, reset_pool);
    /* glibc takes the program's thread-local variables out of each thread's stack, and they may be of any size. */
    dl_iterate_phdr(add_thread_local_bytes, nullptr);
}

static bool decrement_above(atomic_uint *counter, unsigned floor)
{
    for (unsigned value = *counter; value > floor;)
        if (atomic_compare_exchange_weak(counter, &value, value - 1))
            return true;
    return false;
}

static bool increment_below(atomic_uint *counter, unsigned ceiling)
{
    for (unsigned value = *counter; value < ceiling;)
        if (atomic_compare_exchange_weak(counter, &value, value + 1))
            return true;
    return false;
}

void cp_pool_wake(void)
{
    for (unsigned i = 0; i < WAKE_FAN_OUT && pool.sleepers && pool.workers < pool.requested + pool.sleepers; i++)
        if (decrement_above(&pool.sleepers, 0))
            sem_post(&pool.wakeups);
}

void cp_worker_set_affinity(struct cp_worker *worker, const cpu_set_t *cpus)
{
    if (CPU_EQUAL(&worker->affinity, cpus))
        return;
    worker->affinity = *cpus;
    sched_setaffinity(0, sizeof *cpus, cpus);
}

/* How often this thread has had to hand its CPU to another. */
static long preemptions(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) ? 0 : usage.ru_nivcsw;
}

/* Polls only while no other thread wants the CPU: a spinning pool is what makes an oversubscribed machine crawl. */
static bool poll_for_work(const struct cp_pool_duty *duty)
{
    const uint64_t deadline = cp_now_ns() + POLL_NS;
    const long before = preemptions();
    for (uint64_t next_yield = 0; !duty->has_work();) {
        const uint64_t now = cp_now_ns();
        if (now < next_yield)
            continue;
        sched_yield();
        if (now > deadline || preemptions() != before)
            return duty->has_work();
        next_yield = now + YIELD_NS;
    }
    return true;
}

/* Returns false if nobody has needed this worker for IDLE_SECONDS. */
static bool sleep_until_woken(const struct cp_pool_duty *duty)
{
    pool.sleepers++;
    /* A caller that came just now took this worker to be awake. */
    if (duty->has_work())
        cp_pool_wake();
    for (;;) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += IDLE_SECONDS;
        if (sem_timedwait(&pool.wakeups, &deadline) == 0)
            return true;
        /* With no sleeper left in the count, a wake-up is on its way to this one. */
        if (errno == ETIMEDOUT && decrement_above(&pool.sleepers, 0))
            return false;
    }
}

static void *run_worker(void *argument)
{
    const struct cp_pool_duty *duty = argument;
    struct cp_worker worker = {};
    sched_getaffinity(0, sizeof worker.affinity, &worker.affinity);
    pthread_setname_np(pthread_self(), "cudaprims");
    /* A thread inherits its creator's rounding mode, flushing of subnormals and traps. */
    fesetenv(FE_DFL_ENV);
    while (!decrement_above(&pool.workers, pool.ceiling)) {
        if (!poll_for_work(duty) && !sleep_until_woken(duty)) {
            pool.workers--;
            break;
        }
        duty->work(&worker);
    }
    return nullptr;
}

/* The program's signals are for its own threads. Only faults stay unblocked: their handlers must run where they happen,
 * and a blocked one would end the process. */
static sigset_t worker_signal_mask(void)
{
    static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    sigset_t mask;
    sigfillset(&mask);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&mask, faults[i]);
    return mask;
}

static bool start_worker(const struct cp_pool_duty *duty)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes))
        return false;
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_BYTES + thread_local_bytes);

    /* The mask is inherited, so the worker has it from its first instruction. */
    const sigset_t mask = worker_signal_mask();
    sigset_t callers_mask;
    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, &mask, &callers_mask);
    const int error = pthread_create(&thread, &attributes, run_worker, (void *)duty);
    pthread_sigmask(SIG_SETMASK, &callers_mask, nullptr);
    pthread_attr_destroy(&attributes);
    return !error;
}

void cp_pool_request(const struct cp_pool_duty *duty, unsigned workers, unsigned most)
{
    const unsigned wanted = (unsigned)cp_min(atomic_fetch_add(&pool.requested, workers) + workers, most);
    cp_pool_wake();
    /* A limit that an earlier pool met may be gone. */
    if (!pool.workers)
        pool.ceiling = UINT_MAX;
    while (increment_below(&pool.workers, (unsigned)cp_min(wanted, pool.ceiling))) {
        if (!start_worker(duty)) {
            /* At a limit on threads or memory, half of the workers end, to leave the program room for its own. */
            pool.ceiling = (unsigned)cp_divide_up(--pool.workers, 2);
            break;
        }
    }
}

void cp_pool_release(unsigned workers)
{
    pool.requested -= workers;
}
