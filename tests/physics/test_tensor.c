#include <math.h>
#include <string.h>

#include <sparvox/diffusion.h>

#include "physics/exact.h"

static const double ONE[] = {1};

static svx_status try_solve(svx_context *ctx, box b, const double *diffusivity, double tolerance,
                            svx_diffusion_tensor *out)
{
    svx_grid *grid = box_grid(ctx, b);
    svx_diffusion *diffusion = NULL;
    const svx_diffusion_tensor *tensor = NULL;
    assert_ok(ctx, svx_diffusion_create(grid, b.phases, diffusivity, &diffusion));
    svx_status status = svx_diffusion_solve_tensor(diffusion, tolerance, &tensor);
    *out = tensor ? *tensor : (svx_diffusion_tensor){0};
    svx_diffusion_destroy(diffusion);
    svx_grid_destroy(grid);
    return status;
}

/* Also checks that the principal values and axes give the tensor back. */
static svx_diffusion_tensor solve(svx_context *ctx, box b, const double *diffusivity,
                                  double tolerance)
{
    svx_diffusion_tensor t;
    assert_ok(ctx, try_solve(ctx, box_wrapped(b, 7), diffusivity, tolerance, &t));
    const double *values = t.principal_values;
    assert_true(values[0] >= values[1] && values[1] >= values[2] && t.error_estimate <= tolerance);
    for (int entry = 0; entry < 9; entry++) {
        double sum = 0, overlap = 0;
        for (int k = 0; k < 3; k++) {
            sum += values[k] * t.principal_axes[k][entry / 3] * t.principal_axes[k][entry % 3];
            overlap += t.principal_axes[entry / 3][k] * t.principal_axes[entry % 3][k];
        }
        assert_true(fabs(sum - t.d_eff[entry / 3][entry % 3]) <= 1e-13 * values[0]);
        assert_close(1 + overlap, entry % 4 == 0 ? 2 : 1, 1e-14);
    }
    return t;
}

static void layers_add_in_series_and_in_parallel(void **state)
{
    box b = box_empty(1, 20, 7, 2);
    for (size_t v = 0; v < b.volume; v++) b.label[v] = box_coordinate(b, v, SVX_Y) < 15 ? 1 : 2;
    svx_diffusion_tensor t = solve(*state, b, (double[]){2, 2e-9}, 1e-8);
    assert_close(t.d_eff[SVX_Y][SVX_Y], 2 / (0.75 + 0.25e9), 1e-8);
    assert_close(t.d_eff[SVX_Z][SVX_Z], 1.5, 1e-8);
    assert_close(t.d_eff[SVX_X][SVX_X], 1.5, 1e-8);
    assert_close(t.principal_axes[2][SVX_Y], 1, 1e-8);
}

/* It goes once round y and once round x, against it, in 24 links. */
static void a_staircase_conducts_along_its_diagonal_alone(void **state)
{
    box b = box_empty(3, 12, 12, 1);
    for (int64_t y = 0; y < 12; y++)
        b.label[box_index(b, 1, y, 11 - y)] = b.label[box_index(b, 1, y, (22 - y) % 12)] = 1;
    svx_diffusion_tensor t = solve(*state, b, ONE, 1e-8);
    double entry = 12.0 * 12 / 24 / (double)b.volume;
    assert_close(t.d_eff[SVX_Y][SVX_X], -entry, 1e-8);
    assert_close(t.principal_values[0], 2 * entry, 1e-8);
    assert_close(t.principal_axes[0][SVX_Y] * t.principal_axes[0][SVX_X], -0.5, 1e-8);
    for (int axis = 0; axis < 3; axis++) assert_true(t.d_eff[SVX_Z][axis] == 0);
}

static void closed_pores_and_no_pores_give_exactly_zero(void **state)
{
    for (int k = 0; k < 2; k++) {
        box b = box_noise(box_empty(30, 21, 25, 2), 0.22 * k, 1);
        assert_true(solve(*state, b, (double[]){1, 1e-6}, 1e-6).principal_values[0] == 0);
    }
}

/* By elimination, as the mean flux under a unit gradient along `axis`: not from the power. */
static void exact_column(box b, const double *diffusivity, int axis, double column[3])
{
    equation e = {b, .a = box_lookup(b, diffusivity), .f = box_lookup(b, diffusivity)};
    for (size_t v = 0; v < b.volume; v++)
        if (b.label[v])
            e.f[v] =
                box_edge(b, axis) * (exact_link(&e, v, 2 * axis + 1) - exact_link(&e, v, 2 * axis));
    const double *fluctuation = exact_solve(&e, test_host(b.volume * sizeof *fluctuation));
    for (int along = 0; along < 3; along++) {
        double h = box_edge(b, along);
        column[along] = 0;
        for (size_t v = 0; v < b.volume; v++) {
            if (!b.label[v]) continue;
            double rise = exact_beyond(&e, fluctuation, v, 2 * along + 1) - fluctuation[v] +
                          (along == axis ? h : 0);
            column[along] += h * exact_link(&e, v, 2 * along + 1) * rise / (double)b.volume;
        }
    }
}

static void noise_matches_elimination(void **state)
{
    const double diffusivity[] = {1e-9, 1e-13}, tolerances[] = {1e-2, 1e-6, 1e-8};
    for (uint64_t k = 0; k < 4; k++) {
        box b = k < 2 ? box_empty(18, 8, 10, 1 + k) : box_empty(17, 9, 7, k - 1);
        b = box_wrapped(box_noise(b, k % 2 ? 0.6 : 0.42, k), 7);
        if (k % 3 == 0) memcpy(b.spacing, (double[]){2e-6, 1e-6, 5e-6}, sizeof b.spacing);
        double want[3][3];
        for (int axis = 0; axis < 3; axis++) exact_column(b, diffusivity, axis, want[axis]);
        for (size_t t = 0; t < sizeof tolerances / sizeof *tolerances; t++) {
            svx_diffusion_tensor got = solve(*state, b, diffusivity, tolerances[t]);
            for (int row = 0; row < 3; row++)
                for (int column = 0; column < 3; column++)
                    assert_true(fabs(got.d_eff[row][column] - want[row][column]) <=
                                tolerances[t] * sqrt(want[row][row] * want[column][column]));
        }
    }
}

static void a_box_with_faces_is_refused(void **state)
{
    svx_diffusion_tensor t;
    box b = box_wrapped(box_noise(box_empty(4, 4, 4, 1), 1, 0), 3);
    assert_status(*state, try_solve(*state, b, ONE, 1e-6, &t), SVX_ERR_ARGUMENT);
}

TEST_MAIN(TEST(layers_add_in_series_and_in_parallel),
          TEST(a_staircase_conducts_along_its_diagonal_alone),
          TEST(closed_pores_and_no_pores_give_exactly_zero), TEST(noise_matches_elimination),
          TEST(a_box_with_faces_is_refused))
