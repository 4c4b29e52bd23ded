/* Arrays of fields. The parts are plain fields, whose names are all that a checkpoint keeps of the
 * array. */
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

/* Joins the fields whose names follow from that of `first`, if it is named like a first part. */
static svx_status restore(svx_field *first, bool is_of_faces)
{
    size_t length = strlen(first->name), ending = strlen(name_of_part("", is_of_faces, 0).text);
    if (length <= ending) return SVX_OK;
    char name[SVX_MAX_NAME + 1] = {0};
    memcpy(name, first->name, length - ending);
    if (strcmp(name_of_part(name, is_of_faces, 0).text, first->name) != 0) return SVX_OK;

    svx_field *parts[SVX_MAX_PARTS] = {first}, *array = NULL;
    size_t count = 1;
    for (; count < (is_of_faces ? SVX_DIRECTIONS : SVX_MAX_PARTS); count++) {
        svx_field *part = svx_field_named(first->grid, name_of_part(name, is_of_faces, count).text);
        if (!part || part->parts || part->type != first->type) break;
        parts[count] = part;
    }
    if (is_of_faces ? count < SVX_DIRECTIONS : svx_field_named(first->grid, name) != NULL)
        return SVX_OK;
    return join(name, is_of_faces, count, parts, &array);
}

svx_status svx_grid_restore_arrays(svx_grid *grid)
{
    for (svx_field *field = grid->fields; field; field = field->next) {
        SVX_TRY(restore(field, false));
        SVX_TRY(restore(field, true));
    }
    return SVX_OK;
}
