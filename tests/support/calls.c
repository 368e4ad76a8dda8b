#include "inputs.h"
#include "reference.h"

static cudaprims_status launch_scan(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    return cudaprims_scan(trial->handle, spec->op, trial->in.data, spec->in_type, trial->out->data, spec->out_type,
                          spec->count, &trial->options);
}

static const struct call_facts scan = {
    .name = "scan",
    .results = RESULT_PER_ITEM,
    .takes_segments = true,
    .takes_ends = true,
    .takes_width = true,
    .has_out_type = true,
    .draw = spec_draw_fold,
    .launch = launch_scan,
    .reference = reference_fold,
};

static cudaprims_status launch_reduce(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    return cudaprims_reduce(trial->handle, spec->op, trial->in.data, spec->in_type, trial->out->data, spec->out_type,
                            spec->count, &trial->options);
}

static const struct call_facts reduce = {
    .name = "reduce",
    .results = RESULT_PER_SEGMENT,
    .takes_segments = true,
    .takes_ends = true,
    .takes_width = true,
    .has_out_type = true,
    .draw = spec_draw_fold,
    .launch = launch_reduce,
    .reference = reference_fold,
};

static cudaprims_status launch_argreduce(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    return cudaprims_argreduce(trial->handle, spec->op, trial->in.data, spec->in_type, trial->out->data, spec->out_type,
                               spec->count, &trial->options);
}

static const struct call_facts argreduce = {
    .name = "argreduce",
    .results = RESULT_PER_SEGMENT,
    .takes_segments = true,
    .takes_ends = true,
    .takes_width = true,
    .has_out_type = true,
    .gives_indices = true,
    .gives_no_index = true,
    .draw = spec_draw_fold,
    .launch = launch_argreduce,
    .reference = reference_fold,
};

static cudaprims_status launch_summarize(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    return cudaprims_summarize(trial->handle, trial->in.data, spec->in_type, trial->out->data, spec->count,
                               &trial->options);
}

static const struct call_facts summarize = {
    .name = "summarize",
    .results = ONE_SUMMARY,
    .draw = spec_draw_fold,
    .launch = launch_summarize,
    .reference = reference_fold,
};

static cudaprims_status launch_sort(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    return cudaprims_sort(trial->handle, trial->in.data, trial->out->data, spec->in_type, spec->count, &trial->options);
}

static const struct call_facts sort = {
    .name = "sort",
    .results = RESULT_PER_ITEM,
    .takes_segments = true,
    .takes_ends = true,
    .orders_keys = true,
    .draw = spec_draw_sort,
    .launch = launch_sort,
    .reference = reference_sort,
};

static cudaprims_status launch_sort_pairs(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    return cudaprims_sort_pairs(trial->handle, trial->in.data, trial->out->data, spec->in_type, trial->values_in.data,
                                trial->values_out->data, spec->value_size, spec->count, &trial->options);
}

static const struct call_facts sort_pairs = {
    .name = "sort_pairs",
    .results = RESULT_PER_ITEM,
    .takes_segments = true,
    .takes_ends = true,
    .takes_positions = true,
    .orders_keys = true,
    .has_values = true,
    .draw = spec_draw_sort,
    .launch = launch_sort_pairs,
    .reference = reference_sort,
};

static cudaprims_status launch_argsort(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    return cudaprims_argsort(trial->handle, trial->in.data, spec->in_type, trial->out->data, spec->out_type,
                             spec->count, &trial->options);
}

static const struct call_facts argsort = {
    .name = "argsort",
    .results = RESULT_PER_ITEM,
    .takes_segments = true,
    .takes_ends = true,
    .orders_keys = true,
    .has_out_type = true,
    .gives_indices = true,
    .draw = spec_draw_sort,
    .launch = launch_argsort,
    .reference = reference_sort,
};

/* The type of an output that is left out must not matter, so none is given. */
static cudaprims_type out_type_unless(const struct spec *spec, unsigned outputs)
{
    return (spec->left_out & outputs) == outputs ? 0 : spec->out_type;
}

static cudaprims_status launch_topk(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    return cudaprims_topk(trial->handle, spec->op, trial->in.data, spec->in_type, trial->keys_out.data,
                          trial->out->data, out_type_unless(spec, OUTPUT_INDICES), spec->k, spec->count,
                          &trial->options);
}

static const struct call_facts topk = {
    .name = "topk",
    .results = K_PER_SEGMENT,
    .takes_segments = true,
    .takes_ends = true,
    .orders_keys = true,
    .has_out_type = true,
    .has_keys_out = true,
    .gives_indices = true,
    .gives_no_index = true,
    .draw = spec_draw_topk,
    .launch = launch_topk,
    .reference = reference_topk,
};

static cudaprims_status launch_runs(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    return cudaprims_runs(trial->handle, trial->in.data, spec->in_type, trial->keys_out.data, trial->out->data,
                          trial->found.data, out_type_unless(spec, OUTPUT_INDICES | OUTPUT_FOUND), spec->count,
                          &trial->options);
}

static const struct call_facts runs = {
    .name = "runs",
    .results = RUN_OFFSETS,
    .takes_segments = true,
    .orders_keys = true,
    .has_out_type = true,
    .has_keys_out = true,
    .has_found = true,
    .make_input = make_runs,
    .draw = spec_draw_runs,
    .launch = launch_runs,
    .reference = reference_runs,
};

static cudaprims_status launch_search(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    return cudaprims_search(trial->handle, trial->in.data, spec->in_type, trial->needles.data, spec->k,
                            trial->out->data, spec->out_type, spec->count, &trial->options);
}

static const struct call_facts search = {
    .name = "search",
    .results = K_PER_SEGMENT,
    .takes_segments = true,
    .takes_ends = true,
    .takes_positions = true,
    .orders_keys = true,
    .has_out_type = true,
    .has_needles = true,
    .gives_indices = true,
    .gives_ends = true,
    .make_input = make_sorted_keys_and_needles,
    .draw = spec_draw_search,
    .launch = launch_search,
    .reference = reference_search,
};

static cudaprims_status launch_select(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    return cudaprims_select(trial->handle, trial->in.data, trial->values_in.data, trial->values_out->data,
                            spec->value_size, trial->found.data, out_type_unless(spec, OUTPUT_FOUND), spec->count,
                            &trial->options);
}

static const struct call_facts selection = {
    .name = "select",
    .results = NO_RESULTS,
    .takes_positions = true,
    .has_out_type = true,
    .has_values = true,
    .has_found = true,
    .make_input = make_mask,
    .draw = spec_draw_select,
    .launch = launch_select,
    .reference = reference_select,
};

static cudaprims_status launch_gather(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    return cudaprims_gather(trial->handle, trial->values_in.data, spec->other_count, trial->in.data, spec->in_type,
                            trial->values_out->data, spec->value_size, spec->count, &trial->options);
}

static const struct call_facts gather = {
    .name = "gather",
    .results = NO_RESULTS,
    .other = OTHER_IS_IN,
    .takes_segments = true,
    .takes_ends = true,
    .has_values = true,
    .make_input = make_indices,
    .draw = spec_draw_move,
    .launch = launch_gather,
    .reference = reference_gather,
};

static cudaprims_status launch_scatter(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    return cudaprims_scatter(trial->handle, trial->values_in.data, trial->in.data, spec->in_type,
                             trial->values_out->data, spec->other_count, spec->value_size, spec->count,
                             &trial->options);
}

static const struct call_facts scatter = {
    .name = "scatter",
    .results = NO_RESULTS,
    .other = OTHER_IS_OUT,
    .takes_segments = true,
    .takes_ends = true,
    .takes_positions = true,
    .has_values = true,
    .make_input = make_indices,
    .draw = spec_draw_move,
    .launch = launch_scatter,
    .reference = reference_scatter,
};

const struct call_facts *call_facts(cudaprims_call call)
{
    switch (call) {
    case CUDAPRIMS_CALL_SCAN:
        return &scan;
    case CUDAPRIMS_CALL_REDUCE:
        return &reduce;
    case CUDAPRIMS_CALL_ARGREDUCE:
        return &argreduce;
    case CUDAPRIMS_CALL_SUMMARIZE:
        return &summarize;
    case CUDAPRIMS_CALL_SORT:
        return &sort;
    case CUDAPRIMS_CALL_SORT_PAIRS:
        return &sort_pairs;
    case CUDAPRIMS_CALL_ARGSORT:
        return &argsort;
    case CUDAPRIMS_CALL_TOPK:
        return &topk;
    case CUDAPRIMS_CALL_RUNS:
        return &runs;
    case CUDAPRIMS_CALL_SEARCH:
        return &search;
    case CUDAPRIMS_CALL_SELECT:
        return &selection;
    case CUDAPRIMS_CALL_GATHER:
        return &gather;
    case CUDAPRIMS_CALL_SCATTER:
        return &scatter;
    }
    return nullptr;
}

unsigned call_count(void)
{
    unsigned count = 0;
    while (call_facts((cudaprims_call)(count + 1)))
        count++;
    return count;
}
