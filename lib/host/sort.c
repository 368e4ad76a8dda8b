/* Shares a sort's segments among threads. Each thread takes whole segments, tiny ones in batches; then all threads
 * together take each segment that is too long for one. */
#include "host/sort.h"
#include "host/bounds.h"

/* What the job's sizes alone decide. */
struct layout {
    unsigned threads;
    uint64_t own_most; /* the longest segment that a thread sorts alone, in its own slice of the spare arrays */
    size_t held_bytes; /* for each thread */
    size_t keys_bytes; /* of a spare array */
    size_t values_bytes;
    size_t bytes;
};

struct sorting {
    struct cp_sort sort;
    const struct cp_job *job;
    struct layout layout;
    struct cp_sort_worker *workers;
    struct cp_items spare;
    char *argsort_keys; /* stands in for the sorted keys, which an argsort does not give */
};

static struct cp_sort sort_of(const struct cp_host *host, const struct cp_job *job)
{
    const bool is_argsort = job->task == CP_ARGSORT;
    return (struct cp_sort){host->kernels, &job->order, cp_type_of(job->in_type).size,
                            is_argsort ? cp_type_of(job->out_type).size : job->value_size, is_argsort};
}

/* Rounded up to whole cache lines. Saturates where no machine has the memory, so that sums cannot wrap. */
static size_t array_bytes(uint64_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 16 ? SIZE_MAX / 16
                                                                                : (bytes + 63) & -(size_t)64;
}

static struct layout layout_of(const struct cp_host *host, const struct cp_job *job)
{
    const struct cp_sort sort = sort_of(host, job);
    const uint64_t items = job->segments.items, longest = job->segments.max_length;
    struct layout layout = {.threads = cp_host_threads(host, items / CP_SORT_SHARE)};
    layout.own_most =
        layout.threads == 1 ? longest : cp_min(longest, cp_max(CP_SORT_SHARE, items / (4 * layout.threads)));
    const uint64_t spare_items = longest > CP_LEAF_ITEMS ? cp_max(longest, layout.threads * layout.own_most) : 0;
    const uint64_t leaf_items = cp_min(cp_min(items, CP_LEAF_ITEMS), cp_max(longest, CP_NETWORK_LEAST));
    layout.held_bytes = array_bytes(leaf_items, cp_max(sort.key_size, sort.value_size));
    layout.keys_bytes = array_bytes(spare_items, sort.key_size);
    layout.values_bytes = array_bytes(spare_items, sort.value_size);
    layout.bytes = array_bytes(layout.threads, sizeof(struct cp_sort_worker) + layout.held_bytes) +
                   (sort.is_argsort ? 2 : 1) * layout.keys_bytes + layout.values_bytes;
    return layout;
}

size_t cp_host_sort_bytes(const struct cp_host *host, const struct cp_job *job)
{
    return job->segments.max_length ? layout_of(host, job).bytes : 0;
}

/* The items from `begin` to `end`, with the spare arrays from item `slice` on. */
static struct cp_piece piece_of(const struct sorting *sorting, uint64_t begin, uint64_t end, uint64_t slice)
{
    const struct cp_job *job = sorting->job;
    const size_t key_size = sorting->sort.key_size, value_size = sorting->sort.value_size;
    struct cp_piece piece = {.from.keys = (char *)job->in + begin * key_size,
                             .spare.keys = sorting->spare.keys + slice * key_size,
                             .count = end - begin};
    if (value_size)
        piece.spare.values = sorting->spare.values + slice * value_size;
    if (sorting->sort.is_argsort) {
        piece.home = (struct cp_items){sorting->argsort_keys + slice * key_size, (char *)job->out + begin * value_size};
        piece.first_index =
            (job->flags & CUDAPRIMS_GLOBAL_INDICES ? begin : 0) + ((job->flags & CUDAPRIMS_ONE_BASED) != 0);
        return piece;
    }
    piece.home.keys = (char *)job->out + begin * key_size;
    if (value_size) {
        piece.from.values = (char *)job->values_in + begin * value_size;
        piece.home.values = (char *)job->values_out + begin * value_size;
    }
    return piece;
}

static void sort_segments(const struct sorting *sorting, const uint64_t *bounds, size_t count, unsigned thread)
{
    struct cp_sort_worker *worker = &sorting->workers[thread];
    uint8_t heads[2 * CP_NETWORK_LEAST];
    for (size_t i = 0, next; i < count; i = next) {
        for (next = i; next < count && bounds[next + 1] - bounds[i] <= CP_NETWORK_LEAST; next++)
            memset(heads + (bounds[next] - bounds[i]), (int)(bounds[next] - bounds[i]), CP_NETWORK_LEAST);
        const bool is_batch = next > i + 1;
        next += next == i;
        const uint64_t length = bounds[next] - bounds[i];
        if (!length || (!is_batch && length > sorting->layout.own_most))
            continue;
        const uint64_t slice = length > CP_LEAF_ITEMS ? thread * sorting->layout.own_most : 0;
        const struct cp_piece piece = piece_of(sorting, bounds[i], bounds[next], slice);
        if (is_batch)
            cp_sort_leaf(&sorting->sort, worker, &piece, heads, !(sorting->job->flags & CUDAPRIMS_GLOBAL_INDICES));
        else
            cp_sort_piece(&sorting->sort, worker, 1, &piece);
    }
}

/* Sorts the segments that end in a share. */
static void sort_share(void *context, size_t share, unsigned thread)
{
    const struct sorting *sorting = context;
    const struct cp_segments *segments = &sorting->job->segments;
    const uint64_t last = cp_bounds_find(segments, (share + 1) * CP_SORT_SHARE);
    for (uint64_t first = cp_bounds_find(segments, share * CP_SORT_SHARE); first < last; first += CP_BOUNDS_BATCH) {
        uint64_t bounds[CP_BOUNDS_BATCH + 1];
        const size_t count = cp_min(CP_BOUNDS_BATCH, last - first);
        cp_bounds_load(segments, first, count, bounds);
        sort_segments(sorting, bounds, count, thread);
    }
}

static void sort_long_segments(const struct sorting *sorting, uint64_t steps)
{
    const struct cp_segments *segments = &sorting->job->segments;
    const uint64_t own_most = sorting->layout.own_most;
    /* Probes this far apart land in every one. */
    for (uint64_t step = 0, previous = UINT64_MAX; step < steps; step += own_most) {
        const uint64_t segment = cp_bounds_find(segments, step);
        const uint64_t begin = cp_segments_boundary(segments, segment),
                       end = cp_segments_boundary(segments, segment + 1);
        if (segment != previous && end - begin > own_most) {
            const struct cp_piece piece = piece_of(sorting, begin, end, 0);
            cp_sort_piece(&sorting->sort, sorting->workers, sorting->layout.threads, &piece);
        }
        previous = segment;
    }
}

cudaprims_status cp_host_sort(const struct cp_host *host, const struct cp_job *job, void *scratch)
{
    if (!job->segments.max_length)
        return CUDAPRIMS_OK;
    const struct layout layout = layout_of(host, job);
    struct sorting sorting = {.sort = sort_of(host, job), .job = job, .layout = layout, .workers = scratch};
    char *unused = (char *)(sorting.workers + layout.threads);
    for (unsigned thread = 0; thread < layout.threads; thread++, unused += layout.held_bytes)
        sorting.workers[thread].held = unused;
    sorting.spare = (struct cp_items){unused, unused + layout.keys_bytes};
    sorting.argsort_keys = sorting.spare.values + layout.values_bytes;

    const uint64_t steps = cp_bounds_steps(&job->segments);
    cp_team_for(layout.threads, cp_divide_up(steps, CP_SORT_SHARE), sort_share, &sorting);
    if (layout.own_most < job->segments.max_length)
        sort_long_segments(&sorting, steps);
    return CUDAPRIMS_OK;
}
