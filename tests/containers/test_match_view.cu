#include <vector>

#include <sparvox/match_counter.h>

#include "support/test.h"

namespace
{

/* A block to each chunk. */
__global__ void mark_matches(svx_match_view index, svx_match_range range, uint32_t *marks)
{
    svx_match_slice slice =
        svx_match_find(index, blockIdx.x, range.attribute, range.low, range.high);
    for (uint32_t posting = slice.begin + threadIdx.x; posting < slice.end; posting += blockDim.x)
        atomicAdd(&marks[svx_match_object(index, blockIdx.x, posting)], range.weight);
}

void a_kernel_finds_each_posting_of_a_range(void **state)
{
    auto *ctx = static_cast<svx_context *>(*state);
    constexpr size_t n = 2 * SVX_MATCH_CHUNK + 9;
    const svx_match_range range = {1, 10, 19, 1};
    uint64_t seed = 1;
    std::vector<uint32_t> objects(n), attributes(n), values(n), want(n);
    for (size_t i = 0; i < n; i++) {
        objects[i] = test_random(&seed) % n;
        attributes[i] = test_random(&seed) % 3;
        values[i] = test_random(&seed) % 30;
        want[objects[i]] += attributes[i] == 1 && values[i] / 10 == 1;
    }
    auto upload = [&](const std::vector<uint32_t> &host) {
        return static_cast<uint32_t *>(test_upload(ctx, host.data(), n * sizeof host[0]));
    };
    svx_match_counter *counter;
    svx_postings postings = {n, upload(objects), upload(attributes), upload(values)};
    assert_ok(ctx, svx_match_counter_create(ctx, n, postings, &counter));
    svx_match_view index = svx_match_counter_get_view(counter);
    uint32_t *marks = upload(std::vector<uint32_t>(n));
    auto stream = static_cast<cudaStream_t>(svx_context_stream(ctx));
    mark_matches<<<index.chunks, 64, 0, stream>>>(index, range, marks);
    assert_memory_equal(test_download(ctx, marks, n * sizeof *marks), want.data(),
                        n * sizeof *marks);
    svx_match_counter_destroy(counter);
}

} // namespace

TEST_MAIN(TEST(a_kernel_finds_each_posting_of_a_range))
