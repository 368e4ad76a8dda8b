/* How many threads the program lets a host call use, and on which CPUs. */
#ifndef CP_HOST_CPUS_H
#define CP_HOST_CPUS_H

#include <sched.h>

/* The most threads of a handle that the calling thread makes now. At least 1. */
unsigned cp_cpus_handle_threads(void);

/* How many of a handle's `threads` the calling thread may use now. At least 1. */
unsigned cp_cpus_call_threads(unsigned threads);

/* The CPUs on which the calling thread's work may run. Empty if the machine has more than the set can hold. */
void cp_cpus_allowed(cpu_set_t *cpus);

#endif
