// A copy, a plain read and an empty launch: the limits that calls are held to.
#include "gpu.h"
#include "items.cuh"

namespace
{

constexpr size_t bytes = size_t(1) << 30;
constexpr unsigned threads = 512, vectors_per_thread = 8;

struct arrays {
    uint4 *from, *to;
};

__global__ void __launch_bounds__(threads) read_all(arrays a)
{
    const uint4 *mine = a.from + size_t(blockIdx.x) * threads * vectors_per_thread + threadIdx.x;
    unsigned mixed = 0;
#pragma unroll
    for (unsigned i = 0; i < vectors_per_thread; i++) {
        const uint4 vector = __ldg(mine + i * threads);
        mixed ^= vector.x ^ vector.y ^ vector.z ^ vector.w;
    }
    if (mixed == 1) // keeps the loads
        a.to->x = mixed;
}

__global__ void do_nothing() {}

bool copy(const void *context)
{
    const auto *a = static_cast<const arrays *>(context);
    gpu_copy(a->to, a->from, bytes);
    return true;
}

bool read(const void *context)
{
    constexpr unsigned blocks = bytes / sizeof(uint4) / threads / vectors_per_thread;
    read_all<<<blocks, threads, 0, gpu_stream>>>(*static_cast<const arrays *>(context));
    return true;
}

bool launch(const void * /*context*/)
{
    do_nothing<<<1, 32, 0, gpu_stream>>>();
    return true;
}

double time_of(bool (*run)(const void *), const arrays &a)
{
    const timed_call call = {run, nullptr, nullptr, &a, false, 0};
    const double us = gpu_time(&call, 10000);
    CUDA(cudaGetLastError());
    return us;
}

} // namespace

limits gpu_measure_limits()
{
    arrays a;
    CUDA(cudaMalloc(&a.from, bytes));
    CUDA(cudaMalloc(&a.to, bytes));
    for_each(bytes / 8, [=] __device__(size_t i) { store_bits(a.from, 8, i, hashed_bits(0, i)); });
    const limits measured = {2 * bytes / time_of(copy, a), bytes / time_of(read, a), time_of(launch, a)};
    CUDA(cudaFree(a.from));
    CUDA(cudaFree(a.to));
    return measured;
}
