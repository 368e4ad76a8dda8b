/* The comparisons, stores and prefetches that all scans share. */
#ifndef CP_HOST_SCAN_H
#define CP_HOST_SCAN_H

#include "host/vector/lanes.h"

/* As cp_wide_displaces. */
#define DISPLACED(type, combine, earlier, later)    \
    (vector)(((type)(earlier) == (type)(earlier)) & \
             ~((combine) == CUDAPRIMS_MIN ? (type)(later) >= (type)(earlier) : (type)(earlier) >= (type)(later)))

CP_SPECIALISED vector join(cudaprims_op combine, unsigned size, enum cp_kind kind, vector earlier, vector later)
{
    if (kind != CP_FLOAT)
        return combine_lanes(combine, size, kind == CP_SIGNED, earlier, later);
    if (combine == CUDAPRIMS_SUM || combine == CUDAPRIMS_PRODUCT) /* of doubles */
        return (vector)(combine == CUDAPRIMS_SUM ? (vf64)earlier + (vf64)later : (vf64)earlier * (vf64)later);
    // NOLINTNEXTLINE(misc-redundant-expression): a NaN differs from itself
    return choose(size == 4 ? DISPLACED(vf32, combine, earlier, later) : DISPLACED(vf64, combine, earlier, later),
                  later, earlier);
}

CP_SPECIALISED void put_line(char *out, const vector line[LINE_VECTORS], bool nontemporal)
{
#ifdef CP_HOST_AVX2
    if (nontemporal && (uintptr_t)out % VECTOR_BYTES) {
        _mm_stream_si128((__m128i *)out, _mm256_castsi256_si128((__m256i)line[0]));
        _mm256_stream_si256((__m256i *)(out + 16), _mm256_permute2x128_si256((__m256i)line[0], (__m256i)line[1], 0x21));
        _mm_stream_si128((__m128i *)(out + 48), _mm256_extracti128_si256((__m256i)line[1], 1));
        return;
    }
    if (nontemporal) {
        EACH_VECTOR_OF_LINE (v)
            _mm256_stream_si256((__m256i *)out + v, (__m256i)line[v]);
        return;
    }
#elif defined(__SSE2__)
    if (nontemporal) {
        EACH_VECTOR_OF_LINE (v)
            _mm_stream_si128((__m128i *)out + v, (__m128i)line[v]);
        return;
    }
#endif
    (void)nontemporal;
    EACH_VECTOR_OF_LINE (v)
        UNALIGNED(vector, out + v * VECTOR_BYTES) = line[v];
}

/* Takes lines from four pages in turn: the processor then has more of them on the way than from one. */
CP_SPECIALISED uintptr_t upcoming_line(const struct cp_scan_pass *pass, size_t item)
{
    const uintptr_t address = pass->upcoming + item * pass->upcoming_size;
    const uintptr_t page = address >> 6 & 3, line = address >> 8 & 63;
    return (address & -(uintptr_t)(4 << 12)) | page << 12 | line << 6;
}

CP_SPECIALISED void fetch_upcoming(const struct cp_scan_pass *pass, size_t item)
{
    __builtin_prefetch((const void *)upcoming_line(pass, item), 0, 2);
}

#endif
