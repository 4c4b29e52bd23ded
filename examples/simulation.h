/* What the simulations share: their start and end, and the command line [STEPS [CHECKPOINT]]. */
#ifndef EXAMPLES_SIMULATION_H
#define EXAMPLES_SIMULATION_H

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <sparvox/sparvox.h>

static svx_context *ctx;
static svx_checkpointer *checkpointer;
static int64_t step, steps;
static const svx_attribute saved = {"step", SVX_I64, 1, &step, SVX_STATE};

#define SAY(...) (void)(svx_context_rank(ctx) == 0 && printf(__VA_ARGS__))

/* Every rank gets the same status, so all of them leave together. */
static void check(svx_status status)
{
    if (status == SVX_OK) return;
    if (!ctx || svx_context_rank(ctx) == 0) fprintf(stderr, "%s\n", svx_context_message(ctx));
    svx_context_destroy(ctx);
    exit(1);
}

/* The checkpoint's grid, or NULL if there is none to resume. */
static svx_grid *start(int argc, char **argv, int64_t default_steps)
{
    check(svx_context_create(&ctx));
    check(svx_context_use(ctx, SVX_BACKEND_AUTO));
    SAY("ranks: %d, the first on %s\n", svx_context_ranks(ctx), svx_context_device(ctx));
    steps = argc > 1 ? strtoll(argv[1], NULL, 10) : default_steps;

    svx_grid *grid;
    svx_checkpoint_plan plan = {argc > 2 ? argv[2] : NULL, 1, &saved, .every_seconds = 600};
    check(svx_checkpointer_create(ctx, &plan, &checkpointer));
    check(svx_checkpointer_resume(checkpointer, &grid));
    return grid;
}

/* Counts a step, saves if it is time to, and says whether to go on. */
static bool carry_on(const svx_grid *grid)
{
    svx_advice advice = svx_checkpointer_advise(checkpointer);
    if (++step == steps || advice != SVX_GO_ON) check(svx_checkpointer_save(checkpointer, grid));
    return step < steps && advice != SVX_SAVE_AND_STOP;
}

/* Writes the result for ParaView, and returns the exit status. */
static int finish(svx_grid *grid, const char *field, const char *path)
{
    uint64_t checksum;
    check(svx_field_checksum(svx_field_find(grid, field), &checksum));
    SAY("checksum of %s: %016" PRIx64 "\n", field, checksum);
    check(svx_output_write(grid, path, 0, NULL));
    svx_grid_destroy(grid);
    svx_checkpointer_destroy(checkpointer);
    svx_context_destroy(ctx);
    return step < steps ? SVX_EXIT_STOPPED : 0;
}

#endif
