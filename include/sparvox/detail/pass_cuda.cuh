/* The CUDA kernel around a kernel's body. Not part of the API.
 *
 * Neighbours are read straight through the first-level cache. Nothing is staged, so a body may read
 * any number of fields, and pays only for the values that it uses. */
#ifndef SVX_DETAIL_PASS_CUDA_CUH
#define SVX_DETAIL_PASS_CUDA_CUH

#include <sparvox/detail/signature.h>
#include <sparvox/detail/warp.cuh>

namespace svx::detail
{

/* How a batch is divided. A value is three dependent loads away, so a thread must keep many loads
 * in flight. For a star over a few fields that takes two rows. Otherwise one row has enough, and
 * small thread blocks fill the registers better. */
template <int reach_, int fields_, bool updates_>
struct shape {
    static constexpr int reach = reach_, fields = fields_;
    static constexpr bool updates = updates_; /* some field in place */
    static constexpr bool is_light = reach % SVX_WIDER <= SVX_STAR && fields <= 12;
    static constexpr int rows = is_light ? 2 : 1, threads = is_light ? 256 : 128;
    static constexpr int blocks = SVX_BATCH_ROWS / (rows * threads);
};

/* Starts a copy into the second-level cache. Only Hopper and later can. */
__device__ inline void prefetch([[maybe_unused]] const void *first, [[maybe_unused]] uint32_t bytes)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first), "r"(bytes));
#endif
}

__device__ inline void prefetch_line(svx_line line, size_t first)
{
    const uint32_t *lists = line.lists + first / SVX_GROUP_ROWS;
    prefetch(line.codes + first, SVX_BATCH_ROWS * sizeof *line.codes);
    const uint32_t begin = lists[0] & ~3u, end = lists[SVX_BATCH_ROWS / SVX_GROUP_ROWS] & ~3u;
    if (end > begin) prefetch(line.far + begin, (end - begin) * sizeof *line.far);
}

/* The warps of a batch ask in turn for the arrays of a later one, whose chains of loads then end in
 * the cache. */
template <class Shape>
__device__ __forceinline__ void prefetch_ahead(const svx_pass &pass)
{
    constexpr uint32_t warps = Shape::threads / warp_lanes, all_warps = warps * Shape::blocks;
    constexpr uint32_t hints = Shape::fields < SVX_STREAM_HINTS ? Shape::fields : SVX_STREAM_HINTS;
    uint64_t used = 0; /* four bits for each line */
    uint32_t lines = 0;
#pragma unroll
    for (int line = 0; line < SVX_LINES; line++)
        if (svx_uses_line(Shape::reach, line)) used |= uint64_t(line) << 4 * lines++;

    const uint32_t later = blockIdx.x / Shape::blocks + pass.lead;
    if (lane() != 0 || later + 1 >= pass.batches) return; /* the last may not be full */
    const size_t first = size_t{pass.order ? pass.order[later] : later} * SVX_BATCH_ROWS;
    const uint32_t warp = blockIdx.x % Shape::blocks * warps + threadIdx.x / warp_lanes;
#pragma unroll
    for (uint32_t turn = 0; turn < lines + hints; turn += all_warps) {
        const int k = static_cast<int>(turn + warp - lines);
        if (k >= 0 && k < int{hints} && pass.hints[k].values)
            prefetch(pass.hints[k].values + first * pass.hints[k].bytes,
                     SVX_BATCH_ROWS * pass.hints[k].bytes);
        if (turn < lines && k < 0)
            prefetch_line(pass.links.line[used >> 4 * (turn + warp) & 15], first);
    }
}

/* The prefetch waits for a load of its own, so ours go first. The compiler drops those of the lines
 * that the body does not read. */
template <class Shape>
__device__ __forceinline__ void follow_lines([[maybe_unused]] const svx_pass &pass,
                                             [[maybe_unused]] svx_voxel (&v)[Shape::rows])
{
#ifdef __CUDA_ARCH__
    svx_link link[Shape::rows][SVX_LINES];
#pragma unroll
    for (int k = 0; k < Shape::rows; k++)
#pragma unroll
        for (int line = 0; line < SVX_LINES; line++)
            if (svx_uses_line(Shape::reach, line))
                link[k][line] = svx_link_of(&pass.links, v[k].row, line + 1);
    prefetch_ahead<Shape>(pass);
#pragma unroll
    for (int k = 0; k < Shape::rows; k++)
#pragma unroll
        for (int line = 0; line < SVX_LINES; line++) {
            if (!svx_uses_line(Shape::reach, line)) continue;
            v[k].beside[line][0] = svx_decode(&pass.links, v[k].row, -line - 1, link[k][line]);
            v[k].beside[line][1] = svx_decode(&pass.links, v[k].row, line + 1, link[k][line]);
        }
#endif
}

template <class T, class Op>
__device__ T across_warp(T mine, Op op)
{
    for (int step = warp_lanes / 2; step > 0; step /= 2)
        mine = op(mine, __shfl_xor_sync(all_lanes, mine, step));
    return mine;
}

template <int rows>
__device__ inline void add_up(const double (&terms)[rows], int sum, svx_tally *tally)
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
    double rest[rows];
    for (int k = 0; k < rows; k++) rest[k] = terms[k] * svx_digit_scale(exponent);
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

template <class Arguments, void (*body)(svx_voxel *, Arguments), class Shape, bool totals>
__global__ void __launch_bounds__(Shape::threads)
    pass_kernel(const __grid_constant__ svx_pass pass, const __grid_constant__ Arguments a)
{
    constexpr int rows = Shape::rows, threads = Shape::threads;
    const uint32_t place = blockIdx.x / Shape::blocks, part = blockIdx.x % Shape::blocks;
    const uint32_t batch = pass.order ? pass.order[place] : place;
    const uint32_t first = batch * SVX_BATCH_ROWS + part * rows * threads + threadIdx.x;

    /* Spare threads repeat the last row, which spares the loads a branch. That is harmless unless
     * the body updates a field in place. */
    svx_voxel v[rows];
#pragma unroll
    for (int k = 0; k < rows; k++)
        v[k] = svx_voxel_at(&pass, Shape::reach, min(first + k * threads, pass.links.rows - 1));
    if (Shape::reach != SVX_SELF) follow_lines<Shape>(pass, v);
#pragma unroll
    for (int k = 0; k < rows; k++)
        if (!Shape::updates || first + k * threads < pass.links.rows) body(&v[k], a);
#pragma unroll
    for (svx_voxel &one : v) svx_voxel_finish(&one);
    if (!totals) return;

    svx_tally *tally = pass.tallies + blockIdx.x % SVX_TALLIES;
    double terms[SVX_TALLY_SUMS][rows], most = -INFINITY, most_negated = -INFINITY;
#pragma unroll
    for (int k = 0; k < rows; k++) {
        const bool is_spare = first + k * threads >= pass.links.rows;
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
template <class Arguments, void (*body)(svx_voxel *, Arguments), class Shape>
const char *launch_pass(const svx_pass *pass, const void *arguments)
{
    Arguments a;
    memcpy(&a, arguments, sizeof a);
    auto kernel = pass->tallies ? pass_kernel<Arguments, body, Shape, true>
                                : pass_kernel<Arguments, body, Shape, false>;
    kernel<<<pass->batches * Shape::blocks, Shape::threads, 0,
             static_cast<cudaStream_t>(pass->stream)>>>(*pass, a);
    cudaError_t error = cudaPeekAtLastError();
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

} // namespace svx::detail

#define SVX_EMIT_KERNEL(name, reach, ...)                                                          \
    const char *svx_##name##_pass_cuda(const svx_pass *pass, const void *arguments)                \
    {                                                                                              \
        using shape = svx::detail::shape<reach, 0 SVX_EACH(SVX_FIELDS, name, __VA_ARGS__),         \
                                         false SVX_EACH(SVX_UPDATES, name, __VA_ARGS__)>;          \
        return svx::detail::launch_pass<svx_##name##_bound, svx_##name##_body, shape>(pass,        \
                                                                                      arguments);  \
    }

#endif
