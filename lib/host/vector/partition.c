/* The quicksort's loops, on 32-bit keys. */
#include "host/vector/lane_order.h"
#include "host/vector/lanes.h"

void CP_VECTOR(flip)(uint32_t *to, const uint32_t *from, struct cp_flips flips, size_t count)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        to[i] = cp_flip(flips, from[i]);
}

bool CP_VECTOR(flips_give_order)(const uint32_t *keys, const struct cudaprims_key_order *order, struct cp_flips flips,
                                 size_t count)
{
    const struct cudaprims_key_order copy = *order;
    uint32_t all = UINT32_MAX, any = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t difference = cudaprims_ordinal32(&copy, keys[i]) ^ cp_flip(flips, keys[i]);
        all &= difference;
        any |= difference;
    }
    return all == any && !(any & copy.mask);
}

/* There is no branch to mispredict: each key, or vector of them, is stored at both ends of the gap that is still to
 * fill, and later ones overwrite what is on the wrong side. */
size_t CP_VECTOR(partition)(uint32_t *restrict to, const uint32_t *restrict from, struct cp_flips flips, uint32_t pivot,
                            size_t count)
{
    size_t lows = 0, left = count;
#ifdef CP_HOST_AVX2
    const size_t for_vectors = count & -(size_t)8;
#else
    const size_t for_vectors = 0;
#endif
    for (; left > for_vectors; left--) {
        const uint32_t key = *from++;
        to[lows] = to[lows + left - 1] = key;
        lows += cp_flip(flips, key) <= pivot;
    }
#ifdef CP_HOST_AVX2
#pragma GCC unroll 2
    for (; left; left -= 8, from += 8) {
        const vu32 keys = UNALIGNED(vu32, from);
        const vu32 flipped = keys ^ ((vu32)((vi32)keys >> 31) & flips.if_negative) ^ flips.last;
        const uint64_t flags = lane_bits(4, (vector)(flipped <= pivot));
        const __m256i sources = _mm256_cvtepu8_epi32(_mm_loadu_si64(&cp_flagged_first[flags]));
        const __m256i parted = _mm256_permutevar8x32_epi32((__m256i)keys, sources);
        UNALIGNED(__m256i, to + lows) = parted;
        UNALIGNED(__m256i, to + lows + left - 8) = parted;
        lows += (size_t)__builtin_popcountll(flags);
    }
#endif
    return lows;
}
