/* Splits a long piece into buckets, stably. Keys are counted in fine bins across their own range, and neighbouring bins
 * are joined into buckets of even size. A bucket is thus either a small share of the piece, or one bin, whose keys
 * differ in at least 9 fewer bits: no keys make the recursion deep. */
#include "host/sort.h"

enum { BUCKET_LEAST = 256, GROUP = 32 };

struct split {
    const struct cp_sort *sort;
    struct cp_sort_worker *workers;
    unsigned parts; /* each is read by one thread, in order */
    const struct cp_piece *piece;
    bool falls; /* the keys only need turning round */
    uint64_t least;
    unsigned shift;
    size_t bins;
    struct cp_items to;
    size_t *bounds; /* of the buckets */
};

static size_t part_begin(const struct split *split, size_t part)
{
    return cp_min(split->piece->count, part * (cp_divide_up(split->piece->count, split->parts)));
}

static void survey_part(void *context, size_t part, unsigned thread)
{
    (void)thread;
    const struct split *split = context;
    const struct cp_sort *sort = split->sort;
    struct cp_sort_worker *worker = &split->workers[part];
    const size_t end = part_begin(split, part + 1);
    worker->least = UINT64_MAX;
    worker->greatest = 0;
    worker->ascends = worker->falls = true;
    for (size_t at = part_begin(split, part); at < end; at += CP_SPLIT_BLOCK) {
        /* With the key before the block, to see the order across its edge. */
        const size_t first = at ? at - 1 : 0, count = cp_min(at + CP_SPLIT_BLOCK, end) - first;
        const struct cp_range range =
            cp_sort_load_ordinals(sort, worker, cp_items_at(sort, split->piece->from, first).keys, count);
        worker->least = cp_min(worker->least, range.least.u64);
        worker->greatest = cp_max(worker->greatest, range.greatest.u64);
        worker->ascends = worker->ascends && sort->kernels->ascends(worker->ordinals, sort->key_size, count);
        worker->falls = worker->falls && cp_sort_ordinals_fall(sort, worker, count);
    }
}

static void copy_part_home(void *context, size_t part, unsigned thread)
{
    (void)thread;
    const struct split *split = context;
    cp_copy_home(split->sort, split->piece, part_begin(split, part), part_begin(split, part + 1));
}

/* Leaves the bins of a block's keys in worker->words. */
static void load_bins(const struct split *split, struct cp_sort_worker *worker, size_t begin, size_t count)
{
    const struct cp_sort *sort = split->sort;
    sort->kernels->ordinals(worker->ordinals, cp_items_at(sort, split->piece->from, begin).keys, sort->key_size,
                            sort->order, count);
    sort->kernels->digits(worker->words, worker->ordinals, sort->key_size, split->least, split->shift, count);
}

/* Bounds on a group's bins, from the bits that all have and that any has. Counting the same place again and again
 * is slow, and keys that are mostly equal or nearly in order would do so. */
static void bound_group(const uint32_t *bins, uint32_t *low, uint32_t *high)
{
    uint32_t all = UINT32_MAX, any = 0;
#pragma omp simd reduction(& : all) reduction(| : any)
    for (size_t i = 0; i < GROUP; i++) {
        all &= bins[i];
        any |= bins[i];
    }
    *low = all;
    *high = any;
}

static void count_block(size_t *counts, const uint32_t *bins, size_t count)
{
    size_t at = 0;
    for (uint32_t low, high; at + GROUP <= count; at += GROUP) {
        bound_group(bins + at, &low, &high);
        if (low == high) {
            counts[low] += GROUP;
            continue;
        }
#pragma GCC unroll 8
        for (size_t i = at; i < at + GROUP; i++)
            counts[bins[i]]++;
    }
    for (; at < count; at++)
        counts[bins[at]]++;
}

static void count_part(void *context, size_t part, unsigned thread)
{
    (void)thread;
    const struct split *split = context;
    struct cp_sort_worker *worker = &split->workers[part];
    const size_t end = part_begin(split, part + 1);
    memset(worker->counts, 0, split->bins * sizeof *worker->counts);
    for (size_t at = part_begin(split, part); at < end; at += CP_SPLIT_BLOCK) {
        const size_t count = cp_min(CP_SPLIT_BLOCK, end - at);
        load_bins(split, worker, at, count);
        count_block(worker->counts, worker->words, count);
    }
}

/* Joins bins into buckets, and gives each part its place in each. Returns how many there are: any two neighbours hold
 * more than `target` items between them. */
static size_t plan_buckets(struct split *split)
{
    struct cp_sort_worker *workers = split->workers;
    const size_t target = cp_max(BUCKET_LEAST, (size_t)1 << cp_bit_length((split->piece->count - 1) / CP_SPLIT_WAYS));
    size_t buckets = 0, place = 0;
    for (size_t bin = 0; bin < split->bins; buckets++) {
        const size_t first = bin;
        for (size_t size = 0; bin < split->bins; bin++) {
            size_t count = 0;
            for (unsigned part = 0; part < split->parts; part++)
                count += workers[part].counts[bin];
            if (size + count > target && size)
                break;
            size += count;
            workers->bucket_of[bin] = (uint16_t)buckets;
        }
        split->bounds[buckets] = place;
        for (unsigned part = 0; part < split->parts; part++) {
            workers[part].cursors[buckets] = place;
            for (size_t i = first; i < bin; i++)
                place += workers[part].counts[i];
        }
    }
    split->bounds[buckets] = place;
    return buckets;
}

static void place_block(const struct split *split, struct cp_sort_worker *worker, size_t count)
{
    const uint16_t *bucket_of = split->workers->bucket_of;
    size_t at = 0;
    for (uint32_t low, high; at + GROUP <= count; at += GROUP) {
        bound_group(worker->words + at, &low, &high);
        if (high < split->bins && bucket_of[low] == bucket_of[high]) {
            const size_t first = worker->cursors[bucket_of[low]];
            worker->cursors[bucket_of[low]] += GROUP;
#pragma omp simd
            for (size_t i = 0; i < GROUP; i++)
                worker->places[at + i] = first + i;
            continue;
        }
#pragma GCC unroll 8
        for (size_t i = at; i < at + GROUP; i++)
            worker->places[i] = worker->cursors[bucket_of[worker->words[i]]]++;
    }
    for (; at < count; at++)
        worker->places[at] = worker->cursors[bucket_of[worker->words[at]]]++;
}

static void move_part(void *context, size_t part, unsigned thread)
{
    (void)thread;
    const struct split *split = context;
    const struct cp_sort *sort = split->sort;
    struct cp_sort_worker *worker = &split->workers[part];
    const size_t end = part_begin(split, part + 1), last = split->piece->count - 1;
    for (size_t at = part_begin(split, part); at < end; at += CP_SPLIT_BLOCK) {
        const size_t count = cp_min(CP_SPLIT_BLOCK, end - at);
        if (split->falls) {
#pragma omp simd
            for (size_t i = 0; i < count; i++)
                worker->places[i] = last - at - i;
        } else {
            load_bins(split, worker, at, count);
            place_block(split, worker, count);
        }
        struct cp_items from = cp_items_at(sort, split->piece->from, at);
        if (sort->is_argsort && !from.values) {
            from.values = (char *)worker->ordinals;
            cp_put_indices(from.values, sort->value_size, split->piece->first_index + at, NULL, count);
        }
        cp_scatter(split->to.keys, from.keys, sort->key_size, worker->places, count);
        if (sort->value_size)
            cp_scatter(split->to.values, from.values, sort->value_size, worker->places, count);
    }
}

/* Whether all threads sort a bucket together, because one alone would finish long after the others. */
static bool is_shared(const struct split *split, size_t bucket)
{
    const size_t count = split->bounds[bucket + 1] - split->bounds[bucket];
    return split->parts > 1 && count > cp_max(CP_SORT_SHARE, split->piece->count / (4 * split->parts));
}

static void sort_bucket(const struct split *split, size_t bucket, struct cp_sort_worker *workers, unsigned threads)
{
    const struct cp_sort *sort = split->sort;
    const size_t begin = split->bounds[bucket];
    const struct cp_piece piece = {.from = cp_items_at(sort, split->to, begin),
                                   .home = cp_items_at(sort, split->piece->home, begin),
                                   .spare = cp_items_at(sort, split->piece->spare, begin),
                                   .count = split->bounds[bucket + 1] - begin,
                                   .depth = split->piece->depth + 1};
    cp_sort_piece(sort, workers, threads, &piece);
}

static void sort_own_bucket(void *context, size_t bucket, unsigned thread)
{
    const struct split *split = context;
    if (!is_shared(split, bucket))
        sort_bucket(split, bucket, &split->workers[thread], 1);
}

static void split_piece(const struct cp_sort *sort, struct cp_sort_worker *workers, unsigned threads,
                        const struct cp_piece *piece)
{
    struct split split;
    split.sort = sort;
    split.workers = workers;
    split.parts = (unsigned)cp_min(threads, cp_divide_up(piece->count, CP_SORT_SHARE));
    split.piece = piece;
    cp_team_for(split.parts, split.parts, survey_part, &split);
    uint64_t least = UINT64_MAX, greatest = 0;
    bool ascends = true;
    split.falls = true;
    for (unsigned part = 0; part < split.parts; part++) {
        least = cp_min(least, workers[part].least);
        greatest = cp_max(greatest, workers[part].greatest);
        ascends &= workers[part].ascends;
        split.falls &= workers[part].falls;
    }
    split.to = piece->from.keys == piece->spare.keys ? piece->home : piece->spare;
    const struct cp_piece turned = {.from = split.to, .home = piece->home, .count = piece->count};
    if (split.falls) {
        cp_team_for(split.parts, split.parts, move_part, &split);
        split.piece = &turned;
    }
    if (ascends || split.falls) {
        cp_team_for(split.parts, split.parts, copy_part_home, &split);
        return;
    }

    split.bounds = workers->bounds[piece->depth];
    split.least = least;
    split.shift =
        cp_digit_shift(least, greatest, (unsigned)cp_min(CP_SPLIT_BITS, cp_bit_length(piece->count / split.parts) - 4));
    split.bins = ((greatest - least) >> split.shift) + 1;
    cp_team_for(split.parts, split.parts, count_part, &split);
    const size_t buckets = plan_buckets(&split);
    cp_team_for(split.parts, split.parts, move_part, &split);
    cp_team_for(split.parts, buckets, sort_own_bucket, &split);
    for (size_t bucket = 0; bucket < buckets; bucket++)
        if (is_shared(&split, bucket))
            sort_bucket(&split, bucket, workers, threads);
}

void cp_sort_piece(const struct cp_sort *sort, struct cp_sort_worker *workers, unsigned threads,
                   const struct cp_piece *piece)
{
    if (piece->count > CP_LEAF_ITEMS)
        split_piece(sort, workers, threads, piece);
    else if (piece->count)
        cp_sort_leaf(sort, workers, piece, NULL, false);
}
