/* BiCGStab (van der Vorst, 1992), preconditioned on the right. */
#include "src/solvers/krylov/run.h"

enum { OF_PRODUCT, OF_HALF, SUMS };

/* Where t is nearly orthogonal to the residual, the omega that minimises is so small that it ruins
 * the next rho. Sleijpen and van der Vorst (1995) bound it below. Their 0.7 makes ill-conditioned
 * stiffness and network matrices diverge; 0.01 takes fewer iterations on them than no bound. */
static const double least_cosine = 0.01;

svx_status svx_krylov_bicgstab(svx_krylov *k)
{
    SVX_TRY(svx_krylov_reserve(k, 6, SUMS));
    double *r = k->vectors[0], *shadow = k->vectors[1], *p = k->vectors[2], *v = k->vectors[3];
    double *t = k->vectors[4], *z = k->vectors[5], *x = k->problem.x;
    const double *dots = k->sums[OF_PRODUCT].of, *half = k->sums[OF_HALF].of;
    svx_krylov_copy(k, shadow, r);
    svx_krylov_copy(k, p, r);

    for (double rho = 1;;) {
        svx_krylov_precondition(k, p, z);
        svx_krylov_apply(k, z, v);
        SVX_LAUNCH(k->ctx, krylov_dots, k->rows, &k->sums[OF_PRODUCT], SVX_F64, v, shadow, shadow,
                   shadow);
        SVX_TRY(svx_krylov_collect(k, 1));
        double alpha = rho / dots[0];
        if (!isnormal(alpha)) return svx_krylov_stop(k, SVX_STOP_BROKE_DOWN);
        SVX_LAUNCH(k->ctx, bicgstab_half, k->rows, &k->sums[OF_HALF], alpha, alpha * k->unit, v, z,
                   shadow, x, r);

        svx_krylov_precondition(k, r, z);
        svx_krylov_apply(k, z, t);
        SVX_LAUNCH(k->ctx, krylov_dots, k->rows, &k->sums[OF_PRODUCT], SVX_F64, t, t, r, shadow);
        SVX_TRY(svx_krylov_collect(k, SUMS));
        /* Convergence is tested at the half step, where x and the norm of r are both at hand. */
        if (!svx_krylov_continues(k, half[0])) return SVX_OK;
        double t_length = sqrt(dots[0]), r_length = sqrt(half[0]);
        double cosine = dots[1] / t_length / r_length;
        double omega = copysign(fmax(fabs(cosine), least_cosine), cosine) * r_length / t_length;
        double next_rho = half[1] - omega * dots[2], beta = next_rho / rho * (alpha / omega);
        if (!isnormal(omega) || !isfinite(beta)) return svx_krylov_stop(k, SVX_STOP_BROKE_DOWN);
        SVX_LAUNCH(k->ctx, bicgstab_direction, k->rows, omega, omega * k->unit, beta, t, v, z, x, r,
                   p);
        rho = next_rho;
    }
}
