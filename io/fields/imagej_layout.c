#include "io/fields/imagej_layout.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <tiff.h>

#include "io/file/words.h"

enum {
    /* ImageJ's own tags: the length of each entry, and the entries. */
    TAG_ENTRY_BYTES = 50838,
    TAG_ENTRIES = 50839,
    IMAGEJ_MAGIC = 0x494a494a,
    IMAGEJ_LABELS = 0x6c61626c,
    IMAGEJ_RANGES = 0x72616e67,

    PAGE_TAGS = 10,
    FIRST_PAGE_TAGS = PAGE_TAGS + 6,
    DESCRIPTION_BYTES = 512,
    MOST_PAGES = 1 << 24,
    MOST_PAGE_VOXELS = (1 << 30) - 1 /* a strip's length in bytes has 32 bits */
};

#define DIRECTORY_BYTES(tags) (2 + 12 * (tags) + 4)

/* An output buffer. If `memory` is NULL, it only counts the bytes. */
typedef struct buffer {
    char *memory;
    size_t length;
} buffer;

static uint32_t put(buffer *t, const void *bytes, size_t count)
{
    if (t->memory) memcpy(t->memory + t->length, bytes, count);
    t->length += count;
    return (uint32_t)(t->length - count);
}

#define PUT(t, type, ...) put(t, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static void put_tag(buffer *t, uint16_t tag, uint16_t type, size_t count, int64_t value)
{
    PUT(t, uint16_t, tag, type);
    PUT(t, uint32_t, (uint32_t)count);
    if (type == TIFF_SHORT)
        PUT(t, uint16_t, (uint16_t)value, 0);
    else
        PUT(t, uint32_t, (uint32_t)value);
}

/* Where the parts of the file lie. */
typedef struct places {
    uint32_t description, resolution[3], entry_bytes, entries, end_of_entries;
    int64_t pixels, later_directories; /* the latter is 0 if there are none */
} places;

static int64_t count_pages(const svx_imagej_stack *stack)
{
    return stack->shape[SVX_Z] * (int64_t)stack->count;
}

static int64_t page_bytes(const svx_imagej_stack *stack)
{
    return stack->shape[SVX_Y] * stack->shape[SVX_X] * (int64_t)sizeof(float);
}

/* The unit in which a voxel's edges read best, and how many make a metre. */
static const char *choose_unit(const svx_imagej_stack *stack, double *per_metre)
{
    double edge = stack->spacing[SVX_X];
    *per_metre = 1;
    if (stack->is_unitless) return "unit";
    *per_metre = edge >= 1e-4 ? 1e3 : edge >= 1e-7 ? 1e6 : 1e9;
    return edge >= 1e-4 ? "mm" : edge >= 1e-7 ? "micron" : "nm";
}

static void describe(const svx_imagej_stack *stack, char text[DESCRIPTION_BYTES])
{
    char *end = text + sprintf(text, "ImageJ=1.11a\nimages=%" PRId64 "\n", count_pages(stack));
    if (stack->count > 1)
        end += sprintf(end, "channels=%zu\nhyperstack=true\nmode=grayscale\n", stack->count);
    end += sprintf(end, "slices=%" PRId64 "\nmin=%.9g\nmax=%.9g\n", stack->shape[SVX_Z],
                   stack->channels->range[0], stack->channels->range[1]);
    double per_metre = 1;
    const char *unit = choose_unit(stack, &per_metre);
    if (stack->spacing[SVX_Z] > 0)
        end += sprintf(end, "unit=%s\nspacing=%.15g\n", unit, stack->spacing[SVX_Z] * per_metre);
    for (int axis = 0; axis < 3; axis++)
        if (stack->origin[axis] != 0)
            end += sprintf(end, "%corigin=%" PRId64 "\n", "zyx"[axis], -stack->origin[axis]);
}

/* Voxels per unit, as a fraction with all the digits that fit. */
static uint32_t put_resolution(buffer *t, const svx_imagej_stack *stack, svx_axis axis)
{
    double per_metre = 1;
    choose_unit(stack, &per_metre);
    double edge = stack->spacing[axis] > 0 ? stack->spacing[axis] * per_metre : 1, scale = 1e9;
    while (scale > 1 && scale * edge > INT32_MAX) scale /= 10;
    return PUT(t, uint32_t, (uint32_t)scale, (uint32_t)fmin(fmax(round(scale * edge), 1), 4e9));
}

/* A label in UTF-16 for each page, then the display range of each channel. */
static void put_entries(buffer *t, const svx_imagej_stack *stack, places *at)
{
    size_t pages = (size_t)count_pages(stack);
    const uint32_t header[] = {IMAGEJ_MAGIC, IMAGEJ_LABELS, (uint32_t)pages, IMAGEJ_RANGES, 1};
    at->entry_bytes = PUT(t, uint32_t, sizeof header);
    for (size_t page = 0; page < pages; page++)
        PUT(t, uint32_t, 2 * (uint32_t)strlen(stack->channels[page % stack->count].label));
    PUT(t, uint32_t, (uint32_t)(stack->count * sizeof stack->channels->range));

    at->entries = put(t, header, sizeof header);
    for (size_t page = 0; page < pages; page++)
        for (const char *c = stack->channels[page % stack->count].label; *c; c++)
            PUT(t, uint16_t, *c & 0x80 ? '?' : (uint16_t)*c);
    for (size_t i = 0; i < stack->count; i++)
        put(t, stack->channels[i].range, sizeof stack->channels->range);
    at->end_of_entries = (uint32_t)t->length;
}

static void put_directory(buffer *t, const svx_imagej_stack *stack, const places *at, int64_t page,
                          const char *description)
{
    int64_t pages = count_pages(stack), height = stack->shape[SVX_Y];
    PUT(t, uint16_t, page == 0 ? FIRST_PAGE_TAGS : PAGE_TAGS);
    put_tag(t, TIFFTAG_IMAGEWIDTH, TIFF_LONG, 1, stack->shape[SVX_X]);
    put_tag(t, TIFFTAG_IMAGELENGTH, TIFF_LONG, 1, height);
    put_tag(t, TIFFTAG_BITSPERSAMPLE, TIFF_SHORT, 1, 32);
    put_tag(t, TIFFTAG_COMPRESSION, TIFF_SHORT, 1, COMPRESSION_NONE);
    put_tag(t, TIFFTAG_PHOTOMETRIC, TIFF_SHORT, 1, PHOTOMETRIC_MINISBLACK);
    if (page == 0)
        put_tag(t, TIFFTAG_IMAGEDESCRIPTION, TIFF_ASCII, strlen(description) + 1, at->description);
    put_tag(t, TIFFTAG_STRIPOFFSETS, TIFF_LONG, 1, at->pixels + page * page_bytes(stack));
    put_tag(t, TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1, 1);
    put_tag(t, TIFFTAG_ROWSPERSTRIP, TIFF_LONG, 1, height);
    put_tag(t, TIFFTAG_STRIPBYTECOUNTS, TIFF_LONG, 1, page_bytes(stack));
    if (page == 0) {
        put_tag(t, TIFFTAG_XRESOLUTION, TIFF_RATIONAL, 1, at->resolution[SVX_X]);
        put_tag(t, TIFFTAG_YRESOLUTION, TIFF_RATIONAL, 1, at->resolution[SVX_Y]);
        put_tag(t, TIFFTAG_RESOLUTIONUNIT, TIFF_SHORT, 1, RESUNIT_NONE);
    }
    put_tag(t, TIFFTAG_SAMPLEFORMAT, TIFF_SHORT, 1, SAMPLEFORMAT_IEEEFP);
    if (page == 0) {
        put_tag(t, TAG_ENTRY_BYTES, TIFF_LONG, (size_t)pages + 2, at->entry_bytes);
        put_tag(t, TAG_ENTRIES, TIFF_BYTE, at->end_of_entries - at->entries, at->entries);
    }
    bool is_last = at->later_directories == 0 || page + 1 == pages;
    PUT(t, uint32_t,
        is_last ? 0 : (uint32_t)(at->later_directories + page * DIRECTORY_BYTES(PAGE_TAGS)));
}

/* All that precedes the pixels. The directory points ahead, so this runs twice. */
static void put_head(buffer *t, const svx_imagej_stack *stack,
                     const char description[DESCRIPTION_BYTES], places *at)
{
    PUT(t, uint16_t, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? TIFF_BIGENDIAN : TIFF_LITTLEENDIAN,
        TIFF_VERSION_CLASSIC);
    PUT(t, uint32_t, 8);
    put_directory(t, stack, at, 0, description);
    at->description = put(t, description, DESCRIPTION_BYTES);
    at->resolution[SVX_X] = put_resolution(t, stack, SVX_X);
    at->resolution[SVX_Y] = put_resolution(t, stack, SVX_Y);
    put_entries(t, stack, at);
    while (t->length % 16 != 0) PUT(t, char, 0);
    at->pixels = (int64_t)t->length;
}

svx_status svx_imagej_lay_out(const svx_output_file *file, const svx_imagej_stack *stack,
                              int64_t *pixels_at)
{
    const int64_t *shape = stack->shape, pages = count_pages(stack);
    if (shape[SVX_Y] * shape[SVX_X] > MOST_PAGE_VOXELS || pages > MOST_PAGES)
        return svx_fail(file->ctx, SVX_ERR_LIMIT,
                        "cannot write %s: %" PRId64 " pages of %" PRId64 " x %" PRId64
                        " are too much for a TIFF stack; a .hdf file holds only the active voxels",
                        file->path, pages, shape[SVX_Y], shape[SVX_X]);
    char description[DESCRIPTION_BYTES] = "";
    locale_t usual = uselocale(svx_plain_locale());
    describe(stack, description);
    uselocale(usual);

    places at = {0};
    put_head(&(buffer){0}, stack, description, &at);
    int64_t pixels_end = at.pixels + pages * page_bytes(stack);
    int64_t tail_bytes = (pages - 1) * DIRECTORY_BYTES(PAGE_TAGS);
    if (pixels_end + tail_bytes > UINT32_MAX) tail_bytes = 0;
    at.later_directories = tail_bytes > 0 ? pixels_end : 0;

    SVX_SCRATCH(scratch, file->ctx);
    buffer head = {SVX_NEW_HOST(&scratch, char, (size_t)at.pixels), 0};
    buffer tail = {SVX_NEW_HOST(&scratch, char, (size_t)tail_bytes), 0};
    SVX_TRY(scratch.status);
    put_head(&head, stack, description, &at);
    for (int64_t page = 1; page < pages && tail_bytes > 0; page++)
        put_directory(&tail, stack, &at, page, NULL);
    *pixels_at = at.pixels;
    SVX_TRY(svx_output_file_put(file, 0, head.memory, head.length));
    return svx_output_file_put(file, pixels_end, tail.memory, tail.length);
}
