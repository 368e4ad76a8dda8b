ACLOCAL_AMFLAGS = -I m4

include_flags = -I$(top_srcdir)/include -I$(top_srcdir)/lib
AM_CPPFLAGS = -include config.h $(include_flags) $(CUDA_CPPFLAGS)
# The tables of tasks are switches, and one that lacks a task must not compile.
AM_CFLAGS = -std=c23 $(WARNINGS) -Werror=switch -fopenmp-simd
AM_CXXFLAGS = -std=c++23 $(WARNINGS)
# C++20 is the newest that nvcc has. Add $(CUDA_GENCODE) for the configured architectures.
NVCC_COMPILE = $(NVCC) -std=c++20 $(include_flags) $(NVCC_WARNINGS) $(NVCCFLAGS)
AM_V_NVCC = $(cp_v_nvcc_@AM_V@)
cp_v_nvcc_ = $(cp_v_nvcc_@AM_DEFAULT_V@)
cp_v_nvcc_0 = @echo "  NVCC    " $@;

# Every test speaks TAP.
TEST_EXTENSIONS = .sh
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
SH_LOG_DRIVER = $(LOG_DRIVER)
AM_TESTS_ENVIRONMENT = export top_srcdir='$(abs_top_srcdir)' top_builddir='$(abs_top_builddir)';
# The caller's LD_LIBRARY_PATH comes before a program's own run path, and may name an installed copy.
AM_TESTS_ENVIRONMENT += export LD_LIBRARY_PATH='$(abs_top_builddir)/.libs'"$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}";

# By name, since a package build leaves its output in debian/.
debian_files = $(addprefix debian/,changelog control copyright not-installed rules source tests \
	$(notdir $(wildcard $(addprefix $(srcdir)/debian/*.,docs examples install symbols))))

# Each local.mk appends to these.
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
check_PROGRAMS =
check_SCRIPTS =
check_DATA =
noinst_PROGRAMS =
EXTRA_PROGRAMS =
TESTS =
dist_man_MANS =
pkgconfig_DATA =
BUILT_SOURCES =
nvcc_objects =
CLEANFILES = $(nvcc_objects) $(nvcc_objects:=.d)
EXTRA_DIST = .ci .clang-format .clang-tidy README.md docs quickstart $(debian_files)

include_HEADERS = include/cudaprims.h
subincludedir = $(includedir)/cudaprims
subinclude_HEADERS = include/cudaprims/cudaprims.f90
detailincludedir = $(subincludedir)/detail
detailinclude_HEADERS =

include lib/local.mk
include lib/host/local.mk
include lib/cuda/local.mk
include lib/kernels/local.mk
include lib/mpi/local.mk
include python/local.mk
include tests/local.mk
include tests/threads/local.mk
include tests/driver/local.mk
include tests/mpi/local.mk
include tests/emulator/local.mk
include tests/device/local.mk
include tests/package/local.mk
include bench/local.mk
include bench/host/local.mk
include bench/mpi/local.mk
include examples/local.mk
include man/local.mk
include cmake/local.mk

# For programs with kernels of their own: x.cu makes x-nvcc.o, which is linked with $(CUDART_LIBS).
# NVCC_OBJECT_FLAGS apply to these objects alone, and not to the library's kernels.
CUDART_LIBS = -L$(CUDA_HOME)/lib64 -L$(CUDA_HOME)/lib -lcudart_static -lstdc++ -lrt -lm
SUFFIXES += -nvcc.o
.cu-nvcc.o:
	$(AM_V_NVCC)$(MKDIR_P) $(@D) && $(NVCC_COMPILE) $(CUDA_GENCODE) --extended-lambda -Xfatbin -compress-all \
		$(NVCC_OBJECT_FLAGS) -MMD -MP -MF $@.d -MT $@ -c -o $@ $<
-include $(nvcc_objects:=.d)
$(nvcc_objects): nvcc.flags
