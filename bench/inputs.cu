// Keys of each pattern, in any type, and the values that go with them. No key is a NaN, and only sorts get -0.
#include "items.cuh"

namespace
{

__device__ uint64_t item_at(const problem &p, size_t i)
{
    const uint32_t segment = segment_of(p, i);
    const size_t length = p.segments.offsets[segment + 1] - p.segments.offsets[segment];
    const key_source source = {p.c.keys, p.c.type, p.items, segment, length, 0, p.c.skip_high, case_sorts(&p.c)};
    if (p.c.op != CUDAPRIMS_PRODUCT)
        return key_at(&source, i);
    // Other factors soon give 0 or infinity, which hides errors.
    const uint64_t random = hashed_bits(2, i);
    return key_is_float(&source) ? real_key(&source, random & 1 ? 1 : -1) : random | 1;
}

} // namespace

const void *make_items(const problem *p)
{
    static buffer items_buffer;
    const unsigned size = size_of(p->c.type);
    void *items = buffer_array(&items_buffer, p->items, size, p->c.shift);
    const problem copy = *p;
    for_each(p->items, [=] __device__(size_t i) { store_bits(items, size, i, item_at(copy, i)); });
    return items;
}

const void *make_values(const problem *p)
{
    static buffer values_buffer;
    const unsigned unit = value_unit(*p), parts = p->c.value_size / unit;
    void *values = buffer_array(&values_buffer, p->items, p->c.value_size, p->c.shift);
    for_each(p->items * parts, [=] __device__(size_t i) {
        store_bits(values, unit, i, value_part(i / parts, unit, unsigned(i % parts)));
    });
    return values;
}
