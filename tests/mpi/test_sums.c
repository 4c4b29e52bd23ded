/* Sums over ranks do not depend on the order in which MPI adds. */
#include <float.h>
#include <math.h>

#include "mpi/binned_sum.h"
#include "mpi/collective.h"
#include "support/test.h"

enum { TERMS = 40 };

static double sum_in_order(size_t count, const double *terms)
{
    svx_binned_sum sum = {0};
    for (size_t k = 0; k < count; k++) sum = svx_binned_sum_add(sum, svx_binned_sum_of(terms[k]));
    return svx_binned_sum_round(sum);
}

static double sum_in_a_random_tree(const double *terms, uint64_t *seed)
{
    svx_binned_sum sums[TERMS];
    for (size_t k = 0; k < TERMS; k++) sums[k] = svx_binned_sum_of(terms[k]);
    for (size_t left = TERMS - 1; left > 0; left--) {
        size_t from = test_random(seed) % (left + 1), to = test_random(seed) % left;
        svx_binned_sum taken = sums[from];
        sums[from] = sums[left];
        sums[to] = svx_binned_sum_add(sums[to], taken);
    }
    return svx_binned_sum_round(sums[0]);
}

static double random_term(uint64_t *seed, int least_exponent, uint64_t spread)
{
    return ldexp(test_uniform(seed) - 0.5, least_exponent + (int)(test_random(seed) % spread));
}

static void any_order_gives_the_same_bits(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int least = -1080; least < 800; least += 7) {
        double terms[TERMS];
        long double want = 0, size = 0;
        for (size_t k = 0; k < TERMS; k++) {
            want += terms[k] = random_term(&seed, least, least % 2 ? 10 : 200);
            size += fabs(terms[k]);
        }
        double got = sum_in_order(TERMS, terms);
        assert_true(fabsl(got - want) <= DBL_EPSILON * (fabsl(want) + size / 16));
        for (int trial = 0; trial < 5; trial++)
            assert_true(sum_in_a_random_tree(terms, &seed) == got);
    }
}

static void extreme_terms_add_as_they_should(void **state)
{
    (void)state;
    const double alone[] = {0, DBL_TRUE_MIN, -DBL_MIN, 0.1, -DBL_MAX, INFINITY, -INFINITY};
    for (size_t k = 0; k < sizeof alone / sizeof *alone; k++)
        assert_true(sum_in_order(2, (double[]){alone[k], 0}) == alone[k]);
    assert_true(sum_in_order(3, (double[]){0x1p60, 1, -0x1p60}) == 1);
    assert_true(sum_in_order(3, (double[]){DBL_MAX, DBL_MAX, -DBL_MAX}) == DBL_MAX);
    assert_true(sum_in_order(2, (double[]){DBL_MAX, DBL_MAX}) == INFINITY);
    assert_true(sum_in_order(3, (double[]){DBL_MAX, -INFINITY, -INFINITY}) == -INFINITY);
    assert_true(isnan(sum_in_order(2, (double[]){INFINITY, -INFINITY})));
    assert_true(isnan(sum_in_order(3, (double[]){1, NAN, INFINITY})));
}

/* Integers below 2^58, whose sum a double must round but an int64_t need not. */
static double term_of(int rank, size_t k)
{
    uint64_t seed = (uint64_t)rank << 32 | k;
    return trunc(random_term(&seed, 50, 9));
}

static void ranks_get_the_exact_sum_rounded_once(void **state)
{
    svx_context *ctx = *state;
    for (size_t count = 1; count < 2000; count += count / 2 + 1)
        for (int agrees = 0; agrees < 2; agrees++) {
            double *values = test_host(count * sizeof *values);
            for (size_t k = 0; k < count; k++) values[k] = term_of(ctx->rank, k);
            if (agrees)
                assert_ok(ctx, svx_all_reduce(ctx, SVX_SUM, SVX_F64, count, values));
            else
                svx_sum_unchecked(ctx, count, values);
            for (size_t k = 0; k < count; k++) {
                int64_t want = 0;
                for (int rank = 0; rank < ctx->ranks; rank++) want += (int64_t)term_of(rank, k);
                assert_true(values[k] == (double)want);
            }
        }
}

TEST_MAIN(TEST(any_order_gives_the_same_bits), TEST(extreme_terms_add_as_they_should),
          TEST(ranks_get_the_exact_sum_rounded_once))
