/* PNG files, through libpng. */
#include <png.h>
#include <string.h>

#include "io/file/input_file.h"
#include "io/image/formats/formats.h"
#include "io/image/formats/picture/picture.h"

typedef struct source {
    int descriptor;
    uint64_t at;
    svx_words *cause;
    png_structp png;
    png_infop info;
    int passes;
} source;

static void on_error(png_structp png, png_const_charp text)
{
    svx_words_add(((source *)png_get_error_ptr(png))->cause, "%s", text);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp text)
{
    (void)png, (void)text;
}

static void read_bytes(png_structp png, png_bytep to, size_t bytes)
{
    source *s = png_get_io_ptr(png);
    if (!svx_read_fully(s->descriptor, s->at, bytes, to)) png_error(png, "it ends early");
    s->at += bytes;
}

static void describe(source *s, svx_picture *picture)
{
    png_structp png = s->png;
    png_set_read_fn(png, s, read_bytes);
    png_set_user_limits(png, SVX_MAX_EDGE, SVX_MAX_EDGE);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* texts, profiles */
    png_read_info(png, s->info);
    png_set_swap(png);
    s->passes = png_set_interlace_handling(png);
    int kind = png_get_color_type(png, s->info), count = 0;
    *picture = (svx_picture){png_get_image_height(png, s->info), png_get_image_width(png, s->info),
                             png_get_bit_depth(png, s->info), png_get_channels(png, s->info),
                             .has_alpha = kind & PNG_COLOR_MASK_ALPHA};
    picture->buffer_bytes =
        (double)png_get_rowbytes(png, s->info) * (s->passes > 1 ? (double)picture->height : 1);
    png_colorp entries = NULL;
    if (kind != PNG_COLOR_TYPE_PALETTE || !png_get_PLTE(png, s->info, &entries, &count)) return;
    uint32_t colours[PNG_MAX_PALETTE_LENGTH];
    svx_samples_join_colours(&entries->red, &entries->green, &entries->blue, sizeof *entries,
                             (size_t)count, colours);
    picture->meaning = svx_meaning_of_palette(colours, (size_t)count, picture->bits);
}

/* All rows are read whatever the box, since the checksums come after them. */
static void read_rows(const source *s, svx_decoding *decoding)
{
    svx_box box = decoding->reading->box;
    size_t stride = s->passes > 1 ? png_get_rowbytes(s->png, s->info) : 0;
    for (int pass = 1; pass <= s->passes; pass++) {
        for (int64_t y = 0; y < decoding->picture.height; y++) {
            uint8_t *row = decoding->buffer + (size_t)y * stride;
            png_read_row(s->png, row, NULL);
            if (pass == s->passes && y >= box.begin[SVX_Y] && y < box.end[SVX_Y])
                svx_picture_yield(decoding, y, row);
        }
    }
    png_read_end(s->png, NULL);
}

static bool read_or_jump(source *s, svx_picture *picture, svx_decoding *decoding)
{
    if (setjmp(png_jmpbuf(s->png))) return false;
    describe(s, picture);
    if (!decoding) return true;
    if (!svx_picture_fits(decoding)) return false;
    read_rows(s, decoding);
    return true;
}

/* With no `decoding`, it reads only the header. */
static bool read_png(int descriptor, svx_picture *picture, svx_decoding *decoding, svx_words *cause)
{
    source s = {descriptor, .cause = cause};
    s.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &s, on_error, on_warning);
    s.info = png_create_info_struct(s.png);
    bool ok = s.info && read_or_jump(&s, picture, decoding);
    png_destroy_read_struct(&s.png, &s.info, NULL);
    return ok;
}

bool svx_decode_png(svx_decoding *decoding, svx_words *cause)
{
    return read_png(decoding->descriptor, &decoding->picture, decoding, cause);
}

/* A chunk has a length, a name, its content and a checksum. libpng would take an animation for its
 * first frame. */
static svx_status check_chunks(const svx_indexer *in)
{
    uint8_t start[8];
    for (uint64_t at = 8; svx_read_fully(in->descriptor, at, sizeof start, start);) {
        at += 12 + svx_number_at(start, 4, true);
        if (memcmp(start + 4, "acTL", 4) == 0)
            return svx_refuse(in,
                              "is an animated PNG; save its frames as a folder or a TIFF stack");
        if (memcmp(start + 4, "IEND", 4) == 0 && at <= in->file_bytes) return SVX_OK;
        if (start[4] < 'A') break;
    }
    return svx_refuse(in, "is cut short or damaged; copy or save it again");
}

svx_status svx_index_png(const svx_indexer *in)
{
    SVX_TRY(check_chunks(in));
    svx_picture picture;
    svx_words cause = {""};
    if (read_png(in->descriptor, &picture, NULL, &cause)) return svx_index_picture(in, &picture);
    return svx_refuse(in, "is damaged (%s); copy or save it again", cause.text);
}
