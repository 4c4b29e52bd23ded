/* The properties through their descriptions, on a slit whose answers are known. */
#include <math.h>
#include <string.h>

#include <sparvox/job.h>
#include <sparvox/property.h>

#include "support/box.h"
#include "support/failing.h"

enum { DEPTH = 12, HEIGHT = 10, WIDTH = 9, GAP = 8 };
static const double POROSITY = (double)GAP / HEIGHT;

/* Open along z and x, between walls across y. */
static box slit(void)
{
    box b = box_empty(DEPTH, HEIGHT, WIDTH, 1);
    for (size_t voxel = 0; voxel < b.volume; voxel++) {
        int64_t y = box_coordinate(b, voxel, SVX_Y);
        b.label[voxel] = y >= 1 && y <= GAP;
    }
    return b;
}

static double value_of(const svx_property *property, const svx_property_result *result,
                       const char *key)
{
    size_t i = 0;
    while (property->columns[i].key && strcmp(property->columns[i].key, key) != 0) i++;
    assert_non_null(property->columns[i].key);
    return result->values[i];
}

/* Its history and profile are gone, but not their lengths. */
static svx_property_result solve(svx_context *ctx, const svx_property *property, box b,
                                 svx_property_problem problem, svx_axis axis)
{
    svx_grid *grid = box_grid(ctx, b);
    svx_property_solver *solver = NULL;
    const svx_property_result *found = NULL;
    const svx_property_extras extras = {.profile = property->scalar};
    assert_ok(ctx, svx_job_check(&(svx_job){.property = property}, grid));
    assert_ok(ctx, svx_property_create(property, grid, &problem, &solver));
    assert_ok(ctx, svx_property_solve(solver, axis, 1e-8, &extras, &found));
    svx_property_result result = *found;
    if (result.iterates > 0)
        assert_close(result.history[result.iterates - 1].value,
                     result.values[property->history_column], 1e-6);
    svx_property_destroy(solver);
    svx_grid_destroy(grid);
    return result;
}

static void every_description_is_complete(void **state)
{
    (void)state;
    size_t count = 0;
    for (const svx_property *p = NULL; (p = svx_property_at(count)); count++) {
        assert_ptr_equal(svx_property_find(p->name), p);
        assert_true(p->title && p->summary && p->help && p->examples && p->method);
        assert_true(p->tolerance > 0);
        size_t columns = 0, fractions = 0;
        for (const svx_column *column = p->columns; column->key; column++, columns++) {
            assert_true(column->label && column->meaning);
            fractions += (column->traits & SVX_COLUMN_FRACTION) != 0;
            for (const svx_column *other = p->columns; other < column; other++)
                assert_string_not_equal(other->key, column->key);
        }
        assert_in_range(columns, p->history_column + 1, SVX_MAX_COLUMNS);
        assert_int_equal(fractions, 1);
    }
    assert_true(count >= 2);
    assert_null(svx_property_find("colour"));
}

static void a_slit_has_a_tortuosity_of_one(void **state)
{
    const svx_property *p = svx_property_find("tortuosity");
    const svx_property_problem problem = {1, .diffusivity = (double[]){3}};
    svx_property_result along = solve(*state, p, slit(), problem, SVX_Z);
    assert_close(value_of(p, &along, "tortuosity"), 1, 1e-7);
    assert_close(value_of(p, &along, "d_eff"), 3 * POROSITY, 1e-7);
    assert_close(value_of(p, &along, "formation_factor"), 1 / POROSITY, 1e-7);
    assert_close(value_of(p, &along, "volume_fraction"), POROSITY, 1e-15);
    assert_true(value_of(p, &along, "unknowns") == DEPTH * GAP * WIDTH);
    assert_int_equal(along.layers, DEPTH);

    svx_property_result across = solve(*state, p, slit(), problem, SVX_Y);
    assert_true(isinf(across.values[0]) && value_of(p, &across, "unknowns") == 0);
}

static void a_periodic_slit_has_a_diagonal_tensor(void **state)
{
    const svx_property *p = svx_property_find("tortuosity")->periodic;
    const svx_property_problem problem = {1, .diffusivity = (double[]){1}};
    for (svx_axis row = SVX_Z; row <= SVX_X; row++) {
        svx_property_result result = solve(*state, p, box_wrapped(slit(), 7), problem, row);
        for (svx_axis column = SVX_Z; column <= SVX_X; column++) {
            double want = row == column && row != SVX_Y ? POROSITY : 0;
            assert_true(fabs(result.values[column] - want) < 1e-7);
        }
    }
}

/* On a staggered grid, plane Poiseuille flow has the mean velocity (gap^2 + 2) / 12. */
static void a_slit_has_the_permeability_of_poiseuille_flow(void **state)
{
    const svx_property *p = svx_property_find("permeability");
    const double k = POROSITY * (GAP * GAP + 2) / 12, edge = 2e-6;
    box b = slit();
    svx_property_result result = solve(*state, p, b, (svx_property_problem){0}, SVX_X);
    assert_close(value_of(p, &result, "k_voxel2"), k, 1e-6);
    assert_true(isnan(value_of(p, &result, "k_m2")));

    for (int axis = 0; axis < 3; axis++) b.spacing[axis] = edge;
    result = solve(*state, p, b, (svx_property_problem){.in_metres = true, .refine = 2}, SVX_X);
    assert_close(value_of(p, &result, "k_voxel2"), k / 4, 1e-6);
    assert_close(value_of(p, &result, "k_m2"), k * edge * edge, 1e-6);
}

static void only_a_subvolume_may_be_all_fluid(void **state)
{
    const svx_property *p = svx_property_find("permeability");
    box pore = box_noise(box_empty(4, 4, 4, 1), 1, 1);
    svx_property_result result =
        solve(*state, p, pore, (svx_property_problem){.is_subvolume = true}, SVX_Z);
    assert_true(isinf(result.values[0]) && result.warnings.count == 1);

    svx_grid *grid = box_grid(*state, pore);
    svx_property_solver *solver = NULL;
    assert_int_not_equal(svx_property_create(p, grid, &(svx_property_problem){0}, &solver), SVX_OK);
    assert_null(solver);
    svx_grid_destroy(grid);
}

typedef struct attempt {
    svx_context *ctx;
    const svx_property *property;
    box phases;
} attempt;

static svx_status try_once(void *argument)
{
    const attempt *a = argument;
    svx_grid *grid = NULL;
    svx_property_solver *solver = NULL;
    const svx_property_result *result = NULL;
    svx_status status = box_try_grid(a->ctx, a->phases, &grid);
    if (status == SVX_OK)
        status = svx_property_create(a->property, grid, &(svx_property_problem){0}, &solver);
    if (status == SVX_OK) status = svx_property_solve(solver, SVX_Y, 0.1, NULL, &result);
    if (result) assert_non_null(strchr(result->details, '['));
    svx_property_destroy(solver);
    svx_grid_destroy(grid);
    return status;
}

static void those_with_one_result_survive_a_lack_of_memory(void **state)
{
    box phases = box_balls(box_noise(box_empty(8, 4, 24, 3), 0.8, 1), 1, 2, 3, 2);
    for (size_t i = 0; svx_property_at(i); i++) {
        attempt a = {*state, svx_property_at(i), phases};
        /* Most of an electrode's are its solvers', which have their own tests on several ranks. */
        bool is_slow = a.property->settings & SVX_TAKES_ELECTRODE && svx_context_ranks(a.ctx) > 1;
        if (a.property->has_one_result && !is_slow)
            assert_true(fail_each_allocation(a.ctx, try_once, NULL, &a) > 20);
    }
}

TEST_MAIN(TEST(every_description_is_complete), TEST(a_slit_has_a_tortuosity_of_one),
          TEST(a_periodic_slit_has_a_diagonal_tensor),
          TEST(a_slit_has_the_permeability_of_poiseuille_flow),
          TEST(only_a_subvolume_may_be_all_fluid),
          TEST(those_with_one_result_survive_a_lack_of_memory))
