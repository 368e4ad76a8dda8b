// Correctly rounded sums by a superaccumulator: a fixed-point number as wide as the whole range of floats, in which
// addition is exact. The speed is the same whatever the exponents. A block adds significands, 16 bits at a time, to a
// table in shared memory that has a row for every 8 bits of the exponent's range. Each lane has a column, so the
// atomic additions never meet in a bank.
#pragma once

#include "kernels/fold/whole.cuh"

namespace cp::fold
{

template <class Bits> struct exact_table {
    static constexpr bool is_f64 = sizeof(Bits) == 8;
    static constexpr unsigned fraction_bits = is_f64 ? 52 : 23;
    static constexpr unsigned digits = sizeof(Bits) / 2;
    static constexpr unsigned rows = (is_f64 ? 2048 : 256) / 8 + 2 * (digits - 1);
    static constexpr unsigned lowest_position = is_f64 ? 0 : 1074 - 149; // of the least subnormal, in cp_exact_sum
    static constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
    static constexpr Bits infinity = (sign - 1) >> fraction_bits << fraction_bits;

    uint32_t cells[rows][32]; // signed; a block has too few items to overflow one
    cp_exact_sum sum;
    bool is_last;

    __device__ static Bits item(const batch &items, unsigned index)
    {
        if constexpr (is_f64)
            return items.pair(index);
        else
            return items.words[index];
    }

    // An infinity or NaN adds nonsense, which `seen` then overrides.
    __device__ void add(Bits bits)
    {
        using Signed = std::make_signed_t<Bits>;
        const Bits magnitude = bits & ~sign;
        const unsigned position = greatest<unsigned>(magnitude >> fraction_bits, 1) - 1;
        const Bits scaled = (magnitude - (Bits{position} << fraction_bits)) << position % 8;
        const Signed value = static_cast<Signed>(bits & sign ? 0 - scaled : scaled);
        uint32_t *cell = &cells[position / 8][threadIdx.x % 32];
#pragma unroll
        for (unsigned i = 0; i < digits; i++) {
            const auto digit = static_cast<uint32_t>(value >> 16 * i);
            atomicAdd(cell + 2 * 32 * i, i + 1 < digits ? digit & 0xffff : digit);
        }
    }

    __device__ static uint32_t kind_of(Bits bits)
    {
        if ((bits & ~sign) > infinity)
            return CP_EXACT_NAN;
        if ((bits & ~sign) == infinity)
            return bits & sign ? CP_EXACT_MINUS_INFINITY : CP_EXACT_PLUS_INFINITY;
        return bits == sign ? CP_EXACT_MINUS_ZERO : CP_EXACT_OTHER;
    }

    // Returns the CP_EXACT_ flags of the items.
    __device__ uint32_t add(const batch &items)
    {
        constexpr unsigned count = 4 * batch_words / sizeof(Bits);
        uint32_t largest = 0;
#pragma unroll
        for (unsigned i = 0; i < count; i++) {
            add(item(items, i));
            largest = greatest(largest, items.words[is_f64 ? 2 * i + 1 : i] << 1);
        }
        if (largest != 0 && largest < static_cast<uint32_t>(infinity >> (8 * sizeof(Bits) - 32) << 1))
            return CP_EXACT_OTHER;
        uint32_t seen = 0;
#pragma unroll
        for (unsigned i = 0; i < count; i++)
            seen |= kind_of(item(items, i));
        return seen;
    }

    __device__ void add_row_to_sum(unsigned row)
    {
        int64_t total = 0;
        for (unsigned i = 0; i < 32; i++)
            total += static_cast<int32_t>(cells[row][(i + row) % 32]);
        const cp_exact_term term = cp_exact_term_scaled(magnitude(total), lowest_position + 8 * row, total < 0);
        for (unsigned i = 0; i < CP_EXACT_PIECES; i++)
            if (term.pieces[i])
                atomicAdd(word(sum, term.first + i), static_cast<unsigned long long>(term.pieces[i]));
    }

    // The limbs, and then `seen`.
    __device__ static unsigned long long *word(cp_exact_sum &of, unsigned index)
    {
        return reinterpret_cast<unsigned long long *>(&of) + index;
    }
};

// Adds the block's sum to that of all blocks. Returns true in the last to do so, which then has the whole.
template <class Table> __device__ __forceinline__ bool add_across_blocks(Table &table, cp_exact_grid_sum &across_blocks)
{
    const unsigned index = threadIdx.x;
    const unsigned long long own = index <= CP_EXACT_LIMBS ? *Table::word(table.sum, index) : 0;
    if (own && index < CP_EXACT_LIMBS)
        atomicAdd(Table::word(across_blocks.sum, index), own);
    else if (own)
        atomicOr(Table::word(across_blocks.sum, index), own);
    __threadfence();
    __syncthreads();
    if (index == 0)
        table.is_last = atomicInc(&across_blocks.arrivals, gridDim.x - 1) == gridDim.x - 1;
    __syncthreads();
    if (!table.is_last)
        return false;
    __threadfence();
    if (index <= CP_EXACT_LIMBS)
        *Table::word(table.sum, index) = atomicExch(Table::word(across_blocks.sum, index), 0ULL);
    return true;
}

// With a `partial`, the sum starts from it, and goes to the sink's results if there are any, else back to it.
template <class Bits> __device__ __forceinline__ void sum_exactly(const cp_whole_params &params)
{
    wait_for_previous_kernel();
    using Table = exact_table<Bits>;
    static_assert(Table::rows <= CP_WHOLE_THREADS && 2 * CP_EXACT_BLOCK_ITEMS / 32 <= 1 << 15);
    Table &table = static_shared<Table>();
    const unsigned index = threadIdx.x;
    for (unsigned i = index; i < Table::rows * 32; i += CP_WHOLE_THREADS)
        table.cells[i / 32][i % 32] = 0;
    if (index <= CP_EXACT_LIMBS)
        *Table::word(table.sum, index) =
            params.partial && blockIdx.x == 0 ? *Table::word(params.partial->exact, index) : 0;
    __syncthreads();

    const batch_reader input(params.source);
    uint32_t seen = 0;
    input.for_each_batch([&](uint32_t batch_index) {
        batch items = input.read(batch_index, [&] { return params.filler; });
        items.map_floats<sizeof(Bits)>(params.source.map.keep, 0);
        seen |= table.add(items);
    });
    seen = warp_or(seen);
    if (index % 32 == 0 && seen)
        atomicOr(Table::word(table.sum, CP_EXACT_LIMBS), static_cast<unsigned long long>(seen));
    __syncthreads();
    if (index < Table::rows)
        table.add_row_to_sum(index);
    __syncthreads();
    if (gridDim.x > 1 && !add_across_blocks(table, *static_cast<cp_exact_grid_sum *>(params.across_blocks)))
        return;
    __syncthreads();

    const cp_sink &sink = params.sink;
    if (index != 0)
        return;
    if (sink.results) {
        if (sink.has_init)
            cp_exact_add(&table.sum, start_of(sink).f64);
        cp_bits_store(sink.results, sink.size, 0, cp_exact_round_in_place(&table.sum, sink.type));
    } else {
        cp_exact_normalise(&table.sum);
        params.partial->exact = table.sum;
    }
}

} // namespace cp::fold
