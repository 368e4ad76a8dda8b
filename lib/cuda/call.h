/* What a planner sees of the GPU: it turns one job into launches, and makes no driver call itself. */
#ifndef CP_CUDA_CALL_H
#define CP_CUDA_CALL_H

#include "common/arithmetic.h"
#include "cuda/sort/route.h"
#include "cuda/topk/route.h"
#include "job.h"
#include "kernels/list.h"

struct cp_gpu {
    unsigned multiprocessors;
    unsigned threads_per_multiprocessor;
    unsigned compute_capability; /* 90 for 9.0 */
    size_t shared_per_block;     /* the most that a kernel may ask for */
    size_t shared_per_multiprocessor;
    size_t cache_bytes; /* L2 */
    struct cp_sort_control sort;
    struct cp_topk_control topk;
};

/* How many bytes ahead a tile prefetches. That hides the slowest reads; much further ahead, lines are evicted from the
 * L2 cache before their use. */
static inline size_t cp_prefetch_distance(const struct cp_gpu *gpu)
{
    return gpu->cache_bytes / 12;
}

/* What each block takes beyond its own shared memory: 1 KB from compute capability 8.0 on. */
static inline size_t cp_reserved_shared_bytes(const struct cp_gpu *gpu)
{
    return gpu->shared_per_multiprocessor - gpu->shared_per_block;
}

/* The blocks that a multiprocessor has room for, if each has so many `bytes` of shared memory. */
static inline uint64_t cp_blocks_in_shared(const struct cp_gpu *gpu, size_t bytes)
{
    return gpu->shared_per_multiprocessor / cp_max(1, bytes + cp_reserved_shared_bytes(gpu));
}

/* The blocks that the whole GPU holds at once, if a multiprocessor has registers for so many. */
static inline uint64_t cp_resident_blocks(const struct cp_gpu *gpu, uint64_t by_registers, size_t shared_bytes)
{
    return gpu->multiprocessors * cp_max(1, cp_min(by_registers, cp_blocks_in_shared(gpu, shared_bytes)));
}

/* False with 64 or 100 KB of shared memory. The kernels with decoupled look-back then get smaller tiles, so that some
 * blocks can still work while others wait. Code for 8.0 runs on both kinds of GPU, so only a planner can tell. */
static inline bool cp_holds_large_tiles(const struct cp_gpu *gpu)
{
    return cp_blocks_in_shared(gpu, CP_TILE_BYTES(CP_RUN_BYTES)) >= CP_LEAST_TILE_BLOCKS;
}

/* Memory that outlasts a call, apart from the workspace. It is zero when new, and otherwise as the last kernel left
 * it. A region that has to grow, a capture's own, and one after a failed launch are new. */
enum cp_state {
    CP_STATE_TILES,    /* scans: tile status, tagged by an epoch that is kept there too */
    CP_STATE_COUNTERS, /* reductions and sorts: every call leaves it zero */
    CP_STATE_COUNT
};

struct cp_needs {
    size_t scratch_bytes;
    size_t state_bytes[CP_STATE_COUNT];
};

/* A call under way: the context is current, the device reaches every pointer of the job, and the needs are met. */
struct cp_call {
    cudaprims_handle *handle;
    const struct cp_gpu *gpu;
    void *scratch; /* holds anything */
    void *state[CP_STATE_COUNT];
    uint32_t *fault; /* only for note_fault(): see common/fault_slot.h */
};

/* The kernel's threads, its shared memory and the type of `params` are in its row. It may start while the kernel
 * before it still runs, so it must call wait_for_previous_kernel(). */
cudaprims_status cp_call_launch(const struct cp_call *call, enum cp_kernel kernel, unsigned blocks, const void *params);

struct cp_shape {
    unsigned blocks;
    unsigned threads;    /* at most the row's */
    size_t shared_bytes; /* at most the row's, or for CP_SHARED_ANY the GPU's `shared_per_block` */
};

cudaprims_status cp_call_launch_shape(const struct cp_call *call, enum cp_kernel kernel, struct cp_shape shape,
                                      const void *params);

/* Zeroes some scratch. It comes before the call's launches: in a graph, a kernel may start early only after a kernel.
 */
cudaprims_status cp_call_clear(const struct cp_call *call, void *start, size_t bytes);

/* A family's two entry points. `launch` gets what `needs` asked for. */
struct cp_planner {
    struct cp_needs (*needs)(const struct cp_gpu *gpu, const struct cp_job *job);
    cudaprims_status (*launch)(const struct cp_call *call, const struct cp_job *job);
};

struct cp_planner cp_planner_of(enum cp_task task);

struct cp_needs cp_sort_needs(const struct cp_gpu *gpu, const struct cp_job *job);
cudaprims_status cp_sort_launch(const struct cp_call *call, const struct cp_job *job);

/* Where a sort of keys, with their indices or not, leaves the first `count` of each row, side by side. The job's own
 * outputs may then hold anything. A `count` of 0 means an ordinary sort. */
struct cp_sort_kept {
    uint64_t count;
    void *keys, *indices;
};

bool cp_sort_can_keep(const struct cp_gpu *gpu, const struct cp_job *job);
cudaprims_status cp_sort_launch_keeping(const struct cp_call *call, const struct cp_job *job, struct cp_sort_kept kept);

#endif
