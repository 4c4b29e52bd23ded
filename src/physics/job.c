#include "src/physics/job.h"

#include <math.h>

#include "src/grid/components/components.h"
#include "src/grid/field/field.h"
#include "src/physics/sample.h"

static bool is_given(const svx_job *job)
{
    return job->kind != SVX_JOB_NONE || job->property;
}

static svx_status validate(svx_context *ctx, const svx_job *job)
{
    SVX_REQUIRE(ctx, job, "the job is NULL");
    SVX_REQUIRE(ctx, (unsigned)job->kind <= SVX_JOB_TRANSIENT, "there is no kind of job %d",
                job->kind);
    SVX_REQUIRE(ctx, !job->kind || !job->property, "a job has a kind or a property, not both");
    SVX_REQUIRE(ctx, job->axes < 8, "a job's axes are three bits, not %u", job->axes);
    /* The cost of an unknown tells the kinds of job apart. */
    return svx_require_same(ctx, 8 * (int64_t)svx_job_cost(job)->unknown + job->axes,
                            "the ranks differ in the job");
}

static svx_job_size all_solved_for(const svx_job *job, const svx_grid *grid)
{
    return svx_job_size_of(job, &grid->domain, grid->phases, (double)grid->halo.owned,
                           (double)svx_grid_owned(grid));
}

/* Of this rank's voxels in `masks`, each with the weight of its phase if there are `weights`. */
static svx_status weigh(const svx_grid *grid, const uint64_t *masks, const double *weights,
                        double *total)
{
    svx_sums sums;
    SVX_TRY(svx_count_own_voxels(grid, masks, weights, &sums));
    *total = sums.of[weights != NULL];
    return SVX_OK;
}

static svx_status count_conducting(const svx_job *job, const svx_grid *grid, double *count)
{
    double conducts[SVX_MAX_PHASES];
    for (size_t phase = 0; phase < grid->phases; phase++)
        conducts[phase] = job->diffusivity[phase] > 0;
    return weigh(grid, grid->voxels.view.masks, conducts, count);
}

static svx_status count_percolating(const svx_job *job, const svx_grid *grid, double *count)
{
    SVX_SCRATCH(scratch, grid->ctx);
    svx_components components;
    uint64_t *masks = SVX_NEW(&scratch, uint64_t, svx_grid_owned_words(grid));
    SVX_TRY(scratch.status);
    SVX_TRY(svx_components_create(&scratch, grid, &components));
    *count = 0;
    for (int axis = 0; axis < 3; axis++) {
        double along = 0;
        if (job->axes && !(job->axes >> axis & 1)) continue;
        svx_components_select(&components, 3U << 2 * axis, masks);
        SVX_TRY(weigh(grid, masks, NULL, &along));
        *count = fmax(*count, along);
    }
    return SVX_OK;
}

svx_status svx_job_measure(const svx_job *job, const svx_grid *grid, svx_job_size *out)
{
    double walls[3];
    *out = all_solved_for(job, grid);
    if (job->diffusivity && grid->phases > 1) SVX_TRY(svx_grid_check_phases(grid));
    SVX_TRY(svx_walls_count(grid, job->diffusivity, walls));
    out->roughness =
        (walls[0] + walls[1] + walls[2]) / SVX_DIRECTIONS / fmax((double)svx_grid_size(grid), 1);
    if (is_given(job) && !svx_job_cost(job)->solves_all)
        return count_percolating(job, grid, &out->unknowns);
    bool may_have_solids = job->kind == SVX_JOB_TRANSIENT && job->diffusivity && grid->phases > 1;
    return may_have_solids ? count_conducting(job, grid, &out->unknowns) : SVX_OK;
}

static svx_status require_memory(svx_context *ctx, double wanted)
{
    svx_memory_budget budget;
    SVX_TRY(svx_budget_find(ctx, wanted, &budget));
    if (budget.wanted <= budget.bytes) return SVX_OK;
    return svx_budget_refuse(ctx, budget, "about", budget.wanted);
}

/* Most jobs fit even if every voxel is solved for and the image is noise, and then nothing need be
 * counted. */
static svx_status check(const svx_job *job, const svx_grid *grid)
{
    svx_context *ctx = grid->ctx;
    SVX_TRY(validate(ctx, job));
    svx_memory_budget budget;
    svx_job_size size = all_solved_for(job, grid);
    double of_smooth = svx_footprint(job, size);
    size.roughness = 1;
    SVX_TRY(svx_budget_find(ctx, fmax(of_smooth, svx_footprint(job, size)), &budget));
    if (budget.wanted <= budget.bytes) return SVX_OK;
    SVX_TRY(svx_job_measure(job, grid, &size));
    return require_memory(ctx, svx_footprint(job, size));
}

svx_status svx_job_check(const svx_job *job, const svx_grid *grid)
{
    return svx_agree_if_failed(grid->ctx, check(job, grid));
}

svx_status svx_job_check_tiled(const svx_job *job, const svx_grid *grid, int mirror, int refine)
{
    svx_context *ctx = grid->ctx;
    svx_job_size size;
    SVX_TRY(svx_job_measure(job, grid, &size));
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_F64, 1, &size.unknowns));
    svx_domain tiled = grid->domain;
    for (int axis = 0; axis < 3; axis++) tiled.shape[axis] *= (int64_t)mirror * refine;

    /* Refining multiplies the blocks on the surface by its square, and those within by its cube. */
    double voxels = (double)svx_grid_size(grid), copies = pow(mirror, 3), parts = pow(refine, 3);
    double full = voxels / pow(SVX_BLOCK_EDGE, 3), partial = (double)grid->halo.total - full;
    svx_job_size box = svx_job_size_of_box(job, &tiled, grid->phases);
    size.has_odd_ring = box.has_odd_ring;
    size.blocks = fmin(copies * (full * parts + partial * refine * refine), box.blocks);
    size.voxels = copies * parts * voxels;
    size.unknowns *= copies * parts;
    size.roughness /= refine;
    return require_memory(ctx, svx_footprint(job, size) / ctx->ranks);
}

svx_status svx_job_budget_find(svx_context *ctx, const svx_job *job, const svx_domain *domain,
                               size_t phases, svx_job_budget *out)
{
    *out = (svx_job_budget){ctx, job, *domain, .phases = phases};
    SVX_TRY(validate(ctx, job));
    if (!is_given(job)) return SVX_OK;
    double bytes = svx_footprint(job, svx_job_size_of_box(job, domain, phases));
    SVX_TRY(svx_budget_find(ctx, bytes / ctx->ranks, &out->memory));
    out->is_tight = bytes > out->memory.bytes;
    return SVX_OK;
}

/* Readers' shares are evened out only afterwards, so one may have twice the mean. */
bool svx_job_grid_fits(const svx_job_budget *b, double blocks)
{
    return svx_footprint(b->job, (svx_job_size){.blocks = blocks, .phases = b->phases}) <=
           fmin(1, 2.0 / b->ctx->ranks) * b->memory.bytes;
}

svx_status svx_job_check_part(const svx_job_budget *b, double blocks, double voxels, double parts)
{
    double bytes = parts * svx_footprint(b->job, svx_job_size_of(b->job, &b->domain, b->phases,
                                                                 blocks, voxels));
    if (!b->is_tight || bytes <= b->memory.bytes) return SVX_OK;
    return svx_budget_refuse(b->ctx, b->memory, "up to about", bytes);
}
