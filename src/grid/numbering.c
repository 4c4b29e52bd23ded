/* Giving some of a grid's voxels local and global numbers, and a halo. */
#include "kernels/grid/grid_kernels.h"
#include "src/containers/offsets.h"
#include "src/grid/grid.h"

svx_status svx_grid_number_items(svx_arena *arena, const svx_exchange *block_halo,
                                 const uint32_t *offsets, size_t stride, size_t count,
                                 int64_t **firsts, int64_t **ghost_firsts)
{
    SVX_SCRATCH(scratch, arena->ctx);
    uint32_t *of_block = SVX_NEW(&scratch, uint32_t, svx_exchange_size(block_halo));
    SVX_TRY(scratch.status);
    SVX_LAUNCH(arena->ctx, take_every, block_halo->owned, stride, offsets, of_block);
    SVX_TRY(svx_number_globally(arena, count, firsts));
    return svx_exchange_ids(arena, block_halo, *firsts, of_block, ghost_firsts);
}

/* `whole` are the ghosts' masks as their owners have them, in host memory. */
static svx_status plan_halo(svx_arena *arena, svx_topology topology, const uint64_t *whole,
                            size_t voxels, svx_numbering *out)
{
    SVX_SCRATCH(scratch, topology.ctx);
    size_t ghost_words = topology.halo->ghosts * SVX_BLOCK_WORDS;
    uint32_t owned = 0;
    uint64_t *rim = NULL;
    int64_t *firsts = NULL, *next = NULL;
    SVX_TRY(svx_copy(topology.ctx, &owned, out->view.offsets + topology.owned_words, sizeof owned));
    SVX_TRY(SVX_DOWNLOAD(&scratch, topology.rim, ghost_words, &rim));
    SVX_TRY(svx_grid_number_items(&scratch, topology.halo, out->view.offsets, SVX_BLOCK_WORDS,
                                  owned, &firsts, &next));
    int64_t *ids = SVX_NEW_HOST(&scratch, int64_t, voxels - owned);
    SVX_TRY(scratch.status);

    size_t ghosts = 0;
    for (size_t word = 0; word < ghost_words; word++) {
        int64_t *first = &next[word / SVX_BLOCK_WORDS];
        for (uint64_t rest = whole[word] & rim[word]; rest; rest &= rest - 1)
            ids[ghosts++] = *first + svx_bits_below(whole[word], svx_lowest_bit(rest));
        *first += svx_popcount(whole[word]);
    }
    return svx_exchange_create(arena, firsts, ghosts, ids, sizeof(double), &out->halo);
}

svx_status svx_numbering_create(svx_arena *arena, svx_topology topology, uint64_t *masks,
                                svx_numbering *out)
{
    svx_context *ctx = topology.ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t owned_words = topology.owned_words, words = topology.words, voxels = 0;
    size_t ghost_words = topology.halo->ghosts * SVX_BLOCK_WORDS;
    uint32_t *offsets = SVX_NEW(arena, uint32_t, words + 1);
    SVX_TRY(arena->status);

    uint64_t *whole = NULL;
    SVX_TRY(svx_exchange_fill(topology.halo, SVX_BLOCK_WORDS * sizeof *masks, masks));
    SVX_TRY(SVX_DOWNLOAD(&scratch, masks + owned_words, ghost_words, &whole));
    SVX_LAUNCH(ctx, count_voxels, words, masks, owned_words, ghost_words, topology.rim, offsets);
    SVX_TRY(svx_counts_to_offsets(ctx, words, offsets, &voxels));
    *out = (svx_numbering){{masks, offsets}, svx_exchange_whole(ctx, voxels)};
    return ctx->ranks > 1 ? plan_halo(arena, topology, whole, voxels, out) : SVX_OK;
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
