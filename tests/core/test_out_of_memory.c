/* Whole jobs, with each allocation of one rank failing in turn. Rank 0 does most of what concerns
 * files, so it is always among the victims; each solver's own test has the middle rank fail. */
#include <dirent.h>
#include <errno.h>
#include <hdf5.h>
#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sparvox/mpi.h>
#include <sparvox/sparvox.h>

#include "io/saved.h"
#include "io/stack.h"
#include "mpi/collective.h"
#include "support/failing.h"
#include "support/folder.h"

enum { DEPTH = 18, HEIGHT = 4, WIDTH = 9, SAVED_EDGE = 10 };

typedef struct job {
    svx_context *ctx;
    const char *path;
    svx_grid *grid;
    size_t descriptors;
    double d_eff;
} job;

static size_t count_descriptors(void)
{
    size_t count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder && readdir(folder)) count++;
    assert_true(folder && closedir(folder) == 0);
    return count;
}

static void check_nothing_is_left(void *argument)
{
    const job *j = argument;
    assert_non_null(strstr(svx_context_message(j->ctx), "memory"));
    assert_int_equal(count_descriptors(), j->descriptors);
    assert_int_equal(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE), 0);
    assert_int_equal(folder_count(j->ctx, "*.partial*"), 0);
}

static size_t fail_on(int rank, svx_status (*attempt)(void *), job *j)
{
    assert_ok(j->ctx, attempt(j)); /* MPI keeps some of what it opens at first */
    j->descriptors = count_descriptors();
    return fail_each_allocation_on(j->ctx, rank, attempt, check_nothing_is_left, j);
}

static void fail_on_each_rank(svx_status (*attempt)(void *), job *j)
{
    for (int rank = 0; rank < j->ctx->ranks; rank++) assert_true(fail_on(rank, attempt, j) > 0);
}

static svx_status solve_image(void *argument)
{
    job *j = argument;
    const svx_selection selection = {.phases = 2, (svx_value_range[]){{0, 0}, {1, 1}}};
    svx_image *image = NULL;
    svx_voxels *voxels = NULL;
    svx_grid *grid = NULL;
    svx_diffusion *diffusion = NULL;
    const svx_diffusion_result *result = NULL;
    svx_status status = svx_image_open(j->ctx, j->path, NULL, &image);
    if (status == SVX_OK) status = svx_image_select(image, &selection, &voxels);
    if (status == SVX_OK) status = svx_grid_from_voxels(voxels, &grid);
    if (status == SVX_OK) status = svx_diffusion_create(grid, 2, (double[]){1, 0.25}, &diffusion);
    if (status == SVX_OK) status = svx_diffusion_solve(diffusion, SVX_Z, 1e-6, NULL, &result);
    if (status == SVX_OK) j->d_eff = result->d_eff;
    svx_diffusion_destroy(diffusion);
    svx_grid_destroy(grid);
    svx_voxels_destroy(voxels);
    svx_image_close(image);
    return status;
}

static void a_solve_from_an_image_file(void **state)
{
    uint64_t samples[DEPTH * HEIGHT * WIDTH];
    for (int i = 0; i < DEPTH * HEIGHT * WIDTH; i++) samples[i] = i / (HEIGHT * WIDTH) % 2;
    const stack layers = {{DEPTH, HEIGHT, WIDTH}, samples, .compression = COMPRESSION_LZW};
    job j = {.ctx = *state, .path = stack_write(*state, layers)};
    for (int rank = 0; rank < 2; rank++) assert_true(fail_on(rank, solve_image, &j) > 100);
    assert_close(j.d_eff, 2 / (1 + 1 / 0.25), 1e-6);
}

static int64_t step = 7;
static const svx_attribute attributes[] = {{"step", SVX_I64, 1, &step, SVX_STATE}};

static svx_status save(void *argument)
{
    const job *j = argument;
    return svx_checkpoint_save(j->grid, j->path, 1, attributes);
}

static svx_status load(void *argument)
{
    const job *j = argument;
    const svx_checkpoint_plan plan = {.path = j->path, 1, attributes};
    svx_checkpointer *checkpointer = NULL;
    svx_grid *grid = NULL;
    svx_status status = svx_checkpointer_create(j->ctx, &plan, &checkpointer);
    if (status == SVX_OK) status = svx_checkpointer_resume(checkpointer, &grid);
    svx_checkpointer_destroy(checkpointer);
    svx_grid_destroy(grid);
    return status;
}

static void check_the_older_file(void *argument)
{
    const job *j = argument;
    check_nothing_is_left(argument);
    svx_checkpoint_contents *contents = NULL;
    assert_ok(j->ctx, svx_checkpoint_inspect(j->ctx, j->path, &contents));
    assert_int_equal(*(const int64_t *)contents->attributes->values, step - 1);
    svx_checkpoint_contents_destroy(contents);
}

static void saving_and_loading_a_checkpoint(void **state)
{
    svx_context *ctx = *state;
    job j = {.ctx = ctx, folder_path(ctx, "run.h5"), saved_make(ctx, SAVED_EDGE)};
    assert_ok(ctx, save(&j));
    j.descriptors = count_descriptors();
    for (int rank = 0; rank < ctx->ranks; rank++) {
        step++;
        assert_true(fail_each_allocation_on(ctx, rank, save, check_the_older_file, &j) > 10);
    }
    svx_grid_destroy(j.grid);
    fail_on_each_rank(load, &j);
    assert_ok(ctx, svx_checkpoint_load(ctx, j.path, 1, attributes, &j.grid));
    saved_check(ctx, SAVED_EDGE, j.grid);
}

static svx_status write_fields(void *argument)
{
    const job *j = argument;
    return svx_output_write(j->grid, j->path, 0, NULL);
}

static void writing_fields(void **state)
{
    job j = {.ctx = *state, .grid = saved_make(*state, SAVED_EDGE)};
    j.path = folder_path(j.ctx, "fields.hdf");
    fail_on_each_rank(write_fields, &j);
    j.path = folder_path(j.ctx, "fields.tif");
    fail_on_each_rank(write_fields, &j);
    svx_grid_destroy(j.grid);
}

/* Jansson's requests join the count of the context's. The name is short because Jansson 2.14 itself
 * aborts if its buffer fails to grow at the end of a string. */
static svx_context *counting;

static void *allocate_for_jansson(size_t bytes)
{
    if (counting->failing_allocation == 0 || --counting->failing_allocation > 0)
        return malloc(bytes);
    errno = ENOMEM;
    return NULL;
}

static svx_status replace_last_frame(void *argument)
{
    const job *j = argument;
    svx_series *series = NULL;
    svx_status status = svx_series_open(j->ctx, j->path, 0, &series);
    if (status == SVX_OK) status = svx_series_add(series, 1, j->grid, 0, NULL);
    svx_series_close(series);
    return status;
}

static size_t count_frames(const job *j)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.series", j->path);
    json_set_alloc_funcs(malloc, free);
    json_t *index = json_load_file(path, 0, NULL);
    size_t frames = json_array_size(json_object_get(index, "files"));
    json_decref(index);
    return frames;
}

static void continuing_a_series(void **state)
{
    svx_context *ctx = counting = *state;
    job j = {.ctx = ctx, .path = folder_path(ctx, "a.tif")};
    svx_field *field = NULL;
    svx_series *series = NULL;
    assert_ok(ctx, svx_grid_from_points(ctx, &(svx_domain){0}, 1, &(svx_point){0}, &j.grid));
    assert_ok(ctx, svx_field_create(j.grid, "c", SVX_F32, 0, &field));
    assert_ok(ctx, svx_series_open(ctx, j.path, -INFINITY, &series));
    assert_ok(ctx, svx_series_add(series, 0, j.grid, 0, NULL));
    svx_series_close(series);
    /* Jansson's parser lives through some failures, so success is allowed if nothing is missing. */
    size_t nth = 0;
    for (uint8_t failed = 1; failed;) {
        json_set_alloc_funcs(allocate_for_jansson, free);
        nth++;
        ctx->failing_allocation = ctx->rank == 0 ? nth : 0;
        svx_status status = replace_last_frame(&j);
        failed = ctx->failing_allocation == 0;
        ctx->failing_allocation = 0;
        assert_ok(ctx, svx_all_reduce(ctx, SVX_MIN, SVX_U8, 1, &failed));
        if (status != SVX_OK) assert_status(ctx, status, failed ? SVX_ERR_MEMORY : SVX_OK);
        assert_in_range(count_frames(&j), status == SVX_OK ? 2 : 1, 2);
    }
    assert_true(nth > 50);
    svx_grid_destroy(j.grid);
}

/* A context has no arena yet, so here the linker puts this in the place of the library's calloc. */
static int failing_calloc;

// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(calloc) __real_calloc, __wrap_calloc;

void *__wrap_calloc(size_t count, size_t size)
{
    return failing_calloc > 0 && --failing_calloc == 0 ? NULL : __real_calloc(count, size);
}
// NOLINTEND(bugprone-reserved-identifier)

static void making_a_context(void **state)
{
    svx_context *ctx = *state, *made = NULL;
    int failures = 0;
    for (;; failures++) {
        failing_calloc = ctx->rank == ctx->ranks / 2 ? failures + 1 : 0;
        svx_status status = svx_context_create_on(MPI_COMM_WORLD, &made);
        failing_calloc = 0;
        if (status == SVX_OK) break;
        assert_true(status == SVX_ERR_MEMORY && !made);
    }
    assert_true(failures >= 2);
    svx_context_destroy(made);
}

TEST_MAIN(TEST(a_solve_from_an_image_file), TEST(saving_and_loading_a_checkpoint),
          TEST(writing_fields), TEST(continuing_a_series), TEST(making_a_context))
