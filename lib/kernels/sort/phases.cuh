// Runs the phases of a persistent kernel one after another, with no launch between them. How many there are may depend
// on the data, which a launch from the host could not.
//
// A phase's tasks are dealt out to tickets, at most one for each block of the grid. Blocks draw tickets from one
// counter, and a phase starts once all earlier tickets are done. Unlike a grid-wide barrier, this needs no block to be
// resident but those that hold a ticket, so it cannot hang on a GPU that is shared.
#pragma once

#include "kernels/sort/lists.cuh"

namespace cp
{

// The block's tasks of a phase: `first`, and every `stride`-th after it.
struct task_share {
    unsigned first, stride;
};

// It is kept in shared memory, which leaves the registers to the phases' work.
struct phase_state {
    uint32_t ticket;     // the block's
    uint32_t begin, end; // of the tickets of the latest phase
};

struct phases {
    cp_sort_counters &counters;
    phase_state &state;

    __device__ __forceinline__ phases(cp_sort_counters &counters, phase_state &state) : counters(counters), state(state)
    {
        if (thread_index() == 0)
            state = {atomicAdd(&counters.tickets_drawn, 1), 0, 0};
    }

    // Afterwards the block sees all that the phases so far wrote.
    __device__ __forceinline__ void wait() const
    {
        if (thread_index() == 0) {
            while (load_acquiring(&counters.tickets_done) < state.end)
                spin_pause();
        }
        __syncthreads();
    }

    __device__ __forceinline__ static void finish(const cp_sort_params &params)
    {
        if (thread_index() == 0)
            fence_between_blocks(); // its additions to the counters must not land after their clearing
        retire_counters(params);
    }

    // Follows the constructor or wait().
    template <class Work> __device__ __forceinline__ void run(unsigned tasks, Work work)
    {
        if (thread_index() == 0) {
            state.begin = state.end;
            state.end += min(tasks, gridDim.x);
        }
        __syncthreads();
#pragma unroll 1
        while (state.ticket < state.end) {
            work(task_share{state.ticket - state.begin, state.end - state.begin});
            __syncthreads();
            if (thread_index() == 0) {
                const unsigned next = atomicAdd(&counters.tickets_drawn, 1);
                fence_between_blocks();
                atomicAdd(&counters.tickets_done, 1);
                state.ticket = next;
            }
            __syncthreads();
        }
    }
};

} // namespace cp
