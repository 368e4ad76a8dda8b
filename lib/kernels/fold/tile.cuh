// A tile in shared memory. Each thread has a slot: room for its run of input or of output, whichever is wider, and
// one more vector, which keeps the threads in different banks. Narrower input lies at the slot's end, so that output
// can replace it from the front. A warp moves its own 32 runs, with aligned vectors whatever the array's address.
#pragma once

#include "kernels/fold/places.cuh"

namespace cp::fold
{

class tile
{
public:
    const places items;

    __device__ tile(vector *memory, const cp_tile_params &params, places items)
        : items(items), params(params), stride((1U << params.slot_shift) + 1),
          warp_slots(slot_of(memory, params, threadIdx.x / 32 * 32))
    {
    }

    // A warp's slots are followed by a vector for the bytes that misalignment pushes past them.
    __device__ static vector *slot_of(vector *memory, const cp_tile_params &params, unsigned thread)
    {
        return memory + (thread << params.slot_shift) + thread + thread / 32;
    }

    // The output item at any place of the tile.
    template <class Item>
    __device__ static Item &output_at(vector *memory, const cp_tile_params &params, unsigned place)
    {
        const unsigned thread = place * sizeof(Item) / 16 >> params.slot_shift;
        return reinterpret_cast<Item *>(slot_of(memory, params, thread))[place & (params.run_items - 1)];
    }

    __device__ unsigned first_place() const { return threadIdx.x * params.run_items; }
    __device__ vector *output() const { return warp_slots + threadIdx.x % 32 * stride; }
    __device__ vector *input() const { return output() + lead(); }

    // Which items of the chunk at `place` belong to the tile.
    __device__ unsigned items_at(unsigned place) const
    {
        return items.cover(place, CP_CHUNK_ITEMS) ? (1U << CP_CHUNK_ITEMS) - 1 : items.in_chunk(place);
    }

    // Calls `visit(index, input, wanted, output)` for the chunks of this thread's run that begin before place `end`.
    template <class Visit> __device__ void for_each_chunk(unsigned end, Visit visit) const
    {
        const vector *from = input();
        vector *to = output();
        unsigned place = first_place();
        end = least(end, place + params.run_items);
#pragma unroll 1
        for (unsigned index = 0; place < end; index++, place += CP_CHUNK_ITEMS) {
            visit(index, from, items_at(place), to);
            from += params.source.size;
            to += params.sink.size;
        }
    }

    // The bytes arrive as they lie in memory's aligned vectors.
    __device__ void start_loading() const
    {
        const span from = span_of(params.source.in, params.source.size);
        vector *to = vector_at(from.own_first(), params.in_shift) + lead();
        const unsigned step = (32 >> params.in_shift) * stride;
#pragma unroll 4
        for (unsigned index = from.own_first(); index < from.end_whole(); index += 32, to += step)
            start_copy(to, from.vectors + index);
        const unsigned byte = from.loose_byte(threadIdx.x % 32);
        if (byte < from.end)
            reinterpret_cast<uint8_t *>(input_vector(byte / 16))[byte % 16] = from.bytes()[byte];
    }

    // Each run is then moved down to the start of its place.
    __device__ void finish_loading() const
    {
        await_copies();
        __syncwarp();
        const unsigned skew = span_of(params.source.in, params.source.size).skew;
        if (skew == 0)
            return;
        const unsigned vectors = 1U << params.in_shift;
        const vector beyond = *input_vector((threadIdx.x % 32 + 1) << params.in_shift);
        __syncwarp();
        if (first_place() >= items.end) // such a slot may hold the offsets of segments
            return;
        vector *run = input();
        vector low = run[0];
#pragma unroll 2
        for (unsigned i = 1; i < vectors; i++) {
            const vector high = run[i];
            run[i - 1] = shifted(low, high, skew);
            low = high;
        }
        run[vectors - 1] = shifted(low, beyond, skew);
    }

    __device__ void store() const
    {
        __syncwarp();
        const span to = span_of(params.scanned, params.sink.size);
        const vector *high = vector_at(to.own_first(), params.slot_shift);
        const unsigned step = (32 >> params.slot_shift) * stride;
        if (to.skew == 0) {
#pragma unroll 4
            for (unsigned index = to.own_first(); index < to.end_whole(); index += 32, high += step)
                store_streaming(to.vectors + index, *high);
        } else {
            const vector *low = vector_at(to.own_first() - 1, params.slot_shift);
#pragma unroll 2
            for (unsigned index = to.own_first(); index < to.end_whole(); index += 32, low += step, high += step)
                store_streaming(to.vectors + index, shifted(*low, *high, 16 - to.skew));
        }
        const unsigned byte = to.loose_byte(threadIdx.x % 32);
        if (byte < to.end) {
            const unsigned held = byte - to.skew;
            to.bytes()[byte] = reinterpret_cast<const uint8_t *>(vector_at(held / 16, params.slot_shift))[held % 16];
        }
    }

private:
    const cp_tile_params &params;
    const unsigned stride;
    vector *const warp_slots;

    __device__ span span_of(const void *array, unsigned size) const
    {
        return items.in_array(array, size, threadIdx.x / 32 * 32 * params.run_items, 32 * params.run_items);
    }

    __device__ unsigned lead() const { return stride - 1 - (1U << params.in_shift); }

    __device__ vector *vector_at(unsigned index, unsigned run_shift) const
    {
        return warp_slots + (index >> run_shift) * stride + (index & ((1U << run_shift) - 1));
    }

    __device__ vector *input_vector(unsigned index) const
    {
        return vector_at(index, params.in_shift) + (index >> params.in_shift < 32 ? lead() : 0);
    }
};

} // namespace cp::fold
