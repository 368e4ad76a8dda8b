# The .cu file of each module in list.h.
kernel_modules =

kernel_modules += \
	lib/kernels/fold/exact.cu \
	lib/kernels/fold/partition.cu \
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
	lib/kernels/fold/batch.cuh \
	lib/kernels/fold/chunk.cuh \
	lib/kernels/fold/chunk_scan.cuh \
	lib/kernels/fold/exact.cuh \
	lib/kernels/fold/float_range.cuh \
	lib/kernels/fold/list.h \
	lib/kernels/fold/monoids.cuh \
	lib/kernels/fold/monotone_sum.cuh \
	lib/kernels/fold/offset_ring.cuh \
	lib/kernels/fold/packed.cuh \
	lib/kernels/fold/params.h \
	lib/kernels/fold/partition.cuh \
	lib/kernels/fold/reduce.cuh \
	lib/kernels/fold/reduce_few.cuh \
	lib/kernels/fold/reduce_segments.cuh \
	lib/kernels/fold/scaled.cuh \
	lib/kernels/fold/scan.cuh \
	lib/kernels/fold/scan_segments.cuh \
	lib/kernels/fold/scan_tile.cuh \
	lib/kernels/fold/sink.cuh \
	lib/kernels/fold/summarize.cuh \
	lib/kernels/fold/whole.cuh \
	lib/kernels/fold/window.cuh

# What every family of kernels may use.
EXTRA_DIST += \
	lib/kernels/bits.cuh \
	lib/kernels/dispatch.cuh \
	lib/kernels/item_range.cuh \
	lib/kernels/kernel.cuh \
	lib/kernels/list.h \
	lib/kernels/look_back.cuh \
	lib/kernels/look_back.h \
	lib/kernels/merge_path.cuh \
	lib/kernels/merge_path.h \
	lib/kernels/merge_path_range.cuh \
	lib/kernels/segmented_scan.cuh \
	lib/kernels/segments.cuh \
	lib/kernels/span.cuh \
	lib/kernels/status.cuh \
	lib/kernels/tile.cuh \
	lib/kernels/tile.h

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
