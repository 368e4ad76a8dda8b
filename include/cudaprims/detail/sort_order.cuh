// Finds the stable order of keys of any width with a network for 32-bit words.
//
// Each key becomes a proxy: its leading bits within its segment's range, above its label. Sorted proxies are in the
// right order but for keys whose leading bits tie. If those are few, some swaps between neighbours put them right. If
// not, the network sorts each run of ties by its next bits, so no keys cost more than a few runs of it.
#pragma once

#include "sort_ties.cuh"

namespace cudaprims::detail
{

// Keys side by side, which a team reads in rows. A key's label is its index.
//
// Any `Keys` has these members. `load` fills a thread's registers, of which the first `present()` get keys. The j-th
// is known by `label(j)`, and ties keep the order of labels; an absent key's is past the others.
template <class Key> struct array_keys {
    using word = std::conditional_t<sizeof(Key) <= 4, uint32_t, uint64_t>;
    const Key *keys;
    unsigned count;
    const sort_group &group;

    __device__ unsigned label(unsigned j) const { return j * group.size + group.rank; }
    __device__ __forceinline__ unsigned present() const
    {
        return group.works ? (count + group.size - 1 - group.rank) / group.size : 0;
    }
    __device__ __forceinline__ static word bits_of(Key key)
    {
        word bits = 0;
        memcpy(&bits, &key, sizeof key);
        return bits;
    }
    __device__ word bits(unsigned label) const { return bits_of(keys[label]); }

    template <unsigned Items> __device__ __forceinline__ void load(word (&loaded)[Items], word absent) const
    {
        const unsigned own = opaque(present());
#pragma unroll
        for (unsigned j = 0; j < Items; j++)
            loaded[j] = j < own ? bits(label(j)) : absent;
    }
};

template <class Team, class Keys, unsigned Items> struct order_finder {
    using word = typename Keys::word;
    static constexpr unsigned word_bits = 8 * sizeof(word);

    const Team &team;
    const sort_group &group;
    const Keys &keys;
    const cudaprims_key_order &order;
    const sort_scratch<word> &scratch; // `sorted` receives words whose low bits are the labels

    // Enough for every label and seat, those of absent keys too.
    __device__ unsigned label_bits() const { return bit_width((Team::is_warp ? 32 : group.size) * Items - 1); }
    __device__ uint32_t label_mask() const { return (1U << label_bits()) - 1; }
    __device__ uint32_t &at(unsigned position) const { return scratch.sorted[padded(position)]; }
    __device__ word ordinal_of(uint32_t proxy) const { return ordinal(order, keys.bits(proxy & label_mask())); }

    // Bit j: the thread's j-th proxy equals the one before it, but for its label.
    __device__ __forceinline__ uint32_t find_ties(const uint32_t (&proxies)[Items]) const
    {
        uint32_t ties = group.rank && (proxies[0] ^ at(group.first - 1)) <= label_mask();
#pragma unroll
        for (unsigned j = 1; j < Items; j++)
            if (!((proxies[j] ^ proxies[j - 1]) & ~label_mask()))
                ties |= 1U << j;
        return ties & all_lanes >> (32 - group.items);
    }

    // Orders the chosen pairs by their whole keys, and returns those that it swapped.
    __device__ __forceinline__ uint32_t order_pairs(uint32_t pairs) const
    {
        uint32_t swapped = 0;
        while (pairs) {
            const unsigned j = bit_width(pairs) - 1, position = group.first + j;
            pairs ^= 1U << j;
            const uint32_t left = at(position - 1), right = at(position);
            if (ordinal_of(right) < ordinal_of(left)) {
                at(position - 1) = right;
                at(position) = left;
                swapped |= 1U << j;
            }
        }
        return swapped;
    }

    // Odd-even transposition among the ties. Returns false where another run of the network is cheaper.
    __device__ __forceinline__ bool settle(uint32_t ties) const
    {
        constexpr unsigned most_phases = 14;
        constexpr uint32_t edges = 1U | 1U << (Items - 1); // pairs that the next thread's swaps can upset
        const uint32_t twos = ties & ties >> 1, fours = twos & twos >> 2;
        if (team.any(fours & fours >> (Items < 16 ? 2 : 4)))
            return false;
        uint32_t pending = ties;
        for (unsigned phase = 0; phase < most_phases; phase++) {
            const uint32_t turn = phase % 2 ? 0x55555555U : 0xaaaaaaaaU;
            const uint32_t swapped = order_pairs(pending & turn);
            pending = (pending | swapped << 1 | swapped >> 1 | edges) & ties & ~turn;
            if (!team.any(swapped) && phase)
                return true;
        }
        return false;
    }

    // Reads the offsets of the keys in the thread's positions. Returns the number of low bits in which tied keys
    // differ, or 0 if the whole team's are in order.
    __device__ __forceinline__ unsigned read_ties(word (&offsets)[Items], const ordinal_range<word> &range,
                                                  uint32_t ties) const
    {
#pragma unroll
        for (unsigned j = 0; j < Items; j++)
            offsets[j] = 0;
        for_own_slots<Team, Items>(group, scratch.sorted,
                                   [&](unsigned j, uint32_t proxy) { offsets[j] = keys.bits(proxy & label_mask()); });
        to_ordinals(order, offsets);
        range.to_offsets(offsets);
        word previous[1] = {ties & 1 ? ordinal_of(at(group.first - 1)) : 0}, differing = 0;
        range.to_offsets(previous);

        bool descends = false;
#pragma unroll
        for (unsigned j = 0; j < Items; j++) {
            const word before = !(ties & 1U << j) ? offsets[j] : j ? offsets[j - 1] : previous[0];
            differing |= before ^ offsets[j];
            descends |= offsets[j] < before;
        }
        return team.any(descends) ? team_max(team, group, bit_width(differing), scratch.of_warps) : 0;
    }

    // Exchanges between warps overwrite the labels, which wait in `saved`: volatile, to keep it out of registers.
    __device__ __forceinline__ void save_labels(volatile uint32_t *saved) const
    {
        if (!Team::is_warp && group.items) {
            const uint32_t *own = &at(group.first);
#pragma unroll
            for (unsigned j = 0; j < Items; j += 2)
                saved[j / 2] = __byte_perm(own[j], own[j + 1], 0x5410);
        }
    }

    // Turns the proxies of tied runs into a digit above a label.
    __device__ __forceinline__ void restore_labels(uint32_t (&proxies)[Items], const tied_runs<Team, Items> &runs,
                                                   const volatile uint32_t *saved) const
    {
        if (!Team::is_warp && group.items) {
            uint32_t *own = &at(group.first);
#pragma unroll
            for (unsigned j = 0; j < Items; j += 2) {
                own[j] = saved[j / 2];
                own[j + 1] = own[j] >> 16;
            }
        }
        team.sync();
        const unsigned items = opaque(group.items), to_position = opaque(group.first - runs.first_seat(group));
        runs.for_positions(group, [&](unsigned j, unsigned seat, unsigned bits) {
            const unsigned position = to_position + seat + (proxies[j] & ((1U << bits) - 1));
            proxies[j] = proxies[j] >> bits << label_bits() | (at(j < items ? position : 0) & label_mask());
        });
        team.sync();
    }

    // Makes the first proxies, and returns whether they hold the whole of each key.
    __device__ __forceinline__ bool lead(uint32_t (&proxies)[Items], ordinal_range<word> &range, merge_plan &merges,
                                         sort_history &history) const
    {
        word offsets[Items];
        keys.load(offsets, last_key<word>(order));
        to_ordinals(order, offsets);
        const spreader<Team, word, Items> spreading = {team, group, scratch};
        spreading.prepare();
        range = range_of(team, group, order, offsets, scratch.of_warps);
        const unsigned room = min(32 - label_bits() + bit_width(ordinal_step<word>(order) >> 1), word_bits);
        if (!Team::is_warp && order.infinity && bit_width(range.span) > room)
            find_gap(team, group, order, offsets, scratch.of_warps, range);
        range.to_offsets(offsets);

        // A short key goes right above its label, so that equal keys spread by position.
        const unsigned width = bit_width(range.greatest()), shift = word_bits - max(width, room);
#pragma unroll
        for (unsigned j = 0; j < Items; j++)
            proxies[j] = (leading_bits(offsets[j], shift) & ~label_mask()) | keys.label(j);
        merges = spreading.spread(
            proxies, keys.present(), [](uint32_t proxy) { return proxy; },
            leading_bits(range.greatest(), shift) | label_mask(), history);
        return width <= room;
    }

    // Ends with a barrier.
    __device__ __forceinline__ void run(sort_history &history) const
    {
        // One copy of the network is kinder to the instruction cache, but takes registers that only some can spare.
        constexpr bool one_network = !Team::is_warp && sizeof(word) == 4;
        uint32_t proxies[Items];
        ordinal_range<word> range = {};
        merge_plan merges;
        uint32_t ties = lead(proxies, range, merges, history) ? 0 : all_lanes; // where there may be any
        tied_runs<Team, Items> runs = {};
        volatile uint32_t saved[Team::is_warp ? 1 : Items / 2];
        const auto sort = [&](bool by_runs) {
            sort_words(team, group, proxies, scratch.sorted, merges);
            if (by_runs)
                restore_labels(proxies, runs, saved);
        };

        if constexpr (!one_network)
            sort(false);
#pragma unroll 1
        for (bool by_runs = false;; by_runs = true) {
            if constexpr (one_network)
                sort(by_runs);
            for_own_slots<Team, Items>(group, scratch.sorted, [&](unsigned j, uint32_t &slot) { slot = proxies[j]; });
            team.sync();
            ties &= ties && group.items ? find_ties(proxies) : 0;
            if (!team.any(ties) || settle(ties))
                return;

            word offsets[Items];
            const unsigned differing = read_ties(offsets, range, ties);
            if (!differing)
                return;
            save_labels(saved);
            merges = runs.find(team, group, ties, scratch.of_warps);
            const unsigned digit_bits = runs.digit_bits(label_bits()), shift = max(differing, digit_bits) - digit_bits;
            runs.make_proxies(group, proxies, label_bits(),
                              [&](unsigned j) { return static_cast<uint32_t>(offsets[j] >> shift); });
            ties = shift ? ties : 0;
            if constexpr (!one_network)
                sort(true);
        }
    }
};

// Where the item at `position` goes when sorted runs of `run` items are merged in pairs.
template <class Index, class OrdinalAt>
__device__ __forceinline__ Index merged_position(Index position, Index run, Index count, OrdinalAt ordinal_at)
{
    const Index own_run = position / run * run;
    const bool is_second = position / run % 2;
    const Index other_run = is_second ? own_run - run : min(own_run + run, count);
    const auto own = ordinal_at(position);
    Index low = other_run, high = min(other_run + run, count);
    while (low < high) {
        const Index middle = low + (high - low) / 2;
        const auto other = ordinal_at(middle);
        if (other < own || (is_second && other == own))
            low = middle + 1;
        else
            high = middle;
    }
    return position - (is_second ? run : 0) + (low - other_run);
}

} // namespace cudaprims::detail
