/* Walks a TIFF file once, checks its structure, and finds which pages are the slices. */
#include <math.h>
#include <string.h>

#include "io/tiff_description.h"
#include "io/tiff_volume.h"

/* A file of a few bytes can claim any size, so sizes are bounded before they are allocated. */
#define MOST_BAND_BYTES 0x1p31

typedef struct walk {
    const svx_indexer *in;
    svx_arena scratch;
    svx_tiff_source source;
    TIFF *tiff;
    svx_tiff_page first;
    svx_tiff_claim claim;
    size_t pages, capacity;
    svx_tiff_place *places;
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

static svx_status check_like_first(const walk *w, svx_tiff_page page)
{
    if (page.height == w->first.height && page.width == w->first.width &&
        svx_sample_types_equal(page.type, w->first.type) && page.samples == w->first.samples)
        return SVX_OK;
    return svx_refuse(w->in,
                      "is not one stack: slice %zu is %s, but slice 0 is %s; save the stack alone",
                      w->pages, page_in_words(page).text, page_in_words(w->first).text);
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
    place->pieces = is_listed ? pieces : 0;
    return SVX_OK;
}

static svx_status make_room(walk *w)
{
    if (w->pages < w->capacity) return SVX_OK;
    w->capacity = 2 * w->pages + 1;
    svx_tiff_place *places = SVX_NEW_HOST(&w->scratch, svx_tiff_place, w->capacity);
    SVX_TRY(w->scratch.status);
    if (w->pages > 0) memcpy(places, w->places, w->pages * sizeof *places);
    svx_arena_drop(&w->scratch, w->places);
    w->places = places;
    return SVX_OK;
}

static svx_status add_page(walk *w)
{
    uint32_t role = 0;
    TIFFGetFieldDefaulted(w->tiff, TIFFTAG_SUBFILETYPE, &role);
    if (role & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) return SVX_OK;

    svx_layout *layout = w->in->layout;
    svx_tiff_page page = svx_tiff_describe_page(w->tiff);
    SVX_TRY(check_encoding(w, page));
    SVX_TRY(check_size(w, page));
    if (w->pages == 0) {
        w->first = page;
        w->claim = svx_tiff_read_claim(w->tiff, page);
        layout->calibration = svx_tiff_read_calibration(w->tiff);
    }
    SVX_TRY(check_like_first(w, page));
    if (w->claim.images == 1 && svx_tiff_read_claim(w->tiff, page).images > 1)
        return svx_refuse(w->in, "is not one stack: another begins at page %zu; save it alone",
                          w->pages);
    SVX_TRY(make_room(w));
    SVX_TRY((page.depth > 1 ? locate_volume : locate_pixels)(w, page, &w->places[w->pages]));
    if (page.band_bytes > (double)layout->pages.band_bytes)
        layout->pages.band_bytes = (size_t)page.band_bytes;
    w->pages++;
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
    layout->pages.samples = page.samples;
    layout->pages.compared = 1;
    layout->bare.strides[SVX_Y] = page.row_bytes;
    layout->bare.strides[SVX_X] = (uint64_t)page.samples * (uint64_t)page.type.bits / 8;
    return SVX_OK;
}

/* Among the channels inside a pixel. Unless one is chosen, all but the opacity must be equal. */
static svx_status choose_sample(const walk *w)
{
    svx_layout *layout = w->in->layout;
    if (w->in->options->has_channel) {
        SVX_TRY(svx_choose_channel(w->in, w->first.samples));
        layout->pages.sample = layout->channel;
    } else if (w->first.samples > 1) {
        layout->channels = w->first.samples;
        layout->pages.compared = w->first.samples - w->first.has_alpha;
        svx_words_add(&layout->remark, "grey values that were saved in %d channels",
                      layout->channels);
    }
    return SVX_OK;
}

/* The place of a page, with its bare pixels moved on to the chosen sample. */
static svx_tiff_place place_of(const walk *w, size_t page)
{
    const svx_layout *layout = w->in->layout;
    svx_tiff_place place = w->places[page];
    if (layout->pages.compared > 1) place.pixels = 0;
    if (place.pixels > 0) place.pixels += (uint64_t)(layout->pages.sample * layout->type.bits / 8);
    return place;
}

/* As ImageJ writes stacks past 4 GB: one page, followed by the bare pixels of the other images. */
static bool is_packed(const walk *w)
{
    double bytes = w->claim.images * (double)w->first.row_bytes * (double)w->first.height;
    return w->pages == 1 && w->claim.images > 1 && w->claim.may_be_packed &&
           w->places[0].pixels > 0 && bytes <= (double)(w->in->file_bytes - w->places[0].pixels);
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
    if (claim->images > 1 && claim->images != (double)w->pages && !is_packed(w))
        return svx_refuse(w->in,
                          "is cut short or is not one stack: its description gives %.0f slices, "
                          "which its %zu page(s) do not match; copy or save it again",
                          claim->images, w->pages);
    double images = is_packed(w) ? claim->images : (double)w->pages;
    if (claim->channels > 1 && (w->first.samples > 1 || fmod(images, claim->channels) != 0))
        return svx_refuse(w->in,
                          "describes %.0f channels that its pages do not match; save one of them "
                          "as a plain stack",
                          claim->channels);
    if (is_packed(w) && w->first.samples > 1 && !w->in->options->has_channel)
        return svx_choose_channel(w->in, w->first.samples);
    return SVX_OK;
}

/* Slice z is image number `first` + z `step`. */
static svx_status list_slices(const walk *w, size_t slices, size_t first, size_t step)
{
    svx_layout *layout = w->in->layout;
    layout->shape[SVX_Z] = (int64_t)slices;
    SVX_TRY(svx_check_shape(w->in, layout->shape));
    layout->storage = SVX_BARE;
    if (is_packed(w)) {
        uint64_t image_bytes = w->first.row_bytes * (size_t)w->first.height;
        layout->bare.origin = place_of(w, 0).pixels + first * image_bytes;
        layout->bare.strides[SVX_Z] = step * image_bytes;
        layout->bare.is_big_endian = w->places[0].coding.is_big_endian;
        return SVX_OK;
    }
    layout->places = SVX_NEW_HOST(w->in->arena, svx_tiff_place, slices);
    SVX_TRY(w->in->arena->status);
    for (size_t z = 0; z < slices; z++) {
        layout->places[z] = place_of(w, first + z * step);
        if (layout->places[z].pixels == 0) layout->storage = SVX_TIFF_PAGES;
    }
    return SVX_OK;
}

svx_status svx_index_tiff(const svx_indexer *in)
{
    svx_layout *layout = in->layout;
    strcpy(layout->format, "tiff");
    SVX_ON_RETURN(end_walk) walk w = {.in = in, .scratch = svx_arena_on(in->arena->ctx)};
    SVX_TRY(walk_pages(&w));
    SVX_TRY(check_claim(&w));
    if (w.first.depth > 1) {
        SVX_TRY(choose_sample(&w));
        return list_slices(&w, (size_t)w.first.depth, 0, 0);
    }
    if (w.claim.samples_are_slices && w.pages == 1 && !in->options->has_channel) {
        layout->pages.samples_are_slices = true;
        svx_words_add(&layout->remark, "the slices were saved as the colour planes of one page");
        return list_slices(&w, (size_t)w.first.samples, 0, 0);
    }
    size_t images = is_packed(&w) ? (size_t)w.claim.images : w.pages;
    size_t channels = (size_t)w.claim.channels, slices = images / channels;
    if (channels == 1) {
        SVX_TRY(choose_sample(&w));
        return list_slices(&w, slices, 0, 1);
    }
    SVX_TRY(svx_choose_channel(in, (int64_t)channels));
    size_t channel = (size_t)layout->channel;
    return w.claim.channels_alternate ? list_slices(&w, slices, channel, channels)
                                      : list_slices(&w, slices, channel * slices, 1);
}

/* Slices that were split from a stack often keep its description, so it is not checked. */
svx_status svx_index_tiff_slice(const svx_indexer *in, svx_tiff_place *place)
{
    SVX_ON_RETURN(end_walk) walk w = {.in = in, .scratch = svx_arena_on(in->arena->ctx)};
    SVX_TRY(walk_pages(&w));
    if (w.pages > 1 || w.first.depth > 1 || is_packed(&w))
        return svx_refuse(in, "is a stack, but a folder is read as one image with a file for each "
                              "slice; to work on stacks, name the files themselves");
    SVX_TRY(choose_sample(&w));
    *place = place_of(&w, 0);
    return SVX_OK;
}
