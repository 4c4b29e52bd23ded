/* Finds the volume in an HDF5 file, and checks that it is all there. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "io/hdf5_library.h"
#include "io/layout.h"
#include "io/units.h"

/* HDF5 spends kilobytes of memory on each chunk that it reads, even on one that is not stored. */
enum { HARMLESS_CHUNKS = 1 << 15 };

/* Of 0 bits unless it is a number. h5py's booleans are enumerations, and PyTables' bit fields. */
static svx_sample_type sample_type(hid_t dataset)
{
    SVX_HDF5_ID(type, H5Dget_type(dataset));
    H5T_class_t class = H5Tget_class(type);
    bool is_whole = class == H5T_INTEGER || class == H5T_ENUM || class == H5T_BITFIELD;
    size_t bytes = H5Tget_size(type);
    svx_sample_type sample = {SVX_UNSIGNED, 8 * (int)bytes};
    if (class == H5T_FLOAT) sample.kind = SVX_FLOATING;
    if (class == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_2) sample.kind = SVX_SIGNED;
    if (class == H5T_ENUM) {
        SVX_HDF5_ID(base, H5Tget_super(type));
        if (H5Tget_sign(base) == H5T_SGN_2) sample.kind = SVX_SIGNED;
    }
    bool known = (is_whole || class == H5T_FLOAT) && bytes <= 8 && svx_sample_is_known(sample);
    return known ? sample : (svx_sample_type){0};
}

static int get_extents(hid_t dataset, int64_t extents[SVX_MOST_AXES])
{
    SVX_HDF5_ID(space, H5Dget_space(dataset));
    hsize_t dims[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(space, dims, NULL);
    for (int axis = 0; axis < rank; axis++) extents[axis] = (int64_t)dims[axis];
    return rank < 0 ? 0 : rank;
}

/* The arrays of numbers that have two axes, and those that have more. */
typedef struct candidates {
    size_t count;
    char first[sizeof((svx_layout *)NULL)->dataset.name];
    svx_words list;
} candidates;

static herr_t note_link(hid_t root, const char *name, const H5L_info_t *link, void *user)
{
    if (link->type != H5L_TYPE_HARD) return 0;
    SVX_HDF5_ID(dataset, H5Dopen2(root, name, H5P_DEFAULT));
    int64_t extents[SVX_MOST_AXES];
    int rank = dataset < 0 ? 0 : get_extents(dataset, extents);
    if (rank < 2 || sample_type(dataset).bits == 0) return 0;
    candidates *found = (candidates *)user + (rank > 2);
    if (found->count == 0) snprintf(found->first, sizeof found->first, "/%s", name);
    svx_words_add(&found->list, "%s/%s (%s)", found->count++ ? ", " : "", name,
                  svx_extents_in_words(rank, extents).text);
    return 0;
}

/* A lone volume needs no name. An array of two axes does, since it may be a table. */
static svx_status choose_dataset(const svx_indexer *in, hid_t file)
{
    char *name = in->layout->dataset.name;
    const char *asked = in->options->dataset;
    if (asked) {
        snprintf(name, sizeof in->layout->dataset.name, "%s%s", *asked == '/' ? "" : "/", asked);
        SVX_HDF5_ID(dataset, H5Dopen2(file, name, H5P_DEFAULT));
        if (dataset >= 0) return SVX_OK;
    }
    candidates both[2] = {{0}};
    if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, note_link, both) < 0)
        return svx_refuse(in, "is damaged (%s); copy or save it again", svx_hdf5_why().text);
    const candidates *found = &both[both[1].count > 0];
    if (found->count == 0) return svx_refuse(in, "has no dataset of numbers with two or more axes");
    if (asked)
        return svx_refuse(in, "has no dataset %s; choose with `dataset` from %s", asked,
                          found->list.text);
    if (both[1].count == 0)
        return svx_refuse(in, "holds no volume; for a flat image, choose with `dataset` from %s",
                          found->list.text);
    if (found->count > 1)
        return svx_refuse(in, "holds %zu images; choose with `dataset` from %s", found->count,
                          found->list.text);
    memcpy(name, found->first, sizeof found->first);
    return SVX_OK;
}

static svx_status check_filters(const svx_indexer *in, hid_t properties)
{
    for (int i = 0; i < H5Pget_nfilters(properties); i++) {
        char name[32] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(properties, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0)
            return svx_refuse(in,
                              "is compressed with '%s' (filter %d), which this HDF5 lacks; save it "
                              "with gzip, or name the plug-in's folder in HDF5_PLUGIN_PATH",
                              name, filter);
    }
    return SVX_OK;
}

/* 0 for a dataset that is in one piece. */
static double count_chunks(hid_t properties, int rank, const int64_t *extents)
{
    hsize_t chunk[H5S_MAX_RANK];
    if (H5Pget_chunk(properties, rank, chunk) != rank) return 0;
    double chunks = 1;
    for (int axis = 0; axis < rank; axis++)
        chunks *= ceil((double)extents[axis] / (double)chunk[axis]);
    return chunks;
}

static bool is_all_written(hid_t dataset, double chunks)
{
    if (chunks == 0) return H5Dget_storage_size(dataset) > 0;
    SVX_HDF5_ID(space, H5Dget_space(dataset));
    hsize_t written = 0;
    return H5Dget_num_chunks(dataset, space, &written) >= 0 && (double)written >= chunks;
}

/* HDF5 gives zeros, and no error, for whatever is missing. */
static svx_status check_storage(const svx_indexer *in, hid_t dataset, int rank,
                                const int64_t *extents)
{
    const char *name = in->layout->dataset.name;
    SVX_HDF5_ID(properties, H5Dget_create_plist(dataset));
    if (H5Pget_layout(properties) == H5D_VIRTUAL || H5Pget_external_count(properties) > 0)
        return svx_refuse(in, "keeps %s in other files; give one of those, or copy it into one",
                          name);
    SVX_TRY(check_filters(in, properties));
    H5D_fill_value_t fill = H5D_FILL_VALUE_DEFAULT;
    H5Pfill_value_defined(properties, &fill);
    double chunks = count_chunks(properties, rank, extents);
    if (fill != H5D_FILL_VALUE_USER_DEFINED && !is_all_written(dataset, chunks))
        return svx_refuse(in,
                          "is incomplete: parts of %s were never written; save it again, with a "
                          "fill value if that is meant",
                          name);
    if (chunks <= HARMLESS_CHUNKS || chunks <= (double)in->file_bytes) return SVX_OK;
    return svx_refuse(in, "cuts %s into %.0f chunks, nearly all empty; save it with larger ones",
                      name, chunks);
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

svx_status svx_index_hdf5(const svx_indexer *in)
{
    svx_layout *layout = in->layout;
    strcpy(layout->format, "hdf5");
    layout->storage = SVX_HDF5_DATASET;
    SVX_HDF5_QUIET();
    SVX_HDF5_ID(file, svx_hdf5_open(in->path));
    if (file < 0)
        return svx_refuse(
            in, "is cut short, damaged or still being written (%s); copy or save it again",
            svx_hdf5_why().text);
    SVX_TRY(choose_dataset(in, file));
    SVX_HDF5_ID(dataset, H5Dopen2(file, layout->dataset.name, H5P_DEFAULT));
    layout->type = sample_type(dataset);
    if (layout->type.bits == 0)
        return svx_refuse(in, "holds neither booleans, integers nor floats of up to 64 bits in %s",
                          layout->dataset.name);
    int64_t extents[SVX_MOST_AXES];
    int rank = get_extents(dataset, extents);
    SVX_TRY(svx_interpret_array(in, rank, extents, &layout->dataset.axes));
    read_calibration(dataset, &layout->calibration);
    return check_storage(in, dataset, rank, extents);
}
