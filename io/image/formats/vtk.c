/* Legacy VTK files of structured points: lines with keywords, and between them arrays as text or
 * as big-endian bytes. */
#include <string.h>
#include <strings.h>

#include "io/image/formats/formats.h"
#include "io/image/formats/header.h"
#include "io/image/formats/raw_array.h"

enum { MOST_WORDS = 4, WORD_BYTES = 256 };

typedef struct walk {
    svx_header *header;
    bool is_text;
    int64_t points[3];
    double spacing[3];
    svx_array grid; /* of the points or the cells, once their data have begun */
    double tuples;
    int64_t field_arrays; /* that are yet to come */
    svx_raw_array chosen;
    svx_candidates candidates;
} walk;

/* One array, as its line declares it. */
typedef struct declared {
    const char *name, *type;
    double components, tuples;
    bool is_colour;
} declared;

static const char *const type_names[][2] = {
    {"char", "i8"},          {"int", "i32"},           {"vtkIdType", "i32"},
    {"long", "i64"},         {"float", "f32"},         {"unsigned_long", "u64"},
    {"vtktypeint64", "i64"}, {"vtktypeuint64", "u64"}, {0}};

static double count_in(const char *word)
{
    int64_t count = -1;
    svx_parse_integers(word, 1, &count);
    return (double)count;
}

/* The header is just before its values. */
static svx_status pass_array(walk *w, declared d)
{
    const svx_indexer *in = w->header->in;
    svx_raw_array raw = {w->grid, .is_big_endian = true, .slack = UINT64_MAX};
    if (!svx_sample_type_parse_in(type_names, d.type, &raw.type))
        return svx_refuse(in,
                          "has the array %s of type '%s', which is not read; save the image "
                          "alone, as unsigned_char or another type of number",
                          d.name, d.type);
    if (d.components < 1 || d.tuples < 0) return svx_header_refuse(w->header, d.name);
    raw.source.begin = svx_header_place(w->header);
    if (w->is_text) raw.source.encoding = d.is_colour ? SVX_DECIMAL_SHARES : SVX_DECIMAL;
    if (w->grid.rank > 0 && d.tuples == w->tuples && *d.name &&
        svx_add_candidate(in, &w->candidates, d.name, &w->grid)) {
        svx_array_reverse(&raw.array, (int64_t)d.components);
        w->chosen = raw;
    }
    double numbers = d.components * d.tuples;
    if (svx_header_skip(w->header, w->is_text, numbers, numbers * raw.type.bits / 8)) return SVX_OK;
    return svx_refuse(in, "is cut short or damaged in the array %s; copy or save it again", d.name);
}

static svx_status begin_data(walk *w, bool is_of_cells, const char *count)
{
    w->grid = (svx_array){3, .names = "xyz"};
    w->tuples = 1;
    for (int i = 0; i < 3; i++) {
        w->grid.extents[i] = w->points[i] - (is_of_cells && w->points[i] > 1);
        w->tuples *= (double)w->grid.extents[i];
    }
    if (w->tuples == count_in(count)) return SVX_OK;
    return svx_refuse(w->header->in,
                      "has data for %s %s, but its DIMENSIONS, which count points, make %.0f; mend "
                      "its header",
                      count, is_of_cells ? "cells" : "points", w->tuples);
}

/* The format wants a line that names a table of colours, but some writers leave it out. */
static void pass_table_name(svx_header *header)
{
    static const char keyword[] = "LOOKUP_TABLE";
    uint64_t place = svx_header_place(header);
    char start[sizeof keyword] = "";
    bool has_name = fscanf(header->file, " %12c", start) == 1 && strcasecmp(start, keyword) == 0;
    if (has_name)
        svx_header_next(header);
    else
        svx_header_seek(header, place);
}

static svx_status parse_array(walk *w, char words[MOST_WORDS][WORD_BYTES])
{
    static const struct {
        const char *keyword;
        int components;
    } fixed[] = {{"VECTORS", 3},  {"NORMALS", 3},    {"TENSORS", 9},
                 {"TENSORS6", 6}, {"GLOBAL_IDS", 1}, {"PEDIGREE_IDS", 1}};
    const char *key = words[0], *name = words[1];
    if (w->field_arrays > 0) {
        w->field_arrays--;
        return pass_array(w,
                          (declared){key, words[3], count_in(words[1]), count_in(words[2]), false});
    }
    if (strcasecmp(key, "SCALARS") == 0) {
        pass_table_name(w->header);
        return pass_array(
            w, (declared){name, words[2], *words[3] ? count_in(words[3]) : 1, w->tuples, false});
    }
    if (strcasecmp(key, "COLOR_SCALARS") == 0) /* as VTK writes any scalars of one byte */
        return pass_array(w, (declared){name, "u8", count_in(words[2]), w->tuples, true});
    if (strcasecmp(key, "LOOKUP_TABLE") == 0)
        return pass_array(w, (declared){"", "u8", 4, count_in(words[2]), true});
    for (size_t i = 0; i < sizeof fixed / sizeof *fixed; i++)
        if (strcasecmp(key, fixed[i].keyword) == 0)
            return pass_array(w, (declared){name, words[2], fixed[i].components, w->tuples, false});
    return svx_header_refuse(w->header, "a keyword that is unknown, or an array that is too long");
}

static svx_status parse_line(walk *w)
{
    svx_header *header = w->header;
    char words[MOST_WORDS][WORD_BYTES] = {""};
    sscanf(header->line, "%255s %255s %255s %255s", words[0], words[1], words[2], words[3]);
    const char *key = words[0], *rest = header->line + strlen(key);
    if (strcasecmp(key, "METADATA") == 0) {
        while (svx_header_next(header) && header->line[0]) continue;
        return SVX_OK;
    }
    if (w->field_arrays > 0) return parse_array(w, words);
    if (strcasecmp(key, "DATASET") == 0 && strcasecmp(words[1], "STRUCTURED_POINTS") != 0)
        return svx_refuse(header->in,
                          "is a VTK file of the kind %s, not STRUCTURED_POINTS; in "
                          "ParaView, apply Filters > Resample To Image and save that",
                          words[1]);
    bool is_of_cells = strcasecmp(key, "CELL_DATA") == 0;
    if (is_of_cells || strcasecmp(key, "POINT_DATA") == 0)
        return begin_data(w, is_of_cells, words[1]);
    if (strcasecmp(key, "SPACING") == 0 || strcasecmp(key, "ASPECT_RATIO") == 0)
        return svx_parse_reals(rest, 3, w->spacing) < 0 ? svx_header_refuse_edges(header, key)
                                                        : SVX_OK;
    if (strcasecmp(key, "DIMENSIONS") == 0)
        svx_parse_integers(rest, 3, w->points);
    else if (strcasecmp(key, "FIELD") == 0)
        svx_parse_integers(words[2], 1, &w->field_arrays);
    else if (strcasecmp(key, "DATASET") != 0 && strcasecmp(key, "ORIGIN") != 0 &&
             strcasecmp(key, "DIRECTION") != 0)
        return parse_array(w, words);
    return SVX_OK;
}

svx_status svx_index_vtk(const svx_indexer *in)
{
    SVX_HEADER(header, in);
    walk w = {.header = &header};
    svx_header_next(&header); /* the version */
    svx_header_next(&header); /* the title, which may be empty */
    svx_header_next_filled(&header);
    w.is_text = svx_after_word(header.line, "ASCII");
    if (!w.is_text && !svx_after_word(header.line, "BINARY"))
        return svx_header_refuse(&header, "ASCII or BINARY");
    while (svx_header_next_filled(&header)) SVX_TRY(parse_line(&w));
    if (w.field_arrays > 0 || w.candidates.counts[1] == 0)
        return svx_header_refuse(&header, "the arrays of its points or cells");
    SVX_TRY(svx_check_candidates(in, &w.candidates));
    svx_calibrate(in, w.spacing, 0, "SPACING");
    svx_words_add(&in->layout->axes, "DIMENSIONS lists x, y, z");
    return svx_index_raw_array(in, &w.chosen);
}
