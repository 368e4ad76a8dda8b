/* Loads kernels, and launches them. */
#include "cuda/handle.h"

struct row {
    const char *symbol;
    unsigned threads;
    unsigned shared;
};

static const struct row rows[CP_KERNEL_COUNT] = {
#define ROW(name, threads, blocks, shared, ...) {"cp_" #name, threads, shared},
#define MODULE_ROWS(directory, module) CP_KERNELS_##module(ROW)
    CP_MODULES(MODULE_ROWS)};

static enum cp_module module_of(enum cp_kernel kernel)
{
#define MARK(...) 0,
#define MODULE_SIZE(directory, module) sizeof((char[]){CP_KERNELS_##module(MARK)}),
    static const size_t sizes[] = {CP_MODULES(MODULE_SIZE)};
    unsigned module = 0;
    for (size_t rest = kernel; rest >= sizes[module]; module++)
        rest -= sizes[module];
    return (enum cp_module)module;
}

static cudaprims_status load_module(struct cp_cuda *cuda, enum cp_module module)
{
    const cudaprims_device_info *info = &cuda->handle.info;
    CUmodule loaded = nullptr;
    const CUresult result = cp_driver.module_load(&loaded, cp_module_image(module));
    switch (result) {
    case CUDA_SUCCESS:
        cuda->modules[module] = loaded;
        return CUDAPRIMS_OK;
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_INVALID_PTX:
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
        return cp_fail(CUDAPRIMS_ERROR_NO_DEVICE, "no kernels for GPU %d (%s): build with --with-cuda-arch=%d",
                       info->device, info->name, info->compute_capability);
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
        return cp_fail(CUDAPRIMS_ERROR_NO_DEVICE,
                       "the NVIDIA driver is too old to compile this build's kernels for GPU %d (%s): update it, or "
                       "build with --with-cuda-arch=%d",
                       info->device, info->name, info->compute_capability);
    default:
        return cp_driver_fail(result, "load the kernels");
    }
}

static cudaprims_status load_kernel(struct cp_cuda *cuda, enum cp_kernel kernel)
{
    const struct row *row = &rows[kernel];
    CUfunction function = nullptr;
    int compiled_for = 0;
    CUresult result = cp_driver.module_function(&function, cuda->modules[module_of(kernel)], row->symbol);
    const size_t shared = row->shared == CP_SHARED_ANY ? cuda->gpu.shared_per_block : row->shared;
    if (result == CUDA_SUCCESS && shared && shared <= cuda->gpu.shared_per_block)
        result = cp_driver.function_set(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)shared);
    if (result == CUDA_SUCCESS)
        result = cp_driver.function_get(&compiled_for, CU_FUNC_ATTRIBUTE_PTX_VERSION, function);
    if (result != CUDA_SUCCESS)
        return cp_driver_fail(result, "load a kernel");
    cuda->kernels[kernel].function = function;
    /* Code that came from older PTX has no instruction to await the kernel before it. */
    cuda->kernels[kernel].may_start_early = compiled_for >= 90;
    return CUDAPRIMS_OK;
}

/* The driver waits for the whole GPU to load a module, and at times to load a kernel, so no call may do either. */
cudaprims_status cp_kernels_load(struct cp_cuda *cuda)
{
    for (int module = 0; module < CP_MODULE_COUNT; module++)
        CP_TRY(load_module(cuda, (enum cp_module)module));
    for (int kernel = 0; kernel < CP_KERNEL_COUNT; kernel++)
        CP_TRY(load_kernel(cuda, (enum cp_kernel)kernel));
    return CUDAPRIMS_OK;
}

/* A graph has such an edge from CUDA 12.3 on, and only between two kernels. */
static bool may_start_early(const struct cp_cuda *cuda, enum cp_kernel kernel)
{
    return cuda->kernels[kernel].may_start_early &&
           (!cuda->capturing || (cuda->has_launched && cuda->handle.info.driver_version >= 12030));
}

cudaprims_status cp_call_launch(const struct cp_call *call, enum cp_kernel kernel, unsigned blocks, const void *params)
{
    const struct cp_shape shape = {blocks, rows[kernel].threads, rows[kernel].shared};
    return cp_call_launch_shape(call, kernel, shape, params);
}

cudaprims_status cp_call_launch_shape(const struct cp_call *call, enum cp_kernel kernel, struct cp_shape shape,
                                      const void *params)
{
    struct cp_cuda *cuda = cp_cuda_of(call->handle);
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    const CUlaunchConfig config = {.gridDimX = shape.blocks,
                                   .gridDimY = 1,
                                   .gridDimZ = 1,
                                   .blockDimX = shape.threads,
                                   .blockDimY = 1,
                                   .blockDimZ = 1,
                                   .sharedMemBytes = (unsigned)shape.shared_bytes,
                                   .hStream = cuda->handle.stream,
                                   .attrs = &early,
                                   .numAttrs = may_start_early(cuda, kernel)};
    void *arguments[] = {cp_pointer(cp_address(params))};
    const CUresult result = cp_driver.launch(&config, cuda->kernels[kernel].function, arguments, nullptr);
    cuda->has_launched |= result == CUDA_SUCCESS;
    return cp_driver_check(result, "launch a kernel");
}

cudaprims_status cp_call_clear(const struct cp_call *call, void *start, size_t bytes)
{
    return cp_driver_check(cp_driver.fill_async(cp_address(start), 0, bytes, call->handle->stream),
                           "clear the workspace");
}
