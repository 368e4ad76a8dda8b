// Finds the stable order of the keys on a team's stage, by radix sort.
//
// Each key becomes a word: its leading 19 bits within the keys' own interval, above its label. Words that are spread
// evenly take one pass by their most significant digit, into bins so small that a few swaps finish them. Others take
// two stable passes, least significant digit first. Keys that tie in those bits are then compared whole. If that meets
// much disorder, the passes go over twice as many bits, and then over all. Those leave out the bits in which all keys
// agree, so the worst 64-bit keys cost 2 + 4 + 7 passes.
#pragma once

#include "kernels/sort/transposition.cuh"

namespace cp
{

// One range's keys are usually like those before, so a team skips for a while what has just failed. A `rests`
// counts the ranges for which it still leaves out bins by value, bins by ordinal, or the attempt on 19 bits.
struct radix_history {
    static constexpr unsigned long_rest = 7;
    unsigned linear_rests : 8 = 0, bin_rests : 8 = 0, width_rests : 8 = 0, wider_bits : 8 = 0;
};

template <class Word, class Team, unsigned Items> struct radix_order {
    static constexpr unsigned word_bits = 32 - label_bits, most_digit_bits = 10, usual_bin = 7, fullest_bin = 15;

    const word_sorter<Team, Items> &sorter; // its area receives words whose low bits are the labels, in order
    const Word *keys;
    const cudaprims_key_order &order;

    __device__ extremes<Word> *of_warps() const { return reinterpret_cast<extremes<Word> *>(sorter.of_warps); }

    // Reads the thread's rows as ordinals. Absent keys count as `absent`.
    __device__ __forceinline__ void load_ordinals(Word (&ordinals)[Items], Word absent) const
    {
        const opaque_shared<const Word> rows(keys + sorter.first_label());
        const int present = sorter.rest();
#pragma unroll
        for (int row = 0; row < static_cast<int>(Items); row++)
            ordinals[row] = 32 * row < present ? rows[32 * row] : absent;
        to_ordinals(order, ordinals);
    }

    // The bits in which any two keys differ. Has one barrier.
    __device__ __forceinline__ Word varying_bits() const
    {
        Word ordinals[Items], varying = 0;
        load_ordinals(ordinals, keys[0]);
        const Word first = ordinal(order, keys[0]);
#pragma unroll
        for (unsigned row = 0; row < Items; row++)
            varying |= ordinals[row] ^ first;
        const auto of_lanes = [](Word bits) {
            return static_cast<Word>(uint64_t{sizeof(Word) == 8 ? warp_or(leading_bits(bits, 0)) : 0} << 32 |
                                     warp_or(static_cast<uint32_t>(bits)));
        };
        varying = of_lanes(varying);
        if (lane_rank() == 0)
            of_warps()[sorter.group.rank / 32].least = varying;
        sorter.team.sync();
        return of_lanes(lane_rank() < sorter.team.threads / 32 ? of_warps()[lane_rank()].least : 0);
    }

    // Gives the words, which have only their labels, the lowest `count` of their keys' `wanted` bits, packed together.
    // Returns the other wanted bits.
    __device__ __forceinline__ Word take_bits(uint32_t (&words)[Items], Word wanted, unsigned count) const
    {
        constexpr unsigned together = sizeof(Word) == 4 && Items >= 16 ? 16 : 8;
        Word rest = 0;
#pragma unroll
        for (unsigned top = 0; top < Items; top += together) {
            Word ordinals[together];
#pragma unroll
            for (unsigned i = 0; i < together; i++)
                ordinals[i] = keys[words[top + i]];
            to_ordinals(order, ordinals);
            rest = wanted;
#pragma unroll 1
            for (unsigned taken = 0; taken < count;) { // a field of neighbouring bits at a time
                const unsigned shift = bit_width(rest & -rest) - 1;
                const auto from_there = static_cast<uint32_t>(rest >> shift);
                const unsigned width = min(bit_width(from_there & ~(from_there + 1)), count - taken);
                const uint32_t field = (1U << width) - 1, factor = 1U << (taken + label_bits);
#pragma unroll
                for (unsigned i = 0; i < together; i++)
                    words[top + i] += (static_cast<uint32_t>(ordinals[i] >> shift) & field) * factor;
                rest &= ~(Word{field} << shift);
                taken += width;
            }
        }
        return rest;
    }

    // About three bins for two words, of which `top` is the greatest possible. A bin that is fuller than usual takes
    // more rounds of swaps. Fails beyond `fullest_bin`, where two counting passes are quicker.
    __device__ __forceinline__ bool sort_by_bins(uint32_t (&words)[Items], uint32_t top) const
    {
        const unsigned vectors = sorter.vectors_for(sorter.count * 5 / 8), bins = 8 * vectors * sorter.team.threads;
        const auto scale =
            static_cast<uint32_t>(__fdividef(static_cast<float>(bins) * 0x0.ffffp32F, static_cast<float>(top) + 1));
        uint32_t claims[Items] = {};
        sorter.clear(vectors);
        if (sorter.group.works)
            sorter.count_words(words, claims, [=](uint32_t word) {
                const unsigned bin = __umulhi(word, scale);
                return counter{bin / 2, bin % 2};
            });
        const counts_found found = sorter.template scan<usual_bin, fullest_bin>(vectors);
        if (found == counts_found::too_many)
            return false;
        sorter.scatter(words, claims);
#pragma unroll 1
        do
            sort_short_runs<usual_bin>(sorter);
        while (found == counts_found::many && sorter.team.any(find_doubtful_pairs(sorter, 0)));
#pragma unroll
        for (unsigned row = 0; row < Items; row++)
            words[row] = 0; // which tells the compiler that their registers were free meanwhile
        return true;
    }

    __device__ __forceinline__ void sort_by_digits(uint32_t (&words)[Items], unsigned bits) const
    {
        const unsigned most_bits = min(bit_width(sorter.most_digits()) - 1, most_digit_bits);
#pragma unroll 1
        for (unsigned shift = label_bits;;) {
            const unsigned digit_bits = bits <= most_bits ? bits : min((bits + 1) / 2, most_bits);
            const uint32_t mask = (1U << digit_bits) - 1;
            sorter.sort_by_digit(words, mask + 1, [=](uint32_t word) { return word >> shift & mask; }, [] {});
            shift += digit_bits;
            bits -= digit_bits;
            if (!bits)
                return;
            sorter.load_rows(words);
            sorter.team.sync();
        }
    }

    __device__ __forceinline__ bool precedes(uint32_t a, uint32_t b) const
    {
        if ((a ^ b) > label_mask)
            return a < b;
        const Word of_a = ordinal(order, keys[a & label_mask]), of_b = ordinal(order, keys[b & label_mask]);
        return of_a < of_b || (of_a == of_b && a < b);
    }

    // Puts the words that tie in order, by their whole keys. May give up unless it `has_all_bits`.
    __device__ __forceinline__ bool break_ties(bool has_all_bits, bool are_whole) const
    {
        constexpr int many = 3;
        const uint32_t tied = find_doubtful_pairs(sorter, are_whole ? 0 : label_mask);
        uint32_t doubtful = tied;
        // settle() takes pairs one by one. Where there are many, all their keys are first compared together.
        if (__any_sync(all_lanes, __popc(tied) > many) && tied) {
            const uint32_t *own = &sorter.at(sorter.group.first), needed = tied | tied >> 1;
            uint32_t before = sorter.at(max(sorter.group.first, 1U) - 1);
            Word key_before = ordinal(order, keys[before & label_mask]);
#pragma unroll 8
            for (unsigned j = 0; j < Items; j++) {
                const uint32_t word = own[j];
                const Word key = ordinal(order, keys[needed >> j & 1 ? word & label_mask : 0]);
                if ((key_before < key) | ((key_before == key) & (before < word)))
                    doubtful &= ~(1U << j);
                before = word;
                key_before = key;
            }
        }
        const bool is_hopeless = __popc(tied) == Items && doubtful; // disorder within a long run of ties
        return settle(sorter, doubtful, !has_all_bits, is_hopeless,
                      [&](uint32_t a, uint32_t b) { return precedes(a, b); });
    }

    // Floats of many binades are usually spread more evenly by value than by ordinal. This turns such offsets into 19
    // bits that are linear in the value, unless the interval is not finite. Rounding never reverses two keys.
    __device__ __forceinline__ bool try_linear_offsets(const ordinal_range<Word> &range, Word (&offsets)[Items]) const
    {
        using real = std::conditional_t<sizeof(Word) == 4, float, double>;
        constexpr Word sign = Word{1} << (8 * sizeof(Word) - 1);
        const auto value_at = [&](Word offset) { // descending ordinals give the negated values
            const Word ordinal = range.least + offset;
            return bit_cast<real>(ordinal & sign ? ordinal ^ sign : ~ordinal);
        };
        const real least = value_at(0);
        const auto spread = static_cast<float>(value_at(range.span) - least);
        if (!(spread > 0x1p-100F && spread < 0x1p100F))
            return false;
        const float scale = __fdividef((1U << word_bits) - 2, spread);
#pragma unroll
        for (unsigned row = 0; row < Items; row++)
            offsets[row] =
                static_cast<uint32_t>(static_cast<float>(value_at(range.offset(offsets[row])) - least) * scale);
        return true;
    }

    // Gives the words the leading bits of the keys' offsets within their interval, which have `width` bits. Returns the
    // greatest possible word. `is_linear` asks for try_linear_offsets(), and tells whether it served.
    __device__ __forceinline__ uint32_t take_leading_bits(uint32_t (&words)[Items], unsigned &width,
                                                          bool &is_linear) const
    {
        Word offsets[Items];
        load_ordinals(offsets, last_key<Word>(order));
        ordinal_range<Word> range = range_of(sorter.team, sorter.group, order, offsets, of_warps());
        const auto binade = static_cast<Word>(order.infinity & -order.infinity);
        is_linear = is_linear && range.span / 2 > binade && try_linear_offsets(range, offsets);
        unsigned shift = 0;
        uint32_t top = ~0U;
        width = 8 * sizeof(Word);
        if (!is_linear) {
            const unsigned skipped = bit_width(ordinal_step<Word>(order) >> 1);
            if (order.infinity && bit_width(range.span) > skipped + word_bits)
                find_gap(sorter.team, sorter.group, order, offsets, of_warps(), range);
            range.to_offsets(offsets);
            width = max(bit_width(range.greatest()), skipped + 1) - skipped;
            shift = skipped + width - min(width, word_bits);
            top = static_cast<uint32_t>(range.greatest() >> shift) << label_bits | label_mask;
        }
        const unsigned first_label = sorter.first_label();
#pragma unroll
        for (unsigned row = 0; row < Items; row++)
            words[row] = opaque(static_cast<uint32_t>(offsets[row] >> shift) << label_bits | first_label | 32 * row);
        return top;
    }

    // Sorts by more and more leading bits, until `finish(has_all_bits, are_whole)` is content; `are_whole` tells that
    // one word holds them all. Ends with a barrier.
    template <bool TriesBins, class Finish>
    __device__ __forceinline__ void sort_until(radix_history &history, Finish finish) const
    {
        // An attempt sorts by the leading `bits` of the `width` that tell the keys apart. A word holds only 19, so it
        // goes in rounds, least significant first: the words now hold `round_bits`, and `wanted` marks the key's bits
        // for later rounds. The odd-sized round comes first, so that the words end with the leading 19.
        unsigned bits = history.width_rests ? history.wider_bits : 0, width = 0, round_bits = 0;
        history.width_rests -= history.width_rests != 0;
        uint32_t words[Items];
        Word wanted = 0;
        const bool are_whole_floats = order.infinity && static_cast<Word>(~order.mask) == 0;
#pragma unroll 1
        while (!bits) {
            bool is_linear = TriesBins && are_whole_floats && !history.linear_rests;
            const uint32_t top = take_leading_bits(words, width, is_linear);
            round_bits = bits = min(width, word_bits);
            if (!TriesBins || bits <= most_digit_bits)
                break;
            const bool is_binned = (is_linear || !history.bin_rests) && sort_by_bins(words, top);
            if (is_binned && bits == width)
                return;
            round_bits = is_binned ? 0 : bits;
            if (!is_linear) {
                history.bin_rests = is_binned ? 0 : history.bin_rests ? history.bin_rests - 1 : history.long_rest;
                history.linear_rests -= history.linear_rests != 0;
            } else if (!is_binned) {
                history.linear_rests = history.long_rest;
                bits = 0; // again, by ordinals
                sorter.team.sync();
            }
        }
#pragma unroll 1
        for (;;) {
            if (round_bits)
                sort_by_digits(words, round_bits);
            if (wanted) {
                sorter.load_rows(words);
                const int present = sorter.rest();
#pragma unroll
                for (int row = 0; row < static_cast<int>(Items); row++)
                    words[row] = 32 * row < present ? words[row] & label_mask : 0;
                sorter.team.sync();
            } else {
                if (width) {
                    if (finish(bits == width, width <= word_bits))
                        return;
                    history.wider_bits = bits = bits > word_bits ? 64 : 2 * word_bits;
                    history.width_rests = history.long_rest;
                }
                wanted = varying_bits();
                wanted |= !wanted; // equal keys still need their words
                width = __popcll(wanted);
                bits = min(bits, width);
#pragma unroll 1
                for (unsigned dropped = bits; dropped < width; dropped++)
                    wanted &= wanted - 1;
                const unsigned first_label = sorter.first_label();
#pragma unroll
                for (unsigned row = 0; row < Items; row++)
                    words[row] = first_label + 32 * row;
            }
            round_bits = (__popcll(wanted) - 1) % word_bits + 1;
            wanted = take_bits(words, wanted, round_bits);
        }
    }

    __device__ __forceinline__ void sort(radix_history &history) const
    {
        sort_until<true>(history,
                         [&](bool has_all_bits, bool are_whole) { return break_ties(has_all_bits, are_whole); });
    }
};

} // namespace cp
