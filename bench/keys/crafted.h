/* Keys made to slow a sample sort down. None aims at the sampled positions: each attacks a decision that the sort
 * takes from a fair sample. The arguments are as in real.h, and `length` is that of the key's segment. */
#ifndef BENCH_KEYS_CRAFTED_H
#define BENCH_KEYS_CRAFTED_H

#include "draws.h"

/* Against buckets of equal width. 300 evenly spaced clusters look uniform from afar, but each is 2^-14 of the range
 * wide and holds four clusters 1/32 as wide, and so on down. Narrowing the range never makes the keys even. */
CUDAPRIMS_INLINE uint64_t nested_clusters(uint64_t random, unsigned width)
{
    const uint64_t clusters = 300;
    uint64_t key = up_to(clusters - 1, random) * (UINT64_MAX / clusters);
    for (int shift = 45; shift >= 0; shift -= 5, random >>= 2) {
        /* A child lies in its own quarter of the parent, at one of eight places that the path to it decides. */
        const uint64_t child = random % 4;
        key += (8 * child + hashed_bits(key + child, shift) % 8) << shift;
    }
    return top_bits(key, width);
}

/* Against sorting by the top bits of the range and mending ties by insertion. Groups of 24 keys on average (Poisson,
 * so nearly all have 9 to 40) differ only in their low 5 bits. They leave the top eighth of the bits clear, and one
 * key in 1,024 stretches the range over those too. */
CUDAPRIMS_INLINE uint64_t close_groups(uint64_t random, unsigned width, size_t length)
{
    if (random % 1024 == 0)
        return top_bits(hashed_bits(random, 0), width);
    return top_bits(hashed_bits(14, up_to(length / 24, random)), width - width / 8) ^ (random >> 10) % 32;
}

/* Against equality buckets. Each key occurs 1,000 to 9,000 times: too often to share a bucket with many others, and too
 * seldom for a sample to show it twice for sure. */
CUDAPRIMS_INLINE uint64_t repeated_key(uint64_t random, unsigned width, size_t length)
{
    const size_t distinct = length < 10000 ? 2 : length / 5000;
    /* Inverse transform sampling of a density that rises in a line from 1 to 9. */
    const double fraction = (sqrt(1 + 80 * 0x1p-64 * (double)random) - 1) / 8;
    return top_bits(hashed_bits(15, (uint64_t)(fraction * (double)distinct)), width);
}

#endif
