#include <math.h>

#include <sparvox/diffusion.h>
#include <sparvox/solve.h>

#include "physics/exact.h"
#include "support/ranks.h"

/* D_eff from the assembled system, by the formula in the manual. */
static double d_eff_of_system(svx_context *ctx, const svx_diffusion *diffusion, box b, int axis)
{
    svx_matrix *a;
    double *right_side, *x, flux = 0;
    svx_solve_result result;
    assert_ok(ctx, svx_diffusion_assemble(diffusion, axis, &a, &right_side));
    size_t rows = svx_matrix_rows(a).count;
    assert_ok(ctx, svx_vector_create(ctx, rows, 0, &x));
    assert_ok(
        ctx, svx_matrix_solve(a, &(svx_solve_options){.tolerance = 1e-11}, right_side, x, &result));
    assert_true(result.iterations == 0 || result.method == SVX_METHOD_CG);
    const double *inflow = test_download(ctx, right_side, rows * sizeof *x);
    const double *concentration = test_download(ctx, x, rows * sizeof *x);
    for (size_t i = 0; i < rows; i++) flux += inflow[i] * (1 - concentration[i]);
    test_all_reduce(ctx, SVX_SUM, SVX_F64, 1, &flux);
    svx_free(ctx, x);
    svx_free(ctx, right_side);
    svx_matrix_destroy(a);
    double shortest = fmin(fmin(box_edge(b, 0), box_edge(b, 1)), box_edge(b, 2));
    return flux * pow((double)b.shape[axis] * box_edge(b, axis) / shortest, 2) / (double)b.volume;
}

/* Elimination knows no rings, so the multigrid solver stands in for it. */
static void check_rings(svx_context *ctx, svx_diffusion *diffusion, box b)
{
    const svx_diffusion_result *result;
    assert_ok(ctx, svx_diffusion_solve(diffusion, SVX_Z, 1e-9, NULL, &result));
    assert_close(d_eff_of_system(ctx, diffusion, b, SVX_Z), result->d_eff, 1e-7);
    svx_matrix *a;
    double *right_side;
    assert_status(ctx, svx_diffusion_assemble(diffusion, SVX_X, &a, &right_side), SVX_ERR_ARGUMENT);
}

static void the_system_has_the_exact_answer(void **state)
{
    static const double diffusivity[] = {3, 0.02, 0.5};
    box boxes[] = {box_noise(box_empty(10, 9, 11, 1), 0.5, 1),
                   box_noise(box_empty(9, 10, 9, 3), 0.6, 2),
                   box_noise(box_empty(1, 1, 1, 1), 1, 3),
                   box_noise(box_empty(9, 9, 9, 2), 0.1, 4), /* blocked */
                   box_wrapped(box_noise(box_empty(9, 11, 10, 2), 0.5, 5), 6),
                   box_wrapped(box_noise(box_empty(12, 1, 2, 2), 1, 6), 6)};
    for (int axis = 0; axis < 3; axis++) boxes[1].spacing[axis] = 1e-6 * (3 - axis);
    for (const box *b = boxes; b < boxes + sizeof boxes / sizeof *boxes; b++) {
        svx_grid *grid = box_grid(*state, *b);
        svx_diffusion *diffusion;
        assert_ok(*state, svx_diffusion_create(grid, b->phases, diffusivity, &diffusion));
        for (int axis = 0; axis < 3 && !b->periodic[SVX_X]; axis++)
            assert_close(d_eff_of_system(*state, diffusion, *b, axis),
                         exact_d_eff(*b, diffusivity, axis), 1e-7);
        if (b->periodic[SVX_X]) check_rings(*state, diffusion, *b);
        svx_diffusion_destroy(diffusion);
        svx_grid_destroy(grid);
    }
}

TEST_MAIN(TEST(the_system_has_the_exact_answer))
