// A thread's part in the scan of a float sum, which must be monotone: a positive item never lowers the running sum, a
// negative one never raises it, and a zero leaves it as it is.
//
// Rounding is monotone. So a sum in a fixed tree, with zeros for the items yet to come, is monotone too. One such tree
// adds the items of a run, in plain numbers; another (look_back.cuh) adds the runs' totals, in carries, and gives the
// results at the runs' ends. Inside a run, a result is the previous run's end plus the sum within the run. That may
// miss the run's own end by a rounding or two, which a clamp makes good.
#pragma once

#include "kernels/fold/chunk.cuh"
#include "kernels/fold/scan_tile.cuh"
#include "kernels/look_back.cuh"

namespace cp::fold
{

// Makes a run's last result `end`. Where the sum within the run is below the run's total, results are capped at `end`,
// and where it is above, they are raised to it. They remain a monotone function of that sum.
template <class Number> class end_clamp
{
public:
    // `reached` is the last result without the clamp.
    __device__ end_clamp(Number total, Number reached, Number end)
    {
        if (reached < end || reached > end) {
            // The total itself must fall on the side that moves `reached` to `end`.
            const auto bits = bit_cast<bits_of<Number>>(total);
            turn = reached > end ? bit_cast<Number>(total < 0 ? bits - 1 : bits + 1) : total;
            bound = end;
        }
    }

    __device__ bool changes_results() const { return bound == bound; } // NOLINT(misc-redundant-expression): NaN

    __device__ Number operator()(Number within, Number result) const
    {
        return (within < turn) == (result < bound) ? result : bound;
    }

private:
    // Nothing is less than NaN, so these leave every result alone.
    Number turn = static_cast<Number>(__builtin_nanf("")), bound = turn;
};

// A `Heads` is given the number of a chunk in the run, and returns a bit for each item that begins a segment.
struct no_heads {
    __device__ unsigned operator()(unsigned) const { return 0; }
};

// A `Tile` is a scan_tile, or a column_run.
template <class M, class Tile, class Heads> class monotone_run
{
    using number = typename M::number;
    using carry = typename M::carry;

public:
    // Adds up this thread's positions before `end`, in exactly the order that scan() will.
    __device__ monotone_run(const Tile &staged, const cp_tile_params &params, unsigned end, Heads heads_of)
        : staged(staged), params(params), end(end), heads_of(heads_of)
    {
        unsigned all_heads = 0;
        for_each_typed_chunk([&](auto native, unsigned index, auto from, unsigned wanted, auto) {
            const unsigned heads = heads_of(index);
            chunk<M, decltype(native)::value> numbers(chunk_at(from), params, wanted);
            is_ordinary &= numbers.is_ordinary;
            all_heads |= heads;
            sum_within_run(numbers, plain_total, heads, [](number within, unsigned) { return within; });
        });
        own = {plain_total, all_heads != 0};
        if (__builtin_expect(is_ordinary, 1))
            return;
        own.total = M::neutral();
        for_each_term([&](unsigned, carry term, bool is_head) { own.total = is_head ? term : own.total + term; });
    }

    __device__ tail<carry> total() const
    {
        // The clamp needs the run's end to lie on the same side of its start as the total does of zero.
        if constexpr (std::is_same_v<carry, scaled_sum>)
            if (__builtin_expect(!is_ordinary && !own.has_head, 0))
                return {own.total.merged(), 0};
        return own;
    }

    // Scans the run into its slot, from the running sum `before` it, which rounds to `base`, to its `last` result.
    // Segments begin at `start`. An exclusive scan puts the result of no items at their heads, or with `keeps_totals`
    // the total of the one before.
    __device__ void scan(carry before, number base, number last, number start, bool keeps_totals) const
    {
        const end_clamp<number> clamp = clamp_for(plain_total, base + plain_total, last);
        // Heads and the clamp each cost three instructions an item, so a warp runs a loop with only those that it
        // needs.
        const bool has_heads = !std::is_same_v<Heads, no_heads> && (!unswitches || __any_sync(all_lanes, own.has_head));
        const bool clamps = !unswitches || __any_sync(all_lanes, clamp.changes_results());
        if (__builtin_expect(!is_ordinary, 0))
            return scan_as_carries(before, last, start, keeps_totals);
        with_flag(params.sink.flags & CUDAPRIMS_EXCLUSIVE, [&](auto exclusive) {
            unswitch<true>(has_heads, [&](auto with_heads) {
                unswitch<true>(clamps, [&](auto with_clamp) {
                    scan_ordinary<decltype(exclusive)::value, decltype(with_heads)::value, decltype(with_clamp)::value>(
                        base, clamp, start, keeps_totals);
                });
            });
        });
    }

private:
    // The loops over a column are several times as long, and so have only their general form.
    static constexpr bool unswitches = std::is_same_v<Tile, scan_tile>;

    const Tile &staged;
    const cp_tile_params &params;
    const unsigned end;
    const Heads heads_of;
    bool is_ordinary = true;
    number plain_total = M::neutral();
    tail<carry> own = {};

    // Calls `visit` with the flag as a constant, or with the `General` value, which is right in either case.
    template <bool General, class Visit> __device__ static void unswitch(bool flag, Visit visit)
    {
        if constexpr (unswitches)
            with_flag(flag, visit);
        else
            visit(std::bool_constant<General>{});
    }

    // Loop unswitching: the commonest sums get a copy of the loop that has no branches on their types.
    template <class Visit> __device__ void for_each_typed_chunk(Visit visit) const
    {
        unswitch<false>(chunk<M>::is_native(params.source), [&](auto native) {
            for_each_chunk(staged, end, [&](auto... arguments) { visit(native, arguments...); });
        });
    }

    // Finds the sum up to each item, from the run's start or the last head, and replaces the item by `finish` of that
    // sum and its index. `upto` passes from chunk to chunk.
    template <class Chunk, class Finish>
    __device__ static void sum_within_run(Chunk &numbers, number &upto, unsigned heads, Finish finish)
    {
        number chain = upto, earlier = upto;
#pragma unroll
        for (unsigned i = 0; i < CP_CHUNK_ITEMS; i++) {
            if (M::splits_chunks && i % half_chunk == 0) {
                earlier = upto;
                chain = M::neutral();
            }
            chain += numbers.items[i];
            if (heads >> i & 1) {
                earlier = M::neutral();
                chain = numbers.items[i];
            }
            upto = M::splits_chunks ? earlier + chain : chain;
            numbers.items[i] = finish(upto, i);
        }
    }

    // A run with a head needs no clamp: its end is `start` plus its total, rounded once, whichever way it is found. Nor
    // does one whose two ends round to the same 16-bit result, as the clamp moves only results that lie between them.
    __device__ end_clamp<number> clamp_for(number total, number reached, number last) const
    {
        return {total, own.has_head || chunk<M>::round_alike(reached, last, params.sink) ? last : reached, last};
    }

    template <bool Exclusive, bool HasHeads, bool Clamps>
    __device__ void scan_ordinary(number base, end_clamp<number> clamp, number start, bool keeps_totals) const
    {
        number upto = M::neutral(), previous = base;
        for_each_typed_chunk([&](auto native, unsigned index, auto from, unsigned wanted, auto to) {
            const unsigned heads = HasHeads ? heads_of(index) : 0;
            const unsigned emptied = keeps_totals ? 0 : heads;
            chunk<M, decltype(native)::value> numbers(chunk_at(from), params, wanted, range_tests::none);
            sum_within_run(numbers, upto, heads, [&](number within, unsigned i) {
                if (heads >> i & 1)
                    base = start;
                const number result = Clamps ? clamp(within, base + within) : base + within;
                return Exclusive ? delayed(result, previous, emptied & 1U << i, start) : result;
            });
            numbers.write(to, params);
        });
    }

    // An exclusive result is the previous inclusive one, bit for bit.
    __device__ number delayed(number inclusive, number &previous, unsigned is_head, number start) const
    {
        const number exclusive = is_head ? chunk<M>::of_no_items(start, params) : previous;
        previous = inclusive;
        return exclusive;
    }

    // Calls `visit(index, term, is_head)` for each position of the run, with its mapped item as a carry.
    template <class Visit> __device__ void for_each_term(Visit visit) const
    {
        const cp_source &source = params.source;
#pragma unroll 1
        for (unsigned i = 0; i < params.layout.run_items && staged.first_position() + i < end; i++) {
            number item = M::neutral();
            if (staged.items.cover(staged.first_position() + i, 1))
                item = chunk<M>::read_term(staged.input_item(i), source);
            visit(i, source.squares ? carried_square(item) : carry(item),
                  heads_of(i / CP_CHUNK_ITEMS) >> i % CP_CHUNK_ITEMS & 1);
        }
    }

    // The sums within this run may not fit a number, so the clamp is told only their side of the total: -1, 0 or 1.
    __device__ void scan_as_carries(carry base, number last, number start, bool keeps_totals) const
    {
        const end_clamp<number> clamp = clamp_for(0, M::narrowed(base + own.total, params.sink), last);
        number previous = M::narrowed(base, params.sink);
        carry upto = M::neutral();
        for_each_term([&](unsigned index, carry term, bool is_head) {
            base = is_head ? carry(start) : base;
            upto = is_head ? term : upto + term;
            number result = clamp(static_cast<number>(compare(upto, own.total)), M::narrowed(base + upto, params.sink));
            if (params.sink.flags & CUDAPRIMS_EXCLUSIVE)
                result = delayed(result, previous, is_head && !keeps_totals, start);
            chunk<M>::with_stored(params, result,
                                  [&](auto bits) { staged.template output_item<decltype(bits)>(index) = bits; });
        });
    }
};

} // namespace cp::fold
