/* NetCDF-4 files are HDF5 files in which a variable may have been written only in part. */
#ifndef SVX_IO_IMAGE_FORMATS_HDF5_NETCDF_H
#define SVX_IO_IMAGE_FORMATS_HDF5_NETCDF_H

#include "io/file/hdf5_library.h"
#include "io/image/formats/array.h"

bool svx_is_netcdf(hid_t file, hid_t dataset);

/* Finds the datasets that stand for the dimensions of one with `rank` axes: HDF5 calls them scales.
 * The path of an axis that has none is empty. */
void svx_netcdf_find_dimensions(hid_t dataset, int rank, svx_words *paths);

/* Refuses a variable that is shorter than its dimensions, or that has a slice with nothing but the
 * fill value. The layout must be complete, and every chunk known to be stored. */
svx_status svx_netcdf_check_written(const svx_indexer *in, hid_t dataset, const svx_array *array);

#endif
