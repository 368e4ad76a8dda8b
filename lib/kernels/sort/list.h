/* The sort's kernels. Keys of up to 32 bits share a kernel; a number after its name is the items in a thread. */
#ifndef CP_KERNELS_SORT_LIST_H
#define CP_KERNELS_SORT_LIST_H

#include "kernels/sort/params.h"

// clang-format off
#define CP_SORT_MODULES(M) \
    M(sort, sort_light)    \
    M(sort, sort_short32)  \
    M(sort, sort_short64)  \
    M(sort, sort_teams32)  \
    M(sort, sort_teams64)  \
    M(sort, sort_split32)  \
    M(sort, sort_split64)  \
    M(sort, sort_narrow)
// clang-format on

#define CP_SORT_KERNEL(X, name, threads, blocks, shared, ...) \
    X(name, threads, blocks, shared, struct cp_sort_params, __VA_ARGS__)

#define CP_KERNELS_sort_light(X)                                                             \
    CP_SORT_KERNEL(X, sort_plan, CP_PLAN_BLOCK, 8, 0, cp::plan_sort)                         \
    CP_SORT_KERNEL(X, sort_place, CP_SPLIT_BLOCK, 1, 0, cp::place_buckets)                   \
    CP_SORT_KERNEL(X, sort_copy, CP_COPY_BLOCK, 8, 0, cp::copy_input)                        \
    CP_SORT_KERNEL(X, sort_gather, CP_COPY_BLOCK, 6, 0, cp::gather_values)                   \
    CP_SORT_KERNEL(X, sort_permute, CP_PERMUTE_BLOCK, 2, CP_SHARED_ANY, cp::permute_values)  \
    CP_SORT_KERNEL(X, sort32_tiny, CP_TINY_BLOCK, 2, CP_SHARED_ANY, cp::sort_tiny<uint32_t>) \
    CP_SORT_KERNEL(X, sort64_tiny, CP_TINY_BLOCK, 2, CP_SHARED_ANY, cp::sort_tiny<uint64_t>) \
    CP_SORT_KERNEL(X, sort32_small, CP_SMALL_BLOCK, 1, 0, cp::sort_small<uint32_t>)          \
    CP_SORT_KERNEL(X, sort64_small, CP_SMALL_BLOCK, 1, 0, cp::sort_small<uint64_t>)          \
    CP_SORT_KERNEL(X, sort32_merge, CP_MERGE_BLOCK, 8, 0, cp::merge_chunks<uint32_t>)        \
    CP_SORT_KERNEL(X, sort64_merge, CP_MERGE_BLOCK, 8, 0, cp::merge_chunks<uint64_t>)

#define CP_SHORT_KERNEL(X, bits, items, blocks)                                         \
    CP_SORT_KERNEL(X, sort##bits##_short##items, CP_SHORT_BLOCK, blocks, CP_SHARED_ANY, \
                   cp::sort_short<uint##bits##_t, items>)
#define CP_KERNELS_sort_short32(X) \
    CP_SHORT_KERNEL(X, 32, 8, 18) CP_SHORT_KERNEL(X, 32, 16, 16) CP_SHORT_KERNEL(X, 32, 32, 12)
#define CP_KERNELS_sort_short64(X) CP_SHORT_KERNEL(X, 64, 8, 16) CP_SHORT_KERNEL(X, 64, 16, 12)

/* Where shared memory has no room for a third block, it would only cost registers. */
#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__ < 900 || __CUDA_ARCH__ >= 1200)
#define CP_TEAMS32_BLOCKS 2
#else
#define CP_TEAMS32_BLOCKS 3
#endif

#define CP_TEAMS_KERNEL(X, name, bits, items, blocks, payload)                                     \
    CP_SORT_KERNEL(X, sort##bits##_##name##items, CP_LONGEST_PIECE / items, blocks, CP_SHARED_ANY, \
                   cp::sort_in_teams<uint##bits##_t, items, cp::payload>)
#define CP_KERNELS_sort_teams32(X)                                    \
    CP_TEAMS_KERNEL(X, teams, 32, 16, 1, any_items)                   \
    CP_TEAMS_KERNEL(X, teams, 32, 32, CP_TEAMS32_BLOCKS, other_items) \
    CP_TEAMS_KERNEL(X, bare_teams, 32, 32, CP_TEAMS32_BLOCKS, bare_keys)
#define CP_KERNELS_sort_teams64(X)                    \
    CP_TEAMS_KERNEL(X, teams, 64, 16, 1, other_items) \
    CP_TEAMS_KERNEL(X, teams, 64, 32, 2, other_items)

#define CP_SPLIT_KERNELS(X, bits, count_blocks)                                                             \
    CP_SORT_KERNEL(X, sort##bits##_sample, CP_LONGEST_PIECE / CP_SAMPLE_ITEMS, 2, CP_SHARED_ANY,            \
                   cp::sample_parts<uint##bits##_t>)                                                        \
    CP_SORT_KERNEL(X, sort##bits##_count, CP_SPLIT_BLOCK, count_blocks, 0, cp::count_tiles<uint##bits##_t>) \
    CP_SORT_KERNEL(X, sort##bits##_scatter, CP_SPLIT_BLOCK, 2, CP_SHARED_ANY,                               \
                   cp::scatter_tiles<cp::staged_keys<uint##bits##_t>>)
#define CP_KERNELS_sort_split32(X) CP_SPLIT_KERNELS(X, 32, 3)
#define CP_KERNELS_sort_split64(X) CP_SPLIT_KERNELS(X, 64, 2)

#define CP_KERNELS_sort_narrow(X)                                                                                \
    CP_SORT_KERNEL(X, sort_narrow_count, CP_NARROW_BLOCK, 8, 0, cp::count_narrow_tiles)                          \
    CP_SORT_KERNEL(X, sort_narrow_scatter, CP_SPLIT_BLOCK, 2, CP_SHARED_ANY, cp::scatter_tiles<cp::narrow_keys>) \
    CP_SORT_KERNEL(X, sort_fill, CP_NARROW_BLOCK, 12, 0, cp::fill_tiles)

#endif
