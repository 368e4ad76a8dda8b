#include "kernels/group/merge.cuh"
#include "kernels/group/search.cuh"
#include "kernels/list.h"

CP_KERNELS_search(CP_DEFINE_KERNEL)
