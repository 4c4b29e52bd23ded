#include "io/image/formats/tiff/ome.h"

#include <expat.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UUID_BYTES = 128 };

typedef struct parsing {
    XML_Parser parser;
    svx_ome ome;
    svx_ome_run *runs;
    bool is_in_uuid;
    char own_uuid[UUID_BYTES], uuid[UUID_BYTES];
} parsing;

static const char *without_prefix(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(without_prefix(*attributes), name) == 0) return attributes[1];
    return NULL;
}

static double count(const char **attributes, const char *name, double least, double otherwise)
{
    const char *value = attribute(attributes, name);
    return value ? fmax(floor(strtod(value, NULL)), least) : otherwise;
}

static void stop(parsing *p, const char *fault)
{
    p->ome.fault = fault;
    XML_StopParser(p->parser, false);
}

static void read_pixels(parsing *p, const char **attributes)
{
    static const char *const sizes[] = {"SizeZ", "SizeC", "SizeT"};
    static const char *const edges[][2] = {{"PhysicalSizeZ", "PhysicalSizeZUnit"},
                                           {"PhysicalSizeY", "PhysicalSizeYUnit"},
                                           {"PhysicalSizeX", "PhysicalSizeXUnit"}};
    svx_ome *ome = &p->ome;
    const char *order = attribute(attributes, "DimensionOrder");
    if (!order) order = "XYCZT";
    ome->has_pixels = true;
    ome->calibration = (svx_calibration){.source = "the OME description"};
    for (int i = 0; i < 3; i++) {
        const char *edge = attribute(attributes, edges[i][0]);
        const char *unit = attribute(attributes, edges[i][1]), *place = strchr(order, "ZCT"[i]);
        if (strlen(order) != 5 || !place || place < order + 2) {
            stop(p, "its DimensionOrder is unknown");
            return;
        }
        ome->order[place - order - 2] = i;
        ome->sizes[i] = count(attributes, sizes[i], 1, 1);
        ome->calibration.spacing[i] =
            svx_stored_length(edge ? strtod(edge, NULL) : 0, unit ? svx_metres_in(unit) : 1e-6);
    }
    if (!p->runs) stop(p, NULL);
}

static void begin_element(void *user, const char *name, const char **attributes)
{
    parsing *p = user;
    svx_ome *ome = &p->ome;
    name = without_prefix(name);
    if (!ome->is_ome) {
        const char *uuid = attribute(attributes, "UUID");
        snprintf(p->own_uuid, sizeof p->own_uuid, "%s", uuid ? uuid : "");
        ome->is_ome = strcmp(name, "OME") == 0;
        if (!ome->is_ome) stop(p, NULL);
    } else if (strcmp(name, "Pixels") == 0) {
        if (ome->images++ == 0) read_pixels(p, attributes);
    } else if (ome->images == 1 && p->runs && strcmp(name, "TiffData") == 0) {
        double planes = attribute(attributes, "IFD") ? 1 : -1;
        p->runs[ome->runs++] = (svx_ome_run){
            count(attributes, "IFD", 0, 0),
            {count(attributes, "FirstZ", 0, 0), count(attributes, "FirstC", 0, 0),
             count(attributes, "FirstT", 0, 0)},
            count(attributes, "PlaneCount", 0, count(attributes, "NumPlanes", 0, planes)),
            false};
    } else if (ome->images == 1 && ome->runs > 0 && strcmp(name, "UUID") == 0) {
        p->is_in_uuid = true;
        p->uuid[0] = '\0';
    }
}

static void add_text(void *user, const char *text, int length)
{
    parsing *p = user;
    size_t used = p->is_in_uuid ? strlen(p->uuid) : UUID_BYTES;
    for (int i = 0; i < length && used + 1 < UUID_BYTES; i++) {
        if ((unsigned char)text[i] <= ' ') continue;
        p->uuid[used++] = text[i];
        p->uuid[used] = '\0';
    }
}

/* A file that does not give its own UUID is taken for the first one that it names. */
static void end_element(void *user, const char *name)
{
    (void)name;
    parsing *p = user;
    if (!p->is_in_uuid) return;
    p->is_in_uuid = false;
    if (!p->own_uuid[0]) memcpy(p->own_uuid, p->uuid, UUID_BYTES);
    p->runs[p->ome.runs - 1].is_elsewhere = strcmp(p->uuid, p->own_uuid) != 0;
}

/* Its entities could multiply the text. */
static void refuse_doctype(void *user, const char *name, const char *system, const char *public,
                           int has_subset)
{
    (void)system, (void)public, (void)has_subset;
    parsing *p = user;
    p->ome.is_ome = strcmp(without_prefix(name), "OME") == 0;
    stop(p, "it has a DOCTYPE");
}

size_t svx_ome_most_runs(const char *text)
{
    return strlen(text) / strlen("<TiffData>");
}

static svx_ome parse_in(const char *encoding, const char *text, svx_ome_run *runs)
{
    parsing p = {XML_ParserCreate(encoding), .runs = runs};
    if (!p.parser) return (svx_ome){.is_ome = true, .fault = "there is no memory to parse it"};
    XML_SetUserData(p.parser, &p);
    XML_SetElementHandler(p.parser, begin_element, end_element);
    XML_SetCharacterDataHandler(p.parser, add_text);
    XML_SetStartDoctypeDeclHandler(p.parser, refuse_doctype);
    text += strspn(text, " \t\r\n");
    if (XML_Parse(p.parser, text, (int)strnlen(text, INT32_MAX), true) != XML_STATUS_OK &&
        XML_GetErrorCode(p.parser) != XML_ERROR_ABORTED) {
        p.ome.fault = XML_ErrorString(XML_GetErrorCode(p.parser));
        p.ome.is_ome |= strstr(text, "<OME") || strstr(text, ":OME");
    }
    XML_ParserFree(p.parser);
    return p.ome;
}

/* Programs on Windows write names and units in Latin-1, even where they declare UTF-8. */
svx_ome svx_ome_parse(const char *text, svx_ome_run *runs)
{
    svx_ome ome = parse_in(NULL, text, runs);
    return ome.fault ? parse_in("ISO-8859-1", text, runs) : ome;
}

static bool map_run(const svx_ome *ome, svx_ome_run run, size_t directories, size_t *of_plane)
{
    const double *sizes = ome->sizes;
    double first = 0, planes = sizes[0] * sizes[1] * sizes[2];
    for (int i = 2; i >= 0; i--) {
        int axis = ome->order[i];
        if (run.first[axis] >= sizes[axis]) return false;
        first = first * sizes[axis] + run.first[axis];
    }
    if (run.planes < 0) run.planes = fmin(planes - first, (double)directories);
    if (first + run.planes > planes || run.directory + run.planes > (double)directories)
        return false;
    for (size_t i = 0; i < (size_t)run.planes; i++) {
        size_t at[3] = {0}, rest = (size_t)first + i;
        for (int k = 0; k < 3; k++) {
            at[ome->order[k]] = rest % (size_t)sizes[ome->order[k]];
            rest /= (size_t)sizes[ome->order[k]];
        }
        size_t *directory = &of_plane[(at[SVX_OME_T] * (size_t)sizes[SVX_OME_Z] + at[SVX_OME_Z]) *
                                          (size_t)sizes[SVX_OME_C] +
                                      at[SVX_OME_C]];
        if (*directory != SIZE_MAX) return false;
        *directory = (size_t)run.directory + i;
    }
    return true;
}

bool svx_ome_map_planes(const svx_ome *ome, const svx_ome_run *runs, size_t directories,
                        size_t *of_plane)
{
    memset(of_plane, 0xff,
           (size_t)(ome->sizes[0] * ome->sizes[1] * ome->sizes[2]) * sizeof(size_t));
    if (ome->runs == 0) return map_run(ome, (svx_ome_run){.planes = -1}, directories, of_plane);
    for (const svx_ome_run *run = runs; run < runs + ome->runs; run++)
        if (!run->is_elsewhere && !map_run(ome, *run, directories, of_plane)) return false;
    return true;
}
