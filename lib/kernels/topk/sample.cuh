// A stratified random sample, from which a block guesses a limit that a few more than k keys will pass.
//
// The keys are cut into equal strata, and one is drawn from each. The draws are seeded from the clock, so no keys can
// be arranged against them; the seed changes the time, and never the result. Entries do not tie, so equal keys need no
// special case.
#pragma once

#include "kernels/topk/buffer.cuh"

namespace cp::topk
{

// Each thread draws `rows` keys, and each key is drawn with a chance of one in `stride`.
struct strata {
    unsigned rows;
    unsigned stride;  // with 1, the sample is the keys themselves
    unsigned attempt; // part of the seed
};

// Puts the draws in the buffer; one past the end comes after every key. With `in_clusters`, a thread draws neighbours,
// which cost one sector together, and keeps only the best. If neighbours are alike, that can only loosen the guess.
template <class Word>
__device__ __forceinline__ void draw_into_buffer(const cp_topk_params &params, const void *keys, unsigned length,
                                                 strata from, bool in_clusters)
{
    constexpr unsigned most_rows = buffer<Word>::thread_entries;
    const unsigned thread = thread_index(), threads = block_threads();
    uint32_t random = (clock_seed() + thread + CP_TOPK_BLOCK * from.attempt + 1) * 0x9e3779b1U;
    random = (random ^ random >> 15) * 0x85ebca6bU;
    random ^= random >> 13;
    const unsigned cluster = (thread * from.stride + __umulhi(random, from.stride)) * from.rows;
    unsigned positions[most_rows];
    Word drawn[most_rows];
    zero_once(positions);
    zero_once(drawn);
    // Rows go in fours, which takes fewer branches. Those that are not wanted repeat the last key.
    const auto for_fours = [&](auto body) {
#pragma unroll
        for (unsigned top = 0; top < most_rows; top += 4)
            if (top == 0 || top < from.rows)
                body(top);
    };
    for_fours([&](unsigned top) {
#pragma unroll
        for (unsigned row = top; row < top + 4; row++) {
            random = random * 0x2c9277b5U + 0xac564b05U;
            const unsigned apart = (row * threads + thread) * from.stride + __umulhi(random, from.stride);
            positions[row] = row >= from.rows ? ~0U : in_clusters ? cluster + row : apart;
        }
        with_key<Word>(params, [&](auto key) {
#pragma unroll
            for (unsigned row = top; row < top + 4; row++)
                drawn[row] = static_cast<const decltype(key) *>(keys)[min(positions[row], length - 1)];
        });
    });
    entry<Word> best = {positions[0], static_cast<Word>(params.order.mask)};
    for_fours([&](unsigned top) {
        Word ordinals[4] = {drawn[top], drawn[top + 1], drawn[top + 2], drawn[top + 3]};
        to_ordinals(params.order, ordinals);
#pragma unroll
        for (unsigned row = top; row < top + 4; row++) {
            const entry<Word> own = {positions[row], positions[row] < length ? ordinals[row - top]
                                                                             : static_cast<Word>(params.order.mask)};
            best = own.ordinal < best.ordinal ? own : best;
            if (!in_clusters)
                buffer<Word>::entries()[row * threads + thread] = own;
        }
    });
    if (in_clusters)
        buffer<Word>::entries()[thread] = best;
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
