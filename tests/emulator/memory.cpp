// The stand-in driver: memory.
#include "driver.hpp"
#include <cstring>

using namespace emulator;

namespace
{

auto &allocations()
{
    static auto &all = *new std::map<CUdeviceptr, std::shared_ptr<Allocation>>;
    return all;
}

size_t bytes_in_use;

void *pointer_to(CUdeviceptr address)
{
    return reinterpret_cast<void *>(address);
}

CUresult allocate(CUdeviceptr *address, size_t bytes)
{
    DRIVER_TRY(allow_unsafe_call());
    if (!bytes)
        return CUDA_ERROR_INVALID_VALUE;
    if (bytes > memory_bytes - bytes_in_use)
        return CUDA_ERROR_OUT_OF_MEMORY;
    const auto allocation = std::make_shared<Allocation>(bytes, current_context()->owner());
    static unsigned long long last_id;
    allocation->id = ++last_id;
    *address = reinterpret_cast<CUdeviceptr>(allocation->buffer.start);
    allocations()[*address] = allocation;
    bytes_in_use += bytes;
    cp_emulator.live_objects++;
    cp_emulator.allocations++;
    return CUDA_SUCCESS;
}

std::shared_ptr<Allocation> to_be_freed(CUdeviceptr address, bool on_host)
{
    const auto found = allocations().find(address);
    if (found == allocations().end() || found->second->on_host != on_host)
        die("memory is freed that is not allocated");
    return found->second;
}

void forget(CUdeviceptr address)
{
    bytes_in_use -= allocations()[address]->buffer.bytes;
    allocations().erase(address);
    cp_emulator.live_objects--;
}

CUresult release(CUdeviceptr address, bool on_host)
{
    DRIVER_TRY(allow_unsafe_call());
    finish_all_work();
    to_be_freed(address, on_host)->freed = true;
    forget(address);
    return CUDA_SUCCESS;
}

// Adds the allocation, if there is one, to what the work uses.
CUresult use_range(Work &work, CUdeviceptr address, size_t bytes)
{
    const auto allocation = find_allocation(address);
    if (!allocation)
        return CUDA_SUCCESS;
    work.uses.push_back(allocation);
    const size_t offset = address - reinterpret_cast<CUdeviceptr>(allocation->buffer.start);
    return bytes > allocation->buffer.bytes - offset ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

template <class T> void give(void *answer, T value)
{
    *static_cast<T *>(answer) = value;
}

bool is_reached(const Allocation &allocation)
{
    CUcontext context = current_context();
    if (allocation.on_host || !context)
        return allocation.on_host;
    if (cp_emulator.contexts_are_apart && !allocation.pooled)
        return allocation.context == context->owner();
    return allocation.context->device == context->device;
}

void describe(void *answer, CUpointer_attribute attribute, CUdeviceptr address)
{
    const auto held = find_allocation(address);
    const bool reached = held && is_reached(*held);
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return give<unsigned>(answer, !held ? 0 : held->on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        return give<unsigned>(answer, 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return give<int>(answer, held ? held->context->device : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        return give<CUcontext>(answer, held && !held->pooled ? held->context : nullptr);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        return give<unsigned long long>(answer, held ? held->id : 0);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
        return give<void *>(answer, held && held->pooled ? &allocations() : nullptr);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return give<CUdeviceptr>(answer, reached ? address : 0);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return give<void *>(answer, held ? held->buffer.start : nullptr);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        return give<size_t>(answer, held ? held->buffer.bytes : 0);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
        return give<unsigned>(answer, reached ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE : 0);
    default:
        die("pointer attribute %d is not emulated", attribute);
    }
}

} // namespace

std::shared_ptr<Allocation> emulator::find_allocation(CUdeviceptr address)
{
    auto after = allocations().upper_bound(address);
    if (after == allocations().begin())
        return nullptr;
    --after;
    return address - after->first < after->second->buffer.bytes ? after->second : nullptr;
}

void emulator::free_memory_of(CUcontext context)
{
    for (const auto &[address, allocation] : std::map(allocations())) {
        if (allocation->context == context && !allocation->pooled) {
            allocation->freed = true;
            forget(address);
        }
    }
}

DRIVER_API cuMemAlloc_v2(CUdeviceptr *dptr, size_t bytesize)
{
    DRIVER_ENTER();
    return allocate(dptr, bytesize);
}

DRIVER_API cuMemFree_v2(CUdeviceptr dptr)
{
    DRIVER_ENTER();
    return release(dptr, false);
}

DRIVER_API cuMemHostAlloc(void **pp, size_t bytesize, unsigned)
{
    DRIVER_ENTER();
    CUdeviceptr address = 0;
    DRIVER_TRY(allocate(&address, bytesize));
    allocations()[address]->on_host = true;
    *pp = pointer_to(address);
    return CUDA_SUCCESS;
}

DRIVER_API cuMemFreeHost(void *p)
{
    DRIVER_ENTER();
    return release(reinterpret_cast<CUdeviceptr>(p), true);
}

DRIVER_API cuMemAllocAsync(CUdeviceptr *dptr, size_t bytesize, CUstream hStream)
{
    DRIVER_ENTER();
    if (!cp_emulator.has_pools || is_capturing(hStream))
        return CUDA_ERROR_NOT_SUPPORTED;
    DRIVER_TRY(allocate(dptr, bytesize));
    allocations()[*dptr]->pooled = true;
    return submit(hStream, {[] {}, {allocations()[*dptr]}});
}

DRIVER_API cuMemFreeAsync(CUdeviceptr dptr, CUstream hStream)
{
    DRIVER_ENTER();
    DRIVER_TRY(allow_unsafe_call());
    if (is_capturing(hStream))
        return CUDA_ERROR_INVALID_VALUE;
    const auto allocation = to_be_freed(dptr, false);
    DRIVER_TRY(submit(hStream, {[] {}, {allocation}}));
    allocation->freed = true;
    forget(dptr);
    return CUDA_SUCCESS;
}

DRIVER_API cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream)
{
    DRIVER_ENTER();
    if (cp_emulator.instead_of_launch)
        return CUDA_SUCCESS;
    Work work{[=] { memset(pointer_to(dstDevice), uc, N); }, {}};
    DRIVER_TRY(use_range(work, dstDevice, N));
    return submit(hStream, std::move(work));
}

DRIVER_API cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream)
{
    DRIVER_ENTER();
    Work work{[=] { memmove(pointer_to(dst), pointer_to(src), ByteCount); }, {}};
    DRIVER_TRY(use_range(work, dst, ByteCount));
    DRIVER_TRY(use_range(work, src, ByteCount));
    const bool pageable = work.uses.size() < 2;
    DRIVER_TRY(submit(hStream, std::move(work)));
    return pageable ? finish_stream(hStream) : CUDA_SUCCESS;
}

DRIVER_API cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr ptr)
{
    DRIVER_ENTER();
    describe(data, attribute, ptr);
    return find_allocation(ptr) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

DRIVER_API cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes, void **data, CUdeviceptr ptr)
{
    const Lock lock;
    if (cp_emulator.minds_dead_contexts && current_context() && !current_context()->id)
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    DRIVER_TRY(injected_failure());
    for (unsigned i = 0; i < numAttributes; i++)
        describe(data[i], attributes[i], ptr);
    return CUDA_SUCCESS;
}
