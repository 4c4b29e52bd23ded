/* Moving the ends of arrays in back-end memory to other ranks. What moves passes through two small
 * buffers, so a rank needs room only for the old array and the new. */
#ifndef SVX_MPI_MIGRATION_H
#define SVX_MPI_MIGRATION_H

#include "mpi/collective.h"

typedef struct svx_migration {
    svx_context *ctx;
    size_t size;                 /* items that this rank has afterwards */
    const int64_t *going, *come; /* the bounds of each rank's items in the old and the new array */
    char *out, *in;
} svx_migration;

/* Plans to send rank r the items from bounds[r] up to bounds[r + 1], which it borrows. They may
 * have up to `widest` bytes. Collective. */
svx_status svx_migration_plan(svx_arena *arena, const int64_t *bounds, size_t widest,
                              svx_migration *out);
/* Writes this rank's new items to `to`, in the order of the ranks that had them. Collective like
 * svx_exchange_run, so the ranks must have agreed since the plan. */
void svx_migration_run(const svx_migration *migration, size_t item_bytes, const void *items,
                       void *to);

#endif
