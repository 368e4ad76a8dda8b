/* Reductions of one run of items. */
#include "host/vector/lanes.h"
#include <math.h>

enum { SUM_BLOCK_BYTES = 128 * VECTOR_BYTES }; /* as many pairs of bytes as a 16-bit lane can add up */

/* Leaves the combination of all lanes in every lane, and returns it. */
CP_SPECIALISED uint64_t across_lanes(cudaprims_op combine, unsigned size, bool is_signed, vector lanes)
{
#pragma GCC unroll 2
    for (int distance = VECTOR_BYTES / 16; distance; distance /= 2)
        lanes =
            combine_lanes(combine, size, is_signed, lanes, (vector)PERMUTE((vi64)lanes, LANE_NUMBERS(64) ^ distance));
#pragma GCC unroll 3
    for (unsigned bits = 32; bits >= 8 * size; bits /= 2)
        lanes = combine_lanes(combine, size, is_signed, lanes, lanes >> bits);
    return lanes[0] & lane_mask(size);
}

/* Floats are compared as signed integers, the negative ones reversed: NaNs then lie at either end. */
CP_SPECIALISED vector load_comparable(const char *address, unsigned size, enum cp_kind kind)
{
    const vector lanes = load(address);
    return kind == CP_FLOAT ? lanes ^ (negative_lanes(size, lanes) & splat(size, lane_mask(size) >> 1)) : lanes;
}

CP_SPECIALISED struct cp_range range_of(const char *in, cudaprims_type type, unsigned size, enum cp_kind kind,
                                        size_t count)
{
    const bool is_signed = kind != CP_UNSIGNED;
    vector low = load_comparable(in, size, kind), high = low;
    for (const char *end = in + count * size; in < end; in += 2 * VECTOR_BYTES) {
        read_ahead(in);
        const vector a = load_comparable(in, size, kind), b = load_comparable(in + VECTOR_BYTES, size, kind);
        low = combine_lanes(CUDAPRIMS_MIN, size, is_signed, low, combine_lanes(CUDAPRIMS_MIN, size, is_signed, a, b));
        high = combine_lanes(CUDAPRIMS_MAX, size, is_signed, high, combine_lanes(CUDAPRIMS_MAX, size, is_signed, a, b));
    }
    uint64_t least = across_lanes(CUDAPRIMS_MIN, size, is_signed, low);
    uint64_t greatest = across_lanes(CUDAPRIMS_MAX, size, is_signed, high);
    if (kind == CP_FLOAT) {
        const uint64_t magnitude = lane_mask(size) >> 1;
        least ^= least > magnitude ? magnitude : 0;
        greatest ^= greatest > magnitude ? magnitude : 0;
        if ((least & magnitude) > cp_type_of(type).infinity || (greatest & magnitude) > cp_type_of(type).infinity)
            least = greatest = cp_float_nan(type);
    }
    return (struct cp_range){cp_wide_from_bits(type, least), cp_wide_from_bits(type, greatest)};
}

struct cp_range CP_VECTOR(range)(const void *in, cudaprims_type type, size_t count)
{
#define RANGE_CASE(name, storage, kind, infinity) \
    case CUDAPRIMS_##name:                        \
        return range_of(in, CUDAPRIMS_##name, sizeof(storage), kind, count);
    switch (type) {
        CP_TYPES(RANGE_CASE)
    }
    unreachable();
}

/* The lower lane of each pair, in a lane of twice the size. */
CP_SPECIALISED vector lower_lanes(unsigned size, vector lanes)
{
    return lanes & splat(2 * size, lane_mask(size));
}

CP_SPECIALISED vector upper_lanes(unsigned size, vector lanes)
{
    return size == 1 ? (vector)((vu16)lanes >> 8) : size == 2 ? (vector)((vu32)lanes >> 16) : lanes >> 32;
}

/* The sums of neighbouring unsigned lanes, in lanes of twice the size. 64-bit lanes stay. */
CP_SPECIALISED vector add_pairs(unsigned size, vector lanes)
{
    return size >= 8 ? lanes : lower_lanes(size, lanes) + upper_lanes(size, lanes);
}

/* Squares of unsigned lanes, partly summed in lanes of four times the size, or of 64 bits. */
CP_SPECIALISED vector add_squares(unsigned size, vector lanes)
{
    if (size == 8)
        return lanes * lanes;
    const vector lower = lower_lanes(size, lanes), upper = upper_lanes(size, lanes);
#ifdef CP_HOST_AVX2
    if (size == 1)
        return (vector)_mm256_madd_epi16((__m256i)lower, (__m256i)lower) +
               (vector)_mm256_madd_epi16((__m256i)upper, (__m256i)upper);
    if (size == 4)
        return (vector)_mm256_mul_epu32((__m256i)lanes, (__m256i)lanes) +
               (vector)_mm256_mul_epu32((__m256i)upper, (__m256i)upper);
#endif
    return add_pairs(2 * size, LANEWISE(2 * size, u, lower, *, lower)) +
           add_pairs(2 * size, LANEWISE(2 * size, u, upper, *, upper));
}

CP_SPECIALISED vector magnitudes(unsigned size, vector lanes)
{
#ifdef CP_HOST_AVX2
    if (size < 8)
        return NARROW_INTRINSIC(size, _mm256_abs_epi, (__m256i)lanes);
#endif
    const vector negative = negative_lanes(size, lanes);
    return LANEWISE(size, u, lanes ^ negative, -, negative);
}

/* Makes signed items unsigned first: by their magnitude if there is a map, else by a bias that comes off at the end. */
CP_SPECIALISED uint64_t sum_integers(const char *in, unsigned size, bool is_signed, enum cp_map map, size_t count)
{
    const uint64_t bias = is_signed && map == CP_MAP_NONE ? UINT64_C(1) << (8 * size - 1) : 0;
    const unsigned block_size = map == CP_MAP_SQUARE ? 4 * size : 2 * size;
    const size_t bytes = count * size;
    vector total = {};
    for (size_t at = 0; at < bytes;) {
        const size_t block_end = bytes - at < SUM_BLOCK_BYTES ? bytes : at + SUM_BLOCK_BYTES;
        vector block = {};
        for (; at < block_end; at += CP_LINE_BYTES) {
            read_ahead(in + at);
            EACH_VECTOR_OF_LINE (v) {
                vector lanes = load(in + at + v * VECTOR_BYTES) ^ splat(size, bias);
                if (is_signed && map != CP_MAP_NONE)
                    lanes = magnitudes(size, lanes);
                block += map == CP_MAP_SQUARE ? add_squares(size, lanes) : add_pairs(size, lanes);
            }
        }
        total += add_pairs(2 * block_size, add_pairs(block_size, block));
    }
    return across_lanes(CUDAPRIMS_SUM, 8, false, total) - bias * count;
}

/* A sum or product that wraps in the items' own width. */
CP_SPECIALISED uint64_t fold_integers(const char *in, cudaprims_op combine, unsigned size, size_t count)
{
    vector result = splat(size, combine == CUDAPRIMS_PRODUCT);
    for (const char *end = in + count * size; in < end; in += CP_LINE_BYTES) {
        read_ahead(in);
        vector line = splat(size, combine == CUDAPRIMS_PRODUCT);
        EACH_VECTOR_OF_LINE (v)
            line = combine_lanes(combine, size, false, line, load(in + v * VECTOR_BYTES));
        result = combine_lanes(combine, size, false, result, line);
    }
    return across_lanes(combine, size, false, result);
}

/* Combines 16 more items with as many independent chains. */
CP_SPECIALISED void extend_chains(quad chains[4], const char *in, cudaprims_type type, cudaprims_op combine,
                                  enum cp_map map)
{
    read_ahead(in);
    if (type == CUDAPRIMS_F64)
        read_ahead(in + CP_LINE_BYTES);
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; i++)
        chains[i] = combine_quads(combine, chains[i], map_quad(map, load_quad(in, i, type)));
}

CP_SPECIALISED double join_chains(const quad chains[4], cudaprims_op combine)
{
    const quad all = combine_quads(combine, combine_quads(combine, chains[0], chains[1]),
                                   combine_quads(combine, chains[2], chains[3]));
    return combine == CUDAPRIMS_SUM ? (all[0] + all[2]) + (all[1] + all[3]) : (all[0] * all[2]) * (all[1] * all[3]);
}

CP_SPECIALISED double sum_floats(const char *in, cudaprims_type type, unsigned size, enum cp_map map, size_t count)
{
    const quad start = {-0.0, -0.0, -0.0, -0.0};
    quad chains[4] = {start, start, start, start};
    for (const char *end = in + count * size; in < end; in += 16 * size)
        extend_chains(chains, in, type, CUDAPRIMS_SUM, map);
    return join_chains(chains, CUDAPRIMS_SUM);
}

/* As cp_scaled_split(), for lanes that are not subnormal. Adds their exponents to `*exponents`. */
CP_SPECIALISED quad split_quad(quad lanes, quad_bits *exponents)
{
    typedef VECTOR_OF(uint64_t, 32) words;
    const words biased = (words)lanes << 1 >> 53;
    const words is_normal = (words)((quad_bits)((biased + 1) & 2047) > 1);
    const words exponent = (biased - 1023) & is_normal;
    *exponents += (quad_bits)exponent;
    return (quad)((words)lanes - (exponent << 52));
}

CP_SPECIALISED void split_chains(quad chains[4], quad_bits *exponents)
{
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; i++)
        chains[i] = split_quad(chains[i], exponents);
}

/* Moves the chains' exponents aside before they can leave the range of a double. */
CP_SPECIALISED struct cp_scaled multiply_floats(const char *items, cudaprims_type type, unsigned size, size_t count)
{
    /* A chain within CHAIN_EXPONENT stays normal through factors whose exponents add up to ROOM. Those of F32 and BF16
     * go down to -149. An F16 is always safe, and an F64 is tested. */
    enum { CHAIN_EXPONENT = 128, ROOM = 1022 - CHAIN_EXPONENT };
    const unsigned steps = ROOM / (type == CUDAPRIMS_F32 || type == CUDAPRIMS_BF16 ? 149 : CP_FACTOR_EXPONENT);
    const quad start = {1, 1, 1, 1};
    quad chains[4] = {start, start, start, start};
    quad_bits exponents = {};
    vector unusual = {};
    for (const char *in = items, *end = in + count * size; in < end;) {
        for (unsigned step = 0; step < steps && in < end; step++, in += 16 * size) {
            extend_chains(chains, in, type, CUDAPRIMS_PRODUCT, CP_MAP_NONE);
            if (type == CUDAPRIMS_F64)
                unusual |= exponents_beyond(in, type, ORDINARY_EXPONENT);
        }
        if (__builtin_expect(any_bit(exponents_beyond(chains, CUDAPRIMS_F64, CHAIN_EXPONENT)), 0))
            split_chains(chains, &exponents);
    }
    if (any_bit(unusual) && !factors_are_safe(items, type, count))
        return cp_scaled_f64(NAN, 0);
    if (any_bit(exponents_beyond(chains, CUDAPRIMS_F64, ORDINARY_EXPONENT)))
        split_chains(chains, &exponents);
    const struct cp_scaled product = cp_scaled_f64(join_chains(chains, CUDAPRIMS_PRODUCT),
                                                   exponents[0] + exponents[1] + exponents[2] + exponents[3]);
    return product.exponent ? cp_scaled_normalise(product) : product;
}

/* Adds 16-bit floats in fours as F32, and those sums as F64. */
CP_SPECIALISED double sum_halves(const char *in, cudaprims_type type, enum cp_map map, size_t count)
{
    quad sum = {-0.0, -0.0, -0.0, -0.0};
    for (const char *end = in + 2 * count; in < end; in += CP_LINE_BYTES) {
        read_ahead(in);
        octet items[4];
#pragma GCC unroll 4
        for (unsigned i = 0; i < 4; i++)
            items[i] = map_octet(map, load_halves(in + 16 * i, type));
        const octet fours = (items[0] + items[2]) + (items[1] + items[3]);
        sum += widen_half_of(fours, false) + widen_half_of(fours, true);
    }
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

CP_SPECIALISED cp_wide sum_of(const char *in, cudaprims_type type, unsigned size, enum cp_kind kind, enum cp_map map,
                              size_t out_size, size_t count)
{
    if (kind == CP_FLOAT && cp_adds_as_singles(size, out_size))
        return (cp_wide){.f64 = sum_halves(in, type, map, count)};
    if (kind == CP_FLOAT)
        return (cp_wide){.f64 = sum_floats(in, type, size, map, count)};
    if (map == CP_MAP_NONE && (size == 8 || out_size == size))
        return (cp_wide){.u64 = fold_integers(in, CUDAPRIMS_SUM, size, count)};
    return (cp_wide){.u64 = sum_integers(in, size, kind == CP_SIGNED, map, count)};
}

cp_wide CP_VECTOR(sum)(const void *in, cudaprims_type type, enum cp_map map, size_t out_size, size_t count)
{
#define SUM_CASE(name, storage, kind, infinity)                                                         \
    case CUDAPRIMS_##name:                                                                              \
        if (map == CP_MAP_SQUARE)                                                                       \
            return sum_of(in, CUDAPRIMS_##name, sizeof(storage), kind, CP_MAP_SQUARE, out_size, count); \
        if (map == CP_MAP_ABS && kind != CP_UNSIGNED)                                                   \
            return sum_of(in, CUDAPRIMS_##name, sizeof(storage), kind, CP_MAP_ABS, out_size, count);    \
        return sum_of(in, CUDAPRIMS_##name, sizeof(storage), kind, CP_MAP_NONE, out_size, count);
    switch (type) {
        CP_TYPES(SUM_CASE)
    }
    unreachable();
}

struct cp_scaled CP_VECTOR(product)(const void *in, cudaprims_type type, size_t count)
{
#define PRODUCT_CASE(name, storage, kind, infinity)                               \
    case CUDAPRIMS_##name:                                                        \
        if (kind == CP_FLOAT)                                                     \
            return multiply_floats(in, CUDAPRIMS_##name, sizeof(storage), count); \
        return cp_scaled_of((cp_wide){.u64 = fold_integers(in, CUDAPRIMS_PRODUCT, sizeof(storage), count)});
    switch (type) {
        CP_TYPES(PRODUCT_CASE)
    }
    unreachable();
}

/* As raise_peak(), for the least magnitude. One less in the fraction makes zeros the largest, so they do not count. */
CP_SPECIALISED vector lower_trough(cudaprims_type type, vector trough, vector items)
{
    const unsigned size = cp_type_of(type).size;
    return combine_lanes(CUDAPRIMS_MIN, size < 4 ? size : 4, false, trough,
                         LANEWISE(size, u, float_magnitudes(type, items), -, splat(size, 1)));
}

CP_SPECIALISED bool exponents_within(const char *in, cudaprims_type type, size_t count, bool has_least,
                                     struct cp_exponents limits)
{
    const unsigned size = cp_type_of(type).size;
    vector trough = ~(vector){0}, peak = {};
    size_t bytes = count * size;
    for (; bytes >= CP_LINE_BYTES; in += CP_LINE_BYTES, bytes -= CP_LINE_BYTES) {
        read_ahead(in);
        EACH_VECTOR_OF_LINE (v) {
            peak = raise_peak(type, peak, load(in + v * VECTOR_BYTES));
            trough = lower_trough(type, trough, load(in + v * VECTOR_BYTES));
        }
    }
    for (; bytes; in += size, bytes -= size) {
        peak = raise_peak(type, peak, splat(size, cp_bits_load(in, size, 0)));
        trough = lower_trough(type, trough, splat(size, cp_bits_load(in, size, 0)));
    }
    return peak_is_below(type, peak, limits.beyond) &&
           !(has_least && any_bit(LANEWISE(size, u, trough, <, splat_power_of_two(type, limits.least))));
}

bool CP_VECTOR(within)(const void *in, cudaprims_type type, size_t count, struct cp_exponents limits)
{
#define WITHIN(name)                                                            \
    (limits.least ? exponents_within(in, CUDAPRIMS_##name, count, true, limits) \
                  : exponents_within(in, CUDAPRIMS_##name, count, false, limits))
    if (cp_type_of(type).size == 2)
        return type == CUDAPRIMS_F16 ? WITHIN(F16) : WITHIN(BF16);
    return type == CUDAPRIMS_F32 ? WITHIN(F32) : WITHIN(F64);
}
