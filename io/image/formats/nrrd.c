/* NRRD: lines of "field: value", with the samples after an empty line or in other files. Its lists
 * begin with the axis that varies fastest. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "io/image/formats/formats.h"
#include "io/image/formats/header.h"
#include "io/image/formats/raw_array.h"

enum { MOST_AXES = 16 }; /* as the format has it */

typedef struct fields {
    svx_raw_array raw;
    int64_t axes;
    bool has_encoding, has_endian, has_too_many_edges;
    char kinds[SVX_MOST_AXES], labels[SVX_MOST_AXES]; /* as in svx_array */
    double spacings[MOST_AXES], metres[MOST_AXES], space_metres;
} fields;

/* Copies the next of a list's items, which may be in quotes or brackets. False if there is none. */
static bool next_item(const char **list, char item[256])
{
    const char *begin = *list + strspn(*list, " \t");
    const char *closing = *begin == '"' ? "\"" : *begin == '(' ? ")" : " \t";
    if (!*begin) return false;
    begin += *closing != ' ';
    size_t length = strcspn(begin, closing);
    snprintf(item, 256, "%.*s", (int)length, begin);
    *list = begin + length + (begin[length] != '\0');
    return true;
}

static char letter_of_kind(const char *kind)
{
    static const char *const spatial[] = {"domain", "space", "???", "none"};
    for (size_t i = 0; i < sizeof spatial / sizeof *spatial; i++)
        if (strcasecmp(kind, spatial[i]) == 0) return 0;
    return strcasecmp(kind, "time") == 0 ? 't' : 'c';
}

static void parse_item(fields *f, const char *key, int axis, const char *item)
{
    double vector[4] = {0};
    if (strcmp(key, "kinds") == 0 && !f->kinds[axis]) f->kinds[axis] = letter_of_kind(item);
    if (strcmp(key, "labels") == 0) f->labels[axis] = svx_axis_letter(item, strlen(item));
    if (strcmp(key, "units") == 0) f->metres[axis] = svx_metres_in(item);
    if (strcmp(key, "spaceunits") == 0 && axis == 0) f->space_metres = svx_metres_in(item);
    if (strcmp(key, "spacings") == 0)
        f->has_too_many_edges |= svx_parse_reals(item, 1, &f->spacings[axis]) < 0;
    if (strcmp(key, "spacedirections") != 0) return;
    int count = svx_parse_reals(item, f->axes > 3 ? 4 : 3, vector);
    f->has_too_many_edges |= count < 0;
    if (count > 0)
        f->spacings[axis] = hypot(hypot(vector[0], vector[1]), vector[2]);
    else if (!f->kinds[axis])
        f->kinds[axis] = 'c';
}

static bool parse_encoding(const char *value, svx_encoding *encoding)
{
    static const struct {
        const char *name;
        svx_encoding encoding;
    } known[] = {{"raw", SVX_PLAIN},     {"gzip", SVX_DEFLATED}, {"gz", SVX_DEFLATED},
                 {"ascii", SVX_DECIMAL}, {"text", SVX_DECIMAL},  {"txt", SVX_DECIMAL}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        *encoding = known[i].encoding;
        if (strcasecmp(value, known[i].name) == 0) return true;
    }
    return false;
}

static const char *const type_names[][2] = {{"int", "i32"}, {"float", "f32"}, {0}};

/* False if the value means nothing, or something that is not read. */
static bool parse_field(fields *f, const char *key, const char *value)
{
    svx_raw_array *raw = &f->raw;
    if (strcmp(key, "dimension") == 0) return svx_parse_integers(value, 1, &f->axes) == 1;
    if (strcmp(key, "sizes") == 0)
        return (raw->array.rank = svx_parse_integers(value, MOST_AXES, raw->array.extents)) > 0;
    if (strcmp(key, "type") == 0) return svx_sample_type_parse_in(type_names, value, &raw->type);
    if (strcmp(key, "encoding") == 0)
        return f->has_encoding = parse_encoding(value, &raw->source.encoding);
    if (strcmp(key, "endian") == 0) {
        raw->is_big_endian = strcasecmp(value, "big") == 0;
        return f->has_endian = raw->is_big_endian || strcasecmp(value, "little") == 0;
    }
    if (strcmp(key, "lineskip") == 0)
        return svx_parse_integers(value, 1, &raw->lines) == 1 && raw->lines >= 0;
    if (strcmp(key, "byteskip") == 0)
        return svx_parse_integers(value, 1, &raw->skip) == 1 && raw->skip >= -1;
    char item[256];
    for (int axis = 0; axis < MOST_AXES && next_item(&value, item); axis++)
        parse_item(f, key, axis, item);
    return true;
}

static svx_status read_fields(svx_header *header, fields *f)
{
    const svx_indexer *in = header->in;
    while (svx_header_next(header) && header->line[0]) {
        const char *value = header->line[0] == '#' ? NULL : svx_header_split(header, ':');
        if (!value || *value == '=') continue; /* the user's own "key:=value" */
        if (strcmp(header->line, "datafile") == 0)
            SVX_TRY(svx_name_data_files(in, header, value));
        else if (!parse_field(f, header->line, value))
            return svx_refuse(
                in,
                "has '%s: %s' in its NRRD header, which is not read; save it again in "
                "Python: import nrrd; nrrd.write('image.nrrd', nrrd.read(FILE)[0])",
                header->line, value);
    }
    const svx_raw_array *raw = &f->raw;
    if (f->axes < 1 || f->axes != raw->array.rank)
        return svx_header_refuse(header, "dimension and sizes");
    if (raw->type.bits == 0) return svx_header_refuse(header, "type");
    if (f->has_too_many_edges)
        return svx_header_refuse_edges(header, "spacings or space directions");
    if (!f->has_encoding) return svx_header_refuse(header, "encoding");
    if (!f->has_endian && raw->type.bits > 8 && raw->source.encoding != SVX_DECIMAL)
        return svx_header_refuse(header, "endian");
    return SVX_OK;
}

/* The spacings belong to the array's axes, which are known only once it is interpreted. */
static svx_status calibrate(const svx_indexer *in, const fields *f)
{
    svx_array_axes axes;
    in->layout->type = f->raw.type;
    SVX_TRY(svx_interpret_array(in, &f->raw.array, &axes));
    double edges[3] = {0};
    bool has_units = true;
    for (int stored = 0; stored < 3; stored++) {
        if (axes.space[stored] < 0) continue;
        int axis = f->raw.array.rank - 1 - axes.space[stored];
        double metres = f->space_metres ? f->space_metres : f->metres[axis];
        edges[2 - in->layout->axis_at[stored]] = f->spacings[axis] * (metres ? metres : 1);
        has_units &= metres > 0;
    }
    svx_calibrate(in, edges, has_units, "the NRRD header");
    return SVX_OK;
}

svx_status svx_index_nrrd(const svx_indexer *in)
{
    SVX_HEADER(header, in);
    fields f = {0};
    SVX_TRY(read_fields(&header, &f));
    svx_raw_array *raw = &f.raw;
    for (int axis = 0; axis < raw->array.rank; axis++)
        raw->array.names[axis] = (char)(f.kinds[axis] ? f.kinds[axis] : f.labels[axis]);
    raw->array.named_by = "its labels";
    svx_array_reverse(&raw->array, 0);
    if (!in->layout->names) raw->source.begin = svx_header_place(&header);
    if (raw->source.encoding == SVX_DECIMAL && raw->skip > 0) {
        raw->source.begin += (uint64_t)raw->skip;
        raw->skip = 0;
    }
    svx_words_add(&in->layout->axes, "the sizes list x, y, z");
    SVX_TRY(calibrate(in, &f));
    return svx_index_raw_array(in, raw);
}
