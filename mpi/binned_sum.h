/* A sum of doubles whose bits do not depend on the order of its terms (binned summation; Demmel and
 * Nguyen, 2015). MPI picks that order by its version, the message's size and the layout of nodes.
 *
 * The exponent range is cut into fixed bins of 32 bits. A sum keeps the highest bin that any term
 * reaches and the two below it, as integers that never carry. Each term thus loses the same bits
 * whenever it is added: less than 2^-64 of the largest term. */
#ifndef SVX_MPI_BINNED_SUM_H
#define SVX_MPI_BINNED_SUM_H

#include <stdint.h>

enum { SVX_SUM_BINS = 3 };

/* All zeros is the empty sum. It takes up to 2^31 terms. */
typedef struct svx_binned_sum {
    int64_t top_bin;
    int64_t digits[SVX_SUM_BINS]; /* from the top bin down */
} svx_binned_sum;

svx_binned_sum svx_binned_sum_of(double term);
svx_binned_sum svx_binned_sum_add(svx_binned_sum a, svx_binned_sum b);
double svx_binned_sum_round(svx_binned_sum sum);

#endif
