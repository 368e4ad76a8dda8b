/* Plans a search (kernels/group/search.cuh and merge.cuh). */
#include "backend.h"
#include "carve.h"
#include "common/needles.h"
#include "cuda/group/group.h"
#include "error.h"

enum {
    /* A merge reads every key. A binary search for one needle reads about as much as so many keys, and is quicker
     * where the needles are fewer. */
    KEYS_FOR_MERGED_NEEDLE = 128,
    LEAST_MERGE_SHARE = 32 * CP_MERGE_KEY_ROWS, /* of the path, for a warp: one batch */
    LONGEST_MERGE_SHARE = 1 << 30,              /* a warp counts its needles in 32 bits */

    /* With no more needles than this for each multiprocessor, most lanes would be idle, so they share the needles. */
    MOST_SHARED_NEEDLES = 64,

    LEAST_TREE_NEEDLES = 384, /* of a row, to pay for a block's barriers and its wait for the tree's keys */
    LEAST_TREE_THREADS = 64,  /* a multiprocessor holds only so many blocks */
    TREE_WAVES = 6,           /* so that a last wave that is nearly empty costs little */

    /* Sampling reads about every key once, and spares a needle several trips to the cache or to DRAM. */
    KEYS_FOR_SAMPLED_NEEDLE = 64,
    LEAST_SAMPLED_NEEDLES = 512, /* for each multiprocessor, to pay for a launch */
    /* The fraction of the L2 cache that holds data which all multiprocessors read, beside the streams of needles and
     * results. Large GPUs keep such data in both halves of the cache. */
    CACHE_DIVISOR = 3
};

static bool merges(const struct cp_job *job)
{
    return job->flags & CUDAPRIMS_POSITIONS && !(job->flags & CUDAPRIMS_DESCENDING) && job->segments.count == 1 &&
           job->k > job->segments.items / KEYS_FOR_MERGED_NEEDLE;
}

static unsigned word_bytes_of(const struct cp_job *job)
{
    return (unsigned)cp_max(cp_type_of(job->in_type).size, 4);
}

/* One row is cut into a wave of shares, and so is each if only one may be live. Several rows do not divide the GPU
 * evenly, so together they make a few waves. A share is whole batches of a warp. */
static uint64_t share_of(const struct cp_gpu *gpu, const struct cp_job *job)
{
    const struct cp_segments *segments = &job->segments;
    const uint64_t batch = 32 * CP_TREE_NEEDLE_BYTES / word_bytes_of(job);
    const uint64_t row_shares = segments->live || segments->count == 1
                                    ? gpu->multiprocessors
                                    : cp_divide_up((uint64_t)TREE_WAVES * gpu->multiprocessors, segments->count);
    return cp_divide_up(cp_divide_up(job->k, row_shares), batch) * batch;
}

/* A node costs one read of the keys, and a level saves one for each needle. So the last level, which is half the tree,
 * has no more nodes than the block has needles. Some shared memory is left to serve as L1 cache. */
static unsigned tree_levels_of(const struct cp_gpu *gpu, const struct cp_job *job)
{
    const uint64_t nodes = cp_min(2 * share_of(gpu, job), gpu->shared_per_block * 3 / 4 / word_bytes_of(job));
    return 63 - (unsigned)__builtin_clzll(nodes);
}

/* Carves levels of samples until at most one probe lies between the tree and the highest. The lowest is thinned out to
 * stay in the cache. */
static void lay_out_samples(const struct cp_gpu *gpu, const struct cp_job *job, struct cp_carver *carver,
                            struct cp_search_params *params)
{
    const uint64_t items = job->segments.items;
    if (job->segments.count != 1 || job->segments.live || !items || merges(job) ||
        job->k < cp_max(items / KEYS_FOR_SAMPLED_NEEDLE, (uint64_t)LEAST_SAMPLED_NEEDLES * gpu->multiprocessors))
        return;
    const unsigned key_bytes = cp_type_of(job->in_type).size, leaf_shift = CP_LEAF_SHIFT(key_bytes);
    unsigned shift = leaf_shift;
    while ((items >> shift) * key_bytes > gpu->cache_bytes / CACHE_DIVISOR)
        shift++;
    const unsigned tree_levels = tree_levels_of(gpu, job);
    for (uint64_t fences = (items - 1) >> leaf_shift;
         fences >> tree_levels > 1 && params->sample_levels < CP_MOST_SAMPLE_LEVELS; fences = (items - 1) >> shift) {
        params->sample_shift = params->sample_levels ? params->sample_shift : shift;
        /* Keys that are not aligned may have one more. */
        params->samples[params->sample_levels++] = cp_carve(carver, (items >> shift) + 1, key_bytes);
        shift += leaf_shift;
    }
}

struct cp_needs cp_search_needs(const struct cp_gpu *gpu, const struct cp_job *job)
{
    struct cp_carver carver = {nullptr, CP_SCRATCH_ALIGNMENT, 0};
    lay_out_samples(gpu, job, &carver, &(struct cp_search_params){});
    return (struct cp_needs){.scratch_bytes = carver.bytes};
}

static cudaprims_status launch_merge(const struct cp_call *call, const struct cp_search_params *params)
{
    enum { WARPS = CP_SEARCH_THREADS / 32 };
    const uint64_t path = params->segments.items + params->needle_count;
    const uint64_t blocks = cp_min(cp_divide_up(path, (uint64_t)WARPS * LEAST_MERGE_SHARE),
                                   (uint64_t)CP_MERGE_BLOCKS * call->gpu->multiprocessors);
    return cp_call_launch(call, CP_KERNEL_merge_with_positions,
                          (unsigned)cp_max(blocks, cp_divide_up(path, (uint64_t)WARPS * LONGEST_MERGE_SHARE)), params);
}

static cudaprims_status launch_tree(const struct cp_call *call, const struct cp_job *job,
                                    struct cp_search_params *params)
{
    const struct cp_segments *segments = &job->segments;
    lay_out_samples(call->gpu, job, &(struct cp_carver){call->scratch, CP_SCRATCH_ALIGNMENT, 0}, params);
    if (params->sample_levels) {
        const uint64_t blocks = cp_divide_up(segments->items >> params->sample_shift, CP_SEARCH_THREADS);
        CP_TRY(cp_call_launch(call, CP_KERNEL_sample_keys, cp_strided_blocks(call->gpu, segments, blocks), params));
    }
    params->share = share_of(call->gpu, job);
    params->tree_levels = tree_levels_of(call->gpu, job);
    /* A single wave needs all the threads that it can use. In several, blocks are smaller, so that some search while
     * others build their trees. */
    const uint64_t thread_needles =
        segments->count == 1 ? CP_LEAF_NEEDLES : 2 * CP_TREE_NEEDLE_BYTES / word_bytes_of(job);
    const uint64_t threads = 32 * cp_divide_up(params->share, 32 * thread_needles);
    const struct cp_shape shape = {
        cp_strided_blocks(call->gpu, segments, segments->count * cp_divide_up(job->k, params->share)),
        (unsigned)cp_max(cp_min(threads, CP_TREE_THREADS), LEAST_TREE_THREADS),
        (size_t)word_bytes_of(job) << params->tree_levels};
    return cp_call_launch_shape(call, CP_KERNEL_search_by_tree, shape, params);
}

cudaprims_status cp_search_launch(const struct cp_call *call, const struct cp_job *job)
{
    struct cp_search_params params = {.segments = job->segments,
                                      .order = job->order,
                                      .limits = cp_index_limits_of(job),
                                      .keys = job->in,
                                      .needles = job->needles,
                                      .results = job->out,
                                      .fault = call->fault,
                                      .needle_count = job->k,
                                      .made_needles = cp_made_needles_that_fit(&job->order),
                                      .key_bytes = cp_type_of(job->in_type).size,
                                      .result_bytes = cp_type_of(job->out_type).size,
                                      .is_right = (job->flags & CUDAPRIMS_RIGHT) != 0,
                                      .is_descending = (job->flags & CUDAPRIMS_DESCENDING) != 0,
                                      .has_global_indices = (job->flags & CUDAPRIMS_GLOBAL_INDICES) != 0};
    if (merges(job))
        return launch_merge(call, &params);
    const uint64_t needles = job->segments.count * job->k;
    params.shares_needles = needles <= (uint64_t)MOST_SHARED_NEEDLES * call->gpu->multiprocessors;
    if (job->k >= LEAST_TREE_NEEDLES && !params.shares_needles)
        return launch_tree(call, job, &params);
    const uint64_t blocks = cp_divide_up(needles, CP_SEARCH_THREADS / (params.shares_needles ? CP_NEEDLE_LANES : 1));
    return cp_call_launch(call, CP_KERNEL_search_each, cp_strided_blocks(call->gpu, &job->segments, blocks), &params);
}
