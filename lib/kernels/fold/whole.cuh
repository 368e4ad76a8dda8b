// The frame of every reduction of one segment: a grid-stride loop, and then a last block that combines the blocks'
// totals, all in one launch. A warp reads a batch of 2 KB at a time, straight into registers. Batches count from the
// first item, whatever its address, so the order of combination, and with it a float's bits, never depend on alignment.
#pragma once

#include "kernels/fold/packed.cuh"
#include "kernels/fold/sink.cuh"
#include "kernels/segments.cuh"
#include "kernels/span.cuh"
#include "kernels/status.cuh"

namespace cp::fold
{

constexpr unsigned whole_warps = CP_WHOLE_THREADS / 32;
constexpr unsigned batch_words = 4 * CP_BATCH_VECTORS;
using batch = packed<batch_words>; // one lane's part

class batch_reader
{
public:
    const extent items;

    __device__ explicit batch_reader(const cp_source &source)
        : items(segment_extent(source.segments, source.fault, 0, blockIdx.x == 0)),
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
        for (uint32_t index = blockIdx.x * whole_warps + warp; index < batches; index += gridDim.x * whole_warps)
            visit(index);
    }

    __device__ bool is_short(uint32_t index) const { return index >= bytes / CP_BATCH_BYTES; }

    // Positions past the end are filled from what `filler()` returns.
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
        vector of_warp[whole_warps][3]; // the first, the last, and one of filler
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
        const unsigned position = lane < 16 ? lane : end / 16 * 16 + lane - 16;
        const uint8_t padding = filler >> lane % 8 * 8;
        const uint8_t byte =
            position >= begin && position < end ? reinterpret_cast<const uint8_t *>(from - lane)[position] : padding;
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
// hold the result. It has emptied the statuses for the next call.
template <class T, class Op> __device__ __forceinline__ bool reduce_across_blocks(void *statuses, T &total, Op op)
{
    static_assert(2 * sizeof(T) <= CP_WHOLE_STATUS_BYTES);
    const auto status = [=](unsigned block) {
        return static_cast<char *>(statuses) + size_t{block} * CP_WHOLE_STATUS_BYTES;
    };
    const unsigned last = gridDim.x - 1;
    if (blockIdx.x == last) {
        for (unsigned block = threadIdx.x; block < last; block += CP_WHOLE_THREADS) {
            T other;
            while (!poll(status(block), other))
                spin_pause();
            clear<T>(status(block));
            total = op(total, other);
        }
    }
    total = block_reduce(static_shared<block_scratch<T, CP_WHOLE_THREADS>>(), total, op);
    if (blockIdx.x != last && threadIdx.x < 32)
        publish(status(blockIdx.x), 1, total);
    return blockIdx.x == last;
}

} // namespace cp::fold
