/* The kernels of scans and reductions: see docs/fold.md. */
#ifndef CP_KERNELS_FOLD_LIST_H
#define CP_KERNELS_FOLD_LIST_H

#include "kernels/fold/column_params.h"

// clang-format off
#define CP_FOLD_MODULES(M)            \
    M(fold, reduce)                   \
    M(fold, summarize)                \
    M(fold, exact)                    \
    M(fold, scan_integers)            \
    M(fold, scan_floats)              \
    M(fold, partition)                \
    M(fold, scan_segments_integers)   \
    M(fold, scan_segments_floats)     \
    M(fold, reduce_few)               \
    M(fold, reduce_segments_integers) \
    M(fold, reduce_segments_floats)   \
    M(fold, reduce_segments_indices)  \
    M(fold, scan_columns)             \
    M(fold, reduce_columns)

/* A(..., a monoid of monoids.cuh, bytes of its number, bytes of its value) */
#define CP_INTEGER_MONOIDS(A, ...)   \
    A(__VA_ARGS__, sum_i32, 4, 4)     \
    A(__VA_ARGS__, sum_i64, 8, 8)     \
    A(__VA_ARGS__, product_i32, 4, 4) \
    A(__VA_ARGS__, product_i64, 8, 8) \
    A(__VA_ARGS__, max_i32, 4, 4)     \
    A(__VA_ARGS__, max_i64, 8, 8)
#define CP_FLOAT_MONOIDS(A, ...)     \
    A(__VA_ARGS__, sum_f32, 4, 4)     \
    A(__VA_ARGS__, sum_f64, 8, 8)     \
    A(__VA_ARGS__, product_f64, 8, 8) \
    A(__VA_ARGS__, max_f32, 4, 4)     \
    A(__VA_ARGS__, max_f64, 8, 8)
#define CP_INDEX_MONOIDS(A, ...)     \
    A(__VA_ARGS__, argmax_i32, 4, 8)  \
    A(__VA_ARGS__, argmax_i64, 8, 16) \
    A(__VA_ARGS__, argmax_f32, 4, 8)  \
    A(__VA_ARGS__, argmax_f64, 8, 16)
#define CP_MONOIDS(A, ...) \
    CP_INTEGER_MONOIDS(A, __VA_ARGS__) CP_FLOAT_MONOIDS(A, __VA_ARGS__) CP_INDEX_MONOIDS(A, __VA_ARGS__)
// clang-format on

#define CP_WHOLE_KERNEL(X, name, ...) \
    X(name, CP_WHOLE_THREADS, CP_WHOLE_BLOCKS, 0, struct cp_whole_params, cp::fold::__VA_ARGS__)

#define CP_KERNELS_reduce(X)                                                                  \
    CP_WHOLE_KERNEL(X, reduce_integer_sum, reduce<cp::fold::sum_i64>)                         \
    CP_WHOLE_KERNEL(X, reduce_integer_product, reduce<cp::fold::product_i64>)                 \
    CP_WHOLE_KERNEL(X, reduce_integer_best, reduce_best<cp::fold::max_i64>)                   \
    CP_WHOLE_KERNEL(X, reduce_float_sum, reduce<cp::fold::sum_f64>)                           \
    CP_WHOLE_KERNEL(X, reduce_converted_sum, reduce<cp::fold::converting<cp::fold::sum_f64>>) \
    CP_WHOLE_KERNEL(X, reduce_float_product, reduce<cp::fold::product_f64>)                   \
    CP_WHOLE_KERNEL(X, reduce_float_best, reduce_best<cp::fold::max_f64>)                     \
    X(reset_partial, 32, 1, 0, struct cp_whole_params, cp::fold::reset_partial)               \
    X(fetch_partial, 32, 1, 0, struct cp_whole_params, cp::fold::fetch_partial)

#define CP_KERNELS_summarize(X)                                                                           \
    CP_WHOLE_KERNEL(X, summarize_integers, summarize<cp::fold::integer_summary>)                          \
    CP_WHOLE_KERNEL(X, summarize_floats, summarize<cp::fold::float_summary<float>>)                       \
    CP_WHOLE_KERNEL(X, summarize_in_fixed_point, summarize<cp::fold::float_summary<float, double, true>>) \
    CP_WHOLE_KERNEL(X, summarize_doubles, summarize<cp::fold::float_summary<double>>)

#define CP_KERNELS_exact(X)                              \
    CP_WHOLE_KERNEL(X, exact_f32, sum_exactly<uint32_t>) \
    CP_WHOLE_KERNEL(X, exact_f64, sum_exactly<uint64_t>)

#define CP_SCAN_KERNEL(X, task, monoid, number, value)                                                \
    X(task##_##monoid, CP_TILE_THREADS,                                                               \
      cp::tile_blocks(CP_TILE_BYTES(CP_RUN_BYTES), CP_TILE_BYTES(CP_HALF_RUN_BYTES), CP_TILE_BLOCKS), \
      CP_TILE_BYTES(CP_RUN_BYTES), struct cp_tile_params, cp::fold::task<cp::fold::monoid>)

#define CP_KERNELS_scan_integers(X) CP_INTEGER_MONOIDS(CP_SCAN_KERNEL, X, scan)
#define CP_KERNELS_scan_floats(X) CP_FLOAT_MONOIDS(CP_SCAN_KERNEL, X, scan)
#define CP_PARTITION_KERNEL(X, name) \
    X(name, CP_PARTITION_THREADS, CP_PARTITION_BLOCKS, 0, struct cp_tile_params, cp::fold::name)
#define CP_KERNELS_partition(X) CP_PARTITION_KERNEL(X, partition) CP_PARTITION_KERNEL(X, partition_live)
#define CP_KERNELS_scan_segments_integers(X) CP_INTEGER_MONOIDS(CP_SCAN_KERNEL, X, scan_segments)
#define CP_KERNELS_scan_segments_floats(X) CP_FLOAT_MONOIDS(CP_SCAN_KERNEL, X, scan_segments)

#define CP_FEW_KERNEL(X, monoid, number, value) \
    X(reduce_few_##monoid, CP_FEW_THREADS, 2, 0, struct cp_tile_params, cp::fold::reduce_few<cp::fold::monoid>)

#define CP_KERNELS_reduce_few(X) CP_MONOIDS(CP_FEW_KERNEL, X)

/* Stand-ins that have the sizes of the walking kernels' shared memory. */
typedef uint32_t cp_bytes_4[1], cp_bytes_8[2], cp_bytes_16[4];
#define CP_WALK_STAND_IN(unused, monoid, number, value)                  \
    struct cp_walk_##monoid {                                            \
        CP_WALK_MEMORY(cp_bytes_16, cp_bytes_##number, cp_bytes_##value) \
    };
CP_MONOIDS(CP_WALK_STAND_IN, )
#define CP_WALK_BYTES(monoid) (CP_TILE_THREADS / 32 * sizeof(struct cp_walk_##monoid))

#define CP_WALK_KERNEL(X, monoid, number, value)                                                         \
    X(reduce_segments_##monoid, CP_TILE_THREADS,                                                         \
      cp::blocks_in_shared(CP_WALK_BYTES(monoid), CP_WALK_BLOCKS(number, value)), CP_WALK_BYTES(monoid), \
      struct cp_tile_params, cp::fold::reduce_segments<cp::fold::monoid>)

#define CP_KERNELS_reduce_segments_integers(X) CP_INTEGER_MONOIDS(CP_WALK_KERNEL, X)
#define CP_KERNELS_reduce_segments_floats(X) CP_FLOAT_MONOIDS(CP_WALK_KERNEL, X)
#define CP_KERNELS_reduce_segments_indices(X) CP_INDEX_MONOIDS(CP_WALK_KERNEL, X)

#define CP_COLUMN_KERNEL(X, task, monoid, number, value)                                              \
    X(task##_##monoid, CP_TILE_THREADS,                                                               \
      cp::tile_blocks(CP_COLUMN_TILE_BYTES + CP_COLUMN_STATIC_BYTES,                                  \
                      CP_SMALL_COLUMN_TILE_BYTES + CP_COLUMN_STATIC_BYTES, CP_COLUMN_BLOCKS(number)), \
      CP_COLUMN_TILE_BYTES + CP_COLUMN_WIDE_BYTES, struct cp_column_params,                           \
      cp::fold::task<cp::fold::column_monoid<cp::fold::monoid>>)

#define CP_KERNELS_scan_columns(X) \
    CP_INTEGER_MONOIDS(CP_COLUMN_KERNEL, X, scan_columns) CP_FLOAT_MONOIDS(CP_COLUMN_KERNEL, X, scan_columns)

#define CP_STRIP_KERNEL(X, monoid, number, value)                                                               \
    X(reduce_columns_##monoid, CP_STRIP_THREADS, CP_STRIP_BLOCKS, CP_STRIP_TILE_BYTES, struct cp_column_params, \
      cp::fold::reduce_columns<cp::fold::column_monoid<cp::fold::monoid>>)

#define CP_KERNELS_reduce_columns(X) CP_MONOIDS(CP_STRIP_KERNEL, X)

#endif
