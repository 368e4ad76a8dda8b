// Top-k by a block, with one read of the keys. A sample suggests a limit, the keys that pass it are gathered in shared
// memory, and those are ranked. If they fill the buffer, its k-th entry becomes the limit. If fewer than k pass, the
// block tries again with a looser one, and at last with none. Keys that fit in the buffer are ranked straight away.
//
// Each part of a long segment leaves its first k in the workspace. These lie side by side in the order of the parts, so
// the block that finishes last merges them simply by taking their top-k in turn.
#pragma once

#include "kernels/topk/rank.cuh"
#include "kernels/topk/sample.cuh"
#include "kernels/topk/stream.cuh"
#include "kernels/topk/tasks.cuh"

namespace cp::topk
{

// The keys in a thread's cluster. More make a closer guess, but in sorted keys so many times k pass it, and those
// should fit in the buffer. Nor should most clusters hold one of the first k.
template <class Word> __device__ __forceinline__ unsigned cluster_keys(unsigned length, unsigned k)
{
    const unsigned most = min(buffer<Word>::capacity(), length / 4);
    unsigned keys = buffer<Word>::thread_entries;
    while (keys > 1 && keys * k > most)
        keys /= 2;
    return keys;
}

// A limit that k keys very likely pass. Each failure doubles its rank. Follows a barrier.
template <class Word>
__device__ __forceinline__ entry<Word> guess_limit(const cp_topk_params &params, const void *keys, unsigned length,
                                                   unsigned k)
{
    const unsigned threads = block_threads(), attempt = uniform(buffer<Word>::get().task.failures);
    const unsigned size = cluster_keys<Word>(length, k);
    const unsigned stride = ((length - 1) >> (bit_width(size * threads) - 1)) + 1;
    const unsigned rank =
        params.guesses_wrong && attempt == 0 ? 1 : min(safe_rank(k, stride, params.margin), k) << attempt;
    const Word drawn = draw_cluster<Word>(params, keys, length, size, stride, thread_seed(attempt));
    return limit_of_draws(no_limit<Word>(params, length), drawn, rank, size * stride);
}

// Leaves the first k of `length` keys in the buffer, in order; k is from 1 to `length`. Follows a barrier, and ends
// with one. The ranking is the bulk of the code, so a single copy of it serves every step.
template <class Word>
__device__ __forceinline__ void select_first(const cp_topk_params &params, const void *keys, unsigned length,
                                             unsigned k)
{
    buffer<Word> &shared = buffer<Word>::get();
    constexpr unsigned unstarted = ~0U;
    cursor at = {unstarted};
#pragma unroll 1
    for (;;) {
        // Otherwise the compiler keeps all that it derives from `length` through the ranking, and spills it.
        length = uniform(opaque(length));
        unsigned count = length;
        entry<Word> limit = no_limit<Word>(params, length);
        bool is_done = true;
        if (length <= shared.capacity()) {
            draw_into_buffer<Word>(params, keys, length, ((length - 1) >> (bit_width(block_threads()) - 1)) + 1, 1, 0);
            __syncthreads();
        } else {
            if (uniform(at.tile) == unstarted) {
                at = {};
                start_stream(params, keys, 0, length, guess_limit<Word>(params, keys, length, k));
            }
            is_done = fill_buffer<Word>(params, keys, 0, length, at);
            count = min(uniform(shared.claimed), shared.capacity());
            limit = shared.limit;
            if (count < k) {
                at.tile = unstarted;
                if (thread_index() == 0)
                    shared.task.failures++;
                __syncthreads();
                continue;
            }
        }
        if (is_done)
            prefetch_next_task<Word>(params);
        rank_first(params.order, count, k, limit, length);
        if (is_done)
            return;
        if (thread_index() == 0) {
            shared.limit = shared.entries()[k - 1];
            shared.claimed = k;
        }
        __syncthreads();
    }
}

// One selection of a task: from its part of the input, or from the results of other parts.
struct selection {
    const void *keys;
    const uint64_t *indices; // of those results; NULL for the input
    uint64_t first_index;    // of the input
    unsigned length;
    // Where the results go: for a merge of `level` 0 or 1, or else to the output.
    unsigned level;
    uint64_t row;
    // A merge is for the last to arrive of those that write its `rows`.
    uint32_t *arrived;
    unsigned rows;

    static constexpr unsigned output = 2;
};

// The first of the rows that a segment has at a level. At level 1 it needs one for every `fan_in` parts or fewer, and
// has over `fan_in` parts, so twice its share is enough.
__device__ __forceinline__ unsigned first_row(const cp_topk_params &params, const task &own, unsigned level)
{
    return level ? 2 * own.first / params.fan_in : own.first;
}

__device__ __forceinline__ selection of_input(const cp_topk_params &params, const task &own)
{
    return {keys_from(params, params.keys, own.whole.begin + own.begin),
            nullptr,
            first_index(params, own.whole.begin) + own.begin,
            static_cast<unsigned>(own.length),
            own.parts > 1 ? 0 : selection::output,
            own.parts > 1 ? own.first + own.number : own.segment,
            nullptr,
            0};
}

// The merge that takes the row which a task has written at `level`.
__device__ __forceinline__ selection of_results(const cp_topk_params &params, const task &own, unsigned level)
{
    const unsigned groups = (own.parts - 1) / params.fan_in + 1, group = own.number / params.fan_in;
    const unsigned skipped = level ? 0 : group * params.fan_in, first = first_row(params, own, level) + skipped;
    const bool is_final = level || groups == 1;
    const cp_topk_rows &from = params.of_parts[level];
    const unsigned rows = level ? groups : min(own.parts - skipped, params.fan_in);
    return {keys_from(params, from.keys, first * params.k),
            static_cast<const uint64_t *>(from.indices) + first * params.k,
            0,
            rows * static_cast<unsigned>(params.k),
            is_final ? selection::output : 1,
            is_final ? own.segment : first_row(params, own, 1) + group,
            arrivals(params, level) + first,
            rows};
}

// Keys and indices have a loop each, which settles their sizes once.
template <class Word>
__device__ __forceinline__ void write_row(const cp_topk_params &params, const selection &chosen, unsigned count)
{
    const bool is_output = chosen.level == selection::output;
    const cp_topk_rows rows = is_output ? params.out : params.of_parts[chosen.level];
    const unsigned index_bytes = is_output ? params.index_bytes : 8, thread = thread_index(), threads = block_threads();
    const uint64_t first = chosen.row * params.k;
    const opaque_shared<entry<Word>> entries(buffer<Word>::entries());
    const auto write = [&](void *array, auto unit, auto result_of) {
        auto *row = opaque_global(static_cast<decltype(unit) *>(array) + first);
#pragma unroll 1
        for (unsigned column = thread; column < count; column += threads)
            row[column] = static_cast<decltype(unit)>(result_of(entries[column]));
    };
    if (rows.keys)
        with_key<Word>(params, [&](auto key) {
            write(rows.keys, key, [&](entry<Word> found) { return key_of(params, chosen.keys, found); });
        });
    if (rows.indices)
        with_unit<2, 8>(index_bytes, [&](auto index) {
            write(rows.indices, index, [&](entry<Word> found) {
                return chosen.indices ? chosen.indices[found.position] : chosen.first_index + found.position;
            });
        });
#pragma unroll 1
    for (uint64_t column = count + thread; column < params.k; column += threads)
        write_result<Word>(params, rows, index_bytes, first + column, params.identity, no_index);
}

template <class Word> __device__ __forceinline__ void select_by_threshold(const cp_topk_params &params)
{
    for_tasks<Word>(params, [&] {
        task &own = buffer<Word>::get().task;
        if (!uniform(own.whole.has_row))
            return;
        if (uniform(own.length > params.longest))
            return list_parts<Word>(params);
        const auto current = [&] {
            return own.merges ? of_results(params, own, own.merges - 1) : of_input(params, own);
        };
#pragma unroll 1
        for (;;) {
            selection chosen = current();
            if (uniform(own.merges) && !uniform(arrives_last(chosen.arrived, chosen.rows)))
                return;
            const unsigned length = uniform(chosen.length), k = least<uint64_t>(params.k, length);
            if (k)
                select_first<Word>(params, uniform_global(chosen.keys), length, k);
            chosen = current(); // worked out again, so that it takes no registers during the selection
            write_row<Word>(params, chosen, k);
            if (uniform(chosen.level) == selection::output)
                return;
            __syncthreads();
            if (thread_index() == 0) {
                own.merges++;
                own.failures = 0;
            }
            __syncthreads();
        }
    });
}

} // namespace cp::topk
