/* The tests' table of calls. It restates the manual, and shares nothing with the library's own table. */
#ifndef TESTS_CALLS_H
#define TESTS_CALLS_H

#include <cudaprims.h>

struct random;
struct spec;
struct trial;

/* What a call writes to its `out`. */
enum results { RESULT_PER_ITEM, RESULT_PER_SEGMENT, ONE_SUMMARY };

struct call_facts {
    const char *name;
    enum results results;
    bool takes_segments;
    bool sorts;
    bool has_out_type; /* of the caller's choice */
    bool has_values;
    bool gives_indices;
    bool gives_no_index; /* all bits set, for an empty segment */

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

static inline bool call_sorts(cudaprims_call call)
{
    return call_facts(call)->sorts;
}

#endif
