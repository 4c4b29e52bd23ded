#include "io/selection.h"

#include <inttypes.h>
#include <math.h>

#include "io/survey.h"
#include "mpi/collective.h"

svx_tiling svx_selection_tiling(const svx_image *image, const svx_selection *selection)
{
    svx_tiling tiling = {.mirror = selection->mirror ? selection->mirror : 1,
                         .refine = selection->refine ? selection->refine : 1};
    for (int axis = 0; axis < 3; axis++) {
        int stored = svx_stored_axis(image, axis);
        int64_t end = selection->end[axis] ? selection->end[axis] : image->header.shape[axis];
        tiling.crop.begin[stored] = selection->begin[axis];
        tiling.crop.end[stored] = end;
        tiling.shape[stored] = (int64_t)((uint64_t)end - (uint64_t)selection->begin[axis]);
    }
    return tiling;
}

svx_domain svx_selection_domain(const svx_image *image, const svx_selection *selection)
{
    svx_tiling tiling = svx_selection_tiling(image, selection);
    const double *given = selection->spacing;
    bool splits_cubes = tiling.refine > 1 && given[0] == 0 && given[1] == 0 && given[2] == 0;
    svx_domain domain = {.is_unitless = selection->is_unitless || selection->spacing[SVX_Z] == 0};
    for (int axis = 0; axis < 3; axis++) {
        domain.shape[axis] = svx_tiling_edge(&tiling, svx_stored_axis(image, axis));
        domain.periodic[axis] = selection->periodic[axis];
        domain.spacing[axis] = (splits_cubes ? 1 : given[axis]) / tiling.refine;
    }
    return domain;
}

static svx_status check_box(const svx_image *image, const svx_selection *selection)
{
    svx_context *ctx = image->memory.ctx;
    const int64_t *shape = image->header.shape;
    svx_tiling tiling = svx_selection_tiling(image, selection);
    SVX_REQUIRE(ctx, tiling.mirror >= 1 && tiling.mirror <= SVX_MAX_MIRROR,
                "a mirror makes 1 to %d copies, not %d", SVX_MAX_MIRROR, tiling.mirror);
    SVX_REQUIRE(ctx, tiling.refine >= 1 && tiling.refine <= SVX_MAX_REFINE,
                "refining splits a voxel's edge into 1 to %d parts, not %d", SVX_MAX_REFINE,
                tiling.refine);
    for (int axis = 0; axis < 3; axis++) {
        int stored = svx_stored_axis(image, axis);
        char name = "zyx"[axis];
        int64_t begin = tiling.crop.begin[stored], end = tiling.crop.end[stored];
        SVX_REQUIRE(ctx, 0 <= begin && begin < end && end <= shape[axis],
                    "the crop %" PRId64 ":%" PRId64 " along %c is empty or leaves %s, which is "
                    "%" PRId64 " x %" PRId64 " x %" PRId64 " (z, y, x); stay within 0:%" PRId64,
                    begin, end, name, image->path, shape[0], shape[1], shape[2], shape[axis]);
        if (svx_tiling_edge(&tiling, stored) > SVX_MAX_EDGE)
            return svx_fail(ctx, SVX_ERR_LIMIT,
                            "mirrored and refined, %s is %" PRId64 " voxels along %c; the limit "
                            "is %d",
                            image->path, svx_tiling_edge(&tiling, stored), name, SVX_MAX_EDGE);
    }
    if (tiling.shape[0] * tiling.shape[1] * tiling.shape[2] <=
        INT64_MAX / svx_tiling_copies(&tiling))
        return SVX_OK;
    return svx_fail(ctx, SVX_ERR_LIMIT, "mirrored and refined, %s has 2^63 voxels or more",
                    image->path);
}

static svx_status check_phases(const svx_image *image, const svx_selection *selection)
{
    svx_context *ctx = image->memory.ctx;
    svx_sample_type type = image->layout.type;
    const svx_value_range *values = selection->values;
    SVX_REQUIRE(ctx, selection->phases <= SVX_MAX_PHASES,
                "%zu phases are too many; the limit is %d", selection->phases, SVX_MAX_PHASES);
    for (size_t i = 0; i < selection->phases; i++) {
        SVX_REQUIRE(ctx, !isnan(values[i].low) && !isnan(values[i].high),
                    "the values of phase %zu cannot be NaN", i);
        SVX_REQUIRE(ctx, values[i].low <= values[i].high,
                    "the phase %s is empty; put its lower end first",
                    svx_range_in_words(type, values[i]).text);
        SVX_REQUIRE(ctx,
                    type.kind == SVX_FLOATING || type.bits < 64 ||
                        (values[i].low < 0x1p53 && values[i].high > -0x1p53),
                    "the phase %s lies past 2^53, where the values of %s cannot be told apart; "
                    "save it with smaller labels",
                    svx_range_in_words(type, values[i]).text, image->path);
        svx_value_range range = svx_samples_round(type, values[i]);
        for (size_t j = 0; j < i; j++) {
            svx_value_range other = svx_samples_round(type, values[j]);
            SVX_REQUIRE(ctx, range.high < other.low || other.high < range.low,
                        "the phases %s and %s overlap; give each value to one phase only",
                        svx_range_in_words(type, values[j]).text,
                        svx_range_in_words(type, values[i]).text);
        }
    }
    return SVX_OK;
}

svx_status svx_selection_check(const svx_image *image, const svx_selection *selection)
{
    SVX_TRY(check_box(image, selection));
    return check_phases(image, selection);
}

static svx_status check(const svx_image *image, const svx_selection *selection)
{
    SVX_TRY(svx_selection_check(image, selection));
    if (selection->phases > 0) return SVX_OK;
    uint8_t has_phase[SVX_MAX_PHASES];
    svx_words values;
    SVX_TRY(svx_image_survey(image, selection, has_phase, &values));
    return svx_fail(image->memory.ctx, SVX_ERR_ARGUMENT,
                    "no phase is chosen, and %s holds %s; say which conduct with `phases`",
                    image->path, values.text);
}

svx_status svx_image_check(const svx_image *image, const svx_selection *selection)
{
    return svx_agree(image->memory.ctx, check(image, selection));
}
