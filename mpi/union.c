/* Hooking and shortcutting, after Shiloach and Vishkin. */
#include "mpi/union.h"

#include <string.h>

#include "mpi/ids.h"

/* The messages to and from the owners of some ids. An id that repeats is sent once. */
typedef struct route {
    svx_id_set wanted;
    size_t arriving;
    svx_parcels out, in;
} route;

static size_t node_of(const svx_union *sets, int64_t id)
{
    return svx_ids_below(sets->nodes, sets->ids, id);
}

static svx_status find_route(svx_arena *arena, const svx_union *sets, size_t count,
                             const int64_t *ids, route *way)
{
    SVX_TRY(svx_id_set_create(arena, count, ids, &way->wanted));
    SVX_TRY(svx_ids_announce(arena, sets->firsts, way->wanted.count, way->wanted.ids, &way->out,
                             &way->in));
    way->arriving = (size_t)way->in.firsts[sets->ctx->ranks];
    return SVX_OK;
}

/* got[i] = values[ids[i]], from whichever rank has it. `got` may be `ids` or `values`. */
static svx_status fetch(const svx_union *sets, size_t count, const int64_t *ids,
                        const int64_t *values, int64_t *got)
{
    SVX_SCRATCH(scratch, sets->ctx);
    route way;
    svx_parcels answers;
    SVX_TRY(find_route(&scratch, sets, count, ids, &way));
    int64_t *asked = way.in.items;
    for (size_t i = 0; i < way.arriving; i++) asked[i] = values[node_of(sets, asked[i])];
    SVX_TRY(svx_deliver(&scratch, way.in, &answers));
    for (size_t i = 0; i < count; i++) got[i] = ((int64_t *)answers.items)[way.wanted.place[i]];
    return SVX_OK;
}

static void combine(svx_operator op, int64_t *into, int64_t value)
{
    if (op == SVX_SUM) *into += value;
    if (op == SVX_OR) *into |= value;
    if (op == SVX_MIN && value < *into) *into = value;
}

/* Combines offers[i] into values[ids[i]], on whichever rank has it. */
static svx_status post(const svx_union *sets, size_t count, const int64_t *ids,
                       const int64_t *offers, svx_operator op, int64_t *values)
{
    SVX_SCRATCH(scratch, sets->ctx);
    route way;
    SVX_TRY(find_route(&scratch, sets, count, ids, &way));
    int64_t *merged = SVX_NEW_HOST(&scratch, int64_t, way.wanted.count);
    SVX_TRY(scratch.status);
    for (size_t i = 0; i < way.wanted.count; i++) merged[i] = op == SVX_MIN ? INT64_MAX : 0;
    for (size_t i = 0; i < count; i++) combine(op, &merged[way.wanted.place[i]], offers[i]);

    svx_parcels arrived;
    SVX_TRY(svx_deliver(&scratch, (svx_parcels){merged, sizeof *merged, way.out.firsts}, &arrived));
    const int64_t *targets = way.in.items, *posted = arrived.items;
    for (size_t i = 0; i < way.arriving; i++)
        combine(op, &values[node_of(sets, targets[i])], posted[i]);
    return SVX_OK;
}

static svx_status differ_anywhere(svx_context *ctx, size_t count, const int64_t *a,
                                  const int64_t *b, uint8_t *differ)
{
    *differ = memcmp(a, b, count * sizeof *a) != 0;
    return svx_all_reduce(ctx, SVX_MAX, SVX_U8, 1, differ);
}

/* Points every node straight at its root. */
static svx_status shortcut(svx_union *sets, int64_t *spare)
{
    for (uint8_t moved = true; moved;) {
        SVX_TRY(fetch(sets, sets->nodes, sets->labels, sets->labels, spare));
        SVX_TRY(differ_anywhere(sets->ctx, sets->nodes, sets->labels, spare, &moved));
        memcpy(sets->labels, spare, sets->nodes * sizeof *spare);
    }
    return SVX_OK;
}

svx_status svx_union_create(svx_arena *arena, const int64_t *firsts, size_t edges,
                            const int64_t *ours, const int64_t *theirs, svx_union *out)
{
    svx_id_set nodes;
    SVX_TRY(svx_id_set_create(arena, edges, ours, &nodes));
    *out = (svx_union){.ctx = arena->ctx, .firsts = firsts, .nodes = nodes.count, .ids = nodes.ids};
    SVX_TRY(SVX_DUPLICATE(arena, SVX_MEMORY_HOST, nodes.ids, nodes.count, &out->labels));
    SVX_SCRATCH(scratch, arena->ctx);
    int64_t *our_roots = SVX_NEW_HOST(&scratch, int64_t, edges);
    int64_t *their_roots = SVX_NEW_HOST(&scratch, int64_t, edges);
    SVX_TRY(scratch.status);

    for (;;) {
        uint8_t apart = false;
        for (size_t i = 0; i < edges; i++) our_roots[i] = out->labels[nodes.place[i]];
        SVX_TRY(fetch(out, edges, theirs, out->labels, their_roots));
        SVX_TRY(differ_anywhere(out->ctx, edges, our_roots, their_roots, &apart));
        if (!apart) return SVX_OK;
        SVX_TRY(post(out, edges, our_roots, their_roots, SVX_MIN, out->labels));
        SVX_TRY(shortcut(out, our_roots));
    }
}

svx_status svx_union_reduce(const svx_union *sets, svx_operator op, int64_t *values)
{
    SVX_SCRATCH(scratch, sets->ctx);
    int64_t *at_roots = SVX_NEW_HOST(&scratch, int64_t, sets->nodes);
    SVX_TRY(scratch.status);
    SVX_TRY(post(sets, sets->nodes, sets->labels, values, op, at_roots));
    return fetch(sets, sets->nodes, sets->labels, at_roots, values);
}
