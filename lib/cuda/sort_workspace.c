/* Lays out a sort's lists and spare arrays in the workspace, with room for any segments that its sizes allow. */
#include "backend.h"
#include "cuda/sort_plan.h"

struct layout {
    char *start;
    size_t bytes;
};

static void *carve(struct layout *layout, uint64_t count, uint64_t item_bytes)
{
    const size_t before = layout->bytes;
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > SIZE_MAX / 2 || before > SIZE_MAX / 2 - bytes)
        layout->bytes = SIZE_MAX / 2; /* more than any GPU has */
    else
        layout->bytes += cp_divide_up(bytes, CP_SCRATCH_ALIGNMENT) * CP_SCRATCH_ALIGNMENT;
    return layout->start ? layout->start + before : NULL;
}

/* With room to be aligned like one of the caller's. */
static void *carve_spare(struct layout *layout, uint64_t items, uint64_t item_bytes)
{
    void *spare = carve(layout, items, item_bytes);
    carve(layout, 1, CP_VECTOR_BYTES);
    return spare;
}

/* The most that all parts of a level have together. */
static uint64_t buckets_of_level(const struct cp_sort_params *params)
{
    return params->digit_buckets ? params->digit_buckets * cp_min(params->segments.count, params->part_room)
                                 : params->segments.items / params->least_piece;
}

uint64_t cp_sort_most_cuts(const struct cp_sort_params *params)
{
    return params->digit_buckets  ? 0
           : params->levels       ? params->levels * buckets_of_level(params)
           : params->chunk_length ? 2 * (params->segments.items / params->chunk_length)
                                  : 0;
}

static void lay_out_pieces(struct cp_sort_params *params, struct layout *layout)
{
    const uint64_t items = params->segments.items, segments = params->segments.count, cuts = cp_sort_most_cuts(params);
    for (unsigned list = 0; list < CP_TEAM_CLASSES; list++) {
        /* All but the first list's pieces are longer than those of the list before. */
        params->piece_room[list] =
            (uint32_t)(list ? cp_min(items / (CP_PIECE_UNIT << (list - 1)), cuts ? items : segments)
                            : cp_min(items / (params->short_length + 1), segments) + cuts);
        params->pieces[list] = carve(layout, params->piece_room[list], sizeof(uint64_t));
    }
}

static void lay_out_tables(struct cp_sort_params *params, struct layout *layout)
{
    const uint64_t whole_tiles = params->segments.items / params->tile_length, parts = params->part_room;
    params->parts[1] = carve(layout, parts, sizeof(struct cp_part));
    params->tiles = carve(layout, whole_tiles + parts, sizeof(struct cp_tile));
    params->bands = carve(layout, whole_tiles / CP_BAND_TILES + parts, sizeof(struct cp_band));

    /* The tables of all whole tiles as if they were one part's, and those of one more tile for each part. */
    const uint64_t most_buckets = params->digit_buckets
                                      ? params->digit_buckets
                                      : cp_min(params->most_buckets, params->segments.max_length / params->least_piece);
    const uint64_t words =
        cp_table_words(most_buckets, whole_tiles) + cp_table_words(buckets_of_level(params), 1) + parts;
    params->pool = carve(layout, words, sizeof(uint64_t));
}

size_t cp_sort_lay_out(struct cp_sort_plan *plan, void *scratch)
{
    struct cp_sort_params *params = &plan->params;
    struct layout layout = {scratch, 0};
    const uint64_t items = params->segments.items;
    const bool has_parts = params->levels || params->chunk_length;

    /* Gathered values are copied, to move in place, when all else but their positions is done with. */
    struct layout copy = layout;
    if (plan->gathered_bytes)
        params->positions = carve(&layout, items, plan->value_bytes);
    if (plan->gathered_bytes && !plan->permutes) {
        copy = layout;
        plan->gathered_copy = carve_spare(&copy, items, plan->gathered_bytes);
    }
    if (params->has_teams && (params->levels || plan->checks_segments))
        lay_out_pieces(params, &layout);
    if (has_parts) {
        params->part_room = (uint32_t)(items / params->team_length);
        params->parts[0] = carve(&layout, params->part_room, sizeof(struct cp_part));
    }
    if (params->levels)
        lay_out_tables(params, &layout);

    if (cp_moves_once(plan) ? !(params->drops_keys && plan->copies_back) : has_parts && !plan->writes_from_counts)
        params->keys[CP_SPARE] = carve_spare(&layout, items, params->key_bytes);
    /* An argsort has no output for keys, which have to move while there are parts. */
    if (params->levels && params->drops_keys && !plan->digit_passes)
        params->keys[CP_OUTPUT] = carve(&layout, items, params->key_bytes);
    if (plan->value_bytes && (cp_moves_once(plan) ? !params->is_argsort || plan->copies_back : has_parts))
        params->values[CP_SPARE] = carve_spare(&layout, items, plan->value_bytes);
    return cp_max(layout.bytes, copy.bytes);
}
