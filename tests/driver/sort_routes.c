/* Each of the sort's routes and kernels, with so little work that compute-sanitizer can watch. On an H100, or an
 * emulated one, every case asserts the route that it took. */
#include "../support/cases.h"
#include "api.h"
#include "common/arithmetic.h"
#include "cuda/sort/route.h"
#include "cuda/sort/tuning.h"
#include "kernels/list.h"

/* Plans follow `count`, so a long array of which few items are used takes the blocks of long arrays. */
enum { NOT_SMALL = 54000, FILLS_GPU = 1200000 };

struct routed_sort {
    enum cp_sort_route route;
    struct spec spec;
};

#define KEYS(type) CUDAPRIMS_CALL_SORT, .in_type = CUDAPRIMS_##type
#define PAIRS(type, size) CUDAPRIMS_CALL_SORT_PAIRS, .in_type = CUDAPRIMS_##type, .value_size = size
#define INDICES(type) CUDAPRIMS_CALL_ARGSORT, .in_type = CUDAPRIMS_##type

static void prepare_on_route(struct test_case *one, const struct spec *spec, struct cp_sort_control control)
{
    *cudaprims_private_sort_control(one->handle) = control;
    trial_prepare(&one->trial, one->handle, spec);
}

/* The sizes here are chosen for it. On other GPUs, only the results are checked. */
static bool plans_as_h100(cudaprims_handle *handle)
{
    cudaprims_device_info info;
    return EXPECT_OK(cudaprims_get_device_info(handle, &info)) && info.compute_capability == 90 &&
           info.processors == 132;
}

static void finish_on_route(struct test_case *one, enum cp_sort_route route)
{
    struct cp_sort_control *control = cudaprims_private_sort_control(one->handle);
    if (EXPECT_OK(trial_launch(&one->trial)) && trial_verify(&one->trial) && plans_as_h100(one->handle) &&
        control->latest != route)
        trial_fail(&one->trial, "took the route %s, not %s", cp_sort_route_name(control->latest),
                   cp_sort_route_name(route));
    *control = (struct cp_sort_control){0};
}

/* What an H100 chooses by itself. */
static const struct routed_sort chosen_routes[] = {
    {CP_ROUTE_TINY, {PAIRS(F32, 12), .count = 300, .shape = SHAPE_UNIFORM, .length = 40, .max_length = true}},
    {CP_ROUTE_TINY, {INDICES(F64), .count = 600}},
    {CP_ROUTE_TINY, {PAIRS(I16, 8), .count = 900, .shape = SHAPE_UNIFORM, .length = 100, .in_place = true}},
    {CP_ROUTE_SMALL, {KEYS(I16), .count = 20000, .shape = SHAPE_MIXED, .length = 1500, .used = 3000}},
    {CP_ROUTE_SMALL, {PAIRS(U64, 12), .count = 5000}},
    /* By warps. */
    {CP_ROUTE_SAMPLES, {KEYS(F16), .count = NOT_SMALL, .shape = SHAPE_TINY}},
    {CP_ROUTE_ONCHIP, {PAIRS(U32, 4), .count = NOT_SMALL, .shape = SHAPE_UNIFORM, .length = 50, .max_length = true}},
    {CP_ROUTE_ONCHIP, {KEYS(F32), .count = NOT_SMALL, .shape = SHAPE_ROWS, .length = 450}},
    {CP_ROUTE_SAMPLES, {INDICES(I64), .count = NOT_SMALL, .shape = SHAPE_TINY}},
    {CP_ROUTE_ONCHIP, {PAIRS(F64, 20), .count = NOT_SMALL, .shape = SHAPE_UNIFORM, .length = 100, .max_length = true}},
    /* By teams. */
    {CP_ROUTE_ONCHIP,
     {INDICES(F32), .count = NOT_SMALL, .shape = SHAPE_UNIFORM, .length = 1500, .used = 12000, .max_length = true}},
    {CP_ROUTE_ONCHIP,
     {PAIRS(U64, 8), .count = NOT_SMALL, .shape = SHAPE_UNIFORM, .length = 1500, .used = 12000, .max_length = true}},
    {CP_ROUTE_SAMPLES, {KEYS(I32), .count = FILLS_GPU, .shape = SHAPE_MIXED, .length = 8000, .used = 20000}},
    {CP_ROUTE_ONCHIP,
     {PAIRS(U16, 40), .count = NOT_SMALL, .shape = SHAPE_MIXED, .length = 8000, .used = 12000, .max_length = true}},
    /* Too long for a team. */
    {CP_ROUTE_SAMPLES, {PAIRS(I32, 4), .count = NOT_SMALL, .shape = SHAPE_LIVE, .length = 20000}},
    {CP_ROUTE_SAMPLES, {KEYS(F64), .count = NOT_SMALL, .shape = SHAPE_ROWS, .length = 9000}},
    {CP_ROUTE_SAMPLES, {INDICES(U32), .count = FILLS_GPU, .shape = SHAPE_LIVE, .length = 20000}},
    {CP_ROUTE_SAMPLES, {PAIRS(F64, 4), .count = FILLS_GPU, .shape = SHAPE_EQUAL, .length = 10000, .used = 25000}},
    {CP_ROUTE_SAMPLES, {PAIRS(F32, 20), .count = FILLS_GPU, .shape = SHAPE_MIXED, .length = 12000, .used = 25000}},
    {CP_ROUTE_SAMPLES,
     {KEYS(F32), .count = FILLS_GPU, .shape = SHAPE_LIVE, .length = 33000, .pattern = PATTERN_NORMAL}},
    {CP_ROUTE_DIGITS, {KEYS(I8), .count = FILLS_GPU, .shape = SHAPE_LIVE, .length = 20000}},
    {CP_ROUTE_DIGITS, {PAIRS(I8, 3), .count = FILLS_GPU, .shape = SHAPE_LIVE, .length = 20000}},
    {CP_ROUTE_DIGITS, {INDICES(BF16), .count = 1 << 22, .shape = SHAPE_LIVE, .length = 20000}},
};

static void chosen_case(struct test_case *one)
{
    const struct routed_sort *sort = &chosen_routes[one->number % LENGTH(chosen_routes)];
    const struct spec spec = spec_draw_like(&one->random, &sort->spec);
    prepare_on_route(one, &spec, (struct cp_sort_control){0});
    finish_on_route(one, sort->route);
}

static void routes_that_the_planner_chooses(cudaprims_handle *handle)
{
    run_rounds_as_h100(handle, LENGTH(chosen_routes), chosen_case);
}

static cudaprims_call any_sort(const struct test_case *one)
{
    return (cudaprims_call)(CUDAPRIMS_CALL_SORT + one->number % 3);
}

/* Random calls, of any size that the route can take. */
static void forced_case(struct test_case *one)
{
    static const size_t most_items[CP_ROUTE_COUNT] = {[CP_ROUTE_TINY] = 2000,
                                                      [CP_ROUTE_SMALL] = 6000,
                                                      [CP_ROUTE_ONCHIP] = CP_LONGEST_ONCHIP,
                                                      [CP_ROUTE_SAMPLES] = 30000,
                                                      [CP_ROUTE_DIGITS] = 30000};
    const enum cp_sort_route route = (enum cp_sort_route)(1 + one->number % (CP_ROUTE_COUNT - 1));
    struct random *random = &one->random;
    struct spec spec =
        spec_draw(random, any_sort(one), route > CP_ROUTE_ONCHIP ? CP_LONGEST_ONCHIP + 1 : 100, most_items[route]);
    if (spec.shape == SHAPE_ROWS && route > CP_ROUTE_ONCHIP)
        spec.shape = SHAPE_ONE_LONG;
    if (spec.shape == SHAPE_TINY || spec.shape == SHAPE_EMPTY_RUNS)
        spec.shape = SHAPE_WHOLE; /* one launch takes few segments */
    spec.max_length &= route <= CP_ROUTE_ONCHIP;
    spec.value_size = spec.value_size > 100 ? 100 : spec.value_size;
    if (route == CP_ROUTE_DIGITS) {
        const unsigned bits = 8 * size_of(spec.in_type),
                       kept = (unsigned)random_below(random, bits < 18 ? bits + 1 : 19);
        spec.skip_low_bits = (unsigned)random_below(random, bits - kept + 1);
        spec.skip_high_bits = bits - kept - spec.skip_low_bits;
    }
    prepare_on_route(one, &spec, (struct cp_sort_control){.forced = route});
    finish_on_route(one, route);
}

static void routes_that_are_forced(cudaprims_handle *handle)
{
    run_rounds_as_h100(handle, (size_t)6 * (CP_ROUTE_COUNT - 1), forced_case);
}

/* Each level leaves its ranges in another buffer, from which each kind of value has its own way on. */
static void levels_case(struct test_case *one)
{
    static const enum shape shapes[] = {SHAPE_WHOLE, SHAPE_LIVE, SHAPE_ONE_LONG};
    struct random *random = &one->random;
    struct spec spec = spec_draw(random, any_sort(one), 12000, 90000);
    spec.shape = RANDOM_PICK(random, shapes);
    spec.length = spec.count - spec.count / 8;
    spec.max_length = false;
    spec.value_size = spec.value_size > 40 ? 40 : spec.value_size;
    prepare_on_route(one, &spec,
                     (struct cp_sort_control){.forced = CP_ROUTE_SAMPLES, .most_buckets = 8 + random_below(random, 8)});
    finish_on_route(one, CP_ROUTE_SAMPLES);
}

static void sample_sorts_of_many_levels(cudaprims_handle *handle)
{
    run_rounds_as_h100(handle, 18, levels_case);
}

/* Two neighbours alone share a row of a tile and a digit, and only they can be ranked out of order. They end up on
 * either side of a thread's or a warp's part of the check. */
static void one_disorder_case(struct test_case *one)
{
    static const size_t digits[] = {0, 3, 15};
    const size_t tile = CP_LONGEST_ONCHIP, digit = digits[one->number % LENGTH(digits)];
    struct trial *trial = &one->trial;
    prepare_on_route(one,
                     &(struct spec){INDICES(U8), .out_type = CUDAPRIMS_U32, .count = NOT_SMALL, .shape = SHAPE_LIVE,
                                    .length = tile + 1},
                     (struct cp_sort_control){.forced = CP_ROUTE_DIGITS});
    for (size_t i = 0; i <= tile; i++)
        trial->in.want[i] = (unsigned char)i;
    trial->in.want[tile - 256 + digit + 1] = (unsigned char)digit;
    array_upload(&trial->in);
    finish_on_route(one, CP_ROUTE_DIGITS);
}

static void one_pair_out_of_order_is_mended(cudaprims_handle *handle)
{
    run_rounds_as_h100(handle, 12, one_disorder_case);
}

/* A few outliers make all other keys tie in their leading bits, which leaves a sample in the order of its strata. Each
 * round gives the least key that is left to the strata from which splitters would then come. A sampler that trusted
 * such a sample would shed only those keys at each level, and run out of levels. The tile is the one of this size. */
static void keys_aimed_at_the_strata_case(struct test_case *one)
{
    enum {
        COUNT = 600000,
        OUTLIERS = 220,
        TILE = CP_TILE_BLOCK * CP_FEW_TILE_ITEMS,
        AIMED = TILE * 100 / CP_BUCKETS_IN_100_TILES
    };
    struct trial *trial = &one->trial;
    prepare_on_route(one, &(struct spec){INDICES(U64), .out_type = CUDAPRIMS_U32, .count = COUNT},
                     (struct cp_sort_control){});
    static uint32_t left[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        left[i] = i;
        store_item(trial->in.want, CUDAPRIMS_U64, i,
                   i < COUNT - OUTLIERS ? 1000 + random_below(&one->random, INT32_MAX) : UINT64_C(1) << 62);
    }
    for (uint64_t count = COUNT, least = 0; count > TILE && least < 99; least++) {
        const uint64_t buckets = cp_max(cp_divide_up(count, AIMED), CP_LEAST_BUCKETS);
        const uint64_t each = cp_min(cp_max(CP_LEAST_SAMPLES / buckets, CP_OVERSAMPLING), TILE / buckets);
        const uint64_t stride_256ths = count * 256 / (each * buckets);
        uint64_t kept = 0;
        for (uint64_t i = 0; i < count; i++) {
            bool is_aimed = false;
            for (uint64_t stratum = i * 256 / stride_256ths; stratum * stride_256ths < (i + 1) * 256; stratum++)
                is_aimed |= stratum % (each / 2) == 0 || stratum % each == each - 1;
            if (is_aimed && left[i] < COUNT - OUTLIERS)
                store_item(trial->in.want, CUDAPRIMS_U64, left[i], least);
            else
                left[kept++] = left[i];
        }
        count = kept;
    }
    array_upload(&trial->in);
    finish_on_route(one, CP_ROUTE_SAMPLES);
}

static void keys_aimed_at_the_strata(cudaprims_handle *handle)
{
    if (settings.backend == ON_GPU)
        run_cases(handle, 1, keys_aimed_at_the_strata_case);
    else
        test_skip("the emulator's lanes take turns at random, which shuffles a sample");
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {TEST(routes_that_the_planner_chooses), TEST(routes_that_are_forced),
                                        TEST(sample_sorts_of_many_levels), TEST(one_pair_out_of_order_is_mended),
                                        TEST(keys_aimed_at_the_strata)};
    return run_tests(argc, argv, tests, LENGTH(tests));
}
