/* The slices of an image and its fields that a report shows. */
#ifndef SVX_CLI_REPORT_PICTURES_H
#define SVX_CLI_REPORT_PICTURES_H

#include <sparvox/image.h>
#include <sparvox/property.h>

typedef struct cli_colour {
    uint8_t red, green, blue;
} cli_colour;

enum { CLI_SCALE_STOPS = 7 };
/* Evenly spaced, from low to high. */
extern const cli_colour cli_scalar_scale[CLI_SCALE_STOPS], cli_vector_scale[CLI_SCALE_STOPS];
extern const cli_colour cli_solid_colour, cli_isolated_colour;

/* Only rank 0 has pixels. */
typedef struct cli_pictures {
    svx_slice image[3];
    struct cli_field_pictures {
        int across; /* the axis that the slice cuts */
        svx_slice scalar, vector;
        double longest; /* the vector's length at the top of its scale */
    } along[3];
} cli_pictures;

/* Both are collective. The image comes first, and sets the sizes. */
svx_status cli_draw_image(cli_pictures *pictures, const svx_image *image,
                          const svx_selection *selection);
svx_status cli_draw_fields(cli_pictures *pictures, const svx_grid *grid, int axis,
                           const svx_property_extras *fields);
void cli_pictures_free(cli_pictures *pictures);

/* The axes that run down and along the rows of the slice across `axis`. */
static inline int cli_axis_down(int axis)
{
    return axis == SVX_Z ? SVX_Y : SVX_Z;
}

static inline int cli_axis_right(int axis)
{
    return axis == SVX_X ? SVX_Y : SVX_X;
}

#endif
