/* The sort's routes, and the private hook by which the tests and the benchmark see and force them. */
#ifndef CP_CUDA_SORT_ROUTE_H
#define CP_CUDA_SORT_ROUTE_H

#include <cudaprims.h>

/* Segments that fit on chip are sorted there on the last two routes too. */
enum cp_sort_route {
    CP_ROUTE_NONE,
    CP_ROUTE_TINY,    /* one launch, in which each item counts those before it */
    CP_ROUTE_SMALL,   /* one launch, in which each block places its share by itself */
    CP_ROUTE_ONCHIP,  /* no segment is too long for a warp or a team */
    CP_ROUTE_SAMPLES, /* longer segments by sample sort */
    CP_ROUTE_DIGITS,  /* longer segments by one or two passes of radix sort */
    CP_ROUTE_COUNT
};

static inline const char *cp_sort_route_name(enum cp_sort_route route)
{
    static const char *const names[CP_ROUTE_COUNT] = {"none", "tiny", "small", "onchip", "samples", "digits"};
    return names[route];
}

/* All zero in a new handle. */
struct cp_sort_control {
    enum cp_sort_route forced; /* taken wherever it can sort the call, however slowly */
    unsigned most_buckets;     /* 0, or from 8 up: the sample sort then needs many levels for few items */
    enum cp_sort_route latest; /* of the handle's latest sort */
};

#ifdef __cplusplus
extern "C"
#endif
    /* NULL for a host handle. */
    struct cp_sort_control *cudaprims_private_sort_control(cudaprims_handle *handle);

#endif
