// Moves a tile of columns between global and shared memory. Its rows are in the same order in both, so the copies are
// coalesced, in the widest units that the array's address and width allow.
//
// Bytes are numbered as if the tile were dense. In shared memory, padding follows each run. In global memory, the other
// strips follow each row, and with `ends` a gap follows each segment, which divides the tile into stretches.
#pragma once

#include "kernels/fold/chunk.cuh"
#include "kernels/fold/column_params.h"
#include "kernels/merge_path_range.cuh"
#include "kernels/shared_address.cuh"

namespace cp::fold
{

// Consecutive rows of the array. A stretch begins where the one before it ends.
struct alignas(16) tile_stretch {
    uintptr_t origin; // the address that the tile's byte 0 would have
    unsigned end;     // a byte of the tile
};

template <bool Loads> class column_copy
{
public:
    // The strip has so many `columns`, from the `first_column`.
    __device__ column_copy(vector *memory, const cp_column_params &params, uint64_t first_column, unsigned columns)
        : params(params), layout(Loads ? params.in : params.out), tile(address_in_shared(memory) + layout.start),
          strip(static_cast<char *>(Loads ? const_cast<void *>(params.tile.source.in) : params.tile.scanned) +
                first_column * size()),
          used_bytes(columns * size())
    {
    }

    // The whole block calls this, which starts with a barrier. Loads are complete after await_copies().
    __device__ void move(tile_stretch (&stretches)[CP_TILE_THREADS], const cp_segments &packed,
                         const merge_path_range &own) const
    {
        const unsigned end = own.items.end * layout.pitch;
        unsigned begin = own.items.begin * layout.pitch;
#pragma unroll 1
        for (unsigned first = 0; first == 0 || begin < end; first += CP_TILE_THREADS) {
            const tile_stretch found = stretch_of(packed, own, first + threadIdx.x);
            __syncthreads();
            stretches[threadIdx.x] = found;
            __syncthreads();
            const unsigned reached = stretches[CP_TILE_THREADS - 1].end;
            move_stretches(stretches, begin, reached, end);
            begin = reached;
        }
    }

private:
    // Whether a load cannot be asynchronous, and passes through a register.
    template <class Unit> static constexpr bool waits = Loads && (sizeof(Unit) < 4 || CUDAPRIMS_ARCH == 750);

    // The units that one thread moves.
    struct units {
        unsigned byte, end, step;     // in the tile
        uint64_t offset, global_step; // from a stretch's origin
    };

    const cp_column_params &params;
    const cp_column_layout &layout;
    const shared_address tile;
    char *const strip;         // its first item
    const unsigned used_bytes; // of each row

    __device__ unsigned size() const { return Loads ? params.tile.source.size : params.tile.sink.size; }

    // The rows of the range's segment `index`. The segment after the last end goes on beyond the tile, and later ones
    // are empty.
    __device__ tile_stretch stretch_of(const cp_segments &packed, const merge_path_range &own, unsigned index) const
    {
        uint64_t origin = own.items.origin;
        unsigned end = own.items.end;
        const uint64_t segment = own.first_segment + index;
        if (params.given.ends && index <= own.segments && segment < packed.count) {
            const uint64_t packed_end = cp_segments_position(&packed, segment + 1);
            end = index < own.segments ? static_cast<unsigned>(packed_end - origin) : end;
            origin += cp_segment_begin(&params.given, segment) - cp_segments_position(&packed, segment);
        }
        return {reinterpret_cast<uintptr_t>(strip) + origin * layout.row_bytes, end * layout.pitch};
    }

    // Moves the bytes from `begin` to `end`, of a tile that has so many `bytes`.
    __device__ void move_stretches(const tile_stretch *stretches, unsigned begin, unsigned end, unsigned bytes) const
    {
        const unsigned unit = layout.unit, lane = threadIdx.x % 32;
        if ((begin | end) & (unit - 1)) {
            // Only a single stretch of whole rows can have loose bytes, fewer than 16 at each end.
            const unsigned first_whole = least((begin + unit - 1) & -unit, end);
            const unsigned end_whole = greatest(end & -unit, first_whole);
            const unsigned byte = lane < 16 ? begin + lane : end_whole + lane - 16;
            if (threadIdx.x < 32 && byte < (lane < 16 ? first_whole : end))
                move_unit<char>(stretches->origin + byte, byte);
            begin = first_whole;
            end = end_whole;
        }
        // In a strip, a thread takes the same bytes of each row. Whole rows are consecutive, and a warp takes a quarter
        // of that, so that it passes only a quarter of the stretches.
        const unsigned round_bytes = layout.rows_at_once ? layout.rows_at_once * layout.pitch : CP_TILE_THREADS * unit;
#pragma unroll 1
        for (unsigned first_byte = threadIdx.x * unit; first_byte < round_bytes; first_byte += CP_TILE_THREADS * unit) {
            units own;
            if (layout.rows_at_once) {
                const unsigned byte = begin + first_byte, row = __umulhi(byte, layout.per_pitch);
                const unsigned within = byte - row * layout.pitch;
                own = {byte, within < used_bytes ? end : 0, round_bytes, row * layout.row_bytes + within,
                       layout.rows_at_once * layout.row_bytes};
            } else {
                constexpr unsigned warp_bytes = 32 * sizeof(vector);
                const unsigned quarter = (bytes / (tile_warps * warp_bytes) + 1) * warp_bytes;
                const unsigned low = threadIdx.x / 32 * quarter, byte = greatest(begin, low) + lane * unit;
                own = {byte, least(end, low + quarter), 32 * unit, byte, uint64_t{32} * unit};
            }
            move_units(stretches, own);
        }
    }

    __device__ void move_units(const tile_stretch *stretches, units own) const
    {
        if (params.given.ends) {
#pragma unroll 1
            for (unsigned skipped = CP_TILE_THREADS / 2; skipped > 0; skipped /= 2)
                stretches += stretches[skipped - 1].end <= own.byte ? skipped : 0;
        }
        if (layout.unit == 16)
            move_units_of<vector>(stretches, own);
        else
            with_unit<1, 4>(layout.unit, [&]<class Unit>(Unit) { move_units_of<Unit>(stretches, own); });
    }

    template <class Unit> __device__ Unit *staged(unsigned byte) const
    {
        return shared_at<Unit>(tile + (byte + __umulhi(byte, layout.per_run_bytes) * layout.padding));
    }

    template <class Unit> __device__ static Unit *in_array(uintptr_t address)
    {
        return opaque_global(reinterpret_cast<Unit *>(address));
    }

    template <class Unit> __device__ void move_unit(uintptr_t address, unsigned byte) const
    {
        if constexpr (Loads && sizeof(Unit) >= 4)
            start_copy(staged<Unit>(byte), in_array<Unit>(address));
        else if constexpr (Loads)
            *staged<Unit>(byte) = *in_array<Unit>(address);
        else if constexpr (sizeof(Unit) == 16)
            store_streaming(in_array<Unit>(address), *staged<Unit>(byte));
        else
            *in_array<Unit>(address) = *staged<Unit>(byte);
    }

    // Moves `Batch` units at a time, while there are so many, and leaves the rest in `own`. Their addresses come first,
    // so that no branch parts the accesses.
    template <class Unit, unsigned Batch, bool HasGaps>
    __device__ void move_batches(const tile_stretch *&stretch, units &own) const
    {
        tile_stretch current = *stretch;
#pragma unroll 1
        for (; own.byte + (Batch - 1) * own.step < own.end; own.byte += Batch * own.step) {
            uintptr_t addresses[Batch];
#pragma unroll
            for (unsigned i = 0; i < Batch; i++, own.offset += own.global_step) {
                if constexpr (HasGaps) {
#pragma unroll 1
                    while (own.byte + i * own.step >= current.end)
                        current = *++stretch;
                }
                addresses[i] = current.origin + own.offset;
            }
            if constexpr (waits<Unit>) {
                Unit held[Batch];
#pragma unroll
                for (unsigned i = 0; i < Batch; i++)
                    held[i] = *in_array<Unit>(addresses[i]);
#pragma unroll
                for (unsigned i = 0; i < Batch; i++)
                    *staged<Unit>(own.byte + i * own.step) = held[i];
            } else {
#pragma unroll
                for (unsigned i = 0; i < Batch; i++)
                    move_unit<Unit>(addresses[i], own.byte + i * own.step);
            }
        }
    }

    template <class Unit> __device__ void move_units_of(const tile_stretch *stretch, units own) const
    {
        // Loads that wait need many under way. With words, the copying takes more instructions than the folding.
        if (sizeof(Unit) == 4 && !params.given.ends)
            move_batches<Unit, 8, false>(stretch, own);
        if constexpr (waits<Unit> || sizeof(Unit) == 4)
            move_batches<Unit, waits<Unit> ? 8 : 4, true>(stretch, own);
        move_batches<Unit, 1, true>(stretch, own);
    }
};

} // namespace cp::fold
