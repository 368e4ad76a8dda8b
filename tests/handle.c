/* Handles, their memory, errors, and what bindings rely on. */
#include "support/array.h"
#include "support/numbers.h"
#include <pthread.h>
#include <string.h>

#if SIZE_MAX == UINT64_MAX
static_assert(sizeof(cudaprims_options) == 120 && offsetof(cudaprims_options, live_count) == 40 &&
                  offsetof(cudaprims_options, skip_low_bits) == 64,
              "bindings are written against this layout");
#endif

static void constants(cudaprims_handle *)
{
    EXPECT(cudaprims_version() == CUDAPRIMS_VERSION);
    for (cudaprims_type type = CUDAPRIMS_I8; type <= CUDAPRIMS_F64; type++)
        EXPECT(cudaprims_type_size(type) == size_of(type));
    EXPECT(cudaprims_type_size(0) == 0 && cudaprims_type_size(CUDAPRIMS_F64 + 1) == 0);
    for (cudaprims_status one = CUDAPRIMS_OK; one <= CUDAPRIMS_ERROR_MPI; one++)
        for (cudaprims_status other = one + 1; other <= CUDAPRIMS_ERROR_MPI + 1; other++)
            EXPECT(strcmp(cudaprims_status_string(one), cudaprims_status_string(other)) != 0);
    EXPECT(CUDAPRIMS_TYPE_OF((const int8_t *)nullptr) == CUDAPRIMS_I8);
    EXPECT(CUDAPRIMS_TYPE_OF((uint16_t *)nullptr) == CUDAPRIMS_U16);
    EXPECT(CUDAPRIMS_TYPE_OF((int32_t *)nullptr) == CUDAPRIMS_I32);
    EXPECT(CUDAPRIMS_TYPE_OF((uint64_t *)nullptr) == CUDAPRIMS_U64);
    EXPECT(CUDAPRIMS_TYPE_OF((long long *)nullptr) == CUDAPRIMS_I64);
    EXPECT(CUDAPRIMS_TYPE_OF((const double *)nullptr) == CUDAPRIMS_F64);
}

static void describes_its_device(cudaprims_handle *handle)
{
    cudaprims_device_info info = {};
    EXPECT_OK(cudaprims_get_device_info(handle, &info));
    EXPECT(info.device == settings.device && info.processors > 0 && info.memory_bytes > 0);
    EXPECT(info.name[0] && !info.why_host[0]);
    EXPECT((info.compute_capability == 0) == (settings.backend == ON_HOST));
    EXPECT(cudaprims_get_stream(handle) == nullptr);
    EXPECT_REFUSED(cudaprims_get_device_info(handle, nullptr), "info");
}

static void auto_says_why_it_took_the_host(cudaprims_handle *handle)
{
    cudaprims_handle *chosen = handle;
    cudaprims_set_last_error(CUDAPRIMS_ERROR_MPI, "earlier");
    const cudaprims_status status = cudaprims_create(&chosen, CUDAPRIMS_AUTO);
    if (status == CUDAPRIMS_ERROR_NO_DEVICE && settings.backend == ON_HOST) {
        test_skip("this machine has a GPU that cannot be used");
        return;
    }
    cudaprims_device_info info = {};
    EXPECT_OK(status);
    EXPECT_OK(cudaprims_get_device_info(chosen, &info));
    EXPECT((info.device == CUDAPRIMS_HOST) == (info.why_host[0] != 0));
    EXPECT(info.device == 0 || settings.backend == ON_HOST);
    EXPECT(strcmp(cudaprims_last_error(), "earlier") == 0);
    cudaprims_destroy(chosen);
}

static void bad_devices(cudaprims_handle *handle)
{
    cudaprims_handle *other = handle;
    EXPECT_REFUSED(cudaprims_create(nullptr, CUDAPRIMS_HOST), "handle");
    EXPECT_REFUSED(cudaprims_create(&other, -3), "device");
    EXPECT(other == nullptr);
    EXPECT_ERROR(cudaprims_create(&other, 9999), CUDAPRIMS_ERROR_NO_DEVICE, nullptr);
    EXPECT(other == nullptr);
}

static void no_handle(cudaprims_handle *handle)
{
    void *memory = handle;
    EXPECT_REFUSED(cudaprims_check(nullptr), "handle");
    EXPECT_REFUSED(cudaprims_synchronize(nullptr), "handle");
    EXPECT_REFUSED(cudaprims_set_stream(nullptr, nullptr), "handle");
    EXPECT_REFUSED(cudaprims_get_device_info(nullptr, &(cudaprims_device_info){}), "handle");
    EXPECT_REFUSED(cudaprims_free(nullptr, memory), "handle");
    EXPECT_REFUSED(cudaprims_malloc(nullptr, &memory, 1), "handle");
    EXPECT_REFUSED(cudaprims_copy(nullptr, &memory, &handle, 1), "handle");
    EXPECT_REFUSED(cudaprims_workspace_reserve(nullptr, 1), "handle");
    EXPECT_REFUSED(cudaprims_workspace_release(nullptr), "handle");
    EXPECT_REFUSED(cudaprims_workspace_set(nullptr, nullptr, 0), "handle");
    EXPECT(!memory && !cudaprims_get_stream(nullptr) && !cudaprims_workspace_size(nullptr));
    cudaprims_destroy(nullptr);
}

static void copies_go_every_way(cudaprims_handle *handle)
{
    SCOPED_ARRAY first = ARRAY_OF(handle, int32_t, 1, 2, 3);
    SCOPED_ARRAY second = array_of(handle, nullptr, first.bytes);
    void *shared = nullptr;
    int32_t plain[3] = {};
    EXPECT_OK(cudaprims_malloc_host(handle, &shared, sizeof plain));
    EXPECT_OK(cudaprims_copy(handle, second.data, first.data, sizeof plain));
    EXPECT_OK(cudaprims_copy(handle, second.data, second.data, sizeof plain));
    EXPECT_OK(cudaprims_scan(handle, CUDAPRIMS_SUM, second.data, CUDAPRIMS_I32, shared, CUDAPRIMS_I32, 3, nullptr));
    EXPECT_OK(cudaprims_copy(handle, plain, shared, sizeof plain));
    EXPECT(plain[0] == 1 && plain[1] == 3 && plain[2] == 6);
    EXPECT(shared && memcmp(shared, plain, sizeof plain) == 0);
    EXPECT_OK(cudaprims_free(handle, shared));
}

static void memory_at_its_limits(cudaprims_handle *handle)
{
    void *memory = handle;
    char bytes[4] = {};
    EXPECT_OK(cudaprims_malloc(handle, &memory, 0));
    EXPECT(memory == nullptr);
    EXPECT_OK(cudaprims_free(handle, nullptr));
    EXPECT_OK(cudaprims_copy(handle, nullptr, nullptr, 0));
    EXPECT_ERROR(cudaprims_malloc(handle, &memory, SIZE_MAX), CUDAPRIMS_ERROR_MEMORY, nullptr);
    EXPECT_ERROR(cudaprims_malloc_host(handle, &memory, SIZE_MAX - 100), CUDAPRIMS_ERROR_MEMORY, nullptr);
    EXPECT_REFUSED(cudaprims_malloc(handle, nullptr, 1), "memory");
    EXPECT_REFUSED(cudaprims_copy(handle, nullptr, bytes, 1), "to");
    EXPECT_REFUSED(cudaprims_copy(handle, bytes, nullptr, 1), "from");
    EXPECT_REFUSED(cudaprims_copy(handle, bytes, bytes + 1, 2), "overlaps");
}

static void *fail_elsewhere(void *unused)
{
    EXPECT(cudaprims_last_error()[0] == 0);
    EXPECT_REFUSED(cudaprims_check(nullptr), "handle");
    return unused;
}

static void each_thread_has_its_last_error(cudaprims_handle *handle)
{
    EXPECT_ERROR(cudaprims_set_last_error(CUDAPRIMS_ERROR_MPI, "100%s mine"), CUDAPRIMS_ERROR_MPI, "mine");
    pthread_t thread;
    EXPECT(pthread_create(&thread, nullptr, fail_elsewhere, nullptr) == 0 && pthread_join(thread, nullptr) == 0);
    EXPECT_OK(cudaprims_check(handle));
    cudaprims_set_last_error(CUDAPRIMS_ERROR_MPI, cudaprims_last_error());
    EXPECT(strcmp(cudaprims_last_error(), "100%s mine") == 0);
}

int main(int argc, char **argv)
{
    static const struct test tests[] = {
        TEST(constants),
        TEST(describes_its_device),
        TEST(auto_says_why_it_took_the_host),
        TEST(bad_devices),
        TEST(no_handle),
        TEST(copies_go_every_way),
        TEST(memory_at_its_limits),
        TEST(each_thread_has_its_last_error),
    };
    return run_tests(argc, argv, tests, LENGTH(tests));
}
