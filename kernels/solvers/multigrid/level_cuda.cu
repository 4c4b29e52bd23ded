#include <sparvox/segments.cuh>

#include "kernels/backend/launch/emit_cuda.cuh"
#include "kernels/solvers/multigrid/level_shared.h"

namespace
{

static_assert(int{SVX_LEVEL_TILE} == int{SVX_BLOCK_THREADS}, "a thread block takes a tile");

/* Each warp takes a strip, and each lane a row. */
template <svx_pass_kind kind, class Real>
__device__ __forceinline__ svx_sums pass_row(svx_level_pass pass, size_t row)
{
    pass.kind = kind;
    pass.type = sizeof(Real) == sizeof(float) ? SVX_F32 : SVX_F64;
    const size_t strip = row / SVX_STRIP_ROWS, rows = pass.level.segments.rows;
    const size_t real = svx_min_size(row, rows - 1);
    double result = 0;
    if (svx_pass_reads(pass, strip)) {
        const svx_row_state state = svx_row_state_of(pass, real); /* overlaps the entries' loads */
        Real inflow = svx_strip_reduce<6>(
            pass.level.segments, strip, static_cast<const Real *>(pass.in)[real], Real{0},
            svx_strip_sum(),
            [&](size_t slot, Real own) { return SVX_ENTRY_INFLOW(Real, pass, slot, own); });
        result = svx_pass_result(pass, real, state, inflow);
    } else {
        result = svx_pass_over(kind, svx_row_state_of(pass, real));
    }
    if (row >= rows) return {};
    const svx_sums terms = kind == SVX_MULTIPLY ? svx_product_terms(pass, row, result) : svx_sums{};
    if (pass.out) svx_value_store(pass.type, pass.out, row, result);
    return terms;
}

__device__ bool has_strip(size_t number, size_t count)
{
    return number - number % SVX_STRIP_ROWS < count;
}

template <svx_pass_kind kind, class Real>
__global__ void __launch_bounds__(SVX_BLOCK_THREADS) smooth(svx_level_pass pass, svx_row_span span)
{
    svx_await_earlier_kernels();
    const size_t row = svx_item_row(pass, span, svx_thread_number());
    if (has_strip(row - span.first, span.count)) pass_row<kind, Real>(pass, row);
}

template <class Real>
__global__ void __launch_bounds__(SVX_BLOCK_THREADS)
    multiply_dots(svx_level_pass pass, svx_row_span span, svx_sum_space *space)
{
    svx_await_earlier_kernels();
    svx_sums mine = {};
    for (size_t item = svx_thread_number(); has_strip(item, svx_pass_items(pass, span));
         item += gridDim.x * SVX_BLOCK_THREADS) {
        const size_t row = svx_item_row(pass, span, item);
        if (has_strip(row, span.count))
            svx_add_terms(mine, pass_row<SVX_MULTIPLY, Real>(pass, row));
    }
    if (svx_grid_sums(mine, space, pass.sums)) svx_finish_multiply(pass);
}

template <class Real>
void launch(svx_context *ctx, const svx_level_pass &pass)
{
    const svx_row_span span = svx_pass_span(pass);
    const size_t items = svx_pass_items(pass, span);
    if (pass.kind == SVX_MULTIPLY) {
        svx_launch_early(ctx, multiply_dots<Real>, svx_sum_blocks_for(items), pass, span,
                         ctx->cuda->sum_space);
    } else {
        auto kernel = pass.kind == SVX_RELAX ? smooth<SVX_RELAX, Real> : smooth<SVX_RESIDUAL, Real>;
        svx_launch_early(ctx, kernel, svx_blocks_for(items), pass, span);
    }
}

} // namespace

void svx_level_pass_cuda(svx_context *ctx, svx_level_pass pass)
{
    (pass.type == SVX_F32 ? launch<float> : launch<double>)(ctx, pass);
}
