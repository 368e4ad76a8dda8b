// Reductions of one lane's batch. Narrow integers stay packed, as there is time for only a few instructions a byte.
#pragma once

#include "kernels/fold/monoids.cuh"
#include "kernels/fold/whole.cuh"

namespace cp::fold
{

template <unsigned Size> constexpr unsigned batch_items = 4 * batch_words / Size;

template <unsigned Size> __device__ __forceinline__ auto unsigned_item(const batch &items, unsigned index)
{
    if constexpr (Size == 8)
        return items.pair(index);
    else
        return items.words[index * Size / 4] >> index * Size % 4 * 8 & UINT32_MAX >> (32 - 8 * Size);
}

// The sum of each word's bytes, weighted by those of `weights(word)`.
template <class Weights> __device__ __forceinline__ uint32_t weigh_bytes(const batch &items, Weights weights)
{
    uint32_t total = 0;
#pragma unroll
    for (unsigned i = 0; i < batch_words; i++)
        total = dot_bytes(items.words[i], weights(items.words[i]), total);
    return total;
}

template <unsigned Size, bool Squares> __device__ __forceinline__ uint64_t unsigned_sum(const batch &items)
{
    if constexpr (Size == 1) {
        return weigh_bytes(items, [](uint32_t word) { return Squares ? word : 0x01010101U; });
    } else if constexpr (Size == 2 && !Squares) {
        return weigh_bytes(items, [](uint32_t) { return 0x00010001U; }) +
               (weigh_bytes(items, [](uint32_t) { return 0x01000100U; }) << 8);
    } else {
        uint64_t total = 0;
#pragma unroll
        for (unsigned i = 0; i < batch_items<Size>; i++) {
            const uint64_t item = unsigned_item<Size>(items, i);
            total += Squares ? item * item : item;
        }
        return total;
    }
}

// The sum of integers whose `signs`, one in each item, have been flipped to make them unsigned.
template <unsigned Size> __device__ __forceinline__ uint64_t biased_sum(const batch &items, uint64_t signs)
{
    return unsigned_sum<Size, false>(items) - (signs & uint64_t{1} << (8 * Size - 1)) * batch_items<Size>;
}

struct bounds {
    int64_t low, high;
};

// The least and greatest item, taken as signed. At the top of a word, an item outweighs whatever lies below it.
template <unsigned Size> __device__ __forceinline__ bounds signed_bounds(const batch &items)
{
    using word = std::conditional_t<Size == 8, int64_t, int32_t>;
    word low = extreme<word>(true);
    word high = extreme<word>(false);
#pragma unroll
    for (unsigned i = 0; i < batch_items<Size>; i++) {
        const auto item = static_cast<word>(Size == 8 ? items.pair(i % batch_items<8>)
                                                      : items.words[i * Size / 4] << i * Size % 4 * 8);
        low = least(low, item);
        high = greatest(high, item);
    }
    constexpr unsigned spare = 8 * (sizeof(word) - Size);
    return {low >> spare, high >> spare};
}

// Combines map(item) over a batch of floats.
template <unsigned Type, class Op, class Map>
__device__ __forceinline__ auto fold_floats(const batch &items, Op op, Map map)
{
    return tree<batch_items<float_size<Type>>>(op, [&](unsigned i) { return map(items.number<Type>(i)); });
}

// The rare way through a batch of floats: a loop that is not unrolled, in which the items move down to the front.
template <unsigned Type, unsigned Words, class Visit>
__device__ __forceinline__ void for_each_float(packed<Words> items, Visit visit)
{
    constexpr unsigned step = Type == CUDAPRIMS_F64 ? 2 : 1;
#pragma unroll 1
    for (unsigned word = 0; word < Words; word += step) {
        visit(items.template number<Type>(0));
        if constexpr (float_size<Type> == 2)
            visit(items.template number<Type>(1));
#pragma unroll
        for (unsigned i = 0; i + step < Words; i++)
            items.words[i] = items.words[i + step];
    }
}

// Whether a plain sum of the batch's squares is right: none overflowed, and what the subnormal ones lost is too little
// to matter.
template <unsigned Type, class Number>
__device__ __forceinline__ bool kept_squares_in_range(const batch &items, Number total)
{
    constexpr Number least_safe = sizeof(Number) == 8 ? 0x1p-1000 : 0x1p-110;
    if (Type == CUDAPRIMS_F16 || (total >= least_safe && is_finite(total)))
        return true;
    constexpr uint32_t signs = float_size<Type> == 2 ? 0x80008000 : 0x80000000;
    uint32_t magnitudes = 0;
#pragma unroll
    for (unsigned i = 0; i < batch_words; i++)
        magnitudes |= Type == CUDAPRIMS_F64 && i % 2 == 0 ? items.words[i] : items.words[i] & ~signs;
    return magnitudes == 0;
}

// The sum of a batch of floats or of their squares, as a carry: a double, or for F64 a scaled one. It is tried in the
// items' own precision first, as most GPUs are slow at doubles. The result shows if that left the range.
template <unsigned Type, bool Squares> __device__ __forceinline__ auto sum_floats(const batch &items)
{
    using number = decltype(items.number<Type>(0));
    using carry = decltype(carried_square(number{}));
    const number plain = fold_floats<Type>(items, sum{}, [](number x) { return Squares ? x * x : x; });
    if (Squares ? kept_squares_in_range<Type>(items, plain) : Type == CUDAPRIMS_F16 || is_finite(plain))
        return carry(plain);
    carry total = -0.0;
    for_each_float<Type>(items, [&](number x) { total = total + (Squares ? carried_square(x) : carry(x)); });
    return total;
}

// The product of packed floats, in parts of up to 16, which stay in range if their factors are ordinary.
template <unsigned Type, unsigned Words>
__device__ __forceinline__ scaled_product multiply_floats(const packed<Words> &items)
{
    constexpr unsigned count = 4 * Words / float_size<Type>;
    if constexpr (count > 16) {
        packed<Words / 2> halves[2];
        memcpy(halves, &items, sizeof halves);
        const scaled_product lower = multiply_floats<Type>(halves[0]);
        return lower * multiply_floats<Type>(halves[1]);
    } else {
        const auto item = [&](unsigned i) { return items.template number<Type>(i); };
        if (Type == CUDAPRIMS_F16 || are_ordinary_factors<count>(item))
            return tree<count>(product{}, [&](unsigned i) -> double { return item(i); });
        scaled_product total = 1;
        for_each_float<Type>(items, [&](double x) { total = total * scaled_product(x); });
        return total;
    }
}

} // namespace cp::fold
