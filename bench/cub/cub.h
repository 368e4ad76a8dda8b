/* CUB's device-wide calls behind one C signature. They are slow to compile, so they see nothing else of the benchmark,
 * and exist only for unsigned and floating-point items in ascending order. */
#ifndef BENCH_CUB_H
#define BENCH_CUB_H

#include <cuda_runtime_api.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct cub_arguments {
    const void *in;
    void *out;
    const void *values_in;
    void *values_out;
    int count, segments;
    const int *offsets;
    const uint32_t *segment_of; /* the key of the by-key calls */
    uint32_t *listed;           /* reduce by key: the segment of each result */
    void *extra;                /* reduce by key: the number of results; argmax: the greatest item */
    int begin_bit, end_bit;
    cudaStream_t stream;
};

/* As in CUB, a NULL `scratch` asks for its size. */
typedef cudaError_t cub_call(void *scratch, size_t *bytes, const struct cub_arguments *a);

struct cub_sorts {
    cub_call *radix, *merge, *segmented, *segmented_radix;
};

struct cub_sums {
    cub_call *scan, *scan_by_key, *reduce, *reduce_by_key, *segmented_reduce;
};

struct cub_argmaxes {
    cub_call *whole, *segmented;
    size_t pair_size; /* `segmented` writes pairs of an int and an item */
};

/* By key bits and value bits. */
extern const struct cub_sorts cub_sorts_8_0, cub_sorts_8_32, cub_sorts_8_64, cub_sorts_16_0, cub_sorts_16_32,
    cub_sorts_16_64, cub_sorts_32_0, cub_sorts_32_32, cub_sorts_32_64, cub_sorts_64_0, cub_sorts_64_32, cub_sorts_64_64;

extern const struct cub_sums cub_sums_u8_u8, cub_sums_u8_u32, cub_sums_u8_u64, cub_sums_u16_u16, cub_sums_u16_u32,
    cub_sums_u16_u64, cub_sums_u32_u32, cub_sums_u32_u64, cub_sums_u64_u64, cub_sums_f32_f32, cub_sums_f32_f64,
    cub_sums_f64_f64;

extern const struct cub_argmaxes cub_argmaxes_u8, cub_argmaxes_u16, cub_argmaxes_u32, cub_argmaxes_u64,
    cub_argmaxes_f32, cub_argmaxes_f64;

#ifdef __cplusplus
}
#endif

#endif
