// The scheduler. A lane runs alone until it has to wait, and a warp runs far ahead of the others, so that a missing
// barrier gives a wrong result.
#include "threads.hpp"
#include "buffer.hpp"
#include "fiber.hpp"
#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <vector>

namespace emulator
{

const Position *here;
const Kernel *Kernel::first;
unsigned strict_one_in = getenv("CUDAPRIMS_EMULATOR_STRICT") ? 1 : 32;

namespace
{

constexpr size_t static_shared_limit = 48 << 10;
constexpr unsigned barrier_count = 16;
constexpr unsigned deadlock_spins = 4'000'000;

struct Warp;
struct Block;

struct Copy {
    void *to;
    const void *from;
    size_t bytes;
};

struct Thread {
    Fiber fiber;
    Warp *warp;
    Position position;
    std::vector<Copy> copies; // that it has yet to wait for
};

// Each mask has a bit for each lane. A live lane is in one of the others, or is the one that runs.
struct Warp {
    Block *block;
    unsigned live, runnable, paused, meeting, at_barrier[barrier_count];
    Votes votes;
    bool downwards;
    Thread *threads[32];
    uint64_t values[32], results[32];
    unsigned masks[32];
    uint8_t sources[32];
    Collective kinds[32];
};

struct Shared {
    const void *key;
    Buffer buffer;
    Shared(const void *key, size_t bytes, size_t alignment) : key(key), buffer("shared memory", bytes, alignment) {}
};

struct Block {
    std::vector<Warp> warps;
    std::vector<Warp *> ready;
    std::list<Shared> shared;
    size_t static_bytes = 0;
    unsigned live = 0;
    Votes arrived[barrier_count] = {};
    bool whole_block_waits = false; // at barrier 0
    bool has_spun = false;
};

// Never destroyed: fibers outlive every grid.
struct Machine {
    std::vector<Thread *> idle;
    std::vector<Block *> blocks;
    unsigned fibers = 0;
};

Machine *machine;
const Grid *grid;
Thread *self;
Fiber outside;
uint64_t blocks_started;
unsigned idle_spins;

unsigned lowest(unsigned lanes)
{
    return __builtin_ctz(lanes);
}

void make_ready(Warp &warp, unsigned lanes)
{
    warp.runnable |= lanes;
    warp.block->ready.push_back(&warp);
}

// Mostly stays in one block, so that others fall far behind.
Warp &pick_warp(Block *block)
{
    if (!block || block->ready.empty() || random_below(8) == 0) {
        const std::vector<Block *> &blocks = machine->blocks;
        const size_t start = random_below(blocks.size());
        for (size_t tried = 0; (block = blocks[(start + tried) % blocks.size()])->ready.empty(); tried++)
            if (tried == blocks.size())
                die("deadlock: every thread waits at a barrier or for lanes that do not come");
    }
    std::swap(block->ready[random_below(block->ready.size())], block->ready.back());
    Warp &warp = *block->ready.back();
    block->ready.pop_back();
    warp.downwards = random_below(2);
    return warp;
}

__attribute__((always_inline)) inline void resume_lane(Fiber &from, Warp &warp)
{
    const unsigned lane = warp.downwards ? 31 - __builtin_clz(warp.runnable) : lowest(warp.runnable);
    warp.runnable &= ~(1U << lane);
    self = warp.threads[lane];
    here = &self->position;
    if (&self->fiber != &from)
        from.switch_to(self->fiber);
}

// Returns when the calling lane is next chosen.
__attribute__((always_inline)) inline void run_another()
{
    Warp *warp = self->warp;
    if (!warp->runnable) {
        Block *block = warp->block;
        if (warp->paused) {
            make_ready(*warp, warp->paused);
            warp->paused = 0;
            block = nullptr;
        }
        warp = &pick_warp(block);
    }
    resume_lane(self->fiber, *warp);
}

void pause()
{
    self->warp->paused |= 1U << here->lane;
    run_another();
}

void resolve(Warp &warp, Collective kind, unsigned lanes)
{
    unsigned yes = 0;
    for (unsigned rest = kind == Collective::ballot ? lanes : 0; rest; rest &= rest - 1)
        yes |= static_cast<unsigned>(warp.values[lowest(rest)]) << lowest(rest);
    for (unsigned rest = lanes; rest; rest &= rest - 1) {
        const unsigned lane = lowest(rest);
        uint64_t result = yes;
        if (kind == Collective::shuffle) {
            const unsigned source = warp.sources[lane];
            result = lanes >> source & 1 ? warp.values[source] : 0x9e3779b97f4a7c15 * random_below(~0U);
        } else if (kind == Collective::match) {
            for (unsigned other = 0; other < 32; other++)
                result |= static_cast<uint64_t>(warp.values[other] == warp.values[lane]) << other & lanes;
        }
        warp.results[lane] = result;
    }
}

// Ends the collective that `lane` waits in, if all its lanes have come.
void try_meeting(Warp &warp, unsigned lane)
{
    const unsigned lanes = warp.masks[lane] & warp.live;
    if ((warp.meeting & lanes) != lanes)
        return;
    for (unsigned rest = lanes; rest; rest &= rest - 1)
        if (warp.masks[lowest(rest)] != warp.masks[lane] || warp.kinds[lowest(rest)] != warp.kinds[lane])
            return;
    resolve(warp, warp.kinds[lane], lanes);
    warp.meeting &= ~lanes;
    (random_below(16) ? warp.runnable : warp.paused) |= lanes;
}

void try_barrier(Block &block, unsigned id, unsigned expected)
{
    if (block.arrived[id].all < expected)
        return;
    for (Warp &warp : block.warps) {
        if (!warp.at_barrier[id])
            continue;
        if (warp.at_barrier[id] != warp.live)
            die("barrier %u opens for part of a warp", id);
        warp.votes = block.arrived[id];
        if (&warp == self->warp)
            warp.paused = warp.live;
        else
            make_ready(warp, warp.live);
        warp.at_barrier[id] = 0;
    }
    block.arrived[id] = {};
    block.whole_block_waits &= id != 0;
    if (!block.has_spun)
        idle_spins = 0;
    block.has_spun = false;
}

void thread_life()
{
    for (;;) {
        grid->body(grid->argument);
        self->copies.clear();
        Warp &warp = *self->warp;
        warp.live &= ~(1U << here->lane);
        warp.block->live--;
        idle_spins = 0;
        machine->idle.push_back(self);
        for (unsigned rest = warp.meeting; rest; rest &= (rest - 1) & warp.meeting)
            try_meeting(warp, lowest(rest));
        if (warp.block->whole_block_waits)
            try_barrier(*warp.block, 0, warp.block->live);
        if (warp.block->live)
            run_another();
        else
            self->fiber.switch_to(outside);
    }
}

uint64_t volume(Extent extent)
{
    return uint64_t{extent.x} * extent.y * extent.z;
}

Extent coordinates(uint64_t index, Extent extent)
{
    return {static_cast<unsigned>(index % extent.x), static_cast<unsigned>(index / extent.x % extent.y),
            static_cast<unsigned>(index / extent.x / extent.y)};
}

Thread *take_thread()
{
    if (machine->idle.empty()) {
        auto *made = new Thread{};
        made->fiber.prepare<thread_life>(machine->fibers++);
        return made;
    }
    Thread *thread = machine->idle.back();
    machine->idle.pop_back();
    return thread;
}

void start_block()
{
    auto *block = new Block;
    machine->blocks.push_back(block);
    block->live = volume(grid->threads);
    block->warps.resize((block->live + 31) / 32);
    const Extent index = coordinates(blocks_started++, grid->blocks);
    for (unsigned rank = 0; rank < block->live; rank++) {
        Warp &warp = block->warps[rank / 32];
        Thread *thread = warp.threads[rank % 32] = take_thread();
        thread->warp = &warp;
        thread->position = {coordinates(rank, grid->threads), index, grid->threads, grid->blocks, rank % 32};
        warp.live |= 1U << rank % 32;
    }
    for (Warp &warp : block->warps) {
        warp.block = block;
        make_ready(warp, warp.live);
    }
}

void *find_shared(const void *key, size_t bytes, size_t alignment)
{
    Block &block = *self->warp->block;
    for (const Shared &shared : block.shared)
        if (shared.key == key)
            return shared.buffer.start;
    block.static_bytes += key ? bytes : 0;
    if (block.static_bytes > static_shared_limit || block.static_bytes + grid->dynamic_shared > grid->shared_limit)
        die("%zu bytes of static and %zu of dynamic shared memory do not fit this GPU", block.static_bytes,
            grid->dynamic_shared);
    return block.shared.emplace_back(key, bytes, alignment).buffer.start;
}

} // namespace

Kernel::Kernel(const char *name, unsigned threads, size_t dynamic_shared, size_t argument_bytes,
               void (*body)(const void *)) noexcept
    : name(name), threads(threads), dynamic_shared(dynamic_shared), argument_bytes(argument_bytes), body(body),
      next(first)
{
    first = this;
}

void die(const char *format, ...) // NOLINT(cert-dcl50-cpp)
{
    fflush(stdout);
    fprintf(stderr, "emulator: %s%s", grid ? grid->name : "", grid ? ": " : "");
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    abort();
}

uint32_t random_below(uint32_t bound)
{
    static uint64_t state = [] {
        const char *seed = getenv("CUDAPRIMS_EMULATOR_SEED");
        return seed ? strtoull(seed, nullptr, 0) : 1;
    }();
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 32) * bound >> 32;
}

void run(const Grid &launched)
{
    if (!machine)
        machine = new Machine;
    grid = &launched;
    blocks_started = 0;
    is_strict = random_below(strict_one_in) == 0;
    std::vector<Block *> &blocks = machine->blocks;
    for (;;) {
        while (blocks.size() < grid->blocks_in_flight && blocks_started < volume(grid->blocks))
            start_block();
        if (blocks.empty())
            break;
        resume_lane(outside, pick_warp(nullptr));
        Block *ended = self->warp->block;
        blocks.erase(std::find(blocks.begin(), blocks.end(), ended));
        delete ended;
    }
    grid = nullptr;
}

uint64_t meet_lanes(Collective kind, unsigned mask, uint64_t value, unsigned source)
{
    Warp &warp = *self->warp;
    const unsigned lane = here->lane;
    if (!(mask >> lane & 1))
        die("lane %u is not in the mask %#x that it gives", lane, mask);
    warp.kinds[lane] = kind;
    warp.masks[lane] = mask;
    warp.values[lane] = value;
    warp.sources[lane] = static_cast<uint8_t>(source);
    warp.meeting |= 1U << lane;
    if (!(mask & warp.live & ~warp.meeting))
        try_meeting(warp, lane);
    run_another();
    return warp.results[lane];
}

Votes meet_block(bool vote, unsigned id, unsigned threads)
{
    Warp &warp = *self->warp;
    Block &block = *warp.block;
    if (id >= barrier_count || threads % 32)
        die("there is no barrier %u for %u threads", id, threads);
    warp.at_barrier[id] |= 1U << here->lane;
    block.arrived[id].all++;
    block.arrived[id].yes += vote;
    block.whole_block_waits |= !threads;
    try_barrier(block, id, threads ? threads : block.live);
    run_another();
    return warp.votes;
}

void defer_copy(void *to, const void *from, size_t bytes)
{
    memset(to, static_cast<int>(random_below(256)), bytes);
    self->copies.push_back({to, from, bytes});
}

void finish_copies()
{
    for (const Copy &copy : self->copies)
        memcpy(copy.to, copy.from, copy.bytes);
    self->copies.clear();
}

void spin()
{
    if (++idle_spins > deadlock_spins)
        die("deadlock: block %u spins and no thread makes progress, with %zu blocks in flight", here->block.x,
            machine->blocks.size());
    self->warp->block->has_spun = true;
    pause();
}

void after_fence()
{
    if (random_below(2) == 0)
        pause();
}

void after_atomic(bool changed)
{
    if (changed)
        idle_spins = 0;
    if (random_below(32) == 0)
        pause();
}

void *static_shared(const void *key, size_t bytes, size_t alignment)
{
    return find_shared(key, bytes, alignment);
}

void *dynamic_shared()
{
    return find_shared(nullptr, grid->dynamic_shared, 128);
}

} // namespace emulator
