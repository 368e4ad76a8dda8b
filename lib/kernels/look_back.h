/* The memory of a decoupled look-back (look_back.cuh), for kernels and their planners. */
#ifndef CP_KERNELS_LOOK_BACK_H
#define CP_KERNELS_LOOK_BACK_H

#include <cudaprims/detail/inline.h>
#include <stddef.h>
#include <stdint.h>

enum { CP_TILE_STATUS_BYTES = 32 }; /* a sector of the L2 cache: 16 bytes of value, and their tags */

/* The start of CP_STATE_TILES. Statuses follow, tagged with the epoch of the call that wrote them. */
struct cp_look_back_state {
    uint64_t arrivals;   /* epoch << 32 | blocks of this call that have started */
    uint32_t departures; /* counted only in the last epoch, whose last block clears the statuses */
    uint32_t most_statuses;
    uint64_t padding[2];
};

#define CP_LAST_EPOCH 0x7ffffffeU

/* One for each tile, for each 32 tiles, and for each 1,024. */
CUDAPRIMS_INLINE uint32_t cp_look_back_statuses(uint32_t tiles)
{
    return tiles + tiles / 32 + tiles / 1024;
}

/* What a launch of so many tiles needs of CP_STATE_TILES. */
CUDAPRIMS_INLINE size_t cp_look_back_bytes(uint32_t tiles)
{
    return tiles > 1 ? sizeof(struct cp_look_back_state) + (size_t)cp_look_back_statuses(tiles) * CP_TILE_STATUS_BYTES
                     : 0;
}

#endif
