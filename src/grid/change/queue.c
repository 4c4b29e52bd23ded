/* Queueing inserts and removals until the next commit. */
#include <inttypes.h>
#include <string.h>

#include "kernels/grid/masks_kernels.h"
#include "src/grid/change/change.h"

static svx_status reserve(svx_grid *grid, svx_point_list *list, size_t more)
{
    if (more <= list->capacity - list->count) return SVX_OK;
    SVX_SCRATCH(fresh, grid->ctx);
    size_t capacity = more > list->count ? more : list->count;
    capacity += svx_min_size(list->count, SIZE_MAX - capacity);
    svx_point *points = SVX_NEW_HOST(&fresh, svx_point, capacity);
    SVX_TRY(fresh.status);
    if (list->count > 0) memcpy(points, list->points, list->count * sizeof *points);
    svx_arena_drop(&grid->own_memory, list->points);
    svx_arena_absorb(&grid->own_memory, &fresh);
    *list = (svx_point_list){list->count, capacity, points};
    return SVX_OK;
}

/* The list grows only after every rank has checked its points, so a failure queues none. */
static svx_status enqueue(svx_grid *grid, svx_point_list *list, size_t n, const svx_point *points)
{
    svx_status status = reserve(grid, list, n);
    if (status == SVX_OK && n > 0)
        status = svx_points_bring_inside(grid->ctx, &grid->domain, n, points,
                                         list->points + list->count);
    SVX_TRY(svx_agree(grid->ctx, status));
    list->count += n;
    return SVX_OK;
}

svx_status svx_grid_insert(svx_grid *grid, size_t n, const svx_point *points)
{
    return enqueue(grid, &grid->queue.to_insert, n, points);
}

svx_status svx_grid_remove(svx_grid *grid, size_t n, const svx_point *points)
{
    return enqueue(grid, &grid->queue.to_remove, n, points);
}

svx_status svx_grid_limit_inserts(svx_grid *grid, int64_t most)
{
    SVX_TRY(svx_require_same(grid->ctx, most, "the ranks differ in the limit on inserts"));
    SVX_REQUIRE(grid->ctx, most >= 0,
                "the limit on inserts must not be negative, as %" PRId64 " is", most);
    grid->most_inserts = most;
    return SVX_OK;
}

void svx_grid_drop_requests(svx_grid *grid)
{
    svx_arena_drop(&grid->memory, grid->requests);
    grid->requests = NULL;
}

void svx_grid_empty_queue(svx_grid *grid)
{
    svx_grid_drop_requests(grid);
    svx_accumulator_release(&grid->queue.inserts);
    svx_accumulator_release(&grid->queue.removals);
    svx_arena_drop(&grid->own_memory, grid->queue.to_insert.points);
    svx_arena_drop(&grid->own_memory, grid->queue.to_remove.points);
    grid->queue = (svx_change_queue){0};
}

svx_status svx_grid_mark_inserts(svx_grid *grid, uint64_t *masks)
{
    return svx_masks_reach(grid, (svx_reach){.requests = grid->requests}, masks,
                           &grid->queue.inserts, &grid->queue.escaped);
}

/* After a failure the queue may hold some of the requests as well, which does no harm. */
svx_status svx_grid_queue_requests(svx_grid *grid)
{
    if (!grid->requests) return SVX_OK;
    SVX_SCRATCH(scratch, grid->ctx);
    size_t words = svx_grid_owned_words(grid);
    uint64_t *masks = SVX_NEW(&scratch, uint64_t, words);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(grid->ctx, take_removals, words, grid->requests, masks);
    SVX_TRY(svx_masks_accumulate(grid, masks, &grid->queue.removals));
    svx_fill(grid->ctx, masks, 0, words * sizeof *masks);
    SVX_TRY(svx_grid_mark_inserts(grid, masks));
    SVX_TRY(svx_masks_accumulate(grid, masks, &grid->queue.inserts));
    svx_grid_drop_requests(grid);
    return SVX_OK;
}
