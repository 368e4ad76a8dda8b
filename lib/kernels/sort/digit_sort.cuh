// Least-significant-digit radix sort of the oversized segments, for keys of which few bits take part. It is one
// persistent kernel, and each of its one or two passes has three phases:
//   1. count: a block counts the digits of a band of tiles, and notes the counts before each tile.
//   2. scan: the bands' counts become the positions at which their digits start.
//   3. scatter: a block orders one tile by digit, and sends each digit's run to its position.
#pragma once

#include "kernels/sort/fill.cuh"
#include "kernels/sort/lists.cuh"
#include "kernels/sort/tile_loop.cuh"
#include "kernels/sort/transposition.cuh"

namespace cp
{

// A segment's tables, in the order of their bytes. Each has a row of all digits:
// - for each pass, the items of lesser digits, which the bands add up;
// - for each tile, the counts of its band's earlier tiles;
// - for each band, its counts, and then its starts.
struct digit_tables {
    uint32_t *words;
    unsigned digit_bits, tiles, bands;

    __device__ __forceinline__ digit_tables(const cp_sort_params &params, const cp_range &range)
        : words(opaque_global(static_cast<uint32_t *>(range.tables))), digit_bits(params.digit_bits),
          tiles(range.tiles), bands((tiles + params.band_tiles - 1) / params.band_tiles)
    {
    }
    __device__ uint32_t *row(unsigned index) const { return words + (uint64_t{index} << digit_bits); }
    __device__ uint32_t *lesser(unsigned pass) const { return row(pass); }
    __device__ uint32_t *of_tile(unsigned tile) const { return row(2 + tile); }
    __device__ uint32_t *of_band(unsigned band) const { return row(2 + tiles + band); }
    __device__ uint64_t bytes() const { return uint64_t{2 + tiles + bands} * sizeof *words << digit_bits; }
};

// Each thread looks after at most one digit.
template <class Block> struct digit_sort {
    using Word = Block::word;
    const cp_sort_params &params;
    unsigned pass;

    __device__ unsigned from() const { return pass ? CP_SPARE : CP_INPUT; }
    __device__ unsigned to() const { return pass + 1 < params.digit_passes ? CP_SPARE : CP_OUTPUT; }
    __device__ unsigned digits() const { return 1U << params.digit_bits; }

    __device__ __forceinline__ void to_digits(Word (&keys)[Block::items], unsigned (&found)[Block::items]) const
    {
        const unsigned shift = bit_width(ordinal_step<Word>(params.order) >> 1) + pass * params.digit_bits;
        const unsigned mask = shift < 8 * sizeof(Word) ? digits() - 1 : 0;
        to_ordinals(params.order, keys);
#pragma unroll
        for (unsigned row = 0; row < Block::items; row++)
            found[row] = static_cast<unsigned>(keys[row] >> shift % (8 * sizeof(Word))) & mask;
    }

    // Lists a segment's tiles and bands, and gives it its tables.
    __device__ __forceinline__ void list_segment(unsigned index) const
    {
        cp_range &segment = Block::header().tasks[0];
        if (thread_index() == 0) {
            cp_level &lengths = params.counters->levels[0];
            cp_range listed = params.rows_unlisted ? row_range(params, index) : params.oversized[0][index];
            listed.tiles = static_cast<unsigned>(listed.length - 1) / Block::length() + 1;
            const digit_tables sizes(params, listed);
            const unsigned tiles = atomicAdd(&lengths.tiles, sizes.tiles),
                           bands = atomicAdd(&lengths.onchip, sizes.bands);
            listed.tables = static_cast<vector *>(params.pools[0]) +
                            atomicAdd(&lengths.pool_vectors, sizes.bytes() / sizeof(vector) + 1);
            params.oversized[1][index] = segment = listed;
            Block::header().first_tile = tiles;
            Block::header().first_band = bands;
        }
        __syncthreads();
        list_slices(segment, Block::length(), params.tiles + Block::header().first_tile);
        list_slices(segment, Block::length() * params.band_tiles, params.onchip + Block::header().first_band);
        for (unsigned word = thread_index(); word < 2 * digits(); word += block_threads())
            digit_tables(params, segment).words[word] = 0;
        __syncthreads();
    }

    // Tiles count in two rows by turns, so that one barrier for each is enough.
    __device__ __forceinline__ void count_band(const cp_range &band) const
    {
        const digit_tables tables(params, band);
        const auto length = static_cast<unsigned>(band.length);
        Block::area()[thread_index()] = Block::area()[block_threads() + thread_index()] = 0;
        __syncthreads();
        uint32_t latest = 0, earlier = 0; // this thread's digit in either row
#pragma unroll 1
        for (unsigned done = 0, tile = band.number * params.band_tiles; done < length;
             done += Block::length(), tile++) {
            const unsigned first = done + thread_index() / 32 * 32 * Block::items + lane_rank();
            const auto rest = static_cast<int>(length - first);
            Word keys[Block::items];
            with_key<Word>(params, [&](auto key) {
                const auto *own = static_cast<const decltype(key) *>(params.keys[from()]) + band.begin + first;
#pragma unroll
                for (unsigned row = 0; row < Block::items; row++)
                    keys[row] = static_cast<int>(32 * row) < rest ? own[32 * row] : 0;
            });
            if (const unsigned ahead = done + 2 * Block::length(); ahead < length)
                prefetch_items(params.keys[from()], band.begin + ahead, min(length - ahead, Block::length()),
                               params.key_bytes, thread_index(), block_threads());
            unsigned found[Block::items];
            to_digits(keys, found);
            uint32_t *counts = Block::area() + tile % 2 * block_threads();
#pragma unroll
            for (unsigned row = 0; row < Block::items; row++)
                atomicAdd(&counts[static_cast<int>(32 * row) < rest ? found[row] : 2 * block_threads()], 1);
            __syncthreads();
            if (thread_index() < digits() && !cp_writes_from_counts(&params))
                tables.of_tile(tile)[thread_index()] = latest + earlier;
            earlier = latest;
            latest = counts[thread_index()];
        }
        const uint32_t lesser =
            sum_over_team(whole_block{}, thread_index(), latest + earlier, Block::header().of_warps).before;
        if (thread_index() < digits()) {
            tables.of_band(band.number)[thread_index()] = latest + earlier;
            atomicAdd(&tables.lesser(pass)[thread_index()], lesser);
        }
    }

    // A block takes some of a segment's digits. `scan_splits` threads share each one's bands.
    __device__ __forceinline__ unsigned scan_width() const
    {
        return min(block_threads() / params.scan_splits, digits());
    }
    __device__ __forceinline__ unsigned scans_of_segment() const { return (digits() - 1) / scan_width() + 1; }

    __device__ __forceinline__ void scan_bands(unsigned task) const
    {
        const cp_range &segment = params.oversized[1][task / scans_of_segment()];
        const digit_tables tables(params, segment);
        const unsigned width = scan_width(), split = thread_index() / width;
        const unsigned digit = task % scans_of_segment() * width + thread_index() % width;
        const unsigned share = (tables.bands - 1) / params.scan_splits + 1;
        const unsigned first = split * share, end = digit < digits() ? min(first + share, tables.bands) : 0;
        uint32_t *sums = Block::area(), sum = 0;
#pragma unroll 8
        for (unsigned band = first; band < end; band++)
            sum += tables.of_band(band)[digit];
        sums[thread_index()] = sum;
        uint32_t position = first < end ? tables.lesser(pass)[digit] : 0;
        __syncthreads();
        for (unsigned before = 0; before < split && first < end; before++)
            position += sums[before * width + thread_index() % width];
        constexpr unsigned together = 8; // loads in flight before the first store
#pragma unroll 1
        for (unsigned band = first; band < end; band += together) {
            uint32_t counts[together];
#pragma unroll
            for (unsigned i = 0; i < together; i++)
                counts[i] = band + i < end ? tables.of_band(band + i)[digit] : 0;
#pragma unroll
            for (unsigned i = 0; i < together; position += counts[i++])
                if (band + i < end)
                    tables.of_band(band + i)[digit] = position;
        }
        __syncthreads();
    }

    // For each digit, how far its run goes. The table lies past both the counters and the sorted words.
    __device__ static uint32_t *shifts() { return Block::area() + (Block::items + 3) * block_threads(); }

    __device__ __forceinline__ void scatter_tiles(unsigned count, task_share share) const
    {
        uint32_t band_start = 0, earlier = 0;
        const auto load_position = [&](const cp_range &tile) {
            const digit_tables tables(params, tile);
            if (thread_index() < digits()) {
                band_start = tables.of_band(tile.number / params.band_tiles)[thread_index()];
                earlier = tables.of_tile(tile.number)[thread_index()];
            }
        };
        const auto order = [&](const cp_range &, const typename Block::sorter &sorter) {
            Word keys[Block::items];
            uint32_t words[Block::items];
            with_key<Word>(params, [&](auto key) {
                const opaque_shared rows(reinterpret_cast<const decltype(key) *>(Block::keys()) + sorter.first_label());
#pragma unroll
                for (int row = 0; row < static_cast<int>(Block::items); row++)
                    keys[row] = rows[32 * row];
            });
            to_digits(keys, words);
#pragma unroll
            for (unsigned row = 0; row < Block::items; row++)
                words[row] = words[row] << label_bits | (sorter.first_label() + 32 * row);
            sorter.sort_by_digit(
                words, digits(), [](uint32_t word) { return word >> label_bits; },
                [&] {
                    if (thread_index() < digits())
                        shifts()[thread_index()] = opaque(band_start) + earlier - sorter.start_of(thread_index());
                });
            ensure_stable(sorter);
        };
        for_each_tile<Block, false>(
            params, {params.tiles, count, &params.counters->levels[pass].tiles_drawn}, share,
            [&](const cp_range &) { return from(); }, load_position, order,
            [&](const cp_range &tile, const typename Block::sorter &sorter) {
                const auto target_of = [](unsigned position, uint32_t word) {
                    return position + shifts()[word >> label_bits];
                };
                tile_writer<Block, false, decltype(target_of)>{params,
                                                               params.keys[to()] != nullptr,
                                                               first_index_of(params, tile),
                                                               from(),
                                                               to(),
                                                               tile.begin - uint64_t{tile.number} * Block::length(),
                                                               target_of}
                    .write(sorter);
            });
    }

    __device__ __forceinline__ void fill_band(const cp_range &band) const
    {
        const uint64_t first = uint64_t{band.number} * params.band_tiles * Block::length(), last = first + band.length;
        if (thread_index() < digits()) {
            const uint64_t end =
                thread_index() + 1 < digits() ? digit_tables(params, band).lesser(0)[thread_index() + 1] : last;
            Block::area()[thread_index()] = static_cast<uint32_t>(min(max(end, first), last) - first);
        }
        __syncthreads();
        fill_bytes(params, band.begin, static_cast<unsigned>(band.length), Block::area());
        __syncthreads();
    }
};

template <class Block> __device__ __forceinline__ void sort_by_digits(const cp_sort_params &params)
{
    wait_for_previous_kernel();
    phases phase(*params.counters, Block::header().phase);
    const auto run_each = [&](unsigned tasks, auto work) {
        phase.run(tasks, [&](task_share share) {
#pragma unroll 1
            for (unsigned task = share.first; task < tasks; task += share.stride)
                work(task);
        });
    };
    const unsigned segments = count_oversized_segments(params);
    run_each(segments, [&](unsigned index) { digit_sort<Block>{params, 0}.list_segment(index); });
#pragma unroll 1
    for (unsigned pass = 0; pass < params.digit_passes; pass++) {
        const digit_sort<Block> sort = {params, pass};
        phase.wait();
        const unsigned tiles = params.counters->levels[0].tiles, bands = params.counters->levels[0].onchip;
        run_each(bands, [&](unsigned band) { sort.count_band(cp_range(params.onchip[band])); });
        phase.wait();
        if (sizeof(typename Block::word) == 4 && cp_writes_from_counts(&params)) {
            run_each(bands, [&](unsigned band) { sort.fill_band(params.onchip[band]); });
            break;
        }
        run_each(segments * sort.scans_of_segment(), [&](unsigned task) { sort.scan_bands(task); });
        phase.wait();
        phase.run(tiles, [&](task_share share) { sort.scatter_tiles(tiles, share); });
    }
    phases::finish(params);
}

} // namespace cp
