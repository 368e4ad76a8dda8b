// A block's stable sort and argsort of an array in shared or global memory. Part of <cudaprims/device.cuh>.
//
// The block has any shape. Every thread makes the call, with the same arguments. It starts and ends with a barrier, so
// it sees what any thread wrote to the keys, and afterwards every thread may read the output or reuse the scratch.
// Keys are integers, float, double, __half or __nv_bfloat16; -0 equals +0, and all NaNs are equal and greatest.
#pragma once

#include "detail/sort_order.cuh"

struct __half;        // NOLINT(bugprone-reserved-identifier)
struct __nv_bfloat16; // NOLINT(bugprone-reserved-identifier)

namespace cudaprims
{

struct sort_order {
    bool descending = false;
    unsigned bytes = 8; // only this many of a key's most significant bytes take part
};

// For up to `Capacity` keys, in shared or global memory. Each thread sorts `Items` keys at a time: 4, 8, 16 or 32. The
// sort is fastest when the block's whole warps hold all the keys at once; otherwise it merges several such runs.
template <unsigned Capacity, unsigned Items = 8> struct block_argsort_scratch {
    static_assert(Capacity >= 1 && Capacity <= 1U << 30, "Capacity is from 1 to 2^30");
    static constexpr unsigned warps = (Capacity + 32 * Items - 1) / (32 * Items);
    static constexpr unsigned working_warps = warps < 32 ? warps : 32;

    alignas(16) uint32_t words[detail::padded(warps * 32 * Items)];
    alignas(16) uint32_t counters[working_warps * 8 * Items];
    alignas(16) uint64_t of_warps[2 * working_warps];
};

template <class Key, unsigned Capacity, unsigned Items = 8>
struct block_sort_scratch : block_argsort_scratch<Capacity, Items> {
    alignas(Key) unsigned char keys[sizeof(Key) * Capacity]; // shared memory runs no constructor
};

namespace detail
{

template <class Key>
constexpr uint64_t infinity_of = std::is_same_v<Key, float>           ? 0x7f800000
                                 : std::is_same_v<Key, double>        ? 0x7ff0000000000000
                                 : std::is_same_v<Key, __half>        ? 0x7c00
                                 : std::is_same_v<Key, __nv_bfloat16> ? 0x7f80
                                                                      : 0;

template <class Key> __device__ __forceinline__ cudaprims_key_order key_order_for(sort_order order)
{
    static_assert(infinity_of<Key> || (std::is_integral_v<Key> && sizeof(Key) <= 8), "keys are integers or floats");
    const unsigned skipped = order.bytes < sizeof(Key) ? sizeof(Key) - order.bytes : 0;
    return cudaprims_key_order_make(8 * sizeof(Key), !std::is_unsigned_v<Key>, infinity_of<Key>, order.descending,
                                    8 * skipped, 0);
}

// Sorts runs of as many keys as the block's whole warps hold, and returns that number. `item_at(i)` is what stands for
// keys[i] in `runs`.
template <unsigned Capacity, unsigned Items, class Key, class Item, class ItemAt>
__device__ __forceinline__ unsigned sort_in_runs(block_argsort_scratch<Capacity, Items> &scratch, const Key *keys,
                                                 unsigned count, const cudaprims_key_order &order, Item *runs,
                                                 ItemAt item_at)
{
    using word = typename array_keys<Key>::word;
    const unsigned rank = thread_rank(), threads = blockDim.x * blockDim.y * blockDim.z;
    const unsigned run = threads / 32 * 32 * Items;
    if (!run) {
        for (unsigned i = rank; i < count; i += threads)
            runs[i] = item_at(i);
        __syncthreads();
        return 1;
    }
    const sort_scratch<word> parts = {scratch.words, scratch.counters,
                                      reinterpret_cast<extremes<word> *>(scratch.of_warps)};
    sort_history history;
    for (unsigned begin = 0; begin < count; begin += run) {
        const unsigned length = min(count - begin, run);
        const sort_group group = group_of_team<Items>(rank / 32, length);
        const block_team team;
        const array_keys<Key> source = {keys + begin, length, group};
        const order_finder<block_team, array_keys<Key>, Items> finder = {team, group, source, order, parts};
        finder.run(history);
        for (unsigned i = rank; i < length; i += threads)
            runs[begin + i] = item_at(begin + (scratch.words[padded(i)] & finder.label_mask()));
        __syncthreads();
    }
    return run;
}

// Merges sorted runs to and fro between `from` and `to`, until the result is in `out`, which is one of them.
template <class Item, class OrdinalOf>
__device__ __forceinline__ void merge_all(Item *from, Item *to, const Item *out, unsigned count, unsigned run,
                                          OrdinalOf ordinal_of)
{
    const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
    for (; run < count || from != out; run *= 2) {
        const auto ordinal_at = [&](unsigned position) { return ordinal_of(from[position]); };
        for (unsigned i = thread_rank(); i < count; i += threads)
            to[run < count ? merged_position(i, run, count, ordinal_at) : i] = from[i];
        __syncthreads();
        Item *const read = from;
        from = to;
        to = read;
    }
}

template <unsigned Capacity> __device__ __forceinline__ void start_sort(unsigned count)
{
    if (count > Capacity)
        __trap();
    __syncthreads();
}

} // namespace detail

// indices[i] is the position in `keys` of the key that belongs at i. A `count` above Capacity traps.
template <unsigned Capacity, unsigned Items, class Key, class Index>
__device__ __forceinline__ void block_argsort(block_argsort_scratch<Capacity, Items> &scratch, const Key *keys,
                                              Index *indices, unsigned count, sort_order order = {})
{
    using namespace detail;
    static_assert(std::is_integral_v<Index> && (sizeof(Index) == 2 || sizeof(Index) == 4),
                  "indices have 16 or 32 bits");
    static_assert(Capacity <= uint64_t{1} << (8 * sizeof(Index) - std::is_signed_v<Index>), "Index is too narrow");
    const cudaprims_key_order key_order = key_order_for<Key>(order);
    start_sort<Capacity>(count);
    const unsigned run = sort_in_runs(scratch, keys, count, key_order, indices, [](unsigned i) { return Index(i); });
    merge_all(indices, reinterpret_cast<Index *>(scratch.words), indices, count, run,
              [&](Index i) { return ordinal(key_order, array_keys<Key>::bits_of(keys[i])); });
}

// `out` may be `in`. Every key keeps its bits. A `count` above Capacity traps.
template <class Key, unsigned Capacity, unsigned Items>
__device__ __forceinline__ void block_sort(block_sort_scratch<Key, Capacity, Items> &scratch,
                                           const detail::undeduced<Key> *in, Key *out, unsigned count,
                                           sort_order order = {})
{
    using namespace detail;
    const cudaprims_key_order key_order = key_order_for<Key>(order);
    Key *runs = reinterpret_cast<Key *>(scratch.keys);
    start_sort<Capacity>(count);
    const unsigned run = sort_in_runs(scratch, in, count, key_order, runs, [&](unsigned i) { return in[i]; });
    merge_all(runs, out, out, count, run, [&](Key key) { return ordinal(key_order, array_keys<Key>::bits_of(key)); });
}

} // namespace cudaprims
