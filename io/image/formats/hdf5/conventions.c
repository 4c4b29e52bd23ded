/* What programs that build on HDF5 say of a dataset: ilastik, Fiji, NetCDF, Imaris and MATLAB. */
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/image/formats/formats.h"
#include "io/image/formats/hdf5/hdf5_image.h"
#include "io/image/formats/header.h"

typedef struct text {
    char text[8192];
} text;

/* An attribute's strings, each followed by any `separator`. Empty if it has none, or too many. */
static text read_text(hid_t place, const char *object, const char *name, char separator)
{
    enum { MOST_STRINGS = SVX_MOST_AXES };
    SVX_HDF5_ID(attribute, H5Aopen_by_name(place, object, name, H5P_DEFAULT, H5P_DEFAULT));
    SVX_HDF5_ID(type, H5Aget_type(attribute));
    SVX_HDF5_ID(space, H5Aget_space(attribute));
    text joined = {""}, stored = {""};
    char *strings[MOST_STRINGS] = {0};
    size_t count = (size_t)H5Sget_simple_extent_npoints(space), size = H5Tget_size(type);
    if (H5Tget_class(type) != H5T_STRING) return joined;
    bool are_pointers = H5Tis_variable_str(type) > 0;
    if (count > (are_pointers ? MOST_STRINGS : (sizeof stored - 1) / size) ||
        H5Aread(attribute, type, are_pointers ? (void *)strings : stored.text) < 0)
        return joined;
    for (size_t i = 0, used = 0; i < count; i++) {
        const char *string = are_pointers ? strings[i] : stored.text + i * size;
        size_t length = string ? strnlen(string, are_pointers ? sizeof joined : size) : 0;
        if (used + length + 2 <= sizeof joined) {
            if (length > 0) memcpy(joined.text + used, string, length);
            used += length;
            if (separator) joined.text[used++] = separator;
        }
        if (are_pointers) H5free_memory(strings[i]);
    }
    return joined;
}

/* Imaris stores numbers as arrays of single characters. NaN if there is none. */
static double read_imaris_number(hid_t file, const char *group, const char *key, int axis)
{
    char name[32];
    snprintf(name, sizeof name, "%s%c", key, axis);
    text digits = read_text(file, group, name, 0);
    return *digits.text ? strtod(digits.text, NULL) : NAN;
}

static bool has_imaris_channel(hid_t file, int time, int channel, char *name, size_t room)
{
    snprintf(name, room, "/DataSet/ResolutionLevel 0/TimePoint %d/Channel %d/Data", time, channel);
    SVX_HDF5_ID(dataset, H5Dopen2(file, name, H5P_DEFAULT));
    return dataset >= 0;
}

svx_status svx_hdf5_choose_imaris_channel(const svx_indexer *in, hid_t file, int *channels)
{
    char name[sizeof in->layout->dataset.name];
    *channels = 0;
    while (has_imaris_channel(file, 0, *channels, name, sizeof name)) ++*channels;
    if (*channels == 0) return SVX_OK;
    if (has_imaris_channel(file, 1, 0, name, sizeof name))
        return svx_refuse(in, "holds several time points; choose one with `dataset`, such as '%s'",
                          name);
    SVX_TRY(svx_choose_channel(in, *channels));
    has_imaris_channel(file, 0, in->layout->channel, in->layout->dataset.name, sizeof name);
    return SVX_OK;
}

/* Imaris pads a volume to whole chunks, and gives its true size in the group around it. */
static svx_status read_imaris(const svx_indexer *in, hid_t file, svx_array *array)
{
    static const char info[] = "/DataSetInfo/Image";
    char group[sizeof in->layout->dataset.name];
    const char *name = in->layout->dataset.name;
    if (strncmp(name, "/DataSet/ResolutionLevel ", 25) != 0 || array->rank != 3) return SVX_OK;
    snprintf(group, sizeof group, "%.*s", (int)(strrchr(name, '/') - name), name);
    double edges[3];
    for (int i = 0; i < 3; i++) {
        double size = read_imaris_number(file, group, "ImageSize", "XYZ"[i]);
        if (isnan(size) && name[25] == '0') size = read_imaris_number(file, info, "", "XYZ"[i]);
        if (!(size >= 1 && size <= (double)array->extents[2 - i]))
            return svx_refuse(in, "is an Imaris file that lacks the true size of %s; save it again",
                              name);
        array->extents[2 - i] = (int64_t)size;
        edges[i] = (read_imaris_number(file, info, "ExtMax", '0' + i) -
                    read_imaris_number(file, info, "ExtMin", '0' + i)) /
                   size;
    }
    text unit = read_text(file, info, "Unit", 0);
    svx_calibrate(in, edges, *unit.text ? svx_metres_in(unit.text) : 1e-6, "Imaris's extents");
    svx_words_add(&in->layout->remark, "Imaris's padding is left out");
    return SVX_OK;
}

/* As ilastik and VIGRA write it: {"axes": [{"key": "x", ...}, ...]}. */
static svx_status name_by_axistags(const svx_indexer *in, hid_t dataset, svx_array *array)
{
    if (H5Aexists(dataset, "axistags") <= 0) return SVX_OK;
    json_t *tags = json_loads(read_text(dataset, ".", "axistags", 0).text, 0, NULL);
    const json_t *axes = json_object_get(tags, "axes");
    bool fits = json_array_size(axes) == (size_t)array->rank;
    for (int axis = 0; axis < array->rank && fits; axis++) {
        const json_t *key = json_object_get(json_array_get(axes, (size_t)axis), "key");
        array->names[axis] = svx_axis_letter(json_string_value(key), json_string_length(key));
    }
    json_decref(tags);
    array->named_by = "the attribute axistags";
    if (fits) return SVX_OK;
    return svx_refuse(in,
                      "has an attribute axistags that does not describe the %d axes of %s; "
                      "mend or remove it",
                      array->rank, in->layout->dataset.name);
}

static bool has_names(const svx_array *array)
{
    static const char none[SVX_MOST_AXES];
    return memcmp(array->names, none, sizeof none) != 0;
}

/* The `list` is like "zyx", "z:y:x" or "z y x". Names that were found before stay. */
static void name_by_list(const char *list, const char *named_by, svx_array *array)
{
    size_t rank = (size_t)array->rank, count = 0;
    bool is_letters = strlen(list) == rank + 1 && strspn(list, "zyxctqZYXCTQ") == rank;
    const char *separators = strcspn(list, ",:") + 1 < strlen(list) ? ",:" : ", ";
    char names[SVX_MOST_AXES] = {0};
    for (const char *c = list; *c && (!is_letters || count < rank); count++) {
        size_t length = is_letters ? 1 : strcspn(c, separators);
        if (count < rank) names[count] = svx_axis_letter(c, length);
        c += length + (!is_letters && c[length]);
    }
    if (has_names(array) || count != rank) return;
    memcpy(array->names, names, sizeof names);
    array->named_by = named_by;
}

static void name_by_scales(hid_t dataset, svx_array *array)
{
    if (has_names(array)) return;
    svx_words paths[SVX_MOST_AXES];
    svx_netcdf_find_dimensions(dataset, array->rank, paths);
    for (int axis = 0; axis < array->rank; axis++) {
        const char *name = strrchr(paths[axis].text, '/');
        if (name) array->names[axis] = svx_axis_letter(name, strlen(name));
    }
    array->named_by = "the names of its dimensions";
}

/* In NeXus, a group names one of its datasets as its signal, and gives the axes of that. */
static void name_by_group(hid_t file, const char *path, svx_array *array)
{
    const char *name = strrchr(path, '/') + 1;
    svx_words group = {""};
    svx_words_add(&group, "%.*s", (int)(name - path), path);
    if (strcmp(read_text(file, group.text, "signal", 0).text, name) == 0)
        name_by_list(read_text(file, group.text, "axes", ',').text, "its group's attribute axes",
                     array);
}

/* As Fiji's HDF5 plug-in and ilastik write it. */
static void read_calibration(hid_t dataset, svx_calibration *calibration)
{
    SVX_HDF5_ID(attribute, H5Aopen(dataset, "element_size_um", H5P_DEFAULT));
    SVX_HDF5_ID(space, H5Aget_space(attribute));
    double edges[3];
    if (H5Sget_simple_extent_npoints(space) != 3 ||
        H5Aread(attribute, H5T_NATIVE_DOUBLE, edges) < 0)
        return;
    for (int axis = 0; axis < 3; axis++)
        calibration->spacing[axis] = svx_stored_length(edges[axis], 1e-6);
    strcpy(calibration->source, "the attribute element_size_um");
}

svx_status svx_hdf5_apply_conventions(const svx_indexer *in, hid_t file, hid_t dataset,
                                      svx_array *array)
{
    svx_image_layout *layout = in->layout;
    read_calibration(dataset, &layout->calibration);
    if (layout->type.kind == SVX_SIGNED &&
        strcasecmp(read_text(dataset, ".", "_Unsigned", 0).text, "true") == 0)
        layout->type.kind = SVX_UNSIGNED;
    if (H5Aexists(dataset, "MATLAB_class") > 0) svx_words_add(&layout->axes, SVX_MATLAB_AXES);
    SVX_TRY(name_by_axistags(in, dataset, array));
    name_by_list(read_text(dataset, ".", "DIMENSION_LABELS", ',').text,
                 "the labels of its dimensions", array);
    name_by_scales(dataset, array);
    name_by_list(read_text(dataset, ".", "axes", ',').text, "the attribute axes", array);
    name_by_list(read_text(dataset, ".", "axis_order", ',').text, "the attribute axis_order",
                 array);
    name_by_list(read_text(dataset, ".", "_ARRAY_DIMENSIONS", ',').text,
                 "the attribute _ARRAY_DIMENSIONS", array);
    name_by_group(file, layout->dataset.name, array);
    return read_imaris(in, file, array);
}
