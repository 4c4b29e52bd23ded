/* The formats of image files. Each has an indexer, which checks a file and fills in its layout, and
 * a line in the table of signatures.c. */
#ifndef SVX_IO_IMAGE_FORMATS_FORMATS_H
#define SVX_IO_IMAGE_FORMATS_FORMATS_H

#include "io/image/layout.h"

typedef svx_status svx_index_fn(const svx_indexer *in);

svx_index_fn svx_index_tiff, svx_index_hdf5, svx_index_npy, svx_index_metaimage, svx_index_nrrd,
    svx_index_avizo, svx_index_vtk, svx_index_mrc, svx_index_matlab, svx_index_png, svx_index_bmp;

/* The same for every version of its files: they are read as they lie. */
#define SVX_MATLAB_AXES "MATLAB's first index is x, its second y and its third z"

/* Indexes a file or folder of any format. The tables belong to `arena`. Local to the rank. */
svx_status svx_layout_find(svx_arena *arena, const char *path, const svx_image_options *options,
                           svx_image_layout *layout);

/* Tells the format by the content, and calls its indexer or refuses it by name. */
svx_status svx_index_file(const svx_indexer *in);
/* The same for one slice of a folder. Only a TIFF file has a `place`. */
svx_status svx_index_slice(const svx_indexer *in, svx_tiff_place *place);
svx_status svx_index_tiff_slice(const svx_indexer *in, svx_tiff_place *place);
svx_status svx_index_folder(svx_indexer *in); /* sums `file_bytes` */
/* SVX_ERR_INPUT, saying what a folder holds in place of slices. `file` is one in it, or NULL. */
svx_status svx_refuse_folder(const svx_indexer *in, const char *file);

/* For a file that a header names, whose length is not that of the samples. Sets `encoding` if it is
 * gzipped, and refuses any other known format. */
svx_status svx_check_data_file(const svx_indexer *in, svx_encoding *encoding);

static inline bool svx_asks_for_raw(const svx_image_options *options)
{
    return options->shape[0] || options->shape[1] || options->shape[2] || options->dtype ||
           options->offset || options->big_endian;
}

/* Whether the file is exactly as long as the raw samples that the options describe. */
bool svx_fits_raw(const svx_indexer *in);
svx_status svx_index_raw(const svx_indexer *in, svx_encoding encoding);

/* The first bytes of a file, followed by zeros. */
typedef struct svx_head {
    uint8_t bytes[4096 + 1];
    size_t count;
    uint64_t file_bytes;
} svx_head;

/* For the formats that have no fixed signature. */
bool svx_is_metaimage(const svx_head *head);
bool svx_is_mrc(const svx_head *head);
bool svx_is_bmp(const svx_head *head);

#endif
