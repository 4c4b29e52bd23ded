/* Flow along z through the pores of a scan, where it is 0, by the lattice Boltzmann method. The
 * scan is named third on the command line. Without one, the pores lie between random spheres. */
#include "lattice_boltzmann.svx.h"
#include "simulation.h"

enum { STEPS_AT_ONCE = 100 };
static const double viscosity = 1.0 / 6, force = 1e-6;

static svx_grid *pores_at_rest(const char *scan)
{
    if (!scan)
        check(svx_spheres_write(ctx, &(svx_spheres){{48, 24, 32}, 0.45, 5, 1}, "spheres.tif"));
    /* Beside its mirror images, a scan joins up across the faces of a periodic box. */
    svx_selection pores = {1, &(svx_value_range){0, 0}, .mirror = 2,
                           .periodic = {true, true, true}};
    svx_grid *grid = read_scan(scan ? scan : "spheres.tif", &pores);
    svx_field *f, *speed;
    check(svx_field_create_array(grid, "f", Q, SVX_F64, 0, &f));
    check(svx_field_create(grid, "speed", SVX_F64, 0, &speed));
    return grid;
}

int main(int argc, char **argv)
{
    svx_grid *grid = start(argc, argv, 1000);
    if (!grid) grid = pores_at_rest(argc > 3 ? argv[3] : NULL);
    svx_field *f = svx_field_find(grid, "f"), *next;
    check(svx_field_create_array(grid, "next", Q, SVX_F64, 0, &next));
    check(svx_field_mark_scratch(next));

    /* With these two rates, a flat wall lies exactly halfway between voxels at any viscosity. */
    double even_rate = 1 / (3 * viscosity + 0.5), odd_rate = 1 / (1 / (16 * viscosity) + 0.5);
    svx_steps *flow;
    check(svx_steps_create(grid, &flow));
    check(SVX_ADD_RUN(flow, collide, NULL, .f = f, .next = next, .even_rate = even_rate,
                      .odd_rate = odd_rate, .force = force));
    check(svx_steps_add_swap(flow, f, next));
    for (bool going = step < steps; going; going = carry_on(grid)) {
        int64_t count = steps - step < STEPS_AT_ONCE ? steps - step : STEPS_AT_ONCE;
        check(svx_steps_run(flow, step, count));
        step += count - 1; /* carry_on counts the last */
    }
    svx_steps_destroy(flow);

    svx_totals totals;
    check(SVX_RUN(grid, observe, &totals, .f = f, .speed = svx_field_find(grid, "speed"),
                  .force = force));
    const int64_t *shape = svx_grid_domain(grid)->shape;
    SAY("step %" PRId64 ": permeability %.9f voxels squared\n", step,
        viscosity / force * totals.sum[0] / (double)(shape[0] * shape[1] * shape[2]));
    return finish(grid, "f", "lattice_boltzmann.hdf");
}
