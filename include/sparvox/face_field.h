/* sparvox/face_field.h: values on the faces of a grid's voxels, as on a staggered grid. */
#ifndef SVX_FACE_FIELD_H
#define SVX_FACE_FIELD_H

#include <sparvox/field.h>

SVX_BEGIN_DECLS

/** Each voxel holds the values on its own six faces, so those against a wall or the box have a
 * place too, and a kernel finds a divergence without a neighbour. Two voxels each hold the face
 * that they share. The parts are ordinary fields, which are read, saved and carried like any other.
 */
typedef struct svx_face_field {
    svx_field *on[3][2]; /**< The low and the high face across z, y and x. */
    /** Those six as an array, which is swapped, filled or written as one, and given to a kernel's
     * SVX_IN(u[3][2]). */
    svx_field *whole;
} svx_face_field;

/** Adds the six fields, as svx_field_create does. For the `name` "u" they are "u z-", "u z+", "u
 * y-" and so on. Collective. On failure all are NULL. */
SVX_API svx_status svx_face_field_create(svx_grid *grid, const char *name, svx_type type,
                                         double background, svx_face_field *out);
/** Finds them again, as after a restart. If they are not there, all are NULL and the status is
 * SVX_ERR_ARGUMENT. */
SVX_API svx_status svx_face_field_find(const svx_grid *grid, const char *name, svx_face_field *out);
SVX_API void svx_face_field_destroy(svx_face_field *field); /**< On all ranks. Leaves NULLs. */

SVX_END_DECLS
#endif
