#include "src/grid/launch/wide_ghosts.h"

#include "kernels/grid/grid_kernels.h"
#include "kernels/grid/links/wide_ghosts_kernels.h"
#include "mpi/ids.h"
#include "src/containers/offsets.h"

enum { MASK_BYTES = SVX_BLOCK_WORDS * sizeof(uint64_t) };

/* Lists the keys of the foreign blocks. `offsets` tell which owned blocks have any in reach. */
static svx_status list_keys(svx_arena *arena, const svx_grid *grid, int reach, uint32_t *offsets,
                            svx_id_set *out)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t owned = grid->halo.owned, count = 0;
    uint64_t low = (uint64_t)grid->splitters[ctx->rank],
             high = (uint64_t)grid->splitters[ctx->rank + 1];
    SVX_LAUNCH(ctx, name_blocks_in_reach, owned, grid->blocks, reach, low, high, offsets, NULL);
    SVX_TRY(svx_counts_to_offsets(ctx, owned, offsets, &count));
    uint64_t *keys = SVX_NEW(&scratch, uint64_t, count);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, name_blocks_in_reach, owned, grid->blocks, reach, low, high, offsets, keys);
    return svx_ids_distinct(arena, count, (const int64_t *)keys, out);
}

/* A plan whose ghosts are the foreign blocks, whether or not they exist. */
static svx_status plan_blocks(svx_arena *arena, const svx_grid *grid, svx_id_set keys,
                              svx_exchange *plan)
{
    svx_parcels ours, theirs;
    uint64_t *asked = NULL;
    *plan = svx_exchange_whole(grid->ctx, grid->halo.owned);
    SVX_TRY(svx_ids_announce(arena, grid->splitters, keys.count, keys.ids, &ours, &theirs));
    SVX_TRY(svx_exchange_route(arena, ours.firsts, theirs.firsts, MASK_BYTES, plan));
    SVX_TRY(SVX_UPLOAD(arena, theirs.items, plan->sent, &asked));
    SVX_LAUNCH(grid->ctx, find_asked_blocks, plan->sent, asked, grid->blocks.keys, grid->halo.owned,
               (uint32_t)svx_exchange_size(&grid->halo), plan->sent_index);
    return SVX_OK;
}

static void mark_places(const svx_grid *grid, int reach, svx_surroundings near,
                        const uint32_t *offsets, uint64_t *reached)
{
    int radius = svx_radius_of(reach);
    for (int dz = -radius; dz <= radius; dz++)
        for (int dy = -radius; dy <= radius; dy++)
            for (int dx = -radius; dx <= radius; dx++)
                if (svx_reaches(reach, dz, dy, dx))
                    SVX_LAUNCH(grid->ctx, mark_reached, svx_grid_owned_words(grid), near, offsets,
                               grid->voxels.view.masks, {dz, dy, dx}, reached);
}

static svx_status number_places(svx_arena *arena, size_t blocks, const uint64_t *masks,
                                svx_numbering_view *out)
{
    size_t words = blocks * SVX_BLOCK_WORDS, count = 0;
    uint32_t *offsets = SVX_NEW(arena, uint32_t, words + 1);
    SVX_TRY(arena->status);
    SVX_LAUNCH(arena->ctx, count_voxels, words, (uint64_t *)masks, words, 0, NULL, offsets);
    *out = (svx_numbering_view){masks, offsets};
    return svx_counts_to_offsets(arena->ctx, words, offsets, &count);
}

/* Each rank tells the owners which places it reaches, and they answer which of those are active. */
svx_status svx_wide_ghosts_find(svx_arena *arena, svx_arena *scratch, const svx_grid *grid,
                                int reach, svx_exchange *halo, svx_surroundings *out)
{
    svx_context *ctx = grid->ctx;
    *halo = svx_exchange_whole(ctx, svx_grid_owned(grid));
    *out = (svx_surroundings){.blocks = grid->blocks, .owned = grid->halo.owned};
    SVX_TRY(svx_grid_blocks_around(scratch, grid, 0, out->owned, &out->around));
    if (ctx->ranks == 1) return SVX_OK;

    svx_id_set keys;
    svx_exchange blocks;
    uint64_t *foreign_keys = NULL;
    uint32_t *offsets = SVX_NEW(scratch, uint32_t, out->owned + 1);
    SVX_TRY(scratch->status);
    SVX_TRY(list_keys(scratch, grid, reach, offsets, &keys));
    SVX_TRY(plan_blocks(scratch, grid, keys, &blocks));
    uint64_t *ours = SVX_NEW_ZEROS(scratch, uint64_t, blocks.ghosts * SVX_BLOCK_WORDS);
    uint64_t *theirs = SVX_NEW(scratch, uint64_t, blocks.sent * SVX_BLOCK_WORDS);
    SVX_TRY(SVX_UPLOAD(scratch, keys.ids, keys.count, &foreign_keys));
    out->foreign = keys.count;
    out->foreign_keys = foreign_keys;
    mark_places(grid, reach, *out, offsets, ours);

    SVX_TRY(svx_agree(ctx, SVX_OK));
    svx_exchange_return_packed(&blocks, MASK_BYTES, ours, theirs);
    SVX_LAUNCH(ctx, keep_active_places, blocks.sent * SVX_BLOCK_WORDS, blocks.sent_index,
               grid->voxels.view.masks, theirs);
    svx_exchange_packed(&blocks, MASK_BYTES, theirs, ours);

    svx_numbering_view sent;
    SVX_TRY(number_places(scratch, blocks.ghosts, ours, &out->ghosts));
    SVX_TRY(number_places(scratch, blocks.sent, theirs, &sent));
    SVX_TRY(svx_exchange_subdivide(arena, &blocks, SVX_BLOCK_WORDS, out->ghosts.offsets,
                                   sent.offsets, 1, halo));
    SVX_LAUNCH(ctx, list_wanted_voxels, blocks.sent * SVX_BLOCK_WORDS, sent, blocks.sent_index,
               grid->voxels.view, halo->sent_index);
    return SVX_OK;
}
