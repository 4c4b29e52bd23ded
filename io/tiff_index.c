/* Walks a TIFF file once, checks its structure, and finds which pages are the slices. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sparvox/detail/portable.h>

#include "io/formats/array.h"
#include "io/formats/formats.h"
#include "io/formats/ome.h"
#include "io/formats/seams.h"
#include "io/tiff_description.h"
#include "io/tiff_volume.h"

/* A file of a few bytes can claim any size, so sizes are bounded before they are allocated. */
#define MOST_BAND_BYTES 0x1p31

/* So many of the seams between a stack's pieces are looked at. */
enum { MOST_SEAMS = 8 };
enum { MOST_FILES = 64 }; /* that an OME image is spread over, a channel in each */

/* One flat image of the file: a page, or a plane of one whose planes are slices. */
typedef struct entry {
    svx_tiff_place place;
    size_t directory; /* counting thumbnails too, as OME does */
} entry;

typedef struct walk {
    const svx_indexer *in;
    bool is_slice; /* of a folder. Those that were split from a stack often keep its description. */
    svx_arena scratch;
    svx_tiff_source source;
    TIFF *tiff;
    svx_tiff_page first;
    svx_tiff_claim claim; /* of the first page, but `images` sums over the pieces so far */
    svx_ome ome;
    svx_ome_run *runs;
    size_t pieces;
    int64_t seams[MOST_SEAMS];
    size_t directories, pages, capacity;
    entry *entries;
} walk;

static void end_walk(walk *w)
{
    if (w->tiff) TIFFClose(w->tiff);
    svx_arena_release(&w->scratch);
}

static svx_status check_encoding(const walk *w, svx_tiff_page page)
{
    if (w->pages > 0 && (page.depth > 1 || w->first.depth > 1))
        return svx_refuse(w->in, "has a whole volume in one page (ImageDepth), and other pages "
                                 "besides; save one volume alone");
    if (!svx_sample_is_known(page.type))
        return svx_refuse(w->in, "has samples that are not integers of 1 to 32 or 64 bits, or "
                                 "floats of 16, 24, 32 or 64 bits");
    if (page.is_ycbcr)
        return svx_refuse(w->in, "holds YCbCr colours, as photographs do; save it in grey or RGB");
    if (!TIFFIsCODECConfigured(page.compression))
        return svx_refuse(w->in,
                          "uses compression %d, which this libtiff cannot decode; save it with "
                          "Deflate, LZW or none",
                          page.compression);
    return SVX_OK;
}

static svx_status check_size(const walk *w, svx_tiff_page page)
{
    int64_t slices = (int64_t)w->pages + page.depth;
    SVX_TRY(svx_check_shape(w->in, (int64_t[]){slices, page.height, page.width}));
    if (page.band_bytes > 0 && page.band_bytes <= MOST_BAND_BYTES) return SVX_OK;
    return svx_refuse(w->in,
                      "claims %.0f bytes in one strip or row of tiles, and the limit is %.0f; if "
                      "it is not damaged, save it in smaller strips",
                      page.band_bytes, MOST_BAND_BYTES);
}

static svx_words page_in_words(svx_tiff_page page)
{
    svx_words words = svx_extents_in_words(2, (int64_t[]){page.height, page.width});
    svx_words_add(&words, " of %s", svx_sample_type_name(page.type).text);
    if (page.samples > 1) svx_words_add(&words, " in %d channels", page.samples);
    return words;
}

static bool is_like_first(const walk *w, svx_tiff_page page)
{
    return page.height == w->first.height && page.width == w->first.width &&
           svx_sample_types_equal(page.type, w->first.type) && page.samples == w->first.samples;
}

static svx_status check_like_first(const walk *w, svx_tiff_page page)
{
    if (!is_like_first(w, page))
        return svx_refuse(
            w->in, "is not one stack: slice %zu is %s, but slice 0 is %s; save the stack alone",
            w->pages, page_in_words(page).text, page_in_words(w->first).text);
    if (w->in->options->colours) return SVX_OK;
    char which[64];
    snprintf(which, sizeof which, "is not one stack: slice %zu ", w->pages);
    svx_meaning meaning = svx_tiff_describe_meaning(w->tiff, page);
    return svx_check_meaning(w->in, which, &meaning, &w->in->layout->meaning);
}

/* Checked for every piece, so that a file cut short is refused whatever the crop. */
static svx_status check_piece(const walk *w, size_t slice, uint64_t at, uint64_t bytes,
                              uint64_t least)
{
    uint64_t file_bytes = w->in->file_bytes;
    if (at > 0 && bytes >= least && at <= file_bytes && bytes <= file_bytes - at) return SVX_OK;
    return svx_refuse(
        w->in, "is cut short or damaged: pixels of slice %zu are missing; copy or save it again",
        slice);
}

static svx_status locate_volume(const walk *w, svx_tiff_page page, svx_tiff_place *place)
{
    svx_layout *layout = w->in->layout;
    svx_tiff_piece_lists *lists = &layout->volume.lists;
    *place = (svx_tiff_place){TIFFCurrentDirOffset(w->tiff),
                              .coding = svx_tiff_describe_coding(w->tiff, page)};
    if (!svx_tiff_find_piece_lists(w->tiff, w->in->descriptor, page, lists))
        return svx_refuse(w->in, "is damaged: its strips or tiles do not fill its volume "
                                 "(ImageDepth); copy or save it again");
    layout->volume.piece_depth = page.piece_depth;
    layout->volume.piece_height = page.piece_height;
    bool is_plain_tile = page.compression == COMPRESSION_NONE && TIFFIsTiled(w->tiff);
    uint64_t least =
        is_plain_tile ? (uint64_t)(page.piece_depth * page.piece_height) * page.row_bytes : 1;
    uint64_t in_plane = svx_tiff_piece_at(&page, 1, 0, 0, 0);
    uint64_t in_layer = svx_tiff_piece_at(&page, 0, page.piece_depth, 0, 0);
    for (uint64_t piece = 0; piece < lists->pieces; piece++) {
        uint64_t at = 0, bytes = 0, z = piece % in_plane / in_layer * (uint64_t)page.piece_depth;
        svx_tiff_look_up_piece(w->in->descriptor, lists, piece, &at, &bytes);
        SVX_TRY(check_piece(w, z, at, bytes, least));
        if (bytes > layout->volume.longest_piece) layout->volume.longest_piece = bytes;
    }
    return SVX_OK;
}

static svx_status locate_pixels(const walk *w, svx_tiff_page page, svx_tiff_place *place)
{
    TIFF *tiff = w->tiff;
    *place = (svx_tiff_place){TIFFCurrentDirOffset(tiff),
                              .coding = svx_tiff_describe_coding(tiff, page)};
    bool is_rows = page.compression == COMPRESSION_NONE && !TIFFIsTiled(tiff) && !page.is_planar;
    bool is_bare =
        is_rows && page.type.bits % 8 == 0 && place->coding.fill_order == FILLORDER_MSB2LSB;
    uint32_t pieces = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    bool is_listed = pieces <= SVX_MOST_LISTED_PIECES && svx_tiff_is_plain_codec(page.compression);
    uint64_t first = TIFFGetStrileOffset(tiff, 0);
    uint64_t band = (uint64_t)page.band_bytes, left = (uint64_t)page.height * page.row_bytes;
    for (uint32_t piece = 0; piece < pieces; piece++, left -= band) {
        uint64_t at = TIFFGetStrileOffset(tiff, piece), bytes = TIFFGetStrileByteCount(tiff, piece);
        SVX_TRY(check_piece(w, w->pages, at, bytes, !is_rows ? 1 : left < band ? left : band));
        is_bare &= at == first + piece * band;
        is_listed &= bytes <= SVX_MOST_LISTED_BYTES;
        if (!is_listed) continue;
        place->piece_offsets[piece] = at;
        place->piece_bytes[piece] = (uint32_t)bytes;
    }
    place->pixels = is_bare ? first : 0;
    bool needs_palette = w->in->options->colours && page.samples < 3; /* which is among its tags */
    place->pieces = is_listed && !needs_palette ? (uint16_t)pieces : 0;
    return SVX_OK;
}

static svx_status add_entry(walk *w, svx_tiff_place place)
{
    if (w->pages == w->capacity) {
        w->capacity = 2 * w->pages + 1;
        entry *entries = SVX_NEW_HOST(&w->scratch, entry, w->capacity);
        SVX_TRY(w->scratch.status);
        if (w->pages > 0) memcpy(entries, w->entries, w->pages * sizeof *entries);
        svx_arena_drop(&w->scratch, w->entries);
        w->entries = entries;
    }
    w->entries[w->pages++] = (entry){place, w->directories - 1};
    return SVX_OK;
}

static svx_status refuse_series(const walk *w, size_t slice)
{
    return svx_refuse(
        w->in,
        "holds several series: another begins at page %zu. Save one alone, in Python: "
        "import tifffile; tifffile.imwrite('one.tif', tifffile.imread(FILE, "
        "series=0)). If they are pieces of one volume, join them with "
        "numpy.concatenate",
        slice);
}

static svx_status read_ome(walk *w)
{
    w->runs = SVX_NEW_HOST(&w->scratch, svx_ome_run, svx_ome_most_runs(w->claim.ome));
    SVX_TRY(w->scratch.status);
    w->ome = svx_ome_parse(w->claim.ome, w->runs);
    w->ome.sizes[SVX_OME_C] = ceil(w->ome.sizes[SVX_OME_C] / w->first.samples);
    w->claim.fault = w->ome.fault;
    return SVX_OK;
}

/* The claim of the current page. Where its planes are slices, they count as images of one sample.
 */
static svx_tiff_claim read_claim(const walk *w, svx_tiff_page *page)
{
    const svx_image_options *options = w->in->options;
    svx_tiff_claim claim = svx_tiff_read_claim(w->tiff, *page);
    if (claim.samples_are_slices && (w->is_slice || options->has_channel || options->colours))
        claim.samples_are_slices = claim.may_be_piece = false;
    if (!claim.samples_are_slices) return claim;
    claim.images = page->samples;
    page->samples = 1;
    page->has_alpha = false;
    return claim;
}

static svx_status begin_stack(walk *w, svx_tiff_page *page)
{
    svx_layout *layout = w->in->layout;
    w->claim = read_claim(w, page);
    w->first = *page;
    w->pieces = 1;
    layout->calibration = svx_tiff_read_calibration(w->tiff);
    layout->meaning = svx_tiff_describe_meaning(w->tiff, *page);
    if (w->is_slice) return SVX_OK;
    if (w->claim.ome && !w->claim.fault) SVX_TRY(read_ome(w));
    if (!w->claim.fault) return SVX_OK;
    return svx_refuse(w->in,
                      "has a description of its pages that cannot be understood (%s); save "
                      "it again",
                      w->claim.fault);
}

/* At a page past those that have been described, which may begin a series or a further piece. */
static svx_status extend_stack(walk *w, svx_tiff_page *page)
{
    svx_tiff_claim next = read_claim(w, page), *claim = &w->claim;
    if (claim->images > 1 && claim->images == (double)w->pages && claim->may_be_piece &&
        next.may_be_piece && is_like_first(w, *page) && next.label == claim->label &&
        memcmp(next.names, claim->names, sizeof next.names) == 0) {
        if (w->pieces <= MOST_SEAMS) w->seams[w->pieces - 1] = (int64_t)w->pages;
        w->pieces++;
        claim->images += next.images;
        return SVX_OK;
    }
    bool is_series = next.begins_series && (claim->images > 1 || !is_like_first(w, *page));
    return is_series || next.images > 1 || w->ome.images > 1 ? refuse_series(w, w->pages) : SVX_OK;
}

static svx_status add_page(walk *w)
{
    uint32_t role = 0;
    w->directories++;
    TIFFGetFieldDefaulted(w->tiff, TIFFTAG_SUBFILETYPE, &role);
    if (role & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) return SVX_OK;

    svx_layout *layout = w->in->layout;
    svx_tiff_page stored = svx_tiff_describe_page(w->tiff), page = stored;
    SVX_TRY(check_encoding(w, page));
    SVX_TRY(check_size(w, page));
    if (w->pages == 0)
        SVX_TRY(begin_stack(w, &page));
    else if (!w->is_slice && ((double)w->pages >= w->claim.images ||
                              (w->claim.begins_series && w->claim.may_be_packed)))
        SVX_TRY(extend_stack(w, &page));
    SVX_TRY(check_like_first(w, page));
    svx_tiff_place place;
    SVX_TRY((page.depth > 1 ? locate_volume : locate_pixels)(w, stored, &place));
    for (; place.sample < stored.samples / page.samples; place.sample++)
        SVX_TRY(add_entry(w, place));
    if (page.band_bytes > (double)layout->pages.band_bytes)
        layout->pages.band_bytes = (size_t)page.band_bytes;
    layout->is_lossy |=
        page.compression == COMPRESSION_JPEG || page.compression == COMPRESSION_OJPEG;
    return SVX_OK;
}

static svx_status refuse_broken_chain(const walk *w)
{
    return svx_refuse(w->in, "is cut short or damaged after %zu slices; copy or save it again",
                      w->pages);
}

/* libtiff takes a page for the last one if the file ends inside its link to the next. */
static bool has_whole_link(const walk *w)
{
    svx_tiff_directory directory = svx_tiff_locate_directory(w->tiff, w->source.descriptor);
    return directory.link + directory.word_bytes <= w->in->file_bytes;
}

static svx_status walk_pages(walk *w)
{
    w->source.descriptor = w->in->descriptor;
    w->tiff = svx_tiff_open_source(&w->source, w->in->path);
    if (!w->tiff)
        return svx_refuse(
            w->in, "is not a TIFF file, or is cut short or damaged (%s); copy or save it again",
            svx_tiff_complaint());
    SVX_TRY(add_page(w));
    while (!TIFFLastDirectory(w->tiff)) {
        if (!TIFFReadDirectory(w->tiff)) return refuse_broken_chain(w);
        SVX_TRY(add_page(w));
    }
    if (!has_whole_link(w)) return refuse_broken_chain(w);
    if (w->pages == 0)
        return svx_refuse(w->in, "has only pages marked as thumbnails or masks; save it again");

    svx_layout *layout = w->in->layout;
    svx_tiff_page page = w->first;
    layout->shape[SVX_Y] = page.height;
    layout->shape[SVX_X] = page.width;
    layout->type = page.type;
    layout->bare.strides[SVX_Y] = page.row_bytes;
    layout->bare.strides[SVX_X] = (uint64_t)page.samples * (uint64_t)page.type.bits / 8;
    return SVX_OK;
}

/* The place of an image, moved on to the chosen sample. */
static svx_tiff_place place_of(const walk *w, size_t image, int sample)
{
    const svx_layout *layout = w->in->layout;
    svx_tiff_place place = w->entries[image].place;
    place.sample = (uint16_t)(place.sample + sample);
    if (layout->pages.compared > 1) place.pixels = 0;
    if (place.pixels > 0) place.pixels += (uint64_t)(sample * layout->type.bits / 8);
    return place;
}

/* As ImageJ writes stacks past 4 GB: one page, followed by the bare pixels of the other images. */
static bool is_packed(const walk *w)
{
    double bytes = w->claim.images * (double)w->first.row_bytes * (double)w->first.height;
    return w->pages == 1 && w->claim.images > 1 && w->claim.may_be_packed &&
           w->entries[0].place.pixels > 0 &&
           bytes <= (double)(w->in->file_bytes - w->entries[0].place.pixels);
}

/* Pages are not always slices, and only the description tells. */
static svx_status check_claim(const walk *w)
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
    size_t a = *(const size_t *)directory, b = ((const entry *)other)->directory;
    return (a > b) - (a < b);
}

/* Gives the image that each plane is, with the channels alternating; SIZE_MAX if there is none. */
static svx_status follow_ome(walk *w, size_t **images)
{
    size_t planes = (size_t)w->claim.images;
    *images = SVX_NEW_HOST(&w->scratch, size_t, planes);
    SVX_TRY(w->scratch.status);
    if (!svx_ome_map_planes(&w->ome, w->runs, w->directories, *images))
        return svx_refuse(w->in, "is cut short or damaged: the OME description maps its planes to "
                                 "pages that it lacks, or twice; copy or save it again");
    for (size_t *image = *images; image < *images + planes; image++) {
        const entry *found = bsearch(image, w->entries, w->pages, sizeof *found, by_directory);
        *image = found ? (size_t)(found - w->entries) : SIZE_MAX;
    }
    return SVX_OK;
}

/* Slice z is image number `first` + z `step`, and in that the `sample`. */
static svx_status list_slices(walk *w, size_t slices, size_t first, size_t step, int sample)
{
    svx_layout *layout = w->in->layout;
    layout->shape[SVX_Z] = (int64_t)slices;
    SVX_TRY(svx_check_shape(w->in, layout->shape));
    layout->storage = SVX_BARE;
    if (is_packed(w)) {
        if (w->in->options->colours) SVX_TRY(svx_choose_colours(w->in, w->first.samples >= 3));
        uint64_t image_bytes = w->first.row_bytes * (size_t)w->first.height;
        layout->bare.origin = w->entries[0].place.pixels + first * image_bytes +
                              (uint64_t)(sample * w->first.type.bits / 8);
        layout->bare.strides[SVX_Z] = step * image_bytes;
        layout->bare.is_big_endian = w->entries[0].place.coding.is_big_endian;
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

static svx_status choose_slices(walk *w)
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
static svx_status name_axes(const walk *w)
{
    svx_layout *layout = w->in->layout;
    SVX_TRY(svx_name_axes(w->in, w->claim.names, "its description"));
    svx_calibration stored = layout->calibration;
    for (int axis = 0; axis < 3; axis++)
        layout->calibration.spacing[layout->axis_at[axis]] = stored.spacing[axis];
    return SVX_OK;
}

static svx_status check_pieces(const walk *w)
{
    svx_layout *layout = w->in->layout;
    bool is_one_volume = false;
    SVX_TRY(svx_check_claimed_bytes(w->in));
    SVX_TRY(svx_compare_seams(w->in, svx_min_size(w->pieces - 1, MOST_SEAMS), w->seams,
                              &is_one_volume));
    layout->remark = (svx_words){""};
    svx_words_add(&layout->remark, "the stack was saved in %zu pieces, which are joined",
                  w->pieces);
    return is_one_volume ? SVX_OK : refuse_series(w, w->entries[w->seams[0]].directory);
}

svx_status svx_index_tiff(const svx_indexer *in)
{
    SVX_ON_RETURN(end_walk) walk w = {.in = in, .scratch = svx_arena_on(in->arena->ctx)};
    SVX_TRY(walk_pages(&w));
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
    SVX_ON_RETURN(end_walk)
    walk w = {in, .is_slice = true, .scratch = svx_arena_on(in->arena->ctx)};
    SVX_TRY(walk_pages(&w));
    if (w.pages > 1 || w.first.depth > 1 || is_packed(&w))
        return svx_refuse(in, "is a stack, but a folder is read as one image with a file for each "
                              "slice; to work on stacks, name the files themselves");
    SVX_TRY(svx_choose_sample(in, w.first.samples, w.first.has_alpha));
    *place = place_of(&w, 0, in->layout->channel);
    in->layout->storage = place->pixels > 0 ? SVX_BARE : SVX_TIFF_PAGES;
    return SVX_OK;
}
