// Reduce and argreduce of many segments: merge path, with one long range for each warp of a grid that just fills the
// GPU.
//
// A warp walks its range a window of 512 items at a time, with its running total in registers. Where no segment ends,
// a window is a plain reduction. Elsewhere the warp makes a segmented scan of it, and writes each segment's last value.
// Nothing waits for another warp until the very end, when one look-back completes the segments that cross ranges.
#pragma once

#include "kernels/fold/chunk_scan.cuh"
#include "kernels/fold/offset_ring.cuh"
#include "kernels/fold/window.cuh"
#include "kernels/look_back.cuh"

namespace cp::fold
{

template <class M> class walk
{
    using value = typename M::value;
    using carry = typename M::carry;

public:
    // Between ranges, an item's position counts from the start of the array.
    using total = std::conditional_t<M::locates, located<typename M::number, uint64_t>, carry>;

    struct storage {
        CP_WALK_MEMORY(vector, typename M::number, value)
    };
    using row = std::remove_extent_t<decltype(storage::rows)>;

    __device__ walk(storage &memory, const cp_tile_params &params, const merge_path_range &own)
        : params(params), own(own), rows(memory.rows), feed(memory.input, params, own.items),
          ring(memory.offsets, params.source, own), start(chunk<M>::start(params))
    {
        ring.refill(0);
        rows[lane()].lasts = {};
        if (lane() == 0)
            own.check_first();
    }

    // Writes the results of all the range's segments but the first. Returns the total after the last one's end.
    __device__ tail<total> run()
    {
        const typename M::op op;
#pragma unroll 1
        for (unsigned window = 0;; window += CP_WINDOW_ITEMS) {
            const unsigned limit = least(window + CP_WINDOW_ITEMS, own.items.end);
            if (feed.is_loading())
                await_loads();
            const chunk<M> numbers = feed.take(window);
            const unsigned position = window + lane() * CP_CHUNK_ITEMS;
            if (next_end > limit)
                open = op(open, window_total(numbers, position));
            else
                end_segments(numbers, position, limit);
            if (limit == own.items.end)
                break;
        }
        if (ended != own.segments)
            own.reject();
        own.report();
        return {widened(open), own.segments != 0};
    }

    // Writes the first segment's result, given the total of its items before the range.
    __device__ void finish(total before) const
    {
        if (lane() != 0 || !own.segments)
            return;
        const total whole = typename M::op{}(before, widened(first_part));
        if constexpr (M::locates) {
            const uint64_t begin = own.first_begin();
            const uint64_t item = beats(whole.key, M::neutral()) ? whole.position : begin;
            store_index(params.sink, params.source, own.first_segment, begin,
                        begin == own.first_end() ? no_item : item);
        } else {
            const bool is_empty =
                M::adds_floats && M::narrowed(whole, params.sink) == 0 && own.first_begin() == own.first_end();
            chunk<M>::write_result(params, own.first_segment, chunk<M>::finished(start, whole, is_empty, params));
        }
    }

    __device__ total widened(carry narrow) const
    {
        if constexpr (M::locates)
            return {narrow.key, own.items.origin + narrow.position};
        else
            return narrow;
    }

private:
    const cp_tile_params &params;
    merge_path_range own;
    row *const rows;
    window_feed<M> feed;
    offset_ring ring;
    const typename M::number start;
    unsigned ended = 0;                                // segments
    unsigned next_end = own.segments ? 0 : UINT32_MAX; // no segment ends before this position
    carry open = M::identity();
    carry first_part = M::identity();

    __device__ static unsigned lane() { return threadIdx.x % 32; }

    // The row and column of the item before position `end`.
    __device__ row &row_before(unsigned end) const { return rows[(end - 1) / CP_CHUNK_ITEMS % 32]; }
    __device__ static unsigned column_before(unsigned end) { return (end - 1) % CP_CHUNK_ITEMS; }

    __device__ void await_loads()
    {
        await_copies();
        __syncwarp();
        ring.note_arrival();
    }

    // Whether a whole window can be combined in plain values. That of a float product could leave their range.
    __device__ static bool fits_values(const chunk<M> &numbers)
    {
        if constexpr (M::adds_floats)
            return __all_sync(all_lanes, numbers.is_ordinary);
        else
            return !M::keeps_range;
    }

    __device__ static carry window_total(chunk<M> numbers, unsigned position)
    {
        if (fits_values(numbers))
            return reduce_lanes(numbers.plain_total(position), typename M::op{});
        return reduce_lanes(numbers.total(position), typename M::op{});
    }

    // A window with more ends than the ring holds is scanned again for each ringful.
    __device__ void end_segments(const chunk<M> &numbers, unsigned position, unsigned limit)
    {
        bool in_values = fits_values(numbers);
        if constexpr (M::adds_floats)
            in_values &= is_plain(open);
        tail<carry> rest;
#pragma unroll 1
        for (;;) {
            const unsigned first = ended;
            ring.refill(first);
            if (first == ring.ready_segments())
                await_loads();
            own.with_words([&](auto words) { mark_ends(words, limit); });
            if constexpr (M::keeps_range)
                if (!in_values)
                    rest = scan_window_as_carries(numbers, position, first == 0 && ended != 0);
            if constexpr (!M::multiplies_floats)
                if (in_values)
                    rest = scan_window(numbers, position);
            own.with_words([&](auto words) { write_results(words, first, in_values); });
            if (next_end > limit)
                break;
        }
        rows[lane()].lasts = {};
        __syncwarp();
        open = rest.has_head ? rest.total : typename M::op{}(open, rest.total);
    }

    // Passes the segments in the ring that end by `limit`.
    template <class Words> __device__ void mark_ends(Words words, unsigned limit)
    {
        unsigned passed;
#pragma unroll 1
        do {
            const unsigned index = ended + lane();
            next_end = UINT32_MAX;
            if (index < ring.ready_segments()) {
                const merge_path_range::bounds segment = own.checked_segment(words, index, ring.from(words, index));
                next_end = segment.end;
                if (segment.end <= limit && segment.end != segment.begin)
                    reinterpret_cast<uint8_t *>(&row_before(segment.end).lasts)[column_before(segment.end)] = 1;
            }
            passed = __popc(__ballot_sync(all_lanes, next_end <= limit));
            ended += passed;
        } while (passed == 32);
        next_end = shuffle(next_end, passed);
        if (ended == ring.ready_segments() && ended < own.segments)
            next_end = 0;
        __syncwarp();
    }

    // A bit for each item of this lane's chunk that is a segment's last.
    __device__ unsigned own_lasts() const
    {
        const vector marks = rows[lane()].lasts;
        const auto bits_of_pair = [&](unsigned i) {
            return dot_bytes(marks.words[i], 0x08040201, dot_bytes(marks.words[i + 1], 0x80402010, 0));
        };
        return bits_of_pair(0) | bits_of_pair(2) << 8;
    }

    // Leaves each segment's total at the position of its last item, and returns the window's tail.
    __device__ tail<carry> scan_window(const chunk<M> &numbers, unsigned position)
    {
        const typename M::op op;
        row &mine = rows[lane()];
        const unsigned lasts = own_lasts();
        const auto prepend = [&](value earlier, unsigned among) {
            value &first = mine.upto[__ffs(static_cast<int>(among)) - 1];
            first = op(earlier, first);
        };
        value upto = M::identity();
        value lower = M::identity();
#pragma unroll
        for (unsigned i = 0; i < CP_CHUNK_ITEMS; i++) {
            if (M::splits_chunks && i == half_chunk) {
                lower = upto;
                upto = M::identity();
            }
            mine.upto[i] = upto = op(upto, M::at(numbers.items[i], position + i));
            if (lasts >> i & 1)
                upto = M::identity();
        }
        if (M::splits_chunks && lasts >> half_chunk)
            prepend(lower, lasts >> half_chunk << half_chunk);
        else if (M::splits_chunks)
            upto = op(lower, upto);
        const segmented_warp_scan<value, typename M::op> lanes({upto, lasts != 0});
        const value before = lanes.before_lane(static_cast<value>(open));
        if (lasts)
            prepend(before, lasts);
        __syncwarp();
        const tail<value> rest = lanes.of_warp();
        return {rest.total, rest.has_head};
    }

    // The same for totals that may not fit a value. The rows have no room for carries, so they get finished results. If
    // the range's first segment `ends_here`, its total is kept apart.
    __device__ tail<carry> scan_window_as_carries(chunk<M> numbers, unsigned position, bool ends_here)
    {
        const typename M::op op;
        if (ends_here) {
            unsigned end = 0;
            own.with_words([&](auto words) { end = own.segment(words, 0, ring.from(words, 0)).end; });
            first_part = op(open, window_total(numbers.only(item_range{0, 0, end}.in_chunk(position)), position));
        }
        const unsigned heads = own_lasts() << 1;
        const unsigned from_last_head = chunk<M>::all_items << (31 - __clz(static_cast<int>(heads | 1)));
        const segmented_warp_scan<carry, typename M::op> lanes(
            {numbers.only(from_last_head).total(position), heads != 0});
        carry running = op(carry(start), lanes.before_lane(open));
        scan_chunk<false>(numbers, running, heads, start, params.sink);
#pragma unroll
        for (unsigned i = 0; i < CP_CHUNK_ITEMS; i++)
            rows[lane()].upto[i] = numbers.items[i];
        __syncwarp();
        return lanes.of_warp();
    }

    template <class Words> __device__ void write_results(Words words, unsigned first, bool in_values)
    {
#pragma unroll 1
        for (unsigned index = first + lane(); index < ended; index += 32) {
            const merge_path_range::bounds segment = own.segment(words, index, ring.from(words, index));
            const bool is_empty = segment.begin == segment.end;
            const value result = is_empty ? M::identity() : row_before(segment.end).upto[column_before(segment.end)];
            if (index == 0) {
                if (in_values)
                    first_part = result;
            } else if constexpr (M::locates) {
                const unsigned position = result.position == M::nowhere ? segment.begin : result.position;
                store_index(params.sink, params.source, own.first_segment + index, own.items.origin + segment.begin,
                            is_empty ? no_item : own.items.origin + position);
            } else {
                const value whole = in_values ? typename M::op{}(start, result) : result;
                chunk<M>::write_result(params, own.first_segment + index,
                                       M::keeps_range && is_empty ? chunk<M>::of_no_items(start, params) : whole);
            }
        }
        __syncwarp();
    }
};

template <class M> __device__ __forceinline__ void reduce_segments(const cp_tile_params &params)
{
    using warps = typename walk<M>::storage[tile_warps];
    auto &blocks = static_shared<look_back<typename walk<M>::total, typename M::op, tile_warps>>();
    static_assert(sizeof blocks <= CP_WALK_STATIC_BYTES);
    const unsigned warp = uniform(threadIdx.x / 32);
    const unsigned index = blockIdx.x * tile_warps + warp;

    wait_for_previous_kernel();
    if (threadIdx.x % 32 == 0) {
        // The memory would stand idle during the search, so prefetch where a range of average segments would start.
        const auto guess = static_cast<uint64_t>(index * params.range_items);
        const uint64_t last = guess + least(4096 >> params.layout.in_shift, static_cast<int>(params.path.range_length));
        prefetch_elements(params.source.in, params.source.size, guess, least(last, params.source.segments.items));
    }
    const cp_merge_path_coord coord =
        merge_path_search<16>(params.source.segments, params.path, index + threadIdx.x / 16 % 2);
    const merge_path_range own(params.source.segments, params.source.fault, params.path, shuffle(coord, 0),
                               shuffle(coord, 16), index + 1 == gridDim.x * tile_warps);
    walk<M> walker(dynamic_shared<warps>()[warp], params, own);
    const bool arrives = threadIdx.x == 0 && gridDim.x > 1;
    const uint64_t ticket = arrives ? blocks.draw_ticket(params.state) : 0;
    const auto rest = walker.run();
    if (arrives)
        blocks.note_ticket(params.state, ticket);
    walker.finish(blocks.before_warp(params.state, rest, walker.widened(M::identity()), true));
}

} // namespace cp::fold
