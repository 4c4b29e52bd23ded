/* The cylinder of a selection, as it lies in the rows of the crop. */
#include "io/image/selection.h"

#include <math.h>

svx_placed_cylinder svx_cylinder_place(const svx_image *image, const svx_selection *selection)
{
    const svx_cylinder *given = &selection->cylinder;
    svx_placed_cylinder placed = {.radius = 0};
    if (!given->is_given) return placed;
    svx_tiling tiling = svx_selection_tiling(image, selection);
    svx_domain domain = svx_image_domain(image, selection);
    double shorter = fmin(domain.spacing[svx_axis_across(given->axis, 0)],
                          domain.spacing[svx_axis_across(given->axis, 1)]);
    double largest_that_fits = INFINITY;
    for (int nth = 0; nth < 2; nth++) {
        int axis = svx_axis_across(given->axis, nth), stored = svx_stored_axis(image, axis);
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
