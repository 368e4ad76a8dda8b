/* A scan of many short segments, with no branch on their lengths, which a processor would mispredict. The items are cut
 * into four stripes, and each lane of a vector goes through one of them in order, starting anew at each head flag. So
 * every result has the bits that a plain loop gives it.
 *
 * A stripe begins within some segment, and its results are wrong until the first head. The stripe before it runs on
 * into it by the longest segment's length, and writes over them later. */
#include "common/arithmetic.h"
#include "host/vector/scan.h"

enum { STRIPES = 4, LANES = VECTOR_BYTES / 8, VECTORS = STRIPES / LANES, STEP = 8 /* flags in a lane's bytes */ };

/* Items `at` and `at` + 1 of every other stripe of a vector, from the stripe that begins at firsts[0]. */
CP_SPECIALISED vector load_pairs(const cp_wide *items, const size_t *firsts, size_t at)
{
#ifdef CP_HOST_AVX2
    return (vector)_mm256_loadu2_m128i((const void *)(items + firsts[2] + at), (const void *)(items + firsts[0] + at));
#else
    return load(items + firsts[0] + at);
#endif
}

/* Transposes each 2 x 2 block of the two vectors. */
CP_SPECIALISED void transpose_pairs(vector *a, vector *b)
{
#ifdef CP_HOST_AVX2
    const vector firsts = SHUFFLE(*a, *b, 0, 4, 2, 6), seconds = SHUFFLE(*a, *b, 1, 5, 3, 7);
#else
    const vector firsts = SHUFFLE(*a, *b, 0, 2), seconds = SHUFFLE(*a, *b, 1, 3);
#endif
    *a = firsts;
    *b = seconds;
}

CP_SPECIALISED void store_pair(cp_wide *to, vector pairs, [[maybe_unused]] unsigned number)
{
#ifdef CP_HOST_AVX2
    UNALIGNED(__m128i, to) =
        number ? _mm256_extracti128_si256((__m256i)pairs, 1) : _mm256_castsi256_si128((__m256i)pairs);
#else
    UNALIGNED(vector, to) = pairs;
#endif
}

/* `start` in the lanes whose flag number `flag` is set, else `running`. */
CP_SPECIALISED vector restart(vector flags, unsigned flag, vector start, vector running)
{
    const vector on_top = flags << (56 - 8 * (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 7 - flag : flag));
#ifdef CP_HOST_AVX2
    return (vector)_mm256_blendv_pd((__m256d)running, (__m256d)start, (__m256d)on_top);
#else
    return choose(negative_lanes(8, on_top), start, running);
#endif
}

/* Asks for as many items as a step takes. */
CP_SPECIALISED void fetch_ahead(struct cp_upcoming upcoming, size_t item)
{
    for (size_t at = 0; at < STRIPES * STEP * upcoming.size; at += CP_LINE_BYTES)
        read_ahead((const char *)upcoming.items + item * upcoming.size + at);
}

CP_SPECIALISED void scan_stripes(const struct cp_segments_pass pass, cudaprims_op combine, enum cp_kind kind)
{
    const size_t length = cp_divide_up(pass.count + (STRIPES - 1) * pass.longest, STRIPES * STEP) * STEP;
    size_t firsts[STRIPES];
    for (size_t stripe = 0; stripe < STRIPES; stripe++)
        firsts[stripe] = cp_min(stripe * (length - pass.longest), pass.count - length);

    const vector start = splat(8, pass.start.u64);
    vector running[VECTORS] = {};
    for (size_t at = 0; at < length; at += STEP) {
        fetch_ahead(pass.input, at * STRIPES);
        fetch_ahead(pass.output, at * STRIPES);
        /* Later stripes store first, for where they lie less than a step apart. */
#pragma GCC unroll 2
        for (size_t v = VECTORS; v--;) {
            const size_t *own_firsts = firsts + v * LANES;
            vector flags = {};
#pragma GCC unroll 4
            for (unsigned lane = 0; lane < LANES; lane++)
                flags[lane] = UNALIGNED(uint64_t, pass.heads + own_firsts[lane] + at);
#pragma GCC unroll 4
            for (unsigned i = 0; i < STEP; i += 2) {
                vector both[2] = {load_pairs(pass.items, own_firsts, at + i),
                                  load_pairs(pass.items, own_firsts + 1, at + i)};
                transpose_pairs(&both[0], &both[1]);
                both[0] = join(combine, 8, kind, restart(flags, i, start, running[v]), both[0]);
                both[1] = running[v] = join(combine, 8, kind, restart(flags, i + 1, start, both[0]), both[1]);
                transpose_pairs(&both[0], &both[1]);
#pragma GCC unroll 4
                for (unsigned lane = LANES; lane--;)
                    store_pair(pass.prefixes + own_firsts[lane] + at + i, both[lane % 2], lane / 2);
            }
        }
    }
}

CP_SPECIALISED void scan_kind(const struct cp_segments_pass *pass, enum cp_kind kind)
{
    if (pass->combine == CUDAPRIMS_SUM)
        scan_stripes(*pass, CUDAPRIMS_SUM, kind);
    else if (pass->combine == CUDAPRIMS_MIN)
        scan_stripes(*pass, CUDAPRIMS_MIN, kind);
    else
        scan_stripes(*pass, CUDAPRIMS_MAX, kind);
}

void CP_VECTOR(scan_segments)(const struct cp_segments_pass *pass)
{
    if (pass->kind == CP_FLOAT)
        scan_kind(pass, CP_FLOAT);
    else if (pass->kind == CP_SIGNED && pass->combine != CUDAPRIMS_SUM)
        scan_kind(pass, CP_SIGNED);
    else
        scan_kind(pass, CP_UNSIGNED);
}
