// Runs a grid of GPU threads on the CPU, a fiber for each. One grid runs at a time.
#pragma once

#include <cstddef>
#include <cstdint>

namespace emulator
{

struct Extent {
    unsigned x = 1, y = 1, z = 1;
};

struct Grid {
    const char *name;
    Extent blocks;
    Extent threads;
    unsigned blocks_in_flight;
    size_t dynamic_shared;
    size_t shared_limit; // static and dynamic together
    void (*body)(const void *);
    const void *argument;
};

void run(const Grid &launched);

// One launch in so many is strict: it makes the checks that would slow every test down.
extern unsigned strict_one_in;

// Reports what the program under test did wrong, and aborts.
[[noreturn]] void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

uint32_t random_below(uint32_t bound);

// A kernel of the library. Making one lists it.
struct Kernel {
    const char *name;
    unsigned threads;
    size_t dynamic_shared;
    size_t argument_bytes;
    void (*body)(const void *);
    const Kernel *next;

    Kernel(const char *name, unsigned threads, size_t dynamic_shared, size_t argument_bytes,
           void (*body)(const void *)) noexcept;
    static const Kernel *first;
};

// The rest is for code that runs in a grid.

struct Position {
    Extent thread, block, threads, blocks;
    unsigned lane;
};

extern const Position *here;
inline bool has_awaited; // some thread of this grid, the kernel before it
inline bool is_strict;   // this grid

enum class Collective { sync, shuffle, ballot, match };

// Waits for the lanes of `mask`, and returns this lane's share of the result. `source` is a shuffle's.
uint64_t meet_lanes(Collective kind, unsigned mask, uint64_t value = 0, unsigned source = 0);

struct Votes {
    unsigned yes, all;
};

// Waits at barrier `id` for `threads` threads of the block; for 0, all that have not returned.
Votes meet_block(bool vote, unsigned id = 0, unsigned threads = 0);

// An asynchronous copy, as late as a GPU may make it: `to` holds garbage until this thread calls finish_copies().
void defer_copy(void *to, const void *from, size_t bytes);
void finish_copies();

// From a loop that waits for another thread.
void spin();
// Follow a fence and an atomic: other threads may run here.
void after_fence();
void after_atomic(bool changed);

// Each block has its own, full of garbage. `key` tells the static objects apart.
void *static_shared(const void *key, size_t bytes, size_t alignment);
void *dynamic_shared();

} // namespace emulator
