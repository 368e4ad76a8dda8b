// Reductions beside a plain read loop, and scans beside memcpy and std::inclusive_scan.
#include "common/operations.h"
#include "harness.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <omp.h>
#ifdef HAVE_TBB
#include <execution>
#endif

namespace
{

// Items repeat with this period, so that any result has a closed form. One item, the peak, stands out.
constexpr size_t period = 4099;
constexpr uint64_t peak = 100;

std::string name_of(cudaprims_op op)
{
    const char *const names[] = {"sum", "product", "min", "max", "max_abs", "sum_abs", "sum_square"};
    return names[op - CUDAPRIMS_SUM];
}

uint64_t periodic_item(size_t index)
{
    return index % period ? hashed_bits(0, index % period) % 8 : 0;
}

uint64_t encode(cudaprims_type type, uint64_t number)
{
    cp_wide wide{};
    wide.u64 = cp_type_of(type).kind == CP_FLOAT ? cp_f64_bits(static_cast<double>(number)) : number;
    return cp_wide_to_bits(type, wide);
}

#ifdef __x86_64__
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
uint64_t read_words(const uint64_t *words, size_t count)
{
    uint64_t sum = 0;
#pragma omp simd simdlen(32) reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += words[i];
    return sum;
}

// Gives each thread one slice of `bytes`, in whole cache lines.
template <class Work> void in_slices(size_t bytes, Work work)
{
#pragma omp parallel
    {
        const size_t lines = bytes / 64, threads = omp_get_num_threads(), thread = omp_get_thread_num();
        const size_t begin = lines * thread / threads * 64;
        work(begin, lines * (thread + 1) / threads * 64 - begin);
    }
}

class Folds
{
public:
    explicit Folds(Bench &bench) : bench(bench), in(bench, bench.fold_bytes), out(bench, bench.fold_bytes)
    {
        in_slices(bench.fold_bytes, [&](size_t at, size_t bytes) { memset(out + at, 0, bytes); });
        for (size_t i = 0; i < period; i++) {
            sums[i + 1] = sums[i] + periodic_item(i);
            squares[i + 1] = squares[i] + periodic_item(i) * periodic_item(i);
        }
    }

    void reduce(cudaprims_op op, cudaprims_type type, uint32_t flags = 0)
    {
        const std::string group = flags ? "exact" : op == CUDAPRIMS_PRODUCT ? "product" : "reduce";
        const std::string name = name_of(op) + " " + cp_type_of(type).name;
        if (!select(group, name, type))
            return;
        const bool is_half = type == CUDAPRIMS_F16 || type == CUDAPRIMS_BF16;
        const cudaprims_type wide = cp_type_of(type).kind == CP_FLOAT ? CUDAPRIMS_F64 : CUDAPRIMS_U64;
        const cudaprims_type out_type = is_half ? CUDAPRIMS_F32 : cp_op_map(op) ? wide : type;
        cudaprims_options options{};
        options.flags = flags;
        uint64_t result = 0;
        const auto seconds = beside_read(
            [&] { require(cudaprims_reduce(bench.handle, op, in, type, &result, out_type, count, &options)); });
        report_read(group, name, seconds, holds(&result, out_type, 0, expected(op, count)));
    }

    void argmax(cudaprims_type type)
    {
        if (!select("argmax", cp_type_of(type).name, type))
            return;
        uint64_t index = 0;
        const auto seconds = beside_read([&] {
            require(cudaprims_argreduce(bench.handle, CUDAPRIMS_MAX, in, type, &index, CUDAPRIMS_U64, count, nullptr));
        });
        report_read("argmax", cp_type_of(type).name, seconds, index == peak_index);
    }

    void summary(cudaprims_type type)
    {
        if (!select("summary", cp_type_of(type).name, type))
            return;
        cudaprims_summary result{};
        const auto seconds =
            beside_read([&] { require(cudaprims_summarize(bench.handle, in, type, &result, count, nullptr)); });
        const cudaprims_type wide = cp_type_of(type).kind == CP_FLOAT ? CUDAPRIMS_F64 : CUDAPRIMS_U64;
        report_read("summary", cp_type_of(type).name, seconds,
                    holds(&result.max, wide, 0, peak) &&
                        holds(&result.sum_square, wide, 0, expected(CUDAPRIMS_SUM_SQUARE, count)));
    }

    // `Item` is the type for std::inclusive_scan, or void to compare with memcpy alone.
    template <class Item = void> void scan(cudaprims_op op, cudaprims_type type, cudaprims_type out_type)
    {
        const std::string group = std::is_void_v<Item> ? "other scan" : "scan";
        const std::string name = name_of(op) + " " + cp_type_of(type).name + " to " + cp_type_of(out_type).name;
        if (!select(group, name, type))
            return;
        const size_t items = bench.fold_bytes / cp_type_of(out_type).size;
        const auto [seconds, copy_seconds] =
            beside_copy(items * (cp_type_of(type).size + cp_type_of(out_type).size) / 2,
                        [&] { require(cudaprims_scan(bench.handle, op, in, type, out, out_type, items, nullptr)); });
        bool is_right = true;
        for (size_t end = items; end > 1021; end -= 1021)
            is_right &= holds(out, out_type, end - 1, expected(op, end));
        bench.report(group, name, items, seconds, "memcpy", copy_seconds, is_right);
#ifdef HAVE_TBB
        if constexpr (!std::is_void_v<Item>) {
            const auto *from = reinterpret_cast<const Item *>(+in);
            const double peer_seconds = bench.time([&] {
                std::inclusive_scan(std::execution::par_unseq, from, from + items, reinterpret_cast<Item *>(+out),
                                    std::plus<Item>(), Item{});
            });
            bench.report("scan, std", name, items, seconds, "std::inclusive_scan", peer_seconds, is_right);
        }
#endif
    }

    void segmented(bool is_scan, const std::string &shape)
    {
        const std::string group = is_scan ? "segmented scan" : "segmented reduce";
        if (shape == "one" || !select(group, shape, CUDAPRIMS_F32))
            return;
        const std::vector<uint32_t> offsets = make_offsets(shape, count);
        const cudaprims_options options = options_for(offsets);
        const auto call = is_scan ? cudaprims_scan : cudaprims_reduce;
        const auto work = [&] {
            require(call(bench.handle, CUDAPRIMS_SUM, in, CUDAPRIMS_F32, out, CUDAPRIMS_F32, count, &options));
        };
        const auto [seconds, peer_seconds] = is_scan ? beside_copy(bench.fold_bytes, work) : beside_read(work);
        bool is_right = true;
        for (size_t segment = 0; segment < options.segments; segment += 1 + options.segments / 10000) {
            const size_t begin = offsets[segment], end = offsets[segment + 1];
            is_right &= begin == end || holds(out, CUDAPRIMS_F32, is_scan ? end - 1 : segment,
                                              expected(CUDAPRIMS_SUM, end) - expected(CUDAPRIMS_SUM, begin));
        }
        bench.report(group, shape, count, seconds, is_scan ? "memcpy" : "read loop", peer_seconds, is_right);
    }

    // The time of a whole call, beside the microsecond that it may take.
    void small(bool is_scan, cudaprims_type type)
    {
        constexpr size_t items = 100, calls = 1000;
        const std::string name = (is_scan ? "scan " : "reduce ") + std::string(cp_type_of(type).name);
        if (!select("100 items", name, type))
            return;
        const auto call = is_scan ? cudaprims_scan : cudaprims_reduce;
        const double seconds = bench.time([&] {
            for (size_t i = 0; i < calls; i++)
                require(call(bench.handle, CUDAPRIMS_SUM, in, type, out, type, items, nullptr));
        });
        bench.report("100 items", name, items, seconds / calls, "1 us", 1e-6,
                     holds(out, type, is_scan ? items - 1 : 0, expected(CUDAPRIMS_SUM, items)));
    }

private:
    Bench &bench;
    Array<char> in, out;
    int filled = 0; // the type of the input
    size_t count = 0, peak_index = 0;
    uint64_t sums[period + 1] = {}, squares[period + 1] = {};

    // Whether the case is wanted. If so, the input is of `type`.
    bool select(const std::string &group, const std::string &name, cudaprims_type type)
    {
        if (!bench.wants(group, name))
            return false;
        if (type != filled)
            fill(type);
        return true;
    }

    void fill(cudaprims_type type)
    {
        const size_t size = cudaprims_type_size(type), stride = period * size;
        filled = type;
        count = bench.fold_bytes / size;
        peak_index = count / 4 * 3;
        for (size_t i = 0; i < period; i++)
            cp_bits_store(in, size, i, encode(type, periodic_item(i)));
#pragma omp parallel for
        for (size_t at = stride; at < bench.fold_bytes; at += stride)
            memcpy(in + at, in, std::min(stride, bench.fold_bytes - at));
        cp_bits_store(in, size, peak_index, encode(type, peak));
    }

    Bench::Pair beside_read(const std::function<void()> &work)
    {
        return bench.time_in_turn(work, [&] {
            in_slices(bench.fold_bytes, [&](size_t at, size_t bytes) {
                [[maybe_unused]] const volatile uint64_t sum =
                    read_words(reinterpret_cast<const uint64_t *>(in + at), bytes / 8);
            });
        });
    }

    Bench::Pair beside_copy(size_t total, const std::function<void()> &work)
    {
        return bench.time_in_turn(
            work, [&] { in_slices(total, [&](size_t at, size_t bytes) { memcpy(out + at, in + at, bytes); }); });
    }

    // Of the first `end` items, where `end` is large enough to have met every periodic value.
    uint64_t expected(cudaprims_op op, size_t end) const
    {
        const bool has_peak = end > peak_index;
        if (cp_op_combine(op) != CUDAPRIMS_SUM)
            return cp_op_combine(op) != CUDAPRIMS_MAX ? 0 : has_peak ? peak : 7;
        const uint64_t *prefixes = op == CUDAPRIMS_SUM_SQUARE ? squares : sums;
        const uint64_t replaced = prefixes[peak_index % period + 1] - prefixes[peak_index % period];
        const uint64_t mapped_peak = op == CUDAPRIMS_SUM_SQUARE ? peak * peak : peak;
        return end / period * prefixes[period] + prefixes[end % period] + (has_peak ? mapped_peak - replaced : 0);
    }

    static bool holds(const void *array, cudaprims_type type, size_t index, uint64_t number)
    {
        return cp_bits_load(array, cp_type_of(type).size, index) == encode(type, number);
    }

    void report_read(const std::string &group, const std::string &name, Bench::Pair seconds, bool is_right)
    {
        bench.report(group, name, count, seconds.ours, "read loop", seconds.peer, is_right);
    }
};

} // namespace

void run_folds(Bench &bench)
{
    Folds folds(bench);
    for (int number = CUDAPRIMS_I8; number <= CUDAPRIMS_F64; number++) {
        const auto type = static_cast<cudaprims_type>(number);
        for (int op = CUDAPRIMS_SUM; op <= CUDAPRIMS_SUM_SQUARE; op++)
            folds.reduce(static_cast<cudaprims_op>(op), type);
        folds.argmax(type);
        folds.summary(type);
        if (type == CUDAPRIMS_F32 || type == CUDAPRIMS_F64)
            folds.reduce(CUDAPRIMS_SUM, type, CUDAPRIMS_EXACT);
        for (const bool is_scan : {false, true})
            folds.small(is_scan, type);
    }
    folds.scan<uint8_t>(CUDAPRIMS_SUM, CUDAPRIMS_U8, CUDAPRIMS_U8);
    folds.scan(CUDAPRIMS_SUM, CUDAPRIMS_U8, CUDAPRIMS_U32);
    folds.scan<uint16_t>(CUDAPRIMS_SUM, CUDAPRIMS_U16, CUDAPRIMS_U16);
    folds.scan(CUDAPRIMS_SUM, CUDAPRIMS_F16, CUDAPRIMS_F32);
    folds.scan<uint32_t>(CUDAPRIMS_SUM, CUDAPRIMS_U32, CUDAPRIMS_U32);
    folds.scan(CUDAPRIMS_MAX, CUDAPRIMS_U32, CUDAPRIMS_U32);
    folds.scan<uint64_t>(CUDAPRIMS_SUM, CUDAPRIMS_U64, CUDAPRIMS_U64);
    folds.scan<double>(CUDAPRIMS_SUM, CUDAPRIMS_F64, CUDAPRIMS_F64);
    folds.scan<float>(CUDAPRIMS_SUM, CUDAPRIMS_F32, CUDAPRIMS_F32);
    folds.scan(CUDAPRIMS_SUM_SQUARE, CUDAPRIMS_F32, CUDAPRIMS_F64);
    folds.scan(CUDAPRIMS_MAX, CUDAPRIMS_F32, CUDAPRIMS_F32);
    for (const bool is_scan : {false, true})
        for (const char *shape : shapes)
            folds.segmented(is_scan, shape);
}
