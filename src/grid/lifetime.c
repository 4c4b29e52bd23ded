/* The end of a grid's construction, and its destruction with all that it owns. */
#include "src/grid/change/change.h"
#include "src/grid/outside.h"

svx_status svx_grid_hand_over(svx_context *ctx, svx_status status, svx_grid **grid)
{
    status = svx_agree(ctx, status);
    if (*grid) svx_accumulator_release(&(*grid)->store);
    if (status == SVX_OK) return SVX_OK;
    svx_grid_destroy(*grid);
    *grid = NULL;
    return status;
}

void svx_grid_destroy(svx_grid *grid)
{
    if (!grid) return;
    while (grid->arrays) svx_field_destroy(grid->arrays);
    while (grid->fields) svx_field_destroy(grid->fields);
    svx_grid_empty_queue(grid);
    if (grid->outside) svx_arena_release(&grid->outside->memory);
    svx_grid_release_topology(grid);
    svx_arena_release(&grid->own_memory);
}
