/* NumPy's .npy files. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/image/formats/formats.h"
#include "io/image/formats/raw_array.h"

enum { MOST_HEADER_BYTES = 4096 };

/* The header is like {'descr': '<u2', 'fortran_order': False, 'shape': (100, 50, 60), }. */
static const char *value_of(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static bool parse_type(const char *text, svx_raw_array *raw)
{
    static const char kinds[] = {[SVX_UNSIGNED] = 'u', [SVX_SIGNED] = 'i', [SVX_FLOATING] = 'f', 0};
    if (!text[0] || !strchr("<>|=", text[0]) || !text[1]) return false;
    const char *kind = strchr(kinds, text[1] == 'b' ? 'u' : text[1]);
    long bytes = strtol(text + 2, NULL, 10);
    if (!kind || (bytes != 1 && bytes != 2 && bytes != 4 && bytes != 8)) return false;
    raw->type = (svx_sample_type){(svx_sample_kind)(kind - kinds), 8 * (int)bytes};
    raw->is_big_endian = text[0] == '>';
    return svx_sample_is_known(raw->type);
}

static bool parse_shape(const char *text, svx_array *a)
{
    if (*text++ != '(') return false;
    for (char *end = NULL; *text != ')'; text = end + strspn(end, "L, ")) {
        if (a->rank == SVX_MOST_AXES || *text < '0' || *text > '9') return false;
        a->extents[a->rank++] = strtoll(text, &end, 10);
    }
    return true;
}

static bool read_header(const svx_indexer *in, char header[MOST_HEADER_BYTES], svx_raw_array *raw)
{
    uint8_t start[12];
    if (pread(in->descriptor, start, sizeof start, 0) != sizeof start) return false;
    int version = start[6];
    size_t length = 0, length_bytes = version == 1 ? 2 : 4;
    memcpy(&length, start + 8, length_bytes);
    raw->source.begin = 8 + length_bytes + length;
    size_t wanted = length < MOST_HEADER_BYTES ? length : MOST_HEADER_BYTES - 1;
    if (version < 1 || version > 3 ||
        pread(in->descriptor, header, wanted, (off_t)(8 + length_bytes)) != (ssize_t)wanted)
        return false;
    const char *order = value_of(header, "fortran_order");
    raw->array.is_first_fastest = strncmp(order, "True", 4) == 0;
    return (raw->array.is_first_fastest || strncmp(order, "False", 5) == 0) &&
           parse_shape(value_of(header, "shape"), &raw->array);
}

svx_status svx_index_npy(const svx_indexer *in)
{
    char header[MOST_HEADER_BYTES] = "";
    svx_raw_array raw = {0};
    if (!read_header(in, header, &raw))
        return svx_refuse(in, "is cut short or damaged in its NumPy header; copy or save it again");
    const char *type = value_of(header, "descr");
    if (!parse_type(type, &raw))
        return svx_refuse(in,
                          "holds NumPy's type '%.*s'; save booleans, integers or floats of up to "
                          "64 bits",
                          (int)strcspn(type, "'\""), type);
    return svx_index_raw_array(in, &raw);
}
