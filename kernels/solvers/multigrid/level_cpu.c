#include <sparvox/detail/strip.h>

#include "kernels/backend/launch/emit_cpu.h"
#include "kernels/solvers/multigrid/level_shared.h"

SVX_FN float float_inflow(svx_level_pass pass, size_t slot, float own)
{
    const float *in = pass.in;
    return svx_float_of(pass.level.weight[slot]) * (in[pass.level.column[slot]] - own);
}

SVX_FN double double_inflow(svx_level_pass pass, size_t slot, double own)
{
    const double *in = pass.in;
    return svx_float_of(pass.level.weight[slot]) * (in[pass.level.column[slot]] - own);
}

SVX_DEFINE_STRIP_SUM(strip_of_floats, float, svx_level_pass, float_inflow)
SVX_DEFINE_STRIP_SUM(strip_of_doubles, double, svx_level_pass, double_inflow)

/* Not inlined: each kind of pass would get copies of these long loops. `out` is of the pass's type.
 */
static __attribute__((noinline)) void strip_inflow(const svx_level_pass *pass, size_t strip,
                                                   void *out)
{
    const void *own = svx_values_from(pass->type, pass->in, strip * SVX_STRIP_ROWS);
    if (pass->type == SVX_F32)
        strip_of_floats(pass->level.segments, strip, *pass, own, out);
    else
        strip_of_doubles(pass->level.segments, strip, *pass, own, out);
}

/* Leaves the results of `count` rows in `out`, which is of the type `to`. */
SVX_FN void pass_strip(const svx_level_pass *whole, svx_level_pass pass, size_t first, size_t count,
                       svx_type to, void *out)
{
    size_t strip = first / SVX_STRIP_ROWS;
    if (!svx_pass_reads(pass, strip)) {
        SVX_INDEPENDENT for (size_t k = 0; k < count; k++) svx_value_store(
            to, out, k, svx_pass_over(pass.kind, svx_row_state_of(pass, first + k)));
        return;
    }
    float floats[SVX_STRIP_ROWS];
    double doubles[SVX_STRIP_ROWS];
    strip_inflow(whole, strip, pass.type == SVX_F32 ? (void *)floats : doubles);
    SVX_INDEPENDENT for (size_t k = 0; k < count; k++)
    {
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the strip has `count` rows
        double inflow = pass.type == SVX_F32 ? floats[k] : doubles[k];
        svx_value_store(
            to, out, k,
            svx_pass_result(pass, first + k, svx_row_state_of(pass, first + k), inflow));
    }
}

SVX_FN void pass_rows(svx_level_pass pass, svx_pass_kind kind, size_t first, size_t count,
                      svx_type to, void *out)
{
    const svx_level_pass whole = pass;
    pass.kind = kind; /* a constant from here on */
    size_t k = 0;
    for (; k + SVX_STRIP_ROWS <= count; k += SVX_STRIP_ROWS)
        pass_strip(&whole, pass, first + k, SVX_STRIP_ROWS, to, svx_values_from(to, out, k));
    if (k < count) pass_strip(&whole, pass, first + k, count - k, to, svx_values_from(to, out, k));
}

SVX_FN svx_sums multiply_tile(svx_level_pass pass, size_t first, size_t end)
{
    double one = 0, two = 0, three = 0, product[SVX_TILE_GRAIN];
    for (; first < end; first += SVX_TILE_GRAIN) {
        size_t count = svx_min_size(SVX_TILE_GRAIN, end - first);
        pass_rows(pass, SVX_MULTIPLY, first, count, SVX_F64, product);
#pragma omp simd reduction(+ : one, two, three)
        for (size_t k = 0; k < count; k++) {
            one += svx_product_terms(pass, first + k, product[k]).of[0];
            two += svx_product_terms(pass, first + k, product[k]).of[1];
            three += svx_product_terms(pass, first + k, product[k]).of[2];
        }
        for (size_t k = 0; pass.out && k < count; k++)
            svx_value_store(pass.type, pass.out, first + k, product[k]);
    }
    return svx_terms(one, two, three);
}

SVX_FN svx_sums pass_typed_tile(svx_level_pass pass, size_t first, size_t end)
{
    if (pass.kind == SVX_MULTIPLY) return multiply_tile(pass, first, end);
    void *out = svx_values_from(pass.type, pass.out, first);
    if (pass.kind == SVX_RELAX)
        pass_rows(pass, SVX_RELAX, first, end - first, pass.type, out);
    else
        pass_rows(pass, SVX_RESIDUAL, first, end - first, pass.type, out);
    return svx_terms(0, 0, 0);
}

static svx_sums pass_tile(svx_level_pass a, size_t first, size_t end)
{
    SVX_REAL_VARIANTS(return pass_typed_tile(a, first, end))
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
    /* Each thread takes the same part of both colours. That is one region of the sample, so its
     * values stay in that core's cache. */
    size_t ends[] = {0, 0, tiles};
    while (ends[1] < tiles && svx_item_row(pass, span, ends[1] * size) < pass.level.reds) ends[1]++;
#pragma omp parallel num_threads(ctx->threads) if (tiles > 2)
    for (int colour = 0; colour < 2; colour++) {
#pragma omp for schedule(static) nowait
        for (size_t tile = ends[colour]; tile < ends[colour + 1]; tile++)
            partial[tile] =
                pass_items(pass, span, tile * size, svx_min_size(items, (tile + 1) * size));
    }
    if (pass.kind != SVX_MULTIPLY) return;
    *pass.sums = svx_reduce_tiles(SVX_SUM, partial, tiles);
    svx_finish_multiply(pass);
}
