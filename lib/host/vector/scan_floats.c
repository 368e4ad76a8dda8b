/* Running sums and products of one run of floats, a block of 16 or 32 items at a time.
 *
 * A sum is base + (carry + prefix). `prefix` is the scan within the block, in Sklansky's order: the upper half of each
 * group of 2, 4, 8... items adds the last sum of the lower half. `carry` is the last carry + prefix of the block
 * before, and `base` is the last result before the run. So every level starts from exactly the value at which its left
 * neighbour ended, and as rounding is monotone, no result steps against the sign of its item. */
#include "host/vector/scan.h"

#define EACH_QUAD(i) _Pragma("GCC unroll 4") for (unsigned i = 0; i < 4; i++)

CP_SPECIALISED void put_quads(char *out, const quad quads[4], unsigned size, bool stream)
{
    vector lines[2 * LINE_VECTORS];
#ifdef CP_HOST_AVX2
    if (size == 4) {
        EACH_QUAD (q) {
            if (stream)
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
    put_line(out, lines, stream);
    if (size == 8)
        put_line(out + CP_LINE_BYTES, lines + LINE_VECTORS, stream);
}

CP_SPECIALISED quad splat_quad(double value)
{
    return (quad){value, value, value, value};
}

CP_SPECIALISED quad last_of_quad(quad a)
{
    return SHUFFLE(quad_bits, a, a, 3, 3, 3, 3);
}

/* Intel's cores have two ports for these as integer shuffles, and one for them as shuffles of doubles. */
CP_SPECIALISED quad evens_of(quad a, quad b)
{
#ifdef CP_HOST_AVX2
    return (quad)_mm256_unpacklo_epi64((__m256i)a, (__m256i)b);
#else
    return SHUFFLE(quad_bits, a, b, 0, 4, 2, 6);
#endif
}

CP_SPECIALISED quad odds_of(quad a, quad b)
{
#ifdef CP_HOST_AVX2
    return (quad)_mm256_unpackhi_epi64((__m256i)a, (__m256i)b);
#else
    return SHUFFLE(quad_bits, a, b, 1, 5, 3, 7);
#endif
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

/* Scans a block of 16 in place. The quads go side by side, as one alone would wait for its own results. */
CP_SPECIALISED void scan_block(quad block[4], cudaprims_op combine)
{
    const quad neutral = splat_quad(combine == CUDAPRIMS_SUM ? -0.0 : 1.0);
    EACH_QUAD (q)
        block[q] = combine_quads(combine, evens_of(neutral, block[q]), block[q]);
    EACH_QUAD (q)
        block[q] =
            combine_quads(combine, SHUFFLE(quad_bits, neutral, odds_of(block[q], block[q]), 0, 1, 4, 5), block[q]);
    block[1] = combine_quads(combine, last_of_quad(block[0]), block[1]);
    block[3] = combine_quads(combine, last_of_quad(block[2]), block[3]);
    block[2] = combine_quads(combine, last_of_quad(block[1]), block[2]);
    block[3] = combine_quads(combine, last_of_quad(block[1]), block[3]);
}

/* The last sum that scan_block() would give: a pairwise sum, from neighbours up. */
CP_SPECIALISED double block_total(const quad block[4])
{
    const quad front = evens_of(block[0], block[1]) + odds_of(block[0], block[1]);
    const quad back = evens_of(block[2], block[3]) + odds_of(block[2], block[3]);
    const quad fours = SHUFFLE(quad_bits, front, back, 0, 1, 6, 7) + SHUFFLE(quad_bits, front, back, 2, 3, 4, 5);
    const quad eights = fours + odds_of(fours, fours);
    return eights[0] + eights[2];
}

/* Stores 16 inclusive results, or moves them one place on first. Lane 0 of `*before` has the result before them. */
CP_SPECIALISED void put_block(const struct cp_scan_pass *pass, size_t first, unsigned size, quad block[4], quad *before)
{
    if (pass->exclusive) {
        EACH_QUAD (q) {
            const quad rotated = SHUFFLE(quad_bits, block[q], block[q], 3, 0, 1, 2);
            block[q] = SHUFFLE(quad_bits, *before, rotated, 0, 5, 6, 7);
            *before = rotated;
        }
    }
    put_quads((char *)pass->out + first * size, block, size, pass->stream);
}

/* A 16-bit float has so few bits that a block of 32 is added as F32, eight to a vector. */

CP_SPECIALISED octet last_of_octet(octet a)
{
    return SHUFFLE(octet_bits, a, a, 7, 7, 7, 7, 7, 7, 7, 7);
}

CP_SPECIALISED octet scan_octet(octet items)
{
#ifdef CP_HOST_AVX2
    /* These shuffles fill with +0, so the lanes that take no part get their sign bit from an OR. */
    const long long second = 0x0706050407060504; /* the bytes of lane 1, twice */
    const int32_t sign = INT32_MIN;
    items += (octet)((octet_bits)((vector)items << 32) | (octet_bits){sign, 0, sign, 0, sign, 0, sign, 0});
    items += (octet)((octet_bits)_mm256_shuffle_epi8((__m256i)items, _mm256_setr_epi64x(-1, second, -1, second)) |
                     (octet_bits){sign, sign, 0, 0, sign, sign, 0, 0});
    const __m256i ends = _mm256_shuffle_epi32((__m256i)items, 0xff);
    return items + (octet)_mm256_permute2x128_si256(_mm256_set1_epi32(sign), ends, 0x20);
#else
    const octet neutral = -(octet){0};
    items += SHUFFLE(octet_bits, items, neutral, 8, 0, 8, 2, 8, 4, 8, 6);
    items += SHUFFLE(octet_bits, items, neutral, 8, 8, 1, 1, 8, 8, 5, 5);
    return items + SHUFFLE(octet_bits, items, neutral, 8, 8, 8, 8, 3, 3, 3, 3);
#endif
}

CP_SPECIALISED void load_half_block(octet block[4], const char *in, cudaprims_type type, enum cp_map map)
{
    EACH_QUAD (o)
        block[o] = load_halves(in + 16 * o, type);
    if (map != CP_MAP_NONE) {
        EACH_QUAD (o)
            block[o] = map_octet(map, block[o]);
    }
}

CP_SPECIALISED void scan_half_block(octet block[4])
{
    EACH_QUAD (o)
        block[o] = scan_octet(block[o]);
    block[1] += last_of_octet(block[0]);
    block[3] += last_of_octet(block[2]);
    block[2] += last_of_octet(block[1]);
    block[3] += last_of_octet(block[1]);
}

/* The sums of neighbouring lanes: in each half of the result, two from that half of `a` and two from that of `b`. */
CP_SPECIALISED octet add_neighbours(octet a, octet b)
{
    return SHUFFLE(octet_bits, a, b, 0, 2, 8, 10, 4, 6, 12, 14) + SHUFFLE(octet_bits, a, b, 1, 3, 9, 11, 5, 7, 13, 15);
}

/* The last sum that scan_half_block() would give. */
CP_SPECIALISED float half_block_total(const octet block[4])
{
    const octet fours = add_neighbours(add_neighbours(block[0], block[1]), add_neighbours(block[2], block[3]));
    const quad_f32 eights = half_of_octet(fours, false) + half_of_octet(fours, true);
    const quad_f32 sixteens = eights + SHUFFLE(quad_f32_bits, eights, eights, 1, 0, 3, 2);
    return sixteens[0] + sixteens[2];
}

CP_SPECIALISED double scan_sum(const struct cp_scan_pass pass, cudaprims_type in_type, unsigned size, double base,
                               double start)
{
    const unsigned in_size = cp_type_of(in_type).size;
    const bool in_singles = cp_adds_as_singles(in_size, size);
    quad carry = splat_quad(start), before = splat_quad(base + start);
    for (size_t i = 0; i < pass.count; i += in_singles ? 32 : 16) {
        const char *in = (const char *)pass.in + i * in_size;
        quad sums[8];
        fetch_upcoming(&pass, i);
        if (in_size == 8)
            fetch_upcoming(&pass, i + 8);
        if (in_singles) {
            octet block[4];
            load_half_block(block, in, in_type, pass.map);
            scan_half_block(block);
            EACH_QUAD (o) {
                sums[2 * o] = carry + widen_half_of(block[o], false);
                sums[2 * o + 1] = carry + widen_half_of(block[o], true);
            }
        } else {
            load_block(sums, in, in_type, pass.map);
            scan_block(sums, CUDAPRIMS_SUM);
            EACH_QUAD (q)
                sums[q] += carry;
        }
        carry = last_of_quad(sums[in_singles ? 7 : 3]);
#pragma GCC unroll 2
        for (unsigned part = 0; part <= in_singles; part++) {
            EACH_QUAD (q)
                sums[4 * part + q] += base;
            put_block(&pass, i + 16 * part, size, sums + 4 * part, &before);
        }
    }
    return carry[0];
}

CP_SPECIALISED double scan_total(const char *in, cudaprims_type type, unsigned size, enum cp_map map, size_t count)
{
    const unsigned in_size = cp_type_of(type).size;
    const bool in_singles = cp_adds_as_singles(in_size, size);
    double carry = -0.0;
    for (const char *end = in + count * in_size; in < end; in += (in_singles ? 32 : 16) * in_size) {
        read_ahead(in);
        if (in_size == 8)
            read_ahead(in + CP_LINE_BYTES);
        if (in_singles) {
            octet block[4];
            load_half_block(block, in, type, map);
            carry += half_block_total(block);
        } else {
            quad block[4];
            load_block(block, in, type, map);
            carry += block_total(block);
        }
    }
    return carry;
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

double CP_VECTOR(scan_float_sum)(const struct cp_scan_pass *pass, double base, double carry)
{
#define SCAN_SUM(type, size) scan_sum(*pass, type, size, base, carry)
    WITH_FLOAT_TYPES(pass->in_type, cp_type_of(pass->type).size, SCAN_SUM);
}

double CP_VECTOR(float_scan_total)(const void *in, cudaprims_type type, enum cp_map map, size_t out_size, size_t count)
{
#define SCAN_TOTAL(type, size) scan_total(in, type, size, map, count)
    WITH_FLOAT_TYPES(type, out_size, SCAN_TOTAL);
}

/* The carry's exponent is kept apart, and joins the results last, as three factors. Two would do, but most vanishing
 * results would then pass through a subnormal number, which is slow. */
CP_SPECIALISED struct cp_scaled scan_product(const struct cp_scan_pass pass, cudaprims_type in_type, unsigned size,
                                             struct cp_scaled carry)
{
    enum { FACTOR_EXPONENT = 700 };
    const unsigned in_size = cp_type_of(in_type).size;
    quad before = splat_quad(cp_scaled_round(carry).f64);
    for (size_t i = 0; i < pass.count; i += 16) {
        quad products[4];
        fetch_upcoming(&pass, i);
        if (in_size == 8)
            fetch_upcoming(&pass, i + 8);
        load_block(products, (const char *)pass.in + i * in_size, in_type, CP_MAP_NONE);
        scan_block(products, CUDAPRIMS_PRODUCT);

        carry = cp_scaled_split(carry);
        const int last = (int)cp_clamp_exponent(carry.exponent, FACTOR_EXPONENT);
        const int middle = (int)cp_clamp_exponent(carry.exponent - last, FACTOR_EXPONENT);
        const int first = (int)cp_clamp_exponent(carry.exponent - last - middle, FACTOR_EXPONENT);
        const double leading = carry.value.f64 * cp_f64_power_of_two(first);
        carry.value.f64 *= products[3][3];
        EACH_QUAD (q)
            products[q] = products[q] * leading * cp_f64_power_of_two(middle) * cp_f64_power_of_two(last);
        put_block(&pass, i, size, products, &before);
    }
    return cp_scaled_normalise(carry);
}

struct cp_scaled CP_VECTOR(scan_float_product)(const struct cp_scan_pass *pass, struct cp_scaled carry)
{
#define SCAN_PRODUCT(type, size) scan_product(*pass, type, size, carry)
    WITH_FLOAT_TYPES(pass->in_type, cp_type_of(pass->type).size, SCAN_PRODUCT);
}
