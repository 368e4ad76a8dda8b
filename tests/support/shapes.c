#include "shapes.h"
#include "harness.h"
#include <stdlib.h>

const char *const shape_names[] = {"whole", "live",       "rows",  "uniform",   "equal",
                                   "tiny",  "empty-runs", "mixed", "power-law", "one-long"};

static void reserve(struct segments *segments, size_t count)
{
    if (count < segments->capacity)
        return;
    segments->capacity = 2 * count + 16;
    segments->bounds = test_resize(segments->bounds, segments->capacity * sizeof(size_t));
}

static void append(struct segments *segments, size_t length)
{
    reserve(segments, segments->count + 1);
    segments->bounds[segments->count + 1] = segments->bounds[segments->count] + length;
    segments->count++;
    segments->longest = length > segments->longest ? length : segments->longest;
}

static size_t next_length(enum shape shape, size_t length, struct random *random)
{
    switch (shape) {
    case SHAPE_ROWS:
    case SHAPE_EQUAL:
        return length;
    case SHAPE_TINY:
    case SHAPE_ONE_LONG:
        return random_below(random, 4);
    case SHAPE_MIXED:
        return random_length(random, 0, length);
    case SHAPE_POWER_LAW:
        return (size_t)(2 / (random_unit(random) + 0x1p-30));
    default:
        return random_below(random, 2 * length + 1);
    }
}

/* The runs are drawn from a budget, which keeps the segments in proportion to the items. */
static void append_empty_run(struct segments *segments, size_t *budget, struct random *random)
{
    const size_t run = random_length(random, 0, *budget / 2);
    *budget -= run;
    for (size_t i = 0; i < run; i++)
        append(segments, 0);
}

void segments_cut(struct segments *segments, enum shape shape, size_t length, size_t begin, size_t end,
                  struct random *random)
{
    reserve(segments, 1);
    segments->bounds[0] = begin;
    segments->count = segments->longest = 0;
    if (shape == SHAPE_WHOLE || shape == SHAPE_LIVE) {
        append(segments, shape == SHAPE_LIVE && length < end ? length : end);
        return;
    }
    size_t empty_budget = shape == SHAPE_EMPTY_RUNS ? (end - begin) / 2 + 20000 : 0;
    const size_t short_items = (end - begin) / 8;
    size_t long_from = shape == SHAPE_ONE_LONG ? begin + random_below(random, short_items) : SIZE_MAX;
    for (size_t at = begin; at < end; at = segments->bounds[segments->count]) {
        if (empty_budget && one_in(random, (end - begin) / (length + 1) / 8 + 1))
            append_empty_run(segments, &empty_budget, random);
        size_t next = next_length(shape, length ? length : 1, random);
        if (at >= long_from) {
            next = end - begin - short_items;
            long_from = SIZE_MAX;
        }
        append(segments, next < end - at ? next : end - at);
    }
    append_empty_run(segments, &empty_budget, random);
    for (size_t i = begin == end ? random_below(random, 4) : 0; i > 0; i--)
        append(segments, 0);
}

void segments_free(struct segments *segments)
{
    free(segments->bounds);
    *segments = (struct segments){};
}
