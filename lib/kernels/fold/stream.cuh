// The frame of every whole-array reduction: warps take batches in turn, and the last block gathers the blocks'
// totals. Batches count from the first item, whatever its address, so the order of combination is always the same.
#pragma once

#include "kernels/fold/mailbox.cuh"

namespace cp::fold
{

constexpr unsigned stream_warps = CP_STREAM_THREADS / 32;
constexpr unsigned batch_words = 4 * CP_BATCH_VECTORS;
using batch = packed<batch_words>; // one lane's share

class stream
{
public:
    const extent items;

    __device__ explicit stream(const cp_source &source)
        : items(segment_extent(source, 0, blockIdx.x == 0)),
          start(reinterpret_cast<uintptr_t>(source.in) + items.begin * source.size), bytes(items.count * source.size)
    {
    }

    __device__ const void *first_item() const { return reinterpret_cast<const void *>(start); }

    // Calls `visit` with the number of each of this warp's batches, in order.
    template <class Visit> __device__ void for_each_batch(Visit visit) const
    {
        const uint32_t batches = (bytes + CP_BATCH_BYTES - 1) / CP_BATCH_BYTES;
        // Known to be uniform, the index needs no register in each lane. Beside a scaled total it would spill.
        const unsigned warp = uniform(threadIdx.x / 32);
#pragma unroll 1
        for (uint32_t index = blockIdx.x * stream_warps + warp; index < batches; index += gridDim.x * stream_warps)
            visit(index);
    }

    __device__ bool is_short(uint32_t index) const { return index >= bytes / CP_BATCH_BYTES; }

    // Places past the end are filled from what `filler()` returns.
    template <class Filler> __device__ batch read(uint32_t index, Filler filler) const
    {
        const unsigned skew = start % 16;
        const uint64_t offset = uint64_t{index} * CP_BATCH_BYTES;
        const auto *from = reinterpret_cast<const vector *>(start - skew + offset) + threadIdx.x % 32;
        vector low[CP_BATCH_VECTORS];
        vector high[CP_BATCH_VECTORS];
        batch loaded;
        if (skew == 0 && !is_short(index)) {
#pragma unroll
            for (unsigned i = 0; i < CP_BATCH_VECTORS; i++)
                loaded.set_vector(i, load_global(from + 32 * i));
            return loaded;
        }
        if (index > 0 && offset + CP_BATCH_BYTES + 16 <= bytes) {
#pragma unroll
            for (unsigned i = 0; i < CP_BATCH_VECTORS; i++) {
                low[i] = load_global(from + 32 * i);
                high[i] = load_global(from + 32 * i + 1);
            }
        } else {
            read_edge(from, index ? 0 : skew, least<uint64_t>(bytes - offset, 2 * CP_BATCH_BYTES) + skew, filler(), low,
                      high);
        }
#pragma unroll
        for (unsigned i = 0; i < CP_BATCH_VECTORS; i++)
            loaded.set_vector(i, shifted(low[i], high[i], skew));
        return loaded;
    }

private:
    const uintptr_t start;
    const uint64_t bytes;

    struct edge_vectors {
        vector of_warp[stream_warps][3]; // the first, the last, and one of filler
    };

    // Reads only the bytes from `begin` to `end`. The warp pieces the two partial vectors together, a byte a lane.
    __device__ static void read_edge(const vector *from, unsigned begin, unsigned end, uint64_t filler, vector *low,
                                     vector *high)
    {
        const unsigned lane = threadIdx.x % 32;
        const auto is_whole = [&](unsigned index) { return 16 * index >= begin && index < end / 16; };
#pragma unroll
        for (unsigned i = 0; i < CP_BATCH_VECTORS; i++) {
            low[i] = is_whole(32 * i + lane) ? load_global(from + 32 * i) : vector{};
            high[i] = is_whole(32 * i + lane + 1) ? load_global(from + 32 * i + 1) : vector{};
        }

        vector *edges = static_shared<edge_vectors>().of_warp[threadIdx.x / 32];
        const unsigned place = lane < 16 ? lane : end / 16 * 16 + lane - 16;
        const uint8_t padding = filler >> lane % 8 * 8;
        const uint8_t byte =
            place >= begin && place < end ? reinterpret_cast<const uint8_t *>(from - lane)[place] : padding;
        __syncwarp();
        reinterpret_cast<uint8_t *>(edges)[lane] = byte;
        if (lane < 16)
            reinterpret_cast<uint8_t *>(edges + 2)[lane] = padding;
        __syncwarp();
        const auto patch = [&](vector &loaded, unsigned index) {
            if (!is_whole(index))
                loaded = edges[index == 0 ? 0 : index == end / 16 ? 1 : 2];
        };
#pragma unroll
        for (unsigned i = 0; i < CP_BATCH_VECTORS; i++) {
            patch(low[i], 32 * i + lane);
            patch(high[i], 32 * i + lane + 1);
        }
    }
};

// Combines every thread's `total`, by an `op` that commutes. Returns true in the last block, whose threads then all
// hold the result. It has emptied the mailboxes for the next call.
template <class T, class Op> __device__ __forceinline__ bool gather(void *mailboxes, T &total, Op op)
{
    static_assert(2 * sizeof(T) <= CP_STREAM_MAILBOX_BYTES);
    const auto mailbox = [=](unsigned block) {
        return static_cast<char *>(mailboxes) + size_t{block} * CP_STREAM_MAILBOX_BYTES;
    };
    const unsigned last = gridDim.x - 1;
    if (blockIdx.x == last) {
        for (unsigned block = threadIdx.x; block < last; block += CP_STREAM_THREADS) {
            T other;
            while (!peek(mailbox(block), other))
                spin_pause();
            clear<T>(mailbox(block));
            total = op(total, other);
        }
    }
    total = block_reduce(static_shared<block_scratch<T, CP_STREAM_THREADS>>(), total, op);
    if (blockIdx.x != last && threadIdx.x < 32)
        post(mailbox(blockIdx.x), 1, total);
    return blockIdx.x == last;
}

} // namespace cp::fold
