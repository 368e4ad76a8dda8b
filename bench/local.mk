# The GPU benchmarks.
bench_cuda_sources = \
	bench/check_fold.cu \
	bench/check_group.cu \
	bench/check_sort.cu \
	bench/check_topk.cu \
	bench/cub/argmaxes.cu \
	bench/cub/groups.cu \
	bench/cub/sorts_16.cu \
	bench/cub/sorts_32.cu \
	bench/cub/sorts_64.cu \
	bench/cub/sorts_8.cu \
	bench/cub/sorts_wide_values.cu \
	bench/cub/sums.cu \
	bench/cub/sums_widening.cu \
	bench/inputs.cu \
	bench/limits.cu \
	bench/padding.cu \
	bench/peer_kernels.cu \
	bench/peer_programs.cu \
	bench/segments.cu
bench_device_sources = bench/device/folds.cu bench/device/sorts.cu
EXTRA_DIST += $(bench_cuda_sources) $(bench_device_sources) \
	bench/chart.py \
	bench/device/compile_time.sh \
	bench/device/twin.cu \
	bench/cub/cub.h \
	bench/cub/sorts.cuh \
	bench/cub/sums.cuh \
	bench/each.cuh \
	bench/items.cuh \
	bench/keys/crafted.h \
	bench/keys/draws.h \
	bench/keys/keys.h \
	bench/keys/real.h

.PHONY: bench
if HAVE_CUDA
bench: bench/cudaprims-bench$(EXEEXT) bench/device-bench$(EXEEXT)

EXTRA_PROGRAMS += bench/cudaprims-bench
bench_cudaprims_bench_SOURCES = \
	bench/case.c \
	bench/case.h \
	bench/draw.c \
	bench/gpu.c \
	bench/gpu.h \
	bench/library.c \
	bench/library.h \
	bench/main.c \
	bench/peer.c \
	bench/peer.h \
	bench/peer_fold.c \
	bench/peer_group.c \
	bench/peer_sort.c \
	bench/problem.c \
	bench/problem.h \
	bench/programs.c \
	bench/programs.h \
	bench/report.c \
	bench/report.h \
	bench/results.c \
	bench/results.h \
	bench/run.c \
	bench/run.h \
	bench/scores.c \
	bench/suites.c \
	bench/suites.h
bench_cuda_objects = $(bench_cuda_sources:.cu=-nvcc.o)
bench_cudaprims_bench_LDADD = $(bench_cuda_objects) libcudaprims.la $(CUDART_LIBS)
CLEANFILES += bench/cudaprims-bench
nvcc_objects += $(bench_cuda_objects)

EXTRA_PROGRAMS += bench/device-bench
bench_device_bench_SOURCES = bench/device/main.c bench/device/contest.h bench/gpu.c
bench_device_objects = $(bench_device_sources:.cu=-nvcc.o)
bench_device_bench_LDADD = $(bench_device_objects) $(CUDART_LIBS)
CLEANFILES += bench/device-bench
nvcc_objects += $(bench_device_objects)

# CUB's host code is timed too.
bench/%-nvcc.o: NVCC_OBJECT_FLAGS = -O2
else
bench:
	@echo 'The GPU benchmark needs nvcc, which configure did not find.' >&2; exit 1
endif
