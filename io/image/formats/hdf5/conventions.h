/* What programs that build on HDF5 say of a dataset: ilastik, Fiji, NetCDF, Imaris and MATLAB. */
#ifndef SVX_IO_IMAGE_FORMATS_HDF5_CONVENTIONS_H
#define SVX_IO_IMAGE_FORMATS_HDF5_CONVENTIONS_H

#include "io/file/hdf5_library.h"
#include "io/image/formats/array.h"

/* If it is an Imaris file, names the chosen channel at full resolution as the layout's dataset, and
 * gives the number of channels. Otherwise that is 0. */
svx_status svx_hdf5_choose_imaris_channel(const svx_indexer *in, hid_t file, int *channels);

/* For the layout's dataset: names the array's axes and takes any padding off them, and sets the
 * layout's calibration and the sign of its type. */
svx_status svx_hdf5_apply_conventions(const svx_indexer *in, hid_t file, hid_t dataset,
                                      svx_array *array);

#endif
