// Where k is more than a block can rank, the candidates go to the workspace, for the sort. A block guesses a segment's
// limit from a sample, and all its parts are filtered by that. The guess has a wide margin on both sides. If it still
// passes too few keys, or more than there is room for, the block that finishes last does the whole segment again.
#pragma once

#include "kernels/topk/rank.cuh"
#include "kernels/topk/sample.cuh"
#include "kernels/topk/stream.cuh"
#include "kernels/topk/tasks.cuh"

namespace cp::topk
{

template <class Word> struct filter {
    const cp_topk_params &params;
    buffer<Word> &shared = buffer<Word>::get();
    const task &own = shared.task;

    __device__ const void *keys() const { return uniform_global(keys_from(params, params.keys, own.whole.begin)); }
    __device__ unsigned length() const { return uniform(own.whole.length); }
    __device__ uint64_t room_begin() const { return cp_topk_room_begin(&params, own.segment, own.whole.begin); }
    __device__ uint64_t room_end() const
    {
        return cp_topk_room_begin(&params, own.segment + 1, own.whole.begin + own.whole.length);
    }
    __device__ entry<Word> &listed_limit() const
    {
        return *reinterpret_cast<entry<Word> *>(params.limits + own.segment);
    }

    // Follows a barrier. A looser guess might not fit, so every attempt has the same margin.
    __device__ __forceinline__ entry<Word> guess(unsigned attempt) const
    {
        const entry<Word> none = no_limit<Word>(params, length());
        if (length() <= params.k)
            return none;
        const unsigned stride = (length() - 1) / shared.capacity() + 1;
        const unsigned rank = params.guesses_wrong && attempt < 2
                                  ? attempt * shared.capacity() + 1
                                  : safe_rank(static_cast<unsigned>(params.k), stride, params.margin);
        if (rank > shared.capacity())
            return none;
        draw_into_buffer<Word>(params, keys(), length(), shared.thread_entries, stride, thread_seed(attempt));
        __syncthreads();
        rank_first(params.order, shared.capacity(), rank, none, length());
        return thread_index() < 32 ? shared.entries()[rank - 1] : none;
    }

    // Empties the buffer into the segment's room. Follows a barrier, and ends with one.
    __device__ __forceinline__ void flush() const
    {
        const unsigned count = min(shared.claimed, shared.capacity());
        if (thread_index() == 0)
            shared.reserved = add_to_count(&params.ends[own.segment], count);
        __syncthreads();
        const uint64_t first = shared.reserved, end = least(first + count, room_end());
#pragma unroll 1
        for (uint64_t at = first + thread_index(); at < end; at += block_threads()) {
            const entry<Word> found = shared.entries()[at - first];
            if constexpr (sizeof(Word) == 4) {
                static_cast<entry<Word> *>(params.sorted.keys)[at] = found;
            } else {
                static_cast<Word *>(params.sorted.keys)[at] = found.ordinal;
                static_cast<uint32_t *>(params.sorted.indices)[at] = found.position;
            }
        }
        if (thread_index() == 0)
            shared.claimed = 0;
        __syncthreads();
    }

    __device__ __forceinline__ void collect(unsigned begin, unsigned end, entry<Word> limit) const
    {
        start_stream(params, keys(), begin, end, limit);
        cursor at;
#pragma unroll 1
        for (bool is_done = false; !is_done;) {
            is_done = fill_buffer<Word>(params, keys(), begin, end, at);
            flush();
        }
    }

    // Has a barrier.
    __device__ __forceinline__ bool has_succeeded() const
    {
        bool fits = false;
        if (thread_index() == 0) {
            const uint64_t end = add_to_count(&params.ends[own.segment], 0);
            fits = end <= room_end() && end - room_begin() >= least(params.k, own.whole.length);
        }
        return any_thread(fits);
    }

    __device__ __forceinline__ void run() const
    {
        bool is_part = params.work == CP_LISTED_PARTS;
        if (is_part && !uniform(own.parts))
            return;
#pragma unroll 1
        for (unsigned attempt = 0; true; attempt++) {
            if (!is_part && thread_index() == 0)
                params.begins[own.segment] = params.ends[own.segment] = room_begin();
            const entry<Word> limit = is_part ? listed_limit() : guess(attempt);
            if (uniform(own.length > params.longest)) {
                if (thread_index() == 0)
                    listed_limit() = limit;
                return list_parts<Word>(params);
            }
            collect(is_part ? uniform(own.begin) : 0, is_part ? uniform(own.begin + own.length) : length(), limit);
            if ((is_part && !uniform(arrives_last(arrivals(params, 0) + own.first, own.parts))) || has_succeeded())
                return;
            is_part = false;
        }
    }
};

template <class Word> __device__ __forceinline__ void filter_keys(const cp_topk_params &params)
{
    for_tasks<Word>(params, [&] { filter<Word>{params}.run(); });
}

} // namespace cp::topk
