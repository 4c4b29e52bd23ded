/* Stokes flow carries a tracer through a rock. Each step injects a twentieth of the pores' volume,
 * and prints a point of the breakthrough curve. */
#include "simulation.h"
#include "tracer.svx.h"

static const double PORE_VOLUMES_A_STEP = 0.05;

/* The velocities are saved with the tracer, so a restart does not solve for them again. */
static svx_grid *with_flow(svx_grid *grid)
{
    svx_permeability_extras extras = {0};
    svx_permeability *permeability;
    const svx_permeability_result *result;
    check(svx_face_field_create(grid, "u", SVX_F64, 0, &extras.face_velocity));
    check(svx_permeability_create(grid, &permeability));
    check(svx_permeability_solve(permeability, SVX_Z, 1e-4, &extras, &result));
    svx_permeability_destroy(permeability);
    check(svx_field_create(grid, "tracer", SVX_F64, 0, &(svx_field *){NULL}));
    return grid;
}

int main(int argc, char **argv)
{
    svx_grid *grid = start(argc, argv, 40);
    if (!grid) grid = with_flow(rock(argc > 3 ? argv[3] : NULL, 96, 40, 0));
    svx_field *u = svx_field_find(grid, "u"), *c = svx_field_find(grid, "tracer");
    svx_field *next = scratch(grid, "next");

    /* No voxel may lose more in a substep than it holds. */
    svx_totals flow, totals;
    check(SVX_RUN(grid, gauge, &flow, .u = u));
    if (flow.sum[0] == 0) {
        if (svx_context_rank(ctx) == 0) fprintf(stderr, "no pores join the two ends of z\n");
        svx_context_destroy(ctx);
        return 1;
    }
    double time = PORE_VOLUMES_A_STEP * (double)svx_grid_size(grid) / flow.sum[0];
    int64_t substeps = (int64_t)(time * flow.max) + 1;
    svx_steps *substep;
    check(svx_steps_create(grid, &substep));
    check(SVX_ADD_RUN(substep, carry, NULL, .c = c, .u = u, .next = next,
                      .dt = time / (double)substeps));
    check(svx_steps_add_swap(substep, c, next));

    for (bool going = step < steps; going; going = carry_on(grid)) {
        check(svx_steps_run(substep, 0, substeps));
        check(SVX_RUN(grid, sample, &totals, .c = c, .u = u));
        SAY("%.2f pore volumes: %.6f at the outlet, all from %.1e to 1%+.1e\n",
            PORE_VOLUMES_A_STEP * (double)(step + 1), totals.sum[0] / flow.sum[0], totals.min,
            totals.max - 1);
    }
    svx_steps_destroy(substep);
    return finish(grid, "tracer", "tracer.hdf");
}
