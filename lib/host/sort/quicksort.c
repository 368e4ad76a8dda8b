/* Where keys carry nothing and those that tie are equal, no order is more stable than another. A key with some bits
 * flipped is then the network's whole word, and a quicksort cuts them down to leaves: it moves a vector at a time, and
 * is soon done with keys that repeat. */
#include "host/sort/sort.h"

enum {
    QUICKSORT_MOST = 1 << 22, /* more keys leave the caches, where a split's one pass beats eight partitions */
    SAMPLES = 9,
    PARTITION_LEAST = 256, /* the network sorts fewer keys in the time of three partitions */
    LOPSIDED = 8,          /* a side with less than one in this many keys shows a poor pivot */
    POOR_PIVOTS_MOST = 2   /* in a row; it takes two to set apart a key that is nearly all of them */
};

struct quicksort {
    const struct cp_host_kernels *kernels;
    struct cp_sort_worker *worker;
    struct cp_flips to_words, to_keys;
};

struct part {
    const uint32_t *keys;
    uint32_t *to, *next; /* partitions write to these in turn */
    uint32_t *home;
    size_t count;
    uint32_t floor, ceiling; /* no key's word lies beyond these */
};

struct sample {
    uint32_t words[SAMPLES];
};

static struct sample sample_of(const struct quicksort *quicksort, const struct part *part)
{
    const size_t step = part->count / SAMPLES;
    struct sample sample;
    for (size_t i = 0; i < SAMPLES; i++)
        sample.words[i] = cp_flip(quicksort->to_words, part->keys[i * step + step / 2]);
    return sample;
}

static uint32_t median(uint32_t a, uint32_t b, uint32_t c)
{
    return (uint32_t)cp_max(cp_min(a, b), cp_min(cp_max(a, b), c));
}

/* Tukey's ninther: the median of three medians of three. */
static uint32_t ninther(const struct sample *sample)
{
    const uint32_t *w = sample->words;
    return median(median(w[0], w[3], w[6]), median(w[1], w[4], w[7]), median(w[2], w[5], w[8]));
}

static unsigned occurrences(const struct sample *sample, uint32_t word)
{
    unsigned count = 0;
    for (size_t i = 0; i < SAMPLES; i++)
        count += sample->words[i] == word;
    return count;
}

static bool is_monotone(const struct sample *sample)
{
    bool rises = false, falls = false;
    for (size_t i = 1; i < SAMPLES; i++) {
        rises |= sample->words[i - 1] < sample->words[i];
        falls |= sample->words[i - 1] > sample->words[i];
    }
    return rises != falls;
}

/* Whether a split would likely have a bin for each key, and so only count them. */
static bool is_narrow(const struct sample *sample, size_t count)
{
    uint64_t least = UINT32_MAX, greatest = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        least = cp_min(least, sample->words[i]);
        greatest = cp_max(greatest, sample->words[i]);
    }
    return count > CP_LEAF_ITEMS && least < greatest && !cp_digit_shift(least, greatest, cp_split_bits(count));
}

static struct part side_of(const struct part *part, size_t begin, size_t end, uint32_t floor, uint32_t ceiling)
{
    return (struct part){part->to + begin, part->next + begin, part->to + begin, part->home + begin, end - begin, floor,
                         ceiling};
}

static void sort_leaf(const struct quicksort *quicksort, const struct part *part)
{
    struct cp_sort_worker *worker = quicksort->worker;
    quicksort->kernels->flip(worker->words, part->keys, quicksort->to_words, part->count);
    quicksort->kernels->network(worker->order, worker->words, part->count);
    quicksort->kernels->flip(part->home, worker->order, quicksort->to_keys, part->count);
}

/* It calls itself for the shorter side alone, which keeps the stack shallow. */
static void sort_part(const struct quicksort *quicksort, struct part part)
{
    for (unsigned poor_pivots = 0; part.floor < part.ceiling && part.count > PARTITION_LEAST;) {
        const struct sample sample = sample_of(quicksort, &part);
        uint32_t pivot = ninther(&sample);
        const unsigned repeats = occurrences(&sample, pivot);
        if (repeats == SAMPLES && !memcmp(part.keys, part.keys + 1, (part.count - 1) * sizeof *part.keys)) {
            part.floor = part.ceiling = pivot;
            break;
        }
        /* Even a leaf is sooner partitioned if it has only a few different keys. */
        if (part.count <= CP_LEAF_ITEMS && repeats == 1)
            break;
        /* Halving the range bounds the depth, so no keys cost quadratic time. A pivot just below the ceiling sets apart
         * the keys that equal it. */
        if (poor_pivots >= POOR_PIVOTS_MOST)
            pivot = part.floor + (part.ceiling - part.floor) / 2;
        else if (pivot == part.ceiling)
            pivot--;
        const size_t lows = quicksort->kernels->partition(part.to, part.keys, quicksort->to_words, pivot, part.count);
        const struct part low = side_of(&part, 0, lows, part.floor, pivot),
                          high = side_of(&part, lows, part.count, pivot + 1, part.ceiling);
        poor_pivots = cp_min(low.count, high.count) < part.count / LOPSIDED ? poor_pivots + 1 : 0;
        sort_part(quicksort, low.count < high.count ? low : high);
        part = low.count < high.count ? high : low;
    }
    if (part.floor == part.ceiling)
        cp_fill(part.home, sizeof *part.home, cp_flip(quicksort->to_keys, part.floor), part.count);
    else if (part.count)
        sort_leaf(quicksort, &part);
}

bool cp_try_quicksort(const struct cp_sort *sort, struct cp_sort_worker *worker, const struct cp_subarray *subarray)
{
    const size_t count = subarray->count;
    if (sort->key_size != 4 || sort->value_size || count < SAMPLES || count > QUICKSORT_MOST)
        return false;
    const struct cudaprims_key_order *order = sort->order;
    const uint32_t if_negative = order->infinity ? INT32_MAX : 0;
    const uint32_t always = (uint32_t)order->sign ^ (order->invert ? UINT32_MAX : 0);
    const struct quicksort quicksort = {sort->kernels, worker, {0, if_negative, always}, {always, if_negative, 0}};

    uint32_t *keys = (uint32_t *)subarray->from.keys, *home = (uint32_t *)subarray->home.keys;
    uint32_t *spare = count > CP_LEAF_ITEMS ? (uint32_t *)subarray->spare.keys : worker->reordered;
    const struct part part = {keys,      keys == spare ? home : spare, keys == spare ? spare : home, home, count, 0,
                              UINT32_MAX};
    const struct sample sample = sample_of(&quicksort, &part);
    const bool may_hide_differences = order->infinity || order->mask != UINT32_MAX;
    if (is_monotone(&sample) || (cp_sorts_bare_integers(sort) && is_narrow(&sample, count)) ||
        (may_hide_differences && !sort->kernels->flips_give_order(keys, order, quicksort.to_words, count)))
        return false;
    sort_part(&quicksort, part);
    return true;
}
