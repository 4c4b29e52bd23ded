#include "io/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/plain_locale.h"

/* Deflate reaches 1032 to 1. Past both of these, a header is lying. */
#define MOST_COMPRESSION 0x1p16
#define HARMLESS_BYTES 0x1p26

void svx_explain_refusal(const svx_indexer *in, const char *format, ...)
{
    char cause[SVX_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    svx_set_message(in->arena->ctx, "%s %s", in->path, cause);
}

svx_status svx_indexer_open(svx_indexer *in)
{
    struct stat file;
    if (stat(in->path, &file) != 0) return svx_refuse(in, "cannot be opened: %s", strerror(errno));
    if (!S_ISREG(file.st_mode)) return svx_refuse(in, "is not a regular file");
    if (file.st_size == 0) return svx_refuse(in, "is empty; copy or save it again");
    in->file_bytes = (uint64_t)file.st_size;
    in->descriptor = open(in->path, O_RDONLY | O_CLOEXEC);
    return in->descriptor >= 0 ? SVX_OK : svx_refuse(in, "cannot be opened: %s", strerror(errno));
}

svx_status svx_check_shape(const svx_indexer *in, const int64_t shape[3])
{
    bool fits = true;
    for (int axis = 0; axis < 3; axis++) fits &= shape[axis] >= 1 && shape[axis] <= SVX_MAX_EDGE;
    if (fits && shape[SVX_Y] * shape[SVX_X] <= SVX_MAX_SLICE_VOXELS) return SVX_OK;
    return svx_refuse(in,
                      "claims %s voxels; an edge must have 1 to %d, and a slice at most %" PRId64,
                      svx_extents_in_words(3, shape).text, SVX_MAX_EDGE, SVX_MAX_SLICE_VOXELS);
}

svx_status svx_choose_channel(const svx_indexer *in, int64_t channels)
{
    const svx_image_options *options = in->options;
    int channel = options->has_channel ? options->channel : 0;
    if (channels > 1 && !options->has_channel)
        return svx_refuse(in,
                          "has %" PRId64 " channels; choose one with `channel`, from 0 to %" PRId64,
                          channels, channels - 1);
    if (channel < 0 || channel >= channels)
        return svx_refuse(in, "has %" PRId64 " channel(s), counted from 0, so `channel` %d is none",
                          channels, channel);
    in->layout->channels = (int)channels;
    in->layout->channel = channel;
    return SVX_OK;
}

/* Leaves out axes of length 1 until three remain, first the last one and then from the front. */
static int squeeze(int rank, const int64_t *extents, int kept[SVX_MOST_AXES])
{
    if (rank > 3 && extents[rank - 1] == 1) rank--;
    int count = 0;
    for (int axis = 0; axis < rank; axis++)
        if (extents[axis] != 1 || count + rank - axis <= 3) kept[count++] = axis;
    return count;
}

svx_status svx_interpret_array(const svx_indexer *in, int rank, const int64_t *extents,
                               svx_array_axes *axes)
{
    int kept[SVX_MOST_AXES], count = squeeze(rank, extents, kept), short_axes = 0;
    *axes = (svx_array_axes){{-1, -1, -1}, -1};
    for (int i = 0; i < count && count == 4; i++) {
        if (extents[kept[i]] > SVX_MOST_CHANNELS) continue;
        axes->channel = kept[i];
        short_axes++;
    }
    if (count < 2 || count > 4 || (count == 4 && short_axes != 1))
        return svx_refuse(in,
                          "holds an array of shape (%s), which is not one volume with at most one "
                          "short axis of channels; save the volume alone, as (z, y, x)",
                          svx_extents_in_words(rank, extents).text);
    for (int axis = SVX_X; count-- > 0;)
        if (kept[count] != axes->channel) axes->space[axis--] = kept[count];
    for (int axis = 0; axis < 3; axis++)
        in->layout->shape[axis] = axes->space[axis] < 0 ? 1 : extents[axes->space[axis]];
    SVX_TRY(svx_check_shape(in, in->layout->shape));
    return svx_choose_channel(in, axes->channel < 0 ? 1 : extents[axes->channel]);
}

const char *svx_slice_file(const char *path, const svx_layout *layout, int64_t z,
                           char buffer[PATH_MAX])
{
    if (!layout->names) return path;
    snprintf(buffer, PATH_MAX, "%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/",
             layout->names + (size_t)z * layout->name_bytes);
    return buffer;
}

static const struct format {
    const char *signature;
    size_t length;
    const char *name;
    svx_status (*index)(const svx_indexer *in); /* NULL for those that are only recognised */
} formats[] = {{"II*\0", 4, "TIFF", svx_index_tiff},
               {"MM\0*", 4, "TIFF", svx_index_tiff},
               {"II+\0", 4, "TIFF", svx_index_tiff},
               {"MM\0+", 4, "TIFF", svx_index_tiff},
               {"\x93NUMPY", 6, "NumPy", svx_index_npy},
               {"\x89HDF\r\n\x1a\n", 8, "HDF5", svx_index_hdf5},
               {"\x89PNG", 4, "PNG", NULL},
               {"\xff\xd8\xff\xe0", 4, "JPEG", NULL},
               {"\x1f\x8b\x08", 3, "gzip", NULL},
               {"PK\x03\x04", 4, "zip or .npz", NULL},
               {"version https://git-lfs", 23, "Git LFS pointer", NULL}};

/* HDF5's signature may follow a header of 512, 1024, ... bytes, as in MATLAB's files. */
static const struct format *recognise(const svx_indexer *in)
{
    for (uint64_t at = 0; at < in->file_bytes; at = at ? 2 * at : 512) {
        char bytes[32];
        ssize_t got = pread(in->descriptor, bytes, sizeof bytes, (off_t)at);
        for (const struct format *f = formats; f < formats + sizeof formats / sizeof *f; f++)
            if (got >= (ssize_t)f->length && memcmp(bytes, f->signature, f->length) == 0 &&
                (at == 0 || f->index == svx_index_hdf5))
                return f;
    }
    return NULL;
}

static bool asks_for_raw(const svx_image_options *options)
{
    return options->shape[0] || options->shape[1] || options->shape[2] || options->dtype ||
           options->offset || options->big_endian;
}

static svx_status index_file(const svx_indexer *in)
{
    const struct format *format = recognise(in);
    bool describes_itself = format && format->index;
    if (asks_for_raw(in->options)) {
        if (!describes_itself || in->options->offset > 0) return svx_index_raw(in);
        return svx_refuse(in, "is a %s file; `shape`, `dtype` and `big_endian` are for raw files",
                          format->name);
    }
    if (describes_itself) return format->index(in);
    if (format)
        return svx_refuse(in,
                          "is a %s file, whatever its name; give the image as TIFF, HDF5, NumPy "
                          ".npy or raw",
                          format->name);
    return svx_refuse(in,
                      "is not a TIFF, HDF5 or NumPy file; if its %" PRIu64 " bytes are raw "
                      "samples, describe them with `shape` (z, y, x) and `dtype`",
                      in->file_bytes);
}

static svx_status check_found(const svx_indexer *in)
{
    const svx_layout *layout = in->layout;
    SVX_TRY(svx_check_shape(in, layout->shape));
    if (in->options->dataset && layout->storage != SVX_HDF5_DATASET)
        return svx_refuse(in, "is not an HDF5 file, so `dataset` does not apply");
    double bytes = layout->type.bits / 8.0;
    for (int axis = 0; axis < 3; axis++) bytes *= (double)layout->shape[axis];
    if (bytes <= HARMLESS_BYTES || bytes <= MOST_COMPRESSION * (double)in->file_bytes)
        return SVX_OK;
    return svx_refuse(in,
                      "claims %s voxels, which its %" PRIu64 " bytes cannot hold; save it again",
                      svx_extents_in_words(3, layout->shape).text, in->file_bytes);
}

static svx_status index_path(svx_indexer *in)
{
    struct stat file;
    if (stat(in->path, &file) == 0 && S_ISDIR(file.st_mode)) {
        if (!asks_for_raw(in->options)) return svx_index_folder(in);
        return svx_refuse(in, "is a folder; `shape` and `dtype` are for one raw file");
    }
    SVX_TRY(svx_indexer_open(in));
    svx_status status = index_file(in);
    close(in->descriptor);
    return status;
}

svx_status svx_layout_find(svx_arena *arena, const char *path, const svx_image_options *options,
                           svx_layout *layout)
{
    *layout = (svx_layout){.channels = 1};
    svx_indexer in = {arena, path, options, .layout = layout};
    /* Under the program's own locale, a spacing of 1.5 might be read as 1. */
    SVX_ON_RETURN(svx_plain_locale_release) locale_t plain = (locale_t)0;
    SVX_TRY(svx_plain_locale_create(arena->ctx, &plain));
    locale_t usual = uselocale(plain);
    svx_status status = index_path(&in);
    uselocale(usual);
    return status == SVX_OK ? check_found(&in) : status;
}
