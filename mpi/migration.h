/* Moving the ends of an array in back-end memory to other ranks. What stays never leaves the back
 * end. There are two calls so that all that can fail happens in the first. */
#ifndef SVX_MPI_MIGRATION_H
#define SVX_MPI_MIGRATION_H

#include "mpi/collective.h"

typedef struct svx_migration {
    size_t item_bytes;
    size_t size; /* items that this rank has afterwards */
    size_t from_below, first_kept, kept;
    const char *arrived; /* in host memory: from lower ranks, then from higher ones */
} svx_migration;

/* Sends rank r the items from bounds[r] up to bounds[r + 1]. Collective. */
svx_status svx_migration_begin(svx_arena *arena, const int64_t *bounds, size_t item_bytes,
                               const void *items, svx_migration *out);
/* Writes this rank's new items to `to`, in the order of the ranks that had them. */
void svx_migration_end(svx_context *ctx, const svx_migration *migration, const void *items,
                       void *to);

#endif
