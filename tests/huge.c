/* Calls on exactly --max-items items, which the long checks set above 2^32. An item is a function of its index, and
 * arrays pass through the host in chunks, so all cores share the checking and no second copy is needed. */
#include "support/harness.h"
#include "support/random.h"
#include <inttypes.h>

enum { CHUNK_ITEMS = 1 << 25, SEGMENT_PERIOD = 1 << 20 };

static cudaprims_handle *h;
static size_t items;
static void *chunk;
static void *arrays[4];
static size_t array_count;

static void *allocate(size_t bytes)
{
    if (cudaprims_malloc(h, &arrays[array_count], bytes) != CUDAPRIMS_OK)
        test_abort("%s", cudaprims_last_error());
    return arrays[array_count++];
}

static void set_up(cudaprims_handle *handle)
{
    h = handle;
    items = settings.max_items;
    EXPECT_OK(cudaprims_malloc_host(h, &chunk, ((items < CHUNK_ITEMS ? items : CHUNK_ITEMS) + 1) * sizeof(uint64_t)));
}

static void clean_up(uint64_t wrong)
{
    if (wrong)
        test_fail("%" PRIu64 " of %zu items are wrong", wrong, items);
    while (array_count)
        EXPECT_OK(cudaprims_free(h, arrays[--array_count]));
    EXPECT_OK(cudaprims_free(h, chunk));
}

static size_t chunk_end(size_t begin)
{
    return items - begin < CHUNK_ITEMS ? items : begin + CHUNK_ITEMS;
}

/* Makes `name` an array whose item `i` is `value`. */
#define FILL(type, name, value)                                                                                     \
    type *name = allocate(items * sizeof(type));                                                                    \
    for (size_t begin = 0; begin < items; begin += CHUNK_ITEMS) {                                                   \
        const size_t end = chunk_end(begin);                                                                        \
        _Pragma("omp parallel for") for (size_t i = begin; i < end; i++)((type *)chunk)[i - begin] = (type)(value); \
        EXPECT_OK(cudaprims_copy(h, name + begin, chunk, (end - begin) * sizeof(type)));                            \
    }

/* Adds `term`, an expression in `i`, `item` and `before` (0 for the first item), to `total`. */
#define ADD_UP(type, array, total, term)                                                       \
    for (size_t begin = 0; begin < items; begin += CHUNK_ITEMS) {                              \
        const size_t end = chunk_end(begin);                                                   \
        type *window = chunk;                                                                  \
        uint64_t part = 0;                                                                     \
        window[0] = begin ? window[CHUNK_ITEMS] : 0;                                           \
        EXPECT_OK(cudaprims_copy(h, window + 1, array + begin, (end - begin) * sizeof(type))); \
        _Pragma("omp parallel for reduction(+ : part)") for (size_t i = begin; i < end; i++)   \
        {                                                                                      \
            const type before = window[i - begin];                                             \
            const type item = window[i - begin + 1];                                           \
            (void)before;                                                                      \
            part += (term);                                                                    \
        }                                                                                      \
        total += part;                                                                         \
    }

/* Each period has segments of 1, 1, 2, 4, 8 and so on items. */
static bool starts_segment(size_t i)
{
    return (i % SEGMENT_PERIOD & (i % SEGMENT_PERIOD - 1)) == 0;
}

static uint64_t segment_start(size_t i)
{
    return i % SEGMENT_PERIOD ? i - i % SEGMENT_PERIOD + (UINT64_C(1) << (63 - __builtin_clzll(i % SEGMENT_PERIOD)))
                              : i;
}

static cudaprims_options segments(void)
{
    uint64_t *offsets = chunk;
    size_t count = 0;
    for (size_t i = 0; i < items; i += i % SEGMENT_PERIOD ? i % SEGMENT_PERIOD : 1)
        offsets[count++] = i;
    offsets[count] = items;
    void *copy = allocate((count + 1) * sizeof(uint64_t));
    EXPECT_OK(cudaprims_copy(h, copy, offsets, (count + 1) * sizeof(uint64_t)));
    return (cudaprims_options){.offsets = copy, .offset_type = CUDAPRIMS_U64, .segments = count};
}

static void scan_of_ones(cudaprims_handle *handle)
{
    set_up(handle);
    FILL(uint8_t, ones, 1)
    uint64_t *sums = allocate(items * sizeof(uint64_t));
    uint64_t total = 0;
    uint64_t wrong = 0;
    EXPECT_OK(
        cudaprims_scan(h, CUDAPRIMS_SUM, ones, CUDAPRIMS_U8, sums, CUDAPRIMS_U64, items, OPTIONS(.total = &total)));
    EXPECT(total == items);
    ADD_UP(uint64_t, sums, wrong, item != i + 1)
    clean_up(wrong);
}

static void segmented_scan(cudaprims_handle *handle)
{
    set_up(handle);
    FILL(uint8_t, bytes, mix(i))
    const cudaprims_options options = segments();
    uint64_t wrong = 0;
    EXPECT_OK(cudaprims_scan(h, CUDAPRIMS_SUM, bytes, CUDAPRIMS_U8, bytes, CUDAPRIMS_U8, items, &options));
    ADD_UP(uint8_t, bytes, wrong, item != (uint8_t)(mix(i) + (starts_segment(i) ? 0 : before)))
    clean_up(wrong);
}

static void reductions(cudaprims_handle *handle)
{
    set_up(handle);
    FILL(uint8_t, bytes, i + 2 >= items ? 200 : mix(i) % 128)
    uint64_t expected = 0;
    ADD_UP(uint8_t, bytes, expected, item)
    uint64_t result = 0;
    EXPECT_OK(cudaprims_reduce(h, CUDAPRIMS_SUM, bytes, CUDAPRIMS_U8, &result, CUDAPRIMS_U64, items, nullptr));
    EXPECT(result == expected);
    EXPECT_OK(cudaprims_argreduce(h, CUDAPRIMS_MAX, bytes, CUDAPRIMS_U8, &result, CUDAPRIMS_U64, items, nullptr));
    EXPECT(result == items - 2);
    cudaprims_summary summary;
    EXPECT_OK(cudaprims_summarize(h, bytes, CUDAPRIMS_U8, &summary, items, nullptr));
    EXPECT(summary.sum.u64 == expected && summary.max.u64 == 200);

    /* Weighting each segment's sum by its start shows that it went to the right place. */
    const cudaprims_options options = segments();
    uint64_t *sums = allocate(options.segments * sizeof(uint64_t));
    uint64_t weighted = 0;
    ADD_UP(uint8_t, bytes, weighted, item *mix(segment_start(i) + 1))
    EXPECT_OK(cudaprims_reduce(h, CUDAPRIMS_SUM, bytes, CUDAPRIMS_U8, sums, CUDAPRIMS_U64, items, &options));
    EXPECT_OK(cudaprims_copy(h, chunk, sums, options.segments * sizeof(uint64_t)));
    for (size_t s = 0, i = 0; s < options.segments; s++, i += i % SEGMENT_PERIOD ? i % SEGMENT_PERIOD : 1)
        weighted -= ((uint64_t *)chunk)[s] * mix(i + 1);
    EXPECT(weighted == 0);
    clean_up(0);
}

/* In a sort's check, an item out of order counts 1, and the hashes of the items cancel unless one is lost. */
static void whole_sort(cudaprims_handle *handle)
{
    set_up(handle);
    FILL(uint32_t, keys, mix(i))
    uint64_t wrong = 0;
    EXPECT_OK(cudaprims_sort(h, keys, keys, CUDAPRIMS_U32, items, nullptr));
    ADD_UP(uint32_t, keys, wrong, (item < before) + mix(item) - mix((uint32_t)mix(i)))
    clean_up(wrong);
}

static void segmented_sort(cudaprims_handle *handle)
{
    set_up(handle);
    FILL(uint16_t, keys, mix(i))
    const cudaprims_options options = segments();
    uint64_t wrong = 0;
    EXPECT_OK(cudaprims_sort(h, keys, keys, CUDAPRIMS_U16, items, &options));
    ADD_UP(uint16_t, keys, wrong,
           (item < before && !starts_segment(i)) + mix(segment_start(i) << 16 | item) -
               mix(segment_start(i) << 16 | (uint16_t)mix(i)))
    clean_up(wrong);
}

/* Nearly all keys are equal, so one digit counts more than 2^32 of them. The other three go to the front. */
static void pairs_of_equal_keys(cudaprims_handle *handle)
{
    set_up(handle);
    FILL(uint16_t, keys, i + 3 >= items ? i + 3 - items : 777)
    FILL(uint16_t, values, mix(i))
    uint64_t wrong = 0;
    EXPECT_OK(cudaprims_sort_pairs(h, keys, keys, CUDAPRIMS_U16, values, values, sizeof *values, items, nullptr));
    ADD_UP(uint16_t, keys, wrong, item != (i < 3 ? i : 777))
    ADD_UP(uint16_t, values, wrong, item != (uint16_t)mix(i < 3 ? items - 3 + i : i - 3))
    clean_up(wrong);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        TEST(scan_of_ones), TEST(segmented_scan), TEST(reductions),
        TEST(whole_sort),   TEST(segmented_sort), TEST(pairs_of_equal_keys),
    };
    return run_tests(argc, argv, tests, LENGTH(tests));
}
