/* NetCDF-4 files are HDF5 files in which a variable may have been written only in part. */
#include <inttypes.h>
#include <math.h>

#include "io/image/formats/hdf5/hdf5_image.h"

bool svx_is_netcdf(hid_t file, hid_t dataset)
{
    return H5Aexists(file, "_NCProperties") > 0 || H5Aexists(dataset, "_FillValue") > 0 ||
           H5Aexists(dataset, "_Netcdf4Coordinates") > 0 || H5Aexists(dataset, "_Netcdf4Dimid") > 0;
}

void svx_netcdf_find_dimensions(hid_t dataset, int rank, svx_words *paths)
{
    SVX_HDF5_ID(attribute, H5Aopen(dataset, "DIMENSION_LIST", H5P_DEFAULT));
    SVX_HDF5_ID(space, H5Aget_space(attribute));
    SVX_HDF5_ID(type, H5Tvlen_create(H5T_STD_REF_OBJ));
    hvl_t scales[SVX_MOST_AXES];
    for (int axis = 0; axis < rank; axis++) paths[axis].text[0] = '\0';
    if (H5Sget_simple_extent_npoints(space) != rank || H5Aread(attribute, type, scales) < 0) return;
    for (int axis = 0; axis < rank; axis++) {
        if (scales[axis].len > 0)
            H5Rget_name(dataset, H5R_OBJECT, scales[axis].p, paths[axis].text, sizeof *paths);
        H5free_memory(scales[axis].p);
    }
}

/* Along an unlimited dimension, a variable is stored only as far as it was written. */
static svx_status check_lengths(const svx_indexer *in, hid_t dataset, const svx_array *array)
{
    svx_words paths[SVX_MOST_AXES];
    svx_netcdf_find_dimensions(dataset, array->rank, paths);
    for (int axis = 0; axis < array->rank; axis++) {
        SVX_HDF5_ID(dimension, H5Dopen2(dataset, paths[axis].text, H5P_DEFAULT));
        SVX_HDF5_ID(space, H5Dget_space(dimension));
        int64_t length = H5Sget_simple_extent_npoints(space);
        if (H5Sget_simple_extent_ndims(space) == 1 && length > array->extents[axis])
            return svx_refuse(in,
                              "is incomplete: %s has %" PRId64 " of the %" PRId64 " slices along "
                              "%s, and the rest were never written; save it again",
                              in->layout->dataset.name, array->extents[axis], length,
                              paths[axis].text);
    }
    return SVX_OK;
}

enum { PROBE_EDGE = 1 << 11, MOST_PROBED = PROBE_EDGE * PROBE_EDGE };

typedef struct probe {
    const svx_image_layout *layout;
    hid_t dataset;
    double fill, *values;
    int across, along; /* the stored axes that run across the slices, and along their rows */
} probe;

/* Reads `depth` slices from the `first` on, and in each a central window of at most so many rows
 * and columns. Gives the number of values, or 0 on failure. */
static size_t read_window(const probe *p, size_t first, size_t depth, size_t rows, size_t columns)
{
    svx_box box;
    size_t size = 1;
    for (int stored = 0; stored < 3; stored++) {
        size_t edge = (size_t)p->layout->shape[stored];
        size_t most = stored == p->across ? depth : stored == p->along ? columns : rows;
        size_t count = most < edge ? most : edge;
        box.begin[stored] = (int64_t)(stored == p->across ? first : (edge - count) / 2);
        box.end[stored] = box.begin[stored] + (int64_t)count;
        size *= count;
    }
    return svx_hdf5_read_box(p->layout, p->dataset, box, 1, H5T_NATIVE_DOUBLE, p->values) ? size
                                                                                          : 0;
}

static bool is_fill(const probe *p, size_t i)
{
    return p->values[i] == p->fill || (isnan(p->values[i]) && isnan(p->fill));
}

static bool is_all_fill(const probe *p, size_t slice)
{
    size_t count = read_window(p, slice, 1, PROBE_EDGE, PROBE_EDGE), i = 0;
    while (i < count && is_fill(p, i)) i++;
    return count > 0 && i == count;
}

static svx_status check_slices(const svx_indexer *in, probe p)
{
    size_t depth = (size_t)p.layout->shape[p.across];
    char letter = "zyx"[p.layout->axis_at[p.across]];
    SVX_SCRATCH(scratch, in->arena->ctx);
    p.along = p.across == 2 ? 1 : 2;
    p.values = SVX_NEW_HOST(&scratch, double, MOST_PROBED);
    bool *has_data = SVX_NEW_HOST(&scratch, bool, depth);
    SVX_TRY(scratch.status);
    /* One row of each slice clears most of them, and all those rows are read at once. */
    size_t size = read_window(&p, 0, depth, 1, MOST_PROBED / depth);
    for (size_t i = 0; i < size; i++)
        has_data[p.across < p.along ? i / (size / depth) : i % depth] |= !is_fill(&p, i);
    for (size_t slice = 0; slice < depth && size > 0; slice++)
        if (!has_data[slice] && is_all_fill(&p, slice))
            return svx_refuse(in,
                              "seems incomplete: slice %zu along %c of %s holds only NetCDF's fill "
                              "value %g, like one that was never written; if it is whole, save it "
                              "with a fill value that no voxel has",
                              slice, letter, p.layout->dataset.name, p.fill);
    return SVX_OK;
}

svx_status svx_netcdf_check_written(const svx_indexer *in, hid_t dataset, const svx_array *array)
{
    SVX_TRY(check_lengths(in, dataset, array));
    const svx_image_layout *layout = in->layout;
    probe p = {layout, dataset, .across = 0};
    SVX_HDF5_ID(properties, H5Dget_create_plist(dataset));
    H5D_fill_value_t fill = H5D_FILL_VALUE_DEFAULT;
    H5Pfill_value_defined(properties, &fill);
    if (fill != H5D_FILL_VALUE_USER_DEFINED ||
        H5Pget_fill_value(properties, H5T_NATIVE_DOUBLE, &p.fill) < 0)
        return SVX_OK;
    hsize_t chunk[H5S_MAX_RANK] = {0};
    H5Pget_chunk(properties, array->rank, chunk);
    /* Programs write slice after slice, along z or along the slowest axis. */
    for (; p.across < 3; p.across++) {
        int axis = layout->dataset.axes.space[p.across];
        bool has_own_chunks = axis >= 0 && chunk[axis] == 1; /* which are stored once written */
        if ((p.across == 0 || layout->axis_at[p.across] == SVX_Z) && !has_own_chunks)
            SVX_TRY(check_slices(in, p));
    }
    return SVX_OK;
}
