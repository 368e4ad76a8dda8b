#include "sorts.cuh"

const cub_sorts cub_sorts_8_0 = sorts<uint8_t>::calls();
const cub_sorts cub_sorts_8_32 = sorts<uint8_t, uint32_t>::calls();
const cub_sorts cub_sorts_8_64 = sorts<uint8_t, uint64_t>::calls();
