/* Where an image's samples are, whatever its format. Rank 0 finds that out, with every check of the
 * file's structure, and the other ranks get a copy. */
#ifndef SVX_IO_LAYOUT_H
#define SVX_IO_LAYOUT_H

#include <limits.h>

#include "io/words.h"
#include "src/core/context.h"

/* An axis no longer than this may be one of channels. */
enum { SVX_MOST_CHANNELS = 8, SVX_MOST_AXES = 32 };

/* Which reader it takes. An uncompressed TIFF file is bare too. */
typedef enum svx_storage { SVX_BARE, SVX_TIFF_PAGES, SVX_HDF5_DATASET } svx_storage;

/* Which of an array's axes are z, y, x and the channels; -1 for one that it lacks. */
typedef struct svx_array_axes {
    int space[3], channel;
} svx_array_axes;

typedef struct svx_calibration {
    double spacing[3]; /* in metres; 0 where it is unknown */
    char source[64];
} svx_calibration;

/* All that a decoder must know of a page, besides what all slices share. It has no padding. */
typedef struct svx_tiff_coding {
    uint32_t piece_height, piece_width;
    uint16_t compression, predictor, fill_order, is_tiled, is_planar, is_big_endian;
} svx_tiff_coding;

enum { SVX_MOST_LISTED_PIECES = 16, SVX_MOST_LISTED_BYTES = 1 << 24 };

/* A slice in a TIFF file. libtiff takes as long over a page's tags as over 100,000 pixels, so the
 * strips or tiles of a small page are listed, and its tags are not read a second time. */
typedef struct svx_tiff_place {
    uint64_t page;
    uint64_t pixels; /* where the bare reader begins; 0 if it cannot */
    svx_tiff_coding coding;
    uint32_t pieces; /* 0 if they are not listed */
    uint64_t piece_offsets[SVX_MOST_LISTED_PIECES];
    uint32_t piece_bytes[SVX_MOST_LISTED_PIECES];
} svx_tiff_place;

typedef struct svx_tiff_list {
    uint64_t at;
    size_t entry_bytes;
} svx_tiff_list;

/* Where the file lists the strips or tiles of a page that holds a whole volume. */
typedef struct svx_tiff_piece_lists {
    uint64_t pieces; /* 0 for flat pages */
    svx_tiff_list offsets, lengths;
    bool is_big_endian;
} svx_tiff_piece_lists;

typedef struct svx_layout {
    char format[16];
    svx_storage storage;
    /* A Fortran array is read as it lies, with z and x exchanged; only its blocks are turned. */
    bool is_transposed;
    int64_t shape[3]; /* in the stored order */
    svx_sample_type type;
    int channels, channel;
    svx_calibration calibration;
    svx_words remark;

    struct {
        uint64_t origin, strides[3]; /* in bytes */
        bool is_big_endian;
    } bare;
    struct {
        size_t band_bytes;    /* the most that any page needs; see svx_tiff_page */
        int samples;          /* in a pixel */
        int sample, compared; /* the one to read, and how many from it on must be equal */
        bool samples_are_slices;
    } pages;
    struct {
        svx_tiff_piece_lists lists;
        size_t longest_piece;              /* in bytes */
        int64_t piece_depth, piece_height; /* in voxels */
    } volume;
    struct {
        char name[1024];
        svx_array_axes axes;
    } dataset;

    /* Optional, one for each slice: its place, which overrides `bare.origin`, and its file. */
    svx_tiff_place *places;
    char *names;
    size_t name_bytes;
} svx_layout;

/* The work of finding a layout. */
typedef struct svx_indexer {
    svx_arena *arena;
    const char *path;
    const svx_image_options *options;
    int descriptor;
    uint64_t file_bytes;
    svx_layout *layout;
} svx_indexer;

/* Tells the format by the content. The tables belong to `arena`. Local to the rank. */
svx_status svx_layout_find(svx_arena *arena, const char *path, const svx_image_options *options,
                           svx_layout *layout);

/* One for each format. */
svx_status svx_index_raw(const svx_indexer *in);
svx_status svx_index_npy(const svx_indexer *in);
svx_status svx_index_hdf5(const svx_indexer *in);
svx_status svx_index_tiff(const svx_indexer *in);
svx_status svx_index_folder(svx_indexer *in); /* sums `file_bytes` */
svx_status svx_index_tiff_slice(const svx_indexer *in, svx_tiff_place *place); /* of a folder */

/* SVX_ERR_INPUT, with a message that goes on from the file's name. */
#define svx_refuse(in, ...) (svx_explain_refusal(in, __VA_ARGS__), SVX_ERR_INPUT)
void svx_explain_refusal(const svx_indexer *in, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Opens `in->path`, which must be a regular file. After success, close `in->descriptor`. */
svx_status svx_indexer_open(svx_indexer *in);
svx_status svx_check_shape(const svx_indexer *in, const int64_t shape[3]);
/* Sets the layout's `channels`, and its `channel` from the options. */
svx_status svx_choose_channel(const svx_indexer *in, int64_t channels);
/* Sets the layout's shape and channel from an array's extents. */
svx_status svx_interpret_array(const svx_indexer *in, int rank, const int64_t *extents,
                               svx_array_axes *axes);

/* The file that holds slice `z` of the image at `path`. It may be written in `buffer`. */
const char *svx_slice_file(const char *path, const svx_layout *layout, int64_t z,
                           char buffer[PATH_MAX]);

#endif
