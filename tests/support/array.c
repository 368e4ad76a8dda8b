#include "array.h"
#include <stdlib.h>
#include <string.h>

static void require(cudaprims_status status)
{
    if (status != CUDAPRIMS_OK)
        test_abort("%s: a test array failed: %s", test_name(), cudaprims_last_error());
}

static void block_free(struct block *block)
{
    if (block->owner)
        EXPECT_OK(cudaprims_free(block->owner, block->start));
    else
        free(block->start);
    *block = (struct block){};
}

/* A longer block serves too, unless its end is the guard. */
static void *block_provide(struct block *block, cudaprims_handle *owner, size_t bytes)
{
    if (block->start && block->owner == owner && (settings.guard_bytes ? bytes <= block->bytes : bytes == block->bytes))
        return block->start;
    block_free(block);
    *block = (struct block){owner, owner ? nullptr : test_resize(nullptr, bytes), bytes};
    if (owner)
        require(cudaprims_malloc(owner, &block->start, bytes));
    return block->start;
}

void array_free(struct array *array)
{
    block_free(&array->of_handle);
    block_free(&array->on_host);
    block_free(&array->for_images);
    *array = (struct array){};
}

void array_shape(struct array *array, cudaprims_handle *handle, size_t bytes, size_t shift)
{
    const size_t lead = settings.guard_bytes + shift;
    const size_t span = lead + bytes + settings.guard_bytes;
    array->handle = handle;
    array->block = block_provide(handle ? &array->of_handle : &array->on_host, handle, span);
    array->images = block_provide(&array->for_images, nullptr, 2 * span);
    array->bytes = bytes;
    array->lead = lead;
    array->span = span;
    array->data = bytes ? array->block + lead : nullptr;
    array->want = array->images + lead;
    array->got = array->want + span;
    random_fill(&(struct random){span}, array->images, span);
}

static void copy(const struct array *array, void *to, const void *from)
{
    if (array->handle)
        require(cudaprims_copy(array->handle, to, from, array->span));
    else if (array->span)
        memcpy(to, from, array->span);
}

void array_upload(struct array *array)
{
    copy(array, array->block, array->images);
}

void array_download(struct array *array)
{
    copy(array, array->images + array->span, array->block);
}

bool array_matches(const struct array *array, ptrdiff_t *at)
{
    if (memcmp(array->images, array->images + array->span, array->span) == 0)
        return true;
    *at = -(ptrdiff_t)array->lead;
    while (array->want[*at] == array->got[*at])
        ++*at;
    return false;
}

bool array_guards_intact(const struct array *array)
{
    return memcmp(array->want - array->lead, array->got - array->lead, array->lead) == 0 &&
           memcmp(array->want + array->bytes, array->got + array->bytes, array->span - array->lead - array->bytes) == 0;
}

struct array array_of(cudaprims_handle *handle, const void *contents, size_t bytes)
{
    struct array array = {};
    array_shape(&array, handle, bytes, 0);
    if (contents)
        memcpy(array.want, contents, bytes);
    array_upload(&array);
    return array;
}

bool array_holds(struct array *array, const void *contents)
{
    if (contents)
        memcpy(array->want, contents, array->bytes);
    array_download(array);
    ptrdiff_t at = 0;
    return array_matches(array, &at);
}
