/* Sizes that a kernel and its planner must agree on. */
#ifndef CP_KERNELS_TOPK_LAYOUT_H
#define CP_KERNELS_TOPK_LAYOUT_H

#include "kernels/topk/params.h"

/* A block's shared memory has its task, then its entries, and then a counter for each entry and one more. */
CUDAPRIMS_INLINE unsigned cp_topk_counters_offset(unsigned key_bytes, unsigned threads)
{
    return CP_TOPK_RESERVED + threads * CP_TOPK_ENTRY_BYTES + CP_TOPK_SPARE_ENTRIES * cp_topk_entry_bytes(key_bytes);
}

CUDAPRIMS_INLINE unsigned cp_topk_buffer_bytes(unsigned key_bytes, unsigned threads)
{
    return cp_topk_counters_offset(key_bytes, threads) + 4 * (threads * cp_topk_thread_entries(key_bytes) + 1);
}

/* A tournament's warp has its lanes' stages, and then a strip of entries for each segment, with one to spare against
 * bank conflicts. */
CUDAPRIMS_INLINE unsigned cp_tournament_warp_vectors(const struct cp_topk_params *params, unsigned lane_bits)
{
    const unsigned entries = (32U >> lane_bits) * ((1U << params->strip_bits) + 1);
    return 32 * cp_lane_vectors(params->key_bytes, params->chunks) +
           (entries * cp_topk_entry_bytes(params->key_bytes) + 15) / 16;
}

/* The slices in which a row is copied, by 2^lane_bits threads each. An empty row has one, which checks its segment. */
CUDAPRIMS_INLINE uint64_t cp_topk_row_slices(uint64_t k, unsigned lane_bits)
{
    return k ? ((k - 1) / CP_TOPK_COPY_ITEMS >> lane_bits) + 1 : 1;
}

#endif
