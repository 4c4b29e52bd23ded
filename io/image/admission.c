#include "io/image/admission.h"

#include <math.h>

#include "src/physics/job.h"

/* Readers' shares of an image are uneven, and are evened out only afterwards. */
static const double UNEVEN = 2;

static svx_status check_by_crop(svx_admission admission, svx_tiling tiling)
{
    const svx_selection *selection = admission.selection;
    svx_selection crop = *selection;
    crop.mirror = crop.refine = 1;
    admission.selection = &crop;
    admission.copies = (double)svx_tiling_copies(&tiling);
    admission.is_in_doubt = admission.is_watched = true;
    svx_voxels *voxels = NULL;
    svx_grid *grid = NULL;
    SVX_TRY(svx_image_read_admitted(admission, &voxels));
    svx_status status = svx_grid_from_voxels(voxels, &grid);
    svx_voxels_destroy(voxels);
    if (status == SVX_OK)
        status = svx_job_check_tiled(&selection->job, grid, tiling.mirror, tiling.refine);
    svx_grid_destroy(grid);
    return status;
}

static double most_voxels(const svx_context *ctx)
{
    return (double)UINT32_MAX * ctx->ranks;
}

svx_status svx_admission_begin(const svx_image *image, const svx_selection *selection,
                               svx_admission *out)
{
    svx_context *ctx = image->memory.ctx;
    const svx_job *job = &selection->job;
    svx_domain domain = svx_image_domain(image, selection);
    svx_tiling tiling = svx_selection_tiling(image, selection);
    SVX_TRY(svx_job_validate(ctx, job));
    svx_census box = svx_census_of_box(job, &domain, selection->phases);
    *out = (svx_admission){image, selection, .copies = 1,
                           .is_in_doubt = box.voxels > most_voxels(ctx)};
    if (job->kind == SVX_JOB_NONE) return SVX_OK;

    double bytes = svx_footprint(job, box);
    SVX_TRY(svx_room_find(ctx, bytes / ctx->ranks, &out->room));
    if (bytes <= out->room.bytes) return SVX_OK;
    if (svx_tiling_copies(&tiling) > 1) return check_by_crop(*out, tiling);
    out->is_in_doubt = out->is_watched = true;
    return SVX_OK;
}

/* How much percolates is not known yet, so the figure supposes that all does, and that the rest of
 * the image is like this part. */
static svx_status check_room(const svx_admission *a)
{
    svx_context *ctx = a->image->memory.ctx;
    const svx_selection *s = a->selection;
    svx_domain domain = svx_image_domain(a->image, s);
    svx_census blocks = {.blocks = a->blocks, .phases = s->phases};
    double least = svx_footprint(&s->job, blocks);
    double share = fmin(1, UNEVEN / ctx->ranks) * a->room.bytes;
    if (least <= share && a->voxels <= most_voxels(ctx)) return SVX_OK;

    double bytes =
        svx_footprint(&s->job, svx_census_of(&s->job, &domain, s->phases, a->blocks, a->voxels)) *
        (double)svx_selection_tiling(a->image, s).shape[SVX_Z] / a->slices * a->copies;
    if (bytes <= a->room.bytes) return SVX_OK;
    return svx_room_refuse(ctx, a->room, "up to about", bytes);
}

/* The grid has the last word on the number of voxels. */
svx_status svx_admission_add(svx_admission *admission, int64_t slices, double voxels, double blocks)
{
    svx_context *ctx = admission->image->memory.ctx;
    admission->slices += (double)slices;
    admission->voxels += voxels;
    admission->blocks += blocks;
    if (admission->is_watched) SVX_TRY(check_room(admission));
    if (admission->voxels <= most_voxels(ctx)) return SVX_OK;
    return svx_fail(ctx, SVX_ERR_LIMIT,
                    "%s gives at least %.3g active voxels, which need more than %.0f ranks; "
                    "use more ranks, a crop, or less mirroring and refining",
                    admission->image->path, admission->voxels,
                    floor(admission->voxels / UINT32_MAX));
}
