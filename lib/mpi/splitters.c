/* The ranks search together, for every boundary at once, for the key that falls on it. Each round counts the keys
 * below a few probes in each boundary's range, and keeps the part of the range that holds the boundary. No key
 * travels. */
#include "mpi/splitters.h"
#include "common/arithmetic.h"
#include "common/operations.h"

enum { PROBES_PER_ROUND = 4096, MIN_PROBES = 3, MAX_PROBES = 63 };

struct extent {
    uint64_t count, lowest, highest;
};

/* The search for where one rank's piece begins. */
struct search {
    uint64_t target;    /* the keys of all lower ranks */
    uint64_t low, high; /* the ordinal of the key at `target` is in this range */
    uint64_t below;     /* keys under `low`, on all ranks */
    size_t first, last; /* this rank's keys in the range */
};

/* Of one boundary. More make fewer rounds, but longer messages. */
static size_t probe_count(const struct cp_group *group)
{
    return cp_max(MIN_PROBES, cp_min(PROBES_PER_ROUND / (size_t)group->size, MAX_PROBES));
}

size_t cp_splitters_scratch_bytes(const struct cp_group *group)
{
    return (size_t)group->size * (sizeof(struct search) + probe_count(group) * sizeof(uint64_t));
}
static_assert(sizeof(struct extent) <= MIN_PROBES * sizeof(uint64_t), "the extents take the place of the counts");

static uint64_t ordinal_at(const struct cp_sorted_keys *keys, size_t index)
{
    return cudaprims_ordinal64(&keys->order, cp_bits_load(keys->keys, keys->size, index)) >> keys->skip_low_bits % 64;
}

static uint64_t step_of(const struct search *search, size_t probes)
{
    return (search->high - search->low) / (probes + 1) + 1;
}

/* Probes are numbered from 1. In a narrow range, the last ones lie beyond it. */
static bool is_inside(const struct search *search, uint64_t step, size_t probe)
{
    return probe <= (search->high - search->low) / step;
}

/* This rank's keys under a probe. */
static size_t count_below(const struct cp_sorted_keys *keys, const struct search *search, uint64_t step, size_t probe)
{
    if (!is_inside(search, step, probe))
        return search->last;
    size_t first = search->first;
    for (size_t last = search->last; first < last;) {
        const size_t middle = first + (last - first) / 2;
        if (ordinal_at(keys, middle) < search->low + probe * step)
            first = middle + 1;
        else
            last = middle;
    }
    return first;
}

static bool is_done(const struct search *search)
{
    return search->low == search->high || search->below == search->target;
}

static void narrow(struct search *search, const struct cp_sorted_keys *keys, const uint64_t *counts, size_t probes)
{
    const uint64_t step = step_of(search, probes);
    size_t passed = 0;
    while (passed < probes && is_inside(search, step, passed + 1) && counts[passed] <= search->target)
        passed++;
    const struct search whole = *search;
    search->first = count_below(keys, &whole, step, passed);
    search->last = count_below(keys, &whole, step, passed + 1);
    search->below = passed ? counts[passed - 1] : whole.below;
    search->low = whole.low + passed * step;
    search->high = is_inside(&whole, step, passed + 1) ? search->low + step - 1 : whole.high;
}

static cudaprims_status start(const struct cp_group *group, const struct cp_sorted_keys *keys, struct search *searches,
                              struct extent *extents)
{
    const struct extent own = {keys->count, keys->count ? ordinal_at(keys, 0) : UINT64_MAX,
                               keys->count ? ordinal_at(keys, keys->count - 1) : 0};
    CP_TRY(cp_mpi_check(MPI_Allgather(&own, 3, MPI_UINT64_T, extents, 3, MPI_UINT64_T, group->comm)));
    struct search search = {.low = UINT64_MAX, .last = keys->count};
    for (int r = 0; r < group->size; r++) {
        search.low = cp_min(search.low, extents[r].lowest);
        search.high = cp_max(search.high, extents[r].highest);
    }
    for (int r = 0; r < group->size; r++) {
        searches[r] = search;
        search.target += extents[r].count;
    }
    return CUDAPRIMS_OK;
}

/* Every rank knows the same ranges, so all make the same number of rounds. */
static cudaprims_status search_all(const struct cp_group *group, const struct cp_sorted_keys *keys,
                                   struct search *searches, uint64_t *counts)
{
    const size_t probes = probe_count(group);
    const struct search *end = searches + group->size;
    for (;;) {
        size_t used = 0;
        for (const struct search *search = searches; search < end; search++)
            for (size_t probe = 1; probe <= probes && !is_done(search); probe++)
                counts[used++] = count_below(keys, search, step_of(search, probes), probe);
        if (!used)
            return CUDAPRIMS_OK;
        CP_TRY(cp_mpi_check(MPI_Allreduce(MPI_IN_PLACE, counts, (int)used, MPI_UINT64_T, MPI_SUM, group->comm)));
        used = 0;
        for (struct search *search = searches; search < end; search++)
            if (!is_done(search)) {
                narrow(search, keys, counts + used, probes);
                used += probes;
            }
    }
}

cudaprims_status cp_splitters_find(const struct cp_group *group, const struct cp_sorted_keys *keys, void *scratch,
                                   uint64_t *offsets)
{
    struct search *searches = scratch;
    void *rest = searches + group->size;
    CP_TRY(start(group, keys, searches, rest));
    CP_TRY(search_all(group, keys, searches, rest));

    /* What a boundary still lacks are keys equal to the one found, which the lowest ranks give. */
    uint64_t *ties_before = rest;
    for (int r = 0; r < group->size; r++)
        offsets[r] = searches[r].last - searches[r].first;
    CP_TRY(cp_mpi_check(MPI_Exscan(offsets, ties_before, group->size, MPI_UINT64_T, MPI_SUM, group->comm)));
    for (int r = 0; r < group->size; r++) {
        const uint64_t lacking = searches[r].target - searches[r].below;
        const uint64_t given = group->rank ? ties_before[r] : 0;
        const uint64_t wanted = lacking > given ? lacking - given : 0;
        offsets[r] = searches[r].first + cp_min(wanted, offsets[r]);
    }
    offsets[group->size] = keys->count;
    return CUDAPRIMS_OK;
}
