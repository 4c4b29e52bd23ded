#include "io/image/selection.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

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

/* Files store edges with few digits, so equal ones may differ by this share. */
static const double ROUNDING_OF_EDGES = 1e-4;

/* Gives the edges of the image's voxels, or all 0 for cubes of edge 1. */
static svx_edges_source find_edges(const svx_image *image, const svx_selection *selection,
                                   double edges[3])
{
    const double *own = image->layout.calibration.spacing;
    memcpy(edges, selection->spacing, sizeof selection->spacing);
    if (edges[0] != 0 || edges[1] != 0 || edges[2] != 0) return SVX_EDGES_PLAIN;
    double shortest = INFINITY, longest = 0;
    bool lacks_one = false;
    for (int axis = 0; axis < 3; axis++) {
        if (own[axis] > 0) shortest = fmin(shortest, own[axis]);
        longest = fmax(longest, own[axis]);
        lacks_one |= own[axis] == 0 && image->header.shape[axis] > 1;
    }
    if (longest <= shortest * (1 + ROUNDING_OF_EDGES)) return SVX_EDGES_PLAIN;
    if (lacks_one) return SVX_EDGES_IN_DOUBT;
    for (int axis = 0; axis < 3; axis++) edges[axis] = own[axis] > 0 ? own[axis] / shortest : 1;
    return SVX_EDGES_FROM_FILE;
}

svx_scan_facts svx_selection_scan(const svx_image *image, const svx_selection *selection)
{
    svx_tiling tiling = svx_selection_tiling(image, selection);
    double edges[3];
    return (svx_scan_facts){tiling.mirror, tiling.refine, find_edges(image, selection, edges)};
}

svx_domain svx_image_domain(const svx_image *image, const svx_selection *selection)
{
    svx_tiling tiling = svx_selection_tiling(image, selection);
    double edges[3];
    find_edges(image, selection, edges);
    bool splits_cubes = tiling.refine > 1 && edges[0] == 0 && edges[1] == 0 && edges[2] == 0;
    svx_domain domain = {.is_unitless = selection->is_unitless || selection->spacing[SVX_Z] == 0};
    for (int axis = 0; axis < 3; axis++) {
        domain.shape[axis] = svx_tiling_edge(&tiling, svx_stored_axis(image, axis));
        domain.periodic[axis] = selection->periodic[axis];
        domain.spacing[axis] = (splits_cubes ? 1 : edges[axis]) / tiling.refine;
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

static svx_status check_range(const svx_image *image, const svx_selection *selection, size_t nth)
{
    svx_context *ctx = image->memory.ctx;
    svx_sample_type type = image->layout.type;
    svx_value_range values = svx_selection_range(selection, nth);
    bool is_phase = nth < selection->phases;
    const char *kind = is_phase ? "phase" : "outside";
    SVX_REQUIRE(ctx, !isnan(values.low) && !isnan(values.high),
                "the values of %s %zu cannot be NaN", kind,
                is_phase ? nth : nth - selection->phases);
    svx_words name = svx_range_in_words(type, values);
    SVX_REQUIRE(ctx, values.low <= values.high, "the %s %s is empty; put its lower end first", kind,
                name.text);
    SVX_REQUIRE(ctx,
                type.kind == SVX_FLOATING || type.bits < 64 ||
                    (values.low < 0x1p53 && values.high > -0x1p53),
                "the %s %s lies past 2^53, where the values of %s cannot be told apart; save it "
                "with smaller labels",
                kind, name.text, image->path);
    svx_value_range range = svx_samples_round(type, values);
    for (size_t phase = 0; phase < nth && phase < selection->phases; phase++) {
        svx_value_range other = svx_samples_round(type, selection->values[phase]);
        if (range.high < other.low || other.high < range.low) continue;
        return svx_fail(ctx, SVX_ERR_ARGUMENT,
                        is_phase ? "the phases %s and %s overlap; give each value to one phase only"
                                 : "the phase %s and the outside %s overlap; if they store the "
                                   "same value, tell them apart with `cylinder`",
                        svx_range_in_words(type, selection->values[phase]).text, name.text);
    }
    return SVX_OK;
}

static svx_status check_cylinder(const svx_image *image, const svx_selection *selection)
{
    svx_context *ctx = image->memory.ctx;
    const svx_cylinder *cylinder = &selection->cylinder;
    if (!cylinder->is_given) return SVX_OK;
    SVX_REQUIRE(ctx, (unsigned)cylinder->axis <= SVX_X, "there is no axis %d", cylinder->axis);
    SVX_REQUIRE(ctx, cylinder->radius >= 0 && isfinite(cylinder->radius),
                "the radius of the cylinder must be positive and finite, not %g", cylinder->radius);
    for (int nth = 0; nth < 2 && cylinder->has_centre; nth++) {
        int axis = svx_axis_across(cylinder->axis, nth);
        double centre = cylinder->centre[nth], last = (double)image->header.shape[axis] - 1;
        SVX_REQUIRE(ctx, centre >= -0.5 && centre <= last + 0.5,
                    "the centre of the cylinder is at %c = %g, but the voxels of %s run from 0 to "
                    "%.0f there",
                    "zyx"[axis], centre, image -> path, last);
    }
    return SVX_OK;
}

svx_status svx_selection_check(const svx_image *image, const svx_selection *selection)
{
    size_t ranges = svx_selection_ranges(selection);
    SVX_TRY(check_box(image, selection));
    SVX_REQUIRE(image->memory.ctx, ranges <= SVX_MAX_PHASES,
                "%zu phases%s are too many; the limit is %d", ranges,
                selection->outside_ranges ? " and outside values" : "", SVX_MAX_PHASES);
    for (size_t nth = 0; nth < ranges; nth++) SVX_TRY(check_range(image, selection, nth));
    return check_cylinder(image, selection);
}
