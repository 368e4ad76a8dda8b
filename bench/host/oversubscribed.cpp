// A process for each CPU, as under mpirun or a process pool, and every one with the default number of threads. The
// peer is the same with one thread each, which is the best that such a job can do.
#include "harness.hpp"

#include <algorithm>
#include <atomic>
#include <omp.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace
{

enum class Pace {
    free,     // each process calls as fast as it can, as in a pool
    lockstep, // all spin at a barrier after each call, as MPI ranks do, so the slowest call counts
    one_calls // and the others only spin at that barrier
};

struct Case {
    const char *name;
    bool sorts;
    size_t items;
};

// In memory that the processes share.
struct Board {
    std::atomic<size_t> arrivals, calls;
    std::atomic<size_t> last_round{SIZE_MAX};
    std::atomic<double> seconds;
};

void barrier(Board &board, size_t round, size_t processes)
{
    for (board.arrivals++; board.arrivals < (round + 1) * processes;)
        continue;
}

// Returns whether the last result was right.
bool run_process(Board &board, size_t rank, size_t processes, const Case &test, Pace pace, double seconds)
{
    cudaprims_handle *handle = nullptr;
    require(cudaprims_create(&handle, CUDAPRIMS_HOST));
    std::vector<float> in(test.items), out(test.items);
    for (size_t i = 0; i < test.items; i++)
        in[i] = static_cast<float>(random_fraction(i, rank));
    const auto call = [&] {
        require(test.sorts ? cudaprims_sort(handle, in.data(), out.data(), CUDAPRIMS_F32, test.items, nullptr)
                           : cudaprims_scan(handle, CUDAPRIMS_SUM, in.data(), CUDAPRIMS_F32, out.data(), CUDAPRIMS_F32,
                                            test.items, nullptr));
    };
    call();
    barrier(board, 0, processes);
    const double start = omp_get_wtime();
    for (size_t round = 1; round <= board.last_round; round++) {
        if (rank == 0 || pace != Pace::one_calls) {
            call();
            board.calls++;
        }
        if (rank == 0 && omp_get_wtime() - start >= seconds) {
            board.last_round = pace == Pace::free ? 0 : round;
            board.seconds = omp_get_wtime() - start;
        }
        if (pace != Pace::free)
            barrier(board, round, processes);
    }
    return out.back() > 0 && std::is_sorted(out.begin(), out.end());
}

// The mean seconds of a call.
double time_processes(const Bench &bench, const Case &test, Pace pace, int threads, bool &is_right)
{
    void *memory = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        throw std::runtime_error("cannot map shared memory");
    Board &board = *new (memory) Board{};
    const size_t processes = omp_get_num_procs();
    for (size_t rank = 0; rank < processes; rank++) {
        const pid_t child = fork();
        if (child < 0)
            throw std::runtime_error("cannot start a process");
        if (child == 0) {
            // If one process fails, the others must not spin for ever.
            alarm(60 + static_cast<unsigned>(bench.seconds_per_timing));
            omp_set_num_threads(threads);
            _exit(!run_process(board, rank, processes, test, pace, bench.seconds_per_timing));
        }
    }
    for (int status; wait(&status) > 0;)
        is_right &= status == 0;
    const double seconds =
        board.seconds * static_cast<double>(pace == Pace::one_calls ? 1 : processes) / static_cast<double>(board.calls);
    munmap(memory, sizeof(Board));
    return seconds;
}

} // namespace

void run_oversubscribed(Bench &bench)
{
    const std::pair<const char *, Pace> groups[] = {{"oversubscribed pool", Pace::free},
                                                    {"oversubscribed ranks", Pace::lockstep},
                                                    {"oversubscribed root", Pace::one_calls}};
    const Case cases[] = {{"sort 2^17", true, 1 << 17},
                          {"sort 2^20", true, 1 << 20},
                          {"scan 2^18", false, 1 << 18},
                          {"scan 2^23", false, 1 << 23}};
    for (const auto &[group, pace] : groups) {
        for (const Case &test : cases) {
            if (!bench.wants(group, test.name))
                continue;
            bool is_right = true;
            const double seconds = time_processes(bench, test, pace, omp_get_max_threads(), is_right);
            const double alone = time_processes(bench, test, pace, 1, is_right);
            bench.report(group, test.name, test.items, seconds, "one thread each", alone, is_right);
        }
    }
}
