/* Unsmoothed aggregation multigrid for a network: its coarse levels, and the cycles over them. */
#ifndef SVX_SOLVERS_MULTIGRID_MULTIGRID_H
#define SVX_SOLVERS_MULTIGRID_MULTIGRID_H

#include "kernels/solvers/multigrid/level_shared.h"
#include "src/solvers/multigrid/graph.h"

typedef struct svx_level {
    svx_arena memory;
    struct svx_level *coarser; /* NULL on the coarsest level, which has `inverse` instead */
    const double *inverse;
    int depth;     /* 1 on the first level below the voxels */
    svx_type type; /* of all vectors, the finer level's too */

    svx_aggregates aggregates;                    /* of the finer level's rows on this rank */
    size_t network_firsts[SVX_MOST_NETWORKS + 1]; /* among those; deeper levels have one part */
    uint32_t *place;         /* each row's position here, in the order of their ids */
    svx_gathering gathering; /* has no values unless other ranks have the aggregates' rows */

    svx_segments *segments;
    svx_level_view view;
    svx_exchange halo;
    svx_split split;    /* of its tiles, if their exchanges are overlapped */
    size_t red_border;  /* the border tiles before the one in which the black rows begin */
    bool mixed;         /* some of our rows are connected to their own colour */
    bool hybrid;        /* it is smoothed within each rank, with no exchange between the colours */
    bool only_smooths;  /* the coarser level is empty */
    bool crosses_ranks; /* the coarser level's aggregates cross ranks */

    int steps;            /* iterations in each visit: 1 or 2, and 0 on the coarsest level */
    bool linear;          /* its steps have the length 1 */
    bool corrects_ghosts; /* of the finer level too */
    /* A linear level exchanges its ghosts once more after its last smoothing, if the cycle must be
     * symmetric. Within a K-cycle, prolonging the older values costs no iteration. */
    bool refreshes_ghosts;
    svx_correction correction;
    svx_sums *sums; /* of each step, and then of its border; pinned if the level is distributed */
    void *spare;    /* for residuals and products; unless mixed, zero on black between uses */
    bool replayed;  /* its visits run as CUDA graphs */
    void *recording;
} svx_level;

/* `visits` is the cycle index, 1 for a V-cycle and 2 for a W- or K-cycle. The over-correction must
 * be below 2. A linear cycle is symmetric positive definite; the other kind is the K-cycle. */
typedef struct svx_cycle_shape {
    int visits;
    double overcorrection;
    float theta; /* the threshold of strong connections on the first level */
    bool linear;
    int most_levels; /* unless 0, the level of this depth is only smoothed */
} svx_cycle_shape;

#define SVX_W_OVERCORRECTION 1.5
#define SVX_W_CYCLE ((svx_cycle_shape){2, SVX_W_OVERCORRECTION, SVX_FIRST_THETA, .linear = true})

/* Collective. Release `*out` even after a failure. Several `networks` of one form can share a
 * linear cycle, and so its kernels and messages. They are not connected to each other. The `type`
 * of the vectors is SVX_F32 or SVX_F64. */
svx_status svx_multigrid_create(size_t count, const svx_network *networks, svx_cycle_shape shape,
                                svx_type type, svx_level **out);
void svx_multigrid_release(svx_level **first);

/* Adds the coarse-grid correction for `residual` to `fine`, or with `replace` overwrites it. Both
 * are on the rows above `level`, the red voxels for the first, and may be one array. Collective,
 * like svx_exchange_run. A K-cycle is not linear, so it needs a flexible Krylov method. It
 * corrects the ghosts too, which a linear cycle leaves to its caller. */
void svx_multigrid_correct(svx_level *level, const void *residual, bool replace, void *fine);
/* The same in steps, for the `nth` of several networks. Only the second step is collective. */
void svx_multigrid_restrict(const svx_level *level, size_t nth, const void *residual);
void svx_multigrid_solve(svx_level *level);
void svx_multigrid_prolong(const svx_level *level, size_t nth, bool replace, void *fine);

#endif
