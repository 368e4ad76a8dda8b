#include "sorts.cuh"

const cub_sorts cub_sorts_16_0 = sorts<uint16_t>::calls();
const cub_sorts cub_sorts_16_32 = sorts<uint16_t, uint32_t>::calls();
const cub_sorts cub_sorts_16_64 = sorts<uint16_t, uint64_t>::calls();
