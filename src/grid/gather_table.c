#include "src/grid/gather_table.h"

#include "kernels/grid/gather_table/gather_table_kernels.h"
#include "mpi/overlap.h"
#include "src/containers/offsets.h"

static svx_status split_chunks(svx_arena *arena, const svx_exchange *blocks,
                               svx_gather_draft *draft)
{
    SVX_SCRATCH(scratch, arena->ctx);
    size_t chunks = svx_gather_chunks(draft->gather);
    uint32_t *is_border = SVX_NEW_ZEROS(&scratch, uint32_t, chunks + 1);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(arena->ctx, mark_border_chunks, blocks->owned, *draft, blocks->ghosts, is_border);
    return svx_split_create(arena, chunks, is_border, &draft->gather.split);
}

svx_status svx_gather_table_create(svx_arena *arena, svx_topology topology,
                                   const svx_numbering *rows, const svx_numbering *sources,
                                   svx_gather_table *out)
{
    svx_context *ctx = topology.ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t words = topology.owned_words, rim_size = 0;
    svx_gather_draft draft = {{.rows = rows->halo.owned},
                              topology.blocks,
                              words,
                              rows->view,
                              sources->view,
                              SVX_NEW(&scratch, uint32_t, words + 1)};
    uint32_t *most_slots = SVX_NEW_ZEROS(&scratch, uint32_t, 1);
    SVX_TRY(scratch.status);
    size_t chunks = svx_gather_chunks(draft.gather);
    draft.gather.chunks = SVX_NEW(arena, svx_chunk, chunks);
    for (int axis = 0; axis < 3; axis++)
        draft.gather.slots[axis] = SVX_NEW(arena, uint32_t, draft.gather.rows);
    SVX_TRY(arena->status);

    if (sources->halo.ghosts > 0) SVX_TRY(split_chunks(arena, topology.halo, &draft));
    SVX_LAUNCH(ctx, open_windows, chunks, draft);
    SVX_LAUNCH(ctx, count_rim, words, draft);
    SVX_TRY(svx_counts_to_offsets(ctx, words, draft.rim_offsets, &rim_size));
    draft.gather.rim = SVX_NEW(arena, uint32_t, rim_size);
    SVX_TRY(arena->status);
    SVX_LAUNCH(ctx, place_rims, chunks, draft, most_slots);
    SVX_LAUNCH(ctx, assign_slots, svx_word_parts(ctx, words), draft);
    *out = draft.gather;
    return svx_copy(ctx, &out->most_slots, most_slots, sizeof *most_slots);
}
