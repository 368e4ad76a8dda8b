// Moves a tile of columns between global and shared memory. Its rows are in the same order in both, so the copies are
// coalesced, in the widest units that the layout allows.
//
// Bytes are numbered from the tile's start, by the pitch of its rows. In shared memory, padding may follow each run. In
// global memory, the other strips follow each row, and with `ends` a gap follows each segment, which divides the tile
// into stretches.
#pragma once

#include "kernels/fold/chunk.cuh"
#include "kernels/fold/column_params.h"
#include "kernels/fold/scan_tile.cuh"
#include "kernels/shared_address.cuh"

namespace cp::fold
{

// Consecutive rows of the array. A stretch begins where the one before it ends.
struct alignas(16) tile_stretch {
    uintptr_t origin; // the address that the tile's byte 0 would have
    unsigned end;     // a byte of the tile
};

// Where byte 0 lies, of a tile that starts at `row` and `column` of the array.
__device__ __forceinline__ shared_address tile_start(const cp_column_layout &layout, unsigned size, uint64_t row,
                                                     uint64_t column)
{
    const auto low_bits = static_cast<unsigned>(layout.skew_base + row * layout.row_bytes + column * size);
    return address_in_shared(tile_memory()) + layout.start + (low_bits & layout.skew_mask);
}

// start_copy() past the L1 cache, of which full tiles leave too little to hold all the reads that are under way.
__device__ __forceinline__ void start_direct_copy(vector *to, const vector *from)
{
#if CUDAPRIMS_ARCH >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(static_cast<uint32_t>(__cvta_generic_to_shared(to))),
                 "l"(__cvta_generic_to_global(from))
                 : "memory");
#else
    start_copy(to, from);
#endif
}

// For a block of so many `Threads`, all of which make each call. Only one that `Scans` has padding. Loads are complete
// after await_copies().
template <bool Loads, unsigned Threads, bool Scans> class column_copy
{
public:
    // The tile starts at `row` and `column`, and has so many `columns`.
    __device__ column_copy(const cp_column_params &params, uint64_t row, uint64_t column, unsigned columns)
        : params(params), layout(Loads ? params.in : params.out), tile(tile_start(layout, size(), row, column)),
          origin(reinterpret_cast<uintptr_t>(Loads ? params.tile.source.in : params.tile.scanned) +
                 row * layout.row_bytes + column * size()),
          used_bytes(columns * size())
    {
    }

    // If so, move_stretches() takes the place of move_rows().
    __device__ bool needs_stretches() const { return params.given.ends || (params.strips > 1 && layout.unit < 16); }

    // Moves the tile's rows from `begin` to `end`.
    __device__ void move_rows(unsigned begin, unsigned end) const
    {
        if (begin == end)
            return;
        if (params.strips > 1)
            return move_strip_in_vectors(begin, end);
        const unsigned first = begin * layout.pitch, last = end * layout.pitch;
        const unsigned first_whole = least(first + bytes_to_unit(origin + first), last);
        const unsigned end_whole = first_whole + ((last - first_whole) & -layout.unit);
        with_own_unit([&]<class Unit>(Unit) {
            const auto [low, high] = part_of_team<Unit>(first_whole, end_whole);
            move_span<Unit>(origin, low, high);
        });
        move_loose_bytes(origin, first, first_whole, origin, end_whole, last);
    }

    // One that ends at the tile's row `end`, and lies so many rows further on in the array as the `gaps` before it
    // have.
    __device__ tile_stretch stretch(uint64_t gaps, unsigned end) const
    {
        return {origin + gaps * layout.row_bytes, end * layout.pitch};
    }

    // Moves the stretches that the threads give, one each, from byte `begin`. Returns where they end.
    __device__ unsigned move_stretches(tile_stretch (&stretches)[Threads], tile_stretch own, unsigned begin) const
    {
        stretches[threadIdx.x] = own;
        __syncthreads();
        const unsigned end = stretches[Threads - 1].end;
        with_own_unit([&]<class Unit>(Unit) {
            if (params.strips > 1)
                move_strip_in_units<Unit>(stretches, begin, end);
            else
                move_spans<Unit>(stretches, begin, end);
        });
        return end;
    }

private:
    // Whether a load cannot be asynchronous, and passes through a register.
    template <class Unit> static constexpr bool waits = Loads && (sizeof(Unit) < 4 || CUDAPRIMS_ARCH == 750);
    // The units that a thread moves with no branch between them.
    template <class Unit> static constexpr unsigned batch = sizeof(Unit) < 16 ? 8 : 4;
    // The lanes that move consecutive bytes together. Words come from segments with gaps, and two teams in a warp
    // halve the instructions that each of those costs.
    template <class Unit> static constexpr unsigned team = sizeof(Unit) == 4 ? 16 : 32;

    struct byte_range {
        unsigned begin, end;
    };

    const cp_column_params &params;
    const cp_column_layout &layout;
    const shared_address tile;
    const uintptr_t origin;    // of byte 0, if no gap comes before it
    const unsigned used_bytes; // of each row

    __device__ unsigned size() const { return Loads ? params.tile.source.size : params.tile.sink.size; }
    __device__ unsigned bytes_to_unit(uintptr_t address) const { return -address & (layout.unit - 1); }

    template <class Visit> __device__ void with_own_unit(Visit visit) const
    {
        if (layout.unit == 16)
            visit(vector{});
        else
            with_unit<1, 4>(layout.unit, visit);
    }

    __device__ shared_address staged(unsigned byte) const
    {
        return tile + (Scans ? byte + __umulhi(byte, layout.per_run_bytes) * layout.padding : byte);
    }

    template <class Unit> __device__ static Unit *in_array(uintptr_t address)
    {
        return opaque_global(reinterpret_cast<Unit *>(address));
    }

    template <class Unit> __device__ void move_unit(Unit *outside, shared_address address) const
    {
        Unit *const inside = shared_at<Unit>(address);
        // A scan's look-back must not queue behind its loads, which the L1 cache therefore limits.
        if constexpr (Loads && sizeof(Unit) == 16 && !Scans)
            start_direct_copy(inside, outside);
        else if constexpr (Loads && sizeof(Unit) >= 4)
            start_copy(inside, outside);
        else if constexpr (Loads)
            *inside = *outside;
        else if constexpr (sizeof(Unit) == 16)
            store_streaming(outside, *inside);
        else
            *outside = *inside;
    }

    // Moves unit `i` of a batch if it `is_wanted(i)`, between `outside(i)` and the tile's byte `byte + i * step`.
    template <class Unit, class Outside, class Wanted>
    __device__ void move_batch(Outside outside, unsigned byte, unsigned step, Wanted is_wanted) const
    {
        // Asynchronous loads need no register. Other moves read all the units before they write any.
        Unit held[batch<Unit>] = {};
#pragma unroll
        for (unsigned i = 0; i < batch<Unit>; i++) {
            if (!is_wanted(i))
                continue;
            if constexpr (waits<Unit>)
                held[i] = *outside(i);
            else if constexpr (Loads)
                move_unit(outside(i), staged(byte + i * step));
            else
                held[i] = *shared_at<Unit>(staged(byte + i * step));
        }
#pragma unroll
        for (unsigned i = 0; i < batch<Unit>; i++) {
            if (!is_wanted(i))
                continue;
            if constexpr (waits<Unit>)
                *shared_at<Unit>(staged(byte + i * step)) = held[i];
            else if constexpr (!Loads && sizeof(Unit) == 16)
                store_streaming(outside(i), held[i]);
            else if constexpr (!Loads)
                *outside(i) = held[i];
        }
    }

    // Fewer than 16 bytes at the tile's front, and at its back, which count from those addresses.
    __device__ void move_loose_bytes(uintptr_t front, unsigned front_begin, unsigned front_end, uintptr_t back,
                                     unsigned back_begin, unsigned back_end) const
    {
        const bool is_front = threadIdx.x < 16;
        const unsigned byte = (is_front ? front_begin : back_begin - 16) + threadIdx.x;
        if (byte < (is_front ? front_end : back_end))
            move_unit(in_array<char>((is_front ? front : back) + byte), staged(byte));
    }

    // Whole rows are consecutive. Each team takes an equal part, so that it passes only its share of the stretches.
    template <class Unit> __device__ static byte_range part_of_team(unsigned begin, unsigned end)
    {
        constexpr unsigned line = 128;
        const unsigned each = ((end - begin) / (Threads / team<Unit> * line) + 1) * line;
        const unsigned low = least(begin + threadIdx.x / team<Unit> * each, end);
        return {low, least(low + each, end)};
    }

    // A team moves consecutive bytes. Its stores start with a sector, so that no two of them share one.
    template <class Unit> __device__ void move_span(uintptr_t base, unsigned begin, unsigned end) const
    {
        constexpr unsigned step = team<Unit> * sizeof(Unit);
        const int lead = Loads ? 0 : (static_cast<unsigned>(base) + begin) % 32;
        const auto length = static_cast<int>(end - begin);
        int done = static_cast<int>(threadIdx.x % team<Unit> * sizeof(Unit)) - lead;
        Unit *outside = in_array<Unit>(base + begin + done);
#pragma unroll 1
        for (; done < length; done += batch<Unit> * step, outside += batch<Unit> * team<Unit>) {
            const int rest = length - done;
            move_batch<Unit>([&](unsigned i) { return outside + team<Unit> * i; }, begin + done, step,
                             [&](unsigned i) { return i ? static_cast<int>(i * step) < rest : Loads || done >= 0; });
        }
    }

    __device__ static const tile_stretch *stretch_with(const tile_stretch *stretches, unsigned byte)
    {
#pragma unroll 1
        for (unsigned skipped = Threads / 2; skipped > 0; skipped /= 2)
            stretches += stretches[skipped - 1].end <= byte ? skipped : 0;
        return stretches;
    }

    template <class Unit> __device__ void move_spans(const tile_stretch *stretches, unsigned begin, unsigned end) const
    {
        auto [low, high] = part_of_team<Unit>(begin, end);
        const tile_stretch *stretch = stretch_with(stretches, low);
#pragma unroll 1
        while (low < high) {
            const tile_stretch current = *stretch++;
            const unsigned reached = least(current.end, high);
            move_span<Unit>(current.origin, low, reached);
            low = reached;
        }
    }

    // A thread takes the same bytes of each row.
    template <class Unit>
    __device__ void move_strip_in_units(const tile_stretch *stretches, unsigned begin, unsigned end) const
    {
        const unsigned step = layout.rows_at_once * layout.pitch;
#pragma unroll 1
        for (unsigned first = threadIdx.x * sizeof(Unit); first < step; first += Threads * sizeof(Unit)) {
            const unsigned row = __umulhi(begin + first, layout.per_pitch), within = begin + first - row * layout.pitch;
            const tile_stretch *stretch = stretch_with(stretches, begin + first);
            uint64_t offset = row * layout.row_bytes + within;
#pragma unroll 1
            for (unsigned byte = begin + first; byte < end && within < used_bytes; byte += batch<Unit> * step) {
                Unit *outside[batch<Unit>];
#pragma unroll
                for (unsigned i = 0; i < batch<Unit>; i++, offset += layout.rows_at_once * layout.row_bytes) {
#pragma unroll 1
                    while (least(byte + i * step, end - 1) >= stretch->end)
                        stretch++;
                    outside[i] = in_array<Unit>(stretch->origin + offset);
                }
                move_batch<Unit>([&](unsigned i) { return outside[i]; }, byte, step,
                                 [&](unsigned i) { return byte + i * step < end; });
            }
        }
    }

    // Loads take every vector that a row touches, and with it a few bytes of the neighbouring strips, unless it juts
    // out of the tile's first or last row. Stores take the vectors within a row, and then the edges.
    __device__ void move_strip_in_vectors(unsigned begin, unsigned end) const
    {
        const int used = static_cast<int>(used_bytes);
        const uintptr_t front = origin + begin * layout.row_bytes, back = origin + (end - 1) * layout.row_bytes;
#pragma unroll 4
        for (unsigned index = threadIdx.x; index < (end - begin) * layout.row_vectors; index += Threads) {
            const unsigned below = __umulhi(index, layout.per_row_vectors), row = begin + below;
            const uintptr_t of_row = front + below * layout.row_bytes;
            const int within = static_cast<int>(16 * (index - below * layout.row_vectors) - of_row % 16);
            if ((within >= 0 || (Loads && below > 0)) && within + (Loads && row + 1 < end ? 1 : 16) <= used)
                move_unit(in_array<vector>(of_row + within), staged(row * layout.pitch) + within);
        }
        if (!layout.skew_mask)
            return;
        if constexpr (Loads) {
            const unsigned first = begin * layout.pitch, last = (end - 1) * layout.pitch;
            move_loose_bytes(front - first, first, first + edge(front, true).end, back - last,
                             last + used_bytes - least<unsigned>((back + used_bytes) % 16, used_bytes),
                             last + used_bytes);
        } else {
#pragma unroll 1
            for (unsigned index = 2 * begin + threadIdx.x; index < 2 * end; index += Threads) {
                const uintptr_t of_row = origin + index / 2 * layout.row_bytes;
                store_edge(of_row, staged(index / 2 * layout.pitch), edge(of_row, index % 2 == 0));
            }
        }
    }

    // The bytes of a row before its first whole vector, or after its last.
    __device__ byte_range edge(uintptr_t of_row, bool is_front) const
    {
        const unsigned lead = least(bytes_to_unit(of_row), used_bytes);
        return is_front ? byte_range{0, lead} : byte_range{lead + (used_bytes - lead) / 16 * 16, used_bytes};
    }

    // In aligned units, which first grow and then shrink.
    __device__ void store_edge(uintptr_t outside, shared_address inside, byte_range bytes) const
    {
        const auto take = [&]<class Unit>(Unit, bool grows) {
            if ((!grows || (outside + bytes.begin) & sizeof(Unit)) && bytes.begin + sizeof(Unit) <= bytes.end) {
                move_unit(in_array<Unit>(outside + bytes.begin), inside + bytes.begin);
                bytes.begin += sizeof(Unit);
            }
        };
        if (size() < 4) {
            take(uint8_t{}, true);
            take(uint16_t{}, true);
        }
        take(uint32_t{}, true);
        take(uint64_t{}, false);
        take(uint32_t{}, false);
        if (size() < 4) {
            take(uint16_t{}, false);
            take(uint8_t{}, false);
        }
    }
};

} // namespace cp::fold
