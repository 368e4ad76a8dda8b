/* Chooses a top-k's route and launches, without a look at its arrays' contents. */
#include "cuda/topk/plan.h"
#include "kernels/topk/layout.h"

#define KERNEL_FOR(params, name) ((params)->key_bytes == 8 ? CP_KERNEL_topk64_##name : CP_KERNEL_topk32_##name)

enum { TESTS_FAN_IN = 4 };

static uint64_t mean_length(const struct cp_topk_params *params)
{
    return cp_divide_up(params->segments.items, params->segments.count);
}

/* The most keys that a row receives. */
static uint64_t most_kept(const struct cp_topk_params *params)
{
    return cp_min(params->k, params->segments.max_length);
}

static bool is_small(const struct cp_gpu *gpu, const struct cp_topk_params *params)
{
    return params->segments.items <= CP_TOPK_SMALL_ITEMS && params->segments.count <= CP_TOPK_SMALL_SEGMENTS &&
           params->k <= CP_TOPK_SMALL_K && !gpu->topk.forced;
}

/* A route is taken where it can be, if it pays or if the tests force it. */
static bool is_wanted(const struct cp_gpu *gpu, enum cp_topk_route route, bool pays)
{
    return gpu->topk.forced ? gpu->topk.forced == route : pays;
}

static unsigned capacity(const struct cp_topk_params *params, unsigned threads)
{
    return threads * cp_topk_thread_entries(params->key_bytes);
}

static uint64_t resident_buffers(const struct cp_gpu *gpu, const struct cp_topk_params *params, unsigned threads)
{
    return cp_resident_blocks(gpu, CP_TOPK_RESIDENT_THREADS / threads,
                              cp_topk_buffer_bytes(params->key_bytes, threads));
}

/* The smallest block whose buffer holds a whole segment, or else twice k; 0 if the GPU has none. */
static unsigned least_threads(const struct cp_gpu *gpu, const struct cp_topk_params *params)
{
    const uint64_t needed = cp_min(2 * params->k, params->segments.max_length);
    for (unsigned threads = 32; threads <= CP_TOPK_BLOCK; threads *= 2)
        if (capacity(params, threads) >= needed)
            return cp_topk_buffer_bytes(params->key_bytes, threads) <= gpu->shared_per_block ? threads : 0;
    return 0;
}

/* For `count` segments or parts, of about `length` keys. */
static unsigned choose_threads(const struct cp_gpu *gpu, const struct cp_topk_params *params, uint64_t count,
                               uint64_t length)
{
    unsigned threads = least_threads(gpu, params);
    if (gpu->topk.threads)
        return (unsigned)cp_max(threads, gpu->topk.threads);
    while (threads < CP_TOPK_BUSY_THREADS && length * params->key_bytes >= 2 * (uint64_t)threads * CP_TOPK_THREAD_BYTES)
        threads *= 2;
    while (threads < CP_TOPK_IDLE_THREADS && count <= resident_buffers(gpu, params, 2 * threads) &&
           length > capacity(params, threads))
        threads *= 2;
    return threads;
}

static uint64_t least_part(const struct cp_gpu *gpu, const struct cp_topk_params *params, unsigned threads)
{
    if (gpu->topk.part_length)
        return cp_max(gpu->topk.part_length, 2 * most_kept(params));
    return cp_max(capacity(params, threads), CP_TOPK_PART_FOR_K * most_kept(params));
}

/* The longest of some ragged keys that one block should take. Filtered parts yield no rows, so k does not matter. */
static uint64_t longest_part(const struct cp_gpu *gpu, const struct cp_topk_plan *plan, unsigned threads)
{
    const struct cp_topk_params *params = &plan->params;
    const uint64_t even = params->segments.items / resident_buffers(gpu, params, threads) / CP_TOPK_PARTS_OF_SHARE;
    const uint64_t filling = (uint64_t)threads * CP_TOPK_THREAD_BYTES / params->key_bytes;
    const uint64_t wanted = gpu->topk.part_length ? gpu->topk.part_length : cp_max(even, filling);
    return cp_min(plan->route == CP_TOPK_FILTER ? wanted : cp_max(wanted, least_part(gpu, params, threads)),
                  CP_TOPK_LONGEST_PART);
}

static struct cp_topk_launch *add_blocks(struct cp_topk_plan *plan, const struct cp_gpu *gpu, enum cp_topk_work work,
                                         unsigned threads, uint64_t tasks)
{
    const struct cp_topk_params *params = &plan->params;
    const bool filters = plan->route == CP_TOPK_FILTER;
    /* What a tournament passes on is usually little or nothing. */
    const uint64_t most_blocks = (work == CP_PASSED_ON ? 1 : CP_TOPK_WAVES) * resident_buffers(gpu, params, threads);
    const bool has_many_short = (work == CP_EVERY_SEGMENT || work == CP_PASSED_ON) &&
                                tasks > resident_buffers(gpu, params, threads) &&
                                mean_length(params) <= (uint64_t)threads * CP_TOPK_SHORT_TASK_BYTES / params->key_bytes;
    struct cp_topk_launch *launch = &plan->launches[plan->launch_count++];
    *launch = (struct cp_topk_launch){
        .kernel = filters ? KERNEL_FOR(params, filter) : KERNEL_FOR(params, threshold),
        .shape = {(unsigned)cp_min(tasks, most_blocks), threads, cp_topk_buffer_bytes(params->key_bytes, threads)},
        .work = work,
        .longest = UINT64_MAX,
        .prefetched_bytes = has_many_short ? threads * CP_TOPK_PREFETCHED_BYTES : 0,
        .margin = filters                                            ? CP_TOPK_FILTER_MARGIN
                  : work == CP_EVERY_SEGMENT && tasks >= most_blocks ? CP_TOPK_BUSY_MARGIN
                                                                     : CP_TOPK_IDLE_MARGIN};
    return launch;
}

static void allow_parts(struct cp_topk_plan *plan, const struct cp_gpu *gpu, uint64_t room)
{
    struct cp_topk_params *params = &plan->params;
    plan->splits = true;
    params->part_room = (uint32_t)room;
    params->fan_in =
        gpu->topk.part_length ? TESTS_FAN_IN : (uint32_t)cp_max(CP_TOPK_LEAST_FAN_IN, CP_TOPK_MERGED_KEYS / params->k);
}

/* A block for each segment; and a launch for the parts of those that are too long for it, if there can be any. */
static void add_segments(struct cp_topk_plan *plan, const struct cp_gpu *gpu, enum cp_topk_work work, unsigned threads,
                         unsigned part_threads)
{
    struct cp_topk_params *params = &plan->params;
    const struct cp_segments *segments = &params->segments;
    struct cp_topk_launch *launch = add_blocks(plan, gpu, work, threads, segments->count);
    const uint64_t longest = longest_part(gpu, plan, threads);
    if (segments->max_length <= longest || is_small(gpu, params))
        return;
    launch->longest = longest;
    plan->lists = true;
    params->part_length = (uint32_t)longest_part(gpu, plan, part_threads);
    allow_parts(plan, gpu, cp_min(segments->count, segments->items / longest) + segments->items / params->part_length);
    add_blocks(plan, gpu, CP_LISTED_PARTS, part_threads, params->part_room);
}

static void add_ragged(struct cp_topk_plan *plan, const struct cp_gpu *gpu, enum cp_topk_work work, unsigned threads)
{
    add_segments(plan, gpu, work, threads,
                 gpu->topk.threads ? threads : (unsigned)cp_max(threads, CP_TOPK_BUSY_THREADS));
}

/* Rows that are too few to fill the GPU are split, so that their parts make one wave. */
static void add_rows(struct cp_topk_plan *plan, const struct cp_gpu *gpu)
{
    struct cp_topk_params *params = &plan->params;
    const uint64_t rows = params->segments.count, length = params->segments.row_length;
    const unsigned threads = choose_threads(gpu, params, rows, length);
    const uint64_t filling = gpu->topk.part_length ? UINT64_MAX : resident_buffers(gpu, params, threads) / rows;
    const uint64_t parts =
        cp_max(cp_min(filling, length / least_part(gpu, params, threads)), cp_divide_up(length, CP_TOPK_LONGEST_PART));
    if (parts <= 1) {
        add_blocks(plan, gpu, CP_EVERY_SEGMENT, threads, rows);
        return;
    }
    params->row_parts = (uint32_t)parts;
    allow_parts(plan, gpu, rows * parts);
    add_blocks(plan, gpu, CP_ROW_PARTS, threads, rows * parts);
}

static bool try_threshold(struct cp_topk_plan *plan, const struct cp_gpu *gpu)
{
    const struct cp_topk_params *params = &plan->params;
    const uint64_t mean = mean_length(params);
    /* With a live count, the mean is only a lower bound, and the sort would ask for room for every key. */
    const bool may_be_long =
        params->segments.live && params->k <= params->segments.max_length / 100 * CP_TOPK_SORT_PERCENT;
    const bool is_long_ragged = !cp_topk_has_rows(params) && mean >= CP_TOPK_LONG_RAGGED_MEAN;
    const unsigned percent = is_long_ragged ? CP_TOPK_RAGGED_SORT_PERCENT : CP_TOPK_SORT_PERCENT;
    const bool pays = is_small(gpu, params) || may_be_long || most_kept(params) <= mean * percent / 100;
    if (!least_threads(gpu, params) || !is_wanted(gpu, CP_TOPK_THRESHOLD, pays))
        return false;
    plan->route = CP_TOPK_THRESHOLD;
    if (cp_topk_has_rows(params))
        add_rows(plan, gpu);
    else /* in a small call, the longest segment decides the time */
        add_ragged(plan, gpu, CP_EVERY_SEGMENT,
                   choose_threads(gpu, params, params->segments.count,
                                  is_small(gpu, params) ? params->segments.max_length : mean));
    return true;
}

static unsigned chunk_keys(const struct cp_topk_params *params)
{
    return CP_LANE_CHUNK_BYTES / (params->key_bytes == 8 ? 8 : 4);
}

/* Log2 of the lanes that hold so many keys. */
static unsigned lane_bits_for(const struct cp_topk_params *params, uint64_t keys)
{
    const bool is_sparse = !cp_topk_has_rows(params) && params->k <= CP_TOURNAMENT_STRIP;
    unsigned bits = keys * params->key_bytes > (is_sparse ? CP_TOURNAMENT_RAGGED_LONE_BYTES : CP_TOURNAMENT_LONE_BYTES);
    while ((uint64_t)CP_LANE_CHUNKS * chunk_keys(params) << bits < keys)
        bits++;
    return bits;
}

/* Lanes hold whole vectors, so they need room for the keys before an unaligned segment, as a job with no arrays has. */
static unsigned slack_keys(const struct cp_topk_params *params)
{
    const bool is_aligned = params->keys && cp_topk_has_rows(params) &&
                            ((uintptr_t)params->keys | params->segments.row_length * params->key_bytes) % 16 == 0;
    return is_aligned ? 0 : 16 / params->key_bytes - 1;
}

/* The launch for segments of up to `length`. */
static struct cp_topk_launch tournament_for(struct cp_topk_params *params, const struct cp_gpu *gpu, uint64_t length)
{
    enum { WARPS = CP_TOURNAMENT_BLOCK / 32 };
    const struct cp_segments *segments = &params->segments;
    const unsigned vector_keys = 16 / params->key_bytes;
    const unsigned slack = slack_keys(params), lane_bits = lane_bits_for(params, length + slack);
    const uint64_t lane_vectors = cp_max(1, cp_divide_up(length + slack, vector_keys << lane_bits));
    params->chunks = length < segments->max_length
                         ? CP_LANE_CHUNKS
                         : (unsigned)cp_divide_up(lane_vectors * vector_keys, chunk_keys(params));
    params->strip_bits = lane_bits;
    while (1U << params->strip_bits < cp_min(params->k, CP_TOURNAMENT_STRIP))
        params->strip_bits++;
    const size_t shared_bytes = (size_t)WARPS * 16 * cp_tournament_warp_vectors(params, lane_bits);
    const uint64_t batch = 32U >> lane_bits;
    const uint64_t warps = cp_resident_blocks(gpu, CP_TOURNAMENT_BLOCKS, shared_bytes) * CP_TOURNAMENT_WAVES * WARPS;
    const uint64_t share = cp_divide_up(segments->count, warps * batch) * batch;
    return (struct cp_topk_launch){
        .kernel = KERNEL_FOR(params, tournament),
        .shape = {(unsigned)cp_divide_up(segments->count, WARPS * share), CP_TOURNAMENT_BLOCK, shared_bytes},
        .longest = length < segments->max_length ? (CP_LANE_CHUNKS * chunk_keys(params) << lane_bits) - slack : length,
        .share = share,
        .lane_bits = lane_bits};
}

static bool try_tournament(struct cp_topk_plan *plan, const struct cp_gpu *gpu)
{
    struct cp_topk_params *params = &plan->params;
    const uint64_t mean = mean_length(params), max_length = params->segments.max_length;
    const uint64_t most_length = 32 * CP_LANE_CHUNKS * chunk_keys(params) - slack_keys(params);
    if (params->k > CP_TOURNAMENT_MOST_WORK)
        return false;
    const bool covers = max_length <= cp_min(most_length, cp_max(CP_TOURNAMENT_PROMISED_MEANS * mean,
                                                                 CP_TOURNAMENT_LONE_BYTES / params->key_bytes));
    const uint64_t length = covers ? max_length : mean * CP_TOURNAMENT_HELD_PERCENT / 100;
    if (length > most_length)
        return false;
    const unsigned lane_bits = lane_bits_for(params, length);
    const bool pays =
        params->k << lane_bits <= CP_TOURNAMENT_MOST_WORK &&
        (is_small(gpu, params) ? covers : cp_min(params->k, length) << lane_bits <= CP_TOURNAMENT_WORK_FOR_KEY * mean);
    if (!is_wanted(gpu, CP_TOPK_TOURNAMENT, pays))
        return false;
    plan->route = CP_TOPK_TOURNAMENT;
    plan->launches[plan->launch_count++] = tournament_for(params, gpu, length);
    plan->lists = plan->launches[0].longest < max_length;
    if (plan->lists)
        add_ragged(plan, gpu, CP_PASSED_ON, (unsigned)cp_max(least_threads(gpu, params), CP_TOPK_PASSED_ON_THREADS));
    return true;
}

static bool try_filter(struct cp_topk_plan *plan, const struct cp_gpu *gpu)
{
    struct cp_topk_params *params = &plan->params;
    const struct cp_segments *segments = &params->segments;
    const unsigned threads = gpu->topk.threads ? gpu->topk.threads : CP_TOPK_IDLE_THREADS;
    if (params->k > segments->max_length || segments->max_length > CP_TOPK_LONGEST_PART)
        return false;
    params->least_room = params->k * CP_FILTER_ROOM_PERCENT / 100 + CP_FILTER_ROOM_STRATA;
    params->keys_for_spare = capacity(params, threads) / CP_FILTER_ROOM_STRATA;
    const unsigned percent = cp_topk_has_rows(params) ? CP_FILTER_MOST_ROOM_OF_ROWS : CP_FILTER_MOST_ROOM_PERCENT;
    const bool pays = segments->items >= CP_FILTER_LEAST_ITEMS && params->k < mean_length(params) &&
                      cp_topk_room(params) <= segments->items / 100 * percent;
    if (!is_wanted(gpu, CP_TOPK_FILTER, pays))
        return false;
    plan->route = CP_TOPK_FILTER;
    add_segments(plan, gpu, CP_EVERY_SEGMENT, threads, threads);
    return true;
}

struct cp_topk_plan cp_topk_plan_make(const struct cp_gpu *gpu, const struct cp_job *job)
{
    const unsigned key_bytes = cp_type_of(job->in_type).size;
    struct cp_topk_plan plan = {.params = {.segments = job->segments,
                                           .order = job->order,
                                           .keys = job->in,
                                           .k = job->k,
                                           .key_bytes = key_bytes,
                                           .index_bytes = cp_type_of(job->out_type).size}};
    if (!key_bytes)
        unreachable(); /* types are checked */
    if (!job->k || !job->segments.count)
        return plan;
    /* Whole rows are sorted straight into the output, which no other route can beat by much. */
    const bool is_sort = cp_topk_has_rows(&plan.params) && job->k == job->segments.row_length && !gpu->topk.forced;
    if (is_sort || !(try_tournament(&plan, gpu) || try_threshold(&plan, gpu) || try_filter(&plan, gpu)))
        plan.route = CP_TOPK_SORT;
    return plan;
}

struct cp_topk_launch cp_topk_plan_copy(const struct cp_gpu *gpu, const struct cp_topk_params *params)
{
    unsigned lane_bits = 0;
    while (1U << lane_bits < CP_TOPK_COPY_BLOCK && (uint64_t)CP_TOPK_COPY_ITEMS << lane_bits < params->k)
        lane_bits++;
    const uint64_t tasks = cp_divide_up(params->segments.count, CP_TOPK_COPY_BLOCK >> lane_bits) *
                           cp_topk_row_slices(params->k, lane_bits);
    const uint64_t wave = (uint64_t)gpu->multiprocessors * (CP_TOPK_RESIDENT_THREADS / CP_TOPK_COPY_BLOCK);
    return (struct cp_topk_launch){.kernel = CP_KERNEL_topk_copy,
                                   .shape = {(unsigned)cp_min(tasks, CP_TOPK_COPY_WAVES * wave), CP_TOPK_COPY_BLOCK, 0},
                                   .lane_bits = lane_bits};
}
