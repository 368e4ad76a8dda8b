// Reduce and argreduce of many segments: merge path, with one long range for each warp of a grid that just fills the
// GPU.
//
// A warp walks its range a window of 512 items at a time, with its running total in registers. Where no segment ends,
// a window is a plain reduction. Elsewhere the warp makes a segmented scan of it, and writes each segment's last value.
// Nothing waits for another warp until the very end, when one look-back completes the segments that cross ranges.
#pragma once

#include "kernels/fold/chunk_scan.cuh"
#include "kernels/fold/live_path.cuh"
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
    using total = typename M::total;

    struct storage {
        CP_WALK_MEMORY(vector, typename M::number, value)
    };
    using row = std::remove_extent_t<decltype(storage::rows)>;

    // How far a walk has come.
    struct progress {
        unsigned window = 0; // its position
        unsigned ended = 0;  // segments, before that window
        carry open = M::identity(), first_part = M::identity();
    };

    __device__ walk(storage &memory, const cp_tile_params &params, const merge_path_range &own, const progress &from)
        : params(params), own(own), rows(memory.rows), feed(memory.input, params, own.items, from.window),
          ring(memory.offsets, params.source, own, from.ended), start(chunk<M>::start(params)), window(from.window),
          ended(from.ended), open(from.open), first_part(from.first_part)
    {
        rows[lane()].lasts = {};
        if (lane() == 0)
            own.check_first();
    }

    // Writes the results of all the range's segments but the first. Unless it is `Careful`, the walk combines floats in
    // plain values only, and stops and returns false before a window where they may have left their range.
    template <bool Careful> __device__ bool run()
    {
#pragma unroll 1
        for (;; window += CP_WINDOW_ITEMS) {
            const unsigned limit = least(window + CP_WINDOW_ITEMS, own.items.end);
            if (feed.is_loading())
                await_loads();
            const chunk<M> numbers = feed.take(window, Careful ? range_tests::all : range_tests::quick);
            const unsigned position = window + lane() * CP_CHUNK_ITEMS;
            const unsigned ended_before = ended;
            if (!(next_end > limit ? extend_segment<Careful>(numbers, position)
                                   : end_segments<Careful>(numbers, position, limit))) {
                ended = ended_before;
                own.report();
                await_loads();
                return false;
            }
            if (limit == own.items.end)
                break;
        }
        if (ended != own.segments)
            own.reject();
        own.report();
        return true;
    }

    __device__ progress reached() const { return {window, ended, open, first_part}; }

    // The total after the last segment's end.
    __device__ tail<total> rest() const { return {exported(open), own.segments != 0}; }

    // Writes the first segment's result, given the total of its items before the range.
    __device__ void finish(total before) const
    {
        if (lane() != 0 || !own.segments)
            return;
        const total whole = typename M::op{}(before, exported(first_part));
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

    __device__ total exported(carry narrow) const { return M::exported(narrow, own.items.origin); }

private:
    const cp_tile_params &params;
    merge_path_range own;
    row *const rows;
    window_feed<M> feed;
    offset_ring ring;
    const typename M::number start;
    unsigned window, ended;
    unsigned next_end = ended < own.segments ? 0 : UINT32_MAX; // no segment ends before this position
    carry open;                                                // the total of the segment that has yet to end
    carry first_part;                                          // that of the first segment's items in this range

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

    // For a window in which no segment ends. A sum that has left the range shows it by ending as an infinity or NaN.
    template <bool Careful> __device__ bool extend_segment(const chunk<M> &numbers, unsigned position)
    {
        const typename M::op op;
        carry whole;
        if constexpr (Careful) {
            whole = total_in_carries(numbers, position);
        } else if constexpr (M::multiplies_floats) {
            const value of_lane = numbers.plain_total(position);
            whole = carry::of_normal(reduce_lanes(of_lane, op));
            if (!stay_normal(numbers, magnitude(exponent_of(of_lane))))
                return false;
        } else {
            const value plain = reduce_lanes(numbers.plain_total(position), op);
            whole = plain;
            if constexpr (M::adds_floats)
                if (!__all_sync(all_lanes, numbers.is_ordinary && is_finite(plain)))
                    return false;
        }
        open = op(open, whole);
        return true;
    }

    __device__ static carry total_in_carries(chunk<M> numbers, unsigned position)
    {
        return reduce_lanes(numbers.total(position), typename M::op{});
    }

    // Whether the products that the lanes are about to exchange stay normal however they are combined. Each lane gives
    // the sum of its `exponents`' magnitudes. A result has at most 34 such factors, whose significands are below 2.
    __device__ static bool stay_normal(const chunk<M> &numbers, unsigned exponents)
    {
        constexpr unsigned most = 1022 - 34;
        return warp_add(numbers.has_moderate_factors ? exponents : most + 1) <= most;
    }

    // A window with more ends than the ring holds is scanned again for each ringful.
    template <bool Careful> __device__ bool end_segments(const chunk<M> &numbers, unsigned position, unsigned limit)
    {
        bool in_values = !Careful;
        if constexpr (Careful && M::adds_floats)
            in_values = __all_sync(all_lanes, numbers.is_ordinary) && is_plain(open);
        tail<carry> rest;
#pragma unroll 1
        for (;;) {
            const unsigned first = ended;
            ring.refill(first);
            if (first == ring.ready_segments())
                await_loads();
            own.with_words([&](auto words) { mark_ends(words, limit); });
            if constexpr (Careful) {
                if (!in_values) {
                    rest = scan_window_as_carries(numbers, position, first == 0 && ended != 0);
                    write_results<true>(first);
                }
            }
            if (in_values && !end_in_values(numbers, position, first, rest) && !Careful)
                return false;
            if (next_end > limit)
                break;
        }
        rows[lane()].lasts = {};
        __syncwarp();
        open = rest.has_head ? rest.total : typename M::op{}(open, rest.total);
        return true;
    }

    // Writes the results of the segments from `first` on, and finds the `rest` of the window, in plain values. Returns
    // false if floats may have left their range.
    __device__ bool end_in_values(const chunk<M> &numbers, unsigned position, unsigned first, tail<carry> &rest)
    {
        unsigned exponents = 0;
        const tail<value> plain = scan_window(numbers, position, exponents);
        if constexpr (M::multiplies_floats) {
            const bool are_normal = stay_normal(numbers, exponents);
            rest = {carry::of_normal(plain.total), plain.has_head};
            write_results<false>(first);
            return are_normal;
        } else {
            rest = {plain.total, plain.has_head};
            [[maybe_unused]] const value probe = write_results<false>(first);
            if constexpr (M::adds_floats)
                return __all_sync(all_lanes, numbers.is_ordinary & is_finite(probe + plain.total));
            return true;
        }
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

    // Leaves each segment's total at the position of its last item, and returns the window's tail. A product also gives
    // this lane's `exponents`, for stay_normal().
    __device__ tail<value> scan_window(const chunk<M> &numbers, unsigned position, unsigned &exponents)
    {
        const typename M::op op;
        row &mine = rows[lane()];
        const unsigned lasts = own_lasts();
        const auto prepend = [&](value earlier, unsigned among) {
            value &first = mine.upto[__ffs(static_cast<int>(among)) - 1];
            if constexpr (M::multiplies_floats)
                exponents += magnitude(exponent_of(first));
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
        value before_window;
        if constexpr (M::multiplies_floats) {
            const bool fits = open.has_exponent_within(1022);
            const int of_open = fits ? magnitude(static_cast<int>(open.exponent)) : 1022;
            exponents = magnitude(exponent_of(upto)) + (lane() ? 0 : of_open);
            before_window = open.plain();
        } else {
            before_window = static_cast<value>(open);
        }
        const segmented_warp_scan<value, typename M::op> lanes({upto, lasts != 0});
        const value before = lanes.before_lane(before_window);
        if (lasts)
            prepend(before, lasts);
        __syncwarp();
        return lanes.of_warp();
    }

    // The same for totals that may not fit a value. The rows have no room for carries, so they get finished results. If
    // the range's first segment `ends_here`, its total is kept apart.
    __device__ tail<carry> scan_window_as_carries(chunk<M> numbers, unsigned position, bool ends_here)
    {
        const typename M::op op;
        if (ends_here) {
            unsigned end = 0;
            own.with_words([&](auto words) { end = own.segment(words, 0, ring.from(words, 0)).end; });
            first_part = op(open, total_in_carries(numbers.only(item_range{0, 0, end}.in_chunk(position)), position));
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

    // The rows hold totals, or results that are `Finished`. For a float sum, returns zero if this lane's were all
    // finite, and otherwise NaN.
    template <bool Finished> __device__ value write_results(unsigned first)
    {
        value probe = {};
        const auto total_of = [&](merge_path_range::bounds segment, value if_empty) {
            const value held = row_before(segment.end).upto[column_before(segment.end)];
            const value found = segment.begin == segment.end ? if_empty : held;
            if constexpr (M::adds_floats)
                probe += 0 * found;
            return found;
        };
        const value if_empty = Finished ? finished(total_of_no_items()) : total_of_no_items();
        own.with_words([&](auto words) {
            if (!Finished && first == 0 && ended != 0)
                first_part = total_of(own.segment(words, 0, ring.from(words, 0)), M::identity());
#pragma unroll 1
            for (unsigned index = greatest(first, 1U) + lane(); index < ended; index += 32) {
                const merge_path_range::bounds segment = own.segment(words, index, ring.from(words, index));
                const value found = total_of(segment, if_empty);
                write_result(index, segment, Finished ? found : finished(found));
            }
        });
        __syncwarp();
        return probe;
    }

    __device__ value total_of_no_items() const
    {
        if constexpr (M::adds_floats)
            return chunk<M>::of_no_items(M::neutral(), params);
        else
            return M::identity();
    }

    __device__ value finished(value of_items) const
    {
        if constexpr (M::locates)
            return of_items;
        else
            return typename M::op{}(start, of_items);
    }

    __device__ void write_result(unsigned index, merge_path_range::bounds segment, value result) const
    {
        if constexpr (M::locates) {
            const unsigned position = result.position == M::nowhere ? segment.begin : result.position;
            store_index(params.sink, params.source, own.first_segment + index, own.items.origin + segment.begin,
                        segment.begin == segment.end ? no_item : own.items.origin + position);
        } else {
            chunk<M>::write_result(params, own.first_segment + index, result);
        }
    }
};

// Finds the range of warp number `index`, and starts to load it.
template <class M>
__device__ __forceinline__ walk<M> start_walk(const cp_tile_params &params, unsigned index,
                                              const typename walk<M>::progress &from)
{
    cp_segments live = params.source.segments;
    cp_merge_path path = params.path;
    const unsigned warps = gridDim.x * tile_warps;
    if (live.live) {
        // The planner knew only the room for segments. The warps share what is used of it.
        live.count = cp_segments_live(&live);
        path.range_length = uniform(greatest<uint64_t>(divide_path(live, path, warps), CP_WALK_SHORTEST));
    }
    const cp_merge_path_coord coord = merge_path_search<16>(live, path, index + threadIdx.x / 16 % 2);
    const cp_merge_path_coord from_coord = shuffle(coord, 0), to_coord = shuffle(coord, 16);
    merge_path_range own(params.source.segments, params.source.fault, path, from_coord, to_coord, false);
    if (index + 1 == warps && to_coord.segment != live.count)
        own.reject();
    return {dynamic_shared<typename walk<M>::storage[tile_warps]>()[index % tile_warps], params, own, from};
}

// A careful walk goes on from where the plain one has stopped. It repeats the search, since any register that the two
// loops shared would be spilled in both.
template <class M>
__device__ __forceinline__ walk<M> complete_walk(walk<M> plain, const cp_tile_params &params, unsigned index)
{
    [[maybe_unused]] const bool is_complete = plain.template run<false>();
    if constexpr (M::keeps_range) {
        if (__builtin_expect(!is_complete, 0)) {
            walk<M> careful = start_walk<M>(params, index, plain.reached());
            careful.template run<true>();
            return careful;
        }
    }
    return plain;
}

template <class M> __device__ __forceinline__ void reduce_segments(const cp_tile_params &params)
{
    auto &blocks = static_shared<look_back<typename M::total, typename M::op, tile_warps>>();
    static_assert(sizeof blocks <= CP_WALK_STATIC_BYTES);
    const unsigned index = blockIdx.x * tile_warps + uniform(threadIdx.x / 32);

    wait_for_previous_kernel();
    if (has_no_segments(params.source))
        return;
    if (threadIdx.x % 32 == 0 && !params.source.segments.live) {
        // The memory would stand idle during the search, so prefetch where a range of average segments would start.
        const auto guess = static_cast<uint64_t>(index * params.range_items);
        const uint64_t last = guess + least(4096 >> params.layout.in_shift, static_cast<int>(params.path.range_length));
        prefetch_elements(params.source.in, params.source.size, guess, least(last, params.source.segments.items));
    }
    const walk<M> started = start_walk<M>(params, index, {});
    const bool arrives = threadIdx.x == 0 && gridDim.x > 1;
    const uint64_t ticket = arrives ? blocks.draw_ticket(params.state) : 0;
    const walk<M> walker = complete_walk(started, params, index);
    if (arrives)
        blocks.note_ticket(params.state, ticket);
    walker.finish(blocks.before_warp(params.state, walker.rest(), walker.exported(M::identity()), true));
}

} // namespace cp::fold
