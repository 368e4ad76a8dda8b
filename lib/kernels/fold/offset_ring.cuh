// A ring buffer in shared memory that prefetches the offsets of a warp's range. Read on demand, they would queue behind
// the loads of items, and the warp would wait for each.
#pragma once

#include "kernels/fold/params.h"
#include "kernels/merge_path_range.cuh"

namespace cp::fold
{

class offset_ring
{
public:
    using storage = uint32_t[CP_RING_WORDS];

    // Starts with segment `first`.
    __device__ offset_ring(storage &memory, const cp_source &source, const merge_path_range &own, unsigned first)
        : memory(memory), words(own.offsets()), offset_words(source.segments.offset_words), segments(own.segments),
          requested(first * offset_words), ready(offset_words ? first : segments)
    {
        refill(first);
    }

    // Starts to replace the offsets before those of segment `first`.
    __device__ void refill(unsigned first)
    {
        const unsigned end = least(first * offset_words + CP_RING_WORDS, (segments + 1) * offset_words);
#pragma unroll 1
        for (unsigned index = requested + threadIdx.x % 32; index < end; index += 32)
            start_copy(&memory[index % CP_RING_WORDS], words + index);
        requested = end;
    }

    // After the warp has awaited its copies.
    __device__ void note_arrival() { ready = offset_words ? (requested >> (offset_words - 1)) - 1 : segments; }

    // The segments below this have both offsets here, unless they have been replaced.
    __device__ unsigned ready_segments() const { return ready; }

    // Reads the words from segment `index`'s on.
    template <unsigned Words> __device__ auto from(constant<Words>, unsigned index) const
    {
        return [this, index](unsigned word) { return memory[(index * Words + word) % CP_RING_WORDS]; };
    }

private:
    storage &memory;
    const uint32_t *const words;
    const unsigned offset_words, segments;
    unsigned requested; // words
    unsigned ready;
};

} // namespace cp::fold
