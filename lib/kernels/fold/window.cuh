// Feeds a warp the items of its share, a window of 32 chunks at a time. They pass through shared memory, which turns
// coalesced reads into a chunk for each lane. Narrow items come several windows at once.
#pragma once

#include "kernels/fold/algebra.cuh"
#include "kernels/fold/places.cuh"

namespace cp::fold
{

template <class A> class window_feed
{
    static constexpr unsigned vectors = CP_WINDOW_ITEMS * sizeof(typename A::number) / 16;

public:
    // A gap after every eighth vector keeps the lanes in different banks. Misaligned bytes reach into one more.
    using storage = vector[vectors + vectors / 8 + 1];

    __device__ window_feed(storage &memory, const cp_tile_params &params, const places &items)
        : memory(memory), params(params), items(items), skew(reinterpret_cast<uintptr_t>(params.source.in) % 16)
    {
        start_loading(0);
    }

    // Whether the warp must await its copies before the next take().
    __device__ bool is_loading() const { return taken == 0; }

    // This lane's chunk of the window at `place`. Windows are taken in order.
    __device__ chunk<A> take(unsigned place)
    {
        const unsigned lane = threadIdx.x % 32;
        const unsigned wanted =
            items.cover(place, CP_WINDOW_ITEMS) ? chunk<A>::all_items : items.in_chunk(place + lane * CP_CHUNK_ITEMS);
        const chunk<A> numbers([&](auto size) { return read<decltype(size)::value>(); }, params, wanted);
        taken = (taken + 32 * params.source.size) % vectors;
        if (taken == 0 && place + CP_WINDOW_ITEMS < items.end) {
            __syncwarp();
            start_loading(place + CP_WINDOW_ITEMS);
        }
        return numbers;
    }

private:
    storage &memory;
    const cp_tile_params &params;
    const places items;
    const unsigned skew;
    unsigned taken = 0; // vectors

    __device__ vector *at(unsigned index) const { return memory + index + index / 8; }

    template <unsigned Size> __device__ packed<4 * Size> read() const
    {
        const unsigned first = taken + threadIdx.x % 32 * Size;
        packed<4 * Size> in = vectors_at(at(first))(constant<Size>{});
        if (skew) {
            const vector beyond = *at(first + Size);
#pragma unroll
            for (unsigned i = 0; i < Size; i++)
                in.set_vector(i, shifted(in.vector_at(i), i + 1 < Size ? in.vector_at((i + 1) % Size) : beyond, skew));
        }
        return in;
    }

    __device__ void start_loading(unsigned place) const
    {
        const cp_source &source = params.source;
        const unsigned lane = threadIdx.x % 32;
        const unsigned count = 16 * vectors >> params.in_shift;
        // Inside the share, the bytes that misalignment adds at each end are its own too.
        if (place != 0 && place + count + CP_CHUNK_ITEMS <= items.end) {
            const vector *from =
                span(reinterpret_cast<uintptr_t>(source.in) + ((items.origin + place) << params.in_shift), 0, 0)
                    .vectors +
                lane;
#pragma unroll
            for (unsigned i = 0; i < vectors; i += 32)
                start_last_copy(at(lane) + i + i / 8, from + i);
            if (skew && lane == 0)
                start_copy(at(vectors), from + vectors);
            return;
        }
        const span from = items.in_array(source.in, source.size, place, count);
#pragma unroll 1
        for (unsigned index = from.own_first(); index < from.end_whole(); index += 32)
            start_copy(at(index), from.vectors + index);
        const unsigned byte = from.loose_byte(lane);
        if (byte < from.end)
            reinterpret_cast<uint8_t *>(at(byte / 16))[byte % 16] = from.bytes()[byte];
    }
};

} // namespace cp::fold
