/* The inside of a grid: one rank's blocks, their ghosts, and its voxels. */
#ifndef SVX_GRID_GRID_H
#define SVX_GRID_GRID_H

#include <sparvox/detail/requests.h>
#include <sparvox/grid.h>

#include "kernels/grid/word_shared.h"
#include "mpi/exchange.h"
#include "src/grid/block_accumulator.h"
#include "src/grid/scan_facts.h"

SVX_BEGIN_DECLS

/* A numbering of a subset of the grid's voxels: first the owned ones in key order, then their
 * ghosts. A field on the subset is an array in that order. */
typedef struct svx_numbering {
    svx_numbering_view view;
    svx_exchange halo;
} svx_numbering;

/* Points inside the domain, in host memory. */
typedef struct svx_point_list {
    size_t count, capacity;
    svx_point *points;
} svx_point_list;

/* The voxels that the next commit inserts and removes, whichever ranks own them. */
typedef struct svx_change_queue {
    svx_point_list to_insert, to_remove; /* as the user named them */
    svx_accumulator *inserts, *removals; /* as kernels asked for them */
    bool escaped;                        /* an insert lay past the end of an open axis */
} svx_change_queue;

/* When the voxels or their owners change, every member is rebuilt except those that swap_in
 * (change/change.c) keeps. */
struct svx_grid {
    svx_arena own_memory; /* this struct, and the queue's lists */
    svx_arena memory;     /* all that lasts only until the voxels or their owners change */
    svx_context *ctx;
    svx_domain domain;
    svx_scan_facts scan;         /* of the image it was read from; cleared when its voxels change */
    struct svx_outside *outside; /* NULL unless one was named; see outside.h */
    int64_t *splitters; /* in host memory: rank r owns the keys from splitters[r] up to splitters[r
                           + 1] */
    svx_accumulator
        *store; /* the owned blocks' records (see voxels.h), only while the grid is built */
    svx_blocks_view blocks;
    svx_exchange halo;   /* of blocks */
    const uint64_t *rim; /* per ghost word: the places that share a face with an owned voxel */

    svx_numbering voxels;
    size_t phases;
    const uint8_t *phase; /* the values of the field "phase"; NULL if there is one phase */

    struct svx_field *fields, *arrays; /* lists; the parts of the second are in the first */
    /* Counts the changes of voxels, owners, `outside` or `phases`, so that a solver can tell that
     * it is stale.
     */
    uint64_t version;
    /* Per owned block, in back-end memory; NULL until a kernel makes one. `memory` holds them. */
    svx_block_requests *requests;
    struct svx_grid_links *links; /* built when first needed; see launch/links.h */
    struct svx_channel *channels; /* likewise; see field/channel.h */
    svx_change_queue queue;
    int64_t most_inserts;
    struct svx_warned_call *warned; /* a list; see launch/run.c */
};

static inline size_t svx_grid_owned_words(const svx_grid *grid)
{
    return grid->halo.owned * SVX_BLOCK_WORDS;
}

static inline svx_block_set svx_grid_owned_blocks(const svx_grid *grid)
{
    svx_block_set blocks = {grid->halo.owned, 1, grid->blocks.keys, grid->voxels.view.masks};
    return blocks;
}

/* The length of a mask array: the owned blocks, the ghosts and the empty block. */
static inline size_t svx_grid_words(const svx_grid *grid)
{
    return (svx_exchange_size(&grid->halo) + 1) * SVX_BLOCK_WORDS;
}

/* A read-only view of a grid's blocks and voxels, stale once they change. A solver whose unknowns
 * need a box a layer longer or shorter than the grid's changes `blocks.shape` in its own view. */
typedef struct svx_topology {
    svx_context *ctx;
    svx_blocks_view blocks;
    const svx_exchange *halo; /* of blocks */
    const uint64_t *rim;
    size_t owned_words, words;
    svx_numbering_view voxels;
    size_t phases;
    const uint8_t *phase;
} svx_topology;

static inline svx_topology svx_topology_of(const svx_grid *grid)
{
    svx_topology view = {grid->ctx,
                         grid->blocks,
                         &grid->halo,
                         grid->rim,
                         svx_grid_owned_words(grid),
                         svx_grid_words(grid),
                         grid->voxels.view,
                         grid->phases,
                         grid->phase};
    return view;
}

svx_status svx_domain_check(svx_context *ctx, const svx_domain *domain);
/* Checks a domain, and that all ranks name the same. Collective. */
svx_status svx_domain_agree(svx_context *ctx, const svx_domain *domain);
/* Makes a grid of any `blocks`, which may have more planes than their phases need. Collective.
 * Whatever the outcome, the public call ends in svx_grid_hand_over. */
svx_status svx_grid_build(svx_context *ctx, const svx_domain *domain, size_t phases,
                          svx_block_set blocks, svx_grid **out);
/* The same with one phase, and with the given `splitters` unless they are NULL. */
svx_status svx_grid_build_split(svx_context *ctx, const svx_domain *domain, svx_block_set blocks,
                                const int64_t *splitters, svx_grid **out);
/* Agrees on `status`. On failure it destroys `*grid` and leaves NULL. */
svx_status svx_grid_hand_over(svx_context *ctx, svx_status status, svx_grid **grid);

/* An empty grid in the domain of `grid`, in which to build a new topology. */
svx_grid svx_grid_draft(const svx_grid *grid);
void svx_grid_release_topology(svx_grid *grid);

/* Chooses splitters so that the ranks' shares weigh the same. Each brings any ascending `keys` with
 * their `weights`, in back-end memory. Collective. */
svx_status svx_grid_choose_splitters(svx_context *ctx, size_t count, const uint64_t *keys,
                                     const int64_t *weights, int64_t *splitters);
/* Sets a new grid's `splitters`, to those given or else to even ones, and its `store`. Collective.
 */
svx_status svx_grid_distribute(svx_grid *grid, svx_block_set blocks, const int64_t *splitters);
/* The same for blocks that belong to no grid, into `arena`. Collective. */
svx_status svx_blocks_spread(svx_arena *arena, svx_block_set blocks, svx_spread_blocks *out);
/* Builds the topology from `splitters` and `store`. Collective. */
svx_status svx_grid_link(svx_grid *grid);

/* Lists the SVX_AROUND neighbours of each of `count` blocks from `first` on; see around_shared.h.
 * Local. */
svx_status svx_grid_blocks_around(svx_arena *arena, const svx_grid *grid, size_t first,
                                  size_t count, const uint32_t **out);

/* Numbers the voxels set in the owned words of `masks`, which it borrows and completes. Collective.
 */
svx_status svx_numbering_create(svx_arena *arena, svx_topology topology, uint64_t *masks,
                                svx_numbering *out);
/* The phases of `some` voxels, ghosts included. Collective. */
svx_status svx_numbering_phases(svx_arena *arena, svx_topology topology, const svx_numbering *some,
                                const uint8_t **out);

SVX_END_DECLS
#endif
