#include <sparvox/face_field.h>

#include <stdio.h>

#include "src/grid/field/field.h"

svx_status svx_face_field_create(svx_grid *grid, const char *name, svx_type type, double background,
                                 svx_face_field *out)
{
    *out = (svx_face_field){0};
    svx_status status = svx_agree(grid->ctx, svx_field_check_name(grid->ctx, name));
    for (int dir = 0; dir < SVX_DIRECTIONS && status == SVX_OK; dir++) {
        char part[SVX_MAX_NAME + sizeof " z-"];
        snprintf(part, sizeof part, "%s %c%c", name, "zyx"[dir / 2], "-+"[dir % 2]);
        status = svx_field_create(grid, part, type, background, &out->on[dir / 2][dir % 2]);
    }
    if (status != SVX_OK) svx_face_field_destroy(out);
    return status;
}

void svx_face_field_destroy(svx_face_field *field)
{
    for (int dir = 0; dir < SVX_DIRECTIONS; dir++) svx_field_destroy(field->on[dir / 2][dir % 2]);
    *field = (svx_face_field){0};
}
