// Reduce and argreduce with a block for each segment. With no search and no look-back, this takes little more than
// the launch. In case a segment proves long, the array is also divided into pieces of share_span items. A segment's
// block reads only the first two that it touches; the others have a helper each, which come first in the grid.
#pragma once

#include "kernels/fold/algebra.cuh"
#include "kernels/fold/cuts.cuh"
#include "kernels/fold/look_back.cuh"

namespace cp::fold
{

// Reads `count` items, 32 apart, as a chunk.
__device__ __forceinline__ auto spaced_items(const void *array, uint64_t first, unsigned count)
{
    return [=](auto size) {
        constexpr unsigned Size = decltype(size)::value;
        const char *from = static_cast<const char *>(array) + first * Size;
        packed<4 * Size> in = {};
#pragma unroll
        for (unsigned i = 0; i < CP_CHUNK_ITEMS; i++) {
            const uint64_t bits = i < count ? cp_bits_load(from, Size, 32 * i) : 0;
            if constexpr (Size == 8)
                in.set_pair(i, bits);
            else
                in.words[i * Size / 4] |= static_cast<uint32_t>(bits) << i * Size % 4 * 8;
        }
        return in;
    };
}

// This thread's part of the places from `begin` to `end`, which count from item `origin`.
template <class A>
__device__ __forceinline__ typename A::carry reduce_places(const cp_tile_params &params, uint64_t origin,
                                                           unsigned begin, unsigned end)
{
    typename A::carry total = A::identity();
#pragma unroll 1
    for (unsigned place = begin + threadIdx.x / 32 * CP_WINDOW_ITEMS + threadIdx.x % 32; place < end;
         place += blockDim.x * CP_CHUNK_ITEMS) {
        const unsigned own = least<unsigned>((end - place + 31) / 32, CP_CHUNK_ITEMS);
        chunk<A> numbers(spaced_items(params.source.in, origin + place, own), params, (1U << own) - 1);
        total = typename A::op{}(total, numbers.total(place, 32));
    }
    return total;
}

template <class A> __device__ __forceinline__ void reduce_few(const cp_tile_params &params)
{
    using carry = typename A::carry;
    using any_order = std::conditional_t<A::locates, first_best, typename A::op>;
    auto &blocks = static_shared<look_back<carry, any_order>>();
    const auto segments = static_cast<unsigned>(params.source.segments.count);
    const unsigned helpers = gridDim.x - segments;
    const bool is_helper = blockIdx.x < helpers;
    const unsigned piece = params.share_span; // a power of two; with helpers, all items have a place in 32 bits

    take_turn();
    const bool arrives = helpers && threadIdx.x == blockDim.x - 1;
    const uint64_t ticket = arrives ? blocks.draw_ticket(params.state) : 0;
    const unsigned segment = is_helper ? find_cut<32>(params, blockIdx.x + 2).segment : blockIdx.x - helpers;
    const extent items = segment < segments ? segment_extent(params.source, segment, !is_helper) : extent{0, 0};
    const auto count = static_cast<unsigned>(items.count);
    const auto first_item = static_cast<unsigned>(items.begin);
    const unsigned own_end = helpers ? least(count, 2 * piece - (first_item & (piece - 1))) : count;

    unsigned begin = 0;
    unsigned end = own_end;
    if (is_helper) {
        begin = (blockIdx.x + 2) * piece - first_item;
        end = begin >= own_end && begin < count ? least(begin + piece, count) : 0;
        begin = least(begin, end);
    }
    carry total = reduce_places<A>(params, items.begin, begin, end);
    if (arrives)
        blocks.note_ticket(params.state, ticket);
    if (!is_helper && own_end < count) {
        __syncthreads();
        for (unsigned place = own_end + threadIdx.x * piece; place < count; place += blockDim.x * piece)
            total = any_order{}(total, blocks.total_of(params.state, (first_item + place) / piece - 2));
    }
    total = block_reduce(static_shared<block_scratch<carry>>(), total, any_order{});

    if (is_helper && threadIdx.x < 32)
        blocks.post_total(params.state, total);
    if (helpers)
        blocks.depart(params.state);
    if (is_helper || threadIdx.x != 0)
        return;
    if constexpr (A::locates) {
        const uint64_t item = items.begin + (total.place == A::nowhere ? 0 : total.place);
        store_index(params.sink, params.source, segment, items.begin, count ? item : no_item);
    } else {
        chunk<A>::write_result(params, segment, chunk<A>::finished(chunk<A>::start(params), total, !count, params));
    }
}

} // namespace cp::fold
