// Gather and scatter of items of any size. The sort moves its wide values with these kernels too.
//
// An item is some units of up to 16 bytes, and a warp takes a chunk of consecutive units on the side of the indices,
// whether those are many items or a part of one. So that side is always coalesced, and the other is within each item.
// A lane first loads all its indices, and then all its units, so that many loads are in flight.
#pragma once

#include "kernels/group/checks.cuh"
#include "kernels/group/segment_window.cuh"
#include "kernels/last_block.cuh"

namespace cp::group
{

// Two marks that stand for a unit's position in the other array. With `no_item` the index means "none", so a gather
// writes zeros; with `left_alone` nothing is written. A comparison of high words finds either in one instruction.
constexpr uint64_t no_item = uint64_t{~1U} << 32, left_alone = uint64_t{~0U} << 32;

// A lane's units of one chunk.
template <cp_move_kind Kind> class chunk_mover
{
public:
    static constexpr bool is_segmented = Kind == CP_MOVE_IN_SEGMENTS;
    static constexpr unsigned rows = is_segmented ? CP_SEGMENTED_MOVE_ROWS : CP_MOVE_ROWS, length = 32 * rows;

    // The chunk has the units from `first` on, as far as `end`.
    __device__ __forceinline__ chunk_mover(const cp_move_params &params, uint64_t first, uint64_t end)
        : params(params), first_unit(first), first_item(first),
          present(static_cast<unsigned>(least<uint64_t>(end - first, length)))
    {
        if (item_units() == 1)
            return;
        // An item that is longer than a chunk counts as just that long, with the units before `skipped` left out.
        first_item = first / item_units();
        const uint64_t lead = first - first_item * item_units();
        few_units = static_cast<unsigned>(least<uint64_t>(item_units(), length));
        skipped = least(lead, item_units() - few_units);
        few_lead = static_cast<unsigned>(lead - skipped);
        reciprocal = (1U << 31) / few_units + 1;
    }

    __device__ uint64_t origin() const { return first_item; }

    // Returns whether an index was out of range.
    __device__ __forceinline__ bool move(segment_window &window)
    {
        bool is_faulty = false;
        if constexpr (is_segmented) {
            prefetch_ahead();
            is_faulty = locate_in_segments(window);
        } else {
            load_indices([&](unsigned row) { return first_item + later_items(row); });
            is_faulty = locate([](unsigned) { return 0; }, [&](unsigned) { return params.valid_indices; });
        }
        if (Kind != CP_MOVE_ITEMS && params.scatters_positions)
            scatter_positions();
        else if (params.unit_bytes)
            with_unit<1, 16>(params.unit_bytes, [&]<class Unit>(Unit) {
                with_flag(params.scatters, [&](auto scatters) { move_units<Unit, decltype(scatters)::value>(); });
            });
        return is_faulty;
    }

private:
    const cp_move_params &params;
    uint64_t first_unit, first_item, skipped = 0;
    unsigned present, few_units = 1, few_lead = 0, reciprocal = (1U << 31) + 1;
    uint64_t others[rows];      // the indices, and then their units' positions in the other array
    uint64_t shifts[rows] = {}; // from a unit's number to its own position, or to the position that it scatters

    __device__ uint64_t item_units() const { return Kind == CP_MOVE_UNITS ? 1 : params.item_units; }

    // A lane past the chunk's end looks at its last unit again.
    __device__ unsigned unit_of(unsigned row) const { return least(32 * row + lane_rank(), present - 1); }
    __device__ bool has(unsigned row) const { return 32 * row + lane_rank() < present; }
    __device__ uint64_t own_unit(unsigned row) const { return first_unit + lane_rank() + 32 * row + shifts[row]; }

    // How many items after the chunk's first a unit's is. A multiplication does the division.
    __device__ unsigned items_before(unsigned unit) const
    {
        return Kind == CP_MOVE_UNITS ? unit : __umulhi(2 * (unit + few_lead), reciprocal);
    }

    __device__ unsigned later_items(unsigned row) const { return items_before(unit_of(row)); }

    __device__ uint64_t within_item(unsigned row) const
    {
        const unsigned later = later_items(row);
        return unit_of(row) + few_lead - later * few_units + (later ? 0 : skipped);
    }

    template <class ItemOf> __device__ __forceinline__ void load_indices(ItemOf item_of)
    {
        if (!params.indices) {
#pragma unroll
            for (unsigned row = 0; row < rows; row++)
                others[row] = item_of(row) + params.segments.base;
            return;
        }
        with_unit<2, 8>(params.index_bytes, [&]<class Index>(Index) {
#pragma unroll
            for (unsigned row = 0; row < rows; row++)
                others[row] = static_cast<const Index *>(params.indices)[item_of(row)];
        });
    }

    // Turns the indices into positions. So many from `begin_of(row)` on are valid. Nearly always all are, which saves
    // most of the work.
    template <class BeginOf, class ValidOf> __device__ __forceinline__ bool locate(BeginOf begin_of, ValidOf valid_of)
    {
        const auto position = [&](unsigned row) {
            return (others[row] - params.segments.base + begin_of(row)) * item_units() + within_item(row);
        };
        const auto is_valid = [&](unsigned row) { return others[row] - params.segments.base < valid_of(row); };
        bool are_valid = present == length, is_faulty = false;
#pragma unroll
        for (unsigned row = 0; row < rows; row++)
            are_valid &= is_valid(row);
        if (__all_sync(all_lanes, are_valid)) {
#pragma unroll
            for (unsigned row = 0; row < rows; row++)
                others[row] = position(row);
            return false;
        }
#pragma unroll
        for (unsigned row = 0; row < rows; row++) {
            const bool is_none = others[row] == params.no_index;
            is_faulty |= !is_valid(row) && !is_none;
            others[row] = !has(row) ? left_alone : is_valid(row) ? position(row) : is_none ? no_item : left_alone;
        }
        return is_faulty;
    }

    // Finding the segments takes registers that loads in flight would need, so the L2 cache fetches ahead instead: the
    // indices, and the items, which in short segments lie near their indices' positions.
    __device__ __forceinline__ void prefetch_ahead() const
    {
        constexpr unsigned chunks_ahead = 2, line = 128;
        const bool of_indices = lane_rank() < 16;
        const unsigned size = of_indices ? params.index_bytes : params.unit_bytes, byte = lane_rank() % 16 * line;
        const auto *array = static_cast<const char *>(of_indices ? params.indices : params.in);
        const uint64_t ahead = first_unit + chunks_ahead * length;
        if (array && byte < length * size && item_units() == 1 && !params.segments.ends &&
            ahead + length <= least(params.segments.items, params.other_count))
            prefetch_line(array + ahead * size + byte);
    }

    __device__ __forceinline__ bool locate_in_segments(segment_window &window)
    {
        struct description {
            uint64_t gaps, begin, valid;
        };
        const auto describe = [&](uint64_t segment) {
            const uint64_t begin = cp_segment_begin(&params.segments, segment);
            const uint64_t gaps = params.segments.ends ? begin - cp_segment_begin(&params.packed, segment) : 0;
            if (params.has_global_indices)
                return description{gaps, 0, params.valid_indices};
            const uint64_t end = least(cp_segment_end(&params.segments, segment), params.other_count);
            return description{gaps, begin, least(end - least(begin, end), params.valid_indices)};
        };
        unsigned items[rows];
        uint64_t begins[rows] = {}, valid[rows];
#pragma unroll
        for (unsigned row = 0; row < rows; row++) {
            items[row] = later_items(row);
            valid[row] = params.valid_indices;
        }
        const auto take = [&](unsigned row, const description &described, unsigned lane, bool applies) {
            const auto copy = [&](uint64_t &to, uint64_t from) {
                from = shuffle(from, lane);
                to = applies ? from : to;
            };
            if (params.segments.ends)
                copy(shifts[row], described.gaps);
            if (!params.has_global_indices) {
                copy(begins[row], described.begin);
                copy(valid[row], described.valid);
            }
        };
        window.find(first_item, items_before(present - 1), items, describe, take);
        load_indices([&](unsigned row) { return first_item + items[row] + shifts[row]; });
#pragma unroll
        for (unsigned row = 0; row < rows; row++)
            shifts[row] = shifts[row] * item_units() - (params.scatters_positions ? begins[row] : 0);
        return locate([&](unsigned row) { return begins[row]; }, [&](unsigned row) { return valid[row]; });
    }

    // A position is one unit.
    __device__ __forceinline__ void scatter_positions() const
    {
        with_unit<2, 8>(params.unit_bytes, [&]<class Position>(Position) {
#pragma unroll
            for (unsigned row = 0; row < rows; row++)
                if (others[row] < no_item)
                    static_cast<Position *>(params.out)[others[row]] =
                        static_cast<Position>(own_unit(row) + params.segments.base);
        });
    }

    template <class Unit, bool Scatters> __device__ __forceinline__ void move_units() const
    {
        constexpr unsigned together = sizeof(Unit) == 16 ? 4 : rows; // more vectors would not fit the registers
        const auto *in = static_cast<const Unit *>(params.in);
        auto *out = static_cast<Unit *>(params.out);
#pragma unroll
        for (unsigned top = 0; top < rows; top += together) {
            Unit loaded[together] = {};
#pragma unroll
            for (unsigned row = top; row < top + together; row++)
                if (others[row] < no_item)
                    loaded[row - top] = in[Scatters ? own_unit(row) : others[row]];
#pragma unroll
            for (unsigned row = top; row < top + together; row++)
                if (others[row] < (Scatters ? no_item : left_alone))
                    out[Scatters ? others[row] : own_unit(row)] = loaded[row - top];
        }
    }
};

// Every thread calls this, and tells whether it `found` an index out of range.
__device__ __forceinline__ void report_bad_indices(const cp_move_params &params, bool found)
{
    if (cp_move_findings *findings = params.findings) {
        if (found)
            atomicOr(&findings->bad_indices, 1U);
        if (!arrives_last(&findings->finished_blocks, gridDim.x) || threadIdx.x != 0)
            return;
        const bool has_bad_segments = atomicExch(&findings->bad_segments, 0U);
        found = atomicExch(&findings->bad_indices, 0U) && !has_bad_segments;
    }
    if (found)
        note_fault(params.fault, CP_FAULT_INDEX_RANGE);
}

template <cp_move_kind Kind> __device__ __forceinline__ void move_by_indices(const cp_move_params &params)
{
    using mover = chunk_mover<Kind>;
    constexpr bool is_segmented = mover::is_segmented;
    wait_for_previous_kernel();
    if (params.refused && *params.refused)
        return;
    if (check_segments(params.segments, params.limits, params.fault) && params.findings)
        atomicOr(&params.findings->bad_segments, 1U);
    const live_segments live = find_live_segments(params.segments);
    const bool is_packed = is_segmented && params.segments.ends && live.count;
    const uint64_t begin = is_packed ? 0 : live.begin * params.item_units;
    const uint64_t end = (is_packed ? cp_segment_begin(&params.packed, live.count) : live.end) * params.item_units;

    const uint64_t warp = (uint64_t{blockIdx.x} * CP_MOVE_THREADS + threadIdx.x) / 32;
    const uint64_t span = uint64_t{mover::length} * (is_segmented ? params.span_chunks : 1);
    segment_window window(params, live.count);
    bool is_faulty = false;
#pragma unroll 1
    for (uint64_t top = begin + warp * span; top < end; top += span * gridDim.x * (CP_MOVE_THREADS / 32)) {
#pragma unroll 1
        for (uint64_t first = top; first < least(top + span, end); first += mover::length) {
            mover chunk(params, first, end);
            if (is_segmented && first == top)
                window.advance(chunk.origin());
            is_faulty |= chunk.move(window);
        }
    }
    report_bad_indices(params, is_faulty);
}

} // namespace cp::group
