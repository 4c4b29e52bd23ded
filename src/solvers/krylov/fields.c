/* Operators that are kernels on fields. Each Krylov vector is allocated as long as a field's array,
 * with room for the ghosts and the background, so a kernel can work on it where it lies. */
#include <math.h>

#include "src/grid/field/channel.h"
#include "src/grid/launch/links.h"
#include "src/solvers/inputs.h"
#include "src/solvers/krylov/krylov.h"

typedef struct lender {
    const svx_field_operator *a;
    const svx_field *x; /* the only input that is not a work vector */
    size_t capacity;    /* of a work vector */
    svx_field in, out;
} lender;

static svx_status call(lender *l, svx_field_fn *function, const double *in, double *out)
{
    /* Of `in`, only the ghosts change. */
    svx_field_borrow(&l->in, (double *)in, in == l->x->values ? l->x->capacity : l->capacity);
    svx_field_borrow(&l->out, out, l->capacity);
    return function(l->a->user, &l->in, &l->out);
}

static svx_status multiply(void *self, const double *in, double *out)
{
    lender *l = self;
    return call(l, l->a->product, in, out);
}

static svx_status precondition(void *self, const double *in, double *out)
{
    lender *l = self;
    return call(l, l->a->preconditioner, in, out);
}

static svx_status check(const svx_field_operator *a, const svx_solve_options *options,
                        const svx_field *b, const svx_field *x)
{
    const svx_grid *grid = x->grid;
    SVX_REQUIRE(grid->ctx, a && a->product, "the operator's product is NULL");
    SVX_REQUIRE(grid->ctx, !a->preconditioner || !options->preconditioner.apply,
                "give the operator a preconditioner, or the options, but not both");
    SVX_TRY(svx_check_vector_field(grid, b, "b"));
    SVX_TRY(svx_check_vector_field(grid, x, "x"));
    if (a->diagonal) SVX_TRY(svx_check_vector_field(grid, a->diagonal, "the diagonal"));
    SVX_REQUIRE(grid->ctx, b != x, "b and x are the same field, \"%s\"", x->name);
    SVX_REQUIRE(grid->ctx, x->background == 0,
                "x, the field \"%s\", must have the background 0 for the operator to be linear",
                x->name);
    return svx_halo_require_idle(grid, x);
}

static svx_status solve(const svx_field_operator *a, svx_solve_options options, const svx_field *b,
                        svx_field *x, svx_solve_result *result)
{
    svx_grid *grid = x->grid;
    SVX_TRY(svx_field_agree(grid->ctx, check(a, &options, b, x), x, "svx_field_operator_solve"));
    lender l = {a, x, svx_links_capacity(grid), svx_field_borrower(grid, "the solver's in"),
                svx_field_borrower(grid, "the solver's out")};
    if (a->preconditioner) options.preconditioner = (svx_linear_map){precondition, &l};
    svx_krylov_problem problem = {
        .a = {svx_grid_owned(grid), {multiply, &l}, a->diagonal ? a->diagonal->values : NULL},
        .options = options,
        .b = b->values,
        .x = svx_field_overwrite(x),
        .padding = l.capacity - svx_grid_owned(grid)};

    /* A solve further up the stack may hold them already. */
    svx_field *held[] = {x, (svx_field *)b, a->diagonal ? (svx_field *)a->diagonal : x};
    const bool was_held[] = {held[0]->is_held, held[1]->is_held, held[2]->is_held};
    for (int k = 0; k < 3; k++) held[k]->is_held = true;
    svx_status status = svx_krylov_solve(grid->ctx, &problem, result);
    for (int k = 0; k < 3; k++) held[k]->is_held = was_held[k];
    x->fresh_ghosts = 0; /* a kernel of the operator's may have read x by its name */
    return status;
}

svx_status svx_field_operator_solve(const svx_field_operator *a, const svx_solve_options *options,
                                    const svx_field *b, svx_field *x, svx_solve_result *result)
{
    svx_solve_result unwanted;
    if (!result) result = &unwanted;
    *result = (svx_solve_result){.residual = NAN};
    if (!x) return SVX_ERR_ARGUMENT;
    return solve(a, options ? *options : (svx_solve_options){0}, b, x, result);
}
