#include <sparvox/checkpointer.h>

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "io/checkpoint/attributes.h"
#include "io/checkpoint/format.h"
#include "io/file/lock.h"
#include "io/file/output_file.h"
#include "mpi/collective.h"

struct svx_checkpointer {
    svx_arena memory;
    svx_checkpoint_plan plan;
    svx_lock *lock;
    int64_t steps, steps_at_save;
    double began, saved_at, step_began;
    double longest_step, longest_save;
};

static svx_status check_writable(svx_context *ctx, const char *path)
{
    svx_output_file trial;
    SVX_TRY(svx_output_file_begin_named(ctx, path, &trial));
    (void)svx_output_file_end(&trial, SVX_ERR_OUTPUT); /* which discards it */
    return SVX_OK;
}

static svx_status check_seconds(svx_context *ctx, const char *name, double seconds)
{
    SVX_REQUIRE(ctx, seconds >= 0 && isfinite(seconds),
                "a checkpoint plan's %s must be finite and not negative, not %g", name, seconds);
    return SVX_OK;
}

static svx_status check_plan(svx_context *ctx, const svx_checkpoint_plan *plan)
{
    SVX_REQUIRE(ctx, plan->every_steps >= 0 && plan->max_steps >= 0,
                "the steps of a checkpoint plan may not be negative");
    SVX_TRY(check_seconds(ctx, "every_seconds", plan->every_seconds));
    SVX_TRY(check_seconds(ctx, "max_seconds", plan->max_seconds));
    SVX_TRY(svx_require_same(ctx, plan->path != NULL, "only some ranks have a checkpoint's path"));
    return svx_attributes_check(ctx, plan->attribute_count, plan->attributes);
}

/* The lock comes first, since the trial removes old drafts. */
static svx_status claim_file(svx_context *ctx, const char *path, svx_lock **lock)
{
    SVX_TRY(svx_lock_take(ctx, path, 0, lock));
    svx_status status = svx_agree(ctx, ctx->rank == 0 ? check_writable(ctx, path) : SVX_OK);
    if (status != SVX_OK) svx_lock_release(*lock);
    return status;
}

svx_status svx_checkpointer_create(svx_context *ctx, const svx_checkpoint_plan *plan,
                                   svx_checkpointer **out)
{
    *out = NULL;
    SVX_SCRATCH(memory, ctx);
    svx_checkpointer *c = SVX_NEW_HOST(&memory, svx_checkpointer, 1);
    SVX_TRY(svx_agree(ctx, c ? check_plan(ctx, plan) : memory.status));
    double now = svx_now();
    svx_lock *lock = NULL;
    if (plan->path) SVX_TRY(claim_file(ctx, plan->path, &lock));
    *c = (svx_checkpointer){svx_arena_keep(&memory), *plan, lock, .began = now, .saved_at = now,
                            .step_began = now};
    if (lock) {
        lock->plan = &c->plan;
        svx_catch_stop_signals();
    }
    *out = c;
    return SVX_OK;
}

svx_status svx_checkpointer_resume(svx_checkpointer *checkpointer, svx_grid **grid)
{
    svx_context *ctx = checkpointer->memory.ctx;
    const svx_checkpoint_plan *plan = &checkpointer->plan;
    *grid = NULL;
    /* Any other trouble is for the load to report: starting afresh would overwrite the file. */
    uint8_t exists = plan->path && (access(plan->path, F_OK) == 0 || errno != ENOENT);
    SVX_TRY(svx_all_reduce(ctx, SVX_OR, SVX_U8, 1, &exists));
    if (!exists) return SVX_OK;
    double began = svx_now();
    SVX_TRY(svx_checkpoint_load(ctx, plan->path, plan->attribute_count, plan->attributes, grid));
    checkpointer->longest_save = 2 * (svx_now() - began); /* a first guess */
    return SVX_OK;
}

static bool has_reached(double value, double limit)
{
    return limit > 0 && value >= limit;
}

svx_advice svx_checkpointer_advise(svx_checkpointer *checkpointer)
{
    svx_checkpointer *c = checkpointer;
    const svx_checkpoint_plan *plan = &c->plan;
    double now = svx_now(), step = now - c->step_began;
    c->step_began = now;
    /* The first step includes the program's set-up, so it says little about the next. */
    if (c->steps++ > 0) c->longest_step = fmax(c->longest_step, step);

    bool save = has_reached((double)(c->steps - c->steps_at_save), (double)plan->every_steps) ||
                has_reached(now - c->saved_at, plan->every_seconds);
    double ahead = c->longest_step + (1 + save) * c->longest_save;
    /* A lost lock stops the run too: the save then fails, and says why. */
    bool stop = (plan->path && svx_take_stop_signal()) || (c->lock && c->lock->is_lost) ||
                has_reached((double)c->steps, (double)plan->max_steps) ||
                has_reached(now - c->began + ahead, plan->max_seconds);
    double votes[] = {save, stop};
    svx_sum_unchecked(c->memory.ctx, 2, votes);
    return votes[1] > 0 ? SVX_SAVE_AND_STOP : votes[0] > 0 ? SVX_SAVE : SVX_GO_ON;
}

svx_status svx_checkpointer_save(svx_checkpointer *checkpointer, const svx_grid *grid)
{
    svx_checkpointer *c = checkpointer;
    double began = svx_now();
    if (c->plan.path)
        SVX_TRY(
            svx_checkpoint_write(grid, c->plan.path, c->plan.attribute_count, c->plan.attributes));
    c->steps_at_save = c->steps;
    c->saved_at = c->step_began = svx_now();
    c->longest_save = fmax(c->longest_save, c->saved_at - began);
    return SVX_OK;
}

void svx_checkpointer_destroy(svx_checkpointer *checkpointer)
{
    if (!checkpointer) return;
    svx_lock_release(checkpointer->lock);
    svx_arena_release(&checkpointer->memory);
}
