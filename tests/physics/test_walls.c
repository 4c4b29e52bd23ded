/* Smooth walls: their area and their links, against loops over faces and shapes that are known. */
#include <math.h>
#include <string.h>

#include <sparvox/sparvox.h>

#include "physics/exact.h"
#include "physics/steps.h"
#include "src/grid/grid.h"

static const double ONE[] = {1};

static place around(place p, int nth)
{
    return moved(moved(moved(p, 0, nth / 9 - 1), 1, nth / 3 % 3 - 1), 2, nth % 3 - 1);
}

static bool is_near_step(box b, place p)
{
    for (int k = 0; k < 27 * 6; k++)
        if (is_step(b, moved(around(p, k / 6), k / 2 % 3, k % 2), k / 2 % 3)) return true;
    return false;
}

static double blurred(box b, place p)
{
    double sum = 0;
    for (int k = 0; k < 27; k++)
        sum += is_pore(b, around(p, k)) * (1 << ((k / 9 == 1) + (k / 3 % 3 == 1) + (k % 3 == 1)));
    return sum / 64;
}

static double edge_of(box b, int axis)
{
    return b.spacing[axis] > 0 ? b.spacing[axis] : 1;
}

static double weight_of(box b, place p, int axis)
{
    place below = moved(p, axis, -1);
    if (!wall(b, p, axis)) return 0;
    if (!is_near_step(b, p) && !is_near_step(b, below)) return 1;
    double sum = 0, squares = 0;
    for (int along = 0; along < 3; along++) {
        double slope =
            along == axis
                ? blurred(b, p) - blurred(b, below)
                : (blurred(b, moved(p, along, 1)) + blurred(b, moved(below, along, 1)) -
                   blurred(b, moved(p, along, -1)) - blurred(b, moved(below, along, -1))) /
                      4;
        double part = (fabs(slope) + 1e-12) / edge_of(b, along);
        sum += part;
        squares += part * part;
    }
    return sqrt(squares) / sum;
}

static double naive_surface(box b, svx_walls walls)
{
    double sum = 0;
    for (size_t v = 0; v < b.volume; v++)
        for (int axis = 0; axis < 3; axis++)
            sum += (walls == SVX_WALLS_VOXEL ? wall(b, place_of(b, v), axis) != 0
                                             : weight_of(b, place_of(b, v), axis)) /
                   edge_of(b, axis);
    return sum / (double)b.volume;
}

/* Destroys the grid. */
static double surface_of(svx_context *ctx, svx_grid *grid, int axis, svx_walls walls)
{
    svx_diffusion *diffusion = NULL;
    const svx_diffusion_result *result = NULL;
    svx_diffusion_problem problem = {1, ONE, .walls = walls};
    assert_ok(ctx, svx_diffusion_create_for(grid, &problem, &diffusion));
    assert_ok(ctx, svx_diffusion_solve(diffusion, axis, 0.1, NULL, &result));
    double surface = result->specific_surface;
    svx_diffusion_destroy(diffusion);
    svx_grid_destroy(grid);
    return surface;
}

static double area_of(svx_context *ctx, box b)
{
    double volume = (double)b.volume * edge_of(b, 0) * edge_of(b, 1) * edge_of(b, 2);
    return surface_of(ctx, box_grid(ctx, b), SVX_Z, SVX_WALLS_DEFAULT) * volume;
}

static box full_box(int64_t depth, int64_t height, int64_t width)
{
    return box_noise(box_empty(depth, height, width, 1), 1, 0);
}

/* Balls, a flat slab and some specks. */
static box mixture(const int64_t shape[3], uint64_t seed)
{
    box b = box_balls(full_box(shape[0], shape[1], shape[2]), 0, 3, 3.5, seed);
    for (size_t v = 0; v < b.volume; v++)
        if (box_coordinate(b, v, (int)(seed % 3)) % 11 > 8 || test_uniform(&seed) < 0.004)
            b.label[v] = 0;
    return b;
}

static void faces_are_weighed_as_a_plain_loop_weighs_them(void **state)
{
    const int64_t shapes[][3] = {{19, 17, 25}, {1, 9, 33}, {10, 2, 18}, {26, 9, 3}, {8, 16, 10}};
    for (size_t k = 0; k < 4 * sizeof shapes / sizeof *shapes; k++) {
        box b = box_wrapped(mixture(shapes[k / 4], k), 2 * (k % 4));
        if (k % 3 == 1) memcpy(b.spacing, (double[]){2e-6, 5e-7, 1e-6}, sizeof b.spacing);
        for (svx_walls walls = SVX_WALLS_DEFAULT; walls <= SVX_WALLS_VOXEL; walls++)
            assert_close(surface_of(*state, box_grid(*state, b), SVX_Z, walls),
                         naive_surface(b, walls), 1e-9);
    }
}

static box refined(box b, int parts)
{
    box fine = box_empty(b.shape[0] * parts, b.shape[1] * parts, b.shape[2] * parts, b.phases);
    for (size_t v = 0; v < fine.volume; v++) {
        place p = place_of(fine, v);
        fine.label[v] = b.label[box_index(b, p.at[0] / parts, p.at[1] / parts, p.at[2] / parts)];
    }
    for (int axis = 0; axis < 3; axis++) fine.spacing[axis] = edge_of(b, axis) / parts;
    return fine;
}

static void refining_leaves_the_surface_of_the_scan(void **state)
{
    box b = mixture((int64_t[]){9, 12, 11}, 5);
    for (int parts = 2; parts <= 11; parts += parts - 1) {
        svx_grid *grid = box_grid(*state, refined(b, parts));
        grid->scan.refine = parts;
        assert_close(surface_of(*state, grid, SVX_Z, SVX_WALLS_DEFAULT),
                     naive_surface(b, SVX_WALLS_DEFAULT), 1e-9);
    }
}

/* Clears the voxels within `radius` of `centre`. Axes of weight 0 do not count. */
static box carve(box b, const double centre[3], const double weights[3], double radius)
{
    for (size_t v = 0; v < b.volume; v++) {
        double squared = 0;
        for (int axis = 0; axis < 3; axis++)
            squared += pow(((double)box_coordinate(b, v, axis) - centre[axis]) * weights[axis], 2);
        if (squared <= radius * radius) b.label[v] = 0;
    }
    return b;
}

/* A scan of one small ball is itself off by more, by where the ball happens to lie. */
static void balls_and_rods_are_right_to_about_one_per_cent(void **state)
{
    enum { PLACES = 6 };
    uint64_t seed = 1;
    for (int radius = 5; radius <= 20; radius *= 2) {
        double ball = 0, rod = 0;
        int64_t edge = 2 * radius + 8;
        for (int k = 0; k < PLACES; k++) {
            double centre[3];
            for (int axis = 0; axis < 3; axis++) centre[axis] = radius + 3 + test_uniform(&seed);
            ball += area_of(*state,
                            carve(full_box(edge, edge, edge), centre, (double[]){1, 1, 1}, radius));
            rod += area_of(*state,
                           carve(full_box(3, edge, edge), centre, (double[]){0, 1, 1}, radius));
        }
        assert_close(ball / PLACES, 4 * M_PI * radius * radius, 0.01);
        assert_close(rod / PLACES, 3 * 2 * M_PI * radius, 0.012);
    }
    box tall = full_box(24, 48, 48);
    memcpy(tall.spacing, (double[]){2, 1, 1}, sizeof tall.spacing);
    assert_close(area_of(*state, carve(tall, (double[]){11.3, 23.6, 23.2}, tall.spacing, 20)),
                 4 * M_PI * 400, 0.015);
}

/* A wall that rises along z by these slopes in y and x. */
static box slope(double of_y, double of_x)
{
    box b = full_box(106, 51, 51);
    for (size_t v = 0; v < b.volume; v++) {
        place p = place_of(b, v);
        b.label[v] = (double)p.at[0] > 3.3 + of_y * (double)p.at[1] + of_x * (double)p.at[2];
    }
    return b;
}

static void planes_are_right_to_one_per_cent_and_exact_along_the_axes(void **state)
{
    const double slopes[][2] = {{0.1, 0}, {0.5, 0}, {1, 0}, {0.37, 0.21}, {0.8, 0.6}, {1, 1}};
    assert_close(area_of(*state, slope(0, 0)), 51 * 51, 1e-14);
    for (size_t k = 0; k < sizeof slopes / sizeof *slopes; k++) {
        /* The box holds the half steps at its faces only in part. */
        double of_y = slopes[k][0], of_x = slopes[k][1], share = 50.0 / 51;
        assert_close(area_of(*state, slope(of_y, of_x)),
                     51 * 51 * hypot(1, share * hypot(of_y, of_x)), 0.01);
    }
    box cube = full_box(12, 12, 12);
    for (size_t v = 0; v < cube.volume; v++) {
        place p = place_of(cube, v);
        cube.label[v] = p.at[0] / 4 != 1 || p.at[1] / 4 != 1 || p.at[2] / 4 != 1;
    }
    assert_close(area_of(*state, cube), 6 * 16, 1e-14);
}

static void the_rim_of_a_sample_is_no_wall(void **state)
{
    const double centre[3] = {0, 23.5, 23.5}, across[3] = {0, 1, 1}, slopes[] = {0, 0.6};
    box outside = carve(full_box(106, 51, 51), centre, across, 21);
    double sample = 0;
    for (size_t v = 0; v < outside.volume; v++) sample += !outside.label[v];
    for (size_t k = 0; k < 2; k++) {
        svx_grid *grid = box_grid(*state, slope(slopes[k], slopes[k] / 2));
        svx_grid *air = box_grid(*state, outside);
        assert_ok(*state, svx_grid_set_outside(grid, air));
        svx_grid_destroy(air);
        assert_close(surface_of(*state, grid, SVX_Z, SVX_WALLS_DEFAULT) * sample,
                     sample / 106 * hypot(1, hypot(slopes[k], slopes[k] / 2)), k ? 0.015 : 1e-14);
    }
}

/* What a face takes up from a concentration of 1, for each unit of its area. */
static double uptake_of(box b, place p, int dir, double rate)
{
    int axis = dir / 2;
    double weight = is_pore(b, p) ? weight_of(b, moved(p, axis, dir % 2), axis) : 0;
    return weight > 0 ? 1 / (1 / (rate * weight) + edge_of(b, axis) / 2) : 0;
}

static void reactions_and_their_flux_have_the_same_weights(void **state)
{
    svx_context *ctx = *state;
    const double rate = 0.7, dt = 1e-7;
    box b = box_wrapped(mixture((int64_t[]){9, 17, 10}, 3), 2);
    memcpy(b.spacing, (double[]){1.5, 1, 2}, sizeof b.spacing);
    b.phases = 2;
    svx_point *points = test_host(b.volume * sizeof *points);
    for (size_t v = 0; v < b.volume; v++) {
        place p = place_of(b, v);
        b.label[v] = 2 - b.label[v];
        points[v] = (svx_point){(int32_t)p.at[0], (int32_t)p.at[1], (int32_t)p.at[2]};
    }
    svx_grid *grid = box_grid(ctx, b);
    svx_transient_problem problem = {2, (double[]){1, 0}, .surface_rate = (double[]){0, rate}};
    svx_transient *transient = NULL;
    svx_transient_state now;
    svx_field *c = NULL, *flux[3];
    assert_ok(ctx, svx_field_create(grid, "c", SVX_F64, 0, &c));
    for (int axis = 0; axis < 3; axis++)
        assert_ok(ctx, svx_field_create(grid, &"zyx"[axis], SVX_F64, 0, &flux[axis]));
    assert_ok(ctx, svx_transient_create(grid, &problem, &transient));
    assert_ok(ctx, svx_transient_start(transient, (svx_quantity){.constant = 1}, c, &now));
    assert_ok(ctx, svx_transient_flux(transient, c, flux));

    double *found = test_host(b.volume * sizeof *found), reaction = 0;
    for (int axis = 0; axis < 3; axis++) {
        assert_ok(ctx, svx_field_get(flux[axis], b.volume, points, found));
        for (size_t v = 0; v < b.volume; v++) {
            double low = uptake_of(b, place_of(b, v), 2 * axis, rate);
            double high = uptake_of(b, place_of(b, v), 2 * axis + 1, rate);
            assert_true(fabs(found[v] - (high - low) / 2) < 1e-9);
            reaction += (low + high) * (1.5 * 1 * 2) / edge_of(b, axis);
        }
    }
    assert_ok(ctx, svx_transient_step(transient, dt, c, &now));
    assert_close(now.reacted, reaction * dt, 1e-6);
    svx_transient_destroy(transient);
    svx_grid_destroy(grid);
}

/* What the steps of a `conductor` hand to its link below `p`, in the library's steps of 1/90. */
static double naive_gain(box conductor, const double *a, place p, int axis)
{
    double gain = 0, own = a[index_of(conductor, p)];
    for (int nth = 0; nth < 4; nth++) {
        place step = face_beside(p, axis, nth);
        if (!is_step(conductor, step, axis)) continue;
        double other = a[index_of(conductor, moved(step, axis, -is_pore(conductor, step)))];
        int links = 0;
        for (int k = 0; k < 4; k++)
            links += pores_at(conductor, face_beside(step, axis, k), axis) == 2;
        if (other < own) gain += 2.0 / 3 / links * pow(own - other, 2) / (own + other) / own;
    }
    return round(90 * gain) / 90;
}

static equation smooth_equation(box b, const double *diffusivity, int axis)
{
    equation e = {b, .a = box_lookup(b, diffusivity)};
    e.faces[axis][0] = (svx_face){true, 1};
    e.faces[axis][1] = (svx_face){true, 0};
    for (int along = 0; along < 3; along++) e.gain[along] = test_host(b.volume * sizeof(double));
    box conductor = b;
    conductor.label = test_host(b.volume);
    for (size_t phase = 0; phase < b.phases; phase++) {
        for (size_t v = 0; v < b.volume; v++) conductor.label[v] = e.a[v] == diffusivity[phase];
        for (size_t k = 0; k < 3 * b.volume; k++) {
            int along = (int)(k % 3);
            place above = moved(place_of(b, k / 3), along, 1);
            if (pores_at(conductor, above, along) == 2)
                e.gain[along][k / 3] = naive_gain(conductor, e.a, above, along);
        }
    }
    return e;
}

/* Balls of each phase and of solid, and one cluster that touches every face. */
static box grains(const int64_t shape[3], size_t phases, uint64_t seed)
{
    box b = full_box(shape[0], shape[1], shape[2]);
    b.phases = phases;
    for (size_t label = phases; label > 1; label--)
        box_balls(b, (uint8_t)label, 3, 2.7, seed + label);
    box_balls(b, 0, 3, 2.2, seed);
    const size_t *component = box_components(b);
    const unsigned *faces = box_faces(b, component);
    for (size_t v = 0; v < b.volume; v++)
        if (b.label[v] && faces[component[v]] != 63) b.label[v] = 0;
    return b;
}

static double *naive_flux(const equation *e, const double *u, int axis)
{
    double *flux = test_host(e->box.volume * sizeof *flux);
    for (size_t v = 0; v < e->box.volume; v++)
        for (int end = 0; end < 2 && e->box.label[v]; end++) {
            int dir = 2 * axis + end;
            double link = exact_link(e, v, dir) * box_edge(e->box, axis);
            if (link > 0) flux[v] += (end - 0.5) * link * (u[v] - exact_beyond(e, u, v, dir));
        }
    return flux;
}

static svx_diffusion *diffusion_with(svx_context *ctx, svx_grid *grid, size_t phases,
                                     const double *diffusivity, svx_walls walls)
{
    svx_diffusion *diffusion = NULL;
    const svx_diffusion_problem problem = {phases, diffusivity, .walls = walls};
    assert_ok(ctx, svx_diffusion_create_for(grid, &problem, &diffusion));
    return diffusion;
}

/* A step in time keeps the steady state `u`. */
static void check_transient(svx_context *ctx, svx_grid *grid, const equation *e,
                            const double *diffusivity, int axis, const double *u)
{
    svx_transient_problem problem = {e->box.phases, diffusivity, .walls = SVX_WALLS_SMOOTH};
    memcpy(problem.faces, e->faces, sizeof e->faces);
    svx_field *c = box_field(grid, e->box, "later", NULL), *flux[3] = {0};
    flux[axis] = box_field(grid, e->box, "later flux", NULL);
    svx_transient *transient = NULL;
    svx_transient_state now;
    assert_ok(ctx, svx_transient_create(grid, &problem, &transient));
    assert_ok(ctx, svx_transient_start(
                       transient, (svx_quantity){.field = box_field(grid, e->box, "steady", u)}, c,
                       &now));
    assert_ok(ctx, svx_transient_step(transient, 10, c, &now));
    assert_ok(ctx, svx_transient_flux(transient, c, flux));
    assert_true(box_error(e->box, box_values(c, e->box), u) < 1e-6);
    assert_true(box_error(e->box, box_values(flux[axis], e->box), naive_flux(e, u, axis)) < 1e-5);
    svx_transient_destroy(transient);
}

static const double GRAINS[] = {1, 0.21, 3.1, 0.21};

static void smooth_diffusion_matches_elimination(void **state)
{
    svx_context *ctx = *state;
    const int64_t shapes[][3] = {{17, 9, 10}, {8, 16, 7}, {10, 5, 18}, {19, 8, 8}};
    for (size_t k = 0; k < 6; k++) {
        int axis = (int)(k % 3);
        box b = grains(shapes[k % 4], k < 3 ? 1 : k - 1, k);
        if (k == 2) memcpy(b.spacing, (double[]){2, 1, 1.5}, sizeof b.spacing);
        equation e = smooth_equation(b, GRAINS, axis);
        const double *u = exact_solve(&e, test_host(b.volume * sizeof(double)));
        const double *flux = naive_flux(&e, u, axis);
        double d_eff = 0, length = (double)b.shape[axis] * box_edge(b, axis);
        for (size_t v = 0; v < b.volume; v++) d_eff += flux[v] * length / (double)b.volume;

        svx_grid *grid = box_grid(ctx, b);
        svx_diffusion_extras extras = {.concentration = box_field(grid, b, "c", NULL)};
        extras.flux[axis] = box_field(grid, b, "flux", NULL);
        const svx_diffusion_result *r = NULL;
        svx_diffusion *diffusion = diffusion_with(ctx, grid, b.phases, GRAINS, SVX_WALLS_SMOOTH);
        assert_ok(ctx, svx_diffusion_solve(diffusion, axis, 1e-7, &extras, &r));
        assert_close(r->d_eff, d_eff, 1e-9);
        assert_null(r->smooth);
        assert_true(box_error(b, box_values(extras.concentration, b), u) < 1e-6);
        assert_true(box_error(b, box_values(extras.flux[axis], b), flux) < 1e-5);
        svx_diffusion_destroy(diffusion);
        check_transient(ctx, grid, &e, GRAINS, axis, u);

        /* With both, the fields are those of the first solve. */
        e.gain[0] = NULL;
        diffusion = diffusion_with(ctx, grid, b.phases, GRAINS, SVX_WALLS_BOTH);
        assert_ok(ctx, svx_diffusion_solve(diffusion, axis, 1e-7, &extras, &r));
        assert_close(r->d_eff, exact_d_eff(b, GRAINS, axis), 1e-7);
        assert_close(r->smooth->d_eff, d_eff, 1e-3);
        assert_close(r->resolution_error, 1 - r->d_eff / r->smooth->d_eff, 1e-12);
        assert_true(r->resolution_error > 2e-3);
        assert_true(box_error(b, box_values(extras.concentration, b), exact_solve(&e, u)) < 1e-6);
        svx_diffusion_destroy(diffusion);
        svx_grid_destroy(grid);
    }
}

static svx_diffusion_tensor smooth_tensor(svx_context *ctx, box b, svx_walls walls)
{
    svx_grid *grid = box_grid(ctx, box_wrapped(b, 7));
    svx_diffusion *diffusion = diffusion_with(ctx, grid, b.phases, GRAINS, walls);
    const svx_diffusion_tensor *found = NULL;
    assert_ok(ctx, svx_diffusion_solve_tensor(diffusion, 1e-9, &found));
    svx_diffusion_tensor tensor = walls == SVX_WALLS_BOTH ? *found->smooth : *found;
    svx_diffusion_destroy(diffusion);
    svx_grid_destroy(grid);
    return tensor;
}

/* A box beside its mirror images has the D_eff between its own faces. Repeating a box changes
 * nothing either, but makes its odd periods even. */
static void smooth_tensors_survive_mirroring_and_repeating(void **state)
{
    for (size_t phases = 1; phases <= 2; phases++) {
        box b = grains((int64_t[]){7, 9, 6}, phases, 4), twice = box_mirrored(b, 2);
        svx_diffusion_tensor mirrored = smooth_tensor(*state, twice, SVX_WALLS_SMOOTH);
        for (size_t v = 0; v < twice.volume; v++)
            twice.label[v] = b.label[index_of(box_wrapped(b, 7), place_of(twice, v))];
        svx_diffusion_tensor even = smooth_tensor(*state, twice, SVX_WALLS_SMOOTH);
        svx_diffusion_tensor odd = smooth_tensor(*state, b, SVX_WALLS_SMOOTH);
        svx_diffusion_tensor second = smooth_tensor(*state, b, SVX_WALLS_BOTH);
        for (int axis = 0; axis < 3; axis++) {
            equation e = smooth_equation(b, GRAINS, axis);
            const double *flux =
                naive_flux(&e, exact_solve(&e, test_host(b.volume * sizeof(double))), axis);
            double sum = 0;
            for (size_t v = 0; v < b.volume; v++) sum += flux[v];
            assert_close(mirrored.d_eff[axis][axis], sum * (double)b.shape[axis] / (double)b.volume,
                         1e-8);
            for (int other = 0; other < 3; other++) {
                assert_true(fabs(odd.d_eff[axis][other] - even.d_eff[axis][other]) < 1e-8);
                assert_true(fabs(second.d_eff[axis][other] - even.d_eff[axis][other]) < 1e-3);
            }
        }
    }
}

TEST_MAIN(TEST(smooth_diffusion_matches_elimination),
          TEST(smooth_tensors_survive_mirroring_and_repeating),
          TEST(faces_are_weighed_as_a_plain_loop_weighs_them),
          TEST(refining_leaves_the_surface_of_the_scan),
          TEST(balls_and_rods_are_right_to_about_one_per_cent),
          TEST(planes_are_right_to_one_per_cent_and_exact_along_the_axes),
          TEST(the_rim_of_a_sample_is_no_wall),
          TEST(reactions_and_their_flux_have_the_same_weights))
