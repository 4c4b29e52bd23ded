/* ITK's MetaImage: lines of "Key = value", then the samples (.mha) or their file's name (.mhd). */
#include <string.h>
#include <strings.h>

#include "io/image/formats/formats.h"
#include "io/image/formats/header.h"
#include "io/image/formats/raw_array.h"

typedef struct fields {
    svx_raw_array raw;
    int64_t axes, channels, header_bytes;
    double spacing[SVX_MOST_AXES], size[SVX_MOST_AXES], metres;
    int spacings, sizes; /* how many numbers those have */
    bool is_text, is_compressed, has_data, is_local;
} fields;

bool svx_is_metaimage(const svx_head *head)
{
    const char *text = (const char *)head->bytes;
    return strchr(text, '=') &&
           (strcasestr(text, "DimSize") || strstr(text, "ObjectType") || strstr(text, "NDims"));
}

/* MetaIO's long has 32 bits. */
static bool parse_type(const char *value, svx_sample_type *type)
{
    static const char *const names[][2] = {{"CHAR", "i8"},   {"INT", "i32"},   {"LONG", "i32"},
                                           {"ULONG", "u32"}, {"FLOAT", "f32"}, {0}};
    char name[32] = "";
    if (strncasecmp(value, "MET_", 4) != 0 || sscanf(value + 4, "%31s", name) != 1) return false;
    char *suffix = strcasestr(name, "_ARRAY");
    if (suffix) *suffix = '\0';
    return svx_sample_type_parse_in(names, name, type);
}

static bool is_true(const char *value)
{
    return *value == 'T' || *value == 't' || *value == '1';
}

/* False if the value means nothing. Keys that do not bear on the samples are passed over. */
static bool parse_field(fields *f, const char *key, const char *value)
{
    svx_array *array = &f->raw.array;
    if (strcmp(key, "objecttype") == 0) return strcasecmp(value, "Image") == 0;
    if (strcmp(key, "ndims") == 0) return svx_parse_integers(value, 1, &f->axes) == 1;
    if (strcmp(key, "dimsize") == 0)
        return (array->rank = svx_parse_integers(value, SVX_MOST_AXES - 1, array->extents)) > 0;
    if (strcmp(key, "elementtype") == 0) return parse_type(value, &f->raw.type);
    if (strcmp(key, "elementnumberofchannels") == 0)
        return svx_parse_integers(value, 1, &f->channels) == 1 && f->channels > 0;
    if (strcmp(key, "headersize") == 0)
        return svx_parse_integers(value, 1, &f->header_bytes) == 1 && f->header_bytes >= -1;
    if (strcmp(key, "elementspacing") == 0)
        return (f->spacings = svx_parse_reals(value, SVX_MOST_AXES, f->spacing)) > 0;
    if (strcmp(key, "elementsize") == 0)
        return (f->sizes = svx_parse_reals(value, SVX_MOST_AXES, f->size)) > 0;
    if (strcmp(key, "distanceunits") == 0) f->metres = svx_metres_in(value);
    if (strcmp(key, "binarydata") == 0) f->is_text = !is_true(value);
    if (strcmp(key, "compresseddata") == 0) f->is_compressed = is_true(value);
    if (strcmp(key, "binarydatabyteordermsb") == 0 || strcmp(key, "elementbyteordermsb") == 0)
        f->raw.is_big_endian |= is_true(value);
    return true;
}

/* The data file should be the last key, but in headers that people have typed it may not be. */
static svx_status read_fields(svx_header *header, fields *f)
{
    while (!f->is_local && svx_header_next(header)) {
        const char *value = header->line[0] == '#' ? NULL : svx_header_split(header, '=');
        if (!value) continue;
        if (strcmp(header->line, "elementdatafile") == 0 && !f->has_data) {
            f->has_data = true;
            f->is_local = strcasecmp(value, "LOCAL") == 0;
            if (!f->is_local) SVX_TRY(svx_name_data_files(header->in, header, value));
        } else if (!parse_field(f, header->line, value)) {
            return svx_refuse(header->in,
                              "has '%s = %s' in its MetaImage header, which is not read",
                              header->line, value);
        }
    }
    if (!f->has_data) return svx_header_refuse(header, "ElementDataFile");
    if (f->raw.type.bits == 0) return svx_header_refuse(header, "ElementType");
    if (f->axes < 1 || f->axes != f->raw.array.rank)
        return svx_header_refuse(header, "NDims and DimSize");
    int most = f->axes > 3 ? (int)f->axes : 3;
    if (f->spacings > most) return svx_header_refuse_edges(header, "ElementSpacing");
    if (f->sizes > most) return svx_header_refuse_edges(header, "ElementSize");
    return SVX_OK;
}

svx_status svx_index_metaimage(const svx_indexer *in)
{
    SVX_HEADER(header, in);
    fields f = {.channels = 1};
    SVX_TRY(read_fields(&header, &f));
    svx_raw_array *raw = &f.raw;
    memcpy(raw->array.names, "xyzt", 4);
    svx_array_reverse(&raw->array, f.channels);
    raw->source.encoding = f.is_text ? SVX_DECIMAL : f.is_compressed ? SVX_DEFLATED : SVX_PLAIN;
    if (f.is_local) raw->source.begin = svx_header_place(&header);
    if (f.header_bytes > 0) raw->source.begin = (uint64_t)f.header_bytes;
    if (f.header_bytes < 0) raw->skip = -1;

    bool has_spacing = f.spacing[0] != 0;
    svx_calibrate(in, has_spacing ? f.spacing : f.size, f.metres,
                  has_spacing ? "ElementSpacing" : "ElementSize");
    svx_words_add(&in->layout->axes, "DimSize lists x, y, z");
    return svx_index_raw_array(in, raw);
}
