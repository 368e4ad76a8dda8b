# The .cu file of each module in list.h.
kernel_modules = lib/kernels/packed_offsets.cu

# What every family of kernels may use.
EXTRA_DIST += \
	lib/kernels/bits.cuh \
	lib/kernels/dispatch.cuh \
	lib/kernels/item_range.cuh \
	lib/kernels/kernel.cuh \
	lib/kernels/last_block.cuh \
	lib/kernels/list.h \
	lib/kernels/look_back.cuh \
	lib/kernels/look_back.h \
	lib/kernels/look_back_epoch.cuh \
	lib/kernels/merge_path.cuh \
	lib/kernels/merge_path.h \
	lib/kernels/merge_path_range.cuh \
	lib/kernels/packed_offsets.cuh \
	lib/kernels/packed_offsets.h \
	lib/kernels/search_tree.cuh \
	lib/kernels/segmented_scan.cuh \
	lib/kernels/segments.cuh \
	lib/kernels/shared_address.cuh \
	lib/kernels/span.cuh \
	lib/kernels/status.cuh \
	lib/kernels/team_sums.cuh \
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

include lib/kernels/fold/local.mk
include lib/kernels/group/local.mk
include lib/kernels/sort/local.mk
include lib/kernels/topk/local.mk
