/* An array between guards, at a chosen alignment, with two images on the host: what it should hold, and what it does.
 */
#ifndef TESTS_ARRAY_H
#define TESTS_ARRAY_H

#include "harness.h"
#include "random.h"

struct block {
    cudaprims_handle *owner; /* NULL for ordinary host memory */
    void *start;
    size_t bytes;
};

/* Starts zeroed. */
struct array {
    void *data; /* for the library; NULL if there are no bytes */
    unsigned char *want;
    unsigned char *got;
    size_t bytes;

    cudaprims_handle *handle; /* NULL for ordinary host memory */
    unsigned char *block, *images;
    size_t lead, span;
    struct block of_handle, on_host, for_images; /* kept for the next shape, as freeing waits for the whole GPU */
};

/* Makes the array `bytes` long and `shift` bytes past an aligned address, with garbage in `want`. Repeating a call
 * keeps the address. Without a handle, the array is ordinary host memory. */
void array_shape(struct array *array, cudaprims_handle *handle, size_t bytes, size_t shift);
/* From `want`, guards included. */
void array_upload(struct array *array);
/* Into `got`, after the handle's work. */
void array_download(struct array *array);
/* Whether `got` is `want`, guards included. If not, `at` is the first byte that differs. */
bool array_matches(const struct array *array, ptrdiff_t *at);
bool array_guards_intact(const struct array *array);
void array_free(struct array *array);

/* An uploaded array of these bytes, or of garbage for NULL. */
struct array array_of(cudaprims_handle *handle, const void *contents, size_t bytes);
/* Whether the array, once downloaded, holds `contents` (for NULL, still `want`) between intact guards. */
bool array_holds(struct array *array, const void *contents);

/* An array that is freed at the end of its scope. */
#define SCOPED_ARRAY [[gnu::cleanup(array_free)]] struct array
#define ARRAY_OF(handle, type, ...) array_of(handle, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define ARRAY_HOLDS(array, type, ...) \
    ((array)->bytes == sizeof((type[]){__VA_ARGS__}) && array_holds(array, (type[]){__VA_ARGS__}))

#endif
