#include <float.h>

#include "grid/totals.svx.h"
#include "support/test.h"

enum { COUNT = 6001 };

/* Lays the terms out along x, from `first` on. */
static svx_status tally(svx_context *ctx, size_t n, const double *terms, int first, int last,
                        svx_totals *totals)
{
    svx_point *points = test_host(n * sizeof *points);
    for (size_t i = 0; i < n; i++) points[i].x = first + (int32_t)i;
    svx_grid *grid;
    svx_field *u;
    assert_ok(ctx, svx_grid_from_points(ctx, &(svx_domain){0}, n, points, &grid));
    assert_ok(ctx, svx_field_create(grid, "u", SVX_F64, 7, &u));
    assert_ok(ctx, svx_field_set(u, n, points, terms));
    svx_status status = SVX_RUN(grid, tally, totals, .u = u, .last = last);
    svx_grid_destroy(grid);
    return status;
}

static svx_totals totals_of(svx_context *ctx, size_t n, const double *terms)
{
    svx_totals totals;
    assert_ok(ctx, tally(ctx, n, terms, 0, 3, &totals));
    return totals;
}

static void whole_numbers_add_exactly_at_any_scale(void **state)
{
    const size_t counts[] = {1, 31, 33, 511, 512, 513, COUNT};
    const int powers[] = {-1074, -1030, -27, 0, 3, 500, 960};
    uint64_t seed = 1;
    double terms[COUNT];
    for (size_t k = 0; k < sizeof counts / sizeof *counts; k++) {
        int64_t sum = 0, positive = 0, least = INT64_MAX, most = INT64_MIN;
        for (size_t i = 0; i < counts[k]; i++) {
            int64_t term = (int64_t)(test_random(&seed) >> 24) - (INT64_C(1) << 39);
            terms[i] = ldexp((double)term, powers[k]);
            sum += term, positive += term > 0 ? term : 0;
            least = term < least ? term : least, most = term > most ? term : most;
        }
        svx_totals totals = totals_of(*state, counts[k], terms);
        assert_close(totals.sum[0], ldexp((double)sum, powers[k]), 0);
        assert_close(totals.sum[1], (double)counts[k], 0);
        assert_close(totals.sum[2], 0, 0);
        assert_close(totals.sum[3], -ldexp((double)positive, powers[k]), 0);
        assert_close(totals.min, ldexp((double)least, powers[k]), 0);
        assert_close(totals.max, ldexp((double)most, powers[k]), 0);
    }
}

/* A plain sum would lose the small terms, or keep them, by their order. */
static void large_terms_cancel_and_leave_the_small(void **state)
{
    double terms[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        terms[i] = i % 3 == 0 ? 0x1p-10 : i % 3 == 1 ? 0x1p60 : -0x1p60;
    assert_close(totals_of(*state, COUNT, terms).sum[0], 2001 * 0x1p-10, 0);
}

static void the_order_of_the_terms_changes_no_bit(void **state)
{
    uint64_t seed = 2;
    double terms[COUNT];
    long double sum = 0;
    for (size_t i = 0; i < COUNT; i++) {
        terms[i] = ldexp(test_uniform(&seed) - 0.3, (int)(i * 200 / COUNT) - 100);
        sum += terms[i];
    }
    svx_totals first = totals_of(*state, COUNT, terms), again;
    assert_close(first.sum[0], (double)sum, 2 * DBL_EPSILON);
    for (int round = 1; round <= 3; round++) {
        for (size_t i = 1; i < COUNT; i++) {
            size_t other = test_random(&seed) % (i + 1);
            double term = terms[i];
            terms[i] = terms[other], terms[other] = term;
        }
        assert_ok(*state, tally(*state, COUNT, terms, -1001 * round, 3, &again));
        assert_memory_equal(&again, &first, sizeof first);
    }
}

static void infinity_nan_and_zero_come_through(void **state)
{
    double terms[COUNT] = {0};
    terms[17] = -0.0;
    svx_totals totals = totals_of(*state, COUNT, terms);
    assert_true(totals.sum[0] == 0 && signbit(totals.min) && !signbit(totals.max));
    terms[5] = 1, terms[COUNT - 1] = -INFINITY;
    totals = totals_of(*state, COUNT, terms);
    assert_true(totals.sum[0] == -INFINITY && totals.min == -INFINITY && totals.max == 1);
    terms[6] = INFINITY;
    totals = totals_of(*state, COUNT, terms);
    assert_true(isnan(totals.sum[0]) && totals.max == INFINITY && totals.sum[1] == COUNT);
    terms[6] = 0, terms[COUNT - 1] = -NAN;
    totals = totals_of(*state, COUNT, terms);
    assert_true(isnan(totals.sum[0]) && isnan(totals.min) && isnan(totals.max));
}

static void an_empty_grid_has_the_neutral_totals(void **state)
{
    svx_totals totals = totals_of(*state, 0, (double[]){0});
    assert_true(totals.sum[0] == 0 && totals.min == INFINITY && totals.max == -INFINITY);
}

static void there_is_no_fifth_sum(void **state)
{
    svx_totals totals;
    assert_status(*state, tally(*state, 1, (double[]){1}, 0, 4, &totals), SVX_ERR_ARGUMENT);
}

TEST_MAIN(TEST(whole_numbers_add_exactly_at_any_scale),
          TEST(large_terms_cancel_and_leave_the_small), TEST(the_order_of_the_terms_changes_no_bit),
          TEST(infinity_nan_and_zero_come_through), TEST(an_empty_grid_has_the_neutral_totals),
          TEST(there_is_no_fifth_sum))
