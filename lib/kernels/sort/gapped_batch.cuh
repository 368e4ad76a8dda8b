// Sorts a batch whose segments have gaps between them. They lie end to end on the stage, so the sort is that of
// batch.cuh, and only the moves differ: they go one segment after another, and touch no gap.
#pragma once

#include "kernels/sort/batch.cuh"

namespace cp
{

// Lane i describes the batch's i-th segment.
struct gapped_batch {
    uint64_t begin;
    unsigned position, length; // on the stage

    // Calls `visit(item, position)` for each item, with neighbouring lanes on neighbouring items.
    template <class Visit> __device__ __forceinline__ void for_each_item(Visit visit) const
    {
#pragma unroll 1
        for (unsigned left = __ballot_sync(all_lanes, length != 0); left; left &= left - 1) {
            const unsigned lane = __ffs(static_cast<int>(left)) - 1;
            const unsigned bounds = shuffle(position << 16 | (position + length), lane);
            const uint64_t gaps = shuffle(begin - position, lane);
#pragma unroll 2
            for (unsigned own = (bounds >> 16) + lane_rank(); own < (bounds & 0xffff); own += 32)
                visit(gaps + own, own);
        }
    }

    // Of an array whose items have `units` each, one unit of every item.
    template <class Unit> __device__ __forceinline__ void stage(const Unit *from, uint64_t units, void *area) const
    {
        auto *slots = static_cast<slot_of<Unit> *>(area);
        for_each_item([&](uint64_t item, unsigned own) { stage_unit(slots + padded(own), from + item * units); });
    }

    template <class Unit>
    __device__ __forceinline__ void write(Unit *to, uint64_t units, const void *area, const batch_route &route) const
    {
        const auto *slots = static_cast<const slot_of<Unit> *>(area);
        for_each_item([&](uint64_t item, unsigned own) {
            to[item * units] = static_cast<Unit>(slots[padded(route.origin(own))]);
        });
    }
};

// Values cross the stage one unit at a time. If they have a stage of their own, their first units are on it.
template <class Word>
__device__ __forceinline__ void move_gapped_values(const cp_sort_params &params, const gapped_batch &batch,
                                                   const team_memory<Word> &memory, const batch_route &route)
{
    const unsigned bytes =
        min(params.unit_bytes, params.value_slot_bytes ? params.value_slot_bytes : params.slot_bytes);
    const uint64_t units = params.value_units * (params.unit_bytes / bytes);
    with_unit<1, 8>(bytes, [&](auto unit) {
#pragma unroll 1
        for (uint64_t column = 0; column < units; column++) {
            __syncwarp();
            if (column || !params.value_slot_bytes)
                batch.stage(static_cast<const decltype(unit) *>(params.values[CP_INPUT]) + column, units,
                            memory.value_stage);
            await_copies();
            __syncwarp();
            batch.write(static_cast<decltype(unit) *>(params.values[CP_OUTPUT]) + column, units, memory.value_stage,
                        route);
        }
    });
}

// Ends with the warp still reading its shared memory.
template <unsigned Items, class Word>
__device__ __forceinline__ void sort_batch(const cp_sort_params &params, const sort_group &group,
                                           const gapped_batch &batch, const team_memory<Word> &memory)
{
    with_key<Word>(params, [&](auto key) {
        batch.stage(static_cast<const decltype(key) *>(params.keys[CP_INPUT]), 1, memory.stage);
    });
    await_copies();
    if (params.value_slot_bytes && params.values[CP_INPUT])
        with_unit<4, 8>(params.unit_bytes, [&](auto unit) {
            batch.stage(static_cast<const decltype(unit) *>(params.values[CP_INPUT]), 1, memory.value_stage);
        });
    __syncwarp();

    const batch_sorter<Word, Items> sorter(params, group, memory.stage, memory);

    const batch_route route = {0, memory.sorted, sorter.is_bare ? ~0U : sorter.label_mask};
    if (!params.drops_keys)
        with_key<Word>(params, [&](auto key) {
            batch.for_each_item([&](uint64_t item, unsigned own) {
                const unsigned origin = route.origin(own);
                static_cast<decltype(key) *>(params.keys[CP_OUTPUT])[item] =
                    static_cast<decltype(key)>(sorter.is_bare ? origin : memory.stage[padded(origin)]);
            });
        });
    sorter.turn_labels_to_indices();
    if (params.is_argsort)
        with_unit<2, 8>(params.unit_bytes, [&](auto unit) {
            batch.for_each_item([&](uint64_t item, unsigned own) {
                static_cast<decltype(unit) *>(params.values[CP_OUTPUT])[item] = static_cast<decltype(unit)>(
                    params.segments.base + route.origin(own) + (params.global_indices ? item - own : 0));
            });
        });
    else if (params.value_units)
        move_gapped_values(params, batch, memory, route);
}

} // namespace cp
