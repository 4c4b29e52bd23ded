/* The inside of a grid: one rank's blocks, their ghosts, and its voxels. */
#ifndef SVX_GRID_GRID_H
#define SVX_GRID_GRID_H

#include <sparvox/detail/requests.h>
#include <sparvox/grid.h>
#include <sparvox/sparse_vector.h>

#include "kernels/grid/word_shared.h"
#include "mpi/exchange.h"

SVX_BEGIN_DECLS

/* Some of a grid's voxels, numbered in key order: this rank's, then the ghosts beside them. A field
 * on them is an array in that order. */
typedef struct svx_numbering {
    svx_numbering_view view;
    svx_exchange halo;
} svx_numbering;

struct svx_grid {
    svx_arena memory;
    svx_context *ctx;
    svx_domain domain;
    int64_t *cuts; /* in host memory: rank r owns the keys from cuts[r] up to cuts[r + 1] */
    svx_sparse_vector *store; /* the owned blocks' records, as in voxels.h */
    svx_blocks_view blocks;
    svx_exchange halo;   /* of blocks */
    const uint64_t *rim; /* per ghost word: the places that touch an owned voxel */

    svx_numbering voxels;
    size_t phases;
    const uint8_t *phase; /* a field on the owned voxels; NULL if there is one phase */

    struct svx_field *fields; /* a list */
    /* Counts the changes of voxels or owners. Whatever is built on the numbering notes it. */
    uint64_t version;
    /* Per owned block, in back-end memory; NULL until a kernel makes one. `memory` holds them. */
    svx_block_requests *requests;
};

static inline size_t svx_grid_owned_words(const svx_grid *grid)
{
    return grid->halo.owned * SVX_BLOCK_WORDS;
}

/* The length of a mask array: the owned blocks, the ghosts and the empty block. */
static inline size_t svx_grid_words(const svx_grid *grid)
{
    return (svx_exchange_size(&grid->halo) + 1) * SVX_BLOCK_WORDS;
}

/* The steps of svx_grid_create, in order. All are collective. */
svx_status svx_grid_distribute(svx_grid *grid, const svx_voxels *voxels);
svx_status svx_grid_find_neighbours(svx_grid *grid);
/* From the owned `masks`, while the ghosts' are empty. Local. */
svx_status svx_grid_find_rim(svx_grid *grid, const uint64_t *masks);

/* The SVX_AROUND blocks about each of `count` from `first` on; see around_shared.h. Local. */
svx_status svx_grid_blocks_around(svx_arena *arena, const svx_grid *grid, size_t first,
                                  size_t count, const uint32_t **out);

/* Numbers the voxels set in the owned words of `masks`, which it borrows and completes. Collective.
 */
svx_status svx_numbering_create(svx_arena *arena, const svx_grid *grid, uint64_t *masks,
                                svx_numbering *out);
/* The phases of `some` voxels, ghosts included. Collective. */
svx_status svx_numbering_phases(svx_arena *arena, const svx_grid *grid, const svx_numbering *some,
                                const uint8_t **out);

/* For items that are numbered block by block, block b's from offsets[stride b]: numbers this rank's
 * `count` of them globally, and gives the id of each ghost block's first. Collective. */
svx_status svx_grid_number_items(svx_arena *arena, const svx_grid *grid, const uint32_t *offsets,
                                 size_t stride, size_t count, int64_t **firsts,
                                 int64_t **ghost_firsts);

SVX_END_DECLS
#endif
