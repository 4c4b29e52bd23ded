/* svx_image_select: gives the reader the budget of the selection's job, so that a job that cannot
 * fit is refused before its voxels fill the host. */
#include <math.h>

#include "core/timers.h"
#include "io/image/selection.h"
#include "src/physics/job.h"

typedef struct account {
    const svx_image *image;
    svx_job_budget job;
    double all_slices;             /* of the crop, times its copies if only the crop is read */
    double slices, voxels, blocks; /* that this rank has read */
} account;

static double most_voxels(const svx_context *ctx)
{
    return (double)UINT32_MAX * ctx->ranks;
}

/* Only a lower bound on the voxels is known here; building the grid checks their exact number. */
static svx_status charge(void *user, int64_t slices, double voxels, double blocks)
{
    account *a = user;
    svx_context *ctx = a->image->memory.ctx;
    a->slices += (double)slices;
    a->voxels += voxels;
    a->blocks += blocks;
    bool has_too_many = a->voxels > most_voxels(ctx);
    if (has_too_many || !svx_job_grid_fits(&a->job, a->blocks))
        SVX_TRY(svx_job_check_part(&a->job, a->blocks, a->voxels, a->all_slices / a->slices));
    if (!has_too_many) return SVX_OK;
    return svx_fail(ctx, SVX_ERR_LIMIT,
                    "%s gives at least %.3g active voxels, which need more than %.0f ranks; "
                    "use more ranks, a crop, or less mirroring and refining",
                    a->image->path, a->voxels, floor(a->voxels / UINT32_MAX));
}

/* Decides for a mirrored or refined selection from the grid of its crop, which is far smaller. */
static svx_status check_by_crop(account a, svx_selection crop, svx_tiling tiling)
{
    crop.mirror = crop.refine = 1;
    a.job.domain = svx_image_domain(a.image, &crop);
    a.all_slices *= (double)svx_tiling_copies(&tiling);
    svx_voxels *voxels = NULL;
    svx_grid *grid = NULL;
    SVX_TRY(svx_image_read_voxels(a.image, &crop, (svx_read_budget){charge, &a}, &voxels));
    svx_status status = svx_grid_from_voxels(voxels, &grid);
    svx_voxels_destroy(voxels);
    if (status == SVX_OK)
        status = svx_job_check_tiled(&crop.job, grid, tiling.mirror, tiling.refine);
    svx_grid_destroy(grid);
    return status;
}

/* Leaves `budget` unlimited if even a box full of voxels would do, so that nothing is counted. */
static svx_status plan(const svx_selection *selection, account *a, svx_read_budget *budget)
{
    svx_context *ctx = a->image->memory.ctx;
    svx_domain domain = svx_image_domain(a->image, selection);
    svx_tiling tiling = svx_selection_tiling(a->image, selection);
    a->all_slices = (double)tiling.shape[SVX_Z];
    SVX_TRY(svx_job_budget_find(ctx, &selection->job, &domain, selection->phases, &a->job));
    if (a->job.is_tight && svx_tiling_copies(&tiling) > 1) {
        SVX_TRY(check_by_crop(*a, *selection, tiling));
        a->job.is_tight = false;
    }
    double box = (double)domain.shape[0] * (double)domain.shape[1] * (double)domain.shape[2];
    if (a->job.is_tight || box > most_voxels(ctx)) *budget = (svx_read_budget){charge, a};
    return SVX_OK;
}

svx_status svx_image_select(const svx_image *image, const svx_selection *selection,
                            svx_voxels **out)
{
    SVX_TIMED(image->memory.ctx, SVX_READING);
    *out = NULL;
    SVX_TRY(svx_image_check(image, selection));
    account a = {.image = image};
    svx_read_budget budget = {0};
    if (!svx_image_is_read_ahead(image, selection))
        SVX_TRY(svx_agree_if_failed(image->memory.ctx, plan(selection, &a, &budget)));
    return svx_image_read_voxels(image, selection, budget, out);
}
