// The stand-in driver: devices.
#include "driver.hpp"
#include <cstdio>
#include <cstdlib>

namespace
{

int setting(const char *name, int otherwise) noexcept
{
    const char *value = getenv(name);
    return value ? static_cast<int>(strtol(value, nullptr, 10)) : otherwise;
}

struct cp_emulator first_settings() noexcept
{
    struct cp_emulator settings = {};
    settings.driver_version = CUDA_VERSION;
    settings.devices = 1;
    settings.compute_capability = setting("CUDAPRIMS_EMULATOR_GPU", 90);
    settings.multiprocessors = 4;
    settings.has_pools = 1;
    settings.blocks_in_flight = setting("CUDAPRIMS_EMULATOR_BLOCKS", 0);
    settings.failure = CUDA_ERROR_UNKNOWN;
    return settings;
}

std::mutex driver_mutex;

template <class T> CUresult answer(T *address, std::common_type_t<T> value)
{
    const emulator::Lock lock;
    DRIVER_TRY(emulator::injected_failure());
    *address = value;
    return CUDA_SUCCESS;
}

} // namespace

struct cp_emulator cp_emulator = first_settings();

namespace emulator
{

Lock::Lock() : std::lock_guard<std::mutex>(driver_mutex) {}

CUresult injected_failure()
{
    if (cp_emulator.fail_in == 0)
        return CUDA_SUCCESS;
    if (--cp_emulator.fail_in > 0)
        return CUDA_SUCCESS;
    cp_emulator.fail_in = cp_emulator.failure_lasts ? -1 : 0;
    return static_cast<CUresult>(cp_emulator.failure);
}

size_t shared_per_block()
{
    const int capability = cp_emulator.compute_capability;
    return size_t{capability == 75 ? 64U : capability == 80 ? 163U : capability == 90 ? 227U : 99U} << 10;
}

} // namespace emulator

using namespace emulator;

DRIVER_API cuInit(unsigned)
{
    const Lock lock;
    DRIVER_TRY(injected_failure());
    return static_cast<CUresult>(cp_emulator.init_result);
}

DRIVER_API cuDriverGetVersion(int *driverVersion)
{
    return answer(driverVersion, cp_emulator.driver_version);
}

DRIVER_API cuGetErrorString(CUresult error, const char **pStr)
{
    *pStr = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "an error in the emulator";
    return CUDA_SUCCESS;
}

DRIVER_API cuDeviceGetCount(int *count)
{
    return answer(count, cp_emulator.devices);
}

DRIVER_API cuDeviceGet(CUdevice *device, int ordinal)
{
    return ordinal < 0 || ordinal >= cp_emulator.devices ? CUDA_ERROR_INVALID_DEVICE : answer(device, ordinal);
}

DRIVER_API cuDeviceGetName(char *name, int len, CUdevice)
{
    snprintf(name, len, "Emulated GPU");
    return CUDA_SUCCESS;
}

DRIVER_API cuDeviceTotalMem_v2(size_t *bytes, CUdevice)
{
    return answer(bytes, memory_bytes);
}

DRIVER_API cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice)
{
    const int capability = cp_emulator.compute_capability;
    const int shared = static_cast<int>(shared_per_block());
    switch (attrib) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return answer(pi, cp_emulator.multiprocessors);
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
        return answer(pi, capability == 75 ? 1024 : capability == 80 || capability == 90 ? 2048 : 1536);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return answer(pi, capability / 10);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return answer(pi, capability % 10);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
        return answer(pi, shared);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
        return answer(pi, capability == 75 ? shared : shared + 1024);
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
        return answer(pi, 1 << 20);
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
        return answer(pi, cp_emulator.reaches_pageable);
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
        return answer(pi, cp_emulator.has_pools);
    default:
        die("device attribute %d is not emulated", attrib);
    }
}
