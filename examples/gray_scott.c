/* Gray and Scott's reaction and diffusion in the pores of a periodic gyroid. */
#include "gray_scott.svx.h"
#include "simulation.h"

enum { DEPTH = 44, HEIGHT = 60, WIDTH = 120 };

static int is_pore(void *user, svx_point at)
{
    (void)user;
    double turn = 2 * acos(-1), z = turn * at.z / DEPTH, y = turn * at.y / HEIGHT,
           x = 2 * turn * at.x / WIDTH;
    return sin(x) * cos(y) + sin(y) * cos(z) + sin(z) * cos(x) > -0.4;
}

static svx_grid *sown_pores(void)
{
    svx_domain domain = {.shape = {DEPTH, HEIGHT, WIDTH}, .periodic = {true, true, true}};
    svx_box all = {.end = {DEPTH, HEIGHT, WIDTH}};
    svx_grid *grid;
    svx_field *food, *feeder;
    check(svx_grid_from_function(ctx, &domain, all, 1, is_pore, NULL, &grid));
    check(svx_field_create(grid, "food", SVX_F64, 0, &food));
    check(svx_field_create(grid, "feeder", SVX_F64, 0, &feeder));
    check(SVX_RUN(grid, sow, NULL, .food = food, .feeder = feeder));
    check(svx_field_create(grid, "next food", SVX_F64, 0, &food));
    check(svx_field_create(grid, "next feeder", SVX_F64, 0, &feeder));
    return grid;
}

int main(int argc, char **argv)
{
    svx_grid *grid = start(argc, argv, 3000);
    if (!grid) grid = sown_pores();
    svx_field *food = svx_field_find(grid, "food"), *next_food = svx_field_find(grid, "next food");
    svx_field *feeder = svx_field_find(grid, "feeder"),
              *next_feeder = svx_field_find(grid, "next feeder");

    for (bool going = step < steps; going; going = carry_on(grid)) {
        svx_totals totals, *wanted = (step + 1) % 1000 == 0 || step + 1 == steps ? &totals : NULL;
        check(SVX_RUN(grid, react, wanted, .food = food, .feeder = feeder, .next_food = next_food,
                      .next_feeder = next_feeder, .feed = 0.04, .kill = 0.0635));
        check(svx_field_swap(food, next_food));
        check(svx_field_swap(feeder, next_feeder));
        if (wanted)
            SAY("step %" PRId64 ": feeder %.17g in all, %.4f at most\n", step + 1, totals.sum[0],
                totals.max);
    }
    return finish(grid, "feeder", "gray_scott.hdf");
}
