/* Inputs that have broken other libraries, with their results written out. */
#include "support/trial.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Takes the keys over. */
static bool argsort_is(cudaprims_handle *handle, struct array taken, cudaprims_type type,
                       const cudaprims_options *options, const uint32_t *expected)
{
    SCOPED_ARRAY keys = taken;
    const size_t count = keys.bytes / size_of(type);
    SCOPED_ARRAY indices = array_of(handle, nullptr, count * sizeof(uint32_t));
    return EXPECT_OK(cudaprims_argsort(handle, keys.data, type, indices.data, CUDAPRIMS_U32, count, options)) &&
           array_holds(&indices, expected);
}

static void ties_keep_their_order(cudaprims_handle *handle)
{
    EXPECT(argsort_is(handle, ARRAY_OF(handle, float, -1, -1, 2, 2), CUDAPRIMS_F32, nullptr, (uint32_t[]){0, 1, 2, 3}));
    EXPECT(
        argsort_is(handle, ARRAY_OF(handle, float, 0.0F, -0.0F, 0.0F), CUDAPRIMS_F32, nullptr, (uint32_t[]){0, 1, 2}));
    EXPECT(argsort_is(handle, ARRAY_OF(handle, int32_t, 5, 7, 5, 7), CUDAPRIMS_I32,
                      OPTIONS(.flags = CUDAPRIMS_DESCENDING), (uint32_t[]){1, 3, 0, 2}));
}

static void doubles_sort_by_every_bit(cudaprims_handle *handle)
{
    EXPECT(argsort_is(handle, ARRAY_OF(handle, double, 1 + 0x1p-40, 1, -1), CUDAPRIMS_F64, nullptr,
                      (uint32_t[]){2, 1, 0}));
}

static void skipped_bits_tie(cudaprims_handle *handle)
{
    EXPECT(argsort_is(handle, ARRAY_OF(handle, float, 100.25F, 100, -3), CUDAPRIMS_F32, OPTIONS(.skip_low_bits = 16),
                      (uint32_t[]){2, 0, 1}));
    SCOPED_TRIAL trial = {};
    trial_run(&trial, handle,
              &(struct spec){.call = CUDAPRIMS_CALL_SORT_PAIRS,
                             .in_type = CUDAPRIMS_U32,
                             .count = 1000000,
                             .value_size = 4,
                             .skip_low_bits = 20,
                             .skip_high_bits = 12});
    EXPECT(memcmp(trial.out->got, trial.in.got, trial.in.bytes) == 0);
    EXPECT(memcmp(trial.values_out->got, trial.values_in.got, trial.values_in.bytes) == 0);
}

static void negative_nan_sorts_last(cudaprims_handle *handle)
{
    SCOPED_ARRAY keys = ARRAY_OF(handle, uint32_t, 0x3f800000, 0xffc12345, 0);
    EXPECT_OK(cudaprims_sort(handle, keys.data, keys.data, CUDAPRIMS_F32, 3, nullptr));
    EXPECT(ARRAY_HOLDS(&keys, uint32_t, 0, 0x3f800000, 0xffc12345));
}

/* By their values, not by the reference's ranks. */
static void every_16_bit_key_in_order(cudaprims_handle *handle)
{
    static const cudaprims_type types[] = {CUDAPRIMS_I16, CUDAPRIMS_U16, CUDAPRIMS_F16, CUDAPRIMS_BF16};
    enum { COUNT = 65536 };
    SCOPED_ARRAY keys = array_of(handle, nullptr, COUNT * sizeof(uint16_t));
    SCOPED_ARRAY indices = array_of(handle, nullptr, COUNT * sizeof(uint16_t));
    for (size_t i = 0; i < COUNT; i++)
        store_item(keys.want, CUDAPRIMS_U16, i, i);
    array_upload(&keys);
    for (size_t t = 0; t < LENGTH(types); t++) {
        EXPECT_OK(cudaprims_argsort(handle, keys.data, types[t], indices.data, CUDAPRIMS_U16, COUNT, nullptr));
        array_download(&indices);
        for (size_t i = 1; i < COUNT; i++) {
            const uint64_t left = load_item(indices.got, CUDAPRIMS_U16, i - 1);
            const uint64_t right = load_item(indices.got, CUDAPRIMS_U16, i);
            const double low = value_of(types[t], left);
            const double high = value_of(types[t], right);
            const bool tie = low == high || (isnan(low) && isnan(high));
            EXPECT(tie ? left < right : low < high || isnan(high));
        }
    }
}

static void equal_keys_in_uneven_segments(cudaprims_handle *handle)
{
    static const uint32_t lengths[] = {0, 19, 32, 123, 256, 311, 2111, 2816, 44, 3297};
    static float keys[9009];
    static uint32_t expected[9009];
    uint32_t bounds[LENGTH(lengths) + 1] = {};
    for (size_t s = 0; s < LENGTH(lengths); s++) {
        bounds[s + 1] = bounds[s] + lengths[s];
        for (uint32_t i = 0; i < lengths[s]; i++)
            expected[bounds[s] + i] = i;
    }
    SCOPED_ARRAY offsets = array_of(handle, bounds, sizeof bounds);
    EXPECT(argsort_is(handle, array_of(handle, keys, sizeof keys), CUDAPRIMS_F32,
                      OPTIONS(.offsets = offsets.data, .offset_type = CUDAPRIMS_U32, .segments = LENGTH(lengths)),
                      expected));
}

static void long_sort_in_place(cudaprims_handle *handle)
{
    SCOPED_TRIAL trial = {};
    trial_run(
        &trial, handle,
        &(struct spec){.call = CUDAPRIMS_CALL_SORT, .in_type = CUDAPRIMS_U32, .count = 2000000, .in_place = true});
}

static void live_count_leaves_the_rest(cudaprims_handle *handle)
{
    SCOPED_TRIAL trial = {};
    struct spec spec = {
        .call = CUDAPRIMS_CALL_SORT, .in_type = CUDAPRIMS_U32, .count = 1024, .shape = SHAPE_LIVE, .length = 100};
    trial_run(&trial, handle, &spec);
    spec.in_place = true;
    trial_run(&trial, handle, &spec);
}

static void exclusive_scans(cudaprims_handle *handle)
{
    SCOPED_ARRAY bytes = ARRAY_OF(handle, int8_t, 100, 28, 1);
    SCOPED_ARRAY sums = array_of(handle, nullptr, 3 * sizeof(int32_t));
    int32_t total = 0;
    EXPECT_OK(cudaprims_scan(handle, CUDAPRIMS_SUM, bytes.data, CUDAPRIMS_I8, sums.data, CUDAPRIMS_I32, 3,
                             OPTIONS(.flags = CUDAPRIMS_EXCLUSIVE, .total = &total)));
    EXPECT(total == 129);
    EXPECT(ARRAY_HOLDS(&sums, int32_t, 0, 100, 128));

    SCOPED_ARRAY floats = ARRAY_OF(handle, float, 1, 1e30F);
    EXPECT_OK(cudaprims_scan(handle, CUDAPRIMS_SUM, floats.data, CUDAPRIMS_F32, floats.data, CUDAPRIMS_F32, 2,
                             OPTIONS(.flags = CUDAPRIMS_EXCLUSIVE)));
    EXPECT(ARRAY_HOLDS(&floats, float, 0, 1));
}

static void scans_chain_through_total(cudaprims_handle *handle)
{
    SCOPED_ARRAY items = ARRAY_OF(handle, int64_t, 1, 2, 3, 4, 5, 6);
    SCOPED_ARRAY carry = ARRAY_OF(handle, int64_t, 100);
    for (int64_t *piece = items.data; piece < (int64_t *)items.data + 6; piece += 2)
        EXPECT_OK(cudaprims_scan(handle, CUDAPRIMS_SUM, piece, CUDAPRIMS_I64, piece, CUDAPRIMS_I64, 2,
                                 OPTIONS(.init = carry.data, .total = carry.data)));
    EXPECT(ARRAY_HOLDS(&items, int64_t, 101, 103, 106, 110, 115, 121));
    EXPECT(ARRAY_HOLDS(&carry, int64_t, 121));
}

static void unaligned_scan_in_place(cudaprims_handle *handle)
{
    SCOPED_ARRAY items = {};
    array_shape(&items, handle, 2000 * sizeof(uint32_t), 4);
    for (size_t i = 0; i < 2000; i++)
        store_item(items.want, CUDAPRIMS_U32, i, 1);
    array_upload(&items);
    EXPECT_OK(
        cudaprims_scan(handle, CUDAPRIMS_SUM, items.data, CUDAPRIMS_U32, items.data, CUDAPRIMS_U32, 2000, nullptr));
    for (size_t i = 0; i < 2000; i++)
        store_item(items.want, CUDAPRIMS_U32, i, i + 1);
    EXPECT(array_holds(&items, nullptr));
}

/* Takes the items over. */
static double reduced(cudaprims_handle *handle, cudaprims_op op, struct array taken, cudaprims_type in_type,
                      cudaprims_type out_type, uint32_t flags)
{
    SCOPED_ARRAY items = taken;
    uint64_t result = 0;
    EXPECT_OK(cudaprims_reduce(handle, op, items.data, in_type, &result, out_type, items.bytes / size_of(in_type),
                               OPTIONS(.flags = flags)));
    return value_of(out_type, load_item(&result, out_type, 0));
}

#define REDUCED(op, type, name, ...) \
    reduced(handle, CUDAPRIMS_##op, ARRAY_OF(handle, type, __VA_ARGS__), CUDAPRIMS_##name, CUDAPRIMS_##name, 0)

static void extremes(cudaprims_handle *handle)
{
    const float big = INFINITY;
    EXPECT(REDUCED(MAX, double, F64, -3, -1, -2) == -1);
    EXPECT(REDUCED(MIN, float, F32, big, big, big, big, big, big, big, big, big, big) == big);
    EXPECT(isnan(REDUCED(MAX, float, F32, NAN, 1)));
    EXPECT(isnan(REDUCED(MIN, double, F64, 1, NAN)));
    EXPECT(isnan(REDUCED(MAX_ABS, float, F32, NAN, 1)));
    EXPECT(reduced(handle, CUDAPRIMS_MAX_ABS, ARRAY_OF(handle, int32_t, 7, INT32_MIN), CUDAPRIMS_I32, CUDAPRIMS_U32,
                   0) == 0x1p31);
    EXPECT(reduced(handle, CUDAPRIMS_MAX_ABS, ARRAY_OF(handle, int32_t, -7, 3), CUDAPRIMS_I32, CUDAPRIMS_U32, 0) == 7);
}

static void sums(cudaprims_handle *handle)
{
    EXPECT(REDUCED(SUM_SQUARE, int32_t, I32, 2) == 4);
    EXPECT(REDUCED(SUM_SQUARE, float, F32, 2) == 4);
    EXPECT(reduced(handle, CUDAPRIMS_SUM, ARRAY_OF(handle, double, 1e100, 1, -1e100), CUDAPRIMS_F64, CUDAPRIMS_F64,
                   CUDAPRIMS_EXACT) == 1);
}

/* Sums in F32 would lose the variance of items whose mean is large. */
static void a_summary_of_floats_is_in_double_precision(cudaprims_handle *handle)
{
    SCOPED_ARRAY items = ARRAY_OF(handle, float, 16777213, 16777215, 16777215);
    cudaprims_summary summary;
    EXPECT_OK(cudaprims_summarize(handle, items.data, CUDAPRIMS_F32, &summary, 3, nullptr));
    EXPECT(summary.sum.f64 == 50331643 && summary.sum_abs.f64 == 50331643);
    EXPECT(summary.sum_square.f64 == 16777213.0 * 16777213 + 2.0 * 16777215 * 16777215);
}

static void an_empty_segment_has_a_result(cudaprims_handle *handle)
{
    SCOPED_ARRAY offsets = ARRAY_OF(handle, int32_t, 0, 0);
    SCOPED_ARRAY results = ARRAY_OF(handle, int32_t, 9, 9, 9);
    EXPECT_OK(cudaprims_reduce(handle, CUDAPRIMS_SUM, nullptr, CUDAPRIMS_I32, results.data, CUDAPRIMS_I32, 0,
                               OPTIONS(.offsets = offsets.data, .offset_type = CUDAPRIMS_I32, .segments = 1)));
    EXPECT(ARRAY_HOLDS(&results, int32_t, 0, 9, 9));
    EXPECT_OK(cudaprims_reduce(handle, CUDAPRIMS_PRODUCT, nullptr, CUDAPRIMS_I32, results.data, CUDAPRIMS_I32, 0,
                               OPTIONS(.segments = 2)));
    EXPECT(ARRAY_HOLDS(&results, int32_t, 1, 1, 9));
    EXPECT_OK(cudaprims_argreduce(handle, CUDAPRIMS_MIN, nullptr, CUDAPRIMS_F32, results.data, CUDAPRIMS_I32, 0,
                                  OPTIONS(.segments = 3, .flags = CUDAPRIMS_ONE_BASED)));
    EXPECT(ARRAY_HOLDS(&results, int32_t, -1, -1, -1));
}

/* The sum of `count` times `value`, and the worst relative error of their scan. */
static float add_up(cudaprims_handle *handle, float value, size_t count, double *worst)
{
    float *host = test_resize(nullptr, count * sizeof(float));
#pragma omp parallel for
    for (size_t i = 0; i < count; i++)
        host[i] = value;
    void *items = nullptr;
    float sum = 0;
    EXPECT_OK(cudaprims_malloc(handle, &items, count * sizeof(float)));
    EXPECT_OK(cudaprims_copy(handle, items, host, count * sizeof(float)));
    EXPECT_OK(cudaprims_reduce(handle, CUDAPRIMS_SUM, items, CUDAPRIMS_F32, &sum, CUDAPRIMS_F32, count, nullptr));
    if (worst) {
        EXPECT_OK(cudaprims_scan(handle, CUDAPRIMS_SUM, items, CUDAPRIMS_F32, items, CUDAPRIMS_F32, count, nullptr));
        EXPECT_OK(cudaprims_copy(handle, host, items, count * sizeof(float)));
        double most = 0;
#pragma omp parallel for reduction(max : most)
        for (size_t i = 0; i < count; i++) {
            const double error = fabs(host[i] / (value * (double)(i + 1)) - 1);
            most = isnan(error) ? INFINITY : (error > most ? error : most);
        }
        *worst = most;
    }
    EXPECT_OK(cudaprims_free(handle, items));
    free(host);
    return sum;
}

static void float_sum_counts_past_2_to_24(cudaprims_handle *handle)
{
    EXPECT(add_up(handle, 1, 1 << 25, nullptr) == 33554432);
}

static void tenths_keep_their_accuracy(cudaprims_handle *handle)
{
    const size_t least = settings.backend == ON_EMULATOR ? 1 << 22 : 1 << 26;
    const size_t count = settings.max_items > least ? settings.max_items : least;
    double worst = 0;
    const double error = fabs(add_up(handle, 0.1F, count, &worst) / (0.1F * (double)count) - 1);
    if (!(error < 1e-6 && worst < 1e-6))
        test_fail("over %zu items, the sum is off by %g and the scan by %g", count, error, worst);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        TEST(ties_keep_their_order),
        TEST(doubles_sort_by_every_bit),
        TEST(skipped_bits_tie),
        TEST(negative_nan_sorts_last),
        TEST(every_16_bit_key_in_order),
        TEST(equal_keys_in_uneven_segments),
        TEST(long_sort_in_place),
        TEST(live_count_leaves_the_rest),
        TEST(exclusive_scans),
        TEST(scans_chain_through_total),
        TEST(unaligned_scan_in_place),
        TEST(extremes),
        TEST(sums),
        TEST(a_summary_of_floats_is_in_double_precision),
        TEST(an_empty_segment_has_a_result),
        TEST(float_sum_counts_past_2_to_24),
        TEST(tenths_keep_their_accuracy),
    };
    return run_tests(argc, argv, tests, LENGTH(tests));
}
