/* Giving some of a grid's voxels local and global numbers, and a halo. */
#include "kernels/grid/grid_kernels.h"
#include "src/containers/offsets.h"
#include "src/grid/grid.h"

/* The ghosts' masks go back to their owners, which learn from them what to send. */
static svx_status plan_halo(svx_arena *arena, svx_topology topology, svx_numbering *out)
{
    svx_context *ctx = topology.ctx;
    SVX_SCRATCH(scratch, ctx);
    const svx_exchange *blocks = topology.halo;
    const uint32_t *ghost_offsets = out->view.offsets + topology.owned_words;
    size_t words = blocks->sent * SVX_BLOCK_WORDS, sent = 0;
    uint32_t owned = 0, *before = SVX_NEW(&scratch, uint32_t, words + 1);
    uint64_t *wanted = SVX_NEW(&scratch, uint64_t, words);
    SVX_TRY(scratch.status);
    SVX_TRY(svx_copy(ctx, &owned, ghost_offsets, sizeof owned));
    out->halo = svx_exchange_whole(ctx, owned);
    SVX_TRY(svx_exchange_number(arena, &out->halo)); /* which agrees for the exchange too */
    svx_exchange_return_packed(blocks, SVX_BLOCK_WORDS * sizeof *wanted,
                               out->view.masks + topology.owned_words, wanted);

    SVX_LAUNCH(ctx, count_voxels, words, wanted, words, 0, NULL, before);
    SVX_TRY(svx_counts_to_offsets(ctx, words, before, &sent));
    SVX_TRY(svx_exchange_subdivide(arena, blocks, SVX_BLOCK_WORDS, ghost_offsets, before,
                                   sizeof(double), &out->halo));
    SVX_LAUNCH(ctx, list_wanted_voxels, words, {wanted, before}, blocks->sent_index, out->view,
               out->halo.sent_index);
    return SVX_OK;
}

svx_status svx_numbering_create(svx_arena *arena, svx_topology topology, uint64_t *masks,
                                svx_numbering *out)
{
    svx_context *ctx = topology.ctx;
    size_t owned_words = topology.owned_words, words = topology.words, voxels = 0;
    size_t ghost_words = topology.halo->ghosts * SVX_BLOCK_WORDS;
    uint32_t *offsets = SVX_NEW(arena, uint32_t, words + 1);
    SVX_TRY(arena->status);

    SVX_TRY(svx_exchange_fill(topology.halo, SVX_BLOCK_WORDS * sizeof *masks, masks));
    SVX_LAUNCH(ctx, count_voxels, words, masks, owned_words, ghost_words, topology.rim, offsets);
    SVX_TRY(svx_counts_to_offsets(ctx, words, offsets, &voxels));
    *out = (svx_numbering){{masks, offsets}, svx_exchange_whole(ctx, voxels)};
    return ctx->ranks > 1 ? plan_halo(arena, topology, out) : SVX_OK;
}

svx_status svx_numbering_phases(svx_arena *arena, svx_topology topology, const svx_numbering *some,
                                const uint8_t **out)
{
    uint8_t *phase = SVX_NEW(arena, uint8_t, svx_exchange_size(&some->halo));
    SVX_TRY(arena->status);
    SVX_LAUNCH(topology.ctx, narrow_bytes, topology.owned_words, topology.voxels, some->view,
               topology.phase, phase);
    *out = phase;
    return svx_exchange_fill(&some->halo, sizeof *phase, phase);
}
