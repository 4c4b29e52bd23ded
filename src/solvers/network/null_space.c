#include "src/solvers/network/null_space.h"

#include <float.h>

#include "kernels/solvers/network/null_space_kernels.h"

/* A source counts as real once it is this many times its rounding error. */
#define CLEARANCE 100

static svx_clusters clusters_of(const svx_null_space *null_space)
{
    const svx_components *components = &null_space->components;
    return (svx_clusters){components->grid->voxels.view,
                          components->first,
                          components->root,
                          components->pieces,
                          components->voxels,
                          null_space->flags,
                          null_space->sizes};
}

static svx_status add_at_pins(const svx_null_space *null_space, const double *from, double *to,
                              svx_sums *counts)
{
    const svx_grid *grid = null_space->components.grid;
    SVX_SCRATCH(scratch, grid->ctx);
    svx_sums *sums = SVX_NEW(&scratch, svx_sums, 1);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(grid->ctx, add_at_pins, grid->halo.owned, sums, clusters_of(null_space), from, to);
    return svx_sums_over_ranks(grid->ctx, sums, counts);
}

svx_status svx_null_space_pin(svx_arena *arena, const svx_grid *grid, double *shift,
                              svx_null_space *out)
{
    svx_context *ctx = grid->ctx;
    SVX_TRY(svx_components_create(arena, grid, &out->components));
    size_t pieces = out->components.halo.owned;
    out->flags = SVX_NEW_ZEROS(arena, uint64_t, pieces);
    SVX_TRY(SVX_UPLOAD(arena, out->components.voxels, pieces, &out->sizes));
    SVX_TRY(svx_components_total(&out->components, SVX_SUM, out->sizes));
    SVX_LAUNCH(ctx, classify_clusters, grid->halo.owned, clusters_of(out), shift, SVX_LEAST_SHIFT);
    SVX_TRY(svx_components_total(&out->components, SVX_OR, out->flags));

    svx_sums counts;
    SVX_TRY(add_at_pins(out, NULL, shift, &counts));
    out->count = (int64_t)counts.of[0];
    SVX_REQUIRE(
        ctx, counts.of[1] == 0,
        "in %.0f clusters with no fixed value, b is not 0 but everywhere below %g times "
        "the largest a over a voxel's edge squared, which is too little to fix u; make it 0",
        counts.of[1], SVX_LEAST_SHIFT);
    if (out->count == 0) svx_arena_release(arena);
    return SVX_OK;
}

static svx_status sum_clusters(svx_arena *arena, const svx_null_space *null_space,
                               const double *values, svx_cluster_sums *out)
{
    const svx_components *components = &null_space->components;
    const svx_grid *grid = components->grid;
    svx_context *ctx = grid->ctx;
    size_t pieces = components->halo.owned;
    double peak = 0;
    SVX_TRY(svx_max_norm(ctx, grid->voxels.halo.owned, values, &peak));
    SVX_REQUIRE(ctx, isfinite(peak), "a source or value is not finite, or too large");
    *out = (svx_cluster_sums){fmax(peak * (0x1p-62 * (double)svx_grid_size(grid)), DBL_TRUE_MIN),
                              SVX_NEW_ZEROS(arena, uint64_t, pieces),
                              SVX_NEW_ZEROS(arena, uint64_t, pieces)};
    SVX_TRY(arena->status);
    SVX_LAUNCH(ctx, sum_singular, grid->halo.owned, clusters_of(null_space), values, *out);
    SVX_TRY(svx_components_total(components, SVX_SUM, out->values));
    return svx_components_total(components, SVX_SUM, out->magnitudes);
}

svx_status svx_null_space_add_means(const svx_null_space *null_space, const double *from,
                                    double factor, double *to)
{
    if (null_space->count == 0) return SVX_OK;
    const svx_grid *grid = null_space->components.grid;
    SVX_SCRATCH(scratch, grid->ctx);
    svx_cluster_sums totals;
    SVX_TRY(sum_clusters(&scratch, null_space, from, &totals));
    SVX_LAUNCH(grid->ctx, add_means, grid->halo.owned, clusters_of(null_space), totals, factor, to);
    return SVX_OK;
}

svx_status svx_null_space_check(const svx_null_space *null_space, svx_compatibility limits,
                                double *sources)
{
    if (null_space->count == 0) return SVX_OK;
    const svx_grid *grid = null_space->components.grid;
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t pieces = null_space->components.halo.owned;
    uint64_t *signals = SVX_NEW_ZEROS(&scratch, uint64_t, pieces);
    svx_sums *sums = SVX_NEW(&scratch, svx_sums, 1), unsolvable;
    SVX_TRY(scratch.status);
    svx_cluster_sums totals;
    SVX_TRY(sum_clusters(&scratch, null_space, sources, &totals));
    SVX_LAUNCH(ctx, find_signals, grid->halo.owned, clusters_of(null_space), totals, sources,
               limits.harmless, limits.noise_floor, CLEARANCE, signals);
    SVX_TRY(svx_components_total(&null_space->components, SVX_OR, signals));
    SVX_LAUNCH(ctx, drop_noise, grid->halo.owned, sums, clusters_of(null_space), totals, signals,
               limits.harmless, limits.most_noise, sources);
    SVX_TRY(svx_sums_over_ranks(ctx, sums, &unsolvable));
    SVX_REQUIRE(ctx, unsolvable.of[0] == 0,
                "there is no solution: f does not add up to 0 in %.0f of the clusters that have no "
                "fixed value and b = 0; fix a voxel in each, remove them, or take out f's mean",
                unsolvable.of[0]);
    return SVX_OK;
}

/* Solves with each pin at its present value, then restores the clusters' means. `shrinkage` is the
 * factor by which that lowered the max norm. */
static svx_status solve_and_recentre(const svx_null_space *null_space, svx_system *system,
                                     const double *source, double tolerance, double *values,
                                     svx_cg_result *out, double *shrinkage)
{
    const svx_grid *grid = null_space->components.grid;
    SVX_SCRATCH(scratch, grid->ctx);
    size_t voxels = grid->voxels.halo.owned;
    double *before = NULL, *pinned = NULL, peak_pinned = 0, peak = 0;
    svx_sums counts;
    SVX_TRY(SVX_UPLOAD(&scratch, values, voxels, &before));
    SVX_TRY(SVX_UPLOAD(&scratch, source, voxels, &pinned));
    SVX_TRY(add_at_pins(null_space, values, pinned, &counts));
    SVX_TRY(svx_system_solve(system, pinned, tolerance, 0, values, out));
    SVX_TRY(svx_max_norm(grid->ctx, voxels, values, &peak_pinned));
    SVX_TRY(svx_null_space_add_means(null_space, values, -1, values));
    SVX_TRY(svx_null_space_add_means(null_space, before, 1, values));
    SVX_TRY(svx_max_norm(grid->ctx, voxels, values, &peak));
    *shrinkage = peak > 0 ? peak_pinned / peak : 1;
    return SVX_OK;
}

svx_status svx_null_space_solve(const svx_null_space *null_space, svx_system *system,
                                double *source, double tolerance, double *values,
                                svx_cg_result *out)
{
    if (null_space->count == 0) return svx_system_solve(system, source, tolerance, 0, values, out);
    SVX_TRY(svx_null_space_add_means(null_space, source, -1, source));

    /* A pin far from its cluster's mean inflates the norm that the tolerance is relative to. */
    double shrinkage = 1;
    SVX_TRY(solve_and_recentre(null_space, system, source, tolerance, values, out, &shrinkage));
    if (out->last.errors.solution * shrinkage <= tolerance) return SVX_OK;
    int earlier = out->iterations;
    SVX_TRY(solve_and_recentre(null_space, system, source, tolerance, values, out, &shrinkage));
    out->iterations += earlier;
    return SVX_OK;
}
