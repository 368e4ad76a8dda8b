// Argsorts of one array of 32-bit keys in each block, from global memory to global memory.
#include "../items.cuh"
#include "contest.h"

#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_store.cuh>
#include <cudaprims/device.cuh>
#include <string>

namespace
{

constexpr unsigned all_keys = CONTEST_BYTES / sizeof(uint32_t);

template <unsigned Count, unsigned Items>
__global__ void __launch_bounds__(Count / Items) our_argsort(const uint32_t *keys, uint16_t *indices)
{
    __shared__ cudaprims::block_argsort_scratch<Count, Items> scratch;
    cudaprims::block_argsort(scratch, keys + blockIdx.x * Count, indices + blockIdx.x * Count, Count);
}

template <unsigned Count, unsigned Items, int RadixBits>
__global__ void __launch_bounds__(Count / Items) cub_argsort(const uint32_t *keys, uint16_t *indices)
{
    using sort = cub::BlockRadixSort<uint32_t, Count / Items, Items, uint16_t, RadixBits>;
    __shared__ typename sort::TempStorage storage;
    uint32_t own_keys[Items];
    uint16_t own_indices[Items];
    cub::LoadDirectBlockedVectorized(threadIdx.x, const_cast<uint32_t *>(keys) + blockIdx.x * Count, own_keys);
    for (unsigned i = 0; i < Items; i++)
        own_indices[i] = threadIdx.x * Items + i;
    sort(storage).SortBlockedToStriped(own_keys, own_indices);
    cub::StoreDirectStriped<Count / Items>(threadIdx.x, indices + blockIdx.x * Count, own_indices);
}

template <unsigned Count, unsigned Items, void (*Kernel)(const uint32_t *, uint16_t *)>
void launch(const void *in, void *out)
{
    Kernel<<<all_keys / Count, Count / Items, 0, gpu_stream>>>(static_cast<const uint32_t *>(in),
                                                               static_cast<uint16_t *>(out));
}

template <unsigned Count, unsigned Items> entrant ours()
{
    return {"", launch<Count, Items, our_argsort<Count, Items>>};
}

template <unsigned Count, unsigned Items, int RadixBits> entrant theirs()
{
    static const std::string name = std::to_string(Items) + " items, " + std::to_string(RadixBits) + " bits";
    return {name.c_str(), launch<Count, Items, cub_argsort<Count, Items, RadixBits>>};
}

// CUB tries as many items in a thread as we have, and half as many.
template <unsigned Count, unsigned Items> void run(const uint32_t *keys, const std::string &pattern)
{
    const entrant entrants[] = {ours<Count, Items>(),          theirs<Count, Items, 4>(),
                                theirs<Count, Items, 5>(),     theirs<Count, Items, 6>(),
                                theirs<Count, Items / 2, 4>(), theirs<Count, Items / 2, 5>()};
    const std::string name = "argsort of " + std::to_string(Count) + ", " + pattern;
    contest_run({name.c_str(), keys, all_keys, 1.5}, entrants, std::size(entrants));
}

buffer keys_buffer;

void run_sizes(keys kind, cudaprims_type type, const std::string &name)
{
    auto *keys = static_cast<uint32_t *>(buffer_array(&keys_buffer, all_keys, sizeof(uint32_t), 0));
    key_source source = {};
    source.kind = kind;
    source.type = type;
    source.items = all_keys;
    for_each(all_keys, [=] __device__(size_t i) { keys[i] = uint32_t(key_at(&source, i)); });
    run<256, 8>(keys, name);
    run<512, 16>(keys, name);
    run<1024, 32>(keys, name);
    run<2048, 32>(keys, name);
    run<4096, 32>(keys, name);
}

} // namespace

void contest_sorts()
{
    run_sizes(KEYS_UNIFORM, CUDAPRIMS_U32, "uniform");
    run_sizes(KEYS_NORMAL, CUDAPRIMS_F32, "bits of normal floats");
    run_sizes(KEYS_FEW, CUDAPRIMS_U32, "37 values");
}
