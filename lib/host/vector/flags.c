/* Stream compaction in two steps: a test makes a bit for each item, and then the items whose bit is set are copied. */
#include "host/move.h"
#include "host/vector/lane_order.h"
#include "host/vector/lanes.h"

enum test { NONZERO, CHANGES, UP_TO };

CP_SPECIALISED uint64_t test_word(enum test test, const char *items, unsigned size, vector most)
{
    uint64_t failures = 0;
#pragma GCC unroll 16
    for (unsigned at = 0; at < CP_WORD_FLAGS * size; at += VECTOR_BYTES) {
        const vector lanes = load(items + at);
        const vector fails = test == NONZERO   ? LANEWISE(size, u, lanes, ==, (vector){0})
                             : test == CHANGES ? LANEWISE(size, u, lanes, ==, load(items + at + size))
                                               : LANEWISE(size, i, lanes ^ splat(size, ~(lane_mask(size) >> 1)), >,
                                                          most ^ splat(size, ~(lane_mask(size) >> 1)));
        failures |= lane_bits(size, fails) << at / size;
    }
    return ~failures;
}

CP_SPECIALISED size_t test_items(enum test test, uint64_t *flags, const char *items, unsigned size, uint64_t most,
                                 size_t count)
{
    size_t flagged = 0;
    for (size_t at = 0; at < count; at += CP_WORD_FLAGS) {
        uint64_t word = test_word(test, items + at * size, size, splat(size, most));
        if (test == NONZERO)
            read_ahead(items + at);
        if (count - at < CP_WORD_FLAGS)
            word &= (UINT64_C(1) << (count - at)) - 1;
        *flags++ = word;
        flagged += (size_t)__builtin_popcountll(word);
    }
    return flagged;
}

size_t CP_VECTOR(flag_nonzero)(uint64_t *flags, const uint8_t *bytes, size_t count)
{
    const size_t body = count & -(size_t)CP_WORD_FLAGS;
    char last[CP_WORD_FLAGS] = {};
    memcpy(last, bytes + body, count - body);
    return test_items(NONZERO, flags, (const char *)bytes, 1, 0, body) +
           test_items(NONZERO, flags + body / CP_WORD_FLAGS, last, 1, 0, count - body);
}

size_t CP_VECTOR(flag_changes)(uint64_t *flags, const void *ordinals, size_t key_size, size_t count)
{
    return key_size == 8 ? test_items(CHANGES, flags, ordinals, 8, 0, count)
                         : test_items(CHANGES, flags, ordinals, 4, 0, count);
}

size_t CP_VECTOR(flag_up_to)(uint64_t *flags, const void *ordinals, size_t key_size, uint64_t most, size_t count)
{
    return key_size == 8 ? test_items(UP_TO, flags, ordinals, 8, most, count)
                         : test_items(UP_TO, flags, ordinals, 4, most, count);
}

#ifdef CP_HOST_AVX2
/* Moves the flagged ones of 8 items, or of 4 with 8 bytes, to the front by a shuffle, and stores them all. */
CP_SPECIALISED void compress_vector(char *to, const char *from, uint64_t first_index, size_t size, unsigned flags)
{
    const __m128i lanes = _mm_loadu_si64(&cp_flagged_first[flags]);
    if (size == 1) {
        _mm_storeu_si64(to, _mm_shuffle_epi8(_mm_loadu_si64(from), lanes));
    } else if (size == 2) {
        typedef VECTOR_OF(uint16_t, 16) halves;
        const halves sources = (halves)_mm_cvtepu8_epi16(lanes);
        UNALIGNED(__m128i, to) = from ? _mm_shuffle_epi8(UNALIGNED(__m128i, from), (__m128i)(sources * 0x202 + 0x100))
                                      : (__m128i)(sources + (uint16_t)first_index);
    } else {
        const vector sources = (vector)(size == 4 ? _mm256_cvtepu8_epi32(lanes) : _mm256_cvtepu8_epi64(lanes));
        const vector words = size == 4 ? sources : sources << 1 | sources << 33 | UINT64_C(1) << 32;
        UNALIGNED(vector, to) = from        ? (vector)_mm256_permutevar8x32_epi32((__m256i)load(from), (__m256i)words)
                                : size == 4 ? (vector)((vu32)sources + (uint32_t)first_index)
                                            : sources + first_index;
    }
}

/* Takes whole words of flags for as long as the surplus of a vector lands where later items will. Returns how many
 * items it has been through. */
CP_SPECIALISED size_t compress_dense(const struct cp_compression job, char **next, size_t size, bool makes_indices)
{
    const unsigned lanes = size == 8 ? 4 : 8;
    const char *end = (char *)job.to + job.flagged * size;
    char *to = *next;
    size_t at = 0;
    for (; at + CP_WORD_FLAGS <= job.count; at += CP_WORD_FLAGS) {
        uint64_t word = job.flags[at / CP_WORD_FLAGS];
        if ((size_t)(end - to) < ((size_t)__builtin_popcountll(word) + lanes) * size)
            break;
#pragma GCC unroll 8
        for (unsigned i = 0; i < CP_WORD_FLAGS; i += lanes, word >>= lanes) {
            const unsigned flags = word % (1U << lanes);
            const char *from = makes_indices ? nullptr : (const char *)job.from + (at + i) * size;
            if (!makes_indices && !from)
                unreachable();
            if (!makes_indices && i * size % CP_LINE_BYTES == 0)
                read_ahead(from);
            compress_vector(to, from, job.first_index + at + i, size, flags);
            to += (size_t)__builtin_popcount(flags) * size;
        }
    }
    *next = to;
    return at;
}
#endif

CP_SPECIALISED void compress_items(const struct cp_compression job, size_t size, bool makes_indices)
{
    char *to = job.to;
    size_t at = 0;
    /* With fewer flags, it is quicker to visit each than to read every item. */
    const bool is_dense = job.flagged > job.count / 16;
#ifdef CP_HOST_AVX2
    if (__builtin_constant_p(size) && size <= 8 && !(size & (size - 1)) && is_dense)
        at = compress_dense(job, &to, size, makes_indices);
#endif
    for (; at < job.count; at += CP_WORD_FLAGS) {
        uint64_t word = job.flags[at / CP_WORD_FLAGS];
        if (!makes_indices && size < 8 && word == UINT64_MAX) {
            memmove(to, (const char *)job.from + at * size, CP_WORD_FLAGS * size);
            to += CP_WORD_FLAGS * size;
            continue;
        }
        for (; word; word &= word - 1, to += size) {
            const size_t item = at + (size_t)__builtin_ctzll(word);
            if (!makes_indices && is_dense)
                read_ahead((const char *)job.from + item * size);
            if (makes_indices)
                cp_bits_store(to, size, 0, job.first_index + item);
            else
                cp_copy_item(to, (const char *)job.from + item * size, size);
        }
    }
}

void CP_VECTOR(compress)(const struct cp_compression *compression)
{
#define COPY(size) compress_items(*compression, size, false)
#define MAKE(size) compress_items(*compression, size, true)
    const size_t size = compression->size;
    if (compression->from)
        CP_WITH_ITEM_SIZE(size, COPY);
    else
        size == 4 ? MAKE(4) : size == 8 ? MAKE(8) : MAKE(2);
}
