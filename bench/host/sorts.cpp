// Sorts beside an OpenMP loop over std::stable_sort, its parallel forms, and Highway's vqsort. All sort in place
// what is laid out for them beforehand; the peer of an argsort is the sort of pairs.

// libstdc++'s stable sorts use what it deprecates itself.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#include "harness.hpp"

#include <algorithm>
#include <parallel/algorithm>
#ifdef HAVE_TBB
#include <execution>
#endif
#ifdef HAVE_HWY
#include <hwy/contrib/sort/vqsort.h>
#endif

namespace
{

template <class Key> struct Pair {
    Key key;
    uint32_t position;
    bool operator<(const Pair &other) const { return key < other.key; }
};

template <class Work> void each_segment(const std::vector<uint32_t> &offsets, Work work)
{
    const size_t segments = offsets.size() - 1;
    const size_t chunk = 1 + segments * 16384 / offsets.back() / 2;
#pragma omp parallel for schedule(dynamic, chunk)
    for (size_t segment = 0; segment < segments; segment++)
        work(offsets[segment], offsets[segment + 1], segment);
}

template <class Test> bool all_items(size_t items, Test test)
{
    bool all = true;
#pragma omp parallel for reduction(& : all)
    for (size_t i = 0; i < items; i++)
        all &= test(i);
    return all;
}

template <class Key> class Sorts
{
public:
    Sorts(Bench &bench, cudaprims_type type)
        : bench(bench), type(type), items(bench.sort_items), keys(bench, items), keys_out(bench, items),
          values_out(bench, items), pairs(bench, items)
    {
    }

    void run(const std::string &distribution, enum keys kind)
    {
        for (const char *shape : shapes) {
            const bool wants_pairs = bench.wants("pairs " + distribution, shape);
            const bool wants_argsort = bench.wants("argsort " + distribution, shape);
            const bool wants_keys = bench.wants("keys " + distribution, shape);
            if (!wants_pairs && !wants_argsort && !wants_keys)
                continue;
            offsets = make_offsets(shape, items);
            each_segment(offsets, [&](uint32_t begin, uint32_t end, size_t segment) {
                // In every shape, narrow keys span 4,096 values, and one key in 1,024 is an outlier.
                const key_source source = {kind, type, items, segment, 1020, 1, 0, false};
                for (uint32_t i = begin; i < end; i++)
                    cp_bits_store(+keys, sizeof(Key), i, key_at(&source, i));
            });
            if (wants_pairs || wants_argsort)
                time_stable_sort();
            if (wants_pairs)
                sort_pairs("pairs " + distribution, shape);
            if (wants_argsort)
                argsort("argsort " + distribution, shape);
            if (wants_keys)
                sort_keys("keys " + distribution, shape);
        }
    }

private:
    Bench &bench;
    cudaprims_type type;
    size_t items;
    Array<Key> keys, keys_out;
    Array<uint32_t> values_out;
    Array<Pair<Key>> pairs;
    std::vector<uint32_t> offsets;
    std::string peer;
    double peer_seconds = 0;

    void try_peer(const char *name, const std::function<void()> &sort)
    {
        const double seconds = bench.time(sort, [&] {
#pragma omp parallel for
            for (size_t i = 0; i < items; i++)
                pairs[i] = {keys[i], static_cast<uint32_t>(i)};
        });
        if (peer.empty() || seconds < peer_seconds) {
            peer = name;
            peer_seconds = seconds;
        }
    }

    // Leaves the right answer in `pairs`.
    void time_stable_sort()
    {
        Pair<Key> *first = pairs;
        peer.clear();
        if (offsets.size() > 2) {
            try_peer("std::stable_sort", [&] {
                each_segment(offsets,
                             [&](size_t begin, size_t end, size_t) { std::stable_sort(first + begin, first + end); });
            });
            return;
        }
#ifdef HAVE_TBB
        try_peer("std::stable_sort(par)", [&] { std::stable_sort(std::execution::par, first, first + items); });
#endif
        try_peer("__gnu_parallel::stable_sort", [&] { __gnu_parallel::stable_sort(first, first + items); });
    }

    // After a first call, which grows the workspace.
    double time_call(const std::function<cudaprims_status()> &call)
    {
        const auto prepare = [&] {
#pragma omp parallel for
            for (size_t i = 0; i < items; i++) {
                keys_out[i] = keys[i];
                values_out[i] = i;
            }
        };
        prepare();
        require(call());
        return bench.time([&] { require(call()); }, prepare);
    }

    void sort_pairs(const std::string &group, const char *shape)
    {
        const cudaprims_options options = options_for(offsets);
        const double seconds = time_call([&] {
            return cudaprims_sort_pairs(bench.handle, keys_out, keys_out, type, values_out, values_out, 4, items,
                                        &options);
        });
        bench.report(group, shape, items, seconds, peer, peer_seconds, all_items(items, [&](size_t i) {
                         return keys_out[i] == pairs[i].key && values_out[i] == pairs[i].position;
                     }));
    }

    void argsort(const std::string &group, const char *shape)
    {
        cudaprims_options options = options_for(offsets);
        options.flags = CUDAPRIMS_GLOBAL_INDICES;

        const double seconds = time_call(
            [&] { return cudaprims_argsort(bench.handle, keys, type, values_out, CUDAPRIMS_U32, items, &options); });
        bench.report(group, shape, items, seconds, peer, peer_seconds,
                     all_items(items, [&](size_t i) { return values_out[i] == pairs[i].position; }));
    }

    void sort_keys([[maybe_unused]] const std::string &group, [[maybe_unused]] const char *shape)
    {
#ifdef HAVE_HWY
        const cudaprims_options options = options_for(offsets);
        const double seconds =
            time_call([&] { return cudaprims_sort(bench.handle, keys_out, keys_out, type, items, &options); });
        Key *copy = reinterpret_cast<Key *>(+pairs);
        const auto vqsort = [&](size_t begin, size_t end, size_t) {
            static thread_local const hwy::Sorter sorter;
            if (end - begin < 40) // a call to vqsort costs more than these take
                std::sort(copy + begin, copy + end);
            else
                sorter(copy + begin, end - begin, hwy::SortAscending());
        };
        const double vqsort_seconds =
            bench.time([&] { each_segment(offsets, vqsort); }, [&] { std::copy_n(+keys, items, copy); });
        bench.report(group, shape, items, seconds, offsets.size() > 2 ? "vqsort" : "vqsort, one thread", vqsort_seconds,
                     all_items(items, [&](size_t i) { return keys_out[i] == copy[i]; }));
#endif
    }
};

} // namespace

void run_sorts(Bench &bench)
{
    {
        Sorts<uint32_t> sorts(bench, CUDAPRIMS_U32);
        sorts.run("uniform", KEYS_UNIFORM);
        sorts.run("small", KEYS_SMALL);
        sorts.run("37 values", KEYS_FEW);
        sorts.run("and", KEYS_AND);
        sorts.run("sorted", KEYS_SORTED);
        sorts.run("reversed", KEYS_REVERSED);
        sorts.run("narrow", KEYS_NARROW);
        sorts.run("outliers", KEYS_OUTLIERS);
    }
    Sorts<float>(bench, CUDAPRIMS_F32).run("normal", KEYS_NORMAL);
    Sorts<uint16_t>(bench, CUDAPRIMS_U16).run("16-bit", KEYS_UNIFORM);
    Sorts<uint64_t> wide(bench, CUDAPRIMS_U64);
    wide.run("64-bit", KEYS_UNIFORM);
    wide.run("64-bit, 37 values", KEYS_FEW);
}
