/* From the ranks' tallies to a kernel's totals. See sparvox/detail/tally.h. */
#ifndef SVX_MPI_TOTALS_H
#define SVX_MPI_TOTALS_H

#include <sparvox/kernel.h>

#include "mpi/collective.h"

/* Each rank brings SVX_TALLIES tallies, in host memory. Collective. */
svx_status svx_totals_collect(svx_context *ctx, const svx_tally *tallies, svx_totals *totals);

/* A sum from its digits, the exponent of its largest term, and whether any term was infinite
 * `below` or `above` 0. */
double svx_sum_of_digits(const int64_t digits[SVX_DIGITS], uint32_t exponent, bool below,
                         bool above);

#endif
