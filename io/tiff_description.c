#include "io/tiff_description.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/units.h"

static const char shape_key[] = "\"shape\": [";

typedef enum writer { UNKNOWN, IMAGEJ, OME, TIFFFILE } writer;

static writer read_description(TIFF *tiff, const char **text)
{
    *text = "";
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, text);
    if (strncmp(*text, "ImageJ=", 7) == 0 || strncmp(*text, "SCIFIO=", 7) == 0) return IMAGEJ;
    if (strstr(*text, "<OME")) return OME;
    return **text == '{' && strstr(*text, shape_key) ? TIFFFILE : UNKNOWN;
}

/* What follows the key, which must itself follow white space: SizeZ is not PhysicalSizeZ. */
static const char *text_after(const char *text, const char *key)
{
    for (const char *found = strstr(text, key); found; found = strstr(found + 1, key))
        if (found > text && (isspace((unsigned char)found[-1]) || found[-1] == '{'))
            return found + strlen(key);
    return NULL;
}

static double number_after(const char *text, const char *key, double otherwise)
{
    const char *found = text_after(text, key);
    return found ? strtod(found, NULL) : otherwise;
}

static double count_after(const char *text, const char *key)
{
    return fmax(floor(number_after(text, key, 1)), 1);
}

/* Programs that were not told the axes label a plain stack's slices as frames or even as channels,
 * so a lone axis is taken for z, unless it is as short as real channels are. */
static svx_tiff_claim claim_axes(double channels, double slices, double frames, bool alternate)
{
    bool are_slices = slices * frames == 1 && channels > SVX_MOST_CHANNELS;
    return (svx_tiff_claim){channels * slices * frames, are_slices ? 1 : channels, alternate,
                            .has_more_axes = slices > 1 && frames > 1};
}

static svx_tiff_claim imagej_claim(const char *text)
{
    svx_tiff_claim claim = claim_axes(count_after(text, "channels="), count_after(text, "slices="),
                                      count_after(text, "frames="), true);
    if (text_after(text, "images=")) claim.images = count_after(text, "images=");
    claim.may_be_packed = true;
    return claim;
}

static svx_tiff_claim ome_claim(const char *text, svx_tiff_page page)
{
    double slices = count_after(text, "SizeZ=\""), frames = count_after(text, "SizeT=\"");
    const char *order = text_after(text, "DimensionOrder=\"");
    bool alternate = !order || strcspn(order, "C") < strcspn(order, slices > 1 ? "Z" : "T");
    return claim_axes(ceil(count_after(text, "SizeC=\"") / page.samples), slices, frames,
                      alternate);
}

/* The text is like {"shape": [100, 2, 50, 60], "axes": "ZCYX"}, mostly without the axes. */
static svx_tiff_claim tifffile_claim(const char *text, svx_tiff_page page)
{
    double extents[SVX_MOST_AXES] = {0};
    int rank = 0;
    char *end = strchr(strstr(text, shape_key), '[');
    do extents[rank++] = (double)strtoll(end + 1, &end, 10);
    while (*end == ',' && rank < SVX_MOST_AXES);
    const char *names = text_after(text, "\"axes\": \"");
    if (names && strcspn(names, "\"") != (size_t)rank) names = NULL;

    /* The page's own axes come last. */
    if (rank > 2 && extents[rank - 1] == page.samples &&
        (page.samples > 1 ? !page.is_planar : rank > 3))
        rank--;
    bool is_reshaped = rank < 2 || extents[rank - 2] != (double)page.height ||
                       extents[rank - 1] != (double)page.width;
    rank -= 2 + page.is_planar + (page.depth > 1);

    int long_axes[SVX_MOST_AXES], count = 0, channel_axis = -1, short_axes = 0;
    double images = 1;
    for (int axis = 0; axis < rank; axis++) {
        images *= extents[axis];
        if (extents[axis] > 1) long_axes[count++] = axis;
    }
    for (int i = 0; i < count; i++) {
        int axis = long_axes[i];
        if (names ? names[axis] != 'C' : count == 1 || extents[axis] > SVX_MOST_CHANNELS) continue;
        channel_axis = axis;
        short_axes++;
    }
    return (svx_tiff_claim){.images = images,
                            .channels = short_axes == 1 ? extents[channel_axis] : 1,
                            .channels_alternate =
                                short_axes == 1 && channel_axis == long_axes[count - 1],
                            .has_more_axes = count > 2 || (count == 2 && short_axes != 1),
                            .may_be_packed = strstr(text, "\"truncated\": true") != NULL,
                            .is_reshaped = is_reshaped,
                            .samples_are_slices = page.is_planar && count == 0 && rank >= 0 &&
                                                  (!names || names[rank] == 'Z')};
}

svx_tiff_claim svx_tiff_read_claim(TIFF *tiff, svx_tiff_page page)
{
    const char *text = NULL;
    switch (read_description(tiff, &text)) {
    case IMAGEJ:
        return imagej_claim(text);
    case OME:
        return ome_claim(text, page);
    case TIFFFILE:
        return tifffile_claim(text, page);
    default:
        return claim_axes(1, 1, 1, false);
    }
}

static double unit_after(const char *text, const char *key, double otherwise)
{
    const char *found = text_after(text, key);
    char unit[32] = "";
    if (!found) return otherwise;
    size_t length = strcspn(found, "\"\r\n");
    if (length < sizeof unit) memcpy(unit, found, length);
    return svx_metres_in(unit);
}

/* Pixels in one unit of length; 0 if the tag is absent. */
static double resolution(TIFF *tiff, int axis)
{
    float pixels = 0;
    TIFFGetField(tiff, axis == SVX_Y ? TIFFTAG_YRESOLUTION : TIFFTAG_XRESOLUTION, &pixels);
    return pixels;
}

static svx_calibration imagej_calibration(TIFF *tiff, const char *text)
{
    svx_calibration found = {.source = "ImageJ's description"};
    double *edges = found.spacing, unit = unit_after(text, "unit=", 0);
    double units[] = {unit_after(text, "zunit=", unit), unit_after(text, "yunit=", unit), unit};
    edges[SVX_Z] = svx_stored_length(fabs(number_after(text, "spacing=", 0)), units[SVX_Z]);
    for (int axis = SVX_Y; axis <= SVX_X; axis++) {
        double pixels = resolution(tiff, axis);
        edges[axis] = svx_stored_length(1 / pixels, units[axis]);
        /* ImageJ cuts this to six decimals, which must not make a cube's edges unequal. */
        if (fabs(units[axis] / edges[SVX_Z] - pixels) <= 1e-6 + 2e-7 * pixels)
            edges[axis] = edges[SVX_Z];
    }
    /* It leaves out a spacing of 1, which is also that of a stack whose depth nobody has set. */
    if (!text_after(text, "spacing=") && resolution(tiff, SVX_Y) == 1 &&
        resolution(tiff, SVX_X) == 1)
        edges[SVX_Z] = svx_stored_length(1, units[SVX_Z]);
    return found;
}

static svx_calibration ome_calibration(const char *text)
{
    static const char *const keys[][2] = {{"PhysicalSizeZ=\"", "PhysicalSizeZUnit=\""},
                                          {"PhysicalSizeY=\"", "PhysicalSizeYUnit=\""},
                                          {"PhysicalSizeX=\"", "PhysicalSizeXUnit=\""}};
    svx_calibration found = {.source = "the OME description"};
    for (int axis = 0; axis < 3; axis++)
        found.spacing[axis] = svx_stored_length(number_after(text, keys[axis][0], 0),
                                                unit_after(text, keys[axis][1], 1e-6));
    return found;
}

static svx_calibration tag_calibration(TIFF *tiff)
{
    svx_calibration found = {.source = "the TIFF resolution tags"};
    uint16_t unit = RESUNIT_NONE;
    TIFFGetField(tiff, TIFFTAG_RESOLUTIONUNIT, &unit);
    for (int axis = SVX_Y; axis <= SVX_X; axis++) {
        double pixels = resolution(tiff, axis);
        bool is_default = pixels == 1 ||
                          (unit == RESUNIT_INCH && (pixels == 72 || pixels == 96 || pixels == 300));
        if (unit != RESUNIT_NONE && !is_default)
            found.spacing[axis] =
                svx_stored_length(1 / pixels, unit == RESUNIT_INCH ? 0.0254 : 0.01);
    }
    return found;
}

svx_calibration svx_tiff_read_calibration(TIFF *tiff)
{
    const char *text = NULL;
    writer by = read_description(tiff, &text);
    return by == IMAGEJ ? imagej_calibration(tiff, text)
           : by == OME  ? ome_calibration(text)
                        : tag_calibration(tiff);
}
