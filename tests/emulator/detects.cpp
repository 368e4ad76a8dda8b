// The emulator does as a GPU would, and notices what a kernel does wrong.
#include "launch.hpp"
#include <algorithm>
#include <cstdio>
#include <cudaprims/detail/arch.cuh>
#include <string>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace
{

unsigned wrong;

void expect(bool holds)
{
    wrong += !holds;
}

void collectives()
{
    const unsigned lane = threadIdx.x % 32;
    const unsigned lanes = threadIdx.x < 32 ? ~0U : 0xff;
    expect(__shfl_sync(lanes, lane, 9, 8) == (lane & ~7U) + 1);
    expect(__shfl_up_sync(lanes, lane, 3, 8) == (lane % 8 < 3 ? lane : lane - 3));
    expect(__shfl_down_sync(lanes, 0.5 * lane, 1, 4) == 0.5 * (lane % 4 == 3 ? lane : lane + 1));
    expect(__shfl_xor_sync(lanes, lane, 4, 4) == (lane & ~4U));
    expect(__match_any_sync(lanes, lane / 2) == 3U << (lane & ~1U));
    const unsigned half = lanes & 0x55555555U << lane % 2;
    expect(__ballot_sync(half, lane < 4) == (half & 0xf));
    if (threadIdx.x >= 30)
        expect(__syncthreads_count(lane % 2) == 5);
}

template <unsigned Neighbour> void without_barrier()
{
    __shared__ unsigned values[64];
    values[threadIdx.x] = blockIdx.x + 1;
    expect(values[threadIdx.x ^ Neighbour] == blockIdx.x + 1);
}

void crossed_barriers()
{
    if (threadIdx.x == 0)
        __syncwarp();
    else
        __syncthreads();
}

void endless_wait()
{
    for (;;)
        __nanosleep(0);
}

void shared_overrun()
{
    static char key;
    static_cast<volatile char *>(emulator::static_shared(&key, 63, 1))[threadIdx.x] ^= 1;
}

void misaligned_vector()
{
    static uint4 vectors[2];
    __ldg(reinterpret_cast<uint4 *>(&vectors[0].z));
}

template <bool Awaits> void copy_and_read()
{
    using cudaprims::detail::vector;
    static const vector source = {{1, 2, 3, 4}};
    __shared__ vector copies[64];
    cudaprims::detail::start_copy(&copies[threadIdx.x], &source);
    if (Awaits)
        cudaprims::detail::await_copies();
    expect(copies[threadIdx.x].words[0] == 1);
}

void false_uniform()
{
    cudaprims::detail::uniform(threadIdx.x / 16);
}

unsigned wrong_results(void (*kernel)(), unsigned threads)
{
    wrong = 0;
    emulator::launch(kernel, {3}, {threads});
    return wrong;
}

// Whether the kernel ends its process with a message that has one of the words.
bool dies(void (*kernel)(), std::initializer_list<const char *> words)
{
    int ends[2];
    if (fflush(stdout) != 0 || pipe(ends) != 0)
        return false;
    const pid_t child = fork();
    if (child == 0) {
        const rlimit no_core = {0, 0};
        setrlimit(RLIMIT_CORE, &no_core);
        dup2(ends[1], STDERR_FILENO);
        wrong_results(kernel, 64);
        _exit(0);
    }
    close(ends[1]);
    std::string message;
    for (char letter = 0; read(ends[0], &letter, 1) == 1;)
        message += letter;
    close(ends[0]);
    int status = 0;
    return waitpid(child, &status, 0) == child && status != 0 &&
           std::any_of(words.begin(), words.end(), [&](auto word) { return message.find(word) != std::string::npos; });
}

} // namespace

int main()
{
    emulator::strict_one_in = 1;
    const std::pair<const char *, bool> results[] = {
        {"collectives give a GPU's results", wrong_results(collectives, 40) == 0},
        {"a missing block barrier shows", wrong_results(without_barrier<32>, 64) > 0},
        {"a missing warp barrier shows", wrong_results(without_barrier<1>, 64) > 0},
        {"an awaited copy arrives", wrong_results(copy_and_read<true>, 64) == 0},
        {"a missing wait for a copy shows", wrong_results(copy_and_read<false>, 64) > 0},
        {"a word that is not uniform is caught", dies(false_uniform, {"uniform"})},
        {"crossed barriers are a deadlock", dies(crossed_barriers, {"deadlock"})},
        {"an endless wait is a deadlock", dies(endless_wait, {"deadlock"})},
        {"an overrun of shared memory is caught", dies(shared_overrun, {"past 63 bytes", "AddressSanitizer"})},
        {"a misaligned vector is caught", dies(misaligned_vector, {"misaligned"})}};
    unsigned number = 0;
    for (const auto &[name, passed] : results)
        printf("%sok %u - %s\n", passed ? "" : "not ", ++number, name);
    printf("1..%u\n", number);
}
