// Top-k of short segments, by tournament selection. A few lanes share a segment, and each keeps its ordinals in shared
// memory, in chunks, with the least of each chunk. A round finds the least of all, and strikes it out, so that one
// chunk has to be looked at again. The k rounds yield the results in order, and their work hardly depends on what the
// keys are.
#pragma once

#include "kernels/topk/screen.cuh"

namespace cp::topk
{

// A lane's shared memory, which no other lane touches. Its vectors lie 32 apart, so there are no bank conflicts.
template <class Word> struct lane_stage {
    static constexpr unsigned vector_words = 16 / sizeof(Word), chunk_words = CP_LANE_CHUNK_BYTES / sizeof(Word);
    static constexpr Word absent = ~Word{0};

    opaque_shared<Word> own;

    // How far word i of a chunk, or minimum i, lies from the first. For 32-bit words and i below 8, the product and
    // the mask give i / 4 * 128 + i % 4.
    __device__ static unsigned offset(unsigned i)
    {
        return vector_words == 4 ? i * 33 & 0x83 : i / vector_words * 32 * vector_words + i % vector_words;
    }
    __device__ opaque_shared<Word> minima() const { return own; }
    __device__ opaque_shared<Word> chunk(unsigned index) const
    {
        return own + 32 * (CP_LANE_CHUNKS + index * chunk_words);
    }
    __device__ Word &minimum(unsigned index) const { return own[offset(index)]; }

    template <unsigned Count>
    __device__ __forceinline__ static void load(Word (&words)[Count], opaque_shared<Word> from)
    {
#pragma unroll
        for (unsigned i = 0; i < Count; i += vector_words) {
            const vector loaded = reinterpret_cast<const vector &>(from[32 * i]);
            memcpy(words + i, &loaded, sizeof loaded);
        }
    }

    template <unsigned Count>
    __device__ __forceinline__ static void store(opaque_shared<Word> to, const Word (&words)[Count])
    {
#pragma unroll
        for (unsigned i = 0; i < Count; i += vector_words) {
            vector stored;
            memcpy(&stored, words + i, sizeof stored);
            reinterpret_cast<vector &>(to[32 * i]) = stored;
        }
    }
};

// A chain, not a tree: from sm_90 on, one instruction finds the least of three words.
template <class Word, unsigned Count> __device__ __forceinline__ Word least_of(const Word (&words)[Count])
{
    Word found = words[0];
#pragma unroll
    for (unsigned i = 1; i < Count; i++)
        found = least(found, words[i]);
    return found;
}

// The first of the words that equals `wanted`; one does.
template <class Word, unsigned Count>
__device__ __forceinline__ unsigned first_equal(const Word (&words)[Count], Word wanted)
{
    unsigned found = Count - 1;
#pragma unroll
    for (int i = Count - 2; i >= 0; i--)
        found = words[i] == wanted ? i : found;
    return found;
}

// to_ordinals() in half the instructions for whole floats, unless there is a NaN or a negative zero.
template <class Key, class Word, unsigned Count>
__device__ __forceinline__ void to_ordinals_quickly(const cp_topk_params &params, Word (&keys)[Count])
{
    if constexpr (sizeof(Key) == 4) {
        const auto invert = static_cast<uint32_t>(params.order.invert);
        int32_t lowest = 0;
#pragma unroll
        for (const Word key : keys)
            lowest = least(lowest, static_cast<int32_t>(key));
        if (params.order.infinity && params.has_all_bits &&
            !(screen<Key>::has_nan(params.order, keys) | (lowest == INT32_MIN))) {
#pragma unroll
            for (Word &key : keys)
                key ^= (static_cast<uint32_t>(static_cast<int32_t>(key) >> 31) | screen<Key>::top) ^ invert;
            return;
        }
    }
    to_ordinals(params.order, keys);
}

// The lanes of a segment take its aligned vectors in turn. So a lane's slots are in the order of their positions.
template <class Word> struct tournament {
    using stage_type = lane_stage<Word>;
    static constexpr unsigned chunk_words = stage_type::chunk_words;
    static constexpr Word absent = stage_type::absent;

    const cp_topk_params &params;
    stage_type stage;
    const void *keys;
    unsigned length;

    __device__ unsigned lanes() const { return 1U << params.lane_bits; }
    __device__ unsigned rank() const { return lane_rank() & (lanes() - 1); }

    // Stages the keys of a vector that reaches beyond the segment, one by one.
    template <class Key>
    __device__ __forceinline__ void stage_loose(const Key *aligned, unsigned first, unsigned end) const
    {
        constexpr unsigned vector_keys = 16 / sizeof(Key);
        if (first >= end || (first / vector_keys & (lanes() - 1)) != rank())
            return;
        const unsigned first_slot = (first / vector_keys >> params.lane_bits) * vector_keys;
#pragma unroll 1
        for (unsigned at = first; at < end; at++) {
            const unsigned slot = first_slot + at % vector_keys;
            const Word own = ordinal(params.order, Word{aligned[at]});
            stage.chunk(slot / chunk_words)[stage.offset(slot % chunk_words)] = own;
            stage.minimum(slot / chunk_words) = least(stage.minimum(slot / chunk_words), own);
        }
    }

    // Stages a band of chunks, whose loads are in flight together. Vectors from `first` to `end` are whole.
    template <class Key, unsigned Chunks>
    __device__ __forceinline__ void stage_band(const vector *vectors, unsigned first, unsigned end, unsigned top,
                                               unsigned chunks) const
    {
        constexpr unsigned vector_keys = 16 / sizeof(Key), count = Chunks * chunk_words / vector_keys;
        constexpr unsigned word_keys = screen<Key>::word_keys;
        const unsigned own = (top * chunk_words / vector_keys << params.lane_bits) + rank();
        const auto is_whole = [&](unsigned i) { return own + i * lanes() - first < end - first; };
        const vector *from = opaque_global(vectors + own);
        Word loaded[count * stage_type::vector_words];
#pragma unroll
        for (unsigned i = 0; i < count; i++) {
            const vector bits = is_whole(i) ? load_global(from + i * lanes()) : vector{};
            memcpy(loaded + i * stage_type::vector_words, &bits, sizeof bits);
        }
#pragma unroll
        for (unsigned chunk = 0; chunk < Chunks; chunk++) {
            if (top + chunk >= chunks)
                break;
            Word ordinals[chunk_words];
#pragma unroll
            for (unsigned i = 0; i < chunk_words; i++)
                ordinals[i] =
                    static_cast<Key>(loaded[(chunk * chunk_words + i) / word_keys] >> i % word_keys * 8 * sizeof(Key));
            to_ordinals_quickly<Key>(params, ordinals);
            const unsigned first_key = chunk * chunk_words;
            if (!__all_sync(all_lanes, is_whole(first_key / vector_keys) &&
                                           is_whole((first_key + chunk_words - 1) / vector_keys))) {
#pragma unroll
                for (unsigned i = 0; i < chunk_words; i++)
                    ordinals[i] = is_whole((first_key + i) / vector_keys) ? ordinals[i] : absent;
            }
            stage.store(stage.chunk(top + chunk), ordinals);
            stage.minimum(top + chunk) = least_of(ordinals);
        }
    }

    template <class Key> __device__ __forceinline__ void stage_keys() const
    {
        constexpr unsigned vector_keys = 16 / sizeof(Key), band = 4;
        const span bytes(reinterpret_cast<uintptr_t>(keys), 0, length * sizeof(Key));
        const unsigned first = bytes.first_whole(), end = max(first, bytes.end_whole());
        const unsigned lane_vectors = ((length ? bytes.end + 15 : 0) / 16 + lanes() - 1) >> params.lane_bits;
        const unsigned chunks = warp_max(max((lane_vectors * vector_keys + chunk_words - 1) / chunk_words, 1U));
        Word minima[CP_LANE_CHUNKS];
#pragma unroll
        for (Word &minimum : minima)
            minimum = absent;
        stage.store(stage.minima(), minima);
#pragma unroll 1
        for (unsigned top = 0; top < chunks; top += band)
            stage_band<Key, band>(bytes.vectors, first, end, top, chunks);
        const auto *aligned = reinterpret_cast<const Key *>(bytes.vectors);
        stage_loose(aligned, bytes.begin / sizeof(Key), min(16 * first, bytes.end) / sizeof(Key));
        stage_loose(aligned, end * vector_keys, bytes.end / sizeof(Key));
    }

    // A slot's position, from the first vector's start, is slot + (slot & whole_vectors) * other_lanes + first.
    struct layout {
        unsigned whole_vectors, other_lanes, first;
    };

    // Strikes out the segment's first entry, and returns it.
    __device__ __forceinline__ entry<Word> play_round(const layout &slots) const
    {
        Word minima[CP_LANE_CHUNKS], ordinals[chunk_words];
        stage.load(minima, stage.minima());
        const Word best = least_of(minima);
        const unsigned chunk = first_equal(minima, best);
        stage.load(ordinals, stage.chunk(chunk));
        const unsigned within = first_equal(ordinals, best), slot = chunk * chunk_words + within;
        const unsigned position = slot + (slot & slots.whole_vectors) * slots.other_lanes + slots.first;
        entry<Word> winner = {position, best};
#pragma unroll
        for (unsigned distance = 1; distance < 32; distance *= 2) {
            if (distance >= lanes())
                break;
            const entry<Word> other = {shuffle_xor(winner.position, distance), shuffle_xor(winner.ordinal, distance)};
            winner = other.precedes(winner) ? other : winner;
        }
        if (winner.position == position)
            stage.chunk(chunk)[stage.offset(within)] = absent;
        stage.load(ordinals, stage.chunk(chunk));
        stage.minimum(chunk) = least_of(ordinals);
        return winner;
    }

    // Keys whose ordinal is that of an absent one come last, in the order of their positions. Returns the next.
    __device__ __forceinline__ unsigned next_last_key(unsigned from) const
    {
#pragma unroll 1
        while (from < length - 1 && ordinal(params.order, load_key<Word>(params, keys, from)) != absent)
            from++;
        return from;
    }

    // The lanes take turns to keep a round's winner, and write when each has one.
    __device__ __forceinline__ void play(uint64_t segment, bounds own) const
    {
        const unsigned key_shift = bit_width(params.key_bytes) - 1, vector_keys = 16U >> key_shift;
        const unsigned skew = reinterpret_cast<uintptr_t>(keys) % 16 >> key_shift;
        const auto k = static_cast<unsigned>(params.k);
        const unsigned rounds = min(k, warp_max(length));
        const layout slots = {opaque(-vector_keys), opaque(lanes() - 1), opaque(rank() * vector_keys)};
        unsigned unsearched = 0;
#pragma unroll 1
        for (unsigned top = 0; top < k; top += lanes()) {
            const unsigned column = opaque(top + rank());
            entry<Word> kept = {};
#pragma unroll 1
            for (unsigned round = top; round < min(top + lanes(), rounds); round++) {
                entry<Word> winner = play_round(slots);
                winner.position -= skew;
                if (winner.ordinal == absent && round < length) {
                    winner.position = next_last_key(unsearched);
                    unsearched = winner.position + 1;
                }
                kept = round == column ? winner : kept;
            }
            if (own.has_row && column < k)
                write_result(params, params.out, params.index_bytes, segment * k + column,
                             column < length ? key_of(params, keys, kept) : params.identity,
                             column < length ? first_index(params, own.begin) + kept.position : no_index);
        }
    }
};

// Lists the segment of each lane that `passes`.
__device__ __forceinline__ void pass_on(const cp_topk_params &params, uint64_t segment, bool passes)
{
    const unsigned passing = __ballot_sync(all_lanes, passes);
    if (!passing)
        return;
    const uint64_t first = shuffle(lane_rank() ? 0 : add_to_count(&params.counters->passed_on, __popc(passing)), 0);
    if (passes)
        params.passed_on[first + __popc(passing & ((1U << lane_rank()) - 1))] = segment;
}

// A warp takes consecutive batches of segments, and guesses that the next has as many keys as this one.
__device__ __forceinline__ void prefetch_next_batch(const cp_topk_params &params, bounds own)
{
    constexpr uint64_t most_keys = 32 * CP_LANE_CHUNKS * CP_LANE_CHUNK_BYTES / 4;
    const uint64_t begin = shuffle(own.begin, 0), end = own.begin + own.length;
    if (lane_rank() == 31 && !params.segments.ends)
        prefetch_bytes(keys_from(params, params.keys, end),
                       least(least(end - begin, most_keys), params.segments.items - end) * params.key_bytes);
}

template <class Word> __device__ __forceinline__ void play_tournaments(const cp_topk_params &params)
{
    wait_for_previous_kernel();
    const unsigned warp = uniform(threadIdx.x / 32), batch = 32U >> params.lane_bits;
    const lane_stage<Word> stage = {opaque_shared<Word>(reinterpret_cast<Word *>(
        &dynamic_shared<vector>() + 32 * warp * cp_lane_vectors(sizeof(Word), params.chunks) + lane_rank()))};
    const uint64_t live = live_segments(params);
    const uint64_t first = (uint64_t{blockIdx.x} * (CP_TOURNAMENT_BLOCK / 32) + warp) * params.share;
    const uint64_t end = least(first + params.share, live);
#pragma unroll 1
    for (uint64_t top = first; top < end; top += batch) {
        const uint64_t segment = top + (lane_rank() >> params.lane_bits);
        bounds own = bounds_of(params, live, segment);
        if (top + batch < end)
            prefetch_next_batch(params, own);
        const bool is_long = own.length > params.longest;
        const tournament<Word> match = {params, stage, keys_from(params, params.keys, own.begin),
                                        is_long ? 0 : static_cast<unsigned>(own.length)};
        pass_on(params, segment, is_long && match.rank() == 0);
        own.has_row &= !is_long;
        with_key<Word>(params, [&](auto key) { match.template stage_keys<decltype(key)>(); });
        match.play(segment, own);
    }
}

} // namespace cp::topk
