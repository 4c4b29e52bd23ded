/* Cutting the curve of block keys into one range per rank. Keys have 63 bits, so they serve as ids
 * for mpi/ids.h, and the splitters as its `firsts`. */
#ifndef SVX_MPI_PARTITION_H
#define SVX_MPI_PARTITION_H

#include "mpi/collective.h"

/* Chooses splitters[0 .. ranks] so that the ranges weigh the same, to within one key. Collective.
 * Each rank brings any ascending `keys`; `before[i]` is the weight of its first i, for i up to
 * `count`. Both are in back-end memory. No rank sees another's keys: all splitters are searched at
 * once, on sums over the ranks.
 */
svx_status svx_partition(svx_context *ctx, size_t count, const uint64_t *keys,
                         const int64_t *before, int64_t *splitters);
/* Rank r would own the `keys` from (*bounds)[r] up to (*bounds)[r + 1]. Local. */
svx_status svx_partition_bounds(svx_arena *arena, const int64_t *splitters, size_t count,
                                const uint64_t *keys, int64_t **bounds);

#endif
