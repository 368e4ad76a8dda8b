check_LTLIBRARIES += tests/libsupport.la
tests_libsupport_la_SOURCES = \
	tests/support/array.c \
	tests/support/array.h \
	tests/support/calls.c \
	tests/support/calls.h \
	tests/support/cases.c \
	tests/support/cases.h \
	tests/support/fault_checks.c \
	tests/support/fault_checks.h \
	tests/support/float_checks.c \
	tests/support/float_checks.h \
	tests/support/float_patterns.c \
	tests/support/float_patterns.h \
	tests/support/harness.c \
	tests/support/harness.h \
	tests/support/inputs.c \
	tests/support/inputs.h \
	tests/support/numbers.c \
	tests/support/numbers.h \
	tests/support/patterns.c \
	tests/support/patterns.h \
	tests/support/random.c \
	tests/support/random.h \
	tests/support/reference.h \
	tests/support/reference_fold.c \
	tests/support/reference_group.c \
	tests/support/reference_sort.c \
	tests/support/settings.c \
	tests/support/settings.h \
	tests/support/shapes.c \
	tests/support/shapes.h \
	tests/support/spec.c \
	tests/support/spec_describe.c \
	tests/support/streams.c \
	tests/support/streams.h \
	tests/support/trial.c \
	tests/support/trial.h \
	tests/support/trial_prepare.c
test_libraries = tests/libsupport.la libcudaprims.la
# For each program that has no LDADD of its own.
LDADD = $(test_libraries)
# Libtool then wraps no test program in a script, so debuggers can run them.
$(check_PROGRAMS): private AM_LDFLAGS = -no-install

# Programs that run on every back end.
backend_tests = \
	tests/accumulator \
	tests/exact \
	tests/faults \
	tests/float_rules \
	tests/fold \
	tests/group \
	tests/handle \
	tests/huge \
	tests/index_faults \
	tests/pitfalls \
	tests/refusals \
	tests/sort \
	tests/topk \
	tests/workspace
check_PROGRAMS += $(backend_tests)

tests_exact_CPPFLAGS = $(AM_CPPFLAGS) $(MPFR_CFLAGS)
tests_exact_LDADD = $(test_libraries) $(MPFR_LIBS)
tests_huge_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
tests_pitfalls_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)

# Each run of a program is a generated script: tests/NAME-host.sh, -emulator.sh or -gpu.sh. TEST_FLAGS adds options.
backend_runs = $(backend_tests:=-host.sh) $(backend_tests:=-emulator.sh) $(backend_tests:=-gpu.sh)
TESTS += $(backend_runs)
CLEANFILES += $(backend_runs)

write_script = $(AM_V_GEN)printf '\043!/bin/sh\n%b\n' $(1) >$@ && chmod +x $@
run_on = exec $< --backend=$(1) $$TEST_FLAGS "$$@"
if HAVE_EMULATOR
run_emulated = LD_LIBRARY_PATH="$(abs_builddir)/tests/emulator/.libs$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}" \
	$(call run_on,emulator)
else
run_emulated = echo "1..0 \0043 SKIP the emulator needs nvcc and Boost.Context"
endif
.PRECIOUS: tests/%-host.sh tests/%-emulator.sh tests/%-gpu.sh
tests/%-host.sh: tests/% Makefile
	$(call write_script,'$(call run_on,host)')
tests/%-emulator.sh: tests/% Makefile
	$(call write_script,'$(run_emulated)')
tests/%-gpu.sh: tests/% Makefile
	$(call write_script,'$(call run_on,gpu)')

# Tests run side by side, where threads that spin would starve each other.
AM_TESTS_ENVIRONMENT += export OMP_WAIT_POLICY=passive;

EXTRA_DIST += tests/long-checks.sh
.PHONY: check-long
check-long: $(backend_tests) $(gpu_test_programs)
	$(srcdir)/tests/long-checks.sh tests
