/* Sums over the voxels of each label, with the same bits however the voxels are spread. */
#include "kernels/grid/field/label_sums_kernels.h"
#include "mpi/totals.h"
#include "src/grid/field/field.h"

enum { MOST_LABELS = 1 << 26, MOST_COPIES = 256, COPIED_LABELS = 1 << 16 };

static svx_status check(const svx_field *labels, const svx_field *terms, size_t count,
                        const double *sums)
{
    svx_context *ctx = labels->grid->ctx;
    SVX_TRY(svx_field_require_plain(labels));
    SVX_TRY(svx_field_require_plain(terms));
    SVX_REQUIRE(ctx, !terms || terms->grid == labels->grid,
                "the labels \"%s\" and the terms \"%s\" belong to different grids", labels->name,
                terms->name);
    SVX_REQUIRE(ctx, sums && count >= 1 && count <= MOST_LABELS,
                "there must be room for the sums of 1 to 2^26 labels");
    uint64_t identity =
        svx_field_identity(labels, terms ? svx_field_identity(terms, count) : count);
    return svx_require_same(ctx, (int64_t)identity,
                            "the ranks differ in the labels, the terms or their count");
}

/* Leaves the marks of all ranks in both memories. */
static svx_status agree_on_marks(svx_arena *arena, const char *name, svx_labelled in,
                                 svx_label_marks **marks, svx_label_marks **on_host)
{
    svx_context *ctx = arena->ctx;
    uint32_t *any_is_bad = SVX_NEW_ZEROS(arena, uint32_t, 1), is_bad = 0;
    *marks = SVX_NEW_ZEROS(arena, svx_label_marks, in.count);
    SVX_TRY(arena->status);
    SVX_LAUNCH(ctx, mark_labels, in.voxels, in, *marks, any_is_bad);
    SVX_TRY(svx_copy(ctx, &is_bad, any_is_bad, sizeof is_bad));
    SVX_REQUIRE(ctx, !is_bad, "the labels \"%s\" must be whole numbers below %zu", name, in.count);
    size_t bytes = in.count * sizeof **marks;
    SVX_TRY(SVX_DOWNLOAD(arena, *marks, in.count, on_host));
    SVX_TRY(svx_all_reduce(ctx, SVX_MAX, SVX_U32, bytes / sizeof(uint32_t), *on_host));
    return svx_copy(ctx, *marks, *on_host, bytes);
}

static svx_status sum_by_label(const svx_field *labels, const svx_field *terms, size_t count,
                               double *sums)
{
    svx_context *ctx = labels->grid->ctx;
    SVX_TRY(check(labels, terms, count, sums));
    SVX_SCRATCH(scratch, ctx);
    svx_labelled in = {svx_grid_owned(labels->grid),  count,          labels->type,
                       terms ? terms->type : SVX_F64, labels->values, terms ? terms->values : NULL};
    svx_label_marks *marks = NULL, *agreed = NULL;
    SVX_TRY(agree_on_marks(&scratch, labels->name, in, &marks, &agreed));

    size_t copies = svx_min_size(svx_divide_up(COPIED_LABELS, count), MOST_COPIES);
    size_t size = count * SVX_DIGITS;
    uint64_t *digits = SVX_NEW_ZEROS(&scratch, uint64_t, copies * size);
    int64_t *totals = NULL;
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, add_by_label, svx_divide_up(in.voxels, SVX_LABEL_RUN), in, marks, copies,
               digits);
    SVX_LAUNCH(ctx, fold_copies, size, copies, size, digits);
    SVX_TRY(SVX_DOWNLOAD(&scratch, digits, size, &totals));
    /* A digit is below 2^26, so those of 2^37 voxels fit. */
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_I64, size, totals));
    for (size_t label = 0; label < count; label++)
        sums[label] = svx_sum_of_digits(totals + label * SVX_DIGITS, agreed[label].exponent,
                                        agreed[label].infinite[0], agreed[label].infinite[1]);
    return SVX_OK;
}

svx_status svx_field_sum_by_label(const svx_field *labels, const svx_field *terms, size_t count,
                                  double *sums)
{
    if (!labels) return SVX_ERR_ARGUMENT;
    return svx_agree(labels->grid->ctx, sum_by_label(labels, terms, count, sums));
}
