/* Decides how a job is sorted, without a look at its arrays' contents. */
#include "cuda/sort/plan.h"

static uint64_t mean_length(const struct cp_sort_plan *plan)
{
    return plan->params.segments.items / plan->params.segments.count;
}

static unsigned key_bits(const struct cp_sort_plan *plan)
{
    return (unsigned)__builtin_popcountll(plan->params.order.mask);
}

/* A route is taken where it can be, if it pays or if the tests force it. */
static bool is_wanted(const struct cp_gpu *gpu, enum cp_sort_route route, bool pays)
{
    return gpu->sort.forced ? gpu->sort.forced == route : pays;
}

static bool takes_tiny(const struct cp_sort_plan *plan, const struct cp_gpu *gpu)
{
    const struct cp_segments *segments = &plan->params.segments;
    const uint64_t wave = CP_TINY_SHARE * (uint64_t)gpu->multiprocessors;
    const uint64_t most = cp_min(CP_TINY_WAVES * wave, (gpu->shared_per_block - CP_TINY_RESERVED) / sizeof(uint64_t));
    const bool has_long = segments->max_length < segments->items && segments->max_length > wave / 2;
    return segments->items <= most && segments->count <= most &&
           is_wanted(gpu, CP_ROUTE_TINY,
                     !has_long && segments->items * mean_length(plan) <= wave * wave / CP_TINY_WORK_DIVISOR);
}

/* It saves launches, except on rows that fit on chip, and it moves wide values with more warps than teams do. */
static bool takes_small(const struct cp_sort_plan *plan, const struct cp_gpu *gpu)
{
    const struct cp_segments *segments = &plan->params.segments;
    const uint64_t most = (uint64_t)CP_SMALL_SHARE * gpu->multiprocessors;
    if (segments->items > most || segments->count > most)
        return false;
    const bool pays =
        plan->params.rows_unlisted && segments->row_length <= CP_LONGEST_ONCHIP
            ? segments->row_length >= CP_SMALL_LEAST_ROW &&
                  segments->items <= most / (plan->value_bytes ? CP_SMALL_ROWS_OF_PAIRS : CP_SMALL_ROWS_OF_KEYS)
            : segments->items * mean_length(plan) <= most * most / CP_SMALL_WORK_DIVISOR;
    return is_wanted(gpu, CP_ROUTE_SMALL, pays || plan->value_bytes > CP_WIDEST_CARRIED);
}

/* A bound on the `slot_bytes` that describe_arrays() chooses once it knows the arrays' alignment. */
static unsigned widest_slot(const struct cp_sort_plan *plan)
{
    return plan->value_bytes >= 8 ? 8 : cp_word_bytes(&plan->params);
}

static unsigned most_short_items(const struct cp_sort_plan *plan, const struct cp_gpu *gpu)
{
    const unsigned bytes = cp_team_layout_of(CP_SHORT_BLOCK / 32, 32, cp_padded_slots(32), widest_slot(plan), 0).end;
    const uint64_t blocks = cp_blocks_in_shared(gpu, bytes);
    return plan->params.key_bytes == 8 || blocks * CP_SHORT_BLOCK < CP_SHORT_LEAST_THREADS ? 16 : 32;
}

static unsigned choose_short_items(const struct cp_sort_plan *plan, const struct cp_gpu *gpu)
{
    const struct cp_segments *segments = &plan->params.segments;
    if (segments->ends)
        return CP_GAPPED_ITEMS;
    const bool has_offsets = segments->layout == CP_OFFSETS;
    const uint64_t most_items = most_short_items(plan, gpu), mean = mean_length(plan);
    const bool all_fit = segments->max_length <= 32 * most_items;
    if (mean > CP_SHORT_LONGEST_MEAN || (!all_fit && (!has_offsets || segments->count <= CP_FEW_SEGMENTS)))
        return 0;
    uint64_t items = mean <= (has_offsets ? CP_SHORT_MEAN_FOR_8 : CP_SHORT_ROW_FOR_8)             ? 8
                     : mean <= (plan->value_bytes ? CP_SHORT_PAIRS_FOR_16 : CP_SHORT_KEYS_FOR_16) ? 16
                                                                                                  : most_items;
    while (all_fit && segments->max_length > 32 * items)
        items *= 2;
    return (unsigned)items;
}

static unsigned choose_team_length(const struct cp_sort_plan *plan, const struct cp_gpu *gpu)
{
    unsigned length = CP_LONGEST_ONCHIP;
    while (cp_team_layout_of(length / 16 / 32, 16, cp_counting_words(16), widest_slot(plan), 0).end >
           gpu->shared_per_block)
        length /= 2;
    return length;
}

static void sort_positions(struct cp_sort_plan *plan, enum cp_value_route value_route)
{
    struct cp_sort_params *params = &plan->params;
    plan->value_route = value_route;
    plan->wide_bytes = plan->value_bytes;
    params->position_bytes = value_route == CP_VALUES_PERMUTED ? 2 : cp_index_bytes(params->segments.items);
    plan->value_bytes = params->position_bytes;
    params->is_argsort = params->global_indices = true;
}

/* The most threads with which so many blocks share a multiprocessor. */
static unsigned largest_tile_block(const struct cp_sort_plan *plan, const struct cp_gpu *gpu, unsigned blocks)
{
    const size_t room = gpu->shared_per_multiprocessor / blocks - cp_reserved_shared_bytes(gpu);
    const unsigned by_registers = cp_sort_resident_threads(gpu, plan->tile_kernel) / blocks;
    unsigned threads = CP_TILE_BLOCK;
    while (threads > CP_LEAST_TILE_BLOCK && (threads > by_registers || cp_tile_shared_bytes(plan, threads) > room))
        threads -= CP_TILE_BLOCK_STEP;
    return threads;
}

static struct cp_split_policy split_policy(unsigned tile)
{
    return (struct cp_split_policy){.aimed_bucket = tile * 100 / CP_BUCKETS_IN_100_TILES,
                                    .most_buckets = tile / CP_LEAST_OVERSAMPLING,
                                    .oversampling = CP_OVERSAMPLING,
                                    .least_samples = CP_LEAST_SAMPLES,
                                    .first_level_share = (float)CP_FIRST_LEVEL_PERCENT / 100};
}

static uint64_t longest_for_one_level(unsigned tile)
{
    const struct cp_split_policy policy = split_policy(tile);
    return (uint64_t)policy.aimed_bucket * policy.most_buckets;
}

/* A call that does not fill the GPU is quickest with the smallest blocks that give each multiprocessor a tile, and that
 * still sort it in one level. Returns false if no blocks can. */
static bool try_one_level(struct cp_sort_plan *plan, const struct cp_gpu *gpu, unsigned blocks)
{
    const struct cp_segments *segments = &plan->params.segments;
    const unsigned largest = largest_tile_block(plan, gpu, 1), items = plan->tile_items;
    const uint64_t tiles = (uint64_t)gpu->multiprocessors * CP_TILES_FOR_100_MULTIPROCESSORS / 100;
    if (segments->items > longest_for_one_level(largest * items))
        return false;
    const unsigned largest_shared = largest_tile_block(plan, gpu, blocks);
    unsigned threads = CP_LEAST_TILE_LENGTH / items;
    while (threads < largest_shared && threads * items * tiles < segments->items)
        threads += CP_TILE_BLOCK_STEP;
    while (segments->max_length > longest_for_one_level(threads * items))
        threads += CP_TILE_BLOCK_STEP;
    plan->tile_threads = (unsigned)cp_min(threads, largest);
    return true;
}

static void use_tile_items(struct cp_sort_plan *plan, unsigned items)
{
    plan->tile_items = items;
    plan->tile_kernel = items == CP_FEW_TILE_ITEMS ? CP_SORT_KERNEL_FOR(&plan->params, samples8)
                                                   : CP_SORT_KERNEL_FOR(&plan->params, samples16);
}

static bool is_alone(const struct cp_sort_plan *plan, const struct cp_gpu *gpu)
{
    return cp_blocks_in_shared(gpu, cp_tile_shared_bytes(plan, plan->tile_threads)) < 2;
}

/* On a full GPU, two blocks to a multiprocessor hide each other's waits. Where there is room for only one, it gets
 * twice the threads. Narrow items get one too, if the tiles of two would be too short for the workspace's bound. */
static void fill_gpu_with_tiles(struct cp_sort_plan *plan, const struct cp_gpu *gpu)
{
    plan->tile_threads = largest_tile_block(plan, gpu, 2);
    const bool has_large_tables = plan->params.key_bytes + plan->value_bytes <= CP_NARROW_ITEM_BYTES &&
                                  plan->tile_threads * plan->tile_items < CP_LEAST_NARROW_TILE_LENGTH;
    if (is_alone(plan, gpu))
        use_tile_items(plan, CP_FEW_TILE_ITEMS);
    else if (!has_large_tables)
        return;
    plan->tile_threads = largest_tile_block(plan, gpu, 1);
}

static void plan_samples(struct cp_sort_plan *plan, const struct cp_gpu *gpu)
{
    struct cp_sort_params *params = &plan->params;
    plan->route = CP_ROUTE_SAMPLES;
    use_tile_items(plan, CP_FEW_TILE_ITEMS);
    if (!try_one_level(plan, gpu, 1)) {
        use_tile_items(plan, CP_TILE_ITEMS);
        if (!try_one_level(plan, gpu, 2))
            fill_gpu_with_tiles(plan, gpu);
    }
    params->tile_length = plan->tile_threads * plan->tile_items;
    params->split = split_policy(params->tile_length);
    if (gpu->sort.most_buckets)
        params->split.most_buckets = gpu->sort.most_buckets;
    const bool is_large = params->segments.items > CP_STRETCHED_FROM * longest_for_one_level(params->tile_length);
    params->split.most_wanted = params->split.most_buckets * (is_large ? CP_STRETCH_PERCENT : 100) / 100;
    /* If every segment can have a block, teams would only add a launch. */
    params->has_teams &= params->segments.count > gpu->multiprocessors;
}

/* Every segment has all of a digit's counts, so with many segments of narrow items the tables can be too large. */
static bool try_digits(struct cp_sort_plan *plan, const struct cp_gpu *gpu, const struct cp_job *job)
{
    struct cp_sort_plan tried = *plan;
    struct cp_sort_params *params = &tried.params;
    const struct cp_segments *segments = &params->segments;
    const unsigned bits = key_bits(plan);
    params->digit_passes = bits > CP_WIDEST_DIGIT ? 2 : 1;
    const bool pays = params->digit_passes == 1 || mean_length(plan) >= CP_LEAST_FOR_TWO_DIGITS;
    if (bits > 2 * CP_WIDEST_DIGIT || segments->max_length > UINT32_MAX || !is_wanted(gpu, CP_ROUTE_DIGITS, pays))
        return false;
    params->digit_bits = (unsigned)cp_divide_up(bits, params->digit_passes);
    /* One pass would overwrite items that it has yet to read. */
    if (cp_carries_in_place(plan, job) && !cp_writes_from_counts(params))
        params->digit_passes = 2;

    tried.route = CP_ROUTE_DIGITS;
    tried.tile_kernel = CP_SORT_KERNEL_FOR(params, digits16);
    tried.tile_items = CP_TILE_ITEMS;
    tried.tile_threads = (unsigned)cp_max(largest_tile_block(&tried, gpu, 2), 1U << params->digit_bits);
    if (tried.tile_threads > largest_tile_block(&tried, gpu, 1))
        return false;
    if (is_alone(&tried, gpu))
        tried.tile_threads = largest_tile_block(&tried, gpu, 1);
    params->tile_length = tried.tile_threads * CP_TILE_ITEMS;
    const uint64_t blocks = 2 * (uint64_t)gpu->multiprocessors, tile = params->tile_length;
    params->band_tiles = (unsigned)cp_min(
        cp_divide_up(segments->items, tile * blocks * (segments->count > 1 ? CP_BANDS_OF_BLOCK : 1)), INT32_MAX / tile);
    params->scan_splits = 1;
    while (2 * params->scan_splits <= tried.tile_threads / 32 &&
           mean_length(plan) > tile * params->band_tiles * params->scan_splits * CP_BANDS_OF_SCANNER)
        params->scan_splits *= 2;
    /* If there is room to list every segment, teams would only add a launch. */
    params->has_teams &= mean_length(plan) < params->team_length;

    struct cp_sort_plan largest = tried;
    largest.params.digit_passes = 2;
    if (cp_sort_lay_out(&largest, nullptr) >
        (cp_carried_bytes(plan) + segments->items * plan->wide_bytes) / 2 * 3 + CP_FREE_WORKSPACE)
        return false;
    *plan = tried;
    return true;
}

static bool try_one_launch(struct cp_sort_plan *plan, const struct cp_gpu *gpu)
{
    struct cp_sort_plan tried = *plan;
    if (plan->params.segments.ends) /* these kernels copy whole stretches of the arrays, gaps and all */
        return false;
    /* Segments that are known to fit on chip are promised a small workspace. */
    if (cp_carried_bytes(plan) > CP_FREE_WORKSPACE && plan->params.segments.max_length <= CP_LONGEST_ONCHIP)
        return false;
    if (plan->value_bytes > CP_WIDEST_CARRIED_IN_ONE_LAUNCH)
        sort_positions(&tried, CP_VALUES_GATHERED);
    tried.route = takes_tiny(&tried, gpu) ? CP_ROUTE_TINY : takes_small(&tried, gpu) ? CP_ROUTE_SMALL : CP_ROUTE_NONE;
    if (tried.route)
        *plan = tried;
    return tried.route;
}

struct cp_sort_plan cp_sort_plan_make(const struct cp_gpu *gpu, const struct cp_job *job)
{
    const struct cp_segments *segments = &job->segments;
    struct cp_sort_plan plan = {
        .params = {.segments = *segments,
                   .order = job->order,
                   .key_bytes = cp_type_of(job->in_type).size,
                   .is_argsort = job->task == CP_ARGSORT || cp_values_are_positions(job),
                   .drops_keys = job->task == CP_ARGSORT,
                   .rows_unlisted = segments->layout == CP_WHOLE || segments->layout == CP_ROWS},
        .value_bytes = job->task == CP_ARGSORT ? cp_type_of(job->out_type).size : job->value_size,
        .values_in_place = job->value_size && job->values_in == job->values_out};
    struct cp_sort_params *params = &plan.params;
    params->are_bare = !plan.value_bytes && key_bits(&plan) == 8 * params->key_bytes;
    if (!segments->count || (params->rows_unlisted && !segments->items) || try_one_launch(&plan, gpu))
        return plan;

    params->plan_rows = segments->count >= CP_MANY_SEGMENTS ? CP_PLAN_ITEMS : 1;
    plan.short_items = choose_short_items(&plan, gpu);
    params->short_length = 32 * plan.short_items;
    params->team_length = choose_team_length(&plan, gpu);
    params->has_teams = segments->max_length > params->short_length;
    if (segments->max_length <= params->team_length) {
        plan.route = CP_ROUTE_ONCHIP;
        const bool gathers =
            segments->ends || (job->values_in != job->values_out && plan.value_bytes >= CP_LEAST_GATHERED);
        if (segments->items && plan.value_bytes > CP_WIDEST_CARRIED_ONCHIP)
            sort_positions(&plan, gathers ? CP_VALUES_GATHERED : CP_VALUES_PERMUTED);
        return plan;
    }

    params->has_teams &= !params->rows_unlisted;
    if (plan.value_bytes > CP_WIDEST_CARRIED)
        sort_positions(&plan, CP_VALUES_GATHERED);
    if (!try_digits(&plan, gpu, job))
        plan_samples(&plan, gpu);
    return plan;
}
