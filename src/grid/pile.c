#include "src/grid/pile.h"

#include <sparvox/detail/block.h>

#include "mpi/ids.h"

svx_status svx_pile_add(svx_context *ctx, svx_pile **pile, svx_block_set blocks)
{
    svx_sparse_field record = {
        .type = SVX_U64, .width = blocks.planes * SVX_BLOCK_WORDS, .op = SVX_OR};
    if (!*pile) SVX_TRY(svx_sparse_vector_create(ctx, 1, &record, pile));
    const void *records = blocks.records;
    return svx_sparse_vector_insert(*pile, blocks.count, blocks.keys, &records);
}

svx_status svx_pile_sort(svx_pile *pile, svx_block_set *out)
{
    *out = (svx_block_set){.planes = 1};
    if (!pile) return SVX_OK;
    SVX_TRY(svx_sparse_vector_flush(pile));
    svx_sparse_view view = svx_sparse_vector_view(pile);
    *out = (svx_block_set){view.size, view.table.bytes[1] / (SVX_BLOCK_WORDS * sizeof(uint64_t)),
                           svx_sparse_vector_keys(pile), svx_sparse_vector_field(pile, 0)};
    return SVX_OK;
}

void svx_pile_release(svx_pile **pile)
{
    svx_sparse_vector_destroy(*pile);
    *pile = NULL;
}

svx_status svx_block_set_send(svx_arena *arena, const int64_t *cuts, svx_block_set sorted,
                              svx_block_set *arrived)
{
    svx_context *ctx = arena->ctx;
    *arrived = sorted;
    if (ctx->ranks == 1) return SVX_OK;

    SVX_SCRATCH(scratch, ctx);
    size_t words = sorted.planes * SVX_BLOCK_WORDS;
    uint64_t *keys = NULL, *records = NULL;
    svx_parcels keys_out, keys_in, records_in;
    SVX_TRY(SVX_DOWNLOAD(&scratch, sorted.keys, sorted.count, &keys));
    SVX_TRY(SVX_DOWNLOAD(&scratch, sorted.records, sorted.count * words, &records));
    SVX_TRY(svx_ids_announce(&scratch, cuts, sorted.count, (int64_t *)keys, &keys_out, &keys_in));
    SVX_TRY(svx_deliver(&scratch, (svx_parcels){records, words * sizeof *records, keys_out.firsts},
                        &records_in));

    size_t count = (size_t)keys_in.firsts[ctx->ranks];
    SVX_TRY(SVX_UPLOAD(arena, keys_in.items, count, &keys));
    SVX_TRY(SVX_UPLOAD(arena, records_in.items, count * words, &records));
    *arrived = (svx_block_set){count, sorted.planes, keys, records};
    return SVX_OK;
}
