/* A program's locale changes no file that the library reads or writes. */
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include <sparvox/sparvox.h>

#include "support/box.h"
#include "support/folder.h"
#include "tests/io/stack.h"

/* Turkish, as the build makes it: with decimal commas, and an I that is not the capital of i. */
static void use_commas(void)
{
    if (!setlocale(LC_ALL, "commas")) test_skip();
}

static void check_that_commas_stayed(void)
{
    assert_close(strtod("0,5", NULL), 0.5, 0);
    setlocale(LC_ALL, "C");
}

static void matrices_are_read_and_written(void **state)
{
    svx_context *ctx = *state;
    const char *given = "%%MATRIXMARKET MATRIX ARRAY REAL GENERAL\n1 1\n1.5\n";
    const char *path = folder_path(ctx, "given.mtx"), *copy = folder_path(ctx, "copy.mtx");
    folder_write(ctx, path, given, strlen(given));
    use_commas();
    svx_matrix *matrix;
    assert_ok(ctx, svx_matrix_read(ctx, path, &matrix));
    assert_ok(ctx, svx_matrix_write(matrix, copy));
    check_that_commas_stayed();
    assert_string_equal(folder_read(copy, NULL),
                        "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 1.5\n");
    svx_matrix_destroy(matrix);
}

static double depth_of_voxel(svx_context *ctx, const char *path)
{
    svx_image *image;
    assert_ok(ctx, svx_image_open(ctx, path, NULL, &image));
    double depth = svx_image_describe(image)->spacing[SVX_Z];
    svx_image_close(image);
    return depth;
}

static void a_calibration_is_read(void **state)
{
    stack s = {{2, 2, 2}, .description = "<OME><Pixels SizeZ=\"2\" PhysicalSizeZ=\"1.5\"/></OME>"};
    const char *path = stack_write(*state, s);
    use_commas();
    assert_close(depth_of_voxel(*state, path), 1.5e-6, 0);
    check_that_commas_stayed();
}

static void a_calibration_is_written(void **state)
{
    svx_context *ctx = *state;
    box b = box_noise(box_empty(2, 3, 4, 1), 1, 0);
    b.spacing[SVX_Z] = 2.5e-6, b.spacing[SVX_Y] = b.spacing[SVX_X] = 0.5e-6;
    svx_grid *grid = box_grid(ctx, b);
    svx_field *field;
    assert_ok(ctx, svx_field_create(grid, "u", SVX_F32, 0.25, &field));
    const char *plain = folder_path(ctx, "plain.tif"), *turkish = folder_path(ctx, "turkish.tif");
    assert_ok(ctx, svx_output_write(grid, plain, 0, NULL));
    use_commas();
    assert_ok(ctx, svx_output_write(grid, turkish, 0, NULL));
    check_that_commas_stayed();
    svx_grid_destroy(grid);
    size_t bytes, turkish_bytes;
    const char *want = folder_read(plain, &bytes), *got = folder_read(turkish, &turkish_bytes);
    assert_int_equal(turkish_bytes, bytes);
    assert_memory_equal(got, want, bytes);
    assert_close(depth_of_voxel(ctx, turkish), 2.5e-6, 1e-12);
}

TEST_MAIN(TEST(matrices_are_read_and_written), TEST(a_calibration_is_read),
          TEST(a_calibration_is_written))
