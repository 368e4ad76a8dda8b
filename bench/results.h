/* What was measured, and its TSV file. */
#ifndef BENCH_RESULTS_H
#define BENCH_RESULTS_H

#include "case.h"
#include "gpu.h"
#include <stdio.h>

enum outcome { WAITING, RIGHT, WRONG, FAILED };

/* A time of 0 was not measured. */
struct result {
    struct bench_case c;
    enum outcome outcome;
    bool drawn;
    double us, cub_us, limit_us;
    char route[16], cub_route[32]; /* only sorts name ours */
    size_t workspace;
};

enum { MOST_RESULTS = 20000 };

struct results {
    char device[300];
    struct limits limits;
    size_t count;
    struct result *running;
    struct result rows[MOST_RESULTS];
};

/* Lasts as long as the process, and is shared with the processes that it forks. */
struct results *results_create(void);
struct result *results_find(const struct results *results, const struct bench_case *c);
/* The case's row, which is new unless there was one. */
struct result *results_add(struct results *results, const struct bench_case *c);

void results_write_header(FILE *tsv);
void results_write_row(FILE *tsv, const struct result *r);
/* Adds a file's rows, in place of earlier ones of the same case. */
void results_read(struct results *results, const char *path);

#endif
