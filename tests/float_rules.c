/* What cudaprims(7) promises of float sums and products: a running sum never steps back, its forms agree bit for bit,
 * -0 survives, no part overflows or vanishes, and the caller's floating-point mode does not matter. */
#include "support/cases.h"
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

/* Skips the test unless its back end keeps these promises yet. */
static bool is_promised(void)
{
    if (settings.backend != ON_HOST) {
        test_skip("the GPU's kernels do not keep these rules yet");
        return false;
    }
    test_skip("the host does not keep these rules yet");
    return false;
}

/* The reference: one item after another, in a type whose range holds any sum of squares of doubles. */
_Static_assert(LDBL_MAX_EXP > 4 * DBL_MAX_EXP, "the reference needs a long double of wide range");

struct tally {
    cudaprims_op op;
    cudaprims_type type;
    double tolerance; /* relative to `magnitudes`, or for a product to its value */
    bool has_terms;
    long double value, error, magnitudes; /* a compensated sum, or a product's significand */
    long exponent;                        /* of a product */
};

static void tally_term(struct tally *tally, long double term)
{
    const long double before = tally->value;
    tally->has_terms = true;
    if (tally->op == CUDAPRIMS_PRODUCT) {
        int exponent = 0;
        tally->value = frexpl(before * term, &exponent);
        tally->exponent += isfinite(tally->value) ? exponent : 0;
        return;
    }
    tally->value += term;
    tally->error += fabsl(before) > fabsl(term) ? before - tally->value + term : term - tally->value + before;
    tally->magnitudes += fabsl(term);
}

static long double term_of(cudaprims_op op, long double item)
{
    if (op == CUDAPRIMS_SUM_SQUARE)
        return item * item;
    return op == CUDAPRIMS_SUM_ABS ? fabsl(item) : item;
}

static struct tally tally_start(const struct trial *trial, cudaprims_op op, cudaprims_type type)
{
    const struct spec *spec = &trial->spec;
    const bool is_double = spec->call == CUDAPRIMS_CALL_SUMMARIZE ? spec->in_type == CUDAPRIMS_F64
                                                                  : type == CUDAPRIMS_F64 && size_of(spec->in_type) > 2;
    struct tally tally = {
        .op = op, .type = type, .tolerance = is_double ? 1e-13 : 2e-6, .value = op == CUDAPRIMS_PRODUCT ? 1 : -0.0};
    if (spec->init)
        tally_term(&tally, value_of(type, load_item(trial->init.want, type, 0)));
    return tally;
}

static double nearest(cudaprims_type type, long double value)
{
    return value_of(type, bits_of(type, (double)value));
}

static bool expect_result(struct trial *trial, const struct tally *tally, const void *results, size_t index,
                          const char *name)
{
    const cudaprims_type type = tally->type;
    const double got = value_of(type, load_item(results, type, index));
    long double want = tally->value + tally->error;
    long double play = tally->magnitudes * tally->tolerance;
    if (tally->op == CUDAPRIMS_PRODUCT) {
        want = ldexpl(tally->value, (int)fmax(-9999, fmin(9999, (double)tally->exponent)));
        play = isfinite(want) ? fabsl(want) * tally->tolerance : 0;
    } else if (tally->magnitudes == 0) {
        want = tally->has_terms ? tally->value : 0;
    }
    bool right = got >= nearest(type, want - play) && got <= nearest(type, want + play);
    if (play == 0)
        right = isnan(want) ? isnan(got) : right && !signbit(got) == !signbit(want);
    return right || trial_fail(trial, "%s[%zu] is %.17g, not %.17Lg", name, index, got, want);
}

static long double term_at(const struct trial *trial, cudaprims_op op, size_t index)
{
    return term_of(op, value_of(trial->spec.in_type, load_item(trial->in.want, trial->spec.in_type, index)));
}

/* Holds a segment's results to the reference. Its reduction is results[index], if there are results. */
static bool expect_segment(struct trial *trial, struct tally tally, size_t segment, const void *results, size_t index)
{
    const bool scans = trial->spec.call == CUDAPRIMS_CALL_SCAN;
    const bool exclusive = trial->spec.flags & CUDAPRIMS_EXCLUSIVE;
    for (size_t i = trial->segments.bounds[segment]; i < trial->segments.bounds[segment + 1]; i++) {
        const struct tally before = tally;
        tally_term(&tally, term_at(trial, tally.op, i));
        if (scans && !expect_result(trial, exclusive ? &before : &tally, trial->out->got, i, "out"))
            return false;
    }
    return !results || expect_result(trial, &tally, results, index, scans ? "total" : "result");
}

/* Makes the call on the items in `in.want`, and holds all its results to the reference. */
static bool run_and_check(struct trial *trial)
{
    const struct spec *spec = &trial->spec;
    trial_upload(trial);
    if (!EXPECT_OK(trial_launch(trial)) || !EXPECT_OK(cudaprims_synchronize(trial->handle)))
        return false;
    trial_download(trial);
    bool right = true;
    if (spec->call == CUDAPRIMS_CALL_SUMMARIZE) {
        static const cudaprims_op sums[] = {CUDAPRIMS_SUM, CUDAPRIMS_SUM_ABS, CUDAPRIMS_SUM_SQUARE};
        for (size_t i = 0; i < LENGTH(sums); i++)
            right &= expect_segment(trial, tally_start(trial, sums[i], CUDAPRIMS_F64), 0, trial->out->got, 3 + i);
        return right;
    }
    const struct array *results = spec->call == CUDAPRIMS_CALL_SCAN ? trial->total : trial->out;
    const struct tally start = tally_start(trial, spec->op, spec->out_type);
    for (size_t s = 0; s < trial->segments.count && right; s++)
        right = expect_segment(trial, start, s, results ? results->got : NULL, s);
    return right;
}

/* The rules for a sum's scan just made, of either form, given the results of the inclusive one. */
static bool expect_rules(struct trial *trial, const void *inclusive)
{
    const struct spec *spec = &trial->spec;
    const cudaprims_type type = spec->out_type;
    for (size_t s = 0; s < trial->segments.count; s++) {
        uint64_t last = spec->init ? load_item(trial->init.want, type, 0) : 0;
        for (size_t i = trial->segments.bounds[s]; i < trial->segments.bounds[s + 1]; i++) {
            const uint64_t next = load_item(inclusive, type, i);
            const long double term = term_at(trial, spec->op, i);
            const double before = value_of(type, last), after = value_of(type, next);
            if ((term >= 0 && after < before) || (term <= 0 && after > before))
                return trial_fail(trial, "item %zu, %Lg, takes the sum from %.17g to %.17g", i, term, before, after);
            if (spec->flags & CUDAPRIMS_EXCLUSIVE && load_item(trial->out->got, type, i) != last)
                return trial_fail(trial, "exclusive[%zu] differs from the inclusive sum before it", i);
            last = next;
        }
        if (trial->total && load_item(trial->total->got, type, s) != last)
            return trial_fail(trial, "total[%zu] differs from the last inclusive sum", s);
    }
    return true;
}

/* Puts items, and perhaps another init, in a prepared trial. */
typedef void fill_function(struct trial *trial, const void *context);

/* Makes a call, or a scan in both its forms, and checks every promise. */
static void check(struct trial *trial, cudaprims_handle *handle, struct spec spec, fill_function *fill,
                  const void *context)
{
    spec.flags &= ~(uint32_t)(CUDAPRIMS_EXCLUSIVE | CUDAPRIMS_EXACT);
    trial_prepare(trial, handle, &spec);
    fill(trial, context);
    if (!run_and_check(trial) || spec.call != CUDAPRIMS_CALL_SCAN)
        return;
    const bool adds = spec.op != CUDAPRIMS_PRODUCT;
    void *inclusive = test_resize(NULL, trial->out->bytes + 1);
    if (trial->out->bytes)
        memcpy(inclusive, trial->out->got, trial->out->bytes);
    if (!adds || expect_rules(trial, inclusive)) {
        spec.flags |= CUDAPRIMS_EXCLUSIVE;
        trial_prepare(trial, handle, &spec);
        fill(trial, context);
        if (run_and_check(trial) && adds)
            expect_rules(trial, inclusive);
    }
    free(inclusive);
}

static void put(struct trial *trial, size_t index, double item)
{
    store_item(trial->in.want, trial->spec.in_type, index, bits_of(trial->spec.in_type, item));
}

static void put_init(struct trial *trial, double init)
{
    if (trial->spec.init)
        store_item(trial->init.want, trial->spec.out_type, 0, bits_of(trial->spec.out_type, init));
}

/* Inputs that once gave wrong results. */

/* Runs of equal items, repeated until there are enough. */
struct example {
    cudaprims_op op;
    cudaprims_type type;
    size_t count;
    struct {
        double item;
        size_t count;
    } runs[6];
    bool has_init;
    double init;
};

static void fill_example(struct trial *trial, const void *context)
{
    const struct example *example = context;
    for (size_t i = 0, run = 0; i < example->count; run = (run + 1) % LENGTH(example->runs))
        for (size_t left = example->runs[run].count; left && i < example->count; left--)
            put(trial, i++, example->runs[run].item);
    put_init(trial, example->init);
}

static void scan_and_reduce(cudaprims_handle *handle, const struct example *example, fill_function *fill)
{
    SCOPED_TRIAL trial = {0};
    struct spec spec = {.call = CUDAPRIMS_CALL_REDUCE,
                        .op = example->op,
                        .in_type = example->type,
                        .count = example->count,
                        .init = example->has_init ? IN_DEVICE_MEMORY : NOWHERE};
    check(&trial, handle, spec, fill, example);
    spec.call = CUDAPRIMS_CALL_SCAN;
    spec.total = IN_DEVICE_MEMORY;
    check(&trial, handle, spec, fill, example);
}

#define EXAMPLE(op_name, type_name, items, ...) \
    {.op = CUDAPRIMS_##op_name, .type = CUDAPRIMS_##type_name, .count = items, .runs = __VA_ARGS__}

static void known_sums(cudaprims_handle *handle)
{
    static const struct example examples[] = {
        EXAMPLE(SUM, F32, 17, {{0.1, 8}, {0, 9}}),
        EXAMPLE(SUM, F64, 17, {{0.3, 6}, {0, 11}}),
        EXAMPLE(SUM, F64, 16385, {{0.1, 2}, {0.4, 1}, {0, 16382}}),
        EXAMPLE(SUM, F32, 17, {{1, 1}, {0, 4}, {0x1p-24, 2}, {0, 10}}),
        EXAMPLE(SUM, F32, 4, {{1, 1}, {0, 1}, {0x1p-24, 2}}),
        EXAMPLE(SUM, F16, 1, {{-0.0, 1}}),
        EXAMPLE(SUM, BF16, 1, {{-0.0, 1}}),
        EXAMPLE(SUM, F32, 1, {{-0.0, 1}}),
        EXAMPLE(SUM, F64, 1, {{-0.0, 1}}),
        EXAMPLE(SUM, F32, 1, {{-0.0, 1}}, .has_init = true, .init = -0.0),
        EXAMPLE(SUM, F32, 1, {{-0.0, 1}}, .has_init = true, .init = 0),
        EXAMPLE(SUM, F64, 0, {{0, 1}}),
        EXAMPLE(SUM, F32, 10, {{0, 4}, {-3e38, 1}, {0, 3}, {3e38, 2}}),
        EXAMPLE(SUM, F64, 65, {{-1e308, 1}, {0, 1}, {1e308, 2}, {0, 61}}),
        EXAMPLE(SUM, F64, 1024, {{1e308, 1}, {-1e308, 1}}),
        EXAMPLE(SUM, F64, 1024, {{1e308, 2}, {-1e308, 2}}),
        EXAMPLE(SUM_SQUARE, F32, 1 << 18, {{3e-22, 1}}),
        EXAMPLE(SUM_SQUARE, F64, 1 << 14, {{1e-162, 1}}),
        EXAMPLE(SUM_SQUARE, F64, 1, {{1.5e154, 1}}, .has_init = true, .init = -1e308),
    };
    for (size_t i = 0; i < LENGTH(examples) && is_promised(); i++)
        scan_and_reduce(handle, &examples[i], fill_example);
}

static void fill_softmax(struct trial *trial, const void *context)
{
    (void)context;
    double sum = 0;
    struct random random = {settings.seed};
    for (size_t i = 0; i < trial->spec.count; i++)
        sum += exp(4 * random_normal(&random));
    random.state = settings.seed;
    for (size_t i = 0; i < trial->spec.count; i++)
        put(trial, i, exp(4 * random_normal(&random)) / sum);
}

static void softmax(cudaprims_handle *handle)
{
    if (is_promised())
        scan_and_reduce(handle, &(struct example)EXAMPLE(SUM, F32, 50257, {{0, 0}}), fill_softmax);
}

static void fill_counting(struct trial *trial, const void *context)
{
    (void)context;
    for (size_t i = 0; i < trial->spec.count; i++)
        put(trial, i, (double)i);
}

static void product_from_zero(cudaprims_handle *handle)
{
    for (cudaprims_type type = CUDAPRIMS_F16; type <= CUDAPRIMS_F64 && is_promised(); type++)
        for (size_t count = 1000; count <= 40000; count *= 40)
            scan_and_reduce(handle, &(struct example){.op = CUDAPRIMS_PRODUCT, .type = type, .count = count},
                            fill_counting);
}

/* Random inputs. */

static double largest_of(cudaprims_type type)
{
    return value_of(type, infinity_bits(type) - 1);
}

static double either_sign(struct random *random, double magnitude)
{
    return one_in(random, 2) ? magnitude : -magnitude;
}

/* Terms whose sums round, among zeros and terms too small to count: there another order of additions shows. */
static void fill_rounding(struct trial *trial, const void *context)
{
    (void)context;
    struct random random = {trial->spec.data_seed};
    const bool has_negatives = one_in(&random, 2);
    const size_t sparseness = random_magnitude(&random, 2, 64);
    const uint64_t binades = 1 + random_below(&random, trial->spec.in_type == CUDAPRIMS_F16 ? 24 : 64);
    for (size_t i = 0; i < trial->spec.count; i++) {
        const double item =
            one_in(&random, sparseness) ? ldexp(random_unit(&random), -(int)random_below(&random, binades)) : 0;
        put(trial, i, has_negatives ? either_sign(&random, item) : item);
    }
}

static void fill_minus_zeros(struct trial *trial, const void *context)
{
    (void)context;
    struct random random = {trial->spec.data_seed};
    const size_t spacing = one_in(&random, 2) ? SIZE_MAX : random_magnitude(&random, 2, trial->spec.count + 2);
    for (size_t i = 0; i < trial->spec.count; i++)
        put(trial, i, one_in(&random, spacing) ? 0.0 : -0.0);
    put_init(trial, one_in(&random, 4) ? 0.0 : -0.0);
}

/* Items near the type's limit, whose running sum mostly stays in range while that of a few neighbours does not. */
static void fill_huge(struct trial *trial, const void *context)
{
    (void)context;
    struct random random = {trial->spec.data_seed};
    const double largest = largest_of(trial->spec.in_type);
    const double bound = one_in(&random, 3) ? 3 : 1;
    const size_t sparseness = random_magnitude(&random, 1, trial->segments.longest / 4 + 1);
    const double init = either_sign(&random, random_unit(&random));
    put_init(trial, init * largest);
    for (size_t s = 0; s < trial->segments.count; s++) {
        double sum = trial->spec.init ? init : 0; /* in units of `largest` */
        for (size_t i = trial->segments.bounds[s]; i < trial->segments.bounds[s + 1]; i++) {
            double item = one_in(&random, sparseness) ? either_sign(&random, 0.5 + random_unit(&random) / 2) : 0;
            item = fabs(sum + item) > bound ? -item : item;
            sum += item;
            put(trial, i, item != 0 ? item * largest : random_unit(&random));
        }
    }
}

/* Items whose squares are subnormal, or vanish one by one. */
static void fill_tiny(struct trial *trial, const void *context)
{
    (void)context;
    struct random random = {trial->spec.data_seed};
    const double scale = ldexp(sqrt(value_of(trial->spec.in_type, 1)), (int)random_below(&random, 16) - 4);
    const size_t sparseness = random_magnitude(&random, 1, 16);
    for (size_t i = 0; i < trial->spec.count; i++)
        put(trial, i, one_in(&random, sparseness) ? either_sign(&random, scale * random_unit(&random)) : 0);
    put_init(trial, 0);
}

/* Powers of two, and a few threes, so that no order rounds. The product wanders far out of range and comes back. */
static void fill_factors(struct trial *trial, const void *context)
{
    (void)context;
    struct random random = {trial->spec.data_seed};
    const cudaprims_type type = trial->spec.in_type;
    const long stride = (long)random_magnitude(&random, 1, 1500);
    const long lowest = ilogb(value_of(type, 1)), highest = ilogb(largest_of(type)) - 1;
    const bool has_specials = one_in(&random, 4);
    for (size_t s = 0; s < trial->segments.count; s++) {
        const size_t begin = trial->segments.bounds[s], end = trial->segments.bounds[s + 1];
        long exponent = 0, target = 0;
        for (size_t i = begin, threes = 0; i < end; i++) {
            if (exponent == target && one_in(&random, 8))
                target = target ? 0 : (long)either_sign(&random, (double)random_magnitude(&random, 1, 5000));
            if ((double)(end - i) * fmin((double)stride, (double)highest) < 2 * fabs((double)exponent))
                target = 0;
            long step = (long)fmax((double)-stride, fmin((double)stride, (double)(target - exponent)));
            step = (long)fmax((double)lowest, fmin((double)highest, (double)step));
            exponent += step;
            double item = ldexp(threes < 6 && one_in(&random, (end - begin) / 4 + 2) ? (threes++, 3) : 1, (int)step);
            if (has_specials && one_in(&random, end - begin))
                item = one_in(&random, 4) ? INFINITY : 0;
            put(trial, i, either_sign(&random, item));
        }
    }
}

static struct spec draw(struct test_case *one, cudaprims_call call, cudaprims_op op)
{
    struct random *random = &one->random;
    const size_t longest = settings.max_items / 4 > short_items() ? settings.max_items / 4 : short_items();
    const bool is_long = one->number % 8 == 7;
    struct spec spec =
        spec_draw(random, call, is_long ? longest / 4 : least_items(random), is_long ? longest : short_items());
    spec.in_type = spec.out_type = (cudaprims_type)(CUDAPRIMS_F16 + random_below(random, 4));
    if (call != CUDAPRIMS_CALL_SUMMARIZE) {
        spec.op = op;
        if (spec.in_type < CUDAPRIMS_F64 && one_in(random, 2))
            spec.out_type = one_in(random, 2) ? CUDAPRIMS_F32 : CUDAPRIMS_F64;
    }
    if (is_long && one_in(random, 2))
        spec.shape = SHAPE_WHOLE;
    spec.pattern = PATTERN_EQUAL; /* the quickest: its items are replaced */
    return spec;
}

static cudaprims_op any_sum(struct random *random)
{
    static const cudaprims_op ops[] = {CUDAPRIMS_SUM, CUDAPRIMS_SUM, CUDAPRIMS_SUM, CUDAPRIMS_SUM_ABS,
                                       CUDAPRIMS_SUM_SQUARE};
    return RANDOM_PICK(random, ops);
}

static void rounding_case(struct test_case *one)
{
    const cudaprims_op op = any_sum(&one->random);
    check(&one->trial, one->handle, draw(one, CUDAPRIMS_CALL_SCAN, op), fill_rounding, NULL);
}

/* Inputs at the edges of the number line, each with the operation that it is meant for. */
static const struct edge {
    cudaprims_op op;
    fill_function *fill;
} minus_zeros = {CUDAPRIMS_SUM, fill_minus_zeros}, huge = {CUDAPRIMS_SUM, fill_huge},
  tiny = {CUDAPRIMS_SUM_SQUARE, fill_tiny}, factors = {CUDAPRIMS_PRODUCT, fill_factors};

static void edge_case(struct test_case *one, const struct edge *edge)
{
    cudaprims_call call = one_in(&one->random, 2) ? CUDAPRIMS_CALL_SCAN : CUDAPRIMS_CALL_REDUCE;
    if (edge->op != CUDAPRIMS_PRODUCT && one_in(&one->random, 6))
        call = CUDAPRIMS_CALL_SUMMARIZE;
    check(&one->trial, one->handle, draw(one, call, edge->op), edge->fill, NULL);
}

static void minus_zeros_case(struct test_case *one)
{
    edge_case(one, &minus_zeros);
}

static void huge_case(struct test_case *one)
{
    edge_case(one, &huge);
}

static void tiny_case(struct test_case *one)
{
    edge_case(one, &tiny);
}

static void factors_case(struct test_case *one)
{
    edge_case(one, &factors);
}

/* Adds the items in pieces, some of them empty, and some by way of another accumulator's state. */
static void accumulator_case(struct test_case *one)
{
    const struct edge *const edges[] = {&minus_zeros, &huge, &tiny, &factors};
    const struct edge *edge = RANDOM_PICK(&one->random, edges);
    struct trial *trial = &one->trial;
    struct spec spec = draw(one, CUDAPRIMS_CALL_REDUCE, edge->op);
    spec.shape = SHAPE_WHOLE;
    spec.own_workspace = false;
    trial_prepare(trial, one->handle, &spec);
    edge->fill(trial, NULL);
    trial_upload(trial);

    cudaprims_accumulator *all = NULL;
    cudaprims_accumulator *piece = NULL;
    EXPECT_OK(cudaprims_accumulator_create(&all, one->handle, spec.op, spec.in_type, spec.out_type, 0));
    EXPECT_OK(cudaprims_accumulator_create(&piece, one->handle, spec.op, spec.in_type, spec.out_type, 0));
    if (spec.init)
        EXPECT_OK(cudaprims_accumulator_set(all, trial->init.data));
    for (size_t begin = 0, left = 5; left; left--) {
        const size_t count = left > 1 ? random_length(&one->random, 0, spec.count - begin) : spec.count - begin;
        const void *items = count ? (const char *)trial->in.data + begin * size_of(spec.in_type) : NULL;
        const bool merges = one_in(&one->random, 2);
        EXPECT_OK(cudaprims_accumulator_add(merges ? piece : all, items, count));
        if (merges) {
            cudaprims_accumulator_state state;
            EXPECT_OK(cudaprims_accumulator_export(piece, &state));
            EXPECT_OK(cudaprims_accumulator_merge(all, &state));
            EXPECT_OK(cudaprims_accumulator_reset(piece));
        }
        begin += count;
    }
    uint64_t result = 0;
    EXPECT_OK(cudaprims_accumulator_fetch(all, &result));
    expect_segment(trial, tally_start(trial, spec.op, spec.out_type), 0, &result, 0);
    cudaprims_accumulator_destroy(all);
    cudaprims_accumulator_destroy(piece);
}

#define PROPERTY(name, one_case, share)                                            \
    static void name(cudaprims_handle *handle)                                     \
    {                                                                              \
        if (is_promised())                                                         \
            run_cases(handle, (settings.cases + (share) - 1) / (share), one_case); \
    }
PROPERTY(sums_never_step_back, rounding_case, 1)
PROPERTY(minus_zeros_stay, minus_zeros_case, 4)
PROPERTY(sums_do_not_overflow, huge_case, 2)
PROPERTY(squares_do_not_vanish, tiny_case, 4)
PROPERTY(products_keep_their_range, factors_case, 2)
PROPERTY(accumulators_keep_their_range, accumulator_case, 4)

/* The caller's floating-point mode. */

/* The mode and the exception flags, in a form that can be compared. */
static unsigned float_state(void)
{
#ifdef __x86_64__
    return _mm_getcsr();
#else
    return (unsigned)fegetround() | (unsigned)fetestexcept(FE_ALL_EXCEPT);
#endif
}

/* Rounds upward. Where C or the processor has a way, also flushes subnormals, and traps every exception or none. */
static void set_odd_mode(bool traps)
{
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(FE_UPWARD);
#ifdef __x86_64__
    enum { FLUSH_RESULTS = 0x8000, FLUSH_OPERANDS = 0x40, TRAP_MASKS = 0x1f80 };
    _mm_setcsr((_mm_getcsr() | FLUSH_RESULTS | FLUSH_OPERANDS) & ~(traps ? (unsigned)TRAP_MASKS : 0));
#endif
    (void)traps;
}

enum { WAYS = 5 };

/* Adds two F32 values in every way that has arithmetic on the CPU. `second` is the handle's copy of terms[1]. */
static void add_every_way(cudaprims_handle *handle, const float terms[2], const void *second, float sums[WAYS])
{
    const cudaprims_type type = CUDAPRIMS_F32;
    cudaprims_accumulator *sum = NULL;
    cudaprims_accumulator_state states[2];
    EXPECT_OK(cudaprims_accumulator_create(&sum, handle, CUDAPRIMS_SUM, type, type, 0));
    for (int i = 1; i >= 0; i--) {
        EXPECT_OK(cudaprims_accumulator_set(sum, &terms[i]));
        EXPECT_OK(cudaprims_accumulator_export(sum, &states[i]));
    }
    EXPECT_OK(cudaprims_accumulator_merge(sum, &states[1]));
    EXPECT_OK(cudaprims_accumulator_fetch(sum, &sums[0]));
    EXPECT_OK(cudaprims_accumulator_state_merge(&states[0], &states[1]));
    EXPECT_OK(cudaprims_accumulator_round(sum, &states[0], &sums[1]));
    EXPECT_OK(cudaprims_accumulator_set(sum, &terms[0]));
    EXPECT_OK(cudaprims_accumulator_add(sum, second, 1));
    EXPECT_OK(cudaprims_accumulator_fetch(sum, &sums[2]));
    EXPECT_OK(cudaprims_reduce(handle, CUDAPRIMS_SUM, second, type, &sums[3], type, 1, OPTIONS(.init = terms)));
    EXPECT_OK(cudaprims_reduce(handle, CUDAPRIMS_SUM, second, type, &sums[4], type, 1,
                               OPTIONS(.init = terms, .flags = CUDAPRIMS_EXACT)));
    cudaprims_accumulator_destroy(sum);
}

static void callers_mode_reaches_no_call(cudaprims_handle *handle)
{
    static const float rows[][3] = {{3e38F, 3e38F, INFINITY}, {1, 1e-10F, 1}, {1, 1e-30F, 1}, {1e-40F, 0, 1e-40F}};
    for (size_t i = 0; i < 2 * LENGTH(rows) && is_promised(); i++) {
        const float *row = rows[i / 2];
        SCOPED_ARRAY second = ARRAY_OF(handle, float, row[1]);
        float sums[WAYS] = {0};
        set_odd_mode(i % 2);
        const unsigned before = float_state();
        add_every_way(handle, row, second.data, sums);
        const unsigned after = float_state();
        fesetenv(FE_DFL_ENV);
        EXPECT(after == before);
        for (int way = 0; way < WAYS; way++)
            if (sums[way] != row[2])
                test_fail("in way %d, %g + %g is %.9g", way, row[0], row[1], sums[way]);
    }
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        TEST(known_sums),
        TEST(softmax),
        TEST(product_from_zero),
        TEST(sums_never_step_back),
        TEST(minus_zeros_stay),
        TEST(sums_do_not_overflow),
        TEST(squares_do_not_vanish),
        TEST(products_keep_their_range),
        TEST(accumulators_keep_their_range),
        TEST(callers_mode_reaches_no_call),
    };
    return run_tests(argc, argv, tests, LENGTH(tests));
}
