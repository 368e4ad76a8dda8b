// One thread's total of some consecutive rows of a column, which lie a `pitch` apart in shared memory.
//
// A segment may have only a few rows, for which a chunk would cost as much as for 16. So items that need no map are
// read one by one, in a loop of their type. All others, and a float sum that has left its range, go by chunks.
#pragma once

#include "kernels/fold/column_run.cuh"

namespace cp::fold
{

template <class M> class column_total
{
    using number = typename M::number;
    using value = typename M::value;
    using carry = typename M::carry;

public:
    // `top` is the column's item at position 0.
    __device__ column_total(const cp_column_params &params, shared_address top) : params(params), top(top) {}

    __device__ carry operator()(unsigned begin, unsigned end) const
    {
        carry found = M::identity();
        if constexpr (M::adds_floats) {
#pragma unroll 1
            for (; begin < end && is_unmapped(); begin += most_plain_terms) {
                const value plain = plain_total(begin, least(begin + most_plain_terms, end));
                if (!is_finite(plain))
                    break;
                found = found + carry(plain);
            }
        } else if constexpr (!M::multiplies_floats) {
            if (is_unmapped())
                return plain_total(begin, end);
        }
#pragma unroll 1
        for (; begin < end; begin += CP_CHUNK_ITEMS) {
            const column_chunk rows = {at(begin), at(end - 1), params.in.pitch};
            chunk<M> numbers(rows.reader(), params.tile, item_range{0, begin, end}.in_chunk(begin));
            found = typename M::op{}(found, numbers.total(begin));
        }
        return found;
    }

    // Whether the items, and so the results, are the monoid's numbers as they lie in memory.
    __device__ bool are_native() const
    {
        const cp_source &source = params.tile.source;
        return source.size == sizeof(number) && is_unmapped() && (!M::takes_integers || source.kind == CP_FLOAT);
    }

    // For such items. Returns false if they need more care.
    __device__ bool find_native(unsigned begin, unsigned end, carry &found) const
    {
        value plain;
        if constexpr (chunk<M>::is_integer)
            plain = total_of_integers<sizeof(number)>(begin, end);
        else
            plain = total_of_floats<sizeof(number) == 8 ? CUDAPRIMS_F64 : CUDAPRIMS_F32>(begin, end);
        found = plain;
        if constexpr (M::adds_floats)
            return is_finite(plain) && end - begin <= most_plain_terms;
        return true;
    }

private:
    // A chain of 8 trees of 8 is accurate enough in floats.
    static constexpr unsigned most_plain_terms = 64;

    const cp_column_params &params;
    const shared_address top;

    __device__ shared_address at(unsigned position) const { return top + position * params.in.pitch; }

    // The flips of an extreme, and the masks on its floats, are cheap enough not to count.
    __device__ bool is_unmapped() const
    {
        const cp_source &source = params.tile.source;
        if constexpr (chunk<M>::is_integer)
            return !(source.map.magnitude | source.squares);
        else
            return chunk<M>::orders || source.map.keep >> 63;
    }

    __device__ value plain_total(unsigned begin, unsigned end) const
    {
        const cp_source &source = params.tile.source;
        if constexpr (chunk<M>::is_integer) {
            return with_size<1, sizeof(number)>(
                source.size, [&](auto size) { return total_of_integers<decltype(size)::value>(begin, end); });
        } else {
            if constexpr (M::takes_integers) {
                if (source.kind != CP_FLOAT)
                    return with_size(source.size, [&]<unsigned Size>(constant<Size>) {
                        return total_of<Size>(begin, end,
                                              [&](packed<2> in) { return in.converted<number, Size>(0, source); });
                    });
            }
            return with_float_type<sizeof(number)>(
                source.type, [&](auto type) { return total_of_floats<decltype(type)::value>(begin, end); });
        }
    }

    template <unsigned Size> __device__ value total_of_integers(unsigned begin, unsigned end) const
    {
        const cp_source &source = params.tile.source;
        return total_of<Size>(begin, end, [&](packed<2> in) {
            if constexpr (chunk<M>::orders)
                in.flip<Size>(source.map.flip);
            const uint64_t fill = chunk<M>::orders ? params.tile.value_flip : 0;
            return static_cast<number>(in.extended<Size>(0, source.extension, fill));
        });
    }

    template <unsigned Type> __device__ value total_of_floats(unsigned begin, unsigned end) const
    {
        return total_of<float_size<Type>>(begin, end, [&](packed<2> in) -> number {
            if constexpr (chunk<M>::orders)
                in.map_floats<float_size<Type>>(params.tile.source.map.keep, params.tile.source.map.flip);
            return in.number<Type>(0);
        });
    }

    template <unsigned Size, class Unpack> __device__ value total_of(unsigned begin, unsigned end, Unpack unpack) const
    {
        const typename M::op op;
        const unsigned pitch = params.in.pitch;
        const auto read = [&](shared_address address, unsigned position) {
            packed<2> in;
            in.set_pair(0, *shared_at<unsigned_of<Size>>(address));
            return M::at(unpack(in), position);
        };
        value found = M::identity();
        shared_address first = at(begin);
#pragma unroll 1
        for (; begin + 8 <= end; begin += 8, first += 8 * pitch)
            found = op(found, tree<8>(op, [&](unsigned i) { return read(first + i * pitch, begin + i); }));
        const shared_address last = at(end - 1);
#pragma unroll 1
        for (; begin < end; begin += 4, first += 4 * pitch) {
            found = op(found, tree<4>(op, [&](unsigned i) {
                           const value item = read(i ? step_up_to(first, i * pitch, last) : first, begin + i);
                           return i == 0 || begin + i < end ? item : M::identity();
                       }));
        }
        return found;
    }
};

} // namespace cp::fold
