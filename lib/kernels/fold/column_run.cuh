// One thread's run in a tile of columns: consecutive rows of one column, which lie a row apart in shared memory. It has
// the interface of a staged_tile, so the same code scans both.
#pragma once

#include "kernels/fold/chunk.cuh"
#include "kernels/fold/column_params.h"
#include "kernels/item_range.cuh"
#include "kernels/shared_address.cuh"

namespace cp::fold
{

template <class M> using column_monoid = std::conditional_t<M::adds_floats, converting<M>, M>;

// A chunk of a column. If that is the tile's only one, the chunk is whole vectors.
struct column_chunk {
    shared_address first, last;
    unsigned pitch;

    __device__ vector *vectors() const { return shared_at<vector>(first); }

    // Items past the last fall on it, which takes fewer instructions than a predicate for each.
    template <unsigned Size> __device__ unsigned_of<Size> &item(unsigned index) const
    {
        return *shared_at<unsigned_of<Size>>(index ? step_up_to(first, index * pitch, last) : first);
    }

    // As chunk_at(), item by item.
    __device__ auto reader() const
    {
        return [from = *this](auto size) {
            return chunk_of([=](unsigned, unsigned i) { return from.item<decltype(size)::value>(i); })(size);
        };
    }
};

__device__ __forceinline__ auto chunk_at(column_chunk from)
{
    return [=](auto size) {
        constexpr unsigned Size = decltype(size)::value;
        if (from.pitch == Size)
            return chunk_at(from.vectors())(size);
        return from.reader()(size);
    };
}

template <unsigned Words> __device__ __forceinline__ void store_chunk(column_chunk to, const packed<Words> &items)
{
    constexpr unsigned Size = Words / 4;
    if (to.pitch == Size)
        return store_chunk(to.vectors(), items);
    // Backwards, so that the last item overwrites those past it.
#pragma unroll
    for (unsigned i = CP_CHUNK_ITEMS; i-- > 0;) {
        if constexpr (Size == 8)
            to.item<Size>(i) = items.pair(i);
        else
            to.item<Size>(i) = items.words[i * Size / 4] >> i * Size % 4 * 8;
    }
}

class column_run
{
public:
    const item_range items;

    // The tile's items start at `in`, and its results at `out`.
    __device__ column_run(shared_address in, shared_address out, const cp_column_params &params, item_range items,
                          unsigned run, unsigned column)
        : items(items), params(params), first(run * rows()),
          input(in + (run * params.in.run_stride + column * params.tile.source.size)),
          output(out + (run * params.out.run_stride + column * params.tile.sink.size))
    {
    }

    __device__ unsigned first_position() const { return first; }
    __device__ unsigned end_position() const { return least(first + rows(), items.end); }
    __device__ char *input_item(unsigned index) const
    {
        return shared_at<char>(input + shared_address{index} * params.in.pitch);
    }

    template <class Item> __device__ Item &output_item(unsigned index) const
    {
        return *shared_at<Item>(output + shared_address{index} * params.out.pitch);
    }

    // As in staged_tile.
    template <class Visit> __device__ unsigned for_chunks_while(unsigned end, Visit visit, unsigned index = 0) const
    {
        end = least(end, first + rows());
#pragma unroll 1
        for (unsigned position = first + index * CP_CHUNK_ITEMS; position < end; index++, position += CP_CHUNK_ITEMS) {
            if (!visit(index, chunk_in(input, params.in, position, end), items.in_chunk(position),
                       chunk_in(output, params.out, position, end)))
                break;
        }
        return index;
    }

    // The total of the positions from `begin` to `end`, which lie within the run.
    template <class M> __device__ typename M::carry total(unsigned begin, unsigned end) const
    {
        typename M::carry found = M::identity();
        const item_range wanted = {0, begin, end};
#pragma unroll 1
        for (unsigned position = params.columns == 1 ? begin / CP_CHUNK_ITEMS * CP_CHUNK_ITEMS : begin; position < end;
             position += CP_CHUNK_ITEMS) {
            chunk<M> numbers(chunk_at(chunk_in(input, params.in, position, end)), params.tile,
                             wanted.in_chunk(position));
            found = typename M::op{}(found, numbers.total(position));
        }
        return found;
    }

private:
    const cp_column_params &params;
    const unsigned first;
    const shared_address input, output; // of the run's first item

    __device__ unsigned rows() const { return params.tile.layout.run_items; }

    __device__ column_chunk chunk_in(shared_address top, const cp_column_layout &layout, unsigned position,
                                     unsigned end) const
    {
        const shared_address pitch = layout.pitch;
        return {top + (position - first) * pitch, top + (end - 1 - first) * pitch, layout.pitch};
    }
};

} // namespace cp::fold
