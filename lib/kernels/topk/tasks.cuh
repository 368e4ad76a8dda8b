// Hands out segments to blocks. One that is too long for a block is listed in parts, for the next launch.
#pragma once

#include "kernels/last_block.cuh"
#include "kernels/topk/buffer.cuh"

namespace cp::topk
{

// Counts of the parts that have finished, for each of two levels of merges.
__device__ __forceinline__ uint32_t *arrivals(const cp_topk_params &params, unsigned level)
{
    return reinterpret_cast<uint32_t *>(params.counters + 1) + level * params.part_room;
}

__device__ __forceinline__ uint64_t count_tasks(const cp_topk_params &params)
{
    if (params.work == CP_PASSED_ON)
        return params.counters->passed_on;
    if (params.work == CP_LISTED_PARTS)
        return least<uint64_t>(params.counters->parts, params.part_room);
    return params.work == CP_ROW_PARTS ? params.part_room : params.segments.count;
}

// Starts the cache on a task's first keys, which then arrive while the block draws its sample.
__device__ __forceinline__ void prefetch_keys(const cp_topk_params &params, uint64_t begin, uint64_t length)
{
    prefetch_bytes(keys_from(params, params.keys, begin),
                   least<uint64_t>(length * params.key_bytes, params.prefetched_bytes));
}

// One thread calls this.
__device__ __forceinline__ task find_task(const cp_topk_params &params, uint64_t index)
{
    cp_topk_part part = {index, static_cast<uint32_t>(index), 1};
    if (params.work == CP_PASSED_ON) {
        part.segment = params.passed_on[index];
    } else if (params.work == CP_LISTED_PARTS) {
        part = params.parts[index];
    } else if (params.work == CP_ROW_PARTS) {
        const uint32_t row = static_cast<uint32_t>(index) / params.row_parts;
        part = {row, row * params.row_parts, params.row_parts};
    }
    const bounds whole = bounds_of(params, part.count ? live_segments(params) : 0, part.segment);
    task found = {
        part.segment, whole, 0, whole.length, part.count, part.first, static_cast<uint32_t>(index) - part.first, 0, 0};
    if (part.count > 1) {
        const uint64_t each = whole.length / part.count;
        const auto longer = static_cast<uint32_t>(whole.length - each * part.count);
        found.begin = found.number * each + min(found.number, longer);
        found.length = each + (found.number < longer);
    }
    if (found.length <= params.longest)
        prefetch_keys(params, whole.begin + found.begin, found.length);
    return found;
}

// Lists the parts of the block's segment. Only faulty offsets, which overlap, can fill the list. Has a barrier.
template <class Word> __device__ __forceinline__ void list_parts(const cp_topk_params &params)
{
    buffer<Word> &shared = buffer<Word>::get();
    const auto count = static_cast<uint32_t>((shared.task.length - 1) / params.part_length + 1);
    if (thread_index() == 0)
        shared.reserved = add_to_count(&params.counters->parts, count);
    __syncthreads();
    const uint64_t first = shared.reserved, end = least<uint64_t>(first + count, params.part_room);
#pragma unroll 1
    for (uint64_t index = first + thread_index(); index < end; index += block_threads())
        params.parts[index] = {shared.task.segment, static_cast<uint32_t>(first), end - first == count ? count : 0};
}

// Calls `work()` for each of the block's tasks, which is then in shared memory.
template <class Word, class Work> __device__ __forceinline__ void for_tasks(const cp_topk_params &params, Work work)
{
    buffer<Word> &shared = buffer<Word>::get();
    wait_for_previous_kernel();
    if (thread_index() == 0) {
        shared.tasks = count_tasks(params);
        shared.index = blockIdx.x;
    }
#pragma unroll 1
    for (;;) {
        bool has_task = false;
        if (thread_index() == 0 && shared.index < shared.tasks) {
            has_task = true;
            shared.task = find_task(params, shared.index);
            shared.index += gridDim.x;
        }
        if (!any_thread(has_task))
            break;
        work();
        __syncthreads();
    }
    if (params.is_last && arrives_last(&params.counters->retired, gridDim.x) && thread_index() == 0)
        params.counters->passed_on = params.counters->parts = 0;
}

// A short segment is one round of loads, so the block's next one is asked for while it ranks this one.
template <class Word> __device__ __forceinline__ void prefetch_next_task(const cp_topk_params &params)
{
    const buffer<Word> &shared = buffer<Word>::get();
    if (thread_index() == 0 && params.work == CP_EVERY_SEGMENT && shared.index < shared.tasks) {
        const bounds next = bounds_of(params, live_segments(params), shared.index);
        prefetch_keys(params, next.begin, next.length);
    }
}

} // namespace cp::topk
