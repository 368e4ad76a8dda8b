/* Contexts other than the primary one, as a program would make them. */
#ifndef TESTS_DRIVER_OWN_CONTEXTS_H
#define TESTS_DRIVER_OWN_CONTEXTS_H

#include "api.h"

enum context_kind { PRIMARY, OWN, GREEN, CONTEXT_KINDS };
extern const char *const context_names[CONTEXT_KINDS];

struct context {
    enum context_kind kind;
    CUcontext as_current;
    void *green;              /* a CUgreenCtx */
    unsigned multiprocessors; /* of a green one */
};

/* Whether the toolkit and the driver have this kind. If not, the test is marked as skipped. */
bool has_contexts(enum context_kind kind);
/* Does not make it current. */
struct context context_create(enum context_kind kind);
/* It must not be current. The primary context is only released. */
void context_destroy(struct context *context);
void context_push(const struct context *context);
void context_pop(void);
/* A non-blocking stream, made without leaving the context current. */
CUstream context_stream(const struct context *context);

#endif
