/* Decides how a job is sorted, without a look at its arrays' contents. */
#include "cuda/sort_plan.h"

enum {
    FEW_SEGMENTS = 1024, /* so many can have a team each, which saves the short kernel's launch */
    LEAST_SPLIT_BLOCK = 128,
    DIGIT_BITS = 8,
    LEAST_WIDE = 25,          /* bytes of a value that is better moved by a kernel of its own */
    MOST_COPIED_BACK = 65536, /* bytes that one block copies sooner than another launch would */
    SMALL_WORKSPACE = 1000000 /* bytes that any call may ask for */
};

static uint64_t mean_length(const struct cp_sort_plan *plan)
{
    return plan->params.segments.items / plan->params.segments.count;
}

static unsigned most_slot_bytes(const struct cp_sort_plan *plan)
{
    return plan->value_bytes >= 8 ? 8 : cp_word_bytes(&plan->params);
}

/* The tiny kernel's work grows with the square of a segment's length, and has to stay within a few microseconds. */
static bool is_tiny(const struct cp_sort_plan *plan, const struct cp_gpu *gpu)
{
    const struct cp_segments *segments = &plan->params.segments;
    const uint64_t one_wave = 32 * (uint64_t)gpu->multiprocessors;
    const uint64_t most = cp_min(2 * one_wave, (gpu->shared_per_block - CP_TINY_RESERVED) / sizeof(uint64_t));
    const bool has_long = segments->max_length < segments->items && segments->max_length > one_wave / 2;
    return segments->items <= most && segments->count <= most && !has_long &&
           segments->items * mean_length(plan) <= one_wave * one_wave / 4;
}

/* Each of the small kernel's blocks reads all offsets, and the whole of the segments that it has a share of. It saves
 * launches, except on rows that fit on chip, and it moves wide values with more warps than teams do. The
 * fractions are where an H100 breaks even. */
static bool is_small(const struct cp_sort_plan *plan, const struct cp_gpu *gpu)
{
    const struct cp_segments *segments = &plan->params.segments;
    const uint64_t most = (uint64_t)CP_SMALL_SHARE * gpu->multiprocessors;
    if (segments->items > most || segments->count > most)
        return false;
    if (plan->value_bytes > 8)
        return true;
    if (plan->params.rows_unlisted && segments->row_length <= CP_LONGEST_PIECE)
        return segments->row_length >= CP_PIECE_UNIT / 4 && segments->items <= most / (plan->value_bytes ? 2 : 6);
    return segments->items * mean_length(plan) <= most * most / 6;
}

/* Fewer items in a thread waste less on short segments; more need fewer shuffles on longer ones. */
static unsigned choose_short_items(const struct cp_sort_plan *plan)
{
    const struct cp_segments *segments = &plan->params.segments;
    const bool has_offsets = segments->layout == CP_OFFSETS;
    const uint64_t most_items = plan->params.key_bytes == 8 ? 16 : 32, mean = mean_length(plan);
    const bool all_fit = segments->max_length <= 32 * most_items;
    if (mean > CP_PIECE_UNIT / 2 || (!all_fit && (!has_offsets || segments->count <= FEW_SEGMENTS)))
        return 0;
    uint64_t items = mean <= (has_offsets ? 6 : 8) ? 8 : mean <= (plan->value_bytes ? 160 : 48) ? 16 : most_items;
    while (all_fit && segments->max_length > 32 * items)
        items *= 2;
    return (unsigned)items;
}

/* One or two digits are as many passes, whatever the keys. Two pay only where samples would ask for many buckets too,
 * which is sooner for floats, as their keys are uneven. */
static unsigned count_digit_passes(const struct cp_sort_plan *plan)
{
    const struct cp_sort_params *params = &plan->params;
    const int bits = __builtin_popcountll(params->order.mask);
    const uint64_t least_mean = params->key_bytes > 2 ? 1 << 21 : params->order.infinity ? 1 << 14 : 1 << 16;
    return bits <= DIGIT_BITS ? 1 : bits <= 2 * DIGIT_BITS && mean_length(plan) >= least_mean ? 2 : 0;
}

/* A merge searches a segment's other chunks for each of its items, which has to take less than three more launches.
 * Long chunks need fewer searches, but take longer to sort. Many segments of unknown lengths are seldom long. One
 * digit's pass is quicker than sorting the chunks. */
static unsigned choose_chunk_length(const struct cp_sort_plan *plan, const struct cp_gpu *gpu)
{
    const struct cp_segments *segments = &plan->params.segments;
    const unsigned longest = plan->params.team_length, shortest = CP_LONGEST_PIECE / 2;
    if (count_digit_passes(plan) == 1 && mean_length(plan) > longest)
        return 0;
    const uint64_t searches = 16384 / cp_word_bytes(&plan->params) * (uint64_t)gpu->multiprocessors;
    if (segments->items <= searches / 2 / ((segments->max_length - 1) / shortest))
        return shortest;
    const uint64_t odds = segments->max_length < segments->items ? 1 : cp_min(cp_divide_up(segments->count, 2), 8);
    return segments->items <= odds * searches / ((segments->max_length - 1) / longest) ? longest : 0;
}

/* Positions travel in the stead of wide values, which then move once. The more splits, the sooner that pays. */
static bool gathering_pays(const struct cp_sort_plan *plan)
{
    const unsigned passes = count_digit_passes(plan);
    const bool mostly_splits = mean_length(plan) > plan->params.team_length;
    const uint64_t least_bytes = !mostly_splits || passes == 2 ? LEAST_WIDE : passes == 1 ? UINT64_MAX : 16;
    return plan->value_bytes >= least_bytes && plan->params.segments.items < UINT32_MAX;
}

/* Values that are not in place can go straight to their places, which is quicker from two sectors on. A query for
 * workspace has no arrays, so it counts as in place. */
static bool permuting_pays(const struct cp_job *job)
{
    const bool in_place = job->values_in == job->values_out;
    return job->segments.items && job->value_size >= LEAST_WIDE && (in_place || job->value_size < 2 * CP_SECTOR_BYTES);
}

static void sort_positions(struct cp_sort_plan *plan, unsigned position_bytes)
{
    plan->gathered_bytes = plan->value_bytes;
    plan->value_bytes = position_bytes;
    plan->params.is_argsort = plan->params.global_indices = true;
}

/* Enough that the last level's pieces can be four times their mean and still fit a team. */
static unsigned count_levels(const struct cp_sort_plan *plan)
{
    const struct cp_sort_params *params = &plan->params;
    const struct cp_segments *segments = &params->segments;
    const uint64_t safe_piece = params->team_length / 4;
    unsigned levels = 1;
    for (uint64_t rest = cp_divide_up(segments->max_length, params->most_buckets * safe_piece); rest > 1; levels++)
        rest = cp_divide_up(rest, params->most_buckets / 2);
    /* A spare level, nearly always empty, lets the one before it aim at long pieces. It pays on long segments. */
    if (segments->items >> 23 && mean_length(plan) > params->aimed_buckets * safe_piece)
        levels++;
    return (unsigned)cp_min(levels, CP_MOST_LEVELS);
}

static void plan_splitting(struct cp_sort_plan *plan, const struct cp_gpu *gpu)
{
    struct cp_sort_params *params = &plan->params;

    /* Small inputs get small tiles, for more multiprocessors, while one level still splits them finely enough. */
    unsigned threads = (unsigned)cp_max(LEAST_SPLIT_BLOCK, params->digit_buckets);
    while (threads < CP_SPLIT_BLOCK && threads * (params->team_length / 4) < params->segments.items &&
           cp_scatter_shared_bytes(2 * threads, cp_word_bytes(params), most_slot_bytes(plan)) <= gpu->shared_per_block)
        threads *= 2;
    params->tile_length = threads * CP_SPLIT_ITEMS;
    params->most_buckets = (uint32_t)cp_min(threads, params->key_bytes == 1 ? 256 : threads);

    /* Pieces all but fill a team: a small one until the GPU is full. */
    params->aimed_piece = (plan->fills_gpu ? params->team_length / 2 : CP_PIECE_UNIT) * 15 / 16;
    params->aimed_buckets = threads / 8;
    params->aimed_part = params->aimed_piece * threads / 3;
    /* A bucket takes about 50 bytes of tables and lists, which must stay small beside its items. */
    params->least_piece = (uint32_t)cp_max(256, 1024 / (params->key_bytes + cp_min(plan->value_bytes, 4)));
    params->levels = plan->digit_passes ? 1 : count_levels(plan);
}

/* Whether the workspace is at most a quarter more than a copy of the arrays. */
static bool is_frugal(struct cp_sort_plan plan)
{
    return cp_sort_lay_out(&plan, NULL) <= cp_array_bytes(&plan) / 4 * 5 + SMALL_WORKSPACE;
}

/* Every part has all of a digit's buckets, so their tables can be too large. */
static bool try_digits(struct cp_sort_plan *plan, const struct cp_gpu *gpu)
{
    struct cp_sort_plan tried = *plan;
    tried.digit_passes = count_digit_passes(plan);
    if (!tried.digit_passes)
        return false;
    tried.params.digit_buckets =
        1U << cp_divide_up((unsigned)__builtin_popcountll(plan->params.order.mask), tried.digit_passes);
    tried.writes_from_counts = plan->params.are_bare && plan->params.key_bytes == 1;
    /* If there is room for every segment to be a part, teams would only add a launch. */
    tried.params.has_teams = mean_length(plan) < plan->params.team_length;
    plan_splitting(&tried, gpu);
    if (!is_frugal(tried))
        return false;
    *plan = tried;
    return true;
}

struct cp_sort_plan cp_sort_plan_make(const struct cp_gpu *gpu, const struct cp_job *job)
{
    const struct cp_segments *segments = &job->segments;
    struct cp_sort_plan plan = {
        .params = {.segments = *segments,
                   .order = job->order,
                   .key_bytes = cp_type_of(job->in_type).size,
                   .is_argsort = job->task == CP_ARGSORT,
                   .drops_keys = job->task == CP_ARGSORT,
                   .wide_offsets = cp_type_of((int)segments->type).size == 8,
                   .rows_unlisted = segments->layout == CP_WHOLE || segments->layout == CP_ROWS},
        .value_bytes = job->task == CP_ARGSORT ? cp_type_of(job->out_type).size : job->value_size};
    struct cp_sort_params *params = &plan.params;
    params->are_bare = !plan.value_bytes && (unsigned)__builtin_popcountll(job->order.mask) == 8 * params->key_bytes;
    if (!segments->count || (params->rows_unlisted && !segments->items))
        return plan;
    const bool may_copy = cp_array_bytes(&plan) <= SMALL_WORKSPACE || segments->max_length > CP_LONGEST_PIECE;
    plan.is_tiny = may_copy && is_tiny(&plan, gpu);
    plan.is_small = may_copy && !plan.is_tiny && is_small(&plan, gpu);
    if (plan.is_tiny || plan.is_small) {
        plan.copies_back = cp_array_bytes(&plan) <= MOST_COPIED_BACK;
        return plan;
    }

    plan.checks_segments = !params->rows_unlisted;
    params->plan_rows = segments->count >> 18 ? CP_PLAN_ITEMS : 1;
    plan.short_items = choose_short_items(&plan);
    params->short_length = 32 * plan.short_items;
    params->has_teams = segments->max_length > params->short_length;

    params->team_length = CP_LONGEST_PIECE;
    while (cp_team_shared_bytes(params->team_length, most_slot_bytes(&plan)) > gpu->shared_per_block)
        params->team_length /= 2;
    plan.fills_gpu = segments->items > (uint64_t)gpu->multiprocessors * params->team_length;
    if (segments->max_length <= params->team_length) {
        plan.permutes = permuting_pays(job);
        if (plan.permutes)
            sort_positions(&plan, sizeof(uint16_t));
        return plan;
    }

    params->chunk_length = choose_chunk_length(&plan, gpu);
    if (params->chunk_length)
        return plan;

    if (gathering_pays(&plan))
        sort_positions(&plan, sizeof(uint32_t));
    if (!try_digits(&plan, gpu))
        plan_splitting(&plan, gpu);
    return plan;
}
