/* One W-cycle for Poisson's equation. The solver's own K-cycle adapts its steps to the residual, so
 * it is not linear, and only a flexible Krylov method could use it. */
#include "src/solvers/poisson/cycle.h"

#include "src/solvers/network/block.h"
#include "src/solvers/poisson/equation.h"

struct svx_poisson_cycle {
    svx_arena memory;
    const svx_grid *grid;
    uint64_t version; /* of the grid */
    double rate;      /* the unit of the network's matrix */
    bool has_fixed_voxels;
    svx_system system; /* connected but never prepared; it owns the block's network */
    svx_system_block block;
    svx_blocks alone;
    double *residual, *correction, *spare; /* in the block's order */
};

static svx_status connect(svx_poisson_cycle *cycle, svx_grid *grid,
                          const svx_poisson_problem *problem)
{
    SVX_ON_RETURN(svx_equation_release) svx_equation equation = {0};
    SVX_TRY(svx_equation_connect(&equation, grid, problem, &cycle->system));
    cycle->rate = equation.units.rate;
    cycle->has_fixed_voxels = problem->fixed;
    return SVX_OK;
}

static svx_status prepare(svx_grid *grid, const svx_poisson_problem *problem,
                          svx_poisson_cycle **out)
{
    svx_arena memory = svx_arena_on(grid->ctx);
    svx_poisson_cycle *cycle = *out = SVX_NEW_HOST(&memory, svx_poisson_cycle, 1);
    SVX_TRY(memory.status);
    *cycle = (svx_poisson_cycle){.memory = memory, .grid = grid, .version = grid->version};
    SVX_TRY(connect(cycle, grid, problem));

    svx_system_block *block = &cycle->block;
    block->network = cycle->system.network;
    const svx_numbering *voxels = block->network.voxels;
    block->first[SVX_BLACK] = svx_exchange_size(&voxels[SVX_RED].halo);
    block->end = block->first[SVX_BLACK] + svx_exchange_size(&voxels[SVX_BLACK].halo);
    SVX_TRY(svx_blocks_join(&cycle->memory, 1, block, &cycle->alone));
    SVX_TRY(svx_multigrid_create(1, &block->network, SVX_W_CYCLE, SVX_F64, &block->multigrid));
    cycle->residual = SVX_NEW(&cycle->memory, double, block->end);
    cycle->correction = SVX_NEW(&cycle->memory, double, block->end);
    cycle->spare = SVX_NEW(&cycle->memory, double, voxels[SVX_RED].halo.owned);
    SVX_TRY(cycle->memory.status);
    return svx_synchronize(grid->ctx);
}

svx_status svx_poisson_cycle_create(svx_grid *grid, const svx_poisson_problem *problem,
                                    svx_poisson_cycle **out)
{
    svx_poisson_cycle *cycle = NULL;
    svx_status status = svx_agree(grid->ctx, prepare(grid, problem, &cycle));
    if (status != SVX_OK) svx_poisson_cycle_destroy(cycle);
    *out = status == SVX_OK ? cycle : NULL;
    return status;
}

void svx_poisson_cycle_destroy(svx_poisson_cycle *cycle)
{
    if (!cycle) return;
    svx_multigrid_release(&cycle->block.multigrid);
    svx_system_release(&cycle->system);
    svx_arena_release(&cycle->memory);
}

/* `out` may be `in`. Collective, like svx_exchange_run. */
static svx_status run(void *self, const double *in, double *out)
{
    const svx_poisson_cycle *cycle = self;
    const svx_system_block *block = &cycle->block;
    for (int colour = 0; colour < SVX_COLOURS; colour++)
        svx_network_gather(&block->network, colour, in, 1, cycle->residual + block->first[colour]);
    svx_blocks_cycle(&cycle->alone, cycle->residual, cycle->correction, cycle->spare);
    if (cycle->has_fixed_voxels && out != in)
        svx_copy_async(cycle->grid->ctx, out, in, svx_grid_owned(cycle->grid) * sizeof *out);
    svx_network_scatter(&block->network, cycle->correction + block->first[SVX_RED],
                        cycle->correction + block->first[SVX_BLACK], 1 / cycle->rate, out);
    return SVX_OK;
}

svx_status svx_poisson_cycle_as_map(svx_poisson_cycle *cycle, svx_context *ctx, size_t rows,
                                    svx_linear_map *out)
{
    const svx_grid *grid = cycle->grid;
    SVX_REQUIRE(ctx, ctx == grid->ctx, "the cycle belongs to another context");
    SVX_TRY(svx_check_version(grid, cycle->version));
    SVX_REQUIRE(ctx, rows == svx_grid_owned(grid),
                "rank %d has %zu rows, but %zu voxels of the cycle's grid", ctx->rank, rows,
                svx_grid_owned(grid));
    *out = (svx_linear_map){run, cycle};
    return SVX_OK;
}

static svx_status check_fields(const svx_poisson_cycle *cycle, const svx_field *in,
                               const svx_field *out)
{
    SVX_TRY(svx_check_version(cycle->grid, cycle->version));
    SVX_TRY(svx_check_vector_field(cycle->grid, in, "the cycle's input"));
    return svx_check_vector_field(cycle->grid, out, "the cycle's output");
}

svx_status svx_poisson_cycle_apply(svx_poisson_cycle *cycle, const svx_field *in, svx_field *out)
{
    SVX_TRY(svx_agree(cycle->grid->ctx, check_fields(cycle, in, out)));
    return run(cycle, in->values, svx_field_overwrite(out));
}
