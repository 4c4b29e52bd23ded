/* The steady temperature in a plate that is heated throughout and cooled on both sides. */
#include <stdio.h>

#include <sparvox/sparvox.h>

static int everywhere(void *user, svx_point at)
{
    (void)user, (void)at;
    return 1;
}

int main(void)
{
    svx_context *ctx = NULL;
    if (svx_context_create(&ctx) != SVX_OK) {
        fprintf(stderr, "%s\n", svx_context_message(NULL));
        return 1;
    }

    /* 10.1 mm thick, and endless along y and x. */
    const svx_domain plate = {
        .shape = {101, 15, 15}, .periodic = {false, true, true}, .spacing = {1e-4, 2e-4, 2e-4}};
    const svx_face cooled = {.fixed = true, .value = 20};
    const svx_poisson_problem conduction = {.a.constant = 0.2, .faces[SVX_Z] = {cooled, cooled}};
    svx_grid *grid = NULL;
    svx_field *temperature = NULL;
    svx_poisson *poisson = NULL;
    bool failed = svx_context_use(ctx, SVX_BACKEND_AUTO) ||
                  svx_grid_from_function(ctx, &plate, (svx_box){.end = {101, 15, 15}}, 1,
                                         everywhere, NULL, &grid) ||
                  svx_field_create(grid, "temperature", SVX_F64, 20, &temperature) ||
                  svx_poisson_create(grid, &conduction, &poisson);

    for (int megawatts = 1; megawatts <= 2 && !failed; megawatts++) {
        svx_quantity heat = {.constant = 1e6 * megawatts};
        double middle = 0;
        failed = svx_poisson_solve(poisson, heat, 1e-6, temperature, NULL) ||
                 svx_field_get(temperature, 1, &(svx_point){.z = 50}, &middle);
        if (!failed && svx_context_rank(ctx) == 0)
            printf("%d MW/m^3: %.1f in the middle\n", megawatts, middle);
    }
    if (failed) fprintf(stderr, "%s\n", svx_context_message(ctx));
    svx_poisson_destroy(poisson);
    svx_grid_destroy(grid);
    svx_context_destroy(ctx);
    return failed;
}
