/* Carrying a field's values from one numbering of voxels to the next. */
#ifndef SVX_KERNELS_GRID_FIELD_CARRY_H
#define SVX_KERNELS_GRID_FIELD_CARRY_H

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/word_shared.h"

typedef struct svx_carry {
    size_t blocks;           /* of the newer numbering */
    const uint32_t *sources; /* for each, the older block with its key, or the empty one */
    svx_numbering_view older, newer;
    uint32_t background; /* where new voxels find their value among the older ones */
} svx_carry;

/* Values have 1, 4 or 8 `bytes`. */
SVX_DECLARE_TWINS(carry_values, const svx_carry *carry, size_t bytes, const void *from, void *to)

#endif
