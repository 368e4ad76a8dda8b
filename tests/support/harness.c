#include "harness.h"
#include "settings.h"
#include <ctype.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

enum { MAX_REPORTS = 8 }; /* of one test's failures */

static const char *running = "";
static const char *skipped;
static double started;
static atomic_uint failures;
static thread_local const char *context;

const char *test_name(void)
{
    return running;
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool test_is_late(void)
{
    return settings.seconds && seconds_now() - started >= (double)settings.seconds;
}

static void print_line(const char *prefix, const char *format, va_list arguments)
{
    char line[1536];
    (void)vsnprintf(line, sizeof line, format, arguments);
    printf("%s%s\n", prefix, line);
}

bool test_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (atomic_fetch_add(&failures, 1) < MAX_REPORTS || settings.verbose)
        print_line("# ", format, arguments);
    va_end(arguments);
    return false;
}

void test_abort(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (context)
        printf("# %s\n", context);
    print_line("Bail out! ", format, arguments);
    va_end(arguments);
    _Exit(1);
}

void test_skip(const char *reason)
{
    skipped = reason;
}

void test_set_context(const char *text)
{
    context = text;
}

void *test_resize(void *memory, size_t bytes)
{
    void *resized = realloc(memory, bytes ? bytes : 1);
    if (!resized)
        test_abort("no host memory for %zu bytes", bytes);
    return resized;
}

cudaprims_handle *test_handle(void)
{
    cudaprims_handle *handle = nullptr;
    if (cudaprims_create(&handle, settings.device) != CUDAPRIMS_OK)
        test_abort("no handle: %s", cudaprims_last_error());
    return handle;
}

cudaprims_handle *test_host_handle(int threads)
{
    char text[16];
    (void)snprintf(text, sizeof text, "%d", threads);
    setenv("OMP_NUM_THREADS", text, 1);
    unsetenv("OMP_THREAD_LIMIT");
    cudaprims_handle *handle = nullptr;
    cudaprims_device_info info;
    if (cudaprims_create(&handle, CUDAPRIMS_HOST) || cudaprims_get_device_info(handle, &info) ||
        info.processors != threads)
        test_abort("no host handle with %d threads", threads);
    unsetenv("OMP_NUM_THREADS");
    return handle;
}

bool expect_true(bool holds, const char *text, const char *file, int line)
{
    return holds || test_fail("%s:%d: not true: %s", file, line, text);
}

static bool in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = strstr(text, word); at; at = strstr(at + 1, word))
        if ((at == text || !in_word(at[-1])) && !in_word(at[strlen(word)]))
            return true;
    return false;
}

bool expect_status(cudaprims_status got, cudaprims_status expected, const char *word, const char *file, int line)
{
    if (got != expected)
        return test_fail("%s:%d: expected %s, got %s (%s)", file, line, cudaprims_status_string(expected),
                         cudaprims_status_string(got), got == CUDAPRIMS_OK ? "no error" : cudaprims_last_error());
    if (word && !has_word(cudaprims_last_error(), word))
        return test_fail("%s:%d: \"%s\" does not name %s", file, line, cudaprims_last_error(), word);
    return true;
}

static void write_text(const char *text)
{
    if (write(STDOUT_FILENO, text, strlen(text)) < 0)
        _Exit(1);
}

static void report_death(void)
{
    write_text("Bail out! crashed or hung in ");
    write_text(context ? context : running);
    write_text("\n");
}

static void on_fatal_signal(int number)
{
    report_death();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void watch_for_death(void)
{
    (void)signal(SIGALRM, on_fatal_signal);
    (void)signal(SIGABRT, on_fatal_signal);
    (void)signal(SIGTERM, on_fatal_signal);
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_set_death_callback(report_death);
#else
    (void)signal(SIGSEGV, on_fatal_signal);
    (void)signal(SIGBUS, on_fatal_signal);
    (void)signal(SIGFPE, on_fatal_signal);
#endif
}

/* NULL if a GPU is wanted and there is none. */
static cudaprims_handle *first_handle(void)
{
    cudaprims_handle *handle = nullptr;
    const cudaprims_status status = cudaprims_create(&handle, settings.device);
    if (status == CUDAPRIMS_ERROR_NO_DEVICE && settings.backend == ON_GPU)
        return nullptr;
    cudaprims_device_info info;
    if (status != CUDAPRIMS_OK || cudaprims_get_device_info(handle, &info) != CUDAPRIMS_OK)
        test_abort("no handle on the %s: %s", backend_name(), cudaprims_last_error());
    if (settings.backend == ON_EMULATOR && !strcasestr(info.name, "emulat"))
        test_abort("%s is no emulator: set LD_LIBRARY_PATH", info.name);
    return handle;
}

/* The old handle goes last, since the context would go with it, and take a quarter of a second to come back. */
static void renew(cudaprims_handle **handle)
{
    cudaprims_handle *old = *handle;
    *handle = test_handle();
    cudaprims_destroy(old);
}

static bool run_test(const struct test *test, size_t number, cudaprims_handle **handle)
{
    running = test->name;
    skipped = test_is_late() ? "out of time" : nullptr;
    failures = 0;
    const double start = seconds_now();
    alarm((unsigned)settings.timeout);
    if (!skipped) {
        if (number > 1)
            renew(handle);
        test->run(*handle);
        EXPECT_OK(cudaprims_synchronize(*handle));
    }
    alarm(0);
    if (settings.add_failures)
        failures = settings.add_failures(failures);
    if (settings.silent)
        return !failures;
    if (failures > MAX_REPORTS)
        printf("# %u failures in all\n", failures);
    printf("%sok %zu - %s%s%s\n", failures ? "not " : "", number, test->name, skipped && !failures ? " # SKIP " : "",
           skipped && !failures ? skipped : "");
    if (settings.verbose)
        printf("# %s took %.2f s\n", test->name, seconds_now() - start);
    return !failures;
}

static bool is_chosen(const char *name)
{
    if (!settings.filter)
        return true;
    char globs[256];
    (void)snprintf(globs, sizeof globs, "%s", settings.filter);
    char *rest = nullptr;
    for (const char *glob = strtok_r(globs, ",", &rest); glob; glob = strtok_r(nullptr, ",", &rest))
        if (fnmatch(glob, name, 0) == 0)
            return true;
    return false;
}

int run_tests(int argc, char **argv, const struct test *tests, size_t count)
{
    (void)setvbuf(stdout, nullptr, _IOLBF, 0);
    settings_parse(argc, argv);
    watch_for_death();
    started = seconds_now();
    cudaprims_handle *handle = first_handle();
    if (!handle) {
        if (!settings.silent)
            printf("1..0 # SKIP %s\n", cudaprims_last_error());
        return 0;
    }
    size_t run = 0;
    bool passed = true;
    for (size_t i = 0; i < count; i++)
        if (is_chosen(tests[i].name))
            passed &= run_test(&tests[i], ++run, &handle);
    running = "what follows the tests";
    cudaprims_destroy(handle);
    if (!run)
        test_abort("no test is named %s", settings.filter);
    if (!settings.silent)
        printf("1..%zu\n", run);
    return passed ? 0 : 1;
}
