/* The kernels that reduce all strips: a warp for each short one, a thread block for each long one.
 *
 * A job has `identity`, `combine` and `term(slot)`, from which `plain_job` makes the rest: how a
 * warp reduces a short strip, and how many such warps a multiprocessor should hold. */
#ifndef SVX_KERNELS_CONTAINERS_SEGMENTS_STRIPS_CUDA_CUH
#define SVX_KERNELS_CONTAINERS_SEGMENTS_STRIPS_CUDA_CUH

#include <sparvox/segments.cuh>

#include "kernels/backend/device/device_cuda.cuh"
#include "kernels/containers/segments/strips.h"

namespace svx::detail
{

constexpr unsigned short_warps = 4, long_warps = 8;
constexpr unsigned short_threads = short_warps * warp_lanes;

/* Taking it from one lane tells the compiler that the whole warp branches alike. */
__device__ __forceinline__ unsigned warp_in_block()
{
    return shuffle(threadIdx.x / warp_lanes, 0);
}

template <class T>
__device__ __forceinline__ void store_rows(const svx_segments_view &view, size_t strip, T *out,
                                           T result)
{
    size_t row = (strip << view.strip_shift) + lane();
    if (row < view.rows && lane() < 1 << view.strip_shift) __stcs(out + row, result);
}

template <class Job, class T>
__global__ void __launch_bounds__(short_threads,
                                  svx::detail::resident_blocks(short_threads,
                                                               Job::resident_warps / short_warps))
    reduce_short_strips(svx_segments_view view, uint32_t strips, Job job, T *out)
{
    size_t strip = size_t{blockIdx.x} * short_warps + warp_in_block();
    if (strip < strips) job.reduce_if_short(view, strip, out);
}

template <class Job, class T>
__global__ void __launch_bounds__(long_warps *warp_lanes, 32 / long_warps)
    reduce_long_strips(svx_segments_view view, const uint32_t *strips, Job job, T *out)
{
    __shared__ T shares[long_warps][warp_lanes];
    uint32_t strip = strips[blockIdx.x], warp = warp_in_block();
    T result = warp_strip(view, strip)
                   .reduce_share<4>(warp, long_warps, job.identity, job.combine,
                                    [&](uint32_t) { return job.term; });
    shares[warp][lane()] = result;
    __syncthreads();
    if (warp > 0) return;
    for (unsigned other = 1; other < long_warps; other++)
        result = job.combine(result, shares[other][lane()]);
    store_rows(view, strip, out, result);
}

template <class T, class Combine, class Term>
struct plain_job {
    static constexpr unsigned resident_warps = 32; /* leaves registers for more loads in flight */
    T identity;
    Combine combine;
    Term term;

    __device__ __forceinline__ T reduce(const warp_strip &strip) const
    {
        return strip.reduce<8>(identity, combine, [&](uint32_t) { return term; });
    }

    __device__ __forceinline__ void reduce_if_short(svx_segments_view view, size_t number,
                                                    T *out) const
    {
        const warp_strip strip(view, number);
        if (strip.size() <= SVX_SHORT_STRIP) store_rows(view, number, out, reduce(strip));
    }
};

template <class Job>
void reduce_strips(const svx_segments *segments, Job job, void *results)
{
    svx_stream stream(segments->memory.ctx);
    auto *out = static_cast<decltype(job.identity) *>(results);
    size_t strips = svx_segments_strips(segments->view);
    if (segments->long_count > 0)
        reduce_long_strips<<<segments->long_count, long_warps * warp_lanes, 0, stream>>>(
            segments->view, segments->long_strips, job, out);
    if (segments->long_count < strips)
        reduce_short_strips<<<svx_divide_up(strips, short_warps), short_warps * warp_lanes, 0,
                              stream>>>(segments->view, strips, job, out);
}

} // namespace svx::detail

#endif
