/* One cycle of GMRES (Saad and Schultz, 1986), preconditioned on the right. */
#include <float.h>

#include "mpi/collective.h"
#include "src/solvers/krylov/run.h"

/* The least-squares problem, which Givens rotations keep triangular. */
typedef struct triangle {
    double *entries; /* column j has j + 1 of them */
    double *cosines, *sines, *right_side;
} triangle;

static double *column_of(const triangle *t, size_t j)
{
    return t->entries + j * (j + 1) / 2;
}

/* Leaves the products of the first `count` basis vectors with the last of them in the sums. */
static svx_status project(svx_krylov *k, size_t count)
{
    double *const *basis = k->vectors;
    size_t last = count - 1;
    for (size_t j = 0; j < count; j += 3)
        SVX_LAUNCH(k->ctx, krylov_dots, k->rows, &k->sums[j / 3], SVX_F64, basis[last], basis[j],
                   basis[svx_min_size(j + 1, last)], basis[svx_min_size(j + 2, last)]);
    return svx_krylov_collect(k, svx_divide_up(count, 3));
}

/* Makes vector `count` orthonormal to those before it, by classical Gram-Schmidt applied twice: as
 * stable as the modified kind, in two reductions. Adds the projections to `column`. */
static svx_status orthonormalise(svx_krylov *k, size_t count, double *column, double *length)
{
    double *parts = (double *)k->sums;
    for (int pass = 0; pass < 2; pass++) {
        SVX_TRY(project(k, count + 1));
        /* The second pass removes so little that Pythagoras gives what remains. */
        double square = parts[count];
        for (size_t j = 0; j < count; j++) {
            column[j] += parts[j];
            square -= parts[j] * parts[j];
            parts[j] = -parts[j];
        }
        *length = square < 0 ? 0 : sqrt(square);
        double factor = pass == 1 && *length > 0 ? 1 / *length : 1;
        svx_krylov_maxpy(k, count, k->vectors, parts, factor, k->vectors[count]);
    }
    return SVX_OK;
}

/* Eliminates the subdiagonal `length` of column j. False if the column is only rounding error. */
static bool eliminate(const triangle *t, size_t j, double length)
{
    double *column = column_of(t, j), largest = length;
    for (size_t i = 0; i < j; i++) {
        double upper = t->cosines[i] * column[i] + t->sines[i] * column[i + 1];
        column[i + 1] = t->cosines[i] * column[i + 1] - t->sines[i] * column[i];
        column[i] = upper;
        largest = fmax(largest, fabs(upper));
    }
    double pivot = hypot(column[j], length);
    if (!isnormal(pivot) || pivot <= DBL_EPSILON * largest) return false;
    t->cosines[j] = column[j] / pivot;
    t->sines[j] = length / pivot;
    column[j] = pivot;
    t->right_side[j + 1] = -t->sines[j] * t->right_side[j];
    t->right_side[j] *= t->cosines[j];
    return true;
}

/* Moves x by the best combination of the first `count` basis vectors. */
static void advance(svx_krylov *k, const triangle *t, size_t count, double *spare)
{
    double *weights = t->right_side, *sum = k->vectors[count];
    for (size_t j = count; j-- > 0;) {
        const double *column = column_of(t, j);
        weights[j] /= column[j];
        for (size_t i = 0; i < j; i++) weights[i] -= column[i] * weights[j];
    }
    svx_krylov_clear(k, sum);
    svx_krylov_maxpy(k, count, k->vectors, weights, 1, sum);
    svx_krylov_precondition(k, sum, spare);
    svx_krylov_maxpy(k, 1, &spare, &k->unit, 1, k->problem.x);
}

svx_status svx_krylov_gmres(svx_krylov *k)
{
    size_t most = (size_t)k->restart, count = 0;
    SVX_TRY(svx_krylov_reserve(k, most + 2, svx_divide_up(most + 1, 3)));
    SVX_SCRATCH(scratch, k->ctx);
    triangle t = {SVX_NEW_HOST(&scratch, double, (most + 1) * most / 2),
                  SVX_NEW_HOST(&scratch, double, most), SVX_NEW_HOST(&scratch, double, most),
                  SVX_NEW_HOST(&scratch, double, most + 1)};
    SVX_TRY(svx_agree(k->ctx, scratch.status));
    double *spare = k->vectors[most + 1];
    t.right_side[0] = 1;

    k->reason = SVX_STOP_RESTART;
    while (count < most) {
        double length = 0;
        svx_krylov_precondition(k, k->vectors[count], spare);
        svx_krylov_apply(k, spare, k->vectors[count + 1]);
        SVX_TRY(orthonormalise(k, count + 1, column_of(&t, count), &length));
        if (!eliminate(&t, count, length)) {
            k->reason = SVX_STOP_BROKE_DOWN;
            break;
        }
        double left = t.right_side[++count];
        if (!svx_krylov_continues(k, left * left)) break;
    }
    if (count > 0) advance(k, &t, count, spare);
    return SVX_OK;
}
