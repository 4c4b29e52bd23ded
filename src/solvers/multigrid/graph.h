/* Coarse levels as weighted graphs in CSR form, which is what the set-up works on. */
#ifndef SVX_SOLVERS_MULTIGRID_GRAPH_H
#define SVX_SOLVERS_MULTIGRID_GRAPH_H

#include "kernels/solvers/multigrid/graph_shared.h"
#include "src/solvers/network/network.h"

SVX_BEGIN_DECLS

/* A strong connection is at least this share of the strongest one at both its ends. */
#define SVX_FIRST_THETA 0.2f

typedef struct svx_graph {
    svx_csr csr;
    size_t capacity;   /* the length of `column` and `weight`, gaps included */
    svx_exchange halo; /* of rows */
    float theta;       /* for the next coarsening; 0 if all connections count as strong */
} svx_graph;

/* These three put their graph in `arena`, and the aggregates in `keep`. They are collective if the
 * finer level is distributed. */

/* The first coarse level. Its aggregates list red voxels only. */
svx_status svx_graph_from_network(svx_arena *arena, svx_arena *keep, const svx_network *network,
                                  svx_graph *out, svx_aggregates *aggregates);
/* The next level, of aggregates that stay within a rank. Overwrites `fine`'s cells. If a
 * distributed graph would hardly shrink, it sets `*stalled` and changes nothing. */
svx_status svx_graph_coarsen(svx_arena *arena, svx_arena *keep, svx_graph *fine, svx_graph *out,
                             svx_aggregates *aggregates, bool *stalled);
/* The next level of a graph that stalled. Its aggregates have ghosts among their members. */
svx_status svx_graph_coarsen_across_ranks(svx_arena *arena, svx_arena *keep, const svx_graph *fine,
                                          svx_graph *out, svx_aggregates *aggregates);

/* Whether a distributed level is better gathered, and solved redundantly by every rank. */
bool svx_graph_is_small(const svx_graph *distributed, int64_t voxels);
/* Gives every rank the whole of a distributed graph, its rows in global order. Collective. */
svx_status svx_graph_gather(svx_arena *arena, const svx_graph *distributed, svx_graph *out);

/* Room for `count` aggregates of up to `members` rows in all. */
svx_status svx_aggregates_allocate(svx_arena *arena, size_t count, size_t members,
                                   svx_aggregates *out);

/* Keeps the ghosts' part of `parents`, once svx_exchange_derive has filled it. */
svx_status svx_aggregates_list_ghosts(svx_arena *arena, svx_renumbering parents,
                                      svx_aggregates *aggregates);

/* The arrays with one item per row. Check the arena's status. */
void svx_graph_allocate_rows(svx_arena *arena, size_t rows, svx_graph *graph);
/* Those with one per entry, once the halo is set. Turns the sizes in `start` into offsets. */
svx_status svx_graph_allocate_entries(svx_arena *arena, svx_graph *graph);
/* All of them at once, cleared, in host memory. Check the arena's status. */
svx_csr svx_csr_on_host(svx_arena *arena, size_t rows, size_t capacity);
svx_status svx_csr_copy(svx_arena *arena, svx_memory where, svx_csr from, size_t rows,
                        size_t capacity, svx_csr *to);

SVX_END_DECLS
#endif
