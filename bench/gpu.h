/* The stream, memory and clock that the library and its peers are measured with. */
#ifndef BENCH_GPU_H
#define BENCH_GPU_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

extern cudaStream_t gpu_stream;

void gpu_start(void);

/* Ends the process on a failure, which may have lost the context; a new process takes the remaining cases. */
#define CUDA(call) gpu_require(call, #call)
void gpu_require(cudaError_t status, const char *what);

void gpu_copy(void *to, const void *from, size_t bytes);
void gpu_download(void *to, const void *from, size_t bytes); /* waits */
void gpu_poison(void *memory, size_t bytes);

/* Device memory that only grows, and loses its contents when it does. */
struct buffer {
    char *memory;
    size_t capacity;
};

/* An array of `count` items that starts `shift` items past an aligned address. */
void *buffer_array(struct buffer *buffer, size_t count, size_t item_size, size_t shift);

struct timed_call {
    bool (*run)(const void *context);
    void (*restore)(const void *context); /* if any: untimed, before every run */
    void (*poison)(const void *context);  /* if any: untimed, after the warm-up */
    const void *context;
    bool alone;      /* never in a batch of calls */
    double rival_us; /* if not 0: one sample is enough when it is far behind this */
};

/* The median microseconds of a call, from as many samples as `budget_us` allows; or 0 if it failed.
 * With no budget, it runs exactly once. */
double gpu_time(const struct timed_call *call, double budget_us);

/* What the hardware allows. */
struct limits {
    double copy_bytes_per_us, read_bytes_per_us, launch_us;
};

struct limits gpu_measure_limits(void);

#ifdef __cplusplus
}
#endif

#endif
