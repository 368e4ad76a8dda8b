// Tests keys against a bound on their ordinals, without working those out.
//
// The ordinal of a float is its bits with some flipped, and the sign tells which. Either flip puts the two signs in
// opposite halves of the range. So the flip that is right for the bound's sign decides for keys of both, and the test
// is that of an integer: (key & mask ^ flip) <= bound. It is wrong for NaNs, which the caller has to look for.
#pragma once

#include "kernels/topk/rows.cuh"

namespace cp::topk
{

// The keys that a thread tests at once, in whole vectors. Narrow ones stay packed, and are tested side by side.
template <class Key> struct screen {
    using Word = bits_of<Key>;
    static constexpr unsigned key_bits = 8 * sizeof(Key), word_keys = 8 * sizeof(Word) / key_bits;
    static constexpr unsigned vector_words = 16 / sizeof(Word), vector_keys = 16 / sizeof(Key);
    static constexpr unsigned vectors = sizeof(Key) == 1 ? 2 : CP_TOPK_STREAM_BYTES / 16; // at most 32 keys
    static constexpr unsigned words = vectors * vector_words;
    static constexpr Word top = Word{1} << (key_bits - 1);
    static constexpr Word in_each = ~Word{0} / static_cast<Key>(~Word{0}), tops = top * in_each;

    Word mask, flip, bound;

    // Passes the keys whose ordinals are at most `last`.
    __device__ __forceinline__ static screen up_to(const cudaprims_key_order &order, Word last)
    {
        const auto mask = static_cast<Word>(order.mask), invert = static_cast<Word>(order.invert);
        Word flip = (static_cast<Word>(order.sign) & mask) ^ invert;
        if (order.infinity) {
            if (last == top - 1) // no key has this ordinal, since -0 ties with +0
                last = invert ? top : top - 2;
            flip = ((last ^ invert) & top ? top : mask) ^ invert;
        }
        return {mask * in_each, flip * in_each, last * in_each};
    }

    __device__ __forceinline__ static screen below(const cudaprims_key_order &order, Word end)
    {
        return end ? up_to(order, end - 1) : screen{0, ~Word{0}, 0};
    }

    // Sets the bit of each key of word `index` that passes. The words come in order.
    __device__ __forceinline__ uint32_t test(uint32_t passed, unsigned index, Word word) const
    {
        const Word flipped = (word & mask) ^ flip;
        if constexpr (word_keys == 1) {
            add_if_at_most(passed, flipped, bound, 1U << index);
            return passed;
        } else { // the lower bits are compared by a subtraction, whose borrow stops at the key's top bit
            const Word lower = (bound | tops) - (flipped & ~tops);
            return (passed >> 1) + (((~flipped & bound) | ((~flipped | bound) & lower)) & tops);
        }
    }

    // A key's bit is its word's index, plus `key_bits` for each key before it in that word.
    __device__ static unsigned word_of(unsigned bit) { return word_keys == 1 ? bit : bit % key_bits; }
    __device__ static unsigned vector_of(unsigned bit) { return word_of(bit) / vector_words; }
    __device__ static unsigned within_vector(unsigned bit)
    {
        return word_of(bit) % vector_words * word_keys + (word_keys == 1 ? 0 : bit / key_bits);
    }
    __device__ static uint32_t bits_of_vectors(unsigned count)
    {
        return ((1U << count * vector_words) - 1) * static_cast<uint32_t>(in_each);
    }

    template <unsigned Count>
    __device__ __forceinline__ static bool has_nan(const cudaprims_key_order &order, const Word (&keys)[Count])
    {
        if constexpr (word_keys == 1) {
            using real = std::conditional_t<sizeof(Key) == 4, float, double>;
            bool found = false;
#pragma unroll
            for (unsigned i = 0; i < Count; i += 2)
                found |= are_unordered(bit_cast<real>(keys[i]), bit_cast<real>(keys[i + 1]));
            return found;
        } else { // a magnitude above infinity carries into the top bit
            const Word to_top = (top - 1 - static_cast<Word>(order.infinity)) * in_each;
            Word carries = 0;
#pragma unroll
            for (unsigned i = 0; i < Count; i++)
                carries |= (keys[i] & ~tops) + to_top;
            return carries & tops;
        }
    }

    template <class Real> __device__ __forceinline__ static bool are_unordered(Real a, Real b)
    {
        return (a != a) | (b != b); // NOLINT(misc-redundant-expression): that is a NaN
    }
};

} // namespace cp::topk
