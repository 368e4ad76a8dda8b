/* The kernels as an H100 plans them, with so little work that compute-sanitizer can watch. Plans follow `count`, so a
 * long array of which few items are used takes the kernels of long arrays. */
#include "../support/cases.h"
#include "api.h"
#include "kernels/list.h"

enum { H100 = 132 /* multiprocessors */, NOT_SMALL = 54000, FILLS_GPU = 600000, TWO_LEVELS = 1100000, MISLED = 40000 };

/* --cases sets how often each route is taken, with other flags and data. */
static void run_routes(cudaprims_handle *handle, int emulated_multiprocessors, size_t routes,
                       void (*run)(struct test_case *))
{
    const size_t count = routes * ((settings.cases + 199) / 200);
    if (settings.backend == ON_GPU)
        run_cases(handle, count, run);
    else
        run_cases_on(0, emulated_multiprocessors, count, run);
}

/* A random call that has the route's sizes. */
static struct spec spec_along(struct test_case *one, const struct spec *route)
{
    struct spec spec = spec_draw(&one->random, route->call, route->count, route->count);
    spec.in_type = route->in_type;
    spec.shape = route->shape;
    spec.length = route->length;
    spec.used = route->used;
    spec.value_size = route->value_size;
    spec.max_length = route->max_length;
    spec.in_place |= route->in_place;
    spec.skip_low_bits = spec.skip_high_bits = 0;
    spec.pattern = route->pattern ? route->pattern : spec.pattern;
    if (call_sorts(route->call))
        return spec;
    spec.op = route->op;
    spec.out_type = route->call == CUDAPRIMS_CALL_ARGREDUCE ? spec.out_type : route->in_type;
    spec.flags = (spec.flags & ~(uint32_t)CUDAPRIMS_EXACT) | route->flags;
    spec.pattern = pattern_draw(&one->random, spec.op ? spec.op : CUDAPRIMS_SUM, spec.in_type);
    return spec;
}

static void take_route(struct test_case *one, const struct spec *route)
{
    const struct spec spec = spec_along(one, route);
    trial_run(&one->trial, one->handle, &spec);
}

#define KEYS(type) CUDAPRIMS_CALL_SORT, .in_type = CUDAPRIMS_##type
#define PAIRS(type, size) CUDAPRIMS_CALL_SORT_PAIRS, .in_type = CUDAPRIMS_##type, .value_size = size
#define INDICES(type) CUDAPRIMS_CALL_ARGSORT, .in_type = CUDAPRIMS_##type

static const struct spec sort_routes[] = {
    /* In one launch. */
    {PAIRS(F32, 12), .count = 300, .shape = SHAPE_UNIFORM, .length = 40, .max_length = true},
    {INDICES(F64), .count = 600},
    {PAIRS(I16, 8), .count = 900, .shape = SHAPE_UNIFORM, .length = 100, .in_place = true},
    {KEYS(I16), .count = 20000, .shape = SHAPE_MIXED, .length = 1500, .used = 3000},
    {PAIRS(U64, 12), .count = 5000},
    /* By warps. */
    {KEYS(F16), .count = NOT_SMALL, .shape = SHAPE_TINY},
    {PAIRS(U32, 4), .count = NOT_SMALL, .shape = SHAPE_UNIFORM, .length = 50, .max_length = true},
    {KEYS(F32), .count = NOT_SMALL, .shape = SHAPE_ROWS, .length = 450},
    {INDICES(I64), .count = NOT_SMALL, .shape = SHAPE_TINY},
    {PAIRS(F64, 20), .count = NOT_SMALL, .shape = SHAPE_UNIFORM, .length = 100, .max_length = true},
    /* By teams. */
    {INDICES(F32), .count = NOT_SMALL, .shape = SHAPE_UNIFORM, .length = 1500, .used = 12000, .max_length = true},
    {PAIRS(U64, 8), .count = NOT_SMALL, .shape = SHAPE_UNIFORM, .length = 1500, .used = 12000, .max_length = true},
    {KEYS(I32), .count = FILLS_GPU, .shape = SHAPE_MIXED, .length = 8000, .used = 20000},
    {PAIRS(F32, 4), .count = FILLS_GPU, .shape = SHAPE_MIXED, .length = 8000, .used = 20000},
    {PAIRS(U16, 40), .count = NOT_SMALL, .shape = SHAPE_MIXED, .length = 8000, .used = 12000, .max_length = true},
    /* Too long for a team. */
    {PAIRS(I32, 4), .count = NOT_SMALL, .shape = SHAPE_LIVE, .length = 20000},
    {KEYS(F64), .count = NOT_SMALL, .shape = SHAPE_ROWS, .length = 9000},
    {INDICES(U32), .count = FILLS_GPU, .shape = SHAPE_LIVE, .length = 20000},
    {PAIRS(F64, 4), .count = FILLS_GPU, .shape = SHAPE_EQUAL, .length = 10000, .used = 25000},
    {PAIRS(F32, 20), .count = FILLS_GPU, .shape = SHAPE_MIXED, .length = 12000, .used = 25000},
    {KEYS(F32), .count = FILLS_GPU, .shape = SHAPE_LIVE, .length = 33000, .pattern = PATTERN_NORMAL},
    {INDICES(F64), .count = FILLS_GPU, .shape = SHAPE_LIVE, .length = 33000, .pattern = PATTERN_NORMAL},
    /* Digit by digit. */
    {KEYS(I8), .count = FILLS_GPU, .shape = SHAPE_LIVE, .length = 20000},
    {PAIRS(I8, 3), .count = FILLS_GPU, .shape = SHAPE_LIVE, .length = 20000},
    {INDICES(BF16), .count = FILLS_GPU, .shape = SHAPE_EQUAL, .length = 10000, .used = 20000},
};

static void sort_case(struct test_case *one)
{
    take_route(one, &sort_routes[one->number % LENGTH(sort_routes)]);
}

static void sorts(cudaprims_handle *handle)
{
    run_routes(handle, H100, LENGTH(sort_routes), sort_case);
}

/* What one level leaves too long is merged; a second level splits it, and leaves its pieces in the output. */
static const struct spec misled_routes[] = {
    {PAIRS(U32, 16), .count = TWO_LEVELS}, {PAIRS(I32, 24), .count = TWO_LEVELS}, {PAIRS(U32, 8), .count = TWO_LEVELS},
    {PAIRS(U64, 6), .count = TWO_LEVELS},  {INDICES(I32), .count = TWO_LEVELS},   {KEYS(U32), .count = TWO_LEVELS},
    {PAIRS(U64, 12), .count = FILLS_GPU},  {INDICES(I32), .count = FILLS_GPU},    {KEYS(U32), .count = FILLS_GPU},
};

/* Every key that a sample of any likely size would draw is small, so the others share one bucket. */
static void misled_case(struct test_case *one)
{
    struct trial *trial = &one->trial;
    struct spec spec = spec_along(one, &misled_routes[one->number % LENGTH(misled_routes)]);
    spec.shape = SHAPE_LIVE;
    spec.length = MISLED;
    /* The first round is plain: aligned values move in the largest units. */
    if (one->number < LENGTH(misled_routes))
        spec.shift_seed = spec.values_in_place = false;
    trial_prepare(trial, one->handle, &spec);
    for (size_t i = 0; i < MISLED; i++)
        store_item(trial->in.want, spec.in_type, i, 40000 + mix(i) % 5000);
    for (unsigned samples = 256; samples < 512; samples += 16)
        for (unsigned i = 0; i < samples; i++)
            store_item(trial->in.want, spec.in_type, cp_sample_place(MISLED * 256 / samples, i), mix(i) % 20000);
    array_upload(&trial->in);
    if (EXPECT_OK(trial_launch(trial)))
        trial_verify(trial);
}

/* On one multiprocessor, teams work side by side. */
static void keys_that_defeat_the_sample(cudaprims_handle *handle)
{
    run_routes(handle, 1, LENGTH(misled_routes), misled_case);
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
    run_routes(handle, H100, LENGTH(fold_calls) * LENGTH(fold_layouts) * LENGTH(fold_types), fold_case);
}

static const struct spec statistics_routes[] = {
    {CUDAPRIMS_CALL_SUMMARIZE, .in_type = CUDAPRIMS_I16, .count = 200000},
    {CUDAPRIMS_CALL_SUMMARIZE, .in_type = CUDAPRIMS_F32, .count = 100000},
    {CUDAPRIMS_CALL_SUMMARIZE, .in_type = CUDAPRIMS_F64, .count = 50000},
    {CUDAPRIMS_CALL_REDUCE, CUDAPRIMS_SUM, CUDAPRIMS_F32, .count = 100000, .flags = CUDAPRIMS_EXACT},
    {CUDAPRIMS_CALL_REDUCE, CUDAPRIMS_SUM, CUDAPRIMS_F64, .count = 50000, .flags = CUDAPRIMS_EXACT},
};

static void statistics_case(struct test_case *one)
{
    take_route(one, &statistics_routes[one->number % LENGTH(statistics_routes)]);
}

static void statistics(cudaprims_handle *handle)
{
    run_routes(handle, H100, LENGTH(statistics_routes), statistics_case);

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
    static const struct test tests[] = {TEST(sorts), TEST(keys_that_defeat_the_sample), TEST(folds), TEST(statistics)};
    return run_tests(argc, argv, tests, LENGTH(tests));
}
