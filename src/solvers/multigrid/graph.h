/* Coarse levels as weighted graphs in CSR form, which is what the set-up works on. */
#ifndef SVX_SOLVERS_MULTIGRID_GRAPH_H
#define SVX_SOLVERS_MULTIGRID_GRAPH_H

#include "kernels/solvers/multigrid/graph_shared.h"
#include "mpi/renumber.h"
#include "src/solvers/network/network.h"

SVX_BEGIN_DECLS

/* A strong connection is at least this share of the strongest one at both its ends. */
#define SVX_FIRST_THETA 0.2f

typedef struct svx_graph {
    svx_csr csr;
    size_t capacity;   /* the length of `column` and `weight`, gaps included */
    svx_exchange halo; /* of rows */
    float theta;       /* for the next coarsening; 0 if all connections count as strong */
    bool is_last;      /* its rows get no aggregates, so the next level is empty */
} svx_graph;

/* These three put their graph in `arena`, and the aggregates in `keep`. They are collective if the
 * finer level is distributed. */

/* The first coarse level of `count` networks. Those of network k are the rows from firsts[k] up to
 * firsts[k + 1]. Their aggregates list its red voxels only, and only the first network's ghosts. */
enum { SVX_MOST_NETWORKS = 3 };
svx_status svx_graph_from_networks(svx_arena *arena, svx_arena *keep, size_t count,
                                   const svx_network *networks, float theta, svx_graph *out,
                                   svx_aggregates *aggregates, size_t *firsts);
/* The next level, of aggregates that stay within a rank. Overwrites `fine`'s cells. If a
 * distributed graph would hardly shrink, it sets `*stalled` and changes nothing. */
svx_status svx_graph_coarsen(svx_arena *arena, svx_arena *keep, svx_graph *fine, svx_graph *out,
                             svx_aggregates *aggregates, bool *stalled);
/* The next level of a graph that stalled. Its aggregates have ghosts among their members. */
svx_status svx_graph_coarsen_across_ranks(svx_arena *arena, svx_arena *keep, const svx_graph *fine,
                                          svx_graph *out, svx_aggregates *aggregates);

/* The ways of a vector to the ranks that have gathered a graph, and back. */
typedef struct svx_gathering {
    svx_exchange up;   /* puts each group's rows in order on its first rank */
    svx_exchange down; /* gives every rank the rows and ghosts that it had before */
    uint32_t *place;   /* where those then lie */
    void *values;      /* has room for both, even as doubles */
} svx_gathering;

/* How many ranks a distributed level is better gathered on, or 0 if it should stay as it is. */
int64_t svx_graph_gathered_ranks(const svx_graph *graph, int64_t voxels);
/* Gathers it on so many `ranks` at most, and puts the `way` in `keep`. If that is one rank, the
 * new graph is no longer distributed, and is empty on the others. Collective. */
svx_status svx_graph_gather(svx_arena *arena, svx_arena *keep, const svx_graph *distributed,
                            int64_t ranks, svx_graph *out, svx_gathering *way);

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

SVX_END_DECLS
#endif
