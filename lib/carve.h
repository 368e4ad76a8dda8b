/* Divides a call's scratch into arrays, as a bump allocator does. The same code first runs with no memory, to learn how
 * much is needed, and then on the scratch. So a call's needs and its layout cannot disagree. */
#ifndef CP_CARVE_H
#define CP_CARVE_H

#include <stdckdint.h>
#include <stddef.h>
#include <stdint.h>

struct cp_carver {
    char *start;      /* NULL to count bytes only */
    size_t alignment; /* of `start` and of every array: a power of two */
    size_t bytes;     /* so far */
};

/* The next array, or NULL while only counting. A total that would overflow stays at more than any machine has. */
static inline void *cp_carve(struct cp_carver *carver, uint64_t count, uint64_t item_bytes)
{
    const size_t before = carver->bytes, most = SIZE_MAX / 2 & -carver->alignment;
    size_t bytes = 0;
    if (ckd_mul(&bytes, count, item_bytes) || bytes > most - before)
        carver->bytes = most;
    else
        carver->bytes += (bytes + carver->alignment - 1) & -carver->alignment;
    return carver->start ? carver->start + before : nullptr;
}

#endif
