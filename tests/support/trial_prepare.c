/* From a call's description to its arrays and options. */
#include "trial.h"
#include <stdio.h>
#include <string.h>

static void cut_segments(struct trial *trial)
{
    struct spec *spec = &trial->spec;
    struct random random = {spec->shape_seed};
    if (spec->shape == SHAPE_ROWS) {
        spec->length = spec->count && !spec->length ? 1 : spec->length;
        spec->count -= spec->length ? spec->count % spec->length : 0;
    }
    spec->margins &= spec->shape >= SHAPE_UNIFORM;
    const size_t begin = spec->margins ? random_magnitude(&random, 0, spec->count / 2) : 0;
    size_t end = spec->count - (spec->margins ? random_magnitude(&random, 0, spec->count / 2) : 0);
    if (spec->used && spec->shape >= SHAPE_UNIFORM && begin + spec->used < end)
        end = begin + spec->used;
    segments_cut(&trial->segments, spec->shape, spec->length, begin, end, &random);
    if (spec->shape == SHAPE_WHOLE || spec->shape == SHAPE_ROWS)
        spec->offset_type = 0;
    else if (!spec->offset_type)
        spec->offset_type = CUDAPRIMS_U32;
}

static void settle_out_type(struct spec *spec, const struct segments *segments)
{
    const struct call_facts *call = call_facts(spec->call);
    if (!call->gives_indices) {
        spec->out_type = spec->out_type ? spec->out_type : spec->in_type;
        return;
    }
    const size_t span = spec->flags & CUDAPRIMS_GLOBAL_INDICES ? segments->bounds[segments->count] : segments->longest;
    const bool reserves_largest = call->gives_no_index && !type_facts[spec->out_type].is_signed;
    const size_t beyond = span + !!(spec->flags & CUDAPRIMS_ONE_BASED) + reserves_largest;
    if (!spec->out_type || (beyond && beyond - 1 > largest_integer(spec->out_type)))
        spec->out_type = CUDAPRIMS_U32;
}

static void settle_places(struct spec *spec, size_t segments)
{
    const bool single = segments == 1;
    const enum results results = call_facts(spec->call)->results;
    const bool reduces = results != RESULT_PER_ITEM;
    spec->result_on_host &= reduces && single;
    spec->in_place &= size_of(spec->in_type) == size_of(spec->out_type) && results != ONE_SUMMARY &&
                      (!reduces || (segments <= spec->count && !spec->result_on_host));
    if (spec->total > IN_DEVICE_MEMORY && (!single || (spec->total == AT_INIT && !spec->init)))
        spec->total = IN_DEVICE_MEMORY;
}

/* Shapes an array whose items need `alignment`. */
static void shape(struct trial *trial, struct array *array, bool on_host, size_t bytes, size_t alignment)
{
    const uint64_t draw = mix(trial->spec.shift_seed + (uint64_t)((char *)array - (char *)trial));
    const size_t shift = trial->spec.shift_seed ? draw % (draw >> 63 ? 4 : 256 / alignment) * alignment : 0;
    array_shape(array, on_host ? nullptr : trial->handle, bytes, shift);
}

static void make_items(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    shape(trial, &trial->in, false, spec->count * size_of(spec->in_type), size_of(spec->in_type));
    pattern_fill(trial->in.want, spec->in_type, spec->pattern, &trial->segments, spec->data_seed);

    const enum results kind = call_facts(spec->call)->results;
    const bool summary = kind == ONE_SUMMARY;
    const size_t size = summary ? sizeof(uint64_t) : size_of(spec->out_type);
    size_t results = kind == RESULT_PER_ITEM ? spec->count : trial->segments.count;
    results = summary ? sizeof(cudaprims_summary) / size : results;
    trial->out = spec->in_place ? &trial->in : &trial->separate_out;
    if (!spec->in_place)
        shape(trial, trial->out, spec->result_on_host, results * size, size);
}

static void make_values(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    const size_t bytes = spec->count * spec->value_size;
    /* Mostly aligned as a C object of that size would be. */
    size_t alignment = spec->value_size & -spec->value_size;
    alignment = !alignment || alignment > 16 || spec->shift_seed % 4 == 1 ? 1 : alignment;
    shape(trial, &trial->values_in, false, bytes, alignment);
    random_fill(&(struct random){~spec->data_seed}, trial->values_in.want, bytes);
    trial->values_out = spec->values_in_place ? &trial->values_in : &trial->separate_values_out;
    if (!spec->values_in_place)
        shape(trial, trial->values_out, false, bytes, alignment);
}

static void make_init_and_total(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    const cudaprims_type type = spec->out_type;
    if (spec->init) {
        static const double floats[] = {-3, -0.5, 1, 2, 5};
        struct random random = {mix(spec->data_seed)};
        shape(trial, &trial->init, spec->init == IN_HOST_MEMORY, size_of(type), size_of(type));
        const double small = RANDOM_PICK(&random, floats);
        store_item(trial->init.want, type, 0,
                   is_float(type) || one_in(&random, 2) ? bits_of(type, small) : random_bits(&random));
        trial->options.init = trial->init.data;
    }
    if (spec->total) {
        trial->total = spec->total == AT_INIT ? &trial->init : &trial->separate_total;
        if (spec->total != AT_INIT)
            shape(trial, trial->total, spec->total == IN_HOST_MEMORY, trial->segments.count * size_of(type),
                  size_of(type));
        trial->options.total = trial->total->data;
    }
}

static void make_positions(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    const struct segments *segments = &trial->segments;
    cudaprims_options *options = &trial->options;
    const cudaprims_type type = spec->offset_type;
    options->offset_type = (int32_t)type;
    if (spec->max_length)
        options->max_length = segments->longest + (spec->shape_seed % 2 ? spec->shape_seed % 1000 : 0);
    if (spec->shape == SHAPE_LIVE) {
        shape(trial, &trial->positions, false, size_of(type), size_of(type));
        store_item(trial->positions.want, type, 0, segments->bounds[1]);
        options->live_count = trial->positions.data;
    } else if (spec->shape == SHAPE_ROWS) {
        options->segments = segments->count;
        options->row_length = segments->count ? segments->longest : 1;
    } else if (spec->shape != SHAPE_WHOLE) {
        shape(trial, &trial->positions, false, (segments->count + 1) * size_of(type), size_of(type));
        for (size_t s = 0; s <= segments->count; s++)
            store_item(trial->positions.want, type, s, segments->bounds[s] + !!(spec->flags & CUDAPRIMS_ONE_BASED));
        options->offsets = trial->positions.data;
        options->segments = segments->count;
    }
}

size_t trial_workspace_bytes(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    const struct call_facts *call = call_facts(spec->call);
    const size_t out_size = call->has_values ? spec->value_size : call->has_out_type ? size_of(spec->out_type) : 0;
    size_t bytes = 0;
    if (cudaprims_workspace_query(trial->handle, spec->call, spec->in_type, out_size, spec->count, &trial->options,
                                  &bytes) != CUDAPRIMS_OK)
        trial_fail(trial, "the query failed: %s", cudaprims_last_error());
    return bytes;
}

static void make_workspace(struct trial *trial)
{
    const size_t bytes = trial_workspace_bytes(trial);
    shape(trial, &trial->workspace, false, bytes ? bytes : 1, 1);
    array_upload(&trial->workspace);
    EXPECT_OK(cudaprims_workspace_set(trial->handle, trial->workspace.data, bytes));
}

void trial_prepare(struct trial *trial, cudaprims_handle *handle, const struct spec *spec)
{
    if (trial->spec.own_workspace)
        EXPECT_OK(cudaprims_workspace_set(trial->handle, nullptr, 0));
    trial->spec = *spec;
    trial->handle = handle;
    trial->values_out = trial->total = nullptr;
    trial->options = (cudaprims_options){
        .flags = spec->flags, .skip_low_bits = spec->skip_low_bits, .skip_high_bits = spec->skip_high_bits};
    cut_segments(trial);
    settle_out_type(&trial->spec, &trial->segments);
    settle_places(&trial->spec, trial->segments.count);

    char text[400];
    spec_describe(&trial->spec, text, sizeof text);
    (void)snprintf(trial->description, sizeof trial->description, "%s%s segments=%zu longest=%zu end=%zu", trial->label,
                   text, trial->segments.count, trial->segments.longest, trial->segments.bounds[trial->segments.count]);
    test_set_context(trial->description);
    if (settings.verbose)
        printf("# %s\n", trial->description);

    make_items(trial);
    if (call_facts(spec->call)->has_values)
        make_values(trial);
    make_init_and_total(trial);
    make_positions(trial);
    if (spec->own_workspace)
        make_workspace(trial);
    trial_upload(trial);
}
