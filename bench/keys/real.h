/* Models of the keys that programs sort. Each key is a function of its own `random` bits, so that all are made in one
 * pass. What many keys share, such as a cluster's centre, is a hash of its number. A key has at most `width` bits. */
#ifndef BENCH_KEYS_REAL_H
#define BENCH_KEYS_REAL_H

#include "draws.h"
#include <string.h>

enum { VOCABULARY_OCTAVES = 20 }; /* a million words */

/* Puts two zeros between each two of the low 21 bits, by halving the groups of bits that move together. */
CUDAPRIMS_INLINE uint64_t spread_by_three(uint64_t x)
{
    x = (x | x << 32) & 0x001f00000000ffff;
    x = (x | x << 16) & 0x001f0000ff0000ff;
    x = (x | x << 8) & 0x100f00f00f00f00f;
    x = (x | x << 4) & 0x10c30c30c30c30c3;
    return (x | x << 2) & 0x1249249249249249;
}

/* The Morton code of a particle in a periodic box. Nine in ten lie in 1,024 clusters, whose masses follow Zipf's law,
 * whose radii are 1/32 to 1/512 of the box, and which grow denser toward their centres. */
CUDAPRIMS_INLINE uint64_t morton_code(uint64_t random, unsigned width)
{
    const uint64_t cluster = hashed_bits(11, zipf_rank(10, (uint32_t)random)), own = hashed_bits(random, 3);
    const float radius = exp2f(27 - 4 * unit_float((uint32_t)cluster)) * unit_float((uint32_t)own);
    const bool clustered = up_to(9, random) != 0;
    uint64_t code = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        const uint64_t draw = hashed_bits(random, axis);
        const uint64_t coordinate =
            (uint32_t)(clustered ? hashed_bits(cluster, axis) + (int64_t)(radius * normal_float(draw)) : draw);
        code = code << 1 | spread_by_three(coordinate >> (32 - width / 3));
    }
    return code;
}

/* A splat's key in a tiled rasterizer: one of 120 by 68 screen tiles, of which the middle ones are busiest, above the
 * bits of a log-normal depth. A key of under 45 bits loses the end of its depth. */
CUDAPRIMS_INLINE uint64_t tile_and_depth(uint64_t random, unsigned width)
{
    const unsigned columns = 120, rows = 68, full_width = 45;
    const uint64_t column = up_to(columns / 2, random) + up_to(columns / 2 - 1, random << 16);
    const uint64_t row = up_to(rows / 2, random << 32) + up_to(rows / 2 - 1, random << 48);
    const float depth = 5 * expf(0.7F * normal_float(hashed_bits(random, 0)));
    uint32_t depth_bits;
    memcpy(&depth_bits, &depth, sizeof depth_bits);
    return ((row * columns + column) << 32 | depth_bits) >> (width < full_width ? full_width - width : 0);
}

/* An edge of an R-MAT graph, as its row above its column. Each level picks a quadrant of the adjacency matrix, with
 * the probabilities 0.57, 0.19, 0.19 and 0.05. */
CUDAPRIMS_INLINE uint64_t rmat_edge(uint64_t random, unsigned width)
{
    const unsigned levels = width / 2;
    uint32_t row = 0, column = 0;
    uint64_t draws = 0;
    for (unsigned level = 0; level < levels; level++) {
        draws = level % 4 ? draws >> 16 : hashed_bits(random, level);
        const uint32_t percent = (uint32_t)(draws & 0xffff) * 100 >> 16;
        const unsigned quadrant = (percent >= 57) + (percent >= 76) + (percent >= 95);
        row = row << 1 | quadrant >> 1;
        column = column << 1 | (quadrant & 1);
    }
    return (uint64_t)row << levels | column;
}

/* Nanoseconds since 1970. An event arrives every microsecond, after an exponential delay with a mean of 100 of them. */
CUDAPRIMS_INLINE uint64_t timestamp(uint64_t random, size_t position)
{
    return 1700000000000000000 + 1000 * position - (uint64_t)(-1e5F * logf(unit_float((uint32_t)random)));
}

CUDAPRIMS_INLINE uint64_t word_hash(uint64_t random, unsigned width)
{
    return top_bits(hashed_bits(12, zipf_rank(VOCABULARY_OCTAVES, (uint32_t)random)), width);
}

/* Log-normal, with a median of 20.00. */
CUDAPRIMS_INLINE double price_in_cents(uint64_t random)
{
    return rintf(2000 * expf(1.2F * normal_float(random)));
}

/* The first characters of a phrase, with the first in the top byte. Its words follow Zipf's law, the common ones are
 * short, and their letters are about as frequent as in English. */
CUDAPRIMS_INLINE uint64_t text_prefix(uint64_t random, unsigned width)
{
    const char *const letters = "eeeeeeeettttttaaaaaoooooiiiinnnnsssshhhhrrrrdddlllccuummwfgypbvk";
    uint64_t text = 0;
    for (unsigned filled = 0; filled < 8;) {
        const uint32_t rank = zipf_rank(VOCABULARY_OCTAVES, (uint32_t)(hashed_bits(random, filled)));
        uint64_t spelling = hashed_bits(13, rank);
        const unsigned length = 2 + (unsigned)(log2f((float)rank) / 3 + (float)(up_to(2, spelling)));
        for (unsigned i = 0; i <= length && filled < 8; i++, filled++, spelling >>= 6)
            text = text << 8 | (uint8_t)(i < length ? letters[spelling % 64] : ' ');
    }
    return top_bits(text, width);
}

/* A record with a byte for each field, most of whose bits are unused: a status, month, day, flag, and so on. */
CUDAPRIMS_INLINE uint64_t packed_fields(uint64_t random, unsigned width)
{
    const unsigned choices[] = {3, 12, 31, 2, 7, 24, 60, 5};
    uint64_t record = 0;
    for (unsigned field = 0; field < 8; field++)
        record = record << 8 | up_to(choices[field] - 1, hashed_bits(random, field));
    return top_bits(record, width);
}

/* Eight bytes, each 1 with probability 0.2, else 0. */
CUDAPRIMS_INLINE uint64_t sparse_bytes(uint64_t random)
{
    uint64_t bytes = 0;
    for (unsigned byte = 0; byte < 8; byte++, random >>= 8)
        bytes = bytes << 8 | (random % 256 < 256 / 5);
    return bytes;
}

#endif
