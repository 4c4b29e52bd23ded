#include "mpi/totals.h"

enum { MARKS = sizeof(svx_marks) / sizeof(uint64_t), HALF_BITS = 32 };

__extension__ typedef __int128 wide;

/* A bin's sum, in two halves so that those of any number of ranks can be added. */
typedef struct halves {
    int64_t high, low;
} halves;

static svx_status collect_marks(svx_context *ctx, const svx_tally *tallies, svx_marks *out)
{
    uint64_t most[MARKS] = {0}, marks[MARKS];
    for (size_t k = 0; k < SVX_TALLIES; k++) {
        memcpy(marks, &tallies[k].marks, sizeof marks);
        for (size_t i = 0; i < MARKS; i++) most[i] = marks[i] > most[i] ? marks[i] : most[i];
    }
    SVX_TRY(svx_all_reduce(ctx, SVX_MAX, SVX_U64, MARKS, most));
    memcpy(out, most, sizeof most);
    return SVX_OK;
}

static halves halves_of(int64_t total)
{
    int64_t half = INT64_C(1) << HALF_BITS;
    return (halves){total / half, total % half};
}

static halves add_bin(const svx_tally *tallies, size_t sum, uint32_t bin)
{
    int64_t total = 0;
    for (size_t k = 0; k < SVX_TALLIES; k++) total += (int64_t)tallies[k].digits[sum][bin];
    return halves_of(total);
}

static wide two_digits(const halves *digits)
{
    wide half = (wide)1 << HALF_BITS;
    return (digits[0].high * half + digits[0].low) * (1 << SVX_DIGIT_BITS) + digits[1].high * half +
           digits[1].low;
}

/* Carries first, so that digits which cancel do so exactly. */
static double round_digits(const halves digits[SVX_DIGITS], uint32_t exponent, bool below,
                           bool above)
{
    if (below || above) return below && above ? NAN : below ? -INFINITY : INFINITY;
    wide one = (wide)1 << 2 * SVX_DIGIT_BITS, fraction = two_digits(digits + 2);
    wide whole = two_digits(digits) + fraction / one;
    return ldexp((double)whole + (double)(fraction % one) / (double)one,
                 svx_unit_power(exponent) - SVX_DIGIT_BITS);
}

double svx_sum_of_digits(const int64_t digits[SVX_DIGITS], uint32_t exponent, bool below,
                         bool above)
{
    halves split[SVX_DIGITS];
    for (int place = 0; place < SVX_DIGITS; place++) split[place] = halves_of(digits[place]);
    return round_digits(split, exponent, below, above);
}

svx_status svx_totals_collect(svx_context *ctx, const svx_tally *tallies, svx_totals *totals)
{
    svx_marks marks;
    SVX_TRY(collect_marks(ctx, tallies, &marks));
    halves digits[SVX_TALLY_SUMS][SVX_DIGITS];
    for (size_t sum = 0; sum < SVX_TALLY_SUMS; sum++)
        for (uint32_t place = 0; place < SVX_DIGITS; place++)
            digits[sum][place] =
                add_bin(tallies, sum, svx_bin_of((uint32_t)marks.exponent[sum], place));
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_I64, sizeof digits / sizeof(int64_t), digits));

    for (size_t sum = 0; sum < SVX_TALLY_SUMS; sum++)
        totals->sum[sum] = round_digits(digits[sum], (uint32_t)marks.exponent[sum],
                                        marks.infinite[sum][0], marks.infinite[sum][1]);
    totals->min = -svx_ranked(marks.most_negated);
    totals->max = svx_ranked(marks.most);
    return SVX_OK;
}
