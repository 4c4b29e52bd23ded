/* Repeating a sequence of kernels and swaps. All that can fail, or that needs every rank, comes
 * before the first step or after the last. A single run is a sequence too. */
#ifndef SVX_GRID_LAUNCH_SEQUENCE_H
#define SVX_GRID_LAUNCH_SEQUENCE_H

#include <sparvox/kernel.h>

typedef struct svx_action {
    const svx_kernel *kernel; /* NULL for a swap */
    const void *given;
    svx_totals *totals; /* of the last step, or NULL */
    svx_field *swapped[2];
} svx_action;

/* Collective, and ends in an agreement. */
svx_status svx_sequence_run(svx_grid *grid, size_t count, const svx_action *actions,
                            int64_t first_step, int64_t steps);

#endif
