#include "io/formats/hdf5_conventions.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/formats/formats.h"
#include "io/formats/header.h"
#include "io/units.h"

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

/* The attribute is like "zyx" or "z:y:x", or has a string for each axis. */
static void name_by_list(hid_t dataset, const char *attribute, const char *named_by,
                         svx_array *array)
{
    text list = read_text(dataset, ".", attribute, ',');
    size_t rank = (size_t)array->rank, count = 0;
    bool is_letters = strlen(list.text) == rank + 1 && strspn(list.text, "zyxctqZYXCTQ") == rank;
    char names[SVX_MOST_AXES] = {0};
    for (const char *c = list.text; *c && (!is_letters || count < rank); count++) {
        size_t length = is_letters ? 1 : strcspn(c, ",:");
        if (count < rank) names[count] = svx_axis_letter(c, length);
        c += length + (!is_letters && c[length]);
    }
    if (has_names(array) || count != rank) return;
    memcpy(array->names, names, sizeof names);
    array->named_by = named_by;
}

/* NetCDF's dimensions are HDF5's scales: each axis refers to a dataset that has its name. */
static void name_by_scales(hid_t dataset, svx_array *array)
{
    SVX_HDF5_ID(attribute, H5Aopen(dataset, "DIMENSION_LIST", H5P_DEFAULT));
    SVX_HDF5_ID(space, H5Aget_space(attribute));
    SVX_HDF5_ID(type, H5Tvlen_create(H5T_STD_REF_OBJ));
    hvl_t scales[SVX_MOST_AXES];
    if (has_names(array) || H5Sget_simple_extent_npoints(space) != array->rank ||
        H5Aread(attribute, type, scales) < 0)
        return;
    for (int axis = 0; axis < array->rank; axis++) {
        char path[1024] = "";
        if (scales[axis].len > 0)
            H5Rget_name(dataset, H5R_OBJECT, scales[axis].p, path, sizeof path);
        const char *name = strrchr(path, '/');
        if (name) array->names[axis] = svx_axis_letter(name, strlen(name));
        H5free_memory(scales[axis].p);
    }
    array->named_by = "the names of its dimensions";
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
    svx_layout *layout = in->layout;
    read_calibration(dataset, &layout->calibration);
    if (layout->type.kind == SVX_SIGNED &&
        strcasecmp(read_text(dataset, ".", "_Unsigned", 0).text, "true") == 0)
        layout->type.kind = SVX_UNSIGNED;
    if (H5Aexists(dataset, "MATLAB_class") > 0) svx_words_add(&layout->axes, SVX_MATLAB_AXES);
    SVX_TRY(name_by_axistags(in, dataset, array));
    name_by_list(dataset, "DIMENSION_LABELS", "the labels of its dimensions", array);
    name_by_scales(dataset, array);
    name_by_list(dataset, "axes", "the attribute axes", array);
    return read_imaris(in, file, array);
}

bool svx_hdf5_is_netcdf(hid_t file, hid_t dataset)
{
    return H5Aexists(file, "_NCProperties") > 0 || H5Aexists(dataset, "_FillValue") > 0 ||
           H5Aexists(dataset, "_Netcdf4Coordinates") > 0 || H5Aexists(dataset, "_Netcdf4Dimid") > 0;
}

enum { MOST_PROBED = 1 << 22, PROBE_EDGE = 1 << 11 };

typedef struct probe {
    const svx_layout *layout;
    hid_t dataset;
    double fill, *values;
    int across; /* the stored axis that is z */
} probe;

/* Reads `depth` slices from `z` on, and in each a central window of at most so many rows and
 * columns. Gives the number of values, or 0 on failure. */
static size_t read_window(const probe *p, int64_t z, int64_t depth, int64_t rows, int64_t columns)
{
    const svx_array_axes *axes = &p->layout->dataset.axes;
    hsize_t start[H5S_MAX_RANK] = {0}, count[H5S_MAX_RANK], size = 1;
    for (int axis = 0; axis < H5S_MAX_RANK; axis++) count[axis] = 1;
    if (axes->channel >= 0) start[axes->channel] = (hsize_t)p->layout->channel;
    for (int stored = 0; stored < 3; stored++) {
        int axis = axes->space[stored];
        int64_t edge = p->layout->shape[stored];
        int64_t most = (int64_t[]){depth, rows, columns}[p->layout->axis_at[stored]];
        if (axis < 0) continue;
        size *= count[axis] = (hsize_t)(most < edge ? most : edge);
        start[axis] = stored == p->across ? (hsize_t)z : ((hsize_t)edge - count[axis]) / 2;
    }
    SVX_HDF5_ID(in_file, H5Dget_space(p->dataset));
    SVX_HDF5_ID(in_memory, H5Screate_simple(H5Sget_simple_extent_ndims(in_file), count, NULL));
    bool ok =
        H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL) >= 0 &&
        H5Dread(p->dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, p->values) >= 0;
    return ok ? size : 0;
}

static bool is_fill(const probe *p, size_t i)
{
    return p->values[i] == p->fill || (isnan(p->values[i]) && isnan(p->fill));
}

/* One line of each slice clears most of them. */
svx_status svx_hdf5_check_filled_slices(const svx_indexer *in, hid_t dataset)
{
    const svx_layout *layout = in->layout;
    probe p = {layout, dataset, .across = 0};
    SVX_HDF5_ID(properties, H5Dget_create_plist(dataset));
    H5D_fill_value_t fill = H5D_FILL_VALUE_DEFAULT;
    H5Pfill_value_defined(properties, &fill);
    if (fill != H5D_FILL_VALUE_USER_DEFINED ||
        H5Pget_fill_value(properties, H5T_NATIVE_DOUBLE, &p.fill) < 0)
        return SVX_OK;
    int along = 0;
    while (layout->axis_at[p.across] != SVX_Z) p.across++;
    while (layout->axis_at[along] != SVX_X) along++;
    size_t depth = (size_t)layout->shape[p.across];
    SVX_SCRATCH(scratch, in->arena->ctx);
    p.values = SVX_NEW_HOST(&scratch, double, MOST_PROBED);
    bool *has_data = SVX_NEW_HOST(&scratch, bool, depth);
    SVX_TRY(scratch.status);
    size_t size = read_window(&p, 0, (int64_t)depth, 1, (int64_t)(MOST_PROBED / depth));
    for (size_t i = 0; i < size; i++)
        has_data[p.across < along ? i / (size / depth) : i % depth] |= !is_fill(&p, i);
    for (size_t z = 0; z < depth && size > 0; z++) {
        size_t count = has_data[z] ? 0 : read_window(&p, (int64_t)z, 1, PROBE_EDGE, PROBE_EDGE),
               i = 0;
        while (i < count && is_fill(&p, i)) i++;
        if (count == 0 || i < count) continue;
        return svx_refuse(in,
                          "is incomplete: slice %zu of %s holds only NetCDF's fill value %g, so it "
                          "was never written; if that is meant, save it with another fill value",
                          z, layout->dataset.name, p.fill);
    }
    return SVX_OK;
}
