// The rules for float sums, on items whose sums round: no scan moves against an item's sign, its forms agree bit for
// bit, and -0 survives.
#include "platform.cuh"

#include <cmath>

namespace
{

enum class scope { warp, block, array };

template <class T> struct scans {
    scope over;
    size_t count; // one item for each thread, but in an array
    T init;
    const T *in;
    // Each has `count` results, and then the total.
    T *inclusive, *exclusive, *exclusive_from_init;
};

template <unsigned Threads, class T> __global__ void __launch_bounds__(1024) scans_kernel(scans<T> job)
{
    using namespace cudaprims;
    __shared__ block_scratch<T, Threads> scratch;
    const unsigned rank = rank_in_block();
    T total, total_from_init;
    if (job.over == scope::warp) {
        job.inclusive[rank] = warp_inclusive_scan(job.in[rank], sum(), total, job.count);
        job.exclusive[rank] = warp_exclusive_scan(job.in[rank]);
        job.exclusive_from_init[rank] = warp_exclusive_scan(job.in[rank], sum(), job.init, total_from_init, job.count);
    } else if (job.over == scope::block) {
        job.inclusive[rank] = block_inclusive_scan(scratch, job.in[rank], sum(), total);
        job.exclusive[rank] = block_exclusive_scan(scratch, job.in[rank]);
        job.exclusive_from_init[rank] = block_exclusive_scan(scratch, job.in[rank], sum(), job.init, total_from_init);
    } else {
        block_inclusive_scan_array(scratch, job.in, job.inclusive, job.count);
        total = block_exclusive_scan_array(scratch, job.in, job.exclusive, job.count);
        total_from_init =
            block_exclusive_scan_array(scratch, job.in, job.exclusive_from_init, job.count, sum(), job.init);
    }
    if (rank == 0) {
        job.inclusive[job.count] = job.exclusive[job.count] = total;
        job.exclusive_from_init[job.count] = total_from_init;
    }
}

template <class T> bool same_bits(T a, T b)
{
    return a == b && std::signbit(a) == std::signbit(b);
}

// Zeros, terms too small to count and terms that round; or else nothing but -0.
template <class T> std::vector<T> draw_terms(size_t count, bool minus_zeros)
{
    const bool has_negatives = random_word() % 2;
    const uint64_t sparseness = 1 + random_word() % 4, binades = 1 + random_word() % (8 * sizeof(T));
    std::vector<T> items(count + 1, T(-0.0));
    for (size_t i = 0; i < count && !minus_zeros; i++) {
        const double term = std::ldexp(double(random_word()), -64 - int(random_word() % binades));
        items[i] = random_word() % sparseness ? 0 : T(has_negatives && random_word() % 2 ? -term : term);
    }
    return items;
}

// `sums` are those before each item, and then the total.
template <class T> void expect_running_sums(const std::vector<T> &items, const std::vector<T> &sums, T first)
{
    expect(same_bits(sums[0], first), "first exclusive sum", 0);
    long double exact = first, magnitudes = std::fabs(first);
    for (size_t i = 0; i + 1 < sums.size(); i++) {
        expect(items[i] < 0 || sums[i + 1] >= sums[i], "step down", i);
        expect(items[i] > 0 || sums[i + 1] <= sums[i], "step up", i);
        exact += items[i];
        magnitudes += std::fabs(items[i]);
        expect(std::fabs(sums[i + 1] - exact) <= magnitudes * (sizeof(T) == 4 ? 2e-6 : 1e-13), "sum", i);
    }
}

template <unsigned Threads, class T> void try_scans(scope over, unsigned threads, size_t count, bool minus_zeros)
{
    start_trial(std::to_string(count) + " items in " + std::to_string(threads) + " threads");
    const std::vector<T> items = draw_terms<T>(count, minus_zeros);
    const T init = minus_zeros ? T(-0.0) : T(0.7);
    const device_array<T> in(items), inclusive(items), exclusive(items), from_init(items);
    launch_block(scans_kernel<Threads, T>, dim3{threads},
                 scans<T>{over, count, init, in.data(), inclusive.data(), exclusive.data(), from_init.data()});

    const std::vector<T> upto = inclusive.fetch(), before = exclusive.fetch(), started = from_init.fetch();
    expect_running_sums(items, before, T(0));
    expect_running_sums(items, started, init);
    for (size_t i = 0; i < count; i++) {
        expect(same_bits(upto[i], before[i + 1]), "bits of the next exclusive sum, or of the total", i);
        expect(!minus_zeros || (std::signbit(upto[i]) && std::signbit(started[i + 1])), "sign of zero", i);
    }
}

template <class T> void try_type(const std::string &type)
{
    constexpr unsigned trials = 12;
    for (unsigned i = 0; i < 4 * trials; i++) {
        const unsigned lanes = i % 2 ? 1 + random_word() % 32 : 32;
        try_scans<0, T>(scope::warp, lanes, lanes, i < 2);
    }
    report("a warp's sum of " + type + " never steps back");

    for (unsigned i = 0; i < trials; i++) {
        const unsigned threads = 1 + random_word() % 1024;
        try_scans<0, T>(scope::block, threads, threads, i == 0);
        try_scans<96, T>(scope::block, 96, 96, i == 0);
        try_scans<256, T>(scope::block, 256, 256, i == 0);
    }
    report("a block's sum of " + type + " never steps back");

    try_scans<0, T>(scope::array, 33, 0, true);
    for (unsigned i = 0; i < trials; i++) {
        try_scans<0, T>(scope::array, 33 + random_word() % 300, random_word() % 3000, i == 0);
        try_scans<96, T>(scope::array, 96, random_word() % 3000, i == 0);
    }
    report("an array's sum of " + type + " never steps back");
}

} // namespace

void test_float_sums()
{
    try_type<float>("float");
    try_type<double>("double");
}
