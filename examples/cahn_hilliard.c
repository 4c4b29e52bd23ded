/* Two liquids unmix in the pores of a rock: dc/dt = L mu, where mu = c^3 - c - kappa L c and L is
 * the Laplacian. Each step solves (1 - dt L (S - kappa L)) change = dt L mu. That is implicit in
 * the fourth-order term, and S is large enough that the energy falls for any dt. */
#include "cahn_hilliard.svx.h"
#include "simulation.h"

static const double KAPPA = 2, S = 1.5, DT = 20;

typedef struct stepper {
    svx_grid *grid;
    svx_field *mu;
    svx_poisson_cycle *cycle;
} stepper;

static svx_status multiply(void *user, svx_field *in, svx_field *out)
{
    const stepper *s = user;
    check(SVX_RUN(s->grid, combine, NULL, .base = in, .u = in, .out = s->mu, .weight = S,
                  .rate = -KAPPA));
    return SVX_RUN(s->grid, combine, NULL, .base = in, .u = s->mu, .out = out, .weight = 1,
                   .rate = -DT);
}

/* The operator is close to the square of 1 - sqrt(dt kappa) L, which the cycle inverts. */
static svx_status precondition(void *user, svx_field *in, svx_field *out)
{
    const stepper *s = user;
    check(svx_poisson_cycle_apply(s->cycle, in, out));
    return svx_poisson_cycle_apply(s->cycle, out, out);
}

static svx_grid *mixed(svx_grid *grid)
{
    svx_field *c;
    check(svx_field_create(grid, "c", SVX_F64, 0, &c));
    check(SVX_RUN(grid, mix, NULL, .c = c));
    return grid;
}

int main(int argc, char **argv)
{
    svx_grid *grid = start(argc, argv, 100);
    if (!grid) grid = mixed(rock(argc > 3 ? argv[3] : NULL, 96, 32, -0.5));
    svx_field *c = svx_field_find(grid, "c"), *rhs = scratch(grid, "rhs"),
              *change = scratch(grid, "change");
    stepper s = {grid, .mu = scratch(grid, "mu")};
    svx_poisson_problem root = {.a.constant = sqrt(DT * KAPPA), .b.constant = 1};
    check(svx_poisson_cycle_create(grid, &root, &s.cycle));
    const svx_field_operator a = {multiply, precondition, .user = &s};
    const svx_solve_options options = {.method = SVX_METHOD_CG, .tolerance = 1e-6};

    for (bool going = step < steps; going; going = carry_on(grid)) {
        svx_totals totals;
        svx_solve_result solved;
        check(SVX_RUN(grid, find_potential, &totals, .c = c, .mu = s.mu, .kappa = KAPPA));
        check(SVX_RUN(grid, combine, NULL, .base = c, .u = s.mu, .out = rhs, .weight = 0,
                      .rate = DT));
        check(svx_field_operator_solve(&a, &options, rhs, change, &solved));
        check(SVX_RUN(grid, advance, NULL, .c = c, .change = change));
        SAY("step %" PRId64 ": energy %.6f, mean %.6f, %d iterations\n", step, totals.sum[0],
            totals.sum[1] / (double)svx_grid_size(grid), solved.iterations);
    }
    svx_poisson_cycle_destroy(s.cycle);
    return finish(grid, "c", "cahn_hilliard.hdf");
}
