#include "src/solvers/network/block.h"

#include "kernels/solvers/network/block_kernels.h"
#include "kernels/solvers/network/schur_kernels.h"
#include "mpi/overlap.h"

static const svx_exchange *halo_of(const svx_system_block *block, int colour)
{
    return &block->network.voxels[colour].halo;
}

svx_status svx_block_connect(svx_arena *arena, svx_topology topology, const uint64_t *masks,
                             unsigned dirichlet_faces, size_t first, svx_system_block *out)
{
    const svx_medium uniform = {.units.along = {1, 1, 1}, .dirichlet_faces = dirichlet_faces};
    SVX_TRY(svx_network_create(arena, topology, masks, &uniform, &out->network));
    out->end = first;
    for (int colour = 0; colour < SVX_COLOURS; colour++) {
        size_t size = svx_exchange_size(halo_of(out, colour));
        out->material[colour] = SVX_NEW(arena, uint8_t, size);
        out->first[colour] = out->end;
        out->end += size;
    }
    return arena->status;
}

svx_status svx_block_tabulate(svx_arena *arena, size_t materials, const double *table,
                              svx_system_block *block)
{
    svx_network *network = &block->network;
    size_t columns = SVX_TO_MATERIAL + materials;
    double *on_backend = NULL;
    SVX_TRY(SVX_UPLOAD(arena, table, (3 * materials * columns), &on_backend));
    for (int colour = 0; colour < SVX_COLOURS; colour++) {
        svx_colour *part = &network->colours[colour];
        part->form = SVX_TABULATED;
        part->conductances = (svx_conductances){on_backend, (uint32_t)columns};
        part->material = network->colours[!colour].their_material = block->material[colour];
        SVX_TRY(svx_exchange_fill(halo_of(block, colour), 1, block->material[colour]));
    }
    return SVX_OK;
}

/* Coarsening ignores walls, so their conductances are handed to it as a diagonal shift. */
svx_status svx_blocks_coarsen(size_t count, svx_system_block *blocks, svx_cycle_shape shape,
                              svx_type type)
{
    SVX_SCRATCH(scratch, blocks->network.topology.ctx);
    svx_network shifted[SVX_MOST_NETWORKS] = {0};
    for (size_t k = 0; k < count; k++) {
        shifted[k] = blocks[k].network;
        for (int colour = 0; colour < SVX_COLOURS; colour++) {
            size_t rows = halo_of(&blocks[k], colour)->owned;
            double *shift = SVX_NEW(&scratch, double, rows);
            SVX_TRY(scratch.status);
            SVX_LAUNCH(scratch.ctx, walls_to_shift, rows, shifted[k].colours[colour], shift);
            shifted[k].colours[colour].shift = shift;
        }
    }
    SVX_TRY(svx_multigrid_create(count, shifted, shape, type, &blocks->multigrid));
    for (size_t k = 1; k < count; k++) blocks[k].multigrid = blocks->multigrid, blocks[k].nth = k;
    return SVX_OK;
}

svx_status svx_blocks_join(svx_arena *arena, size_t count, const svx_system_block *first,
                           svx_blocks *out)
{
    *out = (svx_blocks){.first = first, .count = count};
    svx_plan_part parts[SVX_COLOURS * SVX_MOST_BLOCKS] = {{0}};
    for (int colour = 0; colour < SVX_COLOURS; colour++) {
        svx_plan_part *own = parts + (size_t)colour * count;
        for (size_t k = 0; k < count; k++)
            own[k] = (svx_plan_part){halo_of(&first[k], colour), first[k].first[colour]};
        SVX_TRY(svx_exchange_merge(arena, count, own, &out->of_colour[colour]));
    }
    return svx_exchange_merge(arena, SVX_COLOURS * count, parts, &out->of_both);
}

void svx_blocks_fill_ghosts(const svx_blocks *some, svx_type type, void *vector)
{
    svx_exchange_run(&some->of_both, svx_type_bytes(type), vector);
}

void svx_blocks_clear_ghosts(const svx_blocks *some, svx_type type, void *vector)
{
    const svx_exchange *halo = &some->of_both;
    SVX_LAUNCH(halo->ctx, clear_listed, halo->ghosts, type, halo->ghost_index, vector);
}

static void multiply(const svx_system_block *block, svx_part part, svx_type type, const void *in,
                     void *out)
{
    for (int colour = 0; colour < SVX_COLOURS; colour++)
        SVX_LAUNCH_SWEEP(block->network.topology.ctx, apply_operator, type, .part = part,
                         .colour = block->network.colours[colour],
                         .input = svx_block_rows(block, !colour, type, in),
                         .own = svx_block_rows(block, colour, type, in),
                         .outflow = svx_block_rows(block, colour, type, out));
}

void svx_blocks_multiply(const svx_blocks *some, svx_type type, void *in, void *out)
{
    SVX_OVERLAP_BYTES (part, &some->of_both, svx_type_bytes(type), in)
        for (size_t k = 0; k < some->count; k++) multiply(&some->first[k], part, type, in, out);
}

static void relax(const svx_blocks *some, svx_part part, int colour, const void *in, void *out)
{
    svx_type type = some->first->multigrid->type;
    for (const svx_system_block *block = some->first; block < some->first + some->count; block++)
        SVX_LAUNCH_SWEEP(block->network.topology.ctx, relax, type, .part = part,
                         .colour = block->network.colours[colour],
                         .input = svx_block_rows(block, !colour, type, out),
                         .rhs = svx_block_rows(block, colour, type, in),
                         .values = svx_block_rows(block, colour, type, out));
}

static void exchange_and_relax(const svx_blocks *some, int colour, const void *in, void *out)
{
    size_t bytes = svx_type_bytes(some->first->multigrid->type);
    SVX_OVERLAP_BYTES (part, &some->of_colour[!colour], bytes, out)
        relax(some, part, colour, in, out);
}

static void find_residual(const svx_system_block *block, svx_part part, const void *out,
                          void *residual)
{
    svx_type type = block->multigrid->type;
    SVX_LAUNCH_SWEEP(block->network.topology.ctx, presmooth_residual, type, .part = part,
                     .colour = block->network.colours[SVX_RED],
                     .input = svx_block_rows(block, SVX_BLACK, type, out), .residual = residual);
}

/* Pre-smoothing relaxes red and then black, which leaves a residual only on red. Post-smoothing
 * takes the opposite order, to keep the cycle symmetric. */
void svx_blocks_cycle(const svx_blocks *some, const void *in, void *out, void *spare)
{
    svx_context *ctx = some->first->network.topology.ctx;
    svx_type type = some->first->multigrid->type;
    const svx_system_block *end = some->first + some->count;
    for (const svx_system_block *block = some->first; block < end; block++)
        svx_fill(ctx, svx_block_rows(block, SVX_BLACK, type, out), 0,
                 svx_exchange_size(halo_of(block, SVX_BLACK)) * svx_type_bytes(type));
    relax(some, SVX_WHOLE, SVX_RED, in, out);
    exchange_and_relax(some, SVX_BLACK, in, out);
    /* The blocks take turns with `spare`, so only the first can hide this exchange. */
    SVX_OVERLAP_BYTES (part, &some->of_colour[SVX_BLACK], svx_type_bytes(type), out)
        find_residual(some->first, part, out, spare);
    for (const svx_system_block *block = some->first; block < end; block++) {
        if (block > some->first) find_residual(block, SVX_WHOLE, out, spare);
        svx_multigrid_restrict(block->multigrid, block->nth, spare);
    }
    for (const svx_system_block *block = some->first; block < end; block++) {
        if (block->nth == 0) svx_multigrid_solve(block->multigrid);
        svx_multigrid_prolong(block->multigrid, block->nth, false,
                              svx_block_rows(block, SVX_RED, type, out));
    }
    exchange_and_relax(some, SVX_BLACK, in, out);
    exchange_and_relax(some, SVX_RED, in, out);
}
