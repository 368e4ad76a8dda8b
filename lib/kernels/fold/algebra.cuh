// What a tile kernel computes with, and how items become its values and back. A kernel is compiled for one algebra;
// the types in memory, the map and the direction of an extreme are run-time choices, made once a chunk.
#pragma once

#include "kernels/fold/range.cuh"

namespace cp::fold
{

constexpr unsigned half_chunk = CP_CHUNK_ITEMS / 2;

// Items become `number`s, a chunk combines them as `value`s, and a `carry` passes from chunk to chunk.
template <class Number, class Op, class Carry = Number> struct algebra {
    using number = Number;
    using value = Number;
    using carry = Carry;
    using op = Op;
    static constexpr bool locates = false;
    static constexpr bool adds_floats = is_float_sum<Op, Number>;
    static constexpr bool multiplies_floats = std::is_same_v<Carry, scaled_product>;
    static constexpr bool keeps_range = adds_floats || multiplies_floats; // see range.cuh
    // Such a chunk is scanned in two halves: a chain of 16 floats and a few more roundings can be off by over 1e-6.
    static constexpr bool splits_chunks = adds_floats && sizeof(Number) == 4;

    // Adding -0 changes nothing, where +0 would change -0.
    __device__ static number neutral() { return is_sum<Op> ? -number{0} : Op::template identity<number>(); }
    __device__ static value identity() { return neutral(); }
    __device__ static value at(number item, unsigned) { return item; }

    __device__ static number narrowed(carry total, const cp_sink &sink)
    {
        if constexpr (std::is_same_v<number, float> && adds_floats)
            return rounded_to_float(total, sink);
        else
            return static_cast<number>(total);
    }
};

struct first_greatest {
    template <class T> __device__ T operator()(T earlier, T later) const
    {
        const bool is_later = beats(later.key, earlier.key);
        return {is_later ? later.key : earlier.key, is_later ? later.place : earlier.place};
    }
};

// The place is an item's in its share. It stays `nowhere` until an item beats the lowest number.
template <class Number> struct locating : algebra<Number, maximum> {
    using value = located<Number>;
    using carry = value;
    using op = first_greatest;
    static constexpr bool locates = true;
    static constexpr uint32_t nowhere = UINT32_MAX;

    __device__ static value identity() { return {locating::neutral(), nowhere}; }
    __device__ static value at(Number item, unsigned place) { return {item, place}; }
};

using sum_i32 = algebra<uint32_t, sum>;
using sum_i64 = algebra<uint64_t, sum>;
using product_i32 = algebra<uint32_t, product>;
using product_i64 = algebra<uint64_t, product>;
using max_i32 = algebra<int32_t, maximum>;
using max_i64 = algebra<int64_t, maximum>;
using sum_f32 = algebra<float, sum, double>; // a chain of floats would drift
using sum_f64 = algebra<double, sum, scaled_sum>;
using product_f64 = algebra<double, product, scaled_product>; // for every float: each factor adds a rounding error
using max_f32 = algebra<float, maximum>;
using max_f64 = algebra<double, maximum>;
using argmax_i32 = locating<int32_t>;
using argmax_i64 = locating<int64_t>;
using argmax_f32 = locating<float>;
using argmax_f64 = locating<double>;

// Reads a chunk of items of any size from the vectors that start at `from`.
__device__ __forceinline__ auto vectors_at(const vector *from)
{
    return [=](auto size) {
        packed<4 * decltype(size)::value> in;
#pragma unroll
        for (unsigned i = 0; i < decltype(size)::value; i++)
            in.set_vector(i, from[i]);
        return in;
    };
}

template <class A> struct chunk {
    static_assert(CP_CHUNK_ITEMS == 16, "a chunk has a vector for each byte of an item");
    using number = typename A::number;
    static constexpr bool is_integer = std::is_integral_v<number>;
    static constexpr bool adds = is_sum<typename A::op>;
    static constexpr bool multiplies = std::is_same_v<typename A::op, product>;
    static constexpr bool orders = !adds && !multiplies;
    static constexpr unsigned all_items = (1U << CP_CHUNK_ITEMS) - 1;

    number items[CP_CHUNK_ITEMS];
    bool is_ordinary = true; // if not, the items must be widened() before they are combined

    // Maps the items that `read` gives for their size. Those without a bit in `wanted` become neutral.
    template <class Read>
    __device__ chunk(Read read, const cp_tile_params &params, unsigned wanted, bool is_known_ordinary = false)
    {
        if constexpr (is_integer) {
            with_size<sizeof(number)>(params.source.size,
                                      [&](auto size) { unpack_integers<decltype(size)::value>(read(size), params); });
            if (adds && params.source.squares) {
#pragma unroll
                for (number &item : items)
                    item = product{}(item, item);
            }
            keep_only(items, wanted);
        } else {
            with_float_type<sizeof(number)>(params.source.type, [&](auto type) {
                constexpr unsigned Type = decltype(type)::value;
                unpack_floats<Type>(read(constant<float_size<Type>>{}), params, wanted, is_known_ordinary);
            });
            if constexpr (adds)
                square_terms(params.source.squares);
        }
    }

    // The same items, where those without a bit in `wanted` are neutral.
    __device__ chunk only(unsigned wanted) const
    {
        chunk some = *this;
        keep_only(some.items, wanted);
        return some;
    }

    // One of the items as a carry.
    __device__ typename A::carry widened(number item) const
    {
        if constexpr (A::adds_floats)
            if (awaits_squaring)
                return carried_square(item);
        return item;
    }

    // Of ordinary items. The first is at `place`, and the others follow at that `spacing`.
    __device__ typename A::value plain_total(unsigned place, unsigned spacing = 1) const
    {
        return tree<CP_CHUNK_ITEMS>(typename A::op{}, [&](unsigned i) { return A::at(items[i], place + i * spacing); });
    }

    // Of any items. They end as they were, but may be moved meanwhile: a copy would not fit the registers.
    __device__ typename A::carry total(unsigned place, unsigned spacing = 1)
    {
        if constexpr (A::keeps_range) {
            if (!is_ordinary) {
                typename A::carry found = A::neutral();
                replace_one_by_one(items, [&](number item, unsigned) {
                    found = typename A::op{}(found, widened(item));
                    return item;
                });
                return found;
            }
        }
        return plain_total(place, spacing);
    }

    __device__ void write(vector *to, const cp_tile_params &params) const
    {
        with_out_type(params.sink, [&](auto size, auto type) {
            constexpr unsigned Size = decltype(size)::value;
            packed<CP_CHUNK_ITEMS * Size / 4> out;
#pragma unroll
            for (unsigned i = 0; i < CP_CHUNK_ITEMS; i += Size < 4 ? 4 / Size : 1) {
                if constexpr (Size == 8)
                    out.set_pair(i, bit_cast<uint64_t>(items[i]));
                else
                    out.words[i * Size / 4] = word_of<Size, decltype(type)::value>(items + i);
            }
            if constexpr (orders)
                out.template flip<Size>(params.scanned_flip);
#pragma unroll
            for (unsigned i = 0; i < Size; i++)
                to[i] = out.vector_at(i);
        });
    }

    // Calls `visit` with the result as it lies in memory: an unsigned integer of its size.
    template <class Visit> __device__ static void with_stored(const cp_tile_params &params, number result, Visit visit)
    {
        with_out_type(params.sink, [&](auto size, auto type) {
            constexpr unsigned Size = decltype(size)::value;
            const number copies[2] = {flipped(result, params), 0};
            uint64_t bits;
            if constexpr (is_integer || Size == 8)
                bits = bit_cast<bits_type>(copies[0]);
            else
                bits = word_of<Size, decltype(type)::value>(copies);
            using stored = std::conditional_t<Size <= 2, std::conditional_t<Size == 1, uint8_t, uint16_t>,
                                              std::conditional_t<Size == 4, uint32_t, unsigned long long>>;
            visit(static_cast<stored>(bits));
        });
    }

    __device__ static void write_result(const cp_tile_params &params, uint64_t segment, number result)
    {
        with_stored(params, result,
                    [&](auto bits) { __stcs(static_cast<decltype(bits) *>(params.sink.results) + segment, bits); });
    }

    // Without an `init`, a float sum starts from -0, but that of no items is +0.
    __device__ static number of_no_items(number start, const cp_tile_params &params)
    {
        return A::adds_floats && !params.sink.has_init ? 0 : start;
    }

    // The result of a segment, given the `total` of its items.
    __device__ static number finished(number start, typename A::carry total, bool is_empty,
                                      const cp_tile_params &params)
    {
        const number result = A::narrowed(typename A::op{}(typename A::carry(start), total), params.sink);
        return A::adds_floats && is_empty ? of_no_items(start, params) : result;
    }

    __device__ static number start(const cp_tile_params &params)
    {
        const cp_sink &sink = params.sink;
        number item = is_integer ? static_cast<number>(sink.start.u64) : static_cast<number>(sink.start.f64);
        if (sink.init) {
            with_out_type(sink, [&](auto size, auto type) {
                item = read_init<decltype(size)::value, decltype(type)::value>(sink);
            });
        }
        return flipped(item, params);
    }

private:
    using bits_type = bits_of<number>;

    bool awaits_squaring = false;

    template <class Item> __device__ static void keep_only(Item (&all)[CP_CHUNK_ITEMS], unsigned wanted)
    {
        if (wanted == all_items)
            return;
#pragma unroll
        for (unsigned i = 0; i < CP_CHUNK_ITEMS; i++)
            all[i] = wanted >> i & 1 ? all[i] : static_cast<Item>(A::neutral());
    }

    __device__ void square_terms(bool squares)
    {
        awaits_squaring = squares && !is_ordinary;
        if (squares && is_ordinary) {
#pragma unroll
            for (number &item : items)
                item = signed_square(item);
        }
    }

    template <unsigned Size, unsigned Type> __device__ static number read_init(const cp_sink &sink)
    {
        packed<2> in;
        in.set_pair(0, cp_bits_load(sink.init, Size, 0));
        if constexpr (is_integer) {
            const uint64_t sign = uint64_t{sink.kind == CP_SIGNED} << (8 * Size - 1);
            return static_cast<number>((in.pair(0) ^ sign) - sign);
        } else {
            return in.number<Size == 8 ? unsigned{CUDAPRIMS_F64} : Type>(0);
        }
    }

    __device__ static number flipped(number item, const cp_tile_params &params)
    {
        return orders ? bit_cast<number>(bit_cast<bits_type>(item) ^ static_cast<bits_type>(params.value_flip)) : item;
    }

    template <unsigned Size> __device__ void unpack_integers(packed<4 * Size> in, const cp_tile_params &params)
    {
        const cp_source &source = params.source;
        if (!multiplies && source.map.magnitude)
            in.template take_magnitudes<Size>();
        if (orders)
            in.template flip<Size>(source.map.flip);
        const uint64_t fill = orders ? params.value_flip : 0;
#pragma unroll
        for (unsigned i = 0; i < CP_CHUNK_ITEMS; i++) {
            if constexpr (sizeof(number) == 8)
                items[i] = in.template extended<Size>(i, source.extension, fill);
            else
                items[i] = in.template low_word<Size>(i, source.extension, static_cast<uint32_t>(fill));
        }
    }

    // The items are looked at before they are widened, as most GPUs compare doubles slowly.
    template <unsigned Type>
    __device__ void unpack_floats(packed<4 * float_size<Type>> in, const cp_tile_params &params, unsigned wanted,
                                  bool is_known_ordinary)
    {
        const cp_source &source = params.source;
        // Doubles are masked even where that changes nothing: a branch would keep two copies of them, and spill.
        if (orders || (adds && (Type == CUDAPRIMS_F64 || ~source.map.keep)))
            in.template map_floats<float_size<Type>>(source.map.keep, orders ? source.map.flip : 0);
        decltype(in.template number<Type>(0)) narrow[CP_CHUNK_ITEMS];
#pragma unroll
        for (unsigned i = 0; i < CP_CHUNK_ITEMS; i++)
            narrow[i] = in.template number<Type>(i);
        keep_only(narrow, wanted);

        const auto item = [&](unsigned i) { return narrow[i]; };
        if constexpr (multiplies && Type != CUDAPRIMS_F16)
            is_ordinary = is_known_ordinary || are_ordinary_factors<CP_CHUNK_ITEMS>(item);
        else if constexpr (adds && Type != CUDAPRIMS_F16 && sizeof narrow == sizeof items)
            is_ordinary = is_known_ordinary || are_ordinary_terms<CP_CHUNK_ITEMS>(item, source.squares);
#pragma unroll
        for (unsigned i = 0; i < CP_CHUNK_ITEMS; i++)
            items[i] = narrow[i];
    }

    // Calls `visit` with the size of an output item and, for floats, its type.
    template <class Visit> __device__ static void with_out_type(const cp_sink &sink, Visit visit)
    {
        if constexpr (sizeof(number) == 8 && (is_integer || !multiplies))
            visit(constant<8>{}, constant<0>{});
        else if constexpr (is_integer)
            with_size<4>(sink.size, [&](auto size) { visit(size, constant<0>{}); });
        else
            with_float_type<sizeof(number)>(
                sink.type, [&](auto type) { visit(constant<float_size<decltype(type)::value>>{}, type); });
    }

    // As many of the numbers as fill a word of output.
    template <unsigned Size, unsigned Type> __device__ static uint32_t word_of(const number *from)
    {
        if constexpr (!is_integer && Size == 4)
            return bit_cast<uint32_t>(static_cast<float>(from[0]));
        else if constexpr (!is_integer)
            return pack_halves<Type>(static_cast<float>(from[0]), static_cast<float>(from[1]));
        else if constexpr (Size == 1)
            return pick_bytes(pick_bytes(from[0], from[1], 0x40), pick_bytes(from[2], from[3], 0x40), 0x5410);
        else
            return Size == 2 ? pick_bytes(from[0], from[1], 0x5410) : from[0];
    }
};

} // namespace cp::fold
