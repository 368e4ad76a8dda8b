/* The one generator of key distributions, for the benchmarks and the tests, in C and in CUDA. A key is a function of
 * its position alone. None is a NaN. docs/benchmark.md defines each kind. */
#ifndef BENCH_KEYS_KEYS_H
#define BENCH_KEYS_KEYS_H

#include "common/operations.h"
#include "crafted.h"
#include "real.h"

enum keys {
    KEYS_UNIFORM,
    KEYS_NORMAL,
    KEYS_SMALL,
    KEYS_FEW,
    KEYS_AND,
    KEYS_SORTED,
    KEYS_REVERSED,
    KEYS_NARROW,
    KEYS_OUTLIERS,
    KEYS_ZIPF,
    KEYS_LOGNORMAL,
    KEYS_CLUSTERED,
    KEYS_NEARLY,
    KEYS_SAWTOOTH,
    KEYS_CONSTANT,
    KEYS_EXPONENTS,
    KEYS_MORTON,
    KEYS_TILES,
    KEYS_RMAT,
    KEYS_TIMESTAMPS,
    KEYS_WORDS,
    KEYS_PRICES,
    KEYS_TEXT,
    KEYS_FIELDS,
    KEYS_MOSTLY,
    KEYS_LOGISTIC,
    KEYS_SPARSE,
    KEYS_MASKED,
    KEYS_SPIKES,
    KEYS_NESTED,
    KEYS_GROUPS,
    KEYS_REPEATS,
    KEY_KINDS
};

/* In the same order. */
#define KEY_NAMES                                                                                                     \
    "uniform", "normal", "small", "few", "and", "sorted", "reversed", "narrow", "outliers", "zipf", "lognormal",      \
        "clustered", "nearly", "sawtooth", "constant", "exponents", "morton", "tiles", "rmat", "timestamps", "words", \
        "prices", "text", "fields", "mostly", "logistic", "sparse", "masked", "spikes", "nested", "groups", "repeats"

struct key_source {
    enum keys kind;
    cudaprims_type type;
    size_t items;
    size_t segment, segment_length; /* of the key that is asked for */
    uint64_t seed;                  /* 0 in the GPU benchmark */
    unsigned skip_high;             /* bits that the sort will skip */
    bool has_minus_zero;
};

CUDAPRIMS_INLINE bool key_is_float(const struct key_source *source)
{
    return cp_type_of(source->type).kind == CP_FLOAT;
}

CUDAPRIMS_INLINE unsigned key_bits(const struct key_source *source)
{
    return 8 * cp_type_of(source->type).size;
}

CUDAPRIMS_INLINE uint64_t key_sign(const struct key_source *source)
{
    return UINT64_C(1) << (key_bits(source) - 1) % 64;
}

/* Keys that are made of bit fields fit themselves below the skipped high bits. */
CUDAPRIMS_INLINE unsigned key_width(const struct key_source *source)
{
    return source->skip_high < key_bits(source) ? key_bits(source) - source->skip_high : key_bits(source);
}

CUDAPRIMS_INLINE uint64_t real_key(const struct key_source *source, double value)
{
    cp_wide wide;
    wide.f64 = source->type == CUDAPRIMS_F64 ? value : (float)value;
    const uint64_t encoded = cp_wide_to_bits(source->type, wide);
    return encoded == key_sign(source) ? 0 : encoded;
}

/* `fraction` / 2^64 of the way through an integer type's range, or from 0 to 1. */
CUDAPRIMS_INLINE uint64_t key_part_way(const struct key_source *source, uint64_t fraction)
{
    if (key_is_float(source))
        return real_key(source, (double)fraction * 0x1p-64);
    return fraction >> (64 - key_bits(source)) ^ (cp_type_of(source->type).kind == CP_SIGNED ? key_sign(source) : 0);
}

CUDAPRIMS_INLINE uint64_t whole_key(const struct key_source *source, uint64_t number)
{
    return key_is_float(source) ? real_key(source, (double)(source->type == CUDAPRIMS_F16 ? number % 32768 : number))
                                : number;
}

/* 0, 1, 2, ... where the type has room for them. */
CUDAPRIMS_INLINE uint64_t ascending_key(const struct key_source *source, size_t i)
{
    return cp_type_of(source->type).size >= 4
               ? whole_key(source, i)
               : key_part_way(source, (uint64_t)(0x1p63 * (double)i / (double)source->items) * 2);
}

CUDAPRIMS_INLINE uint64_t narrow_key(const struct key_source *source, uint64_t random)
{
    const uint64_t base = up_to(1U << 28, hashed_bits(3 + source->seed, source->segment)),
                   reach = 16 + 4 * source->segment_length;
    return whole_key(source, base + up_to(reach < 1U << 30 ? reach : 1U << 30, random));
}

/* More random bits fill the end of a double's mantissa, which a float leaves empty. */
CUDAPRIMS_INLINE double normal_double(size_t i, uint64_t random)
{
    return normal_float(random) * (1 + (double)hashed_bits(4, i) * 0x1p-84);
}

CUDAPRIMS_INLINE uint64_t normal_key(const struct key_source *source, size_t i, uint64_t random)
{
    return key_is_float(source)
               ? real_key(source, normal_double(i, random))
               : key_part_way(source, (uint64_t)(0x1p63 + normal_float(random) * 0x1p60) + (hashed_bits(4, i) >> 28));
}

/* A confident classifier's probabilities, which crowd toward both 0 and 1. */
CUDAPRIMS_INLINE uint64_t logistic_key(const struct key_source *source, size_t i, uint64_t random)
{
    const double probability = 1 / (1 + exp(-15 * normal_double(i, random)));
    return key_is_float(source) ? real_key(source, probability)
                                : key_part_way(source, (uint64_t)(probability * (0x1p64 - 0x1p11)));
}

/* A normal times a coin's 0 or 1. A float's zero keeps the sign of the normal. */
CUDAPRIMS_INLINE uint64_t masked_key(const struct key_source *source, size_t i, uint64_t random)
{
    const uint64_t kept_by_zero = key_is_float(source) && source->has_minus_zero ? key_sign(source) : 0;
    return normal_key(source, i, random) & (random & 1 ? UINT64_MAX : kept_by_zero);
}

/* Any finite float that leaves a sum of 2^31 of them finite. */
CUDAPRIMS_INLINE uint64_t key_of_any_exponent(const struct key_source *source, uint64_t random)
{
    const uint64_t infinity = cp_type_of(source->type).infinity;
    const uint64_t exponent_step = infinity & -infinity;
    const uint64_t bound = infinity - (source->type == CUDAPRIMS_F16 ? 0 : 32 * exponent_step);
    return (random >> 1) % (bound - 1) + 1 + (random & 1 ? key_sign(source) : 0);
}

/* The bits of key `i`, of which the type takes the lowest. */
CUDAPRIMS_INLINE uint64_t key_at(const struct key_source *source, size_t i)
{
    if (!key_bits(source))
        return 0; /* no type */
    const uint64_t seed = source->seed;
    const uint64_t random = hashed_bits(2 + seed, i), usual = 0x6a09e667f3bcc908 + mix(seed);
    const bool is_float = key_is_float(source);
    switch (source->kind) {
    case KEYS_NORMAL:
        return normal_key(source, i, random);
    case KEYS_SMALL:
        return whole_key(source, up_to(1000, random));
    case KEYS_FEW:
        return key_part_way(source, hashed_bits(5 + seed, up_to(36, random)));
    case KEYS_AND:
        return key_part_way(source, random & hashed_bits(6, i) & hashed_bits(7, i));
    case KEYS_SORTED:
        return ascending_key(source, i);
    case KEYS_REVERSED:
        return ascending_key(source, source->items - 1 - i);
    case KEYS_NARROW:
        return narrow_key(source, random);
    case KEYS_OUTLIERS: /* one in 512, or by the seed from one in 32 to one in 16,384 */
        return key_part_way(source, random % (32U << (seed + 4) % 10) ? usual : hashed_bits(8, i));
    case KEYS_ZIPF:
        return whole_key(source, zipf_rank(20, (uint32_t)random));
    case KEYS_LOGNORMAL:
        return is_float ? real_key(source, expf(1.5F * normal_float(random)))
                        : whole_key(source, (uint64_t)(1000 * expf(1.5F * normal_float(random))));
    case KEYS_CLUSTERED:
        return key_part_way(source, hashed_bits(9 + seed, random % 16) + (random >> 16));
    case KEYS_NEARLY:
        return ascending_key(source, random % 50 ? i : up_to(source->items - 1, random));
    case KEYS_SAWTOOTH:
        return whole_key(source, i % 251);
    case KEYS_CONSTANT:
        return key_part_way(source, usual);
    case KEYS_EXPONENTS:
        return is_float ? key_of_any_exponent(source, random)
                        : low_bytes(random, cp_type_of(source->type).size) >> hashed_bits(10, i) % key_bits(source);
    case KEYS_MORTON:
        return whole_key(source, morton_code(random, key_width(source)));
    case KEYS_TILES:
        return whole_key(source, tile_and_depth(random, key_width(source)));
    case KEYS_RMAT:
        return whole_key(source, rmat_edge(random, key_width(source)));
    case KEYS_TIMESTAMPS:
        return whole_key(source, timestamp(random, i));
    case KEYS_WORDS:
        return whole_key(source, word_hash(random, key_width(source)));
    case KEYS_PRICES:
        return is_float ? real_key(source, price_in_cents(random) / 100) : (uint64_t)(price_in_cents(random));
    case KEYS_TEXT:
        return whole_key(source, text_prefix(random, key_width(source)));
    case KEYS_FIELDS:
        return whole_key(source, packed_fields(random, key_width(source)));
    case KEYS_MOSTLY:
        return key_part_way(source, random % 10 ? usual : hashed_bits(8, i));
    case KEYS_LOGISTIC:
        return logistic_key(source, i, random);
    case KEYS_SPARSE:
        return whole_key(source, low_bytes(sparse_bytes(random), cp_type_of(source->type).size));
    case KEYS_MASKED:
        return masked_key(source, i, random);
    case KEYS_SPIKES:
        return key_part_way(source,
                            hashed_bits(16, up_to(4999, random)) + up_to((uint64_t)(1e-13 * 0x1p64), random << 32));
    case KEYS_NESTED:
        return whole_key(source, nested_clusters(random, key_width(source)));
    case KEYS_GROUPS:
        return whole_key(source, close_groups(random, key_width(source), source->segment_length));
    case KEYS_REPEATS:
        return whole_key(source, repeated_key(random, key_width(source), source->segment_length));
    case KEYS_UNIFORM:
    case KEY_KINDS:
        break;
    }
    return key_part_way(source, random);
}

#endif
