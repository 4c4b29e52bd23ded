/* The parts of an implicit step: operators on fields, and the multigrid cycle that preconditions
 * them. */
#include <math.h>
#include <string.h>

#include <sparvox/sparvox.h>

#include "grid/model.h"
#include "physics/exact.h"
#include "solvers/operators.svx.h"

static double *uniform(box b, double low, double high, uint64_t seed)
{
    double *values = test_host(b.volume * sizeof *values);
    for (size_t v = 0; v < b.volume; v++) values[v] = low + (high - low) * test_uniform(&seed);
    return values;
}

static double dot(box b, const double *one, const double *other)
{
    double sum = 0;
    for (size_t v = 0; v < b.volume; v++) sum += b.label[v] ? one[v] * other[v] : 0;
    return sum;
}

/* The kernel `transport` in a box, with a random solution. */
typedef struct posed {
    box box;
    double shift, drift, *want;
    svx_grid *grid;
    svx_field *b, *x, *between;
    svx_poisson_cycle *cycle;
    svx_field_operator a;
    svx_solve_options options;
} posed;

static double *transported(const posed *p, const double *u)
{
    double *f = test_host(p->box.volume * sizeof *f);
    for (size_t v = 0; v < p->box.volume; v++) {
        f[v] = (p->shift + p->drift) * u[v];
        for (int dir = 0; dir < 6; dir++) {
            size_t other = box_beside(p->box, v, dir);
            if (other == SIZE_MAX || !p->box.label[other]) continue;
            f[v] += u[v] - u[other] - (dir == 2 * SVX_X ? p->drift * u[other] : 0);
        }
    }
    return f;
}

static svx_status multiply(void *user, svx_field *in, svx_field *out)
{
    const posed *p = user;
    return SVX_RUN(p->grid, transport, NULL, .in = in, .out = out, .b = p->shift,
                   .drift = p->drift);
}

static posed *pose(svx_context *ctx, box b, double shift, double drift)
{
    posed *p = test_host(sizeof *p);
    *p = (posed){b, shift, drift, uniform(b, -1, 2, 1), .grid = box_grid(ctx, b)};
    p->b = box_field(p->grid, b, "b", transported(p, p->want));
    p->x = box_field(p->grid, b, "x", NULL);
    p->a = (svx_field_operator){.product = multiply, .user = p};
    p->options.tolerance = 1e-11;
    svx_poisson_problem like = {.a.constant = 1, .b.constant = shift};
    assert_ok(ctx, svx_poisson_cycle_create(p->grid, &like, &p->cycle));
    return p;
}

static void release(posed *p)
{
    svx_poisson_cycle_destroy(p->cycle);
    svx_grid_destroy(p->grid);
}

static svx_status try_solve(void *argument)
{
    posed *p = argument;
    return svx_field_operator_solve(&p->a, &p->options, p->b, p->x, NULL);
}

static svx_solve_result solve_from_zero(posed *p)
{
    svx_solve_result result;
    svx_field_destroy(p->x);
    p->x = box_field(p->grid, p->box, "x", NULL);
    assert_ok(p->grid->ctx, svx_field_operator_solve(&p->a, &p->options, p->b, p->x, &result));
    assert_true(box_error(p->box, box_values(p->x, p->box), p->want) < 1e-6);
    return result;
}

static box pores(int64_t depth, int64_t height, int64_t width, unsigned periodic)
{
    return box_wrapped(box_noise(box_empty(depth, height, width, 1), 0.7, 2), periodic);
}

static void every_method_takes_a_kernel_with_or_without_the_cycle(void **state)
{
    for (svx_method method = SVX_METHOD_AUTO; method <= SVX_METHOD_GMRES; method++) {
        bool drifts = method >= SVX_METHOD_BICGSTAB;
        posed *p = pose(*state, pores(19, 12, 17, 5), 0.02, drifts ? 0.05 : 0);
        p->options.method = method;
        int plain = solve_from_zero(p).iterations;
        p->options.cycle = p->cycle;
        svx_solve_result result = solve_from_zero(p);
        assert_in_range(result.iterations, 1, plain / 3);
        assert_int_equal(result.method, method ? method : SVX_METHOD_CG);
        release(p);
    }
}

static void jacobi_solves_lone_voxels_at_once(void **state)
{
    box b = box_empty(9, 9, 9, 1);
    for (size_t v = 0; v < b.volume; v += 2) b.label[v] = 1;
    posed *p = pose(*state, b, 3, 0);
    p->a.diagonal = box_field(p->grid, b, "diagonal", uniform(b, 3, 3, 0));
    assert_int_equal(solve_from_zero(p).iterations, 1);
    p->a.diagonal = box_field(p->grid, b, "zeros", NULL);
    p->b = box_field(p->grid, b, "another b", p->want);
    assert_status(*state, try_solve(p), SVX_ERR_CONVERGENCE);
    check_message(*state, "the diagonal is zero");
    release(p);
}

static svx_status multiply_twice(void *user, svx_field *in, svx_field *out)
{
    const posed *p = user;
    svx_status status = multiply(user, in, p->between);
    return status ? status : multiply(user, p->between, out);
}

static svx_status cycle_twice(void *user, svx_field *in, svx_field *out)
{
    const posed *p = user;
    svx_status status = svx_poisson_cycle_apply(p->cycle, in, out);
    return status ? status : svx_poisson_cycle_apply(p->cycle, out, out);
}

static void two_cycles_precondition_a_fourth_order_operator(void **state)
{
    posed *p = pose(*state, pores(16, 17, 10, 0), 0.2, 0);
    p->b = box_field(p->grid, p->box, "twice", transported(p, transported(p, p->want)));
    p->between = box_field(p->grid, p->box, "between", NULL);
    p->a = (svx_field_operator){multiply_twice, cycle_twice, .user = p};
    p->options.method = SVX_METHOD_CG;
    assert_in_range(solve_from_zero(p).iterations, 1, 45);
    release(p);
}

static svx_status multiply_widely(void *user, svx_field *in, svx_field *out)
{
    const posed *p = user;
    return SVX_RUN(p->grid, leap, NULL, .in = in, .b = p->b, .out = out);
}

/* The first solve finds no room for the further ghosts, in b or in its own vectors. */
static void an_operator_may_reach_far(void **state)
{
    box b = pores(20, 18, 9, 3);
    posed *p = pose(*state, b, 1, 0);
    double *f = uniform(b, 0, 0, 0);
    for (size_t v = 0; v < b.volume; v++) {
        f[v] = 5 * p->want[v];
        for (int dir = 0; dir < 4; dir++) {
            size_t other = box_beside(b, box_beside(b, box_beside(b, v, dir), dir), dir);
            f[v] -= b.label[other] ? p->want[other] : 0;
        }
    }
    p->b = box_field(p->grid, b, "far", f);
    p->a.product = multiply_widely;
    const void *values = p->b->values;
    int iterations = solve_from_zero(p).iterations;
    assert_int_equal(solve_from_zero(p).iterations, iterations);
    assert_ptr_equal(p->b->values, values);
    release(p);
}

/* The larger box keeps a coarse level spread over the ranks. With b = 0, each cluster's constant is
 * free. */
static void iterations_hardly_grow_with_the_box(void **state)
{
    for (int64_t edge = 16; edge <= 64; edge *= 4) {
        box b = box_balls(box_noise(box_empty(edge, edge, edge + 1, 1), 1, 0), 0,
                          (int)(edge * edge * edge / 500), 4, 1);
        posed *p = pose(*state, box_wrapped(b, 4), 0, 0);
        p->options = (svx_solve_options){.cycle = p->cycle};
        svx_solve_result result;
        assert_ok(*state, svx_field_operator_solve(&p->a, &p->options, p->b, p->x, &result));
        double *f = transported(p, p->want), *r = transported(p, box_values(p->x, b));
        for (size_t v = 0; v < b.volume; v++) r[v] -= f[v];
        assert_true(dot(b, r, r) <= 1.01e-16 * dot(b, f, f));
        assert_in_range(result.iterations, 1, 20);
        release(p);
    }
}

static void a_matrix_takes_the_cycle_too(void **state)
{
    posed *p = pose(*state, pores(12, 20, 9, 2), 0.01, 0);
    svx_stencil_term terms[7] = {{.weight = 6.01}};
    for (int k = 0; k < 6; k++) {
        int d = k % 2 ? 1 : -1;
        terms[1 + k] = (svx_stencil_term){
            {d * (k / 2 == 0), d * (k / 2 == 1), d * (k / 2 == 2)}, -1, .reflects = true};
    }
    svx_matrix *matrix = NULL;
    svx_solve_result result;
    assert_ok(*state, svx_matrix_from_stencil(p->grid, 7, terms, &matrix));
    p->options.cycle = p->cycle;
    assert_ok(*state, svx_matrix_solve(matrix, &p->options, svx_field_edit(p->b).values,
                                       svx_field_edit(p->x).values, &result));
    assert_true(box_error(p->box, box_values(p->x, p->box), p->want) < 1e-7);
    assert_in_range(result.iterations, 1, 25);
    svx_matrix_destroy(matrix);

    const svx_triplet one = {0, 0, 1};
    assert_ok(*state,
              svx_matrix_from_triplets(*state, (svx_matrix_shape){1, 1, 0}, 1, &one, &matrix));
    assert_refused(*state,
                   svx_matrix_solve(matrix, &p->options, svx_field_edit(p->b).values,
                                    svx_field_edit(p->x).values, NULL),
                   "voxels of the cycle's grid");
    svx_matrix_destroy(matrix);
    release(p);
}

static double *cycled(svx_poisson_cycle *cycle, svx_grid *grid, box b, const double *values)
{
    svx_field *in = box_field(grid, b, "in", values), *out = box_field(grid, b, "out", NULL);
    assert_ok(grid->ctx, svx_poisson_cycle_apply(cycle, in, out));
    double *result = box_values(out, b);
    svx_field_destroy(in);
    svx_field_destroy(out);
    return result;
}

static void the_cycle_is_linear_symmetric_and_near_the_inverse(void **state)
{
    box b = pores(21, 11, 12, 2);
    memcpy(b.spacing, (const double[]){2e-6, 1e-6, 1.5e-6}, sizeof b.spacing);
    double *one = uniform(b, -1, 1, 1), *other = uniform(b, 0, 1, 2), *mix = uniform(b, 0, 0, 0);
    equation e = {b,     uniform(b, 1e-11, 1e-9, 3), uniform(b, 0, 1, 4),
                  other, uniform(b, 0, 1, 5),        .faces[SVX_Z][0].fixed = true};
    for (size_t v = 0; v < b.volume; v++) {
        e.fixed[v] = e.fixed[v] < 0.002;
        other[v] *= !e.fixed[v];
        mix[v] = 3 * one[v] - 0.7 * other[v];
    }
    svx_grid *grid = box_grid(*state, b);
    svx_poisson_problem problem = {.a.field = box_field(grid, b, "a", e.a),
                                   .b.field = box_field(grid, b, "b", e.b),
                                   .fixed = box_field(grid, b, "fixed", e.fixed),
                                   .faces[SVX_Z][0] = {true, 7}};
    svx_poisson_cycle *cycle = NULL;
    assert_ok(*state, svx_poisson_cycle_create(grid, &problem, &cycle));
    double *of_one = cycled(cycle, grid, b, one), *of_other = cycled(cycle, grid, b, other);
    double *of_mix = cycled(cycle, grid, b, mix);
    for (size_t v = 0; v < b.volume; v++) {
        if (b.label[v] && e.fixed[v]) assert_true(of_one[v] == one[v]);
        mix[v] = 3 * of_one[v] - 0.7 * of_other[v];
    }
    assert_true(box_error(b, of_mix, mix) < 1e-13);
    assert_close(dot(b, one, of_other), dot(b, other, of_one),
                 1e-5); /* coarse levels hold floats */
    assert_close(dot(b, other, of_other), dot(b, other, exact_solve(&e, uniform(b, 0, 0, 0))), 0.4);
    svx_poisson_cycle_destroy(cycle);
    svx_grid_destroy(grid);
}

static svx_status swap_out(void *user, svx_field *in, svx_field *out)
{
    (void)in;
    return svx_field_swap(((posed *)user)->between, out);
}

static svx_status fail_on_the_last_rank(void *user, svx_field *in, svx_field *out)
{
    const svx_context *ctx = ((posed *)user)->grid->ctx;
    svx_status status = multiply(user, in, out);
    return svx_context_rank(ctx) == svx_context_ranks(ctx) - 1 ? SVX_ERR_LIMIT : status;
}

static svx_status change_the_grid(void *user, svx_field *in, svx_field *out)
{
    (void)in, (void)out;
    const posed *p = user;
    svx_status status = svx_grid_remove(p->grid, 1, &(svx_point){0});
    return status ? status : svx_grid_commit(p->grid);
}

static void misuse_is_refused(void **state)
{
    svx_context *ctx = *state;
    box b = pores(9, 9, 17, 0);
    b.label[0] = 1;
    posed *p = pose(ctx, b, 1, 0);
    svx_field *floats = NULL, *warm = NULL, *pair = NULL;
    assert_ok(ctx, svx_field_create(p->grid, "floats", SVX_F32, 0, &floats));
    assert_ok(ctx, svx_field_create(p->grid, "warm", SVX_F64, 20, &warm));
    assert_ok(ctx, svx_field_create_array(p->grid, "pair", 2, SVX_F64, 0, &pair));
    assert_refused(ctx, svx_field_operator_solve(&p->a, NULL, p->b, pair, NULL), "is an array");
    assert_refused(ctx, svx_field_operator_solve(&p->a, NULL, floats, p->x, NULL), "SVX_F64");
    assert_refused(ctx, svx_field_operator_solve(&p->a, NULL, p->b, warm, NULL), "background 0");
    assert_refused(ctx, svx_field_operator_solve(&p->a, NULL, p->x, p->x, NULL), "same field");
    assert_refused(ctx, svx_field_operator_solve(&p->a, NULL, NULL, p->x, NULL), "b must be");
    assert_refused(ctx, svx_poisson_cycle_apply(p->cycle, p->b, floats), "SVX_F64");
    p->a.preconditioner = cycle_twice;
    p->options.cycle = p->cycle;
    assert_refused(ctx, try_solve(p), "not both");

    p->between = box_field(p->grid, b, "between", NULL);
    p->a = (svx_field_operator){.product = swap_out, .user = p};
    assert_refused(ctx, try_solve(p), "cannot be swapped");
    p->a.product = fail_on_the_last_rank;
    assert_status(ctx, try_solve(p), SVX_ERR_LIMIT);
    p->a.product = change_the_grid;
    assert_refused(ctx, try_solve(p), "while a solver");

    assert_ok(ctx, change_the_grid(p, NULL, NULL));
    p->a.product = multiply;
    assert_refused(ctx, try_solve(p), "create a new one");
    assert_refused(ctx, svx_poisson_cycle_apply(p->cycle, p->b, p->x), "create a new one");
    release(p);
}

static svx_status set_up_and_solve(void *argument)
{
    posed *p = argument;
    svx_poisson_problem like = {.a.constant = 1, .b.constant = p->shift};
    svx_status status = svx_poisson_cycle_create(p->grid, &like, &p->options.cycle);
    if (status == SVX_OK) status = svx_field_fill(p->x, 0);
    if (status == SVX_OK) status = try_solve(p);
    svx_poisson_cycle_destroy(p->options.cycle);
    return status;
}

static void each_allocation_may_fail_on_one_rank_without_a_hang_or_a_leak(void **state)
{
    posed *p = pose(*state, pores(17, 9, 5, 0), 50, 0);
    p->options.tolerance = 1e-3;
    assert_ok(*state, set_up_and_solve(p)); /* so that the grid has what it keeps for kernels */
    assert_true(fail_each_allocation(*state, set_up_and_solve, NULL, p) > 50);
    release(p);
}

TEST_MAIN(TEST(every_method_takes_a_kernel_with_or_without_the_cycle),
          TEST(jacobi_solves_lone_voxels_at_once),
          TEST(two_cycles_precondition_a_fourth_order_operator), TEST(an_operator_may_reach_far),
          TEST(iterations_hardly_grow_with_the_box), TEST(a_matrix_takes_the_cycle_too),
          TEST(the_cycle_is_linear_symmetric_and_near_the_inverse), TEST(misuse_is_refused),
          TEST(each_allocation_may_fail_on_one_rank_without_a_hang_or_a_leak))
