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

// The first of the words that equals `lowest`, which is the least of them.
template <class Word, unsigned Count>
__device__ __forceinline__ unsigned first_equal(const Word (&words)[Count], Word lowest)
{
    uint32_t equal = 1U << (32 - Count);
#pragma unroll
    for (unsigned i = 0; i + 1 < Count; i++)
        add_if_at_most(equal, words[i], lowest, 1U << (31 - i));
    return 32 - bit_width(equal);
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

    // Stages the keys of a vector that reaches beyond the segment. They are read singly, a few at a time.
    template <class Key>
    __device__ __forceinline__ void stage_loose(const Key *aligned, unsigned first, unsigned end) const
    {
        constexpr unsigned vector_keys = 16 / sizeof(Key), together = stage_type::vector_words;
        if (first >= end || (first / vector_keys & (lanes() - 1)) != rank())
            return;
        const unsigned first_slot = (first / vector_keys >> params.lane_bits) * vector_keys;
#pragma unroll 1
        for (unsigned top = first / together * together; top < end; top += together) {
            const auto is_inside = [&](unsigned i) { return top + i - first < end - first; };
            const Key *from = opaque_global(aligned + top);
            Word ordinals[together];
#pragma unroll
            for (unsigned i = 0; i < together; i++)
                ordinals[i] = is_inside(i) ? from[i] : 0;
            to_ordinals(params.order, ordinals);
#pragma unroll
            for (unsigned i = 0; i < together; i++)
                ordinals[i] = is_inside(i) ? ordinals[i] : absent;
            const unsigned slot = first_slot + top % vector_keys;
            stage.store(stage.chunk(0) + 32 * slot, ordinals);
            stage.minimum(slot / chunk_words) = least(stage.minimum(slot / chunk_words), least_of(ordinals));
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

    // A slot's position is slot + (slot & whole_vectors) * other_lanes + first.
    struct layout {
        unsigned whole_vectors, other_lanes, first;
    };

    template <class Value> __device__ __forceinline__ Value least_of_lanes(Value own) const
    {
#pragma unroll
        for (unsigned distance = 1; distance < 32; distance *= 2) {
            if (distance >= lanes())
                break;
            own = least(own, shuffle_xor(own, distance));
        }
        return own;
    }

    // The lane's least ordinal, and its chunk, if only the first `Chunks` are in use.
    template <unsigned Chunks> __device__ __forceinline__ entry<Word> best_chunk() const
    {
        Word minima[Chunks];
        stage.load(minima, stage.minima());
        const Word best = least_of(minima);
        return {first_equal(minima, best), best};
    }

    // Strikes out the segment's first entry, and notes it in `result`. Positions are compared only if some lanes tie.
    // `rivals` are the segment's other lanes.
    __device__ __forceinline__ void play_round(const layout &slots, unsigned rivals, bool has_keys,
                                               entry<Word> &result) const
    {
        const auto [chunk, best] =
            params.chunks <= CP_LANE_CHUNKS / 2 ? best_chunk<CP_LANE_CHUNKS / 2>() : best_chunk<CP_LANE_CHUNKS>();
        Word ordinals[chunk_words];
        stage.load(ordinals, stage.chunk(chunk));
        bool wins = (best == least_of_lanes(best)) & has_keys;
        const unsigned within = first_equal(ordinals, best), slot = chunk * chunk_words + within;
        const unsigned position = slot + (slot & slots.whole_vectors) * slots.other_lanes + slots.first;
        if (__any_sync(all_lanes, wins & ((__ballot_sync(all_lanes, wins) & rivals) != 0)))
            wins &= position == least_of_lanes(wins ? position : ~0U);
        if (wins) {
            result = {position, best};
            stage.chunk(chunk)[stage.offset(within)] = absent;
        }
        stage.load(ordinals, stage.chunk(chunk));
        stage.minimum(chunk) = least_of(ordinals);
    }

    // A key whose ordinal is that of an absent one cannot be told from it. Such keys come last, in the order of their
    // positions, so those among `count` results are found by reading on from `unsearched`.
    __device__ __forceinline__ void find_last_keys(opaque_shared<entry<Word>> row, unsigned count,
                                                   unsigned &unsearched) const
    {
        if (rank() || !count || row[count - 1].ordinal != absent)
            return;
#pragma unroll 1
        for (unsigned column = 0; column < count && unsearched < length;) {
            if (row[column].ordinal != absent) {
                column++;
                continue;
            }
            row[column].position = unsearched;
            column += ordinal(params.order, load_key<Word>(params, keys, unsearched++)) == absent;
        }
    }

    // Writes a strip of columns, from `top` on, for all the warp's segments. Neighbouring lanes take neighbouring
    // columns, so that a store fills whole sectors however few lanes a segment has. All lanes call
    // `value_of(entry, is_result, lane)`, with the lane that knows the entry's segment.
    template <class Unit, class Value>
    __device__ __forceinline__ void write_strip(Unit *rows, opaque_shared<entry<Word>> results, unsigned top,
                                                bool has_row, Value value_of) const
    {
        const auto k = static_cast<unsigned>(params.k);
        const unsigned strip = 1U << params.strip_bits, step = 32U >> params.strip_bits;
        const unsigned row = lane_rank() >> params.strip_bits, column = top + (lane_rank() & (strip - 1));
        const unsigned own_length = opaque(has_row ? length : ~0U), written_below = opaque(column < k ? ~0U : 0);
        const unsigned lane_step = opaque(step << params.lane_bits), entry_step = opaque(step * (strip + 1));
        const unsigned unit_step = opaque(step * k);
        Unit *target = opaque_global(rows + (row * k + column));
        results = results + (lane_rank() + row);
#pragma unroll 1
        for (unsigned first_lane = 0; first_lane < 32; first_lane += lane_step) {
            const unsigned lane = first_lane + (row << params.lane_bits), its_length = shuffle(own_length, lane);
            const bool is_written = its_length < written_below;
            const auto value = static_cast<Unit>(value_of(results[0], is_written & (column < its_length), lane));
            if (is_written)
                *target = value;
            results = results + entry_step;
            target += unit_step;
        }
    }

    __device__ __forceinline__ void write_results(opaque_shared<entry<Word>> results, uint64_t first_segment,
                                                  bounds own, unsigned top) const
    {
        const uint64_t first = first_segment * params.k;
        if (params.out.keys)
            with_key<Word>(params, [&](auto unit) {
                using Key = decltype(unit);
                const auto key_at = [&](entry<Word> found, bool is_result, unsigned lane) {
                    Word key = is_result ? key_of_ordinal(params, found.ordinal) : static_cast<Word>(params.identity);
                    if (const bool reads = is_result & !tells_key(params, found.ordinal);
                        __any_sync(all_lanes, reads)) {
                        const uint64_t begin = shuffle(own.begin, lane);
                        key = reads ? static_cast<const Key *>(params.keys)[begin + found.position] : key;
                    }
                    return key;
                };
                write_strip(static_cast<Key *>(params.out.keys) + first, results, top, own.has_row, key_at);
            });
        if (params.out.indices)
            with_unit<2, 8>(params.index_bytes, [&](auto unit) {
                using Index = bits_of<decltype(unit)>;
                const auto own_first = static_cast<Index>(first_index(params, own.begin));
                const auto index_at = [&](entry<Word> found, bool is_result, unsigned lane) {
                    const Index index = shuffle(own_first, lane) + found.position;
                    return is_result ? index : static_cast<Index>(no_index);
                };
                write_strip(static_cast<decltype(unit) *>(params.out.indices) + first, results, top, own.has_row,
                            index_at);
            });
    }

    // `results` has a row for each of the warp's segments.
    __device__ __forceinline__ void play(opaque_shared<entry<Word>> results, uint64_t first_segment, bounds own) const
    {
        const unsigned key_shift = bit_width(params.key_bytes) - 1, vector_keys = 16U >> key_shift;
        const unsigned skew = reinterpret_cast<uintptr_t>(keys) % 16 >> key_shift;
        const auto k = static_cast<unsigned>(params.k);
        const unsigned rounds = min(k, warp_max(length)), strip = 1U << params.strip_bits;
        const layout slots = {opaque(-vector_keys), opaque(lanes() - 1), opaque(rank() * vector_keys - skew)};
        const unsigned rivals = opaque(all_lanes >> (32 - lanes()) << (lane_rank() - rank()) ^ 1U << lane_rank());
        const opaque_shared<entry<Word>> row(&results[(lane_rank() >> params.lane_bits) * (strip + 1)]);
        unsigned unsearched = 0;
#pragma unroll 1
        for (unsigned top = 0; top < k; top += strip) {
            const auto in_strip = [&](unsigned end) { return opaque(min(end - min(top, end), strip)); };
            const unsigned played = in_strip(rounds), own_results = in_strip(min(length, k));
#pragma unroll 1
            for (unsigned round = 0; round < played; round++)
                play_round(slots, rivals, round < own_results, row[round]);
            __syncwarp();
            find_last_keys(row, own_results, unsearched);
            __syncwarp();
            write_results(results, first_segment, own, top);
            __syncwarp();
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

// A warp takes consecutive batches of segments. It does not prefetch the next: all warps' batches would overflow L2.
template <class Word> __device__ __forceinline__ void play_tournaments(const cp_topk_params &params)
{
    wait_for_previous_kernel();
    const unsigned warp = uniform(threadIdx.x / 32), batch = 32U >> params.lane_bits;
    vector *of_warp = &dynamic_shared<vector>() + warp * cp_tournament_warp_vectors(&params, params.lane_bits);
    const lane_stage<Word> stage = {opaque_shared<Word>(reinterpret_cast<Word *>(of_warp + lane_rank()))};
    const opaque_shared<entry<Word>> results(
        reinterpret_cast<entry<Word> *>(of_warp + 32 * cp_lane_vectors(sizeof(Word), params.chunks)));
    const uint64_t live = live_segments(params);
    const uint64_t first = (uint64_t{blockIdx.x} * (CP_TOURNAMENT_BLOCK / 32) + warp) * params.share;
    const uint64_t end = uniform_wide(least(first + params.share, live));
#pragma unroll 1
    for (uint64_t top = first; top < end; top += batch) {
        const uint64_t segment = top + (lane_rank() >> params.lane_bits);
        bounds own = bounds_of(params, live, segment);
        const bool is_long = own.length > params.longest;
        const tournament<Word> match = {params, stage, keys_from(params, params.keys, own.begin),
                                        is_long ? 0 : static_cast<unsigned>(own.length)};
        pass_on(params, segment, is_long && match.rank() == 0);
        own.has_row &= !is_long;
        with_key<Word>(params, [&](auto key) { match.template stage_keys<decltype(key)>(); });
        match.play(results, top, own);
    }
}

} // namespace cp::topk
