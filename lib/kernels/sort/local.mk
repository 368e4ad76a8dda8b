kernel_modules += \
	lib/kernels/sort/sort_light.cu \
	lib/kernels/sort/sort_narrow.cu \
	lib/kernels/sort/sort_short32.cu \
	lib/kernels/sort/sort_short64.cu \
	lib/kernels/sort/sort_split32.cu \
	lib/kernels/sort/sort_split64.cu \
	lib/kernels/sort/sort_teams32.cu \
	lib/kernels/sort/sort_teams64.cu

EXTRA_DIST += \
	lib/kernels/sort/batch.cuh \
	lib/kernels/sort/buckets.cuh \
	lib/kernels/sort/copy.cuh \
	lib/kernels/sort/count.cuh \
	lib/kernels/sort/fill.cuh \
	lib/kernels/sort/gather.cuh \
	lib/kernels/sort/list.h \
	lib/kernels/sort/lists.cuh \
	lib/kernels/sort/merge.cuh \
	lib/kernels/sort/move.cuh \
	lib/kernels/sort/narrow.cuh \
	lib/kernels/sort/params.h \
	lib/kernels/sort/permute.cuh \
	lib/kernels/sort/place.cuh \
	lib/kernels/sort/plan.cuh \
	lib/kernels/sort/sample.cuh \
	lib/kernels/sort/sampler.cuh \
	lib/kernels/sort/scatter.cuh \
	lib/kernels/sort/search.cuh \
	lib/kernels/sort/seat.cuh \
	lib/kernels/sort/short.cuh \
	lib/kernels/sort/single_items.cuh \
	lib/kernels/sort/small.cuh \
	lib/kernels/sort/teams.cuh \
	lib/kernels/sort/tiny.cuh \
	lib/kernels/sort/values.cuh

detailinclude_HEADERS += \
	include/cudaprims/detail/sort_arch.cuh \
	include/cudaprims/detail/sort_network.cuh \
	include/cudaprims/detail/sort_order.cuh \
	include/cudaprims/detail/sort_ordinals.cuh \
	include/cudaprims/detail/sort_spread.cuh \
	include/cudaprims/detail/sort_ties.cuh
