#include "io/image/formats/tiff/description.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <jansson.h>
#include <xxhash.h>

#include "io/image/formats/array.h"
#include "io/image/formats/header.h"
#include "io/image/formats/tiff/ome.h"

static const char *read_description(TIFF *tiff)
{
    const char *text = NULL;
    if (!TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text) || !text) return "";
    return text + strspn(text, " \t\r\n");
}

static bool is_imagej(const char *text)
{
    return strncmp(text, "ImageJ=", 7) == 0 || strncmp(text, "SCIFIO=", 7) == 0;
}

static svx_ome read_ome(const char *text)
{
    return strstr(text, "OME") ? svx_ome_parse(text, NULL) : (svx_ome){0};
}

/* What follows one of ImageJ's keys, which begins a line: unit is not zunit. */
static const char *text_after(const char *text, const char *key)
{
    for (const char *found = strstr(text, key); found; found = strstr(found + 1, key))
        if (found > text && isspace((unsigned char)found[-1])) return found + strlen(key);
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

static svx_tiff_claim ome_claim(const char *text, const svx_ome *ome, svx_tiff_page page)
{
    const double *sizes = ome->sizes;
    svx_tiff_claim claim = claim_axes(1, 1, 1, true);
    if (ome->has_pixels)
        claim = claim_axes(ceil(sizes[SVX_OME_C] / page.samples), sizes[SVX_OME_Z],
                           sizes[SVX_OME_T], true);
    claim.ome = text;
    claim.fault = ome->fault;
    return claim;
}

static svx_tiff_claim claim_array(const svx_array *array, bool is_named, svx_tiff_page page)
{
    const int64_t *extents = array->extents;
    const char *names = array->names;
    int rank = array->rank;
    /* The page's own axes come last, and after them perhaps one for a pixel's samples. */
    if (rank > 2 && extents[rank - 1] == page.samples &&
        (page.samples > 1 ? !page.is_planar : rank > 3 && !svx_is_spatial(names[rank - 1])))
        rank--;
    svx_tiff_claim claim = {.images = 1, .channels = 1, .begins_series = true};
    claim.is_reshaped =
        rank < 2 || extents[rank - 2] != page.height || extents[rank - 1] != page.width;
    if (claim.is_reshaped) return claim;
    memcpy(claim.names + 1, names + rank - 2, 2);
    if (rank > 2) claim.names[0] = names[rank - 3];
    bool has_three_axes = rank == 3;
    rank -= 2 + page.is_planar + (page.depth > 1);

    int long_axes[SVX_MOST_AXES], count = 0, channel_axis = -1, short_axes = 0;
    for (int axis = 0; axis < rank; axis++) {
        claim.images *= (double)extents[axis];
        if (extents[axis] > 1) long_axes[count++] = axis;
    }
    for (int i = 0; i < count; i++) {
        int axis = long_axes[i];
        if (is_named ? names[axis] == 'c' : count > 1 && extents[axis] <= SVX_MOST_CHANNELS) {
            channel_axis = axis;
            short_axes++;
        } else {
            claim.names[0] = names[axis];
        }
    }
    if (short_axes == 1) claim.channels = (double)extents[channel_axis];
    claim.channels_alternate = short_axes == 1 && channel_axis == long_axes[count - 1];
    claim.has_more_axes =
        count > 2 || (count == 2 && short_axes != 1) || memchr(claim.names + 1, 'c', 2);
    claim.samples_are_slices =
        page.is_planar && count == 0 && rank >= 0 && (!is_named || svx_is_spatial(names[rank]));
    claim.may_be_piece = has_three_axes && page.depth == 1 && short_axes == 0 &&
                         (claim.samples_are_slices || !page.is_planar);
    return claim;
}

/* Python writes NaN and Infinity into JSON, which does not have them. */
static json_t *load_json(const char *text)
{
    char *copy = strdup(text);
    for (char *c = copy; c && *c; c++) {
        size_t length = strncmp(c, "NaN", 3) == 0 ? 3 : strncmp(c, "Infinity", 8) == 0 ? 8 : 0;
        memset(c, '1', length);
    }
    json_t *json =
        json_loads(copy, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL | JSON_DISABLE_EOF_CHECK, NULL);
    free(copy);
    return json;
}

/* The text is like {"shape": [100, 2, 50, 60], "axes": "ZCYX"}, mostly without the axes. */
static svx_tiff_claim tifffile_claim(const char *text, svx_tiff_page page)
{
    json_t *json = load_json(text);
    const json_t *shape = json_object_get(json, "shape"), *axes = json_object_get(json, "axes");
    const json_t *name = json_object_get(json, "name");
    svx_tiff_claim claim = claim_axes(1, 1, 1, false);
    if (!json) claim.fault = "it is not valid JSON";
    if (json_array_size(shape) > 0 && json_array_size(shape) <= SVX_MOST_AXES) {
        svx_array array = {.rank = (int)json_array_size(shape)};
        bool is_named = json_string_length(axes) == json_array_size(shape);
        for (int axis = 0; axis < array.rank; axis++) {
            double extent = json_number_value(json_array_get(shape, (size_t)axis));
            array.extents[axis] = (int64_t)fmin(fmax(extent, 0), 0x1p53);
            if (is_named) array.names[axis] = svx_axis_letter(json_string_value(axes) + axis, 1);
        }
        claim = claim_array(&array, is_named, page);
        claim.may_be_packed = json_is_true(json_object_get(json, "truncated"));
        claim.may_be_piece &= !claim.may_be_packed;
        claim.label = XXH3_64bits(json_string_value(name), json_string_length(name));
    }
    json_decref(json);
    return claim;
}

svx_tiff_claim svx_tiff_read_claim(TIFF *tiff, svx_tiff_page page)
{
    const char *text = read_description(tiff);
    if (is_imagej(text)) return imagej_claim(text);
    svx_array array = {0}; /* as tifffile wrote it before it used JSON */
    if (strncmp(text, "shape=(", 7) == 0 &&
        (array.rank = svx_parse_integers(text + 7, SVX_MOST_AXES, array.extents)) > 2)
        return claim_array(&array, false, page);
    if (*text == '{' && strstr(text, "\"shape\"")) return tifffile_claim(text, page);
    svx_ome ome = read_ome(text);
    return ome.is_ome ? ome_claim(text, &ome, page) : claim_axes(1, 1, 1, false);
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
    const char *text = read_description(tiff);
    if (is_imagej(text)) return imagej_calibration(tiff, text);
    svx_ome ome = read_ome(text);
    return ome.is_ome ? ome.calibration : tag_calibration(tiff);
}
