/* What the files that index and read an image in HDF5 share. */
#ifndef SVX_IO_IMAGE_FORMATS_HDF5_HDF5_IMAGE_H
#define SVX_IO_IMAGE_FORMATS_HDF5_HDF5_IMAGE_H

#include "io/file/hdf5_library.h"
#include "io/image/formats/array.h"

/* If it is an Imaris file, names the chosen channel at full resolution as the layout's dataset, and
 * gives the number of channels. Otherwise that is 0. */
svx_status svx_hdf5_choose_imaris_channel(const svx_indexer *in, hid_t file, int *channels);

/* For the layout's dataset: names the array's axes and takes any padding off them, and sets the
 * layout's calibration and the sign of its type. */
svx_status svx_hdf5_apply_conventions(const svx_indexer *in, hid_t file, hid_t dataset,
                                      svx_array *array);

bool svx_is_netcdf(hid_t file, hid_t dataset);

/* Finds the datasets that stand for the dimensions of one with `rank` axes: HDF5 calls them scales.
 * The path of an axis that has none is empty. */
void svx_netcdf_find_dimensions(hid_t dataset, int rank, svx_words *paths);

/* Refuses a variable that is shorter than its dimensions, or that has a slice with nothing but the
 * fill value. The layout must be complete, and every chunk known to be stored. */
svx_status svx_netcdf_check_written(const svx_indexer *in, hid_t dataset, const svx_array *array);

/* Reads a `box` in the stored axes, with so many `channels` from the layout's own on. */
bool svx_hdf5_read_box(const svx_image_layout *layout, hid_t dataset, svx_box box, size_t channels,
                       hid_t type, void *values);

#endif
