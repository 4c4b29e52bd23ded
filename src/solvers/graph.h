/* The multigrid's coarse levels in the form that its set-up works on. */
#ifndef SVX_SOLVERS_GRAPH_H
#define SVX_SOLVERS_GRAPH_H

#include "kernels/multigrid/graph_shared.h"
#include "src/solvers/network.h"

SVX_BEGIN_DECLS

typedef struct svx_graph {
    svx_links links;
    size_t room;       /* the length of the links' arrays, gaps included */
    svx_exchange halo; /* of rows */
    float theta;       /* the next coarsening's threshold for strong links; 0 if all are */
} svx_graph;

static inline bool svx_shrank(int64_t fine_rows, int64_t coarse_rows)
{
    return 10 * coarse_rows <= 9 * fine_rows;
}

/* These two put their graph in `arena`, and the aggregates in `keep`. They are collective unless
 * the finer level is whole. */

/* The first coarse level. Its aggregates list red voxels only. */
svx_status svx_graph_from_network(svx_arena *arena, svx_arena *keep, const svx_network *network,
                                  svx_graph *out, svx_aggregates *aggregates);
/* The next level, which svx_shrank unless only links between ranks are left. Spoils `fine`'s cells.
 */
svx_status svx_graph_coarsen(svx_arena *arena, svx_arena *keep, svx_graph *fine, svx_graph *out,
                             svx_aggregates *aggregates);

/* Whether a level is better gathered than left spread. */
bool svx_graph_is_small(const svx_graph *spread);
/* Gives every rank the whole of a spread graph, its rows in global order. Collective. */
svx_status svx_graph_gather(svx_arena *arena, const svx_graph *spread, svx_graph *out);

/* Room for `count` aggregates of up to `members` rows in all. */
svx_status svx_aggregates_take(svx_arena *arena, size_t count, size_t members, svx_aggregates *out);

/* The arrays with one item per row, then those with one per link. Check the arena's status. */
void svx_graph_take_rows(svx_arena *arena, size_t rows, svx_graph *graph);
void svx_graph_take_links(svx_arena *arena, svx_graph *graph);

SVX_END_DECLS
#endif
