/* Cases to names and back. */
#include "case.h"

#include <ctype.h>
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const call_words[] = {"scan", "reduce", "argreduce", "summary", "accumulate",
                                         "sort", "pairs",  "argsort",   nullptr};
static const char *const op_words[] = {"", "sum", "product", "min", "max", "max_abs", "sum_abs", "sum_square", nullptr};
static const char *const shape_words[] = {"one",     "power", "mean", "rows",  "equal", "skewed",
                                          "bimodal", "empty", "gaps", "giant", nullptr};
static const char *const key_words[] = {KEY_NAMES, nullptr};
static_assert(sizeof key_words / sizeof *key_words == KEY_KINDS + 1, "each kind of keys has a word");
/* In the order of their bits. */
static const char *const flag_words[] = {"exclusive", "descending", "global", "one_based", "exact",     "in_place",
                                         "hint",      "offsets64",  "fresh",  "vs_radix",  "by_gather", nullptr};

static int find_word(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++)
        if (!strcmp(words[i], word))
            return i;
    return -1;
}

static bool parse_type(const char *word, cudaprims_type *type)
{
    for (cudaprims_type candidate = CUDAPRIMS_I8; candidate <= CUDAPRIMS_F64; candidate++)
        if (!strcasecmp(cp_type_of(candidate).name, word)) {
            *type = candidate;
            return true;
        }
    return false;
}

bool parse_number(const char *text, uint32_t *number)
{
    char *end;
    double value = strtod(text, &end);
    if (*end == '^' && end[1])
        value = pow(value, strtod(end + 1, &end));
    if (end == text || *end || !(value >= 0 && value <= INT32_MAX) || value != floor(value))
        return false;
    *number = (uint32_t)value;
    return true;
}

static bool parse_setting(struct bench_case *c, const char *word, const char *value)
{
    static const char *const words[] = {"n", "value", "shift", "skip_low", "skip_high", nullptr};
    uint32_t *const fields[] = {&c->count, &c->value_size, &c->shift, &c->skip_low, &c->skip_high};
    const int field = find_word(words, word), shape = find_word(shape_words, word);
    if (field >= 0)
        return parse_number(value, fields[field]) && c->count;
    if (shape >= SHAPE_MEAN) {
        c->shape = (enum shape)shape;
        return parse_number(value, &c->length) && c->length;
    }
    return !strcmp(word, "to") && parse_type(value, &c->out_type);
}

static bool parse_word(struct bench_case *c, const char *word)
{
    const int call = find_word(call_words, word), op = find_word(op_words, word), keys = find_word(key_words, word);
    const int shape = find_word(shape_words, word), flag = find_word(flag_words, word);
    if (call >= 0)
        c->call = (enum call)call;
    else if (op > 0)
        c->op = (cudaprims_op)op;
    else if (keys >= 0)
        c->keys = (enum keys)keys;
    else if (shape >= 0 && shape < SHAPE_MEAN)
        c->shape = (enum shape)shape;
    else if (flag >= 0)
        c->flags |= 1U << flag;
    else
        return parse_type(word, &c->type);
    return true;
}

void case_complete(struct bench_case *c)
{
    const bool gives_indices = c->call == ARGREDUCE || c->call == ARGSORT;
    if (!c->type)
        c->type = case_sorts(c) ? CUDAPRIMS_U32 : CUDAPRIMS_F32;
    if (case_sorts(c) || c->call == SUMMARY)
        c->op = 0;
    else if (!c->op)
        c->op = c->call == ARGREDUCE ? CUDAPRIMS_MAX : CUDAPRIMS_SUM;
    if (c->call == SORT || c->call == PAIRS || c->call == SUMMARY)
        c->out_type = c->type;
    else if (!c->out_type && gives_indices)
        c->out_type = CUDAPRIMS_U32;
    else if (!c->out_type && c->op == CUDAPRIMS_MAX_ABS && cp_type_of(c->type).kind == CP_SIGNED)
        c->out_type = unsigned_type(size_of(c->type));
    else if (!c->out_type)
        c->out_type = c->type;
    if (c->call != PAIRS)
        c->value_size = 0;
    else if (!c->value_size)
        c->value_size = 4;
    if (c->call != PAIRS)
        c->flags &= ~(uint32_t)BY_GATHER;
    if (c->flags & BY_GATHER)
        c->flags &= ~(uint32_t)(IN_PLACE | CUDAPRIMS_ONE_BASED);
    if (c->shape < SHAPE_MEAN)
        c->length = 0;
    else if (c->shape == SHAPE_ROWS && c->length > c->count)
        c->length = c->count;
}

bool case_parse(struct bench_case *c, const char *text)
{
    if (!c->count)
        c->count = 1U << 26;
    for (const char *at = text; *at;) {
        const size_t length = strcspn(at, "/");
        char word[NAME_SIZE];
        snprintf(word, sizeof word, "%.*s", (int)length, at);
        char *value = strchr(word, '=');
        if (value)
            *value++ = '\0';
        if (length && !(value ? parse_setting(c, word, value) : parse_word(c, word))) {
            warnx("cannot understand '%.*s' in the case '%s'", (int)length, at, text);
            return false;
        }
        at += length + (at[length] == '/');
    }
    case_complete(c);
    return true;
}

static void append(char name[NAME_SIZE], const char *prefix, const char *word)
{
    const size_t used = strlen(name);
    snprintf(name + used, NAME_SIZE - used, "%s%s%s", used ? "/" : "", prefix, word);
}

static void append_setting(char name[NAME_SIZE], const char *word, uint32_t number)
{
    char text[16];
    if (!number)
        return;
    if (number >= 1U << 16 && !(number & (number - 1)))
        snprintf(text, sizeof text, "=2^%d", ffs((int)number) - 1);
    else
        snprintf(text, sizeof text, "=%u", number);
    append(name, word, text);
}

static const char *write_name(const struct bench_case *c, bool with_shape, bool with_count, char name[NAME_SIZE])
{
    name[0] = '\0';
    append(name, "", call_words[c->call]);
    if (c->op)
        append(name, "", op_words[c->op]);
    append(name, "", cp_type_of(c->type).name);
    if (c->out_type != c->type || c->call == ARGREDUCE || c->call == ARGSORT)
        append(name, "to=", cp_type_of(c->out_type).name);
    append_setting(name, "value", c->value_size == 4 ? 0 : c->value_size);
    if (with_shape && c->length)
        append_setting(name, shape_words[c->shape], c->length);
    else if (with_shape)
        append(name, "", shape_words[c->shape]);
    append(name, "", key_words[c->keys]);
    append_setting(name, "n", with_count ? c->count : 0);
    append_setting(name, "skip_low", c->skip_low);
    append_setting(name, "skip_high", c->skip_high);
    append_setting(name, "shift", c->shift);
    for (int flag = 0; flag_words[flag]; flag++)
        if (c->flags >> flag & 1)
            append(name, "", flag_words[flag]);
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return name;
}

const char *case_name(const struct bench_case *c, char name[NAME_SIZE])
{
    return write_name(c, true, true, name);
}

const char *case_row_name(const struct bench_case *c, bool by_count, char name[NAME_SIZE])
{
    return write_name(c, by_count, !by_count, name);
}

/* Expands the innermost braces, so nested ones may visit a case twice. */
bool case_expand(const char *pattern, case_visitor *visit, void *context)
{
    const char *close = strchr(pattern, '}');
    const char *open = close ? memrchr(pattern, '{', (size_t)(close - pattern)) : nullptr;
    if (!open) {
        struct bench_case c = {};
        if (!case_parse(&c, pattern))
            return false;
        visit(&c, context);
        return true;
    }
    bool understood = true;
    for (const char *choice = open + 1; understood && choice <= close; choice += strcspn(choice, ",}") + 1) {
        char *expanded;
        if (asprintf(&expanded, "%.*s%.*s%s", (int)(open - pattern), pattern, (int)strcspn(choice, ",}"), choice,
                     close + 1) < 0)
            err(EXIT_FAILURE, "expanding %s", pattern);
        understood = case_expand(expanded, visit, context);
        free(expanded);
    }
    return understood;
}
