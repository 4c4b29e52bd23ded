/* sparvox/image.h: from an image file to active voxels. docs/reference/images.md lists the formats.
 *
 * Where setting a field of the options or the selection would help, a message names it in
 * backquotes, as in "choose one with `channel`". A front end can put its own spelling there. */
#ifndef SVX_IMAGE_H
#define SVX_IMAGE_H

#include <sparvox/job.h>
#include <sparvox/sample.h>

SVX_BEGIN_DECLS

enum { SVX_MAX_MIRROR = 256, SVX_MAX_REFINE = 64 };
#define SVX_MAX_SLICE_VOXELS (INT64_C(1) << 32)

typedef struct svx_image svx_image;

/** What a file does not say itself. Set its members by name: zero is the default of each. */
typedef struct svx_image_options {
    int64_t shape[3];    /**< With `dtype`, makes it a file of raw samples in C order. */
    const char *dtype;   /**< Such as "u8", "i16" or "f32"; NumPy's "uint8" and the like do too. */
    int64_t offset;      /**< Bytes of header in a raw file. */
    bool big_endian;     /**< Of a raw file. */
    const char *dataset; /**< In a file that has several volumes, as HDF5 and MATLAB may. */
    bool has_channel;    /**< Needed where channels differ. */
    int channel;         /**< Counted from 0. */
    /** For many crops: if the decoded image is no larger, a rank keeps the slices it has read. */
    size_t cache_bytes;
    /** Reads an image of 8-bit RGB, or one with a palette, as its colours. A voxel's value is then
     * 65536 red + 256 green + blue. */
    bool colours;
} svx_image_options;

/** What opening an image has found. It and its strings last as long as the image. */
typedef struct svx_image_header {
    int64_t shape[3];
    const char *format; /**< Such as "tiff", "png folder", "raw", "npy", "hdf5" or "nrrd". */
    /** "u", "i" or "f", and the bits of a stored sample; "rgb" if it is read as colours. */
    const char *dtype;
    int channels;
    const char *dataset;     /**< In a format that names its volumes; otherwise empty. */
    double spacing[3];       /**< The file's own voxel edges in metres; 0 for any that it omits. */
    const char *calibration; /**< Where they come from, in words; empty if there are none. */
    const char *remark;      /**< How something unusual was understood; mostly empty. */
    /** How z, y and x were found, in words. Empty if they are an array's axes in their order. */
    const char *axes;
    double unitless_spacing[3]; /**< In place of `spacing`, if the file gives no unit. */
    /** A warning for whoever chooses single values, if compression has changed them; or empty. */
    const char *loss;
    const uint32_t *palette; /**< The colours of the 256 values; NULL if it has none. */
    size_t data_files;       /**< That hold the samples, if that is not the file that was opened. */
    const char *const *data_file;
} svx_image_header;

/** The stored values from `low` to `high`, both included. For an image of single or lower
 * precision, the ends are first rounded to float. */
typedef struct svx_value_range {
    double low, high;
} svx_value_range;

/** A round sample along an axis. It holds the voxels whose centres are within its radius. */
typedef struct svx_cylinder {
    bool is_given;
    svx_axis axis;
    /** In voxels; if their two edges across the axis differ, the shorter. 0 is the largest that
     * fits in the crop. */
    double radius;
    bool has_centre; /**< Otherwise it is the middle of the crop. */
    /** Along the other two axes, in the order z, y, x. The image's first voxel is at 0. */
    double centre[2];
} svx_cylinder;

/** Which voxels of an image are active. Set its members by name: all but the first two may be left
 *  zero, as may any that a later release adds. */
typedef struct svx_selection {
    size_t phases;
    const svx_value_range *values; /**< One per phase, in host memory. They may not overlap. */
    int64_t begin[3], end[3];      /**< A half-open crop. An `end` of 0 is the image's own. */
    int mirror; /**< Copies of the crop along each axis, each the reflection of the one before. */
    /** Parts that each voxel is split into along each axis. It divides the spacing, even that of
     * cubes of edge 1, so lengths keep their unit. */
    int refine;
    bool periodic[3]; /**< As in svx_domain. */
    /** Of the image's voxels, as in svx_domain. If it is all 0 and the file's calibration gives
     * unequal edges, their proportions are used: the shortest is 1, with no unit. */
    double spacing[3];
    bool is_unitless; /**< As in svx_domain. */
    /** If one is given, svx_image_select refuses as svx_job_check would: from the crop alone if
     * that is mirrored or refined, and otherwise as soon as not even the grid would fit. */
    svx_job job;

    /** What is no part of the sample, as in svx_grid_set_outside: the voxels that store these
     * values, which no phase may have, and all that the cylinder does not hold. */
    size_t outside_ranges;
    const svx_value_range *outside;
    svx_cylinder cylinder;
} svx_selection;

/** Checks the structure of a file or a folder of slices, without reading its voxels or taking
 * back-end memory. Collective. Borrows `ctx`. `options` may be NULL. On failure `*out` is NULL. */
SVX_API svx_status svx_image_open(svx_context *ctx, const char *path,
                                  const svx_image_options *options, svx_image **out);

/** An image that the program holds itself, in memory or behind a reader of its own. */
typedef struct svx_image_array {
    int64_t shape[3];
    const char *dtype; /**< As in svx_image_options. */
    /** Copies a box of values, as svx_image_read would. It runs on the thread that has called the
     * library, and may be asked for any box on any rank. A failure ends that call. */
    svx_status (*read)(void *user, svx_box box, void *values);
    void *user;
} svx_image_array;

/** Like svx_image_open, for an array that is the same on all ranks. Messages call it `name`. */
SVX_API svx_status svx_image_from_array(svx_context *ctx, const char *name,
                                        const svx_image_array *array, svx_image **out);
SVX_API void svx_image_close(svx_image *image); /**< Accepts NULL. */
SVX_API void svx_image_shape(const svx_image *image, int64_t shape[3]);
SVX_API const svx_image_header *svx_image_describe(const svx_image *image);
/** The file's own voxel edges, for a selection. SVX_ERR_INPUT unless it gives all three.
 * Collective. */
SVX_API svx_status svx_image_spacing(const svx_image *image, double spacing[3]);
/** The metres in a unit of length such as "nm", "um" or "microns"; 0 if it is none. */
SVX_API double svx_metres_in(const char *unit);
/** The fewest significant digits, from 6 up, with which `value` reads back as the same double, or
 * as the same float if it `is_single`. */
SVX_API int svx_real_digits(double value, bool is_single);
/** Whether two paths are named like slices of one image: in one folder, of one format, and the
 * same but for their numbers. */
SVX_API bool svx_image_are_slices(const char *path, const char *other);
/** Whether a new file at `path` might be taken for a slice if `folder`, in which it lies, is
 * opened. */
SVX_API bool svx_image_might_take(const char *folder, const char *path);

/** Copies a box of values to host memory, in C order. They have the narrowest C type that holds
 * the header's `dtype`: float for "f16", uint32_t for "rgb". Local to the rank. */
SVX_API svx_status svx_image_read(const svx_image *image, svx_box box, void *values);

/** Refuses a selection that is wrong whatever the voxels are, as svx_image_select would. With no
 * phases, the message lists the image's values. Collective. Takes no back-end memory. */
SVX_API svx_status svx_image_check(const svx_image *image, const svx_selection *selection);
/** The domain that a selection's grid will have, once the selection has passed that check. */
SVX_API svx_domain svx_image_domain(const svx_image *image, const svx_selection *selection);
/** Reads the selected voxels, each rank its share of the slices. Collective. They borrow the
 * context but not the image. A phase that the whole image lacks is SVX_ERR_INPUT, and the message
 * lists the image's values; so is NaN or infinity in the crop. On failure `*out` is NULL. */
SVX_API svx_status svx_image_select(const svx_image *image, const svx_selection *selection,
                                    svx_voxels **out);

/** A hint that svx_image_select will follow with this selection: reads it into host memory now, for
 *  example while a GPU starts. It skips a large, mirrored or refined one, which may yet be refused
 *  for lack of memory. Collective. Takes no back-end memory. */
SVX_API svx_status svx_image_read_ahead(svx_image *image, const svx_selection *selection);

/* The next calls read the image in the host memory of a few slices. */

enum { SVX_MAX_LABELS = 256, SVX_LARGEST_LISTED = 3 };

typedef struct svx_label {
    double value;
    int64_t voxels;
} svx_label;

/** The values in a selection's sample, after mirroring and refining. */
typedef struct svx_image_values {
    int64_t shape[3];
    double least, most, mean; /**< Of the finite values; NaN if there is none. */
    int64_t not_finite;       /**< Voxels that hold NaN or infinity. */
    size_t labels;            /**< Distinct finite values; 0 if there are too many to list. */
    svx_label label[SVX_MAX_LABELS]; /**< Ascending. */
    int64_t outside;                 /**< Voxels of the box that are no part of the sample. */
} svx_image_values;

/** Needs no phases. Collective. */
SVX_API svx_status svx_image_count_values(const svx_image *image, const svx_selection *selection,
                                          svx_image_values *values);

enum { SVX_MAX_BINS = 256 };

typedef struct svx_histogram {
    size_t bins;
    double first, width; /**< Bin i begins at first + i width. The last one includes its end. */
    int64_t counts[SVX_MAX_BINS];
    /** Otsu's: the values up to it and those above it are the two groups that differ most. */
    double threshold;
    size_t bins_below; /**< Those of the first group. */
} svx_histogram;

/** Of the same voxels' finite values, for which `least` and `most` are as above. Collective. */
SVX_API svx_status svx_image_histogram(const svx_image *image, const svx_selection *selection,
                                       double least, double most, svx_histogram *histogram);

/** How the voxels of one phase are joined through their faces, in a box that is not periodic. */
typedef struct svx_connectivity {
    int64_t voxels, components;
    int64_t largest[SVX_LARGEST_LISTED]; /**< Their voxels, falling; 0 where they run out. */
    int64_t spanning[3]; /**< Voxels in components that join the two faces across each axis. */
    int64_t wall_faces;  /**< Those between it and other voxels of a row of the file. */
} svx_connectivity;

/** Writes one entry for each phase, taken by itself. Refuses what svx_image_select would.
 * Collective. */
SVX_API svx_status svx_image_connectivity(const svx_image *image, const svx_selection *selection,
                                          svx_connectivity *of_phases);

/** The warnings about the image itself: an odd calibration, lossy compression, or the look of a
 *  core plug. Needs no phases. Collective. */
SVX_API svx_status svx_image_warnings(const svx_image *image, const svx_selection *selection,
                                      svx_warnings *warnings);

typedef struct svx_cube {
    int64_t size, number; /**< Its edge, and which one it is among those of that size. */
    int64_t origin[3];    /**< Its first voxel in the image. */
} svx_cube;

/** Gives each cube a random origin such that it lies within the crop and the sample. That depends
 * on its size, its number and the seed, but not on the other cubes. Collective. */
SVX_API svx_status svx_image_place_cubes(const svx_image *image, const svx_selection *selection,
                                         uint64_t seed, size_t count, svx_cube *cubes);

/** Writes a PNG of the selection's three central slices, with its phases and outside in colour.
 * Collective. `path` changes only once the whole file is on disk. */
SVX_API svx_status svx_image_write_preview(const svx_image *image, const svx_selection *selection,
                                           const char *path);

/** Three bytes a pixel, for red, green and blue, from the top row down. */
typedef struct svx_slice {
    size_t height, width;
    uint8_t *pixels;
} svx_slice;

/** Draws those slices, the one across each axis, at most `most_pixels` high and wide. Rank 0 brings
 * `pixels` with room for that in host memory; other ranks get sizes of 0. Collective. */
SVX_API svx_status svx_image_draw_slices(const svx_image *image, const svx_selection *selection,
                                         size_t most_pixels, svx_slice slices[3]);
/** The bytes of a PNG file of it, from malloc; NULL if there is no memory. */
SVX_API uint8_t *svx_slice_encode_png(svx_slice slice, size_t *bytes);
/** The pixel that shows a phase there. */
SVX_API const uint8_t *svx_phase_colour(size_t phase);

/** A sample image: equal solid spheres at random places, free to overlap. */
typedef struct svx_spheres {
    int64_t shape[3];
    double porosity; /**< Above 0 and below 1. The last sphere is cut to meet it to the voxel. */
    double radius;   /**< In voxels, at least 1. */
    uint64_t seed;   /**< The same seed gives the same voxels on any machine. */
} svx_spheres;

/** Writes an 8-bit TIFF stack with pores 0 and solid 255. Collective; rank 0 does the work. `path`
 * changes only once the whole file is on disk. */
SVX_API svx_status svx_spheres_write(svx_context *ctx, const svx_spheres *spheres,
                                     const char *path);

SVX_END_DECLS
#endif
