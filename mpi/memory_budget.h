/* How much back-end memory the ranks can have in all, where several may share a GPU or node. */
#ifndef SVX_MPI_MEMORY_BUDGET_H
#define SVX_MPI_MEMORY_BUDGET_H

#include "mpi/collective.h"

typedef struct svx_memory_budget {
    double bytes;       /* in all, with what the ranks hold; INFINITY if nothing limits them */
    int holders;        /* the GPUs, nodes or ranks that make it up */
    const char *holder; /* which of those */
    double wanted;      /* by all ranks together */
} svx_memory_budget;

/* The most that the ranks can hold, if it is divided in proportion to `wanted`. Collective. */
svx_status svx_budget_find(svx_context *ctx, double wanted, svx_memory_budget *out);
/* SVX_ERR_MEMORY, saying how many holders `bytes` need. `how_much` is such as "about". Local. */
svx_status svx_budget_refuse(svx_context *ctx, svx_memory_budget budget, const char *how_much,
                             double bytes);

#endif
