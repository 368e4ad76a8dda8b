/* A machine that has no NVIDIA driver at all. */
#include "../support/harness.h"
#include <dlfcn.h>
#include <string.h>

static void the_missing_driver_is_named(cudaprims_handle *)
{
    if (dlopen("libcuda.so.1", RTLD_LAZY)) {
        test_skip("this machine has a driver");
        return;
    }
    cudaprims_handle *handle = nullptr;
    cudaprims_device_info info;
    EXPECT_ERROR(cudaprims_create(&handle, 0), CUDAPRIMS_ERROR_NO_DEVICE, "no NVIDIA driver: libcuda.so.1");
    if (EXPECT_OK(cudaprims_create(&handle, CUDAPRIMS_AUTO)) && EXPECT_OK(cudaprims_get_device_info(handle, &info)))
        EXPECT(info.device == CUDAPRIMS_HOST && strstr(info.why_host, "no NVIDIA driver"));
    cudaprims_destroy(handle);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {TEST(the_missing_driver_is_named)};
    return run_tests(argc, argv, tests, LENGTH(tests));
}
