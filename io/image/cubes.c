/* Cubes at random places within a sample. */
#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "io/image/phases.h"
#include "mpi/collective.h"

/* Enough to find the few places of the largest cube that fits in a plug 2000 voxels across. */
enum { MOST_DRAWS = 1 << 23 };

typedef struct row_run {
    int32_t begin, end;
} row_run;

typedef struct inside {
    svx_phase_sorter sorter;
    svx_tiling tiling;
    uint8_t *codes; /* a row for each thread */
    row_run *runs;  /* each row's longest stretch within the sample; NULL if all is within */
} inside;

static void note_row(void *user, int thread, int64_t z, int64_t y, const void *samples)
{
    const inside *in = user;
    size_t width = (size_t)in->tiling.shape[SVX_X];
    uint8_t *codes = in->codes + (size_t)thread * width;
    svx_phase_sorter_code(&in->sorter, thread, z, y, samples, codes);
    row_run *longest = &in->runs[z * in->tiling.shape[SVX_Y] + y];
    for (size_t run[2] = {0, 0}; svx_next_run_inside(codes, width, run);)
        if (run[1] - run[0] > (size_t)(longest->end - longest->begin))
            *longest = (row_run){(int32_t)run[0], (int32_t)run[1]};
}

static svx_status find_inside(svx_arena *arena, const svx_image *image,
                              const svx_selection *selection, inside *in)
{
    svx_context *ctx = arena->ctx;
    *in = (inside){.tiling = svx_selection_tiling(image, selection)};
    if (!svx_names_outside(selection)) return SVX_OK;
    const int64_t *shape = in->tiling.shape;
    size_t rows = (size_t)(shape[SVX_Z] * shape[SVX_Y]);
    in->codes = SVX_NEW_HOST(arena, uint8_t, (size_t)(ctx->threads * shape[SVX_X]));
    in->runs = SVX_NEW_HOST(arena, row_run, rows);
    SVX_TRY(svx_phase_sorter_on(arena, image, selection, &in->sorter));
    SVX_TRY(svx_image_visit(image, in->tiling.crop,
                            &(svx_visitor){"finding the sample", note_row, .user = in}));
    SVX_TRY(svx_phase_sorter_confirm(&in->sorter));
    return svx_all_reduce(ctx, SVX_SUM, SVX_I32, 2 * rows, in->runs);
}

/* Of a cube's rows, every `step`th along z and y. */
static bool rows_are_inside(const inside *in, const int64_t at[3], int64_t size, int64_t step)
{
    for (int64_t z = at[SVX_Z]; z < at[SVX_Z] + size; z += step)
        for (int64_t y = at[SVX_Y]; y < at[SVX_Y] + size; y += step) {
            row_run run = in->runs[z * in->tiling.shape[SVX_Y] + y];
            if (at[SVX_X] < run.begin || at[SVX_X] + size > run.end) return false;
        }
    return true;
}

/* The cube's four edges along x are tested first, which rejects most places quickly. */
static bool is_inside(const inside *in, const int64_t at[3], int64_t size)
{
    return !in->runs || (rows_are_inside(in, at, size, size > 1 ? size - 1 : 1) &&
                         rows_are_inside(in, at, size, 1));
}

/* Never change this hash: users' CSV files hold the origins that it gives. */
static uint64_t first_draw(uint64_t seed, const svx_cube *cube, int axis)
{
    char text[64];
    int length =
        snprintf(text, sizeof text, "%" PRId64 " %" PRId64 " %d", cube->size, cube->number, axis);
    return XXH64(text, (size_t)length, seed);
}

static svx_status place(const svx_image *image, const inside *in, uint64_t seed, svx_cube *cube)
{
    svx_context *ctx = image->memory.ctx;
    uint64_t draws[3];
    for (int axis = 0; axis < 3; axis++) {
        int64_t edge = in->tiling.shape[svx_stored_axis(image, axis)];
        SVX_REQUIRE(ctx, cube->size >= 1 && cube->size <= edge,
                    "a cube of %" PRId64 " does not fit in the %" PRId64
                    " voxels of %s along %c; give smaller `sizes`",
                    cube->size, edge, image->path, "zyx"[axis]);
        draws[axis] = first_draw(seed, cube, axis);
    }
    for (int attempt = 0; attempt < MOST_DRAWS; attempt++) {
        int64_t at[3] = {0};
        for (int axis = 0; axis < 3; axis++) {
            int stored = svx_stored_axis(image, axis);
            at[stored] =
                (int64_t)(draws[axis] % (uint64_t)(in->tiling.shape[stored] - cube->size + 1));
            cube->origin[axis] = in->tiling.crop.begin[stored] + at[stored];
            draws[axis] = XXH3_64bits(&draws[axis], sizeof *draws);
        }
        if (is_inside(in, at, cube->size)) return SVX_OK;
    }
    return svx_fail(ctx, SVX_ERR_ARGUMENT,
                    "a cube of %" PRId64 " does not fit in the sample of %s, for it would reach "
                    "outside; give smaller `sizes`",
                    cube->size, image->path);
}

static svx_status place_cubes(const svx_image *image, const svx_selection *selection, uint64_t seed,
                              size_t count, svx_cube *cubes)
{
    SVX_SCRATCH(scratch, image->memory.ctx);
    inside in;
    SVX_TRY(svx_selection_check(image, selection));
    SVX_TRY(find_inside(&scratch, image, selection, &in));
    for (size_t i = count; i-- > 0;) SVX_TRY(place(image, &in, seed, &cubes[i]));
    return SVX_OK;
}

svx_status svx_image_place_cubes(const svx_image *image, const svx_selection *selection,
                                 uint64_t seed, size_t count, svx_cube *cubes)
{
    return svx_agree(image->memory.ctx, place_cubes(image, selection, seed, count, cubes));
}
