/* The planners of the grouping calls. docs/group.md has the design. */
#ifndef CP_CUDA_GROUP_H
#define CP_CUDA_GROUP_H

#include "common/arithmetic.h"
#include "cuda/call.h"

/* Runs and select. */
struct cp_needs cp_compact_needs(const struct cp_gpu *gpu, const struct cp_job *job);
cudaprims_status cp_compact_launch(const struct cp_call *call, const struct cp_job *job);

struct cp_needs cp_search_needs(const struct cp_gpu *gpu, const struct cp_job *job);
cudaprims_status cp_search_launch(const struct cp_call *call, const struct cp_job *job);

/* Gather and scatter. */
struct cp_needs cp_move_needs(const struct cp_gpu *gpu, const struct cp_job *job);
cudaprims_status cp_move_launch(const struct cp_call *call, const struct cp_job *job);

/* For planners whose last step is a gather of their job's values, by indices that an earlier kernel wrote. */
struct cp_gather {
    struct cp_segments segments; /* of the indices, which count from the array's start */
    const void *indices;
    unsigned index_bytes;
    void *copy;              /* room for all the values, if they are gathered in place */
    const uint32_t *refused; /* if given, and not 0 by then, nothing moves */
};

/* It needs the scratch and the CP_STATE_TILES of cp_move_needs() for a job with the gather's segments. */
cudaprims_status cp_gather_values(const struct cp_call *call, const struct cp_job *job, const struct cp_gather *gather);

/* Values move in the largest units, up to a vector, that their size and both arrays' alignment allow. */
static inline unsigned cp_unit_bytes(const void *in, const void *out, uint64_t bytes)
{
    const uint64_t low_bits = 16 | bytes | (uintptr_t)in | (uintptr_t)out;
    return bytes ? (unsigned)(low_bits & -low_bits) : 1;
}

/* The blocks of a grid-stride loop over `blocks` blocks' worth of work. A few waves even out the multiprocessors, and
 * still cost little where a live count leaves most of them idle. There are enough to check the segments too. */
static inline unsigned cp_strided_blocks(const struct cp_gpu *gpu, const struct cp_segments *segments, uint64_t blocks)
{
    enum { BLOCKS_OF_MULTIPROCESSOR = 48, CHECKED_BY_BLOCK = 4096 };
    const uint64_t checking = segments->positions ? cp_divide_up(segments->count, CHECKED_BY_BLOCK) : 1;
    return (unsigned)cp_min(cp_max(blocks, checking), (uint64_t)BLOCKS_OF_MULTIPROCESSOR * gpu->multiprocessors);
}

#endif
