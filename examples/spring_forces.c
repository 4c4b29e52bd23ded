/* Assembles the stiffness matrix of a chain of springs, and finds the forces that hold it
 * stretched.
 */
#include <stdio.h>

#include <sparvox/local_matrix.h>

enum { SPRINGS = 3, NODES = SPRINGS + 1, TRIPLETS = 4 * SPRINGS };

typedef struct chain {
    uint32_t rows[TRIPLETS], columns[TRIPLETS];
    double values[TRIPLETS], displacement[NODES], force[NODES];
} chain;

int main(void)
{
    /* Each spring adds a 2 x 2 block. Where blocks overlap, the matrix holds their sum. */
    const double stiffness[SPRINGS] = {1, 2, 4};
    chain host = {.displacement = {0, 4, 6, 7}}, *c = NULL;
    for (uint32_t k = 0; k < TRIPLETS; k++) {
        uint32_t spring = k / 4, row = spring + k / 2 % 2, column = spring + k % 2;
        host.rows[k] = row;
        host.columns[k] = column;
        host.values[k] = row == column ? stiffness[spring] : -stiffness[spring];
    }

    svx_context *ctx;
    svx_local_matrix *matrix = NULL;
    svx_local_shape shape = {.rows = NODES, .columns = NODES, .type = SVX_F64};
    if (svx_context_create(&ctx) != SVX_OK) {
        fprintf(stderr, "%s\n", svx_context_message(NULL));
        return 1;
    }
    bool failed = svx_context_use(ctx, SVX_BACKEND_AUTO) ||
                  svx_malloc(ctx, sizeof *c, (void **)&c) || svx_copy(ctx, c, &host, sizeof *c) ||
                  svx_local_matrix_from_triplets(ctx, shape, TRIPLETS, c->rows, c->columns,
                                                 c->values, &matrix) ||
                  svx_local_matrix_multiply(matrix, c->displacement, c->force) ||
                  svx_copy(ctx, &host, c, sizeof *c);
    if (failed)
        fprintf(stderr, "%s\n", svx_context_message(ctx));
    else
        printf("forces: %g %g %g %g\n", host.force[0], host.force[1], host.force[2], host.force[3]);
    svx_local_matrix_destroy(matrix);
    svx_free(ctx, c);
    svx_context_destroy(ctx);
    return failed;
}
