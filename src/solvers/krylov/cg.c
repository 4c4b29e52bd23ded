/* Conjugate gradients (Hestenes and Stiefel, 1952). */
#include "src/solvers/krylov/run.h"

/* Lowers r by alpha times `product`, and finds z. Leaves r . r and r . z in the sums. */
static svx_status update_residual(svx_krylov *k, double alpha, const double *product, double *r,
                                  double *z)
{
    SVX_LAUNCH(k->ctx, krylov_cg_residual, k->rows, k->sums, alpha, k->weights, product, r);
    if (z != r) {
        svx_krylov_precondition(k, r, z);
        SVX_LAUNCH(k->ctx, krylov_dots, k->rows, k->sums, SVX_F64, r, r, z, z);
    }
    return svx_krylov_collect(k, 1);
}

svx_status svx_krylov_cg(svx_krylov *k)
{
    bool stores_z = k->problem.options.preconditioner.apply;
    SVX_TRY(svx_krylov_reserve(k, stores_z ? 4 : 3, 1));
    double *r = k->vectors[0], *p = k->vectors[1], *product = k->vectors[2];
    double *z = stores_z ? k->vectors[3] : r, *x = k->problem.x;
    const double *sums = k->sums->of;
    svx_krylov_clear(k, p);
    SVX_TRY(update_residual(k, 0, p, r, z));

    double alpha = 0, last_rz = INFINITY;
    do {
        double rz = sums[1];
        SVX_LAUNCH(k->ctx, krylov_cg_direction, k->rows, alpha * k->unit, rz / last_rz, k->weights,
                   z, p, x);
        if (rz <= 0) return svx_krylov_stop(k, SVX_STOP_BAD_PRECONDITIONER);
        svx_krylov_apply(k, p, product);
        SVX_LAUNCH(k->ctx, krylov_dots, k->rows, k->sums, SVX_F64, p, product, product, product);
        SVX_TRY(svx_krylov_collect(k, 1));
        /* A negative definite matrix does as well: the curvature just has to keep its sign. */
        double curvature = sums[0];
        if (curvature == 0 || curvature * alpha < 0) return svx_krylov_stop(k, SVX_STOP_INDEFINITE);
        alpha = rz / curvature;
        last_rz = rz;
        SVX_TRY(update_residual(k, alpha, product, r, z));
    } while (svx_krylov_continues(k, sums[0]));
    svx_krylov_maxpy(k, 1, &p, &(double){alpha * k->unit}, 1, x);
    return SVX_OK;
}
