/* The two steps of an accumulator that read no items. */
#include "common/partial.h"
#include "host/fold/fold.h"

cudaprims_status cp_host_reset(const struct cp_host *, const struct cp_job *job, void *)
{
    cp_partial_reset(job->partial, job->op, job->out_type, job->flags);
    return CUDAPRIMS_OK;
}

cudaprims_status cp_host_fetch(const struct cp_host *, const struct cp_job *job, void *)
{
    const uint64_t bits = cp_partial_round(job->partial, job->out_type, job->flags);
    cp_bits_store(job->out, cp_type_of(job->out_type).size, 0, bits);
    return CUDAPRIMS_OK;
}
