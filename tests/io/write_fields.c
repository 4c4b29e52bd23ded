/* Writes fields into the current folder, for test_output.py to read. That has the same formulas. */
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include <sparvox/face_field.h>
#include <sparvox/output.h>

#include "support/test.h"

static int is_active(void *user, svx_point at)
{
    (void)user;
    return (at.z * 7 + at.y * 3 + (int64_t)at.x * at.x) % 5 != 0;
}

static svx_grid *make_grid(svx_context *ctx, svx_domain domain, svx_box box)
{
    svx_grid *grid = NULL;
    assert_ok(ctx, svx_grid_from_function(ctx, &domain, box, 1, is_active, NULL, &grid));
    return grid;
}

/* The value of each voxel is `offset` + `by` . (z, y, x). */
static svx_field *add_ramp(svx_context *ctx, svx_grid *grid, const char *name, svx_type type,
                           double offset, svx_point by)
{
    size_t n = svx_grid_owned(grid);
    svx_point *at = test_host(n * sizeof *at);
    void *values = test_host(n * sizeof(double));
    svx_field *field = NULL;
    assert_ok(ctx, svx_field_create(grid, name, type, 0, &field));
    assert_ok(ctx, svx_grid_points(grid, n, at));
    for (size_t i = 0; i < n; i++) {
        double value = offset + by.z * at[i].z + by.y * at[i].y + by.x * at[i].x;
        if (type == SVX_F64) ((double *)values)[i] = value;
        if (type == SVX_F32) ((float *)values)[i] = (float)value;
        if (type == SVX_I32) ((int32_t *)values)[i] = (int32_t)value;
        if (type == SVX_U8) ((uint8_t *)values)[i] = (uint8_t)value;
    }
    assert_ok(ctx, svx_field_write(field, values));
    return field;
}

static svx_field *add_code(svx_context *ctx, svx_grid *grid)
{
    return add_ramp(ctx, grid, "code", SVX_F64, 0.25, (svx_point){10000, 100, 1});
}

static void write_both(svx_context *ctx, svx_grid *grid, const char *stem, size_t count,
                       const svx_output_array *quantities)
{
    char path[64];
    for (int format = 0; format < 2; format++) {
        snprintf(path, sizeof path, "%s.%s", stem, format ? "tif" : "hdf");
        assert_ok(ctx, svx_output_write(grid, path, count, quantities));
    }
    svx_grid_destroy(grid);
}

static void writes_scalars_and_a_vector_in_a_box(void **state)
{
    svx_context *ctx = *state;
    svx_domain domain = {{11, 17, 24}, .periodic[SVX_Y] = true, .spacing = {3e-6, 0.5e-6, 0.7e-6}};
    svx_grid *grid = make_grid(ctx, domain, (svx_box){{1, 0, 0}, {11, 17, 24}});
    const svx_output_array quantities[] = {
        {.fields = {add_code(ctx, grid)}},
        {"place",
         {add_ramp(ctx, grid, "z", SVX_F32, 0, (svx_point){1, 0, 0}),
          add_ramp(ctx, grid, "y", SVX_F32, 0, (svx_point){0, 1, 0}),
          add_ramp(ctx, grid, "x", SVX_F32, 0, (svx_point){0, 0, 1})}},
        {"sum é", {add_ramp(ctx, grid, "sum", SVX_U8, 200, (svx_point){1, 1, 1})}},
        {.fields = {add_ramp(ctx, grid, "signed", SVX_I32, -5, (svx_point){0, 0, -1})}}};
    write_both(ctx, grid, "box", 4, quantities);
}

static void writes_every_field_of_odd_grids(void **state)
{
    static const struct {
        const char *stem;
        svx_domain domain;
        svx_box box;
    } grids[] = {{"open", {.shape = {0, 0, 0}}, {{-11, -3, 13}, {2, 6, 18}}},
                 {"speck", {.shape = {2, 3, 4}}, {{1, 2, 2}, {2, 3, 3}}}, /* some ranks are empty */
                 {"empty", {.shape = {2, 3, 4}}, {{0}, {0}}},
                 {"wide", {.shape = {1, 19, 70001}}, {{0, 0, 69990}, {1, 19, 70001}}}, /* 3 bands */
                 {"many", {.shape = {50, 55, 66}}, {{0}, {50, 55, 66}}}}; /* several buffers */
    for (size_t i = 0; i < sizeof grids / sizeof *grids; i++) {
        svx_grid *grid = make_grid(*state, grids[i].domain, grids[i].box);
        add_code(*state, grid);
        write_both(*state, grid, grids[i].stem, 0, NULL);
    }
}

/* Also one of faces, and a scratch field, which only its name brings into a file. */
static void writes_arrays_of_fields(void **state)
{
    svx_context *ctx = *state;
    svx_grid *grid = make_grid(ctx, (svx_domain){.shape = {9, 8, 17}}, (svx_box){{0}, {9, 8, 17}});
    svx_field *f, *code = add_code(ctx, grid);
    svx_face_field faces;
    assert_ok(ctx, svx_field_create_array(grid, "f", 19, SVX_F64, 0, &f));
    assert_ok(ctx, svx_face_field_create(grid, "u", SVX_F32, 0, &faces));
    for (size_t k = 0; k < 19; k++) assert_ok(ctx, svx_field_fill(svx_field_part(f, k), (double)k));
    assert_ok(ctx, svx_field_fill(faces.on[SVX_Y][1], 7));
    assert_ok(ctx, svx_field_swap(code, svx_field_part(f, 0)));
    assert_ok(ctx, svx_field_mark_scratch(code));
    assert_ok(ctx, svx_field_mark_scratch(faces.whole));
    const svx_output_array named[] = {{.fields = {faces.whole}}};
    assert_ok(ctx, svx_output_write(grid, "faces.tif", 1, named));
    write_both(ctx, grid, "array", 0, NULL);
}

static void run_series(svx_context *ctx, const char *path, double until, int first, int last)
{
    svx_grid *grid = make_grid(ctx, (svx_domain){.shape = {2, 3, 9}}, (svx_box){{0}, {2, 3, 9}});
    svx_series *series = NULL;
    assert_ok(ctx, svx_series_open(ctx, path, until, &series));
    for (int step = first; step <= last; step++) {
        svx_field *u = add_ramp(ctx, grid, "u", SVX_F32, 100 * first + step, (svx_point){0});
        assert_ok(ctx, svx_series_add(series, 0.1 * step, grid, 0, NULL));
        svx_field_destroy(u);
    }
    svx_series_close(series);
    svx_grid_destroy(grid);
}

static void continues_and_replaces_series(void **state)
{
    run_series(*state, "resumed.hdf", -INFINITY, 0, 4);
    run_series(*state, "resumed.hdf", 0.1 * 1, 3, 3);
    run_series(*state, "resumed.hdf", 0.1 * 3, 3, 4);
    run_series(*state, "replaced.tif", -INFINITY, 0, 2);
    run_series(*state, "replaced.tif", -INFINITY, 5, 5);
}

static void refuses_mistakes_and_leaves_no_file(void **state)
{
    svx_context *ctx = *state;
    svx_point corners[] = {{0, -40000, -40000}, {0, 40000, 40000}};
    svx_grid *grid = NULL, *other = NULL;
    assert_ok(ctx, svx_grid_from_points(ctx, &(svx_domain){0}, 2, corners, &grid));
    assert_ok(ctx, svx_grid_from_points(ctx, &(svx_domain){0}, 2, corners, &other));
    assert_status(ctx, svx_output_write(grid, "bad.hdf", 0, NULL), SVX_ERR_ARGUMENT);
    const svx_field *u = add_code(ctx, grid), *foreign = add_code(ctx, other);
    const svx_field *v = add_ramp(ctx, grid, "v", SVX_F32, 0, (svx_point){0});
    const svx_output_array wrong[][2] = {
        {{"a", {u}}, {"a", {v}}},     {{"a", {u}}, {"b", {u, u}}}, {{"a", {u}}, {"b", {u, u, v}}},
        {{"a", {u}}, {0, {u, u, u}}}, {{"a", {u}}, {"b/c", {u}}},  {{"a", {u}}, {"b", {foreign}}},
        {{"a", {u}}, {"b", {NULL}}}};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_status(ctx, svx_output_write(grid, "bad.hdf", 2, wrong[i]), SVX_ERR_ARGUMENT);
    assert_status(ctx, svx_output_write(grid, "bad.tif", 0, NULL), SVX_ERR_LIMIT);
    assert_status(ctx, svx_output_write(grid, "no/bad.hdf", 0, NULL), SVX_ERR_OUTPUT);
    assert_status(ctx, svx_output_write(grid, "no/bad.tif", 0, NULL), SVX_ERR_OUTPUT);
    assert_status(ctx, svx_output_check(ctx, "bad.h5"), SVX_ERR_ARGUMENT);
    assert_status(ctx, svx_output_check(ctx, "no/bad.hdf"), SVX_ERR_OUTPUT);
    assert_ok(ctx, svx_output_check(ctx, "bad.TIFF"));

    svx_series *series = NULL;
    if (svx_context_rank(ctx) == 0) assert_ok(ctx, svx_file_write(ctx, "bad.hdf.series", "[]", 2));
    assert_status(ctx, svx_series_open(ctx, "bad.hdf", 0, &series), SVX_ERR_INPUT);
    if (svx_context_rank(ctx) == 0) assert_int_equal(unlink("bad.hdf.series"), 0);
    svx_grid_destroy(grid);
    svx_grid_destroy(other);
}

TEST_MAIN(TEST(writes_scalars_and_a_vector_in_a_box), TEST(writes_every_field_of_odd_grids),
          TEST(writes_arrays_of_fields), TEST(continues_and_replaces_series),
          TEST(refuses_mistakes_and_leaves_no_file))
