// Reduce and argreduce with a block for each segment. With no search and no look-back, this takes little more than the
// launch, which is what counts in a small call.
//
// One long segment would leave the rest of the GPU idle. So the array is also divided into equal slices. A segment's
// block reads only the first two that it touches. Each other slice has a helper block, which publishes its total.
// Helpers come first in the grid, so a block waits only for those that have started.
#pragma once

#include "kernels/fold/chunk.cuh"
#include "kernels/look_back.cuh"
#include "kernels/merge_path.cuh"
#include "kernels/segments.cuh"

namespace cp::fold
{

// Reads `count` items, 32 apart, as a chunk.
__device__ __forceinline__ auto spaced_items(const void *array, uint64_t first, unsigned count)
{
    return chunk_of([=](unsigned size, unsigned i) {
        return i < count ? cp_bits_load(static_cast<const char *>(array) + first * size, size, 32 * i) : 0;
    });
}

// This thread's part of the positions from `begin` to `end`, which count from item `origin`.
template <class M>
__device__ __forceinline__ typename M::carry reduce_positions(const cp_tile_params &params, uint64_t origin,
                                                              unsigned begin, unsigned end)
{
    typename M::carry total = M::identity();
#pragma unroll 1
    for (unsigned position = begin + threadIdx.x / 32 * CP_WINDOW_ITEMS + threadIdx.x % 32; position < end;
         position += blockDim.x * CP_CHUNK_ITEMS) {
        const unsigned own = least<unsigned>((end - position + 31) / 32, CP_CHUNK_ITEMS);
        chunk<M> numbers(spaced_items(params.source.in, origin + position, own), params, (1U << own) - 1);
        total = typename M::op{}(total, numbers.total(position, 32));
    }
    return total;
}

template <class M> __device__ __forceinline__ void reduce_few(const cp_tile_params &params)
{
    using carry = typename M::carry;
    using any_order = std::conditional_t<M::locates, first_best, typename M::op>;
    auto &blocks = static_shared<look_back<carry, any_order, tile_warps>>();
    const auto segments = static_cast<unsigned>(params.source.segments.count);
    const unsigned helpers = gridDim.x - segments;
    const bool is_helper = blockIdx.x < helpers;
    // A power of two. With helpers, all items have a position in 32 bits.
    const unsigned slice = params.path.range_length;

    wait_for_previous_kernel();
    const bool arrives = helpers && threadIdx.x == blockDim.x - 1;
    const uint64_t ticket = arrives ? blocks.draw_ticket(params.state) : 0;
    const unsigned segment = is_helper
                                 ? merge_path_search<32>(params.source.segments, params.path, blockIdx.x + 2).segment
                                 : blockIdx.x - helpers;
    const extent items = segment < segments
                             ? segment_extent(params.source.segments, params.source.fault, segment, !is_helper)
                             : extent{0, 0};
    const auto count = static_cast<unsigned>(items.count);
    const auto first_item = static_cast<unsigned>(items.begin);
    const unsigned own_end = helpers ? least(count, 2 * slice - (first_item & (slice - 1))) : count;

    unsigned begin = 0;
    unsigned end = own_end;
    if (is_helper) {
        begin = (blockIdx.x + 2) * slice - first_item;
        end = begin >= own_end && begin < count ? least(begin + slice, count) : 0;
        begin = least(begin, end);
    }
    carry total = reduce_positions<M>(params, items.begin, begin, end);
    if (arrives)
        blocks.note_ticket(params.state, ticket);
    if (!is_helper && own_end < count) {
        __syncthreads();
        for (unsigned position = own_end + threadIdx.x * slice; position < count; position += blockDim.x * slice)
            total = any_order{}(total, blocks.total_of(params.state, (first_item + position) / slice - 2));
    }
    total = block_reduce(static_shared<block_scratch<carry>>(), total, any_order{});

    if (is_helper && threadIdx.x < 32)
        blocks.publish_total(params.state, total);
    if (helpers)
        blocks.depart(params.state);
    if (is_helper || threadIdx.x != 0)
        return;
    if constexpr (M::locates) {
        const uint64_t item = items.begin + (total.position == M::nowhere ? 0 : total.position);
        store_index(params.sink, params.source, segment, items.begin, count ? item : no_item);
    } else {
        chunk<M>::write_result(params, segment, chunk<M>::finished(chunk<M>::start(params), total, !count, params));
    }
}

} // namespace cp::fold
