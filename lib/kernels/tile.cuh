// Loads and stores a tile through shared memory, transposing between the coalesced order of global memory and a blocked
// arrangement, in which each thread has a run of neighbouring items.
//
// Each thread has a slot: room for its run of input or of output, whichever is wider, and one more vector of padding
// against bank conflicts. Narrower input lies at the slot's end, so that output can replace it from the front. A warp
// moves its own 32 runs, so no block barrier is needed, with aligned vectors whatever the array's address.
#pragma once

#include "kernels/item_range.cuh"

namespace cp
{

// `Arrays` tells what the tile is loaded from and stored to: in(), out(), the in_size() and out_size() of their items,
// and its layout(). It is a view of the kernel's parameters, so these are read from constant memory where they are
// used, and take no registers.
template <class Arrays> class staged_tile
{
public:
    const item_range items;

    __device__ staged_tile(vector *memory, Arrays arrays, item_range items)
        : items(items), arrays(arrays), stride((1U << arrays.layout().slot_shift) + 1),
          warp_slots(slot_of(memory, arrays, threadIdx.x / 32 * 32))
    {
    }

    // A warp's slots are followed by a vector for the bytes that misalignment pushes past them.
    __device__ static vector *slot_of(vector *memory, Arrays arrays, unsigned thread)
    {
        return memory + (thread << arrays.layout().slot_shift) + thread + thread / 32;
    }

    // The output item at any position of the tile.
    template <class Item> __device__ static Item &output_at(vector *memory, Arrays arrays, unsigned position)
    {
        const unsigned thread = position * sizeof(Item) / 16 >> arrays.layout().slot_shift;
        return reinterpret_cast<Item *>(slot_of(memory, arrays, thread))[position & (arrays.layout().run_items - 1)];
    }

    __device__ unsigned first_position() const { return threadIdx.x * arrays.layout().run_items; }
    __device__ vector *output() const { return warp_slots + threadIdx.x % 32 * stride; }
    __device__ vector *input() const { return output() + lead(); }

    // Item `index` of this thread's run.
    __device__ const void *input_item(unsigned index) const
    {
        return reinterpret_cast<const char *>(input()) + index * arrays.in_size();
    }

    template <class Item> __device__ Item &output_item(unsigned index) const
    {
        return reinterpret_cast<Item *>(output())[index];
    }

    // Which items of the chunk at `position` belong to the tile. They begin before position 32, and do not end before
    // `position`.
    __device__ unsigned items_at(unsigned position) const
    {
        constexpr unsigned all = (1U << CP_CHUNK_ITEMS) - 1;
        const unsigned before_end =
            position + CP_CHUNK_ITEMS <= items.end ? all : (1U << items.end % CP_CHUNK_ITEMS) - 1;
        return before_end & ~0U << (greatest(items.begin, position) - position);
    }

    // Calls `visit(index, input, wanted, output)` for the chunks of this thread's run, from the `first`, that begin
    // before position `end`, until it returns false. Returns the index at which it stopped.
    template <class Visit> __device__ unsigned for_chunks_while(unsigned end, Visit visit, unsigned first = 0) const
    {
        const vector *from = input() + first * arrays.in_size();
        vector *to = output() + first * arrays.out_size();
        end = least(end, first_position() + arrays.layout().run_items);
        unsigned index = first;
#pragma unroll 1
        for (unsigned position = first_position() + first * CP_CHUNK_ITEMS; position < end;
             index++, position += CP_CHUNK_ITEMS) {
            if (!visit(index, from, items_at(position), to))
                break;
            from += arrays.in_size();
            to += arrays.out_size();
        }
        return index;
    }

    // The bytes arrive as they lie in memory's aligned vectors.
    __device__ void start_loading() const
    {
        const span from = span_of(arrays.in(), arrays.in_size());
        vector *to = vector_at(from.own_first(), arrays.layout().in_shift) + lead();
        const unsigned step = (32 >> arrays.layout().in_shift) * stride;
#pragma unroll 4
        for (unsigned index = from.own_first(); index < from.end_whole(); index += 32, to += step)
            start_copy(to, from.vectors + index);
        const unsigned byte = from.loose_byte(threadIdx.x % 32);
        if (byte < from.end)
            reinterpret_cast<uint8_t *>(input_vector(byte / 16))[byte % 16] = from.bytes()[byte];
    }

    // Waits for them. Those of a misaligned array are then shifted, so that each run starts with a vector.
    __device__ void finish_loading() const
    {
        await_copies();
        __syncwarp();
        const unsigned skew = span_of(arrays.in(), arrays.in_size()).skew;
        if (skew == 0)
            return;
        const unsigned vectors = 1U << arrays.layout().in_shift;
        const vector beyond = *input_vector((threadIdx.x % 32 + 1) << arrays.layout().in_shift);
        __syncwarp();
        if (first_position() >= items.end) // such a slot may hold the offsets of segments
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
        const span to = span_of(arrays.out(), arrays.out_size());
        const vector *high = vector_at(to.own_first(), arrays.layout().slot_shift);
        const unsigned step = (32 >> arrays.layout().slot_shift) * stride;
        if (to.skew == 0) {
#pragma unroll 4
            for (unsigned index = to.own_first(); index < to.end_whole(); index += 32, high += step)
                store_streaming(to.vectors + index, *high);
        } else {
            const vector *low = vector_at(to.own_first() - 1, arrays.layout().slot_shift);
#pragma unroll 2
            for (unsigned index = to.own_first(); index < to.end_whole(); index += 32, low += step, high += step)
                store_streaming(to.vectors + index, shifted(*low, *high, 16 - to.skew));
        }
        const unsigned byte = to.loose_byte(threadIdx.x % 32);
        if (byte < to.end) {
            const unsigned held = byte - to.skew;
            to.bytes()[byte] =
                reinterpret_cast<const uint8_t *>(vector_at(held / 16, arrays.layout().slot_shift))[held % 16];
        }
    }

private:
    const Arrays arrays;
    const unsigned stride;
    vector *const warp_slots;

    __device__ span span_of(const void *array, unsigned size) const
    {
        return items.in_array(array, size, threadIdx.x / 32 * 32 * arrays.layout().run_items,
                              32 * arrays.layout().run_items);
    }

    __device__ unsigned lead() const { return stride - 1 - (1U << arrays.layout().in_shift); }

    __device__ vector *vector_at(unsigned index, unsigned run_shift) const
    {
        return warp_slots + (index >> run_shift) * stride + (index & ((1U << run_shift) - 1));
    }

    __device__ vector *input_vector(unsigned index) const
    {
        return vector_at(index, arrays.layout().in_shift) + (index >> arrays.layout().in_shift < 32 ? lead() : 0);
    }
};

// A tile's for_chunks_while(), for a `visit` that never stops it.
template <class Tile, class Visit>
__device__ __forceinline__ void for_each_chunk(const Tile &tile, unsigned end, Visit visit, unsigned first = 0)
{
    const auto goes_on = [&](auto... arguments) {
        visit(arguments...);
        return true;
    };
    tile.for_chunks_while(end, goes_on, first);
}

} // namespace cp
