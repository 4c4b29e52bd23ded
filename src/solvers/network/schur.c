#include "src/solvers/network/schur.h"

#include <string.h>

#include "kernels/solvers/network/block_kernels.h"
#include "kernels/solvers/network/schur_kernels.h"
#include "mpi/overlap.h"

void svx_schur_complete(const svx_schur *s, double *x)
{
    svx_energy_red_args on_red = {.type = s->type,
                                  .colour = s->red,
                                  .input = x,
                                  .partial = s->partial,
                                  .rhs = s->source[SVX_RED],
                                  .mean = s->on_red,
                                  .compensation = s->compensation};
    memcpy(on_red.dirichlet, s->dirichlet, sizeof s->dirichlet);
    SVX_OVERLAP (part, s->black_halo, x) {
        on_red.part = part;
        SVX_TWIN(s->ctx, svx_energy_red)(s->ctx, on_red);
    }
}

void svx_schur_evaluate(const svx_schur *s, double *x, void *residual)
{
    size_t red_chunks = svx_gather_chunks(s->red.gather);
    svx_residual_black_args on_black = {.type = s->type,
                                        .colour = s->black,
                                        .input = s->on_red,
                                        .partial = s->partial + red_chunks,
                                        .rhs = s->source[SVX_BLACK],
                                        .own = x,
                                        .residual = residual};
    memcpy(on_black.dirichlet, s->dirichlet, sizeof s->dirichlet);
    svx_schur_complete(s, x);
    SVX_OVERLAP (part, s->red_halo, s->on_red) {
        on_black.part = part;
        SVX_TWIN(s->ctx, svx_residual_black)(s->ctx, on_black);
    }
    if (s->compensation) {
        SVX_OVERLAP (part, s->red_halo, s->compensation)
            SVX_LAUNCH_SWEEP(s->ctx, residual_compensation, s->type, .part = part,
                             .colour = s->black, .input = s->compensation, .rhs = residual,
                             .residual = residual);
    }
    SVX_LAUNCH(s->ctx, add_partials, red_chunks + svx_gather_chunks(s->black.gather), s->sums,
               s->partial);
}

void svx_schur_apply(const svx_schur *s, void *direction, const void *residual, void *product)
{
    SVX_OVERLAP_BYTES (part, s->black_halo, svx_type_bytes(s->type), direction)
        SVX_LAUNCH_SWEEP(s->ctx, eliminate_red, s->type, .part = part, .colour = s->red,
                         .input = direction, .mean = s->on_red, .compensation = s->compensation);
    SVX_OVERLAP (part, s->red_halo, s->on_red)
        SVX_LAUNCH_SWEEP(s->ctx, apply_schur, s->type, .part = part, .colour = s->black,
                         .input = s->on_red, .partial = s->partial, .own = direction,
                         .rhs = residual, .product = product);
    if (s->compensation) {
        SVX_OVERLAP (part, s->red_halo, s->compensation)
            SVX_LAUNCH_SWEEP(s->ctx, apply_compensation, s->type, .part = part, .colour = s->black,
                             .input = s->compensation, .partial = s->partial, .own = direction,
                             .rhs = product, .product = product);
    }
    SVX_LAUNCH(s->ctx, add_partials, svx_gather_chunks(s->black.gather), s->sums, s->partial);
}

/* Leaves e_r in `on_red`, ghosts included. */
static void correct_red(const svx_schur *s, void *residual)
{
    size_t bytes = svx_type_bytes(s->type);
    if (s->multigrid) {
        SVX_OVERLAP_BYTES (part, s->black_halo, bytes, residual)
            SVX_LAUNCH_SWEEP(s->ctx, presmooth_residual, s->type, .part = part, .colour = s->red,
                             .input = residual, .residual = s->on_red);
        svx_multigrid_correct(s->multigrid, s->on_red, true, s->on_red);
        return;
    }
    SVX_OVERLAP_BYTES (part, s->black_halo, bytes, residual)
        SVX_LAUNCH_SWEEP(s->ctx, relax, s->type, .part = part, .colour = s->red, .input = residual,
                         .values = s->on_red);
    svx_exchange_run(s->red_halo, bytes, s->on_red);
}

void svx_schur_precondition(const svx_schur *s, void *residual, void *work)
{
    correct_red(s, residual);
    SVX_LAUNCH_SWEEP(s->ctx, postsmooth, s->type, .colour = s->black, .input = s->on_red,
                     .partial = s->partial, .own = work, .rhs = residual, .correction = work);
    SVX_LAUNCH(s->ctx, add_partials, svx_gather_chunks(s->black.gather), s->sums, s->partial);
}

svx_status svx_schur_create(svx_arena *arena, const svx_network *network, svx_level *multigrid,
                            svx_type type, svx_schur *s)
{
    *s = (svx_schur){.ctx = arena->ctx,
                     .red = network->colours[SVX_RED],
                     .black = network->colours[SVX_BLACK],
                     .red_halo = &network->voxels[SVX_RED].halo,
                     .black_halo = &network->voxels[SVX_BLACK].halo,
                     .multigrid = multigrid,
                     .type = type};
    s->on_red = SVX_NEW(arena, double, svx_exchange_size(s->red_halo));
    if (svx_compensates(s->red.form, s->type))
        s->compensation = SVX_NEW(arena, float, svx_exchange_size(s->red_halo));
    size_t chunks = svx_gather_chunks(s->red.gather) + svx_gather_chunks(s->black.gather);
    s->partial = SVX_NEW_ZEROS(arena, svx_sums, chunks);
    s->sums = svx_arena_take(arena, SVX_MEMORY_PINNED, 1, sizeof *s->sums);
    return arena->status;
}
