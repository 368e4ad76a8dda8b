/* The host sort. A leaf is sorted in cache by a network; anything longer is first split into buckets by the leading
 * bits in which its keys differ. */
#ifndef CP_HOST_SORT_SORT_H
#define CP_HOST_SORT_SORT_H

#include "carve.h"
#include "host/bounds.h"
#include "host/move.h"

cp_host_needs cp_host_sort_bytes;
cp_host_run cp_host_sort;

enum {
    CP_LEAF_ITEMS = 4096,  /* a position takes 12 bits of the network's 32-bit words, which leaves 20 for the key */
    CP_SORT_GRAIN = 16384, /* items that are worth a thread */
    CP_SPLIT_BLOCK = 1024, /* keys at a time: their ordinals, bins and targets stay in the first-level cache */
    CP_SPLIT_BITS = 13,    /* of the histogram: 32 bins for each bucket, so that buckets can be made even */
    CP_SPLIT_WAYS = 256,   /* more buckets than that are too many to write to at once */
    CP_SPLIT_MOST_BUCKETS = 2 * CP_SPLIT_WAYS + 1,
    /* A split takes 9 bits or more from a bucket's range of keys, or 7 or more from its length. Neither can happen more
     * than 8 times. */
    CP_SPLIT_MOST_DEPTH = 16
};

/* One thread's working memory. Kernels may run a vector past a leaf's end. */
struct cp_sort_worker {
    alignas(64) uint64_t ordinals[CP_LEAF_ITEMS + 16];
    uint32_t words[CP_LEAF_ITEMS + 16];
    uint32_t order[CP_LEAF_ITEMS + 16];
    uint32_t reordered[CP_LEAF_ITEMS + 16];
    char *held; /* a leaf's keys or values, while they are rearranged in place */

    /* Of the stripe of a split that has this worker's number: */
    uint64_t least, greatest;
    bool ascends, falls;
    size_t counts[1 << CP_SPLIT_BITS];
    size_t cursors[CP_SPLIT_MOST_BUCKETS];
    uint64_t targets[CP_SPLIT_BLOCK];
    uint16_t bucket_of[1 << CP_SPLIT_BITS]; /* the first stripe's serves all */

    /* The buckets' bounds at each depth of the recursion, which would overflow a small stack. */
    size_t bounds[CP_SPLIT_MOST_DEPTH][CP_SPLIT_MOST_BUCKETS + 1];
};

struct cp_sort {
    const struct cp_host_kernels *kernels;
    const struct cudaprims_key_order *order;
    size_t key_size;
    size_t value_size;  /* 0 for keys alone; for argsort, the values are the indices */
    bool makes_indices; /* the values are not read, but count the items */
    bool drops_keys;    /* the sorted keys are not wanted */
};

struct cp_items {
    char *keys, *values;
};

/* Items to sort. Splits move them back and forth between `spare` and `home`, where they end. */
struct cp_subarray {
    struct cp_items from, home, spare;
    size_t count;
    uint64_t first_index; /* with made indices, from.values is NULL at first: they count up from here */
    unsigned depth;       /* how many splits it has been through */
};

static inline struct cp_items cp_items_at(const struct cp_sort *sort, struct cp_items items, size_t position)
{
    return (struct cp_items){items.keys + position * sort->key_size,
                             items.values ? items.values + position * sort->value_size : nullptr};
}

static inline unsigned cp_bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* The shift that leaves at most `bits` bits of any ordinal's distance from the least. */
static inline unsigned cp_digit_shift(uint64_t least, uint64_t greatest, unsigned bits)
{
    return (unsigned)cp_max(cp_bit_length(greatest - least), bits) - bits;
}

/* Of the histogram of so many keys: a bin is worth its upkeep from about 16 keys. */
static inline unsigned cp_split_bits(size_t count)
{
    return (unsigned)cp_min(CP_SPLIT_BITS, cp_bit_length(count) - 4);
}

/* Whether an ordinal tells all of its item. */
static inline bool cp_sorts_bare_integers(const struct cp_sort *sort)
{
    return !sort->value_size && !sort->order->infinity && sort->order->mask == UINT64_MAX >> (64 - 8 * sort->key_size);
}

static inline uint64_t cp_ordinal_at(const struct cp_sort *sort, const struct cp_sort_worker *worker, size_t index)
{
    return sort->key_size == 8 ? worker->ordinals[index] : ((const uint32_t *)worker->ordinals)[index];
}

/* Puts the ordinals of 1 to CP_LEAF_ITEMS keys in the worker, the last repeated 16 times, and returns their range. */
struct cp_range cp_sort_load_ordinals(const struct cp_sort *sort, struct cp_sort_worker *worker, const void *keys,
                                      size_t count);

/* Whether each of the worker's ordinals is less than the one before, so that turning them round is stable. */
bool cp_sort_ordinals_fall(const struct cp_sort *sort, const struct cp_sort_worker *worker, size_t count);

/* With `heads`, the leaf is a batch of segments, of CP_NETWORK_LEAST items or fewer in all, and item i's segment starts
 * at heads[i]. Indices then restart in each segment if `local_indices`. */
void cp_sort_leaf(const struct cp_sort *sort, struct cp_sort_worker *worker, const struct cp_subarray *subarray,
                  const uint8_t *heads, bool local_indices);

/* Sorts bare 32-bit keys on one thread, where their ties cannot be told apart. Returns false, with nothing written, for
 * any others, and for those that a split or a leaf takes sooner. */
bool cp_try_quicksort(const struct cp_sort *sort, struct cp_sort_worker *worker, const struct cp_subarray *subarray);

/* Sorts a subarray of any length on up to `threads` threads, which have a worker each. */
void cp_sort_subarray(const struct cp_sort *sort, struct cp_sort_worker *workers, unsigned threads,
                      const struct cp_subarray *subarray);

/* For items that are in order already. */
void cp_copy_home(const struct cp_sort *sort, const struct cp_subarray *subarray, size_t begin, size_t end);

/* A worker for each thread, for segments of up to `longest` among `items`. NULL while the carver only counts. */
struct cp_sort_worker *cp_sort_carve_workers(struct cp_carver *carver, const struct cp_sort *sort, unsigned threads,
                                             uint64_t items, uint64_t longest);

/* Where the segments end that are sorted together with segment `first`. If there are several, they are a batch for
 * cp_sort_leaf(), and this fills in `heads`. */
static inline size_t cp_sort_batch(const struct cp_bounds *bounds, size_t first, uint8_t heads[2 * CP_NETWORK_LEAST])
{
    const uint64_t origin = bounds->begins[first];
    size_t next = first;
    for (uint64_t end = origin;
         next < bounds->count && bounds->begins[next] == end && bounds->ends[next] - origin <= CP_NETWORK_LEAST;
         end = bounds->ends[next++])
        memset(heads + (end - origin), (int)(end - origin), CP_NETWORK_LEAST);
    return next + (next == first);
}

#endif
