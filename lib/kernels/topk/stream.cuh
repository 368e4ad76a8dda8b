// Reads keys once, and appends those that pass the block's limit to its buffer. This is the loop that has to keep up
// with memory, and it has no barrier: each warp takes its own tiles, and goes on until it is done or the buffer is
// full.
//
// Keys that tie with the limit pass up to the end of its vector. So the candidates are always a prefix of the stable
// order, and if there are k of them, they hold the first k.
#pragma once

#include "kernels/topk/buffer.cuh"
#include "kernels/topk/screen.cuh"

namespace cp::topk
{

// How far a thread has come.
struct cursor {
    unsigned tile = uniform(thread_index() / 32);
    uint32_t pending = all_lanes; // its keys in that tile that have not been appended
};

// The keys from `begin` to `end`, as whole vectors and a few loose keys at each end.
template <class Key> struct key_stream {
    using Word = bits_of<Key>;
    using screen = topk::screen<Key>;
    static constexpr unsigned vector_keys = screen::vector_keys, tile_vectors = 32 * screen::vectors;

    const cp_topk_params &params;
    const Key *keys;
    unsigned begin, end;

    __device__ unsigned first_whole() const
    {
        return begin +
               min(static_cast<unsigned>(-reinterpret_cast<uintptr_t>(keys + begin) % 16 / sizeof(Key)), end - begin);
    }
    __device__ unsigned whole_vectors() const { return (end - first_whole()) / vector_keys; }

    // Starts the buffer with the loose keys. The first warp calls this.
    __device__ __forceinline__ void take_loose(entry<Word> limit) const
    {
        const unsigned lane = lane_rank(), first = first_whole();
        const unsigned position = lane < 16 ? begin + lane : first + whole_vectors() * vector_keys + lane - 16;
        entry<Word> own = {position, 0};
        bool passes = position < (lane < 16 ? first : end);
        if (passes) {
            own.ordinal = ordinal(params.order, Word{keys[position]});
            passes = !limit.precedes(own);
        }
        const unsigned passing = __ballot_sync(all_lanes, passes);
        if (passes)
            buffer<Word>::entries()[__popc(passing & ((1U << lane) - 1))] = own;
        if (lane == 0)
            buffer<Word>::get().claimed = __popc(passing);
    }

    __device__ static unsigned offset_of(unsigned bit)
    {
        return screen::vector_of(bit) * 32 * vector_keys + screen::within_vector(bit);
    }

    // What a screen cannot tell: NaNs, and floats with skipped bits. `own` is the position of the thread's first key.
    __device__ __forceinline__ uint32_t test_ordinals(uint32_t present, unsigned own) const
    {
        const entry<Word> limit = buffer<Word>::get().limit;
        uint32_t passed = 0;
#pragma unroll 1
        while (present) {
            const unsigned bit = bit_width(present) - 1, position = own + offset_of(bit);
            present ^= 1U << bit;
            if (!limit.precedes({position - screen::within_vector(bit), ordinal(params.order, Word{keys[position]})}))
                passed |= 1U << bit;
        }
        return passed;
    }

    // Returns the keys for which there was no room. Registers cannot be indexed, so the keys come from L1 again.
    __device__ __forceinline__ uint32_t append(uint32_t passed, unsigned own) const
    {
        const unsigned count = __popc(passed), upto = scan_lanes(count, cudaprims::sum{});
        const unsigned before = lane_rank() == 31 ? atomicAdd(&buffer<Word>::get().claimed, upto) : 0;
        const unsigned first = shuffle(before, 31) + upto - count;
        const unsigned last = min(first + count, buffer<Word>::capacity());
        const opaque_shared<entry<Word>> entries(buffer<Word>::entries());
        const auto append_by = [&](const cudaprims_key_order &order) {
#pragma unroll 1
            for (unsigned slot = first; slot < last; slot++) {
                const unsigned bit = bit_width(passed) - 1, position = own + offset_of(bit);
                passed ^= 1U << bit;
                entries[slot] = {position, ordinal(order, Word{keys[position]})};
            }
        };
        if (sizeof(Key) > 1 && params.order.infinity) // a loop for each kind of key has no branch in it
            append_by(params.order);
        else
            append_by({params.order.sign, 0, params.order.mask, params.order.invert, 0});
        return passed;
    }

    // Returns whether the warp is done.
    __device__ __forceinline__ bool run(cursor &at) const
    {
        const cudaprims_key_order &order = params.order;
        const entry<Word> limit = buffer<Word>::get().limit;
        const unsigned first = first_whole(), count = whole_vectors(), warps = block_threads() / 32;
        const auto *vectors = opaque_global(reinterpret_cast<const vector *>(keys + first));
        const screen with_ties = screen::up_to(order, limit.ordinal), without = screen::below(order, limit.ordinal);
        const unsigned tying_vectors = limit.position < first ? 0 : (limit.position - first) / vector_keys + 1;
#pragma unroll 1
        for (; at.tile * tile_vectors < count; at.tile += warps, at.pending = all_lanes) {
            const unsigned top = at.tile * tile_vectors, own = top + lane_rank();
            Word words[screen::words];
            uint32_t present = at.pending;
            const auto load = [&](auto address_of) {
#pragma unroll
                for (unsigned i = 0; i < screen::vectors; i++) {
                    const vector loaded = load_global(address_of(i));
                    memcpy(words + i * screen::vector_words, &loaded, sizeof loaded);
                }
            };
            if (top + tile_vectors <= count) {
                load([first = vectors + own](unsigned i) { return first + 32 * i; });
            } else {
                load([&](unsigned i) { return vectors + min(own + 32 * i, count - 1); });
                present &= screen::bits_of_vectors((count + 31 - min(own, count)) / 32);
            }
            const unsigned ahead = top + params.prefetched_bytes / 16;
            if (lane_rank() == 0 && ahead < count)
                prefetch(vectors + ahead, min(count - ahead, tile_vectors));

            uint32_t passed = 0;
#pragma unroll
            for (unsigned i = 0; i < screen::vectors; i++) {
                const screen chosen = own + 32 * i < tying_vectors ? with_ties : without;
#pragma unroll
                for (unsigned j = i * screen::vector_words; j < (i + 1) * screen::vector_words; j++)
                    passed = chosen.test(passed, j, words[j]);
            }
            passed &= present;
            if (sizeof(Key) > 1 && order.infinity && (screen::has_nan(order, words) | !params.has_all_bits))
                passed = test_ordinals(present & screen::bits_of_vectors(screen::vectors), first + own * vector_keys);
            if (!__any_sync(all_lanes, passed))
                continue;
            at.pending = append(passed, first + own * vector_keys);
            if (__any_sync(all_lanes, at.pending))
                return false;
        }
        return true;
    }
};

// Sets the block's limit, and starts its buffer afresh. The first warp's `limit` counts, which may be read from the
// buffer. Ends with a barrier.
template <class Word>
__device__ __forceinline__ void start_stream(const cp_topk_params &params, const void *keys, unsigned begin,
                                             unsigned end, entry<Word> limit)
{
    if (thread_index() < 32) {
        __syncwarp();
        if (thread_index() == 0)
            buffer<Word>::get().limit = limit;
        with_key<Word>(params, [&](auto key) {
            using Key = decltype(key);
            key_stream<Key>{params, static_cast<const Key *>(keys), begin, end}.take_loose(limit);
        });
    }
    __syncthreads();
}

// Goes on until the buffer is full, or returns true if all keys have been read. Ends with a barrier.
template <class Word>
__device__ __forceinline__ bool fill_buffer(const cp_topk_params &params, const void *keys, unsigned begin,
                                            unsigned end, cursor &at)
{
    bool is_done = false;
    with_key<Word>(params, [&](auto key) {
        using Key = decltype(key);
        is_done = key_stream<Key>{params, static_cast<const Key *>(keys), begin, end}.run(at);
    });
    return !any_thread(!is_done);
}

} // namespace cp::topk
