/* A number for each connected component. */
#include <float.h>
#include <inttypes.h>

#include "kernels/grid/components_kernels.h"
#include "src/containers/offsets.h"
#include "src/grid/components/components.h"
#include "src/grid/field/field.h"

static int64_t largest_label(svx_type type)
{
    if (type == SVX_U8) return UINT8_MAX;
    if (type == SVX_I32) return INT32_MAX;
    return INT64_C(1) << (type == SVX_F32 ? FLT_MANT_DIG : DBL_MANT_DIG);
}

static svx_status label_components(svx_field *field, int64_t *count)
{
    const svx_grid *grid = field->grid;
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_components all;
    SVX_TRY(svx_components_create(&scratch, grid, &all));
    size_t pieces = all.halo.owned, ours = 0;
    uint32_t *offsets = SVX_NEW(&scratch, uint32_t, pieces + 1);
    uint64_t *labels = SVX_NEW(&scratch, uint64_t, pieces);
    SVX_TRY(scratch.status);

    int64_t *firsts = NULL;
    SVX_LAUNCH(ctx, mark_first_pieces, pieces, all.voxels, offsets);
    SVX_TRY(svx_counts_to_offsets(ctx, pieces, offsets, &ours));
    SVX_TRY(svx_number_globally(&scratch, ours, &firsts));
    if (firsts[ctx->ranks] > largest_label(field->type))
        return svx_fail(ctx, SVX_ERR_LIMIT,
                        "the type of the field \"%s\" cannot tell %" PRId64 " components apart",
                        field->name, firsts[ctx->ranks]);
    SVX_LAUNCH(ctx, label_first_pieces, pieces, offsets, (uint64_t)firsts[ctx->rank] + 1, labels);
    SVX_TRY(svx_agree(ctx, svx_components_total(&all, SVX_OR, labels)));

    SVX_LAUNCH(ctx, write_labels, svx_grid_owned_words(grid), grid->voxels.view, all.first,
               all.root, all.pieces, labels, field->type, svx_field_overwrite(field));
    if (count) *count = firsts[ctx->ranks];
    return svx_synchronize(ctx);
}

svx_status svx_field_label_components(svx_field *field, int64_t *count)
{
    SVX_TRY(svx_field_enter(field, __func__));
    return svx_agree(field->grid->ctx, label_components(field, count));
}
