/* Looking at the process's threads, and running a test in a process of its own. */
#ifndef TESTS_THREADS_PROCESS_H
#define TESTS_THREADS_PROCESS_H

#include "../support/trial.h"
#include <sched.h>
#include <sys/types.h>

enum { MOST_WORKERS = 256 };

/* The thread IDs of up to MOST_WORKERS of the process's threads, other than its first. Returns how many. */
size_t list_other_threads(pid_t *threads);
size_t count_other_threads(void);

/* Whether a call can have workers here, and /proc shows them. If not, it skips the test. */
bool can_watch_workers(void);

cpu_set_t affinity_of(pid_t thread);

/* Asks again and again, for up to half a minute. */
bool eventually(bool (*holds)(void));

/* A sort and a scan that are long enough for several threads, each held to the reference. */
bool shared_calls_are_right(cudaprims_handle *handle);

/* Runs `check` in a child of fork(), which has no other thread, and fails the test unless it returns true. */
void expect_in_child(bool (*check)(void));

/* Ends such a child, and skips the test. */
[[noreturn]] void skip_in_child(void);

#endif
