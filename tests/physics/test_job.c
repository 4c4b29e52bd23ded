/* The estimate of a job's memory against its peak, and the refusal of a job that cannot fit. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <sparvox/diffusion.h>
#include <sparvox/permeability.h>
#include <sparvox/transient.h>

#include "kernels/backend/device/memory_limit.h"
#include "mpi/memory_budget.h"
#include "src/grid/grid.h"
#include "src/physics/job.h"
#include "support/box.h"
#include "support/folder.h"

enum { EDGE = 96 };
static const double ONE[] = {1}, TWO[] = {1, 1e-3}, ONE_AND_SOLID[] = {1, 0};

static box open_box(void)
{
    return box_noise(box_empty(EDGE, EDGE, EDGE, 1), 1, 0);
}

static box grains(void)
{
    return box_balls(open_box(), 0, 220, 11, 1);
}

static box two_phases(void)
{
    box b = grains();
    b.phases = 2;
    return box_balls(b, 2, 90, 8, 2);
}

/* A wall across z, with one corner cut off from the rest and left open. */
static box walled(void)
{
    box b = open_box();
    for (size_t i = 0; i < b.volume; i++) {
        int64_t z = box_coordinate(b, i, 0), y = box_coordinate(b, i, 1),
                x = box_coordinate(b, i, 2);
        int64_t from_corner = y > x ? y : x;
        if (from_corner == 8 || (from_corner > 8 && z == EDGE / 2)) b.label[i] = 0;
    }
    return b;
}

static void run_diffusion(const svx_job *job, svx_grid *grid)
{
    svx_context *ctx = grid->ctx;
    svx_diffusion *diffusion = NULL;
    svx_diffusion_extras extras = {0};
    svx_field **fields[] = {&extras.concentration, extras.flux, extras.flux + 1, extras.flux + 2};
    for (size_t k = 0; k < job->field_bytes / sizeof(float); k++)
        assert_ok(ctx, svx_field_create(grid, (char[]){"abcd"[k], 0}, SVX_F32, 0, fields[k]));
    assert_ok(ctx, svx_diffusion_create(grid, grid->phases, job->diffusivity, &diffusion));
    const svx_diffusion_result *result = NULL;
    const svx_diffusion_tensor *tensor = NULL;
    assert_ok(ctx, job->kind == SVX_JOB_TENSOR
                       ? svx_diffusion_solve_tensor(diffusion, 0.1, &tensor)
                       : svx_diffusion_solve(diffusion, SVX_Z, 0.1, &extras, &result));
    svx_diffusion_destroy(diffusion);
}

static void run_permeability(svx_grid *grid)
{
    svx_permeability *permeability = NULL;
    const svx_permeability_result *result = NULL;
    assert_ok(grid->ctx, svx_permeability_create(grid, &permeability));
    assert_ok(grid->ctx, svx_permeability_solve(permeability, SVX_Z, 0.1, NULL, &result));
    svx_permeability_destroy(permeability);
}

/* A long step takes the most memory: it needs doubles, and every level. */
static void run_transient(const svx_job *job, svx_grid *grid)
{
    svx_context *ctx = grid->ctx;
    svx_transient_problem problem = {
        .phases = grid->phases, .diffusivity = job->diffusivity, .decay = 1e-6, .tolerance = 0.1};
    svx_transient *transient = NULL;
    svx_transient_state now;
    svx_field *field = NULL;
    assert_ok(ctx, svx_field_create(grid, "c", SVX_F64, 0, &field));
    assert_ok(ctx, svx_transient_create(grid, &problem, &transient));
    assert_ok(ctx, svx_transient_start(transient, (svx_quantity){.constant = 1}, field, &now));
    assert_ok(ctx, svx_transient_step(transient, 1e5, field, &now));
    svx_transient_destroy(transient);
}

static void check_estimate(svx_context *ctx, box b, svx_job_kind kind, const double *diffusivity,
                           size_t field_bytes)
{
    svx_job job = {kind, 1U << SVX_Z, diffusivity, field_bytes,
                   .finds_flux = field_bytes > sizeof(double)};
    svx_grid *grid = box_grid(ctx, b);
    svx_job_size size;
    ctx->peak_bytes = ctx->bytes;
    assert_ok(ctx, svx_job_measure(&job, grid, &size));
    if (kind == SVX_JOB_PERMEABILITY)
        run_permeability(grid);
    else
        (kind == SVX_JOB_TRANSIENT ? run_transient : run_diffusion)(&job, grid);
    double estimate = svx_footprint(&job, size), peak = (double)ctx->peak_bytes;
    print_message("%.0f blocks, %.0f voxels, %.0f unknowns: %.0f bytes, %.3f of the estimate\n",
                  size.blocks, size.voxels, size.unknowns, peak, peak / estimate);
    assert_close(estimate, peak, 0.15);
    svx_grid_destroy(grid);
}

static void the_estimate_for_steady_diffusion_is_close(void **state)
{
    if (svx_context_ranks(*state) > 1) return;
    box stretched = grains();
    memcpy(stretched.spacing, (double[]){2, 1, 1}, sizeof stretched.spacing);
    check_estimate(*state, open_box(), SVX_JOB_DIFFUSION, ONE, 0);
    check_estimate(*state, grains(), SVX_JOB_DIFFUSION, ONE, 0);
    check_estimate(*state, stretched, SVX_JOB_DIFFUSION, ONE, 0);
    check_estimate(*state, two_phases(), SVX_JOB_DIFFUSION, TWO, 0);
    check_estimate(*state, grains(), SVX_JOB_DIFFUSION, ONE, 4 * sizeof(float));
    check_estimate(*state, walled(), SVX_JOB_DIFFUSION, ONE, 0);
    check_estimate(*state, walled(), SVX_JOB_DIFFUSION, ONE, sizeof(float));
    check_estimate(*state, walled(), SVX_JOB_DIFFUSION, ONE, 4 * sizeof(float));
}

static void the_estimates_allow_for_noise(void **state)
{
    if (svx_context_ranks(*state) > 1) return;
    const double fills[] = {0.34, 0.5, 0.7};
    for (size_t k = 0; k < sizeof fills / sizeof *fills; k++) {
        box noise = box_noise(box_empty(48, 48, 48, 1), fills[k], k);
        check_estimate(*state, noise, SVX_JOB_DIFFUSION, ONE, 0);
        check_estimate(*state, box_wrapped(noise, 7), SVX_JOB_TENSOR, ONE, 0);
        check_estimate(*state, noise, SVX_JOB_PERMEABILITY, NULL, 0);
        check_estimate(*state, noise, SVX_JOB_TRANSIENT, ONE, sizeof(double));
    }
    box mixed = box_noise(box_empty(48, 48, 48, 2), 1, 0);
    check_estimate(*state, mixed, SVX_JOB_DIFFUSION, TWO, 0);
    check_estimate(*state, mixed, SVX_JOB_DIFFUSION, (const double[]){1, 0.5}, 0);
}

static void the_other_estimates_are_close(void **state)
{
    if (svx_context_ranks(*state) > 1) return;
    check_estimate(*state, box_wrapped(grains(), 7), SVX_JOB_TENSOR, ONE, 0);
    check_estimate(*state, box_wrapped(two_phases(), 7), SVX_JOB_TENSOR, TWO, 0);
    check_estimate(*state, grains(), SVX_JOB_PERMEABILITY, NULL, 0);
    check_estimate(*state, grains(), SVX_JOB_TRANSIENT, ONE, sizeof(double));
    check_estimate(*state, two_phases(), SVX_JOB_TRANSIENT, TWO, sizeof(double));
    check_estimate(*state, two_phases(), SVX_JOB_TRANSIENT, ONE_AND_SOLID, sizeof(double));
}

static svx_status check_within(const svx_grid *grid, unsigned axes, const char *megabytes)
{
    setenv("SPARVOX_MEMORY_MB", megabytes, 1);
    svx_status status = svx_job_check(&(svx_job){.kind = SVX_JOB_DIFFUSION, .axes = axes}, grid);
    unsetenv("SPARVOX_MEMORY_MB");
    return status;
}

static void only_what_percolates_needs_room(void **state)
{
    svx_context *ctx = *state;
    svx_grid *grid = box_grid(ctx, walled());
    assert_ok(ctx, check_within(grid, 1U << SVX_Z, "4"));
    assert_ok(ctx, check_within(grid, 0, "100"));
    assert_status(ctx, check_within(grid, 0, "4"), SVX_ERR_MEMORY);
    assert_non_null(strstr(svx_context_message(ctx), "such ranks would do"));
    assert_status(ctx, check_within(grid, 0, "4 GB"), SVX_ERR_ARGUMENT);
    assert_status(ctx, check_within(grid, 8, "100"), SVX_ERR_ARGUMENT);
    svx_grid_destroy(grid);
}

static void the_machine_itself_sets_a_limit(void **state)
{
    svx_context *ctx = *state;
    svx_grid *grid = box_grid(ctx, box_noise(box_empty(24, 8, 8, 1), 1, 0));
    svx_job job = {.kind = SVX_JOB_DIFFUSION, .field_bytes = 200000}; /* 0.3 GB */
    assert_ok(ctx, svx_job_check(&job, grid));
    job.field_bytes = (size_t)1 << 40;
    assert_status(ctx, svx_job_check(&job, grid), SVX_ERR_MEMORY);
    assert_non_null(strstr(svx_context_message(ctx), "would do"));
    svx_grid_destroy(grid);
}

static void ranks_that_work_alone_divide_their_node(void **state)
{
    svx_context *ctx = *state, *alone = NULL;
    if (svx_context_backend(ctx) != SVX_BACKEND_CPU) return;
    svx_memory_budget of_all, of_one;
    assert_ok(ctx, svx_context_create_alone(ctx, &alone));
    assert_ok(ctx, svx_budget_find(ctx, 1e9, &of_all));
    assert_ok(alone, svx_budget_find(alone, 1e9, &of_one));
    assert_close(of_one.bytes * ctx->ranks, of_all.bytes, 0.4); /* other programs take some too */
    svx_context_destroy(alone);
}

static void put(svx_context *ctx, const char *name, const char *text)
{
    folder_write(ctx, folder_path(ctx, name), text, strlen(text));
}

static double group_allows(svx_context *ctx, const char *groups)
{
    svx_memory_limit limit = {.free = INFINITY};
    put(ctx, "groups", groups);
    svx_find_cgroup_limit(folder_path(ctx, "groups"), folder_path(ctx, "."), &limit);
    return limit.free;
}

static void the_tightest_control_group_counts(void **state)
{
    svx_context *ctx = *state;
    if (ctx->ranks > 1) return;
    const char *folders[] = {"job", "job/task", "memory", "memory/old"};
    for (size_t k = 0; k < 4; k++) assert_int_equal(mkdir(folder_path(ctx, folders[k]), 0700), 0);
    put(ctx, "job/task/memory.max", "max\n");
    put(ctx, "job/task/memory.current", "100\n");
    put(ctx, "job/memory.max", "9000\n");
    put(ctx, "job/memory.current", "5000\n");
    put(ctx, "job/memory.stat", "anon 4000\ninactive_file 700\nactive_file 30\n");
    put(ctx, "memory/old/memory.limit_in_bytes", "800\n");
    put(ctx, "memory/old/memory.usage_in_bytes", "500\n");
    put(ctx, "memory/old/memory.stat", "inactive_file 1\ntotal_inactive_file 20\n");
    assert_close(group_allows(ctx, "0::/job/task\n"), 4730, 0);
    assert_close(group_allows(ctx, "5:cpu:/job\n4:memory:/old\n0::/\n"), 320, 0);
    assert_true(isinf(group_allows(ctx, "0::/elsewhere\n")));
}

TEST_MAIN(TEST(the_estimate_for_steady_diffusion_is_close), TEST(the_estimates_allow_for_noise),
          TEST(the_other_estimates_are_close), TEST(only_what_percolates_needs_room),
          TEST(the_machine_itself_sets_a_limit), TEST(ranks_that_work_alone_divide_their_node),
          TEST(the_tightest_control_group_counts))
