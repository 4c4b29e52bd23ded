/* Raw and NumPy files: one array of bare samples, after a header. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/layout.h"

enum { MOST_HEADER_BYTES = 4096 };

/* An array that fills the rest of a file. */
typedef struct array {
    uint64_t origin;
    int rank;
    int64_t extents[SVX_MOST_AXES];
    bool in_fortran_order;
} array;

static double end_of(const svx_layout *layout, const array *a)
{
    double bytes = layout->type.bits / 8.0;
    for (int axis = 0; axis < a->rank; axis++) bytes *= (double)a->extents[axis];
    return (double)a->origin + bytes;
}

/* The array's size must have been checked against the file's. */
static svx_status place(const svx_indexer *in, const array *a)
{
    svx_layout *layout = in->layout;
    svx_array_axes axes;
    SVX_TRY(svx_interpret_array(in, a->rank, a->extents, &axes));
    uint64_t strides[SVX_MOST_AXES] = {0}, stride = (uint64_t)layout->type.bits / 8;
    for (int i = 0; i < a->rank; i++) {
        int axis = a->in_fortran_order ? i : a->rank - 1 - i;
        strides[axis] = stride;
        stride *= (uint64_t)a->extents[axis];
    }
    layout->storage = SVX_BARE;
    layout->is_transposed = a->in_fortran_order;
    layout->bare.origin = a->origin;
    if (axes.channel >= 0) layout->bare.origin += (uint64_t)layout->channel * strides[axes.channel];
    for (int stored = 0; stored < 3; stored++) {
        int axis = axes.space[a->in_fortran_order ? 2 - stored : stored];
        layout->shape[stored] = axis < 0 ? 1 : a->extents[axis];
        layout->bare.strides[stored] = axis < 0 ? (uint64_t)layout->type.bits / 8 : strides[axis];
    }
    return SVX_OK;
}

svx_status svx_index_raw(const svx_indexer *in)
{
    const svx_image_options *options = in->options;
    const int64_t *shape = options->shape;
    svx_layout *layout = in->layout;
    strcpy(layout->format, "raw");
    if (!options->dtype || !(shape[0] || shape[1] || shape[2]))
        return svx_refuse(
            in, "can be read as raw samples only with both `shape` (z, y, x) and `dtype`");
    SVX_REQUIRE(in->arena->ctx, svx_sample_type_parse(options->dtype, &layout->type),
                "`dtype` takes u8, u16, u32, u64, i8, i16, i32, i64, f16, f32 or f64, which count "
                "bits, not '%s'",
                options->dtype);
    SVX_REQUIRE(in->arena->ctx, options->offset >= 0, "the offset %" PRId64 " is negative",
                options->offset);
    layout->bare.is_big_endian = options->big_endian;
    array a = {(uint64_t)options->offset, 3, {shape[0], shape[1], shape[2]}, false};
    if (end_of(layout, &a) == (double)in->file_bytes) return place(in, &a);

    svx_words header = {""};
    if (a.origin > 0) svx_words_add(&header, " after an offset of %" PRIu64, a.origin);
    return svx_refuse(in,
                      "has %" PRIu64 " bytes, but %s voxels of %s%s make %.0f; check `shape`, "
                      "`dtype` and `offset`, and that the file is whole",
                      in->file_bytes, svx_extents_in_words(3, shape).text, options->dtype,
                      header.text, end_of(layout, &a));
}

/* The header is like {'descr': '<u2', 'fortran_order': False, 'shape': (100, 50, 60), }. */
static const char *value_of(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static bool parse_type(const char *text, svx_layout *layout)
{
    static const char kinds[] = {[SVX_UNSIGNED] = 'u', [SVX_SIGNED] = 'i', [SVX_FLOATING] = 'f', 0};
    if (!text[0] || !strchr("<>|=", text[0]) || !text[1]) return false;
    const char *kind = strchr(kinds, text[1] == 'b' ? 'u' : text[1]);
    long bytes = strtol(text + 2, NULL, 10);
    if (!kind || (bytes != 1 && bytes != 2 && bytes != 4 && bytes != 8)) return false;
    layout->type = (svx_sample_type){(svx_sample_kind)(kind - kinds), 8 * (int)bytes};
    layout->bare.is_big_endian = text[0] == '>';
    return svx_sample_is_known(layout->type);
}

static bool parse_shape(const char *text, array *a)
{
    if (*text++ != '(') return false;
    for (char *end = NULL; *text != ')'; text = end + strspn(end, "L, ")) {
        if (a->rank == SVX_MOST_AXES || *text < '0' || *text > '9') return false;
        a->extents[a->rank++] = strtoll(text, &end, 10);
    }
    return true;
}

static bool read_header(const svx_indexer *in, char header[MOST_HEADER_BYTES], array *a)
{
    uint8_t start[12];
    if (pread(in->descriptor, start, sizeof start, 0) != sizeof start) return false;
    int version = start[6];
    size_t length = 0, length_bytes = version == 1 ? 2 : 4;
    memcpy(&length, start + 8, length_bytes);
    a->origin = 8 + length_bytes + length;
    size_t wanted = length < MOST_HEADER_BYTES ? length : MOST_HEADER_BYTES - 1;
    if (version < 1 || version > 3 ||
        pread(in->descriptor, header, wanted, (off_t)(8 + length_bytes)) != (ssize_t)wanted)
        return false;
    const char *order = value_of(header, "fortran_order");
    a->in_fortran_order = strncmp(order, "True", 4) == 0;
    return (a->in_fortran_order || strncmp(order, "False", 5) == 0) &&
           parse_shape(value_of(header, "shape"), a);
}

svx_status svx_index_npy(const svx_indexer *in)
{
    svx_layout *layout = in->layout;
    strcpy(layout->format, "npy");
    char header[MOST_HEADER_BYTES] = "";
    array a = {0};
    if (!read_header(in, header, &a))
        return svx_refuse(in, "is cut short or damaged in its NumPy header; copy or save it again");
    const char *type = value_of(header, "descr");
    if (!parse_type(type, layout))
        return svx_refuse(in,
                          "holds NumPy's type '%.*s'; save booleans, integers or floats of up to "
                          "64 bits",
                          (int)strcspn(type, "'\""), type);
    if (end_of(layout, &a) == (double)in->file_bytes) return place(in, &a);
    return svx_refuse(in,
                      "is cut short or is not one array: it has %" PRIu64 " bytes, but its header "
                      "(%s) makes %.0f; copy or save it again",
                      in->file_bytes, svx_extents_in_words(a.rank, a.extents).text,
                      end_of(layout, &a));
}
