/* A sample's outside, its porous phases, and the warnings that it brings. */
#include <math.h>
#include <string.h>

#include <sparvox/sparvox.h>

#include "src/grid/grid.h"
#include "support/box.h"
#include "support/folder.h"

static const double ONE[] = {1};

static box full_box(int64_t depth, int64_t height, int64_t width)
{
    return box_noise(box_empty(depth, height, width, 1), 1, 0);
}

static bool warns(svx_warnings warnings, const char *words)
{
    for (size_t i = 0; i < warnings.count; i++)
        if (strstr(warnings.text[i], words)) return true;
    return false;
}

/* With the profile, which lasts until the test ends. */
static svx_diffusion_result diffuse(const svx_grid *grid, svx_diffusion_problem problem, int axis)
{
    svx_diffusion *diffusion = NULL;
    const svx_diffusion_result *found = NULL;
    assert_ok(grid->ctx, svx_diffusion_create_for(grid, &problem, &diffusion));
    assert_ok(grid->ctx, svx_diffusion_solve(diffusion, axis, 1e-8,
                                             &(svx_diffusion_extras){.profile = true}, &found));
    svx_diffusion_result result = *found;
    size_t bytes = result.layers * sizeof *result.profile;
    result.profile = memcpy(test_host(bytes), result.profile, bytes);
    svx_diffusion_destroy(diffusion);
    return result;
}

static svx_permeability_result flow(const svx_grid *grid, int axis)
{
    svx_permeability *permeability = NULL;
    const svx_permeability_result *found = NULL;
    assert_ok(grid->ctx, svx_permeability_create(grid, &permeability));
    assert_ok(grid->ctx, svx_permeability_solve(permeability, axis, 1e-7, NULL, &found));
    svx_permeability_result result = *found;
    svx_permeability_destroy(permeability);
    return result;
}

static svx_grid *grid_with_outside(svx_context *ctx, box b, box outside)
{
    svx_grid *grid = box_grid(ctx, b), *air = box_grid(ctx, outside);
    assert_ok(ctx, svx_grid_set_outside(grid, air));
    svx_grid_destroy(air);
    return grid;
}

/* A prism along z, with air that is stored as pore on all four sides. */
static svx_grid *framed(svx_context *ctx, box inner)
{
    box b = full_box(inner.shape[0], inner.shape[1] + 9, inner.shape[2] + 14);
    box outside = full_box(b.shape[0], b.shape[1], b.shape[2]);
    for (size_t v = 0; v < inner.volume; v++) {
        size_t there = box_index(b, box_coordinate(inner, v, 0), box_coordinate(inner, v, 1) + 2,
                                 box_coordinate(inner, v, 2) + 11);
        b.label[there] = inner.label[v];
        outside.label[there] = 0;
    }
    return grid_with_outside(ctx, b, outside);
}

static void a_framed_sample_gives_what_it_does_alone_also_from_a_checkpoint(void **state)
{
    svx_context *ctx = *state;
    const svx_diffusion_problem bare = {1, ONE, .walls = SVX_WALLS_VOXEL};
    box inner = box_noise(box_empty(13, 10, 12, 1), 0.6, 1);
    svx_grid *alone = box_grid(ctx, inner), *grids[2] = {framed(ctx, inner)};
    svx_diffusion_result want = diffuse(alone, bare, SVX_Z);
    assert_ok(ctx, svx_checkpoint_save(grids[0], folder_path(ctx, "framed.h5"), 0, NULL));
    assert_ok(ctx, svx_checkpoint_load(ctx, folder_path(ctx, "framed.h5"), 0, NULL, &grids[1]));
    for (int k = 0; k < 2; k++) {
        svx_diffusion_result got = diffuse(grids[k], bare, SVX_Z);
        assert_int_equal(svx_grid_sample_axes(grids[k]), 1 << SVX_Z);
        assert_close(got.d_eff, want.d_eff, 1e-7);
        assert_close(got.tortuosity, want.tortuosity, 1e-7);
        assert_close(got.volume_fraction, want.volume_fraction, 1e-14);
        assert_close(got.percolating_fraction, want.percolating_fraction, 1e-14);
        assert_close(got.specific_surface, want.specific_surface, 1e-14);
        assert_close(got.profile[5].volume_fraction, want.profile[5].volume_fraction, 1e-14);
        assert_int_equal(got.warnings.count, 0);
        svx_grid_destroy(grids[k]);
    }
    svx_grid_destroy(alone);
}

/* On the staggered grid, a slit h wide has k = (h^2 + 2) / 12. */
static void the_rim_holds_a_flow_back(void **state)
{
    box outside = full_box(5, 11, 4);
    for (size_t v = 0; v < outside.volume; v++)
        outside.label[v] = box_coordinate(outside, v, 1) < 2 || box_coordinate(outside, v, 1) > 7;
    svx_grid *grid = grid_with_outside(*state, full_box(5, 11, 4), outside);
    svx_permeability_result result = flow(grid, SVX_X);
    assert_int_equal(svx_grid_sample_axes(grid), 1 << SVX_Z | 1 << SVX_X);
    assert_close(result.k, (36 + 2) / 12.0, 1e-6);
    assert_close(result.volume_fraction, 1, 0);
    svx_grid_destroy(grid);
}

static void what_crosses_the_outside_is_refused(void **state)
{
    svx_context *ctx = *state;
    svx_grid *grid = framed(ctx, box_noise(box_empty(6, 5, 4, 1), 0.8, 1));
    svx_diffusion *diffusion = NULL;
    svx_transient *transient = NULL;
    const svx_diffusion_result *result = NULL;
    svx_transient_problem problem = {1, ONE, .faces[SVX_Y][1] = {true, 1}};
    assert_ok(ctx, svx_diffusion_create(grid, 1, ONE, &diffusion));
    assert_status(ctx, svx_diffusion_solve(diffusion, SVX_X, 1e-6, NULL, &result),
                  SVX_ERR_ARGUMENT);
    assert_non_null(strstr(svx_context_message(ctx), "use the axis z"));
    assert_status(ctx, svx_transient_create(grid, &problem, &transient), SVX_ERR_ARGUMENT);
    assert_non_null(strstr(svx_context_message(ctx), "outside"));
    svx_diffusion_destroy(diffusion);

    svx_grid *all = box_grid(ctx, full_box(6, 14, 18));
    assert_status(ctx, svx_grid_set_outside(grid, all), SVX_ERR_ARGUMENT);
    svx_grid_destroy(all);
    svx_grid_destroy(grid);
}

/* Two phases side by side, each a quarter of the box, and an island of the second. */
static void the_effective_fraction_is_the_one_behind_the_tortuosity(void **state)
{
    box b = box_empty(4, 4, 5, 2);
    for (size_t v = 0; v < b.volume; v++)
        if (box_coordinate(b, v, 1) < 2) b.label[v] = (uint8_t)(1 + box_coordinate(b, v, 1));
    b.label[box_index(b, 1, 3, 2)] = 2;
    svx_grid *grid = box_grid(*state, b);
    const double diffusivity[] = {4, 1}, porosity[][2] = {{0, 0}, {0, 0.5}, {0.8, 1}};
    const double weight[][2] = {{1, 0.25}, {1, 0.5}, {0.8, 1}}, relative = (1 + 0.25) / 4;
    for (int k = 0; k < 3; k++) {
        svx_diffusion_result r =
            diffuse(grid, (svx_diffusion_problem){2, diffusivity, .porosity = porosity[k]}, SVX_Z);
        double joined = (weight[k][0] + weight[k][1]) / 4, all = joined + weight[k][1] / 80;
        assert_close(r.d_eff, 4 * relative, 1e-8);
        assert_close(r.effective_fraction, all, 1e-14);
        assert_close(r.effective_percolating_fraction, joined, 1e-14);
        assert_close(r.tortuosity, all / relative, 1e-8);
        assert_close(r.bruggeman_exponent, log(relative) / log(all), 1e-7);
        assert_int_equal(warns(r.warnings, "pore fluid"), weight[k][0] < 1);
    }
    svx_diffusion *diffusion = NULL;
    svx_diffusion_problem overfull = {2, diffusivity, .porosity = (double[]){1, 1.5}};
    assert_status(*state, svx_diffusion_create_for(grid, &overfull, &diffusion), SVX_ERR_ARGUMENT);
    svx_grid_destroy(grid);
}

/* Those of a run with no fixed face, which takes no solve. */
static svx_warnings warnings_of(svx_context *ctx, box b)
{
    svx_grid *grid = box_grid(ctx, b);
    svx_transient *transient = NULL;
    assert_ok(ctx, svx_transient_create(grid, &(svx_transient_problem){1, .diffusivity = ONE},
                                        &transient));
    svx_warnings warnings = svx_transient_warnings(transient, &(svx_transient_state){0});
    svx_transient_destroy(transient);
    svx_grid_destroy(grid);
    return warnings;
}

/* Gives `label` to all past `radius` from a line along `axis`, or with 3 from a point. The centre
 * lies `shift` from the middle of the box. */
static box surround(box b, int axis, double radius, double shift, uint8_t label)
{
    for (size_t v = 0; v < b.volume; v++) {
        double squared = 0;
        for (int k = 0; k < 3; k++)
            if (k != axis)
                squared +=
                    pow((double)box_coordinate(b, v, k) - (double)(b.shape[k] - 1) / 2 - shift, 2);
        if (squared > radius * radius) b.label[v] = label;
    }
    return b;
}

static box rock(int64_t edge, uint64_t seed)
{
    if (seed % 2) return box_noise(box_empty(edge, edge, edge, 1), seed % 4 == 1 ? 0.1 : 0.5, seed);
    return box_balls(full_box(edge, edge, edge), 0, 400, (double)edge / 11, seed);
}

static void a_plug_is_noticed_and_other_shapes_are_not(void **state)
{
    const double radii[] = {20, 19, 17, 13, 21.5}, shifts[] = {0, 0.7, -2.5, 4, 0};
    for (uint64_t seed = 0; seed < 30; seed++) {
        box b = rock(40, seed);
        assert_int_equal(warnings_of(*state, b).count, 0);
        surround(b, (int)(seed % 3), radii[seed % 5], shifts[seed % 5], seed >= 15);
        assert_true(warns(warnings_of(*state, b), "plug"));
    }
    box square = rock(40, 3);
    for (size_t v = 0; v < square.volume; v++)
        if (box_coordinate(square, v, 1) < 8 || box_coordinate(square, v, 2) < 8)
            square.label[v] = 0;
    const box others[] = {square, surround(rock(40, 3), 3, 19, 0, 0),
                          surround(full_box(40, 40, 40), SVX_Z, 18, 0, 0),
                          surround(box_empty(40, 40, 40, 1), SVX_X, 15, 0, 1),
                          surround(box_empty(40, 40, 40, 1), 3, 22, 0, 1)};
    for (size_t k = 0; k < sizeof others / sizeof *others; k++)
        assert_int_equal(warnings_of(*state, others[k]).count, 0);
}

static void a_single_slice_is_named_for_what_it_is(void **state)
{
    svx_grid *grid = box_grid(*state, box_noise(box_empty(9, 1, 12, 1), 0.8, 1));
    for (int axis = 0; axis < 3; axis++) {
        svx_warnings warnings =
            diffuse(grid, (svx_diffusion_problem){1, .diffusivity = ONE}, axis).warnings;
        const char *words = axis == SVX_Y ? "one voxel long along y" : "infinitely deep";
        assert_int_equal(warnings.count, 1);
        assert_true(warns(warnings, words));
        assert_true(warns(flow(grid, axis).warnings, words));
    }
    svx_grid_destroy(grid);
}

static bool has_seam(svx_context *ctx, box b)
{
    svx_grid *grid = box_grid(ctx, box_wrapped(b, 7));
    svx_diffusion *diffusion = NULL;
    const svx_diffusion_tensor *tensor = NULL;
    assert_ok(ctx, svx_diffusion_create(grid, b.phases, (double[]){1, 0.1}, &diffusion));
    assert_ok(ctx, svx_diffusion_solve_tensor(diffusion, 0.1, &tensor));
    bool warned = warns(tensor->warnings, "do not match");
    svx_diffusion_destroy(diffusion);
    svx_grid_destroy(grid);
    return warned;
}

static void faces_that_do_not_match_are_noticed(void **state)
{
    for (int axis = 0; axis < 3; axis++)
        for (size_t phases = 1; phases <= 2; phases++) {
            box waves[2] = {box_empty(27, 20, 25, phases), box_empty(27, 20, 25, phases)};
            box layers = box_empty(27, 20, 25, phases);
            for (size_t v = 0; v < layers.volume; v++) {
                double turns = 0, along = (double)box_coordinate(layers, v, axis);
                for (int k = 0; k < 3; k++)
                    turns += (double)box_coordinate(layers, v, k) / (double)layers.shape[k];
                for (int cut = 0; cut < 2; cut++) {
                    double wave =
                        sin(2 * M_PI * (turns - 0.4 * cut * along / (double)layers.shape[axis]));
                    waves[cut].label[v] = wave > -0.3 ? 1 : (uint8_t)(phases == 2 ? 2 : 0);
                }
                layers.label[v] = along < 9 ? 1 : (uint8_t)(phases == 2 ? 2 : 0);
            }
            assert_false(has_seam(*state, waves[0]));
            assert_true(has_seam(*state, waves[1]));
            assert_false(has_seam(*state, layers));
        }
}

/* A slit along z whose walls are `layers` diagonal layers apart, split into `parts`. */
static svx_permeability_result flow_in_tilted_slit(svx_context *ctx, int layers, int parts)
{
    box b = box_empty((int64_t)3 * parts, (int64_t)18 * parts, (int64_t)18 * parts, 1);
    for (size_t v = 0; v < b.volume; v++) {
        int64_t offset = box_coordinate(b, v, 1) / parts - box_coordinate(b, v, 2) / parts;
        b.label[v] = offset >= -layers / 2 && offset <= layers / 2;
    }
    svx_grid *grid = box_grid(ctx, b);
    grid->scan.refine = parts;
    svx_permeability_result result = flow(grid, SVX_Z);
    svx_grid_destroy(grid);
    return result;
}

/* Three such layers are three voxels along y and along x, but only 2.1 across. */
static void throats_are_judged_on_the_scan_in_any_direction(void **state)
{
    for (int parts = 1; parts <= 3; parts++) {
        svx_permeability_result narrow = flow_in_tilted_slit(*state, 3, parts);
        svx_permeability_result wide = flow_in_tilted_slit(*state, 5, parts);
        assert_true(narrow.narrow_share > 0.6 && warns(narrow.warnings, "throats"));
        assert_true(wide.narrow_share == 0 && wide.warnings.count == 0);
    }
}

TEST_MAIN(TEST(a_framed_sample_gives_what_it_does_alone_also_from_a_checkpoint),
          TEST(the_rim_holds_a_flow_back), TEST(what_crosses_the_outside_is_refused),
          TEST(the_effective_fraction_is_the_one_behind_the_tortuosity),
          TEST(a_plug_is_noticed_and_other_shapes_are_not),
          TEST(a_single_slice_is_named_for_what_it_is), TEST(faces_that_do_not_match_are_noticed),
          TEST(throats_are_judged_on_the_scan_in_any_direction))
