#include "io/image/inspect/slice_labelling.h"

#include <string.h>

#include "kernels/grid/union_shared.h"

enum { MOST_BATCH_BYTES = 1 << 26 };

void svx_note_size(svx_connectivity *found, int64_t voxels)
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

void svx_labelling_count(const svx_labelling *t, svx_cluster c)
{
    svx_connectivity *found = &t->found[svx_phase_of_code(c.code)];
    int64_t refine = t->tiling.refine, with_copies = c.voxels * svx_tiling_copies(&t->tiling);
    grouping kinds[3][2];
    found->voxels += with_copies;
    for (int axis = 0; axis < 3; axis++) {
        bool low = c.faces >> 2 * axis & 1, high = c.faces >> 2 * axis & 2;
        if (low && high) found->spanning[t->sorter.image->layout.axis_at[axis]] += with_copies;
        group_copies(t->tiling.mirror, low, high, kinds[axis]);
    }
    for (int kind = 0; kind < (t->tiling.mirror > 1 ? 8 : 1); kind++) {
        grouping z = kinds[SVX_Z][kind & 1], y = kinds[SVX_Y][kind >> 1 & 1],
                 x = kinds[SVX_X][kind >> 2];
        int64_t groups = z.groups * y.groups * x.groups;
        found->components += groups;
        for (int i = 0; i < groups && i < SVX_LARGEST_LISTED; i++)
            svx_note_size(found,
                          c.voxels * z.copies * y.copies * x.copies * refine * refine * refine);
    }
}

static size_t slice_voxels(const svx_labelling *t)
{
    return (size_t)(t->tiling.shape[SVX_Y] * t->tiling.shape[SVX_X]);
}

static void code_row(void *user, int thread, int64_t z, int64_t y, const void *samples)
{
    const svx_labelling *t = user;
    size_t slot = (size_t)(z % t->batch_slices), width = (size_t)t->tiling.shape[SVX_X];
    uint8_t *codes = t->codes + slot * slice_voxels(t) + (size_t)y * width;
    svx_phase_sorter_code(&t->sorter, thread, z, y, samples, codes);
    uint32_t changes = 0;
    for (size_t x = 1; x < width; x++) changes += codes[x] != codes[x - 1];
    t->run_bounds[slot] = (y > 0 ? t->run_bounds[slot] : 0) + changes + 1;
}

static svx_status reserve_runs(svx_arena *arena, svx_run_list *list, size_t count)
{
    if (count <= list->capacity) return SVX_OK;
    svx_arena_drop(arena, list->items);
    list->capacity = count + count / 2;
    list->items = SVX_NEW_HOST(arena, svx_voxel_run, list->capacity);
    return arena->status;
}

static svx_status reserve_clusters(svx_labelling *t, size_t count)
{
    if (count <= t->capacity) return SVX_OK;
    if (count > UINT32_MAX)
        return svx_fail(t->arena->ctx, SVX_ERR_LIMIT,
                        "%s has too many pieces in one slice to join them; crop it",
                        t->sorter.image->path);
    svx_cluster *old = t->cluster;
    svx_arena_drop(t->arena, t->parent);
    t->capacity = count + count / 2;
    t->cluster = SVX_NEW_HOST(t->arena, svx_cluster, t->capacity);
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
static void cut_runs(svx_labelling *t, int64_t z, svx_run_list *runs)
{
    const int64_t *shape = t->tiling.shape;
    const uint8_t *row = t->codes + (size_t)(z % t->batch_slices) * slice_voxels(t);
    int64_t copies = svx_tiling_copies(&t->tiling) / t->tiling.refine;
    runs->count = 0;
    for (int64_t y = 0, width = shape[SVX_X]; y < shape[SVX_Y]; y++, row += width) {
        int faces =
            (z == 0) | (z == shape[SVX_Z] - 1) << 1 | (y == 0) << 2 | (y == shape[SVX_Y] - 1) << 3;
        for (int64_t x = 0, end = 0; x < width; x = end) {
            end = end_of_run(row, x, width);
            if (row[x] == SVX_CODE_OF_SOLID || row[x] == SVX_CODE_OF_OUTSIDE) continue;
            t->found[svx_phase_of_code(row[x])].wall_faces += ((x > 0) + (end < width)) * copies;
            runs->items[runs->count++] =
                (svx_voxel_run){y * width + x, y * width + end, (uint32_t)t->clusters, row[x]};
            t->cluster[t->clusters++] =
                (svx_cluster){.voxels = end - x,
                              .faces = (uint8_t)(faces | (x == 0) << 4 | (end == width) << 5),
                              .code = row[x]};
        }
    }
}

static void join(const svx_labelling *t, svx_overlaps pairs)
{
    for (uint32_t a = 0, b = 0; svx_next_overlap(&pairs, &a, &b);) svx_join(t->parent, a, b);
}

/* Merges the joined clusters, counts those that no run still belongs to, and renumbers the rest. */
static void retire(svx_labelling *t)
{
    svx_run_list *lists[] = {&t->top, &t->newest};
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
    uint32_t open = 0, *renumbered = t->parent; /* in place: a parent is read before it changes */
    for (uint32_t i = 0; i < t->clusters; i++) {
        if (t->parent[i] != i) {
            renumbered[i] = renumbered[t->parent[i]];
        } else if (t->cluster[i].is_open) {
            t->cluster[open] = t->cluster[i];
            renumbered[i] = open++;
        } else {
            svx_labelling_count(t, t->cluster[i]);
        }
    }
    t->clusters = open;
    for (int k = 0; k < 2; k++)
        for (size_t i = 0; i < lists[k]->count; i++)
            lists[k]->items[i].cluster = renumbered[lists[k]->items[i].cluster];
}

static svx_status label_slice(svx_labelling *t, int64_t z)
{
    size_t most = t->run_bounds[z % t->batch_slices];
    SVX_TRY(reserve_runs(t->arena, &t->spare, most));
    SVX_TRY(reserve_clusters(t, t->clusters + most));
    svx_run_list runs = t->spare;
    cut_runs(t, z, &runs);
    for (uint32_t i = 0; i < t->clusters; i++) t->parent[i] = i;
    join(t, (svx_overlaps){.a = &t->newest, .b = &runs});
    join(t, (svx_overlaps){.a = &runs, .b = &runs, .shift = t->tiling.shape[SVX_X]});
    t->spare = t->newest;
    t->newest = runs;
    retire(t);
    if (z == 0 || z > t->first_slice || runs.count == 0) return SVX_OK;
    SVX_TRY(reserve_runs(t->arena, &t->top, runs.count));
    memcpy(t->top.items, runs.items, runs.count * sizeof *runs.items);
    t->top.count = runs.count;
    return SVX_OK;
}

static svx_status label_batch(void *user, int64_t begin, int64_t end)
{
    svx_labelling *t = user;
    SVX_TRY(svx_phase_sorter_check(&t->sorter));
    for (int64_t z = begin; z < end; z++) SVX_TRY(label_slice(t, z));
    return SVX_OK;
}

svx_status svx_label_slices(svx_arena *arena, const svx_image *image,
                            const svx_selection *selection, svx_connectivity *found,
                            svx_labelling *out)
{
    svx_context *ctx = arena->ctx;
    svx_labelling *t = out;
    *t = (svx_labelling){
        .arena = arena, .tiling = svx_selection_tiling(image, selection), .found = found};
    SVX_TRY(svx_phase_sorter_on(arena, image, selection, &t->sorter));
    t->first_slice = svx_share_begins(ctx, t->tiling.shape[SVX_Z], ctx->rank);
    size_t slices =
        svx_min_size(4 * (size_t)ctx->threads, svx_divide_up(MOST_BATCH_BYTES, slice_voxels(t)));
    t->batch_slices = (int64_t)slices;
    t->codes = SVX_NEW_HOST(arena, uint8_t, slices * slice_voxels(t));
    t->run_bounds = SVX_NEW_HOST(arena, size_t, slices);
    SVX_TRY(arena->status);
    memset(found, 0, selection->phases * sizeof *found);
    svx_visitor visitor = {"joining components", code_row, label_batch, t,
                           .batch_slices = t->batch_slices};
    SVX_TRY(svx_image_visit(image, t->tiling.crop, &visitor));
    return svx_phase_sorter_confirm(&t->sorter);
}
