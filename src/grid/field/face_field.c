#include <sparvox/face_field.h>

#include <string.h>

#include "src/grid/field/field.h"

static svx_face_field faces_of(svx_field *whole)
{
    svx_face_field faces = {.whole = whole};
    for (size_t dir = 0; whole && dir < SVX_DIRECTIONS; dir++)
        faces.on[dir / 2][dir % 2] = whole->parts[dir];
    return faces;
}

svx_status svx_face_field_create(svx_grid *grid, const char *name, svx_type type, double background,
                                 svx_face_field *out)
{
    svx_field *whole = NULL;
    svx_status status =
        svx_array_create(grid, name, SVX_DIRECTIONS, true, type, background, &whole);
    *out = faces_of(whole);
    return status;
}

svx_status svx_face_field_find(const svx_grid *grid, const char *name, svx_face_field *out)
{
    svx_field *whole = name ? grid->arrays : NULL;
    while (whole && !(whole->is_of_faces && whole->part_count && strcmp(whole->name, name) == 0))
        whole = whole->next;
    *out = faces_of(whole);
    SVX_REQUIRE(grid->ctx, whole, "the grid has no face field \"%s\"", name ? name : "");
    return SVX_OK;
}

void svx_face_field_destroy(svx_face_field *field)
{
    for (int dir = 0; dir < SVX_DIRECTIONS; dir++) svx_field_destroy(field->on[dir / 2][dir % 2]);
    svx_field_destroy(field->whole);
    *field = (svx_face_field){0};
}
