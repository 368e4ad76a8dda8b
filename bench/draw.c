/* Cases drawn at random from the whole API. */
#include "case.h"

#include <math.h>

struct dice {
    uint64_t stream, rolls;
};

static uint32_t below(struct dice *dice, uint32_t bound)
{
    return (uint32_t)((hashed_bits(dice->stream, dice->rolls++) >> 32) * bound >> 32);
}

static uint32_t sometimes(struct dice *dice, uint32_t one_in, uint32_t value)
{
    return below(dice, one_in) ? 0 : value;
}

static uint32_t log_uniform(struct dice *dice, double least, double most)
{
    return (uint32_t)(least * pow(fmax(most / least, 1), below(dice, 1U << 30) / 0x1p30));
}

static cudaprims_type draw_type(struct dice *dice)
{
    return (cudaprims_type)(CUDAPRIMS_I8 + below(dice, CUDAPRIMS_F64));
}

static bool may_fold_into(const struct bench_case *c, cudaprims_type out_type)
{
    const struct cp_type in = cp_type_of(c->type), out = cp_type_of(out_type);
    if ((in.kind == CP_FLOAT) != (out.kind == CP_FLOAT) || out.size < in.size)
        return false;
    if (in.kind == CP_FLOAT)
        return out_type == c->type || out.size >= 4;
    if (out.size > in.size && out.size < 4)
        return false;
    const bool holds_items = out.kind == in.kind || (out.kind == CP_SIGNED && out.size > in.size);
    if (c->op == CUDAPRIMS_MAX_ABS)
        return out.kind == CP_UNSIGNED || out.size > in.size;
    return holds_items || (c->op != CUDAPRIMS_MIN && c->op != CUDAPRIMS_MAX);
}

static void draw_fold(struct dice *dice, struct bench_case *c)
{
    c->op = below(dice, 3) ? (cudaprims_op)(CUDAPRIMS_SUM + below(dice, CUDAPRIMS_SUM_SQUARE)) : CUDAPRIMS_SUM;
    const bool sums = c->op == CUDAPRIMS_SUM || c->op == CUDAPRIMS_SUM_ABS;
    if (c->call != SCAN && c->shape == SHAPE_ONE && sums && c->type >= CUDAPRIMS_F32 && below(dice, 2)) {
        c->flags |= CUDAPRIMS_EXACT;
        c->keys = below(dice, 4) ? c->keys : KEYS_EXPONENTS;
        return;
    }
    c->out_type = below(dice, 2) ? c->type : draw_type(dice);
    while (!may_fold_into(c, c->out_type))
        c->out_type = draw_type(dice);
    if (c->call == SCAN)
        c->flags |= sometimes(dice, 2, CUDAPRIMS_EXCLUSIVE);
    if (c->call == SCAN && size_of(c->type) == size_of(c->out_type))
        c->flags |= sometimes(dice, 4, IN_PLACE);
}

static void draw_sort(struct dice *dice, struct bench_case *c)
{
    static const uint32_t value_sizes[] = {1, 2, 3, 4, 4, 4, 4, 6, 8, 8, 12, 16, 40};
    const uint32_t bits = 8 * size_of(c->type);
    c->flags |= sometimes(dice, 3, CUDAPRIMS_DESCENDING);
    c->value_size = c->call == PAIRS ? value_sizes[below(dice, sizeof value_sizes / sizeof *value_sizes)] : 0;
    c->skip_low = sometimes(dice, 8, below(dice, bits / 2));
    c->skip_high = sometimes(dice, 8, below(dice, bits / 2));
    if (c->call != ARGSORT)
        c->flags |= sometimes(dice, 4, IN_PLACE);
}

/* A model of real keys, or crafted ones, that the type has room for. */
static enum keys draw_sort_keys(struct dice *dice, cudaprims_type type)
{
    static const struct {
        enum keys keys;
        unsigned integer_size, float_size; /* the least that fit; 0 if none does */
    } kinds[] = {{KEYS_MORTON, 4, 0}, {KEYS_TILES, 8, 0},    {KEYS_RMAT, 4, 0},   {KEYS_TIMESTAMPS, 8, 0},
                 {KEYS_WORDS, 1, 0},  {KEYS_PRICES, 4, 4},   {KEYS_TEXT, 1, 0},   {KEYS_FIELDS, 2, 0},
                 {KEYS_MOSTLY, 1, 2}, {KEYS_LOGISTIC, 0, 2}, {KEYS_SPARSE, 4, 0}, {KEYS_MASKED, 1, 2},
                 {KEYS_SPIKES, 8, 8}, {KEYS_NESTED, 4, 8},   {KEYS_GROUPS, 4, 0}, {KEYS_REPEATS, 2, 4}};
    for (;;) {
        const uint32_t kind = below(dice, sizeof kinds / sizeof *kinds);
        const unsigned least = cp_type_of(type).kind == CP_FLOAT ? kinds[kind].float_size : kinds[kind].integer_size;
        if (least && size_of(type) >= least)
            return kinds[kind].keys;
    }
}

static void draw_indices(struct dice *dice, struct bench_case *c)
{
    c->flags |= sometimes(dice, 4, CUDAPRIMS_GLOBAL_INDICES);
    c->flags |= sometimes(dice, 8, CUDAPRIMS_ONE_BASED);
    const bool bounded = c->shape >= SHAPE_MEAN && c->shape <= SHAPE_EQUAL && !(c->flags & CUDAPRIMS_GLOBAL_INDICES);
    const cudaprims_type narrowest = (bounded ? 2 * c->length : c->count) < INT16_MAX ? CUDAPRIMS_I16 : CUDAPRIMS_I32;
    c->out_type = (cudaprims_type)(narrowest + below(dice, CUDAPRIMS_U64 + 1 - narrowest));
}

static void draw_size(struct dice *dice, struct bench_case *c, uint32_t largest)
{
    /* Keeps the input, the output, the peer's copies and both workspaces within about 40 GB. */
    const double item_bytes = fmax(size_of(c->type), size_of(c->out_type)) + c->value_size + 4 * (c->call == ARGSORT);
    c->count = log_uniform(dice, 100, fmin(largest, 4e9 / item_bytes));
    if (c->shape == SHAPE_ONE)
        return;
    c->length = log_uniform(dice, fmax(2, c->count / 1e8), c->count / 2.0);
    c->flags |= sometimes(dice, 4, HINT);
    if (c->shape != SHAPE_ROWS)
        c->flags |= sometimes(dice, 4, OFFSETS_64);
}

struct bench_case case_draw(uint32_t seed, uint32_t index, uint32_t largest)
{
    static const enum call calls[] = {SCAN, SCAN, SCAN, REDUCE, REDUCE, ARGREDUCE, SUMMARY, ACCUMULATE,
                                      SORT, SORT, SORT, PAIRS,  PAIRS,  PAIRS,     ARGSORT, ARGSORT};
    struct dice dice = {hashed_bits(seed, index), 0};
    struct bench_case c = {.call = calls[below(&dice, sizeof calls / sizeof *calls)]};
    c.type = draw_type(&dice);
    c.keys = (enum keys)below(&dice, KEYS_EXPONENTS);
    c.shift = sometimes(&dice, 4, 1 + below(&dice, 7));
    if (c.call != SUMMARY && c.call != ACCUMULATE && below(&dice, 5))
        c.shape = (enum shape)below(&dice, SHAPES);
    if (case_sorts(&c))
        draw_sort(&dice, &c);
    else if (c.call == ARGREDUCE)
        c.op = (cudaprims_op)(CUDAPRIMS_MIN + below(&dice, 3));
    else if (c.call != SUMMARY)
        draw_fold(&dice, &c);
    draw_size(&dice, &c, largest);
    if (c.call == ARGSORT || c.call == ARGREDUCE)
        draw_indices(&dice, &c);
    if (case_sorts(&c) && below(&dice, 2))
        c.keys = draw_sort_keys(&dice, c.type);
    case_complete(&c);
    return c;
}
