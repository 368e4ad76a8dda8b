/* Each kernel of the grouping calls, and the inputs that take its rarer branches. */
#include "../support/cases.h"
#include "api.h"
#include <string.h>

static const struct spec routes[] = {
    /* Over 32 tiles, so that the look-back has a second level. */
    {CUDAPRIMS_CALL_RUNS, .in_type = CUDAPRIMS_F64, .count = 140000, .pattern = PATTERN_SPECIAL},
    {CUDAPRIMS_CALL_RUNS, .in_type = CUDAPRIMS_U8, .count = 70000, .shape = SHAPE_EMPTY_RUNS, .length = 40},
    {CUDAPRIMS_CALL_RUNS, .in_type = CUDAPRIMS_I16, .count = 40000, .shape = SHAPE_ROWS, .length = 1,
     .pattern = PATTERN_EQUAL},
    /* Items that are staged, staged only in place, and gathered. */
    {CUDAPRIMS_CALL_SELECT, .in_type = CUDAPRIMS_U8, .count = 40000, .value_size = 1},
    {CUDAPRIMS_CALL_SELECT, .in_type = CUDAPRIMS_U8, .count = 32000, .value_size = 32},
    {CUDAPRIMS_CALL_SELECT, .in_type = CUDAPRIMS_U8, .count = 3000, .value_size = 256},
    {CUDAPRIMS_CALL_SELECT, .in_type = CUDAPRIMS_U8, .count = 500, .value_size = 257},
    /* Several lanes for each needle and one, trees with and without all the keys, and merges both ways. */
    {CUDAPRIMS_CALL_SEARCH, .in_type = CUDAPRIMS_F16, .count = 9000, .k = 5, .shape = SHAPE_UNIFORM, .length = 30},
    {CUDAPRIMS_CALL_SEARCH, .in_type = CUDAPRIMS_I8, .count = 9000, .k = 40, .shape = SHAPE_UNIFORM, .length = 30},
    {CUDAPRIMS_CALL_SEARCH, .in_type = CUDAPRIMS_F32, .count = 500, .k = 9000},
    {CUDAPRIMS_CALL_SEARCH, .in_type = CUDAPRIMS_U64, .count = 30000, .k = 3000, .shape = SHAPE_ROWS, .length = 10000},
    {CUDAPRIMS_CALL_SEARCH, .in_type = CUDAPRIMS_I32, .count = 50000, .k = 1100, .flags = CUDAPRIMS_POSITIONS,
     .pattern = PATTERN_SMALL},
    {CUDAPRIMS_CALL_SEARCH, .in_type = CUDAPRIMS_U64, .count = 300, .k = 30000, .flags = CUDAPRIMS_POSITIONS,
     .pattern = PATTERN_SMALL},
    /* Items of one unit, of a few, and of more than a chunk; segments that are shorter than a lane's share, or empty.
     */
    {CUDAPRIMS_CALL_GATHER, .in_type = CUDAPRIMS_I32, .count = 9000, .value_size = 4},
    {CUDAPRIMS_CALL_SCATTER, .in_type = CUDAPRIMS_U16, .count = 3000, .value_size = 12},
    {CUDAPRIMS_CALL_GATHER, .in_type = CUDAPRIMS_I64, .count = 20, .value_size = 5001},
    {CUDAPRIMS_CALL_GATHER, .in_type = CUDAPRIMS_U32, .count = 9000, .value_size = 2, .shape = SHAPE_TINY},
    {CUDAPRIMS_CALL_SCATTER, .in_type = CUDAPRIMS_I32, .count = 9000, .value_size = 8, .shape = SHAPE_EMPTY_RUNS,
     .length = 9, .gaps = true},
};

static void route_case(struct test_case *one)
{
    const struct spec spec = spec_draw_like(&one->random, &routes[one->number % LENGTH(routes)]);
    trial_run(&one->trial, one->handle, &spec);
}

static void every_kernel(cudaprims_handle *handle)
{
    run_rounds_as_h100(handle, 2 * LENGTH(routes), route_case);
}

/* Only a search that samples its keys needs workspace. With more keys than the fewest that do, it has more levels, and
 * thins out the lowest. */
static void sampled_case(struct test_case *one)
{
    static const cudaprims_type types[] = {CUDAPRIMS_F64, CUDAPRIMS_I32, CUDAPRIMS_U16};
    struct spec model = {CUDAPRIMS_CALL_SEARCH, .in_type = types[one->number % LENGTH(types)], .count = 1000};
    for (size_t bytes = 0; !bytes; model.count += bytes ? 0 : model.count / 2)
        if (!EXPECT_OK(cudaprims_workspace_query_k(one->handle, model.call, model.in_type, 4, model.count / 30,
                                                   model.count, nullptr, &bytes)))
            return;
    model.count <<= one->number % 2 ? 0 : 2;
    model.k = model.count / 30;
    if (settings.backend == ON_GPU && model.count > settings.max_items)
        return test_skip("samples need many keys, and --max-items is too low");
    const struct spec spec = spec_draw_like(&one->random, &model);
    trial_run(&one->trial, one->handle, &spec);
}

static void sampled_keys(cudaprims_handle *handle)
{
    run_cases(handle, 6 * ((settings.cases + 199) / 200), sampled_case);
}

/* Keys out of order have no right answer, but must get the same one every time. */
static void unsorted_keys_merge_alike(cudaprims_handle *handle)
{
    enum { COUNT = 20000 };
    static uint32_t keys[COUNT], results[2][COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        keys[i] = i * 0x9e3779b1U % COUNT;
    SCOPED_ARRAY in = array_of(handle, keys, sizeof keys);
    for (size_t run = 0; run < LENGTH(results); run++) {
        memset(results[run], 0xf0 + (int)run, sizeof results[run]);
        SCOPED_ARRAY out = array_of(handle, results[run], sizeof results[run]);
        EXPECT_OK(cudaprims_search(handle, in.data, CUDAPRIMS_U32, nullptr, COUNT, out.data, CUDAPRIMS_U32, COUNT,
                                   OPTIONS(.flags = CUDAPRIMS_POSITIONS)));
        EXPECT_OK(cudaprims_copy(handle, results[run], out.data, sizeof results[run]));
    }
    EXPECT(memcmp(results[0], results[1], sizeof results[0]) == 0);
}

static void bad_offsets_are_not_blamed_on_indices(cudaprims_handle *handle)
{
    SCOPED_ARRAY offsets = ARRAY_OF(handle, int32_t, 0, 6, 4, 8);
    SCOPED_ARRAY indices = ARRAY_OF(handle, int32_t, 0, 1, 2, 3, 4, 5, 0, 9);
    SCOPED_ARRAY out = ARRAY_OF(handle, int32_t, 0, 0, 0, 0, 0, 0, 0, 0);
    EXPECT_OK(cudaprims_gather(handle, indices.data, 8, indices.data, CUDAPRIMS_I32, out.data, 4, 8,
                               OPTIONS(.offset_type = CUDAPRIMS_I32, .offsets = offsets.data, .segments = 3)));
    EXPECT_ERROR(cudaprims_synchronize(handle), CUDAPRIMS_ERROR_SEGMENTS, "offsets");
}

static void an_empty_segment_has_no_position_to_overflow(cudaprims_handle *handle)
{
    enum { COUNT = 70000 };
    static const int32_t zeros[COUNT];
    SCOPED_ARRAY indices = array_of(handle, zeros, sizeof zeros);
    SCOPED_ARRAY offsets = ARRAY_OF(handle, int32_t, 7, COUNT);
    SCOPED_ARRAY ends = ARRAY_OF(handle, int32_t, 8, COUNT);
    SCOPED_ARRAY out = ARRAY_OF(handle, uint16_t, 0);
    uint16_t position = 0;
    EXPECT_OK(
        cudaprims_scatter(handle, nullptr, indices.data, CUDAPRIMS_I32, out.data, 1, sizeof position, COUNT,
                          OPTIONS(.flags = CUDAPRIMS_POSITIONS | CUDAPRIMS_GLOBAL_INDICES, .offset_type = CUDAPRIMS_I32,
                                  .offsets = offsets.data, .segments = 2, .ends = ends.data)));
    EXPECT_OK(cudaprims_copy(handle, &position, out.data, sizeof position));
    EXPECT(position == 7);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {TEST(every_kernel), TEST(sampled_keys), TEST(unsorted_keys_merge_alike),
                                        TEST(bad_offsets_are_not_blamed_on_indices),
                                        TEST(an_empty_segment_has_no_position_to_overflow)};
    return run_tests(argc, argv, tests, LENGTH(tests));
}
