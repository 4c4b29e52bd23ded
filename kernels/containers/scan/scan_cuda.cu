#include "kernels/containers/scan/scan.h"

#include <sparvox/detail/scan_tiles.cuh>

#include "kernels/backend/device/device_cuda.cuh"
#include "kernels/backend/device/extremes_cuda.cuh"

using namespace svx::detail;

namespace
{

template <class T>
struct flagged_items : tiling<items_per_thread(sizeof(T) + 1)> {
    const T *in;
    const uint8_t *keep;

    struct staged {
        alignas(16) T items[flagged_items::per_tile];
        alignas(16) uint8_t keep[flagged_items::per_tile];
    };
    __device__ void load(staged &tile, size_t first, size_t left) const
    {
        stage(tile.items, in + first, left, T{});
        stage(tile.keep, keep + first, left, uint8_t{});
    }
    __device__ bool keeps(const staged &tile, int i) const { return tile.keep[i]; }
    __device__ T item(const staged &tile, size_t, int i) const { return tile.items[i]; }
};

struct flagged_indices : flagged_items<uint32_t> {
    __device__ void load(staged &tile, size_t first, size_t left) const
    {
        stage(tile.keep, keep + first, left, uint8_t{});
    }
    __device__ uint32_t item(const staged &, size_t first, int i) const { return first + i; }
};

/* Calls launch(state, where the kernel puts its result), and fetches the result if it is wanted.
 * All but huge inputs use the context's own tile state, and so cost one launch and nothing else. */
template <class T, bool Ordered, class Launch>
svx_status with_tiles(svx_context *ctx, size_t tiles, void *result, Launch launch)
{
    using state_type = svx::tile_state<T, Ordered>;
    static_assert(state_type::bytes(SVX_RESIDENT_TILES) == sizeof(svx_scan_space));
    SVX_SCRATCH(scratch, ctx);
    state_type state(ctx->cuda->scan_space, SVX_RESIDENT_TILES);
    if (tiles > state.capacity()) {
        state = state_type(SVX_NEW(&scratch, char, state_type::bytes(tiles)), tiles);
        SVX_TRY(scratch.status);
        state.initialize(svx_stream(ctx));
    }
    launch(state, result ? reinterpret_cast<T *>(ctx->cuda->mailbox) : nullptr);
    if (!result) return SVX_OK;
    SVX_TRY(svx_synchronize(ctx));
    memcpy(result, ctx->cuda->mailbox, sizeof(T));
    return SVX_OK;
}

template <class In, class T, class Out, class Op>
svx_status run_scan(svx_context *ctx, scan_job<In, T, Out> job, Op op, void *total)
{
    return with_tiles<T, false>(ctx, job.tiles(job.n), total, [&](auto state, T *result) {
        job.total = result;
        launch_scan(svx_stream(ctx), state, job, op);
    });
}

template <class T, class Op>
svx_status scan_as(svx_context *ctx, svx_scan_job job, T initial, Op op, svx_scalar *total)
{
    auto *in = static_cast<const T *>(job.in);
    auto *out = static_cast<T *>(job.out);
    return run_scan(ctx, plain_scan(job.n, in, out, initial, job.exclusive), op, total);
}

template <class Op>
svx_status scan_with(svx_context *ctx, svx_scan_job job, Op op, svx_scalar *total)
{
    if constexpr (!std::is_same_v<Op, plus>) { /* signed sums wrap around as unsigned ones do */
        if (job.type == SVX_I32) return scan_as(ctx, job, job.initial.i32, op, total);
        if (job.type == SVX_I64) return scan_as(ctx, job, job.initial.i64, op, total);
    }
    if (job.type == SVX_F32) return scan_as(ctx, job, job.initial.f32, op, total);
    if (job.type == SVX_F64) return scan_as(ctx, job, job.initial.f64, op, total);
    return svx_type_bytes(job.type) == 4 ? scan_as(ctx, job, job.initial.u32, op, total)
                                         : scan_as(ctx, job, job.initial.u64, op, total);
}

svx_status scan(svx_context *ctx, svx_scan_job job, svx_scalar *total)
{
    if (job.op == SVX_MIN) return scan_with(ctx, job, minimum{}, total);
    if (job.op == SVX_MAX) return scan_with(ctx, job, maximum{}, total);
    return scan_with(ctx, job, plus{}, total);
}

template <class Out>
svx_status offsets(svx_context *ctx, size_t n, const uint32_t *counts, Out *out, uint64_t *total)
{
    return run_scan(ctx, scan_job<uint32_t, uint64_t, Out>{{}, n, counts, out, 0, true, true, {}},
                    plus{}, total);
}

template <bool InPlace, class Source, class T>
svx_status run_compaction(svx_context *ctx, size_t n, Source source, T *out, uint64_t *kept)
{
    return with_tiles<uint64_t, InPlace>(
        ctx, source.tiles(n), kept, [&](auto state, uint64_t *result) {
            launch_compaction(svx_stream(ctx), state, n, source, out, result);
        });
}

template <class T>
svx_status compact_as(svx_context *ctx, size_t n, const void *in, const uint8_t *keep, void *out,
                      uint64_t *kept)
{
    flagged_items<T> source = {{}, static_cast<const T *>(in), keep};
    return in == out ? run_compaction<true>(ctx, n, source, static_cast<T *>(out), kept)
                     : run_compaction<false>(ctx, n, source, static_cast<T *>(out), kept);
}

svx_status compact(svx_context *ctx, size_t item_bytes, size_t n, const void *in,
                   const uint8_t *keep, void *out, uint64_t *kept)
{
    if (!in)
        return run_compaction<false>(ctx, n, flagged_indices{{{}, nullptr, keep}},
                                     static_cast<uint32_t *>(out), kept);
    if (item_bytes == 1) return compact_as<uint8_t>(ctx, n, in, keep, out, kept);
    if (item_bytes == 4) return compact_as<uint32_t>(ctx, n, in, keep, out, kept);
    return compact_as<uint64_t>(ctx, n, in, keep, out, kept);
}

} // namespace

const svx_scan_ops svx_scan_cuda = {scan, offsets<uint32_t>, offsets<uint64_t>, compact};
