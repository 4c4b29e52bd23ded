/* Clusters of each phase, labelled through a rank's share of an image. Each slice is cut into runs
 * along x, which are joined with each other and with the slice before. A cluster that no longer
 * reaches the newest slice is counted and forgotten. */
#ifndef SVX_IO_IMAGE_INSPECT_SLICE_LABELLING_H
#define SVX_IO_IMAGE_INSPECT_SLICE_LABELLING_H

#include "io/image/phases.h"

typedef struct svx_voxel_run {
    int64_t begin, end; /* counted through the slice, row after row */
    uint32_t cluster;
    uint8_t code;
} svx_voxel_run;

typedef struct svx_run_list {
    size_t count, capacity;
    svx_voxel_run *items;
} svx_run_list;

typedef struct svx_cluster {
    int64_t voxels;
    uint8_t faces, code; /* faces as in svx_component, but of the stored axes */
    bool is_open;
} svx_cluster;

typedef struct svx_labelling {
    svx_arena *arena;
    svx_phase_sorter sorter;
    svx_tiling tiling;
    int64_t first_slice, batch_slices;
    uint8_t *codes;     /* of a batch */
    size_t *run_bounds; /* for each of its slices */
    svx_run_list top;   /* of the rank's first slice, if another rank has the one before */
    svx_run_list newest, spare;
    size_t clusters, capacity;
    svx_cluster *cluster;
    uint32_t *parent;
    svx_connectivity *found;
} svx_labelling;

/* Fills `found`, an entry for each phase, from the clusters that end within the share. Those in the
 * labelling's `top` and `newest` stay open. Collective, up to the caller's svx_agree. */
svx_status svx_label_slices(svx_arena *arena, const svx_image *image,
                            const svx_selection *selection, svx_connectivity *found,
                            svx_labelling *out);
/* Counts a whole cluster, with all that mirroring and refining make of it. */
void svx_labelling_count(const svx_labelling *t, svx_cluster c);
/* Keeps a component of so many voxels if it is among the largest. */
void svx_note_size(svx_connectivity *found, int64_t voxels);

/* Walks the pairs of runs of one phase that overlap, once those of `a` are moved on by `shift`. */
typedef struct svx_overlaps {
    const svx_run_list *a, *b;
    int64_t shift;
    size_t i, j;
} svx_overlaps;

static inline bool svx_next_overlap(svx_overlaps *o, uint32_t *of_a, uint32_t *of_b)
{
    while (o->i < o->a->count && o->j < o->b->count) {
        const svx_voxel_run *a = &o->a->items[o->i], *b = &o->b->items[o->j];
        int64_t begin = a->begin + o->shift, end = a->end + o->shift;
        o->i += end <= b->end;
        o->j += b->end <= end;
        *of_a = a->cluster;
        *of_b = b->cluster;
        if ((a->code == b->code) & (begin < b->end) & (b->begin < end)) return true;
    }
    return false;
}

#endif
