#include "kernels/list.h"
#include "kernels/sort/digit_sort.cuh"
#include "kernels/sort/sample_sort.cuh"

CP_KERNELS_sort_oversized64(CP_DEFINE_KERNEL)
