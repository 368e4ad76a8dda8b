/* Distributions of keys and items. */
#ifndef TESTS_PATTERNS_H
#define TESTS_PATTERNS_H

#include "../../bench/keys/keys.h"
#include "numbers.h"
#include "shapes.h"

enum pattern {
    /* Patterns of bits that no benchmark wants. As floats, they include NaNs. */
    PATTERN_ANY_BITS,
    PATTERN_HEAVY, /* a few values that repeat often, among distinct ones */
    PATTERN_CLUSTERS,
    PATTERN_SPECIAL, /* NaNs, zeros, infinities and extremes */
    PATTERN_EXPONENTIAL,
    PATTERN_FEW_BITS, /* a few bits differ, anywhere in the word */
    PATTERN_PERIODIC, /* what a regular sample would miss */
    /* This plus any `enum keys` is that distribution of the benchmarks. */
    PATTERN_KEYS,
    PATTERN_NORMAL = PATTERN_KEYS + KEYS_NORMAL,
    PATTERN_SMALL = PATTERN_KEYS + KEYS_SMALL, /* integers from 0 to 1,000 */
    PATTERN_SORTED = PATTERN_KEYS + KEYS_SORTED,
    PATTERN_EQUAL = PATTERN_KEYS + KEYS_CONSTANT,
    KEY_PATTERN_COUNT = PATTERN_KEYS + KEY_KINDS,
    /* For arithmetic that is exact in any order, or nearly so. */
    PATTERN_UNITS = KEY_PATTERN_COUNT, /* -1, 0, 1 and 2 */
    PATTERN_POSITIVE,
    PATTERN_FACTORS,    /* whose products neither vanish nor overflow */
    PATTERN_NOT_FINITE, /* factors, with a few zeros, infinities and NaNs */
    PATTERN_COUNT
};
extern const char *const pattern_names[];

/* Writes the items of every segment. */
void pattern_fill(void *items, cudaprims_type type, enum pattern pattern, const struct segments *segments,
                  uint64_t seed);

#endif
