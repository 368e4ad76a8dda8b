/* Runs a program's tests on one back end, and reports them in TAP. Any test program lists its options for --help. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include <cudaprims.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define OPTIONS(...) (&(cudaprims_options){__VA_ARGS__})

enum backend { ON_HOST, ON_EMULATOR, ON_GPU };

struct settings {
    const char *program;
    enum backend backend;
    int device; /* for cudaprims_create() */
    uint64_t seed;
    size_t cases;     /* of a property test on short arrays */
    size_t max_items; /* of the longest arrays */
    size_t only_case; /* SIZE_MAX for all */
    size_t guard_bytes;
    size_t jobs;
    size_t timeout;
    size_t seconds; /* after which no test or case starts; 0 for no limit */
    const char *filter;
    bool busy;
    bool verbose;

    /* For a program of several processes: whether another prints the results, and how they add up their failures. */
    bool silent;
    unsigned (*add_failures)(unsigned own);
};
extern struct settings settings;

struct test {
    const char *name;
    void (*run)(cudaprims_handle *handle); /* gets a new handle, which must end with no fault pending */
};
/* clang-format off */
#define TEST(function) {#function, function}
/* clang-format on */

/* The whole of main(). */
int run_tests(int argc, char **argv, const struct test *tests, size_t count);

const char *backend_name(void);
const char *test_name(void);
/* Whether --seconds have passed. */
bool test_is_late(void);
/* Fails the running test, which goes on, with a line of explanation. Returns false. */
[[gnu::format(printf, 1, 2)]] bool test_fail(const char *format, ...);
void test_skip(const char *reason);
/* What to print if this thread crashes or hangs; NULL for nothing. */
void test_set_context(const char *text);
/* Ends the program when a test cannot be set up. */
[[gnu::format(printf, 1, 2), noreturn]] void test_abort(const char *format, ...);
/* realloc() that succeeds. */
[[gnu::returns_nonnull]] void *test_resize(void *memory, size_t bytes);
/* A handle on the chosen back end. */
cudaprims_handle *test_handle(void);
/* A host handle with so many threads, in a program without OpenMP. It sets the environment for a moment. */
cudaprims_handle *test_host_handle(int threads);

bool expect_true(bool holds, const char *text, const char *file, int line);
bool expect_status(cudaprims_status got, cudaprims_status expected, const char *word, const char *file, int line);

/* Each returns whether it held. */
#define EXPECT(condition) expect_true(condition, #condition, __FILE__, __LINE__)
#define EXPECT_OK(call) expect_status(call, CUDAPRIMS_OK, nullptr, __FILE__, __LINE__)
/* The call returns `status`, and the last error has `word` as a word of its own. */
#define EXPECT_ERROR(call, status, word) expect_status(call, status, word, __FILE__, __LINE__)
#define EXPECT_REFUSED(call, word) EXPECT_ERROR(call, CUDAPRIMS_ERROR_ARGUMENT, word)

#ifdef __cplusplus
}
#endif

#endif
