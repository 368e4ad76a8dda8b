/* A handle on a stream of its own, made without any CUDA header. */
#ifndef TESTS_STREAMS_H
#define TESTS_STREAMS_H

#include "harness.h"

/* A function or variable of the driver, which a GPU handle has loaded. */
void *driver_symbol(const char *name);
/* Whether the function succeeded. */
#define CALL_DRIVER(name, parameters, ...) (((int(*) parameters)driver_symbol(name))(__VA_ARGS__) == 0)

struct lane {
    cudaprims_handle *handle;
    struct CUstream_st *stream; /* NULL on the host */
};

/* Both on one thread, which has the context current in between. */
struct lane lane_open(void);
void lane_close(struct lane *lane);
/* Has a GPU's pool keep what is freed. Otherwise each wait gives that back, while all threads stand still. */
void lane_keep_freed_memory(void);

/* Not on the host. What was captured in between runs once, and is waited for. */
void lane_begin_capture(const struct lane *lane);
void lane_replay_capture(const struct lane *lane);

#endif
