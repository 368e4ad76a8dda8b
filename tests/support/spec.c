/* Random descriptions of calls. */
#include "trial.h"
#include <stdio.h>

static cudaprims_type any_type(struct random *random)
{
    return (cudaprims_type)(CUDAPRIMS_I8 + random_below(random, CUDAPRIMS_F64));
}

static uint32_t maybe(struct random *random, uint32_t flag, unsigned chances)
{
    return one_in(random, chances) ? flag : 0;
}

enum pattern pattern_draw(struct random *random, cudaprims_op op, cudaprims_type type)
{
    static const enum pattern terms[] = {PATTERN_UNITS,    PATTERN_UNITS, PATTERN_NORMAL,    PATTERN_NORMAL,
                                         PATTERN_POSITIVE, PATTERN_SMALL, PATTERN_NOT_FINITE};
    if (op == CUDAPRIMS_PRODUCT)
        return one_in(random, 5) ? PATTERN_NOT_FINITE : PATTERN_FACTORS;
    const bool adds = op == CUDAPRIMS_SUM || op == CUDAPRIMS_SUM_ABS || op == CUDAPRIMS_SUM_SQUARE;
    if ((adds && is_float(type)) || (op && one_in(random, 4)))
        return RANDOM_PICK(random, terms);
    return (enum pattern)random_below(random, KEY_PATTERN_COUNT);
}

static void draw_segments(struct spec *spec, struct random *random)
{
    static const cudaprims_type offset_types[] = {CUDAPRIMS_I32, CUDAPRIMS_U32, CUDAPRIMS_I64, CUDAPRIMS_U64};
    const bool takes_segments = call_facts(spec->call)->takes_segments && !(spec->flags & CUDAPRIMS_EXACT);
    spec->shape = (enum shape)random_below(random, takes_segments ? SHAPE_COUNT : SHAPE_ROWS);
    if (one_in(random, 6))
        spec->shape = one_in(random, 3) && takes_segments ? SHAPE_ROWS : SHAPE_WHOLE;
    spec->length = random_length(random, 1, spec->count);
    if (spec->shape == SHAPE_LIVE && !one_in(random, 3))
        spec->length = spec->count - spec->length + one_in(random, 2);
    spec->offset_type = RANDOM_PICK(random, offset_types);
    spec->margins = one_in(random, 3);
    spec->max_length = one_in(random, 4);
}

static void draw_indices(struct spec *spec, struct random *random)
{
    spec->out_type = (cudaprims_type)(CUDAPRIMS_I16 + random_below(random, 6));
    spec->flags |= maybe(random, CUDAPRIMS_GLOBAL_INDICES, 3);
}

void spec_draw_sort(struct spec *spec, struct random *random)
{
    static const size_t value_sizes[] = {1, 2, 3, 4, 4, 4, 4, 4, 6, 8, 8, 8, 12, 16, 20, 33, 64, 300};
    spec->flags |= maybe(random, CUDAPRIMS_DESCENDING, 3);
    const unsigned bits = 8 * size_of(spec->in_type);
    if (one_in(random, 4)) {
        const unsigned skipped = (unsigned)random_below(random, bits + 1);
        const unsigned lows[] = {0, skipped, (unsigned)random_below(random, skipped + 1)};
        spec->skip_low_bits = RANDOM_PICK(random, lows);
        spec->skip_high_bits = skipped - spec->skip_low_bits;
    }
    if (spec->call == CUDAPRIMS_CALL_ARGSORT)
        draw_indices(spec, random);
    if (spec->call == CUDAPRIMS_CALL_SORT_PAIRS) {
        do
            spec->value_size = RANDOM_PICK(random, value_sizes);
        while (spec->value_size > 8 && spec->value_size * spec->count > 4 * settings.max_items);
        spec->values_in_place = one_in(random, 4) ? !spec->in_place : spec->in_place;
    }
    spec->pattern = pattern_draw(random, 0, spec->in_type);
}

static void draw_arithmetic(struct spec *spec, struct random *random)
{
    spec->op = one_in(random, 3) ? CUDAPRIMS_SUM : (cudaprims_op)(CUDAPRIMS_SUM + random_below(random, 7));
    spec->out_type = one_in(random, 2) ? spec->in_type : any_type(random);
    while (!types_go_together(spec->op, spec->in_type, spec->out_type))
        spec->out_type = any_type(random);
    spec->init = one_in(random, 2) ? NOWHERE : (enum location)(IN_DEVICE_MEMORY + random_below(random, 2));
    if (spec->call == CUDAPRIMS_CALL_SCAN) {
        spec->flags |= maybe(random, CUDAPRIMS_EXCLUSIVE, 2);
        spec->total = (enum location)random_below(random, 4);
    } else if (spec->in_type >= CUDAPRIMS_F32 && (spec->op == CUDAPRIMS_SUM || spec->op == CUDAPRIMS_SUM_ABS)) {
        spec->flags |= maybe(random, CUDAPRIMS_EXACT, 4);
    }
}

void spec_draw_fold(struct spec *spec, struct random *random)
{
    if (spec->call == CUDAPRIMS_CALL_ARGREDUCE) {
        spec->op = (cudaprims_op)(CUDAPRIMS_MIN + random_below(random, 3));
        draw_indices(spec, random);
    } else if (spec->call != CUDAPRIMS_CALL_SUMMARIZE) {
        draw_arithmetic(spec, random);
    }
    spec->result_on_host = one_in(random, 3);
    spec->pattern = pattern_draw(random, spec->op ? spec->op : CUDAPRIMS_SUM, spec->in_type);
}

struct spec spec_draw(struct random *random, cudaprims_call call, size_t low, size_t high)
{
    static const cudaprims_type common_types[] = {CUDAPRIMS_U32, CUDAPRIMS_F32, CUDAPRIMS_U64, CUDAPRIMS_F64};
    struct spec spec = {.call = call};
    spec.count = random_length(random, low, high);
    spec.in_type = one_in(random, 4) ? RANDOM_PICK(random, common_types) : any_type(random);
    spec.flags = maybe(random, CUDAPRIMS_ONE_BASED, 4);
    spec.in_place = one_in(random, 3);
    spec.own_workspace = one_in(random, 4);
    call_facts(call)->draw(&spec, random);
    draw_segments(&spec, random);
    spec.shape_seed = random_bits(random);
    spec.data_seed = random_bits(random);
    spec.shift_seed = one_in(random, 2) ? random_bits(random) : 0;
    return spec;
}

static const char *when(bool condition, const char *text)
{
    return condition ? text : "";
}

struct spec spec_draw_like(struct random *random, const struct spec *model)
{
    struct spec spec = spec_draw(random, model->call, model->count, model->count);
    spec.in_type = model->in_type;
    spec.shape = model->shape;
    spec.length = model->length;
    spec.used = model->used;
    spec.value_size = model->value_size;
    spec.max_length = model->max_length;
    spec.in_place |= model->in_place;
    spec.skip_low_bits = spec.skip_high_bits = 0;
    spec.pattern = model->pattern ? model->pattern : spec.pattern;
    if (call_sorts(model->call))
        return spec;
    spec.op = model->op;
    spec.out_type = model->call == CUDAPRIMS_CALL_ARGREDUCE ? spec.out_type : model->in_type;
    spec.flags = (spec.flags & ~(uint32_t)CUDAPRIMS_EXACT) | model->flags;
    spec.pattern = pattern_draw(random, spec.op ? spec.op : CUDAPRIMS_SUM, spec.in_type);
    return spec;
}

void spec_describe(const struct spec *spec, char *text, size_t size)
{
    static const char *const inits[] = {"", " init", " host-init", ""};
    static const char *const totals[] = {"", " total", " host-total", " total-at-init"};
    char sorting[96] = "";
    if (call_sorts(spec->call))
        (void)snprintf(sorting, sizeof sorting, " value_size=%zu skip=%u,%u", spec->value_size, spec->skip_low_bits,
                       spec->skip_high_bits);
    (void)snprintf(text, size, "%s%s%s %s>%s count=%zu %s(%zu)%s%s data=%s%s%s%s%s%s%s%s%s%s%s%s%s%s%s%s",
                   call_facts(spec->call)->name, when(spec->op, " "), op_names[spec->op],
                   type_facts[spec->in_type].name, type_facts[spec->out_type].name, spec->count,
                   shape_names[spec->shape], spec->length, when(spec->offset_type, " by "),
                   when(spec->offset_type, type_facts[spec->offset_type].name), pattern_names[spec->pattern], sorting,
                   when(spec->flags & CUDAPRIMS_EXCLUSIVE, " exclusive"),
                   when(spec->flags & CUDAPRIMS_DESCENDING, " descending"),
                   when(spec->flags & CUDAPRIMS_GLOBAL_INDICES, " global"),
                   when(spec->flags & CUDAPRIMS_ONE_BASED, " one-based"), when(spec->flags & CUDAPRIMS_EXACT, " exact"),
                   when(spec->margins, " margins"), when(spec->max_length, " max_length"),
                   when(spec->in_place, " in-place"), when(spec->values_in_place, " values-in-place"),
                   when(spec->result_on_host, " host-result"), when(spec->own_workspace, " own-workspace"),
                   inits[spec->init], totals[spec->total], when(spec->shift_seed, " shifted"));
}
