// Moves keys and values in a new order. A warp handles `Rows` rows of 32 consecutive items, and a stage in shared
// memory keeps both the reads and the writes of global memory coalesced.
#pragma once

#include "kernels/bits.cuh"
#include "kernels/dispatch.cuh"
#include "kernels/sort/params.h"
#include "kernels/span.cuh"
#include <cudaprims/detail/sort_order.cuh>

namespace cp
{

// Narrow units are widened on the stage.
template <class Unit> using slot_of = std::conditional_t<sizeof(Unit) < 4, uint32_t, Unit>;

// Starts to copy a unit to shared memory. One that is too narrow for that is copied at once.
template <class Slot, class Unit> __device__ __forceinline__ void stage_unit(Slot *slot, const Unit *unit)
{
    if constexpr (sizeof(Unit) < 4)
        *slot = *unit;
    else
        start_copy(slot, unit);
}

// Where an area of shared memory holds item 0. Items that are copied in vectors start as far into one there as here.
template <bool Padded, class Unit> __device__ __forceinline__ slot_of<Unit> *first_slot(const Unit *items, void *area)
{
    const bool by_vectors = !Padded && sizeof(Unit) >= 4;
    return static_cast<slot_of<Unit> *>(area) +
           (by_vectors ? reinterpret_cast<uintptr_t>(items) % sizeof(vector) / sizeof(Unit) : 0);
}

// The order in which a batch's items leave. The word at each position holds the label, or origin, of the item that
// belongs there.
struct batch_route {
    uint64_t begin;
    const uint32_t *sorted;
    uint32_t label_mask;

    __device__ unsigned origin(unsigned position) const { return sorted[padded(position)] & label_mask; }
};

// A warp's part of the items that a team moves.
template <unsigned Rows> struct warp_rows {
    unsigned first; // a multiple of 32
    int count;      // items from `first` on: any number, of which the warp takes what fits

    __device__ warp_rows(unsigned warp, unsigned items)
        : first(warp * 32 * Rows), count(static_cast<int>(items - first))
    {
    }
    __device__ unsigned end() const { return first + min(max(count, 0), static_cast<int>(32 * Rows)); }
    __device__ unsigned position(unsigned row) const { return first + lane_rank() + 32 * row; }

    __device__ bool has(unsigned row) const
    {
        return static_cast<int>(32 * row) < count - static_cast<int>(lane_rank());
    }

    static constexpr unsigned band = 8; // rows whose loads are in flight together

    // Calls `body(top, own)` for each band that has items; this lane has one in row top + i if 32 * i < own. The loop
    // stays rolled, for the instruction cache.
    template <unsigned Band = band, class Body> __device__ __forceinline__ void for_bands(Body body) const
    {
        const int items = min(count, static_cast<int>(32 * Rows));
#pragma unroll 1
        for (unsigned top = 0; top < Rows && static_cast<int>(32 * top) < items; top += Band)
            body(top, static_cast<int>(opaque(items - lane_rank() - 32 * top)));
    }

    // Puts item i in slot i, or padded(i). The items are there after await_copies().
    template <bool Padded, class Unit> __device__ __forceinline__ void stage(const Unit *from, void *area) const
    {
        if constexpr (!Padded && sizeof(Unit) >= 4)
            return stage_vectors(from, first_slot<false>(from, area));
        constexpr unsigned row_slots = Padded ? padded(32) : 32;
        const opaque_shared<slot_of<Unit>> slots_0(static_cast<slot_of<Unit> *>(area) + first / 32 * row_slots +
                                                   lane_rank());
        const Unit *units_0 = opaque_global(from + position(0));
        constexpr unsigned together = sizeof(Unit) < 4 ? Rows : band; // narrow items wait in registers
        for_bands<together>([&](unsigned top, int own) {
            const Unit *units = opaque_global(units_0 + 32 * top);
            const opaque_shared<slot_of<Unit>> slots = slots_0 + row_slots * top;
            [[maybe_unused]] uint32_t narrow[together];
#pragma unroll
            for (int i = 0; i < static_cast<int>(together); i++) {
                if constexpr (sizeof(Unit) < 4)
                    narrow[i] = 32 * i < own ? units[32 * i] : 0;
                else if (32 * i < own)
                    start_copy(slots, row_slots * i, units + 32 * i);
            }
            if constexpr (sizeof(Unit) < 4) {
#pragma unroll
                for (unsigned i = 0; i < together; i++)
                    slots[row_slots * i] = narrow[i];
            }
        });
    }

    template <class Unit> __device__ __forceinline__ void stage_vectors(const Unit *from, Unit *slot_0) const
    {
        const span bytes(reinterpret_cast<uintptr_t>(from + first), 0, (end() - first) * sizeof(Unit));
        auto *slots = reinterpret_cast<vector *>(reinterpret_cast<char *>(slot_0 + first) - bytes.skew);
        bytes.start_loading_units<Unit, Rows * sizeof(Unit) / sizeof(vector)>(slots);
    }

    // Stores `fetch(origin)` for each of the warp's positions. It is also asked for a band's absent items.
    template <class Unit, class Fetch>
    __device__ __forceinline__ void send(Unit *to, const batch_route &route, Fetch fetch) const
    {
        Unit *targets_0 = opaque_global(to + route.begin + position(0));
        const opaque_shared<const uint32_t> words_0(route.sorted + padded(first) + lane_rank());
        for_bands([&](unsigned top, int own) {
            const opaque_shared<const uint32_t> words = words_0 + padded(32) * top;
            Unit *targets = opaque_global(targets_0 + 32 * top), units[band];
#pragma unroll
            for (unsigned i = 0; i < band; i++)
                units[i] = static_cast<Unit>(fetch(words[padded(32) * i] & route.label_mask));
#pragma unroll
            for (int i = 0; i < static_cast<int>(band); i++)
                if (32 * i < own)
                    targets[32 * i] = units[i];
        });
    }

    template <bool Padded, class Unit>
    __device__ __forceinline__ void write(Unit *to, const slot_of<Unit> *staged, const batch_route &route) const
    {
        const opaque_shared<const slot_of<Unit>> slots(staged);
        send(to, route, [&](unsigned origin) { return slots[Padded ? padded(origin) : origin]; });
    }
};

template <class Word, bool Padded, unsigned Rows>
__device__ __forceinline__ const Word *stage_keys(const cp_sort_params &params, const warp_rows<Rows> &rows,
                                                  uint64_t begin, void *area)
{
    const Word *staged = static_cast<Word *>(area);
    with_key<Word>(params, [&](auto key) {
        const auto *keys = static_cast<const decltype(key) *>(params.keys[CP_INPUT]) + begin;
        rows.template stage<Padded>(keys, area);
        staged = first_slot<Padded>(keys, area);
    });
    return staged;
}

template <bool Padded, class Word, unsigned Rows>
__device__ __forceinline__ void write_keys(const cp_sort_params &params, const warp_rows<Rows> &rows,
                                           const Word *staged, const batch_route &route)
{
    if (!params.drops_keys)
        with_key<Word>(params, [&](auto key) {
            rows.template write<Padded>(static_cast<decltype(key) *>(params.keys[CP_OUTPUT]), staged, route);
        });
}

// Has `threads` threads, of which this is `rank`, ask L2 for `count` items from `begin` on, or for the first of them.
__device__ __forceinline__ void prefetch_items(const void *array, uint64_t begin, unsigned count, unsigned item_bytes,
                                               unsigned rank, unsigned threads)
{
    constexpr unsigned line = 128;
    const char *start = static_cast<const char *>(array) + begin * item_bytes;
#pragma unroll
    for (unsigned turn = 0; turn < 2; turn++)
        if (const unsigned byte = (rank + turn * threads) * line; byte < count * item_bytes)
            prefetch_line(start + byte);
}

} // namespace cp
