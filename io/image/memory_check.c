#include "io/image/memory_check.h"

#include <math.h>

#include "src/physics/job.h"

/* Readers' shares of an image are uneven, and are evened out only afterwards. */
static const double UNEVEN = 2;

static svx_status check_by_crop(svx_memory_check check, svx_tiling tiling)
{
    const svx_selection *selection = check.selection;
    svx_selection crop = *selection;
    crop.mirror = crop.refine = 1;
    check.selection = &crop;
    check.copies = (double)svx_tiling_copies(&tiling);
    check.is_in_doubt = check.is_watched = true;
    svx_voxels *voxels = NULL;
    svx_grid *grid = NULL;
    SVX_TRY(svx_image_read_checked(check, &voxels));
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

svx_status svx_memory_check_begin(const svx_image *image, const svx_selection *selection,
                                  svx_memory_check *out)
{
    svx_context *ctx = image->memory.ctx;
    const svx_job *job = &selection->job;
    svx_domain domain = svx_image_domain(image, selection);
    svx_tiling tiling = svx_selection_tiling(image, selection);
    SVX_TRY(svx_job_validate(ctx, job));
    svx_job_size box = svx_job_size_of_box(job, &domain, selection->phases);
    *out = (svx_memory_check){image, selection, .copies = 1,
                              .is_in_doubt = box.voxels > most_voxels(ctx)};
    if (job->kind == SVX_JOB_NONE) return SVX_OK;

    double bytes = svx_footprint(job, box);
    SVX_TRY(svx_budget_find(ctx, bytes / ctx->ranks, &out->budget));
    if (bytes <= out->budget.bytes) return SVX_OK;
    if (svx_tiling_copies(&tiling) > 1) return check_by_crop(*out, tiling);
    out->is_in_doubt = out->is_watched = true;
    return SVX_OK;
}

/* How much percolates is not known yet, so the figure supposes that all does, and that the rest of
 * the image is like this part. */
static svx_status check_budget(const svx_memory_check *a)
{
    svx_context *ctx = a->image->memory.ctx;
    const svx_selection *s = a->selection;
    svx_domain domain = svx_image_domain(a->image, s);
    svx_job_size blocks = {.blocks = a->blocks, .phases = s->phases};
    double least = svx_footprint(&s->job, blocks);
    double share = fmin(1, UNEVEN / ctx->ranks) * a->budget.bytes;
    if (least <= share && a->voxels <= most_voxels(ctx)) return SVX_OK;

    double bytes =
        svx_footprint(&s->job, svx_job_size_of(&s->job, &domain, s->phases, a->blocks, a->voxels)) *
        (double)svx_selection_tiling(a->image, s).shape[SVX_Z] / a->slices * a->copies;
    if (bytes <= a->budget.bytes) return SVX_OK;
    return svx_budget_refuse(ctx, a->budget, "up to about", bytes);
}

/* The grid has the last word on the number of voxels. */
svx_status svx_memory_check_add(svx_memory_check *check, int64_t slices, double voxels,
                                double blocks)
{
    svx_context *ctx = check->image->memory.ctx;
    check->slices += (double)slices;
    check->voxels += voxels;
    check->blocks += blocks;
    if (check->is_watched) SVX_TRY(check_budget(check));
    if (check->voxels <= most_voxels(ctx)) return SVX_OK;
    return svx_fail(ctx, SVX_ERR_LIMIT,
                    "%s gives at least %.3g active voxels, which need more than %.0f ranks; "
                    "use more ranks, a crop, or less mirroring and refining",
                    check->image->path, check->voxels, floor(check->voxels / UINT32_MAX));
}
