#include "io/image/cylinder.h"

#include <math.h>

/* Of the two axes across `axis`, in the order z, y, x. */
static int across(svx_axis axis, int nth)
{
    return nth + (nth >= (int)axis);
}

svx_status svx_cylinder_check(const svx_image *image, const svx_selection *selection)
{
    svx_context *ctx = image->memory.ctx;
    const svx_cylinder *cylinder = &selection->cylinder;
    if (!cylinder->is_given) return SVX_OK;
    SVX_REQUIRE(ctx, (unsigned)cylinder->axis <= SVX_X, "there is no axis %d", cylinder->axis);
    SVX_REQUIRE(ctx, cylinder->radius >= 0 && isfinite(cylinder->radius),
                "the radius of the cylinder must be positive and finite, not %g", cylinder->radius);
    for (int nth = 0; nth < 2 && cylinder->has_centre; nth++) {
        int axis = across(cylinder->axis, nth);
        double centre = cylinder->centre[nth], last = (double)image->header.shape[axis] - 1;
        SVX_REQUIRE(ctx, centre >= -0.5 && centre <= last + 0.5,
                    "the centre of the cylinder is at %c = %g, but the voxels of %s run from 0 to "
                    "%.0f there",
                    "zyx"[axis], centre, image -> path, last);
    }
    return SVX_OK;
}

svx_placed_cylinder svx_cylinder_place(const svx_image *image, const svx_selection *selection)
{
    const svx_cylinder *given = &selection->cylinder;
    svx_placed_cylinder placed = {.radius = 0};
    if (!given->is_given) return placed;
    svx_tiling tiling = svx_selection_tiling(image, selection);
    svx_domain domain = svx_image_domain(image, selection);
    double shorter =
        fmin(domain.spacing[across(given->axis, 0)], domain.spacing[across(given->axis, 1)]);
    double largest_that_fits = INFINITY;
    for (int nth = 0; nth < 2; nth++) {
        int axis = across(given->axis, nth), stored = svx_stored_axis(image, axis);
        double length = (double)tiling.shape[stored];
        double centre = given->has_centre ? given->centre[nth] - (double)tiling.crop.begin[stored]
                                          : (length - 1) / 2;
        placed.centre[stored] = centre;
        placed.edge[stored] = shorter > 0 ? domain.spacing[axis] / shorter : 1;
        largest_that_fits = fmin(largest_that_fits,
                                 placed.edge[stored] * fmin(centre + 0.5, length - 0.5 - centre));
    }
    placed.radius = given->radius > 0 ? given->radius : fmax(largest_that_fits, 0);
    return placed;
}

static double squared_offset(const svx_placed_cylinder *cylinder, int axis, int64_t place)
{
    double offset = ((double)place - cylinder->centre[axis]) * cylinder->edge[axis];
    return offset * offset;
}

bool svx_cylinder_holds(const svx_placed_cylinder *cylinder, int64_t z, int64_t y, int64_t x)
{
    return squared_offset(cylinder, SVX_Z, z) + squared_offset(cylinder, SVX_Y, y) +
               squared_offset(cylinder, SVX_X, x) <=
           cylinder->radius * cylinder->radius;
}

void svx_cylinder_cut_row(const svx_placed_cylinder *cylinder, int64_t z, int64_t y, size_t width,
                          size_t run[2])
{
    run[0] = 0;
    run[1] = width;
    while (run[0] < run[1] && !svx_cylinder_holds(cylinder, z, y, (int64_t)run[0])) run[0]++;
    while (run[0] < run[1] && !svx_cylinder_holds(cylinder, z, y, (int64_t)run[1] - 1)) run[1]--;
}
