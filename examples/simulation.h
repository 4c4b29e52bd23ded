/* What the simulations share: their start and end, their rocks, and the command line
 * [STEPS [CHECKPOINT [SCAN]]]. */
#ifndef EXAMPLES_SIMULATION_H
#define EXAMPLES_SIMULATION_H

#include <inttypes.h>
#include <math.h>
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

static inline svx_grid *read_scan(const char *path, const svx_selection *selection)
{
    svx_image *image;
    svx_voxels *voxels;
    svx_grid *grid;
    check(svx_image_open(ctx, path, NULL, &image));
    check(svx_image_select(image, selection, &voxels));
    check(svx_grid_from_voxels(voxels, &grid));
    svx_voxels_destroy(voxels);
    svx_image_close(image);
    return grid;
}

/* Where a few waves of no common length pile up past the level that `user` points to. */
static inline int is_among_waves(void *user, svx_point at)
{
    double height = 0;
    for (int k = 1; k <= 9; k++)
        height +=
            sin(0.4 * (sin(2.4 * k) * at.x + cos(2.4 * k) * at.y + sin(1.3 * k) * at.z) + k * k);
    return height > *(const double *)user;
}

/* The pores of a scan, where it is 0, as cubes of edge 1. Without one, the waves make them. */
static inline svx_grid *rock(const char *scan, int64_t depth, int64_t edge, double level)
{
    const svx_selection zeros = {1, &(svx_value_range){0, 0}, .spacing = {1, 1, 1},
                                 .is_unitless = true};
    if (scan) return read_scan(scan, &zeros);
    svx_grid *grid;
    check(svx_grid_from_function(ctx, &(svx_domain){.shape = {depth, edge, edge}},
                                 (svx_box){.end = {depth, edge, edge}}, 1, is_among_waves, &level,
                                 &grid));
    return grid;
}

static inline svx_field *scratch(svx_grid *grid, const char *name)
{
    svx_field *field;
    check(svx_field_create(grid, name, SVX_F64, 0, &field));
    check(svx_field_mark_scratch(field));
    return field;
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
