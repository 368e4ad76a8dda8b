/* The sort's kernels. Keys of up to 32 bits share a kernel; a number after its name is the items in a thread. */
#ifndef CP_KERNELS_SORT_LIST_H
#define CP_KERNELS_SORT_LIST_H

#include "kernels/sort/params.h"

// clang-format off
#define CP_SORT_MODULES(M)    \
    M(sort, sort_light)       \
    M(sort, sort_short32)     \
    M(sort, sort_short64)     \
    M(sort, sort_teams32)     \
    M(sort, sort_teams64)     \
    M(sort, sort_oversized32) \
    M(sort, sort_oversized64)
// clang-format on

#define CP_SORT_KERNEL(X, name, threads, blocks, shared, ...) \
    X(name, threads, blocks, shared, struct cp_sort_params, __VA_ARGS__)

#define CP_KERNELS_sort_light(X)                                                             \
    CP_SORT_KERNEL(X, sort_plan, CP_PLAN_BLOCK, 8, 0, cp::plan_sort)                         \
    CP_SORT_KERNEL(X, sort_copy, CP_COPY_BLOCK, 8, 0, cp::copy_input)                        \
    CP_SORT_KERNEL(X, sort_permute, CP_PERMUTE_BLOCK, 2, CP_SHARED_ANY, cp::permute_values)  \
    CP_SORT_KERNEL(X, sort32_tiny, CP_TINY_BLOCK, 2, CP_SHARED_ANY, cp::sort_tiny<uint32_t>) \
    CP_SORT_KERNEL(X, sort64_tiny, CP_TINY_BLOCK, 2, CP_SHARED_ANY, cp::sort_tiny<uint64_t>) \
    CP_SORT_KERNEL(X, sort32_small, CP_SMALL_BLOCK, 1, 0, cp::sort_small<uint32_t>)          \
    CP_SORT_KERNEL(X, sort64_small, CP_SMALL_BLOCK, 1, 0, cp::sort_small<uint64_t>)

/* So many `blocks`, or as many as fit in shared memory with the least that they take: a word and a key for each item,
 * and the driver's 1 KB. Code for 10.0 needs more registers, and spills up to 260 bytes unless it gives up a sixth of
 * the blocks. The planner sees the first number, and applies the limit of shared memory itself. */
#ifdef __CUDA_ARCH__
#define CP_SHORT_BLOCKS(bits, items, blocks)                                \
    cp::blocks_in_shared(CP_SHORT_BLOCK *(items) * (4 + (bits) / 8) + 1024, \
                         __CUDA_ARCH__ / 100 == 10 ? (blocks) - (blocks) / 6 : (blocks))
#else
#define CP_SHORT_BLOCKS(bits, items, blocks) blocks
#endif

#define CP_SHORT_KERNEL(X, bits, items, blocks)                                                                       \
    CP_SORT_KERNEL(X, sort##bits##_short##items, CP_SHORT_BLOCK, CP_SHORT_BLOCKS(bits, items, blocks), CP_SHARED_ANY, \
                   cp::sort_short<uint##bits##_t, items>)
#define CP_GAPPED_KERNEL(X, bits, blocks)                                                                  \
    CP_SORT_KERNEL(X, sort##bits##_gapped, CP_SHORT_BLOCK, CP_SHORT_BLOCKS(bits, CP_GAPPED_ITEMS, blocks), \
                   CP_SHARED_ANY, cp::sort_short<uint##bits##_t, CP_GAPPED_ITEMS, true>)
#define CP_KERNELS_sort_short32(X) \
    CP_SHORT_KERNEL(X, 32, 8, 18)  \
    CP_SHORT_KERNEL(X, 32, 16, 16) CP_SHORT_KERNEL(X, 32, 32, 12) CP_GAPPED_KERNEL(X, 32, 16)
#define CP_KERNELS_sort_short64(X) \
    CP_SHORT_KERNEL(X, 64, 8, 16) CP_SHORT_KERNEL(X, 64, 16, 12) CP_GAPPED_KERNEL(X, 64, 12)

/* Where shared memory has no room for a third block, it would only cost registers. */
#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__ < 900 || __CUDA_ARCH__ >= 1200)
#define CP_BARE_TEAMS_BLOCKS 2
#else
#define CP_BARE_TEAMS_BLOCKS 3
#endif

#define CP_TEAMS_KERNEL(X, name, items, blocks, ...) \
    CP_SORT_KERNEL(X, name##items, CP_LONGEST_ONCHIP / items, blocks, CP_SHARED_ANY, cp::sort_in_teams<cp::__VA_ARGS__>)
#define CP_RADIX_TEAMS_KERNELS(X, bits)                                           \
    CP_TEAMS_KERNEL(X, sort##bits##_teams, 16, 1, radix_team<uint##bits##_t, 16>) \
    CP_TEAMS_KERNEL(X, sort##bits##_teams, 32, 2, radix_team<uint##bits##_t, 32>)
#define CP_KERNELS_sort_teams32(X) \
    CP_RADIX_TEAMS_KERNELS(X, 32) CP_TEAMS_KERNEL(X, sort32_bare_teams, 32, CP_BARE_TEAMS_BLOCKS, network_team<32>)
#define CP_KERNELS_sort_teams64(X) CP_RADIX_TEAMS_KERNELS(X, 64)

/* These kernels' blocks have any size, so their bound is that of all the threads on a multiprocessor. It leaves
 * them the registers that they need, since L1 is too small beside their shared memory to make spills cheap. */
#define CP_TILE_KERNEL(X, bits, name, items, resident_threads)                        \
    CP_SORT_KERNEL(X, sort##bits##_##name##items, resident_threads, 1, CP_SHARED_ANY, \
                   cp::sort_by_##name<cp::tile_block<uint##bits##_t, items>>)
#define CP_KERNELS_sort_oversized32(X)               \
    CP_TILE_KERNEL(X, 32, samples, 8, CP_TILE_BLOCK) \
    CP_TILE_KERNEL(X, 32, samples, 16, 896) CP_TILE_KERNEL(X, 32, digits, 16, 1024)
#define CP_KERNELS_sort_oversized64(X)               \
    CP_TILE_KERNEL(X, 64, samples, 8, CP_TILE_BLOCK) \
    CP_TILE_KERNEL(X, 64, samples, 16, 768) CP_TILE_KERNEL(X, 64, digits, 16, 768)

#endif
