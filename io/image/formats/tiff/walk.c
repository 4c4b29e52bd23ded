#include "io/image/formats/tiff/walk.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A file of a few bytes can claim any size, so sizes are bounded before they are allocated. */
#define MOST_BAND_BYTES 0x1p31

void svx_tiff_end_walk(svx_tiff_walk *w)
{
    if (w->tiff) TIFFClose(w->tiff);
    svx_arena_release(&w->scratch);
}

static svx_status check_encoding(const svx_tiff_walk *w, svx_tiff_page page)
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

static svx_status check_size(const svx_tiff_walk *w, svx_tiff_page page)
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

static bool is_like_first(const svx_tiff_walk *w, svx_tiff_page page)
{
    return page.height == w->first.height && page.width == w->first.width &&
           svx_sample_types_equal(page.type, w->first.type) && page.samples == w->first.samples;
}

static svx_status check_like_first(const svx_tiff_walk *w, svx_tiff_page page)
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
static svx_status check_piece(const svx_tiff_walk *w, size_t slice, uint64_t at, uint64_t bytes,
                              uint64_t least)
{
    uint64_t file_bytes = w->in->file_bytes;
    if (at > 0 && bytes >= least && at <= file_bytes && bytes <= file_bytes - at) return SVX_OK;
    return svx_refuse(
        w->in, "is cut short or damaged: pixels of slice %zu are missing; copy or save it again",
        slice);
}

static svx_status locate_volume(const svx_tiff_walk *w, svx_tiff_page page)
{
    svx_image_layout *layout = w->in->layout;
    svx_tiff_piece_lists *lists = &layout->volume.lists;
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

static svx_status locate_pixels(const svx_tiff_walk *w, svx_tiff_page page, svx_tiff_place *place)
{
    TIFF *tiff = w->tiff;
    bool is_rows = page.compression == COMPRESSION_NONE && !TIFFIsTiled(tiff) && !page.is_planar;
    bool is_raw =
        is_rows && page.type.bits % 8 == 0 && place->coding.fill_order == FILLORDER_MSB2LSB;
    uint32_t pieces = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    bool is_listed = pieces <= SVX_MOST_LISTED_PIECES && svx_tiff_is_plain_codec(page.compression);
    uint64_t first = TIFFGetStrileOffset(tiff, 0);
    uint64_t band = (uint64_t)page.band_bytes, left = (uint64_t)page.height * page.row_bytes;
    for (uint32_t piece = 0; piece < pieces; piece++, left -= band) {
        uint64_t at = TIFFGetStrileOffset(tiff, piece), bytes = TIFFGetStrileByteCount(tiff, piece);
        SVX_TRY(check_piece(w, w->pages, at, bytes, !is_rows ? 1 : left < band ? left : band));
        is_raw &= at == first + piece * band;
        is_listed &= bytes <= SVX_MOST_LISTED_BYTES;
        if (!is_listed) continue;
        place->piece_offsets[piece] = at;
        place->piece_bytes[piece] = (uint32_t)bytes;
    }
    place->pixels = is_raw ? first : 0;
    bool needs_palette = w->in->options->colours && page.samples < 3; /* which is among its tags */
    place->pieces = is_listed && !needs_palette ? (uint16_t)pieces : 0;
    return SVX_OK;
}

static svx_status add_entry(svx_tiff_walk *w, svx_tiff_place place)
{
    if (w->pages == w->capacity) {
        w->capacity = 2 * w->pages + 1;
        svx_tiff_entry *entries = SVX_NEW_HOST(&w->scratch, svx_tiff_entry, w->capacity);
        SVX_TRY(w->scratch.status);
        if (w->pages > 0) memcpy(entries, w->entries, w->pages * sizeof *entries);
        svx_arena_drop(&w->scratch, w->entries);
        w->entries = entries;
    }
    w->entries[w->pages++] = (svx_tiff_entry){place, w->directories - 1};
    return SVX_OK;
}

svx_status svx_tiff_refuse_series(const svx_tiff_walk *w, size_t page)
{
    return svx_refuse(
        w->in,
        "holds several series: another begins at page %zu. Save one alone, in Python: "
        "import tifffile; tifffile.imwrite('one.tif', tifffile.imread(FILE, "
        "series=0)). If they are pieces of one volume, join them with "
        "numpy.concatenate",
        page);
}

static svx_status read_ome(svx_tiff_walk *w)
{
    w->runs = SVX_NEW_HOST(&w->scratch, svx_ome_run, svx_ome_most_runs(w->claim.ome));
    SVX_TRY(w->scratch.status);
    w->ome = svx_ome_parse(w->claim.ome, w->runs);
    w->ome.sizes[SVX_OME_C] = ceil(w->ome.sizes[SVX_OME_C] / w->first.samples);
    w->claim.fault = w->ome.fault;
    return SVX_OK;
}

/* The current page's claim. Where its planes are slices, they count as images of one sample. */
static svx_tiff_claim read_claim(const svx_tiff_walk *w, svx_tiff_page *page)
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

static svx_status begin_stack(svx_tiff_walk *w, svx_tiff_page *page)
{
    svx_image_layout *layout = w->in->layout;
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
static svx_status extend_stack(svx_tiff_walk *w, svx_tiff_page *page)
{
    svx_tiff_claim next = read_claim(w, page), *claim = &w->claim;
    if (fmax(claim->images, next.images) > 1 && claim->images == (double)w->pages &&
        claim->may_be_piece && next.may_be_piece && is_like_first(w, *page) &&
        next.label == claim->label && memcmp(next.names, claim->names, sizeof next.names) == 0) {
        if (w->pieces <= SVX_MOST_SEAMS) w->seams[w->pieces - 1] = (int64_t)w->pages;
        w->pieces++;
        claim->images += next.images;
        return SVX_OK;
    }
    bool is_series = next.begins_series && (claim->images > 1 || !is_like_first(w, *page));
    return is_series || next.images > 1 || w->ome.images > 1 ? svx_tiff_refuse_series(w, w->pages)
                                                             : SVX_OK;
}

static svx_status add_page(svx_tiff_walk *w)
{
    uint32_t role = 0;
    w->directories++;
    TIFFGetFieldDefaulted(w->tiff, TIFFTAG_SUBFILETYPE, &role);
    if (role & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) return SVX_OK;

    svx_image_layout *layout = w->in->layout;
    svx_tiff_page stored = svx_tiff_describe_page(w->tiff), page = stored;
    SVX_TRY(check_encoding(w, page));
    SVX_TRY(check_size(w, page));
    if (w->pages == 0)
        SVX_TRY(begin_stack(w, &page));
    else if (!w->is_slice && ((double)w->pages >= w->claim.images ||
                              (w->claim.begins_series && w->claim.may_be_packed)))
        SVX_TRY(extend_stack(w, &page));
    SVX_TRY(check_like_first(w, page));
    svx_tiff_place place = {TIFFCurrentDirOffset(w->tiff),
                            .coding = svx_tiff_describe_coding(w->tiff, stored)};
    SVX_TRY(page.depth > 1 ? locate_volume(w, stored) : locate_pixels(w, stored, &place));
    for (; place.sample < stored.samples / page.samples; place.sample++)
        SVX_TRY(add_entry(w, place));
    if (page.band_bytes > (double)layout->pages.band_bytes)
        layout->pages.band_bytes = (size_t)page.band_bytes;
    layout->is_lossy |=
        page.compression == COMPRESSION_JPEG || page.compression == COMPRESSION_OJPEG;
    return SVX_OK;
}

/* libtiff takes a page for the last one if the file ends inside its link to the next. */
static bool has_whole_link(const svx_tiff_walk *w)
{
    svx_tiff_directory directory = svx_tiff_locate_directory(w->tiff, w->source.descriptor);
    return directory.link + directory.word_bytes <= w->in->file_bytes;
}

svx_status svx_tiff_walk_pages(svx_tiff_walk *w)
{
    w->source.descriptor = w->in->descriptor;
    w->tiff = svx_tiff_open_source(&w->source, w->in->path);
    if (!w->tiff)
        return svx_refuse(
            w->in, "is not a TIFF file, or is cut short or damaged (%s); copy or save it again",
            svx_tiff_complaint());
    SVX_TRY(add_page(w));
    bool is_last = false;
    while (!(is_last = TIFFLastDirectory(w->tiff)) && TIFFReadDirectory(w->tiff))
        SVX_TRY(add_page(w));
    if (!is_last || !has_whole_link(w))
        return svx_refuse(w->in, "is cut short or damaged after %zu slices; copy or save it again",
                          w->pages);
    if (w->pages == 0)
        return svx_refuse(w->in, "has only pages marked as thumbnails or masks; save it again");

    svx_image_layout *layout = w->in->layout;
    svx_tiff_page page = w->first;
    layout->shape[SVX_Y] = page.height;
    layout->shape[SVX_X] = page.width;
    layout->type = page.type;
    layout->raw.strides[SVX_Y] = page.row_bytes;
    layout->raw.strides[SVX_X] = (uint64_t)page.samples * (uint64_t)page.type.bits / 8;
    return SVX_OK;
}
