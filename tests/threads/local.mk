# How the host back end's threads behave in the calling process.
thread_tests = tests/threads/late_load tests/threads/openmp tests/threads/pool tests/threads/small_stack tests/threads/team
check_PROGRAMS += $(thread_tests)
TESTS += $(thread_tests)

check_LTLIBRARIES += tests/threads/libprocess.la
tests_threads_libprocess_la_SOURCES = tests/threads/process.c tests/threads/process.h
thread_test_libraries = tests/threads/libprocess.la $(test_libraries)

# This one opens the library itself.
tests_threads_late_load_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS) -DLIBRARY='"$(abs_builddir)/.libs/libcudaprims.so"'
tests_threads_late_load_LDADD =
EXTRA_tests_threads_late_load_DEPENDENCIES = libcudaprims.la
tests_threads_openmp_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
tests_threads_openmp_LDADD = $(thread_test_libraries)
tests_threads_pool_LDADD = $(thread_test_libraries)
# This one calls cp_team_for(), which the library does not export.
tests_threads_team_LDADD = $(thread_test_libraries) libhost.la
