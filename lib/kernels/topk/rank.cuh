// Puts the first k entries of a block's buffer in order: selection and sort in one.
//
// A counting sort spreads the entries over bins that are equal parts of their range, and drops the bins that begin
// after the k-th. Each entry then counts those of its own bin that precede it, which gives its position. If a bin is
// crowded, 32 of its entries first serve as the splitters of a sample sort: that divides it for another round, however
// its keys cluster.
#pragma once

#include "kernels/team_sums.cuh"
#include "kernels/topk/buffer.cuh"

namespace cp::topk
{

// Puts entries that come last after the first `count`, for those who read past them.
template <class Word> __device__ __forceinline__ void pad_entries(unsigned count)
{
    if (thread_index() < CP_TOPK_SPARE_ENTRIES)
        buffer<Word>::entries()[count + thread_index()] = {~0U, ~Word{0}};
}

// Counts those of four entries that do not precede `own`. The first has an even index.
template <class Word>
__device__ __forceinline__ void count_four(opaque_shared<entry<Word>> first, entry<Word> own, uint32_t &count)
{
    struct alignas(16) four {
        entry<Word> entries[4];
    };
    const four others = reinterpret_cast<const four &>(first[0]);
#pragma unroll
    for (const entry<Word> &other : others.entries)
        own.count_unless_after(other, count);
}

template <class Word> struct ranker {
    using buffer = topk::buffer<Word>;
    static constexpr unsigned rows = buffer::thread_entries, splitters = 32;

    // A thread has slot thread + row * threads of each row, if that is below `count`.
    entry<Word> own[rows];
    unsigned bins[rows];
    unsigned count;

    template <class Body> __device__ __forceinline__ void for_rows(Body body) const
    {
        const unsigned thread = thread_index(), threads = block_threads();
#pragma unroll
        for (unsigned row = 0; row < rows; row++) {
            if (row * threads + thread >= count)
                break;
            body(row, row * threads + thread);
        }
    }

    // Those past `count` too, which takes no branch.
    __device__ __forceinline__ void load_rows()
    {
        const opaque_shared<entry<Word>> first(buffer::entries() + thread_index());
        const unsigned threads = block_threads();
#pragma unroll
        for (unsigned row = 0; row < rows; row++)
            own[row] = first[row * threads];
    }

    __device__ static uint4 *own_counters()
    {
        return reinterpret_cast<uint4 *>(buffer::counters() + rows * thread_index());
    }

    __device__ __forceinline__ static void clear_counters()
    {
#pragma unroll
        for (unsigned i = 0; i < rows / 4; i++)
            own_counters()[i] = {};
    }

    // Entries that tie with the limit, which may be most, get the last eighth of the bins, by position. The others
    // are spread by the leading 32 bits of their ordinal's offset and position, once the gap between floats of the
    // two signs is closed. Has barriers.
    __device__ __forceinline__ void choose_bins(const cudaprims_key_order &order, entry<Word> limit, unsigned length)
    {
        extremes<Word> found = {limit.ordinal, 0};
        Word offsets[rows];
        const int rest = static_cast<int>(count - thread_index()), threads = static_cast<int>(block_threads());
        load_rows();
#pragma unroll
        for (int row = 0; row < static_cast<int>(rows); row++) {
            offsets[row] = row * threads < rest ? own[row].ordinal : limit.ordinal;
            found.include({offsets[row], offsets[row] - limit.ordinal}); // wraps round, to 0 for a tie
        }
        const whole_block team;
        const sort_group everyone = {thread_index(), team.threads, team.threads, 0, 0};
        found = share_extremes(team, everyone, found, buffer::get().extremes_of_warps);
        ordinal_range<Word> range = {found.least, found.greatest + limit.ordinal - found.least};
        if (order.infinity)
            find_gap(team, everyone, order, offsets, buffer::get().extremes_of_warps, range);
        range.to_offsets(offsets);

        const Word span = range.greatest();
        const unsigned width = bit_width(span), position_shift = 32 - bit_width(opaque(length) | 1);
        const auto leading = [&](Word offset, uint32_t fraction) {
            if constexpr (sizeof(Word) == 8)
                if (width > 32)
                    return static_cast<uint32_t>(offset >> (width - 32));
            return __funnelshift_rc(fraction, static_cast<uint32_t>(offset), width);
        };
        const unsigned tie_bins = buffer::capacity() / 8, other_bins = buffer::capacity() - tie_bins;
        const auto scale = static_cast<uint32_t>(
            __fdividef(static_cast<float>(other_bins) * 0x0.ffffp32F, static_cast<float>(leading(span, ~0U))));
        const unsigned tie_shift = bit_width(limit.position >> (bit_width(tie_bins) - 1));
        for_rows([&](unsigned row, unsigned /* slot */) {
            const entry<Word> one = own[row];
            bins[row] = one.ordinal == limit.ordinal
                            ? other_bins + min(one.position >> tie_shift, tie_bins - 1)
                            : __umulhi(leading(offsets[row], one.position << position_shift), scale);
        });
    }

    // Turns counts into starts. Starts and ends with a barrier.
    __device__ __forceinline__ static void scan_counters()
    {
        const whole_block team;
        uint4 counts[rows / 4];
        uint32_t sum = 0;
        team.sync();
#pragma unroll
        for (unsigned i = 0; i < rows / 4; i++) {
            counts[i] = own_counters()[i];
            sum += counts[i].x + counts[i].y + counts[i].z + counts[i].w;
        }
        uint32_t next = sum_over_team(team, thread_index(), sum, buffer::get().sums_of_warps).before;
        const auto start = [&](uint32_t of_bin) { return (next += of_bin) - of_bin; };
#pragma unroll
        for (unsigned i = 0; i < rows / 4; i++)
            own_counters()[i] = {start(counts[i].x), start(counts[i].y), start(counts[i].z), start(counts[i].w)};
        if (thread_index() + 1 == team.threads)
            buffer::counters()[buffer::capacity()] = next;
        team.sync();
    }

    // Moves the entries to their bins, and leaves each one's bin in the counter of its slot: the end above the start.
    // Returns whether any bin is crowded.
    __device__ __forceinline__ bool sort_by_bins(unsigned k)
    {
        const opaque_shared<entry<Word>> entries(buffer::entries());
        const opaque_shared<uint32_t> counters(buffer::counters()), wanted(&buffer::get().wanted);
        unsigned slots[rows];
        zero_once(slots);
        for_rows([&](unsigned row, unsigned /* slot */) { slots[row] = atomicAdd(&counters[bins[row]], 1U); });
        scan_counters();
        unsigned fullest = 0;
        for_rows([&](unsigned row, unsigned /* slot */) {
            const unsigned start = counters[bins[row]], end = (counters + bins[row])[1];
            fullest = start < k ? max(fullest, slots[row]) : fullest;
            slots[row] += start;
            if (start < k)
                entries[slots[row]] = own[row];
            if (slots[row] == k - 1)
                wanted[0] = end;
            bins[row] = (end << 16) + start;
        });
        const bool is_crowded = any_thread(fullest >= splitters);
        for_rows([&](unsigned row, unsigned /* slot */) { counters[slots[row]] = bins[row]; });
        count = uniform(wanted[0]);
        pad_entries<Word>(count);
        __syncthreads();
        return is_crowded;
    }

    // Makes each entry's bin its position. The bins are in order, so it does no harm to count past a bin's ends.
    __device__ __forceinline__ void rank_within_bins()
    {
        const opaque_shared<entry<Word>> entries(buffer::entries());
        const opaque_shared<uint32_t> counters(buffer::counters());
        load_rows();
        for_rows([&](unsigned row, unsigned slot) {
            const uint32_t bin = counters[slot];
            unsigned next = bin & 0xfffe;
            uint32_t not_before = 0;
#pragma unroll 1
            do {
                count_four(entries + next, own[row], not_before);
                next += 4;
            } while (next < bin >> 16);
            bins[row] = next - not_before;
        });
    }

    // Divides each bin by some of its entries, and so gives each entry a finer one.
    __device__ __forceinline__ void divide_bins()
    {
        const opaque_shared<entry<Word>> entries(buffer::entries());
        const opaque_shared<uint32_t> counters(buffer::counters());
        load_rows();
        for_rows([&](unsigned row, unsigned slot) {
            const uint32_t start = counters[slot] & 0xffff, size = (counters[slot] >> 16) - start;
            const unsigned stride = max(size / splitters, 1U), compared = min(size, splitters);
            auto other = entries + start;
            const auto end = other + compared * stride;
            uint32_t not_before = 0;
#pragma unroll 1
            do {
                own[row].count_unless_after(other[0], not_before);
                other = other + stride;
            } while (other.address != end.address);
            bins[row] = start + compared - not_before;
        });
    }
};

// A few entries need no bins: each counts those before it, with as many lanes as the block can spare. Has barriers.
template <class Word> __device__ __forceinline__ void rank_few(unsigned count)
{
    const opaque_shared<entry<Word>> entries(buffer<Word>::entries());
    const unsigned lane_bits = min(bit_width(block_threads() - 1) - bit_width(count - 1), 2U), lanes = 1U << lane_bits;
    const unsigned thread = thread_index(), slot = thread >> lane_bits, sharer = thread & (lanes - 1);
    pad_entries<Word>(count);
    __syncthreads();
    const entry<Word> own = entries[min(slot, count - 1)];
    unsigned top = 0;
    uint32_t not_before = 0;
    if (uniform(thread / 32 * 32 >> lane_bits) < count) {
#pragma unroll 2
        for (; top < count; top += 4 * lanes)
            count_four(entries + (top + 4 * sharer), own, not_before);
#pragma unroll 1
        for (unsigned distance = 1; distance < lanes; distance *= 2)
            not_before += shuffle_xor(not_before, distance);
    }
    __syncthreads();
    if (slot < count && sharer == 0)
        entries[top - not_before] = own;
}

template <class Word>
__device__ __forceinline__ void rank_many(const cudaprims_key_order &order, unsigned count, unsigned k,
                                          entry<Word> limit, unsigned length)
{
    ranker<Word> ranks;
    ranks.count = count;
    zero_once(ranks.bins);
    ranks.clear_counters();
    ranks.choose_bins(order, limit, length);
#pragma unroll 1
    while (ranks.sort_by_bins(k)) {
        ranks.divide_bins();
        __syncthreads();
        ranks.clear_counters();
        __syncthreads();
    }
    ranks.rank_within_bins();
    __syncthreads();
    ranks.for_rows(
        [&](unsigned row, unsigned /* slot */) { buffer<Word>::entries()[ranks.bins[row]] = ranks.own[row]; });
}

// The buffer has `count` entries, k or more, with no ordinal beyond that of `limit`; `length` bounds their positions.
// Follows a barrier, and ends with one.
template <class Word>
__device__ __forceinline__ void rank_first(const cudaprims_key_order &order, unsigned count, unsigned k,
                                           entry<Word> limit, unsigned length)
{
    constexpr unsigned most_comparisons = 64; // of a thread; more cost as much as the bins and their barriers
    if (count <= block_threads() && count * count <= most_comparisons * block_threads())
        rank_few<Word>(count);
    else
        rank_many(order, count, k, limit, length);
    __syncthreads();
}

} // namespace cp::topk
