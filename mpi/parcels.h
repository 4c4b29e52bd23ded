/* Making parcels of items that come in any order. */
#ifndef SVX_MPI_PARCELS_H
#define SVX_MPI_PARCELS_H

#include "mpi/collective.h"

/* Groups `count` items in host memory by rank, keeping their order. `places[i]` holds the rank that
 * item i is for, and is replaced by its place in the parcels. Local. */
svx_status svx_parcels_group(svx_arena *arena, size_t count, size_t item_bytes, const void *items,
                             uint32_t *places, svx_parcels *out);

#endif
