#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include <sparvox/checkpointer.h>
#include <sparvox/mpi.h>
#include <sparvox/output.h>

#include <sparvox/topology.h>

#include "src/grid/field/field.h"
#include "support/folder.h"
#include "tests/io/saved.h"

static void save(svx_context *ctx, const char *path, int edge, size_t count,
                 const svx_attribute *attributes)
{
    svx_grid *grid = saved_make(ctx, edge);
    assert_ok(ctx, svx_checkpoint_save(grid, path, count, attributes));
    svx_grid_destroy(grid);
}

static void load(svx_context *ctx, const char *path, int edge, size_t count,
                 const svx_attribute *attributes)
{
    svx_grid *grid = NULL;
    assert_ok(ctx, svx_checkpoint_load(ctx, path, count, attributes, &grid));
    saved_check(ctx, edge, grid);
}

/* A context on the first `ranks` ranks, or all there are; NULL on the others. */
static svx_context *narrow(svx_context *ctx, int ranks, svx_backend backend)
{
    MPI_Comm some;
    MPI_Comm_split(MPI_COMM_WORLD, ctx->rank < ranks ? 0 : MPI_UNDEFINED, ctx->rank, &some);
    if (some == MPI_COMM_NULL) return NULL;
    svx_context *out = NULL;
    assert_int_equal(svx_context_create_on(some, &out), SVX_OK);
    MPI_Comm_free(&some);
    assert_ok(out, svx_context_use(out, backend));
    return out;
}

/* Under CUDA this goes from the GPU to the CPU and back. */
static void loads_on_other_ranks_and_back_ends(void **state)
{
    svx_context *ctx = *state;
    const char *path = folder_path(ctx, "moved.h5");
    const int ranks[] = {3, 1, 3, 2, 3, 7, 1};
    for (size_t i = 0; i < sizeof ranks / sizeof *ranks; i++) {
        svx_context *some = narrow(ctx, ranks[i], i % 2 ? SVX_BACKEND_CPU : ctx->backend);
        if (!some) continue;
        svx_grid *grid = i == 0 ? saved_make(some, 27) : NULL;
        if (i > 0) assert_ok(some, svx_checkpoint_load(some, path, 0, NULL, &grid));
        assert_ok(some, svx_checkpoint_save(grid, path, 0, NULL));
        saved_check(some, 27, grid);
        svx_context_destroy(some);
    }
}

static void keeps_grids_from_empty_to_several_pieces(void **state)
{
    svx_context *ctx = *state;
    const char *path = folder_path(ctx, "sizes.h5");
    const int edges[] = {0, 1, ctx->ranks == 1 ? 70 : 9};
    for (size_t i = 0; i < 3; i++) {
        save(ctx, path, edges[i], 0, NULL);
        load(ctx, path, edges[i], 0, NULL);
    }
}

/* One voxel to a block, out to the ends of open space: the masks take several pieces. */
static void keeps_scattered_voxels_without_fields(void **state)
{
    svx_context *ctx = *state;
    size_t n = ctx->rank > 0 ? 0 : ctx->ranks == 1 ? 20000 : 100;
    svx_point *points = test_host(n * sizeof *points);
    for (size_t i = 0; i < n; i++)
        points[i] = (svx_point){(int32_t)i * 9 - SVX_MAX_EDGE, SVX_MAX_EDGE - 1, -(int32_t)i};
    svx_grid *grids[2] = {0};
    const char *path = folder_path(ctx, "scattered.h5");
    assert_ok(ctx, svx_grid_from_points(ctx, &(svx_domain){0}, n, points, &grids[0]));
    assert_ok(ctx, svx_checkpoint_save(grids[0], path, 0, NULL));
    assert_ok(ctx, svx_checkpoint_load(ctx, path, 0, NULL, &grids[1]));
    assert_null(grids[1]->fields);
    size_t owned = svx_grid_owned(grids[0]);
    assert_int_equal(svx_grid_owned(grids[1]), owned);
    svx_point *own[] = {test_host(owned * sizeof *points), test_host(owned * sizeof *points)};
    for (int k = 0; k < 2; k++) {
        assert_ok(ctx, svx_grid_points(grids[k], owned, own[k]));
        svx_grid_destroy(grids[k]);
    }
    assert_true(memcmp(own[0], own[1], owned * sizeof *points) == 0);
}

static void gives_the_same_ranks_their_own_voxels_back(void **state)
{
    svx_context *ctx = *state;
    enum { BLOCKS = 64 };
    svx_point row[BLOCKS];
    for (int32_t i = 0; i < BLOCKS; i++) row[i] = (svx_point){0, 0, 8 * i};
    const char *path = folder_path(ctx, "lopsided.h5");
    svx_grid *grid = NULL;
    assert_ok(ctx, svx_grid_from_points(ctx, &(svx_domain){0}, BLOCKS, row, &grid));
    assert_ok(ctx, svx_grid_remove(grid, BLOCKS - 2, row));
    assert_ok(ctx, svx_grid_commit(grid));
    assert_ok(ctx, svx_checkpoint_save(grid, path, 0, NULL));
    svx_grid_destroy(grid);
    assert_ok(ctx, svx_checkpoint_load(ctx, path, 0, NULL, &grid));
    assert_int_equal(svx_grid_owned(grid), ctx->rank == ctx->ranks - 1 ? 2 : 0);
    svx_grid_destroy(grid);
}

static void restores_state_and_names_the_settings_that_differ(void **state)
{
    svx_context *ctx = *state;
    const char *path = folder_path(ctx, "attributes.h5");
    int64_t step = 40 + ctx->rank;
    double rates[] = {0.1, 2}, *history = test_host(sizeof(double[9000]));
    history[8999] = 1e-300;
    char model[] = "Gray-Scott";
    svx_attribute attributes[] = {{"step", SVX_I64, 1, &step, SVX_STATE},
                                  {"history", SVX_F64, 9000, history, SVX_STATE},
                                  {"none", SVX_F32, 0, NULL, SVX_STATE},
                                  {"rates", SVX_F64, 2, rates, SVX_SETTING},
                                  {"model", .values = model, .kind = SVX_TEXT_SETTING},
                                  {"later", SVX_I64, 1, &step, SVX_STATE}};
    save(ctx, path, 5, 5, attributes);
    step = 0, history[8999] = 0;
    load(ctx, path, 5, 5, attributes);
    assert_true(step == 40 && history[8999] == 1e-300);

    step = 0, rates[1] = 2.0000001, model[4] = '\0', attributes[1].count = 8999;
    svx_grid *grid = NULL;
    assert_status(ctx, svx_checkpoint_load(ctx, path, 6, attributes, &grid), SVX_ERR_INPUT);
    assert_non_null(strstr(ctx->message, "its history has another type or count; its rates is "
                                         "0.1, 2, not 0.1, 2.0000001; its model is Gray-Scott, "
                                         "not Gray; it lacks later;"));
    assert_true(!grid && step == 0);
}

static void refuses_attributes_that_make_no_sense(void **state)
{
    svx_context *ctx = *state;
    const char *path = folder_path(ctx, "never.h5");
    svx_grid *grid = saved_make(ctx, 1);
    int32_t value = 0;
    const svx_attribute good = {"a", SVX_I32, 1, &value, SVX_STATE};
    const svx_attribute bad[] = {good,
                                 {"b/c", SVX_I32, 1, &value, SVX_STATE},
                                 {"b", 99, 1, &value, SVX_STATE},
                                 {"b", SVX_I32, 1, NULL, SVX_STATE},
                                 {"b", SVX_I32, SIZE_MAX / 4 + 1, &value, SVX_STATE}};
    for (size_t i = 0; i < 5; i++)
        assert_status(ctx, svx_checkpoint_save(grid, path, 2, (svx_attribute[]){good, bad[i]}),
                      i < 4 ? SVX_ERR_ARGUMENT : SVX_ERR_LIMIT);
    if (ctx->ranks > 1)
        assert_status(ctx, svx_checkpoint_save(grid, path, ctx->rank == 1, &good),
                      SVX_ERR_ARGUMENT);
    assert_int_equal(folder_count(ctx, "never.h5"), 0);
    svx_grid_destroy(grid);
}

static void loads_a_file_of_version_1(void **state)
{
    svx_context *ctx = *state;
    const char *path = VERSION_1_FILE;
    int64_t step = 0;
    svx_attribute attributes[] = {{"step", SVX_I64, 1, &step, SVX_STATE},
                                  {"rates", SVX_F64, 2, (double[]){0.1, 2}, SVX_SETTING},
                                  {"model", .values = "Gray-Scott", .kind = SVX_TEXT_SETTING}};
    load(ctx, path, 9, 3, attributes);
    assert_int_equal(step, 40);

    svx_checkpoint_contents *contents = NULL;
    assert_true(svx_checkpoint_recognize(ctx, path));
    assert_ok(ctx, svx_checkpoint_inspect(ctx, path, &contents));
    assert_true(contents->version == 1 && contents->ranks == 3 && contents->field_count == 5);
    assert_string_equal(contents->attributes[2].values, "Gray-Scott");
    svx_checkpoint_contents_destroy(contents);
}

static void holds_no_second_copy_of_the_fields(void **state)
{
    svx_context *ctx = *state;
    const char *path = folder_path(ctx, "memory.h5");
    svx_grid *grid = saved_make(ctx, 40);
    size_t held = ctx->peak_bytes = ctx->bytes, one_field = svx_grid_owned(grid) * sizeof(double);
    assert_ok(ctx, svx_checkpoint_save(grid, path, 0, NULL));
    assert_int_equal(ctx->peak_bytes, held);
    svx_grid_destroy(grid);
    assert_ok(ctx, svx_checkpoint_load(ctx, path, 0, NULL, &grid));
    if (ctx->ranks == 1) assert_in_range(ctx->peak_bytes, held, held + one_field / 2);
    svx_grid_destroy(grid);
}

/* Each letter is the advice after one step: go on, save, or stop. The last rank alone gets `signal`
 * during the step marked with a capital. */
static void expect_advice(svx_context *ctx, svx_checkpoint_plan plan, int signal, const char *want)
{
    svx_checkpointer *checkpointer = NULL;
    svx_grid *grid = saved_make(ctx, 1);
    plan.path = folder_path(ctx, "advice.h5");
    assert_ok(ctx, svx_checkpointer_create(ctx, &plan, &checkpointer));
    for (; *want; want++) {
        if (*want == 'X' && ctx->rank == ctx->ranks - 1) raise(signal);
        svx_advice advice = svx_checkpointer_advise(checkpointer);
        assert_int_equal(advice, *want == '.'   ? SVX_GO_ON
                                 : *want == 's' ? SVX_SAVE
                                                : SVX_SAVE_AND_STOP);
        if (advice == SVX_SAVE) assert_ok(ctx, svx_checkpointer_save(checkpointer, grid));
    }
    svx_checkpointer_destroy(checkpointer);
    svx_grid_destroy(grid);
}

static void all_ranks_get_the_same_advice(void **state)
{
    svx_context *ctx = *state;
    double on_last_rank = ctx->rank == ctx->ranks - 1 ? 1e-12 : 1e6;
    expect_advice(ctx, (svx_checkpoint_plan){.every_steps = 3, .max_steps = 7}, 0, "..s..sx");
    expect_advice(ctx, (svx_checkpoint_plan){.every_seconds = on_last_rank}, 0, "ss");
    expect_advice(ctx, (svx_checkpoint_plan){.max_seconds = on_last_rank}, 0, "x");
    expect_advice(ctx, (svx_checkpoint_plan){.every_seconds = 1e6}, SIGUSR1, "..X");
    expect_advice(ctx, (svx_checkpoint_plan){.max_seconds = 1e6}, SIGTERM, ".X");
}

static void resumes_if_there_is_a_file(void **state)
{
    svx_context *ctx = *state;
    int64_t step = 0;
    svx_attribute attribute = {"step", SVX_I64, 1, &step, SVX_STATE};
    svx_checkpoint_plan plan = {folder_path(ctx, "no/run.h5"), 1, .attributes = &attribute};
    svx_checkpointer *checkpointer = NULL;
    assert_status(ctx, svx_checkpointer_create(ctx, &plan, &checkpointer), SVX_ERR_OUTPUT);

    const char *paths[] = {NULL, folder_path(ctx, "run.h5")};
    for (int run = 0; run < 4; run++) {
        plan.path = paths[run / 2], step = 0;
        svx_grid *grid = NULL;
        assert_ok(ctx, svx_checkpointer_create(ctx, &plan, &checkpointer));
        assert_ok(ctx, svx_checkpointer_resume(checkpointer, &grid));
        assert_true(run == 3 ? grid && step == 12 : !grid && step == 0);
        if (!grid) grid = saved_make(ctx, 2);
        step = 12;
        assert_ok(ctx, svx_checkpointer_save(checkpointer, grid));
        svx_checkpointer_destroy(checkpointer);
        saved_check(ctx, 2, grid);
    }
}

static void a_second_run_is_refused_and_a_restarted_job_takes_over(void **state)
{
    svx_context *ctx = *state, *other = narrow(ctx, ctx->ranks, SVX_BACKEND_CPU);
    svx_checkpoint_plan plan = {.path = folder_path(ctx, "owned.h5")};
    const char *frames = folder_path(ctx, "owned.hdf");
    svx_grid *grid = saved_make(ctx, 2), *theirs = saved_make(other, 3);
    svx_checkpointer *first = NULL, *second = NULL;
    svx_series *series = NULL;
    setenv("SLURM_JOB_ID", "12", 1);
    unsetenv("SLURM_RESTART_COUNT");
    assert_ok(ctx, svx_checkpointer_create(ctx, &plan, &first));
    assert_ok(ctx, svx_series_open(ctx, frames, -INFINITY, &series));
    assert_ok(ctx, svx_checkpoint_save(grid, plan.path, 0, NULL)); /* which keeps the lock */
    assert_status(other, svx_checkpointer_create(other, &plan, &second), SVX_ERR_INPUT);
    assert_status(other, svx_checkpoint_save(theirs, plan.path, 0, NULL), SVX_ERR_INPUT);
    load(ctx, plan.path, 2, 0, NULL);

    setenv("SLURM_RESTART_COUNT", "1", 1);
    assert_ok(other, svx_checkpointer_create(other, &plan, &second));
    assert_ok(other, svx_checkpointer_save(second, theirs));
    assert_status(ctx, svx_checkpointer_save(first, grid), SVX_ERR_OUTPUT);
    assert_non_null(strstr(ctx->message, "owned.h5 has been taken over by another run (process"));
    assert_status(ctx, svx_series_add(series, 0, grid, 0, NULL), SVX_ERR_OUTPUT);
    assert_status(ctx, svx_output_write(grid, frames, 0, NULL), SVX_ERR_OUTPUT);
    svx_series_close(series);
    svx_checkpointer_destroy(first);
    assert_ok(other, svx_lock_check(other));
    load(ctx, plan.path, 3, 0, NULL);

    svx_checkpointer_destroy(second);
    svx_grid_destroy(theirs);
    svx_grid_destroy(grid);
    svx_context_destroy(other);
}

TEST_MAIN(TEST(loads_on_other_ranks_and_back_ends), TEST(keeps_grids_from_empty_to_several_pieces),
          TEST(keeps_scattered_voxels_without_fields),
          TEST(gives_the_same_ranks_their_own_voxels_back),
          TEST(restores_state_and_names_the_settings_that_differ),
          TEST(refuses_attributes_that_make_no_sense), TEST(loads_a_file_of_version_1),
          TEST(holds_no_second_copy_of_the_fields), TEST(all_ranks_get_the_same_advice),
          TEST(resumes_if_there_is_a_file),
          TEST(a_second_run_is_refused_and_a_restarted_job_takes_over))
