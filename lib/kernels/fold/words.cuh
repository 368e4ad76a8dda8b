// Items as they lie in memory, packed in 32-bit words, and what can be done to them before they are taken apart.
#pragma once

#include "kernels/fold/params.h"
#include "kernels/kernel.cuh"
#include <cudaprims/block.cuh>

namespace cp::fold
{

using namespace cudaprims;
using namespace cudaprims::detail;

template <unsigned N> using constant = std::integral_constant<unsigned, N>;

template <class To, class From> __device__ __forceinline__ To bit_cast(From from)
{
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

__device__ __forceinline__ uint64_t join(uint32_t low, uint32_t high)
{
    return uint64_t{high} << 32 | low;
}

template <class T> __device__ __forceinline__ T least(T a, T b)
{
    return a < b ? a : b;
}

template <class T> __device__ __forceinline__ T greatest(T a, T b)
{
    return a < b ? b : a;
}

// Combines item(First) to item(First + Count - 1) pairwise, which is accurate and leaves work to overlap.
template <unsigned Count, unsigned First = 0, class Op, class Item>
__device__ __forceinline__ auto tree(Op op, Item item)
{
    if constexpr (Count == 1)
        return item(First);
    else
        return op(tree<Count / 2, First>(op, item), tree<Count / 2, First + Count / 2>(op, item));
}

// The 16 bytes that start `bytes` into `low` and run on into `high`.
__device__ __forceinline__ vector shifted(const vector &low, const vector &high, unsigned bytes)
{
    uint32_t words[8];
#pragma unroll
    for (unsigned i = 0; i < 4; i++) {
        words[i] = low.words[i];
        words[i + 4] = high.words[i];
    }
#pragma unroll
    for (unsigned i = 0; i < 6; i++)
        words[i] = bytes & 8 ? words[i + 2] : words[i];
#pragma unroll
    for (unsigned i = 0; i < 5; i++)
        words[i] = bytes & 4 ? words[i + 1] : words[i];
    vector result;
#pragma unroll
    for (unsigned i = 0; i < 4; i++)
        result.words[i] = __funnelshift_r(words[i], words[i + 1], 8 * bytes);
    return result;
}

// Calls `visit` with an integer's size as a constant, so that one kernel serves them all.
template <unsigned Most = 8, class Visit> __device__ __forceinline__ auto with_size(unsigned size, Visit visit)
{
    if constexpr (Most == 8)
        if (size == 8)
            return visit(constant<8>{});
    if (size == 4)
        return visit(constant<4>{});
    return size == 2 ? visit(constant<2>{}) : visit(constant<1>{});
}

// The same for a floating-point type.
template <unsigned Most = 8, class Visit> __device__ __forceinline__ auto with_float_type(unsigned type, Visit visit)
{
    if constexpr (Most == 8)
        if (type == CUDAPRIMS_F64)
            return visit(constant<CUDAPRIMS_F64>{});
    if (type == CUDAPRIMS_F32)
        return visit(constant<CUDAPRIMS_F32>{});
    return type == CUDAPRIMS_F16 ? visit(constant<CUDAPRIMS_F16>{}) : visit(constant<CUDAPRIMS_BF16>{});
}

template <unsigned Type> constexpr unsigned float_size = Type == CUDAPRIMS_F64 ? 8 : Type == CUDAPRIMS_F32 ? 4 : 2;

template <unsigned Words> struct packed {
    uint32_t words[Words];

    __device__ void set_vector(unsigned index, vector value)
    {
#pragma unroll
        for (unsigned i = 0; i < 4; i++)
            words[4 * index + i] = value.words[i];
    }

    __device__ vector vector_at(unsigned index) const
    {
        return {{words[4 * index], words[4 * index + 1], words[4 * index + 2], words[4 * index + 3]}};
    }

    __device__ uint64_t pair(unsigned index) const { return join(words[2 * index], words[2 * index + 1]); }

    __device__ void set_pair(unsigned index, uint64_t value)
    {
        words[2 * index] = static_cast<uint32_t>(value);
        words[2 * index + 1] = value >> 32;
    }

    // Below 64 bits an item, both halves of a mask are alike.
    template <unsigned Size> __device__ void mask(uint64_t keep, uint64_t flip)
    {
#pragma unroll
        for (unsigned i = 0; i < Words; i++) {
            const unsigned shift = Size == 8 ? i % 2 * 32 : 0;
            words[i] = (words[i] & static_cast<uint32_t>(keep >> shift)) ^ static_cast<uint32_t>(flip >> shift);
        }
    }

    template <unsigned Size> __device__ void flip(uint64_t bits) { mask<Size>(~uint64_t{0}, bits); }

    // A float's map never touches its low word.
    template <unsigned Size> __device__ void map_floats(uint64_t keep, uint64_t flip)
    {
        mask<Size>(Size == 8 ? keep | UINT32_MAX : keep, Size == 8 ? flip >> 32 << 32 : flip);
    }

    template <unsigned Size> __device__ void take_magnitudes()
    {
#pragma unroll
        for (unsigned i = 0; i < (Size == 8 ? Words / 2 : Words); i++) {
            if constexpr (Size == 8) {
                set_pair(i, magnitude(static_cast<int64_t>(pair(i))));
            } else if constexpr (Size == 4) {
                words[i] = magnitude(static_cast<int32_t>(words[i]));
            } else {
                // No magnitude is large enough to carry into its neighbour.
                const uint32_t negative = pick_bytes(words[i], 0, Size == 1 ? 0xba98 : 0xbb99);
                words[i] = (words[i] ^ negative) + (negative & (Size == 1 ? 0x01010101 : 0x00010001));
            }
        }
    }

    // An integer's low 32 bits. Unsigned ones are extended with the bytes of `fill`.
    template <unsigned Size>
    __device__ uint32_t low_word(unsigned index, const cp_extension &extension, uint32_t fill) const
    {
        if constexpr (Size >= 4)
            return words[index * Size / 4];
        else
            return pick_bytes(words[index * Size / 4], fill, extension.low[index % (4 / Size)]);
    }

    template <unsigned Size>
    __device__ uint64_t extended(unsigned index, const cp_extension &extension, uint64_t fill) const
    {
        if constexpr (Size == 8) {
            return pair(index);
        } else {
            const uint32_t low = low_word<Size>(index, extension, static_cast<uint32_t>(fill));
            return join(low, pick_bytes(low, fill >> 32, extension.high));
        }
    }

    // A float, or for F64 a double.
    template <unsigned Type> __device__ auto number(unsigned index) const
    {
        if constexpr (Type == CUDAPRIMS_F64) {
            return bit_cast<double>(pair(index));
        } else if constexpr (Type == CUDAPRIMS_F32) {
            return bit_cast<float>(words[index]);
        } else if constexpr (Type == CUDAPRIMS_BF16) {
            return bit_cast<float>(index % 2 ? words[index / 2] & 0xffff0000 : words[index / 2] << 16);
        } else {
#ifdef CUDAPRIMS_CONVERTS_F16
            return widen_f16(words[index / 2] >> index % 2 * 16);
#else
            return cp_f16_to_f32(words[index / 2] >> index % 2 * 16);
#endif
        }
    }
};

template <unsigned Type> __device__ __forceinline__ uint32_t pack_halves(float low, float high)
{
    if constexpr (Type == CUDAPRIMS_BF16)
        return narrow_to_bf16(low, high);
#ifdef CUDAPRIMS_CONVERTS_F16
    return narrow_to_f16(low, high);
#else
    return cp_half_from_f64(Type, low) | uint32_t{cp_half_from_f64(Type, high)} << 16;
#endif
}

struct extent {
    uint64_t begin, count;
};

// The items of a segment; none, if its bounds are wrong. One block `reports` that.
__device__ __forceinline__ extent segment_extent(const cp_source &source, unsigned index, bool reports)
{
    const cp_segments *segments = &source.segments;
    if (!segments->positions)
        return {index * segments->row_length, segments->row_length};
    const uint64_t begin = cp_segments_boundary(segments, index);
    const uint64_t end = cp_segments_boundary(segments, index + 1);
    const cp_fault fault = cp_segments_fault(segments, begin, end);
    if (fault == CP_FAULT_NONE)
        return {begin, end - begin};
    if (reports && threadIdx.x == 0)
        note_fault(source.fault, fault);
    return {0, 0};
}

__device__ __forceinline__ cp_wide start_of(const cp_sink &sink)
{
    return sink.init ? cp_wide_from_bits(sink.type, cp_bits_load(sink.init, sink.size, 0)) : sink.start;
}

constexpr uint64_t no_item = ~uint64_t{0};

// Writes argreduce's result for a segment that starts at `begin`.
__device__ __forceinline__ void store_index(const cp_sink &sink, const cp_source &source, uint64_t segment,
                                            uint64_t begin, uint64_t item)
{
    const uint64_t index =
        item - (sink.flags & CUDAPRIMS_GLOBAL_INDICES ? 0 : begin) + (sink.flags & CUDAPRIMS_ONE_BASED ? 1 : 0);
    // An index past the array comes from bad offsets, which are the fault to report.
    if (item != no_item && index > sink.largest_index && index <= source.segments.items)
        note_fault(source.fault, CP_FAULT_INDEX);
    cp_bits_store(sink.results, sink.size, segment, item == no_item ? no_item : index);
}

// Whether `later` is greater, where NaN is the greatest of all.
template <class Key> __device__ __forceinline__ bool beats(Key later, Key earlier)
{
    if constexpr (std::is_integral_v<Key>)
        return later > earlier;
    else
        return !(later <= earlier) && earlier == earlier; // NOLINT(misc-redundant-expression): NaN
}

template <class T> using bits_of = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

// Places fit 32 bits, but padding would keep the pair out of registers.
template <class Key, class Place = bits_of<Key>> struct located {
    Key key;
    Place place;
};

// Of two located keys in any order, the greater; or the earlier, if they tie.
struct first_best {
    template <class T> __device__ T operator()(T a, T b) const
    {
        const bool takes_b = beats(b.key, a.key) || (b.place < a.place && !beats(a.key, b.key));
        return {takes_b ? b.key : a.key, takes_b ? b.place : a.place};
    }
};

} // namespace cp::fold
