/* Turning away a selection whose job cannot fit, before its voxels fill the host. */
#ifndef SVX_IO_IMAGE_ADMISSION_H
#define SVX_IO_IMAGE_ADMISSION_H

#include "io/image/selection.h"
#include "mpi/room.h"
#include "src/physics/footprint.h"

typedef struct svx_admission {
    const svx_image *image;
    const svx_selection *selection;
    svx_room room;
    double copies;    /* of `selection` in the job, where it is only the crop of a larger one */
    bool is_in_doubt; /* the job may not fit, or the ranks may have too many voxels to number */
    bool is_watched;  /* by its memory */
    double slices, voxels, blocks; /* that this rank has read, with all their copies */
} svx_admission;

/* Decides at once for a mirrored or refined crop, from the crop alone. Collective. */
svx_status svx_admission_begin(const svx_image *image, const svx_selection *selection,
                               svx_admission *out);
/* While it is in doubt: adds what some more `slices` of the crop hold, and refuses as soon as not
 * even the grid could be built. Local. */
svx_status svx_admission_add(svx_admission *admission, int64_t slices, double voxels,
                             double blocks);

/* The reader, in voxels.c: svx_image_select once the admission has begun. Collective. */
svx_status svx_image_read_admitted(svx_admission admission, svx_voxels **out);

#endif
