/* The process's one pool of worker threads: it starts them, puts them to sleep, wakes them and ends them. It knows
 * nothing of their work, and never promises that a worker will come. */
#ifndef CP_HOST_POOL_H
#define CP_HOST_POOL_H

#include <sched.h>
#include <stdint.h>
#include <time.h>

struct cp_worker;

/* What workers do. Every caller passes the same. */
struct cp_pool_duty {
    bool (*has_work)(void); /* cheap enough to poll */
    void (*work)(struct cp_worker *worker);
};

/* Asks for `workers` more, until cp_pool_release(). The pool starts threads for that only while it has under `most`. */
void cp_pool_request(const struct cp_pool_duty *duty, unsigned workers, unsigned most);
void cp_pool_release(unsigned workers);

/* Wakes a few workers, if fewer are awake than were requested. Each worker that finds work calls this in its turn. */
void cp_pool_wake(void);

/* Workers serve every thread of the program, so each takes on the affinity mask of the one that it works for. */
void cp_worker_set_affinity(struct cp_worker *worker, const cpu_set_t *cpus);

static inline uint64_t cp_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

#endif
