/* The effective diffusivity tensor, by periodic homogenisation. For a unit gradient along each
 * axis, the cell problem finds the periodic fluctuation of least energy. Each entry is the energy
 * product of two such solutions, so its error is the product of theirs. */
#include <math.h>

#include "kernels/physics/diffusion/tensor.svx.h"
#include "src/physics/diffusion/diffusion.h"
#include "src/solvers/network/null_space.h"

typedef struct cell {
    svx_grid *grid;
    svx_boundary boundary;
    svx_field *diffusivity, *fluctuation[3];
    svx_field *gains[3]; /* with voxel walls, one field of zeros */
    svx_system *system;
    int axis; /* that is being solved for */
} cell;

static svx_status find_energy_product(const cell *c, int one, int other, double *energy)
{
    svx_totals totals;
    SVX_TRY(SVX_RUN(c->grid, sum_energy_product, &totals, .diffusivity = c->diffusivity,
                    .gain_z = c->gains[SVX_Z], .gain_y = c->gains[SVX_Y], .gain_x = c->gains[SVX_X],
                    .one = c->fluctuation[one], .other = c->fluctuation[other],
                    .boundary = c->boundary, .one_axis = one, .other_axis = other));
    *energy = totals.sum[0];
    return SVX_OK;
}

/* The network's own E differs from this energy by a large constant, which would cost digits. */
static svx_status find_energy(void *self, double *energy)
{
    cell *c = self;
    svx_system_scatter(c->system, 1, svx_field_overwrite(c->fluctuation[c->axis]));
    return find_energy_product(c, c->axis, c->axis, energy);
}

/* There is no Dirichlet face, so every cluster is singular and gets a pin. */
static svx_status connect(const svx_diffusion *diffusion, cell *c)
{
    SVX_SCRATCH(scratch, c->grid->ctx);
    SVX_SCRATCH(pins, c->grid->ctx);
    svx_null_space null_space;
    svx_field *shift = svx_field_scratch(&scratch, c->grid, SVX_F64, 0);
    SVX_TRY(scratch.status);
    SVX_TRY(svx_null_space_pin(&pins, c->grid, svx_field_overwrite(shift), &null_space));
    svx_medium medium = {.units = diffusion->units,
                         .of_phase = diffusion->contrast > 1 ? diffusion->relative : NULL,
                         .shift = shift->values};
    return svx_system_connect(c->system, c->grid, c->grid->voxels.view.masks, &medium);
}

/* A path around the period gains its whole length in concentration, over no more faces than there
 * are voxels. An energy below this bound therefore shows that there is no such path. */
static double least_energy(const svx_diffusion *diffusion, int axis)
{
    const double *along = diffusion->units.along,
                 length = (double)diffusion->grid->blocks.shape[axis];
    double weakest = fmin(fmin(along[0], along[1]), along[2]) / diffusion->contrast;
    return weakest * length * length / (double)svx_grid_size(diffusion->grid) / 2;
}

static svx_status solve_axis(const svx_diffusion *diffusion, cell *c, double tolerance,
                             svx_cg_result *minimum)
{
    svx_system *system = c->system;
    svx_field *source = c->fluctuation[c->axis];
    /* The first guess is the last solution, or zeros. */
    svx_network_gather(&system->network, SVX_BLACK, source->values, 1, system->cg.solution);
    SVX_TRY(SVX_RUN(c->grid, find_cell_source, NULL, .diffusivity = c->diffusivity,
                    .gain_z = c->gains[SVX_Z], .gain_y = c->gains[SVX_Y], .gain_x = c->gains[SVX_X],
                    .source = source, .boundary = c->boundary, .axis = c->axis));
    for (int colour = 0; colour < SVX_COLOURS; colour++)
        svx_network_gather(&system->network, colour, source->values, 1, system->source[colour]);
    svx_cg cg = system->cg;
    cg.energy = (svx_energy){find_energy, c, least_energy(diffusion, c->axis)};
    return svx_cg_minimise(&cg, (svx_errors){.energy = tolerance}, svx_solving_along(c->axis),
                           minimum);
}

static svx_status fill_tensor(const svx_diffusion *diffusion, cell *c, double tolerance,
                              svx_diffusion_tensor *tensor)
{
    const svx_units *units = &diffusion->units;
    bool open[3];
    double began = svx_now();
    for (int axis = 0; axis < 3; axis++) {
        svx_cg_result minimum;
        c->axis = axis;
        SVX_TRY(solve_axis(diffusion, c, tolerance, &minimum));
        open[axis] = minimum.last.energy > 0;
        tensor->iterations += minimum.iterations;
        tensor->error_estimate = fmax(tensor->error_estimate, minimum.last.errors.energy);
        for (int other = 0; other <= axis && open[axis]; other++) {
            double energy = minimum.last.energy;
            if (!open[other]) continue;
            if (other < axis) SVX_TRY(find_energy_product(c, axis, other, &energy));
            tensor->d_eff[axis][other] = tensor->d_eff[other][axis] =
                energy / svx_box_voxels(c->grid) / sqrt(units->along[axis] * units->along[other]) *
                units->conductivity;
        }
    }
    tensor->solve_seconds = svx_now() - began;

    svx_find_principal_axes(tensor->d_eff, tensor->principal_values, tensor->principal_axes);
    /* No direction conducts less than nothing; one that is blocked may seem to by rounding. */
    for (int k = 0; k < 3; k++) tensor->principal_values[k] = fmax(tensor->principal_values[k], 0);
    return SVX_OK;
}

static svx_status smooth_walls(svx_arena *arena, const svx_diffusion *diffusion, cell *c)
{
    c->gains[SVX_Y] = svx_field_scratch(arena, c->grid, SVX_U8, 0);
    c->gains[SVX_X] = svx_field_scratch(arena, c->grid, SVX_U8, 0);
    SVX_TRY(arena->status);
    SVX_TRY(svx_gains_load(c->grid, diffusion->relative, c->gains));
    return svx_system_smooth(c->system, diffusion->relative);
}

static svx_status solve_smooth(svx_arena *arena, svx_diffusion *diffusion, cell *c,
                               double tolerance)
{
    svx_diffusion_tensor *first = &diffusion->tensor, *smooth = &diffusion->smooth_tensor;
    double began = svx_now();
    SVX_TRY(smooth_walls(arena, diffusion, c));
    smooth->setup_seconds = svx_now() - began;
    SVX_TRY(fill_tensor(diffusion, c, svx_second_tolerance(tolerance), smooth));
    first->smooth = smooth;
    for (int k = 0; k < 3; k++)
        first->resolution_error = fmax(
            first->resolution_error, svx_resolution_error(first->d_eff[k][k], smooth->d_eff[k][k]));
    return SVX_OK;
}

static svx_status solve(svx_diffusion *diffusion, double tolerance)
{
    svx_grid *grid = diffusion->grid;
    svx_context *ctx = grid->ctx;
    const bool *periodic = grid->domain.periodic;
    SVX_TRY(svx_check_unchanged(grid, diffusion->version));
    SVX_REQUIRE(ctx, periodic[0] && periodic[1] && periodic[2],
                "the diffusion tensor needs a domain that is periodic along every axis");
    SVX_REQUIRE(ctx, svx_sample_voxels(grid) == svx_box_voxels(grid),
                "a sample with an outside does not repeat, so it has no tensor; crop the image to "
                "a box within the sample");
    SVX_TRY(svx_check_tolerance(ctx, tolerance));
    svx_diffusion_tensor *tensor = &diffusion->tensor;
    *tensor = (svx_diffusion_tensor){.volume_fraction =
                                         (double)svx_grid_size(grid) / svx_box_voxels(grid),
                                     .effective_fraction = diffusion->effective_fraction,
                                     .warnings = diffusion->warnings,
                                     .resolution_error = NAN};
    svx_warn_of_axes(&tensor->warnings, grid, 0);
    SVX_TRY(svx_warn_of_seams(&tensor->warnings, grid));
    diffusion->smooth_tensor = *tensor;

    double began = svx_now();
    SVX_SCRATCH(scratch, ctx);
    SVX_ON_RETURN(svx_system_release) svx_system system = {0};
    cell c = {.grid = grid, .system = &system};
    svx_progress(ctx, "setting up", 0);
    SVX_TRY(connect(diffusion, &c));
    SVX_TRY(svx_system_prepare(&system, SVX_F64));
    c.diffusivity = svx_field_scratch(&scratch, grid, SVX_F64, 0);
    svx_field *zeros = svx_field_scratch(&scratch, grid, SVX_U8, 0);
    for (int axis = 0; axis < 3; axis++) {
        c.gains[axis] = zeros;
        c.boundary.along[axis] = diffusion->units.along[axis];
        c.fluctuation[axis] = svx_field_scratch(&scratch, grid, SVX_F64, 0);
    }
    SVX_TRY(scratch.status);
    SVX_TRY(svx_load_phases(diffusion->relative, c.diffusivity));
    if (diffusion->walls == SVX_WALLS_SMOOTH) SVX_TRY(smooth_walls(&scratch, diffusion, &c));
    tensor->setup_seconds = svx_now() - began;
    SVX_TRY(fill_tensor(diffusion, &c, tolerance, tensor));
    if (diffusion->walls != SVX_WALLS_BOTH) return SVX_OK;
    return solve_smooth(&scratch, diffusion, &c, tolerance);
}

svx_status svx_diffusion_solve_tensor(svx_diffusion *diffusion, double tolerance,
                                      const svx_diffusion_tensor **out)
{
    svx_status status = svx_agree(diffusion->grid->ctx, solve(diffusion, tolerance));
    *out = status == SVX_OK ? &diffusion->tensor : NULL;
    return status;
}
