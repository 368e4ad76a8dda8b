kernel_modules += \
	lib/kernels/topk/topk32.cu \
	lib/kernels/topk/topk64.cu

EXTRA_DIST += \
	lib/kernels/topk/buffer.cuh \
	lib/kernels/topk/copy.cuh \
	lib/kernels/topk/filter.cuh \
	lib/kernels/topk/layout.h \
	lib/kernels/topk/list.h \
	lib/kernels/topk/params.h \
	lib/kernels/topk/predicated.cuh \
	lib/kernels/topk/rank.cuh \
	lib/kernels/topk/rows.cuh \
	lib/kernels/topk/sample.cuh \
	lib/kernels/topk/screen.cuh \
	lib/kernels/topk/stream.cuh \
	lib/kernels/topk/tasks.cuh \
	lib/kernels/topk/threshold.cuh \
	lib/kernels/topk/tournament.cuh
