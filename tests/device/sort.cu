#include "platform.cuh"

#include <algorithm>
#include <cmath>
#include <numeric>

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#else
// NOLINTBEGIN(bugprone-reserved-identifier): the sort needs only their bits
struct __half {
    uint16_t bits;
};
struct __nv_bfloat16 {
    uint16_t bits;
};
// NOLINTEND(bugprone-reserved-identifier)
#endif

namespace
{

constexpr unsigned shared_capacity = 1500, global_capacity = 65536, margin = 3;

// What the reference knows of a key type. Keys are held as their bits.
struct key_type {
    unsigned bits;
    bool is_signed;
    unsigned exponent_bits; // 0 for integers

    uint64_t sign() const { return uint64_t{1} << (bits - 1); }
    uint64_t all() const { return sign() | (sign() - 1); }
    uint64_t infinity() const { return sign() - (sign() >> exponent_bits); }

    // The key's rank among all keys, by sign and magnitude.
    uint64_t ordinal(uint64_t key, unsigned bytes) const
    {
        const uint64_t magnitude = key & (sign() - 1);
        uint64_t whole = is_signed ? (key + sign()) & all() : key;
        if (exponent_bits)
            whole = magnitude > infinity() ? all() : key > sign() ? sign() - 1 - magnitude : sign() + magnitude;
        return !bytes ? 0 : whole >> (bits - std::min(bits, 8 * bytes));
    }
};

constexpr unsigned patterns = 7;

uint64_t draw_key(const key_type &type, unsigned pattern, unsigned i)
{
    const uint64_t word = random_word(), infinity = type.infinity(), sign = type.sign();
    const uint64_t edges[] = {0, sign, 1, sign + 1, sign - 1, type.all(), infinity, sign | infinity, infinity + 1};
    switch (pattern) {
    case 0:
        return edges[word % std::size(edges)];
    case 1:
        return word % 5 * 0x2545f4914f6cdd1d;
    case 2:
        return word & random_word() & random_word();
    case 3: // a crowd that differs in its lowest bits alone, between outliers
        return word % 50 ? sign / 2 + word % 1000 : word;
    case 4:
        return 60000 - i;
    case 5:
        return type.all();
    default:
        return word;
    }
}

template <class Key, class Index> struct sort_job {
    unsigned count;
    cudaprims::sort_order order;
    bool in_place;
    const Key *source; // like the rest, with `margin` more items than `count`
    Key *keys, *sorted, *seen_keys;
    Index *indices, *seen_indices;
};

// The threads write the keys just before the calls, and read each output just after, with no barrier of their own.
template <class Key, class Index, class Scratch>
__device__ void sort_both_ways(const sort_job<Key, Index> &job, Scratch &scratch, Key *keys)
{
    const unsigned threads = threads_in_block(), backwards = threads - 1 - rank_in_block();
    for (unsigned i = backwards; i < job.count + margin; i += threads)
        keys[i] = job.sorted[i] = job.source[i];
    cudaprims::block_argsort(scratch, keys, job.indices, job.count, job.order);
    for (unsigned i = backwards; i < job.count + margin; i += threads)
        job.seen_indices[i] = job.indices[i];
    Key *out = job.in_place ? keys : job.sorted;
    cudaprims::block_sort(scratch, keys, out, job.count, job.order);
    for (unsigned i = backwards; i < job.count + margin; i += threads)
        job.seen_keys[i] = out[i];
}

template <class Key, class Index, unsigned Items>
__global__ void __launch_bounds__(1024) shared_kernel(sort_job<Key, Index> job)
{
    __shared__ cudaprims::block_sort_scratch<Key, shared_capacity, Items> scratch;
    __shared__ uint64_t keys[shared_capacity + margin];
    sort_both_ways(job, scratch, reinterpret_cast<Key *>(keys));
}

template <class Key, class Index, unsigned Items>
__global__ void __launch_bounds__(1024)
    global_kernel(sort_job<Key, Index> job, cudaprims::block_sort_scratch<Key, global_capacity, Items> *scratch)
{
    sort_both_ways(job, *scratch, job.keys);
}

template <class Key, class Index, unsigned Items, bool Shared>
void try_sort(const key_type &type, dim3 block, unsigned count, unsigned pattern)
{
    const cudaprims::sort_order order = {random_word() % 2 == 0, unsigned(random_word() % 3 ? 8 : random_word() % 8)};
    const bool in_place = random_word() % 2;
    start_trial(describe(block) + ", " + std::to_string(count) + " keys of pattern " + std::to_string(pattern) + ", " +
                std::to_string(order.bytes) + " bytes" + (order.descending ? ", descending" : ""));
    std::vector<Key> items(count + margin);
    std::vector<uint64_t> ordinals(items.size());
    for (unsigned i = 0; i < items.size(); i++) {
        const uint64_t bits = draw_key(type, pattern, i) & type.all();
        memcpy(static_cast<void *>(&items[i]), &bits, sizeof(Key));
        ordinals[i] = type.ordinal(bits, order.bytes);
    }
    const Index untouched = 12345;
    const device_array<Key> source(items), keys(std::vector<Key>(items.size())), sorted(items), seen_keys(items);
    const device_array<Index> indices(std::vector<Index>(items.size(), untouched)), seen_indices(indices.fetch());
    const sort_job<Key, Index> job = {count,
                                      order,
                                      in_place,
                                      source.data(),
                                      keys.data(),
                                      sorted.data(),
                                      seen_keys.data(),
                                      indices.data(),
                                      seen_indices.data()};
    if constexpr (Shared) {
        launch_block(shared_kernel<Key, Index, Items>, block, job);
    } else {
        using scratch_type = cudaprims::block_sort_scratch<Key, global_capacity, Items>;
        const device_array<uint8_t> garbage(std::vector<uint8_t>(sizeof(scratch_type), 0xa5));
        launch_block(global_kernel<Key, Index, Items>, block, job, reinterpret_cast<scratch_type *>(garbage.data()));
    }

    std::vector<unsigned> right(items.size());
    std::iota(right.begin(), right.end(), 0);
    std::sort(right.begin(), right.begin() + count, [&](unsigned a, unsigned b) {
        return ordinals[a] == ordinals[b] ? a < b : (ordinals[b] < ordinals[a]) == order.descending;
    });
    const std::vector<Index> got_indices = seen_indices.fetch();
    const std::vector<Key> got_keys = seen_keys.fetch();
    for (unsigned i = 0; i < items.size(); i++) {
        expect(got_indices[i] == (i < count ? Index(right[i]) : untouched), "index", i);
        expect(!memcmp(&got_keys[i], &items[right[i]], sizeof(Key)), "key", i); // NOLINT: the bits are what counts
    }
}

template <class Key, class Index, unsigned Items, bool Shared> void try_sorts(const std::string &name, key_type type)
{
    const auto attempt = [&](dim3 block, unsigned count, unsigned pattern = random_word() % patterns) {
        try_sort<Key, Index, Items, Shared>(type, block, count, pattern);
    };
    for (const unsigned count : {0U, 1U, 2U, 33U, 32 * Items - 1, 32 * Items, 32 * Items + 1, shared_capacity})
        for (const dim3 block : {dim3{32}, dim3{33}, dim3{32, 8}})
            attempt(block, count);
    for (unsigned pattern = 0; pattern < patterns; pattern++) {
        attempt(dim3{7, 5, 3}, random_word() % shared_capacity, pattern);
        attempt(dim3{192}, random_word() % shared_capacity, pattern);
    }
    attempt(dim3{1}, 20);
    attempt(dim3{31}, 300);
    attempt(dim3{1024}, Shared ? shared_capacity : 5000);
    report("sort: " + name + ", " + std::to_string(Items) + " to a thread, scratch in " +
           (Shared ? "shared" : "global") + " memory");
}

} // namespace

void test_sorts()
{
    try_sorts<int8_t, uint16_t, 4, true>("int8_t", {8, true, 0});
    try_sorts<uint8_t, int32_t, 4, false>("uint8_t", {8, false, 0});
    try_sorts<int16_t, uint32_t, 4, false>("int16_t", {16, true, 0});
    try_sorts<uint16_t, int16_t, 4, true>("uint16_t", {16, false, 0});
    try_sorts<int32_t, uint32_t, 32, true>("int32_t", {32, true, 0});
    try_sorts<uint32_t, uint16_t, 16, true>("uint32_t", {32, false, 0});
    try_sorts<int64_t, int32_t, 4, true>("int64_t", {64, true, 0});
    try_sorts<uint64_t, uint16_t, 8, false>("uint64_t", {64, false, 0});
    try_sorts<__half, uint16_t, 4, true>("__half", {16, true, 5});
    try_sorts<__nv_bfloat16, uint16_t, 4, true>("__nv_bfloat16", {16, true, 8});
    try_sorts<float, uint16_t, 8, false>("float", {32, true, 8});
    try_sorts<double, uint32_t, 8, true>("double", {64, true, 11});

    try_sort<float, uint16_t, 8, false>({32, true, 8}, dim3{1024}, global_capacity, patterns - 1);
    report("sort: 65,536 keys with 16-bit indices");
}
