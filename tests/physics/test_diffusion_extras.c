/* Unequal edges, rings, and all that a steady solve gives besides d_eff. */
#include <math.h>
#include <string.h>

#include <sparvox/diffusion.h>

#include "grid/model.h"
#include "physics/exact.h"
#include "src/grid/field/field.h"

static const double ONE[] = {1};

typedef struct job {
    svx_grid *grid;
    svx_diffusion *diffusion;
    svx_diffusion_extras extras;
    const svx_diffusion_result *result;
} job;

static job solve(svx_context *ctx, box b, const double *diffusivity, int axis, double tolerance,
                 bool with_extras)
{
    job j = {box_grid(ctx, b), .extras.profile = with_extras};
    if (with_extras)
        assert_ok(ctx, svx_field_create(j.grid, "c", SVX_F64, -7, &j.extras.concentration));
    for (int k = 0; k < 3 && with_extras; k++)
        j.extras.flux[k] = box_field(j.grid, b, &"zyx"[k], NULL);
    assert_ok(ctx, svx_diffusion_create(j.grid, b.phases, diffusivity, &j.diffusion));
    assert_ok(ctx, svx_diffusion_solve(j.diffusion, axis, tolerance, &j.extras, &j.result));
    return j;
}

static void finish(job j)
{
    svx_diffusion_destroy(j.diffusion);
    svx_grid_destroy(j.grid);
}

static box spaced(box b, double z, double y, double x)
{
    memcpy(b.spacing, (double[]){z, y, x}, sizeof b.spacing);
    return b;
}

static void unequal_edges_match_elimination(void **state)
{
    const double diffusivity[] = {2e-9, 1e-12};
    for (uint64_t k = 0; k < 6; k++) {
        box b = box_noise(box_empty(20, 13, 12, 1 + k % 2), 0.6, k);
        b = k < 3 ? spaced(b, 3e-6, 1e-6, 2e-6) : spaced(b, 1e-8, 1e-6, k == 4 ? 1e-8 : 1e-6);
        job j = solve(*state, b, diffusivity, (int)k % 3, 1e-7, false);
        assert_close(j.result->d_eff, exact_d_eff(b, diffusivity, (int)k % 3), 1e-7);
        assert_null(j.result->profile);
        finish(j);
    }
}

/* A straight channel of 2 x 3 voxels, and one isolated voxel of a slower phase. */
static void the_published_numbers_of_a_channel(void **state)
{
    box b = spaced(box_empty(10, 9, 8, 2), 1e-6, 2e-6, 4e-6);
    for (size_t v = 0; v < b.volume; v++)
        b.label[v] = box_coordinate(b, v, SVX_Y) >= 7 && box_coordinate(b, v, SVX_X) / 3 == 1;
    b.label[box_index(b, 4, 2, 2)] = 2;
    job j = solve(*state, b, (double[]){5, 2.5}, SVX_Z, 1e-9, false);
    const svx_diffusion_result *result = j.result;
    assert_close(result->formation_factor, 12, 1e-9);
    assert_close(result->percolating_tortuosity, 1, 1e-9);
    assert_close(result->tortuosity, 60.5 / 60, 1e-9);
    assert_close(pow(60.5 / 720, result->bruggeman_exponent), 1.0 / 12, 1e-9);
    assert_close(result->specific_surface, (2 / 1e-6 + 32 / 2e-6 + 42 / 4e-6) / 720, 1e-3);

    assert_ok(*state, svx_diffusion_solve(j.diffusion, SVX_X, 1e-9, NULL, &result));
    assert_true(isinf(result->formation_factor) && isinf(result->percolating_tortuosity) &&
                isnan(result->bruggeman_exponent) && result->iterations == 0);
    finish(j);
}

static void a_ball_across_the_seams_has_its_smooth_surface(void **state)
{
    box b = box_wrapped(box_empty(45, 45, 45, 1), 6);
    for (size_t v = 0; v < b.volume; v++) {
        double squared = 0; /* the ball lies across the seams of both rings */
        for (int axis = 0; axis < 3; axis++)
            squared += pow((double)((box_coordinate(b, v, axis) + 20 * axis) % 45) - 22, 2);
        b.label[v] = squared < 20.1 * 20.1;
    }
    job j = solve(*state, b, ONE, SVX_Z, 1e-3, false);
    assert_close(j.result->specific_surface * (double)b.volume, 4 * M_PI * 20.1 * 20.1, 0.01);
    assert_status(*state, svx_diffusion_solve(j.diffusion, SVX_Y, 1e-3, NULL, &j.result),
                  SVX_ERR_ARGUMENT);
    finish(j);
}

static void the_history_falls_to_the_answer(void **state)
{
    box b = box_noise(box_empty(20, 13, 12, 1), 0.5, 1);
    job j = solve(*state, b, ONE, SVX_Z, 1e-8, false);
    const svx_diffusion_iterate *history = j.result->history;
    int last = j.result->iterations - 1;
    assert_true(last > 2 && history[last].d_eff == j.result->d_eff &&
                history[last].error_estimate == j.result->error_estimate);
    for (int k = 0; k < last; k++) {
        assert_true(history[k].d_eff > history[k + 1].d_eff);
        assert_close(j.result->d_eff, history[k].d_eff, history[k].error_estimate);
    }
    finish(j);
}

static void check_profile(const svx_diffusion_result *result, box b, int axis, const unsigned *ends,
                          const double *concentration, double tolerance)
{
    assert_int_equal(result->layers, b.shape[axis]);
    for (int64_t layer = 0; layer < b.shape[axis]; layer++) {
        double area = 0, active = 0, percolating = 0, sum = 0;
        for (size_t v = 0; v < b.volume; v++) {
            if (box_coordinate(b, v, axis) != layer) continue;
            area++, active += b.label[v] != 0, percolating += ends[v] == 3;
            sum += ends[v] == 3 ? concentration[v] : 0;
        }
        svx_layer got = result->profile[layer];
        assert_close(got.volume_fraction, active / area, 1e-15);
        assert_close(got.percolating_fraction, percolating / area, 1e-15);
        assert_true(percolating > 0 ? fabs(got.mean - sum / percolating) < tolerance
                                    : isnan(got.mean));
    }
}

static void check_fields(svx_context *ctx, box b, const double *diffusivity, int axis)
{
    const double tolerance = 1e-6;
    equation e = {b, .a = box_lookup(b, diffusivity)};
    e.faces[axis][0] = (svx_face){true, 1}, e.faces[axis][1] = (svx_face){true, 0};
    double *want = exact_solve(&e, test_host(b.volume * sizeof *want));
    const size_t *component = box_components(b);
    const unsigned *faces = box_faces(b, component);
    unsigned *ends = test_host(b.volume * sizeof *ends);
    for (size_t v = 0; v < b.volume; v++)
        ends[v] = b.label[v] ? faces[component[v]] >> 2 * axis & 3 : 0;

    job j = solve(ctx, b, diffusivity, axis, tolerance, true);
    check_profile(j.result, b, axis, ends, want, tolerance);
    const double *got = box_values(j.extras.concentration, b);
    for (size_t v = 0; v < b.volume; v++)
        assert_true(fabs(got[v] - (ends[v] ? want[v] : -7)) < tolerance);
    double squared_error = 0, squared_flux = 0, mean_flux = 0;
    for (int along = 0; along < 3; along++) {
        got = box_values(j.extras.flux[along], b);
        for (size_t v = 0; v < b.volume; v++) {
            double flux = 0;
            for (int dir = 2 * along; dir < 2 * along + 2 && ends[v] == 3; dir++)
                flux += (dir % 2 - 0.5) * box_edge(b, along) * exact_link(&e, v, dir) *
                        (want[v] - exact_beyond(&e, want, v, dir));
            squared_error += pow(got[v] - flux, 2);
            squared_flux += flux * flux;
            mean_flux += along == axis ? flux / (double)b.volume : 0;
        }
    }
    assert_true(squared_error <= tolerance * tolerance * squared_flux);
    assert_close(j.result->d_eff, mean_flux * (double)b.shape[axis] * box_edge(b, axis), 1e-8);
    finish(j);
}

static void fields_and_profiles_match_elimination(void **state)
{
    const double diffusivity[] = {3, 3e-6};
    check_fields(*state, box_noise(box_empty(17, 10, 9, 1), 0.45, 1), ONE, SVX_Z);
    check_fields(*state, spaced(box_noise(box_empty(9, 18, 9, 2), 0.6, 2), 2e-6, 3e-6, 1e-6),
                 diffusivity, SVX_Y);
    check_fields(*state, box_noise(box_empty(9, 9, 18, 1), 0.15, 3), ONE, SVX_X); /* blocked */
    check_fields(*state, box_noise(box_empty(1, 9, 9, 2), 0.5, 4), diffusivity, SVX_Z);
}

static void the_sides_may_be_rings(void **state)
{
    check_fields(*state, box_wrapped(box_noise(box_empty(17, 10, 4, 1), 0.5, 1), 6), ONE, SVX_Z);
    check_fields(*state, box_wrapped(box_noise(box_empty(2, 30, 12, 1), 0.7, 2), 5), ONE, SVX_Y);
    check_fields(*state, box_wrapped(box_noise(box_empty(9, 7, 17, 2), 0.5, 3), 3),
                 (double[]){1, 0.01}, SVX_X);
}

static void a_field_given_twice_and_a_changed_grid_are_refused(void **state)
{
    job j = solve(*state, box_noise(box_empty(9, 9, 9, 1), 1, 0), ONE, SVX_Z, 1e-6, true);
    j.extras.flux[SVX_X] = j.extras.concentration;
    assert_status(*state, svx_diffusion_solve(j.diffusion, SVX_Z, 1e-6, &j.extras, &j.result),
                  SVX_ERR_ARGUMENT);
    j.grid->version++;
    assert_status(*state, svx_diffusion_solve(j.diffusion, SVX_Z, 1e-6, NULL, &j.result),
                  SVX_ERR_ARGUMENT);
    finish(j);
}

static void ranks_that_differ_in_the_axis_get_an_error(void **state)
{
    svx_context *ctx = *state;
    job j = solve(ctx, box_noise(box_empty(17, 9, 9, 1), 0.7, 0), ONE, SVX_Z, 0.1, false);
    svx_axis axis = ctx->rank == 0 ? SVX_X : SVX_Z;
    assert_status(ctx, svx_diffusion_solve(j.diffusion, axis, 0.1, NULL, &j.result),
                  ctx->ranks > 1 ? SVX_ERR_ARGUMENT : SVX_OK);
    finish(j);
}

static void the_tightest_tolerance_is_met_at_the_largest_contrast(void **state)
{
    const double diffusivity[] = {1, 1 / SVX_MAX_CONTRAST};
    box b = box_empty(4, 4, 4000, 2);
    double *want = test_host(b.volume * sizeof *want), before = 0;
    for (size_t v = 0; v < b.volume; v++) {
        int64_t x = box_coordinate(b, v, SVX_X);
        b.label[v] = (uint8_t)(1 + x / 200 % 2);
        double resistance = 1 / diffusivity[b.label[v] - 1];
        before = x == 0 ? resistance : before + resistance;
        want[v] = 1 - (before - resistance / 2) / (2000 * (1 + SVX_MAX_CONTRAST));
    }
    job j = solve(*state, b, diffusivity, SVX_X, SVX_MIN_TOLERANCE, true);
    assert_close(1 + box_error(b, box_values(j.extras.concentration, b), want), 1,
                 SVX_MIN_TOLERANCE);
    finish(j);
}

static svx_status solve_again(void *argument)
{
    job *j = argument;
    return svx_diffusion_solve(j->diffusion, SVX_Z, 0.1, &j->extras, &j->result);
}

static void each_allocation_may_fail_without_a_hang_or_a_leak(void **state)
{
    job j = solve(*state, box_noise(box_empty(17, 4, 4, 1), 0.7, 1), ONE, SVX_Z, 0.1, true);
    assert_true(fail_each_allocation(*state, solve_again, NULL, &j) > 50);
    finish(j);
}

TEST_MAIN(TEST(unequal_edges_match_elimination), TEST(the_published_numbers_of_a_channel),
          TEST(a_ball_across_the_seams_has_its_smooth_surface),
          TEST(the_history_falls_to_the_answer), TEST(fields_and_profiles_match_elimination),
          TEST(the_sides_may_be_rings), TEST(the_tightest_tolerance_is_met_at_the_largest_contrast),
          TEST(each_allocation_may_fail_without_a_hang_or_a_leak),
          TEST(ranks_that_differ_in_the_axis_get_an_error),
          TEST(a_field_given_twice_and_a_changed_grid_are_refused))
