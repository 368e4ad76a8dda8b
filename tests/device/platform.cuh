// Lets one source run on a GPU, built by nvcc, and in the emulator, built by the C++ compiler.
#pragma once

#ifndef __CUDACC__
#include "../emulator/launch.hpp"
#endif

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cudaprims/device.cuh>
#include <string>
#include <vector>

#ifdef __CUDACC__
inline void require(cudaError_t status)
{
    if (status == cudaSuccess)
        return;
    printf("Bail out! %s\n", cudaGetErrorString(status));
    exit(EXIT_FAILURE);
}

inline void *device_allocate(size_t bytes)
{
    void *memory;
    require(cudaMalloc(&memory, bytes));
    return memory;
}

inline void device_free(void *memory)
{
    require(cudaFree(memory));
}

inline void device_copy(void *to, const void *from, size_t bytes)
{
    require(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
}

template <class Kernel, class... Arguments> void launch_block(Kernel kernel, dim3 threads, Arguments... arguments)
{
    kernel<<<1, threads>>>(arguments...);
    require(cudaGetLastError());
}
#else
inline void *device_allocate(size_t bytes)
{
    return operator new(bytes);
}

inline void device_free(void *memory)
{
    operator delete(memory);
}

inline void device_copy(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

template <class Kernel, class... Arguments> void launch_block(Kernel kernel, dim3 threads, Arguments... arguments)
{
    emulator::launch(kernel, dim3{1}, threads, arguments...);
}
#endif

// A copy of a vector, which is not empty, in device memory.
template <class T> class device_array
{
public:
    explicit device_array(const std::vector<T> &items)
        : count(items.size()), memory(static_cast<T *>(device_allocate(count * sizeof(T))))
    {
        device_copy(memory, items.data(), count * sizeof(T));
    }
    device_array(const device_array &) = delete;
    ~device_array() { device_free(memory); }

    T *data() const { return memory; }
    std::vector<T> fetch() const
    {
        std::vector<T> items(count);
        device_copy(items.data(), memory, count * sizeof(T));
        return items;
    }

private:
    size_t count;
    T *memory;
};

__device__ inline unsigned rank_in_block()
{
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

__device__ inline unsigned threads_in_block()
{
    return blockDim.x * blockDim.y * blockDim.z;
}

inline unsigned threads_of(dim3 block)
{
    return block.x * block.y * block.z;
}

inline std::string describe(dim3 block)
{
    return std::to_string(block.x) + " x " + std::to_string(block.y) + " x " + std::to_string(block.z) + " threads";
}

uint64_t random_word();

// Fails the current test unless `right`, and explains its first failure by the trial, `what` and `position`.
void expect(bool right, const char *what, size_t position);
void start_trial(const std::string &description);
// Ends the current test, and prints its TAP line.
void report(const std::string &name);

void test_warps();
void test_blocks();
void test_arrays();
void test_float_sums();
void test_sorts();
