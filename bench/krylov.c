/* What an iteration of each Krylov method costs, for the seven-point Laplacian on a cube.
 * Usage: bench_krylov [EDGE] */
#include <stdio.h>
#include <stdlib.h>

#include <sparvox/solve.h>

#include "core/context.h"

enum { ITERATIONS = 30, PRODUCTS = 20 };

static int everywhere(void *user, svx_point at)
{
    (void)user, (void)at;
    return 1;
}

static svx_status make_laplacian(svx_context *ctx, int64_t edge, svx_matrix **out)
{
    const svx_stencil_term terms[] = {{.weight = 6},
                                      {{-1, 0, 0}, .weight = -1},
                                      {{1, 0, 0}, .weight = -1},
                                      {{0, -1, 0}, .weight = -1},
                                      {{0, 1, 0}, .weight = -1},
                                      {{0, 0, -1}, .weight = -1},
                                      {{0, 0, 1}, .weight = -1}};
    svx_domain domain = {.shape = {edge, edge, edge}};
    svx_grid *grid = NULL;
    SVX_TRY(svx_grid_from_function(ctx, &domain, (svx_box){.end = {edge, edge, edge}}, 1,
                                   everywhere, NULL, &grid));
    svx_status status = svx_matrix_from_stencil(grid, 7, terms, out);
    svx_grid_destroy(grid);
    return status;
}

/* A tolerance that cannot be met makes it take all its iterations. */
static svx_status time_solve(svx_context *ctx, const svx_matrix *matrix, svx_solve_options options,
                             const double *b, double *x, double *seconds)
{
    svx_solve_result result;
    svx_fill(ctx, x, 0, svx_matrix_rows(matrix).count * sizeof *x);
    SVX_TRY(svx_synchronize(ctx));
    double began = svx_now();
    svx_status status = svx_matrix_solve(matrix, &options, b, x, &result);
    *seconds = svx_now() - began;
    return result.iterations == options.max_iterations ? SVX_OK : status;
}

static svx_status measure(svx_context *ctx, const svx_matrix *matrix)
{
    svx_range rows = svx_matrix_rows(matrix);
    double *b = NULL, *x = NULL, began = 0; /* the context frees the vectors */
    SVX_TRY(svx_vector_create(ctx, rows.count, 1, &b));
    SVX_TRY(svx_vector_create(ctx, rows.count, 0, &x));
    for (int round = -1; round < PRODUCTS; round++) {
        SVX_TRY(svx_matrix_multiply(matrix, b, x));
        SVX_TRY(svx_synchronize(ctx));
        if (round < 0) began = svx_now();
    }
    double product = (svx_now() - began) / PRODUCTS;
    if (ctx->rank == 0)
        printf("%s, %lld rows; milliseconds an iteration\n%-10s%9.3f\n", svx_context_device(ctx),
               (long long)rows.total, "product", 1e3 * product);

    /* The first solve warms up, and the difference of the others leaves out the set-up. */
    for (svx_method method = SVX_METHOD_CG; method <= SVX_METHOD_GMRES; method++) {
        double seconds[3];
        for (int k = 0; k < 3; k++) {
            svx_solve_options options = {method, 1e-300, k == 2 ? 2 * ITERATIONS : ITERATIONS,
                                         .restart = ITERATIONS};
            SVX_TRY(time_solve(ctx, matrix, options, b, x, &seconds[k]));
        }
        double each = (seconds[2] - seconds[1]) / ITERATIONS;
        double products = method == SVX_METHOD_BICGSTAB ? 2 * product : product;
        if (ctx->rank == 0)
            printf("%-10s%9.3f, of which %.3f besides products\n", svx_method_name(method),
                   1e3 * each, 1e3 * (each - products));
    }
    return SVX_OK;
}

int main(int argc, char **argv)
{
    svx_context *ctx;
    svx_matrix *matrix = NULL;
    if (svx_context_create(&ctx) != SVX_OK) return 1;
    bool failed = svx_context_use(ctx, SVX_BACKEND_AUTO) ||
                  make_laplacian(ctx, argc > 1 ? strtol(argv[1], NULL, 10) : 128, &matrix) ||
                  measure(ctx, matrix);
    if (failed) fprintf(stderr, "%s\n", svx_context_message(ctx));
    svx_matrix_destroy(matrix);
    svx_context_destroy(ctx);
    return failed;
}
