/* Describes a fold's input and output to its kernels. */
#include "cuda/fold/describe.h"

uint64_t cp_fold_signs(unsigned size)
{
    return cp_bits_repeated(UINT64_C(1) << (8 * size - 1) % 64, size);
}

uint64_t cp_fold_flip(cudaprims_op op, bool is_unsigned, unsigned size)
{
    return (op == CUDAPRIMS_MIN ? ~UINT64_C(0) : 0) ^ (is_unsigned ? cp_fold_signs(size) : 0);
}

static struct cp_extension extension_of(unsigned size, bool is_signed)
{
    static const struct cp_extension extensions[2][2] = {
        {{{0x7650, 0x7651, 0x7652, 0x7653}, 0x7654}, {{0x7610, 0x7632}, 0x7654}},
        {{{0x8880, 0x9991, 0xaaa2, 0xbbb3}, 0xbbbb}, {{0x9910, 0xbb32}, 0xbbbb}}};
    return extensions[is_signed][size > 1];
}

struct cp_source cp_fold_source(const struct cp_call *call, const struct cp_job *job)
{
    const struct cp_type in = cp_type_of(job->in_type);
    const enum cp_map map = cp_op_map(job->op);
    const uint64_t float_signs = in.kind == CP_FLOAT ? cp_fold_signs(in.size) : 0;
    const bool magnitude = in.kind == CP_SIGNED && map == CP_MAP_ABS;
    return (struct cp_source){
        .segments = job->segments,
        .in = job->in,
        .fault = call->fault,
        .map = {.keep = ~(map != CP_MAP_NONE ? float_signs : 0),
                .flip = job->op == CUDAPRIMS_MIN ? float_signs : 0,
                .magnitude = magnitude},
        .extension = extension_of(in.size, in.kind == CP_SIGNED && !magnitude),
        .type = job->in_type,
        .size = in.size,
        .squares = map == CP_MAP_SQUARE,
    };
}

struct cp_sink cp_fold_sink(const struct cp_job *job)
{
    const struct cp_type out = cp_type_of(job->out_type);
    struct cp_sink sink = {
        .results = job->task == CP_SCAN ? job->total : job->out,
        .init = job->init,
        .start =
            job->has_init ? cp_wide_from_bits(job->out_type, job->init_bits) : cp_wide_neutral(job->op, job->out_type),
        .has_init = job->has_init,
        .op = job->op,
        .flags = job->flags,
        .type = job->out_type,
        .size = out.size,
        .kind = out.kind,
    };
    if (job->task == CP_ARGREDUCE) {
        const enum cp_kind kind = cp_type_of(job->in_type).kind;
        sink.kind = kind == CP_SIGNED && job->op == CUDAPRIMS_MAX_ABS ? CP_UNSIGNED : kind;
        sink.largest_index = cp_largest_index(job);
    }
    return sink;
}
