/* A GPU handle, and the parts of the back end that work on it. */
#ifndef CP_CUDA_HANDLE_H
#define CP_CUDA_HANDLE_H

#include "backend.h"
#include "cuda/call.h"
#include "cuda/driver.h"
#include <stdatomic.h>

enum cp_module {
#define CP_MODULE_ID(directory, module) CP_MODULE_##module,
    CP_MODULES(CP_MODULE_ID)
#undef CP_MODULE_ID
        CP_MODULE_COUNT
};

struct cp_region {
    void *start;
    size_t bytes;
    unsigned long long pool_id; /* its buffer ID if it is from a memory pool, else 0 */
};

struct cp_span {
    uintptr_t begin, end;
};

/* Host memory that kernels write. */
struct cp_mailbox {
    _Atomic uint32_t fault;
    alignas(64) cudaprims_summary result; /* the largest single result */
};

/* What the calls of the latest capture share. The memory belongs to `loans`. */
struct cp_capture {
    cuuint64_t id;
    bool has_calls;
    CUevent last_call;
    struct cp_region scratch;
    struct cp_region state[CP_STATE_COUNT];
};

struct cp_context {
    CUcontext chosen; /* current when the handle was made, or else the primary one */
    /* Owns the handle's memory, kernels, events and private streams. It is `chosen`, unless that is a green context:
     * those share all this with the primary context, and have only streams and multiprocessors of their own. */
    CUcontext owner;
    bool retains_primary;

    /* For cp_context_fate(). */
    unsigned long long mailbox_id;
    CUstream green_witness; /* an idle stream of `chosen`, if that is green */
    bool has_id;
    unsigned long long id; /* of `chosen` */
};

struct cp_cuda {
    cudaprims_handle handle;
    struct cp_gpu gpu;
    CUdevice device;
    struct cp_context context;
    bool reaches_pageable;
    bool has_pools; /* memory can be allocated and freed in stream order */
    bool uses_pool; /* it is so allocated */
    struct cp_mailbox *mailbox;
    uint16_t last_tag, returned_tag; /* of calls; see common/fault_slot.h */
    struct cp_region state[CP_STATE_COUNT];
    unsigned long long workspace_pool_id;

    /* The state of the latest accumulator, which is kept for the next one, since freeing waits for the whole GPU. */
    void *kept_partial;
    bool kept_partial_is_idle;

    /* The caller may destroy a stream at any time, so only `done` stands for the work that was sent to it. */
    CUevent done;
    bool stream_follows_done;
    struct cp_span pageable_writes; /* holds all ordinary host memory that unfinished calls write */
    CUstream upkeep;                /* replaces the workspace and state, after `done` */

    struct cp_capture capture;
    bool capturing;        /* the call under way */
    bool has_launched;     /* the call under way */
    CUstream loan_upkeep;  /* never follows the caller's work, so that waiting for it is brief */
    struct cp_loan *loans; /* memory of graphs */
    unsigned loans_ended;

    CUmodule modules[CP_MODULE_COUNT];
    struct {
        CUfunction function;
        bool may_start_early;
    } kernels[CP_KERNEL_COUNT];
};

static inline struct cp_cuda *cp_cuda_of(cudaprims_handle *handle)
{
    return (struct cp_cuda *)handle;
}

/* What a call must restore before it returns. */
struct cp_entry {
    CUstreamCaptureMode callers_mode;
    bool pushed;
    bool joined; /* the default stream of another context: see cp_stream_enter() */
};

/* context.c */
cudaprims_status cp_context_open(struct cp_cuda *cuda);
void cp_context_close(struct cp_cuda *cuda);
/* This thread's context and its device. `context` is NULL if there is none, or it was destroyed. */
CUresult cp_context_current(CUcontext *context, CUdevice *device);
/* Between enter and leave `context` is current, and no driver call disturbs a capture. */
cudaprims_status cp_context_enter(CUcontext context, struct cp_entry *entry);
cudaprims_status cp_context_leave(struct cp_entry *entry, cudaprims_status status); /* returns `status` */
/* After CP_CONTEXT_DESTROYED, nothing that the handle has from the driver may be touched, not even the mailbox. After
 * CP_GREEN_CONTEXT_DESTROYED it can all be freed. So every public call asks first. */
enum cp_context_fate { CP_CONTEXT_ALIVE, CP_GREEN_CONTEXT_DESTROYED, CP_CONTEXT_DESTROYED };
enum cp_context_fate cp_context_fate(const struct cp_cuda *cuda);
[[gnu::cold]] cudaprims_status cp_context_fail(void);
cudaprims_status cp_context_check(const struct cp_cuda *cuda); /* fails unless it is alive */

/* stream.c */
/* The context to enter for any use of the handle's stream. */
CUcontext cp_stream_context(const struct cp_cuda *cuda);
/* Enters that context, for a call that adds work to the stream or waits for it. */
cudaprims_status cp_stream_enter(struct cp_cuda *cuda, struct cp_entry *entry);
cudaprims_status cp_stream_leave(struct cp_cuda *cuda, struct cp_entry *entry, cudaprims_status status);
/* `graph` is NULL unless the handle's stream is being captured. */
cudaprims_status cp_stream_capture(struct cp_cuda *cuda, CUgraph *graph, cuuint64_t *id);
/* Fails under capture. `what` is the subject of "would wait". */
cudaprims_status cp_stream_allow_wait(struct cp_cuda *cuda, const char *what);
/* Puts the handle's stream behind all the handle's earlier work. */
cudaprims_status cp_stream_follow(struct cp_cuda *cuda);
/* Makes `done` stand for the work now in `stream`, whatever `status` is. Returns the first failure. */
cudaprims_status cp_stream_mark(struct cp_cuda *cuda, CUstream stream, cudaprims_status status);
cudaprims_status cp_stream_wait(struct cp_cuda *cuda);
cudaprims_status cp_cuda_set_stream(cudaprims_handle *handle, struct CUstream_st *stream);
cudaprims_status cp_cuda_push_context(cudaprims_handle *handle);
cudaprims_status cp_cuda_pop_context(cudaprims_handle *handle);

/* memory.c */
cudaprims_status cp_cuda_allocate(cudaprims_handle *handle, void **memory, size_t bytes, bool on_host);
cudaprims_status cp_cuda_allocate_partial(cudaprims_handle *handle, void **partial);
cudaprims_status cp_cuda_release(cudaprims_handle *handle, void *memory);
cudaprims_status cp_cuda_copy(cudaprims_handle *handle, void *to, const void *from, size_t bytes);
cudaprims_status cp_cuda_resize_workspace(cudaprims_handle *handle, size_t bytes);

/* regions.c */
cudaprims_status cp_region_allocate(struct cp_cuda *cuda, struct cp_region *region, size_t bytes, bool zeroed,
                                    CUstream stream);
CUresult cp_region_release(struct cp_cuda *cuda, void *start, CUstream stream);
/* After the handle's earlier work, gives the region new memory of `bytes`, or none for 0. */
cudaprims_status cp_region_replace(struct cp_cuda *cuda, struct cp_region *region, size_t bytes, bool zeroed);
/* For a handle whose context was destroyed: frees the region if it is from a pool, which belongs to no context. */
void cp_region_salvage(const struct cp_cuda *cuda, const struct cp_region *region);
struct cp_region cp_region_of_workspace(const struct cp_cuda *cuda); /* empty if that is the caller's */
size_t cp_region_state_size(size_t needed);
cudaprims_status cp_regions_provide(struct cp_cuda *cuda, const struct cp_needs *needs, struct cp_call *call);

/* capture.c */
cudaprims_status cp_capture_begin_call(struct cp_cuda *cuda, CUgraph graph, cuuint64_t id, const struct cp_needs *needs,
                                       struct cp_call *call);
cudaprims_status cp_capture_end_call(struct cp_cuda *cuda, cudaprims_status status);
/* Frees the memory of destroyed graphs, or of all. */
void cp_capture_collect(struct cp_cuda *cuda, bool all);
/* The same as cp_region_salvage(), for the memory of all graphs. */
void cp_capture_salvage(struct cp_cuda *cuda);

/* reach.c. `on_host` tells that the array is in ordinary host memory. */
cudaprims_status cp_reach_check(const struct cp_cuda *cuda, const struct cp_array *array, bool *on_host);
cudaprims_status cp_cuda_check_reach(cudaprims_handle *handle, const struct cp_array *array);

/* launch.c and images.c */
cudaprims_status cp_kernels_load(struct cp_cuda *cuda);
const void *cp_module_image(enum cp_module module);

/* run.c */
size_t cp_cuda_scratch_bytes(const cudaprims_handle *handle, const struct cp_job *job);
cudaprims_status cp_cuda_run(cudaprims_handle *handle, const struct cp_job *job);
cudaprims_status cp_cuda_wait(cudaprims_handle *handle);

/* faults.c */
uint32_t *cp_fault_slot(struct cp_cuda *cuda); /* for the call under way */
cudaprims_status cp_fault_take(struct cp_cuda *cuda);
cudaprims_status cp_cuda_take_fault(cudaprims_handle *handle); /* checks the context first */

#endif
