/* Sizes that a kernel and its planner must agree on. */
#ifndef CP_KERNELS_TOPK_LAYOUT_H
#define CP_KERNELS_TOPK_LAYOUT_H

#include "kernels/topk/params.h"

/* A block's shared memory has its task, then its entries, and then a counter for each entry and one more. */
CUDAPRIMS_INLINE unsigned cp_topk_counters_offset(unsigned threads)
{
    return CP_TOPK_RESERVED + threads * CP_TOPK_ENTRY_BYTES;
}

CUDAPRIMS_INLINE unsigned cp_topk_buffer_bytes(unsigned key_bytes, unsigned threads)
{
    return cp_topk_counters_offset(threads) + 4 * (threads * cp_topk_thread_entries(key_bytes) + 1);
}

/* The slices in which a row is copied, by 2^lane_bits threads each. An empty row has one, which checks its segment. */
CUDAPRIMS_INLINE uint64_t cp_topk_row_slices(uint64_t k, unsigned lane_bits)
{
    return k ? ((k - 1) / CP_TOPK_COPY_ITEMS >> lane_bits) + 1 : 1;
}

#endif
