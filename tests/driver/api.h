/* The driver API as a caller of the library would use it, on the emulator or a GPU. */
#ifndef TESTS_DRIVER_API_H
#define TESTS_DRIVER_API_H

#include "../emulator/control.h"
#include "../support/streams.h"
#include <cuda.h>
#include <stdatomic.h>

/* Calls a function of cuda.h, under the versioned name that the header gives it. */
#define DRIVER_NAME(function) #function
#define DRIVER(function, ...) (((typeof(function) *)driver_symbol(DRIVER_NAME(function)))(__VA_ARGS__))
#define MUST(function, ...) driver_require(DRIVER(function, __VA_ARGS__), #function, __FILE__, __LINE__)
void driver_require(CUresult result, const char *name, const char *file, int line);

/* The emulator's settings. On a GPU: NULL, and the test is skipped. */
struct cp_emulator *emulator_or_skip(void);

/* run_cases() on an emulated GPU of another kind or size, with a handle of its own. A 0 keeps the usual one. */
struct test_case;
void run_cases_on(int compute_capability, int multiprocessors, size_t count, void (*run)(struct test_case *));

/* run_cases() on the GPU, or on an emulated H100. Takes a round of `count` cases for each 200 of --cases. */
void run_rounds_as_h100(cudaprims_handle *handle, size_t count, void (*run)(struct test_case *));

bool has_feature(CUdevice_attribute feature);

/* Makes the GPU's primary context current on this thread until context_leave(). */
CUcontext context_enter(int device);
void context_leave(int device);

/* A number that comes back to where it was unless something leaks. */
long resources_held(void);

/* Holds back a stream's later work until it is opened. It gives way after some seconds, or on the emulator as soon as
 * something waits for that work. */
struct gate {
    atomic_bool open, gave_way;
};
void gate_close(struct gate *gate, CUstream stream);
/* Returns whether the gate held until now. The gate must last until the stream has passed it. */
bool gate_open(struct gate *gate);

void capture_begin(CUstream stream);
/* An instance of the graph, which is itself destroyed. */
CUgraphExec capture_end(CUstream stream);

#endif
