/* The connected components of an image's phases, in the memory of a few slices. A grid finds its
 * own much faster, but must hold them all. Each rank labels its share of the slices, and the
 * clusters that are open at the ends of the shares are joined here. */
#include <string.h>

#include "io/image/inspect/slice_labelling.h"
#include "mpi/union.h"

/* The rank that has slice `z`: 0 before the first slice, and the number of ranks after the last. */
static int owner_of_slice(const svx_labelling *t, int64_t z)
{
    const svx_context *ctx = t->arena->ctx;
    int rank = 0;
    while (rank < ctx->ranks && svx_share_begins(ctx, t->tiling.shape[SVX_Z], rank + 1) <= z)
        rank++;
    return rank;
}

/* Finds the links between this rank's open clusters and those of the ranks before and after it. */
static svx_status link_ranks(const svx_labelling *t, const int64_t *firsts, svx_union *sets)
{
    svx_context *ctx = t->arena->ctx;
    svx_parcels runs, from_before;
    SVX_TRY(svx_deliver_to(t->arena, owner_of_slice(t, t->first_slice - 1), t->top.count,
                           sizeof *t->top.items, t->top.items, &runs));
    svx_run_list next = {.count = (size_t)runs.firsts[ctx->ranks], .items = runs.items};
    int next_rank = next.count > 0 ? svx_owner_of(ctx, runs.firsts, 0) : 0;

    int64_t(*links)[2] =
        svx_arena_take(t->arena, SVX_MEMORY_HOST, t->newest.count + next.count, sizeof *links);
    SVX_TRY(t->arena->status);
    size_t count = 0;
    svx_overlaps pairs = {.a = &t->newest, .b = &next};
    for (uint32_t a = 0, b = 0; svx_next_overlap(&pairs, &a, &b); count++) {
        links[count][0] = firsts[ctx->rank] + a;
        links[count][1] = firsts[next_rank] + b;
    }
    int64_t after = svx_share_begins(ctx, t->tiling.shape[SVX_Z], ctx->rank + 1);
    SVX_TRY(svx_deliver_to(t->arena, owner_of_slice(t, after), count, sizeof *links, links,
                           &from_before));

    size_t all = count + (size_t)from_before.firsts[ctx->ranks];
    int64_t *ours = SVX_NEW_HOST(t->arena, int64_t, all),
            *theirs = SVX_NEW_HOST(t->arena, int64_t, all);
    SVX_TRY(t->arena->status);
    for (size_t i = 0; i < all; i++) {
        const int64_t *link = i < count ? links[i] : (int64_t *)from_before.items + 2 * (i - count);
        ours[i] = link[i >= count];
        theirs[i] = link[i < count];
    }
    return svx_union_create(t->arena, firsts, all, ours, theirs, sets);
}

/* A component that several ranks share is counted by the one that has its lowest id. */
static svx_status count_open_clusters(const svx_labelling *t)
{
    int64_t *firsts = NULL;
    svx_union sets;
    SVX_TRY(svx_number_globally(t->arena, t->clusters, &firsts));
    SVX_TRY(link_ranks(t, firsts, &sets));
    int64_t first = firsts[t->arena->ctx->rank];
    int64_t *voxels = SVX_NEW_HOST(t->arena, int64_t, sets.nodes),
            *faces = SVX_NEW_HOST(t->arena, int64_t, sets.nodes);
    SVX_TRY(t->arena->status);
    for (size_t node = 0; node < sets.nodes; node++) {
        voxels[node] = t->cluster[sets.ids[node] - first].voxels;
        faces[node] = t->cluster[sets.ids[node] - first].faces;
    }
    SVX_TRY(svx_union_reduce(&sets, voxels, faces));
    for (size_t node = 0; node < sets.nodes; node++) {
        svx_cluster *c = &t->cluster[sets.ids[node] - first];
        c->voxels = sets.labels[node] == sets.ids[node] ? voxels[node] : 0;
        c->faces = (uint8_t)faces[node];
    }
    for (size_t i = 0; i < t->clusters; i++)
        if (t->cluster[i].voxels > 0) svx_labelling_count(t, t->cluster[i]);
    return SVX_OK;
}

static svx_status add_up_ranks(svx_arena *arena, size_t phases, svx_connectivity *found)
{
    svx_context *ctx = arena->ctx;
    svx_connectivity *all = SVX_NEW_HOST(arena, svx_connectivity, (size_t)ctx->ranks * phases);
    SVX_TRY(arena->status);
    SVX_TRY(svx_all_gather(ctx, phases * sizeof *found, found, all));
    memset(found, 0, phases * sizeof *found);
    for (size_t i = 0; i < (size_t)ctx->ranks * phases; i++) {
        svx_connectivity *sum = &found[i % phases];
        sum->voxels += all[i].voxels;
        sum->wall_faces += all[i].wall_faces;
        sum->components += all[i].components;
        for (int axis = 0; axis < 3; axis++) sum->spanning[axis] += all[i].spanning[axis];
        for (int k = 0; k < SVX_LARGEST_LISTED; k++) svx_note_size(sum, all[i].largest[k]);
    }
    return SVX_OK;
}

static svx_status label(const svx_image *image, const svx_selection *selection,
                        svx_connectivity *found)
{
    SVX_SCRATCH(scratch, image->memory.ctx);
    svx_labelling labelling;
    SVX_TRY(svx_label_slices(&scratch, image, selection, found, &labelling));
    SVX_TRY(count_open_clusters(&labelling));
    return add_up_ranks(&scratch, selection->phases, found);
}

svx_status svx_image_connectivity(const svx_image *image, const svx_selection *selection,
                                  svx_connectivity *of_phases)
{
    SVX_TRY(svx_image_check(image, selection));
    return svx_agree(image->memory.ctx, label(image, selection, of_phases));
}
