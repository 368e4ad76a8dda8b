// The lists of work that the sort's kernels leave for one another.
#pragma once

#include "kernels/last_block.cuh"
#include "kernels/sort/move.cuh"

namespace cp
{

// Consecutive items that a warp or a team sorts on chip: whole segments. A list keeps them in 64 bits.
struct batch_range {
    uint64_t begin;
    unsigned length;

    __device__ uint64_t pack() const { return begin << 16 | length; }
    __device__ static batch_range unpack(uint64_t packed)
    {
        return {packed >> 16, static_cast<unsigned>(packed) & 0xffff};
    }
};

// Where some sorted items of one row belong, and how many of them are wanted.
__device__ __forceinline__ batch_range kept_part(const cp_sort_params &params, batch_range sorted)
{
    if (!params.kept)
        return sorted;
    const uint64_t row = sorted.begin / params.segments.row_length;
    const uint64_t column = min(sorted.begin - row * params.segments.row_length, params.kept);
    return {row * params.kept + column, static_cast<unsigned>(min(params.kept - column, uint64_t{sorted.length}))};
}

// A team of class c holds CP_LEAST_TEAM_LENGTH << c items.
__device__ __forceinline__ unsigned team_class(unsigned length)
{
    return bit_width((length - 1) / CP_LEAST_TEAM_LENGTH);
}

// Gives each lane an index in the list whose length it names, if any. Lanes that name the same share one atomic.
__device__ __forceinline__ unsigned append_to_list(uint32_t *length)
{
    const unsigned alike =
        __match_any_sync(all_lanes, static_cast<unsigned long long>(reinterpret_cast<uintptr_t>(length)));
    const unsigned leader = __ffs(static_cast<int>(alike)) - 1;
    const unsigned first = lane_rank() == leader && length ? atomicAdd(length, __popc(alike)) : 0;
    return shuffle(first, leader) + __popc(alike & ((1U << lane_rank()) - 1));
}

__device__ __forceinline__ cp_range segment_range(uint64_t begin, uint64_t length)
{
    cp_range range = {};
    range.begin = begin;
    range.length = length;
    return range;
}

__device__ __forceinline__ cp_range row_range(const cp_sort_params &params, unsigned row)
{
    return segment_range(row * params.segments.row_length, params.segments.row_length);
}

// Lists each lane's segment, unless its length is 0: for a team, for a block of the sample sort, or as oversized. The
// whole warp calls this. Only faulty offsets, which overlap, can fill a list.
__device__ __forceinline__ void list_segment(const cp_sort_params &params, uint64_t begin, uint64_t length)
{
    const bool is_for_team = length && params.has_teams && length <= params.team_length;
    const bool is_onchip = !params.digit_passes && !params.has_teams && length <= params.tile_length;
    const unsigned list = is_for_team ? team_class(static_cast<unsigned>(length)) : 0;
    cp_level &lengths = params.counters->levels[0];
    const unsigned index = append_to_list(is_for_team ? &params.counters->for_teams[list]
                                          : !length   ? nullptr
                                          : is_onchip ? &lengths.onchip
                                                      : &lengths.oversized);
    if (is_for_team && index < params.team_room[list])
        params.for_teams[list][index] = batch_range{begin, static_cast<unsigned>(length)}.pack();
    else if (!is_for_team && length && index < params.listed_room)
        (is_onchip ? params.onchip : params.oversized[0])[index] = segment_range(begin, length);
}

__device__ __forceinline__ unsigned count_oversized_segments(const cp_sort_params &params)
{
    if (params.rows_unlisted)
        return static_cast<unsigned>(params.segments.count);
    return params.counters->refused ? 0 : params.counters->levels[0].oversized;
}

// The block cuts a range, which is in shared memory, into slices of `length` items, and lists them. Four threads write
// a vector each of one slice, so that a warp writes whole lines.
__device__ __forceinline__ void list_slices(const cp_range &range, unsigned length, cp_range *slices)
{
    constexpr unsigned parts = sizeof(cp_range) / sizeof(vector);
    static_assert(offsetof(cp_range, length) == 8 && offsetof(cp_range, number) + 4 == sizeof(cp_range));
    const unsigned part = thread_index() % parts;
    vector own = reinterpret_cast<const vector *>(&range)[part];
    for (unsigned number = thread_index() / parts; uint64_t{number} * length < range.length;
         number += block_threads() / parts) {
        const uint64_t skipped = uint64_t{number} * length, begin = range.begin + skipped;
        if (part == 0)
            own = {{static_cast<uint32_t>(begin), static_cast<uint32_t>(begin >> 32),
                    static_cast<uint32_t>(min(range.length - skipped, uint64_t{length})), 0}};
        if (part == parts - 1)
            own.words[3] = number;
        reinterpret_cast<vector *>(slices + number)[part] = own;
    }
}

// Each block of the call's last kernel calls this once it has read the counters, and the last to do so clears them.
__device__ __forceinline__ void retire_counters(const cp_sort_params &params)
{
    if (!params.is_last)
        return;
    __syncthreads();
    if (thread_index() < 32 &&
        __any_sync(all_lanes, thread_index() == 0 && atomicAdd(&params.counters->retired, 1) == gridDim.x - 1)) {
        if (params.refused_copy && thread_index() == 0)
            *params.refused_copy = params.counters->refused;
        __syncwarp();
        for (unsigned word = thread_index(); word < sizeof(cp_sort_counters) / 8; word += 32)
            reinterpret_cast<unsigned long long *>(params.counters)[word] = 0;
    }
}

} // namespace cp
