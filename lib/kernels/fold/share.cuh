// The work between two cuts: some items, and the segments that end among them. Offsets are checked as they are read.
#pragma once

#include "kernels/fold/cuts.cuh"
#include "kernels/fold/places.cuh"

namespace cp::fold
{

class share
{
public:
    places items;
    uint64_t first_segment;
    unsigned segments;

    struct bounds {
        unsigned begin, end; // places; the share's first segment is cut off at the share's first item
    };

    // Cuts that make no sense come from bad offsets, and leave the share empty.
    __device__ share(const cp_tile_params &params, cp_cut from, cp_cut to, bool is_last)
        : first_segment(from.segment), source(params.source)
    {
        const cp_segments &all = source.segments;
        const uint64_t count = to.item - from.item;
        const uint64_t ends = to.segment - from.segment;
        const unsigned room = params.share_span + params.end_span;
        const bool is_sound = from.item <= to.item && to.item <= all.items && ends <= room &&
                              count + ends * params.end_span <= room && (!is_last || to.segment == all.count);
        const unsigned begin = from.item % CP_SHARE_ALIGNMENT;
        items = {from.item - begin, begin, begin + (is_sound ? static_cast<unsigned>(count) : 0)};
        segments = is_sound ? static_cast<unsigned>(ends) : 0;
        longest = is_sound ? 0 : UINT32_MAX;
        zero = all.positions ? items.origin + all.base : items.origin - first_segment * all.row_length;
        words = static_cast<const uint32_t *>(all.positions) + first_segment * source.offset_words;
    }

    // Calls `visit` with the 32-bit words of an offset as a constant: 0 for rows.
    template <class Visit> __device__ void with_words(Visit visit) const
    {
        if (source.offset_words == 1)
            visit(constant<1>{});
        else if (source.offset_words == 2)
            visit(constant<2>{});
        else
            visit(constant<0>{});
    }

    // The words of the offsets, from the first segment's on.
    __device__ const uint32_t *offsets() const { return words; }

    // Segment `index` of the share, from the low words of its two offsets. word(0) is the first of them.
    template <unsigned Words, class Word> __device__ bounds segment(constant<Words>, unsigned index, Word word) const
    {
        const auto length = static_cast<uint32_t>(source.segments.row_length);
        const uint32_t begin = Words ? word(0) : index * length;
        const uint32_t end = Words ? word(Words) : begin + length;
        return {index ? begin - static_cast<uint32_t>(zero) : items.begin, end - static_cast<uint32_t>(zero)};
    }

    // Each segment must be read this way once. One that descends seems longer than the share.
    template <unsigned Words, class Word>
    __device__ bounds checked_segment(constant<Words> size, unsigned index, Word word)
    {
        const bounds found = segment(size, index, word);
        longest = greatest(longest, found.end - found.begin);
        if (Words == 2 && word(3) != (zero + found.end) >> 32)
            reject();
        return found;
    }

    __device__ void reject() { longest = UINT32_MAX; }

    // Where the first segment begins, which may be long before the share.
    __device__ uint64_t first_begin() const { return cp_segments_boundary(&source.segments, first_segment); }
    __device__ uint64_t first_end() const { return cp_segments_boundary(&source.segments, first_segment + 1); }
    __device__ bool begins_first_segment() const { return first_begin() == items.origin + items.begin; }

    // One thread calls this, for the length that the others see cut off.
    __device__ void check_first() const
    {
        const cp_fault fault =
            segments ? cp_segments_fault(&source.segments, first_begin(), first_end()) : CP_FAULT_NONE;
        if (fault != CP_FAULT_NONE)
            note_fault(source.fault, fault);
    }

    // Notes what this thread has found wrong.
    __device__ void report() const
    {
        if (longest > items.end - items.begin)
            note_fault(source.fault, CP_FAULT_OFFSETS);
        else if (longest > source.segments.max_length)
            note_fault(source.fault, CP_FAULT_MAX_LENGTH);
    }

private:
    const cp_source &source;
    const uint32_t *words; // the first segment's offset
    uint64_t zero;         // the offset of place 0; for rows, counted from the first segment's
    unsigned longest;
};

} // namespace cp::fold
