/* Lists a sort's launches. The host knows only bounds, so each kernel that might have work is launched, and finds it
 * in the lists that those before it left. */
#include "cuda/sort/plan.h"

enum { CACHE_LINE = 128 };

unsigned cp_sort_resident_threads(const struct cp_gpu *gpu, enum cp_kernel kernel)
{
    static const unsigned by_registers[CP_KERNEL_COUNT] = {
#define ROW(name, threads, blocks, ...) [CP_KERNEL_##name] = (threads) * (blocks),
#define MODULE_ROWS(directory, module) CP_KERNELS_##module(ROW)
        CP_SORT_MODULES(MODULE_ROWS)};
    return (unsigned)cp_min(by_registers[kernel], gpu->threads_per_multiprocessor);
}

static uint64_t resident_blocks(const struct cp_gpu *gpu, const struct cp_sort_launch *launch)
{
    const uint64_t by_threads = cp_sort_resident_threads(gpu, launch->kernel) / launch->shape.threads;
    return cp_resident_blocks(gpu, by_threads, launch->shape.shared_bytes);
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

/* Sizes the shared memory of warps or teams. Values get a stage of their own, unless fewer blocks would then fit. */
static struct cp_sort_launch with_stages(const struct cp_gpu *gpu, const struct cp_sort_params *params,
                                         struct cp_sort_launch launch, unsigned thread_items, unsigned warp_words)
{
    const unsigned warps = launch.shape.threads / 32, counter_bytes = launch.kernel == CP_KERNEL_sort32_bare_teams32;
    struct cp_sort_launch staged = launch;
    staged.value_slot_bytes = params->unit_bytes == 8 ? 8 : 4;
    launch.shape.shared_bytes =
        cp_team_layout_of(warps, thread_items, warp_words, params->slot_bytes, counter_bytes).end;
    staged.shape.shared_bytes =
        cp_team_layout_of(warps, thread_items, warp_words, params->slot_bytes, staged.value_slot_bytes).end;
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
    struct cp_sort_launch launch = {.kernel = params->segments.ends     ? CP_SORT_KERNEL_FOR(params, gapped)
                                              : plan->short_items == 8  ? CP_SORT_KERNEL_FOR(params, short8)
                                              : plan->short_items == 16 ? CP_SORT_KERNEL_FOR(params, short16)
                                                                        : CP_KERNEL_sort32_short32,
                                    .shape = {.threads = CP_SHORT_BLOCK}};
    launch = with_stages(schedule->gpu, params, launch, plan->short_items, cp_padded_slots(plan->short_items));

    const unsigned waves =
        params->values[CP_INPUT] && plan->short_items <= 16 ? CP_SHORT_WAVES_OF_VALUES : CP_SHORT_WAVES;
    const uint64_t work = cp_short_work(params->segments.items, params->segments.count, plan->short_items);
    const uint64_t warps =
        WARPS * cp_min(waves * resident_blocks(schedule->gpu, &launch), most_blocks(schedule->gpu, plan, items));
    launch.share = cp_max(cp_divide_up(work, warps), (uint64_t)CP_SHORT_LEAST_LANES * plan->short_items);
    add(schedule, launch, cp_divide_up(work, WARPS * launch.share));
}

/* Adds a copy of the input, and returns the launch that reads from it. */
static struct cp_sort_launch after_copy(struct cp_sort_schedule *schedule, struct cp_sort_launch launch, uint64_t bytes)
{
    struct cp_sort_launch copy = launch;
    copy.kernel = CP_KERNEL_sort_copy;
    copy.shape = (struct cp_shape){0, CP_COPY_BLOCK, 0};
    add_resident(schedule, copy, bytes / CP_COPY_BYTES + 2);
    launch.reads_copy = true;
    return launch;
}

/* A slab is narrow enough for the stage to hold those of the longest segment: blocks that run side by side then share
 * the lines of long values in L2. */
static void add_permutation(struct cp_sort_schedule *schedule, const struct cp_sort_plan *plan)
{
    const struct cp_segments *segments = &plan->params.segments;
    const bool has_rows = plan->params.rows_unlisted;
    const uint64_t most_items = segments->max_length + (has_rows ? 0 : segments->max_length / 4);
    const uint64_t wanted = most_items * cp_min(plan->wide_bytes, 2 * CP_SECTOR_BYTES);
    const uint64_t least = cp_min(CP_LEAST_PERMUTE_STAGE, schedule->gpu->shared_per_multiprocessor / 2);
    const uint64_t stage = cp_min(cp_max(least, wanted), schedule->gpu->shared_per_block);
    const uint64_t fitting = cp_min(stage / most_items, CP_WIDEST_SLAB);

    struct cp_sort_launch launch = {.kernel = CP_KERNEL_sort_permute, .moves_wide_values = true};
    launch.shape =
        (struct cp_shape){0, stage > 3 * CP_LEAST_PERMUTE_STAGE / 2 ? CP_PERMUTE_BLOCK : CP_PERMUTE_BLOCK / 2, stage};
    launch.slab_bytes =
        (unsigned)(plan->wide_bytes <= fitting ? plan->wide_bytes
                                               : cp_max(fitting / CP_SECTOR_BYTES * CP_SECTOR_BYTES, CP_VECTOR_BYTES));
    const uint64_t room = stage / launch.slab_bytes;
    launch.share = has_rows ? cp_max(1, room / segments->row_length) * segments->row_length
                            : room - cp_min(segments->max_length, room / 2);
    const uint64_t slabs = cp_divide_up(plan->wide_bytes, launch.slab_bytes);
    add(schedule, launch, cp_divide_up(segments->items, launch.share) * slabs);
}

/* The tiny kernel, or the small one. */
static void add_whole_call(struct cp_sort_schedule *schedule, const struct cp_sort_plan *plan)
{
    const struct cp_sort_params *params = &plan->params;
    const uint64_t items = params->segments.items;
    struct cp_sort_launch launch = {.kernel = CP_SORT_KERNEL_FOR(params, small), .shape.threads = CP_SMALL_BLOCK};
    launch.share = cp_max(CP_SMALL_LEAST_SHARE, cp_divide_up(items, schedule->gpu->multiprocessors));
    if (plan->route == CP_ROUTE_TINY) {
        const bool has_much =
            params->segments.max_length > CP_TINY_FEW_THREADS || (params->in_place && items > CP_TINY_FEW_COPIED);
        launch.kernel = CP_SORT_KERNEL_FOR(params, tiny);
        launch.shape = (struct cp_shape){0, has_much ? CP_TINY_BLOCK : CP_COPY_BLOCK,
                                         CP_TINY_RESERVED + items * cp_word_bytes(params)};
        launch.share = CP_TINY_SHARE;
    }
    if (params->in_place && !cp_copies_back(plan))
        launch = after_copy(schedule, launch, cp_carried_bytes(plan));
    add(schedule, launch, cp_max(1, cp_divide_up(items, launch.share)));
}

/* The sample sort, or the digit sort. On-chip ranges are seldom full, so there are a few more of them than tiles. */
static void add_oversized(struct cp_sort_schedule *schedule, const struct cp_sort_plan *plan)
{
    const struct cp_sort_params *params = &plan->params;
    const struct cp_sort_launch launch = {
        .kernel = plan->tile_kernel,
        .shape = {0, plan->tile_threads, cp_tile_shared_bytes(plan, plan->tile_threads)},
        .value_slot_bytes = cp_tile_slot_bytes(plan)};
    const uint64_t tiles = params->segments.items / params->tile_length + params->listed_room;
    add_resident(schedule, launch, tiles + tiles / 2);
}

static struct cp_sort_launch teams_of(const struct cp_gpu *gpu, const struct cp_sort_params *params, unsigned items)
{
    const bool by_network = items == 32 && params->are_bare && params->key_bytes < 8;
    const struct cp_sort_launch launch = {.kernel = by_network    ? CP_KERNEL_sort32_bare_teams32
                                                    : items == 32 ? CP_SORT_KERNEL_FOR(params, teams32)
                                                                  : CP_SORT_KERNEL_FOR(params, teams16),
                                          .shape.threads = params->team_length / items};
    return with_stages(gpu, params, launch, items, by_network ? cp_padded_slots(items) : cp_counting_words(items));
}

/* More items in a thread cost fewer instructions for each. Fewer make twice the threads, which pays where the items do
 * not fill the GPU, or where shared memory holds few blocks. */
static void add_teams(struct cp_sort_schedule *schedule, const struct cp_sort_plan *plan)
{
    const struct cp_gpu *gpu = schedule->gpu;
    const struct cp_sort_params *params = &plan->params;
    struct cp_sort_launch launch = teams_of(gpu, params, 32);
    if (params->segments.items <= (uint64_t)gpu->multiprocessors * params->team_length ||
        cp_blocks_in_shared(gpu, launch.shape.shared_bytes) * launch.shape.threads < CP_TEAMS_LEAST_THREADS)
        launch = teams_of(gpu, params, 16);
    add_resident(schedule, launch, cp_min(params->segments.count, most_blocks(gpu, plan, params->team_length)));
}

void cp_sort_schedule_make(struct cp_sort_schedule *schedule, const struct cp_gpu *gpu, const struct cp_sort_plan *plan)
{
    const struct cp_sort_params *params = &plan->params;
    schedule->gpu = gpu;
    schedule->count = 0;
    if (cp_checks_segments(plan)) {
        const struct cp_sort_launch launch = {.kernel = CP_KERNEL_sort_plan, .shape.threads = CP_PLAN_BLOCK};
        add(schedule, launch, cp_divide_up(params->segments.count, CP_PLAN_BLOCK * params->plan_rows));
    }
    if (cp_is_one_launch(plan))
        add_whole_call(schedule, plan);
    if (plan->tile_threads)
        add_oversized(schedule, plan);
    if (params->has_teams)
        add_teams(schedule, plan);
    if (plan->short_items)
        add_short(schedule, plan);
    if (plan->value_route == CP_VALUES_PERMUTED)
        add_permutation(schedule, plan);
}
