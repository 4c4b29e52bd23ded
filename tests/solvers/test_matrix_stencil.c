#include <math.h>
#include <string.h>

#include <sparvox/solve.h>

#include "core/context.h"
#include "support/ranks.h"
#include "support/test.h"

static int is_pore(void *user, svx_point at)
{
    (void)user;
    uint64_t seed = (uint64_t)at.z << 40 | (uint64_t)at.y << 20 | (uint64_t)at.x;
    return test_random(&seed) % 3 != 0;
}

static svx_grid *make_grid(svx_context *ctx, svx_domain domain, svx_label_fn *label)
{
    svx_box box = {.end = {domain.shape[0], domain.shape[1], domain.shape[2]}};
    svx_grid *grid;
    assert_ok(ctx, svx_grid_from_function(ctx, &domain, box, 1, label, NULL, &grid));
    return grid;
}

static svx_point *own_points(svx_context *ctx, const svx_grid *grid)
{
    svx_point *points = test_host(svx_grid_owned(grid) * sizeof *points);
    assert_ok(ctx, svx_grid_points(grid, svx_grid_owned(grid), points));
    return points;
}

static double value_at(svx_point at)
{
    return (7 * at.z + at.y * at.y + 3 * at.x) % 13 - 6;
}

static bool step_to(const svx_domain *domain, svx_point *at, svx_point step)
{
    int32_t *coordinate[] = {&at->z, &at->y, &at->x}, by[] = {step.z, step.y, step.x};
    for (int axis = 0; axis < 3; axis++) {
        int32_t length = (int32_t)domain->shape[axis], to = *coordinate[axis] + by[axis];
        if (!domain->periodic[axis] && (to < 0 || to >= length)) return false;
        *coordinate[axis] = (to + length) % length;
    }
    return is_pore(NULL, *at);
}

/* Whole numbers throughout, so that any order of additions gives the same. */
static void check_stencil(svx_context *ctx, svx_domain domain, int reach)
{
    svx_grid *grid = make_grid(ctx, domain, is_pore);
    size_t rows = svx_grid_owned(grid), count = 0;
    svx_point *points = own_points(ctx, grid);
    double *x = test_host(rows * sizeof *x), *y = test_backend(ctx, rows * sizeof *y);
    int32_t *factors = test_host(rows * sizeof *factors);
    for (size_t i = 0; i < rows; i++) x[i] = value_at(points[i]), factors[i] = points[i].y - 3;
    svx_field *factor;
    assert_ok(ctx, svx_field_create(grid, "factor", SVX_I32, 0, &factor));
    assert_ok(ctx, svx_field_write(factor, factors));

    svx_stencil_term terms[30]; /* the first three steps come twice */
    for (int k = 0; k < 30; k++) {
        svx_point s = {(k + 4) / 9 % 3 - 1, (k + 4) / 3 % 3 - 1, (k + 4) % 3 - 1};
        if (s.z * s.z + s.y * s.y + s.x * s.x <= reach)
            terms[count++] = (svx_stencil_term){s, k + 1, k % 4 ? NULL : factor, k % 3 == 0};
    }
    svx_matrix *matrix;
    assert_ok(ctx, svx_matrix_from_stencil(grid, count, terms, &matrix));
    svx_grid_destroy(grid); /* the matrix does without it */
    assert_int_equal(svx_matrix_rows(matrix).count, rows);
    assert_ok(ctx, svx_matrix_multiply(matrix, test_upload(ctx, x, rows * sizeof *x), y));

    const double *got = test_download(ctx, y, rows * sizeof *y);
    int64_t nonzeros = 0;
    for (size_t i = 0; i < rows; i++) {
        svx_point seen[31] = {points[i]};
        size_t columns = 1;
        double want = 0;
        for (const svx_stencil_term *t = terms; t < terms + count; t++) {
            svx_point at = points[i];
            bool present = step_to(&domain, &at, t->step);
            if (!present && !t->reflects) continue;
            if (!present) at = points[i];
            want += t->weight * (t->factor ? factors[i] : 1) * value_at(at);
            size_t j = 0;
            while (j < columns && memcmp(&seen[j], &at, sizeof at) != 0) j++;
            if (j == columns) seen[columns++] = at;
        }
        assert_close(got[i], want, 0);
        nonzeros += (int64_t)columns;
    }
    test_all_reduce(ctx, SVX_SUM, SVX_I64, 1, &nonzeros);
    assert_int_equal(svx_matrix_nonzeros(matrix), nonzeros);
    svx_matrix_destroy(matrix);
}

static void a_stencil_multiplies_as_a_loop_over_coordinates_does(void **state)
{
    static const svx_domain domains[] = {{.shape = {19, 11, 26}},
                                         {.shape = {17, 9, 12}, .periodic = {true, false, true}},
                                         {.shape = {1, 2, 30}, .periodic = {true, true, true}},
                                         {.shape = {2, 2, 2}}};
    for (size_t i = 0; i < sizeof domains / sizeof *domains; i++) {
        check_stencil(*state, domains[i], 1);
        check_stencil(*state, domains[i], 3);
    }
}

static int everywhere(void *user, svx_point at)
{
    (void)user, (void)at;
    return 1;
}

/* Zero beyond both ends along z and closed sides leave a parabola. */
static void fields_serve_as_vectors(void **state)
{
    svx_context *ctx = *state;
    svx_grid *grid = make_grid(ctx, (svx_domain){.shape = {20, 9, 10}}, everywhere);
    svx_stencil_term terms[7] = {{.weight = 6}};
    for (int d = -1, k = 1; d <= 1; d += 2) {
        terms[k++] = (svx_stencil_term){{d, 0, 0}, -1, NULL, false};
        terms[k++] = (svx_stencil_term){{0, d, 0}, -1, NULL, true};
        terms[k++] = (svx_stencil_term){{0, 0, d}, -1, NULL, true};
    }
    svx_field *b, *x;
    svx_matrix *matrix;
    svx_solve_result result;
    assert_ok(ctx, svx_field_create(grid, "b", SVX_F64, 2, &b));
    assert_ok(ctx, svx_field_create(grid, "x", SVX_F64, 0, &x));
    assert_ok(ctx, svx_matrix_from_stencil(grid, 7, terms, &matrix));
    assert_ok(ctx, svx_matrix_solve(matrix, NULL, svx_field_edit(b).values,
                                    svx_field_edit(x).values, &result));
    double *got = test_host(svx_grid_owned(grid) * sizeof *got);
    svx_point *points = own_points(ctx, grid);
    assert_ok(ctx, svx_field_read(x, got));
    for (size_t i = 0; i < svx_grid_owned(grid); i++)
        assert_close(got[i], (points[i].z + 1) * (20 - points[i].z), 1e-7);
    svx_matrix_destroy(matrix);
    svx_grid_destroy(grid);
}

static void bad_terms_and_failed_allocations_end_all_ranks(void **state)
{
    svx_context *ctx = *state;
    svx_domain domain = {.shape = {17, 3, 3}};
    svx_grid *grid = make_grid(ctx, domain, everywhere),
             *other = make_grid(ctx, domain, everywhere);
    svx_field *foreign;
    svx_matrix *matrix;
    assert_ok(ctx, svx_field_create(other, "f", SVX_F64, 0, &foreign));
    const svx_stencil_term terms[] = {{.step = {0, -2, 0}},
                                      {.factor = foreign},
                                      {.weight = NAN},
                                      {.step = {1, 1, 0}, .weight = 1}};
    for (size_t i = 0; i < 3; i++) {
        assert_status(ctx, svx_matrix_from_stencil(grid, ctx->rank != 1, &terms[i], &matrix),
                      SVX_ERR_ARGUMENT);
        assert_null(matrix);
    }
    for (size_t failing = 1; !matrix; failing++) {
        ctx->failing_allocation = ctx->rank == 0 ? failing : 0;
        svx_status status = svx_matrix_from_stencil(grid, 1, &terms[3], &matrix);
        assert_status(ctx, status, matrix ? SVX_OK : SVX_ERR_MEMORY);
    }
    ctx->failing_allocation = 0;
    assert_int_equal(svx_matrix_nonzeros(matrix), 17 * 3 * 3 + 16 * 2 * 3);
    svx_matrix_destroy(matrix);
    svx_grid_destroy(other);
    svx_grid_destroy(grid);
}

TEST_MAIN(TEST(a_stencil_multiplies_as_a_loop_over_coordinates_does), TEST(fields_serve_as_vectors),
          TEST(bad_terms_and_failed_allocations_end_all_ranks))
