#include "io/image/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* The codecs of TIFF and HDF5 may far outdo Deflate. */
#define MOST_COMPRESSION 0x1p16

svx_image_layout svx_layout_blank(void)
{
    return (svx_image_layout){.axis_at = {SVX_Z, SVX_Y, SVX_X}, .channels = 1, .pages.compared = 1};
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

svx_status svx_check_deflation(const svx_indexer *in, double bytes)
{
    if (bytes <= SVX_HARMLESS_BYTES || bytes <= SVX_MOST_DEFLATION * (double)in->file_bytes)
        return SVX_OK;
    return svx_refuse(in,
                      "claims to unpack to %.0f bytes, which its %" PRIu64 " cannot hold unless "
                      "they are nearly blank; if it is whole and right, save it uncompressed",
                      bytes, in->file_bytes);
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

svx_status svx_choose_colours(const svx_indexer *in, bool has_colours)
{
    if (in->options->has_channel)
        return svx_refuse(in, "can be read as colours R,G,B or by one `channel`, but not by both");
    in->layout->type = (svx_sample_type){SVX_COLOUR, 24};
    in->layout->meaning = (svx_meaning){0};
    if (has_colours) return SVX_OK;
    return svx_refuse(in, "has neither pixels of 8-bit RGB nor a palette, so it cannot be read as "
                          "colours R,G,B; name each phase by itself, with its value");
}

svx_status svx_choose_sample(const svx_indexer *in, int samples, bool has_alpha)
{
    svx_image_layout *layout = in->layout;
    if (in->options->colours) {
        bool is_rgb = (samples == 3 || samples == 4) && layout->type.bits == 8;
        layout->pages.compared = 3;
        bool is_one_byte = layout->type.bits <= 8 && layout->type.kind == SVX_UNSIGNED;
        return svx_choose_colours(in, is_rgb || (is_one_byte && samples == 1 + has_alpha));
    }
    if (in->options->has_channel) return svx_choose_channel(in, samples);
    layout->channels = samples;
    layout->pages.compared = samples - has_alpha;
    if (samples > 1)
        svx_words_add(&layout->remark, "grey values that were saved in %d channels", samples);
    return SVX_OK;
}

svx_status svx_check_meaning(const svx_indexer *in, const char *which, const svx_meaning *own,
                             const svx_meaning *first)
{
    if (memcmp(own, first, sizeof *own) == 0) return SVX_OK;
    if (own->kind != SVX_PALETTE_INDEX && first->kind != SVX_PALETTE_INDEX)
        return svx_refuse(in,
                          "%sshows 0 as %s, unlike the first slice (photometric interpretation: "
                          "MinIsWhite and MinIsBlack); save all slices in the same way",
                          which, own->kind == SVX_ZERO_IS_WHITE ? "white" : "black");
    return svx_refuse(in,
                      "%sdiffers in its palette from the first slice, so one value stands for "
                      "several colours; give the phases as colours R,G,B, or save it in grey",
                      which);
}

svx_status svx_check_claimed_bytes(const svx_indexer *in)
{
    const svx_image_layout *layout = in->layout;
    double bytes = layout->type.bits / 8.0;
    for (int axis = 0; axis < 3; axis++) bytes *= (double)layout->shape[axis];
    if (bytes <= SVX_HARMLESS_BYTES || bytes <= MOST_COMPRESSION * (double)in->file_bytes)
        return SVX_OK;
    return svx_refuse(in,
                      "claims %s voxels, which its %" PRIu64 " bytes cannot hold; save it again",
                      svx_extents_in_words(3, layout->shape).text, in->file_bytes);
}

void svx_complain_of_colours(const char *file, int channels, svx_words *message)
{
    svx_words_add(message,
                  "%s has %d channels that differ, as colours do; %schoose one with "
                  "`channel`, from 0 to %d",
                  file, channels, channels == 3 ? "give the phases as colours R,G,B, or " : "",
                  channels - 1);
}
