#include "process.h"
#include <dirent.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

size_t list_other_threads(pid_t *threads)
{
    size_t count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; tasks && count < MOST_WORKERS && (task = readdir(tasks));) {
        const pid_t thread = (pid_t)strtol(task->d_name, nullptr, 10);
        if (thread && thread != getpid())
            threads[count++] = thread;
    }
    if (tasks)
        closedir(tasks);
    return count;
}

size_t count_other_threads(void)
{
    pid_t threads[MOST_WORKERS];
    return list_other_threads(threads);
}

cpu_set_t affinity_of(pid_t thread)
{
    cpu_set_t cpus;
    if (sched_getaffinity(thread, sizeof cpus, &cpus))
        CPU_ZERO(&cpus);
    return cpus;
}

bool can_watch_workers(void)
{
    const cpu_set_t cpus = affinity_of(0);
    const bool can = CPU_COUNT(&cpus) > 1 && access("/proc/self/task", R_OK) == 0;
    if (!can)
        test_skip("needs two CPUs and /proc");
    return can;
}

bool eventually(bool (*holds)(void))
{
    for (int tries = 0; tries < 30000; tries++) {
        if (holds())
            return true;
        usleep(1000);
    }
    return false;
}

bool shared_calls_are_right(cudaprims_handle *handle)
{
    SCOPED_TRIAL sort = {};
    SCOPED_TRIAL scan = {};
    return trial_run(&sort, handle,
                     &(struct spec){.call = CUDAPRIMS_CALL_SORT, .in_type = CUDAPRIMS_U32, .count = 200000}) &&
           trial_run(&scan, handle,
                     &(struct spec){
                         .call = CUDAPRIMS_CALL_SCAN, .op = CUDAPRIMS_SUM, .in_type = CUDAPRIMS_U32, .count = 700000});
}

enum { EXIT_SKIPPED = 77 };

void skip_in_child(void)
{
    _exit(EXIT_SKIPPED);
}

void expect_in_child(bool (*check)(void))
{
    const pid_t child = fork();
    if (child == 0) {
        alarm(120);
        _exit(!check());
    }
    int status = -1;
    if (child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIPPED)
        test_skip("this system does not let a process set up the situation");
    else if (status)
        test_fail("the child ended with wait status %#x", (unsigned)status);
}
