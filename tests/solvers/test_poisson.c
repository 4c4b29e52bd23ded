#include <math.h>
#include <string.h>

#include "grid/model.h"
#include "physics/exact.h"
#include "src/grid/field/field.h"

static const svx_face ONE = {true, 1}, ZERO = {true, 0};

static double *uniform(box b, double low, double high, uint64_t seed)
{
    double *values = test_host(b.volume * sizeof *values);
    for (size_t v = 0; v < b.volume; v++) values[v] = low + (high - low) * test_uniform(&seed);
    return values;
}

static double *sprinkled(box b, double share, double value, uint64_t seed)
{
    double *values = uniform(b, 0, 1, seed);
    for (size_t v = 0; v < b.volume; v++) values[v] = values[v] < share ? value : 0;
    return values;
}

static box pores(int64_t depth, int64_t height, int64_t width, double fill, uint64_t seed)
{
    return box_noise(box_empty(depth, height, width, 1), fill, seed);
}

/* Grains and islands of three coefficients, as far apart as `contrast`. */
static double *grainy(box b, double contrast, uint64_t seed)
{
    box grains = pores(b.shape[0], b.shape[1], b.shape[2], 1, 0);
    int count = 1 + (int)b.volume / 150;
    grains = box_balls(box_balls(grains, 2, count, 2.5, seed), 3, count, 1.6, seed + 1);
    return box_lookup(grains, (double[]){1 / contrast, 1 / sqrt(contrast), 1});
}

/* The f for which `u` is the solution. */
static double *source_for(const equation *e, const double *u)
{
    double *f = test_host(e->box.volume * sizeof *f);
    for (size_t v = 0; v < e->box.volume; v++) {
        if (!e->box.label[v]) continue;
        f[v] = e->b ? e->b[v] * u[v] : 0;
        for (int dir = 0; dir < 6; dir++)
            f[v] += exact_link(e, v, dir) * (u[v] - exact_beyond(e, u, v, dir));
    }
    return f;
}

static svx_poisson_problem problem_of(svx_grid *grid, const equation *e)
{
    svx_poisson_problem problem = {.a.field = box_field(grid, e->box, "a", e->a)};
    if (e->b) problem.b.field = box_field(grid, e->box, "b", e->b);
    if (e->fixed) problem.fixed = box_field(grid, e->box, "fixed", e->fixed);
    memcpy(problem.faces, e->faces, sizeof e->faces);
    return problem;
}

/* Solves from `start` at several tolerances with one set-up. Returns the iterations for 1e-6. */
static int check(svx_context *ctx, const equation *e, const double *start, const double *want,
                 double tightest)
{
    svx_grid *grid = box_grid(ctx, e->box);
    svx_poisson_problem problem = problem_of(grid, e);
    svx_quantity f = {.field = box_field(grid, e->box, "f", e->f)};
    svx_poisson *poisson = NULL;
    assert_ok(ctx, svx_poisson_create(grid, &problem, &poisson));
    const double tolerances[] = {tightest, SVX_MAX_TOLERANCE, 1e-3, 1e-6};
    svx_poisson_result result;
    for (size_t k = 0; k < sizeof tolerances / sizeof *tolerances; k++) {
        svx_field *u = box_field(grid, e->box, "u", start);
        assert_ok(ctx, svx_poisson_solve(poisson, f, tolerances[k], u, &result));
        double error = box_error(e->box, box_values(u, e->box), want);
        assert_close(1 + error, 1, tolerances[k]);
        assert_true(result.error_estimate <= tolerances[k]);
        svx_field_destroy(u);
    }
    svx_poisson_destroy(poisson);
    svx_grid_destroy(grid);
    return result.iterations;
}

static void check_against_elimination(svx_context *ctx, const equation *e, const double *start)
{
    check(ctx, e, start, exact_solve(e, start), SVX_MIN_TOLERANCE);
}

static void faces_voxels_and_b_each_hold_the_solution(void **state)
{
    for (uint64_t k = 0; k < 8; k++) {
        box b = pores(13, 10, 11, k % 2 ? 0.4 : 0.8, k);
        equation e = {b, .a = k < 4 ? uniform(b, 3, 3, 0) : uniform(b, 0.1, 5, k)};
        if (k % 4 == 0) e.faces[SVX_X][0] = ONE, e.faces[SVX_Y][1] = (svx_face){true, -2};
        if (k % 4 == 1) e.fixed = sprinkled(b, 0.02, -1, k + 10);
        if (k % 4 >= 2) e.b = k % 2 ? sprinkled(b, 0.01, 1e-3, k + 20) : uniform(b, 0, 0.5, k + 20);
        if (k >= 6) e.fixed = sprinkled(b, 0.3, 1, k + 10), e.faces[SVX_Z][1] = ONE;
        e.f = source_for(&e, uniform(b, -1, 1, k + 30));
        check_against_elimination(*state, &e, uniform(b, -1, 1, k + 40));
    }
}

static void the_tolerance_holds_at_any_contrast(void **state)
{
    const double contrasts[] = {1e3, 1e6, SVX_MAX_CONTRAST};
    for (uint64_t k = 0; k < 6; k++) {
        box b = k % 2 ? pores(60, 1, 30, 0.9, k) : pores(16, 10, 11, 0.9, k);
        equation e = {b, .a = grainy(b, contrasts[k / 2], k), .faces[SVX_Z] = {ONE, ZERO}};
        check_against_elimination(*state, &e, uniform(b, 0, (double)(k % 3), k));
    }
}

/* Each last bit of f moves the fast grains by 1e-5 or so. The reference sees that to 1e-8. */
static void the_tolerance_holds_where_f_cancels_in_fast_grains(void **state)
{
    for (uint64_t k = 0; k < 4; k++) {
        box b = k < 3 ? pores(400, 2, 2, 1, k) : box_wrapped(pores(70, 1, 25, 0.65, k), 6);
        equation e = {b, .a = grainy(b, SVX_MAX_CONTRAST, k)};
        for (size_t v = 0; v < b.volume; v++) e.a[v] *= 0.3;
        e.faces[SVX_Z][0] = ONE;
        if (k % 2) e.fixed = sprinkled(b, 0.004, 1, k);
        double *start = uniform(b, -1, 1, k + 4);
        e.f = source_for(&e, start);
        check(*state, &e, start, exact_solve(&e, start), 1e-7);
    }
}

static void voxels_may_have_unequal_edges_in_any_unit(void **state)
{
    const double spacings[][3] = {{3e-7, 1e-7, 2e-7}, {1, 30, 30}, {1e3, 1e3, 1e5}};
    for (uint64_t k = 0; k < 3; k++) {
        box b = pores(12, 11, 10, 0.7, k);
        memcpy(b.spacing, spacings[k], sizeof b.spacing);
        equation e = {b, .a = uniform(b, 1e-9, k == 2 ? 1e-8 : 1e-9, k),
                      .faces[SVX_Y] = {ZERO, ONE}};
        e.f = source_for(&e, uniform(b, 0, 1, k + 5));
        check_against_elimination(*state, &e, uniform(b, 0, 0, 0));
    }
}

static void rings_may_have_any_length(void **state)
{
    const int64_t shapes[][3] = {{1, 1, 1},  {1, 2, 3},  {2, 4, 2},   {3, 5, 7},  {4, 6, 16},
                                 {9, 8, 10}, {17, 7, 9}, {2, 25, 15}, {10, 12, 6}};
    for (uint64_t k = 0; k < sizeof shapes / sizeof *shapes; k++) {
        for (int has_dirichlet = 0; has_dirichlet < 2; has_dirichlet++) {
            box b = pores(shapes[k][0], shapes[k][1], shapes[k][2], k < 3 ? 1 : 0.7, k);
            b = box_wrapped(b, has_dirichlet ? 7 & ~(1U << k % 3) : 7);
            equation e = {b, .a = uniform(b, 1, k % 2 ? 1 : 100, k)};
            if (has_dirichlet) e.faces[k % 3][0] = ONE, e.fixed = sprinkled(b, 0.1, 1, k + 1);
            e.f = source_for(&e, uniform(b, -1, 1, k + 2));
            check_against_elimination(*state, &e, uniform(b, 0, 1, k + 3));
        }
    }
}

static void a_singular_cluster_keeps_its_mean(void **state)
{
    box b = pores(20, 9, 9, 0.33, 1);
    equation e = {b, .a = uniform(b, 1, 2, 2)};
    check_against_elimination(*state, &e, uniform(b, -5, 9, 3));

    /* The first voxel starts far from all that the solution holds. */
    b = pores(12, 10, 9, 1, 0);
    e = (equation){b, .a = uniform(b, 1, 1, 0)};
    e.f = source_for(&e, uniform(b, 0, 1e-3, 4));
    double *start = uniform(b, 0, 0, 0);
    start[0] = 2, start[b.volume - 1] = -2;
    check_against_elimination(*state, &e, start);
}

static void values_may_have_any_size(void **state)
{
    box b = pores(9, 10, 11, 0.8, 1);
    const double sizes[] = {1e-250, 1e250, 1e-9, 0};
    for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++) {
        equation e = {b, .a = uniform(b, 1, 2, 2), uniform(b, 1e-3, 1e-3, 0),
                      uniform(b, 0, sizes[k], 3)};
        check_against_elimination(*state, &e, uniform(b, 0, k < 2 ? sizes[k] : 1e9, 4));
    }
    const double shifts[] = {2e-12, 1e20};
    for (size_t k = 0; k < sizeof shifts / sizeof *shifts; k++) {
        equation e = {b, .a = uniform(b, 1, 1, 0), uniform(b, shifts[k], shifts[k], 0),
                      uniform(b, 0, 1, 3)};
        check_against_elimination(*state, &e, uniform(b, 0, 0, 0));
    }
}

/* Large enough that the first coarse level stays spread over the ranks. */
static void iterations_stay_few_on_a_large_odd_torus(void **state)
{
    box b = box_wrapped(box_balls(pores(91, 83, 75, 1, 0), 0, 150, 6, 1), 7);
    equation e = {b, .a = grainy(b, 100, 2), uniform(b, 1e-6, 1e-6, 0)};
    double *u = uniform(b, 0, 0.1, 3);
    for (size_t v = 0; v < b.volume; v++)
        u[v] += sin(2 * M_PI / 91 * (double)box_coordinate(b, v, 0));
    e.f = source_for(&e, u);
    assert_in_range(check(*state, &e, NULL, u, 1e-8), 1, 25);
}

static int in_ball(void *user, svx_point at)
{
    return at.z * at.z + at.y * at.y + at.x * at.x < *(const int *)user;
}

/* z y - x x has the Laplacian -2 on the grid too. */
static void an_unbounded_ball_with_constants_and_floats(void **state)
{
    svx_context *ctx = *state;
    int outer = 15 * 15, inner = 13 * 13;
    svx_grid *grid = NULL;
    svx_field *fixed = NULL, *u = NULL;
    assert_ok(ctx, svx_grid_from_function(ctx, &(svx_domain){0},
                                          (svx_box){{-15, -15, -15}, {16, 16, 16}}, 1, in_ball,
                                          &outer, &grid));
    assert_ok(ctx, svx_field_create(grid, "fixed", SVX_U8, 0, &fixed));
    assert_ok(ctx, svx_field_create(grid, "u", SVX_F32, NAN, &u));
    size_t n = svx_grid_owned(grid);
    svx_point *at = test_host(n * sizeof *at);
    uint8_t *shell = test_host(n);
    float *values = test_host(n * sizeof *values);
    assert_ok(ctx, svx_grid_points(grid, n, at));
    for (size_t v = 0; v < n; v++) {
        shell[v] = !in_ball(&inner, at[v]);
        values[v] = (float)(shell[v] * (at[v].z * at[v].y - at[v].x * at[v].x));
    }
    assert_ok(ctx, svx_field_write(fixed, shell));
    assert_ok(ctx, svx_field_write(u, values));

    svx_poisson *poisson = NULL;
    svx_poisson_result result;
    assert_ok(ctx, svx_poisson_create(grid, &(svx_poisson_problem){.a.constant = 3, .fixed = fixed},
                                      &poisson));
    svx_field_destroy(fixed);
    assert_ok(ctx, svx_poisson_solve(poisson, (svx_quantity){.constant = 6}, 1e-8, u, NULL));
    assert_ok(ctx, svx_field_read(u, values));
    for (size_t v = 0; v < n; v++)
        assert_true(fabsf(values[v] - (float)(at[v].z * at[v].y - at[v].x * at[v].x)) < 1e-4f);
    assert_ok(ctx, svx_poisson_solve(poisson, (svx_quantity){.constant = 6}, 1e-3, u, &result));
    assert_int_equal(result.iterations, 1);
    svx_poisson_destroy(poisson);
    svx_grid_destroy(grid);
}

static svx_status try_solve(svx_grid *grid, svx_poisson_problem problem, svx_quantity f,
                            double tolerance, svx_field *u)
{
    svx_poisson *poisson = NULL;
    svx_status status = svx_poisson_create(grid, &problem, &poisson);
    if (status == SVX_OK) status = svx_poisson_solve(poisson, f, tolerance, u, NULL);
    svx_poisson_destroy(poisson);
    return status;
}

static void nothing_to_solve_for_is_no_error(void **state)
{
    box b = pores(5, 4, 3, 1, 0);
    equation e = {b, .a = uniform(b, 1, 1, 0), .f = uniform(b, 1, 2, 1),
                  .fixed = uniform(b, 1, 1, 0)};
    check_against_elimination(*state, &e, uniform(b, 0, 1, 2));
    e.box = box_empty(5, 4, 3, 1);
    check_against_elimination(*state, &e, uniform(b, 0, 1, 2));
}

static void refuse(svx_grid *grid, const equation *e, const double *start, const char *cause)
{
    svx_field *u = box_field(grid, e->box, "u", start);
    svx_quantity f = {.field = box_field(grid, e->box, "f", e->f)};
    assert_status(grid->ctx, try_solve(grid, problem_of(grid, e), f, 1e-6, u), SVX_ERR_ARGUMENT);
    check_message(grid->ctx, cause);
    assert_memory_equal(box_values(u, e->box), start, e->box.volume * sizeof *start);
    while (grid->fields) svx_field_destroy(grid->fields);
}

static void one_bad_value_is_refused_by_name_on_every_rank(void **state)
{
    box b = pores(20, 9, 9, 1, 0);
    svx_grid *grid = box_grid(*state, b);
    double *start = uniform(b, 0, 1, 1);
    equation e = {b, .a = uniform(b, 1, 1, 0), uniform(b, 1, 1, 0), uniform(b, 1, 1, 0),
                  uniform(b, 0, 0, 0)};
    const struct {
        double *array, value;
        const char *cause;
    } cases[] = {{e.a, 0, "a must be positive"},
                 {e.a, -1, "a must be positive"},
                 {e.a, NAN, "a must be finite"},
                 {e.a, INFINITY, "a must be finite"},
                 {e.a, 1e-10, "differ by more"},
                 {e.b, -1e-9, "b may not be negative"},
                 {e.b, NAN, "b must be finite"},
                 {e.b, 1e30, "the limit is"},
                 {e.f, -INFINITY, "f must be finite"},
                 {e.fixed, NAN, "mask"},
                 {start, NAN, "starting u"}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        double *bad = &cases[k].array[b.volume - 7], good = *bad;
        *bad = cases[k].value;
        refuse(grid, &e, start, cases[k].cause);
        *bad = good;
    }
    e.b = uniform(b, 1e-14, 1e-14, 0);
    refuse(grid, &e, start, "too little");
    e.b = NULL;
    refuse(grid, &e, start, "no solution");
    svx_grid_destroy(grid);
}

static const double NOISE = 0.1 + 0.2 - 0.3;

/* Two voxels that nothing holds, and their solver. */
typedef struct pair {
    box box;
    svx_grid *grid;
    svx_poisson *poisson;
    double u[2];
} pair;

static pair pair_of(svx_context *ctx, double a, double edge)
{
    pair p = {.box = pores(1, 1, 2, 1, 0)};
    for (int axis = 0; axis < 3; axis++) p.box.spacing[axis] = edge;
    p.grid = box_grid(ctx, p.box);
    assert_ok(ctx, svx_poisson_create(p.grid, &(svx_poisson_problem){.a.constant = a}, &p.poisson));
    return p;
}

enum { REFUSED = -1 };

/* Returns the iterations. */
static int solve_pair(pair *p, double f0, double f1, double u0, double u1)
{
    svx_field *f = box_field(p->grid, p->box, "f", (double[]){f0, f1});
    svx_field *u = box_field(p->grid, p->box, "u", (double[]){u0, u1});
    svx_poisson_result result;
    if (svx_poisson_solve(p->poisson, (svx_quantity){.field = f}, 1e-6, u, &result) != SVX_OK) {
        check_message(p->grid->ctx, "no solution");
        result.iterations = REFUSED;
    }
    memcpy(p->u, box_values(u, p->box), sizeof p->u);
    svx_field_destroy(f);
    svx_field_destroy(u);
    return result.iterations;
}

static void pair_destroy(pair p)
{
    svx_poisson_destroy(p.poisson);
    svx_grid_destroy(p.grid);
}

static void noise_costs_no_iterations(void **state)
{
    const double cases[][4] = {{NOISE, 0, 0, 0},      {NOISE, 0, 1, 1}, {NOISE, 0, 1, 2},
                               {NOISE, 0, 1, -1},     {0, 0, 1, 2},     {NOISE, -NOISE, 1, 2},
                               {1e-3, 0, 1e13, -1e13}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const double *c = cases[k];
        pair p = pair_of(*state, 1, 1);
        for (int round = 0; round < 2; round++) {
            assert_int_equal(solve_pair(&p, c[0], c[1], c[2], c[3]), 0);
            assert_true(p.u[0] == (c[2] + c[3]) / 2 && p.u[1] == p.u[0]);
            assert_true(solve_pair(&p, 1, -1, 0, 0) > 0);
        }
        pair_destroy(p);
    }
}

static void noise_leaves_a_dirichlet_answer_as_it_is(void **state)
{
    box b = pores(17, 9, 9, 0.5, 1); /* with sealed pores too */
    equation e = {b, .a = uniform(b, 1, 2, 2), .faces[SVX_Z] = {ONE, ZERO}};
    double *answer = exact_solve(&e, uniform(b, 0, 1, 3));
    e.f = uniform(b, -NOISE, NOISE, 4);
    assert_int_equal(check(*state, &e, answer, answer, SVX_MIN_TOLERANCE), 0);
}

/* Each f is below the tolerance, but together they move u by more. */
static void a_faint_f_over_a_long_way_is_not_negligible(void **state)
{
    box b = pores(200, 2, 2, 1, 0);
    equation e = {b, .a = uniform(b, 1, 1, 0), .f = uniform(b, 1e-9, 1e-9, 0)};
    e.faces[SVX_Z][0] = ONE;
    check_against_elimination(*state, &e, uniform(b, 1, 1, 0));
    e.faces[SVX_Z][0] = (svx_face){0};
    for (size_t v = 0; v < b.volume / 2; v++) e.f[v] *= -1;
    check_against_elimination(*state, &e, uniform(b, 1, 1, 0));
}

static void noise_in_one_cluster_leaves_the_others_solved(void **state)
{
    box b = pores(20, 9, 9, 0.33, 1);
    equation e = {b, .a = uniform(b, 1, 2, 2)};
    double *u = uniform(b, 0, 1e-3, 3), *noise = uniform(b, 0, NOISE, 4);
    size_t *cluster = box_components(b);
    for (size_t v = 0; v < b.volume; v++) u[v] *= (double)(cluster[v] % 2);
    e.f = source_for(&e, u);
    double *want = exact_solve(&e, uniform(b, 0, 0, 0));
    for (size_t v = 0; v < b.volume; v++) e.f[v] += noise[v];
    check(*state, &e, NULL, want, SVX_MIN_TOLERANCE);
}

static void small_is_not_noise(void **state)
{
    pair p = pair_of(*state, 1, 1);
    assert_int_equal(solve_pair(&p, 1, 0, 1, 1), REFUSED);
    assert_int_equal(solve_pair(&p, 1e-12, 0, 0, 0), REFUSED);
    assert_true(solve_pair(&p, 1, -1, 0, 0) > 0);
    assert_int_equal(solve_pair(&p, 1e-9, 0, 0, 0), REFUSED);
    assert_true(solve_pair(&p, 1e-30, -1e-30, p.u[0] + 1, p.u[1] - 1) > 0);
    assert_close(p.u[0], 0.5e-30, 1e-6);

    /* The imbalance is negligible for u, and the rest is not. */
    assert_true(solve_pair(&p, 1e-5 + 4e-7, -1e-5 + 4e-7, 1, 1) > 0);
    assert_close(p.u[0] - p.u[1], 1e-5, 0.1);
    pair_destroy(p);

    p = pair_of(*state, 1e-9, 1e-6);
    assert_int_equal(solve_pair(&p, 1e-12, 1e-12, 0, 0), REFUSED);
    pair_destroy(p);
    p = pair_of(*state, 1e-15, 1);
    assert_int_equal(solve_pair(&p, NOISE, 0, 1, 1), REFUSED);
    pair_destroy(p);
}

static void earlier_solves_widen_what_is_accepted_but_change_no_answer(void **state)
{
    pair p = pair_of(*state, 1, 1);
    assert_int_equal(solve_pair(&p, 1e-4 + 2e-8, -1e-4, 0, 0), REFUSED);
    double first = 0;
    for (int k = 0; k < 2; k++) {
        double large = k ? 1e20 : 1e6;
        assert_true(solve_pair(&p, large, -large, 0, 0) > 0);
        assert_int_equal(solve_pair(&p, 1e-8, 0, 0, 0), 0);
        assert_true(solve_pair(&p, 1e-4 + 2e-8, -1e-4, 0, 0) > 0);
        assert_close(p.u[0], (1e-4 + 1e-8) / 2, 1e-6);
        if (k == 0) first = p.u[0];
        assert_true(p.u[0] == first);
    }
    pair_destroy(p);
}

static void misuse_is_refused(void **state)
{
    svx_context *ctx = *state;
    box b = box_wrapped(pores(9, 9, 9, 1, 0), 1);
    svx_grid *grid = box_grid(ctx, b), *other = box_grid(ctx, b);
    svx_field *u = box_field(grid, b, "u", NULL), *foreign = box_field(other, b, "u", NULL),
              *bytes = NULL, *floats = NULL;
    assert_ok(ctx, svx_field_create(grid, "bytes", SVX_U8, 0, &bytes));
    assert_ok(ctx, svx_field_create(grid, "floats", SVX_F32, 0, &floats));
    const svx_quantity one = {.constant = 1};
    const svx_poisson_problem good = {.a = one, .b = one},
                              bad[] = {{.a = one, .faces[SVX_Z][0] = ONE},
                                       {.a = one, .faces[SVX_X][1] = {true, NAN}},
                                       {one, one, .faces[SVX_X][1].value = 1},
                                       {.a.field = foreign, .b = one},
                                       {.b = one}};
    for (size_t k = 0; k < sizeof bad / sizeof *bad; k++)
        assert_status(ctx, try_solve(grid, bad[k], one, 1e-6, u), SVX_ERR_ARGUMENT);
    assert_status(ctx, try_solve(grid, good, one, 0, u), SVX_ERR_ARGUMENT);
    assert_status(ctx, try_solve(grid, good, one, 1e-6, foreign), SVX_ERR_ARGUMENT);
    assert_status(ctx, try_solve(grid, good, one, 1e-6, bytes), SVX_ERR_ARGUMENT);
    assert_status(ctx, try_solve(grid, good, (svx_quantity){.constant = 1e50}, 1e-6, floats),
                  SVX_ERR_ARGUMENT);

    svx_status unless_alone = ctx->ranks > 1 ? SVX_ERR_ARGUMENT : SVX_OK;
    svx_poisson_problem own = {one, one, .faces[SVX_X][0] = {true, ctx->rank}};
    assert_status(ctx, try_solve(grid, own, one, 1e-6, u), unless_alone);
    assert_status(ctx, try_solve(grid, good, one, ctx->rank ? 1e-9 : 0.1, u), unless_alone);

    svx_poisson *poisson = NULL;
    assert_ok(ctx, svx_poisson_create(grid, &good, &poisson));
    grid->version++;
    assert_status(ctx, svx_poisson_solve(poisson, one, 1e-6, u, NULL), SVX_ERR_ARGUMENT);
    check_message(ctx, "changed");
    svx_poisson_destroy(poisson);
    svx_grid_destroy(other);
    svx_grid_destroy(grid);
}

typedef struct attempt {
    svx_grid *grid;
    svx_poisson_problem problem;
    svx_field *u, *f;
} attempt;

static svx_status solve_roughly(void *argument)
{
    const attempt *one = argument;
    return try_solve(one->grid, one->problem, (svx_quantity){.field = one->f}, 0.1, one->u);
}

static void each_allocation_may_fail_on_one_rank_without_a_hang_or_a_leak(void **state)
{
    svx_context *ctx = *state;
    box b = box_wrapped(pores(17, 9, 5, 0.4, 1), 1);
    equation e = {b, .a = uniform(b, 1, 2, 2), .faces[SVX_Y][0] = ONE};
    svx_grid *grid = box_grid(ctx, b);
    attempt one = {grid, problem_of(grid, &e), box_field(grid, b, "u", NULL),
                   box_field(grid, b, "f", source_for(&e, uniform(b, -1, 1, 3)))};
    attempt noisy = one;
    noisy.f = box_field(grid, b, "noise", uniform(b, 0, NOISE, 4));
    assert_ok(ctx, solve_roughly(&one)); /* so that the grid has what it keeps for kernels */
    assert_ok(ctx, solve_roughly(&noisy));
    assert_true(fail_each_allocation(ctx, solve_roughly, NULL, &one) > 50);
    assert_true(fail_each_allocation(ctx, solve_roughly, NULL, &noisy) > 50);
    svx_grid_destroy(grid);
}

TEST_MAIN(TEST(faces_voxels_and_b_each_hold_the_solution),
          TEST(the_tolerance_holds_at_any_contrast),
          TEST(the_tolerance_holds_where_f_cancels_in_fast_grains),
          TEST(voxels_may_have_unequal_edges_in_any_unit), TEST(rings_may_have_any_length),
          TEST(a_singular_cluster_keeps_its_mean), TEST(values_may_have_any_size),
          TEST(iterations_stay_few_on_a_large_odd_torus),
          TEST(an_unbounded_ball_with_constants_and_floats), TEST(nothing_to_solve_for_is_no_error),
          TEST(one_bad_value_is_refused_by_name_on_every_rank), TEST(noise_costs_no_iterations),
          TEST(noise_leaves_a_dirichlet_answer_as_it_is),
          TEST(a_faint_f_over_a_long_way_is_not_negligible),
          TEST(noise_in_one_cluster_leaves_the_others_solved), TEST(small_is_not_noise),
          TEST(earlier_solves_widen_what_is_accepted_but_change_no_answer), TEST(misuse_is_refused),
          TEST(each_allocation_may_fail_on_one_rank_without_a_hang_or_a_leak))
