/* Hooking and shortcutting, after Shiloach and Vishkin, until so few links are left that each rank
 * can finish alone. */
#include "mpi/union.h"

#include <string.h>

#include "kernels/grid/union_shared.h"
#include "mpi/ids.h"

/* Two roots whose sets are yet to be joined. An array of them is also one of twice as many ids. */
typedef struct root_link {
    int64_t high, low;
} root_link;

typedef struct tally {
    int64_t root, sum, flags;
} tally;

static size_t node_of(const svx_union *sets, int64_t id)
{
    return svx_ids_below(sets->nodes, sets->ids, id);
}

/* Sends each of the `items` to the owner of its id in `to`. */
static svx_status post(svx_arena *arena, const svx_union *sets, svx_id_set to, size_t item_bytes,
                       void *items, svx_parcels *arrived)
{
    svx_parcels out = {items, item_bytes, NULL};
    SVX_TRY(svx_ids_split(arena, sets->firsts, to.count, to.ids, &out.firsts));
    return svx_deliver(arena, out, arrived);
}

/* Gets the label of each of the `ids`, from whichever rank has it. `labels` may be `ids`. */
static svx_status fetch_labels(const svx_union *sets, size_t count, const int64_t *ids,
                               int64_t *labels)
{
    SVX_SCRATCH(scratch, sets->ctx);
    svx_id_set wanted;
    svx_parcels questions, answers;
    SVX_TRY(svx_id_set_create(&scratch, count, ids, &wanted));
    SVX_TRY(post(&scratch, sets, wanted, sizeof *ids, wanted.ids, &questions));
    int64_t *asked = questions.items;
    for (int64_t i = 0; i < questions.firsts[sets->ctx->ranks]; i++)
        asked[i] = sets->labels[node_of(sets, asked[i])];
    SVX_TRY(svx_deliver(&scratch, questions, &answers));
    for (size_t i = 0; i < count; i++) labels[i] = ((int64_t *)answers.items)[wanted.place[i]];
    return SVX_OK;
}

/* Puts each link's ends in order, sorts the links, and drops repeats and those within a set. */
static svx_status tidy_links(svx_context *ctx, size_t *count, root_link *links)
{
    SVX_SCRATCH(scratch, ctx);
    svx_id_set ends, distinct;
    int64_t *pairs = SVX_NEW_HOST(&scratch, int64_t, *count);
    SVX_TRY(scratch.status);
    SVX_TRY(svx_id_set_create(&scratch, 2 * *count, (int64_t *)links, &ends));
    size_t apart = 0;
    for (size_t i = 0; i < *count; i++) {
        uint64_t a = ends.place[2 * i], b = ends.place[2 * i + 1];
        if (a != b) pairs[apart++] = (int64_t)(a > b ? a << 32 | b : b << 32 | a);
    }
    SVX_TRY(svx_ids_distinct(&scratch, apart, pairs, &distinct));
    for (size_t i = 0; i < distinct.count; i++) {
        uint64_t pair = (uint64_t)distinct.ids[i];
        links[i] = (root_link){ends.ids[pair >> 32], ends.ids[(uint32_t)pair]};
    }
    *count = distinct.count;
    return SVX_OK;
}

/* Hangs each root on the lowest one that it is linked to. `links` are tidy. */
static svx_status hook(svx_union *sets, size_t count, const root_link *links)
{
    SVX_SCRATCH(scratch, sets->ctx);
    svx_id_set roots = {.ids = SVX_NEW_HOST(&scratch, int64_t, count)};
    root_link *lowest = SVX_NEW_HOST(&scratch, root_link, count);
    SVX_TRY(scratch.status);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && links[i].high == links[i - 1].high) continue;
        roots.ids[roots.count] = links[i].high;
        lowest[roots.count++] = links[i];
    }
    svx_parcels arrived;
    SVX_TRY(post(&scratch, sets, roots, sizeof *lowest, lowest, &arrived));
    const root_link *offers = arrived.items;
    for (int64_t i = 0; i < arrived.firsts[sets->ctx->ranks]; i++) {
        int64_t *label = &sets->labels[node_of(sets, offers[i].high)];
        if (offers[i].low < *label) *label = offers[i].low;
    }
    return SVX_OK;
}

/* Points every node straight at its root. */
static svx_status shortcut(svx_union *sets)
{
    SVX_SCRATCH(scratch, sets->ctx);
    int64_t *above = SVX_NEW_HOST(&scratch, int64_t, sets->nodes);
    SVX_TRY(scratch.status);
    for (uint8_t moved = true; moved;) {
        SVX_TRY(fetch_labels(sets, sets->nodes, sets->labels, above));
        moved = memcmp(sets->labels, above, sets->nodes * sizeof *above) != 0;
        SVX_TRY(svx_all_reduce(sets->ctx, SVX_MAX, SVX_U8, 1, &moved));
        memcpy(sets->labels, above, sets->nodes * sizeof *above);
    }
    return SVX_OK;
}

/* Every rank gets all the links, which `firsts` numbers, and joins their sets by itself. */
static svx_status finish_alone(svx_union *sets, const int64_t *firsts, const root_link *links)
{
    svx_context *ctx = sets->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t count = (size_t)firsts[ctx->ranks];
    root_link *all = SVX_NEW_HOST(&scratch, root_link, count);
    uint32_t *parent = SVX_NEW_HOST(&scratch, uint32_t, 2 * count);
    SVX_TRY(scratch.status);
    memcpy(all + firsts[ctx->rank], links,
           (size_t)(firsts[ctx->rank + 1] - firsts[ctx->rank]) * sizeof *links);
    SVX_TRY(svx_share(ctx, firsts, sizeof *all, all));

    svx_id_set roots;
    SVX_TRY(svx_id_set_create(&scratch, 2 * count, (int64_t *)all, &roots));
    for (size_t i = 0; i < roots.count; i++) parent[i] = (uint32_t)i;
    for (size_t i = 0; i < count; i++) svx_join(parent, roots.place[2 * i], roots.place[2 * i + 1]);
    for (int64_t *label = sets->labels; label < sets->labels + sets->nodes; label++) {
        size_t root = svx_ids_below(roots.count, roots.ids, *label);
        if (root < roots.count && roots.ids[root] == *label)
            *label = roots.ids[svx_find_root(parent, (uint32_t)root)];
    }
    return SVX_OK;
}

svx_status svx_union_create(svx_arena *arena, const int64_t *firsts, size_t edges,
                            const int64_t *ours, const int64_t *theirs, svx_union *out)
{
    svx_context *ctx = arena->ctx;
    svx_id_set nodes;
    SVX_TRY(svx_ids_distinct(arena, edges, ours, &nodes));
    *out = (svx_union){.ctx = ctx, .firsts = firsts, .nodes = nodes.count, .ids = nodes.ids};
    SVX_TRY(SVX_DUPLICATE(arena, SVX_MEMORY_HOST, nodes.ids, nodes.count, &out->labels));
    SVX_SCRATCH(scratch, ctx);
    root_link *links = SVX_NEW_HOST(&scratch, root_link, edges);
    SVX_TRY(scratch.status);
    size_t count = 0;
    for (size_t i = 0; i < edges; i++)
        if (ours[i] > theirs[i]) links[count++] = (root_link){ours[i], theirs[i]};

    for (;;) {
        int64_t *link_firsts = NULL;
        SVX_TRY(tidy_links(ctx, &count, links));
        SVX_TRY(svx_number_globally(&scratch, count, &link_firsts));
        if (link_firsts[ctx->ranks] == 0) return SVX_OK;
        if (link_firsts[ctx->ranks] <= SVX_FEW_LINKS) return finish_alone(out, link_firsts, links);
        svx_arena_drop(&scratch, link_firsts);
        SVX_TRY(hook(out, count, links));
        SVX_TRY(shortcut(out));
        SVX_TRY(fetch_labels(out, 2 * count, (int64_t *)links, (int64_t *)links));
    }
}

static void add_to(tally *total, int64_t sum, int64_t flags)
{
    total->sum += sum;
    total->flags |= flags;
}

svx_status svx_union_reduce(const svx_union *sets, int64_t *sums, int64_t *flags)
{
    SVX_SCRATCH(scratch, sets->ctx);
    svx_id_set roots;
    SVX_TRY(svx_id_set_create(&scratch, sets->nodes, sets->labels, &roots));
    tally *ours = SVX_NEW_HOST(&scratch, tally, roots.count);
    tally *at_nodes = SVX_NEW_HOST(&scratch, tally, sets->nodes);
    SVX_TRY(scratch.status);
    for (size_t i = 0; i < roots.count; i++) ours[i].root = roots.ids[i];
    for (size_t i = 0; i < sets->nodes; i++)
        add_to(&ours[roots.place[i]], sums ? sums[i] : 0, flags ? flags[i] : 0);

    svx_parcels arrived, answers;
    SVX_TRY(post(&scratch, sets, roots, sizeof *ours, ours, &arrived));
    tally *parts = arrived.items, *end = parts + arrived.firsts[sets->ctx->ranks];
    for (const tally *part = parts; part < end; part++)
        add_to(&at_nodes[node_of(sets, part->root)], part->sum, part->flags);
    for (tally *part = parts; part < end; part++) *part = at_nodes[node_of(sets, part->root)];
    SVX_TRY(svx_deliver(&scratch, arrived, &answers));

    const tally *totals = answers.items;
    for (size_t i = 0; sums && i < sets->nodes; i++) sums[i] = totals[roots.place[i]].sum;
    for (size_t i = 0; flags && i < sets->nodes; i++) flags[i] = totals[roots.place[i]].flags;
    return SVX_OK;
}
