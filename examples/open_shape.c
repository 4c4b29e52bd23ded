/* Cuts the thin bar of a dumbbell by an erosion and a dilation, and counts the parts. */
#include <inttypes.h>
#include <stdio.h>

#include <sparvox/topology.h>

/* Two cubes of edge 10, and a bar of 2 x 2 x 10 between them. */
static int dumbbell(void *user, svx_point at)
{
    (void)user;
    return at.x < -5 || at.x >= 5 || ((at.z == 4 || at.z == 5) && (at.y == 4 || at.y == 5));
}

static svx_status describe(svx_context *ctx, const svx_grid *grid, svx_field *part)
{
    int64_t parts = 0;
    svx_status status = svx_field_label_components(part, &parts);
    if (status == SVX_OK && svx_context_rank(ctx) == 0)
        printf("voxels: %" PRId64 ", parts: %" PRId64 "\n", svx_grid_size(grid), parts);
    return status;
}

int main(void)
{
    svx_context *ctx;
    if (svx_context_create(&ctx) != SVX_OK) {
        fprintf(stderr, "%s\n", svx_context_message(NULL));
        return 1;
    }
    svx_domain open_space = {.shape = {0, 0, 0}};
    svx_box box = {.begin = {0, 0, -15}, .end = {10, 10, 15}};
    svx_grid *grid = NULL;
    svx_field *part = NULL;
    bool failed = svx_context_use(ctx, SVX_BACKEND_AUTO) ||
                  svx_grid_from_function(ctx, &open_space, box, 1, dumbbell, NULL, &grid) ||
                  svx_field_create(grid, "part", SVX_I32, 0, &part) || describe(ctx, grid, part) ||
                  svx_grid_erode(grid, SVX_BOX) || svx_grid_dilate(grid, SVX_BOX) ||
                  describe(ctx, grid, part);
    if (failed && svx_context_rank(ctx) == 0) fprintf(stderr, "%s\n", svx_context_message(ctx));
    svx_grid_destroy(grid);
    svx_context_destroy(ctx);
    return failed;
}
