/* What a test can set in the stand-in driver, and see of it: its symbol `cp_emulator`. Touch it only while no other
 * thread is calling the driver. The variables in docs/testing.md set the first values. CUDAPRIMS_EMULATOR_RECORD names
 * a file that gains a line for each kernel that runs. */
#ifndef CP_EMULATOR_CONTROL_H
#define CP_EMULATOR_CONTROL_H

#include <stddef.h>

struct cp_emulated_launch {
    const char *kernel;
    unsigned blocks, threads;
    size_t shared_bytes; /* dynamic */
};

struct cp_emulator {
    int init_result; /* the CUresult of cuInit */
    int load_result; /* the CUresult of cuModuleLoadData */
    int driver_version;
    int devices; /* at most 4; none reaches another's memory */
    int compute_capability;
    int compiled_for; /* the architecture of the kernels' PTX; 0 for the GPU's own */
    int multiprocessors;
    int cache_bytes; /* L2 */
    int reaches_pageable;
    int has_pools;
    int blocks_in_flight;
    int contexts_are_apart;  /* a context does not reach the memory of another on the same GPU */
    int lacks_newer_calls;   /* those for context IDs and green contexts are not supported, as before CUDA 12 */
    int minds_dead_contexts; /* a question about a pointer fails while a destroyed context is current */

    /* If set, it is told of each launch, and no kernel or memset runs. It must not call the driver. */
    void (*instead_of_launch)(const struct cp_emulated_launch *);

    /* If positive, counts down with each call that can fail, and the one that reaches 0 returns `failure`. */
    long fail_in;
    int failure;
    int failure_lasts; /* so do all later calls, as after a kernel's crash; `fail_in` is then -1 */

    long live_objects; /* allocations, streams, events, modules, user objects and references to contexts */
    long allocations;  /* ever made */
    long early_launches;
    long device_waits; /* calls that waited for the whole GPU */
};

#endif
