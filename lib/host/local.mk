# The vector loops are compiled once for each instruction set. Buffers hold items of whichever type a job has, and
# fused multiply-adds would change results. A short loop is slower where it crosses a 32-byte boundary.
host_cflags = $(AM_CFLAGS) -fno-strict-aliasing -ffp-contract=off -falign-loops=32 -Wno-psabi
host_vector_sources = \
	lib/host/vector/column_lanes.c \
	lib/host/vector/convert.c \
	lib/host/vector/flags.c \
	lib/host/vector/kernels.h \
	lib/host/vector/keys.c \
	lib/host/vector/lanes.h \
	lib/host/vector/network.c \
	lib/host/vector/partition.c \
	lib/host/vector/reduce.c \
	lib/host/vector/scan.c \
	lib/host/vector/scan.h \
	lib/host/vector/scan_floats.c \
	lib/host/vector/scan_segments.c \
	lib/host/vector/table.c

noinst_LTLIBRARIES += libhost.la
libcudaprims_la_LIBADD += libhost.la
libhost_la_CFLAGS = $(host_cflags)
libhost_la_SOURCES = $(host_vector_sources) \
	lib/common/exact_sum.h \
	lib/common/floats.h \
	lib/common/operations.h \
	lib/common/partial.h \
	lib/common/scaled.h \
	lib/common/summands.h \
	lib/host/backend.c \
	lib/host/bounds.c \
	lib/host/bounds.h \
	lib/host/cpus.c \
	lib/host/cpus.h \
	lib/host/fold/columns.c \
	lib/host/fold/context.h \
	lib/host/fold/exact.c \
	lib/host/fold/float_range.c \
	lib/host/fold/float_range.h \
	lib/host/fold/fold.h \
	lib/host/fold/panel.c \
	lib/host/fold/panel.h \
	lib/host/fold/partial.c \
	lib/host/fold/seam.c \
	lib/host/fold/seam.h \
	lib/host/fold/serial.c \
	lib/host/fold/serial.h \
	lib/host/fold/short_segments.c \
	lib/host/fold/short_segments.h \
	lib/host/fold/summary.c \
	lib/host/fold/tiles.c \
	lib/host/fold/tiling.c \
	lib/host/fold/tiling.h \
	lib/host/group/compaction.c \
	lib/host/group/compaction.h \
	lib/host/group/gather.c \
	lib/host/group/group.h \
	lib/host/group/runs.c \
	lib/host/group/search.c \
	lib/host/group/select.c \
	lib/host/host.h \
	lib/host/move.c \
	lib/host/move.h \
	lib/host/pool.c \
	lib/host/pool.h \
	lib/host/sort/leaf.c \
	lib/host/sort/quicksort.c \
	lib/host/sort/sort.c \
	lib/host/sort/sort.h \
	lib/host/sort/split.c \
	lib/host/tasks.c \
	lib/host/team.c \
	lib/host/topk/candidates.c \
	lib/host/topk/candidates.h \
	lib/host/topk/topk.c \
	lib/host/topk/topk.h

if X86_64
noinst_LTLIBRARIES += libhost_avx2.la
libcudaprims_la_LIBADD += libhost_avx2.la
libhost_avx2_la_CFLAGS = $(host_cflags) -DCP_HOST_AVX2 -mavx2 -mf16c
libhost_avx2_la_SOURCES = $(host_vector_sources) lib/host/vector/lane_order.c lib/host/vector/lane_order.h
endif

# The test takes the baseline kernels from libhost.la, and puts them in a handle.
check_PROGRAMS += tests/host
TESTS += tests/host
tests_host_LDADD = tests/libsupport.la libcudaprims.la libhost.la
