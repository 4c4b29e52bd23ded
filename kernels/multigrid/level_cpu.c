#include <sparvox/detail/strip.h>

#include "kernels/launch/emit_cpu.h"
#include "kernels/multigrid/level_shared.h"

SVX_DEFINE_STRIP_SUM(strip_inflow, double, svx_level_pass, svx_link_inflow)

SVX_FN void pass_strip(svx_level_pass pass, svx_pass_kind kind, size_t strip, size_t count)
{
    size_t first = strip * SVX_STRIP_ROWS;

    double *out = pass.out + first;
    if (!svx_pass_reads(pass, strip)) {
        SVX_INDEPENDENT for (size_t k = 0; k < count; k++) out[k] =
            svx_pass_over(kind, svx_row_state_of(pass, first + k));
        return;
    }
    strip_inflow(pass.level.segments, strip, pass, pass.in + first, out);
    SVX_INDEPENDENT for (size_t k = 0; k < count; k++)
    {
        out[k] = svx_pass_result(pass, kind, first + k, svx_row_state_of(pass, first + k), out[k]);
    }
}

SVX_FN void pass_rows(svx_level_pass pass, svx_pass_kind kind, size_t begin, size_t end)
{
    size_t strip = begin / SVX_STRIP_ROWS;
    for (; strip < end / SVX_STRIP_ROWS; strip++) pass_strip(pass, kind, strip, SVX_STRIP_ROWS);
    if (end % SVX_STRIP_ROWS) pass_strip(pass, kind, strip, end % SVX_STRIP_ROWS);
}

static double dot(const double *x, const double *y, size_t begin, size_t end)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t row = begin; row < end; row++) sum += x[row] * y[row];
    return sum;
}

static svx_sums pass_tile(svx_level_pass pass, size_t begin, size_t end)
{
    if (pass.kind == SVX_RELAX) pass_rows(pass, SVX_RELAX, begin, end);
    if (pass.kind == SVX_RESIDUAL) pass_rows(pass, SVX_RESIDUAL, begin, end);
    if (pass.kind != SVX_MEASURE) return svx_terms(0, 0, 0);
    pass_rows(pass, SVX_MEASURE, begin, end);
    return svx_terms(dot(pass.in, pass.out, begin, end), dot(pass.in, pass.level.rhs, begin, end),
                     pass.other ? dot(pass.in, pass.other, begin, end) : 0);
}

void svx_level_pass_cpu(svx_context *ctx, svx_level_pass pass)
{
    size_t rows = pass.level.segments.rows;
    size_t size = svx_tile_size(rows), tiles = svx_divide_up(rows, size);
    svx_sums partial[SVX_MAX_TILES];
    /* Dealt out in turn, since a pass may work on one half of the rows only. */
#pragma omp parallel for schedule(static, 1) num_threads(ctx->threads) if (tiles > 2)
    for (size_t tile = 0; tile < tiles; tile++)
        partial[tile] = pass_tile(pass, tile * size, svx_min_size(rows, (tile + 1) * size));
    if (pass.kind == SVX_MEASURE) *pass.sums = svx_add_tiles(partial, tiles);
}
