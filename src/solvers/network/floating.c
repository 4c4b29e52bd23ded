#include "src/solvers/network/floating.h"

#include <float.h>

#include "kernels/solvers/network/floating_kernels.h"

/* How many times its rounding a source must be to count as more than that. */
#define CLEARANCE 100

static svx_clusters clusters_of(const svx_floating *floating)
{
    const svx_components *components = &floating->components;
    return (svx_clusters){components->grid->voxels.view,
                          components->first,
                          components->root,
                          components->pieces,
                          components->voxels,
                          floating->holds,
                          floating->sizes};
}

static svx_status add_at_pins(const svx_floating *floating, const double *from, double *to,
                              svx_sums *counts)
{
    const svx_grid *grid = floating->components.grid;
    SVX_SCRATCH(scratch, grid->ctx);
    svx_sums *sums = SVX_NEW(&scratch, svx_sums, 1);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(grid->ctx, add_at_pins, grid->halo.owned, sums, clusters_of(floating), from, to);
    return svx_sums_over_ranks(grid->ctx, sums, counts);
}

static svx_status find_and_pin(svx_arena *arena, const svx_grid *grid, double *leak,
                               svx_floating *out)
{
    svx_context *ctx = grid->ctx;
    SVX_TRY(svx_components_create(arena, grid, &out->components));
    size_t pieces = out->components.halo.owned;
    out->holds = SVX_NEW(arena, uint64_t, pieces);
    SVX_TRY(SVX_UPLOAD(arena, out->components.voxels, pieces, &out->sizes));
    SVX_TRY(svx_components_total(&out->components, SVX_SUM, out->sizes));
    svx_fill(ctx, out->holds, 0, pieces * sizeof *out->holds);
    SVX_LAUNCH(ctx, find_holds, grid->halo.owned, clusters_of(out), leak, SVX_LEAST_ANCHOR);
    SVX_TRY(svx_components_total(&out->components, SVX_OR, out->holds));

    svx_sums counts;
    SVX_TRY(add_at_pins(out, NULL, leak, &counts));
    out->count = (int64_t)counts.of[0];
    SVX_REQUIRE(
        ctx, counts.of[1] == 0,
        "in %.0f clusters with no fixed value, b is not 0 but everywhere below %g times "
        "the largest a over a voxel's edge squared, which is too little to fix u; make it 0",
        counts.of[1], SVX_LEAST_ANCHOR);
    return SVX_OK;
}

svx_status svx_floating_pin(svx_arena *arena, const svx_grid *grid, double *leak, svx_floating *out)
{
    SVX_TRY(find_and_pin(arena, grid, leak, out));
    if (out->count == 0) svx_arena_release(arena);
    return SVX_OK;
}

static svx_status sum_clusters(svx_arena *arena, const svx_floating *floating, const double *values,
                               svx_cluster_sums *out)
{
    const svx_components *components = &floating->components;
    const svx_grid *grid = components->grid;
    svx_context *ctx = grid->ctx;
    size_t pieces = components->halo.owned;
    double peak = 0;
    SVX_TRY(svx_peak_of(ctx, grid->voxels.halo.owned, values, &peak));
    SVX_REQUIRE(ctx, isfinite(peak), "a source or value is not finite, or too large");
    *out = (svx_cluster_sums){fmax(peak * (0x1p-62 * (double)svx_grid_size(grid)), DBL_TRUE_MIN),
                              SVX_NEW(arena, uint64_t, pieces), SVX_NEW(arena, uint64_t, pieces)};
    SVX_TRY(arena->status);
    svx_fill(ctx, out->values, 0, pieces * sizeof(uint64_t));
    svx_fill(ctx, out->magnitudes, 0, pieces * sizeof(uint64_t));
    SVX_LAUNCH(ctx, sum_floating, grid->halo.owned, clusters_of(floating), values, *out);
    SVX_TRY(svx_components_total(components, SVX_SUM, out->values));
    return svx_components_total(components, SVX_SUM, out->magnitudes);
}

svx_status svx_floating_add_means(const svx_floating *floating, const double *from, double factor,
                                  double *to)
{
    if (floating->count == 0) return SVX_OK;
    const svx_grid *grid = floating->components.grid;
    SVX_SCRATCH(scratch, grid->ctx);
    svx_cluster_sums totals;
    SVX_TRY(sum_clusters(&scratch, floating, from, &totals));
    SVX_LAUNCH(grid->ctx, add_means, grid->halo.owned, clusters_of(floating), totals, factor, to);
    return SVX_OK;
}

svx_status svx_floating_screen(const svx_floating *floating, svx_leeway leeway, double *sources)
{
    if (floating->count == 0) return SVX_OK;
    const svx_grid *grid = floating->components.grid;
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t pieces = floating->components.halo.owned;
    uint64_t *signals = SVX_NEW(&scratch, uint64_t, pieces);
    svx_sums *sums = SVX_NEW(&scratch, svx_sums, 1), unsolvable;
    SVX_TRY(scratch.status);
    svx_cluster_sums totals;
    SVX_TRY(sum_clusters(&scratch, floating, sources, &totals));
    svx_fill(ctx, signals, 0, pieces * sizeof *signals);
    SVX_LAUNCH(ctx, find_signals, grid->halo.owned, clusters_of(floating), totals, sources,
               leeway.harmless, leeway.noise_floor, CLEARANCE, signals);
    SVX_TRY(svx_components_total(&floating->components, SVX_OR, signals));
    SVX_LAUNCH(ctx, drop_noise, grid->halo.owned, sums, clusters_of(floating), totals, signals,
               leeway.harmless, leeway.most_noise, sources);
    SVX_TRY(svx_sums_over_ranks(ctx, sums, &unsolvable));
    SVX_REQUIRE(ctx, unsolvable.of[0] == 0,
                "there is no solution: f does not add up to 0 in %.0f of the clusters that have no "
                "fixed value and b = 0; fix a voxel in each, remove them, or take out f's mean",
                unsolvable.of[0]);
    return SVX_OK;
}

/* Solves with the pins held where they are, then shifts the clusters back to their means. Gives the
 * factor by which that made the largest value smaller. */
static svx_status solve_and_shift(const svx_floating *floating, svx_system *system,
                                  const double *supply, double tolerance, double *values,
                                  svx_minimum *out, double *shrinkage)
{
    const svx_grid *grid = floating->components.grid;
    SVX_SCRATCH(scratch, grid->ctx);
    size_t voxels = grid->voxels.halo.owned;
    double *before = NULL, *pinned = NULL, peak_pinned = 0, peak = 0;
    svx_sums counts;
    SVX_TRY(SVX_UPLOAD(&scratch, values, voxels, &before));
    SVX_TRY(SVX_UPLOAD(&scratch, supply, voxels, &pinned));
    SVX_TRY(add_at_pins(floating, values, pinned, &counts));
    SVX_TRY(svx_system_solve(system, pinned, tolerance, values, out));
    SVX_TRY(svx_peak_of(grid->ctx, voxels, values, &peak_pinned));
    SVX_TRY(svx_floating_add_means(floating, values, -1, values));
    SVX_TRY(svx_floating_add_means(floating, before, 1, values));
    SVX_TRY(svx_peak_of(grid->ctx, voxels, values, &peak));
    *shrinkage = peak > 0 ? peak_pinned / peak : 1;
    return SVX_OK;
}

svx_status svx_floating_solve(const svx_floating *floating, svx_system *system, double *supply,
                              double tolerance, double *values, svx_minimum *out)
{
    if (floating->count == 0) return svx_system_solve(system, supply, tolerance, values, out);
    SVX_TRY(svx_floating_add_means(floating, supply, -1, supply));

    /* A pin that starts far from its cluster's mean inflates what the error is relative to. */
    double shrinkage = 1;
    SVX_TRY(solve_and_shift(floating, system, supply, tolerance, values, out, &shrinkage));
    if (out->last.errors.solution * shrinkage <= tolerance) return SVX_OK;
    int earlier = out->iterations;
    SVX_TRY(solve_and_shift(floating, system, supply, tolerance, values, out, &shrinkage));
    out->iterations += earlier;
    return SVX_OK;
}
