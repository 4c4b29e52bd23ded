/* Users' lists of coordinates, which lie in host memory. */
#include <inttypes.h>

#include "kernels/grid/points_kernels.h"
#include "src/grid/field/field.h"

/* Sorting takes some 80 bytes a point, so long lists go in parts. */
enum { BATCH_POINTS = 1 << 22 };

svx_status svx_points_bring_inside(svx_context *ctx, const svx_domain *domain, size_t n,
                                   const svx_point *points, svx_point *inside)
{
    SVX_REQUIRE(ctx, points || n == 0, "the points are NULL");
    for (size_t i = 0; i < n; i++) {
        int64_t at[] = {points[i].z, points[i].y, points[i].x};
        for (int axis = 0; axis < 3; axis++) {
            int64_t edge = domain->shape[axis];
            SVX_REQUIRE(ctx, svx_bring_inside(edge, domain->periodic[axis], &at[axis]),
                        "the point (%" PRId32 ", %" PRId32 ", %" PRId32
                        ") of rank %d is outside the domain, where %c runs from %d to %" PRId64,
                        points[i].z, points[i].y, points[i].x, ctx->rank, "zyx"[axis],
                        edge ? 0 : -SVX_MAX_EDGE, (edge ? edge : SVX_MAX_EDGE) - 1);
        }
        inside[i] = (svx_point){(int32_t)at[0], (int32_t)at[1], (int32_t)at[2]};
    }
    return SVX_OK;
}

static svx_status add_batch(svx_context *ctx, svx_accumulator **accumulator, size_t n,
                            const svx_point *inside)
{
    SVX_SCRATCH(scratch, ctx);
    SVX_ON_RETURN(svx_accumulator_release) svx_sparse_vector *distinct = NULL;
    svx_point *points = NULL;
    uint64_t *keys = SVX_NEW(&scratch, uint64_t, n);
    SVX_TRY(SVX_UPLOAD(&scratch, inside, n, &points));
    SVX_LAUNCH(ctx, key_points, n, points, keys);
    SVX_TRY(svx_sparse_vector_create(ctx, 0, NULL, &distinct));
    SVX_TRY(svx_sparse_vector_insert(distinct, n, keys, NULL));
    SVX_TRY(svx_sparse_vector_flush(distinct));

    size_t count = svx_sparse_vector_size(distinct), words = count * SVX_BLOCK_WORDS;
    uint64_t *masks = SVX_NEW_ZEROS(&scratch, uint64_t, words);
    SVX_TRY(scratch.status);
    svx_block_set blocks = {count, 1, svx_sparse_vector_keys(distinct), masks};
    SVX_LAUNCH(ctx, mark_points, n, points, count, blocks.keys, masks);
    return svx_accumulator_add(ctx, accumulator, blocks);
}

svx_status svx_accumulator_add_points(svx_context *ctx, svx_accumulator **accumulator,
                                      const svx_domain *domain, size_t n, const svx_point *points)
{
    if (n == 0) return SVX_OK;
    SVX_SCRATCH(scratch, ctx);
    svx_point *inside = SVX_NEW_HOST(&scratch, svx_point, svx_min_size(n, BATCH_POINTS));
    SVX_TRY(scratch.status);
    for (size_t first = 0; first < n; first += BATCH_POINTS) {
        size_t count = svx_min_size(n - first, BATCH_POINTS);
        svx_block_set merged;
        SVX_TRY(svx_points_bring_inside(ctx, domain, count, points + first, inside));
        SVX_TRY(add_batch(ctx, accumulator, count, inside));
        SVX_TRY(svx_accumulator_sort(*accumulator, &merged));
    }
    return SVX_OK;
}

svx_status svx_grid_points(const svx_grid *grid, size_t n, svx_point *points)
{
    svx_context *ctx = grid->ctx;
    size_t voxels = svx_exchange_size(&grid->voxels.halo);
    SVX_REQUIRE(ctx, n <= voxels, "rank %d has %zu voxels and ghosts, not %zu", ctx->rank, voxels,
                n);
    SVX_REQUIRE(ctx, points || n == 0, "the array for %zu points is NULL", n);
    SVX_SCRATCH(scratch, ctx);
    svx_point *listed = SVX_NEW(&scratch, svx_point, n);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, list_points, svx_exchange_size(&grid->halo) * SVX_BLOCK_WORDS, grid->blocks,
               grid->voxels.view, n, listed);
    return svx_copy(ctx, points, listed, n * sizeof *points);
}
