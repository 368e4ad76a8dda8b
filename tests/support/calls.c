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
    .sorts = true,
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
    .sorts = true,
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
    .sorts = true,
    .has_out_type = true,
    .gives_indices = true,
    .draw = spec_draw_sort,
    .launch = launch_argsort,
    .reference = reference_sort,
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
