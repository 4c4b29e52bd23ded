/* A sphere that swells and shrinks as it drifts through open space, in a narrow band of voxels. */
#include "level_set.svx.h"
#include "simulation.h"

enum { RADIUS = 12, START = -40, REACH = RADIUS + (int)BAND, HALF_LIFE = 120 };

static int in_band(void *user, svx_point at)
{
    (void)user;
    return fabs(hypot(at.x - START, hypot(at.y, at.z)) - RADIUS) < BAND - 0.01;
}

static svx_grid *banded_sphere(void)
{
    svx_box around = {{-REACH, -REACH, START - REACH}, {REACH, REACH, START + REACH}};
    svx_grid *grid;
    svx_field *phi;
    check(svx_grid_from_function(ctx, &(svx_domain){0}, around, 1, in_band, NULL, &grid));
    check(svx_field_create(grid, "phi", SVX_F64, UNKNOWN, &phi));
    check(
        SVX_RUN(grid, draw_sphere, NULL, .phi = phi, .x = START, .y = 0, .z = 0, .radius = RADIUS));
    return grid;
}

static void report(svx_grid *grid, svx_field *phi)
{
    svx_totals totals;
    double imbalance;
    check(SVX_RUN(grid, survey, &totals, .phi = phi));
    check(svx_grid_imbalance(grid, NULL, &imbalance));
    const double *sum = totals.sum;
    SAY("step %" PRId64 ": centre %.2f %.2f %.2f, radius %.2f, %" PRId64
        " voxels, imbalance %.2f\n",
        step + 1, sum[0] / sum[3], sum[1] / sum[3], sum[2] / sum[3], sqrt(sum[3] / (4 * acos(-1))),
        svx_grid_size(grid), imbalance);
}

/* Three stages for the motion, and three that make phi a distance again. */
static void move(svx_grid *grid, svx_field *phi, svx_field *stages, double growth)
{
    const double blends[] = {0, 3.0 / 4, 1.0 / 3};
    svx_field *latest = svx_field_part(stages, 0), *next = svx_field_part(stages, 1);
    for (int k = 0; k < 6; k++) {
        double moves = k < 3;
        check(SVX_RUN(grid, advance, NULL, .start = phi, .phi = k % 3 ? latest : phi, .next = next,
                      .blend = blends[k % 3], .drift = {-0.1 * moves, 0.2 * moves, 0.6 * moves},
                      .growth = growth * moves, .mending = 0.5 * (1 - moves)));
        check(svx_field_swap(next, k % 3 == 2 ? phi : latest));
    }
}

int main(int argc, char **argv)
{
    svx_grid *grid = start(argc, argv, 2 * (int64_t)HALF_LIFE);
    if (!grid) grid = banded_sphere();
    svx_field *phi = svx_field_find(grid, "phi"), *stages;
    check(svx_field_create_array(grid, "stages", 2, SVX_F64, UNKNOWN, &stages));
    check(svx_field_mark_scratch(stages));

    for (bool going = step < steps; going; going = carry_on(grid)) {
        move(grid, phi, stages, step / HALF_LIFE % 2 ? -0.05 : 0.05);
        check(SVX_RUN(grid, follow, NULL, .phi = phi));
        check(svx_grid_commit(grid));
        check(svx_grid_rebalance(grid, NULL, 1.2));
        check(SVX_RUN(grid, extend, NULL, .phi = phi, .next = svx_field_part(stages, 0)));
        check(svx_field_swap(phi, svx_field_part(stages, 0)));
        if ((step + 1) % 60 == 0) report(grid, phi);
    }
    return finish(grid, "phi", "level_set.hdf");
}
