#ifndef CP_COMMON_OVERLAP_H
#define CP_COMMON_OVERLAP_H

#include <stddef.h>
#include <stdint.h>

static inline bool cp_overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes)
{
    return a_bytes && b_bytes && ((uintptr_t)a - (uintptr_t)b < b_bytes || (uintptr_t)b - (uintptr_t)a < a_bytes);
}

#endif
