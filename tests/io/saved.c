#include "tests/io/saved.h"

#include <math.h>
#include <string.h>

#include "core/types.h"
#include "src/grid/field/field.h"

enum { PHASES = 3, FIELDS = 4 };

static const svx_checkpoint_field fields[FIELDS] = {{"u", SVX_F64, -0.25},
                                                    {"température, °C", SVX_F32, NAN},
                                                    {"count", SVX_I32, -7},
                                                    {"flag", SVX_U8, 255}};

/* The version-1 file among the tests holds these values, so they may not change. */
static uint64_t bits_at(svx_point at, size_t field)
{
    uint64_t seed = (uint64_t)(((int64_t)at.z * 1000 + at.y) * 1000 + at.x) * 8 + field;
    return at.x == 1 ? UINT64_MAX : test_random(&seed);
}

static int label_at(void *user, svx_point at)
{
    (void)user;
    return (at.z + 2 * at.y + 3 * at.x + 600) % 6 < PHASES ? 1 + at.x % PHASES : 0;
}

static svx_domain domain_of(int edge)
{
    return (svx_domain){.shape = {0, edge + 1, edge + 2},
                        .periodic = {false, true, false},
                        .spacing = {1e-6, 2e-6, 3e-6},
                        .is_unitless = edge % 2};
}

static svx_box box_of(int edge)
{
    return (svx_box){{-3, 0, 0}, {edge - 3, edge + 1, edge + 2}};
}

static svx_point *own_points(const svx_grid *grid)
{
    svx_point *points = test_host(svx_grid_owned(grid) * sizeof *points);
    assert_ok(grid->ctx, svx_grid_points(grid, svx_grid_owned(grid), points));
    return points;
}

static char *expected_values(const svx_grid *grid, size_t field)
{
    size_t bytes = svx_type_bytes(fields[field].type);
    const svx_point *points = own_points(grid);
    char *values = test_host(svx_grid_owned(grid) * bytes);
    for (size_t i = 0; i < svx_grid_owned(grid); i++)
        memcpy(values + i * bytes, &(uint64_t){bits_at(points[i], field)}, bytes);
    return values;
}

svx_grid *saved_make(svx_context *ctx, int edge)
{
    svx_domain domain = domain_of(edge);
    svx_grid *grid = NULL;
    assert_ok(ctx,
              svx_grid_from_function(ctx, &domain, box_of(edge), PHASES, label_at, NULL, &grid));
    for (size_t i = 0; i < FIELDS; i++) {
        svx_field *field = NULL;
        assert_ok(ctx, svx_field_create(grid, fields[i].name, fields[i].type, fields[i].background,
                                        &field));
        assert_ok(ctx, svx_field_write(field, expected_values(grid, i)));
    }
    return grid;
}

static void check_voxels(int edge, const svx_grid *grid)
{
    svx_domain domain = domain_of(edge);
    assert_memory_equal(grid->domain.shape, domain.shape, sizeof domain.shape);
    assert_memory_equal(grid->domain.periodic, domain.periodic, sizeof domain.periodic);
    assert_memory_equal(grid->domain.spacing, domain.spacing, sizeof domain.spacing);
    assert_int_equal(grid->domain.is_unitless, domain.is_unitless);

    svx_box box = box_of(edge);
    int64_t active = 0;
    for (svx_point at = {(int32_t)box.begin[0], 0, 0}; at.z < box.end[0]; at.z++)
        for (at.y = 0; at.y < box.end[1]; at.y++)
            for (at.x = 0; at.x < box.end[2]; at.x++) active += label_at(NULL, at) > 0;
    assert_int_equal(svx_grid_size(grid), active);

    assert_int_equal(grid->phases, PHASES);
    const svx_point *points = own_points(grid);
    const uint8_t *phase = test_download(grid->ctx, grid->phase, svx_grid_owned(grid));
    for (size_t i = 0; i < svx_grid_owned(grid); i++)
        assert_true(phase[i] + 1 == label_at(NULL, points[i]));
}

void saved_check(svx_context *ctx, int edge, svx_grid *grid)
{
    check_voxels(edge, grid);
    const svx_field *field = grid->fields->next;
    for (size_t i = 0; i < FIELDS; i++, field = field->next) {
        assert_string_equal(field->name, fields[i].name);
        assert_int_equal(field->type, fields[i].type);
        assert_memory_equal(&field->background, &fields[i].background, sizeof(double));
        size_t bytes = svx_grid_owned(grid) * svx_type_bytes(field->type);
        assert_true(
            memcmp(test_download(ctx, field->values, bytes), expected_values(grid, i), bytes) == 0);
    }
    assert_null(field);
    svx_grid_destroy(grid);
}
