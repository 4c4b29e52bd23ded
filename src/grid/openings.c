/* A squared distance is a sum over the axes, and along each the square of n steps is the sum of the
 * first n odd numbers. So it is found in passes, each of which goes up to eight steps further along
 * one axis, and needs only the blocks that share a face. The way from a voxel to its nearest wall
 * stays within the set, and so does that from a ball's centre to any of its voxels. Absent blocks
 * therefore need no tiles. An opening works only on the blocks that its balls have reached. */
#include "src/grid/openings.h"

#include <sparvox/scan.h>

#include "mpi/collective.h"
#include "mpi/renumber.h"
#include "src/grid/outside.h"

/* Beyond this, the root of a float may round up to a whole number. */
enum { LARGEST_RADIUS = 2040 };

static size_t absent_block(const svx_openings *o)
{
    return svx_exchange_size(&o->grid->halo);
}

static svx_status plan_halo(svx_arena *arena, svx_openings *o)
{
    const svx_grid *grid = o->grid;
    svx_context *ctx = grid->ctx;
    size_t blocks = absent_block(o);
    o->halo = svx_exchange_whole(ctx, blocks * SVX_TILE_ROWS);
    if (ctx->ranks == 1) return SVX_OK;
    if (blocks >= UINT32_MAX / SVX_TILE_ROWS)
        return svx_fail(ctx, SVX_ERR_LIMIT, "a rank has too many blocks for sizes; use more ranks");
    uint32_t *first = SVX_NEW(arena, uint32_t, blocks + 2);
    SVX_TRY(arena->status);
    SVX_LAUNCH(ctx, number_tile_rows, blocks + 2, first);
    o->halo.owned = grid->halo.owned * SVX_TILE_ROWS;
    SVX_TRY(svx_exchange_number(arena, &o->halo));
    return svx_exchange_route_runs(arena, &grid->halo, first, sizeof(svx_tile_row), &o->halo);
}

static svx_status allocate(svx_arena *arena, svx_openings *o)
{
    const svx_grid *grid = o->grid;
    size_t absent = absent_block(o);
    o->distances = SVX_NEW(arena, uint16_t, svx_grid_owned(grid));
    o->largest = SVX_NEW_ZEROS(arena, uint16_t, svx_grid_owned_words(grid));
    o->is_listed = SVX_NEW(arena, uint8_t, grid->halo.owned);
    o->list = SVX_NEW(arena, uint32_t, grid->halo.owned);
    for (int k = 0; k < 2; k++) {
        svx_tile_row *rows = SVX_NEW(arena, svx_tile_row, (absent + 2) * SVX_TILE_ROWS);
        o->tiles[k] = (svx_tiles){rows, SVX_NEW_ZEROS(arena, uint32_t, absent + 1)};
        SVX_TRY(arena->status);
        rows += absent * SVX_TILE_ROWS;
        SVX_LAUNCH(grid->ctx, fill_tile_rows, SVX_TILE_ROWS, 0, rows);
        SVX_LAUNCH(grid->ctx, fill_tile_rows, SVX_TILE_ROWS, SVX_FAR, rows + SVX_TILE_ROWS);
    }
    return plan_halo(arena, o);
}

/* For values that have gone up to `gone` steps along the axis already. */
static svx_distance_pass plan_pass(const svx_openings *o, int axis, int gone, int steps)
{
    svx_distance_pass pass = {o->grid->blocks,     absent_block(o),   o->masks,
                              .from = o->tiles[0], .to = o->tiles[1], .steps = steps};
    for (int j = 1; j <= steps; j++) pass.cost[j] = (float)(o->weight[axis] * j * (2 * gone + j));
    return pass;
}

static svx_status run_pass(svx_openings *o, int axis, size_t blocks, svx_distance_pass pass)
{
    svx_context *ctx = o->grid->ctx;
    size_t rows = blocks * SVX_TILE_ROWS;
    SVX_TRY(svx_poll(ctx));
    SVX_TRY(svx_exchange_fill(&o->halo, sizeof(svx_tile_row), pass.from.rows));
    if (axis == SVX_Z) SVX_LAUNCH(ctx, pass_along_z, rows, pass);
    if (axis == SVX_Y) SVX_LAUNCH(ctx, pass_along_y, rows, pass);
    if (axis == SVX_X) SVX_LAUNCH(ctx, pass_along_x, rows, pass);
    svx_tiles older = o->tiles[0];
    o->tiles[0] = o->tiles[1];
    o->tiles[1] = older;
    return SVX_OK;
}

static svx_status find_distances(svx_openings *o)
{
    const svx_grid *grid = o->grid;
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_sums *sums = SVX_NEW(&scratch, svx_sums, 1);
    uint32_t *on_backend = SVX_NEW_ZEROS(&scratch, uint32_t, 1), of_rank = 0;
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, seed_walls, grid->halo.owned * SVX_TILE_ROWS, grid->blocks, o->masks,
               o->tiles[0].rows);
    double unsettled = 1;
    for (int gone = 0; unsettled > 0; gone += SVX_BLOCK_EDGE) {
        if (gone >= LARGEST_RADIUS)
            return svx_fail(ctx, SVX_ERR_LIMIT, "sizes go up to a radius of %d voxels only",
                            LARGEST_RADIUS);
        for (int axis = 0; axis < 3; axis++) {
            svx_distance_pass pass = plan_pass(o, axis, gone, SVX_BLOCK_EDGE);
            pass.from.is_live = pass.to.is_live = NULL;
            pass.settled = (float)(gone * gone);
            SVX_TRY(run_pass(o, axis, grid->halo.owned, pass));
        }
        int reach = gone + SVX_BLOCK_EDGE;
        SVX_LAUNCH(ctx, take_distances, svx_grid_owned_words(grid), sums, grid->voxels.view,
                   o->masks, o->tiles[0].rows, (float)(reach * reach), o->distances, o->largest,
                   on_backend);
        SVX_TRY(svx_copy(ctx, &unsettled, sums, sizeof unsettled));
        SVX_TRY(svx_all_reduce(ctx, SVX_MAX, SVX_F64, 1, &unsettled));
    }
    SVX_TRY(svx_copy(ctx, &of_rank, on_backend, sizeof of_rank));
    int64_t largest = of_rank;
    SVX_TRY(svx_all_reduce(ctx, SVX_MAX, SVX_I64, 1, &largest));
    o->largest_radius = (int)largest;
    return SVX_OK;
}

svx_status svx_openings_create(svx_arena *arena, const svx_grid *grid, const uint64_t *masks,
                               double voxels, svx_openings *out)
{
    const double *edge = grid->domain.spacing;
    double shortest = fmin(edge[0], fmin(edge[1], edge[2]));
    *out = (svx_openings){grid, masks, .unit = shortest > 0 ? shortest : 1};
    for (int axis = 0; axis < 3; axis++) {
        SVX_REQUIRE(grid->ctx, grid->domain.shape[axis] > 0 && !grid->domain.periodic[axis],
                    "sizes need a box with a shape and no periodic axis");
        out->weight[axis] = shortest > 0 ? pow(edge[axis] / shortest, 2) : 1;
    }
    if (voxels == 0 || voxels == svx_box_voxels(grid)) return SVX_OK;
    SVX_TRY(allocate(arena, out));
    return find_distances(out);
}

void svx_openings_centres(const svx_openings *o, int radius, uint64_t *centres)
{
    SVX_LAUNCH(o->grid->ctx, choose_centres, svx_grid_owned_words(o->grid), o->grid->voxels.view,
               o->masks, o->distances, o->largest, radius, centres);
}

static svx_status spread_along(svx_openings *o, int axis, float limit)
{
    const svx_grid *grid = o->grid;
    svx_context *ctx = grid->ctx;
    int reach = 0;
    while (reach + 1 < grid->domain.shape[axis] &&
           (float)(o->weight[axis] * (reach + 1) * (reach + 1)) < limit)
        reach++;
    for (int gone = 0; gone < reach; gone += SVX_BLOCK_EDGE) {
        size_t count = 0;
        svx_distance_pass pass = plan_pass(o, axis, gone, (int)fmin(reach - gone, SVX_BLOCK_EDGE));
        pass.list = o->list;
        pass.limit = limit;
        SVX_TRY(svx_exchange_fill(&grid->halo, sizeof(uint32_t), pass.from.is_live));
        SVX_LAUNCH(ctx, mark_reached_tiles, grid->halo.owned, grid->blocks, axis, pass.from.is_live,
                   o->is_listed, pass.to.is_live);
        SVX_TRY(svx_compact_indices(ctx, grid->halo.owned, o->is_listed, o->list, &count));
        SVX_TRY(run_pass(o, axis, count, pass));
    }
    return SVX_OK;
}

svx_status svx_openings_cover(svx_openings *o, int radius, const uint64_t *centres,
                              uint64_t *covered)
{
    const svx_grid *grid = o->grid;
    svx_context *ctx = grid->ctx;
    size_t count = 0;
    float limit = (float)(radius * radius);
    SVX_LAUNCH(ctx, mark_seeded_tiles, grid->halo.owned, centres, o->is_listed,
               o->tiles[0].is_live);
    SVX_TRY(svx_compact_indices(ctx, grid->halo.owned, o->is_listed, o->list, &count));
    SVX_LAUNCH(ctx, seed_centres, count * SVX_TILE_ROWS, o->list, centres, o->tiles[0].rows);
    /* A pass along x costs most, so it comes while the fewest tiles are live. */
    for (int axis = SVX_X; axis >= 0; axis--) SVX_TRY(spread_along(o, axis, limit));
    SVX_LAUNCH(ctx, cover_voxels, svx_grid_owned_words(grid), o->tiles[0], o->masks, limit,
               covered);
    return SVX_OK;
}
