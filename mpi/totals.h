/* From the ranks' tallies to a kernel's totals. See sparvox/detail/tally.h. */
#ifndef SVX_MPI_TOTALS_H
#define SVX_MPI_TOTALS_H

#include <sparvox/kernel.h>

#include "mpi/collective.h"

/* Each rank brings SVX_TALLIES tallies, in host memory. Collective. */
svx_status svx_totals_collect(svx_context *ctx, const svx_tally *tallies, svx_totals *totals);

#endif
