/* CUDAPRIMS_EXACT, held to MPFR bit for bit. */
#include "support/cases.h"

#ifdef HAVE_MPFR
#include <math.h>
#include <mpfr.h>

enum { SUM_PRECISION = 2200 }; /* holds any sum of doubles exactly */

enum terms {
    ANY_EXPONENT,
    NEAR_EXPONENTS,
    CANCELLING,
    NEAR_A_TIE,
    NEAR_ZERO,
    NEAR_OVERFLOW,
    ZEROS,
    NOT_FINITE,
    KINDS_OF_TERMS
};

/* A finite value whose exponent field is from `low` to `high`. */
static uint64_t any_finite(struct random *random, cudaprims_type type, uint64_t low, uint64_t high)
{
    const uint64_t exponent = low + random_below(random, high - low + 1);
    return (random_bits(random) & all_bits(type) & ~infinity_bits(type)) | exponent << type_facts[type].fraction_bits;
}

static uint64_t term(struct random *random, cudaprims_type type, enum terms terms, uint64_t middle, size_t count)
{
    const uint64_t top = (infinity_bits(type) >> type_facts[type].fraction_bits) - 1;
    const uint64_t sign = random_bits(random) & top_bit(type);
    switch (terms) {
    case NEAR_EXPONENTS:
        return any_finite(random, type, middle % (top - 40), middle % (top - 40) + middle / top % 40);
    case NEAR_ZERO:
        return any_finite(random, type, 0, 1);
    case NEAR_OVERFLOW:
        return any_finite(random, type, top - 2, top);
    case ZEROS:
        return middle % 2 ? top_bit(type) : sign;
    case NOT_FINITE:
        if (one_in(random, count))
            return sign | infinity_bits(type) | one_in(random, 4);
        return any_finite(random, type, 0, top);
    default:
        return any_finite(random, type, 0, top);
    }
}

static void make_terms(struct random *random, void *items, cudaprims_type type, size_t count, enum terms terms)
{
    const uint64_t middle = random_bits(random);
    for (size_t i = 0; i < count; i++)
        store_item(items, type, i, term(random, type, terms, middle, count));
    if ((terms != CANCELLING && terms != NEAR_A_TIE) || count < 5)
        return;
    /* All but the first three items cancel, from far apart. */
    const size_t pairs = (count - 3) / 2;
    store_item(items, type, count - 1, 0);
    for (size_t i = 0; i < pairs; i++)
        store_item(items, type, 3 + pairs + i, load_item(items, type, 3 + i) ^ top_bit(type));
    if (terms == NEAR_A_TIE) {
        const int half_step = -(int)type_facts[type].fraction_bits - 1;
        store_item(items, type, 0, bits_of(type, 1) + random_below(random, 4));
        store_item(items, type, 1, bits_of(type, ldexp(1, half_step)));
        store_item(items, type, 2, random_below(random, 2) | (random_bits(random) & top_bit(type)));
    }
}

static uint64_t rounded_sum(const struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    const size_t count = trial->segments.bounds[1];
    mpfr_t sum;
    mpfr_init2(sum, SUM_PRECISION);
    /* -0 changes no sum, but that of nothing is +0. */
    mpfr_set_zero(sum, count || spec->init ? -1 : 1);
    for (size_t i = 0; i < count; i++) {
        const double value = value_of(spec->in_type, load_item(trial->in.want, spec->in_type, i));
        mpfr_add_d(sum, sum, spec->op == CUDAPRIMS_SUM_ABS ? fabs(value) : value, MPFR_RNDN);
    }
    if (spec->init)
        mpfr_add_d(sum, sum, value_of(spec->out_type, load_item(trial->init.want, spec->out_type, 0)), MPFR_RNDN);
    const double value = spec->out_type == CUDAPRIMS_F32 ? mpfr_get_flt(sum, MPFR_RNDN) : mpfr_get_d(sum, MPFR_RNDN);
    mpfr_clear(sum);
    mpfr_free_cache();
    return bits_of(spec->out_type, value);
}

static void expect_sum(struct trial *trial, uint64_t want, enum terms terms, const char *how)
{
    EXPECT_OK(cudaprims_synchronize(trial->handle));
    array_download(trial->out);
    const cudaprims_type type = trial->spec.out_type;
    const uint64_t got = load_item(trial->out->got, type, 0);
    if (got != want && !(isnan(value_of(type, got)) && isnan(value_of(type, want))))
        trial_fail(trial, "%s of terms of kind %d is %a, not %a", how, terms, value_of(type, got),
                   value_of(type, want));
}

/* From the back, in pieces, through two accumulators. */
static void accumulate(struct test_case *one)
{
    struct trial *trial = &one->trial;
    const struct spec *spec = &trial->spec;
    cudaprims_accumulator *halves[2] = {nullptr, nullptr};
    for (int i = 0; i < 2; i++)
        EXPECT_OK(cudaprims_accumulator_create(&halves[i], one->handle, spec->op, spec->in_type, spec->out_type,
                                               CUDAPRIMS_EXACT));
    for (size_t end = trial->segments.bounds[1]; end > 0;) {
        const size_t count = 1 + random_below(&one->random, end);
        end -= count;
        EXPECT_OK(cudaprims_accumulator_add(RANDOM_PICK(&one->random, halves),
                                            (char *)trial->in.data + end * size_of(spec->in_type), count));
    }
    cudaprims_accumulator_state state;
    EXPECT_OK(cudaprims_accumulator_export(halves[1], &state));
    EXPECT_OK(cudaprims_accumulator_merge(halves[0], &state));
    EXPECT_OK(cudaprims_accumulator_fetch(halves[0], trial->out->data));
    for (int i = 0; i < 2; i++)
        cudaprims_accumulator_destroy(halves[i]);
}

static void sum_case(struct test_case *one)
{
    struct random *random = &one->random;
    struct trial *trial = &one->trial;
    const size_t high =
        one->number % 41 == 40 ? settings.max_items / (settings.backend == ON_GPU ? 16 : 2) : short_items();
    struct spec spec = {.call = CUDAPRIMS_CALL_REDUCE, .flags = CUDAPRIMS_EXACT};
    spec.op = one_in(random, 4) ? CUDAPRIMS_SUM_ABS : CUDAPRIMS_SUM;
    spec.in_type = one_in(random, 2) ? CUDAPRIMS_F32 : CUDAPRIMS_F64;
    spec.out_type = one_in(random, 4) ? CUDAPRIMS_F64 : spec.in_type;
    spec.count = random_length(random, high > short_items() ? high / 2 : 0, high);
    spec.shape = one_in(random, 5) ? SHAPE_LIVE : SHAPE_WHOLE;
    spec.length = random_below(random, spec.count + 1);
    spec.init = one_in(random, 2) ? NOWHERE : (enum location)random_below(random, 3);
    spec.result_on_host = one_in(random, 2);
    spec.shift_seed = random_bits(random);
    trial_prepare(trial, one->handle, &spec);

    const enum terms terms = (enum terms)(one->number % KINDS_OF_TERMS);
    make_terms(random, trial->in.want, spec.in_type, trial->segments.bounds[1], terms);
    if (spec.init)
        make_terms(random, trial->init.want, spec.out_type, 1, terms);
    trial_upload(trial);
    const uint64_t want = rounded_sum(trial);
    EXPECT_OK(trial_launch(trial));
    expect_sum(trial, want, terms, "the reduction");
    if (!spec.init) {
        array_upload(trial->out);
        accumulate(one);
        expect_sum(trial, want, terms, "the accumulation");
    }
}

static void sums_round_correctly(cudaprims_handle *handle)
{
    run_cases(handle, settings.cases, sum_case);
}
#else
static void sums_round_correctly(cudaprims_handle *)
{
    test_skip("configure found no MPFR");
}
#endif

int main(int argc, char **argv)
{
    static const struct test tests[] = {TEST(sums_round_correctly)};
    return run_tests(argc, argv, tests, LENGTH(tests));
}
