/* The kernels of runs, select, search, gather and scatter. */
#ifndef CP_KERNELS_GROUP_LIST_H
#define CP_KERNELS_GROUP_LIST_H

#include "kernels/group/params.h"

#define CP_GROUP_MODULES(M) M(group, compact) M(group, move) M(group, search)

#define CP_COMPACT_KERNEL(X, name, body)                                                            \
    X(name, CP_COMPACT_THREADS,                                                                     \
      cp::tile_blocks(CP_COMPACT_BYTES(CP_STAGE_VECTORS), CP_COMPACT_BYTES(CP_SMALL_STAGE_VECTORS), \
                      CP_COMPACT_BLOCKS),                                                           \
      CP_COMPACT_BYTES(CP_STAGE_VECTORS), struct cp_compact_params, cp::group::body)
#define CP_KERNELS_compact(X) CP_COMPACT_KERNEL(X, runs, find_runs) CP_COMPACT_KERNEL(X, select, select_items)

#define CP_MOVE_KERNEL(X, name, blocks, kind) \
    X(name, CP_MOVE_THREADS, blocks, 0, struct cp_move_params, cp::group::move_by_indices<kind>)
/* As many blocks as leave each the registers that it needs. */
#define CP_KERNELS_move(X)                          \
    CP_MOVE_KERNEL(X, move_units, 8, CP_MOVE_UNITS) \
    CP_MOVE_KERNEL(X, move_items, 6, CP_MOVE_ITEMS) \
    CP_MOVE_KERNEL(X, move_in_segments, 5, CP_MOVE_IN_SEGMENTS)

#define CP_SEARCH_KERNEL(X, name, threads, blocks, shared) \
    X(name, threads, blocks, shared, struct cp_search_params, cp::group::name)
#define CP_KERNELS_search(X)                                               \
    CP_SEARCH_KERNEL(X, search_each, CP_SEARCH_THREADS, 6, 0)              \
    CP_SEARCH_KERNEL(X, sample_keys, CP_SEARCH_THREADS, 8, 0)              \
    CP_SEARCH_KERNEL(X, search_by_tree, CP_TREE_THREADS, 1, CP_SHARED_ANY) \
    CP_SEARCH_KERNEL(X, merge_with_positions, CP_SEARCH_THREADS, CP_MERGE_BLOCKS, 0)

#endif
