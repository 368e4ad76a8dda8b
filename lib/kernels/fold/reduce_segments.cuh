// Reduce and argreduce of many segments. Each warp walks through one long share of the work by itself, so nothing
// waits until the very end, when the segments that cross from share to share are completed.
#pragma once

#include "kernels/fold/chunk_scan.cuh"
#include "kernels/fold/look_back.cuh"
#include "kernels/fold/offset_ring.cuh"
#include "kernels/fold/window.cuh"

namespace cp::fold
{

template <class A> class walk
{
    using value = typename A::value;
    using carry = typename A::carry;

public:
    // Between shares, an item's place counts from the start of the array.
    using total = std::conditional_t<A::locates, located<typename A::number, uint64_t>, carry>;

    // For each lane's chunk: a byte for each item that is a segment's last, and the segment's total up to each item.
    struct alignas(16) row {
        value upto[CP_CHUNK_ITEMS];
        vector lasts;
    };

    struct storage {
        typename window_feed<A>::storage input;
        row rows[32];
        offset_ring::storage offsets;
    };

    __device__ walk(storage &memory, const cp_tile_params &params, const share &own)
        : params(params), own(own), rows(memory.rows), feed(memory.input, params, own.items),
          ring(memory.offsets, params.source, own), start(chunk<A>::start(params))
    {
        ring.refill(0);
        rows[lane()].lasts = {};
        if (lane() == 0)
            own.check_first();
    }

    // Writes the results of all the share's segments but the first. Returns the total after the last one's end.
    __device__ tail<total> run()
    {
        const typename A::op op;
#pragma unroll 1
        for (unsigned window = 0;; window += CP_WINDOW_ITEMS) {
            const unsigned limit = least(window + CP_WINDOW_ITEMS, own.items.end);
            if (feed.is_loading())
                await_loads();
            const chunk<A> numbers = feed.take(window);
            const unsigned place = window + lane() * CP_CHUNK_ITEMS;
            if (next_end > limit)
                open = op(open, window_total(numbers, place));
            else
                end_segments(numbers, place, limit);
            if (limit == own.items.end)
                break;
        }
        if (ended != own.segments)
            own.reject();
        own.report();
        return {widened(open), own.segments != 0};
    }

    // Writes the first segment's result, given the total of its items before the share.
    __device__ void finish(total before) const
    {
        if (lane() != 0 || !own.segments)
            return;
        const total whole = typename A::op{}(before, widened(first_part));
        if constexpr (A::locates) {
            const uint64_t begin = own.first_begin();
            const uint64_t item = beats(whole.key, A::neutral()) ? whole.place : begin;
            store_index(params.sink, params.source, own.first_segment, begin,
                        begin == own.first_end() ? no_item : item);
        } else {
            const bool is_empty =
                A::adds_floats && A::narrowed(whole, params.sink) == 0 && own.first_begin() == own.first_end();
            chunk<A>::write_result(params, own.first_segment, chunk<A>::finished(start, whole, is_empty, params));
        }
    }

    __device__ total widened(carry narrow) const
    {
        if constexpr (A::locates)
            return {narrow.key, own.items.origin + narrow.place};
        else
            return narrow;
    }

private:
    const cp_tile_params &params;
    share own;
    row *const rows;
    window_feed<A> feed;
    offset_ring ring;
    const typename A::number start;
    unsigned ended = 0;                                // segments
    unsigned next_end = own.segments ? 0 : UINT32_MAX; // no segment ends before this place
    carry open = A::identity();
    carry first_part = A::identity();

    __device__ static unsigned lane() { return threadIdx.x % 32; }

    // The row and column of the item before place `end`.
    __device__ row &row_before(unsigned end) const { return rows[(end - 1) / CP_CHUNK_ITEMS % 32]; }
    __device__ static unsigned column_before(unsigned end) { return (end - 1) % CP_CHUNK_ITEMS; }

    __device__ void await_loads()
    {
        await_copies();
        __syncwarp();
        ring.note_arrival();
    }

    // Whether a whole window can be combined in plain values. That of a float product could leave their range.
    __device__ static bool fits_values(const chunk<A> &numbers)
    {
        if constexpr (A::adds_floats)
            return __all_sync(all_lanes, numbers.is_ordinary);
        else
            return !A::keeps_range;
    }

    __device__ static carry window_total(chunk<A> numbers, unsigned place)
    {
        if (fits_values(numbers))
            return reduce_lanes(numbers.plain_total(place), typename A::op{});
        return reduce_lanes(numbers.total(place), typename A::op{});
    }

    // A window with more ends than the ring holds is scanned again for each ringful.
    __device__ void end_segments(const chunk<A> &numbers, unsigned place, unsigned limit)
    {
        bool in_values = fits_values(numbers);
        if constexpr (A::adds_floats)
            in_values &= is_plain(open);
        tail<carry> rest;
#pragma unroll 1
        for (;;) {
            const unsigned first = ended;
            ring.refill(first);
            if (first == ring.ready_segments())
                await_loads();
            own.with_words([&](auto words) { mark_ends(words, limit); });
            if constexpr (A::keeps_range)
                if (!in_values)
                    rest = scan_window_as_carries(numbers, place, first == 0 && ended != 0);
            if constexpr (!A::multiplies_floats)
                if (in_values)
                    rest = scan_window(numbers, place);
            own.with_words([&](auto words) { write_results(words, first, in_values); });
            if (next_end > limit)
                break;
        }
        rows[lane()].lasts = {};
        __syncwarp();
        open = rest.has_head ? rest.total : typename A::op{}(open, rest.total);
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
                const share::bounds segment = own.checked_segment(words, index, ring.from(words, index));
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

    // Leaves each segment's total in the place of its last item, and returns the window's tail.
    __device__ tail<carry> scan_window(const chunk<A> &numbers, unsigned place)
    {
        const typename A::op op;
        row &mine = rows[lane()];
        const unsigned lasts = own_lasts();
        const auto prepend = [&](value earlier, unsigned among) {
            value &first = mine.upto[__ffs(static_cast<int>(among)) - 1];
            first = op(earlier, first);
        };
        value upto = A::identity();
        value lower = A::identity();
#pragma unroll
        for (unsigned i = 0; i < CP_CHUNK_ITEMS; i++) {
            if (A::splits_chunks && i == half_chunk) {
                lower = upto;
                upto = A::identity();
            }
            mine.upto[i] = upto = op(upto, A::at(numbers.items[i], place + i));
            if (lasts >> i & 1)
                upto = A::identity();
        }
        if (A::splits_chunks && lasts >> half_chunk)
            prepend(lower, lasts >> half_chunk << half_chunk);
        else if (A::splits_chunks)
            upto = op(lower, upto);
        const lane_tails<value, typename A::op> lanes({upto, lasts != 0});
        const value before = lanes.before_lane(static_cast<value>(open));
        if (lasts)
            prepend(before, lasts);
        __syncwarp();
        const tail<value> rest = lanes.of_warp();
        return {rest.total, rest.has_head};
    }

    // The same for totals that may not fit a value. The rows have no room for carries, so they get finished results. If
    // the share's first segment `ends_here`, its total is kept apart.
    __device__ tail<carry> scan_window_as_carries(chunk<A> numbers, unsigned place, bool ends_here)
    {
        const typename A::op op;
        if (ends_here) {
            unsigned end = 0;
            own.with_words([&](auto words) { end = own.segment(words, 0, ring.from(words, 0)).end; });
            first_part = op(open, window_total(numbers.only(places{0, 0, end}.in_chunk(place)), place));
        }
        const unsigned heads = own_lasts() << 1;
        const unsigned from_last_head = chunk<A>::all_items << (31 - __clz(static_cast<int>(heads | 1)));
        const lane_tails<carry, typename A::op> lanes({numbers.only(from_last_head).total(place), heads != 0});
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
            const share::bounds segment = own.segment(words, index, ring.from(words, index));
            const bool is_empty = segment.begin == segment.end;
            const value result = is_empty ? A::identity() : row_before(segment.end).upto[column_before(segment.end)];
            if (index == 0) {
                if (in_values)
                    first_part = result;
            } else if constexpr (A::locates) {
                const unsigned place = result.place == A::nowhere ? segment.begin : result.place;
                store_index(params.sink, params.source, own.first_segment + index, own.items.origin + segment.begin,
                            is_empty ? no_item : own.items.origin + place);
            } else {
                const value whole = in_values ? typename A::op{}(start, result) : result;
                chunk<A>::write_result(params, own.first_segment + index,
                                       A::keeps_range && is_empty ? chunk<A>::of_no_items(start, params) : whole);
            }
        }
        __syncwarp();
    }
};

template <class A> __device__ __forceinline__ void reduce_segments(const cp_tile_params &params)
{
    using warps = typename walk<A>::storage[tile_warps];
    static_assert(sizeof(warps) == CP_WALK_BYTES(sizeof(typename A::number), sizeof(typename A::value)));
    auto &blocks = static_shared<look_back<typename walk<A>::total, typename A::op>>();
    const unsigned warp = uniform(threadIdx.x / 32);
    const unsigned index = blockIdx.x * tile_warps + warp;

    take_turn();
    if (threadIdx.x % 32 == 0) {
        // The memory would stand idle during the search, so it starts where an even share would.
        const auto guess = static_cast<uint64_t>(index * params.share_items);
        const uint64_t last = guess + least(4096 >> params.in_shift, static_cast<int>(params.share_span));
        prefetch_elements(params.source.in, params.source.size, guess, least(last, params.source.segments.items));
    }
    const cp_cut cut = find_cut<16>(params, index + threadIdx.x / 16 % 2);
    const share own(params, shuffle(cut, 0), shuffle(cut, 16), index + 1 == gridDim.x * tile_warps);
    walk<A> walker(dynamic_shared<warps>()[warp], params, own);
    const bool arrives = threadIdx.x == 0 && gridDim.x > 1;
    const uint64_t ticket = arrives ? blocks.draw_ticket(params.state) : 0;
    const auto rest = walker.run();
    if (arrives)
        blocks.note_ticket(params.state, ticket);
    walker.finish(blocks.before_warp(params.state, rest, walker.widened(A::identity()), true));
}

} // namespace cp::fold
