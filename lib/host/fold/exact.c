/* Exact sums. An item costs one addition, of its significand to a bin for its sign and exponent; a bin moves to the
 * superaccumulator only when it is nearly full, or at the end. */
#include "common/partial.h"
#include "host/fold/fold.h"

enum {
    BINS = 4096,          /* one for each sign and exponent of a double */
    BINNED_LEAST = 2048,  /* fewer items do not pay for clearing and emptying the bins */
    GRAIN_ITEMS = 1 << 16 /* many times the bins, which each thread has its own of */
};

struct adder {
    alignas(64) struct cp_exact_sum sum;
    uint64_t bins[BINS];
};

struct exact {
    const struct cp_job *job;
    uint64_t items;
    struct adder *adders;
};

static unsigned threads_for(const struct cp_host *host, uint64_t items)
{
    return items < BINNED_LEAST ? 0 : cp_host_threads(host, items / GRAIN_ITEMS);
}

size_t cp_host_exact_bytes(const struct cp_host *host, const struct cp_job *job)
{
    return threads_for(host, job->segments.items) * sizeof(struct adder);
}

/* The bits of a mapped item, as a double. */
CP_SPECIALISED uint64_t item_bits(const void *in, bool is_single, uint64_t mask, uint64_t index)
{
    return cp_f64_bits(is_single ? ((const float *)in)[index] : ((const double *)in)[index]) & mask;
}

static uint64_t mask_of(const struct cp_job *job)
{
    return job->op == CUDAPRIMS_SUM_ABS ? ~CP_F64_SIGN : ~UINT64_C(0);
}

static void empty_bin(struct adder *adder, uint64_t bin)
{
    cp_exact_add_term(&adder->sum, cp_exact_term_scaled(adder->bins[bin], cp_f64_position(bin << 52), bin >= BINS / 2));
    adder->bins[bin] = 0;
}

CP_SPECIALISED void add_items(struct adder *adder, const void *in, bool is_single, uint64_t mask, uint64_t begin,
                              uint64_t end)
{
    uint64_t not_minus_zero = 0;
    for (uint64_t i = begin; i < end; i++) {
        const uint64_t bits = item_bits(in, is_single, mask, i);
        not_minus_zero |= bits ^ CP_F64_SIGN;
        if (__builtin_expect((bits & CP_F64_INFINITY) == CP_F64_INFINITY, 0)) {
            adder->sum.seen |= cp_exact_term_of(cp_f64_from_bits(bits)).seen;
            continue;
        }
        adder->bins[bits >> 52] += cp_f64_significand(bits);
        if (__builtin_expect(adder->bins[bits >> 52] > INT64_MAX, 0))
            empty_bin(adder, bits >> 52);
    }
    adder->sum.seen |= not_minus_zero ? CP_EXACT_OTHER : CP_EXACT_MINUS_ZERO;
    cp_exact_normalise(&adder->sum);
}

static void add_grain(void *context, size_t grain, unsigned thread)
{
    const struct exact *exact = context;
    const struct cp_job *job = exact->job;
    const uint64_t begin = grain * GRAIN_ITEMS, end = cp_min(exact->items, begin + GRAIN_ITEMS);
    if (job->in_type == CUDAPRIMS_F32)
        add_items(&exact->adders[thread], job->in, true, mask_of(job), begin, end);
    else
        add_items(&exact->adders[thread], job->in, false, mask_of(job), begin, end);
}

cudaprims_status cp_host_exact_sum(const struct cp_host *host, const struct cp_job *job, void *scratch)
{
    struct exact exact = {job, cp_segment_end(&job->segments, 0), scratch};
    struct cp_exact_sum sum = {};
    if (job->has_init)
        cp_exact_add(&sum, cp_host_init(job).f64);

    const unsigned threads = threads_for(host, exact.items);
    if (threads) {
        memset(exact.adders, 0, threads * sizeof *exact.adders);
        cp_team_for(threads, cp_divide_up(exact.items, GRAIN_ITEMS), add_grain, &exact);
    } else {
        for (uint64_t i = 0; i < exact.items; i++)
            cp_exact_add(&sum, cp_f64_from_bits(item_bits(job->in, job->in_type == CUDAPRIMS_F32, mask_of(job), i)));
    }
    for (unsigned thread = 0; thread < threads; thread++) {
        for (unsigned bin = 0; bin < BINS; bin++)
            if (exact.adders[thread].bins[bin])
                empty_bin(&exact.adders[thread], bin);
        cp_exact_merge(&sum, &exact.adders[thread].sum);
    }

    if (job->task == CP_ACCUMULATE)
        cp_exact_merge(&job->partial->exact, &sum);
    else
        cp_bits_store(job->out, cp_type_of(job->out_type).size, 0, cp_exact_round_in_place(&sum, job->out_type));
    return CUDAPRIMS_OK;
}
