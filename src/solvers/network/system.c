#include "src/solvers/network/system.h"

#include <math.h>

/* A piecewise constant prolongation overstates the energy of a smooth error, so over-correct. */
static const svx_cycle_shape k_cycle = {
    .visits = 2, .overcorrection = 1.3, .theta = SVX_FIRST_THETA};

/* A shift s screens an error within 1 / sqrt(s) voxels, so levels with cells of twice that width
 * are the last that help. A V-cycle is enough for so few. */
static svx_cycle_shape cycle_for(double least_shift)
{
    enum { MOST_V_LEVELS = 3 };
    svx_cycle_shape shape = k_cycle;
    if (least_shift == 0) return shape;
    shape.most_levels = (int)fmax(ceil(log2(2 / sqrt(least_shift))), 1);
    if (shape.most_levels <= MOST_V_LEVELS) shape.visits = 1;
    /* Much of the energy is then the shift's, which the prolongation does not overstate. */
    if (shape.most_levels <= MOST_V_LEVELS + 1) shape.overcorrection = 1.1;
    return shape;
}

/* From this shift on, an error hardly reaches past the next voxel, and no coarse level helps. */
#define SHIFT_WITHOUT_LEVELS 1.5

static svx_status coarsen(svx_system *system, svx_type type)
{
    svx_multigrid_release(&system->multigrid);
    if (system->least_shift >= SHIFT_WITHOUT_LEVELS) return SVX_OK;
    return svx_multigrid_create(1, &system->network, cycle_for(system->least_shift), type,
                                &system->multigrid);
}

static svx_status check_shift(const svx_system *system)
{
    SVX_REQUIRE(
        system->grid->ctx, system->largest_shift <= SVX_MOST_SHIFT,
        "a rate in the equation is %g times that of diffusion across a voxel; the limit is %g",
        system->largest_shift, SVX_MOST_SHIFT);
    return SVX_OK;
}

svx_status svx_system_connect(svx_system *system, const svx_grid *grid, const uint64_t *masks,
                              const svx_medium *medium)
{
    system->memory = svx_arena_on(grid->ctx);
    system->grid = grid;
    system->largest_shift = medium->even_shift;
    if (medium->shift)
        SVX_TRY(svx_max_norm(grid->ctx, grid->voxels.halo.owned, medium->shift,
                             &system->largest_shift));
    SVX_TRY(check_shift(system));
    return svx_network_create(&system->memory, svx_topology_of(grid), masks, medium,
                              &system->network);
}

svx_status svx_system_prepare(svx_system *system, svx_type type)
{
    svx_arena *memory = &system->memory;
    const svx_network *network = &system->network;
    if (network->colours->form == SVX_STORED) type = SVX_F64;
    SVX_TRY(coarsen(system, type));
    SVX_TRY(svx_schur_create(memory, network, system->multigrid, type, &system->schur));
    bool has_shift = network->colours->shift || network->colours->even_shift > 0;
    for (int colour = 0; colour < SVX_COLOURS && has_shift; colour++)
        system->schur.source[colour] = system->source[colour] =
            SVX_NEW(memory, double, network->voxels[colour].halo.owned);
    return svx_cg_create(memory, &system->schur, &system->cg);
}

svx_status svx_system_change_shift(svx_system *system, double even_shift)
{
    svx_schur *schur = &system->schur;
    svx_colour *colours = system->network.colours;
    system->least_shift = system->largest_shift = even_shift;
    SVX_TRY(check_shift(system));
    schur->red.even_shift = colours[SVX_RED].even_shift = even_shift;
    schur->black.even_shift = colours[SVX_BLACK].even_shift = even_shift;
    SVX_TRY(coarsen(system, schur->type));
    schur->multigrid = system->multigrid;
    return SVX_OK;
}

svx_status svx_system_strengthen(svx_system *system, uint8_t *const gains[SVX_COLOURS])
{
    SVX_TRY(svx_network_strengthen(&system->network, gains));
    system->schur.red = system->network.colours[SVX_RED];
    system->schur.black = system->network.colours[SVX_BLACK];
    return SVX_OK;
}

void svx_system_release(svx_system *system)
{
    svx_multigrid_release(&system->multigrid);
    if (system->memory.ctx) svx_arena_release(&system->memory);
    *system = (svx_system){0};
}

/* CG squares the values, so they are scaled to avoid overflow and underflow. The unit is a power of
 * two that the largest value is sure to reach, as a voxel's conductances add up to 12 at most. */
svx_status svx_system_solve(svx_system *system, const double *source, double tolerance, double size,
                            double *values, svx_cg_result *out)
{
    const svx_network *network = &system->network;
    const svx_grid *grid = system->grid;
    double peak = 0;
    SVX_TRY(svx_max_norm(grid->ctx, grid->voxels.halo.owned, source, &peak));
    SVX_REQUIRE(grid->ctx, isfinite(peak), "a source or value is not finite, or too large");
    double unit = ldexp(1, ilogb(fmax(fmax(peak / (24 + system->largest_shift), size), 0x1p-1000)));

    for (int colour = 0; colour < SVX_COLOURS; colour++)
        svx_network_gather(network, colour, source, 1 / unit, system->source[colour]);
    /* Without a source the answer is 0, and no other guess reaches a small relative error. */
    svx_network_gather(network, SVX_BLACK, values, peak > 0 ? 1 / unit : 0, system->cg.solution);
    SVX_TRY(svx_cg_minimise(&system->cg, (svx_errors){.solution = tolerance}, NULL, out));
    svx_system_scatter(system, unit, values);
    return SVX_OK;
}

void svx_system_scatter(const svx_system *system, double factor, double *values)
{
    svx_network_scatter(&system->network, system->schur.on_red, system->cg.solution, factor,
                        values);
}
