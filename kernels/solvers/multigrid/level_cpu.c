#include <sparvox/detail/strip.h>

#include "kernels/backend/launch/emit_cpu.h"
#include "kernels/solvers/multigrid/level_shared.h"

SVX_DEFINE_STRIP_SUM(strip_inflow, double, svx_level_pass, svx_entry_inflow)

SVX_FN void pass_strip(svx_level_pass pass, svx_pass_kind kind, size_t first, size_t count,
                       double *out)
{
    size_t strip = first / SVX_STRIP_ROWS;
    if (!svx_pass_reads(pass, strip)) {
        SVX_INDEPENDENT for (size_t k = 0; k < count; k++) out[k] =
            svx_pass_over(kind, svx_row_state_of(pass, first + k));
        return;
    }
    double inflow[SVX_STRIP_ROWS];
    strip_inflow(pass.level.segments, strip, pass, pass.in + first, inflow);
    SVX_INDEPENDENT for (size_t k = 0; k < count; k++)
    {
        svx_row_state state = svx_row_state_of(pass, first + k);
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the strip has `count` rows
        out[k] = svx_pass_result(pass, kind, first + k, state, inflow[k]);
    }
}

SVX_FN void pass_rows(svx_level_pass pass, svx_pass_kind kind, size_t first, size_t count,
                      double *out)
{
    size_t k = 0;
    for (; k + SVX_STRIP_ROWS <= count; k += SVX_STRIP_ROWS)
        pass_strip(pass, kind, first + k, SVX_STRIP_ROWS, out + k);
    if (k < count) pass_strip(pass, kind, first + k, count - k, out + k);
}

static double dot(const double *x, const double *y, size_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t k = 0; k < count; k++) sum += x[k] * y[k];
    return sum;
}

static svx_sums multiply_tile(svx_level_pass pass, size_t first, size_t end)
{
    svx_sums sums = {{0}};
    for (; first < end; first += SVX_TILE_GRAIN) {
        size_t count = svx_min_size(SVX_TILE_GRAIN, end - first);
        double unkept[SVX_TILE_GRAIN], *product = pass.out ? pass.out + first : unkept;
        pass_rows(pass, SVX_MULTIPLY, first, count, product);
        sums.of[0] += dot(pass.in + first, product, count);
        sums.of[1] += dot(pass.in + first, pass.level.rhs + first, count);
        if (pass.earlier) sums.of[2] += dot(pass.earlier + first, product, count);
    }
    return sums;
}

static svx_sums pass_tile(svx_level_pass pass, size_t first, size_t end)
{
    if (pass.kind == SVX_MULTIPLY) return multiply_tile(pass, first, end);
    if (pass.kind == SVX_RELAX)
        pass_rows(pass, SVX_RELAX, first, end - first, pass.out + first);
    else
        pass_rows(pass, SVX_RESIDUAL, first, end - first, pass.out + first);
    return svx_terms(0, 0, 0);
}

static svx_sums pass_items(svx_level_pass pass, svx_row_span span, size_t item, size_t end)
{
    if (!pass.tiles.order) return pass_tile(pass, span.first + item, span.first + end);
    svx_sums sums = {{0}};
    for (; item < end; item += SVX_LEVEL_TILE) {
        size_t row = svx_item_row(pass, span, item), first = row > span.first ? row : span.first;
        size_t last = svx_min_size(row + SVX_LEVEL_TILE, span.first + span.count);
        if (first >= last) continue;
        svx_sums part = pass_tile(pass, first, last);
        for (int k = 0; k < 3; k++) sums.of[k] += part.of[k];
    }
    return sums;
}

void svx_level_pass_cpu(svx_context *ctx, svx_level_pass pass)
{
    svx_row_span span = svx_pass_span(pass);
    size_t items = svx_pass_items(pass, span), size = svx_tile_size(items);
    size_t tiles = svx_divide_up(items, size);
    svx_sums partial[SVX_MAX_TILES];
    /* Round robin, since a half-sweep may have real work in only one half of the rows. */
#pragma omp parallel for schedule(static, 1) num_threads(ctx->threads) if (tiles > 2)
    for (size_t tile = 0; tile < tiles; tile++)
        partial[tile] = pass_items(pass, span, tile * size, svx_min_size(items, (tile + 1) * size));
    if (pass.kind != SVX_MULTIPLY) return;
    *pass.sums = svx_add_tiles(partial, tiles);
    svx_finish_multiply(pass);
}
