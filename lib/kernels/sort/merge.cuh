// Finishes the long segments of a small input, which teams have sorted in chunks. Each item finds its place by a
// search in each of the other chunks: one launch, where splitting takes four.
#pragma once

#include "kernels/sort/lists.cuh"
#include "kernels/sort/single_items.cuh"

namespace cp
{

// The items of a part that come before the one at `place`.
template <class Word, class Key>
__device__ __forceinline__ unsigned rank_among_chunks(const cp_sort_params &params, const Key *keys, unsigned length,
                                                      unsigned place)
{
    constexpr unsigned together = 4;
    const unsigned chunk = params.chunk_length, own_first = place & -chunk;
    const Word own = ordinal(params.order, Word{keys[place]});
    unsigned rank = place - own_first;
    for (unsigned top = 0; top + chunk < length; top += together * chunk) {
        unsigned found[together]; // in each of the other chunks, the first place that is not known to come before
        bool is_earlier[together];
#pragma unroll
        for (unsigned i = 0; i < together; i++) {
            is_earlier[i] = top + i * chunk < own_first;
            found[i] = top + (i + !is_earlier[i]) * chunk;
            rank -= min(found[i], length);
        }
#pragma unroll 1
        for (unsigned range = chunk; range; range /= 2) {
            const unsigned step = max(range / 2, 1U);
            Word probed[together];
#pragma unroll
            for (unsigned i = 0; i < together; i++)
                probed[i] = keys[min(found[i] + step - 1, length - 1)];
            to_ordinals(params.order, probed);
#pragma unroll
            for (unsigned i = 0; i < together; i++)
                if ((probed[i] < own) | ((probed[i] == own) & is_earlier[i]))
                    found[i] += step;
        }
#pragma unroll
        for (unsigned i = 0; i < together; i++)
            rank += min(found[i], length);
    }
    return rank;
}

template <class Word> __device__ __forceinline__ void merge_chunks(const cp_sort_params &params)
{
    await_previous_kernel();
    const unsigned item = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned begin = 0, length = 0;
    if (params.rows_unlisted) {
        length = item < params.segments.items ? static_cast<unsigned>(params.segments.row_length) : 0;
        begin = item - item % static_cast<unsigned>(params.segments.row_length);
    } else {
        const unsigned parts = params.counters->refused ? 0 : params.counters->parts[0];
        for (const cp_part *part = params.parts[0]; part < params.parts[0] + parts; part++) {
            if (item - part->begin < part->length) {
                begin = static_cast<unsigned>(part->begin);
                length = static_cast<unsigned>(part->length);
            }
        }
    }
    __syncthreads();
    admit_next_kernel(); // which may clear the counters
    retire_counters(params);
    if (!length)
        return;

    unsigned rank = 0;
    with_key<Word>(params, [&](auto key) {
        rank = rank_among_chunks<Word>(params,
                                       pinned_global(static_cast<const decltype(key) *>(params.keys[CP_SPARE]) + begin),
                                       length, item - begin);
    });
    move_item<Word>(params, CP_SPARE, item, CP_OUTPUT, begin + rank, -uint64_t{params.global_indices ? 0 : begin});
}

} // namespace cp
