# Tests of the device header. The same sources make a program for the emulator and, through nvcc, one for a GPU.
device_test_sources = \
	tests/device/array.cu \
	tests/device/block.cu \
	tests/device/float_sums.cu \
	tests/device/main.cu \
	tests/device/sort.cu \
	tests/device/warp.cu
EXTRA_DIST += $(device_test_sources) \
	examples/compact.cu \
	examples/warp_scans.cu \
	tests/device/dependent_launch.sh \
	tests/device/examples.sh \
	tests/device/platform.cuh \
	tests/device/reference.cuh
TESTS += tests/device/dependent_launch.sh tests/device/examples.sh
AM_TESTS_ENVIRONMENT += export fatbins='$(fatbins)';

if HAVE_CUDA
check_PROGRAMS += tests/device/gpu
TESTS += tests/device/gpu
device_gpu_objects = $(device_test_sources:.cu=-nvcc.o)
tests_device_gpu_SOURCES =
tests_device_gpu_LDADD = $(device_gpu_objects) $(CUDART_LIBS)
nvcc_objects += $(device_gpu_objects)
endif

if HAVE_EMULATOR
check_PROGRAMS += tests/device/emulated
TESTS += tests/device/emulated
device_emulated_objects = $(device_test_sources:.cu=-device-test.o)
tests_device_emulated_SOURCES =
tests_device_emulated_LDADD = $(device_emulated_objects) tests/emulator/libthreads.la -lstdc++ -lm
CLEANFILES += $(device_emulated_objects) $(device_emulated_objects:=.d)

SUFFIXES += -device-test.o
.cu-device-test.o:
	$(AM_V_CXX)$(MKDIR_P) $(@D) && $(CXXCOMPILE) $(EMULATED_CXXFLAGS) -O0 -g1 -MMD -MP -MF $@.d -MT $@ -c -o $@ -x c++ $<
-include $(device_emulated_objects:=.d)
endif
