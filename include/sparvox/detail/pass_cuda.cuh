/* The CUDA kernel around a kernel's body: a thread block to a batch. Not part of the API.
 *
 * Neighbours are read straight through the first-level cache. Nothing is staged, so a body may read
 * any number of fields, and pays only for the values that it uses. */
#ifndef SVX_DETAIL_PASS_CUDA_CUH
#define SVX_DETAIL_PASS_CUDA_CUH

#include <sparvox/detail/signature.h>
#include <sparvox/detail/warp.cuh>

namespace svx::detail
{

/* A value is three dependent loads away, so each thread keeps several rows in flight. */
constexpr int rows_per_thread = 2, pass_threads = SVX_BATCH_ROWS / rows_per_thread;

/* Starts a copy into the second-level cache. Only Hopper and later can. */
__device__ inline void prefetch([[maybe_unused]] const void *first, [[maybe_unused]] uint32_t bytes)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first), "r"(bytes));
#endif
}

/* Each warp asks for one array of a later batch, whose chain of loads then ends in the cache. */
__device__ inline void prefetch_ahead(const svx_pass &pass)
{
    static_assert(3 + SVX_STREAM_HINTS == pass_threads / warp_lanes);
    const uint32_t later = blockIdx.x + pass.lead, warp = threadIdx.x / warp_lanes;
    if (lane() != 0 || later + 1 >= gridDim.x) return; /* the last may not be full */
    const size_t first = size_t{pass.order ? pass.order[later] : later} * SVX_BATCH_ROWS;
    if (warp >= 3) {
        const svx_stream_hint hint = pass.hints[warp - 3];
        if (hint.values) prefetch(hint.values + first * hint.bytes, SVX_BATCH_ROWS * hint.bytes);
        return;
    }
    const svx_line line = pass.links.line[svx_line_of(svx_face_step(2 * warp))];
    const uint32_t *lists = line.lists + first / SVX_GROUP_ROWS;
    prefetch(line.codes + first, SVX_BATCH_ROWS * sizeof *line.codes);
    const uint32_t begin = lists[0] & ~3u, end = lists[SVX_BATCH_ROWS / SVX_GROUP_ROWS] & ~3u;
    if (end > begin) prefetch(line.far + begin, (end - begin) * sizeof *line.far);
}

/* The prefetch waits for a load of its own, so ours go first. */
__device__ __forceinline__ void find_faces(const svx_pass &pass, svx_voxel (&v)[rows_per_thread])
{
    svx_link link[rows_per_thread][3];
#pragma unroll
    for (int k = 0; k < rows_per_thread; k++)
        for (int axis = 0; axis < 3; axis++)
            link[k][axis] = svx_link_of(&pass.links, v[k].row, svx_face_step(2 * axis));
    prefetch_ahead(pass);
#pragma unroll
    for (int k = 0; k < rows_per_thread; k++)
        for (int face = 0; face < 6; face++)
            v[k].face[face] =
                svx_decode(&pass.links, v[k].row, svx_face_step(face), link[k][face / 2]);
}

template <class T, class Op>
__device__ T across_warp(T mine, Op op)
{
    for (int step = warp_lanes / 2; step > 0; step /= 2)
        mine = op(mine, __shfl_xor_sync(all_lanes, mine, step));
    return mine;
}

__device__ inline void add_up(const double (&terms)[rows_per_thread], int sum, svx_tally *tally)
{
    uint32_t size = 0;
    for (double term : terms) size = max(size, svx_size_of(term));
    if (!__any_sync(all_lanes, size)) return;
    const uint32_t exponent =
        svx_exponent_in(across_warp(size, [](uint32_t a, uint32_t b) { return max(a, b); }));
    if (exponent == SVX_NOT_FINITE) {
        for (double term : terms) svx_mark_if_infinite(&tally->marks, sum, term);
        return;
    }
    double rest[rows_per_thread];
    for (int k = 0; k < rows_per_thread; k++) rest[k] = terms[k] * svx_digit_scale(exponent);
    double mine = 0;
    for (int place = 0; place < SVX_DIGITS; place++) {
        double digit = 0;
        for (double &one : rest) digit += svx_take_digit(&one);
        digit = across_warp(digit, [](double a, double b) { return a + b; });
        if (lane() == place) mine = digit;
    }
    if (lane() < SVX_DIGITS)
        svx_atomic_add_64(&tally->digits[sum][svx_bin_of(exponent, lane())],
                          static_cast<int64_t>(mine));
    if (lane() == 0) svx_raise_mark(&tally->marks.exponent[sum], exponent);
}

__device__ inline void raise(uint64_t *mark, double value)
{
    if (!__any_sync(all_lanes, value != -INFINITY)) return;
    uint64_t most =
        across_warp(svx_rank_of(value), [](uint64_t a, uint64_t b) { return max(a, b); });
    if (lane() == 0) svx_raise_mark(mark, most);
}

template <class Arguments, void (*body)(svx_voxel *, Arguments), int reach, bool totals>
__global__ void __launch_bounds__(pass_threads)
    pass_kernel(const __grid_constant__ svx_pass pass, const Arguments a)
{
    const uint32_t batch = pass.order ? pass.order[blockIdx.x] : blockIdx.x;
    const uint32_t first = batch * SVX_BATCH_ROWS + threadIdx.x;

    /* Spare threads repeat the last row, which is harmless and spares the loads a branch. */
    svx_voxel v[rows_per_thread];
#pragma unroll
    for (int k = 0; k < rows_per_thread; k++)
        v[k] = svx_voxel_at(&pass, reach, min(first + k * pass_threads, pass.links.rows - 1));
    if (reach != SVX_SELF) find_faces(pass, v);
#pragma unroll
    for (svx_voxel &one : v) body(&one, a);
#pragma unroll
    for (svx_voxel &one : v) svx_voxel_finish(&one);
    if (!totals) return;

    svx_tally *tally = pass.tallies + blockIdx.x % SVX_TALLIES;
    double terms[SVX_TALLY_SUMS][rows_per_thread], most = -INFINITY, most_negated = -INFINITY;
#pragma unroll
    for (int k = 0; k < rows_per_thread; k++) {
        const bool is_spare = first + k * pass_threads >= pass.links.rows;
        for (int sum = 0; sum < SVX_TALLY_SUMS; sum++)
            terms[sum][k] = is_spare ? 0 : v[k].totals.sum[sum];
        most = svx_larger(most, v[k].totals.most);
        most_negated = svx_larger(most_negated, v[k].totals.most_negated);
    }
#pragma unroll
    for (int sum = 0; sum < SVX_TALLY_SUMS; sum++) add_up(terms[sum], sum, tally);
    raise(&tally->marks.most, most);
    raise(&tally->marks.most_negated, most_negated);
}

/* The program has a CUDA runtime of its own, whose errors the library's does not see. */
template <class Arguments, void (*body)(svx_voxel *, Arguments), int reach>
const char *launch_pass(const svx_pass *pass, const void *arguments)
{
    Arguments a;
    memcpy(&a, arguments, sizeof a);
    auto kernel = pass->tallies ? pass_kernel<Arguments, body, reach, true>
                                : pass_kernel<Arguments, body, reach, false>;
    kernel<<<pass->batches, pass_threads, 0, static_cast<cudaStream_t>(pass->stream)>>>(*pass, a);
    cudaError_t error = cudaPeekAtLastError();
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

} // namespace svx::detail

#define SVX_EMIT_KERNEL(name, reach, ...)                                                          \
    const char *svx_##name##_pass_cuda(const svx_pass *pass, const void *arguments)                \
    {                                                                                              \
        return svx::detail::launch_pass<svx_##name##_bound, svx_##name##_body, reach>(pass,        \
                                                                                      arguments);  \
    }

#endif
