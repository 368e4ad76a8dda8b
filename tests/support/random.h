/* Seeded random numbers, the same on every machine. */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include "../../bench/keys/draws.h"

struct random {
    uint64_t state;
};

static inline uint64_t random_bits(struct random *random)
{
    return mix(random->state += UINT64_C(0x9e3779b97f4a7c15));
}

/* 0 if `limit` is. */
static inline uint64_t random_below(struct random *random, uint64_t limit)
{
    return limit ? random_bits(random) % limit : 0;
}

static inline bool one_in(struct random *random, uint64_t chances)
{
    return random_below(random, chances) == 0;
}

/* Above 0, up to 1. */
static inline double random_unit(struct random *random)
{
    return (double)((random_bits(random) >> 11) + 1) * 0x1p-53;
}

#define RANDOM_PICK(random, array) ((array)[random_below(random, sizeof(array) / sizeof((array)[0]))])

/* Nearly normal, with mean 0 and deviation 1. */
double random_normal(struct random *random);
/* From `low` to `high`, each doubling as likely as the next. */
size_t random_magnitude(struct random *random, size_t low, size_t high);
/* The same, but mostly at or beside a size that a tile may have. */
size_t random_length(struct random *random, size_t low, size_t high);
void random_fill(struct random *random, void *memory, size_t bytes);

#endif
