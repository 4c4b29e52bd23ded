/* Each real number that sets up a job is refused if it is NaN or infinite, by name and value. */
#include <math.h>
#include <string.h>

#include <sparvox/sparvox.h>

#include "io/stack.h"
#include "support/box.h"
#include "support/folder.h"

static void check_words(const svx_context *ctx, const char *name, double value)
{
    const char *message = svx_context_message(ctx);
    if (!strstr(message, name) || !strcasestr(message, isnan(value) ? "nan" : "inf"))
        fail_msg("\"%s\" does not name the %s and its value, %g", message, name, value);
}

/* Makes the call with each such value as `bad`. */
#define assert_refuses(name, ...)                                                                  \
    for (int turn = 0; turn < 3; turn++) {                                                         \
        double bad = (double[]){NAN, INFINITY, -INFINITY}[turn];                                   \
        assert_status(ctx, (__VA_ARGS__), SVX_ERR_ARGUMENT);                                       \
        check_words(ctx, name, bad);                                                               \
    }

static svx_grid *make_grid(svx_context *ctx, unsigned periodic_axes)
{
    return box_grid(ctx, box_wrapped(box_noise(box_empty(4, 4, 4, 1), 0.8, 1), periodic_axes));
}

static svx_field *make_field(svx_context *ctx, svx_grid *grid)
{
    svx_field *field = NULL;
    assert_ok(ctx, svx_field_create(grid, "c", SVX_F64, 0, &field));
    return field;
}

static void in_grids_and_images(void **state)
{
    svx_context *ctx = *state;
    svx_grid *grid = NULL;
    assert_refuses("edge along y", svx_grid_from_points(ctx, &(svx_domain){.spacing = {1, bad, 1}},
                                                        0, NULL, &grid));
    grid = make_grid(ctx, 0);
    assert_refuses("threshold", svx_grid_rebalance(grid, NULL, bad));
    svx_grid_destroy(grid);

    const char *path = folder_path(ctx, "spheres.tif");
    assert_refuses("porosity", svx_spheres_write(ctx, &(svx_spheres){{4, 4, 4}, bad, 2, 1}, path));
    assert_refuses("radius", svx_spheres_write(ctx, &(svx_spheres){{4, 4, 4}, 0.5, bad, 1}, path));

    svx_image *image = NULL;
    svx_voxels *voxels = NULL;
    svx_value_range range = {-INFINITY, INFINITY}; /* which leave its ends open */
    svx_selection selection = {.phases = 1, .values = &range, .spacing = {1, 1, 1}};
    assert_ok(ctx,
              svx_image_open(ctx, stack_write(ctx, (stack){.shape = {2, 3, 4}}), NULL, &image));
    assert_ok(ctx, svx_image_check(image, &selection));
    assert_refuses("edge along x", selection.spacing[SVX_X] = bad,
                   svx_image_select(image, &selection, &voxels));
    range.high = NAN;
    assert_status(ctx, svx_image_check(image, &selection), SVX_ERR_ARGUMENT);
    check_words(ctx, "phase", NAN);
    svx_image_close(image);
}

static void in_steady_solves(void **state)
{
    svx_context *ctx = *state;
    svx_grid *grid = make_grid(ctx, 0), *ring = make_grid(ctx, 7);
    svx_diffusion *diffusion = NULL, *periodic = NULL;
    const svx_diffusion_result *result = NULL;
    const svx_diffusion_tensor *tensor = NULL;
    assert_refuses("diffusivity", svx_diffusion_create(grid, 1, &bad, &diffusion));
    assert_ok(ctx, svx_diffusion_create(grid, 1, &(double){1}, &diffusion));
    assert_refuses("tolerance", svx_diffusion_solve(diffusion, SVX_Z, bad, NULL, &result));
    assert_ok(ctx, svx_diffusion_create(ring, 1, &(double){1}, &periodic));
    assert_refuses("tolerance", svx_diffusion_solve_tensor(periodic, bad, &tensor));

    svx_permeability *permeability = NULL;
    const svx_permeability_result *flow = NULL;
    assert_ok(ctx, svx_permeability_create(grid, &permeability));
    assert_refuses("tolerance", svx_permeability_solve(permeability, SVX_Z, bad, NULL, &flow));
    svx_permeability_destroy(permeability);
    svx_diffusion_destroy(periodic);
    svx_diffusion_destroy(diffusion);
    svx_grid_destroy(ring);
    svx_grid_destroy(grid);
}

static void in_a_poisson_problem(void **state)
{
    svx_context *ctx = *state;
    svx_grid *grid = make_grid(ctx, 0);
    svx_field *u = make_field(ctx, grid);
    svx_poisson *poisson = NULL;
#define CREATE(...) svx_poisson_create(grid, &(svx_poisson_problem){__VA_ARGS__}, &poisson)
    assert_refuses("a must", CREATE(.a.constant = bad));
    assert_refuses("b must", CREATE(.a.constant = 1, .b.constant = bad));
    assert_refuses("face y+", CREATE(.a.constant = 1, .faces[SVX_Y][1] = {true, bad}));
    assert_ok(ctx, CREATE(.a.constant = 1, .b.constant = 1));
#undef CREATE
    assert_refuses("f must", svx_poisson_solve(poisson, (svx_quantity){NULL, bad}, 1e-6, u, NULL));
    assert_refuses("tolerance", svx_poisson_solve(poisson, (svx_quantity){0}, bad, u, NULL));
    svx_poisson_destroy(poisson);
    svx_grid_destroy(grid);
}

static void in_a_long_run(void **state)
{
    svx_context *ctx = *state;
    svx_grid *grid = make_grid(ctx, 0);
    svx_field *c = make_field(ctx, grid);
    svx_transient *transient = NULL;
    svx_transient_state run;
    const double one = 1;
#define CREATE(...)                                                                                \
    svx_transient_create(grid, &(svx_transient_problem){.phases = 1, __VA_ARGS__}, &transient)
    assert_refuses("diffusivity", CREATE(.diffusivity = &bad));
    assert_refuses("surface", CREATE(.diffusivity = &one, .surface_rate = &bad));
    assert_refuses("decay", CREATE(.diffusivity = &one, .decay = bad));
    assert_refuses("tolerance", CREATE(.diffusivity = &one, .tolerance = bad));
    assert_refuses("face z-", CREATE(.diffusivity = &one, .faces[SVX_Z][0] = {true, bad}));
    assert_ok(ctx, CREATE(.diffusivity = &one));
#undef CREATE
    assert_refuses("initial", svx_transient_start(transient, (svx_quantity){NULL, bad}, c, &run));
    assert_ok(ctx, svx_transient_start(transient, (svx_quantity){0}, c, &run));
    assert_refuses("time step", svx_transient_step(transient, bad, c, &run));
    svx_transient_destroy(transient);

    svx_checkpointer *saver = NULL;
    assert_refuses("every_seconds", svx_checkpointer_create(
                                        ctx, &(svx_checkpoint_plan){.every_seconds = bad}, &saver));
    assert_refuses("max_seconds", svx_checkpointer_create(
                                      ctx, &(svx_checkpoint_plan){.max_seconds = bad}, &saver));
    svx_series *series = NULL;
    assert_ok(ctx, svx_series_open(ctx, folder_path(ctx, "run.tif"), 0, &series));
    assert_refuses("time of a frame", svx_series_add(series, bad, grid, 0, NULL));
    svx_series_close(series);
    svx_grid_destroy(grid);
}

static void in_a_linear_system(void **state)
{
    svx_context *ctx = *state;
    svx_grid *grid = make_grid(ctx, 0);
    svx_matrix *a = NULL;
    const svx_matrix_shape shape = {.rows = 1, .columns = 1};
    assert_refuses("weight",
                   svx_matrix_from_stencil(grid, 1, &(svx_stencil_term){.weight = bad}, &a));
    assert_refuses("triplet",
                   svx_matrix_from_triplets(ctx, shape, 1, &(svx_triplet){0, 0, bad}, &a));
    assert_ok(ctx, svx_matrix_from_triplets(ctx, shape, 1, &(svx_triplet){0, 0, 2}, &a));

    svx_solve_result result;
#define VECTOR(value) test_upload(ctx, &(double){value}, sizeof(double))
    assert_refuses("tolerance", svx_matrix_solve(a, &(svx_solve_options){.tolerance = bad},
                                                 VECTOR(1), VECTOR(0), &result));
#undef VECTOR
    svx_matrix_destroy(a);
    svx_grid_destroy(grid);
}

TEST_MAIN(TEST(in_grids_and_images), TEST(in_steady_solves), TEST(in_a_poisson_problem),
          TEST(in_a_long_run), TEST(in_a_linear_system))
