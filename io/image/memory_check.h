/* Turning away a selection whose job cannot fit, before its voxels fill the host. */
#ifndef SVX_IO_IMAGE_MEMORY_CHECK_H
#define SVX_IO_IMAGE_MEMORY_CHECK_H

#include "io/image/selection.h"
#include "mpi/memory_budget.h"
#include "src/physics/footprint.h"

typedef struct svx_memory_check {
    const svx_image *image;
    const svx_selection *selection;
    svx_memory_budget budget;
    double copies;    /* of `selection` in the job, where it is only the crop of a larger one */
    bool is_in_doubt; /* the job may not fit, or the ranks may have too many voxels to number */
    bool is_watched;  /* by its memory */
    double slices, voxels, blocks; /* that this rank has read, with all their copies */
} svx_memory_check;

/* Decides at once for a mirrored or refined crop, from the crop alone. Collective. */
svx_status svx_memory_check_begin(const svx_image *image, const svx_selection *selection,
                                  svx_memory_check *out);
/* While it is in doubt: adds what some more `slices` of the crop hold, and refuses as soon as not
 * even the grid could be built. Local. */
svx_status svx_memory_check_add(svx_memory_check *check, int64_t slices, double voxels,
                                double blocks);

/* The reader, in voxels.c: svx_image_select once the check has begun. Collective. */
svx_status svx_image_read_checked(svx_memory_check check, svx_voxels **out);

#endif
