/* The traffic that the timings count, against what a bar cut in equal lengths must send. */
#include <string.h>

#include <sparvox/diffusion.h>
#include <sparvox/timings.h>

#include "core/timers.h"
#include "mpi/binned_sum.h"
#include "src/grid/grid.h"
#include "support/box.h"

enum { SIDE = 8, LENGTH = 32 }; /* of each rank's piece */

static svx_grid *bar(svx_context *ctx)
{
    return box_grid(ctx, box_noise(box_empty((int64_t)LENGTH * ctx->ranks, SIDE, SIDE, 1), 1, 0));
}

static int64_t most_neighbours(const svx_context *ctx)
{
    return ctx->ranks < 3 ? ctx->ranks - 1 : 2;
}

static svx_timing find(svx_context *ctx, const char *phase, int level)
{
    size_t count = 0;
    const svx_timing *timings = NULL;
    assert_ok(ctx, svx_timings_get(ctx, &count, &timings));
    for (size_t k = 0; k < count; k++)
        if (strcmp(timings[k].phase, phase) == 0 && timings[k].level == level) return timings[k];
    return (svx_timing){0};
}

static void there_are_none_before_they_start(void **state)
{
    size_t count = 1;
    const svx_timing *timings = NULL;
    assert_status(*state, svx_timings_get(*state, &count, &timings), SVX_ERR_ARGUMENT);
    assert_int_equal(count, 0);
}

static void a_halo_costs_a_cross_section_for_each_neighbour(void **state)
{
    enum { ROUNDS = 5 };
    svx_context *ctx = *state;
    svx_grid *grid = bar(ctx);
    const svx_exchange *halo = &grid->voxels.halo;
    double *values = test_backend(ctx, svx_exchange_size(halo) * sizeof *values);
    assert_ok(ctx, svx_timings_start(ctx));
    {
        SVX_TIMED(ctx, SVX_SOLVING);
        svx_sum_unchecked(ctx, 3, (double[3]){0});
        for (int round = 0; round < ROUNDS; round++) {
            SVX_TIMED_LEVEL(ctx, 2, 100 + (size_t)ctx->rank);
            svx_exchange_run(halo, sizeof *values, values);
        }
    }
    svx_timing outer = find(ctx, "solve", 0), inner = find(ctx, "solve", 2);
    int64_t is_spread = ctx->ranks > 1, messages = ROUNDS * most_neighbours(ctx);
    assert_int_equal(outer.visits, 1);
    assert_int_equal(outer.messages, 0);
    assert_int_equal(outer.collectives, is_spread);
    assert_int_equal(outer.collective_bytes, is_spread * 3 * sizeof(svx_binned_sum));
    assert_int_equal(inner.visits, ROUNDS);
    assert_int_equal(inner.rows, 99 + ctx->ranks);
    assert_int_equal(inner.exchanges, is_spread * ROUNDS);
    assert_int_equal(inner.messages, messages);
    assert_int_equal(inner.bytes, messages * SIDE * SIDE * sizeof(double));
    assert_int_equal(inner.collectives, 0);
    assert_true(inner.seconds > 0 && inner.mpi_seconds <= inner.seconds);
    svx_grid_destroy(grid);
}

static void a_delivery_goes_only_to_the_ranks_that_it_is_for(void **state)
{
    svx_context *ctx = *state;
    SVX_SCRATCH(scratch, ctx);
    int next = (ctx->rank + 1) % ctx->ranks, last = (ctx->rank + ctx->ranks - 1) % ctx->ranks;
    int64_t *firsts = test_host(((size_t)ctx->ranks + 1) * sizeof *firsts);
    for (int rank = next + 1; rank <= ctx->ranks; rank++) firsts[rank] = 2;
    int64_t items[] = {ctx->rank, -ctx->rank};
    svx_parcels arrived;
    assert_ok(ctx, svx_timings_start(ctx));
    assert_ok(ctx, svx_deliver(&scratch, (svx_parcels){items, sizeof *items, firsts}, &arrived));
    svx_timing other = find(ctx, "other", 0);
    assert_int_equal(arrived.firsts[last], 0);
    assert_int_equal(arrived.firsts[last + 1], 2);
    assert_int_equal(arrived.firsts[ctx->ranks], 2);
    assert_memory_equal(arrived.items, ((int64_t[]){last, -last}), sizeof items);
    assert_int_equal(other.messages, ctx->ranks > 1);
    assert_int_equal(other.bytes, ctx->ranks > 1 ? sizeof items : 0);
    assert_int_equal(other.exchanges + other.collectives, ctx->ranks > 1 ? 2 : 0);
}

/* Each message holds one colour of a cross-section, in single or double precision. */
static void a_solve_books_its_levels(void **state)
{
    svx_context *ctx = *state;
    svx_grid *grid = bar(ctx);
    svx_diffusion *diffusion = NULL;
    const svx_diffusion_result *result = NULL;
    assert_ok(ctx, svx_timings_start(ctx));
    assert_ok(ctx, svx_diffusion_create(grid, 1, &(double){1}, &diffusion));
    assert_ok(ctx, svx_diffusion_solve(diffusion, SVX_X, 1e-6, NULL, &result));
    assert_close(result->d_eff, 1, 1e-6);

    svx_timing fine = find(ctx, "solve", 0), coarse = find(ctx, "solve", 1);
    assert_int_equal(fine.messages, fine.exchanges * most_neighbours(ctx));
    assert_in_range(fine.bytes, fine.messages * SIDE * SIDE / 2 * sizeof(float),
                    fine.messages * SIDE * SIDE / 2 * sizeof(double));
    assert_true(ctx->ranks == 1 || fine.exchanges >= 2 * (int64_t)result->iterations);
    assert_int_equal(coarse.visits, result->iterations);
    assert_int_equal(find(ctx, "components", 0).visits, 1);
    assert_int_equal(find(ctx, "setup", 1).visits, 1);
    svx_diffusion_destroy(diffusion);
    svx_grid_destroy(grid);
}

TEST_MAIN(TEST(there_are_none_before_they_start),
          TEST(a_halo_costs_a_cross_section_for_each_neighbour),
          TEST(a_delivery_goes_only_to_the_ranks_that_it_is_for), TEST(a_solve_books_its_levels))
