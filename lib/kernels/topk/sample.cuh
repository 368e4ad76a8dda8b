// A stratified random sample, from which a block guesses a limit that a few more than k keys will pass.
//
// The keys are cut into equal strata, and one is drawn from each. The draws are seeded from the clock, so no keys can
// be arranged against them; the seed changes the time, and never the result. Entries do not tie, so equal keys need no
// special case.
#pragma once

#include "kernels/topk/buffer.cuh"

namespace cp::topk
{

__device__ __forceinline__ uint32_t thread_seed(unsigned attempt)
{
    uint32_t random = (clock_seed() + thread_index() + CP_TOPK_BLOCK * attempt + 1) * 0x9e3779b1U;
    random = (random ^ random >> 15) * 0x85ebca6bU;
    return random ^ random >> 13;
}

// Calls `use(row, ordinal)` with the key at each `position_of(row)`, for `rows` rounded up to a multiple of four, whose
// loads are in flight together.
template <class Word, class Position, class Use>
__device__ __forceinline__ void draw_rows(const cp_topk_params &params, const void *keys, unsigned rows,
                                          Position position_of, Use use)
{
    constexpr unsigned fours = buffer<Word>::thread_entries / 4;
    Word drawn[fours][4];
#pragma unroll
    for (unsigned four = 0; four < fours; four++) {
        zero_once(drawn[four]);
        if (four == 0 || 4 * four < rows)
            with_key<Word>(params, [&](auto key) {
#pragma unroll
                for (unsigned i = 0; i < 4; i++)
                    drawn[four][i] = static_cast<const decltype(key) *>(keys)[position_of(4 * four + i)];
            });
    }
#pragma unroll
    for (unsigned four = 0; four < fours; four++) {
        if (four > 0 && 4 * four >= rows)
            break;
        to_ordinals(params.order, drawn[four]);
#pragma unroll
        for (unsigned i = 0; i < 4; i++)
            use(4 * four + i, drawn[four][i]);
    }
}

// Puts one of each `stride` keys in the buffer, `rows` for each thread. A draw past the end comes after every key.
template <class Word>
__device__ __forceinline__ void draw_into_buffer(const cp_topk_params &params, const void *keys, unsigned length,
                                                 unsigned rows, unsigned stride, uint32_t random)
{
    const unsigned thread = thread_index(), threads = block_threads();
    const auto position_of = [&](unsigned row) {
        return (row * threads + thread) * stride + __umulhi(random * (2 * row * 0x2c9277b5U + 1), stride);
    };
    draw_rows<Word>(
        params, keys, rows, [&](unsigned row) { return min(position_of(row), length - 1); },
        [&](unsigned row, Word drawn) {
            const unsigned position = position_of(row);
            buffer<Word>::entries()[row * threads + thread] = {
                position, position < length ? drawn : static_cast<Word>(params.order.mask)};
        });
}

// The best of `size` neighbours from the thread's stratum of `stride` such clusters. They cost one sector together. If
// neighbours are alike, that can only loosen the guess.
template <class Word>
__device__ __forceinline__ Word draw_cluster(const cp_topk_params &params, const void *keys, unsigned length,
                                             unsigned size, unsigned stride, uint32_t random)
{
    const unsigned first = (thread_index() * stride + __umulhi(random, stride)) * size;
    const unsigned last = min(first + size, length) - 1;
    const auto worst = static_cast<Word>(params.order.mask);
    Word best = worst;
    draw_rows<Word>(
        params, keys, size, [&](unsigned row) { return min(first + row, last); },
        [&](unsigned /* row */, Word drawn) { best = least(best, drawn); });
    return first < length ? best : worst;
}

// Lowers a bound on the threads' values by bisection, until just `rank` of them, or a few more, are within it. `within`
// is how many are, before and after. The barrier itself counts them, so a step takes no shared memory.
template <class Value> __device__ __forceinline__ Value tighten(Value own, Value bound, unsigned rank, unsigned &within)
{
    const unsigned enough = rank + rank / 16;
#pragma unroll 1
    for (Value low = 0; low < bound && within > enough;) {
        const Value middle = low + (bound - low) / 2;
        const unsigned count = uniform(__syncthreads_count(own <= middle));
        low = count < rank ? middle + 1 : low;
        bound = count < rank ? bound : middle;
        within = count < rank ? within : count;
    }
    return bound;
}

// A limit that `rank` of the threads' draws pass. Each thread has the next `stratum` keys, so ties go by thread.
template <class Word>
__device__ __forceinline__ entry<Word> limit_of_draws(entry<Word> loosest, Word own, unsigned rank, unsigned stratum)
{
    unsigned within = block_threads();
    const Word bound = tighten(own, loosest.ordinal, rank, within);
    const unsigned turn = own < bound ? 0 : own == bound ? thread_index() : ~0U;
    return {min((tighten(turn, block_threads() - 1, rank, within) + 1) * stratum - 1, loosest.position), bound};
}

// A square root that is up to 6% too great: it halves the exponent, and takes the mantissa along.
__device__ __forceinline__ float rough_root(float value)
{
    return __uint_as_float((__float_as_uint(value) + __float_as_uint(1.0F)) / 2);
}

// The rank, in a sample of one key in `stride`, that is unlikely to come before the k-th key. The number of draws among
// the first k varies no more than a Poisson variable, and this is its quantile at `margin` standard deviations, with
// the Cornish-Fisher term for skewness.
__device__ __forceinline__ unsigned safe_rank(unsigned k, unsigned stride, float margin)
{
    const float mean = __fdividef(static_cast<float>(k), static_cast<float>(stride));
    return static_cast<unsigned>(mean + margin * (rough_root(mean) + margin * (1.0F / 6)) + 1.5F);
}

} // namespace cp::topk
