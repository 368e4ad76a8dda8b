#include "results.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static const char header[] = "case\toutcome\titems\tus\troute\tcub_us\tcub_route\tlimit_us\tworkspace_bytes\tdrawn";
enum { CASE, OUTCOME, ITEMS, US, ROUTE, CUB_US, CUB_ROUTE, LIMIT_US, WORKSPACE, DRAWN, COLUMNS };

static const char *const outcome_words[] = {"waiting", "right", "wrong", "failed"};

struct results *results_create(void)
{
    void *memory = mmap(nullptr, sizeof(struct results), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        err(EXIT_FAILURE, "mmap");
    return memory;
}

struct result *results_find(const struct results *results, const struct bench_case *c)
{
    for (size_t i = 0; i < results->count; i++)
        if (!memcmp(&results->rows[i].c, c, sizeof *c))
            return (struct result *)&results->rows[i];
    return nullptr;
}

struct result *results_add(struct results *results, const struct bench_case *c)
{
    struct result *r = results_find(results, c);
    if (r)
        return r;
    if (results->count == MOST_RESULTS)
        errx(EXIT_FAILURE, "more than %d cases", MOST_RESULTS);
    r = &results->rows[results->count++];
    r->c = *c;
    return r;
}

void results_write_header(FILE *tsv)
{
    fprintf(tsv, "%s\n", header);
}

void results_write_row(FILE *tsv, const struct result *r)
{
    char name[NAME_SIZE];
    fprintf(tsv, "%s\t%s\t%zu\t%.2f\t%s\t%.2f\t%s\t%.2f\t%zu\t%d\n", case_name(&r->c, name), outcome_words[r->outcome],
            case_items(&r->c), r->us, r->route, r->cub_us, r->cub_us > 0 ? r->cub_route : "none", r->limit_us,
            r->workspace, r->drawn);
}

static bool parse_amount(const char *text, double *amount)
{
    char *end;
    *amount = strtod(text, &end);
    return end != text && !*end && *amount >= 0 && *amount < 0x1p63;
}

static bool parse_row(char *line, struct result *r)
{
    const char *fields[COLUMNS];
    for (int i = 0; i < COLUMNS; i++)
        fields[i] = strsep(&line, "\t");
    if (!fields[COLUMNS - 1])
        return false;
    for (enum outcome outcome = RIGHT; outcome <= FAILED; outcome++)
        if (!strcmp(fields[OUTCOME], outcome_words[outcome]))
            r->outcome = outcome;
    snprintf(r->route, sizeof r->route, "%s", fields[ROUTE]);
    snprintf(r->cub_route, sizeof r->cub_route, "%s", fields[CUB_ROUTE]);
    r->drawn = !strcmp(fields[DRAWN], "1");
    double workspace;
    if (!r->outcome || !case_parse(&r->c, fields[CASE]) || !parse_amount(fields[WORKSPACE], &workspace))
        return false;
    r->workspace = (size_t)workspace;
    return parse_amount(fields[US], &r->us) && parse_amount(fields[CUB_US], &r->cub_us) &&
           parse_amount(fields[LIMIT_US], &r->limit_us);
}

void results_read(struct results *results, const char *path)
{
    FILE *tsv = fopen(path, "r");
    if (!tsv)
        err(EXIT_FAILURE, "%s", path);
    char *line = nullptr;
    size_t capacity = 0;
    for (size_t number = 1; getline(&line, &capacity, tsv) >= 0; number++) {
        struct result r = {};
        line[strcspn(line, "\r\n")] = '\0';
        /* A header may follow a byte-order mark, or recur where files were joined. */
        if (!line[strspn(line, " \t")] || strstr(line, header))
            continue;
        if (!parse_row(line, &r))
            errx(EXIT_FAILURE, "%s:%zu: not a row as --tsv writes it", path, number);
        *results_add(results, &r.c) = r;
    }
    if (ferror(tsv))
        err(EXIT_FAILURE, "%s", path);
    free(line);
    fclose(tsv);
}
