/* Where an image's samples are, whatever its format. Rank 0 finds that out, with every check of the
 * file's structure, and the other ranks get a copy. */
#ifndef SVX_IO_IMAGE_LAYOUT_H
#define SVX_IO_IMAGE_LAYOUT_H

#include <limits.h>

#include "core/context.h"
#include "io/file/words.h"
#include "io/image/formats/stream.h"

/* An axis no longer than this may be one of channels. */
enum { SVX_MOST_CHANNELS = 8, SVX_MOST_AXES = 32 };

/* Deflate packs blank data 1032 to 1. A file past both limits is false or nearly blank. */
enum { SVX_MOST_DEFLATION = 900, SVX_HARMLESS_BYTES = 1 << 26 };

/* Which reader it takes. An uncompressed TIFF file is raw too. */
typedef enum svx_storage {
    SVX_RAW,
    SVX_TIFF_PAGES,
    SVX_HDF5_DATASET,
    SVX_PICTURES,
    SVX_OWN_ARRAY
} svx_storage;

/* Which of an array's axes are the slices, rows, columns and channels; -1 for one that it lacks. */
typedef struct svx_array_axes {
    int space[3], channel;
} svx_array_axes;

typedef struct svx_calibration {
    double spacing[3]; /* along z, y and x, in metres; 0 where it is unknown */
    bool is_unitless;  /* they are not metres, but only proportions */
    char source[64];
} svx_calibration;

/* `length` units of so many `metres`, in metres, less the noise of having been a float. 0 if it is
 * no believable edge of a voxel. */
double svx_stored_length(double length, double metres);

enum { SVX_PALETTE_COLOURS = 256 };

/* What a slice's values stand for. All slices must agree in it. */
typedef struct svx_meaning {
    enum { SVX_ZERO_IS_BLACK, SVX_ZERO_IS_WHITE, SVX_PALETTE_INDEX } kind;
    uint32_t palette[SVX_PALETTE_COLOURS];
} svx_meaning;

/* For indices of up to 8 `bits`. A palette that only runs evenly from black to white is none. */
svx_meaning svx_meaning_of_palette(const uint32_t *colours, size_t count, int bits);
/* The colours that values of up to 8 `bits` are shown in. */
void svx_look_up_colours(const svx_meaning *meaning, int bits, const uint8_t *values, size_t count,
                         uint32_t *colours);

/* All that a decoder must know of a page, besides what all slices share. It has no padding. */
typedef struct svx_tiff_coding {
    uint32_t piece_height, piece_width;
    uint16_t compression, predictor, fill_order, is_tiled, is_planar, is_big_endian;
    uint16_t samples, bits;
} svx_tiff_coding;

enum { SVX_MOST_LISTED_PIECES = 16, SVX_MOST_LISTED_BYTES = 1 << 24 };

/* A slice in a TIFF file. libtiff takes as long over a page's tags as over 100,000 pixels, so the
 * strips or tiles of a small page are listed, and its tags are not read a second time. */
typedef struct svx_tiff_place {
    uint64_t page;
    uint64_t pixels; /* where the raw reader begins; 0 if it cannot */
    svx_tiff_coding coding;
    uint16_t sample; /* of a pixel: the first to read */
    uint16_t pieces; /* 0 if they are not listed */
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

typedef struct svx_image_layout {
    char format[16];
    svx_storage storage;
    /* An array is read as it lies, whatever its axes are called; only its blocks are turned. */
    int axis_at[3];   /* which of z, y and x runs across the slices, the rows and the columns */
    int64_t shape[3]; /* in that stored order */
    svx_sample_type type;
    svx_meaning meaning;
    int channels, channel;
    svx_calibration calibration;
    svx_words remark, axes;
    bool is_lossy;

    struct {
        svx_source source;
        uint64_t origin, strides[3]; /* in bytes, once they are decoded */
        bool is_big_endian;
    } raw;
    struct {
        size_t band_bytes; /* the most that any page or picture needs; see svx_tiff_page */
        int compared;      /* how many of a pixel's samples are read: equal ones, or a colour */
    } pages;
    struct {
        svx_tiff_piece_lists lists;
        size_t longest_piece;              /* in bytes */
        int64_t piece_depth, piece_height; /* in voxels */
    } volume;
    struct {
        char name[1024];
        svx_array_axes axes; /* of an HDF5 dataset */
    } dataset;
    svx_image_array array; /* in place of a file */

    svx_tiff_place *places; /* optional, one for each slice; overrides `raw.origin` */
    /* Optional: the paths of the files that hold the slices, each equally many. */
    char *names;
    size_t files, name_bytes;
} svx_image_layout;

/* The work of finding a layout. */
typedef struct svx_indexer {
    svx_arena *arena;
    const char *path;
    const svx_image_options *options;
    int descriptor;
    uint64_t file_bytes;
    svx_image_layout *layout;
    /* svx_check_data_file, by which a header's parser asks what format another file has. */
    svx_status (*check_data_file)(const struct svx_indexer *file, svx_encoding *encoding);
} svx_indexer;

/* The layout before anything is known. */
svx_image_layout svx_layout_blank(void);

/* SVX_ERR_INPUT, with a message that goes on from the file's name. */
#define svx_refuse(in, ...)                                                                        \
    (svx_set_message((in)->arena->ctx, __VA_ARGS__),                                               \
     svx_fail((in)->arena->ctx, SVX_ERR_INPUT, "%s %s", (in)->path, (in)->arena->ctx->message))

/* Opens `in->path`, which must be a regular file. After success, close `in->descriptor`. */
svx_status svx_indexer_open(svx_indexer *in);
svx_status svx_check_shape(const svx_indexer *in, const int64_t shape[3]);
/* Refuses a file that is too small for the layout's voxels, however they are compressed. */
svx_status svx_check_claimed_bytes(const svx_indexer *in);
/* Refuses a file that is too small for so many bytes, if they are deflated. */
svx_status svx_check_deflation(const svx_indexer *in, double bytes);
/* Sets the layout's `channels`, and its `channel` from the options. */
svx_status svx_choose_channel(const svx_indexer *in, int64_t channels);
/* The same for the samples within a pixel, of which the last may be the opacity. Unless one is
 * chosen, they are read as a colour or must be equal. Needs the layout's type and meaning. */
svx_status svx_choose_sample(const svx_indexer *in, int samples, bool has_alpha);
/* Makes the layout's type a colour, if the image has them. */
svx_status svx_choose_colours(const svx_indexer *in, bool has_colours);

/* Says that a file's channels are not one grey. */
void svx_complain_of_colours(const char *file, int channels, svx_words *message);

/* Refuses a slice, named by `which`, whose values stand for other things than the first's. */
svx_status svx_check_meaning(const svx_indexer *in, const char *which, const svx_meaning *own,
                             const svx_meaning *first);

static inline int64_t svx_slices_per_file(const svx_image_layout *layout)
{
    return layout->shape[SVX_Z] / (layout->names ? (int64_t)layout->files : 1);
}

/* The file that holds slice `z` of the image at `path`. */
static inline const char *svx_slice_file(const char *path, const svx_image_layout *layout,
                                         int64_t z)
{
    if (!layout->names) return path;
    return layout->names + (size_t)(z / svx_slices_per_file(layout)) * layout->name_bytes;
}

#endif
