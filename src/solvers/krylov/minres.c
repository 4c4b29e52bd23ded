/* MINRES (Paige and Saunders, 1975). It minimises the residual in the preconditioner's norm, so the
 * residual itself is carried along, to stop on its 2-norm and to give the stationary form. */
#include "src/solvers/krylov/run.h"

/* The update's sums are not waited for: they go with the next iteration's first reduction. */
enum { OF_LANCZOS, OF_ADVANCE, SUMS };

typedef struct rotation {
    double c, s;
} rotation;

static void swap(double **one, double **other)
{
    double *kept = *one;
    *one = *other;
    *other = kept;
}

/* z = M v, and gamma^2 = z . v. The vectors stay unnormalised, and the scalars allow for that. */
static svx_status precondition(svx_krylov *k, const double *v, double *z, double *gamma_squared)
{
    svx_krylov_precondition(k, v, z);
    SVX_LAUNCH(k->ctx, krylov_dots, k->rows, &k->sums[OF_LANCZOS], z, v, v, v);
    SVX_TRY(svx_krylov_collect(k, 1));
    *gamma_squared = k->sums[OF_LANCZOS].of[0];
    return SVX_OK;
}

svx_status svx_krylov_minres(svx_krylov *k)
{
    SVX_TRY(svx_krylov_reserve(k, 7, SUMS));
    double *r = k->vectors[0], *v = k->vectors[1], *old_v = k->vectors[2], *z = k->vectors[3];
    double *spare = k->vectors[4], *w = k->vectors[5], *old_w = k->vectors[6];
    const double *dots = k->sums[OF_LANCZOS].of, *advanced = k->sums[OF_ADVANCE].of;
    svx_krylov_copy(k, v, r);
    svx_krylov_clear(k, old_v);
    svx_krylov_clear(k, w);
    svx_krylov_clear(k, old_w);
    double squared = 0;
    SVX_TRY(precondition(k, v, z, &squared));
    if (squared <= 0) return svx_krylov_stop(k, SVX_STOP_BAD_PRECONDITIONER);

    double gamma = sqrt(squared), old_gamma = gamma, eta = gamma;
    rotation last = {1, 0}, before = {1, 0};
    for (bool moved = false;; moved = true) {
        svx_krylov_apply(k, z, spare);
        SVX_LAUNCH(k->ctx, krylov_dots, k->rows, &k->sums[OF_LANCZOS], z, spare, old_v, old_v);
        SVX_TRY(svx_krylov_collect(k, SUMS));
        if (moved && !svx_krylov_continues(k, advanced[0], advanced[1])) return SVX_OK;
        if (gamma == 0) return svx_krylov_stop(k, SVX_STOP_BROKE_DOWN);

        double delta = dots[0] / squared - dots[1] / old_gamma;
        SVX_LAUNCH(k->ctx, minres_lanczos, k->rows, 1 / gamma, -delta / gamma, -gamma / old_gamma,
                   spare, v, old_v);
        swap(&v, &old_v);
        SVX_TRY(precondition(k, v, spare, &squared));
        if (squared < 0) return svx_krylov_stop(k, SVX_STOP_BAD_PRECONDITIONER);

        /* The tridiagonal matrix's new column, after the last two rotations and then its own. */
        double next_gamma = sqrt(squared), lead = last.c * delta - before.c * last.s * gamma;
        double above = last.s * delta + before.c * last.c * gamma, top = before.s * gamma;
        double pivot = hypot(lead, next_gamma);
        if (!isnormal(pivot)) return svx_krylov_stop(k, SVX_STOP_BROKE_DOWN);
        before = last;
        last = (rotation){lead / pivot, next_gamma / pivot};
        SVX_LAUNCH(k->ctx, minres_advance, k->rows, .sums = &k->sums[OF_ADVANCE],
                   .of_z = 1 / gamma / pivot, .of_newer = -above / pivot, .of_older = -top / pivot,
                   .step = last.c * eta * k->unit, .of_r = last.s * last.s,
                   .of_v = -last.c * eta / pivot, .unit = k->unit, .z = z, .newer = w, .v = v,
                   .b = k->problem.b, .b_rows = k->b_rows, .older = old_w, .x = k->problem.x,
                   .r = r);
        swap(&w, &old_w);
        swap(&z, &spare);
        eta *= -last.s;
        k->energy = pow(eta * k->unit, 2);
        old_gamma = gamma;
        gamma = next_gamma;
    }
}
