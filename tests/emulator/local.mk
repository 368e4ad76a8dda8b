if HAVE_EMULATOR
check_LTLIBRARIES += tests/emulator/libthreads.la tests/emulator/libcuda.la

# For all code that runs on the emulator's threads. A GPU has no aliasing rules, and unrolling is its compiler's affair.
EMULATED_CXXFLAGS = $(AM_CXXFLAGS) -fvisibility=hidden -fno-strict-aliasing -Wno-unknown-pragmas

tests_emulator_libthreads_la_SOURCES = \
	tests/emulator/asan.hpp \
	tests/emulator/buffer.cpp \
	tests/emulator/buffer.hpp \
	tests/emulator/fiber.hpp \
	tests/emulator/launch.hpp \
	tests/emulator/shim.hpp \
	tests/emulator/threads.cpp \
	tests/emulator/threads.hpp
tests_emulator_libthreads_la_CXXFLAGS = $(EMULATED_CXXFLAGS)
tests_emulator_libthreads_la_LIBADD = $(BOOST_CONTEXT_LIBS)

# The stand-in driver: tests/emulator/.libs/libcuda.so.1. Libtool makes a shared library only if given -rpath.
tests_emulator_libcuda_la_SOURCES = \
	tests/emulator/contexts.cpp \
	tests/emulator/control.h \
	tests/emulator/device.cpp \
	tests/emulator/driver.hpp \
	tests/emulator/graphs.cpp \
	tests/emulator/kernels.cpp \
	tests/emulator/memory.cpp \
	tests/emulator/module.hpp \
	tests/emulator/streams.cpp \
	tests/emulator/streams.hpp
tests_emulator_libcuda_la_CXXFLAGS = $(EMULATED_CXXFLAGS)
tests_emulator_libcuda_la_LDFLAGS = -version-info 1 -rpath /nowhere
tests_emulator_libcuda_la_LIBADD = $(emulated_modules) tests/emulator/libthreads.la

# Each module again, for the CPU. These flags come last: more optimization or debugging data cost more than they save.
EMULATED_MODULE_FLAGS = -O1 -g1
emulated_modules = $(kernel_modules:.cu=-emulated.lo)
CLEANFILES += $(emulated_modules) $(emulated_modules:=.d) \
	$(join $(dir $(emulated_modules)),$(addprefix .libs/,$(notdir $(emulated_modules:.lo=.o))))
SUFFIXES += -emulated.lo
.cu-emulated.lo:
	$(AM_V_CXX)$(MKDIR_P) $(@D) && $(LTCXXCOMPILE) $(EMULATED_CXXFLAGS) $(EMULATED_MODULE_FLAGS) \
		-include $(srcdir)/tests/emulator/module.hpp -MMD -MP -MF $@.d -MT $@ -c -o $@ -x c++ $<
-include $(emulated_modules:=.d)

# Each test records the kernels that it ran, and one that comes after them all reads the records.
check_PROGRAMS += tests/emulator/reached
TESTS += tests/emulator/reached
emulator_logs = $(filter %-emulator.log,$(TEST_LOGS))
AM_TESTS_ENVIRONMENT += rm -f '$@.kernels'; \
	export CUDAPRIMS_EMULATOR_RECORD='$(abs_builddir)/$@.kernels' emulator_records='$(emulator_logs:=.kernels)';
# To find uses after return, AddressSanitizer would give each of thousands of fibers megabytes of its own.
AM_TESTS_ENVIRONMENT += export ASAN_OPTIONS="detect_stack_use_after_return=0:$$ASAN_OPTIONS";
reached_log = tests/emulator/reached.log
$(reached_log): $(emulator_logs)
CLEANFILES += $(TEST_LOGS:=.kernels)

check_PROGRAMS += tests/emulator/detects
TESTS += tests/emulator/detects
tests_emulator_detects_SOURCES = tests/emulator/detects.cpp
tests_emulator_detects_CXXFLAGS = $(EMULATED_CXXFLAGS)
tests_emulator_detects_LDADD = tests/emulator/libthreads.la

check-planted:
	top_srcdir='$(top_srcdir)' MAKE='$(MAKE)' $(srcdir)/tests/emulator/plant-faults.sh
endif
EXTRA_DIST += tests/emulator/plant-faults.sh
.PHONY: check-planted
