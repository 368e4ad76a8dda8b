// Puts the first k entries of a block's buffer in order: selection and sort in one.
//
// A counting sort spreads the entries over bins that are equal parts of their range, and drops the bins that begin
// after the k-th. Each entry then counts those of its own bin that precede it, which gives its position. In a crowded
// bin it counts only 32 of them, which serve as the splitters of a sample sort: that divides the bin for another round,
// however its keys cluster.
#pragma once

#include "kernels/team_sums.cuh"
#include "kernels/topk/buffer.cuh"

namespace cp::topk
{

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
    // are spread by the leading 32 bits of their ordinal's offset and position. Has a barrier.
    __device__ __forceinline__ void choose_bins(entry<Word> limit, unsigned length)
    {
        extremes<Word> range = {limit.ordinal, 0};
        load_rows();
        for_rows([&](unsigned row, unsigned /* slot */) {
            range.include({own[row].ordinal, own[row].ordinal - limit.ordinal}); // wraps round, to 0 for a tie
        });
        const whole_block team;
        const sort_group everyone = {thread_index(), team.threads, team.threads, 0, 0};
        range = share_extremes(team, everyone, range, buffer::get().extremes_of_warps);

        const Word span = range.greatest + limit.ordinal - range.least;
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
                            : __umulhi(leading(one.ordinal - range.least, one.position << position_shift), scale);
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

    // Moves the entries to their bins, and leaves each one's bin in the counter of its slot: the size above the start.
    __device__ __forceinline__ void sort_by_bins(unsigned k)
    {
        uint32_t *counters = buffer::counters();
        for_rows([&](unsigned row, unsigned /* slot */) { bins[row] |= atomicAdd(&counters[bins[row]], 1U) << 16; });
        scan_counters();
        unsigned slots[rows];
        zero_once(slots);
        for_rows([&](unsigned row, unsigned /* slot */) {
            const unsigned bin = bins[row] & 0xffff, start = counters[bin], end = counters[bin + 1];
            const unsigned slot = start + (bins[row] >> 16);
            if (start < k)
                buffer::entries()[slot] = own[row];
            if (slot == k - 1)
                buffer::get().wanted = end;
            slots[row] = slot;
            bins[row] = (end - start) << 16 | start;
        });
        __syncthreads();
        for_rows([&](unsigned row, unsigned /* slot */) { counters[slots[row]] = bins[row]; });
        count = uniform(buffer::get().wanted);
        __syncthreads();
    }

    // Makes each entry's bin its position, or if its bin was crowded, one that is within that. Returns whether any was.
    __device__ __forceinline__ bool rank_within_bins()
    {
        const opaque_shared<entry<Word>> entries(buffer::entries());
        const opaque_shared<uint32_t> counters(buffer::counters());
        uint32_t fullest = 0;
        load_rows();
        for_rows([&](unsigned row, unsigned slot) {
            const uint32_t bin = counters[slot];
            const unsigned size = bin >> 16, stride = max(size / splitters, 1U);
            auto other = entries + (bin & 0xffff);
            const auto end = other + min(size, splitters) * stride;
            bins[row] = bin & 0xffff;
            fullest = max(fullest, size);
#pragma unroll 1
            do {
                bins[row] += opaque(uint32_t{other[0].precedes(own[row])});
                other = other + stride;
            } while (other.address != end.address);
        });
        return any_thread(fullest > splitters);
    }
};

// A warp's worth of entries needs no bins.
template <class Word> __device__ __forceinline__ void rank_few(unsigned count)
{
    entry<Word> *entries = buffer<Word>::entries();
    if (uniform(thread_index() / 32) == 0) {
        const entry<Word> own = entries[min(lane_rank(), count - 1)];
        unsigned rank = 0;
#pragma unroll 8
        for (unsigned other = 0; other < count; other++)
            rank += opaque(uint32_t{entries[other].precedes(own)});
        __syncwarp();
        if (lane_rank() < count)
            entries[rank] = own;
    }
}

template <class Word>
__device__ __forceinline__ void rank_many(unsigned count, unsigned k, entry<Word> limit, unsigned length)
{
    ranker<Word> ranks;
    ranks.count = count;
    zero_once(ranks.bins);
    ranks.clear_counters();
    ranks.choose_bins(limit, length);
#pragma unroll 1
    for (;;) {
        ranks.sort_by_bins(k);
        if (!ranks.rank_within_bins())
            break;
        ranks.clear_counters();
        __syncthreads();
    }
    ranks.for_rows(
        [&](unsigned row, unsigned /* slot */) { buffer<Word>::entries()[ranks.bins[row]] = ranks.own[row]; });
}

// The buffer has `count` entries, k or more, with no ordinal beyond that of `limit`; `length` bounds their positions.
// Follows a barrier, and ends with one.
template <class Word>
__device__ __forceinline__ void rank_first(unsigned count, unsigned k, entry<Word> limit, unsigned length)
{
    if (count <= 32)
        rank_few<Word>(count);
    else
        rank_many(count, k, limit, length);
    __syncthreads();
}

} // namespace cp::topk
