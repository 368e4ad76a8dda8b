/* One call of the library, of any kind: its arrays made from a description, and its results held to the reference.
 *
 *     SCOPED_TRIAL trial = {};
 *     const struct spec spec = {.call = CUDAPRIMS_CALL_SORT, .in_type = CUDAPRIMS_U32, .count = 999};
 *     trial_prepare(&trial, handle, &spec);
 *     EXPECT_OK(trial_launch(&trial));
 *     trial_verify(&trial);
 */
#ifndef TESTS_TRIAL_H
#define TESTS_TRIAL_H

#include "array.h"
#include "calls.h"
#include "patterns.h"

enum location { NOWHERE, IN_DEVICE_MEMORY, IN_HOST_MEMORY, AT_INIT };

/* The outputs that topk, runs and select can do without. */
enum { OUTPUT_INDICES = 1, OUTPUT_KEYS = 2, OUTPUT_FOUND = 4 };

/* Zero is a good value for all but `call`, `in_type` and, where there is one, `op`. What the API would refuse for
 * the drawn segments (in place, a host result, a narrow index type) gives way to what it takes.
 *
 * `in_type` is that of the trial's `in`: keys, select's mask, or the indices of gather and scatter. The items that
 * those three move are values. */
struct spec {
    cudaprims_call call;
    cudaprims_op op;
    cudaprims_type in_type, out_type, offset_type;
    size_t count, value_size;
    uint32_t flags, skip_low_bits, skip_high_bits;
    size_t k;           /* topk's k, or search's needle_count; cut down if all the rows would dwarf the input */
    size_t width;       /* of a fold */
    size_t other_count; /* gather's in_count or scatter's out_count; 0 for `count` */
    unsigned left_out;  /* outputs that are NULL */

    enum shape shape;
    size_t length;
    size_t used;     /* if not 0, the offsets span at most so many items */
    bool margins;    /* the offsets leave items out at both ends */
    bool max_length; /* is given */
    bool gaps;       /* offsets come with ends */
    bool some_dead;  /* offsets come with a live_count */
    enum pattern pattern;

    bool in_place, values_in_place, result_on_host, own_workspace;
    enum location init, total;
    uint64_t shape_seed, data_seed;
    uint64_t shift_seed; /* of the arrays' alignment; 0 aligns them all */
};

/* Starts zeroed, and may be prepared again and again: with only another data_seed, every address stays. */
struct trial {
    struct spec spec;
    cudaprims_handle *handle;
    struct segments segments;
    cudaprims_options options;
    struct array in, separate_out, values_in, separate_values_out, positions, init, separate_total, workspace;
    struct array ends, live_segments, needles, keys_out, found;
    struct array *out, *values_out, *total; /* one of the above */
    uint64_t digest;                        /* of the bits of a verified fold's or topk's results */
    size_t column;                          /* the one that a test of floats is filling or checking */
    char label[256];                        /* goes before the description */
    char description[1024];
    cudaprims_status (*launch)(struct trial *); /* if set, trial_launch() leaves the call to this */
};
#define SCOPED_TRIAL [[gnu::cleanup(trial_free)]] struct trial

static inline size_t spec_columns(const struct spec *spec)
{
    return spec->width ? spec->width : 1;
}

/* The first position: 0 or 1. */
static inline size_t spec_base(const struct spec *spec)
{
    return (spec->flags & CUDAPRIMS_ONE_BASED) != 0;
}

/* The index that stands for `position`, which lies in `segment`. */
static inline uint64_t trial_index(const struct trial *trial, size_t segment, size_t position)
{
    const size_t origin = trial->spec.flags & CUDAPRIMS_GLOBAL_INDICES ? 0 : trial->segments.bounds[segment];
    return position - origin + spec_base(&trial->spec);
}

void trial_prepare(struct trial *trial, cudaprims_handle *handle, const struct spec *spec);
/* Only makes the call. */
cudaprims_status trial_launch(struct trial *trial);
/* Waits, and compares every array and guard with the reference. Fails the test if they differ. */
bool trial_verify(struct trial *trial);
/* All three. */
bool trial_run(struct trial *trial, cudaprims_handle *handle, const struct spec *spec);
void trial_free(struct trial *trial);

void trial_upload(struct trial *trial);
void trial_download(struct trial *trial);
/* Whether `holds` accepts each of the downloaded arrays, and the workspace's guards are intact. */
bool trial_check_arrays(struct trial *trial, bool (*holds)(struct trial *, const struct array *, const char *name));
bool trial_writes(const struct trial *trial, const struct array *array);
/* The usual `holds`: `got` is `want`. */
bool trial_array_matches(struct trial *trial, const struct array *array, const char *name);
/* Fails the test with the trial's description. Returns false. */
[[gnu::format(printf, 2, 3)]] bool trial_fail(const struct trial *trial, const char *format, ...);
/* The query for this call. */
size_t trial_workspace_bytes(struct trial *trial);
/* Gives the handle a workspace of just that size. */
void trial_make_workspace(struct trial *trial);

/* A random call of this kind, on `low` to `high` items. */
struct spec spec_draw(struct random *random, cudaprims_call call, size_t low, size_t high);

/* What spec_draw() leaves out, so that a test can ask for each alone. */
enum {
    WITH_ENDS = 1,
    WITH_LIVE_SEGMENTS = 2,
    WITH_WIDTH = 4,       /* the drawn count is then that of all the numbers */
    WITH_INTEGER_SUM = 8, /* into a float */
    WITH_POSITIONS = 16,
    WITH_NAN_LAST = 32
};
/* Adds those of `extras` that the call takes, and changes whatever stands in their way. */
void spec_add(struct spec *spec, struct random *random, unsigned extras);
/* Each of the extras with a chance of one in `chances`. */
unsigned extras_draw(struct random *random, unsigned chances);

/* The `draw` of each family in the table of calls. */
void spec_draw_fold(struct spec *spec, struct random *random);
void spec_draw_sort(struct spec *spec, struct random *random);
void spec_draw_topk(struct spec *spec, struct random *random);
void spec_draw_runs(struct spec *spec, struct random *random);
void spec_draw_search(struct spec *spec, struct random *random);
void spec_draw_select(struct spec *spec, struct random *random);
void spec_draw_move(struct spec *spec, struct random *random);

/* A random call that has the model's types, sizes and operation. */
struct spec spec_draw_like(struct random *random, const struct spec *model);
/* A pattern that the reference can check for this operation. */
enum pattern pattern_draw(struct random *random, cudaprims_op op, cudaprims_type type);
void spec_describe(const struct spec *spec, char *text, size_t size);

#endif
