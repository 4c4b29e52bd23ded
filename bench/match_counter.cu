/* The top 100 of 4 M objects with 32 attributes of 256 values, beside counting with atomics and
 * then sorting with CUB. Both read the same index and end with their answers on the host, and the
 * answers must be equal. */
#include <cub/device/device_radix_sort.cuh>

#include <sparvox/match_counter.h>

#include "support/bench.cuh"
#include "support/data.cuh"

namespace
{

constexpr uint32_t ATTRIBUTES = 32, VALUES = 256, QUERIES = 1024, K = 100;
constexpr int COUNT_BITS = 6; /* so that the peer's sort takes a single pass */

/* A warp to each chunk and range of one query. */
__global__ void count_matches(svx_match_view index, const svx_match_range *ranges, uint32_t *counts)
{
    size_t chunk = blockIdx.x;
    svx_match_range range = ranges[blockIdx.y];
    svx_match_slice slice = svx_match_find(index, chunk, range.attribute, range.low, range.high);
    for (uint32_t posting = slice.begin + threadIdx.x; posting < slice.end; posting += blockDim.x) {
        uint32_t object = svx_match_object(index, chunk, posting);
        atomicAdd(&counts[object / 4], 1U << object % 4 * 8);
    }
}

__global__ void keep_best(const uint32_t *objects, const uint8_t *counts, svx_match *best)
{
    uint8_t count = counts[threadIdx.x];
    best[threadIdx.x] = {count ? int64_t{objects[threadIdx.x]} : -1, count};
}

svx_match_counter *random_index(const bench &b, size_t objects)
{
    size_t n = objects * ATTRIBUTES;
    uint32_t *columns = b.allocate<uint32_t>(3 * n);
    bench_fill(b, 3 * n, columns, [=] __device__(size_t i) {
        return i < n ? i / ATTRIBUTES : i < 2 * n ? i % ATTRIBUTES : bench_random(i) % VALUES;
    });
    svx_match_counter *counter = nullptr;
    double seconds =
        b.seconds([&] { svx_match_counter_destroy(counter); },
                  [&] {
                      b.check(svx_match_counter_create(
                          b.ctx, objects, {n, columns, columns + n, columns + 2 * n}, &counter));
                  });
    printf("| %zu | Building the index | %.2f | | |\n", objects, 1e3 * seconds);
    svx_free(b.ctx, columns);
    return counter;
}

double time_peer(const bench &b, svx_match_view index, uint32_t objects,
                 const std::vector<svx_match_range> &host_ranges, std::vector<svx_match> &answers)
{
    size_t space_bytes = size_t{64} << 20;
    char *space = b.allocate<char>(space_bytes);
    uint8_t *counts = b.allocate<uint8_t>(2 * objects), *sorted_counts = counts + objects;
    uint32_t *ids = b.allocate<uint32_t>(2 * objects), *sorted_ids = ids + objects;
    auto *ranges = b.allocate<svx_match_range>(host_ranges.size());
    auto *best = b.allocate<svx_match>(answers.size());
    bench_fill(b, objects, ids, [] __device__(size_t i) { return i; });
    b.check(svx_copy(b.ctx, ranges, host_ranges.data(), host_ranges.size() * sizeof *ranges));

    cudaGraph_t graph; /* spares the peer the cost of its many launches */
    cudaGraphExec_t all_queries;
    b.check(cudaStreamBeginCapture(b.stream, cudaStreamCaptureModeThreadLocal));
    for (uint32_t q = 0; q < QUERIES; q++) {
        b.check(cudaMemsetAsync(counts, 0, objects, b.stream));
        count_matches<<<dim3(index.chunks, ATTRIBUTES), 32, 0, b.stream>>>(
            index, ranges + q * ATTRIBUTES, reinterpret_cast<uint32_t *>(counts));
        b.check(cub::DeviceRadixSort::SortPairsDescending(space, space_bytes, counts, sorted_counts,
                                                          ids, sorted_ids, objects, 0, COUNT_BITS,
                                                          b.stream));
        keep_best<<<1, K, 0, b.stream>>>(sorted_ids, sorted_counts, best + q * K);
    }
    b.check(cudaStreamEndCapture(b.stream, &graph));
    b.check(cudaGraphInstantiateWithFlags(&all_queries, graph, 0));
    double seconds = b.seconds([&] {
        b.check(cudaGraphLaunch(all_queries, b.stream));
        b.check(svx_copy(b.ctx, answers.data(), best, answers.size() * sizeof *best));
    });
    b.check(cudaGraphExecDestroy(all_queries));
    b.check(cudaGraphDestroy(graph));
    for (void *memory : std::initializer_list<void *>{space, counts, ids, ranges, best})
        svx_free(b.ctx, memory);
    return seconds;
}

/* Each query has a range of `width` values in every attribute. */
void race(const bench &b, const svx_match_counter *counter, uint32_t objects, uint32_t width)
{
    std::vector<svx_match_range> ranges(QUERIES * ATTRIBUTES);
    std::vector<svx_match_query> queries(QUERIES);
    for (uint32_t i = 0; i < ranges.size(); i++) {
        uint32_t low = bench_random(i) % (VALUES - width + 1);
        ranges[i] = {i % ATTRIBUTES, low, low + width - 1, 1};
    }
    for (uint32_t q = 0; q < QUERIES; q++) queries[q] = {K, ATTRIBUTES, &ranges[q * ATTRIBUTES]};

    std::vector<svx_match> ours(QUERIES * K), theirs(QUERIES * K);
    double our_time = b.seconds(
        [&] { b.check(svx_match_counter_top(counter, QUERIES, queries.data(), ours.data())); });
    double their_time = time_peer(b, svx_match_counter_get_view(counter), objects, ranges, theirs);
    b.require(memcmp(ours.data(), theirs.data(), ours.size() * sizeof ours[0]) == 0,
              "our answers differ from the peer's");
    printf("| %u | Ranges of %u | %.2f | %.2f | %.1f |\n", objects, width, 1e3 * our_time,
           1e3 * their_time, their_time / our_time);
}

} // namespace

int main()
{
    bench b("Top 100 for 1024 queries");
    printf("| Objects | Work | Sparvox, ms | Count and CUB sort, ms | Speed-up |\n"
           "|---|---|---|---|---|\n");
    for (uint32_t objects : {1 << 16, 1 << 19, 1 << 22}) {
        svx_match_counter *counter = random_index(b, objects);
        for (uint32_t width : {1, 8, 32}) race(b, counter, objects, width);
        svx_match_counter_destroy(counter);
    }
}
