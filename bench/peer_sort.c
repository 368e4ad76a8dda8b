/* CUB sorts the unsigned, ascending form of the keys, which it is given for free, as it is each item's segment and
 * argsort's positions. Values of a size that it is not compiled for follow their positions in a gather. */
#include "peer.h"

static const struct cub_sorts *sorts_for(size_t key_size, size_t value_size)
{
    static const struct cub_sorts *const table[9][3] = {[1] = {&cub_sorts_8_0, &cub_sorts_8_32, &cub_sorts_8_64},
                                                        [2] = {&cub_sorts_16_0, &cub_sorts_16_32, &cub_sorts_16_64},
                                                        [4] = {&cub_sorts_32_0, &cub_sorts_32_32, &cub_sorts_32_64},
                                                        [8] = {&cub_sorts_64_0, &cub_sorts_64_32, &cub_sorts_64_64}};
    return value_size % 4 || value_size > 8 ? nullptr : table[key_size][value_size / 4];
}

/* Also gives the size of the values that CUB carries. */
static struct route plain_route(const struct problem *p, size_t *carried)
{
    static struct buffer ordinals_buffer, keys_out, values_out, positions_in, positions_out;
    const struct bench_case *c = &p->c;
    const size_t key_size = size_of(c->type), wanted = c->call == ARGSORT ? size_of(c->out_type) : c->value_size;
    *carried = sorts_for(key_size, wanted) ? wanted : 4;

    struct problem view = *p;
    void *ordinals = buffer_array(&ordinals_buffer, p->items, key_size, c->shift);
    peer_write_ordinals(p, ordinals);
    view.c.type = view.c.out_type = unsigned_type(key_size);
    view.in = ordinals;
    view.out = buffer_array(&keys_out, p->items, key_size, c->shift);
    view.values_out = buffer_array(&values_out, p->items, c->value_size, c->shift);

    struct route route = peer_route(&view);
    route.sorted_keys = view.out;
    route.after = peer_unpack_and_gather;
    route.arguments.begin_bit = (int)c->skip_low;
    route.arguments.end_bit = (int)(8 * key_size - c->skip_high);
    if (c->call == ARGSORT || *carried != wanted) {
        void *positions = buffer_array(&positions_in, p->items, *carried, 0);
        peer_write_positions(p, positions, *carried);
        route.arguments.values_in = positions;
        route.arguments.values_out = buffer_array(&positions_out, p->items, *carried, c->shift);
    }
    if (c->call == ARGSORT) {
        route.view.c.flags = CUDAPRIMS_GLOBAL_INDICES;
        route.view.c.out_type = unsigned_type(*carried);
        route.view.out = route.arguments.values_out;
    } else if (*carried != wanted) {
        route.sorted_position = route.arguments.values_out;
    }
    return route;
}

/* One radix sort of (segment, key) words, if they fit. */
static void try_packed(struct route route, size_t carried, double budget_us, struct peer_time *best)
{
    static struct buffer packed_in, packed_out;
    int bits = route.arguments.end_bit - route.arguments.begin_bit;
    for (size_t rest = route.view.segments.count - 1; rest; rest /= 2)
        bits++;
    if (bits > 64)
        return;
    route.packed_size = bits > 32 ? 8 : 4;
    route.before = peer_pack;
    route.arguments.in = buffer_array(&packed_in, route.view.items, route.packed_size, 0);
    route.arguments.out = buffer_array(&packed_out, route.view.items, route.packed_size, 0);
    route.arguments.begin_bit = 0;
    route.arguments.end_bit = bits;
    peer_try(route, "packed-radix", sorts_for(route.packed_size, carried)->radix, budget_us, best);
}

struct peer_time peer_measure_sort(const struct problem *p, double budget_us)
{
    struct peer_time best = {};
    size_t carried;
    const struct route route = plain_route(p, &carried);
    const struct cub_sorts *sorts = sorts_for(size_of(p->c.type), carried);
    const size_t segments = p->segments.count, longest = p->segments.longest;
    if (segments == 1) {
        peer_try(route, "radix", sorts->radix, budget_us, &best);
        if (p->c.flags & VS_RADIX)
            return best;
        peer_try(route, "merge", sorts->merge, budget_us, &best);
    }

    /* Both segmented sorts give a long segment to one block, and the radix one does so for every segment. Where that
     * is sure to lose, they are not tried: one run can take seconds. */
    const bool balanced = longest <= 1 << 15 || longest <= p->items / 16;
    if (balanced)
        peer_try(route, "segmented", sorts->segmented, budget_us, &best);
    if (balanced && (segments <= 1 << 14 || segments <= p->items / 200))
        peer_try(route, "segmented-radix", sorts->segmented_radix, budget_us, &best);
    if (segments > 1)
        try_packed(route, carried, budget_us, &best);
    if (best.us <= 0)
        peer_try(route, "segmented", sorts->segmented, budget_us, &best);
    return best;
}
