/* A case: one call of the library on one input, as plain data with a name such as pairs/u32/mean=64/uniform/n=2^26. */
#ifndef BENCH_CASE_H
#define BENCH_CASE_H

#include "keys/keys.h"

enum call { SCAN, REDUCE, ARGREDUCE, SUMMARY, ACCUMULATE, SORT, PAIRS, ARGSORT, CALLS };

/* Those from SHAPE_MEAN on take a length. docs/benchmark.md defines these and the key patterns. */
enum shape {
    SHAPE_ONE,
    SHAPE_POWER,
    SHAPE_MEAN,
    SHAPE_ROWS,
    SHAPE_EQUAL,
    SHAPE_SKEWED,
    SHAPE_BIMODAL,
    SHAPE_EMPTY,
    SHAPE_GAPS,
    SHAPE_GIANT,
    SHAPES
};

/* The benchmark's flags follow the library's. */
enum {
    LIBRARY_FLAGS = 2 * CUDAPRIMS_EXACT - 1,
    IN_PLACE = 2 * CUDAPRIMS_EXACT,
    HINT = 2 * IN_PLACE, /* max_length is given */
    OFFSETS_64 = 2 * HINT,
    FRESH = 2 * OFFSETS_64,  /* times cudaprims_create and the first call, in a new process */
    VS_RADIX = 2 * FRESH,    /* the only peer of a sort of one segment is DeviceRadixSort */
    BY_GATHER = 2 * VS_RADIX /* pairs are sorted by the library's argsort and a plain gather */
};

enum { NAME_SIZE = 192 };

/* Has no padding, and what a call ignores is zero, so equal cases have equal bytes. */
struct bench_case {
    enum call call;
    cudaprims_op op;
    cudaprims_type type, out_type; /* out_type is also that of indices */
    enum shape shape;
    enum keys keys;
    uint32_t length, count, value_size, flags, skip_low, skip_high;
    uint32_t shift; /* elements by which each array misses its alignment */
};

/* Applies the words of `text` to `c`. Complains and returns false if one is unknown. */
bool case_parse(struct bench_case *c, const char *text);
/* Fills in the defaults, and clears what the call ignores. */
void case_complete(struct bench_case *c);
const char *case_name(const struct bench_case *c, char name[NAME_SIZE]);
/* The name without what the columns of a table give: the count if `by_count`, else the shape. */
const char *case_row_name(const struct bench_case *c, bool by_count, char name[NAME_SIZE]);
/* Reads 100, 1e9 or 2^26, up to INT32_MAX. */
bool parse_number(const char *text, uint32_t *number);

/* Visits each case of a pattern, in which {a,b} stands for both. */
typedef void case_visitor(const struct bench_case *c, void *context);
bool case_expand(const char *pattern, case_visitor *visit, void *context);

/* Draws a case of the whole API, with at most `largest` items. */
struct bench_case case_draw(uint32_t seed, uint32_t index, uint32_t largest);

CUDAPRIMS_INLINE bool case_sorts(const struct bench_case *c)
{
    return c->call >= SORT;
}

/* Rows are whole, so they may hold fewer items than `count`. */
CUDAPRIMS_INLINE size_t case_items(const struct bench_case *c)
{
    return c->shape == SHAPE_ROWS ? c->count - c->count % c->length : c->count;
}

CUDAPRIMS_INLINE unsigned size_of(cudaprims_type type)
{
    return cp_type_of(type).size;
}

CUDAPRIMS_INLINE cudaprims_type unsigned_type(size_t size)
{
    return size == 1 ? CUDAPRIMS_U8 : size == 2 ? CUDAPRIMS_U16 : size == 4 ? CUDAPRIMS_U32 : CUDAPRIMS_U64;
}

#endif
