/* The area of walls: against a loop over faces, and against shapes whose area is known. */
#include <math.h>
#include <string.h>

#include <sparvox/sparvox.h>

#include "src/grid/grid.h"
#include "support/box.h"

static const double ONE[] = {1};

typedef struct place {
    int64_t at[3];
} place;

static place moved(place p, int axis, int64_t steps)
{
    p.at[axis] += steps;
    return p;
}

static place place_of(box b, size_t v)
{
    return (place){{box_coordinate(b, v, 0), box_coordinate(b, v, 1), box_coordinate(b, v, 2)}};
}

/* Past the box, an axis repeats or is mirrored. */
static bool is_pore(box b, place p)
{
    for (int axis = 0; axis < 3; axis++) {
        int64_t *at = &p.at[axis], edge = b.shape[axis];
        while (*at < 0 || *at >= edge)
            *at = b.periodic[axis] ? (*at + edge) % edge : *at < 0 ? -1 - *at : 2 * edge - 1 - *at;
    }
    return b.label[box_index(b, p.at[0], p.at[1], p.at[2])] == 1;
}

/* Of the face below `p`: 1 or -1 for the way that a wall looks, or 0. */
static int wall(box b, place p, int axis)
{
    return is_pore(b, p) - is_pore(b, moved(p, axis, -1));
}

static bool is_step(box b, place p, int axis)
{
    int way = wall(b, p, axis), one = (axis + 1) % 3, other = (axis + 2) % 3;
    for (int corner = 0; corner < 4 && way; corner++) {
        place q = moved(p, one, corner & 1 ? 1 : -1), r = moved(p, other, corner & 2 ? 1 : -1);
        place s = moved(q, other, corner & 2 ? 1 : -1);
        if (wall(b, q, axis) == way && wall(b, r, axis) == way && wall(b, s, axis) == way)
            return false;
    }
    return way;
}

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

TEST_MAIN(TEST(faces_are_weighed_as_a_plain_loop_weighs_them),
          TEST(refining_leaves_the_surface_of_the_scan),
          TEST(balls_and_rods_are_right_to_about_one_per_cent),
          TEST(planes_are_right_to_one_per_cent_and_exact_along_the_axes),
          TEST(the_rim_of_a_sample_is_no_wall),
          TEST(reactions_and_their_flux_have_the_same_weights))
