/* The tests' table of calls. It restates the manual, and shares nothing with the library's own table. */
#ifndef TESTS_CALLS_H
#define TESTS_CALLS_H

#include <cudaprims.h>

struct random;
struct spec;
struct trial;

/* What a call writes to the trial's `out`. */
enum results { RESULT_PER_ITEM, RESULT_PER_SEGMENT, ONE_SUMMARY, K_PER_SEGMENT, RUN_OFFSETS, NO_RESULTS };

/* Which of values_in and values_out has `other_count` items, in place of `count`. */
enum other_array { NO_OTHER_ARRAY, OTHER_IS_IN, OTHER_IS_OUT };

struct call_facts {
    const char *name;
    enum results results;
    enum other_array other;
    bool takes_segments, takes_ends, takes_width, takes_positions;
    bool orders_keys;  /* and so takes skipped bits and CUDAPRIMS_NAN_LAST */
    bool has_out_type; /* of the caller's choice */
    bool has_values;
    bool has_needles;
    bool has_keys_out; /* beside `out` */
    bool has_found;    /* a count of runs or of kept items */
    bool gives_indices;
    bool gives_no_index; /* all bits set, for an empty segment */
    bool gives_ends;     /* an index may be the one after a segment's last */

    /* If set, turns the pattern's items into the input that this kind of call is for. */
    void (*make_input)(struct trial *trial);
    /* Draws what only this kind of call has: its operation, flags, other types and data. */
    void (*draw)(struct spec *spec, struct random *random);
    cudaprims_status (*launch)(struct trial *trial);
    /* Writes a downloaded trial's results into `want`. */
    void (*reference)(struct trial *trial);
};

/* NULL for a number that is no cudaprims_call. One that this table lacks does not compile. */
const struct call_facts *call_facts(cudaprims_call call);

/* The calls are numbered from 1 to this. */
unsigned call_count(void);

#endif
