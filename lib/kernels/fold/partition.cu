#include "kernels/fold/list.h"
#include "kernels/fold/partition.cuh"

CP_KERNELS_partition(CP_DEFINE_KERNEL)
