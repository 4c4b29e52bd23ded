/* An image that the program holds itself. */
#include <string.h>

#include <sparvox/image.h>

#include "support/test.h"

enum { DEPTH = 20, HEIGHT = 3, WIDTH = 5 };

/* A voxel's value is its z. If `user` is given, the last slice cannot be read. */
static svx_status read_depths(void *user, svx_box box, void *values)
{
    if (user && box.end[SVX_Z] == DEPTH) return SVX_ERR_INPUT;
    size_t area =
        (size_t)((box.end[SVX_Y] - box.begin[SVX_Y]) * (box.end[SVX_X] - box.begin[SVX_X]));
    uint8_t *slice = values;
    for (int64_t z = box.begin[SVX_Z]; z < box.end[SVX_Z]; z++, slice += area)
        memset(slice, (int)z, area);
    return SVX_OK;
}

static svx_status select_last_slices(svx_context *ctx, void *user, svx_grid **grid)
{
    const svx_image_array array = {{DEPTH, HEIGHT, WIDTH}, "u8", read_depths, user};
    const svx_selection selection = {.phases = 1, .values = &(svx_value_range){13, DEPTH}};
    svx_image *image = NULL;
    svx_voxels *voxels = NULL;
    assert_ok(ctx, svx_image_from_array(ctx, "depths", &array, &image));
    svx_status status = svx_image_select(image, &selection, &voxels);
    if (status == SVX_OK) status = svx_grid_from_voxels(voxels, grid);
    svx_voxels_destroy(voxels);
    svx_image_close(image);
    return status;
}

static void its_voxels_are_selected(void **state)
{
    svx_grid *grid = NULL;
    assert_ok(*state, select_last_slices(*state, NULL, &grid));
    assert_int_equal(svx_grid_size(grid), (DEPTH - 13) * HEIGHT * WIDTH);
    svx_grid_destroy(grid);
}

static void a_failure_on_one_rank_reaches_all(void **state)
{
    svx_grid *grid = NULL;
    assert_status(*state, select_last_slices(*state, state, &grid), SVX_ERR_INPUT);
    assert_non_null(strstr(svx_context_message(*state), "depths cannot be read"));
}

TEST_MAIN(TEST(its_voxels_are_selected), TEST(a_failure_on_one_rank_reaches_all))
