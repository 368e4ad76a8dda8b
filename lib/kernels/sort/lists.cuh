// The lists of work that the sort's kernels leave for one another.
#pragma once

#include "kernels/sort/move.cuh"

namespace cp
{

enum piece_kind : unsigned {
    whole_piece,
    settled_piece, // its keys are all equal, so it only has to be moved
    chunk_piece    // of a part that is merged afterwards: it goes to the spare arrays
};

// A run of items that one team sorts. A list keeps it in 64 bits.
struct piece {
    uint64_t begin;
    unsigned length, place, kind;

    __device__ uint64_t pack() const { return begin << 18 | (length << 4 | place << 2 | kind); }
    __device__ __forceinline__ static piece unpack(uint64_t packed)
    {
        const auto fields = static_cast<unsigned>(packed) % (1U << 18);
        return {packed >> 18, fields >> 4, fields >> 2 & 3, fields & 3};
    }
};

// A piece of class c has at most CP_PIECE_UNIT << c items.
__device__ __forceinline__ unsigned team_class(unsigned length)
{
    return bit_width((length - 1) / CP_PIECE_UNIT);
}

// Lists each lane's run of items, if it has any: as a piece if there is a team to hold it, else as a part of
// `level`. The whole warp calls this. Only faulty offsets, which overlap, can fill a list.
__device__ __forceinline__ void enlist(const cp_sort_params &params, uint64_t begin, uint64_t length, unsigned level,
                                       piece_kind kind = whole_piece)
{
    constexpr unsigned parts = CP_TEAM_CLASSES, none = parts + 1;
    const unsigned list = !length ? none
                          : length > params.team_length || !params.has_teams
                              ? parts
                              : team_class(static_cast<unsigned>(length));
    const unsigned alike = __match_any_sync(all_lanes, list);
    const unsigned leader = __ffs(static_cast<int>(alike)) - 1;
    unsigned index = 0;
    if (lane_rank() == leader && list != none)
        index =
            atomicAdd(list == parts ? &params.counters->parts[level] : &params.counters->pieces[list], __popc(alike));
    index = shuffle(index, leader) + __popc(alike & ((1U << lane_rank()) - 1));

    if (list == parts && index < params.part_room) {
        params.parts[level % 2][index].begin = begin;
        params.parts[level % 2][index].length = length;
    } else if (list < parts && index < params.piece_room[list]) {
        params.pieces[list][index] = piece{begin, static_cast<unsigned>(length), cp_place_after(level), kind}.pack();
    }
}

// The same for runs that are cut into pieces of `most` items: the whole warp lists one lane's at a time.
__device__ __forceinline__ void enlist_cut(const cp_sort_params &params, uint64_t begin, uint64_t length, unsigned most,
                                           unsigned level, piece_kind kind)
{
    for (unsigned owners = __ballot_sync(all_lanes, length != 0); owners; owners &= owners - 1) {
        const unsigned owner = __ffs(static_cast<int>(owners)) - 1;
        const uint64_t end = shuffle(begin + length, owner);
        for (uint64_t first = shuffle(begin, owner); first < end; first += 32 * most) {
            const uint64_t own = min(first + lane_rank() * most, end);
            enlist(params, own, min(end - own, uint64_t{most}), level, kind);
        }
    }
}

__device__ __forceinline__ cp_fault sort_fault(const cp_sort_params &params, uint64_t begin, uint64_t end)
{
    const cp_fault fault = cp_segments_fault(&params.segments, begin, end);
    const bool overflows = begin < end && end - (params.global_indices ? 0 : begin) > params.index_limit;
    return fault == CP_FAULT_NONE && overflows ? CP_FAULT_INDEX : fault;
}

// Whether this block is the last of `expected` to get here. It then sees what the others wrote before, and `arrived` is
// zero again.
__device__ __forceinline__ bool arrives_last(uint32_t *arrived, unsigned expected)
{
    __syncthreads();
    bool is_last = false;
    if (threadIdx.x == 0) {
        __threadfence();
        is_last = atomicInc(arrived, expected - 1) == expected - 1;
        __threadfence();
    }
    return __syncthreads_or(is_last);
}

// Each block of the call's last kernel calls this once it has read the counters, and the last to do so clears them.
__device__ __forceinline__ void retire_counters(const cp_sort_params &params)
{
    if (!params.is_last)
        return;
    __syncthreads();
    if (threadIdx.x == 0 && atomicAdd(&params.counters->retired, 1) == gridDim.x - 1) {
#pragma unroll 1
        for (unsigned word = 0; word < sizeof(cp_sort_counters) / 8; word++)
            reinterpret_cast<unsigned long long *>(params.counters)[word] = 0;
    }
}

// For a kernel that moves values after their keys. Returns false if the segments were refused.
__device__ __forceinline__ bool await_sorted_keys(const cp_sort_params &params)
{
    await_previous_kernel();
    const bool refused = params.counters && params.counters->refused;
    retire_counters(params);
    return !refused;
}

} // namespace cp
