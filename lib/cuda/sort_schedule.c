/* Lists a sort's launches. The host knows only bounds, so each kernel that might have work is launched, and finds it
 * in the lists that those before it left. */
#include "cuda/sort_plan.h"

enum { CACHE_LINE = 128 };

#define BY_WIDTH(params, name) ((params)->key_bytes == 8 ? CP_KERNEL_sort64_##name : CP_KERNEL_sort32_##name)

/* The threads of each kernel that the registers leave room for on a multiprocessor. */
static const unsigned resident_threads[CP_KERNEL_COUNT] = {
#define ROW(name, threads, blocks, ...) [CP_KERNEL_##name] = (threads) * (blocks),
#define MODULE_ROWS(directory, module) CP_KERNELS_##module(ROW)
    CP_SORT_MODULES(MODULE_ROWS)};

static uint64_t resident_blocks(const struct cp_gpu *gpu, const struct cp_sort_launch *launch)
{
    const uint64_t by_threads =
        cp_min(resident_threads[launch->kernel], gpu->threads_per_multiprocessor) / launch->shape.threads;
    const uint64_t by_shared = gpu->shared_per_multiprocessor / (launch->shape.shared_bytes + CP_DRIVER_SHARED_BYTES);
    return gpu->multiprocessors * cp_max(1, cp_min(by_threads, by_shared));
}

static void add(struct cp_sort_schedule *schedule, struct cp_sort_launch launch, uint64_t blocks)
{
    launch.shape.blocks = (unsigned)blocks;
    schedule->launches[schedule->count++] = launch;
}

/* A kernel whose blocks work through a list of at most `entries`. */
static void add_resident(struct cp_sort_schedule *schedule, struct cp_sort_launch launch, uint64_t entries)
{
    add(schedule, launch, cp_min(entries, resident_blocks(schedule->gpu, &launch)));
}

/* Gives values a stage of their own, for `items`, unless that leaves room for fewer blocks. */
static struct cp_sort_launch with_value_stage(const struct cp_gpu *gpu, const struct cp_sort_params *params,
                                              struct cp_sort_launch launch, unsigned items)
{
    struct cp_sort_launch staged = launch;
    staged.value_slot_bytes = params->unit_bytes == 8 ? 8 : 4;
    staged.shape.shared_bytes += cp_padded_bytes(items, staged.value_slot_bytes);
    const bool helps = !cp_has_wide_values(params) && params->unit_bytes >= 4 &&
                       staged.shape.shared_bytes <= gpu->shared_per_block &&
                       resident_blocks(gpu, &staged) == resident_blocks(gpu, &launch);
    return helps ? staged : launch;
}

/* Wide values cross the stage unit by unit to move in place, and have to stay in L2 meanwhile. */
static uint64_t most_blocks(const struct cp_gpu *gpu, const struct cp_sort_plan *plan, unsigned block_items)
{
    if (!plan->values_in_place || plan->value_bytes <= CP_VECTOR_BYTES)
        return UINT32_MAX;
    const uint64_t fitting = gpu->cache_bytes / 2 / block_items / cp_min(plan->value_bytes, CACHE_LINE);
    return cp_max(fitting, cp_divide_up(gpu->multiprocessors, 2));
}

static void add_short(struct cp_sort_schedule *schedule, const struct cp_sort_plan *plan)
{
    enum { WARPS = CP_SHORT_BLOCK / 32 };
    const struct cp_sort_params *params = &plan->params;
    const unsigned items = CP_SHORT_BLOCK * plan->short_items;
    struct cp_sort_launch launch = {.kernel = plan->short_items == 8    ? BY_WIDTH(params, short8)
                                              : plan->short_items == 16 ? BY_WIDTH(params, short16)
                                                                        : CP_KERNEL_sort32_short32,
                                    .shape = {0, CP_SHORT_BLOCK, cp_short_shared_bytes(items, params->slot_bytes)}};
    launch = with_value_stage(schedule->gpu, params, launch, items);

    /* A few waves even out the shares that long segments leave empty, and more do where memory is the limit. A small
     * input gets a warp for each batch. */
    const unsigned waves = params->values[CP_INPUT] && plan->short_items <= 16 ? 6 : 3;
    const uint64_t work = cp_short_work(params->segments.items, params->segments.count, plan->short_items);
    const uint64_t warps =
        WARPS * cp_min(waves * resident_blocks(schedule->gpu, &launch), most_blocks(schedule->gpu, plan, items));
    launch.share = cp_max(cp_divide_up(work, warps), 20 * plan->short_items);
    add(schedule, launch, cp_divide_up(work, WARPS * launch.share));
}

static bool starts_from_copy(const struct cp_sort_plan *plan)
{
    return plan->params.in_place && cp_moves_once(plan) && !plan->copies_back;
}

/* Adds a copy of the input if one is needed, and returns the launch that reads from it. */
static struct cp_sort_launch after_copy(struct cp_sort_schedule *schedule, const struct cp_sort_plan *plan,
                                        struct cp_sort_launch launch, bool is_needed)
{
    struct cp_sort_launch copy = launch;
    copy.kernel = CP_KERNEL_sort_copy;
    copy.shape = (struct cp_shape){0, CP_COPY_BLOCK, 0};
    if (is_needed)
        add_resident(schedule, copy, cp_array_bytes(plan) / CP_COPY_BYTES + 2);
    launch.reads_copy = is_needed;
    return launch;
}

static void add_gather(struct cp_sort_schedule *schedule, const struct cp_sort_plan *plan)
{
    struct cp_sort_launch launch = {.kernel = CP_KERNEL_sort_gather, .shape.threads = CP_COPY_BLOCK, .gathers = true};
    launch = after_copy(schedule, plan, launch, plan->values_in_place);
    add(schedule, launch, cp_divide_up(plan->params.segments.items, CP_GATHER_SHARE));
}

/* A slab is narrow enough for the stage to hold those of the longest segment: blocks that run side by side then share
 * the lines of long values in L2. */
static void add_permutation(struct cp_sort_schedule *schedule, const struct cp_sort_plan *plan)
{
    enum { LEAST_STAGE = 48 * 1024, WIDEST_SLAB = 256 };
    const struct cp_segments *segments = &plan->params.segments;
    const bool has_rows = plan->params.rows_unlisted;
    const uint64_t most_items = segments->max_length + (has_rows ? 0 : segments->max_length / 4);
    const uint64_t wanted = most_items * cp_min(plan->gathered_bytes, 2 * CP_SECTOR_BYTES);
    const uint64_t stage = cp_min(cp_max(LEAST_STAGE, wanted), schedule->gpu->shared_per_block);
    const uint64_t fitting = cp_min(stage / most_items, WIDEST_SLAB);

    struct cp_sort_launch launch = {.kernel = CP_KERNEL_sort_permute, .gathers = true};
    launch.shape = (struct cp_shape){0, stage > 3 * LEAST_STAGE / 2 ? CP_PERMUTE_BLOCK : CP_PERMUTE_BLOCK / 2, stage};
    launch.slab_bytes = (unsigned)(plan->gathered_bytes <= fitting
                                       ? plan->gathered_bytes
                                       : cp_max(fitting / CP_SECTOR_BYTES * CP_SECTOR_BYTES, CP_VECTOR_BYTES));
    const uint64_t room = stage / launch.slab_bytes;
    launch.share = has_rows ? cp_max(1, room / segments->row_length) * segments->row_length
                            : room - cp_min(segments->max_length, room / 2);
    const uint64_t slabs = cp_divide_up(plan->gathered_bytes, launch.slab_bytes);
    add(schedule, launch, cp_divide_up(segments->items, launch.share) * slabs);
}

/* The tiny kernel, or the small one. */
static void add_whole_call(struct cp_sort_schedule *schedule, const struct cp_sort_plan *plan)
{
    enum { LEAST_SHARE = 31 }; /* the most that a tree of five levels holds */
    const struct cp_sort_params *params = &plan->params;
    const uint64_t items = params->segments.items;
    struct cp_sort_launch launch = {.kernel = BY_WIDTH(params, small), .shape.threads = CP_SMALL_BLOCK};
    launch.share = cp_max(LEAST_SHARE, cp_divide_up(items, schedule->gpu->multiprocessors));
    if (plan->is_tiny) {
        const bool has_much = params->segments.max_length > 256 || (params->in_place && items > 1024);
        launch.kernel = BY_WIDTH(params, tiny);
        launch.shape = (struct cp_shape){0, has_much ? CP_TINY_BLOCK : CP_COPY_BLOCK,
                                         CP_TINY_RESERVED + items * cp_word_bytes(params)};
        launch.share = 32;
    }
    launch = after_copy(schedule, plan, launch, starts_from_copy(plan));
    add(schedule, launch, cp_max(1, cp_divide_up(items, launch.share)));
}

/* The keys' stage goes to the values. */
static struct cp_sort_launch narrow_scatter(const struct cp_sort_params *params, struct cp_sort_launch launch)
{
    const bool stages_values =
        params->value_units && !cp_has_wide_values(params) && !(params->is_argsort && !launch.pass);
    launch.kernel = CP_KERNEL_sort_narrow_scatter;
    launch.value_slot_bytes = !stages_values ? 0 : params->unit_bytes == 8 ? 8 : 4;
    launch.shape.shared_bytes = cp_scatter_shared_bytes(launch.shape.threads, 4, launch.value_slot_bytes);
    return launch;
}

static void add_split(struct cp_sort_schedule *schedule, const struct cp_sort_plan *plan, unsigned level, unsigned pass)
{
    const struct cp_sort_params *params = &plan->params;
    const unsigned word_bytes = cp_word_bytes(params), threads = params->tile_length / CP_SPLIT_ITEMS;
    const uint64_t parts = level ? params->part_room : cp_min(params->part_room, params->segments.count);
    const uint64_t tiles = params->segments.items / params->tile_length + parts;

    struct cp_sort_launch launch = {.splits = true, .level = level, .pass = pass};
    launch.kernel = BY_WIDTH(params, sample);
    launch.shape = (struct cp_shape){0, params->team_length / CP_SAMPLE_ITEMS,
                                     cp_team_shared_bytes(params->team_length, word_bytes)};
    if (!pass)
        add_resident(schedule, launch, parts);

    const bool is_narrow = plan->digit_passes && params->key_bytes <= 2;
    launch.kernel = is_narrow ? CP_KERNEL_sort_narrow_count : BY_WIDTH(params, count);
    launch.shape = (struct cp_shape){0, is_narrow ? CP_NARROW_BLOCK : threads, 0};
    add_resident(schedule, launch, tiles);

    /* Many parts have few buckets each, so small blocks serve them better. */
    launch.kernel = CP_KERNEL_sort_place;
    launch.shape.threads = params->segments.count > 2 * (uint64_t)schedule->gpu->multiprocessors ? 64 : threads;
    add_resident(schedule, launch, tiles / CP_BAND_TILES + parts);

    launch = after_copy(schedule, plan, launch, starts_from_copy(plan));
    launch.kernel = BY_WIDTH(params, scatter);
    launch.shape = (struct cp_shape){0, threads, cp_scatter_shared_bytes(threads, word_bytes, params->slot_bytes)};
    if (plan->writes_from_counts)
        launch = (struct cp_sort_launch){.kernel = CP_KERNEL_sort_fill, .shape.threads = CP_NARROW_BLOCK};
    else
        launch = is_narrow ? narrow_scatter(params, launch)
                           : with_value_stage(schedule->gpu, params, launch, params->tile_length);
    add_resident(schedule, launch, tiles);
}

static void add_teams(struct cp_sort_schedule *schedule, const struct cp_sort_plan *plan)
{
    const struct cp_sort_params *params = &plan->params;
    /* While the GPU is not full, twice the threads finish sooner. */
    const bool fit_words = params->are_bare && params->key_bytes < 8;
    struct cp_sort_launch launch = {.kernel = !plan->fills_gpu ? BY_WIDTH(params, teams16)
                                              : fit_words      ? CP_KERNEL_sort32_bare_teams32
                                                               : BY_WIDTH(params, teams32),
                                    .shape = {0, params->team_length / (plan->fills_gpu ? 32 : 16),
                                              cp_team_shared_bytes(params->team_length, params->slot_bytes)}};
    /* A third block's room is better spent on L1 for wide values, and on a stage for those of rows, which keep the
     * memory busy. */
    if (cp_has_wide_values(params) || (params->values[CP_INPUT] && params->rows_unlisted && !params->levels))
        launch.shape.shared_bytes = cp_max(launch.shape.shared_bytes, schedule->gpu->shared_per_multiprocessor / 3);
    const uint64_t blocks = cp_min(params->segments.count + cp_sort_most_cuts(params),
                                   most_blocks(schedule->gpu, plan, params->team_length));
    add_resident(schedule, with_value_stage(schedule->gpu, params, launch, params->team_length), blocks);
}

void cp_sort_schedule_make(struct cp_sort_schedule *schedule, const struct cp_gpu *gpu, const struct cp_sort_plan *plan)
{
    const struct cp_sort_params *params = &plan->params;
    schedule->gpu = gpu;
    schedule->count = 0;
    if (plan->checks_segments) {
        const struct cp_sort_launch launch = {.kernel = CP_KERNEL_sort_plan, .shape.threads = CP_PLAN_BLOCK};
        add(schedule, launch, cp_divide_up(params->segments.count, CP_PLAN_BLOCK * params->plan_rows));
    }
    if (plan->is_tiny || plan->is_small)
        add_whole_call(schedule, plan);
    for (unsigned level = 0; level < params->levels; level++)
        for (unsigned pass = 0; pass < cp_max(1, plan->digit_passes); pass++)
            add_split(schedule, plan, level, pass);
    if (params->has_teams)
        add_teams(schedule, plan);
    if (params->chunk_length) {
        const struct cp_sort_launch launch = {.kernel = BY_WIDTH(params, merge), .shape.threads = CP_MERGE_BLOCK};
        add(schedule, launch, cp_divide_up(params->segments.items, CP_MERGE_BLOCK));
    }
    if (plan->short_items)
        add_short(schedule, plan);
    if (plan->permutes)
        add_permutation(schedule, plan);
    else if (plan->gathered_bytes)
        add_gather(schedule, plan);
}
