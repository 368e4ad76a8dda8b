#include "reference.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    uint64_t rank;
    size_t from;
};

/* A number that ascends with the key, and is equal for keys that tie. */
static uint64_t reference_rank(cudaprims_type type, uint64_t bits)
{
    const uint64_t middle = top_bit(type);
    if (!is_float(type))
        return type_facts[type].is_signed ? extend(type, bits) + middle : bits;
    const uint64_t magnitude = bits % middle;
    if (magnitude > infinity_bits(type))
        return all_bits(type);
    return bits > middle ? middle - 1 - magnitude : middle + magnitude;
}

static uint64_t rank_in_call(const struct spec *spec, uint64_t bits)
{
    const unsigned kept = 8 * size_of(spec->in_type) - spec->skip_low_bits - spec->skip_high_bits;
    if (!kept)
        return 0;
    const uint64_t rank = reference_rank(spec->in_type, bits) >> spec->skip_low_bits << (64 - kept);
    return spec->flags & CUDAPRIMS_DESCENDING ? ~rank : rank;
}

/* A stable merge sort, from the bottom up. Returns whichever of the two arrays holds the result. */
static struct entry *merge_sort(struct entry *from, struct entry *to, size_t count)
{
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t begin = 0; begin < count; begin += 2 * run) {
            const size_t middle = begin + run < count ? begin + run : count;
            const size_t end = middle + run < count ? middle + run : count;
            size_t left = begin;
            size_t right = middle;
            size_t next = begin;
            while (left < middle && right < end) {
                const size_t takes_right = from[right].rank < from[left].rank;
                to[next++] = from[left + ((right - left) & -takes_right)];
                right += takes_right;
                left += 1 - takes_right;
            }
            for (size_t rest = left < middle ? left : right; next < end;)
                to[next++] = from[rest++];
        }
        struct entry *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

/* `to` and `from` may be one array. */
static void gather(unsigned char *to, const unsigned char *from, size_t size, const struct entry *order, size_t count,
                   unsigned char *spare)
{
    for (size_t i = 0; i < count; i++)
        memcpy(spare + i * size, from + order[i].from * size, size);
    memcpy(to, spare, count * size);
}

void reference_sort(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    const struct segments *segments = &trial->segments;
    const size_t key_size = size_of(spec->in_type);
    const size_t value_size = spec->value_size;
    struct entry *entries = test_resize(nullptr, 2 * segments->longest * sizeof *entries);
    unsigned char *spare = test_resize(nullptr, segments->longest * (key_size > value_size ? key_size : value_size));
    for (size_t s = 0; s < segments->count; s++) {
        const size_t begin = segments->bounds[s];
        const size_t length = segments->bounds[s + 1] - begin;
        for (size_t i = 0; i < length; i++)
            entries[i] =
                (struct entry){rank_in_call(spec, load_item(trial->in.want, spec->in_type, begin + i)), begin + i};
        const struct entry *order = merge_sort(entries, entries + length, length);
        if (spec->call == CUDAPRIMS_CALL_ARGSORT) {
            const size_t origin = spec->flags & CUDAPRIMS_GLOBAL_INDICES ? 0 : begin;
            const size_t first = (spec->flags & CUDAPRIMS_ONE_BASED) != 0;
            for (size_t i = 0; i < length; i++)
                store_item(trial->out->want, spec->out_type, begin + i, order[i].from - origin + first);
        } else {
            gather(trial->out->want + begin * key_size, trial->in.want, key_size, order, length, spare);
        }
        if (trial->values_out)
            gather(trial->values_out->want + begin * value_size, trial->values_in.want, value_size, order, length,
                   spare);
    }
    free(entries);
    free(spare);
}
