/* A matrix from a stencil on a grid. */
#include <math.h>
#include <stdlib.h>

#include "kernels/solvers/matrix/matrix_kernels.h"
#include "src/grid/field/field.h"
#include "src/grid/launch/links.h"
#include "src/solvers/matrix/matrix.h"

static svx_status check_term(const svx_grid *grid, svx_stencil_term term, size_t k)
{
    svx_point s = term.step;
    SVX_REQUIRE(grid->ctx, llabs(s.z) <= 1 && llabs(s.y) <= 1 && llabs(s.x) <= 1,
                "term %zu steps by (%d, %d, %d), but a stencil reaches only from -1 to 1", k, s.z,
                s.y, s.x);
    SVX_REQUIRE(grid->ctx, isfinite(term.weight), "the weight of term %zu must be finite, not %g",
                k, term.weight);
    SVX_TRY(svx_field_require_plain(term.factor));
    SVX_REQUIRE(grid->ctx, !term.factor || term.factor->grid == grid,
                "the factor of term %zu is a field of another grid", k);
    return SVX_OK;
}

static svx_status tabulate(svx_arena *arena, svx_grid *grid, size_t count,
                           const svx_stencil_term *terms, svx_matrix_table *table)
{
    SVX_REQUIRE(grid->ctx, count == 0 || terms, "%zu terms are NULL", count);
    svx_term_view *views = SVX_NEW_HOST(arena, svx_term_view, count), *on_backend = NULL;
    SVX_TRY(arena->status);
    svx_neighbourhood reach = SVX_STAR;
    uint64_t steps = UINT64_C(1) << SVX_LINES; /* a bit for each; the diagonal is always stored */
    for (size_t k = 0; k < count; k++) {
        svx_stencil_term t = terms[k];
        SVX_TRY(check_term(grid, t, k));
        views[k] = (svx_term_view){svx_step_of(t.step.z, t.step.y, t.step.x), t.reflects, t.weight,
                                   t.factor ? t.factor->type : SVX_F64,
                                   t.factor ? t.factor->values : NULL};
        steps |= UINT64_C(1) << (SVX_LINES + views[k].step);
        if (abs(t.step.z) + abs(t.step.y) + abs(t.step.x) > 1) reach = SVX_BOX;
    }
    SVX_TRY(svx_links_require(grid, reach));
    SVX_TRY(SVX_UPLOAD(arena, views, count, &on_backend));
    SVX_TRY(svx_matrix_table_create(arena, grid->voxels.halo.owned, svx_popcount(steps), table));
    SVX_LAUNCH(grid->ctx, tabulate_terms, table->rows, grid->links->view, count, on_backend,
               *table);
    return SVX_OK;
}

svx_status svx_matrix_from_stencil(svx_grid *grid, size_t count, const svx_stencil_term *terms,
                                   svx_matrix **out)
{
    SVX_SCRATCH(scratch, grid->ctx);
    svx_matrix_table table;
    *out = NULL;
    SVX_TRY(svx_agree(grid->ctx, tabulate(&scratch, grid, count, terms, &table)));
    return svx_matrix_from_table(&grid->voxels.halo, table, out);
}
