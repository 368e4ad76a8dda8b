// The loop in which a block of the sample sort or the digit sort takes one tile or on-chip range after another.
#pragma once

#include "kernels/sort/tile_loader.cuh"
#include "kernels/sort/tile_writer.cuh"

namespace cp
{

// A list of ranges that fit on chip. A block takes the first three of its share, and then draws each next one.
struct range_list {
    const cp_range *ranges;
    unsigned count;
    uint32_t *drawn;
};

// For each range that the block takes, `begin(range)` may start more copies, `order(range, sorter)` leaves its words
// sorted, and `write(range, sorter)` follows.
//
// The loop is a software pipeline. While a range's items arrive, so do the next one's runs and the description of the
// one after that. They all wait in shared memory, which leaves the registers to `order`.
template <class Block, bool Widened, class Source, class Begin, class Order, class Write>
__device__ __forceinline__ void for_each_tile(const cp_sort_params &params, const range_list &list, task_share share,
                                              Source source_of, Begin begin, Order order, Write write)
{
    tile_header &header = Block::header();
    const auto fetch = [&](unsigned index, unsigned slot) {
        if (index >= header.list_length) {
            header.tasks[slot].length = header.tasks[slot].end_run = 0;
            return;
        }
#pragma unroll
        for (unsigned i = 0; i < sizeof(cp_range) / sizeof(vector); i++)
            start_copy(opaque_shared<vector>(reinterpret_cast<vector *>(header.tasks + slot)), i,
                       reinterpret_cast<const vector *>(list.ranges + index) + i);
    };
    const auto own_run = [](const cp_range &range) {
        return run(range, range.first_run + run_sharing(range).number());
    };
    if (share.first >= list.count)
        return;
    if (thread_index() == 0) {
        header.list_length = list.count;
        header.next_task = share.first + 2 * share.stride;
        header.first_drawn = 3 * share.stride;
        fetch(share.first, 0);
        fetch(share.first + share.stride, 1);
    }
    await_copies();
    __syncthreads();
    header.runs[thread_index()] = own_run(header.tasks[0]).pack();
#pragma unroll 1
    for (unsigned slot = 0;; slot = (slot + 1) % 3) {
        const cp_range &range = header.tasks[slot], &following = header.tasks[(slot + 1) % 3];
        const run_sharing sharing(range);
        tile_loader<Block, Widened>{params, range, source_of(range)}.start(
            run(sharing.sharer() ? 0 : header.runs[thread_index()]), sharing.number());
        const run next_run = own_run(following);
        begin(range);
        if (thread_index() == 0 && following.length) {
            fetch(header.next_task, (slot + 2) % 3);
            if (header.next_task < header.list_length)
                header.next_task = header.first_drawn + atomicAdd(list.drawn, 1);
        }
        header.runs[thread_index()] = next_run.pack();
        await_copies();
        __syncthreads();
        Block::with_sorter(static_cast<unsigned>(range.length), [&](const typename Block::sorter &sorter) {
            order(range, sorter);
            if (following.length)
                prefetch_run(params, following, run(header.runs[thread_index()]), source_of(following));
            write(range, sorter);
        });
        if (!following.length)
            return;
    }
}

} // namespace cp
