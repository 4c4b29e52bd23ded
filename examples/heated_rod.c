/* The temperature along an evenly heated rod with cold ends, by finite elements. */
#include <stdio.h>

#include <sparvox/solve.h>

enum { NODES = 99 }; /* between the ends */

int main(void)
{
    svx_context *ctx;
    if (svx_context_create(&ctx) != SVX_OK) {
        fprintf(stderr, "%s\n", svx_context_message(NULL));
        return 1;
    }

    /* Element e joins nodes e - 1 and e. Any rank may bring it, and overlaps are added up. */
    svx_triplet triplets[4 * NODES];
    size_t count = 0;
    for (int e = svx_context_rank(ctx); e <= NODES; e += svx_context_ranks(ctx))
        for (int row = e - 1; row <= e; row++)
            for (int column = e - 1; column <= e; column++)
                if (row >= 0 && row < NODES && column >= 0 && column < NODES)
                    triplets[count++] = (svx_triplet){row, column, row == column ? 1 : -1};

    svx_matrix *matrix = NULL;
    svx_matrix_shape shape = {.rows = NODES, .columns = NODES};
    bool failed = svx_context_use(ctx, SVX_BACKEND_AUTO) ||
                  svx_matrix_from_triplets(ctx, shape, count, triplets, &matrix);

    size_t rows = failed ? 0 : svx_matrix_rows(matrix).count; /* this rank's */
    double *heat = NULL, *temperature = NULL, norm = 0;
    svx_solve_options options = {.tolerance = 1e-10};
    svx_solve_result result;
    failed = failed || svx_vector_create(ctx, rows, 1, &heat) ||
             svx_vector_create(ctx, rows, 0, &temperature) ||
             svx_matrix_solve(matrix, &options, heat, temperature, &result) ||
             svx_vector_norm(ctx, rows, temperature, &norm);
    if (failed)
        fprintf(stderr, "%s\n", svx_context_message(ctx));
    else if (svx_context_rank(ctx) == 0)
        printf("%s took %d iterations; the temperatures have the norm %.2f\n",
               svx_method_name(result.method), result.iterations, norm);
    svx_free(ctx, temperature);
    svx_free(ctx, heat);
    svx_matrix_destroy(matrix);
    svx_context_destroy(ctx);
    return failed;
}
