/* Finds the volume in an HDF5 file, and checks that it is all there. */
#include <math.h>
#include <stdio.h>

#include "io/image/formats/formats.h"
#include "io/image/formats/hdf5/hdf5_image.h"

/* HDF5 spends kilobytes of memory on each chunk that it reads, even on one that is not stored. */
enum { HARMLESS_CHUNKS = 1 << 15 };
enum { JPEG_FILTER = 32019 };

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

static svx_array array_of(hid_t dataset)
{
    SVX_HDF5_ID(space, H5Dget_space(dataset));
    hsize_t dims[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(space, dims, NULL);
    svx_array array = {.rank = rank < 0 ? 0 : rank};
    for (int axis = 0; axis < rank; axis++) array.extents[axis] = (int64_t)dims[axis];
    return array;
}

typedef struct search {
    const svx_indexer *in;
    svx_candidates candidates;
} search;

static herr_t note_link(hid_t root, const char *name, const H5L_info_t *link, void *user)
{
    if (link->type != H5L_TYPE_HARD) return 0;
    SVX_HDF5_ID(dataset, H5Dopen2(root, name, H5P_DEFAULT));
    svx_array array = array_of(dataset);
    if (array.rank < 2 || sample_type(dataset).bits == 0) return 0;
    search *s = user;
    svx_words path = {"/"};
    svx_words_add(&path, "%s", name);
    svx_add_candidate(s->in, &s->candidates, path.text, &array);
    return 0;
}

static svx_status choose_dataset(const svx_indexer *in, hid_t file)
{
    char *name = in->layout->dataset.name;
    const char *asked = in->options->dataset;
    if (asked) {
        snprintf(name, sizeof in->layout->dataset.name, "%s%s", *asked == '/' ? "" : "/", asked);
        SVX_HDF5_ID(dataset, H5Dopen2(file, name, H5P_DEFAULT));
        if (dataset >= 0) return SVX_OK;
    }
    search s = {.in = in};
    if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, note_link, &s) < 0)
        return svx_refuse(in, "is damaged (%s); copy or save it again", svx_hdf5_why().text);
    return svx_check_candidates(in, &s.candidates);
}

static svx_status check_filters(const svx_indexer *in, hid_t properties)
{
    for (int i = 0; i < H5Pget_nfilters(properties); i++) {
        char name[32] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(properties, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        in->layout->is_lossy |= filter == JPEG_FILTER;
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
static svx_status check_storage(const svx_indexer *in, hid_t dataset, const svx_array *array,
                                bool is_netcdf)
{
    const char *name = in->layout->dataset.name;
    SVX_HDF5_ID(properties, H5Dget_create_plist(dataset));
    if (H5Pget_layout(properties) == H5D_VIRTUAL || H5Pget_external_count(properties) > 0)
        return svx_refuse(in, "keeps %s in other files; give one of those, or copy it into one",
                          name);
    SVX_TRY(check_filters(in, properties));
    H5D_fill_value_t fill = H5D_FILL_VALUE_DEFAULT;
    H5Pfill_value_defined(properties, &fill);
    double chunks = count_chunks(properties, array->rank, array->extents);
    if ((is_netcdf || fill != H5D_FILL_VALUE_USER_DEFINED) && !is_all_written(dataset, chunks))
        return svx_refuse(in, "is incomplete: parts of %s were never written; save it again%s",
                          name, is_netcdf ? "" : ", with a fill value if that is meant");
    if (chunks <= HARMLESS_CHUNKS || chunks <= (double)in->file_bytes) return SVX_OK;
    return svx_refuse(in, "cuts %s into %.0f chunks, nearly all empty; save it with larger ones",
                      name, chunks);
}

static svx_status index_dataset(const svx_indexer *in, hid_t file)
{
    svx_image_layout *layout = in->layout;
    SVX_HDF5_ID(dataset, H5Dopen2(file, layout->dataset.name, H5P_DEFAULT));
    layout->type = sample_type(dataset);
    if (layout->type.bits == 0)
        return svx_refuse(in, "holds neither booleans, integers nor floats of up to 64 bits in %s",
                          layout->dataset.name);
    svx_array array = array_of(dataset);
    SVX_TRY(svx_hdf5_apply_conventions(in, file, dataset, &array));
    SVX_TRY(svx_interpret_array(in, &array, &layout->dataset.axes));
    bool is_netcdf = svx_is_netcdf(file, dataset);
    SVX_TRY(check_storage(in, dataset, &array, is_netcdf));
    return is_netcdf ? svx_netcdf_check_written(in, dataset, &array) : SVX_OK;
}

svx_status svx_index_hdf5(const svx_indexer *in)
{
    svx_image_layout *layout = in->layout;
    layout->storage = SVX_HDF5_DATASET;
    SVX_HDF5_QUIET();
    SVX_HDF5_ID(file, svx_hdf5_open(in->path));
    if (file < 0)
        return svx_refuse(
            in, "is cut short, damaged or still being written (%s); copy or save it again",
            svx_hdf5_why().text);
    int channels = 0;
    if (!in->options->dataset) SVX_TRY(svx_hdf5_choose_imaris_channel(in, file, &channels));
    if (channels == 0) SVX_TRY(choose_dataset(in, file));

    /* Each of Imaris's channels is a dataset of its own. */
    svx_image_options options = *in->options;
    svx_indexer chosen = *in;
    options.has_channel &= channels == 0;
    chosen.options = &options;
    SVX_TRY(index_dataset(&chosen, file));
    if (channels > 0) layout->channels = channels;
    return SVX_OK;
}
