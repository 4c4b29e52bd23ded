/* Avizo's and Amira's files: a header that declares arrays, then each array after a line "@N". */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "io/image/formats/formats.h"
#include "io/image/formats/header.h"
#include "io/image/formats/raw_array.h"

enum { MOST_SECTIONS = 64, NAME_BYTES = 64, LONGEST_RUN = 127 };

/* From a line like: Lattice { byte[3] Data } @1(HxZip,5321) */
typedef struct section {
    char number[16], codec[16];
    svx_raw_array raw;
    int64_t packed_bytes;
} section;

typedef struct fields {
    svx_array lattice;
    bool is_text, is_big_endian;
    double box[6], metres;
    size_t count;
    section sections[MOST_SECTIONS], *chosen;
    svx_candidates candidates;
} fields;

static const char *const type_names[][2] = {{"byte", "u8"},
                                            {"ubyte", "u8"},
                                            {"sbyte", "i8"},
                                            {"int", "i32"},
                                            {"long", "i64"},
                                            {"float", "f32"},
                                            {0}};

static svx_status add_section(const svx_header *header, fields *f)
{
    const char *line = header->line, *inside = strchr(line, '{'), *mark = strchr(line, '@');
    if (f->count == MOST_SECTIONS || f->lattice.rank == 0)
        return svx_header_refuse(header, "the lattice's data");
    section *s = &f->sections[f->count++];
    char type[16] = "", name[NAME_BYTES] = "Data", bytes[32] = "";
    int used = 0;
    int64_t channels = 1;
    sscanf(inside + 1, " %15[a-z0-9] %n", type, &used);
    inside += 1 + used;
    if (*inside == '[') {
        svx_parse_integers(inside + 1, 1, &channels);
        inside += strcspn(inside, "]");
        inside += *inside == ']';
    }
    sscanf(inside, " %63[^ \t}]", name);
    sscanf(mark, "%15[@0-9] (%15[A-Za-z] ,%31[ 0-9]", s->number, s->codec, bytes);
    svx_parse_integers(bytes, 1, &s->packed_bytes);
    s->raw = (svx_raw_array){f->lattice, .is_big_endian = f->is_big_endian, .slack = UINT64_MAX};
    if (!svx_sample_type_parse_in(type_names, type, &s->raw.type) || channels < 1)
        return svx_refuse(header->in,
                          "declares '%s', which is not read; export it from Avizo with "
                          "File > Export Data As > 3D Tiff",
                          line);
    if (svx_add_candidate(header->in, &f->candidates, name, &f->lattice)) f->chosen = s;
    svx_array_reverse(&s->raw.array, channels);
    return SVX_OK;
}

static svx_status parse_line(const svx_header *header, fields *f)
{
    const char *line = header->line, *value = svx_after_word(line, "define");
    char word[32] = "";
    if (value && (value = svx_after_word(value, "Lattice"))) {
        f->lattice = (svx_array){3, {1, 1, 1}, .names = "xyz"};
        if (svx_parse_integers(value, 3, f->lattice.extents) < 2)
            return svx_header_refuse(header, "the lattice");
    }
    if ((value = strstr(line, "BoundingBox")) && (value == line || !isalnum((uint8_t)value[-1])) &&
        svx_parse_reals(value + strlen("BoundingBox"), 6, f->box) < 0)
        return svx_header_refuse_edges(header, "BoundingBox");
    if ((value = strstr(line, "Coordinates \"")) && sscanf(strchr(value, '"'), "\"%31[^\"]", word))
        f->metres = svx_metres_in(word);
    if ((value = strstr(line, "CoordType \"")) && !strstr(value, "\"uniform\""))
        return svx_refuse(header->in, "has a lattice that is not uniform; in Avizo, resample it "
                                      "to uniform coordinates");
    bool declares = strncmp(line, "Lattice", 7) == 0 && strchr(line, '{') && strchr(line, '@');
    return declares ? add_section(header, f) : SVX_OK;
}

static double stored_bytes(const section *s)
{
    return *s->codec ? (double)s->packed_bytes : svx_raw_bytes(&s->raw);
}

/* The header is on the line that begins the first section. */
static svx_status find_section(svx_header *header, const fields *f)
{
    uint64_t begin = 0;
    size_t passed = 0;
    for (const section *s = f->sections; s < f->sections + f->count; s++, passed++) {
        if (!svx_after_word(header->line, s->number)) break;
        if (s == f->chosen) begin = svx_header_place(header);
        double bytes = svx_raw_bytes(&s->raw);
        if (!svx_header_skip(header, f->is_text, 8 * bytes / s->raw.type.bits, stored_bytes(s)))
            break;
        svx_header_next_filled(header);
    }
    f->chosen->raw.source.begin = begin;
    if (passed == f->count && (!header->line[0] || *f->sections[passed - 1].codec)) return SVX_OK;
    return svx_refuse(header->in, "is cut short or damaged: its data are not as long as its header "
                                  "says; copy or save it again");
}

static svx_status choose_encoding(const svx_indexer *in, const fields *f)
{
    const char *codec = f->chosen->codec;
    svx_raw_array *raw = &f->chosen->raw;
    raw->source.encoding = f->is_text ? SVX_DECIMAL : SVX_PLAIN;
    if (!*codec) return SVX_OK;
    raw->source.encoding = strcmp(codec, "HxZip") == 0 ? SVX_DEFLATED : SVX_RUN_LENGTH;
    raw->source.bytes = (uint64_t)f->chosen->packed_bytes;
    raw->slack = raw->source.encoding == SVX_DEFLATED ? 0 : LONGEST_RUN;
    if (raw->source.encoding == SVX_DEFLATED || strcmp(codec, "HxByteRLE") == 0) return SVX_OK;
    return svx_refuse(in,
                      "is compressed with %s, which is not read; save it from Avizo as binary, "
                      "RLE or ZIP",
                      codec);
}

/* Gives the edges if the box is `less` voxels shorter than the lattice, and whether they agree. */
static bool divide_box(const fields *f, int less, double edges[3])
{
    bool are_equal = true;
    for (int i = 0; i < 3; i++) {
        int64_t steps = f->lattice.extents[i] - less;
        edges[i] = steps > 0 ? (f->box[2 * i + 1] - f->box[2 * i]) / (double)steps : 0;
        are_equal &= fabs(edges[i] - edges[0]) <= 1e-5 * edges[0];
    }
    return are_equal;
}

/* The box should join the centres of the outer voxels. Some programs put it around them instead,
 * which would make their cubes seem slightly unequal. */
static void calibrate(const svx_indexer *in, const fields *f)
{
    double between_centres[3], between_faces[3];
    bool is_around = !divide_box(f, 1, between_centres) && divide_box(f, 0, between_faces);
    svx_calibrate(in, is_around ? between_faces : between_centres, f->metres, "the BoundingBox");
}

static bool begins_section(const char *line)
{
    return line[0] == '@' && isdigit((uint8_t)line[1]);
}

svx_status svx_index_avizo(const svx_indexer *in)
{
    SVX_HEADER(header, in);
    fields f = {0};
    svx_header_next(&header);
    f.is_text = strstr(header.line, "ASCII");
    f.is_big_endian = !strstr(header.line, "LITTLE-ENDIAN");
    while (svx_header_next(&header) && !begins_section(header.line))
        SVX_TRY(parse_line(&header, &f));
    if (!begins_section(header.line)) return svx_header_refuse(&header, "the start of its data");
    if (f.count == 0)
        return svx_refuse(in, "is an Avizo file with no lattice of voxels, such as a mesh");
    SVX_TRY(svx_check_candidates(in, &f.candidates));
    SVX_TRY(find_section(&header, &f));
    SVX_TRY(choose_encoding(in, &f));
    calibrate(in, &f);
    svx_words_add(&in->layout->axes, "the lattice lists x, y, z");
    return svx_index_raw_array(in, &f.chosen->raw);
}
