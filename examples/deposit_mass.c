/* Adds up the mass that lands in each cell, and then empties one cell while more arrives. */
#include <inttypes.h>
#include <stdio.h>

#include <sparvox/sparse_vector.h>

enum { DROPS = 5 };

typedef struct drops {
    uint64_t cells[DROPS];
    double masses[DROPS];
} drops;

static bool print_fails(svx_context *ctx, const svx_sparse_vector *deposit)
{
    drops host;
    size_t n = svx_sparse_vector_size(deposit);
    if (svx_copy(ctx, host.cells, svx_sparse_vector_keys(deposit), n * sizeof(uint64_t)) ||
        svx_copy(ctx, host.masses, svx_sparse_vector_field(deposit, 0), n * sizeof(double)))
        return true;
    for (size_t i = 0; i < n; i++)
        printf("%" PRIu64 ": %g%s", host.cells[i], host.masses[i], i + 1 < n ? ", " : "\n");
    return false;
}

int main(void)
{
    const svx_sparse_field mass = {.type = SVX_F64, .width = 1, .op = SVX_SUM};
    drops host = {.cells = {7, 3, 7, 5, 3}, .masses = {2, 10, 3, 4, 0.5}}, *d = NULL;

    svx_context *ctx;
    svx_sparse_vector *deposit = NULL;
    if (svx_context_create(&ctx) != SVX_OK) {
        fprintf(stderr, "%s\n", svx_context_message(NULL));
        return 1;
    }
    bool failed = svx_context_use(ctx, SVX_BACKEND_AUTO) ||
                  svx_malloc(ctx, sizeof *d, (void **)&d) || svx_copy(ctx, d, &host, sizeof *d) ||
                  svx_sparse_vector_create(ctx, 1, &mass, &deposit) ||
                  svx_sparse_vector_insert(deposit, 3, d->cells, (const void *[]){d->masses}) ||
                  svx_sparse_vector_flush(deposit) || print_fails(ctx, deposit);
    failed = failed ||
             svx_sparse_vector_insert(deposit, 2, d->cells + 3, (const void *[]){d->masses + 3}) ||
             svx_sparse_vector_remove(deposit, 1, d->cells) || svx_sparse_vector_flush(deposit) ||
             print_fails(ctx, deposit);
    if (failed) fprintf(stderr, "%s\n", svx_context_message(ctx));
    svx_sparse_vector_destroy(deposit);
    svx_free(ctx, d);
    svx_context_destroy(ctx);
    return failed;
}
