/* The Stokes operator and its block preconditioner. */
#include "src/physics/permeability/stokes.h"

#include <math.h>

#include "kernels/grid/field/field_kernels.h"
#include "kernels/physics/permeability/stokes_kernels.h"
#include "kernels/physics/sample_kernels.h"
#include "kernels/physics/smooth_kernels.h"
#include "kernels/solvers/krylov/krylov_kernels.h"

#define VISCOUS_OVERCORRECTION 1.5
#define DARCY_OVERCORRECTION 1.7
enum { MOBILITY_CYCLES = 3 };
#define STEP_DRAG 0.75 /* in place of a flat wall's 2 */
#define CAP_SHARE 0.7  /* the cap then hardly changes a straight slit's or pipe's conductance */

/* Mobilities vary smoothly, so weaker connections may join than between materials, and the levels
 * shrink faster. Unequal edges need the usual threshold. */
static svx_cycle_shape linear_cycle(const svx_stokes *stokes, int visits, double overcorrection)
{
    float theta = svx_units_are_cubic(&stokes->units) ? SVX_FIRST_THETA / 2 : SVX_FIRST_THETA;
    return (svx_cycle_shape){visits, overcorrection, theta, .linear = true};
}

static const uint8_t *buried_of(const svx_stokes *stokes, int block, int colour)
{
    if (!stokes->buried || block == SVX_PRESSURE) return NULL;
    return stokes->buried + stokes->block[block].first[colour];
}

static svx_term term_of(const svx_stokes *stokes, int nth, int colour, svx_type type,
                        const void *vector, double factor)
{
    const svx_system_block *block = &stokes->block[nth];
    return (svx_term){block->network.voxels[colour].view,
                      svx_block_rows(block, colour, type, vector), factor,
                      buried_of(stokes, nth, colour)};
}

static void add_pairs(const svx_stokes *stokes, int to, int from, int dir, double here,
                      double beside, svx_type type, const void *vector, void *sums)
{
    const svx_system_block *rows = &stokes->block[to];
    const svx_topology *topology = &rows->network.topology;
    for (int colour = 0; colour < SVX_COLOURS; colour++)
        SVX_LAUNCH(topology->ctx, add_pairs, svx_word_parts(topology->ctx, topology->owned_words),
                   type, topology->blocks, rows->network.voxels[colour].view,
                   term_of(stokes, from, colour, type, vector, here),
                   term_of(stokes, from, !colour, type, vector, beside), dir,
                   buried_of(stokes, to, colour), svx_block_rows(rows, colour, type, sums));
}

void svx_stokes_add_faces(const svx_stokes *stokes, int axis, double low, double high,
                          svx_type type, const void *vector, void *sums)
{
    add_pairs(stokes, SVX_PRESSURE, axis, 2 * axis + 1, low, high, type, vector, sums);
}

static void multiply(const svx_stokes *stokes, svx_type type, const void *in, void *out)
{
    const svx_system_block *pressure = &stokes->block[SVX_PRESSURE];
    void *borrowed = (void *)in; /* only its ghosts change, and are cleared again */
    svx_fill(stokes->grid->ctx, svx_block_rows(pressure, 0, type, out), 0,
             (pressure->end - pressure->first[0]) * svx_type_bytes(type));
    svx_blocks_multiply(&stokes->velocities, type, borrowed, out);
    for (int axis = 0; axis < 3; axis++) {
        double per_edge = sqrt(stokes->units.along[axis]);
        add_pairs(stokes, axis, SVX_PRESSURE, 2 * axis, per_edge, -per_edge, type, in, out);
        svx_stokes_add_faces(stokes, axis, per_edge, -per_edge, type, in, out);
    }
    svx_blocks_clear_ghosts(&stokes->all, type, borrowed);
    svx_blocks_clear_ghosts(&stokes->all, type, out);
}

/* The inverse of the Schur complement G' A^-1 G is about I within a pore and L^-1 across many, for
 * Darcy's operator L. So the pressure gets their sum. */
static void precondition(const svx_stokes *stokes, const void *in, void *out)
{
    const svx_system_block *pressure = &stokes->block[SVX_PRESSURE];
    svx_type type = stokes->type;
    svx_blocks_cycle(&stokes->all, in, out, stokes->spare);
    SVX_LAUNCH(stokes->grid->ctx, add_scaled, pressure->end - pressure->first[0], type, 1,
               svx_block_rows(pressure, 0, type, in), svx_block_rows(pressure, 0, type, out));
    svx_blocks_clear_ghosts(&stokes->all, type, out);
}

svx_status svx_stokes_multiply(void *self, const double *in, double *out)
{
    multiply(self, SVX_F64, in, out);
    return SVX_OK;
}

svx_status svx_stokes_precondition(void *self, const double *in, double *out)
{
    precondition(self, in, out);
    return SVX_OK;
}

void svx_stokes_multiply_floats(void *self, const float *in, float *out)
{
    multiply(self, SVX_F32, in, out);
}

void svx_stokes_precondition_floats(void *self, const float *in, float *out)
{
    precondition(self, in, out);
}

/* A velocity's no-slip wall is a whole voxel away along its own axis, and half a voxel across it.
 * Odd materials are the inlet's and outlet's faces, whose control volumes are half as long. The
 * rest of a material is from find_drag. */
static svx_status tabulate_viscous(svx_stokes *stokes, int axis)
{
    enum { KINDS = SVX_KINDS_OF_DRAG, MOST = 2 * KINDS * KINDS };
    static const double drag[KINDS] = {
        [SVX_NO_STEP] = 2, [SVX_STEP_AND_WALL] = (2 + STEP_DRAG) / 2, [SVX_ONLY_STEPS] = STEP_DRAG};
    size_t materials = stokes->buried ? MOST : 2, columns = SVX_TO_MATERIAL + materials;
    double table[3 * MOST * (SVX_TO_MATERIAL + MOST)], *row = table;
    for (size_t material = 0; material < materials; material++)
        for (int along = 0; along < 3; along++, row += columns) {
            size_t kind = along == (axis + 1) % 3 ? material / 2 % KINDS : material / 2 / KINDS;
            double conductance =
                stokes->units.along[along] * (material % 2 && along != axis ? 0.5 : 1);
            row[SVX_TO_CLOSED] = along == axis ? conductance : drag[kind] * conductance;
            row[SVX_TO_DIRICHLET] = 0;
            for (size_t to = 0; to < materials; to++) row[SVX_TO_MATERIAL + to] = conductance;
        }
    return svx_block_tabulate(&stokes->memory, materials, table, &stokes->block[axis]);
}

/* The mobility is the flow w = A^-1 1 under a uniform force. A wide chamber drags fluid through a
 * pinhole, so w overstates the hole's conductance, and MINRES would stall on the pressure behind
 * it. But A is at least the diagonal matrix Av / v for any positive v. With v = sqrt(w), that
 * diagonal depends on the distance to the nearest wall (Hardy's inequality), and gives the cap. It
 * fills the ghosts of `mobility`. */
static void cap_near_walls(const svx_stokes *stokes, void *mobility, void *root,
                           void *viscous_force)
{
    svx_context *ctx = stokes->grid->ctx;
    size_t faces = stokes->block[SVX_PRESSURE].first[0];
    SVX_LAUNCH(ctx, take_roots, faces, stokes->type, mobility, root);
    svx_blocks_multiply(&stokes->velocities, stokes->type, root, viscous_force);
    SVX_LAUNCH(ctx, cap_mobility, faces, stokes->type, CAP_SHARE, root, viscous_force, mobility);
    svx_blocks_fill_ghosts(&stokes->velocities, stokes->type, mobility);
}

/* Approximates A^-1 1, caps it, and bins its mean over each voxel's open faces. */
static svx_status bin_mobility(svx_stokes *stokes)
{
    svx_context *ctx = stokes->grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    const svx_system_block *pressure = &stokes->block[SVX_PRESSURE];
    size_t rows = stokes->rows, faces = pressure->first[0];
    svx_type type = stokes->type;
    void *mobility = stokes->x, *force = svx_take_zeros(&scratch, rows, svx_type_bytes(type));
    void *step = svx_take_zeros(&scratch, rows, svx_type_bytes(type));
    SVX_TRY(svx_agree(ctx, scratch.status));
    svx_fill(ctx, mobility, 0, rows * svx_type_bytes(type));
    for (int cycle = 0; cycle < MOBILITY_CYCLES; cycle++) {
        SVX_LAUNCH(ctx, fill_values, faces, type, 1, force);
        SVX_LAUNCH(ctx, add_scaled, faces, type, -1, step, force);
        svx_blocks_cycle(&stokes->velocities, force, step, stokes->spare);
        SVX_LAUNCH(ctx, add_scaled, faces, type, 1, step, mobility);
        svx_blocks_multiply(&stokes->velocities, type, mobility, step);
    }
    cap_near_walls(stokes, mobility, force, step);

    SVX_LAUNCH(ctx, fill_values, faces, type, 1, force);
    for (int axis = 0; axis < 3; axis++) {
        svx_stokes_add_faces(stokes, axis, 1, 1, type, mobility, mobility);
        svx_stokes_add_faces(stokes, axis, 1, 1, type, force, force);
    }
    for (int colour = 0; colour < SVX_COLOURS; colour++)
        SVX_LAUNCH(ctx, bin_mobility, pressure->network.voxels[colour].halo.owned, type,
                   svx_block_rows(pressure, colour, type, mobility),
                   svx_block_rows(pressure, colour, type, force), pressure->material[colour]);
    return SVX_OK;
}

/* Darcy's operator is diffusion, with the mobility for a diffusivity. */
static svx_status prepare_darcy(svx_stokes *stokes)
{
    enum { COLUMNS = SVX_TO_MATERIAL + SVX_MOBILITY_BINS, ROWS = 3 * SVX_MOBILITY_BINS };
    SVX_TRY(bin_mobility(stokes));
    SVX_SCRATCH(scratch, stokes->grid->ctx);
    double resistance[SVX_MOBILITY_BINS],
        *table = SVX_NEW_HOST(&scratch, double, (size_t)ROWS *COLUMNS);
    SVX_TRY(scratch.status);
    for (int bin = 0; bin < SVX_MOBILITY_BINS; bin++)
        resistance[bin] = exp2((double)(SVX_BIN_OF_ONE - bin) / SVX_BINS_PER_OCTAVE);
    for (size_t k = 0; k < ROWS; k++) {
        double *row = table + k * COLUMNS, along = stokes->units.along[k % 3];
        row[SVX_TO_DIRICHLET] = 2 * along / resistance[k / 3];
        for (int to = 0; to < SVX_MOBILITY_BINS; to++)
            row[SVX_TO_MATERIAL + to] = 2 * along / (resistance[k / 3] + resistance[to]);
    }
    svx_system_block *pressure = &stokes->block[SVX_PRESSURE];
    SVX_TRY(svx_block_tabulate(&stokes->memory, SVX_MOBILITY_BINS, table, pressure));
    return svx_blocks_coarsen(1, pressure, linear_cycle(stokes, 2, DARCY_OVERCORRECTION),
                              stokes->type);
}

/* The inlet's pressure enters b on its faces. */
static void set_rhs(svx_stokes *stokes)
{
    SVX_LAUNCH(stokes->grid->ctx, set_inlet_values, stokes->inlet_faces, stokes->inlet,
               stokes->buried, sqrt(stokes->units.along[stokes->axis]), stokes->b);
}

/* No flow, and a linear pressure. */
static void set_guess(svx_stokes *stokes)
{
    const svx_grid *padded = stokes->padded;
    const svx_system_block *pressure = &stokes->block[SVX_PRESSURE];
    double slope = -1 / (double)stokes->grid->blocks.shape[stokes->axis];
    svx_fill(padded->ctx, stokes->x, 0, stokes->rows * sizeof *stokes->x);
    for (int colour = 0; colour < SVX_COLOURS; colour++)
        SVX_LAUNCH(padded->ctx, linear_profile,
                   svx_word_parts(padded->ctx, svx_grid_owned_words(padded)), padded->blocks,
                   pressure->network.voxels[colour].view, stokes->axis, slope,
                   stokes->x + pressure->first[colour]);
}

svx_status svx_stokes_prepare(svx_stokes *stokes, svx_type type)
{
    stokes->type = type;
    size_t most_red = 0;
    for (int k = 0; k < SVX_STOKES_BLOCKS; k++) {
        size_t red = stokes->block[k].network.voxels[SVX_RED].halo.owned;
        if (red > most_red) most_red = red;
    }
    stokes->x = SVX_NEW(&stokes->memory, double, stokes->rows);
    stokes->b = SVX_NEW(&stokes->memory, double, stokes->inlet_faces);
    stokes->spare = SVX_NEW_VALUES(&stokes->memory, type, most_red);
    SVX_TRY(stokes->memory.status);
    for (int axis = 0; axis < 3; axis++) SVX_TRY(tabulate_viscous(stokes, axis));
    SVX_TRY(svx_blocks_coarsen(SVX_PRESSURE, stokes->block,
                               linear_cycle(stokes, 1, VISCOUS_OVERCORRECTION), type));
    SVX_TRY(prepare_darcy(stokes));
    set_rhs(stokes);
    set_guess(stokes);
    return SVX_OK;
}

svx_status svx_stokes_update(svx_stokes *stokes)
{
    for (int axis = 0; axis < 3; axis++) SVX_TRY(tabulate_viscous(stokes, axis));
    set_rhs(stokes);
    return SVX_OK;
}
