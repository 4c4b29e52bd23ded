/* Finds which of a TIFF file's images are the slices. */
#include <math.h>
#include <stdlib.h>

#include <sparvox/detail/portable.h>

#include "io/image/formats/array.h"
#include "io/image/formats/formats.h"
#include "io/image/formats/tiff/walk.h"

enum { MOST_FILES = 64 }; /* that an OME image is spread over, a channel in each */

/* The place of an image, moved on to the chosen sample. */
static svx_tiff_place place_of(const svx_tiff_walk *w, size_t image, int sample)
{
    const svx_image_layout *layout = w->in->layout;
    svx_tiff_place place = w->entries[image].place;
    place.sample = (uint16_t)(place.sample + sample);
    if (layout->pages.compared > 1) place.pixels = 0;
    if (place.pixels > 0) place.pixels += (uint64_t)(sample * layout->type.bits / 8);
    return place;
}

/* As ImageJ writes stacks past 4 GB: one page, followed by the raw pixels of the other images. */
static bool is_packed(const svx_tiff_walk *w)
{
    double bytes = w->claim.images * (double)w->first.row_bytes * (double)w->first.height;
    return w->pages == 1 && w->claim.images > 1 && w->claim.may_be_packed &&
           w->entries[0].place.pixels > 0 &&
           bytes <= (double)(w->in->file_bytes - w->entries[0].place.pixels);
}

/* Pages are not always slices, and only the description tells. */
static svx_status check_claim(const svx_tiff_walk *w)
{
    const svx_tiff_claim *claim = &w->claim;
    if (claim->has_more_axes)
        return svx_refuse(w->in, "holds several time points, or channels that cannot be told from "
                                 "its slices; save one volume as a plain stack");
    if (claim->is_reshaped)
        return svx_refuse(w->in, "has pages that are not the last two axes of the array it "
                                 "describes, as when tifffile takes a last axis of 1 for a "
                                 "channel; drop that axis, or move it to the front");
    if (claim->ome && !w->ome.has_pixels && w->pages > 1)
        return svx_refuse(w->in,
                          "leaves it to another file to say what its pages are; convert it "
                          "in Fiji: File > Import > Bio-Formats, then File > Save As > Tiff");
    if (claim->images > 1 && claim->images < (double)w->pages)
        return svx_refuse(
            w->in,
            "is not one stack: its description gives %.0f slices, but pages have been "
            "added to make %zu; save it again in one piece",
            claim->images, w->pages);
    /* OME's map may place whole channels in other files. */
    double here = (double)w->pages * (w->ome.runs > 0 ? fmin(claim->channels, MOST_FILES) : 1);
    if (claim->images > here && !is_packed(w))
        return svx_refuse(w->in,
                          "is cut short or is not one whole stack: its description gives %.0f "
                          "slices, which its %zu page(s) do not match; copy or save it again",
                          claim->images, w->pages);
    double images = fmax(claim->images, (double)w->pages);
    if (claim->channels > 1 && (w->first.samples > 1 || fmod(images, claim->channels) != 0))
        return svx_refuse(w->in,
                          "describes %.0f channels that its pages do not match; save one of them "
                          "as a plain stack",
                          claim->channels);
    if (is_packed(w) && w->first.samples > 1 && !w->in->options->has_channel &&
        !w->in->options->colours)
        return svx_choose_channel(w->in, w->first.samples);
    return SVX_OK;
}

static int by_directory(const void *directory, const void *other)
{
    size_t a = *(const size_t *)directory, b = ((const svx_tiff_entry *)other)->directory;
    return (a > b) - (a < b);
}

/* Gives the image that each plane is, with the channels alternating; SIZE_MAX if there is none. */
static svx_status follow_ome(svx_tiff_walk *w, size_t **images)
{
    size_t planes = (size_t)w->claim.images;
    *images = SVX_NEW_HOST(&w->scratch, size_t, planes);
    SVX_TRY(w->scratch.status);
    if (!svx_ome_map_planes(&w->ome, w->runs, w->directories, *images))
        return svx_refuse(w->in, "is cut short or damaged: the OME description maps its planes to "
                                 "pages that it lacks, or twice; copy or save it again");
    for (size_t *image = *images; image < *images + planes; image++) {
        const svx_tiff_entry *found =
            bsearch(image, w->entries, w->pages, sizeof *found, by_directory);
        *image = found ? (size_t)(found - w->entries) : SIZE_MAX;
    }
    return SVX_OK;
}

/* Slice z is image number `first` + z `step`, and in that the `sample`. */
static svx_status list_slices(svx_tiff_walk *w, size_t slices, size_t first, size_t step,
                              int sample)
{
    svx_image_layout *layout = w->in->layout;
    layout->shape[SVX_Z] = (int64_t)slices;
    SVX_TRY(svx_check_shape(w->in, layout->shape));
    layout->storage = SVX_RAW;
    if (is_packed(w)) {
        if (w->in->options->colours) SVX_TRY(svx_choose_colours(w->in, w->first.samples >= 3));
        uint64_t image_bytes = w->first.row_bytes * (size_t)w->first.height;
        layout->raw.origin = w->entries[0].place.pixels + first * image_bytes +
                             (uint64_t)(sample * w->first.type.bits / 8);
        layout->raw.strides[SVX_Z] = step * image_bytes;
        layout->raw.is_big_endian = w->entries[0].place.coding.is_big_endian;
        return SVX_OK;
    }
    size_t *images = NULL;
    if (w->ome.has_pixels && w->claim.images > 1 && step > 0) SVX_TRY(follow_ome(w, &images));
    layout->places = SVX_NEW_HOST(w->in->arena, svx_tiff_place, slices);
    SVX_TRY(w->in->arena->status);
    for (size_t z = 0; z < slices; z++) {
        size_t image = images ? images[first + z * step] : first + z * step;
        if (image >= w->pages)
            return svx_refuse(
                w->in,
                "lacks slice %zu, which its OME description places in another file or "
                "in none; convert it in Fiji: File > Import > Bio-Formats, then File "
                "> Save As > Tiff",
                z);
        layout->places[z] = place_of(w, image, sample);
        if (layout->places[z].pixels == 0) layout->storage = SVX_TIFF_PAGES;
    }
    return SVX_OK;
}

static svx_status choose_slices(svx_tiff_walk *w)
{
    const svx_indexer *in = w->in;
    size_t images = (size_t)fmax(w->claim.images, (double)w->pages);
    size_t channels = (size_t)w->claim.channels, slices = images / channels;
    if (channels == 1 || w->first.depth > 1) {
        SVX_TRY(svx_choose_sample(in, w->first.samples, w->first.has_alpha));
        return w->first.depth > 1
                   ? list_slices(w, (size_t)w->first.depth, 0, 0, in->layout->channel)
                   : list_slices(w, slices, 0, 1, in->layout->channel);
    }
    SVX_TRY(svx_choose_channel(in, (int64_t)channels));
    if (in->options->colours) return svx_choose_colours(in, false);
    size_t channel = (size_t)in->layout->channel;
    return w->claim.channels_alternate ? list_slices(w, slices, channel, channels, 0)
                                       : list_slices(w, slices, channel * slices, 1, 0);
}

/* The resolution tags are of the pages' rows and columns, whatever those are called. */
static svx_status name_axes(const svx_tiff_walk *w)
{
    svx_image_layout *layout = w->in->layout;
    SVX_TRY(svx_name_axes(w->in, w->claim.names, "its description"));
    svx_calibration stored = layout->calibration;
    for (int axis = 0; axis < 3; axis++)
        layout->calibration.spacing[layout->axis_at[axis]] = stored.spacing[axis];
    return SVX_OK;
}

static svx_status check_pieces(const svx_tiff_walk *w)
{
    svx_image_layout *layout = w->in->layout;
    bool is_one_volume = false;
    SVX_TRY(svx_check_claimed_bytes(w->in));
    SVX_TRY(svx_compare_seams(w->in, svx_min_size(w->pieces - 1, SVX_MOST_SEAMS), w->seams,
                              &is_one_volume));
    layout->remark = (svx_words){""};
    svx_words_add(&layout->remark, "the stack was saved in %zu pieces, which are joined",
                  w->pieces);
    return is_one_volume ? SVX_OK : svx_tiff_refuse_series(w, w->entries[w->seams[0]].directory);
}

svx_status svx_index_tiff(const svx_indexer *in)
{
    SVX_ON_RETURN(svx_tiff_end_walk)
    svx_tiff_walk w = {.in = in, .scratch = svx_arena_on(in->arena->ctx)};
    SVX_TRY(svx_tiff_walk_pages(&w));
    SVX_TRY(check_claim(&w));
    SVX_TRY(choose_slices(&w));
    if (w.claim.samples_are_slices)
        svx_words_add(&in->layout->remark,
                      "the slices were saved as the colour planes of one page");
    if (w.pieces > 1) SVX_TRY(check_pieces(&w));
    return name_axes(&w);
}

svx_status svx_index_tiff_slice(const svx_indexer *in, svx_tiff_place *place)
{
    SVX_ON_RETURN(svx_tiff_end_walk)
    svx_tiff_walk w = {in, .is_slice = true, .scratch = svx_arena_on(in->arena->ctx)};
    SVX_TRY(svx_tiff_walk_pages(&w));
    if (w.pages > 1 || w.first.depth > 1 || is_packed(&w))
        return svx_refuse(in, "is a stack, but a folder is read as one image with a file for each "
                              "slice; to work on stacks, name the files themselves");
    SVX_TRY(svx_choose_sample(in, w.first.samples, w.first.has_alpha));
    *place = place_of(&w, 0, in->layout->channel);
    in->layout->storage = place->pixels > 0 ? SVX_RAW : SVX_TIFF_PAGES;
    return SVX_OK;
}
