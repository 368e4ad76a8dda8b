/* One level of an MSD radix sort: splits a long subarray into buckets, stably, by a histogram and a scatter. Keys are
 * counted in fine bins across their own range, and neighbouring bins are joined into buckets of even size. A bucket is
 * thus either a small fraction of the subarray, or one bin, whose keys differ in at least 9 fewer bits: no keys make
 * the recursion deep. */
#include "host/sort/sort.h"

enum {
    BUCKET_LEAST = 256, /* a shorter bucket would spend more on setting up its leaf than on sorting */
    GROUP = 32          /* keys that are tested at once for lying in one bin: a few vectors */
};

struct split {
    const struct cp_sort *sort;
    struct cp_sort_worker *workers;
    unsigned stripes; /* each is read by one thread, in order */
    const struct cp_subarray *subarray;
    bool falls; /* the keys only need turning round */
    uint64_t least;
    unsigned shift;
    size_t bins;
    struct cp_items to;
    size_t *bounds; /* of the buckets */
};

static size_t stripe_begin(const struct split *split, size_t stripe)
{
    return cp_min(split->subarray->count, stripe * (cp_divide_up(split->subarray->count, split->stripes)));
}

static void survey_stripe(void *context, size_t stripe, [[maybe_unused]] unsigned thread)
{
    const struct split *split = context;
    const struct cp_sort *sort = split->sort;
    struct cp_sort_worker *worker = &split->workers[stripe];
    const size_t end = stripe_begin(split, stripe + 1);
    worker->least = UINT64_MAX;
    worker->greatest = 0;
    worker->ascends = worker->falls = true;
    for (size_t at = stripe_begin(split, stripe); at < end; at += CP_SPLIT_BLOCK) {
        /* With the key before the block, to see the order across its edge. */
        const size_t first = at ? at - 1 : 0, count = cp_min(at + CP_SPLIT_BLOCK, end) - first;
        const struct cp_range range =
            cp_sort_load_ordinals(sort, worker, cp_items_at(sort, split->subarray->from, first).keys, count);
        worker->least = cp_min(worker->least, range.least.u64);
        worker->greatest = cp_max(worker->greatest, range.greatest.u64);
        worker->ascends = worker->ascends && sort->kernels->ascends(worker->ordinals, sort->key_size, count);
        worker->falls = worker->falls && cp_sort_ordinals_fall(sort, worker, count);
    }
}

static void copy_stripe_home(void *context, size_t stripe, [[maybe_unused]] unsigned thread)
{
    const struct split *split = context;
    cp_copy_home(split->sort, split->subarray, stripe_begin(split, stripe), stripe_begin(split, stripe + 1));
}

/* Leaves the bins of a block's keys in worker->words. */
static void load_bins(const struct split *split, struct cp_sort_worker *worker, size_t begin, size_t count)
{
    const struct cp_sort *sort = split->sort;
    sort->kernels->ordinals(worker->ordinals, cp_items_at(sort, split->subarray->from, begin).keys, sort->key_size,
                            sort->order, count);
    sort->kernels->digits(worker->words, worker->ordinals, sort->key_size, split->least, split->shift, count);
}

/* Bounds on a group's bins, from the bits that all have and that any has. Counting the same bin again and again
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

static void count_stripe(void *context, size_t stripe, [[maybe_unused]] unsigned thread)
{
    const struct split *split = context;
    struct cp_sort_worker *worker = &split->workers[stripe];
    const size_t end = stripe_begin(split, stripe + 1);
    memset(worker->counts, 0, split->bins * sizeof *worker->counts);
    for (size_t at = stripe_begin(split, stripe); at < end; at += CP_SPLIT_BLOCK) {
        const size_t count = cp_min(CP_SPLIT_BLOCK, end - at);
        load_bins(split, worker, at, count);
        count_block(worker->counts, worker->words, count);
    }
}

/* A counting sort: where each bin has one key, and the keys carry nothing, the counts alone give the result. */
static void fill_stripe(void *context, size_t stripe, [[maybe_unused]] unsigned thread)
{
    const struct split *split = context;
    const struct cp_sort *sort = split->sort;
    const size_t end = stripe_begin(split, stripe + 1);
    for (size_t bin = 0, bin_end = 0, at = stripe_begin(split, stripe); at < end; bin++) {
        for (unsigned counter = 0; counter < split->stripes; counter++)
            bin_end += split->workers[counter].counts[bin];
        if (bin_end <= at)
            continue;
        const uint64_t key = (split->least + bin) ^ sort->order->invert ^ sort->order->sign;
        cp_fill(cp_items_at(sort, split->subarray->home, at).keys, sort->key_size, key, cp_min(bin_end, end) - at);
        at = bin_end;
    }
}

/* Joins bins into buckets, and gives each stripe its position in each. Returns how many there are: any two neighbours
 * hold more than `target` items between them. */
static size_t plan_buckets(struct split *split)
{
    struct cp_sort_worker *workers = split->workers;
    const size_t target =
        cp_max(BUCKET_LEAST, (size_t)1 << cp_bit_length((split->subarray->count - 1) / CP_SPLIT_WAYS));
    size_t buckets = 0, position = 0;
    for (size_t bin = 0; bin < split->bins; buckets++) {
        const size_t first = bin;
        for (size_t size = 0; bin < split->bins; bin++) {
            size_t count = 0;
            for (unsigned stripe = 0; stripe < split->stripes; stripe++)
                count += workers[stripe].counts[bin];
            if (size + count > target && size)
                break;
            size += count;
            workers->bucket_of[bin] = (uint16_t)buckets;
        }
        split->bounds[buckets] = position;
        for (unsigned stripe = 0; stripe < split->stripes; stripe++) {
            workers[stripe].cursors[buckets] = position;
            for (size_t i = first; i < bin; i++)
                position += workers[stripe].counts[i];
        }
    }
    split->bounds[buckets] = position;
    return buckets;
}

static void find_targets(const struct split *split, struct cp_sort_worker *worker, size_t count)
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
                worker->targets[at + i] = first + i;
            continue;
        }
#pragma GCC unroll 8
        for (size_t i = at; i < at + GROUP; i++)
            worker->targets[i] = worker->cursors[bucket_of[worker->words[i]]]++;
    }
    for (; at < count; at++)
        worker->targets[at] = worker->cursors[bucket_of[worker->words[at]]]++;
}

static void scatter_stripe(void *context, size_t stripe, [[maybe_unused]] unsigned thread)
{
    const struct split *split = context;
    const struct cp_sort *sort = split->sort;
    struct cp_sort_worker *worker = &split->workers[stripe];
    const size_t end = stripe_begin(split, stripe + 1), last = split->subarray->count - 1;
    for (size_t at = stripe_begin(split, stripe); at < end; at += CP_SPLIT_BLOCK) {
        const size_t count = cp_min(CP_SPLIT_BLOCK, end - at);
        if (split->falls) {
#pragma omp simd
            for (size_t i = 0; i < count; i++)
                worker->targets[i] = last - at - i;
        } else {
            load_bins(split, worker, at, count);
            find_targets(split, worker, count);
        }
        struct cp_items from = cp_items_at(sort, split->subarray->from, at);
        if (sort->makes_indices && !from.values) {
            from.values = (char *)worker->ordinals;
            cp_put_indices(from.values, sort->value_size, split->subarray->first_index + at, nullptr, count);
        }
        cp_scatter_to_buckets(split->to.keys, from.keys, sort->key_size, worker->targets, count);
        if (sort->value_size)
            cp_scatter_to_buckets(split->to.values, from.values, sort->value_size, worker->targets, count);
    }
}

/* Whether all threads sort a bucket together, because one alone would finish long after the others. */
static bool is_shared(const struct split *split, size_t bucket)
{
    const size_t count = split->bounds[bucket + 1] - split->bounds[bucket];
    return split->stripes > 1 && count > cp_max(CP_SORT_GRAIN, split->subarray->count / (4 * split->stripes));
}

static void sort_bucket(const struct split *split, size_t bucket, struct cp_sort_worker *workers, unsigned threads)
{
    const struct cp_sort *sort = split->sort;
    const size_t begin = split->bounds[bucket];
    const struct cp_subarray subarray = {.from = cp_items_at(sort, split->to, begin),
                                         .home = cp_items_at(sort, split->subarray->home, begin),
                                         .spare = cp_items_at(sort, split->subarray->spare, begin),
                                         .count = split->bounds[bucket + 1] - begin,
                                         .depth = split->subarray->depth + 1};
    cp_sort_subarray(sort, workers, threads, &subarray);
}

static void sort_own_bucket(void *context, size_t bucket, unsigned thread)
{
    const struct split *split = context;
    if (!is_shared(split, bucket))
        sort_bucket(split, bucket, &split->workers[thread], 1);
}

static void split_subarray(const struct cp_sort *sort, struct cp_sort_worker *workers, unsigned threads,
                           const struct cp_subarray *subarray)
{
    struct split split;
    split.sort = sort;
    split.workers = workers;
    split.stripes = (unsigned)cp_min(threads, cp_divide_up(subarray->count, CP_SORT_GRAIN));
    split.subarray = subarray;
    cp_team_for(split.stripes, split.stripes, survey_stripe, &split);
    uint64_t least = UINT64_MAX, greatest = 0;
    bool ascends = true;
    split.falls = true;
    for (unsigned stripe = 0; stripe < split.stripes; stripe++) {
        least = cp_min(least, workers[stripe].least);
        greatest = cp_max(greatest, workers[stripe].greatest);
        ascends &= workers[stripe].ascends;
        split.falls &= workers[stripe].falls;
    }
    split.to = subarray->from.keys == subarray->spare.keys ? subarray->home : subarray->spare;
    const struct cp_subarray turned = {.from = split.to, .home = subarray->home, .count = subarray->count};
    if (split.falls) {
        cp_team_for(split.stripes, split.stripes, scatter_stripe, &split);
        split.subarray = &turned;
    }
    if (ascends || split.falls) {
        cp_team_for(split.stripes, split.stripes, copy_stripe_home, &split);
        return;
    }

    split.bounds = workers->bounds[subarray->depth];
    split.least = least;
    split.shift = cp_digit_shift(least, greatest, cp_split_bits(subarray->count / split.stripes));
    split.bins = ((greatest - least) >> split.shift) + 1;
    cp_team_for(split.stripes, split.stripes, count_stripe, &split);
    if (!split.shift && cp_sorts_bare_integers(sort)) {
        cp_team_for(split.stripes, split.stripes, fill_stripe, &split);
        return;
    }
    const size_t buckets = plan_buckets(&split);
    cp_team_for(split.stripes, split.stripes, scatter_stripe, &split);
    cp_team_for(split.stripes, buckets, sort_own_bucket, &split);
    for (size_t bucket = 0; bucket < buckets; bucket++)
        if (is_shared(&split, bucket))
            sort_bucket(&split, bucket, workers, threads);
}

void cp_sort_subarray(const struct cp_sort *sort, struct cp_sort_worker *workers, unsigned threads,
                      const struct cp_subarray *subarray)
{
    const bool is_alone = threads == 1 || subarray->count <= CP_SORT_GRAIN;
    if (is_alone && cp_try_quicksort(sort, workers, subarray))
        return;
    if (subarray->count > CP_LEAF_ITEMS)
        split_subarray(sort, workers, threads, subarray);
    else if (subarray->count)
        cp_sort_leaf(sort, workers, subarray, nullptr, false);
}
