/* MINRES (Paige and Saunders, 1975). It minimises the residual in the preconditioner's norm. To
 * stop on the 2-norm, the residual itself is carried along, unless a monitor decides. */
#include "src/solvers/krylov/run.h"

/* The residual's sums are not waited for: they go with the next iteration's first reduction. */
enum { OF_LANCZOS, OF_RESIDUAL, SUMS };

/* Once r . P r has fallen by this in a run, the rounding of floats may be all that is left. */
#define FLOATS_REACH 1e-10

typedef struct rotation {
    double c, s;
} rotation;

/* The vectors stay unnormalised, and the scalars allow for that. */
typedef struct minres {
    svx_krylov *k;
    svx_type type;
    void *v, *old_v, *z, *spare, *w, *old_w; /* Lanczos vectors, z = P v, and directions */
    double *r;                               /* NULL under a monitor */

    double gamma, old_gamma; /* gamma^2 = z . v */
    double eta, first_eta;   /* the residual's length in the preconditioner's norm */
    rotation last, before;

    /* For a monitor, the stationary form follows from the products of r with z, w and old_w. */
    double stationary, z_r, w_r, old_w_r;
} minres;

static void swap(void **one, void **other)
{
    void *kept = *one;
    *one = *other;
    *other = kept;
}

/* The first of the driver's vectors holds the residual. Two of floats fit in each. */
static svx_status lay_out(minres *m)
{
    svx_krylov *k = m->k;
    void **work[] = {&m->z, &m->spare, &m->v, &m->old_v, &m->w, &m->old_w};
    size_t count = sizeof work / sizeof *work, in_each = sizeof(double) / svx_type_bytes(m->type);
    size_t keeps_r = !k->problem.monitor.is_done;
    SVX_TRY(svx_krylov_reserve(k, keeps_r + count / in_each, SUMS));
    m->r = keeps_r ? k->vectors[0] : NULL;
    for (size_t n = 0; n < count; n++)
        *work[n] =
            svx_values_from(m->type, k->vectors[keeps_r + n / in_each], n % in_each * k->rows);
    SVX_LAUNCH(k->ctx, copy_doubles, k->rows, m->type, k->vectors[0], m->v);
    for (size_t n = 3; n < count; n++)
        svx_fill(k->ctx, *work[n], 0, k->rows * svx_type_bytes(m->type));
    return SVX_OK;
}

/* x . (b + r), while the driver still has the true residual. */
static svx_status find_stationary(minres *m)
{
    svx_krylov *k = m->k;
    const double *x = k->problem.x, *r = k->vectors[0];
    SVX_LAUNCH(k->ctx, krylov_rhs_dot, k->b_rows, &k->sums[0], k->problem.b, k->problem.b_places,
               x);
    SVX_LAUNCH(k->ctx, krylov_dots, k->rows, &k->sums[1], SVX_F64, x, r, r, r);
    SVX_TRY(svx_krylov_collect(k, 2));
    m->stationary = k->sums[0].of[0] + k->unit * k->sums[1].of[0];
    return SVX_OK;
}

/* out = P v. Leaves v . P v in the first sum. */
static svx_status precondition(const minres *m, void *out)
{
    svx_krylov *k = m->k;
    if (m->type == SVX_F32)
        k->problem.in_floats.preconditioner(k->problem.in_floats.user, m->v, out);
    else
        svx_krylov_precondition(k, m->v, out);
    SVX_LAUNCH(k->ctx, krylov_dots, k->rows, &k->sums[OF_LANCZOS], m->type, out, m->v, m->v, m->v);
    return svx_krylov_collect(k, 1);
}

/* spare = A z. Leaves z . A z and z . old_v in the first sums. */
static svx_status multiply(const minres *m)
{
    svx_krylov *k = m->k;
    if (m->type == SVX_F32)
        k->problem.in_floats.product(k->problem.in_floats.user, m->z, m->spare);
    else
        svx_krylov_apply(k, m->z, m->spare);
    SVX_LAUNCH(k->ctx, krylov_dots, k->rows, &k->sums[OF_LANCZOS], m->type, m->z, m->spare,
               m->old_v, m->old_v);
    return svx_krylov_collect(k, SUMS);
}

/* Rotates the tridiagonal matrix's new column, and takes the step. False if it has no pivot. */
static bool advance(minres *m, double delta, double next_gamma)
{
    svx_krylov *k = m->k;
    rotation last = m->last, before = m->before;
    double gamma = m->gamma, lead = last.c * delta - before.c * last.s * gamma;
    double above = last.s * delta + before.c * last.c * gamma, top = before.s * gamma;
    double pivot = hypot(lead, next_gamma);
    if (!isnormal(pivot)) return false;
    m->before = last;
    m->last = (rotation){lead / pivot, next_gamma / pivot};

    double step = m->last.c * m->eta, of_r = m->last.s * m->last.s, of_v = -step / pivot;
    SVX_LAUNCH(k->ctx, minres_advance, k->rows, m->type, .of_z = 1 / gamma / pivot,
               .of_newer = -above / pivot, .of_older = -top / pivot, .step = step * k->unit,
               .z = m->z, .newer = m->w, .older = m->old_w, .x = k->problem.x);
    if (m->r)
        SVX_LAUNCH(k->ctx, minres_residual, k->rows, &k->sums[OF_RESIDUAL], of_r, of_v, m->v, m->r);

    /* The form grows by the step times the sum of the old and the new r. The new v is orthogonal to
     * all directions. */
    double along = (m->z_r / gamma - above * m->w_r - top * m->old_w_r) / pivot;
    m->stationary += k->unit * k->unit * step * along * (1 + of_r);
    m->old_w_r = of_r * m->w_r;
    m->w_r = of_r * along;
    m->z_r = of_v * next_gamma * next_gamma;

    swap(&m->w, &m->old_w);
    swap(&m->z, &m->spare);
    m->eta *= -m->last.s;
    m->old_gamma = gamma;
    m->gamma = next_gamma;
    return true;
}

static bool monitor_is_content(const minres *m)
{
    const svx_krylov *k = m->k;
    svx_krylov_step step = {k->iterations, m->stationary, pow(m->eta * k->unit, 2)};
    return k->problem.monitor.is_done(k->problem.monitor.user, step);
}

/* Counts an iteration under a monitor. False, with the reason set, if the run is over. */
static bool continues(const minres *m)
{
    double square = pow(m->eta / m->first_eta, 2);
    bool may_go_on = svx_krylov_continues(m->k, square);
    bool is_used_up = m->type == SVX_F32 && square < FLOATS_REACH;
    if (!monitor_is_content(m) && !is_used_up) return may_go_on;
    m->k->reason = SVX_STOP_CONVERGED;
    return false;
}

svx_status svx_krylov_minres(svx_krylov *k)
{
    minres m = {k, k->problem.in_floats.product ? SVX_F32 : SVX_F64, .last = {1, 0},
                .before = {1, 0}};
    if (k->problem.monitor.is_done) SVX_TRY(find_stationary(&m));
    SVX_TRY(lay_out(&m));
    const double *dots = k->sums[OF_LANCZOS].of;
    SVX_TRY(precondition(&m, m.z));
    if (dots[0] <= 0) return svx_krylov_stop(k, SVX_STOP_BAD_PRECONDITIONER);
    m.z_r = dots[0];
    m.gamma = m.old_gamma = m.eta = m.first_eta = sqrt(dots[0]);
    if (!m.r && k->iterations > 0 && monitor_is_content(&m))
        return svx_krylov_stop(k, SVX_STOP_MONITOR);

    for (bool moved = false;; moved = true) {
        SVX_TRY(multiply(&m));
        if (m.r && moved && !svx_krylov_continues(k, k->sums[OF_RESIDUAL].of[0])) return SVX_OK;
        if (m.gamma == 0) return svx_krylov_stop(k, SVX_STOP_BROKE_DOWN);

        double delta = dots[0] / (m.gamma * m.gamma) - dots[1] / m.old_gamma;
        SVX_LAUNCH(k->ctx, minres_lanczos, k->rows, m.type, 1 / m.gamma, -delta / m.gamma,
                   -m.gamma / m.old_gamma, m.spare, m.v, m.old_v);
        swap(&m.v, &m.old_v);
        SVX_TRY(precondition(&m, m.spare));
        if (dots[0] < 0) return svx_krylov_stop(k, SVX_STOP_BAD_PRECONDITIONER);
        if (!advance(&m, delta, sqrt(dots[0]))) return svx_krylov_stop(k, SVX_STOP_BROKE_DOWN);
        if (!m.r && !continues(&m)) return SVX_OK;
    }
}
