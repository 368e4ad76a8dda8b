// The search for the needles 0, 1, 2, ... in one ascending array, which turns sorted ids into offsets and offsets into
// ids. It is a merge, so each key is read once and each result written once.
//
// Warps take equal ranges of the merge path of keys and needles. A key tells by its value which needle is the first to
// come after it. So the last of each run of equal keys marks that needle with its own rank, and every needle takes the
// nearest mark at or before it.
#pragma once

#include "kernels/group/search.cuh"

namespace cp::group
{

constexpr unsigned window_rows = 8, window_needles = 32 * window_rows;

struct merge_storage {
    uint32_t marks[CP_SEARCH_THREADS / 32][window_needles]; // zero between windows
};

// Tells from a key's bits which of the needles from `first` to `end` is the first to come after it, counted from
// `first`. That is the key's ordinal, in steps of a needle, clamped to those of the needles.
template <class Key> class needle_after
{
public:
    using word = bits_of<Key>;

    __device__ __forceinline__ needle_after(const cp_search_params &params, uint64_t first, uint64_t end)
        : mask(static_cast<word>(params.order.mask)), sign(static_cast<word>(params.order.sign)),
          shift(mask ? __ffsll(static_cast<long long>(params.order.mask)) - 1 : 0),
          last_needle(static_cast<word>(least<uint64_t>(end - first - 1, ~word{0})))
    {
        // In steps, needle `first` comes after the keys below `least_later`.
        const uint64_t least_later = ((sign & mask) >> shift) + first + params.segments.base + params.is_right;
        const word greatest_key = mask >> shift;
        all_come_first = least_later > greatest_key || first == end;
        threshold = static_cast<word>(least_later);
    }

    template <class Count> __device__ __forceinline__ Count of(word key) const
    {
        const word steps = ((key ^ sign) & mask) >> shift;
        return steps < threshold || all_come_first ? 0 : static_cast<Count>(least(steps - threshold, last_needle)) + 1;
    }

private:
    word mask, sign;
    unsigned shift;
    word last_needle, threshold;
    bool all_come_first;
};

// Where a diagonal crosses the merge path, by a 16-ary search in each half of the warp. Keys that are out of order
// would make the path run backwards, and give a needle to two warps. So each probe is held between those that came
// before it, which yields one ascending path for all diagonals, whatever the keys are.
template <class Key>
__device__ __forceinline__ uint64_t keys_before_diagonal(const cp_search_params &params, const sorted_keys<Key> &sorted,
                                                         uint64_t diagonal)
{
    constexpr unsigned lanes = 16;
    const needle_after<Key> after(params, 0, params.needle_count);
    const unsigned rank = lane_rank() % lanes, leader = lane_rank() - rank;
    uint64_t first = 0, low = 0, high = params.needle_count;
    for (uint64_t open = sorted.length; __any_sync(all_lanes, open != 0);) {
        const uint64_t step = (open + lanes - 1) / lanes, probe = (rank + 1) * step - 1;
        const uint64_t found = probe < open ? after.template of<uint64_t>(sorted.keys[first + probe]) : high;
        const uint64_t needle = scan_lanes<lanes>(least(greatest(found, low), high), cudaprims::maximum{});
        const bool is_before = probe < open && first + probe + needle < diagonal;
        const unsigned passed = __popc(__ballot_sync(all_lanes, is_before) & group_mask<lanes>());
        const uint64_t below = shuffle(needle, (leader + passed - 1) % 32),
                       above = shuffle(needle, (leader + passed) % 32);
        low = passed ? below : low;
        high = passed < lanes ? above : high;
        first += passed * step;
        open = least(open - passed * step, step - 1);
    }
    return first;
}

// One warp's range of the merge path.
template <class Key> class merge_range
{
public:
    __device__ __forceinline__ merge_range(const cp_search_params &params, uint32_t *marks)
        : params(params), marks(marks)
    {
        uint64_t begin = 0;
        const sorted_keys<Key> sorted = keys_of<Key>(params, 0, begin);
        const uint64_t warps = uint64_t{gridDim.x} * (CP_SEARCH_THREADS / 32);
        const uint64_t warp = (uint64_t{blockIdx.x} * CP_SEARCH_THREADS + threadIdx.x) / 32;
        const uint64_t path = sorted.length + params.needle_count, share = (path - 1) / warps + 1;

        const uint64_t diagonal = least((warp + lane_rank() / 16) * share, path); // each half of the warp finds one end
        const uint64_t keys_before = keys_before_diagonal(params, sorted, diagonal);
        const uint64_t needles_before = diagonal - keys_before;
        keys = sorted.keys;
        next_key = shuffle(keys_before, 0);
        end_key = shuffle(keys_before, 16);
        first_needle = shuffle(needles_before, 0);
        needles = static_cast<unsigned>(shuffle(needles_before, 16) - first_needle);
        first_result = params.segments.base + (params.has_global_indices ? begin : 0);
    }

    __device__ __forceinline__ void merge()
    {
        const needle_after<Key> after(params, first_needle, first_needle + needles);
#pragma unroll 1
        for (unsigned done = 0; done < needles;) {
            // The needles before the one that this batch's last key marks are not touched by any later batch.
            const auto count = static_cast<unsigned>(least<uint64_t>(end_key - next_key, 32 * CP_MERGE_KEY_ROWS));
            unsigned marked[CP_MERGE_KEY_ROWS];
            const unsigned last = load_batch(after, count, marked);
            const unsigned end = next_key + count == end_key ? needles : last;
#pragma unroll 1
            for (unsigned carried = 0; done < end; done = least(done + window_needles, end)) {
                mark_window(marked, done, least(end - done, window_needles));
                write_window(done, least(end - done, window_needles), carried);
            }
            next_key += count;
        }
    }

private:
    const cp_search_params &params;
    uint32_t *marks;
    const Key *keys;
    uint64_t next_key, end_key, first_needle, first_result;
    unsigned needles;

    // Leaves each key's needle in `marked`, or all ones if the next key has the same. Returns that of the last key.
    __device__ __forceinline__ unsigned load_batch(const needle_after<Key> &after, unsigned count,
                                                   unsigned (&marked)[CP_MERGE_KEY_ROWS]) const
    {
        constexpr unsigned together = sizeof(Key) == 8 ? CP_MERGE_KEY_ROWS / 2 : CP_MERGE_KEY_ROWS;
        const Key *own = keys + next_key + lane_rank();
#pragma unroll
        for (unsigned top = 0; top < CP_MERGE_KEY_ROWS; top += together) {
            bits_of<Key> loaded[together];
#pragma unroll
            for (unsigned row = top; row < top + together; row++)
                loaded[row - top] = 32 * row + lane_rank() < count ? own[32 * row] : 0;
#pragma unroll
            for (unsigned row = top; row < top + together; row++)
                marked[row] = 32 * row + lane_rank() < count ? after.template of<unsigned>(loaded[row - top]) : needles;
        }
        const unsigned last = shuffle(marked[CP_MERGE_KEY_ROWS - 1], 31);
#pragma unroll
        for (unsigned row = 0; row < CP_MERGE_KEY_ROWS; row++)
            if (__shfl_down_sync(all_lanes, marked[row], 1) == marked[row] && lane_rank() != 31)
                marked[row] = ~0U;
        return last;
    }

    __device__ __forceinline__ void mark_window(const unsigned (&marked)[CP_MERGE_KEY_ROWS], unsigned first,
                                                unsigned count) const
    {
#pragma unroll
        for (unsigned row = 0; row < CP_MERGE_KEY_ROWS; row++)
            if (marked[row] - first < count)
                atomicMax(&marks[marked[row] - first], 32 * row + lane_rank() + 1);
        __syncwarp();
    }

    // `carried` is the last mark of the batch's earlier windows.
    __device__ __forceinline__ void write_window(unsigned first, unsigned count, unsigned &carried) const
    {
        with_unit<2, 8>(params.result_bytes, [&]<class Result>(Result) {
            Result *results = static_cast<Result *>(params.results) + first_needle + first;
#pragma unroll 1
            for (unsigned own = lane_rank(); own - lane_rank() < count; own += 32) {
                const unsigned mark = marks[own], holders = __ballot_sync(all_lanes, mark != 0);
                unsigned nearest = carried;
                if (holders) {
                    marks[own] = 0;
                    const unsigned earlier = holders << (31 - lane_rank());
                    const unsigned found = shuffle(mark, (lane_rank() - __clz(static_cast<int>(earlier))) % 32);
                    nearest = earlier ? found : carried;
                    carried = shuffle(nearest, 31);
                }
                if (own < count)
                    results[own] = static_cast<Result>(first_result + next_key + nearest);
            }
        });
        __syncwarp();
    }
};

__device__ __forceinline__ void merge_with_positions(const cp_search_params &params)
{
    uint32_t *marks = static_shared<merge_storage>().marks[threadIdx.x / 32];
    for (unsigned needle = lane_rank(); needle < window_needles; needle += 32)
        marks[needle] = 0;
    __syncwarp();
    with_checked_keys(params, [&]<class Key>(Key, uint64_t live) {
        if (live)
            merge_range<Key>(params, marks).merge();
    });
}

} // namespace cp::group
