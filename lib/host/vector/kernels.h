/* The host's inner loops. This directory is compiled once for each instruction set, and every copy gives the same
 * results, except for which NaN a sum or product of several has. */
#ifndef CP_HOST_KERNELS_H
#define CP_HOST_KERNELS_H

#include "common/scaled.h"

/* For a function whose callers pass constants, so that each gets a loop of its own. */
#ifdef __OPTIMIZE__
#define CP_SPECIALISED [[gnu::always_inline]] static inline
#else
#define CP_SPECIALISED static inline
#endif

/* Hides a value from the compiler, which then does not vectorise the loop that computes it. */
CP_SPECIALISED uint64_t cp_opaque(uint64_t value)
{
    __asm__("" : "+r"(value));
    return value;
}

enum { CP_LINE_BYTES = 64, CP_NETWORK_LEAST = 64, CP_HEAD_SHIFT = 26 };

/* How far ahead of its reads a loop prefetches. The processor's own prefetcher stops at each page's end. */
enum { CP_READ_AHEAD_BYTES = 8192 };

/* Flags are a bit for each item, from the low end of each word. The last word's spare bits are 0. */
enum { CP_WORD_FLAGS = 64 };

static inline size_t cp_ordinal_size(size_t key_size)
{
    return key_size == 8 ? 8 : 4;
}

/* The kernels for float products take factors whose exponents are within this limit either way, or that are zero,
 * infinite or NaN. So many of them multiply within the range of a double. */
enum { CP_FACTOR_EXPONENT = 60, CP_SAFE_FACTORS = 16 };

/* Whether a float sum adds a few items at a time as F32, before it goes on in F64. */
static inline bool cp_adds_as_singles(size_t in_size, size_t out_size)
{
    return in_size == 2 && out_size < 8;
}

/* The kernels that scan or reduce take a multiple of this many items; a float product's, any multiple of 16. */
static inline size_t cp_granule(size_t item_size)
{
    return item_size < 4 ? CP_LINE_BYTES / item_size : 16;
}

struct cp_range {
    cp_wide least, greatest; /* both NaN if any item is */
};

/* Magnitudes above 2^least and below 2^beyond. The type must have these exponents. A `least` of 0 sets no limit. */
struct cp_exponents {
    int least, beyond;
};

struct cp_scan_pass {
    void *out; /* may be `in` */
    const void *in;
    size_t count;
    cudaprims_type type;    /* not F16 or BF16 */
    cudaprims_type in_type; /* `type`, or a narrower one in a SUM or a product of floats */
    enum cp_map map;        /* applied only in a SUM of floats */
    cudaprims_op combine;
    bool exclusive;
    bool nontemporal;     /* bypass the caches; `out` is then a multiple of 16 */
    uintptr_t upcoming;   /* memory to prefetch meanwhile */
    size_t upcoming_size; /* its bytes for each item here */
};

enum { CP_STRIPED_LEAST_ITEMS = 32 };

/* An inclusive scan of many short segments of mapped items. */
struct cp_segments_pass {
    cp_wide *prefixes; /* apart from the items */
    const cp_wide *items;
    const uint8_t *heads; /* all bits are set at each segment's first item, and none elsewhere */
    size_t count;         /* of items: at least CP_STRIPED_LEAST_ITEMS more than the longest segment has */
    size_t longest;
    cudaprims_op combine; /* not PRODUCT */
    enum cp_kind kind;
    cp_wide start;
    struct cp_upcoming {
        const void *items;
        size_t size; /* 0 for none */
    } input, output; /* the job's arrays from here on, which are prefetched meanwhile */
};

enum cp_column_task { CP_COLUMN_REDUCE, CP_COLUMN_SCAN, CP_COLUMN_FIND };

/* Columns are taken in whole vectors. So each array of a pass is read or written up to a multiple of this many bytes of
 * lanes, and so is each row of `in`. */
enum { CP_COLUMN_SLACK = 32 };

struct cp_column_pass {
    enum cp_column_task task;
    cudaprims_op combine;
    cudaprims_type type; /* of the lanes: F64 for sums and products of floats, 64 bits to find, never a 16-bit float */
    const void *in;      /* mapped items */
    bool reads_singles;  /* they are F32, and the lanes F64; otherwise they are of `type` */
    size_t in_stride;    /* bytes from row to row */
    size_t ahead;        /* bytes from each item to one that is prefetched */
    size_t rows, columns;
    const void *before; /* each column's running result */
    void *after;

    /* A scan's results are `bases` combined with the running ones. They go to rows of `columns`, apart from `in`. */
    const void *bases;
    void *out;
    bool exclusive;

    uint64_t *best_rows; /* is updated where an item displaces the running result */
    uint64_t first_row;
};

struct cp_compression {
    void *to;         /* may be `from`, or whole items before it */
    const void *from; /* NULL for indices that count up from `first_index` */
    uint64_t first_index;
    size_t size; /* of an item, which has no alignment */
    const uint64_t *flags;
    size_t count, flagged;
};

/* A one-to-one map of 32-bit words: flip the bits `first`, then `if_negative` where the top bit is set, then `last`. */
struct cp_flips {
    uint32_t first, if_negative, last;
};

static inline uint32_t cp_flip(struct cp_flips flips, uint32_t word)
{
    word ^= flips.first;
    return word ^ (-(word >> 31) & flips.if_negative) ^ flips.last;
}

/* X(result, name, parameters) */
#define CP_HOST_KERNELS(X)                                                                                             \
    /* Integers to 32 or 64 bits, to F32 or F64, or down from 64; F32 to or from another float. */                     \
    X(void, convert, (void *to, cudaprims_type to_type, const void *from, cudaprims_type from_type, size_t count))     \
    /* Takes integers as signed. Not for F16 or BF16. */                                                               \
    X(void, map, (void *to, const void *from, cudaprims_type type, enum cp_map map, size_t count))                     \
    X(struct cp_range, range, (const void *in, cudaprims_type type, size_t count))                                     \
    /* Is right in a result of `out_size` bytes. */                                                                    \
    X(cp_wide, sum, (const void *in, cudaprims_type type, enum cp_map map, size_t out_size, size_t count))             \
    /* Integers wrap in their own width. Gives NaN if an F64 is beyond CP_FACTOR_EXPONENT. */                          \
    X(struct cp_scaled, product, (const void *in, cudaprims_type type, size_t count))                                  \
    /* Whether all floats lie within the limits, but for zeros, infinities and NaNs. Takes any count. */               \
    X(bool, within, (const void *in, cudaprims_type type, size_t count, struct cp_exponents limits))                   \
    /* Returns the next carry. It is for all but sums and products of floats. */                                       \
    X(cp_wide, scan, (const struct cp_scan_pass *pass, cp_wide carry))                                                 \
    /* These two advance *carry, and return how many items they took: they stop where a part might leave the range. */ \
    X(size_t, scan_float_product, (const struct cp_scan_pass *pass, struct cp_scaled *carry))                          \
    /* A sum of -0 and -0 may come out as +0. */                                                                       \
    X(size_t, scan_float_sum, (const struct cp_scan_pass *pass, double *carry))                                        \
    X(void, scan_segments, (const struct cp_segments_pass *pass))                                                      \
    /* Returns whether a float sum or product has newly become infinite or NaN. One that vanishes is made NaN. */      \
    X(bool, fold_columns, (const struct cp_column_pass *pass))                                                         \
    /* Ordinals are 64 bits wide for 8-byte keys, else 32. */                                                          \
    X(void, ordinals,                                                                                                  \
      (void *ordinals, const void *keys, size_t key_size, const struct cudaprims_key_order *order, size_t count))      \
    /* Reads up to a vector past the end. */                                                                           \
    X(bool, ascends, (const void *ordinals, size_t key_size, size_t count))                                            \
    /* (ordinal - least) >> shift */                                                                                   \
    X(void, digits,                                                                                                    \
      (uint32_t *digits, const void *ordinals, size_t key_size, uint64_t least, unsigned shift, size_t count))         \
    /* Puts its position under each digit and, if there are heads, its head on top. Works in whole vectors. */         \
    X(void, tag, (uint32_t *words, unsigned index_bits, const uint8_t *heads, size_t count))                           \
    /* Sorts `words`, which it spoils, into `sorted`. Both have room for a power of two, at least CP_NETWORK_LEAST. */ \
    X(void, network, (uint32_t *sorted, uint32_t *words, size_t count))                                                \
    /* Whether two neighbours agree above their index bits. */                                                         \
    X(bool, has_ties, (const uint32_t *sorted, unsigned index_bits, size_t count))                                     \
    X(void, flip, (uint32_t *to, const uint32_t *from, struct cp_flips flips, size_t count))                           \
    /* Whether each key's flipped form is its ordinal, but for skipped bits in which all keys agree. */                \
    X(bool, flips_give_order,                                                                                          \
      (const uint32_t *keys, const struct cudaprims_key_order *order, struct cp_flips flips, size_t count))            \
    /* Copies to the front the keys that are at most `pivot` when flipped, and the others to the back, in any order.   \
     */                                                                                                                \
    /* Returns how many are in front. */                                                                               \
    X(size_t, partition, (uint32_t *to, const uint32_t *from, struct cp_flips flips, uint32_t pivot, size_t count))    \
    /* These three write flags, and return how many are set. Ordinals are read for whole words of flags. */            \
    X(size_t, flag_nonzero, (uint64_t *flags, const uint8_t *bytes, size_t count))                                     \
    /* Flag i is for ordinals i and i + 1. */                                                                          \
    X(size_t, flag_changes, (uint64_t *flags, const void *ordinals, size_t key_size, size_t count))                    \
    X(size_t, flag_up_to, (uint64_t *flags, const void *ordinals, size_t key_size, uint64_t most, size_t count))       \
    /* Copies the flagged items in order, and writes nothing after them. */                                            \
    X(void, compress, (const struct cp_compression *compression))

struct cp_host_kernels {
#define CP_KERNEL_MEMBER(result, name, parameters) result(*name) parameters;
    CP_HOST_KERNELS(CP_KERNEL_MEMBER)
#undef CP_KERNEL_MEMBER
};

extern const struct cp_host_kernels cp_kernels_baseline, cp_kernels_avx2;

#endif
