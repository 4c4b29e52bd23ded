/* Prints the back end that it found, and the variance after 12 steps of a walk. */
#include <stdio.h>
#include <stdlib.h>

#include <sparvox/sparvox.h>

#include "walk.svx.h"

static svx_context *ctx;

/* A name from inside the library, which must not clash. */
void svx_agree(svx_status status);
void svx_agree(svx_status status)
{
    if (status == SVX_OK) return;
    fprintf(stderr, "%s\n", svx_context_message(ctx));
    exit(1);
}

int main(void)
{
    const svx_point middle = {0, 0, 20};
    const double one = 1;
    svx_grid *grid;
    svx_field *u, *next;
    svx_totals totals;
    if (svx_context_create(&ctx) != SVX_OK) return 1;
    svx_agree(svx_context_use(ctx, SVX_BACKEND_AUTO));
    svx_agree(svx_grid_from_points(ctx, &(svx_domain){.shape = {2, 2, 41}}, 1, &middle, &grid));
    svx_agree(svx_field_create(grid, "u", SVX_F64, 0, &u));
    svx_agree(svx_field_create(grid, "next", SVX_F64, 0, &next));
    svx_agree(svx_field_set(u, 1, &middle, &one));
    for (int step = 0; step < 12; step++) {
        svx_agree(svx_grid_dilate(grid, SVX_STAR));
        svx_agree(SVX_RUN(grid, walk, &totals, .u = u, .next = next, .rate = 0.25, .middle = 20));
        svx_agree(svx_field_swap(u, next));
    }
    if (svx_context_rank(ctx) == 0)
        printf("%s %.12g\n", svx_context_backend(ctx) == SVX_BACKEND_CUDA ? "cuda" : "cpu",
               totals.sum[0]);
    svx_grid_destroy(grid);
    svx_context_destroy(ctx);
    return 0;
}
