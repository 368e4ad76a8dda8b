// In-order compaction inside a kernel: a block with a thread for each pixel of a tile lists the circles that touch the
// tile, in the order in which they are to be drawn.
//
//     nvcc -std=c++17 compact.cu $(pkg-config --cflags cudaprims)
#include <cstdio>
#include <cudaprims/device.cuh>

constexpr int tile_width = 32, tile_height = 8, threads = tile_width * tile_height;
constexpr int tiles = 3, circles = 1000;

struct circle {
    int x, y, radius;
};

struct scene {
    circle all[circles];
    int listed[tiles][circles];
    int counts[tiles];
};

__device__ bool touches(circle c, int tile)
{
    const int dx = c.x - min(max(c.x, tile * tile_width), (tile + 1) * tile_width - 1);
    const int dy = c.y - min(max(c.y, 0), tile_height - 1);
    return dx * dx + dy * dy <= c.radius * c.radius;
}

__global__ void list_circles(scene *s)
{
    __shared__ cudaprims::block_scratch<int, threads> scratch;
    const int tile = blockIdx.x;
    int count = 0;
    // Every thread makes every call, even with no circle left to test. The total of one round starts the next.
    for (int first = 0; first < circles; first += threads) {
        const int i = first + threadIdx.y * tile_width + threadIdx.x;
        const bool keep = i < circles && touches(s->all[i], tile);
        const int position = cudaprims::block_exclusive_scan(scratch, keep, cudaprims::sum(), count, count);
        if (keep)
            s->listed[tile][position] = i;
    }
    if (threadIdx.x == 0 && threadIdx.y == 0)
        s->counts[tile] = count;
}

static int fail(cudaError_t status)
{
    fprintf(stderr, "%s\n", cudaGetErrorString(status));
    return 1;
}

int main()
{
    scene *s;
    if (const cudaError_t status = cudaMallocManaged(&s, sizeof *s))
        return fail(status);
    for (int i = 0; i < circles; i++)
        s->all[i] = {i * 37 % 211, i * 53 % 199, 1 + i % 6};

    list_circles<<<tiles, dim3(tile_width, tile_height)>>>(s);
    cudaDeviceSynchronize();
    if (const cudaError_t status = cudaGetLastError())
        return fail(status);

    for (int tile = 0; tile < tiles; tile++) {
        printf("tile %d:", tile);
        for (int i = 0; i < s->counts[tile]; i++)
            printf(" %d", s->listed[tile][i]);
        printf("\n");
    }
    cudaFree(s);
}
