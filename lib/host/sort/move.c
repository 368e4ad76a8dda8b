/* Moves of keys and values, with a loop for each common size. */
#include "host/sort/sort.h"

#define WITH_CONSTANT_SIZE(function, to, from, size, ...) \
    do {                                                  \
        switch (size) {                                   \
        case 1:                                           \
            function(to, from, 1, __VA_ARGS__);           \
            break;                                        \
        case 2:                                           \
            function(to, from, 2, __VA_ARGS__);           \
            break;                                        \
        case 4:                                           \
            function(to, from, 4, __VA_ARGS__);           \
            break;                                        \
        case 8:                                           \
            function(to, from, 8, __VA_ARGS__);           \
            break;                                        \
        case 12:                                          \
            function(to, from, 12, __VA_ARGS__);          \
            break;                                        \
        case 16:                                          \
            function(to, from, 16, __VA_ARGS__);          \
            break;                                        \
        default:                                          \
            function(to, from, size, __VA_ARGS__);        \
        }                                                 \
    } while (0)

CP_SPECIALISED void gather(char *restrict to, const char *restrict from, size_t size, const uint32_t *sources,
                           size_t count)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * size, from + sources[i] * size, size);
}

void cp_gather(char *to, const char *from, size_t size, const uint32_t *sources, size_t count)
{
    WITH_CONSTANT_SIZE(gather, to, from, size, sources, count);
}

CP_SPECIALISED void scatter(char *restrict to, const char *restrict from, size_t size, const size_t *targets,
                            size_t count)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        char *target = to + targets[i] * size;
        /* No hardware prefetcher follows this many streams. */
        __builtin_prefetch((const void *)((uintptr_t)target + 64), 1);
        memcpy(target, from + i * size, size);
    }
}

void cp_scatter(char *to, const char *from, size_t size, const size_t *targets, size_t count)
{
    WITH_CONSTANT_SIZE(scatter, to, from, size, targets, count);
}

CP_SPECIALISED void put_indices(void *to, unsigned size, uint64_t first, const uint32_t *offsets, size_t count)
{
    if (offsets) {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            cp_bits_store(to, size, i, first + offsets[i]);
    } else {
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            cp_bits_store(to, size, i, first + i);
    }
}

void cp_put_indices(void *to, size_t size, uint64_t first, const uint32_t *offsets, size_t count)
{
    if (size == 2)
        put_indices(to, 2, first, offsets, count);
    else if (size == 4)
        put_indices(to, 4, first, offsets, count);
    else
        put_indices(to, 8, first, offsets, count);
}

void cp_copy_home(const struct cp_sort *sort, const struct cp_subarray *subarray, size_t begin, size_t end)
{
    const struct cp_items from = cp_items_at(sort, subarray->from, begin),
                          to = cp_items_at(sort, subarray->home, begin);
    if (!sort->is_argsort && from.keys != to.keys)
        memcpy(to.keys, from.keys, (end - begin) * sort->key_size);
    if (to.values && !from.values)
        cp_put_indices(to.values, sort->value_size, subarray->first_index + begin, nullptr, end - begin);
    else if (to.values && from.values != to.values)
        memcpy(to.values, from.values, (end - begin) * sort->value_size);
}
