/* A pass that owns the exchange of its input's ghosts, and computes the interior meanwhile:
 *
 *     SVX_OVERLAP(part, plan, x) multiply(part, x, y);
 *
 * The statement runs for SVX_INTERIOR and then for SVX_BORDER, or else once for SVX_WHOLE. */
#ifndef SVX_MPI_OVERLAP_H
#define SVX_MPI_OVERLAP_H

#include "kernels/backend/split_shared.h"
#include "mpi/exchange.h"

SVX_BEGIN_DECLS

#define SVX_OVERLAP(part, plan, items) SVX_OVERLAP_BYTES (part, plan, sizeof *(items), items)
#define SVX_OVERLAP_BYTES(part, plan, item_bytes, items)                                           \
    for (svx_part part = svx_overlap_begin(plan, item_bytes, items); (part) != SVX_NO_PART;        \
         (part) = svx_overlap_next(part, plan, item_bytes, items))

svx_part svx_overlap_begin(const svx_exchange *plan, size_t item_bytes, void *items);
svx_part svx_overlap_next(svx_part done, const svx_exchange *plan, size_t item_bytes, void *items);
/* If it is not, the passes are whole, and may be part of a recording. */
bool svx_overlap_is_worthwhile(const svx_exchange *plan);

/* `is_border` has a 0 or 1 for each tile, and room for one more. It is left counting the border
 * tiles before each. Local. */
svx_status svx_split_create(svx_arena *arena, size_t tiles, uint32_t *is_border, svx_split *out);

SVX_END_DECLS
#endif
