/* What only the host back end promises: the same bits from any threads and instruction set. tests/threads/
 * has its manners towards the calling process. */
#include "host/host.h"
#include "support/cases.h"
#include <fenv.h>
#include <stdlib.h>

enum { SHARED_LEAST = 200000, SHARED_MOST = 700000, MOST_THREADS = 7 };

/* Each run is also held to the reference. */
static void compare_runs(const struct spec *spec, cudaprims_handle *first, cudaprims_handle *second)
{
    SCOPED_TRIAL one = {};
    SCOPED_TRIAL other = {};
    if (trial_run(&one, first, spec) && trial_run(&other, second, spec) && one.digest != other.digest)
        trial_fail(&other, "the bits differ between two handles");
}

/* Half of the scans and reductions are sums of floats, whose bits would show another order. */
static struct spec draw(struct random *random, size_t number, size_t low, size_t high)
{
    struct spec spec = spec_draw(random, (cudaprims_call)(CUDAPRIMS_CALL_SCAN + number % call_count()), low, high);
    if (spec.call <= CUDAPRIMS_CALL_REDUCE && !(spec.flags & CUDAPRIMS_EXACT) && one_in(random, 2)) {
        spec.op = CUDAPRIMS_SUM;
        spec.in_type = spec.out_type = CUDAPRIMS_F64;
        spec.pattern = PATTERN_NORMAL;
    }
    spec_add(&spec, random, one_in(random, 2) ? extras_draw(random, 3) : 0);
    spec.flags |= spec.call == CUDAPRIMS_CALL_TOPK && one_in(random, 2) ? CUDAPRIMS_UNORDERED : 0;
    return spec;
}

static void threads_change_no_bit(cudaprims_handle *)
{
    struct random random = {settings.seed};
    cudaprims_handle *alone = test_host_handle(1);
    for (size_t number = 0; number < settings.cases / 50 + 2 * (size_t)call_count(); number++) {
        cudaprims_handle *team = test_host_handle(2 + (int)random_below(&random, MOST_THREADS - 1));
        const struct spec spec = draw(&random, number, SHARED_LEAST, SHARED_MOST);
        compare_runs(&spec, alone, team);
        cudaprims_destroy(team);
    }
    cudaprims_destroy(alone);
}

static void instruction_sets_change_no_bit(cudaprims_handle *handle)
{
    struct random random = {settings.seed};
    cudaprims_handle *baseline = test_handle();
    ((struct cp_host *)baseline)->kernels = &cp_kernels_baseline;
    for (size_t number = 0; number < settings.cases; number++) {
        const struct spec spec = draw(&random, number, 30, 10000);
        /* Which of two NaNs an addition keeps is up to the compiler. */
        if (spec.pattern == PATTERN_NOT_FINITE) {
            SCOPED_TRIAL trial = {};
            trial_run(&trial, baseline, &spec);
        } else {
            compare_runs(&spec, handle, baseline);
        }
    }
    cudaprims_destroy(baseline);
}

/* An output this large bypasses the caches, in a way that depends on its alignment. */
static void streamed_scans_are_right(cudaprims_handle *handle)
{
    enum { COUNT = (9 << 20) + 5 };
    const cudaprims_type types[][2] = {{CUDAPRIMS_U32, CUDAPRIMS_U32},
                                       {CUDAPRIMS_U8, CUDAPRIMS_U32},
                                       {CUDAPRIMS_F32, CUDAPRIMS_F32},
                                       {CUDAPRIMS_F32, CUDAPRIMS_F64}};
    const size_t shifts[] = {0, 8, 16};
    uint32_t *in = test_resize(nullptr, COUNT * sizeof *in);
    char *out = test_resize(nullptr, (COUNT + 2) * sizeof(double));
    for (size_t pair = 0; pair < LENGTH(types); pair++) {
        const cudaprims_type type = types[pair][1];
        for (size_t i = 0; i < COUNT; i++)
            cp_bits_store(in, cp_type_of(types[pair][0]).size, i, type == CUDAPRIMS_U32 ? 1 : cp_f32_bits(1));
        for (size_t shift = 0; shift < LENGTH(shifts); shift++) {
            const void *sums = out + shifts[shift];
            EXPECT_OK(
                cudaprims_scan(handle, CUDAPRIMS_SUM, in, types[pair][0], out + shifts[shift], type, COUNT, nullptr));
            size_t wrong = 0;
            for (uint32_t i = 0; i < COUNT; i++) {
                if (type == CUDAPRIMS_F64)
                    wrong += ((const double *)sums)[i] != i + 1;
                else
                    wrong +=
                        ((const uint32_t *)sums)[i] != (type == CUDAPRIMS_U32 ? i + 1 : cp_f32_bits((float)(i + 1)));
            }
            EXPECT(wrong == 0);
        }
    }
    free(in);
    free(out);
}

/* Short blocks of 16-bit floats are added as F32. Every sum here is exact in F64. */
static void sums_of_halves_stay_accurate(cudaprims_handle *handle)
{
    enum { COUNT = 1 << 21 };
    struct random random = {settings.seed};
    uint16_t *in = test_resize(nullptr, COUNT * sizeof *in);
    float *sums = test_resize(nullptr, COUNT * sizeof *sums);
    for (size_t i = 0; i < COUNT; i++)
        in[i] = (uint16_t)random_below(&random, 0x3c00);
    EXPECT_OK(cudaprims_scan(handle, CUDAPRIMS_SUM, in, CUDAPRIMS_F16, sums, CUDAPRIMS_F32, COUNT, nullptr));
    size_t wrong = 0;
    double sum = 0;
    for (size_t i = 0; i < COUNT; i++) {
        sum += cp_f16_to_f32(in[i]);
        wrong += !(sums[i] >= sum * (1 - 1e-6) && sums[i] <= sum * (1 + 1e-6));
    }
    EXPECT(wrong == 0);
    free(in);
    free(sums);
}

/* Keys that fall are only turned round, which one tie, even between two blocks or two threads' parts, rules out. */
static void falling_keys_keep_a_tie_in_order(cudaprims_handle *)
{
    static const struct {
        uint32_t count, tie; /* key `tie` equals the one before it, unless `tie` is `count` */
    } cases[] = {{100, 100},   {100, 1},     {100, 8},     {100, 9},         {100, 99},
                 {5000, 5000}, {5000, 1024}, {5000, 4999}, {200000, 200000}, {200000, 100000}};
    cudaprims_handle *handle = test_host_handle(2);
    for (size_t c = 0; c < LENGTH(cases); c++) {
        const uint32_t count = cases[c].count, tie = cases[c].tie;
        uint32_t *keys = test_resize(nullptr, count * sizeof *keys),
                 *order = test_resize(nullptr, count * sizeof *order);
        for (uint32_t i = 0; i < count; i++)
            keys[i] = count - i + (i >= tie);
        EXPECT_OK(cudaprims_argsort(handle, keys, CUDAPRIMS_U32, order, CUDAPRIMS_U32, count, nullptr));
        size_t wrong = 0;
        for (uint32_t i = 0; i < count; i++)
            wrong += order[count - 1 - i] != (tie == count ? i : i + (i + 1 == tie) - (i == tie));
        EXPECT(wrong == 0);
        free(keys);
        free(order);
    }
    cudaprims_destroy(handle);
}

/* The quicksort takes these, unless skipped bits or floats that tie make it hand them back. */
static void bare_words_are_sorted(cudaprims_handle *handle)
{
    static const cudaprims_type types[] = {CUDAPRIMS_U32, CUDAPRIMS_I32, CUDAPRIMS_F32};
    struct random random = {settings.seed};
    cudaprims_handle *baseline = test_host_handle(1);
    ((struct cp_host *)baseline)->kernels = &cp_kernels_baseline;
    for (size_t number = 0; number < LENGTH(types) * KEY_PATTERN_COUNT; number++) {
        struct spec spec = spec_draw(&random, CUDAPRIMS_CALL_SORT, 3000, 40000);
        spec.in_type = types[number % LENGTH(types)];
        spec.pattern = (enum pattern)(number / LENGTH(types));
        spec.skip_low_bits = one_in(&random, 8);
        spec.skip_high_bits = one_in(&random, 4) ? 12 : 0;
        spec.shape = one_in(&random, 2) ? SHAPE_WHOLE : SHAPE_UNIFORM;
        spec.length = spec.count / 4;
        compare_runs(&spec, handle, baseline);
    }
    cudaprims_destroy(baseline);
}

static int compare_words(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* The least keys lie where the quicksort samples, and most others are equal. It must then halve their range instead. */
static void poor_pivots_still_sort(cudaprims_handle *handle)
{
    enum { STEP = 1000, COUNT = 9 * STEP };
    struct random random = {settings.seed};
    uint32_t *keys = test_resize(nullptr, 2 * COUNT * sizeof *keys), *sorted = keys + COUNT;
    for (uint32_t i = 0; i < COUNT; i++)
        keys[i] = i % STEP == STEP / 2  ? i % 7
                  : one_in(&random, 20) ? (uint32_t)random_below(&random, UINT32_MAX)
                                        : 1U << 30;
    EXPECT_OK(cudaprims_sort(handle, keys, sorted, CUDAPRIMS_U32, COUNT, nullptr));
    qsort(keys, COUNT, sizeof *keys, compare_words);
    EXPECT(!memcmp(keys, sorted, COUNT * sizeof *keys));
    free(keys);
}

/* With its bits flipped as a negative number's are, each of these is the complement of its ordinal. */
static void negative_zeros_precede_negative_nans(cudaprims_handle *handle)
{
    enum { COUNT = 600 };
    const uint32_t zero = 0x80000000, nan = 0xffffffff;
    uint32_t keys[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        keys[i] = i / 100 % 2 ? zero : nan;
    EXPECT_OK(cudaprims_sort(handle, keys, keys, CUDAPRIMS_F32, COUNT, nullptr));
    size_t wrong = 0;
    for (size_t i = 0; i < COUNT; i++)
        wrong += keys[i] != (i < COUNT / 2 ? zero : nan);
    EXPECT(wrong == 0);
}

/* So a short segment's sums do not depend on its neighbours, whichever loop takes it. */
static void short_segments_are_added_in_order(cudaprims_handle *handle)
{
    enum { COUNT = 50000 };
    struct random random = {settings.seed};
    double *in = test_resize(nullptr, COUNT * sizeof *in), *sums = test_resize(nullptr, COUNT * sizeof *sums);
    uint32_t *offsets = test_resize(nullptr, (COUNT + 1) * sizeof *offsets);
    for (size_t i = 0; i < COUNT; i++)
        in[i] = 1 / (double)(1 + random_below(&random, 1000));
    cudaprims_options options = {.offsets = offsets, .offset_type = CUDAPRIMS_U32};
    for (offsets[0] = 0; options.segments < COUNT && offsets[options.segments] + 64 < COUNT; options.segments++) {
        const size_t begin = offsets[options.segments], most = one_in(&random, 40) ? 64 : 2 + begin / 1000;
        offsets[options.segments + 1] = (uint32_t)(begin + random_below(&random, most + 1));
    }
    EXPECT_OK(cudaprims_scan(handle, CUDAPRIMS_SUM, in, CUDAPRIMS_F64, sums, CUDAPRIMS_F64, COUNT, &options));
    size_t wrong = 0;
    for (size_t segment = 0; segment < options.segments; segment++)
        for (size_t i = offsets[segment]; i < offsets[segment + 1]; i++)
            wrong += sums[i] != (i > offsets[segment] ? sums[i - 1] : 0) + in[i];
    EXPECT(wrong == 0);
    free(in);
    free(sums);
    free(offsets);
}

static void the_callers_rounding_mode_is_ignored_and_kept(cudaprims_handle *handle)
{
    const float items[] = {1, 0x1p-30F};
    float sum = 0;
    fesetround(FE_UPWARD);
    EXPECT_OK(cudaprims_reduce(handle, CUDAPRIMS_SUM, items, CUDAPRIMS_F32, &sum, CUDAPRIMS_F32, 2, nullptr));
    EXPECT(fegetround() == FE_UPWARD);
    fesetround(FE_TONEAREST);
    EXPECT(sum == 1);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        TEST(threads_change_no_bit),
        TEST(instruction_sets_change_no_bit),
        TEST(streamed_scans_are_right),
        TEST(sums_of_halves_stay_accurate),
        TEST(falling_keys_keep_a_tie_in_order),
        TEST(bare_words_are_sorted),
        TEST(poor_pivots_still_sort),
        TEST(negative_zeros_precede_negative_nans),
        TEST(short_segments_are_added_in_order),
        TEST(the_callers_rounding_mode_is_ignored_and_kept),
    };
    return run_tests(argc, argv, tests, LENGTH(tests));
}
