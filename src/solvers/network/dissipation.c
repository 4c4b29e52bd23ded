#include "src/solvers/network/dissipation.h"

#include <string.h>

#include "kernels/solvers/network/network_kernels.h"

void svx_dissipation_evaluate(const svx_dissipation *d, double *x, double *residual)
{
    size_t red_chunks = svx_gather_chunks(d->red.gather);
    svx_settle_args settle = {.side = d->red,
                              .source = x,
                              .partial = d->partial,
                              .supply = d->supply[SVX_RED],
                              .mean = d->on_red,
                              .remnant = d->remnant};
    svx_balance_args balance = {.side = d->black,
                                .source = d->on_red,
                                .partial = d->partial + red_chunks,
                                .supply = d->supply[SVX_BLACK],
                                .own = x,
                                .residual = residual};
    memcpy(settle.held, d->held, sizeof d->held);
    memcpy(balance.held, d->held, sizeof d->held);

    svx_exchange_run(d->black_halo, sizeof(double), x);
    SVX_TWIN(d->ctx, svx_settle)(d->ctx, settle);
    svx_exchange_run(d->red_halo, sizeof(double), d->on_red);
    SVX_TWIN(d->ctx, svx_balance)(d->ctx, balance);
    if (d->remnant) {
        svx_exchange_run(d->red_halo, sizeof(float), d->remnant);
        SVX_LAUNCH_SWEEP(d->ctx, balance_remnants, .side = d->black, .source = d->remnant,
                         .residual = residual);
    }
    SVX_LAUNCH(d->ctx, add_partials, red_chunks + svx_gather_chunks(d->black.gather), d->sums,
               d->partial);
}

void svx_dissipation_apply(const svx_dissipation *d, double *direction, const double *residual,
                           double *product)
{
    svx_exchange_run(d->black_halo, sizeof(double), direction);
    SVX_LAUNCH_SWEEP(d->ctx, follow, .side = d->red, .source = direction, .mean = d->on_red,
                     .remnant = d->remnant);
    svx_exchange_run(d->red_halo, sizeof(double), d->on_red);
    SVX_LAUNCH_SWEEP(d->ctx, drain, .side = d->black, .source = d->on_red, .partial = d->partial,
                     .direction = direction, .residual = residual, .product = product);
    if (d->remnant) {
        svx_exchange_run(d->red_halo, sizeof(float), d->remnant);
        SVX_LAUNCH_SWEEP(d->ctx, drain_remnants, .side = d->black, .source = d->remnant,
                         .partial = d->partial, .direction = direction, .product = product);
    }
    SVX_LAUNCH(d->ctx, add_partials, svx_gather_chunks(d->black.gather), d->sums, d->partial);
}

void svx_dissipation_precondition(const svx_dissipation *d, double *residual, double *work)
{
    svx_exchange_run(d->black_halo, sizeof(double), residual);
    SVX_LAUNCH_SWEEP(d->ctx, spill, .side = d->red, .source = residual, .residual = d->on_red);
    svx_multigrid_correct(d->multigrid, d->on_red);
    svx_exchange_run(d->red_halo, sizeof(double), d->on_red);
    SVX_LAUNCH_SWEEP(d->ctx, postsmooth, .side = d->black, .source = d->on_red,
                     .partial = d->partial, .residual = residual, .work = work);
    SVX_LAUNCH(d->ctx, add_partials, svx_gather_chunks(d->black.gather), d->sums, d->partial);
}

svx_status svx_dissipation_create(svx_arena *arena, const svx_network *network,
                                  svx_level *multigrid, svx_dissipation *d)
{
    *d = (svx_dissipation){.ctx = arena->ctx,
                           .red = network->side[SVX_RED],
                           .black = network->side[SVX_BLACK],
                           .red_halo = &network->voxels[SVX_RED].halo,
                           .black_halo = &network->voxels[SVX_BLACK].halo,
                           .multigrid = multigrid};
    d->on_red = SVX_NEW(arena, double, svx_exchange_size(d->red_halo));
    if (d->red.form != SVX_PLAIN)
        d->remnant = SVX_NEW(arena, float, svx_exchange_size(d->red_halo));
    size_t chunks = svx_gather_chunks(d->red.gather) + svx_gather_chunks(d->black.gather);
    d->partial = SVX_NEW(arena, svx_sums, chunks);
    d->sums = SVX_NEW(arena, svx_sums, 1);
    SVX_TRY(arena->status);
    svx_fill(d->ctx, d->partial, 0, chunks * sizeof *d->partial);
    return SVX_OK;
}
