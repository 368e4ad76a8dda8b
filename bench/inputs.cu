// Keys of each pattern, in any type, and the values that go with them. No key is a NaN, and only sorts get -0.
#include "crafted_keys.cuh"
#include "items.cuh"
#include "real_keys.cuh"

namespace
{

struct item_maker {
    problem p;
    cp_type type;

    __device__ unsigned bits() const { return 8 * type.size; }
    __device__ uint64_t sign() const { return uint64_t(1) << (bits() - 1); }

    // Keys that are made of bit fields fit themselves below the skipped high bits.
    __device__ unsigned width() const { return p.c.skip_high < bits() ? bits() - p.c.skip_high : bits(); }

    __device__ uint64_t real(double value) const
    {
        const uint64_t encoded = encode_float(p.c.type, value);
        return encoded == sign() ? 0 : encoded;
    }

    // `fraction` / 2^64 of the way through an integer type's range, or from 0 to 1.
    __device__ uint64_t part_way(uint64_t fraction) const
    {
        if (type.kind == CP_FLOAT)
            return real(double(fraction) * 0x1p-64);
        return fraction >> (64 - bits()) ^ (type.kind == CP_SIGNED ? sign() : 0);
    }

    __device__ uint64_t whole(uint64_t number) const
    {
        return type.kind == CP_FLOAT ? real(double(p.c.type == CUDAPRIMS_F16 ? number % 32768 : number)) : number;
    }

    // 0, 1, 2, ... where the type has room for them.
    __device__ uint64_t ascending(size_t i) const
    {
        return type.size >= 4 ? whole(i) : part_way(uint64_t(0x1p63 * double(i) / double(p.items)) * 2);
    }

    __device__ size_t segment_length(size_t i) const
    {
        const uint32_t segment = segment_of(p, i);
        return p.segments.offsets[segment + 1] - p.segments.offsets[segment];
    }

    __device__ uint64_t near_its_segment(size_t i, uint64_t random) const
    {
        const uint64_t base = up_to(1U << 28, random_bits(3, segment_of(p, i))), reach = 16 + 4 * segment_length(i);
        return whole(base + up_to(reach < 1U << 30 ? reach : 1U << 30, random));
    }

    // More random bits fill the end of a double's mantissa, which a float leaves empty.
    __device__ static double normal_double(size_t i, uint64_t random)
    {
        return normal_float(random) * (1 + double(random_bits(4, i)) * 0x1p-84);
    }

    __device__ uint64_t normal(size_t i, uint64_t random) const
    {
        return type.kind == CP_FLOAT
                   ? real(normal_double(i, random))
                   : part_way(uint64_t(0x1p63 + normal_float(random) * 0x1p60) + (random_bits(4, i) >> 28));
    }

    // A confident classifier's probabilities, which crowd toward both 0 and 1.
    __device__ uint64_t logistic(size_t i, uint64_t random) const
    {
        const double probability = 1 / (1 + exp(-15 * normal_double(i, random)));
        return type.kind == CP_FLOAT ? real(probability) : part_way(uint64_t(probability * (0x1p64 - 0x1p11)));
    }

    // A normal times a coin's 0 or 1. A float's zero keeps the sign of the normal.
    __device__ uint64_t masked(size_t i, uint64_t random) const
    {
        const uint64_t kept_by_zero = type.kind == CP_FLOAT && case_sorts(&p.c) ? sign() : 0;
        return normal(i, random) & (random & 1 ? UINT64_MAX : kept_by_zero);
    }

    // Any finite float that leaves a sum of 2^31 of them finite.
    __device__ uint64_t any_exponent(uint64_t random) const
    {
        const uint64_t exponent_step = type.infinity & -type.infinity;
        const uint64_t bound = type.infinity - (p.c.type == CUDAPRIMS_F16 ? 0 : 32 * exponent_step);
        return (random >> 1) % (bound - 1) + 1 + (random & 1 ? sign() : 0);
    }

    __device__ uint64_t operator()(size_t i) const
    {
        const uint64_t random = random_bits(2, i), usual = 0x6a09e667f3bcc908;
        const bool is_float = type.kind == CP_FLOAT;
        if (p.c.op == CUDAPRIMS_PRODUCT) // other factors soon give 0 or infinity, which hides errors
            return is_float ? real(random & 1 ? 1 : -1) : random | 1;
        switch (p.c.keys) {
        case KEYS_NORMAL:
            return normal(i, random);
        case KEYS_SMALL:
            return whole(up_to(1000, random));
        case KEYS_FEW:
            return part_way(random_bits(5, up_to(36, random)));
        case KEYS_AND:
            return part_way(random & random_bits(6, i) & random_bits(7, i));
        case KEYS_SORTED:
            return ascending(i);
        case KEYS_REVERSED:
            return ascending(p.items - 1 - i);
        case KEYS_NARROW:
            return near_its_segment(i, random);
        case KEYS_OUTLIERS:
            return part_way(random % 512 ? usual : random_bits(8, i));
        case KEYS_ZIPF:
            return whole(zipf_rank(20, uint32_t(random)));
        case KEYS_LOGNORMAL:
            return is_float ? real(expf(1.5F * normal_float(random)))
                            : whole(uint64_t(1000 * expf(1.5F * normal_float(random))));
        case KEYS_CLUSTERED:
            return part_way(random_bits(9, random % 16) + (random >> 16));
        case KEYS_NEARLY:
            return ascending(random % 50 ? i : up_to(p.items - 1, random));
        case KEYS_SAWTOOTH:
            return whole(i % 251);
        case KEYS_CONSTANT:
            return part_way(usual);
        case KEYS_EXPONENTS:
            return is_float ? any_exponent(random) : low_bytes(random, type.size) >> random_bits(10, i) % bits();
        case KEYS_MORTON:
            return whole(morton_code(random, width()));
        case KEYS_TILES:
            return whole(tile_and_depth(random, width()));
        case KEYS_RMAT:
            return whole(rmat_edge(random, width()));
        case KEYS_TIMESTAMPS:
            return whole(timestamp(random, i));
        case KEYS_WORDS:
            return whole(word_hash(random, width()));
        case KEYS_PRICES:
            return is_float ? real(price_in_cents(random) / 100) : uint64_t(price_in_cents(random));
        case KEYS_TEXT:
            return whole(text_prefix(random, width()));
        case KEYS_FIELDS:
            return whole(packed_fields(random, width()));
        case KEYS_MOSTLY:
            return part_way(random % 10 ? usual : random_bits(8, i));
        case KEYS_LOGISTIC:
            return logistic(i, random);
        case KEYS_SPARSE:
            return whole(low_bytes(sparse_bytes(random), type.size));
        case KEYS_MASKED:
            return masked(i, random);
        case KEYS_SPIKES:
            return part_way(random_bits(16, up_to(4999, random)) + up_to(uint64_t(1e-13 * 0x1p64), random << 32));
        case KEYS_NESTED:
            return whole(nested_clusters(random, width()));
        case KEYS_GROUPS:
            return whole(close_groups(random, width(), segment_length(i)));
        case KEYS_REPEATS:
            return whole(repeated_key(random, width(), segment_length(i)));
        default:
            return part_way(random);
        }
    }
};

} // namespace

const void *make_items(const problem *p)
{
    static buffer items_buffer;
    const item_maker make = {*p, cp_type_of(p->c.type)};
    void *items = buffer_array(&items_buffer, p->items, make.type.size, p->c.shift);
    for_each(p->items, [=] __device__(size_t i) { store_bits(items, make.type.size, i, make(i)); });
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
