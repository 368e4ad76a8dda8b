/* Divides a sort's segments among threads. Each thread takes whole segments, tiny ones in batches; then all threads
 * together take each segment that is too long for one. */
#include "host/sort/sort.h"
#include "carve.h"
#include "host/bounds.h"

enum { CACHE_LINE_BYTES = 64 };

struct sorting {
    struct cp_sort sort;
    const struct cp_job *job;
    unsigned threads;
    uint64_t own_most; /* the longest segment that a thread sorts alone, in its own slice of the spare arrays */
    struct cp_sort_worker *workers;
    struct cp_items spare;
    char *argsort_keys; /* stands in for the sorted keys, which an argsort does not give */
    size_t scratch_bytes;
};

static struct cp_sort sort_of(const struct cp_host *host, const struct cp_job *job)
{
    const bool is_argsort = job->task == CP_ARGSORT;
    return (struct cp_sort){host->kernels, &job->order, cp_type_of(job->in_type).size,
                            is_argsort ? cp_type_of(job->out_type).size : job->value_size, is_argsort};
}

/* Works out what the job's sizes alone decide, and lays out the scratch, which may be NULL. */
static struct sorting sorting_of(const struct cp_host *host, const struct cp_job *job, void *scratch)
{
    const struct cp_sort sort = sort_of(host, job);
    const uint64_t items = job->segments.items, longest = job->segments.max_length;
    const unsigned threads = cp_host_threads(host, items / CP_SORT_GRAIN);
    struct sorting sorting = {.sort = sort, .job = job, .threads = threads};
    /* A segment of at most a quarter of a thread's items cannot leave the other threads idle for long. */
    sorting.own_most = threads == 1 ? longest : cp_min(longest, cp_max(CP_SORT_GRAIN, items / (4 * threads)));
    const uint64_t spare_items = longest > CP_LEAF_ITEMS ? cp_max(longest, threads * sorting.own_most) : 0;
    const uint64_t leaf_items = cp_min(cp_min(items, CP_LEAF_ITEMS), cp_max(longest, CP_NETWORK_LEAST));

    struct cp_carver carver = {scratch, CACHE_LINE_BYTES, 0};
    sorting.workers = cp_carve(&carver, threads, sizeof(struct cp_sort_worker));
    for (unsigned thread = 0; thread < threads; thread++) {
        char *held = cp_carve(&carver, leaf_items, cp_max(sort.key_size, sort.value_size));
        if (scratch)
            sorting.workers[thread].held = held;
    }
    sorting.spare.keys = cp_carve(&carver, spare_items, sort.key_size);
    sorting.spare.values = cp_carve(&carver, spare_items, sort.value_size);
    sorting.argsort_keys = cp_carve(&carver, sort.is_argsort ? spare_items : 0, sort.key_size);
    sorting.scratch_bytes = carver.bytes;
    return sorting;
}

size_t cp_host_sort_bytes(const struct cp_host *host, const struct cp_job *job)
{
    return job->segments.max_length ? sorting_of(host, job, nullptr).scratch_bytes : 0;
}

/* The items from `begin` to `end`, with the spare arrays from item `slice` on. */
static struct cp_subarray subarray_of(const struct sorting *sorting, uint64_t begin, uint64_t end, uint64_t slice)
{
    const struct cp_job *job = sorting->job;
    const size_t key_size = sorting->sort.key_size, value_size = sorting->sort.value_size;
    struct cp_subarray subarray = {.from.keys = (char *)job->in + begin * key_size,
                                   .spare.keys = sorting->spare.keys + slice * key_size,
                                   .count = end - begin};
    if (value_size)
        subarray.spare.values = sorting->spare.values + slice * value_size;
    if (sorting->sort.is_argsort) {
        subarray.home =
            (struct cp_items){sorting->argsort_keys + slice * key_size, (char *)job->out + begin * value_size};
        subarray.first_index =
            (job->flags & CUDAPRIMS_GLOBAL_INDICES ? begin : 0) + ((job->flags & CUDAPRIMS_ONE_BASED) != 0);
        return subarray;
    }
    subarray.home.keys = (char *)job->out + begin * key_size;
    if (value_size) {
        subarray.from.values = (char *)job->values_in + begin * value_size;
        subarray.home.values = (char *)job->values_out + begin * value_size;
    }
    return subarray;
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
        if (!length || (!is_batch && length > sorting->own_most))
            continue;
        const uint64_t slice = length > CP_LEAF_ITEMS ? thread * sorting->own_most : 0;
        const struct cp_subarray subarray = subarray_of(sorting, bounds[i], bounds[next], slice);
        if (is_batch)
            cp_sort_leaf(&sorting->sort, worker, &subarray, heads, !(sorting->job->flags & CUDAPRIMS_GLOBAL_INDICES));
        else
            cp_sort_subarray(&sorting->sort, worker, 1, &subarray);
    }
}

/* Sorts the segments that end in a grain. */
static void sort_grain(void *context, size_t grain, unsigned thread)
{
    const struct sorting *sorting = context;
    const struct cp_segments *segments = &sorting->job->segments;
    const uint64_t last = cp_merge_path_find(segments, (grain + 1) * CP_SORT_GRAIN);
    for (uint64_t first = cp_merge_path_find(segments, grain * CP_SORT_GRAIN); first < last; first += CP_BOUNDS_BATCH) {
        uint64_t bounds[CP_BOUNDS_BATCH + 1];
        const size_t count = cp_min(CP_BOUNDS_BATCH, last - first);
        cp_bounds_load(segments, first, count, bounds);
        sort_segments(sorting, bounds, count, thread);
    }
}

static void sort_long_segments(const struct sorting *sorting, uint64_t steps)
{
    const struct cp_segments *segments = &sorting->job->segments;
    const uint64_t own_most = sorting->own_most;
    /* Probes this far apart land in every one. */
    for (uint64_t step = 0, previous = UINT64_MAX; step < steps; step += own_most) {
        const uint64_t segment = cp_merge_path_find(segments, step);
        const uint64_t begin = cp_segment_begin(segments, segment), end = cp_segment_end(segments, segment);
        if (segment != previous && end - begin > own_most) {
            const struct cp_subarray subarray = subarray_of(sorting, begin, end, 0);
            cp_sort_subarray(&sorting->sort, sorting->workers, sorting->threads, &subarray);
        }
        previous = segment;
    }
}

cudaprims_status cp_host_sort(const struct cp_host *host, const struct cp_job *job, void *scratch)
{
    if (!job->segments.max_length)
        return CUDAPRIMS_OK;
    struct sorting sorting = sorting_of(host, job, scratch);
    const uint64_t steps = cp_merge_path_length(&job->segments);
    cp_team_for(sorting.threads, cp_divide_up(steps, CP_SORT_GRAIN), sort_grain, &sorting);
    if (sorting.own_most < job->segments.max_length)
        sort_long_segments(&sorting, steps);
    return CUDAPRIMS_OK;
}
