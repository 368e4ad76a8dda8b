/* Each of top-k's routes, kernels and fallbacks, with so little work that compute-sanitizer can watch. Every case
 * asserts the route that it took. */
#include "../support/cases.h"
#include "../support/fault_checks.h"
#include "api.h"
#include "cuda/sort/route.h"
#include "cuda/topk/route.h"

/* Plans follow `count`, so a long array of which few items are used takes the launches of long arrays. */
enum { NOT_SMALL = 40000 };

struct routed_topk {
    enum cp_topk_route route;
    struct spec spec;
};

#define TOP(wanted, type) CUDAPRIMS_CALL_TOPK, .in_type = CUDAPRIMS_##type, .k = wanted
#define ROWS(rows, items) .count = (size_t)(rows) * (items), .shape = SHAPE_ROWS, .length = (items)

static void prepare(struct test_case *one, const struct spec *spec, struct cp_topk_control control)
{
    *cudaprims_private_topk_control(one->handle) = control;
    trial_prepare(&one->trial, one->handle, spec);
}

static void finish(struct test_case *one, enum cp_topk_route route)
{
    struct cp_topk_control *control = cudaprims_private_topk_control(one->handle);
    if (EXPECT_OK(trial_launch(&one->trial)) && trial_verify(&one->trial) && control->latest != route)
        trial_fail(&one->trial, "took the route %s, not %s", cp_topk_route_name(control->latest),
                   cp_topk_route_name(route));
    *control = (struct cp_topk_control){};
}

/* What any GPU chooses by itself. */
static const struct routed_topk chosen_routes[] = {
    {CP_TOPK_NONE, {TOP(0, F32), .count = 300, .shape = SHAPE_UNIFORM, .length = 40}},
    {CP_TOPK_TOURNAMENT, {TOP(2, BF16), ROWS(300, 8)}},
    {CP_TOPK_TOURNAMENT, {TOP(4, F32), ROWS(100, 64)}},
    {CP_TOPK_TOURNAMENT, {TOP(9, I8), ROWS(30, 251)}},
    {CP_TOPK_TOURNAMENT, {TOP(5, F64), ROWS(10, 900)}},
    /* Some segments are passed on to blocks, and the longest is split. */
    {CP_TOPK_TOURNAMENT, {TOP(3, U32), .count = NOT_SMALL, .shape = SHAPE_POWER_LAW, .length = 30}},
    {CP_TOPK_TOURNAMENT, {TOP(1, I64), .count = NOT_SMALL, .shape = SHAPE_ONE_LONG}},
    {CP_TOPK_THRESHOLD, {TOP(70, F16), .count = 3000, .shape = SHAPE_UNIFORM, .length = 400}},
    {CP_TOPK_THRESHOLD, {TOP(900, U64), .count = 800}},
    {CP_TOPK_THRESHOLD, {TOP(50, F32), .count = NOT_SMALL}},
    {CP_TOPK_THRESHOLD, {TOP(512, F64), ROWS(2, 9000)}},
    {CP_TOPK_THRESHOLD, {TOP(20, U8), .count = 300000, .shape = SHAPE_LIVE, .length = 70000}},
    {CP_TOPK_THRESHOLD, {TOP(200, F32), .count = NOT_SMALL, .shape = SHAPE_EQUAL, .length = 300, .some_dead = true}},
    {CP_TOPK_FILTER, {TOP(4100, F32), .count = 1500000, .shape = SHAPE_LIVE, .length = 40000}},
    {CP_TOPK_FILTER, {TOP(2100, I64), .count = 1500000, .shape = SHAPE_LIVE, .length = 20000}},
    {CP_TOPK_SORT, {TOP(300, I16), ROWS(5, 300)}},
    {CP_TOPK_SORT, {TOP(700, F32), ROWS(40, 1000)}},
    {CP_TOPK_SORT, {TOP(9000, F64), .count = 10000, .shape = SHAPE_LIVE, .length = 5000}},
};

static void chosen_case(struct test_case *one)
{
    const struct routed_topk *topk = &chosen_routes[one->number % LENGTH(chosen_routes)];
    do { /* a trial cuts k down if it draws very many dead segments */
        const struct spec spec = spec_draw_like(&one->random, &topk->spec);
        prepare(one, &spec, (struct cp_topk_control){});
    } while (topk->spec.some_dead && one->trial.spec.k != topk->spec.k);
    finish(one, topk->route);
}

static void routes_that_the_planner_chooses(cudaprims_handle *handle)
{
    run_rounds_as_h100(handle, LENGTH(chosen_routes), chosen_case);
}

/* Small blocks and short parts make few keys fill the buffer, and need two levels of merges. */
static struct cp_topk_control draw_control(struct random *random, enum cp_topk_route route)
{
    return (struct cp_topk_control){.forced = route,
                                    .threads = 32U << random_below(random, 3),
                                    .part_length = one_in(random, 2) ? 300 + random_below(random, 2000) : 0,
                                    .guesses_wrong = one_in(random, 3)};
}

/* A random call that the route can take. */
static struct spec draw_for_route(struct random *random, enum cp_topk_route route)
{
    static const enum shape short_shapes[] = {SHAPE_ROWS, SHAPE_UNIFORM, SHAPE_EQUAL, SHAPE_ONE_LONG};
    static const enum shape long_shapes[] = {SHAPE_WHOLE, SHAPE_LIVE, SHAPE_ROWS, SHAPE_UNIFORM, SHAPE_EQUAL};
    const bool is_short = route == CP_TOPK_TOURNAMENT;
    struct spec spec = spec_draw(random, CUDAPRIMS_CALL_TOPK, 3000, is_short ? 5000 : 12000);
    spec.shape = is_short ? RANDOM_PICK(random, short_shapes) : RANDOM_PICK(random, long_shapes);
    spec.length = is_short ? random_length(random, 4, 300) : random_length(random, 1000, spec.count);
    spec.k = random_length(random, 1, is_short ? 20 : 300);
    spec.max_length &= route != CP_TOPK_FILTER; /* which takes no k beyond it */
    spec.gaps = one_in(random, 3);
    spec.some_dead = one_in(random, 3);
    spec.flags |= one_in(random, 2) ? CUDAPRIMS_NAN_LAST : 0;
    return spec;
}

static void forced_case(struct test_case *one)
{
    const enum cp_topk_route route = (enum cp_topk_route)(1 + one->number % (CP_TOPK_ROUTE_COUNT - 1));
    const struct spec spec = draw_for_route(&one->random, route);
    prepare(one, &spec, draw_control(&one->random, route));
    finish(one, route);
}

static void routes_that_are_forced(cudaprims_handle *handle)
{
    run_rounds_as_h100(handle, (size_t)16 * (CP_TOPK_ROUTE_COUNT - 1), forced_case);
}

enum awkward_keys {
    IMPROVING,    /* each beats all before it, so a running limit is always out of date */
    ALL_EQUAL,    /* only positions tell them apart */
    ALL_LAST,     /* nearly all are the key that comes last, like an absent one */
    BOTH_ZEROS,   /* with the least numbers on either side */
    MANY_NANS,    /* of both signs, which a screen takes for extremes */
    ONE_OUTLIER,  /* leaves all the others in one bin */
    BEST_IN_STEP, /* the best keys recur at the same place in every vector, tile and stratum */
    AWKWARD_KINDS
};

static uint64_t awkward_key(const struct spec *spec, enum awkward_keys kind, size_t index, struct random *random)
{
    const cudaprims_type type = spec->in_type;
    const uint64_t top = top_bit(type), sign = one_in(random, 2) ? top : 0;
    const bool wants_greatest = spec->op == CUDAPRIMS_MAX;
    const uint64_t greatest = is_float(type) ? infinity_bits(type) : largest_integer(type);
    const uint64_t least = is_float(type) ? top | greatest : ~greatest;
    switch (kind) {
    case IMPROVING:
        return wants_greatest ? index : spec->count - index;
    case ALL_EQUAL:
        return 77;
    case ALL_LAST:
        return one_in(random, 100) ? random_bits(random) : wants_greatest ? least : greatest;
    case BOTH_ZEROS:
        return sign | one_in(random, 200);
    case MANY_NANS:
        return one_in(random, 200) ? random_bits(random) : sign | (top - 1 - random_below(random, 3));
    case ONE_OUTLIER:
        return index % 997 == 5 ? (wants_greatest ? greatest : least) : top / 4 + random_below(random, 50);
    case BEST_IN_STEP:
    case AWKWARD_KINDS:
        break;
    }
    return random_below(random, 60) + ((index % 32 == 0) == wants_greatest ? 64 : 0);
}

static void awkward_case(struct test_case *one)
{
    static const cudaprims_type types[] = {CUDAPRIMS_F32, CUDAPRIMS_BF16, CUDAPRIMS_F64, CUDAPRIMS_F16,
                                           CUDAPRIMS_U32, CUDAPRIMS_I8,   CUDAPRIMS_I64};
    const enum awkward_keys kind = (enum awkward_keys)(one->number % AWKWARD_KINDS);
    const enum cp_topk_route route = (enum cp_topk_route)(1 + one->number / AWKWARD_KINDS % 3);
    struct trial *trial = &one->trial;
    struct spec spec = draw_for_route(&one->random, route);
    spec.in_type = types[random_below(&one->random, kind == BOTH_ZEROS || kind == MANY_NANS ? 4 : LENGTH(types))];
    spec.skip_low_bits = spec.skip_high_bits = 0;
    prepare(one, &spec, draw_control(&one->random, route));
    for (size_t i = 0; i < trial->spec.count; i++)
        store_item(trial->in.want, spec.in_type, i, awkward_key(&trial->spec, kind, i, &one->random));
    array_upload(&trial->in);
    finish(one, route);
}

static void keys_that_are_awkward(cudaprims_handle *handle)
{
    run_rounds_as_h100(handle, (size_t)3 * 3 * AWKWARD_KINDS, awkward_case);
}

/* The sort itself writes the first k of long rows: from teams, from one level or many, and from runs of equal keys. */
static void kept_case(struct test_case *one)
{
    struct trial *trial = &one->trial;
    struct cp_sort_control *of_sort = cudaprims_private_sort_control(one->handle);
    const bool is_onchip = one->number % 3 == 0;
    struct spec spec = draw_for_route(&one->random, CP_TOPK_SORT);
    spec.shape = SHAPE_ROWS;
    spec.length = is_onchip ? random_length(&one->random, 600, 4000) : random_length(&one->random, 9000, 30000);
    spec.count = 2 * spec.length;
    spec.k = 1 + random_below(&one->random, spec.length);
    spec.gaps = spec.some_dead = false;
    *of_sort = (struct cp_sort_control){.forced = is_onchip ? CP_ROUTE_ONCHIP : CP_ROUTE_SAMPLES,
                                        .most_buckets = one_in(&one->random, 2) ? 8 : 0};
    prepare(one, &spec, (struct cp_topk_control){.forced = CP_TOPK_SORT});
    for (size_t i = 0; one->number % 3 == 1 && i < trial->spec.count; i++)
        if (!one_in(&one->random, 10))
            store_item(trial->in.want, spec.in_type, i, 77);
    array_upload(&trial->in);
    finish(one, CP_TOPK_SORT);
    *of_sort = (struct cp_sort_control){};
}

static void rows_that_the_sort_cuts(cudaprims_handle *handle)
{
    run_rounds_as_h100(handle, 18, kept_case);
}

/* Offsets that go to and fro make every other segment as long as the array, which overflows the list of parts. */
static void overlapping_case(struct test_case *one)
{
    const enum cp_topk_route route = (enum cp_topk_route)(1 + one->number % (CP_TOPK_ROUTE_COUNT - 1));
    struct trial *trial = &one->trial;
    const struct spec spec = {TOP(5, F32),
                              .op = CUDAPRIMS_MAX,
                              .out_type = CUDAPRIMS_I32,
                              .offset_type = CUDAPRIMS_I32,
                              .count = 3000,
                              .shape = SHAPE_EQUAL,
                              .length = 200,
                              .data_seed = random_bits(&one->random)};
    prepare(one, &spec, (struct cp_topk_control){.forced = route, .threads = 32, .part_length = 700});
    for (size_t s = 0; s <= trial->segments.count; s++)
        store_item(trial->positions.want, CUDAPRIMS_I32, s, s % 2 * spec.count);
    run_into_fault(trial, CUDAPRIMS_ERROR_SEGMENTS, "offsets");
    trial_check_arrays(trial, is_unharmed);
    trial_prepare(trial, one->handle, &spec);
    finish(one, route);
}

static void segments_that_overlap(cudaprims_handle *handle)
{
    run_rounds_as_h100(handle, CP_TOPK_ROUTE_COUNT - 1, overlapping_case);
}

/* A call that writes nothing needs no workspace, though with this k it would otherwise sort the keys. */
static void no_outputs_need_no_workspace(cudaprims_handle *handle)
{
    enum { COUNT = 400000 };
    SCOPED_ARRAY keys = array_of(handle, nullptr, COUNT * sizeof(float));
    SCOPED_ARRAY workspace = array_of(handle, nullptr, 1);
    EXPECT_OK(cudaprims_workspace_set(handle, workspace.data, workspace.bytes));
    EXPECT_OK(cudaprims_topk(handle, CUDAPRIMS_MAX, keys.data, CUDAPRIMS_F32, nullptr, nullptr, 0, COUNT / 2, COUNT,
                             nullptr));
    EXPECT_OK(cudaprims_workspace_set(handle, nullptr, 0));
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {TEST(routes_that_the_planner_chooses), TEST(routes_that_are_forced),
                                        TEST(keys_that_are_awkward),           TEST(rows_that_the_sort_cuts),
                                        TEST(segments_that_overlap),           TEST(no_outputs_need_no_workspace)};
    return run_tests(argc, argv, tests, LENGTH(tests));
}
