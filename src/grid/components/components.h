/* A grid's 6-connected components, across ranks. See components_kernels.h for what a piece is. */
#ifndef SVX_GRID_COMPONENTS_COMPONENTS_H
#define SVX_GRID_COMPONENTS_COMPONENTS_H

#include "mpi/union.h"
#include "src/grid/grid.h"

SVX_BEGIN_DECLS

/* Pieces are numbered globally in the order of their first voxels, so their ids do not depend on
 * the rank count. A component's label is the id of its first piece. */
typedef struct svx_components {
    const svx_grid *grid;
    svx_exchange halo; /* of pieces */
    uint32_t *first;   /* per block: its first piece */
    uint64_t *pieces;  /* per piece: its mask */
    uint32_t *root;    /* per owned piece: the first piece of its component on this rank */
    uint64_t *faces;   /* at each root: bit d is set if the component touches the box's face d */
    uint64_t *voxels;  /* per owned piece: the component's size at its first piece, else 0 */
    svx_union sets;    /* of the roots on rank borders */
} svx_components;

/* Collective. Borrows `grid`. */
svx_status svx_components_create(svx_arena *arena, const svx_grid *grid, svx_components *out);
/* The same for only the voxels in `masks`, whose ghosts are filled. */
svx_status svx_components_among(svx_arena *arena, const svx_grid *grid, const uint64_t *masks,
                                svx_components *out);

/* Completes a tally that each rank has kept at its roots: all of a component's roots get the
 * SVX_SUM or SVX_OR over them. Collective. */
svx_status svx_components_total(const svx_components *components, svx_operator op, uint64_t *tally);

/* Writes the owned words of `masks`: the voxels whose component touches every one of `faces`. */
void svx_components_select(const svx_components *components, unsigned faces, uint64_t *masks);

SVX_END_DECLS
#endif
