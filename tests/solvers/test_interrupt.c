/* The last rank alone asks to stop, at each of a solve's polls in turn. */
#include <stdio.h>

#include <sparvox/diffusion.h>
#include <sparvox/permeability.h>

#include "core/context.h"
#include "support/box.h"

typedef struct answer {
    double value;
    int iterations;
} answer;

typedef svx_status solver(const svx_grid *grid, answer *out);

static svx_status find_diffusivity(const svx_grid *grid, answer *out)
{
    svx_diffusion *diffusion = NULL;
    const svx_diffusion_result *result = NULL;
    SVX_TRY(svx_diffusion_create(grid, 1, &(double){1}, &diffusion));
    svx_status status = svx_diffusion_solve(diffusion, SVX_Z, 1e-2, NULL, &result);
    if (status == SVX_OK) *out = (answer){result->d_eff, result->iterations};
    svx_diffusion_destroy(diffusion);
    return status;
}

static svx_status find_permeability(const svx_grid *grid, answer *out)
{
    svx_permeability *permeability = NULL;
    const svx_permeability_result *result = NULL;
    SVX_TRY(svx_permeability_create(grid, &permeability));
    svx_status status = svx_permeability_solve(permeability, SVX_Z, 0.1, NULL, &result);
    if (status == SVX_OK) *out = (answer){result->k, result->iterations};
    svx_permeability_destroy(permeability);
    return status;
}

static bool has_run_out(void *polls_left)
{
    return --*(int *)polls_left == 0;
}

static void interrupt_at_each_poll(svx_context *ctx, solver *solve, int stride)
{
    svx_grid *grid = box_grid(ctx, box_noise(box_empty(20, 12, 12, 1), 0.8, 1));
    answer undisturbed = {0}, got = {0};
    assert_ok(ctx, solve(grid, &undisturbed));
    size_t allocations = ctx->allocations;
    char message[64];
    snprintf(message, sizeof message, "interrupted on rank %d", ctx->ranks - 1);

    int polls_left = 0, poll = 1;
    if (ctx->rank == ctx->ranks - 1) svx_context_on_poll(ctx, has_run_out, &polls_left);
    for (;; poll += stride) {
        polls_left = poll;
        svx_status status = solve(grid, &got);
        assert_int_equal(ctx->allocations, allocations);
        if (status == SVX_OK) break;
        assert_status(ctx, status, SVX_ERR_INTERRUPTED);
        assert_string_equal(svx_context_message(ctx), message);
    }
    svx_context_on_poll(ctx, NULL, NULL);
    assert_true(poll > undisturbed.iterations);
    assert_close(got.value, undisturbed.value, 1e-12);
    svx_grid_destroy(grid);
}

static void diffusion_stops_on_all_ranks_and_leaks_nothing(void **state)
{
    interrupt_at_each_poll(*state, find_diffusivity, 1);
}

static void flow_stops_on_all_ranks_and_leaks_nothing(void **state)
{
    interrupt_at_each_poll(*state, find_permeability, 3);
}

TEST_MAIN(TEST(diffusion_stops_on_all_ranks_and_leaks_nothing),
          TEST(flow_stops_on_all_ranks_and_leaks_nothing))
