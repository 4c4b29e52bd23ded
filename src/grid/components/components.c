#include "src/grid/components/components.h"

#include "core/timers.h"
#include "kernels/backend/exchange_kernels.h"
#include "kernels/grid/components_kernels.h"
#include "mpi/renumber.h"
#include "src/containers/offsets.h"

/* The pieces that other ranks need are those of the blocks that they get. */
static svx_status plan_halo(svx_arena *arena, size_t pieces, svx_components *components)
{
    const svx_grid *grid = components->grid;
    components->halo = svx_exchange_whole(grid->ctx, pieces);
    if (grid->ctx->ranks == 1) return SVX_OK;

    uint32_t owned = 0;
    SVX_TRY(svx_copy(grid->ctx, &owned, components->first + grid->halo.owned, sizeof owned));
    components->halo.owned = owned;
    SVX_TRY(svx_exchange_number(arena, &components->halo));
    return svx_exchange_route_runs(arena, &grid->halo, components->first,
                                   SVX_BLOCK_WORDS * sizeof(uint64_t), &components->halo);
}

static svx_status split_into_pieces(svx_arena *arena, const uint64_t *masks,
                                    svx_components *components)
{
    const svx_grid *grid = components->grid;
    svx_context *ctx = grid->ctx;
    size_t blocks = svx_exchange_size(&grid->halo), pieces = 0;
    uint32_t *first = components->first = SVX_NEW(arena, uint32_t, blocks + 2);
    SVX_TRY(arena->status);
    SVX_LAUNCH(ctx, split_blocks, grid->halo.owned, masks, first, NULL);
    SVX_TRY(svx_exchange_fill(&grid->halo, sizeof *first, first));
    svx_fill(ctx, first + blocks, 0, sizeof *first);
    SVX_TRY(svx_counts_to_offsets(ctx, blocks + 1, first, &pieces));
    SVX_TRY(plan_halo(arena, pieces, components));

    components->pieces = SVX_NEW(arena, uint64_t, pieces * SVX_BLOCK_WORDS);
    SVX_TRY(arena->status);
    SVX_LAUNCH(ctx, split_blocks, grid->halo.owned, masks, first, components->pieces);
    return svx_exchange_fill(&components->halo, SVX_BLOCK_WORDS * sizeof(uint64_t),
                             components->pieces);
}

/* Union-find over the owned and the ghost pieces. Ghosts have the highest indices, so one is a root
 * only if it touches no owned piece. */
static svx_status join_on_rank(svx_arena *arena, const uint64_t *masks, svx_components *components)
{
    const svx_grid *grid = components->grid;
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t owned = components->halo.owned, pieces = svx_exchange_size(&components->halo);
    uint32_t *parent = SVX_NEW(&scratch, uint32_t, pieces);
    SVX_TRY(scratch.status);
    components->root = SVX_NEW(arena, uint32_t, pieces);
    components->faces = SVX_NEW_ZEROS(arena, uint64_t, owned);
    components->voxels = SVX_NEW_ZEROS(arena, uint64_t, owned);
    SVX_TRY(arena->status);

    SVX_LAUNCH(ctx, separate_pieces, pieces, parent);
    SVX_LAUNCH(ctx, join_pieces, grid->halo.owned * SVX_DIRECTIONS, grid->blocks, grid->halo.owned,
               masks, components->first, components->pieces, parent);
    SVX_LAUNCH(ctx, find_roots, pieces, parent, components->root);
    SVX_LAUNCH(ctx, tally_pieces, grid->halo.owned, grid->blocks, components->first,
               components->root, components->pieces, components->voxels, components->faces);
    return SVX_OK;
}

/* Each ghost piece that touches ours links its root here with its root on its own rank. */
static svx_status unite_roots(svx_arena *arena, const svx_components *components, svx_union *sets)
{
    const svx_exchange *halo = &components->halo;
    SVX_SCRATCH(scratch, halo->ctx);
    uint32_t *root_here = NULL;
    int64_t *theirs = NULL, *ours = SVX_NEW_HOST(&scratch, int64_t, halo->ghosts);
    SVX_TRY(SVX_DOWNLOAD(&scratch, components->root + halo->owned, halo->ghosts, &root_here));
    SVX_TRY(svx_exchange_ids(&scratch, halo, components->root, &theirs));
    size_t edges = 0;
    for (size_t ghost = 0; ghost < halo->ghosts; ghost++) {
        if (root_here[ghost] >= halo->owned) continue;
        ours[edges] = halo->first + root_here[ghost];
        theirs[edges] = theirs[ghost];
        /* Most ghosts join the same two large components. */
        edges += edges == 0 || ours[edges] != ours[edges - 1] || theirs[edges] != theirs[edges - 1];
    }
    return svx_union_create(arena, halo->firsts, edges, ours, theirs, sets);
}

/* Adds up `sums` and ORs `flags` over each component's roots on all ranks. Either may be NULL.
 * Every root gets the results, except that only the first gets the sum if `first_alone`. */
static svx_status merge_tallies(const svx_components *components, uint64_t *sums, bool first_alone,
                                uint64_t *flags)
{
    const svx_union *sets = &components->sets;
    int64_t first_id = components->halo.first;
    svx_context *ctx = sets->ctx;
    SVX_SCRATCH(scratch, ctx);
    uint32_t *roots = SVX_NEW_PINNED(&scratch, uint32_t, sets->nodes);
    int64_t *root_sums = sums ? SVX_NEW_PINNED(&scratch, int64_t, sets->nodes) : NULL;
    int64_t *root_flags = flags ? SVX_NEW_PINNED(&scratch, int64_t, sets->nodes) : NULL;
    SVX_TRY(scratch.status);
    for (size_t i = 0; i < sets->nodes; i++) roots[i] = (uint32_t)(sets->ids[i] - first_id);

    if (sums) SVX_LAUNCH(ctx, pack, sets->nodes, sizeof *sums, roots, sums, root_sums);
    if (flags) SVX_LAUNCH(ctx, pack, sets->nodes, sizeof *flags, roots, flags, root_flags);
    SVX_TRY(svx_synchronize(ctx));
    SVX_TRY(svx_union_reduce(sets, root_sums, root_flags));
    for (size_t i = 0; root_sums && first_alone && i < sets->nodes; i++)
        if (sets->labels[i] != sets->ids[i]) root_sums[i] = 0;
    if (sums) SVX_LAUNCH(ctx, unpack, sets->nodes, sizeof *sums, roots, root_sums, sums);
    if (flags) SVX_LAUNCH(ctx, unpack, sets->nodes, sizeof *flags, roots, root_flags, flags);
    return SVX_OK;
}

svx_status svx_components_among(svx_arena *arena, const svx_grid *grid, const uint64_t *masks,
                                svx_components *out)
{
    SVX_TIMED(grid->ctx, SVX_CONNECTING);
    *out = (svx_components){.grid = grid};
    SVX_TRY(split_into_pieces(arena, masks, out));
    SVX_TRY(join_on_rank(arena, masks, out));
    if (!svx_exchange_is_spread(&out->halo)) return SVX_OK;

    SVX_TRY(unite_roots(arena, out, &out->sets));
    return merge_tallies(out, out->voxels, true, out->faces);
}

svx_status svx_components_create(svx_arena *arena, const svx_grid *grid, svx_components *out)
{
    return svx_components_among(arena, grid, grid->voxels.view.masks, out);
}

svx_status svx_components_total(const svx_components *components, svx_operator op, uint64_t *tally)
{
    if (!svx_exchange_is_spread(&components->halo)) return SVX_OK;
    return merge_tallies(components, op == SVX_SUM ? tally : NULL, false,
                         op == SVX_OR ? tally : NULL);
}

void svx_components_select(const svx_components *components, unsigned faces, uint64_t *masks)
{
    SVX_LAUNCH(components->grid->ctx, select_pieces, svx_grid_owned_words(components->grid),
               components->first, components->root, components->pieces, components->faces, faces,
               masks);
}
