/* Sums and extremes that do not depend on the order of their terms. Not part of the API.
 *
 * The exponents of all doubles are cut into fixed bins of 26 bits, and so each term into
 * whole-number digits, which add exactly (after Demmel and Nguyen, 2015). Each partial sum keeps
 * only the four bins from its largest term's down. The result uses the four of the largest term
 * anywhere, and no partial sum has dropped a digit of those. */
#ifndef SVX_DETAIL_TALLY_H
#define SVX_DETAIL_TALLY_H

#include <math.h>

#include <sparvox/detail/atomic.h>
#include <sparvox/detail/bits.h>

enum {
    SVX_TALLY_SUMS = 4,
    SVX_DIGIT_BITS = 26,
    SVX_DIGITS = 4,
    SVX_NOT_FINITE = 2047, /* the exponent of infinity and NaN */
    SVX_BINS = SVX_NOT_FINITE / SVX_DIGIT_BITS + SVX_DIGITS,
    SVX_TALLIES = 32 /* so that adders seldom wait for each other */
};

/* All combine by their maximum, and start at 0. */
typedef struct svx_marks {
    uint64_t exponent[SVX_TALLY_SUMS]; /* of the largest term */
    /* 1 for a term of that infinity. NaN counts as both, as their sum would be. */
    uint64_t infinite[SVX_TALLY_SUMS][2];
    uint64_t most, most_negated; /* see svx_rank_of */
} svx_marks;

typedef struct svx_tally {
    svx_marks marks;
    uint64_t digits[SVX_TALLY_SUMS][SVX_BINS]; /* signed */
} svx_tally;

/* Orders all doubles as integers above 0, with -0 below 0 and NaN on top. */
SVX_FN uint64_t svx_rank_of(double value)
{
    uint64_t bits = svx_bits_of(value), sign = UINT64_C(1) << 63;
    return value != value ? UINT64_MAX : bits & sign ? ~bits : bits | sign;
}

SVX_FN double svx_ranked(uint64_t rank)
{
    uint64_t sign = UINT64_C(1) << 63;
    return rank == 0 ? -INFINITY : svx_double_of(rank & sign ? rank ^ sign : ~rank);
}

/* The upper half of the term's magnitude. Of a group of terms, the largest picks the bins. */
SVX_FN uint32_t svx_size_of(double term)
{
    uint64_t bits = svx_bits_of(term);
    return (uint32_t)(bits >> 32 & INT32_MAX) | ((uint32_t)bits != 0);
}

SVX_FN uint32_t svx_exponent_in(uint32_t size)
{
    return size >> 20;
}

/* The leading digit of a term with this exponent counts 2 to the power of ... */
SVX_FN int svx_unit_power(uint32_t exponent)
{
    return (int)(exponent / SVX_DIGIT_BITS * SVX_DIGIT_BITS) - 1023;
}

/* ... and the terms are multiplied by this, before svx_take_digit. */
SVX_FN double svx_digit_scale(uint32_t exponent)
{
    return svx_double_of((uint64_t)(1023 - svx_unit_power(exponent)) << 52);
}

/* Where the digit `place`, counted from the leading one, is added up. */
SVX_FN uint32_t svx_bin_of(uint32_t exponent, uint32_t place)
{
    return exponent / SVX_DIGIT_BITS + SVX_DIGITS - 1 - place;
}

/* Exact. Rounding towards 0 makes a digit the same whichever bin the split began with. */
SVX_FN double svx_take_digit(double *rest)
{
    double digit = trunc(*rest);
    *rest = (*rest - digit) * (1 << SVX_DIGIT_BITS);
    return digit;
}

SVX_FN void svx_raise_mark(uint64_t *mark, uint64_t value)
{
    if (svx_atomic_load_64(mark) < value) svx_atomic_max_64(mark, value);
}

SVX_FN void svx_mark_if_infinite(svx_marks *marks, int sum, double term)
{
    if (!(term > -INFINITY)) svx_raise_mark(&marks->infinite[sum][0], 1);
    if (!(term < INFINITY)) svx_raise_mark(&marks->infinite[sum][1], 1);
}

#endif
