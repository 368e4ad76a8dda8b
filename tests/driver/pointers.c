/* Every kind of memory that CUDA has: what a GPU reaches is taken, and what it does not is refused. */
#include "samples.h"
#include <stdlib.h>

static void *pointer_to(CUdeviceptr address)
{
    return (void *)(uintptr_t)address;
}

static bool on_real_gpu(void)
{
    if (settings.backend != ON_GPU)
        test_skip("the emulator has no such memory");
    return settings.backend == ON_GPU;
}

static cudaprims_status scan(cudaprims_handle *handle, void *bytes, size_t count)
{
    return cudaprims_scan(handle, CUDAPRIMS_SUM, bytes, CUDAPRIMS_U8, bytes, CUDAPRIMS_U8, count, nullptr);
}

/* Scans all but the first of the bytes. */
static void expect_taken(const struct subject *subject, void *memory, size_t bytes)
{
    uint8_t last = 0;
    MUST(cuMemsetD8Async, (uintptr_t)memory, 1, bytes, subject->stream);
    EXPECT_OK(scan(subject->handle, (char *)memory + 1, bytes - 1));
    EXPECT_OK(cudaprims_copy(subject->handle, &last, (char *)memory + bytes - 1, 1));
    EXPECT(last == (uint8_t)(bytes - 1));
}

static void expect_bounded(const struct subject *subject, void *memory, size_t bytes)
{
    expect_taken(subject, memory, bytes);
    EXPECT_REFUSED(scan(subject->handle, memory, bytes + 1), "allocation");
    EXPECT_REFUSED(scan(subject->handle, (char *)memory + 1, bytes), "in");
}

static void device_and_pool_memory(cudaprims_handle *keeper)
{
    SCOPED_SUBJECT subject = subject_open();
    void *memory = nullptr;
    EXPECT_OK(cudaprims_malloc(keeper, &memory, 1000));
    expect_bounded(&subject, memory, 1000);
    EXPECT_REFUSED(cudaprims_copy(keeper, (char[1001]){0}, memory, 1001), "bytes");
    EXPECT_REFUSED(cudaprims_free(keeper, (char *)memory + 1), "memory");
    EXPECT_REFUSED(cudaprims_free(keeper, &memory), "memory");
    EXPECT_OK(cudaprims_free(keeper, memory));
    if (!has_feature(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED))
        return;
    CUdeviceptr pooled = 0;
    MUST(cuMemAllocAsync, &pooled, 1024, subject.stream);
    expect_bounded(&subject, pointer_to(pooled), 1024);
    MUST(cuMemFreeAsync, pooled, subject.stream);
    MUST(cuStreamSynchronize, subject.stream);
}

static void page_locked_memory(cudaprims_handle *keeper)
{
    SCOPED_SUBJECT subject = subject_open();
    void *memory = nullptr;
    EXPECT_OK(cudaprims_malloc_host(keeper, &memory, 1000));
    expect_taken(&subject, memory, 1000);
    if (!has_feature(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS))
        EXPECT_REFUSED(scan(subject.handle, memory, 1001), "allocation");
    EXPECT_OK(cudaprims_free(keeper, memory));
}

static void managed_memory(cudaprims_handle *)
{
    SCOPED_SUBJECT subject = subject_open();
    if (!on_real_gpu())
        return;
    CUdeviceptr memory = 0;
    MUST(cuMemAllocManaged, &memory, 1000, CU_MEM_ATTACH_GLOBAL);
    expect_bounded(&subject, pointer_to(memory), 1000);
    MUST(cuMemFree, memory);
}

/* What a program declares __device__. */
static void a_variable_of_a_module(cudaprims_handle *)
{
    SCOPED_SUBJECT subject = subject_open();
    if (!on_real_gpu())
        return;
    CUmodule module = nullptr;
    CUdeviceptr memory = 0;
    MUST(cuModuleLoadData, &module,
         ".version 6.3\n.target sm_75\n.address_size 64\n.visible .global .b8 items[1000];\n");
    MUST(cuModuleGetGlobal, &memory, &(size_t){0}, module, "items");
    expect_taken(&subject, pointer_to(memory), 1000);
    MUST(cuModuleUnload, module);
}

static void an_array_may_span_two_registrations(cudaprims_handle *)
{
    SCOPED_SUBJECT subject = subject_open();
    if (!on_real_gpu())
        return;
    const size_t page = 1 << 16;
    uint8_t *memory = aligned_alloc(page, 3 * page);
    for (size_t i = 0; i < 2 * page; i++)
        memory[i] = 1;
    MUST(cuMemHostRegister, memory, page, 0);
    MUST(cuMemHostRegister, memory + page, page, 0);
    EXPECT_OK(scan(subject.handle, memory, 2 * page));
    EXPECT_OK(cudaprims_synchronize(subject.handle));
    EXPECT(memory[2 * page - 2] == 255);
    if (!has_feature(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS))
        EXPECT_REFUSED(scan(subject.handle, memory, 3 * page), "allocation");
    MUST(cuMemHostUnregister, memory);
    MUST(cuMemHostUnregister, memory + page);
    free(memory);
}

static void an_array_may_span_two_mappings(cudaprims_handle *)
{
    SCOPED_SUBJECT subject = subject_open();
    if (!on_real_gpu())
        return;
    const CUmemLocation gpu = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = settings.device};
    const CUmemAllocationProp kind = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = gpu};
    size_t piece = 0;
    CUdeviceptr range = 0;
    MUST(cuMemGetAllocationGranularity, &piece, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    MUST(cuMemAddressReserve, &range, 4 * piece, 0, 0, 0);
    for (size_t i = 0; i < 2; i++) {
        CUmemGenericAllocationHandle backing = 0;
        MUST(cuMemCreate, &backing, piece, &kind, 0);
        MUST(cuMemMap, range + i * piece, piece, 0, backing, 0);
        MUST(cuMemRelease, backing);
    }
    MUST(cuMemSetAccess, range, 2 * piece, &(CUmemAccessDesc){gpu, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}, 1);
    expect_bounded(&subject, pointer_to(range), 2 * piece);
    MUST(cuMemUnmap, range, 2 * piece);
    MUST(cuMemAddressFree, range, 4 * piece);
}

static void memory_that_a_graph_allocates(cudaprims_handle *keeper)
{
    SCOPED_SUBJECT subject = subject_open();
    if (!on_real_gpu())
        return;
    SCOPED_ARRAY result = ARRAY_OF(keeper, uint8_t, 0);
    CUdeviceptr items = 0;
    CUdeviceptr sum = 0;
    capture_begin(subject.stream);
    MUST(cuMemAllocAsync, &items, 100, subject.stream);
    MUST(cuMemAllocAsync, &sum, 1, subject.stream);
    MUST(cuMemsetD8Async, items, 2, 100, subject.stream);
    EXPECT_OK(cudaprims_reduce(subject.handle, CUDAPRIMS_SUM, pointer_to(items), CUDAPRIMS_U8, pointer_to(sum),
                               CUDAPRIMS_U8, 100, nullptr));
    EXPECT_OK(cudaprims_reduce(subject.handle, CUDAPRIMS_SUM, nullptr, CUDAPRIMS_U8, result.data, CUDAPRIMS_U8, 0,
                               &(cudaprims_options){.init = pointer_to(sum)}));
    MUST(cuMemFreeAsync, items, subject.stream);
    MUST(cuMemFreeAsync, sum, subject.stream);
    CUgraphExec graph = capture_end(subject.stream);
    MUST(cuGraphLaunch, graph, subject.stream);
    MUST(cuStreamSynchronize, subject.stream);
    EXPECT(ARRAY_HOLDS(&result, uint8_t, 200));
    MUST(cuGraphExecDestroy, graph);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        TEST(device_and_pool_memory),
        TEST(page_locked_memory),
        TEST(managed_memory),
        TEST(a_variable_of_a_module),
        TEST(an_array_may_span_two_registrations),
        TEST(an_array_may_span_two_mappings),
        TEST(memory_that_a_graph_allocates),
    };
    return run_tests(argc, argv, tests, LENGTH(tests));
}
