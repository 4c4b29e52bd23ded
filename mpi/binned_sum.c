#include "mpi/binned_sum.h"

#include <float.h>
#include <math.h>

/* Infinity and NaN get a bin far above all finite numbers, which thus drop out of the sum. Its
 * digits count the positive and the negative infinities, and a NaN counts as both. */
enum { BIN_BITS = 32, LEAST_EXPONENT = DBL_MIN_EXP - DBL_MANT_DIG, NOT_FINITE_BIN = 100 };

__extension__ typedef __int128 wide;

static int exponent_of(int64_t bin)
{
    return LEAST_EXPONENT + BIN_BITS * (int)bin;
}

svx_binned_sum svx_binned_sum_of(double term)
{
    if (!isfinite(term)) return (svx_binned_sum){NOT_FINITE_BIN, {!(term < 0), !(term > 0)}};
    svx_binned_sum sum = {term == 0 ? 0 : (ilogb(term) - LEAST_EXPONENT) / BIN_BITS, {0}};
    double rest = ldexp(term, -exponent_of(sum.top_bin));
    for (int k = 0; k < SVX_SUM_BINS; k++) {
        sum.digits[k] = (int64_t)rest;
        rest = (rest - (double)sum.digits[k]) * (double)(INT64_C(1) << BIN_BITS);
    }
    return sum;
}

svx_binned_sum svx_binned_sum_add(svx_binned_sum a, svx_binned_sum b)
{
    svx_binned_sum high = a.top_bin > b.top_bin ? a : b, low = a.top_bin > b.top_bin ? b : a;
    int64_t gap = high.top_bin - low.top_bin;
    for (int64_t k = gap; k < SVX_SUM_BINS; k++) high.digits[k] += low.digits[k - gap];
    return high;
}

double svx_binned_sum_round(svx_binned_sum sum)
{
    if (sum.top_bin == NOT_FINITE_BIN)
        return !sum.digits[1] ? INFINITY : !sum.digits[0] ? -INFINITY : NAN;
    wide whole = 0;
    for (int k = 0; k < SVX_SUM_BINS; k++) whole = whole * ((wide)1 << BIN_BITS) + sum.digits[k];
    return ldexp((double)whole, exponent_of(sum.top_bin - (SVX_SUM_BINS - 1)));
}
