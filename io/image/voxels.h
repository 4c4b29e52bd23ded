/* From stored values to voxels: rows become phase codes, then bit planes, then blocks. */
#ifndef SVX_IO_IMAGE_VOXELS_H
#define SVX_IO_IMAGE_VOXELS_H

#include "io/image/selection.h"

/* What the reader may take. After each batch of `slices` it charges the voxels and blocks that
 * this rank has gained, and stops if that fails. All zeros set no limit. */
typedef struct svx_read_budget {
    svx_status (*charge)(void *account, int64_t slices, double voxels, double blocks);
    void *account;
} svx_read_budget;

bool svx_image_is_read_ahead(const svx_image *image, const svx_selection *selection);
/* For a selection that has been checked. On failure `*out` is NULL. Collective. */
svx_status svx_image_read_voxels(const svx_image *image, const svx_selection *selection,
                                 svx_read_budget budget, svx_voxels **out);

#endif
