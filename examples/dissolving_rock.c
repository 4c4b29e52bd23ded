/* Acid diffuses into a rock from one face and widens its pores. The tortuosity follows. */
#include "dissolving_rock.svx.h"
#include "simulation.h"

enum { DEPTH = 56, EDGE = 36 };

static svx_grid *fresh_rock(void)
{
    svx_grid *grid = rock(NULL, DEPTH, EDGE, 1.3);
    const char *names[] = {"acid", "uptake", "dose", "next"};
    for (int k = 0; k < 4; k++)
        check(svx_field_create(grid, names[k], SVX_F64, 0, &(svx_field *){NULL}));
    return grid;
}

/* The acid settles much faster than the walls move: -div grad acid + uptake acid = 0. */
static void settle(svx_grid *grid, svx_field *acid, svx_field *uptake)
{
    check(SVX_RUN(grid, find_walls, NULL, .uptake = uptake, .rate = 4e-4, .depth = DEPTH,
                  .edge = EDGE));
    svx_poisson_problem problem = {.a = {.constant = 1},
                                   .b = {.field = uptake},
                                   .faces[SVX_Z][0] = {.fixed = true, .value = 1}};
    svx_poisson *poisson;
    check(svx_poisson_create(grid, &problem, &poisson));
    check(svx_poisson_solve(poisson, (svx_quantity){.constant = 0}, 1e-9, acid, NULL));
    svx_poisson_destroy(poisson);
}

static void report(const svx_grid *grid)
{
    svx_diffusion *diffusion;
    const svx_diffusion_result *result;
    check(svx_diffusion_create(grid, 1, &(double){1}, &diffusion));
    check(svx_diffusion_solve(diffusion, SVX_Z, 1e-8, NULL, &result));
    SAY("step %" PRId64 ": porosity %.6f, tortuosity %.6f\n", step, result->volume_fraction,
        result->tortuosity);
    svx_diffusion_destroy(diffusion);
}

int main(int argc, char **argv)
{
    svx_grid *grid = start(argc, argv, 8);
    if (!grid) grid = fresh_rock();
    svx_field *acid = svx_field_find(grid, "acid"), *uptake = svx_field_find(grid, "uptake");
    svx_field *dose = svx_field_find(grid, "dose"), *next = svx_field_find(grid, "next");

    for (bool going = step < steps; going; going = carry_on(grid)) {
        report(grid);
        settle(grid, acid, uptake);
        check(SVX_RUN(grid, etch, NULL, .acid = acid, .dose = dose, .next = next, .time = 0.6));
        check(svx_field_swap(dose, next));
        check(svx_grid_commit(grid));
        check(svx_grid_rebalance(grid, NULL, 1.1));
    }
    report(grid);
    settle(grid, acid, uptake);
    return finish(grid, "acid", "dissolving_rock.hdf");
}
