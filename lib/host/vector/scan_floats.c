/* Running sums and products of one run of floats, a block of 16 or 32 items at a time.
 *
 * A sum is carry + prefix. `prefix` is the scan of a few neighbours, in Sklansky's order: the upper half of
 * each group of 2, 4, 8... items adds the last sum of the lower half. `carry` is the last result before those. So every
 * level starts from exactly the value at which its left neighbour ended, and as rounding is monotone, no result steps
 * against the sign of its item. */
#include "host/vector/scan.h"
#include <math.h>

#define EACH_QUAD(i) _Pragma("GCC unroll 4") for (unsigned i = 0; i < 4; i++)

CP_SPECIALISED void put_quads(char *out, const quad quads[4], unsigned size, bool nontemporal)
{
    vector lines[2 * LINE_VECTORS];
#ifdef CP_HOST_AVX2
    if (size == 4) {
        EACH_QUAD (q) {
            if (nontemporal)
                _mm_stream_ps((float *)out + 4 * q, _mm256_cvtpd_ps(quads[q]));
            else
                _mm_storeu_ps((float *)out + 4 * q, _mm256_cvtpd_ps(quads[q]));
        }
        return;
    }
    EACH_QUAD (q)
        lines[q] = (vector)quads[q];
#else
    if (size == 4) {
        EACH_QUAD (q)
            lines[q] = (vector) __builtin_convertvector(quads[q], quad_f32);
    } else {
        memcpy(lines, quads, sizeof lines);
    }
#endif
    put_line(out, lines, nontemporal);
    if (size == 8)
        put_line(out + CP_LINE_BYTES, lines + LINE_VECTORS, nontemporal);
}

CP_SPECIALISED quad splat_quad(double value)
{
    return (quad){value, value, value, value};
}

CP_SPECIALISED quad last_of_quad(quad a)
{
    return SHUFFLE(a, a, 3, 3, 3, 3);
}

/* Intel's cores have two ports for these as integer shuffles, and one for them as shuffles of doubles. */
CP_SPECIALISED quad evens_of(quad a, quad b)
{
#ifdef CP_HOST_AVX2
    return (quad)_mm256_unpacklo_epi64((__m256i)a, (__m256i)b);
#else
    return SHUFFLE(a, b, 0, 4, 2, 6);
#endif
}

CP_SPECIALISED quad odds_of(quad a)
{
#ifdef CP_HOST_AVX2
    return (quad)_mm256_shuffle_epi32((__m256i)a, 0xee);
#else
    return SHUFFLE(a, a, 1, 1, 3, 3);
#endif
}

/* Sixteen doubles fill two lines, which upcoming_line() maps to neighbouring pages. */
CP_SPECIALISED void fetch_upcoming_block(const struct cp_scan_pass *pass, size_t first, cudaprims_type type)
{
    const uintptr_t line = upcoming_line(pass, first);
    __builtin_prefetch((const void *)line, 0, 2);
    if (type == CUDAPRIMS_F64)
        __builtin_prefetch((const void *)(line ^ 1 << 12), 0, 2);
}

/* A block of 16 mapped items. */
CP_SPECIALISED void load_block(quad block[4], const char *in, cudaprims_type type, enum cp_map map)
{
    EACH_QUAD (q)
        block[q] = load_quad(in, q, type);
    if (map != CP_MAP_NONE) {
        EACH_QUAD (q)
            block[q] = map_quad(map, block[q]);
    }
}

/* Scans each quad in place. They go side by side, as one alone would wait for its own results. */
CP_SPECIALISED void scan_quads(quad block[4], cudaprims_op combine)
{
    const quad neutral = splat_quad(combine == CUDAPRIMS_PRODUCT);
    EACH_QUAD (q)
        block[q] = combine_quads(combine, evens_of(neutral, block[q]), block[q]);
    EACH_QUAD (q)
        block[q] = combine_quads(combine, SHUFFLE(neutral, odds_of(block[q]), 0, 1, 4, 5), block[q]);
}

/* Combines each scanned quad with the last result before it, and returns the last result of all. */
CP_SPECIALISED quad chain_quads(quad block[4], cudaprims_op combine, quad carry)
{
    EACH_QUAD (q) {
        const quad total = last_of_quad(block[q]);
        block[q] = combine_quads(combine, carry, block[q]);
        carry = combine_quads(combine, carry, total);
    }
    return carry;
}

/* Stores 16 inclusive results, or moves them one place on first. Lane 0 of `*before` has the result before them. */
CP_SPECIALISED void put_block(const struct cp_scan_pass *pass, size_t first, unsigned size, quad block[4], quad *before)
{
    if (pass->exclusive) {
        EACH_QUAD (q) {
            const quad rotated = SHUFFLE(block[q], block[q], 3, 0, 1, 2);
            block[q] = SHUFFLE(*before, rotated, 0, 5, 6, 7);
            *before = rotated;
        }
    }
    put_quads((char *)pass->out + first * size, block, size, pass->nontemporal);
}

CP_SPECIALISED bool is_all_finite(quad a)
{
    const quad zeros = a - a; // NOLINT(misc-redundant-expression): NaN for an infinity or a NaN
    vector bits = {};
    for (unsigned at = 0; at < sizeof zeros; at += VECTOR_BYTES)
        bits |= load((const char *)&zeros + at);
    return !any_bit(bits);
}

/* Whether the sums of a block after `carry` may be wrong because a part of one overflowed. */
CP_SPECIALISED bool is_in_doubt(const quad sums[4], double carry)
{
    const quad all = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    if (__builtin_expect(is_all_finite(all), 1))
        return false;
    /* A sum that was infinite or NaN, and stays so, is right. */
    return isinf(carry) ? isnan((all[0] + all[1]) + (all[2] + all[3])) : !isnan(carry);
}

CP_SPECIALISED size_t sum_as_doubles(const struct cp_scan_pass pass, cudaprims_type in_type, unsigned size, double *sum)
{
    quad carry = splat_quad(*sum), before = carry;
    size_t i = 0;
    for (; i < pass.count; i += 16) {
        const char *in = (const char *)pass.in + i * cp_type_of(in_type).size;
        quad block[4];
        fetch_upcoming_block(&pass, i, in_type);
        load_block(block, in, in_type, pass.map);
        scan_quads(block, CUDAPRIMS_SUM);
        const quad last = chain_quads(block, CUDAPRIMS_SUM, carry);
        if (in_type == CUDAPRIMS_F64 && is_in_doubt(block, carry[0]))
            break;
        carry = last;
        put_block(&pass, i, size, block, &before);
    }
    *sum = carry[0];
    return i;
}

CP_SPECIALISED octet splat_octet(float value)
{
    return (octet){value, value, value, value, value, value, value, value};
}

CP_SPECIALISED octet last_of_octet(octet a)
{
    return SHUFFLE(a, a, 7, 7, 7, 7, 7, 7, 7, 7);
}

CP_SPECIALISED octet scan_octet(octet items)
{
#ifdef CP_HOST_AVX2
    const long long second = 0x0706050407060504; /* the bytes of lane 1, twice */
    items += (octet)((vector)items << 32);
    items += (octet)_mm256_shuffle_epi8((__m256i)items, _mm256_setr_epi64x(-1, second, -1, second));
    const __m256i ends = _mm256_shuffle_epi32((__m256i)items, 0xff);
    return items + (octet)_mm256_permute2x128_si256(ends, ends, 0x08);
#else
    const octet neutral = {};
    items += SHUFFLE(items, neutral, 8, 0, 8, 2, 8, 4, 8, 6);
    items += SHUFFLE(items, neutral, 8, 8, 1, 1, 8, 8, 5, 5);
    return items + SHUFFLE(items, neutral, 8, 8, 8, 8, 3, 3, 3, 3);
#endif
}

/* The running sums of 32 mapped 16-bit floats. */
CP_SPECIALISED void scan_half_block(octet block[4], const char *in, cudaprims_type type, enum cp_map map)
{
    EACH_QUAD (o)
        block[o] = load_halves(in + 16 * o, type);
    if (map != CP_MAP_NONE) {
        EACH_QUAD (o)
            block[o] = map_octet(map, block[o]);
    }
    EACH_QUAD (o)
        block[o] = scan_octet(block[o]);
    block[1] += last_of_octet(block[0]);
    block[3] += last_of_octet(block[2]);
    block[2] += last_of_octet(block[1]);
    block[3] += last_of_octet(block[1]);
}

/* As put_block(), for 32 results. */
CP_SPECIALISED void put_half_block(const struct cp_scan_pass *pass, size_t first, octet block[4], octet *before)
{
    vector lines[2 * LINE_VECTORS];
    if (pass->exclusive) {
        EACH_QUAD (o) {
            const octet rotated = SHUFFLE(block[o], block[o], 7, 0, 1, 2, 3, 4, 5, 6);
            block[o] = SHUFFLE(*before, rotated, 0, 9, 10, 11, 12, 13, 14, 15);
            *before = rotated;
        }
    }
    EACH_QUAD (o)
        ((octet *)lines)[o] = block[o];
    put_line((char *)pass->out + 4 * first, lines, pass->nontemporal);
    put_line((char *)pass->out + 4 * first + CP_LINE_BYTES, lines + LINE_VECTORS, pass->nontemporal);
}

/* BF16 has the range of the F32 in which it is added. Below these limits, a span's sum stays far within it. */
CP_SPECIALISED bool has_huge_bf16(const char *line, enum cp_map map)
{
    vector peak = {};
    EACH_VECTOR_OF_LINE (v)
        peak = raise_peak(CUDAPRIMS_BF16, peak, load(line + v * VECTOR_BYTES));
    return !peak_is_below(CUDAPRIMS_BF16, peak, map == CP_MAP_SQUARE ? 55 : 110);
}

/* A 16-bit float has so few bits that a span of them is added as F32, eight to a vector. Between spans the sum is a
 * double, which is split into two F32s: a span starts from the low one, and each result takes in the high one last. */
CP_SPECIALISED size_t sum_as_singles(const struct cp_scan_pass pass, cudaprims_type in_type, double *total)
{
    enum { SPAN_ITEMS = 256 }; /* a result is rounded 14 times at most, which keeps its error under 1e-6 */
    double sum = *total;
    octet before = splat_octet((float)sum);
    size_t i = 0;
    for (size_t end = 0; i == end && i < pass.count;) {
        const float high = (float)sum, low = (float)(sum - high);
        if (isinf(high) && isfinite(sum))
            break;
        /* A zero must leave the result at `high`, which fails if that is infinite, or if `low` has rounded to a tie. */
        octet carry = splat_octet(__builtin_expect(high + low == high, 1) ? low : 0);
        for (end = pass.count - i < SPAN_ITEMS ? pass.count : i + SPAN_ITEMS; i < end; i += 32) {
            const char *in = (const char *)pass.in + 2 * i;
            octet block[4];
            fetch_upcoming(&pass, i);
            if (in_type == CUDAPRIMS_BF16 && __builtin_expect(has_huge_bf16(in, pass.map), 0))
                break;
            scan_half_block(block, in, in_type, pass.map);
            EACH_QUAD (o)
                block[o] += carry;
            carry = last_of_octet(block[3]);
            EACH_QUAD (o)
                block[o] += high;
            put_half_block(&pass, i, block, &before);
        }
        sum = (double)high + carry[0];
    }
    *total = sum;
    return i;
}

CP_SPECIALISED size_t sum_as_either(const struct cp_scan_pass pass, cudaprims_type in_type, unsigned size,
                                    double *carry)
{
    return cp_adds_as_singles(cp_type_of(in_type).size, size) ? sum_as_singles(pass, in_type, carry)
                                                              : sum_as_doubles(pass, in_type, size, carry);
}

CP_SPECIALISED size_t scan_sum(const struct cp_scan_pass *pass, cudaprims_type in_type, unsigned size, double *carry)
{
    if (pass->map != CP_MAP_NONE || pass->exclusive)
        return sum_as_either(*pass, in_type, size, carry);
    struct cp_scan_pass plain = *pass; /* the usual case gets a loop without branches */
    plain.map = CP_MAP_NONE;
    plain.exclusive = false;
    return sum_as_either(plain, in_type, size, carry);
}

/* Returns from `CALL(type, size of a result)` with both as constants. */
#define WITH_FLOAT_TYPES(type, out_size, CALL)                                      \
    if ((type) == CUDAPRIMS_F16)                                                    \
        return (out_size) == 8 ? CALL(CUDAPRIMS_F16, 8) : CALL(CUDAPRIMS_F16, 4);   \
    if ((type) == CUDAPRIMS_BF16)                                                   \
        return (out_size) == 8 ? CALL(CUDAPRIMS_BF16, 8) : CALL(CUDAPRIMS_BF16, 4); \
    if ((type) == CUDAPRIMS_F32)                                                    \
        return (out_size) == 8 ? CALL(CUDAPRIMS_F32, 8) : CALL(CUDAPRIMS_F32, 4);   \
    return CALL(CUDAPRIMS_F64, 8)

size_t CP_VECTOR(scan_float_sum)(const struct cp_scan_pass *pass, double *carry)
{
#define SCAN_SUM(type, size) scan_sum(pass, type, size, carry)
    WITH_FLOAT_TYPES(pass->in_type, cp_type_of(pass->type).size, SCAN_SUM);
}

/* 2^exponent as three factors, for results that take them in turn. Two would do, but most vanishing results would then
 * pass through a subnormal number, which is slow. */
CP_SPECIALISED void factor_power_of_two(double factors[3], int64_t exponent)
{
    enum { FACTOR_EXPONENT = 700 };
#pragma GCC unroll 3
    for (int i = 2; i >= 0; i--) {
        const int part = (int)cp_clamp_exponent(exponent, FACTOR_EXPONENT);
        factors[i] = cp_f64_power_of_two(part);
        exponent -= part;
    }
}

/* A carry that strays far from 1 has its exponent moved aside, and that joins the results last. */
CP_SPECIALISED size_t scan_product(const struct cp_scan_pass pass, cudaprims_type in_type, unsigned size,
                                   struct cp_scaled *product)
{
    const unsigned in_size = cp_type_of(in_type).size;
    const double limit = cp_f64_power_of_two(CP_FACTOR_EXPONENT);
    quad carry = splat_quad(product->value.f64), before = splat_quad(cp_scaled_round(*product).f64);
    int64_t exponent = product->exponent;
    double factors[3];
    factor_power_of_two(factors, exponent);
    size_t i = 0;
    for (; i < pass.count; i += 16) {
        const char *in = (const char *)pass.in + i * in_size;
        quad block[4];
        fetch_upcoming_block(&pass, i, in_type);
        load_block(block, in, in_type, CP_MAP_NONE);
        if (in_type != CUDAPRIMS_F16 &&
            __builtin_expect(any_bit(exponents_beyond(in, in_type, ORDINARY_EXPONENT)), 0) &&
            !factors_are_safe(in, in_type, 16))
            break;
        if (__builtin_expect(!(fabs(carry[0]) < limit && fabs(carry[0]) > 1 / limit), 0) &&
            !cp_scaled_is_special(cp_scaled_f64(carry[0], 0))) {
            const struct cp_scaled split = cp_scaled_split(cp_scaled_f64(carry[0], exponent));
            carry = splat_quad(split.value.f64);
            exponent = split.exponent;
            factor_power_of_two(factors, exponent);
        }
        scan_quads(block, CUDAPRIMS_PRODUCT);
        carry = chain_quads(block, CUDAPRIMS_PRODUCT, carry);
        if (exponent) {
            EACH_QUAD (q)
                block[q] = block[q] * factors[0] * factors[1] * factors[2];
        }
        put_block(&pass, i, size, block, &before);
    }
    *product = cp_scaled_f64(carry[0], exponent);
    if (exponent)
        *product = cp_scaled_normalise(*product);
    return i;
}

size_t CP_VECTOR(scan_float_product)(const struct cp_scan_pass *pass, struct cp_scaled *carry)
{
#define SCAN_PRODUCT(type, size) scan_product(*pass, type, size, carry)
    WITH_FLOAT_TYPES(pass->in_type, cp_type_of(pass->type).size, SCAN_PRODUCT);
}
