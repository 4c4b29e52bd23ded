/* Arrays of fields. The parts are plain fields, named after the array. */
#include <stdio.h>
#include <string.h>

#include "src/grid/field/field.h"

typedef struct part_name {
    char text[SVX_MAX_NAME + 32];
} part_name;

static part_name name_of_part(const char *name, bool is_of_faces, size_t part)
{
    part_name out;
    if (is_of_faces)
        snprintf(out.text, sizeof out.text, "%s %c%c", name, "zyx"[part / 2], "-+"[part % 2]);
    else
        snprintf(out.text, sizeof out.text, "%s[%zu]", name, part);
    return out;
}

static svx_status join(const char *name, bool is_of_faces, size_t count, svx_field *const *parts,
                       svx_field **out)
{
    svx_grid *grid = parts[0]->grid;
    SVX_SCRATCH(memory, grid->ctx);
    svx_field *array = SVX_NEW_HOST(&memory, svx_field, 1);
    svx_field **kept = SVX_NEW_HOST(&memory, svx_field *, count);
    SVX_TRY(memory.status);
    *array = (svx_field){.memory = svx_arena_keep(&memory),
                         .grid = grid,
                         .next = grid->arrays,
                         .type = parts[0]->type,
                         .background = parts[0]->background,
                         .parts = kept,
                         .part_count = count,
                         .is_of_faces = is_of_faces};
    memcpy(array->name, name, strlen(name) + 1);
    for (size_t k = 0; k < count; k++) (kept[k] = parts[k])->whole = array;
    *out = grid->arrays = array;
    return SVX_OK;
}

static svx_status check_array(const svx_grid *grid, const char *name, size_t parts,
                              bool is_of_faces)
{
    SVX_TRY(svx_field_check_name(grid->ctx, name));
    SVX_REQUIRE(grid->ctx, parts >= 1 && parts <= SVX_MAX_PARTS,
                "the array \"%s\" must have from 1 to %d parts, not %zu", name, SVX_MAX_PARTS,
                parts);
    /* A field of faces may share its name with a plain one, which svx_field_find prefers. */
    const svx_field *namesake = svx_field_named(grid, name);
    SVX_REQUIRE(grid->ctx, !namesake || (is_of_faces && !namesake->parts),
                "the grid has a field \"%s\" already", name);
    return SVX_OK;
}

svx_status svx_array_create(svx_grid *grid, const char *name, size_t parts, bool is_of_faces,
                            svx_type type, double background, svx_field **out)
{
    svx_field *made[SVX_MAX_PARTS] = {NULL}, *array = NULL;
    svx_status status = check_array(grid, name, parts, is_of_faces);
    for (size_t k = 0; k < parts && status == SVX_OK; k++)
        status = svx_field_add(grid, name_of_part(name, is_of_faces, k).text, type, background, 0,
                               &made[k]);
    if (status == SVX_OK) status = join(name, is_of_faces, parts, made, &array);
    status = svx_field_agree(grid->ctx, status, array, "svx_field_create_array");
    *out = status == SVX_OK ? array : NULL;
    if (status == SVX_OK) return SVX_OK;
    for (size_t k = 0; k < SVX_MAX_PARTS; k++) svx_field_destroy(made[k]);
    svx_field_destroy(array);
    return status;
}

svx_status svx_field_create_array(svx_grid *grid, const char *name, size_t parts, svx_type type,
                                  double background, svx_field **out)
{
    return svx_array_create(grid, name, parts, false, type, background, out);
}

/* Finds the `count` fields of the array `name`. False unless `first` is named like a first part,
 * and the others are there, free and alike. */
static bool find_parts(svx_field *first, bool is_of_faces, size_t count,
                       char name[SVX_MAX_NAME + 1], svx_field **parts)
{
    size_t length = strlen(first->name), ending = strlen(name_of_part("", is_of_faces, 0).text);
    if (length <= ending || count > SVX_MAX_PARTS) return false;
    snprintf(name, length - ending + 1, "%s", first->name);
    for (size_t k = 0; k < count; k++) {
        parts[k] = svx_field_named(first->grid, name_of_part(name, is_of_faces, k).text);
        if (!parts[k] || parts[k]->parts || parts[k]->whole ||
            !svx_fields_are_alike(parts[k], first))
            return false;
    }
    return count > 0 && parts[0] == first;
}

svx_status svx_array_restore(svx_field *first, size_t count)
{
    char name[SVX_MAX_NAME + 1];
    svx_field *parts[SVX_MAX_PARTS], *array = NULL;
    if (count == 0)
        return find_parts(first, true, SVX_DIRECTIONS, name, parts)
                   ? join(name, true, SVX_DIRECTIONS, parts, &array)
                   : SVX_OK;
    SVX_REQUIRE(first->grid->ctx, find_parts(first, false, count, name, parts),
                "the field \"%s\" does not begin an array of %zu parts", first->name, count);
    return join(name, false, count, parts, &array);
}
