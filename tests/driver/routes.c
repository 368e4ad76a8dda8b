/* The scans' and reductions' kernels as an H100 plans them, with so little work that compute-sanitizer can watch. */
#include "../support/cases.h"
#include "api.h"

static void take_route(struct test_case *one, const struct spec *route)
{
    const struct spec spec = spec_draw_like(&one->random, route);
    trial_run(&one->trial, one->handle, &spec);
}

static const cudaprims_type fold_types[] = {CUDAPRIMS_I32, CUDAPRIMS_U64, CUDAPRIMS_F32,
                                            CUDAPRIMS_F64, CUDAPRIMS_I8,  CUDAPRIMS_F16};
static const struct spec fold_layouts[] = {
    {.count = 40000},
    {.count = 9000, .shape = SHAPE_MIXED, .length = 2000, .max_length = true},
    {.count = 56000, .shape = SHAPE_ONE_LONG},
};
static const struct spec fold_calls[] = {
    {CUDAPRIMS_CALL_SCAN, .op = CUDAPRIMS_SUM},       {CUDAPRIMS_CALL_SCAN, .op = CUDAPRIMS_PRODUCT},
    {CUDAPRIMS_CALL_SCAN, .op = CUDAPRIMS_MIN},       {CUDAPRIMS_CALL_REDUCE, .op = CUDAPRIMS_SUM_ABS},
    {CUDAPRIMS_CALL_REDUCE, .op = CUDAPRIMS_PRODUCT}, {CUDAPRIMS_CALL_REDUCE, .op = CUDAPRIMS_MAX},
    {CUDAPRIMS_CALL_ARGREDUCE, .op = CUDAPRIMS_MIN},
};

static void fold_case(struct test_case *one)
{
    const size_t turn = one->number / LENGTH(fold_calls);
    struct spec route = fold_layouts[turn % LENGTH(fold_layouts)];
    route.call = fold_calls[one->number % LENGTH(fold_calls)].call;
    route.op = fold_calls[one->number % LENGTH(fold_calls)].op;
    route.in_type = fold_types[turn / LENGTH(fold_layouts) % LENGTH(fold_types)];
    take_route(one, &route);
}

static void folds(cudaprims_handle *handle)
{
    run_rounds_as_h100(handle, LENGTH(fold_calls) * LENGTH(fold_layouts) * LENGTH(fold_types), fold_case);
}

static const struct spec extra_layouts[] = {
    {.count = 12000, .width = 3},
    {.count = 600, .width = 64},
    {.count = 7, .width = 3001},
    {.count = 150, .width = 301},
    {.count = 2000, .width = 10, .shape = SHAPE_ROWS, .length = 5},
    {.count = 3000, .width = 12, .shape = SHAPE_ONE_LONG, .some_dead = true},
    {.count = 9000, .shape = SHAPE_MIXED, .length = 2000, .gaps = true},
    {.count = 56000, .shape = SHAPE_ONE_LONG, .gaps = true},
    {.count = 20000, .shape = SHAPE_UNIFORM, .length = 20, .some_dead = true},
};

/* Each call in each layout. The types take turns, as all their combinations would take too long. */
static void extras_case(struct test_case *one)
{
    const size_t turn = one->number / LENGTH(fold_calls);
    struct spec route = extra_layouts[turn % LENGTH(extra_layouts)];
    route.call = fold_calls[one->number % LENGTH(fold_calls)].call;
    route.op = fold_calls[one->number % LENGTH(fold_calls)].op;
    route.in_type = fold_types[(one->number % LENGTH(fold_calls) + turn) % LENGTH(fold_types)];
    if (op_adds(route.op) && !is_float(route.in_type) && one_in(&one->random, 2))
        route.out_type = one_in(&one->random, 2) ? CUDAPRIMS_F32 : CUDAPRIMS_F64;
    take_route(one, &route);
}

static void columns_and_ends(cudaprims_handle *handle)
{
    run_rounds_as_h100(handle, LENGTH(fold_calls) * LENGTH(extra_layouts), extras_case);
}

static const struct spec statistics_routes[] = {
    {CUDAPRIMS_CALL_SUMMARIZE, .in_type = CUDAPRIMS_I16, .count = 200000},
    {CUDAPRIMS_CALL_SUMMARIZE, .in_type = CUDAPRIMS_F32, .count = 100000},
    {CUDAPRIMS_CALL_SUMMARIZE, .in_type = CUDAPRIMS_F64, .count = 50000},
    {CUDAPRIMS_CALL_REDUCE, CUDAPRIMS_SUM, CUDAPRIMS_F32, .count = 100000, .flags = CUDAPRIMS_EXACT},
    {CUDAPRIMS_CALL_REDUCE, CUDAPRIMS_SUM, CUDAPRIMS_F64, .count = 50000, .flags = CUDAPRIMS_EXACT},
    {CUDAPRIMS_CALL_REDUCE, CUDAPRIMS_SUM_SQUARE, CUDAPRIMS_I16, CUDAPRIMS_F32, .count = 100000},
};

static void statistics_case(struct test_case *one)
{
    take_route(one, &statistics_routes[one->number % LENGTH(statistics_routes)]);
}

static void statistics(cudaprims_handle *handle)
{
    run_rounds_as_h100(handle, LENGTH(statistics_routes), statistics_case);

    SCOPED_ARRAY items = ARRAY_OF(handle, int32_t, 1, 2, 3);
    cudaprims_accumulator *accumulator = NULL;
    int32_t sum = 0;
    EXPECT_OK(cudaprims_accumulator_create(&accumulator, handle, CUDAPRIMS_SUM, CUDAPRIMS_I32, CUDAPRIMS_I32, 0));
    EXPECT_OK(cudaprims_accumulator_add(accumulator, items.data, 3));
    EXPECT_OK(cudaprims_accumulator_fetch(accumulator, &sum));
    EXPECT(sum == 6);
    cudaprims_accumulator_destroy(accumulator);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {TEST(folds), TEST(columns_and_ends), TEST(statistics)};
    return run_tests(argc, argv, tests, LENGTH(tests));
}
