/* On a real GPU: work from a thread whose current device is not the context's. A second context of
 * the driver on the same card stands in for another GPU, since launches fail across either. */
#include <dlfcn.h>
#include <pthread.h>

#include <sparvox/diffusion.h>

#include "support/box.h"

typedef struct job {
    svx_context *ctx;
    box b;
    svx_status status;
    double d_eff;
} job;

static void *solve(void *argument)
{
    job *work = argument;
    svx_grid *grid = NULL;
    svx_diffusion *diffusion = NULL;
    const svx_diffusion_result *result = NULL;
    work->status = box_try_grid(work->ctx, work->b, &grid);
    if (work->status == SVX_OK)
        work->status = svx_diffusion_create(grid, 1, &(double){1}, &diffusion);
    if (work->status == SVX_OK)
        work->status = svx_diffusion_solve(diffusion, SVX_Z, 1e-8, NULL, &result);
    if (work->status == SVX_OK) work->d_eff = result->d_eff;
    svx_diffusion_destroy(diffusion);
    svx_grid_destroy(grid);
    return NULL;
}

/* Straight channels through a quarter of the box, which so conducts a quarter as well. */
static job channels(svx_context *ctx)
{
    box b = box_empty(48, 64, 64, 1);
    for (size_t voxel = 0; voxel < b.volume; voxel++)
        b.label[voxel] = box_coordinate(b, voxel, SVX_X) % 16 < 4;
    return (job){.ctx = ctx, .b = b};
}

static void a_solve_runs_on_a_second_thread(void **state)
{
    svx_context *ctx = *state;
    job work = channels(ctx);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, solve, &work), 0);
    pthread_join(thread, NULL);
    assert_ok(ctx, work.status);
    assert_close(work.d_eff, 0.25, 1e-7);
}

static void a_solve_runs_while_the_program_is_on_another_gpu(void **state)
{
    svx_context *ctx = *state;
    if (svx_context_backend(ctx) != SVX_BACKEND_CUDA) return;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *other = NULL, *current = NULL;
    int (*create)(void **, unsigned, int) = NULL;
    int (*get_current)(void **) = NULL;
    int (*destroy)(void *) = NULL;
    *(void **)&create = dlsym(driver, "cuCtxCreate_v2");
    *(void **)&get_current = dlsym(driver, "cuCtxGetCurrent");
    *(void **)&destroy = dlsym(driver, "cuCtxDestroy_v2");
    assert_int_equal(create(&other, 0, svx_context_gpu(ctx)), 0);

    job work = channels(ctx);
    solve(&work);
    get_current(&current);
    destroy(other);
    assert_ok(ctx, work.status);
    assert_close(work.d_eff, 0.25, 1e-7);
    assert_ptr_equal(current, other);
}

TEST_MAIN(TEST(a_solve_runs_on_a_second_thread),
          TEST(a_solve_runs_while_the_program_is_on_another_gpu))
