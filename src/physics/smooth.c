#include "src/physics/smooth.h"

#include "core/timers.h"
#include "src/grid/windows.h"

_Static_assert(SVX_MAX_PHASES < 1 << SVX_CONDUCTOR_BITS, "every phase can be a conductor");

svx_status svx_walls_choose(const svx_grid *grid, svx_walls asked, svx_walls *out)
{
    svx_context *ctx = grid->ctx;
    bool is_refined = svx_scan_refine(grid->scan) > 1;
    SVX_REQUIRE(ctx, (unsigned)asked <= SVX_WALLS_BOTH, "there is no kind of walls %d", asked);
    SVX_REQUIRE(ctx, asked != SVX_WALLS_SMOOTH || !is_refined,
                "smooth walls are found from the scan's own voxels, so leave out `refine`");
    *out = asked == SVX_WALLS_BOTH && is_refined ? SVX_WALLS_DEFAULT : asked;
    return svx_require_same(ctx, asked, "the ranks differ in the walls");
}

/* The phases, with those of equal diffusivity joined. */
typedef struct conductors {
    int count, of_phase[SVX_MAX_PHASES];
    double diffusivity[1 + SVX_MAX_PHASES];
    svx_conductors view;
    svx_windows windows[SVX_CONDUCTOR_BITS];
} conductors;

static void number_conductors(size_t phases, const double *diffusivity, conductors *c)
{
    for (size_t phase = 0; phase < phases; phase++) {
        int number = 0;
        while (number <= c->count && c->diffusivity[number] != diffusivity[phase]) number++;
        if (number > c->count) c->diffusivity[++c->count] = diffusivity[phase];
        c->of_phase[phase] = number;
    }
    while (c->count >> c->view.bits) c->view.bits++;
}

static svx_status show_conductors(svx_arena *arena, const svx_grid *grid, conductors *c)
{
    size_t words = svx_grid_owned_words(grid);
    int *of_phase = NULL;
    double *diffusivity = NULL;
    SVX_TRY(SVX_UPLOAD(arena, c->of_phase, grid->phases, &of_phase));
    SVX_TRY(SVX_UPLOAD(arena, c->diffusivity, (size_t)c->count + 1, &diffusivity));
    c->view.diffusivity = diffusivity;
    for (int bit = 0; bit < c->view.bits; bit++) {
        svx_spread_blocks shown = {svx_grid_owned_blocks(grid), grid->splitters};
        if (grid->phases > 1) {
            uint64_t *masks = SVX_NEW(arena, uint64_t, words);
            SVX_TRY(arena->status);
            SVX_LAUNCH(grid->ctx, mask_conductor_bit, words, grid->voxels.view, grid->phase,
                       of_phase, bit, masks);
            shown.own.records = masks;
        }
        SVX_TRY(svx_windows_create(arena, grid, shown, &c->windows[bit]));
    }
    return SVX_OK;
}

svx_status svx_gains_find(const svx_grid *grid, const double *diffusivity, size_t count,
                          const svx_gain_target *targets)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    conductors c = {0};
    number_conductors(grid->phases, diffusivity, &c);
    SVX_TRY(show_conductors(&scratch, grid, &c));
    size_t batch = c.windows->batch;
    svx_plane *steps = SVX_NEW(&scratch, svx_plane, batch * SVX_WINDOW_EDGE);
    svx_plane *picked = c.count > 1 ? SVX_NEW(&scratch, svx_plane, batch * SVX_WINDOW_EDGE) : NULL;
    SVX_TRY(scratch.status);

    for (size_t first = 0; first < grid->halo.owned; first += batch) {
        size_t blocks = svx_windows_count(c.windows, first), planes = blocks * SVX_WINDOW_EDGE;
        svx_windows_view pores = {0};
        for (int bit = 0; bit < c.view.bits; bit++) {
            pores = svx_windows_fill(&c.windows[bit], first);
            c.view.with_bit[bit] = pores.planes;
        }
        if (picked) pores.planes = picked;
        for (int own = 1; own <= c.count; own++) {
            if (picked) SVX_LAUNCH(ctx, pick_conductor, planes, c.view, own, picked);
            for (int axis = 0; axis < 3; axis++) {
                if (!targets->towards[2 * axis + 1]) continue;
                SVX_LAUNCH(ctx, find_steps, planes, pores.planes, axis, steps);
                SVX_LAUNCH(ctx, find_gains, 2 * blocks * SVX_BLOCK_WORDS, pores,
                           grid->voxels.view.masks, c.view, own, axis, steps, targets[0],
                           targets[count - 1]);
            }
        }
    }
    return SVX_OK;
}

svx_status svx_gains_load(const svx_grid *grid, const double *diffusivity,
                          svx_field *const fields[3])
{
    svx_gain_target target = {.voxels = grid->voxels.view};
    for (int axis = 0; axis < 3; axis++)
        if (fields[axis]) target.towards[2 * axis + 1] = svx_field_overwrite(fields[axis]);
    return svx_gains_find(grid, diffusivity, 1, &target);
}

svx_status svx_system_smooth(svx_system *system, const double *diffusivity)
{
    svx_context *ctx = system->grid->ctx;
    SVX_TIMED(ctx, SVX_SETTING_UP);
    svx_gain_target targets[SVX_COLOURS];
    uint8_t *gains[SVX_COLOURS];
    for (int colour = 0; colour < SVX_COLOURS; colour++) {
        const svx_numbering *voxels = &system->network.voxels[colour];
        size_t size = svx_exchange_size(&voxels->halo);
        gains[colour] = SVX_NEW_ZEROS(&system->memory, uint8_t, SVX_DIRECTIONS * size);
        SVX_TRY(system->memory.status);
        targets[colour].voxels = voxels->view;
        for (size_t dir = 0; dir < SVX_DIRECTIONS; dir++)
            targets[colour].towards[dir] = gains[colour] + dir * size;
    }
    SVX_TRY(svx_gains_find(system->grid, diffusivity, SVX_COLOURS, targets));
    SVX_TRY(svx_system_strengthen(system, gains));
    return svx_agree(ctx, svx_synchronize(ctx));
}
