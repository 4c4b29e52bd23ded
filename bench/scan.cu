/* Our scans and compaction beside CUB's, on the same data. Every result must equal CUB's. */
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include <sparvox/scan.cuh>
#include <sparvox/scan.h>

#include "support/bench.cuh"
#include "support/data.cuh"

namespace
{

constexpr size_t largest = size_t{1} << 28, peer_bytes = size_t{1} << 26;

struct is_odd {
    template <class T>
    __device__ bool operator()(T item) const
    {
        return item & 1;
    }
};

struct race : bench {
    using bench::bench;
    void *in = allocate<uint64_t>(largest), *peer_space = allocate<char>(peer_bytes);
    void *ours = allocate<uint64_t>(largest + 1), *theirs = allocate<uint64_t>(largest);
    uint8_t *keep = allocate<uint8_t>(largest);
    size_t space = peer_bytes;

    /* Both sides take `n` and return how many items they wrote. */
    template <class T, class Ours, class Theirs>
    void run(const char *work, Ours our_call, Theirs their_call) const
    {
        for (int power = 16; size_t{1} << power <= largest; power += 4) {
            size_t n = size_t{1} << power, our_count = 0, their_count = 0;
            double our_time = seconds([&] { our_count = our_call(n); });
            double their_time = seconds([&] { their_count = their_call(n); });
            require(our_count == their_count &&
                        bench_equal(*this, our_count, as<T>(ours), as<T>(theirs)),
                    "our result differs from CUB's");
            printf("| %s | 2^%d | %.1f | %.1f | %.1f | %.2f |\n", work, power, 1e6 * our_time,
                   1e6 * their_time, 1e-9 * n / our_time, their_time / our_time);
        }
    }

    template <class T>
    static T *as(void *memory)
    {
        return static_cast<T *>(memory);
    }

    /* Floats are -1, 0 or 1, whose sums are exact in any order. */
    template <class T>
    const T *random_input() const
    {
        bool whole_range = std::is_integral_v<T>;
        bench_fill(*this, largest, as<T>(in), [=] __device__(size_t i) {
            uint64_t bits = bench_random(i);
            return whole_range ? static_cast<T>(bits) : static_cast<T>(bits % 3) - 1;
        });
        return as<T>(in);
    }

    template <class T>
    void sum(const char *work, svx_type type)
    {
        const T *items = random_input<T>();
        auto our_call = [&](size_t n) {
            check(svx_scan(ctx, SVX_EXCLUSIVE, SVX_SUM, type, n, items, ours));
            return n;
        };
        run<T>(work, our_call, [&](int n) {
            check(
                cub::DeviceScan::ExclusiveSum(peer_space, space, items, as<T>(theirs), n, stream));
            return n;
        });
    }

    void offsets()
    {
        const uint32_t *counts = random_input<uint32_t>();
        auto our_call = [&](size_t n) {
            check(svx_scan_offsets(ctx, n, counts, as<uint64_t>(ours)));
            return n;
        };
        run<uint64_t>("Offsets, u32 to u64", our_call, [&](int n) {
            check(cub::DeviceScan::ExclusiveScan(peer_space, space, counts, as<uint64_t>(theirs),
                                                 cuda::std::plus<>{}, uint64_t{0}, n, stream));
            return n;
        });
    }

    /* Half of the items are kept, and each side brings their number to the host. */
    template <class T>
    void compaction(const char *by_flags, const char *by_predicate, svx_type type)
    {
        const T *items = random_input<T>();
        bench_fill(*this, largest, keep, [=] __device__(size_t i) { return is_odd{}(items[i]); });
        using state_type = svx::tile_state<uint64_t>;
        size_t tiles = svx::tiles_for<T>(largest), *kept;
        state_type state(allocate<char>(state_type::bytes(tiles)), tiles);
        check(state.initialize(stream));
        check(cudaMallocHost(&kept, sizeof *kept));
        auto count_after = [&](cudaError_t launch) {
            check(launch);
            check(svx_synchronize(ctx));
            return *kept;
        };

        auto our_flags = [&](size_t n) {
            check(svx_compact(ctx, type, n, items, keep, ours, kept));
            return *kept;
        };
        run<T>(by_flags, our_flags, [&](size_t n) {
            return count_after(cub::DeviceSelect::Flagged(peer_space, space, items, keep,
                                                          as<T>(theirs), kept, n, stream));
        });
        auto our_predicate = [&](size_t n) {
            return count_after(
                svx::compact_if(stream, state, n, items, as<T>(ours), kept, is_odd{}));
        };
        run<T>(by_predicate, our_predicate, [&](size_t n) {
            return count_after(cub::DeviceSelect::If(peer_space, space, items, as<T>(theirs), kept,
                                                     n, is_odd{}, stream));
        });
        require(*kept > 0.49 * largest && *kept < 0.51 * largest, "the input is not half odd");
        check(cudaFreeHost(kept));
    }
};

} // namespace

int main()
{
    race r("Scan and compaction");
    printf("| Work | Items | Sparvox, us | CUB, us | Sparvox, G items/s | Speed-up |\n"
           "|---|---|---|---|---|---|\n");
    r.sum<uint32_t>("Sum, u32", SVX_U32);
    r.sum<uint64_t>("Sum, u64", SVX_U64);
    r.sum<float>("Sum, f32", SVX_F32);
    r.sum<double>("Sum, f64", SVX_F64);
    r.offsets();
    r.compaction<uint32_t>("Compact by flags, u32", "Compact by predicate, u32", SVX_U32);
    r.compaction<uint64_t>("Compact by flags, u64", "Compact by predicate, u64", SVX_U64);
}
