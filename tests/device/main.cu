// Tests of <cudaprims/device.cuh>, as TAP. An argument picks one group: warps, blocks, arrays, float_sums or sorts.
#include "platform.cuh"

#include <random>

namespace
{

unsigned tests, failed_tests;
size_t expectations;
std::string trial, failure;

} // namespace

uint64_t random_word()
{
    static std::mt19937_64 generator(1);
    return generator();
}

void start_trial(const std::string &description)
{
    trial = description;
}

void expect(bool right, const char *what, size_t position)
{
    expectations++;
    if (!right && failure.empty())
        failure = trial + ": wrong " + what + " at " + std::to_string(position);
}

void report(const std::string &name)
{
    if (!expectations)
        failure = "nothing was checked";
    printf("%s %u - %s\n", failure.empty() ? "ok" : "not ok", ++tests, name.c_str());
    if (!failure.empty())
        printf("# %s\n", failure.c_str());
    fflush(stdout);
    failed_tests += !failure.empty();
    failure.clear();
    expectations = 0;
}

int main(int argc, char **argv)
{
#ifdef __CUDACC__
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess || !devices) {
        puts("1..0 # SKIP no GPU");
        return EXIT_SUCCESS;
    }
#endif
    const std::pair<std::string, void (*)()> groups[] = {{"warps", test_warps},
                                                         {"blocks", test_blocks},
                                                         {"arrays", test_arrays},
                                                         {"float_sums", test_float_sums},
                                                         {"sorts", test_sorts}};
    for (const auto &[name, test] : groups)
        if (argc < 2 || name == argv[1])
            test();
    printf("1..%u\n", tests);
    return failed_tests || !tests ? EXIT_FAILURE : EXIT_SUCCESS;
}
