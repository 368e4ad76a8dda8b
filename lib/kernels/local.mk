# The .cu file of each module in list.h.
kernel_modules =

kernel_modules += \
	lib/kernels/fold/exact.cu \
	lib/kernels/fold/plan_cuts.cu \
	lib/kernels/fold/reduce.cu \
	lib/kernels/fold/reduce_few.cu \
	lib/kernels/fold/reduce_segments_floats.cu \
	lib/kernels/fold/reduce_segments_indices.cu \
	lib/kernels/fold/reduce_segments_integers.cu \
	lib/kernels/fold/scan_floats.cu \
	lib/kernels/fold/scan_integers.cu \
	lib/kernels/fold/scan_segments_floats.cu \
	lib/kernels/fold/scan_segments_integers.cu \
	lib/kernels/fold/summarize.cu
EXTRA_DIST += \
	lib/kernels/fold/algebra.cuh \
	lib/kernels/fold/batch.cuh \
	lib/kernels/fold/chunk_scan.cuh \
	lib/kernels/fold/cuts.cuh \
	lib/kernels/fold/exact.cuh \
	lib/kernels/fold/look_back.cuh \
	lib/kernels/fold/mailbox.cuh \
	lib/kernels/fold/monotone_sum.cuh \
	lib/kernels/fold/offset_ring.cuh \
	lib/kernels/fold/params.h \
	lib/kernels/fold/places.cuh \
	lib/kernels/fold/range.cuh \
	lib/kernels/fold/reduce.cuh \
	lib/kernels/fold/reduce_few.cuh \
	lib/kernels/fold/reduce_segments.cuh \
	lib/kernels/fold/scan.cuh \
	lib/kernels/fold/scan_segments.cuh \
	lib/kernels/fold/share.cuh \
	lib/kernels/fold/stream.cuh \
	lib/kernels/fold/summarize.cuh \
	lib/kernels/fold/tile.cuh \
	lib/kernels/fold/window.cuh \
	lib/kernels/fold/words.cuh

EXTRA_DIST += \
	lib/kernels/fold/list.h \
	lib/kernels/kernel.cuh \
	lib/kernels/list.h \
	lib/kernels/span.cuh

# The device header; subinclude_HEADERS go beside detail/.
subinclude_HEADERS += \
	include/cudaprims/block.cuh \
	include/cudaprims/block_array.cuh \
	include/cudaprims/block_sort.cuh \
	include/cudaprims/device.cuh \
	include/cudaprims/operations.cuh \
	include/cudaprims/warp.cuh
detailinclude_HEADERS += \
	include/cudaprims/detail/arch.cuh \
	include/cudaprims/detail/inline.h \
	include/cudaprims/detail/key_order.h

include lib/kernels/sort/local.mk
