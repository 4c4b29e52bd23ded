/* The connected components of an image's phases, in the memory of a few slices. A grid finds its
 * own much faster, but must hold them all.
 *
 * Each slice is cut into runs along x, which are joined with each other and with the slice before.
 * A cluster that no longer reaches the newest slice is counted and forgotten. What is left at the
 * ends of the ranks' shares is joined last. */
#include <string.h>

#include "io/phases.h"
#include "kernels/grid/union_shared.h"
#include "mpi/union.h"

enum { MOST_BATCH_BYTES = 1 << 26 };

typedef struct run {
    int64_t begin, end; /* counted through the slice, row after row */
    uint32_t cluster;
    uint8_t code;
} run;

typedef struct run_list {
    size_t count, capacity;
    run *items;
} run_list;

typedef struct cluster {
    int64_t voxels;
    uint8_t faces, code; /* faces as in svx_component, but of the stored axes */
    bool is_open;
} cluster;

typedef struct tracer {
    svx_arena *arena;
    svx_phase_sorter sorter;
    svx_tiling tiling;
    int64_t first_slice, batch_slices;
    uint8_t *codes;     /* of a batch */
    size_t *run_bounds; /* for each of its slices */
    run_list top;       /* of the rank's first slice, if another rank has the one before */
    run_list newest, spare;
    size_t clusters, capacity;
    cluster *cluster;
    uint32_t *parent;
    svx_connectivity *found;
} tracer;

static void note_size(svx_connectivity *found, int64_t voxels)
{
    for (int i = 0; i < SVX_LARGEST_LISTED; i++) {
        if (voxels <= found->largest[i]) continue;
        int64_t displaced = found->largest[i];
        found->largest[i] = voxels;
        voxels = displaced;
    }
}

/* What mirroring makes of a cluster along one axis: so many groups, of so many copies each. */
typedef struct grouping {
    int64_t groups, copies;
} grouping;

static void group_copies(int64_t mirror, bool low, bool high, grouping kinds[2])
{
    int64_t pairs = high ? mirror / 2 : low ? (mirror - 1) / 2 : 0;
    kinds[0] = low && high ? (grouping){1, mirror} : (grouping){mirror - 2 * pairs, 1};
    kinds[1] = (grouping){low && high ? 0 : pairs, 2};
}

static void count_cluster(const tracer *t, cluster c)
{
    svx_connectivity *found = &t->found[svx_phase_of_code(c.code)];
    int64_t refine = t->tiling.refine, with_copies = c.voxels * svx_tiling_copies(&t->tiling);
    grouping kinds[3][2];
    found->voxels += with_copies;
    for (int axis = 0; axis < 3; axis++) {
        bool low = c.faces >> 2 * axis & 1, high = c.faces >> 2 * axis & 2;
        if (low && high) found->spanning[svx_stored_axis(t->sorter.image, axis)] += with_copies;
        group_copies(t->tiling.mirror, low, high, kinds[axis]);
    }
    for (int kind = 0; kind < (t->tiling.mirror > 1 ? 8 : 1); kind++) {
        grouping z = kinds[SVX_Z][kind & 1], y = kinds[SVX_Y][kind >> 1 & 1],
                 x = kinds[SVX_X][kind >> 2];
        int64_t groups = z.groups * y.groups * x.groups;
        found->components += groups;
        for (int i = 0; i < groups && i < SVX_LARGEST_LISTED; i++)
            note_size(found, c.voxels * z.copies * y.copies * x.copies * refine * refine * refine);
    }
}

static size_t slice_voxels(const tracer *t)
{
    return (size_t)(t->tiling.shape[SVX_Y] * t->tiling.shape[SVX_X]);
}

static void code_row(void *user, int thread, int64_t z, int64_t y, const void *samples)
{
    const tracer *t = user;
    size_t slot = (size_t)(z % t->batch_slices), width = (size_t)t->tiling.shape[SVX_X];
    uint8_t *codes = t->codes + slot * slice_voxels(t) + (size_t)y * width;
    svx_phase_sorter_code(&t->sorter, thread, z, y, samples, codes);
    uint32_t changes = 0;
    for (size_t x = 1; x < width; x++) changes += codes[x] != codes[x - 1];
    t->run_bounds[slot] = (y > 0 ? t->run_bounds[slot] : 0) + changes + 1;
}

static svx_status reserve_runs(svx_arena *arena, run_list *list, size_t count)
{
    if (count <= list->capacity) return SVX_OK;
    svx_arena_drop(arena, list->items);
    list->capacity = count + count / 2;
    list->items = SVX_NEW_HOST(arena, run, list->capacity);
    return arena->status;
}

static svx_status reserve_clusters(tracer *t, size_t count)
{
    if (count <= t->capacity) return SVX_OK;
    if (count > UINT32_MAX)
        return svx_fail(t->arena->ctx, SVX_ERR_LIMIT,
                        "%s has too many pieces in one slice to join them; crop it",
                        t->sorter.image->path);
    cluster *old = t->cluster;
    svx_arena_drop(t->arena, t->parent);
    t->capacity = count + count / 2;
    t->cluster = SVX_NEW_HOST(t->arena, cluster, t->capacity);
    t->parent = SVX_NEW_HOST(t->arena, uint32_t, t->capacity);
    SVX_TRY(t->arena->status);
    if (old) memcpy(t->cluster, old, t->clusters * sizeof *old);
    svx_arena_drop(t->arena, old);
    return SVX_OK;
}

static int64_t end_of_run(const uint8_t *row, int64_t x, int64_t width)
{
    uint8_t code = row[x];
    for (uint64_t eight = 0; x + 8 <= width; x += 8) {
        memcpy(&eight, row + x, sizeof eight);
        eight ^= code * UINT64_C(0x0101010101010101);
        if (eight) return x + __builtin_ctzll(eight) / 8;
    }
    while (x < width && row[x] == code) x++;
    return x;
}

/* Each run starts as a cluster of its own. */
static void cut_runs(tracer *t, int64_t z, run_list *runs)
{
    const int64_t *shape = t->tiling.shape;
    const uint8_t *row = t->codes + (size_t)(z % t->batch_slices) * slice_voxels(t);
    runs->count = 0;
    for (int64_t y = 0, width = shape[SVX_X]; y < shape[SVX_Y]; y++, row += width) {
        int faces =
            (z == 0) | (z == shape[SVX_Z] - 1) << 1 | (y == 0) << 2 | (y == shape[SVX_Y] - 1) << 3;
        for (int64_t x = 0, end = 0; x < width; x = end) {
            end = end_of_run(row, x, width);
            if (!row[x]) continue;
            runs->items[runs->count++] =
                (run){y * width + x, y * width + end, (uint32_t)t->clusters, row[x]};
            t->cluster[t->clusters++] =
                (cluster){.voxels = end - x,
                          .faces = (uint8_t)(faces | (x == 0) << 4 | (end == width) << 5),
                          .code = row[x]};
        }
    }
}

/* Walks the pairs of runs of one phase that overlap, once those of `a` are moved on by `shift`. */
typedef struct overlaps {
    const run_list *a, *b;
    int64_t shift;
    size_t i, j;
} overlaps;

static inline bool next_overlap(overlaps *o, uint32_t *of_a, uint32_t *of_b)
{
    while (o->i < o->a->count && o->j < o->b->count) {
        const run *a = &o->a->items[o->i], *b = &o->b->items[o->j];
        int64_t begin = a->begin + o->shift, end = a->end + o->shift;
        o->i += end <= b->end;
        o->j += b->end <= end;
        *of_a = a->cluster;
        *of_b = b->cluster;
        if ((a->code == b->code) & (begin < b->end) & (b->begin < end)) return true;
    }
    return false;
}

static void join(const tracer *t, overlaps pairs)
{
    for (uint32_t a = 0, b = 0; next_overlap(&pairs, &a, &b);) svx_join(t->parent, a, b);
}

/* Merges the joined clusters, counts those that no run still belongs to, and renumbers the rest. */
static void retire(tracer *t)
{
    run_list *lists[] = {&t->top, &t->newest};
    for (uint32_t i = 0; i < t->clusters; i++) {
        /* A parent is never above its child, so it already points at its root. */
        uint32_t root = t->parent[i] = t->parent[t->parent[i]];
        t->cluster[i].is_open = false;
        if (root == i) continue;
        t->cluster[root].voxels += t->cluster[i].voxels;
        t->cluster[root].faces |= t->cluster[i].faces;
    }
    for (int k = 0; k < 2; k++)
        for (size_t i = 0; i < lists[k]->count; i++)
            t->cluster[t->parent[lists[k]->items[i].cluster]].is_open = true;
    uint32_t open = 0, *renumbered = t->parent; /* each parent makes way as it is used */
    for (uint32_t i = 0; i < t->clusters; i++) {
        if (t->parent[i] != i) {
            renumbered[i] = renumbered[t->parent[i]];
        } else if (t->cluster[i].is_open) {
            t->cluster[open] = t->cluster[i];
            renumbered[i] = open++;
        } else {
            count_cluster(t, t->cluster[i]);
        }
    }
    t->clusters = open;
    for (int k = 0; k < 2; k++)
        for (size_t i = 0; i < lists[k]->count; i++)
            lists[k]->items[i].cluster = renumbered[lists[k]->items[i].cluster];
}

static svx_status trace_slice(tracer *t, int64_t z)
{
    size_t most = t->run_bounds[z % t->batch_slices];
    SVX_TRY(reserve_runs(t->arena, &t->spare, most));
    SVX_TRY(reserve_clusters(t, t->clusters + most));
    run_list runs = t->spare;
    cut_runs(t, z, &runs);
    for (uint32_t i = 0; i < t->clusters; i++) t->parent[i] = i;
    join(t, (overlaps){.a = &t->newest, .b = &runs});
    join(t, (overlaps){.a = &runs, .b = &runs, .shift = t->tiling.shape[SVX_X]});
    t->spare = t->newest;
    t->newest = runs;
    retire(t);
    if (z == 0 || z > t->first_slice || runs.count == 0) return SVX_OK;
    SVX_TRY(reserve_runs(t->arena, &t->top, runs.count));
    memcpy(t->top.items, runs.items, runs.count * sizeof *runs.items);
    t->top.count = runs.count;
    return SVX_OK;
}

static svx_status trace_batch(void *user, int64_t begin, int64_t end)
{
    tracer *t = user;
    SVX_TRY(svx_phase_sorter_check(&t->sorter));
    for (int64_t z = begin; z < end; z++) SVX_TRY(trace_slice(t, z));
    return SVX_OK;
}

/* Sends all `count` items to the rank that has slice `z`, if there is such a slice. */
static svx_status send_to_slice(const tracer *t, int64_t z, svx_parcels out, size_t count,
                                svx_parcels *in)
{
    svx_context *ctx = t->arena->ctx;
    out.firsts = SVX_NEW_HOST(t->arena, int64_t, (size_t)ctx->ranks + 1);
    SVX_TRY(t->arena->status);
    for (int rank = 1; rank <= ctx->ranks; rank++)
        if (svx_share_begins(ctx, t->tiling.shape[SVX_Z], rank) > z)
            out.firsts[rank] = (int64_t)count;
    return svx_deliver(t->arena, out, in);
}

/* Finds the links between this rank's open clusters and those of the ranks before and after it. */
static svx_status link_ranks(const tracer *t, const int64_t *firsts, svx_union *sets)
{
    svx_context *ctx = t->arena->ctx;
    svx_parcels runs, from_before;
    SVX_TRY(send_to_slice(t, t->first_slice - 1, (svx_parcels){t->top.items, sizeof(run), NULL},
                          t->top.count, &runs));
    run_list next = {.count = (size_t)runs.firsts[ctx->ranks], .items = runs.items};
    int next_rank = next.count > 0 ? svx_owner_of(ctx, runs.firsts, 0) : 0;

    int64_t(*links)[2] =
        svx_arena_take(t->arena, SVX_MEMORY_HOST, t->newest.count + next.count, sizeof *links);
    SVX_TRY(t->arena->status);
    size_t count = 0;
    overlaps pairs = {.a = &t->newest, .b = &next};
    for (uint32_t a = 0, b = 0; next_overlap(&pairs, &a, &b); count++) {
        links[count][0] = firsts[ctx->rank] + a;
        links[count][1] = firsts[next_rank] + b;
    }
    int64_t after = svx_share_begins(ctx, t->tiling.shape[SVX_Z], ctx->rank + 1);
    SVX_TRY(
        send_to_slice(t, after, (svx_parcels){links, sizeof *links, NULL}, count, &from_before));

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
static svx_status count_open_clusters(const tracer *t)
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
    SVX_TRY(svx_union_reduce(&sets, SVX_SUM, voxels));
    SVX_TRY(svx_union_reduce(&sets, SVX_OR, faces));
    for (size_t node = 0; node < sets.nodes; node++) {
        cluster *c = &t->cluster[sets.ids[node] - first];
        c->voxels = sets.labels[node] == sets.ids[node] ? voxels[node] : 0;
        c->faces = (uint8_t)faces[node];
    }
    for (size_t i = 0; i < t->clusters; i++)
        if (t->cluster[i].voxels > 0) count_cluster(t, t->cluster[i]);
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
        sum->components += all[i].components;
        for (int axis = 0; axis < 3; axis++) sum->spanning[axis] += all[i].spanning[axis];
        for (int k = 0; k < SVX_LARGEST_LISTED; k++) note_size(sum, all[i].largest[k]);
    }
    return SVX_OK;
}

static svx_status trace(const svx_image *image, const svx_selection *selection,
                        svx_connectivity *found)
{
    svx_context *ctx = image->memory.ctx;
    SVX_SCRATCH(scratch, ctx);
    tracer t = {
        .arena = &scratch, .tiling = svx_selection_tiling(image, selection), .found = found};
    SVX_TRY(svx_phase_sorter_on(&scratch, image, selection, &t.sorter));
    t.first_slice = svx_share_begins(ctx, t.tiling.shape[SVX_Z], ctx->rank);
    size_t slices =
        svx_min_size(4 * (size_t)ctx->threads, svx_divide_up(MOST_BATCH_BYTES, slice_voxels(&t)));
    t.batch_slices = (int64_t)slices;
    t.codes = SVX_NEW_HOST(&scratch, uint8_t, slices * slice_voxels(&t));
    t.run_bounds = SVX_NEW_HOST(&scratch, size_t, slices);
    SVX_TRY(scratch.status);
    memset(found, 0, selection->phases * sizeof *found);
    svx_visitor visitor = {"joining components", code_row, trace_batch, &t, t.batch_slices};
    SVX_TRY(svx_image_visit(image, t.tiling.crop, &visitor));
    SVX_TRY(svx_phase_sorter_confirm(&t.sorter));
    SVX_TRY(count_open_clusters(&t));
    return add_up_ranks(&scratch, selection->phases, found);
}

svx_status svx_image_connectivity(const svx_image *image, const svx_selection *selection,
                                  svx_connectivity *of_phases)
{
    SVX_TRY(svx_image_check(image, selection));
    return svx_agree(image->memory.ctx, trace(image, selection, of_phases));
}
