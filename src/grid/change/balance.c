/* Measuring the ranks' loads, and choosing new splitters to even them out. */
#include <math.h>

#include <sparvox/detail/bits.h>

#include "kernels/grid/field/field_kernels.h"
#include "kernels/grid/grid_kernels.h"
#include "mpi/migration.h"
#include "mpi/partition.h"
#include "src/containers/offsets.h"
#include "src/grid/change/change.h"

static svx_status weigh_by_field(const svx_grid *grid, const svx_field *field, int64_t *weights)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t owned = grid->halo.owned;
    double *sums = SVX_NEW(&scratch, double, owned);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, add_weights, owned, grid->voxels.view.offsets, field->type, field->values,
               sums);

    /* The bits of doubles that are not negative are in their order, with NaN at the top. */
    uint64_t bits = 0;
    SVX_TRY(svx_reduce_words(ctx, SVX_MAX, owned, sums, &bits));
    SVX_TRY(svx_all_reduce(ctx, SVX_MAX, SVX_U64, 1, &bits));
    double most = svx_double_of(bits);
    SVX_REQUIRE(ctx, isfinite(most),
                "the weights in the field \"%s\" must be finite and not negative", field->name);
    SVX_LAUNCH(ctx, round_weights, owned, sums, most, weights);
    return SVX_OK;
}

/* With a `field`, it leaves the owned blocks' `weights` in back-end memory. */
static svx_status measure(svx_arena *arena, const svx_grid *grid, const svx_field *field,
                          int64_t **weights, double *imbalance)
{
    svx_context *ctx = grid->ctx;
    SVX_REQUIRE(ctx, !field || field->grid == grid, "the weights \"%s\" belong to another grid",
                field->name);
    SVX_TRY(svx_field_require_plain(field));
    SVX_TRY(svx_require_same(ctx, field ? (int64_t)svx_field_identity(field, 0) : 0,
                             "the ranks differ in the field of weights"));
    uint64_t load = svx_grid_owned(grid);
    if (field) {
        *weights = SVX_NEW(arena, int64_t, grid->halo.owned);
        SVX_TRY(arena->status);
        SVX_TRY(weigh_by_field(grid, field, *weights));
        SVX_TRY(svx_reduce_words(ctx, SVX_SUM, grid->halo.owned, *weights, &load));
    }
    uint64_t total = load;
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_U64, 1, &total));
    SVX_TRY(svx_all_reduce(ctx, SVX_MAX, SVX_U64, 1, &load));
    *imbalance = total > 0 ? (double)load * ctx->ranks / (double)total : 1;
    return SVX_OK;
}

svx_status svx_grid_imbalance(const svx_grid *grid, const svx_field *weights, double *imbalance)
{
    SVX_SCRATCH(scratch, grid->ctx);
    int64_t *of_block = NULL;
    return svx_agree(grid->ctx, measure(&scratch, grid, weights, &of_block, imbalance));
}

/* The voxels that go to one rank are contiguous in every field. `bounds` come as block indices, and
 * are turned into voxel indices. */
static svx_status plan_migration(svx_arena *arena, const svx_grid *grid, int64_t *bounds,
                                 svx_migration *out)
{
    svx_context *ctx = grid->ctx;
    uint32_t voxel = 0;
    for (int64_t rank = 0, block = 0; rank <= ctx->ranks; rank++) {
        if (bounds[rank] != block)
            SVX_TRY(svx_copy(ctx, &voxel,
                             grid->voxels.view.offsets + bounds[rank] * SVX_BLOCK_WORDS,
                             sizeof voxel));
        block = bounds[rank], bounds[rank] = voxel;
    }
    return svx_migration_plan(arena, bounds, sizeof(double), out);
}

static void migrate_field(const void *how, const svx_field *field, void *to)
{
    svx_migration_run(how, svx_type_bytes(field->type), field->values, to);
}

static svx_status move_to_owners(svx_grid *grid, svx_grid *draft)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_block_set blocks = svx_grid_owned_blocks(grid);
    int64_t *bounds = NULL;
    SVX_TRY(svx_partition_bounds(&scratch, draft->splitters, blocks.count, blocks.keys, &bounds));
    uint8_t any_leave = bounds[ctx->rank + 1] - bounds[ctx->rank] < (int64_t)blocks.count;
    SVX_TRY(svx_all_reduce(ctx, SVX_MAX, SVX_U8, 1, &any_leave));
    if (!any_leave) return SVX_OK;

    svx_migration migration;
    SVX_TRY(svx_block_set_send(&scratch, draft->splitters, blocks, &blocks));
    SVX_TRY(svx_accumulator_add(ctx, &draft->store, blocks));
    SVX_TRY(svx_grid_link(draft));
    SVX_TRY(plan_migration(&scratch, grid, bounds, &migration));
    return svx_grid_replace(grid, draft, migrate_field, &migration);
}

static svx_status rebalance(svx_grid *grid, const svx_field *field, double threshold)
{
    svx_context *ctx = grid->ctx;
    SVX_REQUIRE(ctx, threshold >= 1 && isfinite(threshold),
                "the threshold is the largest load over the mean, so finite and at least 1, not %g",
                threshold);
    int64_t *weights = NULL;
    SVX_TRY(svx_require_same(ctx, (int64_t)svx_bits_of(threshold),
                             "the ranks differ in the threshold"));
    SVX_SCRATCH(scratch, ctx);
    double imbalance = 1;
    SVX_TRY(measure(&scratch, grid, field, &weights, &imbalance));
    if (imbalance <= threshold) return SVX_OK;

    size_t owned = grid->halo.owned;
    if (!field) {
        weights = SVX_NEW(&scratch, int64_t, owned);
        SVX_TRY(scratch.status);
        SVX_LAUNCH(ctx, weigh_blocks, owned, grid->voxels.view.masks, 1, weights);
    }
    SVX_ON_RETURN(svx_grid_release_topology) svx_grid draft = svx_grid_draft(grid);
    draft.scan = grid->scan;
    draft.splitters = SVX_NEW_HOST(&draft.memory, int64_t, (size_t)ctx->ranks + 1);
    SVX_TRY(draft.memory.status);
    SVX_TRY(svx_grid_choose_splitters(ctx, owned, grid->blocks.keys, weights, draft.splitters));
    return move_to_owners(grid, &draft);
}

svx_status svx_grid_rebalance(svx_grid *grid, const svx_field *weights, double threshold)
{
    return svx_agree(grid->ctx, rebalance(grid, weights, threshold));
}
