// What the parts of the stand-in driver share. Work is queued, and runs only when something waits for it; a vector
// clock on each stream tells whether two uses of one allocation are in order.
#pragma once

#include "buffer.hpp"
#include "control.h"
#include "threads.hpp"
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#pragma GCC visibility push(default)
#include <cuda.h>
extern "C" struct cp_emulator cp_emulator;
#pragma GCC visibility pop

#define DRIVER_API extern "C" __attribute__((visibility("default"))) CUresult

// Starts a call that needs a context and can be made to fail.
#define DRIVER_ENTER()                                   \
    const emulator::Lock lock;                           \
    if (const CUresult refusal = emulator::admit_call()) \
    return refusal

#define DRIVER_TRY(call)                 \
    if (const CUresult failure = (call)) \
    return failure

struct CUctx_st {
    int device;
    int references;        // of a primary context
    unsigned long long id; // 0 unless it is alive
    CUcontext primary;     // of a green context
    int multiprocessors;   // of a green context

    // The context that holds this one's memory, modules and events.
    CUcontext owner() { return primary ? primary : this; }
};

namespace emulator
{

struct Lock : std::lock_guard<std::mutex> {
    Lock();
};

// Counts itself among the live objects.
struct Counted {
    Counted() { cp_emulator.live_objects++; }
    Counted(const Counted &) = delete;
    ~Counted() { cp_emulator.live_objects--; }
};

// An object that is destroyed with the context that owns it.
struct Owned : Counted {
    Owned();
    virtual ~Owned();
    CUcontext owner;
};
// Dies unless the object exists.
void require_alive(const Owned *object);

CUresult injected_failure();
CUresult admit_call();
CUcontext current_context();
size_t shared_per_block();
constexpr size_t memory_bytes = size_t{2} << 30;

// The n-th piece of work of a stream.
struct Stamp {
    uint64_t stream = 0, tick = 0;
};

struct Allocation {
    Allocation(size_t bytes, CUcontext context) : buffer("device memory", bytes, 256), context(context) {}
    Buffer buffer;
    CUcontext context;
    unsigned long long id = 0;
    bool on_host = false, pooled = false, freed = false;
    Stamp last_use;
};

struct Work {
    std::function<void()> run;
    std::vector<std::shared_ptr<Allocation>> uses;
};

// The allocation that holds the address, if any.
std::shared_ptr<Allocation> find_allocation(CUdeviceptr address);

// For a context that is being destroyed.
void free_memory_of(CUcontext context);
void destroy_streams_of(CUcontext context);

CUresult submit(CUstream to, Work work);
bool is_capturing(CUstream stream);
CUresult finish_stream(CUstream finished);
void finish_all_work();
// For a call that, in the default mode, ends captures elsewhere.
CUresult allow_unsafe_call();

} // namespace emulator
