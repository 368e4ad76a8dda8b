/* Six reductions from one read of memory: each block is reduced four times while it is in the first-level cache. */
#include "host/fold/fold.h"
#include "host/fold/serial.h"

enum { BLOCK_BYTES = 8192 }; /* well within any first-level cache */

/* In the order of cudaprims_summary's members. */
static const cudaprims_op ops[] = {CUDAPRIMS_MIN, CUDAPRIMS_MAX,     CUDAPRIMS_MAX_ABS,
                                   CUDAPRIMS_SUM, CUDAPRIMS_SUM_ABS, CUDAPRIMS_SUM_SQUARE};
enum { EXTREMES = 3, OPS = sizeof ops / sizeof *ops };

struct summary {
    struct cp_fold folds[OPS];
    uint64_t items, tile_items;
    struct cp_scaled (*tiles)[OPS];
};

size_t cp_host_summary_bytes(const struct cp_host *, const struct cp_job *job)
{
    const uint64_t bytes = job->segments.items * cp_type_of(job->in_type).size;
    return bytes > CP_TILE_BYTES ? (bytes / CP_TILE_BYTES + 1) * sizeof(struct cp_scaled[OPS]) : 0;
}

static void summarize_tile(void *context, size_t tile, [[maybe_unused]] unsigned thread)
{
    const struct summary *summary = context;
    const struct cp_fold *folds = summary->folds;
    const size_t size = folds->in_size;
    const uint64_t end = cp_min(summary->items, (tile + 1) * summary->tile_items);
    struct cp_scaled values[OPS];
    for (unsigned i = 0; i < OPS; i++)
        values[i] = folds[i].neutral;
    for (uint64_t begin = tile * summary->tile_items, count; begin < end; begin += count) {
        count = cp_min(BLOCK_BYTES / size, end - begin);
        unsigned i = 0;
        if (count >= cp_granule(size)) {
            count &= -cp_granule(size);
            const struct cp_range range =
                folds->kernels->range(cp_fold_input(folds, begin), folds->job->in_type, count);
            for (; i < EXTREMES; i++)
                values[i].value = cp_wide_combine(ops[i], folds[i].out_kind, values[i].value,
                                                  cp_range_extreme(range, ops[i], folds->in_kind));
        }
        for (; i < OPS; i++)
            values[i] = cp_serial_reduce(&folds[i], begin, count, values[i]);
    }
    memcpy(summary->tiles[tile], values, sizeof values);
}

cudaprims_status cp_host_summarize(const struct cp_host *host, const struct cp_job *job, void *scratch)
{
    const struct cp_type type = cp_type_of(job->in_type);
    struct cp_scaled only_tile[1][OPS];
    struct summary summary = {.items = cp_segment_end(&job->segments, 0),
                              .tile_items = CP_TILE_BYTES / cp_max(1, type.size),
                              .tiles = scratch ? scratch : only_tile};
    for (unsigned i = 0; i < OPS; i++) {
        const bool is_signed = type.kind == CP_SIGNED && cp_op_map(ops[i]) == CP_MAP_NONE;
        const cudaprims_type integer = is_signed ? CUDAPRIMS_I64 : CUDAPRIMS_U64;
        summary.folds[i] = cp_fold_of(host, job, ops[i], type.kind == CP_FLOAT ? CUDAPRIMS_F64 : integer);
    }
    const size_t tiles = cp_divide_up(summary.items, summary.tile_items);
    cp_team_for(cp_host_threads(host, tiles / 2), tiles, summarize_tile, &summary);

    cp_wide values[OPS];
    for (unsigned i = 0; i < OPS; i++) {
        const struct cp_fold *fold = &summary.folds[i];
        struct cp_scaled total = fold->neutral;
        for (size_t tile = 0; tile < tiles; tile++)
            total = cp_scaled_combine(ops[i], fold->out_kind, total, summary.tiles[tile][i]);
        values[i] = tiles ? cp_scaled_round(total) : fold->empty;
    }
    memcpy(job->out, values, sizeof values);
    return CUDAPRIMS_OK;
}
