// Moves the values that go with sorted keys, of any size, or writes an argsort's indices.
#pragma once

#include "kernels/sort/move.cuh"

namespace cp
{

// Values of several units go straight from array to array, neighbouring lanes taking neighbouring units.
// Only the accesses are compiled for each size of unit.
template <unsigned Rows>
__device__ __forceinline__ void move_wide_values(const cp_sort_params &params, const warp_rows<Rows> &rows,
                                                 const batch_route &route)
{
    constexpr unsigned together = Rows == 8 ? 3 : 4; // that kernel has the fewest registers to spare
    const uint64_t bytes = params.value_units * params.unit_bytes;
    const char *source = static_cast<const char *>(params.values[CP_INPUT]) + route.begin * bytes;
    char *target = static_cast<char *>(params.values[CP_OUTPUT]) + route.begin * bytes;
    const unsigned end = rows.end();
    const auto few_units = static_cast<unsigned>(min(params.value_units, uint64_t{64}));
    const unsigned position_step = 32 / few_units, byte_step = 32 % few_units * params.unit_bytes;
    unsigned position = rows.first + lane_rank() / few_units;
    uint64_t byte = lane_rank() % few_units * params.unit_bytes;
    while (position < end) {
        const char *sources[together] = {};
        char *targets[together] = {};
#pragma unroll
        for (unsigned i = 0; i < together; i++) {
            sources[i] = source + route.origin(min(position, end - 1)) * bytes + byte;
            if (position < end)
                targets[i] = target + position * bytes + byte;
            byte += byte_step;
            position += position_step + (byte >= bytes);
            byte -= byte >= bytes ? bytes : 0;
        }
        with_unit<1, 16>(params.unit_bytes, [&](auto unit) {
            decltype(unit) fetched[together];
#pragma unroll
            for (unsigned i = 0; i < together; i++)
                fetched[i] = *reinterpret_cast<const decltype(unit) *>(sources[i]);
#pragma unroll
            for (unsigned i = 0; i < together; i++)
                if (targets[i])
                    *reinterpret_cast<decltype(unit) *>(targets[i]) = fetched[i];
        });
    }
}

// In place, they cross the stage one unit at a time.
template <class Unit, class Team, unsigned Rows>
__device__ __forceinline__ void permute_wide_values(const Team &team, Unit *values, uint64_t units,
                                                    const warp_rows<Rows> &rows, void *stage, const batch_route &route)
{
    auto *slots = static_cast<Unit *>(stage);
    const unsigned end = rows.end();
    for (Unit *column = values; column < values + units; column++) {
        team.sync();
#pragma unroll 8
        for (unsigned position = rows.position(0); position < end; position += 32)
            stage_unit(slots + position, column + position * units);
        await_copies();
        team.sync();
#pragma unroll 4
        for (unsigned position = rows.position(0); position < end; position += 32)
            column[position * units] = slots[route.origin(position)];
    }
}

// Moves the values of the items from `begin` on, or writes their indices.
template <unsigned Rows> struct value_mover {
    const cp_sort_params &params;
    uint64_t begin;
    void *stage; // the keys', unless values have their own

    __device__ bool are_staged() const
    {
        return params.values[CP_INPUT] && params.value_units == 1 && params.unit_bytes <= 8;
    }

    template <class Unit> __device__ const Unit *values() const
    {
        return static_cast<const Unit *>(params.values[CP_INPUT]) + begin;
    }

    __device__ __forceinline__ void load(const warp_rows<Rows> &rows) const
    {
        with_unit<1, 8>(params.unit_bytes,
                        [&](auto unit) { rows.template stage<false>(values<decltype(unit)>(), stage); });
    }

    // Values with a stage of their own travel while the keys are sorted.
    __device__ __forceinline__ void start(const warp_rows<Rows> &rows) const
    {
        if (params.value_slot_bytes && are_staged())
            load(rows);
    }

    // The others are asked of L2 once their order is known: any sooner, and they would leave it before they are used.
    __device__ __forceinline__ void prefetch(unsigned count, unsigned rank, unsigned threads) const
    {
        if (!params.value_slot_bytes && are_staged())
            prefetch_items(params.values[CP_INPUT], begin, count, params.unit_bytes, rank, threads);
    }

    // Waits for the team's reads of the keys' stage.
    template <class Team>
    __device__ __forceinline__ void finish(const Team &team, const warp_rows<Rows> &rows,
                                           const batch_route &route) const
    {
        const uint64_t units = params.value_units;
        if (!units)
            return;
        if (are_staged()) {
            if (!params.value_slot_bytes) {
                team.sync();
                load(rows);
            }
            await_copies();
            team.sync();
            with_unit<1, 8>(params.unit_bytes, [&](auto unit) {
                rows.template write<false>(static_cast<decltype(unit) *>(params.values[CP_OUTPUT]),
                                           first_slot<false>(values<decltype(unit)>(), stage), route);
            });
        } else if (!params.values[CP_INPUT]) {
            const uint64_t first_index = params.segments.base + (params.global_indices ? begin : 0);
            with_unit<2, 8>(params.unit_bytes, [&](auto unit) {
                rows.send(static_cast<decltype(unit) *>(params.values[CP_OUTPUT]), route,
                          [&](unsigned origin) { return first_index + origin; });
            });
        } else if (params.values[CP_INPUT] != params.values[CP_OUTPUT]) {
            move_wide_values(params, rows, route);
        } else {
            const unsigned bytes = min(params.unit_bytes, params.slot_bytes);
            const uint64_t columns = units * (params.unit_bytes / bytes);
            with_unit<1, 8>(bytes, [&](auto unit) {
                permute_wide_values(team, static_cast<decltype(unit) *>(params.values[CP_OUTPUT]) + begin * columns,
                                    columns, rows, stage, route);
            });
        }
    }
};

} // namespace cp
