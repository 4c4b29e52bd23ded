/* Projects a solved flow onto the velocities without divergence: u becomes u - G q, where G' G q =
 * G' u. The exact flow is such a velocity, so this can only bring u closer to it. */
#include <float.h>
#include <math.h>

#include "kernels/physics/permeability/stokes_kernels.h"
#include "kernels/solvers/krylov/krylov_kernels.h"
#include "src/physics/permeability/stokes.h"
#include "src/solvers/krylov/krylov.h"
#include "src/solvers/network/cg.h"

/* A divergence is a sum of six velocities, each rounded. This is their worst error over the largest
 * of them. */
#define ROUNDING (8 * DBL_EPSILON)
/* CG cannot reach that in one solve, so there are several, each for what the last has left. */
#define TIGHTEST_TOLERANCE 1e-6
enum { MOST_SOLVES = 6 };

/* G' G, whose vectors are laid out like the pressure's rows. */
typedef struct laplacian {
    svx_arena memory;
    svx_system_block block;
    svx_blocks alone;
    double *spare;
} laplacian;

static void release(laplacian *l)
{
    svx_multigrid_release(&l->block.multigrid);
    svx_arena_release(&l->memory);
}

static svx_status prepare(laplacian *l, const svx_stokes *stokes)
{
    const svx_network *pressure = &stokes->block[SVX_PRESSURE].network;
    SVX_TRY(svx_block_connect(&l->memory, pressure->topology, stokes->fluid,
                              pressure->dirichlet_faces, 0, &l->block));
    SVX_TRY(svx_blocks_join(&l->memory, 1, &l->block, &l->alone));
    for (int colour = 0; colour < SVX_COLOURS; colour++)
        svx_fill(l->memory.ctx, l->block.material[colour], 0, pressure->voxels[colour].halo.owned);
    double table[3][SVX_TO_MATERIAL + 1] = {{0}};
    for (int axis = 0; axis < 3; axis++)
        table[axis][SVX_TO_DIRICHLET] = table[axis][SVX_TO_MATERIAL] = stokes->units.along[axis];
    SVX_TRY(svx_block_tabulate(&l->memory, 1, (const double *)table, &l->block));
    return svx_blocks_coarsen(1, &l->block, SVX_W_CYCLE, SVX_F64);
}

static svx_status multiply(void *self, const double *in, double *out)
{
    const laplacian *l = self;
    double *borrowed = (double *)in; /* only its ghosts change, and are cleared again */
    svx_blocks_multiply(&l->alone, SVX_F64, borrowed, out);
    svx_blocks_clear_ghosts(&l->alone, SVX_F64, borrowed);
    svx_blocks_clear_ghosts(&l->alone, SVX_F64, out);
    return SVX_OK;
}

static svx_status precondition(void *self, const double *in, double *out)
{
    const laplacian *l = self;
    svx_blocks_cycle(&l->alone, in, out, l->spare);
    svx_blocks_clear_ghosts(&l->alone, SVX_F64, out);
    return SVX_OK;
}

/* The Stokes operator gives both G' u, in the pressure's rows of its product with x, and G q, in
 * the velocities' rows of its product with [0; q]. */
svx_status svx_stokes_project(svx_stokes *stokes)
{
    svx_context *ctx = stokes->grid->ctx;
    SVX_ON_RETURN(release) laplacian l = {svx_arena_on(ctx), .spare = stokes->spare};
    SVX_TRY(prepare(&l, stokes));
    size_t rows = stokes->rows, faces = stokes->block[SVX_PRESSURE].first[0];
    double *potential = SVX_NEW(&l.memory, double, rows);
    double *product = SVX_NEW(&l.memory, double, rows), speed = 0, divergence = 0;
    SVX_TRY(l.memory.status);
    if (stokes->buried) SVX_LAUNCH(ctx, take_fluxes, faces, stokes->buried, stokes->x);
    stokes->buried = NULL;
    SVX_TRY(svx_max_norm(ctx, faces, stokes->x, &speed));

    svx_krylov_problem problem = {
        .a = {.rows = rows - faces, {multiply, &l}},
        .options = {.method = SVX_METHOD_CG, .preconditioner = {precondition, &l}},
        .b = product + faces,
        .x = potential + faces};
    for (int solves = 0; solves <= MOST_SOLVES; solves++) {
        SVX_TRY(svx_stokes_multiply(stokes, stokes->x, product));
        SVX_TRY(svx_max_norm(ctx, rows - faces, product + faces, &divergence));
        if (divergence <= ROUNDING * speed) return SVX_OK;
        problem.options.tolerance = fmax(0.01 * ROUNDING * speed / divergence, TIGHTEST_TOLERANCE);
        svx_fill(ctx, potential, 0, rows * sizeof *potential);
        SVX_TRY(svx_krylov_solve(ctx, &problem, &(svx_solve_result){0}));
        SVX_TRY(svx_stokes_multiply(stokes, potential, product));
        SVX_LAUNCH(ctx, add_scaled, faces, SVX_F64, -1, product, stokes->x);
    }
    return svx_fail(ctx, SVX_ERR_CONVERGENCE,
                    "the divergence of the face velocities stays at %.1g of the largest of them",
                    divergence / speed);
}
