/* From a call's description to its arrays and options. */
#include "trial.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The results that a case may have beyond those in proportion to its items. */
enum { EXTRA_RESULTS = 20000 };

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
    segments_cut(&trial->segments, spec->shape, spec->length, begin, end, EXTRA_RESULTS / spec_columns(spec), &random);
    spec->gaps &= spec->shape >= SHAPE_UNIFORM;
    spec->some_dead &= spec->shape >= SHAPE_UNIFORM;
    if (spec->gaps)
        segments_open_gaps(&trial->segments, &random);
    if (spec->some_dead)
        segments_leave_some_dead(&trial->segments, spec->count, &random);
    if (spec->shape == SHAPE_WHOLE || spec->shape == SHAPE_ROWS)
        spec->offset_type = 0;
    else if (!spec->offset_type)
        spec->offset_type = CUDAPRIMS_U32;
}

/* One more than the largest index of an item. */
static size_t index_span(const struct spec *spec, const struct segments *segments)
{
    const bool global = spec->flags & CUDAPRIMS_GLOBAL_INDICES;
    return (global ? segments->bounds[segments->count] : segments->longest) + spec_base(spec);
}

static void settle_out_type(struct spec *spec, const struct segments *segments)
{
    const struct call_facts *call = call_facts(spec->call);
    if (!call->gives_indices) {
        spec->out_type = spec->out_type ? spec->out_type : call->has_found ? CUDAPRIMS_U32 : spec->in_type;
        return;
    }
    const bool reserves_largest = call->gives_no_index && !type_facts[spec->out_type].is_signed;
    const size_t beyond = index_span(spec, segments) + reserves_largest + call->gives_ends;
    if (!spec->out_type || (beyond && beyond - 1 > largest_integer(spec->out_type)))
        spec->out_type = CUDAPRIMS_U32;
}

static void settle_sizes(struct spec *spec, const struct segments *segments)
{
    const struct call_facts *call = call_facts(spec->call);
    const size_t most_results = 4 * (spec->count + EXTRA_RESULTS);
    if (segments->room > 1 && spec->k > most_results / segments->room + 1)
        spec->k = most_results / segments->room + 1;
    if (call->other && !spec->other_count)
        spec->other_count = spec->count;
    if (call->has_needles && is_float(spec->in_type))
        spec->flags &= ~(uint32_t)CUDAPRIMS_POSITIONS;
    if (!call->has_values || !(spec->flags & CUDAPRIMS_POSITIONS))
        return;
    spec->values_in_place = false;
    if (spec->value_size != 8 && (spec->value_size != 2 || index_span(spec, segments) > UINT16_MAX + 1))
        spec->value_size = 4;
}

static void settle_places(struct spec *spec, size_t segments)
{
    const struct call_facts *call = call_facts(spec->call);
    const bool single = segments == 1 && spec_columns(spec) == 1;
    const bool reduces = call->results == RESULT_PER_SEGMENT;
    spec->result_on_host &= call->has_found || ((reduces || call->results == ONE_SUMMARY) && single);
    spec->in_place &= size_of(spec->in_type) == size_of(spec->out_type) &&
                      (reduces ? segments <= spec->count && !spec->result_on_host : call->results == RESULT_PER_ITEM);
    spec->values_in_place &= !call->other;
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

/* Each column has data of its own. Outside the segments, the garbage stays. */
static void fill_columns(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    const struct segments *segments = &trial->segments;
    const cudaprims_type type = spec->in_type;
    void *column = test_resize(nullptr, spec->count * size_of(type));
    for (size_t c = 0; c < spec->width; c++) {
        pattern_fill(column, type, spec->pattern, segments, mix(spec->data_seed + c));
        for (size_t s = 0; s < segments->count; s++)
            for (size_t i = segments->bounds[s]; i < segments->ends[s]; i++)
                store_item(trial->in.want, type, i * spec->width + c, load_item(column, type, i));
    }
    free(column);
}

static void make_items(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    const struct call_facts *call = call_facts(spec->call);
    const size_t size = size_of(spec->in_type);
    shape(trial, &trial->in, false, spec->count * spec_columns(spec) * size, size);
    if (spec->width > 1)
        fill_columns(trial);
    else if (call->results != NO_RESULTS)
        pattern_fill(trial->in.want, spec->in_type, spec->pattern, &trial->segments, spec->data_seed);
    if (call->has_needles)
        shape(trial, &trial->needles, false,
              spec->flags & CUDAPRIMS_POSITIONS ? 0 : trial->segments.room * spec->k * size, size);
    if (call->make_input)
        call->make_input(trial);
}

static size_t result_count(const struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    switch (call_facts(spec->call)->results) {
    case RESULT_PER_ITEM:
        return spec->count * spec_columns(spec);
    case RESULT_PER_SEGMENT:
        return trial->segments.room * spec_columns(spec);
    case ONE_SUMMARY:
        return sizeof(cudaprims_summary) / sizeof(uint64_t);
    case K_PER_SEGMENT:
        return trial->segments.room * spec->k;
    case RUN_OFFSETS:
        return spec->count + 1;
    case NO_RESULTS:
        break;
    }
    return 0;
}

/* An output that is left out has no bytes, and so is NULL. */
static void shape_output(struct trial *trial, struct array *array, unsigned output, bool on_host, size_t count,
                         size_t size)
{
    shape(trial, array, on_host, trial->spec.left_out & output ? 0 : count * size, size);
}

static void make_results(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    const struct call_facts *call = call_facts(spec->call);
    const size_t count = result_count(trial);
    const size_t size = call->results == ONE_SUMMARY ? sizeof(uint64_t) : size_of(spec->out_type);
    trial->out = spec->in_place ? &trial->in : &trial->separate_out;
    if (!spec->in_place)
        shape_output(trial, trial->out, OUTPUT_INDICES, spec->result_on_host && !call->has_found, count, size);
    if (call->has_keys_out)
        shape_output(trial, &trial->keys_out, OUTPUT_KEYS, false, count - (call->results == RUN_OFFSETS),
                     size_of(spec->in_type));
    if (call->has_found)
        shape_output(trial, &trial->found, OUTPUT_FOUND, spec->result_on_host, 1, size);
}

static void make_values(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    const enum other_array other = call_facts(spec->call)->other;
    const size_t in_count = other == OTHER_IS_IN ? spec->other_count : spec->count;
    const size_t out_count = other == OTHER_IS_OUT ? spec->other_count : spec->count;
    /* Mostly aligned as a C object of that size would be. */
    size_t alignment = spec->value_size & -spec->value_size;
    alignment = !alignment || alignment > 16 || spec->shift_seed % 4 == 1 ? 1 : alignment;
    alignment = spec->flags & CUDAPRIMS_POSITIONS ? spec->value_size : alignment;
    shape(trial, &trial->values_in, false, spec->flags & CUDAPRIMS_POSITIONS ? 0 : in_count * spec->value_size,
          alignment);
    random_fill(&(struct random){~spec->data_seed}, trial->values_in.want, trial->values_in.bytes);
    trial->values_out = spec->values_in_place ? &trial->values_in : &trial->separate_values_out;
    if (!spec->values_in_place)
        shape(trial, trial->values_out, false, out_count * spec->value_size, alignment);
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
            shape(trial, trial->total, spec->total == IN_HOST_MEMORY,
                  trial->segments.room * spec_columns(spec) * size_of(type), size_of(type));
        trial->options.total = trial->total->data;
    }
}

/* An array of `room` numbers of offset_type. The first `count` are `numbers` plus `base`, and the rest garbage. */
static const void *make_list(struct trial *trial, struct array *array, size_t room, const size_t *numbers, size_t count,
                             size_t base)
{
    const cudaprims_type type = trial->spec.offset_type;
    shape(trial, array, false, room * size_of(type), size_of(type));
    for (size_t i = 0; i < count; i++)
        store_item(array->want, type, i, numbers[i] + base);
    return array->data;
}

static void make_offsets(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    const struct segments *segments = &trial->segments;
    cudaprims_options *options = &trial->options;
    const bool has_last = !spec->gaps || !segments->room;
    const size_t valid = spec->some_dead && !segments->count ? 0 : segments->count + has_last;
    options->segments = segments->room;
    options->offsets =
        make_list(trial, &trial->positions, segments->room + has_last, segments->bounds, valid, spec_base(spec));
    if (spec->gaps)
        options->ends =
            make_list(trial, &trial->ends, segments->room, segments->ends, segments->count, spec_base(spec));
    if (spec->some_dead)
        options->live_count = make_list(trial, &trial->live_segments, 1, &segments->count, 1, 0);
}

static void make_positions(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    const struct segments *segments = &trial->segments;
    cudaprims_options *options = &trial->options;
    options->offset_type = (int32_t)spec->offset_type;
    if (spec->max_length)
        options->max_length = segments->longest + (spec->shape_seed % 2 ? spec->shape_seed % 1000 : 0);
    if (spec->shape == SHAPE_LIVE) {
        options->live_count = make_list(trial, &trial->positions, 1, segments->ends, 1, 0);
    } else if (spec->shape == SHAPE_ROWS) {
        options->segments = segments->count;
        options->row_length = segments->count ? segments->longest : 1;
    } else if (spec->shape != SHAPE_WHOLE) {
        make_offsets(trial);
    }
}

size_t trial_workspace_bytes(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    const struct call_facts *call = call_facts(spec->call);
    const size_t size = call->has_values ? spec->value_size : call->has_out_type ? size_of(spec->out_type) : 0;
    size_t bytes = 0;
    const cudaprims_status status = call->results == K_PER_SEGMENT
                                        ? cudaprims_workspace_query_k(trial->handle, spec->call, spec->in_type, size,
                                                                      spec->k, spec->count, &trial->options, &bytes)
                                        : cudaprims_workspace_query(trial->handle, spec->call, spec->in_type, size,
                                                                    spec->count, &trial->options, &bytes);
    if (status != CUDAPRIMS_OK)
        trial_fail(trial, "the query failed: %s", cudaprims_last_error());
    return bytes;
}

void trial_make_workspace(struct trial *trial)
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
    trial->options = (cudaprims_options){.flags = spec->flags,
                                         .skip_low_bits = spec->skip_low_bits,
                                         .skip_high_bits = spec->skip_high_bits,
                                         .width = spec->width};
    cut_segments(trial);
    settle_out_type(&trial->spec, &trial->segments);
    settle_sizes(&trial->spec, &trial->segments);
    settle_places(&trial->spec, trial->segments.room);

    char text[600];
    spec_describe(&trial->spec, text, sizeof text);
    (void)snprintf(trial->description, sizeof trial->description, "%s%s segments=%zu/%zu longest=%zu end=%zu",
                   trial->label, text, trial->segments.count, trial->segments.room, trial->segments.longest,
                   trial->segments.bounds[trial->segments.count]);
    test_set_context(trial->description);
    if (settings.verbose)
        printf("# %s\n", trial->description);

    make_items(trial);
    make_results(trial);
    if (call_facts(spec->call)->has_values)
        make_values(trial);
    make_init_and_total(trial);
    make_positions(trial);
    if (spec->own_workspace)
        trial_make_workspace(trial);
    trial_upload(trial);
}
