/* The three central slices of an image, as pictures of a bounded size. */
#ifndef SVX_IO_IMAGE_INSPECT_SECTIONS_H
#define SVX_IO_IMAGE_INSPECT_SECTIONS_H

#include <sparvox/image.h>

#include "core/context.h"

/* Section `axis` is the slice shape[axis] / 2 of the selection's box, mirrored and refined as its
 * grid is. Of the other two axes, the earlier runs down and the later across. Stored values are
 * greys from the lowest to the highest, and the selection's phases and outside are colours.
 * All three keep the voxels' proportions and share one scale, with at most `most_pixels` along an
 * edge. Only rank 0 gets them, in `arena`. Collective, up to the caller's svx_agree. */
svx_status svx_image_sections(svx_arena *arena, const svx_image *image,
                              const svx_selection *selection, size_t most_pixels,
                              svx_slice sections[3]);

#endif
