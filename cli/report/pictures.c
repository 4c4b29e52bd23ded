#include "cli/report/pictures.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_PIXELS = 512, MOST_BYTES = MOST_PIXELS * MOST_PIXELS * sizeof(cli_colour) };

/* Both grow steadily lighter, so they survive grey print and colour blindness. */
const cli_colour cli_scalar_scale[] = {{62, 10, 88},   {66, 60, 134},  {48, 106, 144},
                                       {32, 146, 140}, {58, 184, 120}, {146, 214, 66},
                                       {250, 230, 40}};
const cli_colour cli_vector_scale[] = {{6, 4, 20},     {52, 14, 96},   {122, 30, 110},
                                       {188, 56, 84},  {236, 106, 38}, {250, 182, 32},
                                       {252, 250, 170}};
const cli_colour cli_solid_colour = {226, 228, 232}, cli_isolated_colour = {140, 144, 152};

svx_status cli_draw_image(cli_pictures *pictures, const svx_image *image,
                          const svx_selection *selection)
{
    for (int axis = 0; axis < 3; axis++) pictures->image[axis].pixels = malloc(MOST_BYTES);
    return svx_image_draw_slices(image, selection, MOST_PIXELS, pictures->image);
}

static uint8_t blend(uint8_t low, uint8_t high, double share)
{
    return (uint8_t)lround(low + share * (high - low));
}

static cli_colour shade(const cli_colour *scale, double share)
{
    double place = fmin(fmax(share, 0), 1) * (CLI_SCALE_STOPS - 1);
    int stop = (int)fmin(place, CLI_SCALE_STOPS - 2);
    cli_colour low = scale[stop], high = scale[stop + 1];
    return (cli_colour){blend(low.red, high.red, place - stop),
                        blend(low.green, high.green, place - stop),
                        blend(low.blue, high.blue, place - stop)};
}

/* The larger of the two slices in which `axis` lies. */
static int choose_slice(const int64_t shape[3], int axis)
{
    int first = (axis + 1) % 3, second = (axis + 2) % 3;
    return shape[second] >= shape[first] ? first : second;
}

/* The voxel under the middle of each pixel. */
static void place_pixels(const int64_t shape[3], int across, svx_slice slice, svx_point *points)
{
    int down = cli_axis_down(across), right = cli_axis_right(across);
    int64_t at[3], height = (int64_t)slice.height, width = (int64_t)slice.width;
    at[across] = shape[across] / 2;
    for (int64_t pixel = 0; pixel < height * width; pixel++) {
        at[down] = (2 * (pixel / width) + 1) * shape[down] / (2 * height);
        at[right] = (2 * (pixel % width) + 1) * shape[right] / (2 * width);
        points[pixel] = (svx_point){(int32_t)at[SVX_Z], (int32_t)at[SVX_Y], (int32_t)at[SVX_X]};
    }
}

static int compare(const void *left, const void *right)
{
    float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

/* The 99th percentile. A few throats carry far more than the rest, which would all look dark if the
 * scale went up to the maximum. */
static double nearly_longest(size_t count, const float *lengths, float *scratch)
{
    size_t moving = 0;
    for (size_t i = 0; i < count; i++)
        if (lengths[i] > 0) scratch[moving++] = lengths[i];
    qsort(scratch, moving, sizeof *scratch, compare);
    return moving > 0 ? scratch[moving * 99 / 100] : 0;
}

/* `values` are the scalar's, then those of each part of the vector. */
static void paint(struct cli_field_pictures *out, size_t count, float *values)
{
    float *lengths = values + count;
    for (size_t i = 0; i < count; i++)
        lengths[i] = hypotf(lengths[i], hypotf(values[2 * count + i], values[3 * count + i]));
    out->longest = nearly_longest(count, lengths, values + 2 * count);
    cli_colour *scalar = (cli_colour *)out->scalar.pixels,
               *vector = (cli_colour *)out->vector.pixels;
    for (size_t i = 0; i < count; i++) {
        bool is_solid = isnan(lengths[i]), has_value = !isnan(values[i]);
        scalar[i] = vector[i] = is_solid ? cli_solid_colour : cli_isolated_colour;
        if (has_value) scalar[i] = shade(cli_scalar_scale, values[i]);
        if (has_value) vector[i] = shade(cli_vector_scale, lengths[i] / out->longest);
    }
}

svx_status cli_draw_fields(cli_pictures *pictures, const svx_grid *grid, int axis,
                           const svx_property_extras *fields)
{
    const int64_t *shape = svx_grid_domain(grid)->shape;
    struct cli_field_pictures *out = &pictures->along[axis];
    out->across = choose_slice(shape, axis);
    svx_slice size = pictures->image[out->across];
    size_t count = size.height * size.width;
    svx_point *points = malloc((count + 1) * sizeof *points);
    float *values = malloc((count + 1) * 4 * sizeof *values);
    out->scalar.pixels = malloc(MOST_BYTES);
    out->vector.pixels = malloc(MOST_BYTES);
    if (!points || !values || !out->scalar.pixels || !out->vector.pixels) count = 0;
    if (count > 0) place_pixels(shape, out->across, size, points);

    svx_status status = svx_field_get(fields->scalar, count, points, values);
    for (size_t part = 0; part < 3 && status == SVX_OK; part++)
        status = svx_field_get(fields->vector[part], count, points,
                               values ? values + (part + 1) * count : NULL);
    if (status == SVX_OK && count > 0) {
        out->scalar.height = out->vector.height = size.height;
        out->scalar.width = out->vector.width = size.width;
        paint(out, count, values);
    }
    free(points);
    free(values);
    return status;
}

void cli_pictures_free(cli_pictures *pictures)
{
    for (int axis = 0; axis < 3; axis++) {
        free(pictures->image[axis].pixels);
        free(pictures->along[axis].scalar.pixels);
        free(pictures->along[axis].vector.pixels);
    }
}
