/* Union-find across ranks, in host memory. Each rank keeps only its own nodes. */
#ifndef SVX_MPI_UNION_H
#define SVX_MPI_UNION_H

#include "mpi/collective.h"

/* Once all ranks together have no more links between sets than this, each takes a copy of them. */
enum { SVX_FEW_LINKS = 1 << 15 };

typedef struct svx_union {
    svx_context *ctx;
    const int64_t *firsts; /* which rank owns which ids */
    size_t nodes;
    int64_t *ids;    /* ascending: this rank's ends of the edges */
    int64_t *labels; /* for each, the lowest id of its set on any rank */
} svx_union;

/* Joins `ours[i]`, which this rank owns, with `theirs[i]`, whose owner must bring the same edge
 * from its side. Collective. Borrows `firsts`. The rounds grow as the logarithm of a set's
 * diameter. */
svx_status svx_union_create(svx_arena *arena, const int64_t *firsts, size_t edges,
                            const int64_t *ours, const int64_t *theirs, svx_union *out);

/* Replaces each node's `sums` with the sum over its set, and its `flags` with the OR. Either may be
 * NULL. Collective. */
svx_status svx_union_reduce(const svx_union *sets, int64_t *sums, int64_t *flags);

#endif
